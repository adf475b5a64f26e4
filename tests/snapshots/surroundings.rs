//! What a restore does to queries, change detection, hooks, observers and messages.

use crate::*;
use std::sync::{Arc, Mutex};
use transecs::ErrorKind;

#[test]
fn every_tracked_value_is_added_and_changed_once() {
    let mut world = World::new();
    world.spawn_batch((0..200).map(Health));
    world.spawn((Health(0), Position(0)));
    let saved = world.snapshot().unwrap();
    let (mut added, mut changed) = (Query::<(), Added<Health>>::new(), Query::<(), Changed<Health>>::new());
    let mut counts = |world: &World| (added.iter(world).count(), changed.iter(world).count());
    assert_eq!([counts(&world), counts(&world)], [(201, 201), (0, 0)]);
    restore(&mut world, &saved);
    assert_eq!([counts(&world), counts(&world)], [(201, 201), (0, 0)]);

    world.spawn((Health(0), name("a new table")));
    assert_eq!(counts(&world), (1, 1));
    restore(&mut world, &saved);
    assert_eq!([counts(&world), counts(&world)], [(201, 201), (0, 0)]);
}

#[test]
fn a_cached_query_is_right_when_other_tables_have_the_same_ids() {
    let mut world = World::new();
    let start = world.snapshot().unwrap();
    let named = world.spawn((Position(1), name("named")));
    let with_name = world.snapshot().unwrap();
    restore(&mut world, &start);
    world.spawn((Position(2), Speed(0, 0)));
    let (mut speeds, mut names) = (Query::<&Speed>::new(), Query::<(Entity, &Name)>::new());
    assert_eq!((speeds.iter(&world).count(), names.iter(&world).count()), (1, 0));
    restore(&mut world, &with_name);
    assert_eq!(speeds.iter(&world).count(), 0);
    assert!(names.iter(&world).eq([(named, &name("named"))]));
}

#[test]
fn a_query_that_walks_compacted_tables_as_one_sees_their_restored_lengths() {
    let mut world = World::new();
    world.spawn((Position(0), Nth::<0>(0)));
    world.spawn((Position(2), Nth::<1>(0)));
    world.spawn((Position(3), Nth::<2>(0)));
    let short = world.snapshot().unwrap();
    let extra = world.spawn((Position(1), Nth::<0>(0)));
    let long = world.snapshot().unwrap();
    let mut query = Query::<&Position>::new();
    let mut walk = |world: &World| query.iter(world).map(|position| position.0).collect::<Vec<_>>();

    world.compact();
    assert_eq!(walk(&world), [0, 1, 2, 3]);
    restore(&mut world, &long);
    assert_eq!(walk(&world), [0, 1, 2, 3]);
    restore(&mut world, &short);
    assert_eq!(walk(&world), [0, 2, 3]);
    world.compact();
    assert_eq!(walk(&world), [0, 2, 3]);
    restore(&mut world, &long);
    assert_eq!((walk(&world), world.contains(extra)), (vec![0, 1, 2, 3], true));
}

#[test]
fn no_hook_runs_and_hooks_registered_since_stay() {
    let mut world = World::new();
    let [parent, child] = [0, 1].map(|n| world.spawn(Position(n)));
    world.relate(child, ChildOf, parent).unwrap();
    let saved = world.snapshot().unwrap();
    world.clear();
    world.compact();
    world.spawn((Position(2), Speed(0, 0)));

    let log = Arc::new(Mutex::new(Vec::new()));
    let [added, removed, linked] = [(); 3].map(|()| log.clone());
    world.on_add::<Position>(move |_, e| added.lock().unwrap().push(("add", e)));
    world.on_remove::<Position>(move |_, e| removed.lock().unwrap().push(("remove", e)));
    world.on_relate::<ChildOf>(move |_, e, _| linked.lock().unwrap().push(("link", e)));
    restore(&mut world, &saved);
    assert_eq!(*log.lock().unwrap(), []);
    world.despawn(parent).unwrap();
    assert_eq!(*log.lock().unwrap(), [("remove", child), ("remove", parent)]);
}

#[test]
fn restoring_inside_a_hook_or_an_observer_is_refused() {
    let mut world = World::new();
    let saved = Arc::new(world.snapshot().unwrap());
    let (for_hook, for_observer) = (saved.clone(), saved.clone());
    world.on_add::<Position>(move |world, e| {
        assert_eq!(world.restore(&for_hook).unwrap_err().kind(), ErrorKind::InProgress);
        world.insert(e, name("refused")).unwrap();
    });
    world.observe::<bool>(move |world, on| *on.event_mut() = world.restore(&for_observer).is_err());
    let e = world.spawn(Position(0));
    assert!(world.has::<Name>(e) && world.trigger(e, false).unwrap());
    restore(&mut world, &saved);
    assert_eq!((world.len(), world.restores()), (0, 1));
}

#[test]
fn observers_go_with_entities_that_are_no_longer_there() {
    let mut world = World::new();
    let old = world.spawn(());
    let saved = world.snapshot().unwrap();
    let new = world.spawn(());
    let [kept, gone] = [old, new].map(|e| world.observe_entity::<u32>(e, |_, on| *on.event_mut() += 1).unwrap());
    restore(&mut world, &saved);
    assert_eq!(world.spawn(()), new);
    assert_eq!([old, new].map(|e| world.trigger(e, 0_u32).unwrap()), [1, 0]);
    assert!(!world.unhook(gone));
    world.despawn(old).unwrap();
    assert!(!world.unhook(kept));
}

#[test]
fn unread_messages_go_and_subscriptions_stay() {
    let mut world = World::new();
    let mut subscription = world.subscribe::<u32>();
    world.send(1_u32);
    let saved = world.snapshot().unwrap();
    world.send(2_u32);
    restore(&mut world, &saved);
    world.send(3_u32);
    assert!(subscription.read(&world).eq(&[3]));
    assert_eq!(subscription.missed(), 0);
}
