//! Wraps a call in the closure that the arena stores, and classifies its result as done, skipped or failed.
//!
//! Queueing a command that names entities extends the buffer's open claim over it, so that its ids are checked if the
//! world is restored before it runs.

use super::{arena::Outcome, buffer::Commands};
use crate::base::error::{Error, ErrorKind, Result};
use crate::{base::handle::Entity, component::bundle::Bundle, world::World};
use core::panic::Location;

impl Commands {
    /// Queues the insertion of a bundle on an entity that has been reserved for it.
    #[inline]
    #[track_caller]
    pub(super) fn fill_reserved(&mut self, entity: Entity, bundle: impl Bundle) {
        self.push_for::<true, false, 1>([entity], move |world, [entity]| world.insert(entity, bundle));
    }

    /// Queues `fill` for a reserved entity that depends on a `target`: a link's target or a template. If the target is
    /// dead by then, or its id means a different entity, the command is skipped and the reserved entity is despawned.
    #[inline]
    #[track_caller]
    pub(super) fn fill_reserved_from(
        &mut self,
        [entity, target]: [Entity; 2],
        fill: impl FnOnce(&mut World, [Entity; 2]) -> Result<()> + Send + 'static,
    ) {
        let location = Location::caller();
        self.arena.push::<false, 2, _>([entity, target], move |world, ids, [entity, target]| {
            if !ids.accepts(world, &[entity], true) {
                return Outcome::Skipped;
            }
            if !ids.accepts(world, &[target], false) || !world.contains(target) {
                _ = world.despawn(entity);
                return Outcome::Skipped;
            }
            fill(world, [entity, target]).map_or_else(|error| skipped_or_failed(error, location), |()| Outcome::Done)
        });
        self.claims.extend_to(self.arena.len());
    }

    /// Queues a command that names no entity and cannot fail.
    #[inline]
    pub(super) fn push_infallible(&mut self, command: impl FnOnce(&mut World) + Send + 'static) {
        self.arena.push::<false, 0, _>([], move |world, _, []| {
            command(world);
            Outcome::Done
        });
    }

    /// Queues a command for which every error is a failure, even a dead entity.
    #[inline]
    #[track_caller]
    pub(super) fn push_fallible(&mut self, command: impl FnOnce(&mut World) -> Result<()> + Send + 'static) {
        let location = Location::caller();
        self.arena.push::<false, 0, _>([], move |world, _, []| {
            command(world).map_or_else(|error| failed(error, location), |()| Outcome::Done)
        });
    }

    /// Queues a command that acts on the `named` entities. They are passed to the closure instead of being captured, so
    /// that the arena stores them only once.
    ///
    /// `RESERVED` says that a spawner reserved them. `ROW` says that the command touches every component of the first.
    #[inline]
    #[track_caller]
    pub(super) fn push_for<const RESERVED: bool, const ROW: bool, const N: usize>(
        &mut self,
        named: [Entity; N],
        command: impl FnOnce(&mut World, [Entity; N]) -> Result<()> + Send + 'static,
    ) {
        let location = Location::caller();
        self.arena.push::<ROW, N, _>(named, move |world, ids, named| {
            if !ids.accepts(world, &named, RESERVED) {
                return Outcome::Skipped;
            }
            command(world, named).map_or_else(|error| skipped_or_failed(error, location), |()| Outcome::Done)
        });
        self.claims.extend_to(self.arena.len());
    }
}

#[cold]
fn skipped_or_failed(error: Error, location: &Location<'_>) -> Outcome {
    if error.kind() == ErrorKind::DeadEntity { Outcome::Skipped } else { failed(error, location) }
}

#[cold]
fn failed(error: Error, location: &Location<'_>) -> Outcome {
    Outcome::Failed(error.within(format_args!("the command queued at {location} failed")).into())
}
