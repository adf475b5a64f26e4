//! What a frame uses around its queries: commands, messages, resources, observers and parallel iteration.

#![cfg(feature = "derive")]

#[path = "../common/mod.rs"]
mod common;

mod allocation;
mod commands;
mod crowds;
mod messages;
#[cfg(feature = "parallel")]
mod parallel;
mod reactions;
mod spawner;
mod upkeep;
#[cfg(not(target_family = "wasm"))]
mod worlds;

use transecs::prelude::*;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Number(u32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(maybe)]
struct Burning(u32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(tracked)]
struct Health(u32);

#[derive(Component)]
struct Owned(common::Token);

/// A resource that says what happened, in order.
#[derive(Component, Default)]
struct Log(Vec<u32>);

fn logging_world() -> World {
    let mut world = World::new();
    world.insert_resource(Log::default());
    world
}

fn log(world: &mut World, entry: u32) {
    world.resource_mut::<Log>().unwrap().0.push(entry);
}

fn logged(world: &World) -> &[u32] {
    &world.resource::<Log>().unwrap().0
}
