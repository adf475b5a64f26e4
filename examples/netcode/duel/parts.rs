//! The components, resources and messages. All numbers are integers, so every platform computes the same.

use serde::{Deserialize, Serialize};
use transecs::{Registry, prelude::*};

/// The arena is a ring of so many cells.
pub const RING: i32 = 48;

/// What one player holds down in one frame.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Input {
    pub step: i8,
    pub fire: bool,
}

/// A transient resource: each player's input in this frame.
#[derive(Component)]
pub struct Inputs(pub Vec<Input>);

#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Ship {
    pub player: u8,
}

#[derive(Component, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[component(tracked)]
pub struct Position(pub i32);

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(tracked)]
pub struct Hull(pub i32);

/// A child of a ship. It weakens so many more blows.
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(tracked)]
pub struct Shield(pub u8);

/// Frames until the ship answers to its player again.
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(maybe)]
pub struct Stunned(pub u8);

#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Shot {
    pub player: u8,
    pub speed: i32,
    pub range: u8,
}

/// A message: a shot has reached this ship.
#[derive(Clone)]
pub struct Hit(pub Entity);

/// An event, which bubbles from a shield to its ship.
pub struct Damage(pub i32);

/// A resource: how often each rule has had an effect.
#[derive(Component, Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    pub hits: u32,
    pub weakened: u32,
    pub stuns: u32,
    pub shields: u32,
    pub wrecks: u32,
}

/// The names under which saves, checksums and diffs know the types.
pub fn registry() -> Registry {
    Registry::new()
        .component::<Ship>("ship")
        .component::<Position>("position")
        .component::<Hull>("hull")
        .component::<Shield>("shield")
        .component::<Stunned>("stunned")
        .component::<Shot>("shot")
        .component::<Tally>("tally")
}
