//! Which run-time component a key names.
//!
//! A restore or a load can give a key's entity to another component, so the entity alone does not say.

use super::record::Role;
use super::registry::Registry;
use crate::base::{handle::Entity, hash::Seeded, ids::ComponentId};
use alloc::sync::Arc;
use core::{any::TypeId, hash::BuildHasher};

/// What a run-time component's record keeps to recognise its keys.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Definition {
    pub(crate) name: Arc<str>,
    /// The world that defined it. One that came from a save accepts the keys of any.
    origin: Option<u64>,
    /// A hash of the name and of the values' type.
    fingerprint: u64,
}

impl Definition {
    pub(crate) fn new(name: &str, values: TypeId, origin: Option<u64>) -> Definition {
        Definition { name: name.into(), origin, fingerprint: Seeded.hash_one((name, values)) }
    }

    /// The key that `world` gives out for this component, which `entity` stands for.
    pub(crate) fn key(&self, entity: Entity, world: u64) -> RawKey {
        RawKey { entity, world, fingerprint: self.fingerprint }
    }
}

/// A `Key` without its type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct RawKey {
    pub(crate) entity: Entity,
    world: u64,
    pub(crate) fingerprint: u64,
}

impl Registry {
    /// The component that the key was made for, if it is here.
    #[inline]
    pub(crate) fn keyed(&self, key: RawKey) -> Option<ComponentId> {
        self.by_entity.get(&key.entity).copied().filter(|&component| match &self[component].role {
            Role::Key(definition) => {
                definition.fingerprint == key.fingerprint && definition.origin.is_none_or(|origin| origin == key.world)
            }
            _ => false,
        })
    }
}
