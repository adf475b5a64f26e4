//! A load in two steps.

use crate::game::*;
use serde::de::DeserializeSeed;
use transecs::{ErrorKind, Loaded, prelude::*};

fn read(text: &str) -> serde_json::Result<Loaded> {
    let mut input = serde_json::Deserializer::from_str(text);
    let loaded = registry().seed().deserialize(&mut input)?;
    input.end().map(|()| loaded)
}

fn saved() -> String {
    let mut world = World::new();
    let hero = world.spawn(Health(3));
    world.spawn_linked(Label("dog".into()), Likes(9), hero).unwrap();
    json(&world)
}

#[test]
fn a_save_that_was_read_elsewhere_is_loaded_whole() {
    fn sendable<T: Send + Sync + 'static>(value: T) -> T {
        value
    }
    let mut world = shuffled_world();
    world.spawn(Position(1, 2));
    world.load_from(sendable(read(&saved()).unwrap())).unwrap();
    assert_eq!((json(&world), world.restores()), (saved(), 1));
}

#[test]
fn the_first_step_refuses_what_is_malformed_or_follows_the_save() {
    assert_says(read(&(saved() + "x")).unwrap_err(), &["trailing"]);
    assert_says(read(&saved().replace("health", "wealth")).unwrap_err(), &["unknown name `wealth`"]);
}

#[test]
fn the_second_step_refuses_contradictions_and_hooks_with_the_world_unchanged() {
    let mut world = World::new();
    world.on_add::<Position>(|world, _| {
        assert_eq!(world.load_from(read(&saved()).unwrap()).unwrap_err().kind(), ErrorKind::InProgress);
    });
    world.spawn(Position(1, 2));
    let before = json(&world);
    assert_says(world.load_from(read(&saved().replace("1v1", "0v3")).unwrap()).unwrap_err(), &["duplicate"]);
    assert_eq!((json(&world), world.restores()), (before, 0));
}
