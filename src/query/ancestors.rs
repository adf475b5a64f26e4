//! Caches each entity's nearest matching ancestor, for `Up` and `cascade_from`, for the length of one view.
//!
//! With the cache, a run climbs past each entity at most twice, however deep the hierarchy is. Threads that share a
//! view share its caches. A cell is one atomic word, and every thread that writes it during one view writes the same
//! value, so no memory ordering is needed.

use crate::base::handle::Entity;
use crate::base::ids::NO_ID;
use crate::base::sync::{AtomicU64, Ordering::Relaxed};
use alloc::vec::Vec;

/// The index of an entity's nearest matching ancestor, or `None` if it has none.
type Answer = Option<u32>;

#[derive(Default)]
pub struct AncestorCache {
    /// For each entity index: the round in which the cell was written in the high half, and an `Answer` in the low
    /// half.
    cells: Vec<AtomicU64>,
    /// The number of the current round. Cells from other rounds are stale. It is never 0 unless `cells` is empty.
    round: u32,
}

impl AncestorCache {
    /// A cache without cells, which stores nothing.
    pub(super) const NONE: &'static AncestorCache = &AncestorCache { cells: Vec::new(), round: 0 };

    /// Forgets every answer by starting a new round, and makes room for `slots` entity slots.
    pub(super) fn reset(&mut self, slots: usize) {
        self.round = self.round.checked_add(1).unwrap_or_else(|| {
            self.cells.clear();
            1
        });
        if self.cells.len() < slots {
            self.cells.resize_with(slots, || AtomicU64::new(0));
        }
    }

    /// The answer for an entity, if `nearest` has been asked for it or has climbed past it.
    #[inline(always)]
    pub(super) fn get(&self, entity: Entity) -> Option<Answer> {
        let cell = self.cells.get(entity.index() as usize)?.load(Relaxed);
        (cell >> 32 == u64::from(self.round)).then(|| Some(cell as u32).filter(|&index| index != NO_ID))
    }

    #[inline(always)]
    fn set(&self, entity: Entity, answer: Answer) {
        if let Some(cell) = self.cells.get(entity.index() as usize) {
            cell.store(u64::from(self.round) << 32 | u64::from(answer.unwrap_or(NO_ID)), Relaxed);
        }
    }

    /// The index of an entity's nearest ancestor that `matches`. The entity's parent must not match.
    ///
    /// `parent_of` and `matches` must give the same results until the next `reset`, and `matches` must accept only
    /// ordinary entities.
    #[inline(always)]
    pub(super) fn nearest(
        &self,
        (entity, parent): (Entity, Entity),
        parent_of: impl Fn(Entity) -> Option<Entity>,
        matches: impl Fn(Entity) -> bool,
    ) -> Answer {
        let answer = self.get(parent).unwrap_or_else(|| self.climb(parent, parent_of, matches));
        self.set(entity, answer);
        answer
    }

    #[inline(never)]
    fn climb(
        &self,
        start: Entity,
        parent_of: impl Fn(Entity) -> Option<Entity>,
        matches: impl Fn(Entity) -> bool,
    ) -> Answer {
        let (mut top, mut steps) = (start, 0);
        let answer = loop {
            let Some(parent) = parent_of(top) else { break None };
            if matches(parent) {
                break Some(parent.index());
            }
            if let Some(known) = self.get(parent) {
                break known;
            }
            (top, steps) = (parent, steps + 1);
        };
        if !self.cells.is_empty() {
            let passed = core::iter::successors(Some(start), |&entity| parent_of(entity)).take(steps);
            passed.chain([top]).for_each(|entity| self.set(entity, answer));
        }
        answer
    }
}

#[cfg(all(test, not(transecs_loom)))]
mod tests {
    use super::*;
    use core::cell::Cell;

    fn entity(index: u32) -> Entity {
        Entity::new(index, 1)
    }

    fn parent_of(child: Entity) -> Option<Entity> {
        child.index().checked_sub(1).map(entity)
    }

    #[test]
    fn a_chain_is_climbed_once_in_either_order() {
        for order in [Vec::from_iter(2..1000), Vec::from_iter((2..1000).rev())] {
            let (mut cache, tests) = (AncestorCache::default(), Cell::new(0));
            cache.reset(1000);
            let is_root = |ancestor: Entity| {
                tests.set(tests.get() + 1);
                ancestor.index() == 0
            };
            for index in order {
                assert_eq!(cache.nearest((entity(index), entity(index - 1)), parent_of, is_root), Some(0));
            }
            assert!(tests.get() < 1000);
        }
    }

    #[test]
    fn no_answer_outlives_a_reset_even_when_the_rounds_run_out() {
        let mut cache = AncestorCache::default();
        for (matching, round) in [(0, 0), (3, u32::MAX), (5, 1)] {
            cache.round = round;
            cache.reset(10);
            let found = cache.nearest((entity(9), entity(8)), parent_of, |ancestor| ancestor.index() == matching);
            assert_eq!(found, Some(matching));
        }
    }
}
