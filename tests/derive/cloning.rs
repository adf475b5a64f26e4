//! How `Component` and `Relation` find out whether a type can be copied.

use crate::Position;
use std::sync::atomic::{AtomicUsize, Ordering};
use transecs::{Component, Relation, World};

/// Whether a world that holds `value` can copy it.
fn clones<T: Component>(value: T) -> bool {
    let mut world = World::new();
    let e = world.spawn(value);
    world.clone_entity(e).is_ok_and(|copy| world.has::<T>(copy))
}

fn link_clones<R: Relation>(value: R) -> bool {
    let mut world = World::new();
    let (source, target) = (world.spawn(()), world.spawn(()));
    world.relate(source, value, target).unwrap();
    world.clone_entity(source).is_ok_and(|copy| world.target::<R>(copy) == Some(target))
}

#[test]
fn a_concrete_type_is_found_to_be_clone() {
    #[derive(Component, Relation, Clone)]
    struct Shared;
    #[derive(Component, Relation)]
    struct Unique;

    assert!(clones(Position(1)) && clones(Shared) && link_clones(Shared));
    assert!(!clones(Unique) && !link_clones(Unique));
}

#[test]
fn a_generic_type_is_clone_if_it_says_so_or_its_bounds_prove_it() {
    #[derive(Component, Relation, Clone)]
    #[component(clone)]
    #[relation(clone)]
    struct Says<T>(T);
    #[derive(Component, Clone)]
    struct Proves<T: Clone>(T);
    #[derive(Component, Relation, Clone)]
    struct Silent<T>(T);

    assert!(clones(Says(String::new())) && link_clones(Says(1)) && clones(Proves(1)));
    assert!(!clones(Silent(1)) && !link_clones(Silent(1)));
}

#[test]
fn a_copy_type_is_copied_without_calling_clone() {
    static CALLS: AtomicUsize = AtomicUsize::new(0);

    #[derive(Component, Copy)]
    #[component(clone)]
    struct Counted<T: Copy>(T);
    #[allow(clippy::non_canonical_clone_impl)]
    impl<T: Copy> Clone for Counted<T> {
        fn clone(&self) -> Self {
            CALLS.fetch_add(1, Ordering::Relaxed);
            *self
        }
    }

    assert!(clones(Counted(1)));
    assert_eq!(CALLS.load(Ordering::Relaxed), 0);
}
