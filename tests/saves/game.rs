//! The types of a small game, and the two formats.

use serde::{Deserialize, Serialize};
use transecs::{Error, Registry, Result, prelude::*};

#[derive(Component, Serialize, Deserialize, Clone, Debug, PartialEq)]
pub struct Position(pub i32, pub i32);

#[derive(Component, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[component(tracked)]
pub struct Health(pub u32);

#[derive(Component, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[component(maybe)]
pub struct Label(pub String);

#[derive(Component, Serialize, Deserialize, Clone, Debug, PartialEq)]
pub struct Player;

#[derive(Component, Serialize, Deserialize, Clone, Debug, PartialEq)]
pub struct Hunts {
    pub prey: Entity,
}

#[derive(Component, Serialize, Deserialize, Clone, Debug, PartialEq)]
pub struct Score(pub u64);

#[derive(Relation, Serialize, Deserialize, Clone, Debug, PartialEq)]
pub struct Likes(pub i32);

/// In no registry.
#[derive(Component, Clone, Debug, PartialEq)]
pub struct Sprite(pub u8);

pub fn registry() -> Registry {
    Registry::new()
        .component::<Position>("position")
        .component::<Health>("health")
        .component::<Label>("label")
        .component::<Player>("player")
        .component::<Hunts>("hunts")
        .component::<Score>("score")
        .relation::<Likes>("likes")
        .keyed::<i64>("mana")
}

/// [`registry`], made by the same calls in another order.
pub fn shuffled_registry() -> Registry {
    Registry::new()
        .keyed::<i64>("mana")
        .relation::<Likes>("likes")
        .component::<Score>("score")
        .component::<Player>("player")
        .component::<Hunts>("hunts")
        .component::<Label>("label")
        .component::<Position>("position")
        .component::<Health>("health")
}

/// An empty world that has met the types in an unusual order.
pub fn shuffled_world() -> World {
    let mut world = World::new();
    world.component::<Sprite>();
    world.relation::<Likes>();
    world.component::<Score>();
    world.component::<Label>();
    world.relation::<ChildOf>();
    world.component::<Player>();
    world.component::<Health>();
    world.component::<Position>();
    world
}

#[derive(Clone, Copy, Debug)]
pub enum Format {
    Json,
    Postcard,
}

pub const FORMATS: [Format; 2] = [Format::Json, Format::Postcard];

impl Format {
    pub fn save(self, world: &World, registry: &Registry) -> Vec<u8> {
        match self {
            Format::Json => serde_json::to_vec(&world.save(registry)).unwrap(),
            Format::Postcard => postcard::to_allocvec(&world.save(registry)).unwrap(),
        }
    }

    pub fn load(self, world: &mut World, registry: &Registry, bytes: &[u8]) -> Result<()> {
        let outcome = match self {
            Format::Json => world.load(registry, &mut serde_json::Deserializer::from_slice(bytes)),
            Format::Postcard => world.load(registry, &mut postcard::Deserializer::from_bytes(bytes)),
        };
        world.check().unwrap();
        outcome
    }

    /// Saves with one registry, and loads into a new world with another.
    pub fn carry(self, world: &World, old: &Registry, new: &Registry) -> World {
        let mut loaded = shuffled_world();
        self.load(&mut loaded, new, &self.save(world, old)).unwrap();
        loaded
    }

    pub fn reload(self, world: &World) -> World {
        self.carry(world, &registry(), &shuffled_registry())
    }

    /// Asserts that the load fails and leaves a world as it was.
    #[track_caller]
    pub fn refuse(self, registry: &Registry, bytes: &[u8]) -> Error {
        let mut world = World::new();
        let parent = world.spawn((Position(1, 2), Label("kept".into())));
        let child = world.spawn(Health(3));
        world.relate(child, ChildOf, parent).unwrap();
        let before = (json(&world), world.stats());
        let error = self.load(&mut world, registry, bytes).expect_err("the load is refused");
        assert_eq!((json(&world), world.stats()), before);
        assert_eq!(world.restores(), 0);
        error
    }
}

pub fn json(world: &World) -> String {
    serde_json::to_string(&world.save(&registry())).unwrap()
}

pub fn order(world: &World) -> Vec<Entity> {
    world.iter::<Entity>().collect()
}

pub fn id(index: u32, generation: u32) -> Entity {
    Entity::from_bits(u64::from(generation) << 32 | u64::from(index)).unwrap()
}

#[track_caller]
pub fn assert_says(message: impl ToString, parts: &[&str]) {
    let message = message.to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "expected {parts:?} in: {message}");
}
