//! Snapshots, restoring and cloning.

#![cfg(feature = "derive")]

#[path = "../common/mod.rs"]
mod common;

mod checkpoints;
mod cloning;
mod costs;
mod counted;
mod memory;
mod panics;
mod readers;
mod restoring;
mod surroundings;
mod transient;
mod twin;

use transecs::{Checkpoint, prelude::*};

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Position(i32);

/// Plain data that is not `Copy`.
#[derive(Component, Clone, Debug, PartialEq)]
struct Speed(u8, u32);

#[derive(Component, Clone, Debug, PartialEq)]
struct Name(String);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(tracked)]
struct Health(u32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(maybe)]
struct Stunned(u16);

/// One of any number of types, for making tables and for types that a world meets late.
#[derive(Component, Clone, Debug, PartialEq)]
#[component(clone)]
struct Nth<const N: usize>(u32);

#[derive(Component, Debug, PartialEq)]
struct Socket(u32);

#[derive(Relation, Clone, Debug, PartialEq)]
struct Likes(String);

#[derive(Relation)]
struct Plugged;

fn name(text: &str) -> Name {
    Name(text.into())
}

fn likes(text: &str) -> Likes {
    Likes(text.into())
}

fn empties<const N: usize>(world: &mut World) -> [Entity; N] {
    [(); N].map(|()| world.spawn(()))
}

fn entities(world: &World) -> Vec<Entity> {
    world.iter::<Entity>().collect()
}

/// Restores, and verifies the world.
#[track_caller]
fn restore(world: &mut World, saved: &transecs::Snapshot) {
    world.restore(saved).unwrap();
    world.check().unwrap();
}

fn checkpoint(world: &mut World) -> Checkpoint {
    let mut checkpoint = Checkpoint::default();
    world.checkpoint_into(&mut checkpoint).unwrap();
    checkpoint
}

/// Rewinds, and verifies the world.
#[track_caller]
fn rewind(world: &mut World, checkpoint: &Checkpoint) {
    world.rewind(checkpoint).unwrap();
    world.check().unwrap();
}
