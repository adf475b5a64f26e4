//! How the types under test are saved and loaded.

use super::keys::Name;
use super::model::Kind;
use super::types::{Anchor, Numbered, Padded, Small, Spare, Store, Unit, Watched, Wide};
use super::values::{Nothing, Payload, user_code};
use serde::de::DeserializeSeed;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use transecs::{Entity, Registry, Scene, World};

/// Without the indexed components.
pub fn registry<const M: bool>() -> Registry {
    Registry::new()
        .keyed::<Payload>(Name::Plain.text())
        .keyed_with::<Payload>(Name::Tracked.text(), Name::Tracked.options(M))
        .keyed_with::<Padded>(Name::Pooled.text(), Name::Pooled.options(M))
        .component::<Small<M>>("small")
        .component::<Watched<M>>("watched")
        .component::<Wide<M>>("wide")
        .component::<Unit<M>>("unit")
        .component::<Spare<M>>("spare")
        .component::<Anchor<M>>("anchor")
        .component::<Store<0>>("store")
        .relation::<Numbered<1>>("likes")
        .relation::<Numbered<2>>("aims")
        .relation::<Numbered<3>>("needs")
        .relation::<Numbered<4>>("dies_with")
}

/// The name that a registry has for it, if it is saved.
pub fn name_of(kind: Kind) -> Option<String> {
    match kind {
        Kind::Sprite => None,
        Kind::Disabled => Some("transecs:disabled".into()),
        _ => Some(format!("{kind:?}").to_lowercase()),
    }
}

/// `Registry::set`, by way of JSON.
pub fn set(
    registry: &Registry,
    world: &mut World,
    entity: Entity,
    name: &str,
    value: impl Serialize,
) -> transecs::Result<()> {
    registry.set(world, entity, name, serde_json::to_value(value).unwrap())
}

pub fn set_key(
    registry: &Registry,
    world: &mut World,
    entity: Entity,
    name: Name,
    number: u32,
) -> transecs::Result<()> {
    match name {
        Name::Pooled => set(registry, world, entity, name.text(), Padded::new(number)),
        _ => set(registry, world, entity, name.text(), number),
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Json,
    Postcard,
}

impl Format {
    pub fn save(self, world: &World, registry: &Registry) -> Vec<u8> {
        self.write(&world.save(registry))
    }

    pub fn write(self, value: &impl Serialize) -> Vec<u8> {
        match self {
            Format::Json => serde_json::to_vec(value).unwrap(),
            Format::Postcard => postcard::to_allocvec(value).unwrap(),
        }
    }

    pub fn read_scene(self, registry: &Registry, bytes: &[u8]) -> Scene {
        match self {
            Format::Json => Scene::read(registry, &mut serde_json::Deserializer::from_slice(bytes)).unwrap(),
            Format::Postcard => Scene::read(registry, &mut postcard::Deserializer::from_bytes(bytes)).unwrap(),
        }
    }

    pub fn load_in_two_steps(self, world: &mut World, registry: &Registry, bytes: &[u8]) -> transecs::Result<()> {
        let seed = registry.seed();
        world.load_from(match self {
            Format::Json => seed.deserialize(&mut serde_json::Deserializer::from_slice(bytes)).unwrap(),
            Format::Postcard => seed.deserialize(&mut postcard::Deserializer::from_bytes(bytes)).unwrap(),
        })
    }

    pub fn load(self, world: &mut World, registry: &Registry, bytes: &[u8]) -> transecs::Result<()> {
        match self {
            Format::Json => world.load(registry, &mut serde_json::Deserializer::from_slice(bytes)),
            Format::Postcard => world.load(registry, &mut postcard::Deserializer::from_bytes(bytes)),
        }
    }
}

impl Serialize for Payload {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        user_code();
        self.number().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Payload {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Payload, D::Error> {
        user_code();
        u32::deserialize(deserializer).map(Payload::new)
    }
}

impl Serialize for Nothing {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        user_code();
        serializer.serialize_unit()
    }
}

impl<'de> Deserialize<'de> for Nothing {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Nothing, D::Error> {
        user_code();
        <()>::deserialize(deserializer).map(|()| Nothing::new())
    }
}
