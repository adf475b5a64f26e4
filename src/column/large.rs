//! Allocates large columns at a multiple of `ALIGN`, so that no vector load spans two cache lines.
//!
//! Asking the allocator for that alignment would turn every `realloc` into a copy. So each block is padded instead, and
//! the byte before the first cell holds that cell's offset in the block. A column that is too large for the cache is
//! not realigned when it grows, since loops over it wait on memory anyway.

#![allow(unsafe_code)]

use super::slab::{self, array};
use alloc::alloc::dealloc;
use core::{alloc::Layout, ptr::NonNull};

/// The width of an AVX2 register. Under `transecs_no_slab` there is no padding, so that a sanitizer sees overruns.
pub(crate) const ALIGN: usize = if cfg!(transecs_no_slab) { 1 } else { 32 };

/// A column with more bytes than this is not realigned when it is reallocated.
const MAX_REALIGNED: usize = 1 << 18;

/// The bytes that a block has in addition to its cells.
pub(super) fn padding(element: Layout) -> usize {
    if element.align() < ALIGN { ALIGN } else { 0 }
}

fn block(element: Layout, rows: usize) -> Layout {
    let padded = Layout::from_size_align(array(element, rows).size() + padding(element), element.align());
    padded.expect("a column is too large for the address space")
}

/// The offset in a block at which the first cell is aligned: in `1..=padding`, or 0 if there is no padding.
fn offset_in(element: Layout, block: NonNull<u8>) -> usize {
    if padding(element) > 0 { ALIGN - block.addr().get() % ALIGN } else { 0 }
}

/// Stores `offset` in the byte before the first cell, and returns that cell.
///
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
/// `head` must be a live result of `allocate` or `reallocate` for this element.
unsafe fn offset_of(element: Layout, head: NonNull<u8>) -> usize {
    // SAFETY: `mark_head` wrote that byte, which is padding and so is never overwritten by a cell.
    let offset = if padding(element) > 0 { usize::from(unsafe { head.sub(1).read() }) } else { 0 };
    debug_assert!(offset <= padding(element));
    offset
}

/// Allocates `rows` cells, and returns the first. Their total size must not be zero.
pub(super) fn allocate(element: Layout, rows: usize) -> NonNull<u8> {
    let block = slab::allocate(block(element, rows));
    // SAFETY: the layout includes the padding.
    unsafe { mark_head(block, offset_in(element, block)) }
}

/// Changes a column's capacity from `old` cells to `new`, keeping the bytes of the first `kept`.
///
/// # Safety
/// `head` must come from this module, for `old` cells of `element`, and must not be used again. `kept` must be at most
/// `old` and `new`, and the size of `new` cells must not be zero.
pub(super) unsafe fn reallocate(element: Layout, head: NonNull<u8>, [old, new, kept]: [usize; 3]) -> NonNull<u8> {
    debug_assert!(kept <= old.min(new));
    // SAFETY: the caller's `head` and `old` give the old block and its layout. Both blocks have room for `kept` cells
    // at any offset within the padding.
    unsafe {
        let offset = offset_of(element, head);
        let moved = slab::reallocate(head.sub(offset), block(element, old), block(element, new));
        let bytes = kept * element.size();
        let better = if bytes <= MAX_REALIGNED { offset_in(element, moved) } else { offset };
        if better != offset {
            moved.add(better).copy_from(moved.add(offset), bytes);
        }
        mark_head(moved, better)
    }
}

/// # Safety
/// `head` must come from this module, for `rows` cells of `element`, and must not be used again.
pub(super) unsafe fn free(element: Layout, head: NonNull<u8>, rows: usize) {
    // SAFETY: the caller's `head` and `rows` give the start of the block and the layout that it was allocated with.
    unsafe { dealloc(head.sub(offset_of(element, head)).as_ptr(), block(element, rows)) }
}
