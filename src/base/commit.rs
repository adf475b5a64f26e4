//! Aborts the process rather than let a panic leave a change to the store half done.
//!
//! No user code runs inside a change, but an allocation can panic: a `Vec` does when it would outgrow the address
//! space, which a 32-bit program can reach.

use alloc::alloc::handle_alloc_error;
use bumpalo::Bump;
use core::{alloc::Layout, ptr::NonNull};

/// A guard that aborts the process if a panic drops it. A change holds one from its first write until the store is
/// consistent again, and then calls `end`.
#[must_use]
pub(crate) struct Commit(());

impl Commit {
    #[inline(always)]
    pub(crate) fn begin() -> Commit {
        Commit(())
    }

    #[inline(always)]
    pub(crate) fn end(self) {
        core::mem::forget(self);
    }
}

impl Drop for Commit {
    #[cold]
    fn drop(&mut self) {
        /// A panic cannot unwind out of an `extern "C"` function, so this aborts without needing `std`.
        extern "C" fn abort() {
            panic!("a change to a world could not be completed, nor undone");
        }
        abort();
    }
}

/// Allocates from an arena, and aborts if memory runs out. bumpalo's `alloc_layout` would panic instead.
#[inline(always)]
pub(crate) fn bump(arena: &Bump, layout: Layout) -> NonNull<u8> {
    arena.try_alloc_layout(layout).unwrap_or_else(|_| handle_alloc_error(layout))
}
