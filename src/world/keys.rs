//! Keys: components that are defined at run time, for scripts and editors.
//!
//! A `Key` can outlive its component, so every use checks that it still names one with values of its type.

use super::{World, drop_and_fail};
use crate::base::error::{Error, Result, error};
use crate::base::{handle::Entity, ids::ComponentId};
use crate::component::{bundle::StackBox, descriptor::Descriptor, options::KeyOptions};
use crate::links::id::{Form, Id};
use crate::store::holders::{KeyIter, KeyIterMut};
use crate::store::keys::RawKey;
use crate::store::record::Role;
use core::any::{TypeId, type_name};
use core::{fmt, hash::Hash, marker::PhantomData, mem::MaybeUninit};

/// A handle to a run-time component whose values are `V`s. [`World::define`] and [`World::define_with`] return one.
///
/// A key never comes to name a different component. After a restore or a load it still works if its entity stands for a
/// component of the same name and type. Otherwise using it is an error, and [`World::key`] finds the component again.
pub struct Key<V>(RawKey, PhantomData<fn() -> V>);

impl<V> Key<V> {
    /// The entity that stands for the component. Despawning it removes the component from every holder.
    pub fn entity(self) -> Entity {
        self.0.entity
    }
}

impl<V> Clone for Key<V> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<V> Copy for Key<V> {}

impl<V> PartialEq for Key<V> {
    fn eq(&self, other: &Self) -> bool {
        self.0.names_same(other.0)
    }
}

impl<V> Eq for Key<V> {}

impl<V> Hash for Key<V> {
    fn hash<H: core::hash::Hasher>(&self, state: &mut H) {
        self.0.entity.hash(state);
    }
}

impl<V> fmt::Debug for Key<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Key<{}>({})", type_name::<V>(), self.0.entity)
    }
}

impl<V> From<Key<V>> for Id {
    fn from(key: Key<V>) -> Id {
        Id(Form::Key(key.0))
    }
}

