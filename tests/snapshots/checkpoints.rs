//! What a checkpoint refuses, what a panic leaves, and what a rewind does besides copying values.

use crate::common::survives;
use crate::counted::*;
use crate::*;
use std::sync::Arc;
use transecs::{ErrorKind, Subscription};

fn values(world: &World) -> String {
    format!("{:?}", Vec::from_iter(world.iter::<(Entity, Option<&Counted>, Option<&MaybeCounted>)>()))
}

#[test]
fn a_checkpoint_is_send_sync_and_clone() {
    let mut world = World::new();
    let e = world.spawn((name("old"), Health(1)));
    let original = checkpoint(&mut world);
    let clone = std::thread::scope(|scope| scope.spawn(|| original.clone()).join().unwrap());
    drop(original);
    world.despawn(e).unwrap();
    rewind(&mut world, &clone);
    assert_eq!(world.get::<Name>(e).unwrap(), &name("old"));
    assert_eq!((world.restores(), format!("{clone:?}")), (1, "Checkpoint { entities: 1, tables: 2, .. }".into()));
}

/// A checkpoint keeps a component's columns end to end, by table, so one that grows or comes late must find room.
#[test]
fn a_refill_follows_columns_that_grow_or_come_before_the_others() {
    let mut world = World::new();
    let first = world.spawn(Nth::<0>(0));
    world.spawn((Nth::<1>(0), counted(0)));
    let last = world.spawn((Nth::<2>(0), counted(0), MaybeCounted(counted(0))));
    let mut saved = checkpoint(&mut world);
    for round in 1..5 {
        for n in round * 100..round * 100 + round * round {
            world.spawn((Nth::<1>(n), counted(n)));
            world.spawn((Nth::<2>(n), counted(n + 50), MaybeCounted(counted(n))));
        }
        if round == 2 {
            world.insert(first, MaybeCounted(counted(round))).unwrap();
        }
        world.checkpoint_into(&mut saved).unwrap();
        world.get_mut::<MaybeCounted>(last).unwrap().0.value += 1;
        assert_eq!(made(|| world.checkpoint_into(&mut saved).unwrap()), 1, "round {round}");
        let expected = values(&world);
        world.clear();
        rewind(&mut world, &saved);
        assert_eq!(values(&world), expected, "round {round}");
    }
}

#[test]
fn an_empty_or_foreign_checkpoint_is_refused() {
    let (mut world, mut other) = (World::new(), World::new());
    let e = world.spawn(Position(1));
    for (checkpoint, cause) in [(Checkpoint::default(), "holds nothing"), (checkpoint(&mut other), "another world")] {
        let error = world.rewind(&checkpoint).unwrap_err();
        assert!(error.kind() == ErrorKind::ForeignWorld && error.to_string().contains(cause), "{error}");
    }
    assert_eq!((entities(&world), world.restores()), (vec![e], 0));
}

#[test]
fn a_rewind_inside_a_hook_is_refused() {
    let mut world = World::new();
    let saved = checkpoint(&mut world);
    world.on_add::<Position>(move |world, e| {
        assert_eq!(world.rewind(&saved).unwrap_err().kind(), ErrorKind::InProgress);
        world.insert(e, Health(1)).unwrap();
    });
    let e = world.spawn(Position(0));
    assert!(world.has::<Health>(e));
}

#[test]
fn a_value_that_is_not_clone_leaves_the_checkpoint_intact() {
    let mut world = World::new();
    let e = world.spawn(Position(1));
    let mut saved = checkpoint(&mut world);
    world.insert(e, Socket(1)).unwrap();
    assert_eq!(world.checkpoint_into(&mut saved).unwrap_err().kind(), ErrorKind::NotClone);
    rewind(&mut world, &saved);
    assert!(!world.has::<Socket>(e) && world.has::<Position>(e));
}

