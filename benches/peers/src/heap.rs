//! Live heap byte counting (glibc). Blocks are counted at their usable size, so Rust and C
//! allocations are measured with the same yardstick.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicBool, AtomicIsize, Ordering::Relaxed};

unsafe extern "C" {
    fn malloc_usable_size(block: *mut c_void) -> usize;
    fn mallopt(parameter: c_int, value: c_int) -> c_int;
}

static COUNTING: AtomicBool = AtomicBool::new(false);
static LIVE: AtomicIsize = AtomicIsize::new(0);

/// Adds (`sign` 1) or subtracts (`sign` -1) a block. Outside `measure` this is one untaken branch.
///
/// # Safety
/// `block` is null or a live block from the C allocator.
#[inline]
pub unsafe fn note(block: *mut c_void, sign: isize) {
    if COUNTING.load(Relaxed) {
        // SAFETY: the caller passes null or a live block.
        let size = unsafe { malloc_usable_size(block) };
        LIVE.fetch_add(sign * size as isize, Relaxed);
    }
}

/// Returns what `build` made and the heap bytes it left allocated.
pub fn measure<T>(build: impl FnOnce() -> T) -> (T, isize) {
    LIVE.store(0, Relaxed);
    COUNTING.store(true, Relaxed);
    let built = build();
    COUNTING.store(false, Relaxed);
    (built, LIVE.load(Relaxed))
}

/// Stops glibc returning memory to the kernel. Otherwise an engine's page-fault bill depends on
/// what the engine before it happened to free.
pub fn keep_pages() {
    const M_TRIM_THRESHOLD: c_int = -1;
    const M_MMAP_MAX: c_int = -4;
    // SAFETY: both calls only set allocator tunables.
    unsafe {
        mallopt(M_TRIM_THRESHOLD, c_int::MAX);
        mallopt(M_MMAP_MAX, 0);
    }
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call is forwarded unchanged to `System`, whose blocks come from the C allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract is `System`'s, which returns null or a live block.
        unsafe {
            let block = System.alloc(layout);
            note(block.cast(), 1);
            block
        }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract is `System`'s, which returns null or a live block.
        unsafe {
            let block = System.alloc_zeroed(layout);
            note(block.cast(), 1);
            block
        }
    }

    unsafe fn realloc(&self, old: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's contract is `System`'s, so every block is null or live when it is noted.
        unsafe {
            note(old.cast(), -1);
            let block = System.realloc(old, layout, size);
            note(block.cast(), 1);
            block
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's contract is `System`'s, so every block is null or live when it is noted.
        unsafe {
            note(block.cast(), -1);
            System.dealloc(block, layout);
        }
    }
}
