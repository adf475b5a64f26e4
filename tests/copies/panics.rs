//! A panic in `Clone`, `Default` or `map_entities`, at every point at which one can come.

use crate::common::{planned_panic, survives};
use crate::*;
use std::cell::Cell;
use transecs::{EntityBuilder, MapEntities};

thread_local! {
    /// How many more calls succeed.
    static FUSE: Cell<usize> = const { Cell::new(usize::MAX) };
}

fn burn() {
    FUSE.set(FUSE.get().checked_sub(1).unwrap_or_else(|| planned_panic()));
}

/// Its count of handles tells a leak or a second drop.
#[derive(Component, Relation)]
#[component(entities)]
#[relation(entities)]
struct Fragile(Arc<()>);

impl Clone for Fragile {
    fn clone(&self) -> Fragile {
        burn();
        Fragile(self.0.clone())
    }
}

impl MapEntities for Fragile {
    fn map_entities(&mut self, _: &mut dyn FnMut(Entity) -> Entity) {
        burn();
    }
}

/// Runs `work` on a tree of three with ever longer fuses, until it ends. `verify` is given the worlds after a panic.
fn at_every_point(work: impl Fn(&mut World, &mut World, Entity), verify: impl Fn(&World, &World)) -> usize {
    let alive = Arc::new(());
    let panics = (0..).take_while(|&fuse| {
        let (mut world, mut other) = (World::new(), World::new());
        let root = world.spawn(Fragile(alive.clone()));
        for _ in 0..2 {
            let child = world.spawn_child(root, (Fragile(alive.clone()), Owner(root))).unwrap();
            world.relate(child, Fragile(alive.clone()), root).unwrap();
        }
        FUSE.set(fuse);
        let ended = survives(|| work(&mut world, &mut other, root));
        FUSE.set(usize::MAX);
        world.check().unwrap();
        other.check().unwrap();
        if !ended {
            verify(&world, &other);
        }
        drop((world, other));
        assert_eq!(Arc::strong_count(&alive), 1);
        !ended
    });
    panics.count()
}

fn unchanged(world: &World, other: &World) {
    assert_eq!((world.len(), world.stats().links(), world.reserve(), other.len()), (3, 4, id(3, 1), 0));
}

#[test]
fn a_panic_in_a_copy_leaves_the_world_unchanged() {
    assert_eq!(at_every_point(|world, _, root| drop(world.instantiate(root, name("x"))), unchanged), 10);
    assert_eq!(at_every_point(|world, _, root| drop(world.clone_tree(root)), unchanged), 10);
    assert!(at_every_point(|world, _, _| drop(world.try_clone()), unchanged) >= 5);
}

#[test]
fn a_panic_in_append_leaves_every_entity_moved() {
    let moved =
        |emptied: &World, world: &World| assert_eq!((emptied.len(), world.len(), world.stats().links()), (0, 3, 4));
    assert_eq!(at_every_point(|emptied, world, _| drop(world.append(emptied)), moved), 5);
}

#[test]
fn a_panic_in_a_default_spawns_nothing_and_leaves_the_builder_empty() {
    #[derive(Component)]
    struct Faulty;

    impl Default for Faulty {
        fn default() -> Faulty {
            planned_panic()
        }
    }

    #[derive(Component)]
    #[component(requires(Health, Faulty))]
    struct Demanding(#[allow(dead_code)] Arc<()>);

    let (mut world, mut builder, alive) = (World::with_external_ids(1), EntityBuilder::new(), Arc::new(()));
    assert!(!survives(|| _ = world.spawn_built(builder.add(Demanding(alive.clone())))));
    assert!(!survives(|| _ = world.spawn_at(id(0, 1), Demanding(alive.clone()))));
    world.check().unwrap();
    assert!(world.is_empty() && builder.is_empty() && Arc::strong_count(&alive) == 1);
}

#[test]
fn a_panic_in_a_drop_while_a_world_is_cloned_leaks_nothing() {
    #[derive(Component, Clone)]
    struct Brittle(#[allow(dead_code)] Arc<()>);

    impl Drop for Brittle {
        fn drop(&mut self) {
            if FUSE.replace(usize::MAX) == 0 {
                planned_panic();
            }
        }
    }
    let (mut world, alive) = (World::new(), Arc::new(()));
    world.spawn(Brittle(alive.clone()));
    FUSE.set(0);
    assert!(!survives(|| drop(world.try_clone())));
    assert_eq!(Arc::strong_count(&alive), 2);
}
