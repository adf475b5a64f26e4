//! Reads and writes one value by its registered name, for editors and consoles that know no type.

use super::codec::{Buffer, Codec, Kind};
use super::{buffered::Loading, nearest::suggestion, registry::Registry, relay::Log};
use crate::base::error::{Error, Result, error};
use crate::base::{handle::Entity, ids::ComponentId};
use crate::links::id::Id;
use crate::store::{Store, record::Role};
use crate::world::World;
use alloc::{boxed::Box, collections::BTreeSet, vec::Vec};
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
            false => store.records().id_of(self.codec.stored),
        }
    }

    /// Its component in a world, which is registered or defined if need be.
    fn define(self, world: &mut World) -> ComponentId {
        match self.is_key {
            true => world.define_component(self.name, self.codec.values),
            false => world.store.register_type(self.codec.values),
        }
    }

    fn expect_alive(self, world: &World, entity: Entity) -> Result<()> {
        if world.contains(entity) { Ok(()) } else { Err(Error::missing_key(entity, false, self.name.into())) }
    }
}

/// These take the names of [`component`](Registry::component) and [`keyed`](Registry::keyed). Where a component and a
/// key share a name, it means the component. A byte component is in no registry: see [`World::byte_key`].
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
            let hint = suggestion(name, self.names().into_iter());
            error!(Unregistered, "`{name}` is no component or key in the registry{hint}")
        })
    }

    /// `expect_entry`, with better advice for the name of one of the world's byte components.
    fn expect_entry_for(&self, world: &World, name: &str) -> Result<Entry<'_>> {
        self.expect_entry(name).map_err(|unknown| match world.byte_key(name) {
            Ok(_) => {
                error!(Unregistered, "`{name}` is a byte component, so it is in no registry; use `World::byte_key`")
            }
            Err(_) => unknown,
        })
    }

    /// The names of all its components and keys, sorted, each once.
    pub fn names(&self) -> Vec<&str> {
        let entries = self.types.keys().chain(self.keys.keys()).filter_map(|name| self.entry(name));
        Vec::from_iter(BTreeSet::from_iter(entries.map(|entry| entry.name)))
    }

    /// The registered name of a component, a key or a relation's [entity](World::relation), if it has one that
    /// [`id`](Registry::id) would find it by. [`World::name_of`] gives the names of Rust types.
    pub fn name_of(&self, world: &World, id: impl Into<Id>) -> Option<&str> {
        let (store, id) = (&world.store, id.into());
        let component = *store.records().by_entity.get(&id.entity().filter(|_| store.expect_id(id).is_ok())?)?;
        match store.records()[component].role {
            Role::Links(relation, _) => {
                self.name_of_type(store.relations()[relation].rules.key).filter(|name| self.entry(name).is_none())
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

    /// The id of a component or a key, for a [`DynamicQuery`](crate::DynamicQuery) or a hook. A key that the world lacks
    /// is defined. For the name of a relation, it is the [entity](Id::entity) that [`Id::pair`] takes. A
    /// component's entity holds it as a resource.
    ///
    /// # Errors
    /// If the name is unknown.
    pub fn id(&self, world: &mut World, name: &str) -> Result<Id> {
        if let (None, Some(relation)) = (self.entry(name), self.types.get(name)) {
            return Ok(relation.entity(&mut world.store).into());
        }
        let component = self.expect_entry_for(world, name)?.define(world);
        Ok(world.store.id_for(&world.store.records()[component]).expect("users can name it"))
    }

    /// The registered names of an entity's components and keys, sorted. That of [`Disabled`](crate::Disabled) is
    /// `transecs:disabled`. [`World::ids`] lists all that the entity has.
    ///
    /// # Errors
    /// If the entity is dead.
    pub fn names_of(&self, world: &World, entity: Entity) -> Result<Vec<&str>> {
        world.expect_alive(entity)?;
        let held = world.store.components(entity);
        let mut names = Vec::from_iter(held.filter_map(|component| self.name_of_component(&world.store, component)));
        names.sort_unstable();
        Ok(names)
    }

    /// An entity's value, to hand to a serde format.
    ///
    /// # Errors
    /// If the name is unknown or a relation's, or the entity is dead or has no such value.
    pub fn get<'w>(&self, world: &'w World, entity: Entity, name: &str) -> Result<impl Serialize + Debug + use<'w>> {
        let entry = self.expect_entry_for(world, name)?;
        let Kind::Value { get, .. } = entry.codec.kind else { unreachable!("an entry is no relation") };
        let value = get(&world.store, entity, entry.component(&world.store));
        value.ok_or_else(|| Error::missing_key(entity, world.contains(entity), name.into()))
    }

    /// Reads a value and inserts it, whether or not the entity has one: see [`NamedValue::insert`].
    ///
    /// Text that follows the value is not looked at. To refuse that, [`read`](Registry::read) the value first.
    ///
    /// # Errors
    /// If either step fails. The world is unchanged.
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

    /// The first step of [`set`](Registry::set), after which the deserializer can be asked whether its input has ended.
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
    /// If the name is unknown or a relation's, or the input is no value of the type.
    pub fn read<'de>(&self, name: &str, deserializer: impl Deserializer<'de>) -> Result<NamedValue<'_>> {
        let entry = self.expect_entry(name)?;
        let (_loading, log) = (Loading::begin(!deserializer.is_human_readable()), Log::default());
        let mut buffer = (entry.codec.buffer)();
        let outcome = buffer.read_one(&mut <dyn erased_serde::Deserializer>::erase(log.relay(deserializer)));
        outcome.map_err(|cause| error!(InvalidValue, "the `{name}` cannot be read: {cause}"))?;
        Ok(NamedValue { entry, buffer })
    }

    /// Takes a component or a key off an entity, with hooks. It is no error if the entity lacks it.
    ///
    /// # Errors
    /// If the name is unknown or a relation's, or the entity is dead.
    pub fn remove(&self, world: &mut World, entity: Entity, name: &str) -> Result<()> {
        let entry = self.expect_entry_for(world, name)?;
        world.prepare_change();
        entry.expect_alive(world, entity)?;
        let id = world.store.id_for(&world.store.records()[entry.component(&world.store)]);
        id.map_or(Ok(()), |id| world.remove_id(entity, id))
    }
}

/// A value of a component or a key, which [`Registry::read`] has read.
#[must_use = "nothing is changed until this is inserted"]
pub struct NamedValue<'r> {
    entry: Entry<'r>,
    /// It has one value.
    buffer: Box<dyn Buffer>,
}

impl NamedValue<'_> {
    /// Gives it to an entity, as [`World::insert`] or [`World::set_key`] would: with hooks, and with the components that
    /// it requires. A key that the world lacks is defined.
    ///
    /// # Errors
    /// If the entity is dead or being despawned. The world is unchanged.
    pub fn insert(self, world: &mut World, entity: Entity) -> Result<()> {
        let NamedValue { entry, mut buffer } = self;
        world.prepare_change();
        entry.expect_alive(world, entity)?;
        world.expect_staying(entity, entry.name)?;
        let component = entry.define(world);
        world.expect_both_staying(entity, component)?;
        let Kind::Value { put, .. } = entry.codec.kind else { unreachable!("an entry is no relation") };
        world.insert_staged(entity, |store, staged| put(&mut *buffer, store, staged, component));
        Ok(())
    }
}

crate::base::opaque_debug!([] NamedValue<'_>);
