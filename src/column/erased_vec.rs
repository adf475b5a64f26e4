//! A type-erased vector, for values that a restore is moving into or out of the tables.
//!
//! It owns exactly the values below its length.

#![allow(unsafe_code)]

use super::buffer::Buffer;
use crate::component::descriptor::Descriptor;
use alloc::vec::Vec;
use core::{mem, ptr::NonNull};

pub(crate) struct ErasedVec {
    descriptor: Descriptor,
    memory: Buffer,
    len: usize,
}

impl ErasedVec {
    fn new(descriptor: &Descriptor) -> ErasedVec {
        ErasedVec { descriptor: *descriptor, memory: Buffer::new(descriptor.layout), len: 0 }
    }

    /// The vector at `position` in `list`, set up for a type. The list grows as needed. A vector that already has that
    /// type keeps its contents. One of another type is replaced, and must be empty.
    pub(crate) fn at<'a>(list: &'a mut Vec<ErasedVec>, position: usize, descriptor: &Descriptor) -> &'a mut ErasedVec {
        list.resize_with(list.len().max(position + 1), || ErasedVec::new(descriptor));
        let values = &mut list[position];
        if values.descriptor.identity() == descriptor.identity() {
            values.descriptor = *descriptor;
        } else {
            assert_eq!(values.len(), 0);
            *values = ErasedVec::new(descriptor);
        }
        values
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// A pointer to the values `first..first + count`. Panics if they are out of bounds.
    #[inline]
    pub(crate) fn values(&self, first: usize, count: usize) -> NonNull<u8> {
        assert!(first + count <= self.len);
        // SAFETY: the assertion keeps `first` within the length, which the capacity covers.
        unsafe { self.memory.cell(first) }
    }

    /// Reserves room for `count` more values, and returns the first free cell.
    #[inline]
    fn reserve(&mut self, count: usize) -> NonNull<u8> {
        self.memory.reserve(self.len + count);
        self.values(self.len, 0)
    }

    /// Appends `count` values by copying their bytes.
    ///
    /// # Safety
    /// `from` must point at `count` cells of this type, outside the vector. Unless the type is bitwise, each must hold
    /// a value that its owner gives up.
    #[inline]
    pub(crate) unsafe fn push_bytes(&mut self, from: NonNull<u8>, count: usize) {
        // SAFETY: `reserve` makes room for the cells, and the caller guarantees that `from` is valid and disjoint.
        unsafe { self.reserve(count).copy_from_nonoverlapping(from, count * self.descriptor.layout.size()) };
        self.len += count;
    }

    /// Appends clones of `count` values, or none of them if one panics. Panics if the type cannot be cloned.
    ///
    /// # Safety
    /// `from` must point at `count` cells of this type, outside the vector. Unless the type is bitwise, each must hold
    /// a value.
    #[inline]
    pub(crate) unsafe fn push_clones(&mut self, from: NonNull<u8>, count: usize) {
        // SAFETY: the caller guarantees that `from` holds the values. The reserved cells are vacant, and the length
        // covers them only after they are filled.
        unsafe {
            if self.descriptor.bitwise {
                return self.push_bytes(from, count);
            }
            let to = self.reserve(count);
            self.descriptor.clone_values(from, to, count);
        }
        self.len += count;
    }

    /// Empties the vector without dropping its values, which have been moved elsewhere.
    pub(crate) fn forget(&mut self) {
        self.len = 0;
    }

    /// Drops every value, even if one of them panics, and keeps the memory.
    pub(crate) fn clear(&mut self) {
        let (first, len) = (self.values(0, 0), mem::take(&mut self.len));
        if let Some(drop) = self.descriptor.drop {
            // SAFETY: the vector owned these `len` values, and its length is now 0, so none is dropped again.
            unsafe { drop(first, len) };
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.memory.bytes()
    }
}

impl Drop for ErasedVec {
    fn drop(&mut self) {
        self.clear();
    }
}
