//! A growable allocation of type-erased cells. It never drops a value: its owner tracks which cells hold one.

#![allow(unsafe_code)]

use super::slab::{allocate, array, reallocate};
use alloc::alloc::dealloc;
use core::{alloc::Layout, ptr::NonNull};

pub(super) struct Buffer {
    head: NonNull<u8>,
    element: Layout,
    capacity: usize,
}

// SAFETY: the buffer owns its allocation, and the traits of stored types require `Send + Sync`.
unsafe impl Send for Buffer {}
// SAFETY: as above. Writing through a shared `Buffer` takes unsafe code, which must rule out races.
unsafe impl Sync for Buffer {}

impl Buffer {
    pub(super) fn new(element: Layout) -> Buffer {
        Buffer { head: element.dangling_ptr(), element, capacity: 0 }
    }

    #[inline(always)]
    pub(super) fn head(&self) -> NonNull<u8> {
        self.head
    }

    #[inline(always)]
    pub(super) fn capacity(&self) -> usize {
        self.capacity
    }

    /// # Safety
    /// `position` must be at most the capacity.
    #[inline(always)]
    pub(super) unsafe fn cell(&self, position: usize) -> NonNull<u8> {
        debug_assert!(position <= self.capacity);
        // SAFETY: the caller keeps the offset inside the allocation.
        unsafe { self.head.add(position * self.element.size()) }
    }

    /// Grows the capacity to at least `cells`, keeping the contents. Panics, with the buffer unchanged, if that would
    /// exceed the address space.
    #[inline]
    pub(super) fn reserve(&mut self, cells: usize) {
        if cells > self.capacity {
            self.grow(cells);
        }
    }

    #[cold]
    fn grow(&mut self, cells: usize) {
        // If doubling would exceed the address space, a smaller step may still fit.
        let most = isize::MAX as usize / self.element.size().max(1);
        let step = if self.capacity <= most / 2 { self.capacity } else { (most - self.capacity) / 8 };
        let capacity = cells.max(self.capacity + step);
        let layout = array(self.element, capacity);
        if self.bytes() > 0 {
            // SAFETY: the last `grow` allocated `head` with the old capacity's layout, and the new layout is larger.
            self.head = unsafe { reallocate(self.head, array(self.element, self.capacity), layout) };
        } else if layout.size() > 0 {
            self.head = allocate(layout);
        }
        self.capacity = capacity;
    }

    pub(super) fn bytes(&self) -> usize {
        self.capacity * self.element.size()
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if self.bytes() > 0 {
            // SAFETY: `grow` allocated it with this layout.
            unsafe { dealloc(self.head.as_ptr(), array(self.element, self.capacity)) };
        }
    }
}
