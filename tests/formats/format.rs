//! The formats behind one interface, and the check that a value survives a save.

use bincode::Options;
use serde::{Deserialize, Deserializer, Serialize, de::DeserializeOwned};
use std::{cell::RefCell, fmt::Debug};
use transecs::{Registry, Result, prelude::*};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Json,
    Ron,
    /// With every extension that changes how a value is written.
    RonExtended,
    /// With the names of structs. It is not one of `ALL`.
    RonNamed,
    MessagePackNamed,
    MessagePackCompact,
    Cbor,
    Postcard,
    Bincode,
}
use Format::*;

pub const ALL: &[Format] = &[Json, Ron, RonExtended, MessagePackNamed, MessagePackCompact, Cbor, Postcard, Bincode];
pub const TEXT: &[Format] = &[Json, Ron, RonExtended];
pub const SELF_DESCRIBING: &[Format] = &[Json, Ron, MessagePackNamed, MessagePackCompact, Cbor];

fn text(error: impl ToString) -> String {
    error.to_string()
}

impl Format {
    pub fn write(self, value: &impl Serialize) -> Result<Vec<u8>, String> {
        match self {
            Json => serde_json::to_vec(value).map_err(text),
            Ron | RonExtended | RonNamed => {
                use ron::extensions::Extensions as E;
                let mut config = ron::ser::PrettyConfig::new().depth_limit(0).struct_names(self == RonNamed);
                if self == RonExtended {
                    config = config.extensions(E::IMPLICIT_SOME | E::UNWRAP_NEWTYPES | E::UNWRAP_VARIANT_NEWTYPES);
                }
                ron::ser::to_string_pretty(value, config).map(Vec::from).map_err(text)
            }
            MessagePackNamed => rmp_serde::to_vec_named(value).map_err(text),
            MessagePackCompact => rmp_serde::to_vec(value).map_err(text),
            Cbor => {
                let mut bytes = Vec::new();
                ciborium::into_writer(value, &mut bytes).map(|()| bytes).map_err(text)
            }
            Postcard => postcard::to_allocvec(value).map_err(text),
            Bincode => bincode::serialize(value).map_err(text),
        }
    }

    pub fn read<T: DeserializeOwned>(self, bytes: &[u8]) -> Result<T, String> {
        match self {
            Json => serde_json::from_slice(bytes).map_err(text),
            Ron | RonExtended | RonNamed => ron::de::from_bytes(bytes).map_err(text),
            MessagePackNamed | MessagePackCompact => rmp_serde::from_slice(bytes).map_err(text),
            Cbor => ciborium::from_reader(bytes).map_err(text),
            Postcard => postcard::from_bytes(bytes).map_err(text),
            Bincode => bincode::options().with_fixint_encoding().deserialize(bytes).map_err(text),
        }
    }

    /// Whether the format gives a value back without a save. It compares `Debug` text, in which NaN equals itself.
    pub fn carries<T: Serialize + DeserializeOwned + Debug>(self, value: &T) -> bool {
        let read = self.write(value).and_then(|bytes| self.read::<T>(&bytes));
        read.is_ok_and(|read| format!("{read:?}") == format!("{value:?}"))
    }

    /// The error is the load's, or the format's if that never began.
    pub fn load(self, registry: &Registry, bytes: &[u8]) -> Result<World, String> {
        // ciborium hands its deserializer only to a `Deserialize`, which takes no arguments.
        thread_local! {
            static REGISTRY: RefCell<Registry> = RefCell::default();
            static OUTCOME: RefCell<Option<Result<World, String>>> = const { RefCell::new(None) };
        }
        struct Load;
        impl<'de> Deserialize<'de> for Load {
            fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Load, D::Error> {
                let mut world = World::new();
                let outcome = world.load(&REGISTRY.take(), input);
                world.check().unwrap();
                OUTCOME.set(Some(outcome.map(|()| world).map_err(text)));
                Ok(Load)
            }
        }
        REGISTRY.set(registry.clone());
        let read = self.read::<Load>(bytes);
        OUTCOME.take().unwrap_or_else(|| Err(read.err().unwrap()))
    }
}

pub trait Value: Serialize + DeserializeOwned + Clone + Debug + Send + Sync + 'static {}
impl<T: Serialize + DeserializeOwned + Clone + Debug + Send + Sync + 'static> Value for T {}

#[derive(Component, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Held<T: Send + Sync + 'static>(pub T);

#[derive(Relation, Serialize, Deserialize)]
#[serde(transparent)]
struct Linked<T: Send + Sync + 'static>(T);

pub fn registry<T: Value>() -> Registry {
    Registry::new().component::<Held<T>>("held").relation::<Linked<T>>("linked").keyed::<T>("keyed")
}

/// A save of one entity that holds the value.
pub fn save_of<T: Value>(format: Format, value: T) -> Result<Vec<u8>, String> {
    let mut world = World::new();
    world.spawn(Held(value));
    format.write(&world.save(&registry::<T>()))
}

/// What a save and a load make of a value.
pub fn reload<T: Value>(format: Format, value: T) -> Result<T, String> {
    let world = format.load(&registry::<T>(), &save_of(format, value)?)?;
    Ok(world.get::<Held<T>>(id(0, 1)).unwrap().0.clone())
}

/// Asserts that each value survives a save in each format that carries it alone, and that those of `carriers` do.
#[track_caller]
pub fn assert_survive<T: Value>(carriers: &[Format], values: impl IntoIterator<Item = T>) {
    let registry = registry::<T>();
    for value in values {
        let mut world = World::new();
        let (holder, target) = (world.spawn(Held(value.clone())), world.spawn(()));
        let key = world.define::<T>("keyed");
        world.set_key(holder, key, value.clone()).unwrap();
        world.relate(holder, Linked(value.clone()), target).unwrap();
        world.insert_resource(Held(value.clone()));
        for &format in ALL {
            if !format.carries(&value) {
                assert!(!carriers.contains(&format), "{format:?} alone does not carry {value:?}");
                continue;
            }
            let loaded = format.write(&world.save(&registry)).and_then(|bytes| format.load(&registry, &bytes));
            let loaded = loaded.unwrap_or_else(|error| panic!("{value:?} in {format:?}: {error}"));
            let copies = [
                &loaded.get::<Held<T>>(holder).unwrap().0,
                loaded.get_key(holder, loaded.key::<T>("keyed").unwrap()).unwrap(),
                &loaded.link::<Linked<T>>(holder, target).unwrap().0,
                &loaded.resource::<Held<T>>().unwrap().0,
            ];
            assert_eq!(format!("{copies:?}"), format!("{:?}", [&value; 4]), "in {format:?}");
        }
    }
}

pub fn id(index: u32, generation: u32) -> Entity {
    Entity::from_bits(u64::from(generation) << 32 | u64::from(index)).unwrap()
}
