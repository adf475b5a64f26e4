//! Which run-time component a key names.
//!
//! A restore or a load can give a key's entity to another component, so the entity alone does not say.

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
    /// The world that defined it. One that came from a save accepts the keys of any.
    origin: Option<u64>,
    /// A hash of the name and of the values' type and layout.
    fingerprint: u64,
}

impl Definition {
    fn new(name: &str, values: Identity, origin: Option<u64>) -> Definition {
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
    fingerprint: u64,
}

impl RawKey {
    /// Whether two keys are equal for users. Which world gave them out does not count, since a load changes that.
    pub(crate) fn names_same(self, other: RawKey) -> bool {
        (self.entity, self.fingerprint) == (other.entity, other.fingerprint)
    }
}

/// The keys of a store at one moment.
pub(crate) struct KeysByDefinition(Map<u64, RawKey>);

impl KeysByDefinition {
    /// The one with another key's name and type, whichever entity stands for it, or else that key.
    pub(crate) fn find_like(&self, other: RawKey) -> RawKey {
        self.0.get(&other.fingerprint).copied().unwrap_or(other)
    }
}

/// The type of a run-time component that a save has left out. It keeps the entity for whoever defines the name again.
#[derive(Clone)]
pub(crate) struct Unsaved;

impl Store {
    /// Makes an ordinary entity stand for a run-time component. Panics if it stands for a component already.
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

    /// The key of a record, if that is a run-time component's.
    pub(crate) fn key_of(&self, record: &Record) -> Option<RawKey> {
        if let Role::Key(definition) = &record.role { Some(definition.key(record.entity?, self.id)) } else { None }
    }

    /// The key of the run-time component that has this name, and values of this type.
    pub(crate) fn key_named(&self, name: &str, values: TypeId) -> Option<RawKey> {
        self.key_of(self.keys_named(name).find(|record| record.descriptor.value_type == values)?)
    }

    /// It takes a step for each record.
    pub(crate) fn keys_by_definition(&self) -> KeysByDefinition {
        let keys = self.records.all.iter().filter_map(|record| self.key_of(record));
        KeysByDefinition(keys.map(|key| (key.fingerprint, key)).collect())
    }

    /// The component of `key_named`.
    pub(crate) fn component_named(&self, name: &str, values: TypeId) -> Option<ComponentId> {
        self.key_named(name, values).map(|key| self.records.by_entity[&key.entity])
    }

    /// Fails if the name is taken, and not by a component that is defined just like this.
    pub(crate) fn expect_free_or_alike(&self, name: &str, wanted: &Descriptor) -> Result<()> {
        self.expect_alike(name, wanted)?;
        match self.keys_named(name).find(|record| !record.descriptor.stores::<Unsaved>()) {
            Some(other) if self.key_named(name, wanted.value_type).is_none() => {
                Err(redefined(name, &other.descriptor, wanted))
            }
            _ => Ok(()),
        }
    }

    /// Fails if the component with this name and type has another layout, or other options.
    pub(crate) fn expect_alike(&self, name: &str, wanted: &Descriptor) -> Result<()> {
        self.expect_defined(name, wanted, |known| known.is_stored_like(wanted))
    }

    /// Fails if it has another layout.
    #[cfg(feature = "serde")]
    pub(crate) fn expect_same_layout(&self, name: &str, wanted: &Descriptor) -> Result<()> {
        self.expect_defined(name, wanted, |known| known.layout == wanted.layout)
    }

    fn expect_defined(&self, name: &str, wanted: &Descriptor, fits: impl Fn(&Descriptor) -> bool) -> Result<()> {
        let known = self.component_named(name, wanted.value_type).map(|known| &self.records[known].descriptor);
        known.filter(|known| !fits(known)).map_or(Ok(()), |known| Err(redefined(name, known, wanted)))
    }

    /// Frees the entity that was kept for a name, if one was, so that it can stand for a component again.
    pub(crate) fn reclaim(&mut self, name: &str) -> Option<Entity> {
        let entity = self.key_named(name, TypeId::of::<Unsaved>())?.entity;
        self.delete_component(self.records.by_entity[&entity]);
        Some(entity)
    }
}

/// The type or the layout of a run-time component's values, for a message.
pub(crate) fn values_of(descriptor: &Descriptor) -> impl fmt::Display {
    fmt::from_fn(|f| match descriptor.is_bytes() {
        true => write!(f, "{} bytes aligned to {}", descriptor.layout.size(), descriptor.layout.align()),
        false => write!(f, "`{}`", descriptor.name),
    })
}

fn redefined(name: &str, known: &Descriptor, wanted: &Descriptor) -> Error {
    let [was, now] = [known, wanted].map(|descriptor| descriptor.options().words());
    let (known, wanted) = (values_of(known), values_of(wanted));
    error!(InvalidId, "the component `{name}` is already defined as {known} ({was}), not {wanted} ({now})")
}

impl Records {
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