/// A world with a checkpoint, since which a column, a row of a tracked one, a resource and a message have changed.
fn diverged() -> (World, Checkpoint, Subscription<Counted>, String) {
    let mut world = World::new();
    let all = Vec::from_iter(world.spawn_batch((0..3).map(|n| (counted(n), MaybeCounted(counted(n))))));
    world.insert_resource(counted(7));
    world.keep_messages::<Counted>();
    let mut reader = world.subscribe::<Counted>();
    reader.rewind_with(&mut world);
    world.send(counted(8));
    let (saved, before) = (checkpoint(&mut world), values(&world));
    world.get_mut::<Counted>(all[0]).unwrap().value = 10;
    world.get_mut::<MaybeCounted>(all[1]).unwrap().0.value = 11;
    world.resource_mut::<Counted>().unwrap().value = 12;
    world.send(counted(13));
    (world, saved, reader, before)
}

fn unread(reader: &mut Subscription<Counted>, world: &World) -> Vec<u32> {
    reader.read(world).map(|message| message.value).collect()
}

#[test]
fn a_panic_in_a_clone_leaves_the_world_as_it_was() {
    for clones in 0..6 {
        let (mut world, saved, mut reader, before) = diverged();
        let (now, count) = (values(&world), living());
        fail_clone(Some(clones));
        assert!(!survives(|| world.rewind(&saved).unwrap()));
        world.check().unwrap();
        assert_eq!((values(&world), living(), world.restores()), (now, count, 0));
        assert_eq!(unread(&mut reader, &world), [8, 13]);
        rewind(&mut world, &saved);
        assert_eq!((values(&world), unread(&mut reader, &world)), (before, vec![8]));
    }
    assert_eq!(living(), 0);
}

#[test]
fn a_panic_in_a_drop_leaves_the_world_rewound() {
    for drops in 0..7 {
        let (mut world, saved, mut reader, before) = diverged();
        fail_drop(Some(drops));
        assert!(!survives(|| world.rewind(&saved).unwrap()));
        world.check().unwrap();
        assert_eq!((values(&world), unread(&mut reader, &world)), (before, vec![8]));
        assert_eq!(world.resource::<Counted>().unwrap().value, 7);
    }
    assert_eq!(living(), 0);
}

#[test]
fn a_panic_in_the_clone_of_plain_data_leaves_no_entity_and_no_observer() {
    let mut world = World::new();
    let e = world.spawn(Fragile(1));
    world.observe_entity::<u8>(e, |_, on| *on.event_mut() += 1).unwrap();
    let saved = checkpoint(&mut world);
    world.get_mut::<Fragile>(e).unwrap().0 = 2;
    fail_clone(Some(0));
    assert!(!survives(|| world.rewind(&saved).unwrap()));
    world.check().unwrap();
    assert!(world.is_empty());
    rewind(&mut world, &saved);
    assert_eq!((world.get::<Fragile>(e).unwrap().0, world.trigger(e, 0_u8).unwrap()), (1, 1));
}

#[test]
fn a_panic_while_a_checkpoint_is_filled_leaves_it_empty() {
    for (fail, after) in [fail_clone, fail_drop].into_iter().flat_map(|fail| (0..6).map(move |after| (fail, after))) {
        let (mut world, mut saved, ..) = diverged();
        let now = values(&world);
        fail(Some(after));
        assert!(!survives(|| world.checkpoint_into(&mut saved).unwrap()));
        assert!(world.rewind(&saved).unwrap_err().to_string().contains("holds nothing"));
        drop(saved.clone());
        world.checkpoint_into(&mut saved).unwrap();
        world.clear();
        rewind(&mut world, &saved);
        assert_eq!(values(&world), now);
    }
    assert_eq!(living(), 0);
}