/// # Run-time components
///
/// A [`Key`] is a component that has a name instead of a Rust type of its own. Many keys can share one type of value.
impl World {
    /// Defines a component whose values are `V`s, or returns the one that already has this name and type.
    ///
    /// If the name is in use with another type, this defines a second component, whereas
    /// [`define_with`](World::define_with) fails.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// let mut world = World::new();
    /// let mana = world.define::<f64>("mana");
    /// let wizard = world.spawn(());
    /// world.set_key(wizard, mana, 40.0)?;
    /// *world.get_key_mut(wizard, world.key::<f64>("mana")?)? += 2.0;
    /// assert!(world.iter_key(mana).eq([(wizard, &42.0)]));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    pub fn define<V: Clone + Send + Sync + 'static>(&mut self, name: &str) -> Key<V> {
        Key(self.define_described(name, Descriptor::of_value::<V>()), PhantomData)
    }

    /// Like [`define`](World::define), with options. A later `define` returns the same key, whatever its options are.
    ///
    /// ```
    /// # use transecs::{KeyOptions, prelude::*};
    /// let mut world = World::new();
    /// let heat = world.define_with::<f32>("heat", KeyOptions::new().maybe().tracked())?;
    /// assert_eq!(world.key::<f32>("heat")?, heat);
    /// assert!(world.define_with::<f32>("heat", KeyOptions::new()).is_err());
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`InvalidId`](crate::ErrorKind::InvalidId) if a run-time component already has this name, with other options or
    /// another type of value.
    pub fn define_with<V: Clone + Send + Sync + 'static>(&mut self, name: &str, options: KeyOptions) -> Result<Key<V>> {
        let descriptor = Descriptor::of_key::<V>(options);
        self.store.expect_free_or_alike(name, &descriptor)?;
        Ok(Key(self.define_described(name, descriptor), PhantomData))
    }

    /// The non-generic core of `define`.
    pub(crate) fn define_described(&mut self, name: &str, descriptor: Descriptor) -> RawKey {
        self.store.key_named(name, descriptor.value_type).unwrap_or_else(|| {
            self.prepare_change();
            let entity = self.store.reclaim(name).unwrap_or_else(|| self.spawn(()));
            self.store.define(entity, name, descriptor, Some(self.id()))
        })
    }

    /// Like `define_described`, but returns the component id.
    #[cfg(feature = "serde")]
    pub(crate) fn define_component(&mut self, name: &str, descriptor: Descriptor) -> ComponentId {
        let key = self.define_described(name, descriptor);
        self.store.records().by_entity[&key.entity]
    }

    /// Finds the component that was defined with this name and type. It also works after a load.
    ///
    /// # Errors
    /// [`InvalidId`](crate::ErrorKind::InvalidId) if there is none.
    pub fn key<V: 'static>(&self, name: &str) -> Result<Key<V>> {
        let found = self.store.key_named(name, TypeId::of::<V>()).map(|key| Key(key, PhantomData));
        found.ok_or_else(|| {
            let values = type_name::<V>();
            error!(
                InvalidId,
                "no component `{name}` is defined with values of `{values}`; check the type, or `define` it"
            )
        })
    }

    #[inline]
    fn component_of<V: 'static>(&self, key: Key<V>) -> Option<ComponentId> {
        let records = self.store.records();
        records.keyed(key.0).filter(|&component| records[component].descriptor.stores::<V>())
    }

    #[inline]
    fn expect_key<V: 'static>(&self, entity: Entity, key: Key<V>) -> Result<ComponentId> {
        self.component_of(key).ok_or_else(|| Error::bad_key(key.entity(), entity, type_name::<V>()))
    }

    /// The error for an entity that is dead, or has no value of a run-time component.
    #[cold]
    pub(super) fn missing_key(&self, entity: Entity, component: ComponentId) -> Error {
        let Role::Key(definition) = &self.store.records()[component].role else { unreachable!("it is a key's") };
        Error::missing_key(entity, self.contains(entity), definition.name.clone())
    }

    /// Returns `component` if the entity has a value of it, and fails otherwise.
    #[inline]
    pub(super) fn expect_holder(&self, entity: Entity, component: ComponentId) -> Result<ComponentId> {
        if self.store.has(entity, component) { Ok(component) } else { Err(self.missing_key(entity, component)) }
    }

    /// Calls `prepare_change`, and returns `component` if the entity can be given a value of it.
    #[inline]
    pub(super) fn begin_set_key(&mut self, entity: Entity, component: ComponentId) -> Result<ComponentId> {
        self.prepare_change();
        if !self.contains(entity) {
            return Err(self.missing_key(entity, component));
        }
        self.expect_neither_despawning(entity, component).map(|()| component)
    }

    /// Adds or overwrites an entity's value of a run-time component, and runs its [hooks](World::on_add_id).
    /// [`remove_id`](World::remove_id) removes the value.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # let mut world = World::new();
    /// let (wizard, mana) = (world.spawn(()), world.define::<u32>("mana"));
    /// world.set_key(wizard, mana, 40)?;
    /// assert_eq!(*world.get_key(wizard, mana)?, 40);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// - [`InvalidId`](crate::ErrorKind::InvalidId) if the key names no component of this world.
    /// - [`DeadEntity`](crate::ErrorKind::DeadEntity) if the entity is dead.
    /// - [`InProgress`](crate::ErrorKind::InProgress) if the entity is being despawned, or the key has hooks and is
    ///   being despawned.
    pub fn set_key<V: 'static>(&mut self, entity: Entity, key: Key<V>, value: V) -> Result<()> {
        let mut storage = MaybeUninit::uninit();
        let value = StackBox::new(&mut storage, value);
        match self.expect_key(entity, key).and_then(|component| self.begin_set_key(entity, component)) {
            Ok(component) => self.insert_staged(entity, |store, staged| store.stage(staged, component, value)),
            Err(error) => return drop_and_fail(value, error),
        }
        Ok(())
    }

    /// Borrows an entity's value of a run-time component. It costs one hash lookup more than [`get`](World::get).
    /// [`set_key`](World::set_key) has an example.
    ///
    /// # Errors
    /// - [`InvalidId`](crate::ErrorKind::InvalidId) if the key names no component of this world.
    /// - [`DeadEntity`](crate::ErrorKind::DeadEntity) if the entity is dead.
    /// - [`MissingComponent`](crate::ErrorKind::MissingComponent) if it has no value.
    pub fn get_key<V: 'static>(&self, entity: Entity, key: Key<V>) -> Result<&V> {
        let component = self.expect_key(entity, key)?;
        self.store.value(entity, component).ok_or_else(|| self.missing_key(entity, component))
    }

    /// Like [`get_key`](World::get_key), for writing. If the key is tracked, the value counts as changed whether or not
    /// you write to it.
    ///
    /// # Errors
    /// [`InvalidId`](crate::ErrorKind::InvalidId), [`DeadEntity`](crate::ErrorKind::DeadEntity) or
    /// [`MissingComponent`](crate::ErrorKind::MissingComponent), as for `get_key`.
    pub fn get_key_mut<V: 'static>(&mut self, entity: Entity, key: Key<V>) -> Result<&mut V> {
        let component = self.expect_holder(entity, self.expect_key(entity, key)?)?;
        Ok(self.store.value_mut(entity, component).expect("it is held"))
    }

    /// Iterates over the entities that have a run-time component, with their values. Disabled entities are included. A
    /// key that is dead or of another world yields nothing. [`define`](World::define) has an example.
    pub fn iter_key<V: 'static>(&self, key: Key<V>) -> KeyIter<'_, V> {
        self.store.values(self.component_of(key).unwrap_or(ComponentId::UNKNOWN))
    }

    /// Like [`iter_key`](World::iter_key), with values that can be written. If the key is tracked, each value that is
    /// yielded counts as changed.
    pub fn iter_key_mut<V: 'static>(&mut self, key: Key<V>) -> KeyIterMut<'_, V> {
        let component = self.component_of(key).unwrap_or(ComponentId::UNKNOWN);
        self.store.values_mut(component)
    }
}
