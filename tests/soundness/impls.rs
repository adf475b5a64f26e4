//! Hand-written impls of the safe traits may say anything, and change their minds.

use crate::common::{panic_message, planned_panic, survives};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use transecs::{__private::RawItem, __private::RawRead, ReadWrite, Requirements, prelude::*};

#[derive(Component, Default)]
struct Text(String);

#[derive(Component, Default)]
#[component(maybe, tracked)]
struct List(Vec<u8>);

#[test]
fn requirements_may_differ_from_call_to_call() {
    struct Fickle;
    impl Component for Fickle {
        type Mode = ReadWrite;

        fn requires(requirements: &mut Requirements) {
            static CALLS: AtomicUsize = AtomicUsize::new(0);
            match CALLS.fetch_add(1, Relaxed) {
                0 => {}
                1 => planned_panic(),
                2 => requirements.add::<Text>(),
                _ => requirements.add::<List>(),
            }
        }
    }

    let mut world = World::new();
    assert!(!survives(|| _ = world.spawn(Fickle)));
    let [alone, paired] = [world.spawn(Fickle), world.spawn((Fickle, Text("given".into())))];
    world.insert(paired, Fickle).unwrap();
    assert_eq!(world.get::<Text>(alone).unwrap().0, "");
    assert_eq!(world.get::<Text>(paired).unwrap().0, "given");
    assert!(world.get::<List>(paired).unwrap().0.is_empty());
    world.check().unwrap();
}

#[test]
fn a_type_with_bytes_cannot_pass_for_a_unit() {
    struct Heavy(String);
    impl Component for Heavy {
        type Mode = ReadWrite;
        const UNIT: Option<fn() -> Self> = Some(|| Heavy("made".into()));
    }

    let mut world = World::new();
    let (entity, heavy) = (world.spawn(()), world.component::<Heavy>());
    assert!(world.add_id(entity, heavy).is_err());
    assert!(world.get::<Heavy>(entity).map(|heavy| heavy.0.len()).is_err());
}

#[test]
fn a_unit_that_cannot_be_made_is_never_stored() {
    enum Never {}
    impl Component for Never {
        type Mode = ReadWrite;
        const UNIT: Option<fn() -> Self> = Some(|| planned_panic());
    }

    let mut world = World::new();
    let (entity, never) = (world.spawn(()), world.component::<Never>());
    assert!(!survives(|| _ = world.add_id(entity, never)));
    assert!(!world.has::<Never>(entity));
    world.check().unwrap();
}

#[test]
fn query_data_cannot_hide_what_it_writes() {
    struct Sly;
    impl QueryData for Sly {
        type Item<'w> = &'w str;
        type Read<'w> = &'w str;
        type Fetch = <&'static mut Text as QueryData>::Fetch;

        fn item<'w>(text: RawItem<'w, Self>) -> Self::Item<'w> {
            text.0.clear();
            &text.0
        }

        fn read<'w>(text: RawRead<'w, Self>) -> Self::Read<'w> {
            &text.0
        }
    }

    let mut world = World::new();
    let entity = world.spawn(Text("kept".into()));
    assert!(panic_message(|| world.fetch_mut::<(&Text, Sly)>(entity).is_ok()).contains("Text"));
    let (mut sly, mut reader) = (Query::<Sly>::new(), Query::<&Text>::new());
    assert!(panic_message(|| world.split((&mut sly, &mut reader)).is_ok()).contains("overlap"));
    assert!(sly.iter(&world).eq(["kept"]));
}

#[test]
fn a_bundle_may_panic_while_it_is_taken_apart() {
    struct Noisy;
    impl Bundle for Noisy {
        fn __unpack(self) -> impl transecs::__private::Unpacked {
            List(std::iter::repeat_with(|| planned_panic()).take(1).collect())
        }
    }

    let mut world = World::new();
    let entity = world.spawn(());
    assert!(!survives(|| _ = world.spawn((Noisy, Text("lost".into())))));
    assert!(!survives(|| _ = world.insert(entity, (Text("lost".into()), Noisy))));
    assert!(!survives(|| _ = world.spawn_batch([(Text("lost".into()), Noisy)])));
    assert_eq!((world.len(), world.iter::<&Text>().count()), (1, 0));
    world.check().unwrap();
}

#[test]
fn a_requirement_that_grows_after_registration_leaves_no_cell_unwritten() {
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
    static GROWN: AtomicBool = AtomicBool::new(false);
    #[derive(Component, Default)]
    struct Text(#[allow(dead_code)] String);
    #[derive(Default)]
    struct Fickle;
    impl Component for Fickle {
        type Mode = transecs::ReadWrite;
        fn requires(requirements: &mut transecs::Requirements) {
            if GROWN.load(Relaxed) {
                requirements.add::<Text>();
            }
        }
    }
    #[derive(Component)]
    #[component(maybe, requires(Fickle))]
    struct Mark;

    let mut world = World::new();
    let (mark, entity) = (world.component::<Mark>(), world.spawn(()));
    world.spawn(Mark);
    GROWN.store(true, Relaxed);
    world.add_id(entity, mark).unwrap();
    assert_eq!((world.has::<Fickle>(entity), world.has::<Text>(entity)), (true, false));
    world.check().unwrap();
}

#[test]
#[should_panic(expected = "reads it through a link")]
fn a_filter_that_is_written_by_hand_cannot_hide_a_join() {
    #[derive(Component)]
    #[component(tracked)]
    struct Level;
    struct ParentChanged;
    impl transecs::QueryFilter for ParentChanged {
        type Terms = <transecs::Via<transecs::ChildOf, (), transecs::Changed<Level>> as transecs::QueryData>::Fetch;
    }
    transecs::Query::<&mut Level, ParentChanged>::new().iter_mut(&mut World::new()).count();
}
