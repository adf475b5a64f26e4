//! Transient components across restores and rewinds.

use crate::common::{Drops, Token, allocations};
use crate::*;

/// It is not `Clone`.
#[derive(Component)]
#[component(transient, tracked)]
struct Sprite(u32, #[expect(dead_code, reason = "it counts its drop")] Token);

/// It is large enough for a pool.
#[derive(Component)]
#[component(transient)]
struct Mesh([u32; 32]);

#[test]
fn a_transient_value_stays_exactly_on_a_handle_that_lives_before_and_after() {
    for exact in [false, true] {
        let (mut world, mut drops) = (World::new(), Drops::default());
        let [moved, killed] = [0, 1].map(|n| world.spawn(Position(n)));
        let still = world.spawn(Health(2));
        let mut dress = |world: &mut World, e, n| world.insert(e, (Sprite(n, drops.token()), Mesh([n; 32]))).unwrap();
        dress(&mut world, killed, 1);
        let (snapshot, saved) = (world.snapshot().unwrap(), checkpoint(&mut world));

        world.despawn(killed).unwrap();
        world.insert(moved, Speed(0, 0)).unwrap();
        let unborn = world.spawn(Position(3));
        [(moved, 0), (still, 2), (unborn, 3)].into_iter().for_each(|(e, n)| dress(&mut world, e, n));
        world.insert_resource(Mesh([4; 32]));
        let mut added = Query::<Entity, Added<Sprite>>::new();
        assert_eq!(added.iter(&world).count(), 3);
        if exact {
            rewind(&mut world, &saved)
        } else {
            restore(&mut world, &snapshot)
        }

        let dressed = world.iter::<(Entity, &Sprite, &Mesh)>().map(|(e, sprite, mesh)| (e, sprite.0, mesh.0[31]));
        assert!(dressed.eq([(moved, 0, 0), (still, 2, 2)]) && world.contains(killed));
        assert_eq!(world.resource::<Mesh>().unwrap().0[0], 4);
        // Only a rewind leaves a table untouched.
        assert!(added.iter(&world).eq([moved].into_iter().chain((!exact).then_some(still))));
        assert_eq!(drops.counts(), [1, 0, 0, 1]);
        assert_eq!(world.try_clone().unwrap().iter::<&Sprite>().count(), 0);
        drop(world);
        drops.assert_each_once();
    }
}

#[test]
fn carrying_transient_values_allocates_nothing_once_warm() {
    let mut world = World::new();
    let all = Vec::from_iter(world.spawn_batch((0..200).map(|n| (Position(n), Mesh([n as u32; 32])))));
    let saved = checkpoint(&mut world);
    let mut frame = || {
        world.spawn((Position(0), Mesh([0; 32])));
        world.rewind(&saved).unwrap();
    };
    (0..3).for_each(|_| frame());
    assert_eq!(allocations(frame), 0);
    assert_eq!(world.get::<Mesh>(all[199]).unwrap().0[0], 199);
}

#[test]
fn a_transient_value_stays_on_an_entity_that_the_snapshot_had_only_reserved() {
    let mut world = World::new();
    let e = world.reserve();
    let snapshot = world.snapshot().unwrap();
    world.insert(e, Mesh([1; 32])).unwrap();
    restore(&mut world, &snapshot);
    assert_eq!(world.get::<Mesh>(e).unwrap().0[0], 1);
}
