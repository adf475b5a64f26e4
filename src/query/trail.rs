//! Remembers, for one view, the nearest matching ancestor of each entity that a climb has passed.
//!
//! So a run climbs past no entity more than twice, however deep the hierarchy. Threads that share a view share its
//! trails: a cell is one atomic word, and all who write it in one view write the same, so it needs no ordering.

use crate::base::handle::Entity;
use crate::base::ids::NO_ID;
use crate::base::sync::{AtomicU64, Ordering::Relaxed};
use alloc::vec::Vec;

/// The index of an ordinary entity, or none.
type Answer = Option<u32>;

#[derive(Default)]
pub struct Trail {
    /// By entity index: a stamp in the high half, and an answer in the low one.
    cells: Vec<AtomicU64>,
    /// Only the cells with this stamp count. It is not 0 while there are any.
    stamp: u32,
}

impl Trail {
    /// One that remembers nothing.
    pub(super) const NONE: &'static Trail = &Trail { cells: Vec::new(), stamp: 0 };

    /// Forgets every answer, and makes room for the entities of so many slots.
    pub(super) fn renew(&mut self, slots: usize) {
        self.stamp = self.stamp.checked_add(1).unwrap_or_else(|| {
            self.cells.clear();
            1
        });
        if self.cells.len() < slots {
            self.cells.resize_with(slots, || AtomicU64::new(0));
        }
    }

    /// The answer for an entity, if `nearest` has been asked for it or has climbed past it.
    #[inline(always)]
    pub(super) fn recall(&self, entity: Entity) -> Option<Answer> {
        let cell = self.cells.get(entity.index() as usize)?.load(Relaxed);
        (cell >> 32 == u64::from(self.stamp)).then(|| Some(cell as u32).filter(|&index| index != NO_ID))
    }

    #[inline(always)]
    fn note(&self, entity: Entity, answer: Answer) {
        if let Some(cell) = self.cells.get(entity.index() as usize) {
            cell.store(u64::from(self.stamp) << 32 | u64::from(answer.unwrap_or(NO_ID)), Relaxed);
        }
    }

    /// The index of an entity's nearest ancestor that `matches`, given that its parent does not. Between renewals the
    /// two functions must keep their answers, and the second accepts only ordinary entities.
    #[inline(always)]
    pub(super) fn nearest(
        &self,
        (entity, parent): (Entity, Entity),
        parent_of: impl Fn(Entity) -> Option<Entity>,
        matches: impl Fn(Entity) -> bool,
    ) -> Answer {
        let answer = self.recall(parent).unwrap_or_else(|| self.climb(parent, parent_of, matches));
        self.note(entity, answer);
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
            if let Some(known) = self.recall(parent) {
                break known;
            }
            (top, steps) = (parent, steps + 1);
        };
        if !self.cells.is_empty() {
            let passed = core::iter::successors(Some(start), |&entity| parent_of(entity)).take(steps);
            passed.chain([top]).for_each(|entity| self.note(entity, answer));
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
            let (mut trail, tests) = (Trail::default(), Cell::new(0));
            trail.renew(1000);
            let is_root = |ancestor: Entity| {
                tests.set(tests.get() + 1);
                ancestor.index() == 0
            };
            for index in order {
                assert_eq!(trail.nearest((entity(index), entity(index - 1)), parent_of, is_root), Some(0));
            }
            assert!(tests.get() < 1000);
        }
    }

    #[test]
    fn no_answer_outlives_a_renewal_even_when_the_stamps_run_out() {
        let mut trail = Trail::default();
        for (matching, stamp) in [(0, 0), (3, u32::MAX), (5, 1)] {
            trail.stamp = stamp;
            trail.renew(10);
            let found = trail.nearest((entity(9), entity(8)), parent_of, |ancestor| ancestor.index() == matching);
            assert_eq!(found, Some(matching));
        }
    }
}
