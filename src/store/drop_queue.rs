//! The drop queue: values that a change has removed or overwritten, and that are dropped once the change is complete.
//!
//! Deferring the drops means that a panic in a `Drop` finds a valid store. The queue is empty between operations.

#![allow(unsafe_code)]

use crate::base::commit::{Commit, bump};
use crate::base::vec_bytes;
use crate::component::descriptor::DropFn;
use alloc::vec::Vec;
use bumpalo::Bump;
use core::{alloc::Layout, ptr::NonNull};

/// Runs of values that are waiting to be dropped: the first value, the count and the drop function.
#[derive(Default)]
pub(super) struct DropQueue {
    values: Vec<(NonNull<u8>, usize, DropFn)>,
    /// Holds the values whose cells are reused before the drops run.
    arena: Bump,
}

// SAFETY: the values pointed at are `Send`.
unsafe impl Send for DropQueue {}
// SAFETY: the only method on `&self` is `bytes`, which writes nothing.
unsafe impl Sync for DropQueue {}

impl DropQueue {
    /// Queues values to be dropped in place.
    ///
    /// # Safety
    /// `first` must point at `count` values of the type that `drop` is for, which nothing else owns. They must stay
    /// where they are until `drop_all` or `forget_all`.
    #[inline]
    pub(super) unsafe fn push(&mut self, first: NonNull<u8>, count: usize, drop: DropFn) {
        let commit = Commit::begin();
        self.values.push((first, count, drop));
        commit.end();
    }

    /// Moves one value out of its cell into the arena, and queues it.
    ///
    /// # Safety
    /// `value` must point at a value that has this layout and the type that `drop` is for, and that nothing else owns.
    pub(super) unsafe fn push_copy(&mut self, value: NonNull<u8>, layout: Layout, drop: DropFn) {
        if self.values.is_empty() {
            self.arena.reset();
        }
        let cell = bump(&self.arena, layout);
        // SAFETY: the new cell has the value's layout, and the arena is reset only while the queue is empty.
        unsafe {
            cell.copy_from_nonoverlapping(value, layout.size());
            self.push(cell, 1, drop);
        }
    }

    /// Drops every value, even if one of them panics.
    #[inline(always)]
    pub(super) fn drop_all(&mut self) {
        if !self.values.is_empty() {
            self.drop_each();
        }
    }

    fn drop_each(&mut self) {
        struct Rest<'a>(&'a mut DropQueue);
        impl Drop for Rest<'_> {
            fn drop(&mut self) {
                self.0.drop_all();
            }
        }
        let rest = Rest(self);
        while let Some((first, count, drop)) = rest.0.values.pop() {
            // SAFETY: the caller of `push` guaranteed the values. The entry has been popped, so a panic cannot drop
            // them twice.
            unsafe { drop(first, count) };
        }
    }

    /// Empties the queue without dropping anything, for when the values have a new owner.
    #[inline]
    pub(super) fn forget_all(&mut self) {
        self.values.clear();
    }

    pub(super) fn bytes(&self) -> usize {
        vec_bytes(&self.values) + self.arena.allocated_bytes()
    }
}
