//! What a load keeps of the world that it replaces.

use crate::game::*;
use crate::samples::{JSON, sample_registry};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use transecs::{ErrorKind, Id, prelude::*};

fn load(world: &mut World, saved: &str) {
    Format::Json.load(world, &registry(), saved.as_bytes()).unwrap();
}

#[test]
fn hooks_stay_and_do_not_fire() {
    let mut world = World::new();
    let calls = Arc::new(AtomicU32::new(0));
    let [added, removed, related] = [1, 10, 100].map(|step| {
        let calls = calls.clone();
        move || _ = calls.fetch_add(step, Relaxed)
    });
    let entity = world.spawn(Health(1));
    world.relate(entity, Likes(0), entity).unwrap();
    world.on_add::<Health>(move |_, _| added());
    world.on_remove::<Health>(move |_, _| removed());
    world.on_unrelate::<Likes>(move |_, _, _| related());
    let saved = json(&world);
    load(&mut world, &saved);
    assert_eq!((calls.load(Relaxed), world.restores()), (0, 1));
    world.despawn(entity).unwrap();
    world.spawn(Health(2));
    assert_eq!(calls.load(Relaxed), 111);
}

#[test]
fn loading_inside_a_hook_is_refused() {
    let mut world = World::new();
    let saved = json(&world);
    world.on_add::<Player>(move |world, entity| {
        let outcome = world.load(&registry(), &mut serde_json::Deserializer::from_str(&saved));
        assert_eq!(outcome.unwrap_err().kind(), ErrorKind::InProgress);
        world.insert(entity, Health(1)).unwrap();
    });
    let entity = world.spawn(Player);
    assert!(world.has::<Health>(entity));
}

#[test]
fn cached_queries_follow_and_see_everything_as_new() {
    let mut world = World::new();
    let tag = world.spawn(());
    let entities = [world.spawn(Health(1)), world.spawn((Health(2), Player))];
    world.add_id(entities[1], tag).unwrap();
    let saved = json(&world);
    world.clear();
    world.compact();
    world.spawn((Position(0, 0), Health(3)));
    let (mut added, mut changed) = (Query::<Entity, Added<Health>>::new(), Query::<Entity, Changed<Health>>::new());
    let mut tagged = Query::<&Health>::new().with_id(tag);
    assert_eq!([added.iter(&world).count(), changed.iter(&world).count(), tagged.iter(&world).count()], [1, 1, 0]);

    load(&mut world, &saved);
    assert!(added.iter(&world).eq(entities) && changed.iter(&world).eq(entities));
    assert!(tagged.iter(&world).eq([&Health(2)]));
    world.get_mut::<Health>(entities[0]).unwrap().0 += 1;
    assert!(added.iter(&world).eq([]) && changed.iter(&world).eq([entities[0]]));
}

#[test]
fn transient_resources_are_neither_saved_nor_replaced() {
    let mut other = World::new();
    other.insert_resource(Label("saved".into()));
    let label = other.component::<Label>();
    other.insert(label, Position(5, 5)).unwrap();
    other.insert_transient_resource(Score(1));
    other.insert_transient_resource(Sprite(1));

    let mut world = World::new();
    world.insert_transient_resource(Label("transient".into()));
    world.insert_transient_resource(Sprite(2));
    world.insert_transient_resource(Health(3));
    world.insert_resource(Player);
    for _ in 0..2 {
        load(&mut world, &json(&other));
        assert_eq!(world.resource::<Label>().unwrap().0, "transient");
        assert_eq!((world.resource::<Sprite>().unwrap().0, world.resource::<Health>().unwrap().0), (2, 3));
        assert!(!world.has_resource::<Score>() && !world.has_resource::<Player>());
        let label = world.component::<Label>();
        assert_eq!(world.get::<Position>(label).unwrap(), &Position(5, 5));
    }
}

#[test]
fn unread_messages_go_and_observers_stay_with_their_entities() {
    let mut world = World::new();
    let stays = world.spawn(());
    let saved = json(&world);
    let goes = world.spawn(());
    for entity in [stays, goes] {
        world.observe_entity::<u32>(entity, |_, on| *on.event_mut() += 1).unwrap();
    }
    let mut numbers = world.subscribe::<u32>();
    world.send(1_u32);
    world.reserve();

    load(&mut world, &saved);
    assert_eq!(world.spawn(()), goes);
    assert_eq!([stays, goes].map(|entity| world.trigger(entity, 0_u32).unwrap()), [1, 0]);
    world.send(2_u32);
    assert!(numbers.read(&world).eq([&2]));
}

#[test]
fn snapshots_restore_across_a_load_in_both_directions() {
    let mut world = World::new();
    let [tag, holder] = [world.spawn(()), world.spawn((Health(1), Label("before".into())))];
    let (mana, position) = (world.define::<i64>("mana"), world.component::<Position>());
    world.add_id(holder, tag).unwrap();
    world.add_id(holder, Id::pair(tag, tag)).unwrap();
    world.add_id(holder, Id::pair(position, tag)).unwrap();
    world.set_key(holder, mana, 4).unwrap();
    world.insert_resource(Health(2));
    world.insert_transient_resource(Sprite(3));
    let before = (world.snapshot().unwrap(), json(&world));

    Format::Json.load(&mut world, &sample_registry(), JSON.replace("knight\": [[", "player\": [[").as_bytes()).unwrap();
    let after = (world.snapshot().unwrap(), json(&world));
    for (snapshot, expected) in [&before, &after, &before] {
        world.restore(snapshot).unwrap();
        world.check().unwrap();
        assert_eq!(&json(&world), expected);
        assert_eq!(world.resource::<Sprite>().unwrap(), &Sprite(3));
    }
    assert_eq!(world.get_key(holder, mana).unwrap(), &4);
}
