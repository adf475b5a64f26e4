//! Values of one type that are found by a small handle: large maybe values, and the values of links.
//!
//! A pool owns a value at exactly the handles whose bit in `live` is set. Every other handle below `len` is on the free
//! list.

#![allow(unsafe_code)]

use super::buffer::Buffer;
use crate::base::commit::Commit;
use crate::base::ids::Handle;
use crate::base::word::{WORD, Word, bit, for_each_run, pop};
use crate::base::{copy_into, vec_bytes};
use crate::component::descriptor::Descriptor;
use alloc::vec::Vec;
use core::ptr::NonNull;

pub struct Pool {
    memory: Buffer,
    len: usize,
    free: Vec<Handle>,
    live: Vec<Word>,
    descriptor: Descriptor,
}

impl Pool {
    pub(crate) fn new(descriptor: &Descriptor) -> Pool {
        let memory = Buffer::new(descriptor.layout);
        Pool { memory, len: 0, free: Vec::new(), live: Vec::new(), descriptor: *descriptor }
    }

    #[inline(always)]
    pub(crate) fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    /// How many values there are.
    pub(crate) fn count(&self) -> usize {
        self.len - self.free.len()
    }

    pub(crate) fn contains(&self, handle: Handle) -> bool {
        self.live.get(handle.index() / WORD).is_some_and(|word| word & bit(handle.index()) != 0)
    }

    /// The cell of handle 0.
    #[inline(always)]
    pub(crate) fn head(&self) -> NonNull<u8> {
        self.memory.head()
    }

    /// # Safety
    /// The handle must have been given out by this pool. If the type is zero-sized, the default handle is allowed too.
    #[inline(always)]
    pub(crate) unsafe fn cell(&self, handle: Handle) -> NonNull<u8> {
        // SAFETY: the caller's handle is 0 or below the length, which the capacity covers.
        unsafe { self.memory.cell(handle.index()) }
    }

    /// # Safety
    /// As for `cell`, and `V` must be the pool's type.
    #[inline(always)]
    pub(crate) unsafe fn typed_cell<V>(&self, handle: Handle) -> NonNull<V> {
        debug_assert!(size_of::<V>() == 0 || self.contains(handle));
        // SAFETY: the caller guarantees the type, and a handle within the capacity.
        unsafe { self.head().cast::<V>().add(handle.index()) }
    }

    /// Makes room for `additional` more values. Like a `Vec`, it panics with the pool unchanged if it cannot double.
    #[inline]
    pub(crate) fn make_room(&mut self, additional: usize) {
        let needed = self.len + additional.saturating_sub(self.free.len());
        if needed > self.memory.capacity() {
            self.memory.reserve(needed.max(self.memory.capacity().saturating_mul(2)));
        }
    }

    /// Gives out a handle to a vacant cell. This may move every value.
    ///
    /// # Safety
    /// The caller must write a value there before the cell is read, or the pool is cleared, cloned or dropped.
    #[inline]
    pub(crate) unsafe fn allocate(&mut self) -> Handle {
        let handle = self.free.pop().unwrap_or_else(|| {
            let commit = Commit::begin();
            self.memory.reserve(self.len + 1);
            if self.len == self.live.len() * WORD {
                self.live.push(0);
            }
            self.len += 1;
            let handle = Handle::new(self.len - 1);
            commit.end();
            handle
        });
        self.live[handle.index() / WORD] |= bit(handle.index());
        handle
    }

    /// Frees a handle, and passes the ownership of its value to the caller. The value stays in the returned cell until
    /// the pool next grows or gives out a handle.
    ///
    /// # Safety
    /// The handle must have a value, and must not be used again.
    #[inline]
    pub(crate) unsafe fn release(&mut self, handle: Handle) -> NonNull<u8> {
        debug_assert!(self.contains(handle));
        let commit = Commit::begin();
        self.live[handle.index() / WORD] &= !bit(handle.index());
        self.free.push(handle);
        commit.end();
        // SAFETY: the caller guarantees that the handle is this pool's.
        unsafe { self.cell(handle) }
    }

    /// Moves a value here from another pool, and returns its new handle.
    ///
    /// # Safety
    /// The pools must have the same type. `handle` must have a value in `other`, and must not be used again.
    pub(crate) unsafe fn take_from(&mut self, other: &mut Pool, handle: Handle) -> Handle {
        debug_assert!(self.descriptor.identity() == other.descriptor.identity());
        // SAFETY: the new cell is written at once, with the value that the other pool gives up.
        unsafe {
            let new = self.allocate();
            self.cell(new).copy_from_nonoverlapping(other.release(handle), self.descriptor.layout.size());
            new
        }
    }

    /// Fills this pool, which must have been cleared, with clones of the values of `other` under the same handles. The
    /// memory is reused if the type is the same as before. Panics if there is a value whose type cannot be cloned.
    pub(crate) fn clone_from(&mut self, other: &Pool) {
        assert_eq!(self.len, 0);
        if self.descriptor.identity() != other.descriptor.identity() {
            *self = Pool::new(&other.descriptor);
        }
        self.descriptor = other.descriptor;
        self.memory.reserve(other.len);
        self.live.resize(other.live.len(), 0);
        if other.descriptor.bitwise {
            // SAFETY: both buffers have room for `other.len` cells, and a bitwise type is cloned by copying its bytes.
            unsafe { self.head().copy_from_nonoverlapping(other.head(), other.len * other.descriptor.layout.size()) };
            self.live.copy_from_slice(&other.live);
        } else {
            for_each_run(&other.live, other.len, |first, count| {
                // SAFETY: the run holds values in `other`, which is borrowed so nothing writes them, and is vacant in
                // `self`.
                unsafe { other.descriptor.clone_values(other.memory.cell(first), self.memory.cell(first), count) };
                (first..first + count).for_each(|position| self.live[position / WORD] |= bit(position));
            });
        }
        copy_into(&mut self.free, &other.free);
        self.len = other.len;
    }

    /// Drops every value, even if one of them panics, and keeps the memory.
    pub(crate) fn clear(&mut self) {
        struct ClearOnPanic<'a>(&'a mut Pool);
        impl Drop for ClearOnPanic<'_> {
            fn drop(&mut self) {
                self.0.clear();
            }
        }
        self.len = 0;
        self.free.clear();
        let Some(drop) = self.descriptor.drop else { return self.live.clear() };
        let guard = ClearOnPanic(self);
        while let Some(word) = guard.0.live.last_mut() {
            if *word == 0 {
                guard.0.live.pop();
            } else {
                let position = pop(word) + (guard.0.live.len() - 1) * WORD;
                // SAFETY: the cell holds a value. Its bit is clear now, so a panic cannot drop it again.
                unsafe { drop(guard.0.memory.cell(position), 1) };
            }
        }
        core::mem::forget(guard);
    }

    pub(crate) fn bytes(&self) -> usize {
        self.memory.bytes() + vec_bytes(&self.free) + vec_bytes(&self.live)
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.clear();
    }
}
