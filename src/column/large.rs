//! The memory of one large column, which starts at a multiple of `ALIGN` so that no vector load spans two cache lines.
//!
//! Asking the allocator for that alignment would turn each `realloc` into a copy. So a block has room to spare, and the
//! byte before the first cell says how far into the block that is. A column too large for the cache is not realigned as
//! it grows, since its loops wait on memory anyway.

#![allow(unsafe_code)]

use super::slab::{self, array};
use alloc::alloc::dealloc;
use core::{alloc::Layout, ptr::NonNull};

/// The width of an AVX2 register. `transecs_no_slab` leaves no room to spare, so that a sanitizer sees overruns.
pub(crate) const ALIGN: usize = if cfg!(transecs_no_slab) { 1 } else { 32 };

/// The most bytes that are moved to realign a column.
const MOST_REALIGNED: usize = 1 << 18;

/// The bytes that a block has besides its cells.
pub(super) fn padding(element: Layout) -> usize {
    if element.align() < ALIGN { ALIGN } else { 0 }
}

fn block(element: Layout, rows: usize) -> Layout {
    let padded = Layout::from_size_align(array(element, rows).size() + padding(element), element.align());
    padded.expect("a column is too large for the address space")
}

/// How far into a block its first cell belongs: at least 1 if there is padding, and at most the padding.
fn offset_in(element: Layout, block: NonNull<u8>) -> usize {
    if padding(element) > 0 { ALIGN - block.addr().get() % ALIGN } else { 0 }
}

/// # Safety
/// `block` must be an allocation with at least `offset` bytes of padding.
unsafe fn mark_head(block: NonNull<u8>, offset: usize) -> NonNull<u8> {
    // SAFETY: the offset is within the padding, and so is the byte before it.
    unsafe {
        if offset > 0 {
            block.add(offset - 1).write(offset as u8);
        }
        block.add(offset)
    }
}

/// # Safety
/// `head` must have come from `allocate` or `reallocate`, for this element.
unsafe fn offset_of(element: Layout, head: NonNull<u8>) -> usize {
    // SAFETY: `mark_head` wrote that byte, which is no cell's.
    let offset = if padding(element) > 0 { usize::from(unsafe { head.sub(1).read() }) } else { 0 };
    debug_assert!(offset <= padding(element));
    offset
}

/// The first of `rows` cells. Requires that they have a size.
pub(super) fn allocate(element: Layout, rows: usize) -> NonNull<u8> {
    let block = slab::allocate(block(element, rows));
    // SAFETY: the layout includes the padding.
    unsafe { mark_head(block, offset_in(element, block)) }
}

/// Gives a column room for `new` cells, and keeps the bytes of its first `kept`.
///
/// # Safety
/// `head` must be from this module, for `old` cells, and is not used again. `kept` must be at most `old` and `new`, and
/// `new` cells must have a size.
pub(super) unsafe fn reallocate(element: Layout, head: NonNull<u8>, [old, new, kept]: [usize; 3]) -> NonNull<u8> {
    debug_assert!(kept <= old.min(new));
    // SAFETY: both blocks have room for `kept` cells at any offset within the padding.
    unsafe {
        let offset = offset_of(element, head);
        let moved = slab::reallocate(head.sub(offset), block(element, old), block(element, new));
        let bytes = kept * element.size();
        let better = if bytes <= MOST_REALIGNED { offset_in(element, moved) } else { offset };
        if better != offset {
            moved.add(better).copy_from(moved.add(offset), bytes);
        }
        mark_head(moved, better)
    }
}

/// # Safety
/// `head` must be from this module, for `rows` cells, and is not used again.
pub(super) unsafe fn free(element: Layout, head: NonNull<u8>, rows: usize) {
    // SAFETY: that is where the block begins, and its layout.
    unsafe { dealloc(head.sub(offset_of(element, head)).as_ptr(), block(element, rows)) }
}
