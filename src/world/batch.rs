//! Changing many entities that the caller lists. Each method is exactly the single call in a loop.

use super::World;
use crate::base::{error::Result, handle::Entity};
use crate::component::bundle::Bundle;

/// # Batches
///
/// These change the entities that you list. See also [`spawn_batch`](World::spawn_batch). To change everything that a
/// query matches, use [`Query::insert_all`](crate::Query::insert_all), [`Query::remove_all`](crate::Query::remove_all)
/// or [`Query::despawn_all`](crate::Query::despawn_all).
impl World {
    /// [Inserts](World::insert) each bundle on its entity, in order, with the same hooks as single inserts.
    ///
    /// If the iterator, a hook or a `Drop` panics, the earlier items stay inserted.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// #[derive(Component)]
    /// struct Rank(usize);
    ///
    /// let mut world = World::new();
    /// let [a, b, c] = [(); 3].map(|()| world.spawn(()));
    /// world.despawn(b)?;
    /// assert!(world.insert_batch([(a, Rank(1)), (b, Rank(2)), (c, Rank(3))]).is_err());
    /// assert_eq!(world.get::<Rank>(c)?.0, 3);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// Every item is attempted, and the first error is returned: [`DeadEntity`](crate::ErrorKind::DeadEntity) if an
    /// entity is dead, or [`InProgress`](crate::ErrorKind::InProgress) if it is being despawned.
    ///
    /// # Panics
    /// If the bundle names a type twice.
    pub fn insert_batch<B: Bundle>(&mut self, items: impl IntoIterator<Item = (Entity, B)>) -> Result<()> {
        attempt_all(items, |(entity, bundle)| self.insert(entity, bundle))
    }

    /// [Despawns](World::despawn) each entity, in order, with the same hooks as single despawns.
    ///
    /// If the iterator, a hook or a `Drop` panics, the earlier entities stay despawned.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// let mut world = World::new();
    /// let [a, b, c] = [(); 3].map(|()| world.spawn(()));
    /// world.despawn_batch([a, c])?;
    /// assert!(world.despawn_batch([a, b]).is_err());
    /// assert!(world.is_empty());
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// Every entity is attempted, and the first error is returned:
    /// - [`DeadEntity`](crate::ErrorKind::DeadEntity) if one is dead when its turn comes. That includes one that is
    ///   listed twice, or was despawned with an earlier one.
    /// - [`InvalidId`](crate::ErrorKind::InvalidId) if one stands for a Rust type.
    pub fn despawn_batch(&mut self, entities: impl IntoIterator<Item = Entity>) -> Result<()> {
        attempt_all(entities, |entity| self.despawn(entity))
    }
}

/// Attempts every item, and returns the first error.
#[inline(always)]
fn attempt_all<T>(items: impl IntoIterator<Item = T>, mut attempt: impl FnMut(T) -> Result<()>) -> Result<()> {
    let mut failure = None;
    for item in items {
        if let Err(error) = attempt(item) {
            core::hint::cold_path();
            failure.get_or_insert(error);
        }
    }
    failure.map_or(Ok(()), Err)
}
