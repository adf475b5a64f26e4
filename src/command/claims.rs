//! Which world a buffer's commands were queued for, and in which of its timelines.

use crate::base::{handle::Entity, hash::Set};
use crate::world::{World, timeline::Timeline};
use alloc::vec::Vec;
use core::ops::Range;

/// Room for so many claims is always kept.
const FEW: usize = 16;

/// The positions of commands whose entities are those of one timeline.
struct Claim {
    timeline: Timeline,
    commands: Range<usize>,
}

#[derive(Default)]
pub(super) struct Claims {
    /// The world whose `Spawner` filled the buffer. It means nothing while the list is empty.
    world: u64,
    /// In order. Commands outside them were queued without a spawner, and take their entities as they find them.
    list: Vec<Claim>,
}

impl Claims {
    #[inline]
    pub(super) fn world(&self) -> Option<u64> {
        (!self.list.is_empty()).then_some(self.world)
    }

    #[inline(always)]
    pub(super) fn is_open_for(&self, world: &World) -> bool {
        self.list.last().is_some_and(|last| last.timeline.is(&world.timelines.present))
    }

    /// Claims for the world's present timeline the commands since the last claim, of which there are `len` in all.
    pub(super) fn open(&mut self, world: &World, len: usize) {
        self.list.pop_if(|last| last.commands.is_empty());
        let start = self.list.last().map_or(0, |last| last.commands.end);
        self.list.push(Claim { timeline: world.timelines.present.clone(), commands: start..len });
        self.world = world.id();
    }

    /// Extends the last claim over the first `len` commands, unless its timeline has ended.
    #[inline(always)]
    pub(super) fn extend_to(&mut self, len: usize) {
        if let Some(last) = self.list.last_mut().filter(|last| !last.timeline.has_ended()) {
            last.commands.end = len;
        }
    }

    /// Takes over the claims of commands that are being put after the first `offset`.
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

    /// Gives back the room that a buffer of so many commands does not need.
    #[inline]
    pub(super) fn shrink_for(&mut self, commands: usize) {
        self.list.shrink_to(FEW + 2 * commands);
    }

    #[inline]
    pub(super) fn gate(&self) -> Gate<'_> {
        Gate { claims: &self.list, position: 0, strangers: Set::default() }
    }
}

/// Turns away the commands that name an id which has been issued again.
pub(super) struct Gate<'c> {
    /// Those that have not been passed.
    claims: &'c [Claim],
    /// That of the command which is running.
    pub(super) position: usize,
    /// The ids that this buffer reserved, and that a snapshot of another timeline has given to other entities.
    strangers: Set<Entity>,
}

impl Gate<'_> {
    /// Whether each entity is the one that the command meant. `reserved` says that its spawner reserved them.
    #[inline(always)]
    pub(super) fn admits(&mut self, world: &World, entities: &[Entity], reserved: bool) -> bool {
        !world.timelines.any_past() || self.examine(world, entities, reserved)
    }

    #[cold]
    fn examine(&mut self, world: &World, entities: &[Entity], reserved: bool) -> bool {
        while self.claims.first().is_some_and(|claim| claim.commands.end <= self.position) {
            self.claims = &self.claims[1..];
        }
        let claim = self.claims.first().filter(|claim| claim.commands.contains(&self.position));
        let Some(survivors) = claim.and_then(|claim| world.timelines.survivors(&claim.timeline)) else { return true };
        if reserved && survivors.predates {
            self.strangers.extend(entities);
        }
        entities.iter().all(|entity| survivors.contains(*entity) && !self.strangers.contains(entity))
    }
}
