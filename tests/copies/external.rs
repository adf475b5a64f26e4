//! External ids, and `spawn_at`.

use crate::common::panic_message;
use crate::*;

#[test]
fn external_indexes_are_given_out_only_by_spawn_at() {
    let mut world = World::with_external_ids(300);
    assert!(world.is_empty() && !world.contains(id(0, 1)));
    assert_eq!([world.spawn(()), world.reserve()], [id(300, 1), id(301, 1)]);
    (0..300).for_each(|index| world.spawn_at(id(index, 7), Health(index)).unwrap());
    world.despawn(id(5, 7)).unwrap();
    Query::<(), With<Health>>::new().despawn_all(&mut world);
    world.check().unwrap();
    assert_eq!((world.len(), world.spawn(())), (2, id(302, 1)));
    world.clear();
    world.compact();
    world.check().unwrap();
    assert_eq!(world.spawn(()).index(), 300);
}

#[test]
fn any_generation_can_be_spawned_and_only_that_one_is_alive() {
    let (mut world, log) = (World::with_external_ids(2), Log::default());
    world.on_add::<Health>(log.hook("add"));
    let generations = [9, 3, u32::MAX, 3];
    for generation in generations {
        world.spawn_at(id(1, generation), Alive).unwrap();
        assert!(generations.iter().all(|&other| world.contains(id(1, other)) == (other == generation)));
        assert_eq!(log.take(), [("add", id(1, generation))]);
        world.despawn(id(1, generation)).unwrap();
    }
}

#[test]
fn a_handle_that_is_spawned_again_has_nothing_of_its_past() {
    let (mut world, team) = (World::with_external_ids(1), id(0, 1));
    let (soldier, mut members) = (world.spawn(Health(1)), Query::<&Health>::new().with_id(team));
    for _ in 0..3 {
        world.spawn_at(team, ()).unwrap();
        world.trigger(team, 0_u8).unwrap();
        assert_eq!(members.iter(&world).count(), 0);
        world.add_id(soldier, team).unwrap();
        world.observe_entity::<u8>(team, |_, _| unreachable!("it goes with its entity")).unwrap();
        assert!(members.iter(&world).eq([&Health(1)]));
        world.despawn(team).unwrap();
    }
}

#[test]
fn an_index_that_is_in_use_or_not_external_is_refused() {
    let mut world = World::with_external_ids(4);
    world.spawn_at(id(2, 3), Health(1)).unwrap();
    assert_refused(world.spawn_at(id(2, 3), Health(2)), ErrorKind::InvalidId, &["2v3", "alive"]);
    assert_refused(world.spawn_at(id(2, 5), Health(2)), ErrorKind::InvalidId, &["2v5", "2v3"]);
    for index in [4, 1 << 31, u32::MAX] {
        assert_refused(world.spawn_at(id(index, 1), ()), ErrorKind::InvalidId, &["4 external", "with_external_ids"]);
    }
    assert!(world.iter::<&Health>().eq([&Health(1)]) && world.len() == 1);
    assert!(panic_message(|| World::with_external_ids(u32::MAX)).contains("2^31"));
}

#[test]
fn snapshots_and_clones_keep_external_ids() {
    let mut world = World::with_external_ids(4);
    world.spawn_at(id(1, 3), Health(1)).unwrap();
    let (saved, clone) = (world.snapshot().unwrap(), world.try_clone().unwrap());
    world.despawn(id(1, 3)).unwrap();
    world.spawn_at(id(2, 1), ()).unwrap();
    world.restore(&saved).unwrap();
    for mut world in [world, clone] {
        world.spawn_at(id(2, 5), ()).unwrap();
        world.despawn(id(1, 3)).unwrap();
        assert_eq!(world.spawn(()), id(4, 1));
        world.check().unwrap();
    }
}

#[test]
fn appended_entities_get_ordinary_ids() {
    let (mut world, mut other) = (World::with_external_ids(8), World::with_external_ids(4));
    other.spawn_at(id(3, 5), ()).unwrap();
    assert!(world.append(&mut other).unwrap().iter().eq([(id(3, 5), id(8, 1))]));
    assert_eq!(other.spawn(()), id(4, 1));
}
