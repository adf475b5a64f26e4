//! Reads and writes single values by their registered names, for editors and consoles that do not know the Rust types.
//!
//! Writes go through the world's usual insert and remove, so hooks run and indexes stay correct.

use super::codec::{Buffer, Codec, Kind};
use super::{buffered::LoadScope, nearest::suggestion, registry::Registry, relay::RelayState};
use crate::base::error::{Error, Result, error};
use crate::base::{handle::Entity, ids::ComponentId};
use crate::links::id::Id;
use crate::store::{Store, record::Role};
use crate::world::World;
use alloc::{boxed::Box, collections::BTreeSet, vec::Vec};
use core::fmt::Debug;
use serde::{Deserializer, Serialize};

/// A registered component or key. It is never a relation.
#[derive(Clone, Copy)]
struct Entry<'r> {
    name: &'r str,
    codec: &'r Codec,
    is_key: bool,
}

impl Entry<'_> {
    /// Finds the component in a store. Returns `UNKNOWN` if the store does not have it yet.
    fn component(self, store: &Store) -> ComponentId {
        match self.is_key {
            true => store.component_named(self.name, self.codec.type_id).unwrap_or(ComponentId::UNKNOWN),
            false => store.records().id_of(self.codec.type_id),
        }
    }

    /// Finds the component in a world, registering or defining it if need be.
    fn define(self, world: &mut World) -> ComponentId {
        match self.is_key {
            true => world.define_component(self.name, self.codec.descriptor),
            false => world.store.register_type(self.codec.descriptor),
        }
    }

    fn expect_alive(self, world: &World, entity: Entity) -> Result<()> {
        if world.contains(entity) { Ok(()) } else { Err(Error::missing_key(entity, false, self.name.into())) }
    }
}

