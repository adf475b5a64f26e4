//! `Bundle`.

use crate::{Health, Nth, Position, Velocity};
use std::sync::Arc;
use transecs::{Bundle, Component, World};

#[derive(Bundle)]
struct Body {
    position: Position,
    rest: (Velocity, Health),
}

fn body(n: i32) -> Body {
    Body { position: Position(n), rest: (Velocity(n + 1), Health(9)) }
}

#[test]
fn a_bundle_spawns_overwrites_and_removes_its_fields() {
    let mut world = World::new();
    let e = world.spawn((body(1), Nth::<0>(5)));
    world.insert(e, body(3)).unwrap();
    assert_eq!(world.fetch::<(&Position, &Velocity, &Health)>(e).unwrap(), (&Position(3), &Velocity(4), &Health(9)));
    world.remove::<Body>(e).unwrap();
    assert!(!world.has::<Position>(e) && !world.has::<Velocity>(e) && !world.has::<Health>(e));
    assert_eq!(world.get::<Nth<0>>(e).unwrap(), &Nth(5));
}

#[test]
fn tuple_unit_generic_and_packed_structs_nest() {
    #[derive(Bundle)]
    struct Nothing;
    #[derive(Bundle)]
    #[repr(C, packed)]
    struct Packed(Nothing, Position, Nth<1>);
    #[derive(Component)]
    struct Label<'a>(&'a str);
    #[derive(Bundle)]
    struct Labelled<'a, B = Packed, const N: usize = 2>
    where
        B: Sized,
    {
        label: Label<'a>,
        inner: B,
        r#type: Nth<N>,
    }

    let mut world = World::new();
    let bundle: Labelled = Labelled { label: Label("a"), inner: Packed(Nothing, Position(1), Nth(2)), r#type: Nth(3) };
    let e = world.spawn(bundle);
    assert_eq!(world.fetch::<(&Position, &Nth<1>, &Nth<2>)>(e).unwrap(), (&Position(1), &Nth(2), &Nth(3)));
    assert_eq!(world.get::<Label>(e).unwrap().0, "a");
}

#[test]
fn a_bundle_can_have_more_fields_than_a_tuple() {
    macro_rules! check {
        ($($n:literal)*) => {
            #[derive(Bundle)]
            struct Wide($(Nth<$n>),*);

            let mut world = World::new();
            let e = world.spawn(Wide($(Nth($n)),*));
            $(assert_eq!(world.get::<Nth<$n>>(e).unwrap().0, $n);)*
        };
    }
    check!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17);
}

#[test]
fn a_field_that_is_configured_out_is_left_out() {
    #[derive(Bundle)]
    struct Partial(#[cfg(not(test))] Position, Velocity);

    let mut world = World::new();
    let e = world.spawn(Partial(Velocity(2)));
    assert_eq!(world.fetch::<(Option<&Position>, &Velocity)>(e).unwrap(), (None, &Velocity(2)));
}

#[test]
fn overwritten_values_are_dropped_once() {
    #[derive(Component)]
    struct Held<const N: u8>(Arc<()>);
    #[derive(Bundle)]
    struct Both(Held<0>, Held<1>);

    let (old, new) = (Arc::new(()), Arc::new(()));
    let mut world = World::new();
    let e = world.spawn(Both(Held(old.clone()), Held(old.clone())));
    world.insert(e, Both(Held(new.clone()), Held(new.clone()))).unwrap();
    assert_eq!(Arc::strong_count(&old), 1);
    assert_eq!(Arc::strong_count(&world.get::<Held<1>>(e).unwrap().0), 3);
}

#[test]
#[should_panic(expected = "Velocity")]
fn a_type_named_twice_through_nesting_panics_with_its_name() {
    #[derive(Bundle)]
    struct Twice(Body, Velocity);

    World::new().spawn(Twice(body(0), Velocity(1)));
}

#[test]
fn a_public_bundle_may_hold_private_components_and_types_of_any_name() {
    #[derive(Component)]
    struct __S(u8);
    #[derive(Component)]
    struct Unpacked;
    #[derive(Bundle)]
    pub struct Open(__S, Unpacked);

    let mut world = World::new();
    let e = world.spawn(Open(__S(3), Unpacked));
    assert_eq!((world.get::<__S>(e).unwrap().0, world.has::<Unpacked>(e)), (3, true));
}
