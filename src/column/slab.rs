//! The allocator for one component's small columns, which keeps them next to each other.
//!
//! Blocks are cut from chunks in the order of the requests. Sizes count elements, so every block is aligned like its
//! chunk. A block is rounded up to a power of two, its size class, so that once freed it can serve any request of that
//! class. The exception is the *packed* chunk that `compact` makes, whose blocks have their exact size. When one of
//! those is freed, it goes on the list of the largest class that fits in it.

#![allow(unsafe_code)]

use crate::base::vec_bytes;
use alloc::alloc::{alloc, dealloc, handle_alloc_error, realloc};
use alloc::vec::Vec;
use core::{alloc::Layout, ops::Range, ptr::NonNull};

/// The smallest capacity that a table grows to.
pub(crate) const MIN_ROWS: usize = 4;
/// The greatest capacity that comes from a slab. `transecs_no_slab` gives every column an allocation of its own, so
/// that a sanitizer sees overruns.
pub(crate) const SMALL_ROWS: usize = if cfg!(transecs_no_slab) { 0 } else { 128 };
/// The size classes are the powers of two up to 128.
const CLASSES: usize = 8;
/// Chunks double in size up to this.
const CHUNK_BYTES: usize = 64 << 10;

pub(crate) struct Slab {
    element: Layout,
    chunks: Vec<(NonNull<u8>, Layout)>,
    /// The unused end of the newest chunk, and how many elements it holds.
    next: NonNull<u8>,
    left: usize,
    free: [Vec<NonNull<u8>>; CLASSES],
    /// The addresses of the packed chunk, if there is one.
    packed: Range<usize>,
}

impl Slab {
    pub(crate) fn new(element: Layout) -> Slab {
        assert!(element.size() != 0);
        Slab { element, chunks: Vec::new(), next: NonNull::dangling(), left: 0, free: Default::default(), packed: 0..0 }
    }

    /// A slab whose first blocks, of `rows` elements in total, lie end to end in one chunk.
    pub(crate) fn packed(element: Layout, rows: usize) -> Slab {
        let mut slab = Slab::new(element);
        slab.add_chunk(rows);
        slab.packed = slab.next.addr().get()..slab.next.addr().get() + rows * element.size();
        slab
    }

    fn add_chunk(&mut self, rows: usize) {
        let layout = array(self.element, rows);
        self.next = allocate(layout);
        self.left = rows;
        self.chunks.push((self.next, layout));
    }

    fn is_packed(&self, block: NonNull<u8>) -> bool {
        self.packed.contains(&block.addr().get())
    }

    /// Allocates a block of `rows` elements. `rows` must be in `1..=SMALL_ROWS`.
    pub(crate) fn allocate(&mut self, rows: usize) -> NonNull<u8> {
        if let Some(block) = self.free[rows.next_power_of_two().ilog2() as usize].pop() {
            return block;
        }
        let rows = if rows <= self.left && self.is_packed(self.next) { rows } else { rows.next_power_of_two() };
        if rows > self.left {
            let previous = self.chunks.last().map_or(0, |(_, layout)| layout.size());
            self.add_chunk(rows.max(previous.saturating_mul(2).min(CHUNK_BYTES) / self.element.size()));
        }
        let block = self.next;
        // SAFETY: the chunk has `left` elements from `next` on, and `rows` is no more than that.
        self.next = unsafe { block.add(rows * self.element.size()) };
        self.left -= rows;
        block
    }

    /// # Safety
    /// `block` must come from `allocate(rows)` on this slab, and must not be used again.
    pub(crate) unsafe fn free(&mut self, block: NonNull<u8>, rows: usize) {
        let room = if self.is_packed(block) { rows } else { rows.next_power_of_two() };
        self.free[room.ilog2() as usize].push(block);
    }

    pub(crate) fn bytes(&self) -> usize {
        let chunks: usize = self.chunks.iter().map(|(_, layout)| layout.size()).sum();
        size_of::<Slab>() + chunks + vec_bytes(&self.chunks) + self.free.iter().map(vec_bytes).sum::<usize>()
    }
}

impl Drop for Slab {
    fn drop(&mut self) {
        for &(chunk, layout) in &self.chunks {
            // SAFETY: `add_chunk` allocated each chunk with the layout beside it.
            unsafe { dealloc(chunk.as_ptr(), layout) };
        }
    }
}

/// The layout of `rows` elements.
pub(super) fn array(element: Layout, rows: usize) -> Layout {
    let layout = element.size().checked_mul(rows).and_then(|size| Layout::from_size_align(size, element.align()).ok());
    layout.expect("a column is too large for the address space")
}

pub(super) fn allocate(layout: Layout) -> NonNull<u8> {
    assert!(layout.size() != 0);
    // SAFETY: the size is not zero.
    NonNull::new(unsafe { alloc(layout) }).unwrap_or_else(|| handle_alloc_error(layout))
}

/// # Safety
/// `block` must be a live allocation with the layout `old`. `new` must have the same alignment, and a nonzero size.
pub(super) unsafe fn reallocate(block: NonNull<u8>, old: Layout, new: Layout) -> NonNull<u8> {
    debug_assert!(old.align() == new.align() && new.size() != 0);
    // SAFETY: the caller guarantees the block and both layouts.
    NonNull::new(unsafe { realloc(block.as_ptr(), old, new.size()) }).unwrap_or_else(|| handle_alloc_error(new))
}
