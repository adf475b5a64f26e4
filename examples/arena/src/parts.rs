//! The components and resources. All of the game's state is in them, so a checkpoint or a save misses nothing.
//!
//! Checkpoints need each to be `Clone`, and saves need each to have a name in [`registry`]. Lengths are in pixels of an
//! unscaled window, and times are in steps, of which there are 60 to a second.

use glam::Vec2;
use serde::{Deserialize, Serialize};
use std::f32::consts::TAU;
use transecs::{Registry, prelude::*};

/// The arena reaches this far from the origin in each direction.
pub const REACH: Vec2 = Vec2::new(640.0, 360.0);
pub const FRESH_FIRE: Burning = Burning(60);

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub struct Position(pub Vec2);

#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Velocity(pub Vec2);

/// Circles the entity's parent.
#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Orbit {
    pub radius: f32,
    pub angle: f32,
    pub spin: f32,
}

#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Health(pub f32);

/// Steps until the entity is despawned.
#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Lifetime(pub u32);

#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Ship {
    pub facing: Vec2,
}

/// Hurts and ignites the enemies that it touches: a shot, or a blade that circles the ship.
#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Weapon;

/// A hive, a plate of its armour, or one of its drones.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub struct Enemy {
    pub radius: f32,
    pub bounty: u32,
    pub hue: f32,
}

/// The parent of its plates and drones, which therefore die with it.
#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Hive;

#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Drone {
    /// The radius of the circle that it flies around its hive.
    pub lane: f32,
}

/// Steps until the fire goes out. It comes and goes often, so it is `maybe`: its presence is one bit beside the row.
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(maybe)]
pub struct Burning(pub u32);

#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Spark {
    pub hue: f32,
}

/// A resource: the disabled entities that `templates.ron` describes. Checkpoints and saves hold them like any others,
/// so these handles are kept with them.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub struct Templates {
    pub ship: Entity,
    pub shot: Entity,
    pub hive: Entity,
    pub drone: Entity,
}

/// A resource: how the round is going.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
pub struct Round {
    pub steps: u64,
    pub score: u64,
}

/// A resource: what the player holds down. Like the next three it is transient, so rewinds and saves leave it alone.
#[derive(Component, Default)]
pub struct Input {
    pub thrust: Vec2,
    pub aim: Vec2,
    pub fire: bool,
    pub rewind: bool,
}

/// A resource: the seconds since the last frame.
#[derive(Component, Default)]
pub struct Elapsed(pub f32);

/// A resource.
#[derive(Component, Default)]
pub struct Paused(pub bool);

/// A resource: what is to be done in this frame, in order.
#[derive(Component, Default)]
pub struct Agenda(pub Vec<Action>);

pub enum Action {
    Play,
    Rewind,
    Restart,
    Save,
    Load,
}

/// A resource: the random numbers. They are in the world so that they are rewound with it.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
pub struct Dice(u32);

impl Dice {
    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        self.0 = self.0.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        low + (high - low) * (self.0 as f32 / u32::MAX as f32)
    }

    pub fn direction(&mut self) -> Vec2 {
        Vec2::from_angle(self.between(0.0, TAU))
    }
}

pub fn registry() -> Registry {
    Registry::new()
        .component::<Position>("position")
        .component::<Velocity>("velocity")
        .component::<Orbit>("orbit")
        .component::<Health>("health")
        .component::<Lifetime>("lifetime")
        .component::<Ship>("ship")
        .component::<Weapon>("weapon")
        .component::<Enemy>("enemy")
        .component::<Hive>("hive")
        .component::<Drone>("drone")
        .component::<Burning>("burning")
        .component::<Spark>("spark")
        .component::<Templates>("templates")
        .component::<Round>("round")
        .component::<Dice>("dice")
}
