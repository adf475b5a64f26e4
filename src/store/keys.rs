//! Which run-time component a key names.
//!
//! A restore or a load can give a key's entity to another component, so the entity alone does not say.

use super::Store;
use super::record::Role;
use super::registry::Registry;
use crate::base::{handle::Entity, hash::Seeded, ids::ComponentId};
use crate::component::descriptor::Descriptor;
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
    fn new(name: &str, values: TypeId, origin: Option<u64>) -> Definition {
        Definition { name: name.into(), origin, fingerprint: Seeded.hash_one((name, values)) }
    }

    /// The key that `world` gives out for this component, which `entity` stands for. A clone of a world gives out the
    /// original's.
    pub(crate) fn key(&self, entity: Entity, world: u64) -> RawKey {
        RawKey { entity, world: self.origin.unwrap_or(world), fingerprint: self.fingerprint }
    }
}

/// A `Key` without its type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct RawKey {
    pub(crate) entity: Entity,
    world: u64,
    pub(crate) fingerprint: u64,
}

/// The type of a run-time component that a save has left out. It keeps the entity for whoever defines the name again.
#[derive(Clone)]
pub(crate) struct Unsaved;

impl Store {
    /// Makes an ordinary entity stand for a run-time component. Panics if it stands for a component already.
    pub(crate) fn define(&mut self, entity: Entity, name: &str, descriptor: Descriptor, origin: Option<u64>) -> RawKey {
        let definition = Definition::new(name, descriptor.value_type, origin);
        let key = definition.key(entity, self.id);
        self.registry.add_for(entity, descriptor, Role::Key(definition.into()));
        key
    }

    /// The key of the run-time component that has this name, and values of this type.
    pub(crate) fn key_named(&self, name: &str, values: TypeId) -> Option<RawKey> {
        self.registry.by_name.get(name)?.iter().find_map(|&entity| {
            let record = &self.registry[self.registry.by_entity[&entity]];
            let Role::Key(definition) = &record.role else { return None };
            (record.descriptor.value_type == values).then(|| definition.key(entity, self.id))
        })
    }

    /// Frees the entity that was kept for a name, if one was, so that it can stand for a component again.
    pub(crate) fn reclaim(&mut self, name: &str) -> Option<Entity> {
        let entity = self.key_named(name, TypeId::of::<Unsaved>())?.entity;
        self.retire_component(self.registry.by_entity[&entity]);
        Some(entity)
    }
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
