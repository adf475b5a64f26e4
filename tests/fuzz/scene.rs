//! Any bytes, in any format, are either refused, or are a scene that spawns, and that is written and read again.

#![no_main]

#[allow(dead_code)]
#[path = "../scenes/game.rs"]
mod game;

use std::sync::LazyLock;
use transecs::{Registry, Scene, prelude::*};

static REGISTRY: LazyLock<Registry> = LazyLock::new(game::registry);

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut scenes =
        vec![read_postcard(bytes), Scene::read(&REGISTRY, &mut serde_json::Deserializer::from_slice(bytes))];
    scenes.extend(ron::Deserializer::from_bytes(bytes).map(|mut input| Scene::read(&REGISTRY, &mut input)));
    let toml = str::from_utf8(bytes).ok().and_then(|text| toml::Deserializer::parse(text).ok());
    scenes.extend(toml.map(|input| Scene::read(&REGISTRY, input)));
    scenes.iter().flatten().for_each(spawn);
});

fn read_postcard(bytes: &[u8]) -> transecs::Result<Scene> {
    Scene::read(&REGISTRY, &mut postcard::Deserializer::from_bytes(bytes))
}

fn spawn(scene: &Scene) {
    let (mut world, mut copy) = (World::new(), World::new());
    let labels = world.spawn_scene(scene).unwrap();
    world.check().unwrap();
    assert_eq!(labels.len(), scene.len());

    let written = postcard::to_allocvec(&world.scene(&REGISTRY, labels.iter().map(|(_, entity)| entity))).unwrap();
    assert_eq!(copy.spawn_scene(&read_postcard(&written).unwrap()).unwrap().len(), scene.len());
    assert_eq!(copy.stats().links(), world.stats().links());
    world.append(&mut copy).unwrap();
    world.check().unwrap();
}
