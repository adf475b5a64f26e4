//! Resources: a resource is a component that is kept on its own type's entity.

use super::World;
use crate::base::error::{Error, Result};
use crate::base::handle::Entity;
use crate::component::mode::{Mutable, Write};
use crate::component::traits::Component;
use core::any::{TypeId, type_name};

impl World {
    /// Adds or overwrites the world's one `T`. It is stored on [`component::<T>()`](World::component), so no query
    /// sees it, `clear` leaves it, and `T`'s hooks run for it.
    pub fn insert_resource<T: Component>(&mut self, value: T) {
        self.put_resource(value, false);
    }

    /// [`insert_resource`](World::insert_resource), for one that snapshots and saves leave alone: an audio device, the
    /// camera.
    pub fn insert_transient_resource<T: Component>(&mut self, value: T) {
        self.put_resource(value, true);
    }

    fn put_resource<T: Component>(&mut self, value: T, transient: bool) {
        let (entity, component) = (self.component::<T>(), self.store.register::<T>());
        self.store.set_transient(component, transient);
        self.insert(entity, value).expect("a type's entity is never despawned");
    }

    /// The entity that holds the resource `T`, if there is one.
    #[inline]
    pub(crate) fn resource_entity<T: Component>(&self) -> Result<Entity> {
        let entity = self.store.records().of(TypeId::of::<T>()).entity;
        entity.filter(|&entity| self.has::<T>(entity)).ok_or_else(|| Error::missing_resource(type_name::<T>()))
    }

    /// Whether the world has the resource `T`.
    pub fn has_resource<T: Component>(&self) -> bool {
        self.resource_entity::<T>().is_ok()
    }

    /// The resource `T`.
    #[inline]
    pub fn resource<T: Component>(&self) -> Result<&T> {
        self.get(self.resource_entity::<T>()?)
    }

    /// The resource `T`, to write.
    #[inline]
    pub fn resource_mut<T: Mutable>(&mut self) -> Result<Write<'_, T>> {
        self.get_mut::<T>(self.resource_entity::<T>()?)
    }

    /// Removes the resource `T`, and returns it.
    pub fn take_resource<T: Component>(&mut self) -> Result<T> {
        self.take(self.resource_entity::<T>()?)
    }
}
