//! Reading and writing one entity's values in place. Nothing here moves a row or runs a hook.

use super::World;
use crate::base::error::{Error, Result};
use crate::base::handle::Entity;
use crate::component::mode::{Mutable, Write};
use crate::component::traits::Component;
use crate::query::data::{QueryData, ReadOnlyQueryData};
use core::any::type_name;

/// The error for an entity that is dead or has no `T`.
#[inline(always)]
pub(super) fn missing_component<T>(entity: Entity, alive: bool) -> Error {
    core::hint::cold_path();
    if alive { Error::missing(entity, type_name::<T>()) } else { Error::dead_for(entity, type_name::<T>()) }
}

/// # Reading and writing components
impl World {
    /// Whether the entity is alive.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # let mut world = World::new();
    /// let orc = world.spawn(());
    /// assert!(world.contains(orc));
    /// world.despawn(orc)?;
    /// assert!(!world.contains(orc));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.store.entities().locate(entity).is_some()
    }

    /// How many entities are alive, disabled ones included. The [entities of Rust types](World::component), which hold
    /// the resources, do not count.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # let mut world = World::new();
    /// world.spawn(());
    /// assert_eq!(world.len(), 1);
    /// ```
    #[inline]
    pub fn len(&self) -> usize {
        self.store.entities().alive
    }

    /// Whether [`len`](World::len) is 0.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the entity is alive and has a `T`.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component, Clone)] struct Health(u32);
    /// # #[derive(Component)] struct Armor(u32);
    /// # let mut world = World::new();
    /// let orc = world.spawn(Health(10));
    /// assert!(world.has::<Health>(orc) && !world.has::<Armor>(orc));
    /// ```
    #[inline(always)]
    pub fn has<T: Component>(&self, entity: Entity) -> bool {
        self.store.has_type::<T>(entity)
    }

    /// Borrows the entity's `T`.
    ///
    /// It takes constant time: it looks up `T`, then `T`'s column in the entity's table, then the row. For many lookups
    /// in a row, a [`View`](crate::View) is faster.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component, Clone)] struct Health(u32);
    /// # let mut world = World::new();
    /// let orc = world.spawn(Health(10));
    /// assert_eq!(world.get::<Health>(orc)?.0, 10);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`DeadEntity`](crate::ErrorKind::DeadEntity) if the entity is dead, and
    /// [`MissingComponent`](crate::ErrorKind::MissingComponent) if it has no `T`.
    #[inline(always)]
    pub fn get<T: Component>(&self, entity: Entity) -> Result<&T> {
        self.store.get(entity).ok_or_else(|| missing_component::<T>(entity, self.contains(entity)))
    }

    /// Borrows the entity's `T` for writing: as `&mut T`, or as [`Mut<T>`](crate::Mut) if `T` is tracked. No hook runs.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component, Clone)] struct Health(u32);
    /// # let mut world = World::new();
    /// let orc = world.spawn(Health(10));
    /// world.get_mut::<Health>(orc)?.0 -= 3;
    /// assert_eq!(world.get::<Health>(orc)?.0, 7);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`DeadEntity`](crate::ErrorKind::DeadEntity) if the entity is dead, and
    /// [`MissingComponent`](crate::ErrorKind::MissingComponent) if it has no `T`.
    #[inline(always)]
    pub fn get_mut<T: Mutable>(&mut self, entity: Entity) -> Result<Write<'_, T>> {
        self.store.get_mut::<T>(entity).map_err(|alive| missing_component::<T>(entity, alive))
    }

    /// Reads several components of one entity at once. `D` is any read-only [query data](trait@QueryData).
    ///
    /// Each term costs about as much as a [`get`](World::get), but the entity is looked up only once.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component, Clone)] struct Health(u32);
    /// # #[derive(Component)] struct Armor(u32);
    /// # let mut world = World::new();
    /// let orc = world.spawn(Health(10));
    /// let (health, armor) = world.fetch::<(&Health, Option<&Armor>)>(orc)?;
    /// assert!(health.0 == 10 && armor.is_none());
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// - [`DeadEntity`](crate::ErrorKind::DeadEntity) if the entity is dead.
    /// - [`MissingComponent`](crate::ErrorKind::MissingComponent) if it lacks a component that `D` requires.
    /// - [`Filtered`](crate::ErrorKind::Filtered) if another term does not match, such as a [`Via`](crate::Via) whose
    ///   target does not.
    #[inline(always)]
    pub fn fetch<D: ReadOnlyQueryData>(&self, entity: Entity) -> Result<D::Item<'_>> {
        self.store.fetch::<D>(entity)
    }

    /// Like [`fetch`](World::fetch), with terms that can write. This is how to borrow two components of one entity
    /// mutably.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component, Clone)] struct Health(u32);
    /// # #[derive(Component)] struct Armor(u32);
    /// # let mut world = World::new();
    /// let orc = world.spawn((Health(10), Armor(3)));
    /// let (health, armor) = world.fetch_mut::<(&mut Health, &mut Armor)>(orc)?;
    /// health.0 += std::mem::take(&mut armor.0);
    /// assert_eq!(world.get::<Health>(orc)?.0, 13);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`DeadEntity`](crate::ErrorKind::DeadEntity), [`MissingComponent`](crate::ErrorKind::MissingComponent) or
    /// [`Filtered`](crate::ErrorKind::Filtered), as for `fetch`.
    ///
    /// # Panics
    /// If `D` writes a component that it names twice.
    #[inline(always)]
    #[track_caller]
    pub fn fetch_mut<D: QueryData>(&mut self, entity: Entity) -> Result<D::Item<'_>> {
        self.store.fetch_mut::<D>(entity)
    }
}
