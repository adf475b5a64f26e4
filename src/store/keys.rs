//! Defines run-time components, and finds the component that a key refers to.
//!
//! A restore or a load can give a key's entity to a different component. So a key is accepted only if its fingerprint
//! and its world match too, and not by its entity alone.

use super::Store;
use super::record::{Record, Role};
use super::records::Records;
use crate::base::error::{Error, Result, error};
use crate::base::{handle::Entity, hash::Map, hash::Seeded, ids::ComponentId};
use crate::component::descriptor::{Descriptor, Identity};
use alloc::sync::Arc;
use core::{any::TypeId, fmt, hash::BuildHasher};

/// What a run-time component's record keeps to recognise its keys.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Definition {
    pub(crate) name: Arc<str>,
    /// The id of the world that defined the component. `None` if it came from a save: then keys of any world are
    /// accepted.
    origin: Option<u64>,
    /// A hash of the name and of the values' type and layout.
    fingerprint: u64,
}

impl Definition {
    fn new(name: &str, values: Identity, origin: Option<u64>) -> Definition {
        Definition { name: name.into(), origin, fingerprint: Seeded.hash_one((name, values)) }
    }

    /// The key for this component, whose entity is `entity`, in the world with the id `world`. A clone of a world gives
    /// out the same keys as the original.
    pub(crate) fn key(&self, entity: Entity, world: u64) -> RawKey {
        RawKey { entity, world: self.origin.unwrap_or(world), fingerprint: self.fingerprint }
    }
}

/// A `Key` without its type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct RawKey {
    pub(crate) entity: Entity,
    world: u64,
    fingerprint: u64,
}

impl RawKey {
    /// Whether two keys compare equal for users. The world is ignored, since a load changes it.
    pub(crate) fn names_same(self, other: RawKey) -> bool {
        (self.entity, self.fingerprint) == (other.entity, other.fingerprint)
    }
}

/// A store's keys at one moment, by fingerprint.
pub(crate) struct KeysByDefinition(Map<u64, RawKey>);

impl KeysByDefinition {
    /// The key with the same name and type as `other`, whatever its entity. Returns `other` if there is none.
    pub(crate) fn find_like(&self, other: RawKey) -> RawKey {
        self.0.get(&other.fingerprint).copied().unwrap_or(other)
    }
}

/// The placeholder type of a run-time component that a save left out. Its record reserves the entity until the name is
/// defined again.
#[derive(Clone)]
pub(crate) struct Unsaved;

impl Store {
    /// Defines a run-time component, with the ordinary entity `entity` as its id. Panics if that entity is already a
    /// component.
    pub(crate) fn define(&mut self, entity: Entity, name: &str, descriptor: Descriptor, origin: Option<u64>) -> RawKey {
        let definition = Definition::new(name, descriptor.identity(), origin);
        let key = definition.key(entity, self.id);
        self.records.add_for(entity, descriptor, Role::Key(definition.into()));
        key
    }

    /// The run-time components that have this name.
    fn keys_named(&self, name: &str) -> impl Iterator<Item = &Record> {
        let entities = self.records.by_name.get(name).into_iter().flatten();
        entities.map(|entity| &self.records[self.records.by_entity[entity]])
    }

    /// The record's key, if it belongs to a run-time component.
    pub(crate) fn key_of(&self, record: &Record) -> Option<RawKey> {
        if let Role::Key(definition) = &record.role { Some(definition.key(record.entity?, self.id)) } else { None }
    }

    /// The key of the run-time component that has this name, and values of this type.
    pub(crate) fn key_named(&self, name: &str, values: TypeId) -> Option<RawKey> {
        self.key_of(self.keys_named(name).find(|record| record.descriptor.value_type == values)?)
    }

    /// Collects all the keys, in time linear in the number of records.
    pub(crate) fn keys_by_definition(&self) -> KeysByDefinition {
        let keys = self.records.all.iter().filter_map(|record| self.key_of(record));
        KeysByDefinition(keys.map(|key| (key.fingerprint, key)).collect())
    }

    /// Like `key_named`, but returns the component's id.
    pub(crate) fn component_named(&self, name: &str, values: TypeId) -> Option<ComponentId> {
        self.key_named(name, values).map(|key| self.records.by_entity[&key.entity])
    }

    /// Fails with `InvalidId` if the name is already defined with a different type, layout or options.
    pub(crate) fn expect_free_or_alike(&self, name: &str, wanted: &Descriptor) -> Result<()> {
        self.expect_alike(name, wanted)?;
        match self.keys_named(name).find(|record| !record.descriptor.stores::<Unsaved>()) {
            Some(other) if self.key_named(name, wanted.value_type).is_none() => {
                Err(redefined(name, &other.descriptor, wanted))
            }
            _ => Ok(()),
        }
    }

    /// Fails with `InvalidId` if the component with this name and type has a different layout or options.
    pub(crate) fn expect_alike(&self, name: &str, wanted: &Descriptor) -> Result<()> {
        self.expect_defined(name, wanted, &|known| known.is_stored_like(wanted))
    }

    /// Fails with `InvalidId` if the component with this name and type has a different layout.
    #[cfg(feature = "serde")]
    pub(crate) fn expect_same_layout(&self, name: &str, wanted: &Descriptor) -> Result<()> {
        self.expect_defined(name, wanted, &|known| known.layout == wanted.layout)
    }

    fn expect_defined(&self, name: &str, wanted: &Descriptor, fits: &dyn Fn(&Descriptor) -> bool) -> Result<()> {
        let known = self.component_named(name, wanted.value_type).map(|known| &self.records[known].descriptor);
        known.filter(|known| !fits(known)).map_or(Ok(()), |known| Err(redefined(name, known, wanted)))
    }

    /// Deletes the `Unsaved` placeholder for a name, if there is one, and returns its entity for the new definition.
    pub(crate) fn reclaim(&mut self, name: &str) -> Option<Entity> {
        let entity = self.key_named(name, TypeId::of::<Unsaved>())?.entity;
        self.delete_component(self.records.by_entity[&entity]);
        Some(entity)
    }
}

/// Describes a run-time component's values for a message: by type name, or by layout if they are bytes.
pub(crate) fn values_of(descriptor: &Descriptor) -> impl fmt::Display {
    fmt::from_fn(|f| match descriptor.is_bytes() {
        true => write!(f, "{} bytes aligned to {}", descriptor.layout.size(), descriptor.layout.align()),
        false => write!(f, "`{}`", descriptor.name),
    })
}

fn redefined(name: &str, known: &Descriptor, wanted: &Descriptor) -> Error {
    let [was, now] = [known, wanted].map(|descriptor| descriptor.options().description());
    let (known, wanted) = (values_of(known), values_of(wanted));
    error!(InvalidId, "the component `{name}` is already defined as {known} ({was}), not {wanted} ({now})")
}

impl Records {
    /// The component that `key` was made for, if this store has it.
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
