//! Moves values whose size is known only at run time, without a call if they are small.

#![allow(unsafe_code)]

use core::ptr::NonNull;

/// Copies the value at `hole` to `to`, and then the one at `last` to `hole`. Each is skipped if its pointer is `None`.
///
/// # Safety
/// The pointers are valid for `size` bytes each, and no two of those ranges overlap.
#[inline(always)]
pub(crate) unsafe fn shift(to: Option<NonNull<u8>>, hole: NonNull<u8>, last: Option<NonNull<u8>>, size: usize) {
    /// Copies `N` to `2 * N` bytes as two pieces, which may overlap. The copies are untyped, so each byte keeps its
    /// provenance or stays uninitialised, even where a piece ends inside a packed value's pointer.
    #[inline(always)]
    unsafe fn ends<const N: usize>(from: NonNull<u8>, to: NonNull<u8>, size: usize) {
        debug_assert!(N <= size && size <= 2 * N);
        // SAFETY: both pieces lie within `size` bytes.
        unsafe {
            to.copy_from_nonoverlapping(from, N);
            to.add(size - N).copy_from_nonoverlapping(from.add(size - N), N);
        }
    }
    #[inline(always)]
    unsafe fn whole(from: NonNull<u8>, to: NonNull<u8>, size: usize) {
        // SAFETY: passed on from the caller.
        unsafe { to.copy_from_nonoverlapping(from, size) }
    }
    macro_rules! both {
        ($copy:expr, $size:expr) => {{
            if let Some(to) = to {
                $copy(hole, to, $size);
            }
            if let Some(last) = last {
                $copy(last, hole, $size);
            }
        }};
    }
    // SAFETY: each arm's sizes are those that its copy can do, and the caller vouches for the pointers.
    unsafe {
        match size {
            8..=16 => both!(ends::<8>, size),
            4 => both!(whole, 4),
            17..=32 => both!(ends::<16>, size),
            33..=64 => both!(ends::<32>, size),
            1 => both!(whole, 1),
            2..=3 => both!(ends::<2>, size),
            5..=7 => both!(ends::<4>, size),
            _ => both!(whole, size),
        }
    }
}

/// Starts to fetch a cache line that is about to be written. Stores that miss wait for each other; fetches do not.
#[inline(always)]
pub(crate) fn prefetch<T>(cell: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch accepts any address, and every x86-64 processor has the instruction.
    unsafe {
        core::arch::x86_64::_mm_prefetch::<{ core::arch::x86_64::_MM_HINT_T0 }>(cell.cast());
    }
    let _ = cell;
}