/// # Values by name
///
/// These methods take the names that were given to [`component`](Registry::component) and [`keyed`](Registry::keyed).
/// If a component and a key share a name, the name means the component. Byte components are not in a registry: see
/// [`World::byte_key`].
///
/// ```
/// use serde::{Deserialize, Serialize};
/// use transecs::{Registry, prelude::*};
///
/// #[derive(Component, Serialize, Deserialize)]
/// struct Health(u32);
///
/// let registry = Registry::new().component::<Health>("health");
/// let mut world = World::new();
/// let hero = world.spawn(Health(10));
///
/// assert_eq!(registry.names_of(&world, hero)?, ["health"]);
/// assert_eq!(serde_json::to_string(&registry.get(&world, hero, "health")?)?, "10");
/// registry.set(&mut world, hero, "health", &mut serde_json::Deserializer::from_str("25"))?;
/// assert_eq!(world.get::<Health>(hero)?.0, 25);
/// registry.remove(&mut world, hero, "health")?;
/// assert!(!world.has::<Health>(hero));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
impl Registry {
    fn entry(&self, name: &str) -> Option<Entry<'_>> {
        let component = self.types.get_key_value(name).filter(|(_, codec)| matches!(codec.kind, Kind::Value { .. }));
        let (name, codec) = component.or_else(|| self.keys.get_key_value(name))?;
        Some(Entry { name, codec, is_key: component.is_none() })
    }

    fn expect_entry(&self, name: &str) -> Result<Entry<'_>> {
        self.entry(name).ok_or_else(|| {
            if self.types.contains_key(name) {
                return error!(InvalidId, "`{name}` is a relation, and only components and keys have values by name");
            }
            let hint = suggestion(name, self.names().into_iter());
            error!(Unregistered, "`{name}` is no component or key in the registry{hint}")
        })
    }

    /// Like `expect_entry`, with a more helpful error if the name is that of one of the world's byte components.
    fn expect_entry_for(&self, world: &World, name: &str) -> Result<Entry<'_>> {
        self.expect_entry(name).map_err(|unknown| match world.byte_key(name) {
            Ok(_) => {
                error!(Unregistered, "`{name}` is a byte component, so it is in no registry; use `World::byte_key`")
            }
            Err(_) => unknown,
        })
    }

    /// The names of all the registered components and keys, sorted, without duplicates.
    ///
    /// ```
    /// # use transecs::Registry;
    /// let registry = Registry::new().keyed::<u32>("fuel");
    /// assert_eq!(registry.names(), ["fuel", "transecs:disabled"]);
    /// ```
    pub fn names(&self) -> Vec<&str> {
        let entries = self.types.keys().chain(self.keys.keys()).filter_map(|name| self.entry(name));
        Vec::from_iter(BTreeSet::from_iter(entries.map(|entry| entry.name)))
    }

    /// The registered name of a component, a key or a relation's [entity](World::relation). This is the inverse of
    /// [`id`](Registry::id), so it is `None` if the id has no name, or if its name means something else there.
    ///
    /// For the name of the Rust type, use [`World::name_of`].
    pub fn name_of(&self, world: &World, id: impl Into<Id>) -> Option<&str> {
        let (store, id) = (&world.store, id.into());
        let component = *store.records().by_entity.get(&id.entity().filter(|_| store.expect_id(id).is_ok())?)?;
        match store.records()[component].role {
            Role::Links(relation, _) => {
                self.name_of_type(store.relations()[relation].rules.type_id).filter(|name| self.entry(name).is_none())
            }
            _ => self.name_of_component(store, component),
        }
    }

    fn name_of_component(&self, store: &Store, component: ComponentId) -> Option<&str> {
        let record = &store.records()[component];
        let name = match &record.role {
            Role::Type => self.name_of_type(record.descriptor.value_type),
            role => role.name(),
        };
        self.entry(name?).filter(|entry| entry.component(store) == component).map(|entry| entry.name)
    }

    /// The id for a registered name, to use in a [`DynamicQuery`](crate::DynamicQuery) or a hook. If the name is a key
    /// that the world lacks, the key is defined.
    ///
    /// For a relation, the id's [entity](Id::entity) is the one that [`Id::pair`] takes. For a component, it is the
    /// entity that holds the resource of that type.
    ///
    /// ```
    /// # use transecs::{Registry, prelude::*};
    /// let (registry, mut world) = (Registry::new().keyed::<u32>("fuel"), World::new());
    /// let fuel = registry.id(&mut world, "fuel")?;
    /// assert_eq!(registry.name_of(&world, fuel), Some("fuel"));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Unregistered`](crate::ErrorKind::Unregistered) if the name is unknown.
    pub fn id(&self, world: &mut World, name: &str) -> Result<Id> {
        if let (None, Some(relation)) = (self.entry(name), self.types.get(name)) {
            return Ok(relation.entity(&mut world.store).into());
        }
        let component = self.expect_entry_for(world, name)?.define(world);
        Ok(world.store.id_for(&world.store.records()[component]).expect("users can name it"))
    }

    /// The registered names of an entity's components and keys, sorted. [`Disabled`](crate::Disabled) is listed as
    /// `transecs:disabled`. To list unregistered components, tags and links too, use [`World::ids`].
    ///
    /// # Errors
    /// [`DeadEntity`](crate::ErrorKind::DeadEntity) if the entity is not alive.
    pub fn names_of(&self, world: &World, entity: Entity) -> Result<Vec<&str>> {
        world.expect_alive(entity)?;
        let held = world.store.components(entity);
        let mut names = Vec::from_iter(held.filter_map(|component| self.name_of_component(&world.store, component)));
        names.sort_unstable();
        Ok(names)
    }

    /// An entity's value of the named component or key. Pass it to a serde format.
    ///
    /// # Errors
    /// - [`Unregistered`](crate::ErrorKind::Unregistered) if the name is unknown.
    /// - [`InvalidId`](crate::ErrorKind::InvalidId) if it is the name of a relation.
    /// - [`DeadEntity`](crate::ErrorKind::DeadEntity) if the entity is not alive.
    /// - [`MissingComponent`](crate::ErrorKind::MissingComponent) if the entity has no such value.
    pub fn get<'w>(&self, world: &'w World, entity: Entity, name: &str) -> Result<impl Serialize + Debug + use<'w>> {
        let entry = self.expect_entry_for(world, name)?;
        let Kind::Value { get, .. } = entry.codec.kind else { unreachable!("an entry is no relation") };
        let value = get(&world.store, entity, entry.component(&world.store));
        value.ok_or_else(|| Error::missing_key(entity, world.contains(entity), name.into()))
    }

    /// Deserializes a value and inserts it, overwriting any that the entity has. This is [`read`](Registry::read)
    /// followed by [`NamedValue::insert`].
    ///
    /// It does not check whether anything follows the value in the input. To check that, make the two calls yourself.
    ///
    /// # Errors
    /// The world is unchanged after an error.
    /// - [`Unregistered`](crate::ErrorKind::Unregistered) if the name is unknown.
    /// - [`InvalidId`](crate::ErrorKind::InvalidId) if it is the name of a relation.
    /// - [`InvalidValue`](crate::ErrorKind::InvalidValue) if the input is not a value of the type.
    /// - [`DeadEntity`](crate::ErrorKind::DeadEntity) if the entity is not alive.
    /// - [`InProgress`](crate::ErrorKind::InProgress) if the entity, or a key that has hooks, is being despawned.
    pub fn set<'de>(
        &self,
        world: &mut World,
        entity: Entity,
        name: &str,
        deserializer: impl Deserializer<'de>,
    ) -> Result<()> {
        self.expect_entry_for(world, name)?;
        let value = self.read(name, deserializer);
        value.map_err(|why| why.within(format_args!("entity {entity} is unchanged")))?.insert(world, entity)
    }

    /// Deserializes a value of the named component or key, without inserting it. This is the first step of
    /// [`set`](Registry::set), and lets you check that the input has ended before the world is changed.
    ///
    /// ```
    /// # use transecs::{Registry, prelude::*};
    /// let registry = Registry::new().keyed::<u32>("fuel");
    /// let mut input = serde_json::Deserializer::from_str("25 litres");
    /// let _fuel = registry.read("fuel", &mut input)?;
    /// assert!(input.end().is_err());
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// - [`Unregistered`](crate::ErrorKind::Unregistered) if the name is unknown.
    /// - [`InvalidId`](crate::ErrorKind::InvalidId) if it is the name of a relation.
    /// - [`InvalidValue`](crate::ErrorKind::InvalidValue) if the input is not a value of the type.
    pub fn read<'de>(&self, name: &str, deserializer: impl Deserializer<'de>) -> Result<NamedValue<'_>> {
        let entry = self.expect_entry(name)?;
        let (_scope, state) = (LoadScope::begin(!deserializer.is_human_readable()), RelayState::default());
        let mut buffer = (entry.codec.new_buffer)();
        let outcome = buffer.read_one(&mut <dyn erased_serde::Deserializer>::erase(state.relay(deserializer)));
        outcome.map_err(|cause| error!(InvalidValue, "the `{name}` cannot be read: {cause}"))?;
        Ok(NamedValue { entry, buffer })
    }

    /// Removes the named component or key from an entity, and runs its hooks. It does nothing if the entity lacks it.
    ///
    /// # Errors
    /// - [`Unregistered`](crate::ErrorKind::Unregistered) if the name is unknown.
    /// - [`InvalidId`](crate::ErrorKind::InvalidId) if it is the name of a relation.
    /// - [`DeadEntity`](crate::ErrorKind::DeadEntity) if the entity is not alive.
    pub fn remove(&self, world: &mut World, entity: Entity, name: &str) -> Result<()> {
        let entry = self.expect_entry_for(world, name)?;
        world.prepare_change();
        entry.expect_alive(world, entity)?;
        let id = world.store.id_for(&world.store.records()[entry.component(&world.store)]);
        id.map_or(Ok(()), |id| world.remove_id(entity, id))
    }
}

