//! Values of one type that are found by a small handle: large maybe values, and the values of links.
//!
//! A pool owns a value exactly at the handles whose bit is set. Every other handle below its length is on the free list.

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

    /// The cell of the first handle.
    #[inline(always)]
    pub(crate) fn head(&self) -> NonNull<u8> {
        self.memory.head()
    }

    /// # Safety
    /// The handle is one of this pool's, or else the type has no size.
    #[inline(always)]
    pub(crate) unsafe fn cell(&self, handle: Handle) -> NonNull<u8> {
        // SAFETY: a handle is below the length, which the capacity covers.
        unsafe { self.memory.cell(handle.index()) }
    }

    /// [`cell`](Pool::cell), for a pool of `V`s.
    #[inline(always)]
    pub(crate) unsafe fn typed_cell<V>(&self, handle: Handle) -> NonNull<V> {
        debug_assert!(size_of::<V>() == 0 || self.contains(handle));
        // SAFETY: as in `cell`.
        unsafe { self.head().cast::<V>().add(handle.index()) }
    }

    /// Makes room for `additional` more values. As a `Vec` does, it panics, unchanged, if it cannot double.
    #[inline]
    pub(crate) fn make_room(&mut self, additional: usize) {
        let needed = self.len + additional.saturating_sub(self.free.len());
        if needed > self.memory.capacity() {
            self.memory.reserve(needed.max(self.memory.capacity().saturating_mul(2)));
        }
    }

    /// Gives out a handle. This may move every value.
    ///
    /// # Safety
    /// The caller writes a value there before one is read or dropped.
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

    /// Gives up a value, which stays in the cell that is returned until the next handle is given out.
    ///
    /// # Safety
    /// The handle has a value, and is not used again.
    #[inline]
    pub(crate) unsafe fn release(&mut self, handle: Handle) -> NonNull<u8> {
        debug_assert!(self.contains(handle));
        let commit = Commit::begin();
        self.live[handle.index() / WORD] &= !bit(handle.index());
        self.free.push(handle);
        commit.end();
        // SAFETY: passed on from the caller.
        unsafe { self.cell(handle) }
    }

    /// Moves a value here from another pool, and returns its new handle.
    ///
    /// # Safety
    /// As for `release` on the other pool, which is of the same type.
    pub(crate) unsafe fn take_from(&mut self, other: &mut Pool, handle: Handle) -> Handle {
        debug_assert!(self.descriptor.identity() == other.descriptor.identity());
        // SAFETY: the new cell is written at once, with the value that the other pool gives up.
        unsafe {
            let new = self.allocate();
            self.cell(new).copy_from_nonoverlapping(other.release(handle), self.descriptor.layout.size());
            new
        }
    }

    /// Fills a pool that has been cleared with clones of another's values, under the same handles. It keeps its memory if
    /// it was for that type before. Panics if there is a value that cannot be cloned.
    pub(crate) fn clone_from(&mut self, other: &Pool) {
        assert_eq!(self.len, 0);
        if self.descriptor.identity() != other.descriptor.identity() {
            *self = Pool::new(&other.descriptor);
        }
        self.descriptor = other.descriptor;
        self.memory.reserve(other.len);
        self.live.resize(other.live.len(), 0);
        if other.descriptor.bitwise {
            // SAFETY: both buffers have room for so many cells, and the bytes of such a value are a clone of it.
            unsafe { self.head().copy_from_nonoverlapping(other.head(), other.len * other.descriptor.layout.size()) };
            self.live.copy_from_slice(&other.live);
        } else {
            for_each_run(&other.live, other.len, |first, count| {
                // SAFETY: the run holds values there, and is vacant here. Nobody writes while `other` is borrowed.
                unsafe { other.descriptor.clone_values(other.memory.cell(first), self.memory.cell(first), count) };
                (first..first + count).for_each(|position| self.live[position / WORD] |= bit(position));
            });
        }
        copy_into(&mut self.free, &other.free);
        self.len = other.len;
    }

    /// Drops every value, even if one of them panics, and keeps the memory.
    pub(crate) fn clear(&mut self) {
        struct Rest<'a>(&'a mut Pool);
        impl Drop for Rest<'_> {
            fn drop(&mut self) {
                self.0.clear();
            }
        }
        self.len = 0;
        self.free.clear();
        let Some(drop) = self.descriptor.drop else { return self.live.clear() };
        let rest = Rest(self);
        while let Some(word) = rest.0.live.last_mut() {
            if *word == 0 {
                rest.0.live.pop();
            } else {
                let position = pop(word) + (rest.0.live.len() - 1) * WORD;
                // SAFETY: the cell holds a value. Its bit is clear now, so a panic cannot drop it again.
                unsafe { drop(rest.0.memory.cell(position), 1) };
            }
        }
        core::mem::forget(rest);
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