#[test]
fn entity_observers_go_back_and_global_ones_stay() {
    let mut world = World::new();
    let [a, b] = empties(&mut world);
    let digit = |digit: u32| move |_: &mut World, on: &mut On<u32>| *on.event_mut() = *on.event() * 10 + digit;
    let first = world.observe_entity(a, digit(1)).unwrap();
    world.observe(digit(2));
    world.observe_entity(a, digit(3)).unwrap();
    world.observe_entity(b, digit(4)).unwrap();
    let saved = checkpoint(&mut world);

    let captured = Arc::new(());
    let held = captured.clone();
    world.observe_entity::<u32>(a, move |_, _| drop(held.clone())).unwrap();
    world.observe(digit(5));
    assert!(world.unhook(first));
    world.despawn(b).unwrap();
    rewind(&mut world, &saved);
    assert_eq!([a, b].map(|e| world.trigger(e, 0_u32).unwrap()), [1235, 245]);
    assert!(Arc::strong_count(&captured) == 1 && world.unhook(first));
}

#[test]
fn checkpoints_of_two_futures_can_be_visited_in_any_order() {
    let mut world = World::new();
    let tag = world.spawn(());
    let e = world.spawn(Health(0));
    world.add_id(e, tag).unwrap();
    let later = world.spawn((Health(1), Position(1)));
    let root = checkpoint(&mut world);
    world.despawn(tag).unwrap();
    world.get_mut::<Health>(later).unwrap().0 = 2;
    let left = checkpoint(&mut world);
    rewind(&mut world, &root);
    world.get_mut::<Health>(later).unwrap().0 = 3;
    world.compact();
    let right = checkpoint(&mut world);

    let cases = [(&root, [0, 1]), (&left, [0, 2]), (&right, [0, 3])];
    for (saved, expected) in [1, 2, 0, 2, 1, 1, 0, 1].map(|case| cases[case]) {
        rewind(&mut world, saved);
        assert!(world.iter::<&Health>().map(|health| health.0).eq(expected));
    }
}

#[test]
fn values_come_back_to_a_table_that_went_with_its_tag() {
    let mut world = World::new();
    let tag = world.spawn(());
    let e = world.spawn(name("old"));
    world.add_id(e, tag).unwrap();
    let saved = checkpoint(&mut world);
    world.despawn(e).unwrap();
    world.despawn(tag).unwrap();
    rewind(&mut world, &saved);
    assert_eq!(world.get::<Name>(e).unwrap(), &name("old"));
}

#[test]
fn the_next_ids_go_back_though_no_table_differs() {
    let mut world = World::new();
    let [a, b, _] = empties(&mut world);
    [a, b].into_iter().for_each(|e| world.despawn(e).unwrap());
    let before = checkpoint(&mut world);
    world.compact();
    let after = checkpoint(&mut world);
    let next = world.spawn(());
    rewind(&mut world, &before);
    rewind(&mut world, &after);
    assert_eq!(world.spawn(()), next);
}

#[test]
fn a_checkpoint_can_be_cloned_after_a_panic_in_a_column_that_it_was_giving_up() {
    let mut world = World::new();
    world.insert_resource(counted(0));
    let mut saved = checkpoint(&mut world);
    world.take_resource::<Counted>().unwrap();
    fail_drop(Some(0));
    assert!(!survives(|| world.checkpoint_into(&mut saved).unwrap()));
    assert!(world.rewind(&saved.clone()).unwrap_err().to_string().contains("holds nothing"));
}

#[test]
fn a_resource_that_was_transient_at_the_checkpoint_is_removed() {
    let mut world = World::new();
    world.insert_resource(Health(1));
    let mut saved = checkpoint(&mut world);
    world.insert_transient_resource(Health(2));
    rewind(&mut world, &saved);
    assert_eq!(world.resource::<Health>().unwrap().0, 2);
    world.checkpoint_into(&mut saved).unwrap();
    world.insert_resource(Health(3));
    rewind(&mut world, &saved);
    assert!(!world.has_resource::<Health>());
}

#[test]
fn a_resource_that_turns_transient_leaves_the_next_checkpoint() {
    let mut world = World::new();
    world.insert_resource(Health(1));
    let mut saved = checkpoint(&mut world);
    world.insert_transient_resource(Health(2));
    world.checkpoint_into(&mut saved).unwrap();
    world.insert_resource(Health(3));
    rewind(&mut world, &saved);
    assert!(!world.has_resource::<Health>());
}
