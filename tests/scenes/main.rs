//! Scenes: reading what people type, refusing what is wrong, writing, and spawning.

#![cfg(all(feature = "derive", feature = "serde"))]

#[path = "../common/mod.rs"]
mod common;

mod bytes;
mod errors;
mod game;
mod growth;
mod samples;
mod spawning;
#[cfg(not(any(target_family = "wasm", transecs_loom, transecs_sanitized)))]
mod text_formats;
mod writing;

use game::*;
use transecs::{Labels, Result, Scene, prelude::*};

fn read(json: &str) -> Result<Scene> {
    Scene::read(&registry(), &mut serde_json::Deserializer::from_str(json))
}

/// A scene in a world whose next ids are not those of a new one.
fn spawned(scene: &Scene) -> (World, Labels) {
    let mut world = World::new();
    world.spawn_batch([(); 12]);
    let labels = world.spawn_scene(scene).unwrap();
    world.check().unwrap();
    (world, labels)
}

/// All that a scene spawns, as text.
fn meaning(scene: &Scene) -> String {
    serde_json::to_string(&spawned(scene).0.save(&registry())).unwrap()
}

#[track_caller]
fn assert_says(message: impl ToString, parts: &[&str]) {
    let message = message.to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "expected {parts:?} in: {message}");
}
