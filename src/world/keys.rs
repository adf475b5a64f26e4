//! Components that are defined at run time, for scripts and editors.

use super::{World, drop_and_fail};
use crate::base::error::{Error, Result, error};
use crate::base::{handle::Entity, ids::ComponentId};
use crate::component::{bundle::Parcel, descriptor::Descriptor, options::KeyOptions};
use crate::links::id::{Form, Id};
use crate::store::holders::{KeyIter, KeyIterMut};
use crate::store::keys::RawKey;
use crate::store::record::Role;
use core::any::{TypeId, type_name};
use core::{fmt, hash::Hash, marker::PhantomData, mem::MaybeUninit};

/// Names a component that [`World::define`] or [`World::define_with`] has made, whose values are `V`s.
///
/// It never names another. After a restore or a load it works if its entity stands for a component of the same name and
/// type, and is an error otherwise; [`World::key`] finds the component again.
pub struct Key<V>(RawKey, PhantomData<fn() -> V>);

impl<V> Key<V> {
    /// The entity that stands for the component. Despawning it takes the component off every holder.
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

impl World {
    /// Makes a component whose values are `V`s, or finds the one that has this name and type already. If the name is
    /// taken by another type, this makes a second component; [`define_with`](World::define_with) refuses to.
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

    /// [`define`](World::define), with options. `define` finds the component too, whatever those are.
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
    /// If the name is taken by a run-time component with other options, or with another type of values.
    pub fn define_with<V: Clone + Send + Sync + 'static>(&mut self, name: &str, options: KeyOptions) -> Result<Key<V>> {
        let descriptor = Descriptor::of_key::<V>(options);
        self.store.expect_free_or_alike(name, &descriptor)?;
        Ok(Key(self.define_described(name, descriptor), PhantomData))
    }

    /// `define`, given the descriptor of the values.
    pub(crate) fn define_described(&mut self, name: &str, descriptor: Descriptor) -> RawKey {
        self.store.key_named(name, descriptor.value_type).unwrap_or_else(|| {
            self.prepare_change();
            let entity = self.store.reclaim(name).unwrap_or_else(|| self.spawn(()));
            self.store.define(entity, name, descriptor, Some(self.id()))
        })
    }

    /// `define_described`, for a caller that goes on with the component.
    #[cfg(feature = "serde")]
    pub(crate) fn define_component(&mut self, name: &str, descriptor: Descriptor) -> ComponentId {
        let key = self.define_described(name, descriptor);
        self.store.records().by_entity[&key.entity]
    }

    /// Finds the component that was defined with this name and type, also after a load.
    pub fn key<V: 'static>(&self, name: &str) -> Result<Key<V>> {
        let found = self.store.key_named(name, TypeId::of::<V>()).map(|key| Key(key, PhantomData));
        found.ok_or_else(|| error!(InvalidId, "no component `{name}` is defined with values of `{}`", type_name::<V>()))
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

    /// Passes a run-time component on, if the entity has a value of it.
    #[inline]
    pub(super) fn expect_holder(&self, entity: Entity, component: ComponentId) -> Result<ComponentId> {
        if self.store.has(entity, component) { Ok(component) } else { Err(self.missing_key(entity, component)) }
    }

    /// Flushes, and passes a run-time component on if the entity can be given a value of it.
    #[inline]
    pub(super) fn begin_set_key(&mut self, entity: Entity, component: ComponentId) -> Result<ComponentId> {
        self.prepare_change();
        if !self.contains(entity) {
            return Err(self.missing_key(entity, component));
        }
        self.expect_both_staying(entity, component).map(|()| component)
    }

    /// Adds or overwrites an entity's value of a run-time component, and runs its [hooks](World::on_add_id).
    /// [`remove_id`](World::remove_id) removes it.
    ///
    /// # Errors
    /// If the entity is dead or being despawned, or the key names no component of this world.
    pub fn set_key<V: 'static>(&mut self, entity: Entity, key: Key<V>, value: V) -> Result<()> {
        let mut storage = MaybeUninit::uninit();
        let value = Parcel::new(&mut storage, value);
        match self.expect_key(entity, key).and_then(|component| self.begin_set_key(entity, component)) {
            Ok(component) => self.insert_staged(entity, |store, staged| store.stage(staged, component, value)),
            Err(error) => return drop_and_fail(value, error),
        }
        Ok(())
    }

    /// An entity's value of a run-time component. It costs one hash more than [`get`](World::get).
    ///
    /// # Errors
    /// If the entity is dead or has no value, or the key names no component of this world.
    pub fn get_key<V: 'static>(&self, entity: Entity, key: Key<V>) -> Result<&V> {
        let component = self.expect_key(entity, key)?;
        self.store.value(entity, component).ok_or_else(|| self.missing_key(entity, component))
    }

    /// [`get_key`](World::get_key), to write. The value of a tracked key counts as changed, written or not.
    ///
    /// # Errors
    /// As for `get_key`.
    pub fn get_key_mut<V: 'static>(&mut self, entity: Entity, key: Key<V>) -> Result<&mut V> {
        let component = self.expect_holder(entity, self.expect_key(entity, key)?)?;
        Ok(self.store.value_mut(entity, component).expect("it is held"))
    }

    /// Every entity that has a run-time component, with its value. A dead or foreign key yields nothing.
    pub fn iter_key<V: 'static>(&self, key: Key<V>) -> KeyIter<'_, V> {
        self.store.values(self.component_of(key).unwrap_or(ComponentId::UNKNOWN))
    }

    /// [`iter_key`](World::iter_key), with values that can be written. Those of a tracked key count as changed.
    pub fn iter_key_mut<V: 'static>(&mut self, key: Key<V>) -> KeyIterMut<'_, V> {
        let component = self.component_of(key).unwrap_or(ComponentId::UNKNOWN);
        self.store.values_mut(component)
    }
}
