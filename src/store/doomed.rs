//! Values that have left the world, and are dropped once the change that displaced them is complete.

#![allow(unsafe_code)]

use crate::component::descriptor::DropFn;
use alloc::vec::Vec;
use core::ptr::NonNull;

/// Empty between operations.
#[derive(Default)]
pub(crate) struct Doomed(Vec<(NonNull<u8>, usize, DropFn)>);

// SAFETY: the values pointed at are `Send`.
unsafe impl Send for Doomed {}
// SAFETY: nothing can be done with a shared `Doomed`.
unsafe impl Sync for Doomed {}

impl Doomed {
    /// # Safety
    /// `first` points at `count` values of the type that `drop` is for. Nothing else owns them, and they stay where they
    /// are until `drop_all` or `forget_all`.
    #[inline]
    pub(crate) unsafe fn push(&mut self, first: NonNull<u8>, count: usize, drop: DropFn) {
        self.0.push((first, count, drop));
    }

    /// Drops every value, even if one of them panics.
    #[inline(always)]
    pub(crate) fn drop_all(&mut self) {
        if !self.0.is_empty() {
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
        while let Some((first, count, drop)) = rest.0.0.pop() {
            // SAFETY: the contract of `push`. The entry is off the list, so a panic cannot drop it again.
            unsafe { drop(first, count) };
        }
    }

    /// For values that have found a new owner.
    #[inline]
    pub(crate) fn forget_all(&mut self) {
        self.0.clear();
    }
}
