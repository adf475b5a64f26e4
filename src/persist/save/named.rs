//! Reads and writes one value by its registered name, for editors and consoles that know no type.

use super::codec::{Buffer, Codec, Kind};
use super::{buffered::Loading, nearest::suggestion, registry::Registry, relay::Log};
use crate::base::error::{Error, Result, error};
use crate::base::{handle::Entity, ids::ComponentId};
use crate::store::{Store, record::Role};
use crate::world::World;
use alloc::{boxed::Box, vec::Vec};
use core::fmt::Debug;
use serde::{Deserializer, Serialize};

/// A component or a key of a registry.
#[derive(Clone, Copy)]
struct Entry<'r> {
    name: &'r str,
    codec: &'r Codec,
    is_key: bool,
}

impl Entry<'_> {
    /// Its component in a store, or `UNKNOWN` if that has none yet.
    fn component(self, store: &Store) -> ComponentId {
        match self.is_key {
            true => store.component_named(self.name, self.codec.stored).unwrap_or(ComponentId::UNKNOWN),
            false => store.registry().id_of(self.codec.stored),
        }
    }

    /// A buffer with one value.
    fn read<'de>(self, deserializer: impl Deserializer<'de>) -> erased_serde::Result<Box<dyn Buffer>> {
        let (_loading, log) = (Loading::begin(!deserializer.is_human_readable()), Log::default());
        let mut buffer = (self.codec.buffer)();
        buffer.read_one(&mut <dyn erased_serde::Deserializer>::erase(log.relay(deserializer)))?;
        Ok(buffer)
    }

    fn expect_alive(self, world: &World, entity: Entity) -> Result<()> {
        if world.contains(entity) { Ok(()) } else { Err(Error::missing_key(entity, false, self.name.into())) }
    }
}

/// These take the names of [`component`](Registry::component) and [`keyed`](Registry::keyed). Where a component and a
/// key share a name, it means the component.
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
            let hint = suggestion(name, self.types.keys().chain(self.keys.keys()).map(|known| &**known));
            error!(Unregistered, "`{name}` is no component or key in the registry{hint}")
        })
    }

    /// The registered names of an entity's components and keys, sorted. [`World::ids`] lists all that it has.
    ///
    /// # Errors
    /// If the entity is dead.
    pub fn names_of(&self, world: &World, entity: Entity) -> Result<Vec<&str>> {
        world.expect_alive(entity)?;
        let store = &world.store;
        let name_of = |component: ComponentId| {
            let record = &store.registry()[component];
            let name = match &record.role {
                Role::Type => self.name_of(record.descriptor.value_type),
                role => role.name(),
            };
            self.entry(name?).filter(|entry| entry.component(store) == component).map(|entry| entry.name)
        };
        let mut names = Vec::from_iter(store.components(entity).filter_map(name_of));
        names.sort_unstable();
        Ok(names)
    }

    /// An entity's value, to hand to a serde format.
    ///
    /// # Errors
    /// If the name is unknown or a relation's, or the entity is dead or has no such value.
    pub fn get<'w>(&self, world: &'w World, entity: Entity, name: &str) -> Result<impl Serialize + Debug + use<'w>> {
        let entry = self.expect_entry(name)?;
        let Kind::Value { get, .. } = entry.codec.kind else { unreachable!("an entry is no relation") };
        let value = get(&world.store, entity, entry.component(&world.store));
        value.ok_or_else(|| Error::missing_key(entity, world.contains(entity), name.into()))
    }

    /// Reads a value and inserts it, as [`World::insert`] or [`World::set_key`] would: with hooks, and with the
    /// components that it requires. A key that the world lacks is defined.
    ///
    /// Whether anything follows the value in the input is for the caller to ask the deserializer.
    ///
    /// # Errors
    /// If the name is unknown or a relation's, if the input is no value of the type, or if the entity is dead or being
    /// despawned. The world is unchanged.
    pub fn set<'de>(
        &self,
        world: &mut World,
        entity: Entity,
        name: &str,
        deserializer: impl Deserializer<'de>,
    ) -> Result<()> {
        let entry = self.expect_entry(name)?;
        let value = entry.read(deserializer);
        let mut value =
            value.map_err(|cause| error!(InvalidValue, "the `{name}` for entity {entity} cannot be read: {cause}"))?;
        world.flush();
        entry.expect_alive(world, entity)?;
        world.expect_staying(entity, name)?;
        let component = match entry.is_key {
            true => world.define_component(name, entry.codec.values),
            false => world.store.register_type(entry.codec.values),
        };
        world.expect_both_staying(entity, component)?;
        let Kind::Value { put, .. } = entry.codec.kind else { unreachable!("an entry is no relation") };
        world.insert_staged(entity, |store, staged| put(&mut *value, store, staged, component));
        Ok(())
    }

    /// Takes a component or a key off an entity, with hooks. It is no error if the entity lacks it.
    ///
    /// # Errors
    /// If the name is unknown or a relation's, or the entity is dead.
    pub fn remove(&self, world: &mut World, entity: Entity, name: &str) -> Result<()> {
        let entry = self.expect_entry(name)?;
        world.flush();
        entry.expect_alive(world, entity)?;
        let id = world.store.id_for(&world.store.registry()[entry.component(&world.store)]);
        id.map_or(Ok(()), |id| world.remove_id(entity, id))
    }
}
