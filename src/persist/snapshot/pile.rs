//! Values of one type outside the tables: in a snapshot, on their way into a world, or on their way out.
//!
//! A pile is a growable array without gaps, in the memory of one column. It owns the values below its length.

#![allow(unsafe_code)]

use crate::base::ids::{ColumnId, Row};
use crate::column::columns::{Columns, Shape};
use crate::component::descriptor::Descriptor;
use alloc::vec::Vec;
use core::{mem, ptr::NonNull};

const ONLY: ColumnId = ColumnId::new(0);

pub(super) struct Pile {
    descriptor: Descriptor,
    memory: Columns,
    shape: Shape,
}

impl Pile {
    fn new(descriptor: &Descriptor) -> Pile {
        let mut memory = Columns::new(descriptor.layout);
        memory.push();
        Pile { descriptor: *descriptor, memory, shape: Shape { len: 0, capacity: 0 } }
    }

    /// The empty pile at a position of a list, for a type. It keeps its memory if it was for that type before.
    pub(super) fn at<'a>(list: &'a mut Vec<Pile>, position: usize, descriptor: &Descriptor) -> &'a mut Pile {
        list.resize_with(list.len().max(position + 1), || Pile::new(descriptor));
        let pile = &mut list[position];
        debug_assert_eq!(pile.len(), 0);
        if pile.descriptor.value_type == descriptor.value_type {
            pile.descriptor = *descriptor;
        } else {
            *pile = Pile::new(descriptor);
        }
        pile
    }

    pub(super) fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    pub(super) fn len(&self) -> usize {
        self.shape.len
    }

    /// The first of `count` values. Panics unless the pile has them.
    #[inline]
    pub(super) fn values(&self, first: usize, count: usize) -> NonNull<u8> {
        assert!(first + count <= self.shape.len);
        // SAFETY: the column exists, and the position is within it.
        unsafe { self.memory.erased_cell(ONLY, Row::new(first)) }
    }

    /// The end of the pile, with room for `count` more values.
    #[inline]
    fn room(&mut self, count: usize) -> NonNull<u8> {
        if self.shape.capacity - self.shape.len < count {
            self.set_capacity((self.shape.len + count).max(self.shape.capacity.saturating_mul(2)));
        }
        self.values(self.shape.len, 0)
    }

    #[cold]
    fn set_capacity(&mut self, capacity: usize) {
        assert!(self.shape.len <= capacity);
        // SAFETY: this is the column's shape, and its values fit.
        unsafe { self.memory.resize(ONLY, self.shape, capacity) };
        self.shape.capacity = capacity;
    }

    /// Adds the bytes of `count` cells.
    ///
    /// # Safety
    /// `from` points at so many cells of this type, outside the pile. Either the type is bitwise, or each cell holds a
    /// value that its owner now gives up.
    #[inline]
    pub(super) unsafe fn push_bytes(&mut self, from: NonNull<u8>, count: usize) {
        // SAFETY: there is room for the cells, and the caller vouches for where they come from.
        unsafe { self.room(count).copy_from_nonoverlapping(from, count * self.descriptor.layout.size()) };
        self.shape.len += count;
    }

    /// Adds clones of `count` values, or none if one panics. The type can be cloned.
    ///
    /// # Safety
    /// `from` points at so many cells of this type, outside the pile. Each holds a value, unless the type is bitwise.
    #[inline]
    pub(super) unsafe fn push_clones(&mut self, from: NonNull<u8>, count: usize) {
        // SAFETY: passed on from the caller. `room` is vacant, and the length covers it only once it is filled.
        unsafe {
            if self.descriptor.bitwise {
                return self.push_bytes(from, count);
            }
            let clone = self.descriptor.clone.expect("the caller has checked that the type can be cloned");
            clone(from, self.room(count), count);
        }
        self.shape.len += count;
    }

    /// Adds clones of the first `count` values of another pile of the same type.
    pub(super) fn push_from(&mut self, other: &Pile, count: usize) {
        assert!(self.descriptor.value_type == other.descriptor.value_type && !other.descriptor.bitwise);
        if count > 0 {
            // SAFETY: the other pile holds so many values of this type.
            unsafe { self.push_clones(other.values(0, count), count) };
        }
    }

    /// Empties the pile, for values that have found a new owner.
    pub(super) fn forget(&mut self) {
        self.shape.len = 0;
    }

    /// Drops every value, even if one of them panics, and keeps the memory.
    pub(super) fn clear(&mut self) {
        let (first, len) = (self.values(0, 0), mem::take(&mut self.shape.len));
        if let Some(drop) = self.descriptor.drop {
            // SAFETY: the pile owned so many values, and has just given them up.
            unsafe { drop(first, len) };
        }
    }
}

impl Drop for Pile {
    fn drop(&mut self) {
        /// Frees the memory, even if a value's `Drop` panics.
        struct Free<'a>(&'a mut Pile);
        impl Drop for Free<'_> {
            fn drop(&mut self) {
                self.0.set_capacity(0);
            }
        }
        Free(self).0.clear();
    }
}
