//! A first-in, first-out queue that is always one slice, so that adding is a push and reading a slice loop.
//!
//! The cells from `start` on hold values, and those before it none. The values slide down once the empty cells are as
//! many as they, so each removal pays for at most one move.

#![allow(unsafe_code)]

use super::slack::Slack;
use crate::base::vec_bytes;
use alloc::vec::Vec;
use core::mem::MaybeUninit;

pub(super) struct Queue<M> {
    cells: Vec<MaybeUninit<M>>,
    start: usize,
    slack: Slack,
}

impl<M> Queue<M> {
    pub(super) fn new() -> Queue<M> {
        Queue { cells: Vec::new(), start: 0, slack: Slack::default() }
    }

    pub(super) fn len(&self) -> usize {
        self.end() - self.start
    }

    /// A number that grows by one with each push, and means nothing across a removal.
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
        // SAFETY: the cells from `start` on hold values.
        unsafe { self.cells[self.start..].assume_init_ref() }
    }

    /// Drops the oldest `count` values, or all if there are fewer. If a `Drop` panics, they are gone all the same.
    pub(super) fn drop_oldest(&mut self, count: usize) {
        let gone = self.start..self.start + count.min(self.len());
        self.start = gone.end;
        // SAFETY: these cells held values, and `start` is now past them.
        unsafe { self.cells[gone].assume_init_drop() };
        if self.start >= self.len() {
            self.slide_down();
        }
    }

    /// As `drop_oldest`, and counts that as a round, so that a queue which stays short gives back its memory.
    pub(super) fn end_round(&mut self, count: usize) {
        let used = size_of_val(&*self.cells);
        self.drop_oldest(count);
        if let Some(bytes) = self.slack.end_round(used, self.bytes()) {
            self.shrink_to(bytes / size_of::<M>().max(1));
        }
    }

    fn slide_down(&mut self) {
        self.cells.drain(..core::mem::take(&mut self.start));
    }

    /// Keeps room for so many values, or for those that it holds. It counts as a removal for `end`.
    pub(super) fn shrink_to(&mut self, room: usize) {
        self.slide_down();
        self.cells.shrink_to(room);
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
