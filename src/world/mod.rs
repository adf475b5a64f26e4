//! The `World`: its fields here, and its methods in one file for each job.
//!
//! This folder only sequences work: before-hooks, then a commit to the store, then after-hooks. It has no unsafe
//! code. Across a callback it relies only on entities, hook ids and the ids of Rust types: a tag's or a key's record can
//! be freed there.

// Rustdoc lists `impl` blocks in the order of these `mod` lines, and then those of this file. So this is the order of
// the sections on `World`'s page. The blank lines keep rustfmt from sorting them.
mod create;

pub(crate) mod spawn;

mod access;
mod insert;
mod remove;

mod despawn;

mod query;

mod find;
mod resources;

#[cfg(feature = "std")]
mod non_send;
mod relations;

mod linked;

mod hierarchy;
mod messages;

mod hooks;
mod observe;

mod batch;
mod bulk;
pub(crate) mod copy;

mod append;
mod built;
mod ids;
pub(crate) mod keys;

pub(crate) mod bytes;
mod id_hooks;
pub(crate) mod upkeep;

// These have no public methods.
mod callback;
mod erased;
mod remove_hooks;
mod single_hook;
#[cfg(all(test, not(transecs_loom)))]
mod tests;
pub(crate) mod timeline;

use crate::base::error::{Error, Result, error};
use crate::base::{handle::Entity, reader::Readers};
use crate::hook::{hooks::Hooks, in_progress::InProgress, observers::Observers};
use crate::message::Channels;
use crate::query::bulk::Matches;
use crate::store::Store;
use alloc::{boxed::Box, vec::Vec};
use core::fmt;
use timeline::Timelines;

/// Entities, their components and links, and the resources, messages and hooks around them.
///
/// `&World` reads and `&mut World` writes: there are no run-time borrow flags. To write through several queries at once,
/// use [`split`](World::split).
///
/// ```
/// use transecs::prelude::*;
///
/// #[derive(Component, Debug, PartialEq)]
/// struct Health(u32);
///
/// let mut world = World::new();
/// let e = world.spawn(Health(10));
/// world.get_mut::<Health>(e)?.0 -= 3;
/// assert_eq!(world.take::<Health>(e)?, Health(7));
///
/// world.despawn(e)?;
/// assert!(world.get::<Health>(e).is_err());
/// # Ok::<(), transecs::Error>(())
/// ```
// With the store first, a call into it needs no new address.
#[repr(C)]
pub struct World {
    pub(crate) store: Store,
    pub(crate) hooks: Hooks<World>,
    pub(crate) observers: Observers<World>,
    pub(crate) in_progress: InProgress,
    pub(crate) channels: Channels,
    pub(crate) timelines: Timelines,
    pub(crate) readers: Readers,
    /// Memory that is kept between calls: what a hooked batch spawned, the work of a cascading despawn or of a copy,
    /// and the matches of a query that changes them all.
    spawned: Vec<Entity>,
    despawn_stack: Vec<despawn::Task>,
    copier: Option<Box<copy::Copier>>,
    matches: Matches,
    /// Last, so that a window or a device outlives the components that were made with it.
    #[cfg(feature = "std")]
    pub(crate) non_send: crate::base::non_send::NonSendValues,
}

impl World {
    /// Tells this world from every other.
    #[inline]
    pub(crate) fn id(&self) -> u64 {
        self.store.id()
    }

    /// Brings reserved entities to life. Every change begins with this, unless the world is idle.
    #[inline(always)]
    pub(crate) fn prepare_change(&mut self) {
        self.in_progress.drop_abandoned();
        self.in_progress.changes += 1;
        self.store.spawn_reserved();
    }

    /// Whether a change can skip `flush`, and the marks of operations that are waiting on hooks.
    #[inline(always)]
    fn is_idle(&self) -> bool {
        !self.store.entities().has_reserved() && self.in_progress.depth == 0
    }

    #[inline]
    pub(crate) fn expect_alive(&self, entity: Entity) -> Result<()> {
        if self.contains(entity) { Ok(()) } else { Err(Error::dead(entity)) }
    }

    /// Starts a change that concerns `what`: flushes, and then fails if the entity is dead.
    #[inline]
    fn begin_change(&mut self, entity: Entity, what: &'static str) -> Result<()> {
        self.prepare_change();
        if self.contains(entity) { Ok(()) } else { Err(Error::dead_for(entity, what)) }
    }

    /// Fails if a living entity is being despawned, and so cannot be given `what`.
    #[inline]
    pub(crate) fn expect_staying(&self, entity: Entity, what: impl fmt::Display) -> Result<()> {
        if self.in_progress.is_dying(entity) {
            return Err(error!(InProgress, "entity {entity} is being despawned, so it cannot be given `{what}`"));
        }
        Ok(())
    }
}

/// Drops what a call was given, and then fails. The other way round, a panic in that drop would leak the error.
#[cold]
fn drop_and_fail<T, R>(given: T, error: Error) -> Result<R> {
    drop(given);
    Err(error)
}
