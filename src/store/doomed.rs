//! Values that have left the world, and are dropped once the change that displaced them is complete.

#![allow(unsafe_code)]

use crate::base::commit::{Commit, bump};
use crate::base::vec_bytes;
use crate::component::descriptor::DropFn;
use alloc::vec::Vec;
use bumpalo::Bump;
use core::{alloc::Layout, ptr::NonNull};

/// Empty between operations.
#[derive(Default)]
pub(super) struct Doomed {
    values: Vec<(NonNull<u8>, usize, DropFn)>,
    /// Holds those whose cells are needed again before they are dropped.
    arena: Bump,
}

// SAFETY: the values pointed at are `Send`.
unsafe impl Send for Doomed {}
// SAFETY: a shared `Doomed` is only asked for its size, which writes nothing.
unsafe impl Sync for Doomed {}

impl Doomed {
    /// # Safety
    /// `first` points at `count` values of the type that `drop` is for. Nothing else owns them, and they stay where they
    /// are until `drop_all` or `forget_all`.
    #[inline]
    pub(super) unsafe fn push(&mut self, first: NonNull<u8>, count: usize, drop: DropFn) {
        let commit = Commit::begin();
        self.values.push((first, count, drop));
        commit.end();
    }

    /// Moves one value out of its cell.
    ///
    /// # Safety
    /// `value` points at a value of this layout, of the type that `drop` is for, which nothing else owns.
    pub(super) unsafe fn push_copy(&mut self, value: NonNull<u8>, layout: Layout, drop: DropFn) {
        if self.values.is_empty() {
            self.arena.reset();
        }
        let cell = bump(&self.arena, layout);
        // SAFETY: the new cell has the value's layout, and the arena is not reset while it is listed.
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
        struct Rest<'a>(&'a mut Doomed);
        impl Drop for Rest<'_> {
            fn drop(&mut self) {
                self.0.drop_all();
            }
        }
        let rest = Rest(self);
        while let Some((first, count, drop)) = rest.0.values.pop() {
            // SAFETY: the contract of `push`. The entry is off the list, so a panic cannot drop it again.
            unsafe { drop(first, count) };
        }
    }

    /// For values that have found a new owner.
    #[inline]
    pub(super) fn forget_all(&mut self) {
        self.values.clear();
    }

    pub(super) fn bytes(&self) -> usize {
        vec_bytes(&self.values) + self.arena.allocated_bytes()
    }
}
