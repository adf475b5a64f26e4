//! A first-in, first-out queue that is always one slice, so that adding is a push and reading a slice loop.
//!
//! The cells from `start` on hold values, and those before it none. The values slide down once the empty cells are as
//! many as they, so each removal pays for at most one move.

#![allow(unsafe_code)]

use alloc::vec::Vec;
use core::mem::MaybeUninit;

pub(super) struct Queue<M> {
    cells: Vec<MaybeUninit<M>>,
    start: usize,
}

impl<M> Queue<M> {
    pub(super) fn new() -> Queue<M> {
        Queue { cells: Vec::new(), start: 0 }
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
            self.cells.drain(..core::mem::take(&mut self.start));
        }
    }
}

impl<M> Drop for Queue<M> {
    fn drop(&mut self) {
        self.drop_oldest(self.len());
    }
}
