//! The global allocator of the test binaries: the system's, with counts that are kept per thread.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

/// What one thread asked of the allocator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Heap {
    /// Allocations and reallocations.
    pub allocations: usize,
    /// Those of them that asked for zero bytes, which is undefined behaviour.
    pub empty_allocations: usize,
    /// Bytes allocated, less bytes freed.
    pub bytes: isize,
    /// The most that `bytes` was at any moment.
    pub peak: usize,
}

const NOTHING: Heap = Heap { allocations: 0, empty_allocations: 0, bytes: 0, peak: 0 };

thread_local! {
    // Constant and without a destructor, so that the allocator can use it at any time.
    static TOTAL: Cell<Heap> = const { Cell::new(NOTHING) };
}

/// Runs `work`, and returns its result with what it asked of the allocator on this thread.
pub fn heap<R>(work: impl FnOnce() -> R) -> (R, Heap) {
    let outer = TOTAL.replace(NOTHING);
    let result = work();
    let used = TOTAL.get();
    TOTAL.set(Heap {
        allocations: outer.allocations + used.allocations,
        empty_allocations: outer.empty_allocations + used.empty_allocations,
        bytes: outer.bytes.wrapping_add(used.bytes),
        peak: outer.peak.max(outer.bytes.wrapping_add_unsigned(used.peak).max(0) as usize),
    });
    (result, used)
}

/// How many times `work` allocates or reallocates on this thread.
pub fn allocations(work: impl FnOnce()) -> usize {
    heap(work).1.allocations
}

fn count(allocated: Option<usize>, freed: usize) {
    let mut total = TOTAL.get();
    total.allocations += usize::from(allocated.is_some());
    total.empty_allocations += usize::from(allocated == Some(0));
    total.bytes = total.bytes.wrapping_add_unsigned(allocated.unwrap_or(0)).wrapping_sub_unsigned(freed);
    total.peak = total.peak.max(total.bytes.max(0) as usize);
    TOTAL.set(total);
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes to `System` unchanged, and `count` neither allocates nor unwinds.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(Some(layout.size()), 0);
        // SAFETY: the caller keeps the contract of `alloc`.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(None, layout.size());
        // SAFETY: the caller got `block` from this allocator, and so from `System`, with this layout.
        unsafe { System.dealloc(block, layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(Some(size), layout.size());
        // SAFETY: the caller keeps the contract of `realloc`, and `block` came from `System`.
        unsafe { System.realloc(block, layout, size) }
    }
}
