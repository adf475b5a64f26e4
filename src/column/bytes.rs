//! Moves values whose size is known only at run time. Small ones are copied inline, without calling `memcpy`.

#![allow(unsafe_code)]

use core::ptr::NonNull;

/// The byte copies of a swap-remove: from `hole` to `to`, and then from `last` to `hole`. A copy is skipped if its
/// pointer is `None`.
///
/// # Safety
/// Each pointer must be valid for `size` bytes, and no two of those ranges may overlap.
#[inline(always)]
pub(crate) unsafe fn shift(to: Option<NonNull<u8>>, hole: NonNull<u8>, last: Option<NonNull<u8>>, size: usize) {
    /// Copies `size` bytes as two pieces of `N`, which may overlap. The copies are untyped, so each byte keeps its
    /// provenance or stays uninitialised, even if a piece ends in the middle of a packed value's pointer.
    ///
    /// # Safety
    /// As for `whole`, and `size` must be in `N..=2 * N`.
    #[inline(always)]
    unsafe fn ends<const N: usize>(from: NonNull<u8>, to: NonNull<u8>, size: usize) {
        debug_assert!(N <= size && size <= 2 * N);
        // SAFETY: the caller guarantees `N <= size`, so both pieces lie within the two ranges.
        unsafe {
            to.copy_from_nonoverlapping(from, N);
            to.add(size - N).copy_from_nonoverlapping(from.add(size - N), N);
        }
    }
    /// # Safety
    /// Both pointers must be valid for `size` bytes, and the ranges must not overlap.
    #[inline(always)]
    unsafe fn whole(from: NonNull<u8>, to: NonNull<u8>, size: usize) {
        // SAFETY: the caller guarantees two valid, disjoint ranges.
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
    // SAFETY: each arm passes `ends::<N>` only sizes in `N..=2 * N`, and the caller guarantees valid, disjoint ranges.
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

/// Prefetches a cache line that is about to be written. Stores that miss the cache wait for each other, while
/// prefetches overlap.
#[inline(always)]
pub(crate) fn prefetch<T>(cell: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch accepts any address, and every x86-64 processor has the instruction.
    unsafe {
        core::arch::x86_64::_mm_prefetch::<{ core::arch::x86_64::_MM_HINT_T0 }>(cell.cast());
    }
    let _ = cell;
}
