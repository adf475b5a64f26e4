//! A first-in, first-out queue whose values are always one slice, so that adding is a `Vec::push` and reading is a loop
//! over a slice.
//!
//! The cells from `start` on are initialised, and those before it are not. The values are moved to the front once there
//! are as many empty cells as values, so each removal pays for at most one move.

#![allow(unsafe_code)]

use super::shrink::ShrinkPolicy;
use crate::base::vec_bytes;
use alloc::vec::Vec;
use core::mem::MaybeUninit;

pub(super) struct Queue<M> {
    cells: Vec<MaybeUninit<M>>,
    start: usize,
    shrink: ShrinkPolicy,
}

impl<M> Queue<M> {
    pub(super) fn new() -> Queue<M> {
        Queue { cells: Vec::new(), start: 0, shrink: ShrinkPolicy::default() }
    }

    pub(super) fn len(&self) -> usize {
        self.end() - self.start
    }

    /// The position of the next push. It grows by one with each push, and may change arbitrarily with a removal.
    #[inline(always)]
    pub(super) fn end(&self) -> usize {
        self.cells.len()
    }

    #[inline(always)]
    pub(super) fn push(&mut self, value: M) {
        self.cells.push(MaybeUninit::new(value));
    }

    #[inline]
    pub(super) fn as_slice(&self) -> &[M] {
        // SAFETY: `Queue` keeps the cells from `start` on initialised.
        unsafe { self.cells[self.start..].assume_init_ref() }
    }

    /// Drops the oldest `count` values, or all if there are fewer. They are removed even if a `Drop` panics.
    pub(super) fn drop_oldest(&mut self, count: usize) {
        let gone = self.start..self.start + count.min(self.len());
        self.start = gone.end;
        // SAFETY: these cells were initialised, and `start` is now past them, so nothing uses them again.
        unsafe { self.cells[gone].assume_init_drop() };
        if self.start >= self.len() {
            self.slide_down();
        }
    }

    /// Like `drop_oldest`, and also ends a round of the shrink policy, so that a queue which stays short frees memory.
    pub(super) fn end_round(&mut self, count: usize) {
        let used = size_of_val(&*self.cells);
        self.drop_oldest(count);
        if let Some(bytes) = self.shrink.end_round(used, self.bytes()) {
            self.shrink_to(bytes / size_of::<M>().max(1));
        }
    }

    fn slide_down(&mut self) {
        self.cells.drain(..core::mem::take(&mut self.start));
    }

    /// Shrinks the capacity to `capacity` values, or to the length if that is more. Like a removal, it changes `end`.
    pub(super) fn shrink_to(&mut self, capacity: usize) {
        self.slide_down();
        self.cells.shrink_to(capacity);
    }

    pub(super) fn bytes(&self) -> usize {
        vec_bytes(&self.cells)
    }
}

impl<M> Drop for Queue<M> {
    fn drop(&mut self) {
        self.drop_oldest(self.len());
    }
}
