//! Once warm, nothing is allocated; and nothing is kept that is not needed.

use crate::common::{allocations, heap};
use crate::*;
use transecs::Id;

/// Some of everything that clones without allocating, in a large table and in small ones.
pub fn populated() -> (World, Vec<Entity>) {
    #[derive(Component, Relation, Clone)]
    struct Shared(#[expect(dead_code)] std::sync::Arc<()>);

    let (mut world, shared) = (World::new(), Shared(Default::default()));
    let rows = (0..300).map(|n| (Position(n), Speed(0, 0), Health(0), Stunned(0), shared.clone()));
    let all: Vec<_> = world.spawn_batch(rows).collect();
    let key = world.define::<u32>("key");
    for (n, &e) in all[1..12].iter().enumerate() {
        world.relate(e, ChildOf, all[0]).unwrap();
        world.relate(all[0], shared.clone(), e).unwrap();
        world.add_id(e, all[n % 3]).unwrap();
        world.add_id(e, Id::pair(all[1], all[2])).unwrap();
        world.set_key(e, key, 1).unwrap();
    }
    world.insert_resource(shared);
    (world, all)
}

#[test]
fn a_warm_rollback_allocates_nothing_and_keeps_queries_warm() {
    let (mut world, all) = populated();
    let mut query = Query::<(&mut Position, &Speed)>::new();
    let mut saved = world.snapshot().unwrap();
    assert_eq!(allocations(|| world.snapshot_into(&mut saved).unwrap()), 0);
    let mut frame = |world: &mut World| {
        world.snapshot_into(&mut saved).unwrap();
        world.despawn(all[200]).unwrap();
        world.remove::<Stunned>(all[100]).unwrap();
        world.restore(&saved).unwrap();
        // A cache that had been reset would allocate here.
        query.iter_mut(world).for_each(|(position, _)| position.0 += 1);
    };
    frame(&mut world);
    frame(&mut world);
    assert_eq!(allocations(|| frame(&mut world)), 0);
    assert_eq!(world.get::<Position>(all[200]).unwrap(), &Position(203));
}

#[test]
fn only_the_restore_that_drops_a_table_resets_queries() {
    let (mut world, _) = populated();
    let mut query = Query::<&Position>::new();
    let saved = world.snapshot().unwrap();
    world.spawn((Position(0), Nth::<0>(0)));
    world.restore(&saved).unwrap();
    world.restore(&saved).unwrap();
    assert_eq!(query.iter(&world).count(), 300);
    let used = allocations(|| {
        world.restore(&saved).unwrap();
        assert_eq!(query.iter(&world).count(), 300);
    });
    assert_eq!(used, 0);
}

#[test]
fn mispredicted_tables_and_tags_do_not_pile_up() {
    let (mut world, all) = populated();
    let saved = world.snapshot().unwrap();
    let mut rounds = |count| {
        for _ in 0..count {
            let (tag, host) = (world.spawn(name("tag")), world.component::<Position>());
            world.add_id(all[50], tag).unwrap();
            world.add_id(host, Id::pair(tag, all[51])).unwrap();
            world.restore(&saved).unwrap();
        }
    };
    rounds(4);
    assert_eq!(heap(|| rounds(if cfg!(miri) { 2 } else { 100 })).1.bytes, 0);
}

#[test]
fn a_world_and_its_snapshots_free_all_their_memory() {
    let ((), used) = heap(|| {
        let (mut world, _) = populated();
        let saved = world.snapshot().unwrap();
        world.restore(&saved).unwrap();
    });
    assert_eq!(used.bytes, 0);
}
