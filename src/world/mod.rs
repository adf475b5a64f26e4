//! The `World`: its fields are here, and its methods are in one file for each topic.
//!
//! This folder has no unsafe code. It only sequences each operation: before-hooks, then a commit to the store, then
//! after-hooks. A callback can change anything, so across one this code relies only on entities, hook ids and the
//! component ids of Rust types. The record of a tag or a key can be freed during a callback.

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

/// Holds a game's entities with their components and links, and its resources, messages and hooks.
///
/// An [`Entity`] is a handle, and a [component](trait@crate::Component) is a value that it holds. Start with
/// [`new`](World::new), [`spawn`](World::spawn) some entities, and then reach them one at a time with
/// [`get`](World::get), or many at a time with a [`Query`](crate::Query).
///
/// ```
/// use transecs::prelude::*;
///
/// #[derive(Component)]
/// struct Health(u32);
/// #[derive(Component)]
/// struct Poison(u32);
///
/// let mut world = World::new();
/// let orc = world.spawn(Health(10));
/// world.insert(orc, Poison(3))?;
///
/// for (health, poison) in world.iter_mut::<(&mut Health, &Poison)>() {
///     health.0 -= poison.0;
/// }
/// assert_eq!(world.get::<Health>(orc)?.0, 7);
///
/// world.despawn(orc)?;
/// assert!(world.get::<Health>(orc).is_err());
/// # Ok::<(), transecs::Error>(())
/// ```
///
/// # Finding a method
///
/// The methods below are in this order. A small game needs only the first four rows.
///
/// | To | Start at |
/// |---|---|
/// | create and destroy entities | [`spawn`](World::spawn), [`despawn`](World::despawn) |
/// | read and change one entity | [`get`](World::get), [`insert`](World::insert), [`remove`](World::remove) |
/// | visit or search many | [`iter`](World::iter), [`Query`](crate::Query), [`find`](World::find) |
/// | keep one value for the whole game | [`insert_resource`](World::insert_resource) |
/// | link entities, or build a hierarchy | [`relate`](World::relate), [`spawn_child`](World::spawn_child) |
/// | pass events to be read later | [`send`](World::send), [`subscribe`](World::subscribe) |
/// | react at once to a change or an event | [`on_add`](World::on_add), [`observe`](World::observe) |
/// | change many entities in one call | [`insert_batch`](World::insert_batch) |
/// | copy templates, or bring in a level | [`instantiate`](World::instantiate), [`append`](World::append) |
/// | make components at run time | [`add_id`](World::add_id), [`define`](World::define) |
/// | free or measure memory | [`compact`](World::compact), [`stats`](World::stats) |
/// | run a system, or borrow several parts | [`run`](World::run), [`split`](World::split) |
/// | roll back | [`snapshot`](World::snapshot), [`checkpoint_into`](World::checkpoint_into) |
/// | save and load | `save` and `load`, with the `serde` feature |
/// | debug | [`inspect`](World::inspect), [`layout`](World::layout) |
///
/// # Borrowing and errors
///
/// `&World` reads and `&mut World` writes, and there are no run-time borrow flags. To write through several queries at
/// once, use [`split`](World::split). To spawn or despawn while you iterate, queue the change in
/// [`Commands`](crate::Commands).
///
/// A call that depends on the world's state, such as whether an entity is alive, returns an [`Error`]. A mistake in the
/// types alone, such as a bundle that names a type twice, panics. An entity is only ever *being despawned* while a hook
/// of that despawn runs, so the [`InProgress`](crate::ErrorKind::InProgress) errors below arise only inside callbacks.
// The store is the first field, so its address is the world's and a call into it needs no offset.
#[repr(C)]
pub struct World {
    pub(crate) store: Store,
    pub(crate) hooks: Hooks<World>,
    pub(crate) observers: Observers<World>,
    pub(crate) in_progress: InProgress,
    pub(crate) channels: Channels,
    pub(crate) timelines: Timelines,
    pub(crate) readers: Readers,
    /// The result of the last `spawn_batch` that had hooks. This and the next three are kept to reuse their memory.
    spawned: Vec<Entity>,
    despawn_stack: Vec<despawn::Task>,
    copier: Option<Box<copy::Copier>>,
    matches: Matches,
    /// Declared last, so that a window or a device is dropped after the components that were made with it.
    #[cfg(feature = "std")]
    pub(crate) non_send: crate::base::non_send::NonSendValues,
}

impl World {
    /// A number that no other world has.
    #[inline]
    pub(crate) fn id(&self) -> u64 {
        self.store.id()
    }

    /// Spawns the reserved entities, and counts a change. Every change must begin with this, unless the world is idle.
    #[inline(always)]
    pub(crate) fn prepare_change(&mut self) {
        self.in_progress.drop_abandoned();
        self.in_progress.changes += 1;
        self.store.spawn_reserved();
    }

    /// Whether no entity is reserved and no callback is running. A change can then skip `prepare_change`, and need not
    /// look at what outer operations have marked.
    #[inline(always)]
    fn is_idle(&self) -> bool {
        !self.store.entities().has_reserved() && self.in_progress.depth == 0
    }

    #[inline]
    pub(crate) fn expect_alive(&self, entity: Entity) -> Result<()> {
        if self.contains(entity) { Ok(()) } else { Err(Error::dead(entity)) }
    }

    /// Calls `prepare_change`, and then fails if the entity is dead. `what` names the type for the error message.
    #[inline]
    fn begin_change(&mut self, entity: Entity, what: &'static str) -> Result<()> {
        self.prepare_change();
        if self.contains(entity) { Ok(()) } else { Err(Error::dead_for(entity, what)) }
    }

    /// Fails if the entity, which must be alive, is being despawned and so cannot be given `what`.
    #[inline]
    pub(crate) fn expect_not_despawning(&self, entity: Entity, what: impl fmt::Display) -> Result<()> {
        if self.in_progress.is_dying(entity) {
            return Err(error!(InProgress, "entity {entity} is being despawned, so it cannot be given `{what}`"));
        }
        Ok(())
    }
}

/// Drops a failed call's arguments, and then returns its error. If the error were moved to the return place first, a
/// panic in that drop would leak it.
#[cold]
fn drop_and_fail<T, R>(given: T, error: Error) -> Result<R> {
    drop(given);
    Err(error)
}
