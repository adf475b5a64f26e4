//! Records which world, and which timeline of it, a buffer's commands were queued for.
//!
//! A timeline is the period between two restores, rewinds or loads, each of which can give an entity id to a different
//! entity. A *claim* ties a range of commands to the timeline in which a `Spawner` queued them, so that `apply` can
//! skip those whose ids no longer mean the same entities. Claims are in order, and do not overlap.

use crate::base::{handle::Entity, hash::Set};
use crate::world::{World, timeline::Timeline};
use alloc::vec::Vec;
use core::ops::Range;

/// Shrinking always leaves capacity for this many claims.
const MIN_CAPACITY: usize = 16;

/// A range of commands whose entity ids belong to one timeline.
struct Claim {
    timeline: Timeline,
    commands: Range<usize>,
}

#[derive(Default)]
pub(super) struct Claims {
    /// The id of the world whose `Spawner` filled the buffer. Meaningless while `list` is empty.
    world: u64,
    /// A command outside every claim was queued without a spawner, and its ids are used unchecked.
    list: Vec<Claim>,
}

impl Claims {
    #[inline]
    pub(super) fn world(&self) -> Option<u64> {
        (!self.list.is_empty()).then_some(self.world)
    }

    /// Whether the last claim is for the world's present timeline.
    #[inline(always)]
    pub(super) fn is_open_for(&self, world: &World) -> bool {
        self.list.last().is_some_and(|last| last.timeline.is(&world.timelines.present))
    }

    /// Starts a claim for the world's present timeline. It covers every command after the previous claim; `len` is the
    /// number of commands in the buffer.
    pub(super) fn open(&mut self, world: &World, len: usize) {
        self.list.pop_if(|last| last.commands.is_empty());
        let start = self.list.last().map_or(0, |last| last.commands.end);
        self.list.push(Claim { timeline: world.timelines.present.clone(), commands: start..len });
        self.world = world.id();
    }

    /// Extends the last claim up to command number `len`, unless its timeline has ended.
    #[inline(always)]
    pub(super) fn extend_to(&mut self, len: usize) {
        if let Some(last) = self.list.last_mut().filter(|last| !last.timeline.has_ended()) {
            last.commands.end = len;
        }
    }

    /// Takes over `other`'s claims, whose commands are being appended to a buffer of `offset` commands.
    pub(super) fn append(&mut self, other: &mut Claims, offset: usize) {
        self.world = other.world().unwrap_or(self.world);
        self.list.extend(other.list.drain(..).map(|Claim { timeline, commands }| Claim {
            timeline,
            commands: commands.start + offset..commands.end + offset,
        }));
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        self.list.clear();
    }

    /// Frees the capacity that a buffer of at most `commands` commands cannot need.
    #[inline]
    pub(super) fn shrink_for(&mut self, commands: usize) {
        self.list.shrink_to(MIN_CAPACITY + 2 * commands);
    }

    #[inline]
    pub(super) fn id_check(&self) -> IdCheck<'_> {
        IdCheck { claims: &self.list, position: 0, reissued: Set::default() }
    }
}

/// Decides, while a buffer is applied, whether the ids in each command still mean the entities that they meant when it
/// was queued.
pub(super) struct IdCheck<'c> {
    /// The claims that `apply` has not moved past yet.
    claims: &'c [Claim],
    /// The position of the running command in the buffer.
    pub(super) position: usize,
    /// Ids that this buffer reserved, but that a snapshot from an earlier timeline has given to other entities.
    reissued: Set<Entity>,
}

impl IdCheck<'_> {
    /// Whether each id still means the entity that the command was queued for. `reserved` says that the command's
    /// spawner reserved these ids.
    #[inline(always)]
    pub(super) fn accepts(&mut self, world: &World, entities: &[Entity], reserved: bool) -> bool {
        !world.timelines.any_past() || self.accepts_after_restore(world, entities, reserved)
    }

    #[cold]
    fn accepts_after_restore(&mut self, world: &World, entities: &[Entity], reserved: bool) -> bool {
        while self.claims.first().is_some_and(|claim| claim.commands.end <= self.position) {
            self.claims = &self.claims[1..];
        }
        let claim = self.claims.first().filter(|claim| claim.commands.contains(&self.position));
        let Some(survivors) = claim.and_then(|claim| world.timelines.survivors(&claim.timeline)) else { return true };
        if reserved && survivors.predates {
            self.reissued.extend(entities);
        }
        entities.iter().all(|entity| survivors.contains(*entity) && !self.reissued.contains(entity))
    }
}
