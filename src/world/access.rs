//! Reading and writing values in place, without a cached query.

use super::World;
use crate::base::error::{Error, Result};
use crate::base::handle::Entity;
use crate::component::mode::{Mutable, Write};
use crate::component::traits::Component;
use crate::query::data::{QueryData, ReadOnlyQueryData};
use core::any::type_name;

/// The error for an entity that has no `T` to give.
#[inline(always)]
pub(super) fn missing_component<T>(entity: Entity, alive: bool) -> Error {
    core::hint::cold_path();
    if alive { Error::missing(entity, type_name::<T>()) } else { Error::dead_for(entity, type_name::<T>()) }
}

impl World {
    /// Whether the entity is alive.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.store.entities().locate(entity).is_some()
    }

    /// How many entities are alive. Those that stand for Rust types do not count.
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
    #[inline(always)]
    pub fn has<T: Component>(&self, entity: Entity) -> bool {
        self.store.has_type::<T>(entity)
    }

    /// The entity's `T`.
    ///
    /// It finds `T`'s record, indexes that by the entity's table for the column, and reads the row. A
    /// [`View`](crate::View) pays one such index for all its terms, and iteration none.
    #[inline(always)]
    pub fn get<T: Component>(&self, entity: Entity) -> Result<&T> {
        self.store.get(entity).ok_or_else(|| missing_component::<T>(entity, self.contains(entity)))
    }

    /// The entity's `T`, to write: `&mut T`, or [`Mut<T>`](crate::Mut) if it is tracked. No hook runs.
    #[inline(always)]
    pub fn get_mut<T: Mutable>(&mut self, entity: Entity) -> Result<Write<'_, T>> {
        self.store.get_mut::<T>(entity).map_err(|alive| missing_component::<T>(entity, alive))
    }

    /// Several things of one entity at once, such as `(&A, Option<&B>)`. It pays one index for each.
    #[inline(always)]
    pub fn fetch<D: ReadOnlyQueryData>(&self, entity: Entity) -> Result<D::Item<'_>> {
        self.store.fetch::<D>(entity)
    }

    /// [`fetch`](World::fetch), with terms that can write. Panics if `D` writes a component that it names twice.
    #[inline(always)]
    #[track_caller]
    pub fn fetch_mut<D: QueryData>(&mut self, entity: Entity) -> Result<D::Item<'_>> {
        self.store.fetch_mut::<D>(entity)
    }
}
