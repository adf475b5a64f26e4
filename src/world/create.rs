//! Creating a world, and its `Default` and `Debug`.

use super::{World, timeline::Timelines};
use crate::base::reader::Readers;
use crate::hook::{hooks::Hooks, in_progress::InProgress, observers::Observers};
use crate::{message::Channels, query::bulk::Matches, store::Store};
use alloc::vec::Vec;
use core::fmt;

/// # Creating a world
impl World {
    /// Creates an empty world.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// let world = World::new();
    /// assert!(world.is_empty());
    /// ```
    pub fn new() -> World {
        World::from_store(Store::new())
    }

    /// Wraps a store in a world that has no hooks, observers or messages.
    pub(crate) fn from_store(store: Store) -> World {
        World {
            store,
            hooks: Hooks::new(),
            observers: Observers::new(),
            in_progress: InProgress::default(),
            channels: Channels::default(),
            timelines: Timelines::new(),
            readers: Readers::default(),
            spawned: Vec::new(),
            despawn_stack: Vec::new(),
            copier: None,
            matches: Matches::default(),
            #[cfg(feature = "std")]
            non_send: Default::default(),
        }
    }
}

impl Default for World {
    fn default() -> World {
        World::new()
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tables = self.store.tables().living();
        f.debug_struct("World").field("entities", &self.len()).field("tables", &tables).finish_non_exhaustive()
    }
}
