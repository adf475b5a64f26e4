//! Keeps a change from unwinding half done.
//!
//! No user code runs inside a change, but asking for memory can panic: a `Vec` does when it would outgrow the address
//! space, which a 32-bit program can reach.

use alloc::alloc::handle_alloc_error;
use bumpalo::Bump;
use core::{alloc::Layout, ptr::NonNull};

/// Aborts the process if it is dropped by a panic. A change holds one from its first write until it is whole again.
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
        /// A panic cannot leave a function of this ABI, which is how to abort without `std`.
        extern "C" fn abort() {
            panic!("a change to a world could not be completed, nor undone");
        }
        abort();
    }
}

/// Memory from an arena. bumpalo's own call would panic where every other allocation aborts.
#[inline(always)]
pub(crate) fn bump(arena: &Bump, layout: Layout) -> NonNull<u8> {
    arena.try_alloc_layout(layout).unwrap_or_else(|_| handle_alloc_error(layout))
}