/// A value of a component or a key that [`Registry::read`] has deserialized, ready to be inserted.
#[must_use = "nothing is changed until this is inserted"]
pub struct NamedValue<'r> {
    entry: Entry<'r>,
    /// Holds exactly one value.
    buffer: Box<dyn Buffer>,
}

impl NamedValue<'_> {
    /// Inserts the value as [`World::insert`] or [`World::set_key`] would: hooks run, and required components are
    /// added. If it is the value of a key that the world lacks, the key is defined.
    ///
    /// # Errors
    /// The world is unchanged after an error.
    /// - [`DeadEntity`](crate::ErrorKind::DeadEntity) if the entity is not alive.
    /// - [`InProgress`](crate::ErrorKind::InProgress) if the entity, or a key that has hooks, is being despawned.
    pub fn insert(self, world: &mut World, entity: Entity) -> Result<()> {
        let NamedValue { entry, mut buffer } = self;
        world.prepare_change();
        entry.expect_alive(world, entity)?;
        world.expect_not_despawning(entity, entry.name)?;
        let component = entry.define(world);
        world.expect_neither_despawning(entity, component)?;
        let Kind::Value { put, .. } = entry.codec.kind else { unreachable!("an entry is no relation") };
        world.insert_staged(entity, |store, staged| put(&mut *buffer, store, staged, component));
        Ok(())
    }
}

crate::base::opaque_debug!([] NamedValue<'_>);
