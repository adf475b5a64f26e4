//! Resources. A resource is an ordinary component value, stored on the entity that stands for its own type.

use super::World;
use crate::base::error::{Error, Result};
use crate::base::handle::Entity;
use crate::component::mode::{Mutable, Write};
use crate::component::traits::Component;
use core::any::{TypeId, type_name};

/// # Resources
///
/// A resource is a value of which the world has at most one, such as the score or the clock. Any component type will
/// do. Systems reach it through [`Res`](crate::Res) and [`ResMut`](crate::ResMut).
impl World {
    /// Adds or overwrites the resource `T`.
    ///
    /// It is stored on the entity [`component::<T>()`](World::component). So no query sees it and
    /// [`clear`](World::clear) leaves it, but `T`'s hooks run for it.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # let mut world = World::new();
    /// #[derive(Component)]
    /// struct Score(u32);
    ///
    /// world.insert_resource(Score(0));
    /// world.resource_mut::<Score>()?.0 += 5;
    /// assert_eq!(world.resource::<Score>()?.0, 5);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    pub fn insert_resource<T: Component>(&mut self, value: T) {
        self.put_resource(value, false);
    }

    /// Like [`insert_resource`](World::insert_resource), for a resource that snapshots and saves must leave alone, such
    /// as an audio device or the camera.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # let mut world = World::new();
    /// #[derive(Component)]
    /// struct Zoom(u32);
    ///
    /// world.insert_transient_resource(Zoom(1));
    /// let earlier = world.snapshot()?;
    /// world.resource_mut::<Zoom>()?.0 = 2;
    /// world.restore(&earlier)?;
    /// assert_eq!(world.resource::<Zoom>()?.0, 2);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    pub fn insert_transient_resource<T: Component>(&mut self, value: T) {
        self.put_resource(value, true);
    }

    fn put_resource<T: Component>(&mut self, value: T, transient: bool) {
        let (entity, component) = (self.component::<T>(), self.store.register::<T>());
        self.store.set_transient(component, transient);
        self.insert(entity, value).expect("a type's entity is never despawned");
    }

    /// The entity that holds the resource `T`. Fails if there is no such resource.
    #[inline]
    pub(crate) fn resource_entity<T: Component>(&self) -> Result<Entity> {
        let entity = self.store.records().of(TypeId::of::<T>()).entity;
        entity.filter(|&entity| self.has::<T>(entity)).ok_or_else(|| Error::missing_resource(type_name::<T>()))
    }

    /// Whether the world has the resource `T`.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component)] struct Score(u32);
    /// # let mut world = World::new();
    /// assert!(!world.has_resource::<Score>());
    /// world.insert_resource(Score(0));
    /// assert!(world.has_resource::<Score>());
    /// ```
    pub fn has_resource<T: Component>(&self) -> bool {
        self.resource_entity::<T>().is_ok()
    }

    /// Borrows the resource `T`.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component)] struct Score(u32);
    /// # let mut world = World::new();
    /// world.insert_resource(Score(3));
    /// assert_eq!(world.resource::<Score>()?.0, 3);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`MissingResource`](crate::ErrorKind::MissingResource) if there is none.
    #[inline]
    pub fn resource<T: Component>(&self) -> Result<&T> {
        self.get(self.resource_entity::<T>()?)
    }

    /// Borrows the resource `T` for writing: as `&mut T`, or as [`Mut<T>`](crate::Mut) if `T` is tracked.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component)] struct Score(u32);
    /// # let mut world = World::new();
    /// world.insert_resource(Score(3));
    /// world.resource_mut::<Score>()?.0 *= 2;
    /// assert_eq!(world.resource::<Score>()?.0, 6);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`MissingResource`](crate::ErrorKind::MissingResource) if there is none.
    #[inline]
    pub fn resource_mut<T: Mutable>(&mut self) -> Result<Write<'_, T>> {
        self.get_mut::<T>(self.resource_entity::<T>()?)
    }

    /// Removes the resource `T`, and returns it.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component)] struct Score(u32);
    /// # let mut world = World::new();
    /// world.insert_resource(Score(3));
    /// assert_eq!(world.take_resource::<Score>()?.0, 3);
    /// assert!(!world.has_resource::<Score>());
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`MissingResource`](crate::ErrorKind::MissingResource) if there is none, and
    /// [`InProgress`](crate::ErrorKind::InProgress) inside a hook if it is already being removed.
    pub fn take_resource<T: Component>(&mut self) -> Result<T> {
        self.take(self.resource_entity::<T>()?)
    }
}
