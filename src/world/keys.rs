//! Components that are defined at run time, for scripts and editors.

use super::{World, refuse};
use crate::base::error::{Error, Result, error};
use crate::base::{handle::Entity, ids::ComponentId};
use crate::component::{bundle::Parcel, descriptor::Descriptor};
use crate::links::id::{Form, Id};
use crate::store::erased::Owner;
use crate::store::holders::{KeyIter, KeyIterMut};
use crate::store::keys::RawKey;
use crate::store::record::Role;
use core::any::{TypeId, type_name};
use core::{fmt, hash::Hash, marker::PhantomData, mem::MaybeUninit};

/// Names a component that [`World::define`] has made, whose values are `V`s.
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
        (self.0.entity, self.0.fingerprint) == (other.0.entity, other.0.fingerprint)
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
    /// Makes a component whose values are `V`s, or finds the one that has this name and type already.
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

    /// `define`, given the descriptor of the values.
    pub(crate) fn define_described(&mut self, name: &str, descriptor: Descriptor) -> RawKey {
        self.store.key_named(name, descriptor.value_type).unwrap_or_else(|| {
            self.flush();
            let entity = self.store.reclaim(name).unwrap_or_else(|| self.spawn(()));
            self.store.define(entity, name, descriptor, Some(self.id()))
        })
    }

    /// Finds the component that was defined with this name and type, also after a load.
    pub fn key<V: 'static>(&self, name: &str) -> Result<Key<V>> {
        let found = self.store.key_named(name, TypeId::of::<V>()).map(|key| Key(key, PhantomData));
        found.ok_or_else(|| error!(InvalidId, "no component `{name}` is defined with values of `{}`", type_name::<V>()))
    }

    #[inline]
    fn component_of<V: 'static>(&self, key: Key<V>) -> Option<ComponentId> {
        let registry = self.store.registry();
        registry.keyed(key.0).filter(|&component| registry[component].descriptor.stores::<V>())
    }

    /// The key's component, if the entity is alive and, where `holding` asks for that, has a value of it.
    #[inline]
    fn usable<V: 'static>(&self, entity: Entity, key: Key<V>, holding: bool) -> Result<ComponentId> {
        let component = self.component_of(key).ok_or_else(|| Error::bad_key(key.entity(), entity, type_name::<V>()))?;
        let usable = if holding { self.store.has(entity, component) } else { self.contains(entity) };
        match &self.store.registry()[component].role {
            Role::Key(definition) if !usable => {
                Err(Error::missing_key(entity, self.contains(entity), definition.name.clone()))
            }
            _ => Ok(component),
        }
    }

    /// Adds or overwrites an entity's value of a run-time component. [`remove_id`](World::remove_id) removes it.
    pub fn set_key<V: 'static>(&mut self, entity: Entity, key: Key<V>, value: V) -> Result<()> {
        let mut room = MaybeUninit::uninit();
        let value = Parcel::new(&mut room, value);
        self.flush();
        let staying = |component| self.expect_staying(entity, &self.store.registry()[component]).map(|()| component);
        match self.usable(entity, key, false).and_then(staying) {
            Ok(component) => self.store.staging(|store, staged| {
                store.stage(staged, component, value);
                store.commit(staged, 1, Owner::Living(entity));
            }),
            Err(error) => return refuse(value, error),
        }
        Ok(())
    }

    /// An entity's value of a run-time component. It costs one hash more than [`get`](World::get).
    pub fn get_key<V: 'static>(&self, entity: Entity, key: Key<V>) -> Result<&V> {
        Ok(self.store.value(entity, self.usable(entity, key, true)?).expect("it is held"))
    }

    /// [`get_key`](World::get_key), to write.
    pub fn get_key_mut<V: 'static>(&mut self, entity: Entity, key: Key<V>) -> Result<&mut V> {
        let component = self.usable(entity, key, true)?;
        Ok(self.store.value_mut(entity, component).expect("it is held"))
    }

    /// Every entity that has a run-time component, with its value. A dead or foreign key yields nothing.
    pub fn iter_key<V: 'static>(&self, key: Key<V>) -> KeyIter<'_, V> {
        self.store.values(self.component_of(key).unwrap_or(ComponentId::UNKNOWN))
    }

    /// [`iter_key`](World::iter_key), with values that can be written.
    pub fn iter_key_mut<V: 'static>(&mut self, key: Key<V>) -> KeyIterMut<'_, V> {
        let component = self.component_of(key).unwrap_or(ComponentId::UNKNOWN);
        self.store.values_mut(component)
    }
}
