//! One call for many entities that the caller names. Each is the single call in a loop.

use super::World;
use crate::base::{error::Result, handle::Entity};
use crate::component::bundle::Bundle;

impl World {
    /// [Inserts](World::insert) each bundle on its entity, in order and with the same hooks.
    ///
    /// If the iterator, a hook or a `Drop` panics, the items before that one stay inserted.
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
    /// The first failure, once every item has been attempted: an entity is dead, or is being despawned.
    ///
    /// # Panics
    /// If the bundle names a type twice.
    pub fn insert_batch<B: Bundle>(&mut self, items: impl IntoIterator<Item = (Entity, B)>) -> Result<()> {
        attempt_all(items, |(entity, bundle)| self.insert(entity, bundle))
    }

    /// [Despawns](World::despawn) each entity, in order and with the same hooks.
    ///
    /// If the iterator, a hook or a `Drop` panics, the entities before that one stay despawned.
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
    /// The first failure, once every entity has been attempted: one stands for a Rust type, or is dead by its turn.
    /// That includes one that is named twice, or that has gone with an earlier one.
    pub fn despawn_batch(&mut self, entities: impl IntoIterator<Item = Entity>) -> Result<()> {
        attempt_all(entities, |entity| self.despawn(entity))
    }
}

/// Returns the first failure.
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
