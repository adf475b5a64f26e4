//! Values of one type outside the tables: on their way into a world, or on their way out.
//!
//! A pile is a growable array without gaps. It owns the values below its length.

#![allow(unsafe_code)]

use super::buffer::Buffer;
use crate::component::descriptor::Descriptor;
use alloc::vec::Vec;
use core::{mem, ptr::NonNull};

pub(crate) struct Pile {
    descriptor: Descriptor,
    memory: Buffer,
    len: usize,
}

impl Pile {
    fn new(descriptor: &Descriptor) -> Pile {
        Pile { descriptor: *descriptor, memory: Buffer::new(descriptor.layout), len: 0 }
    }

    /// The pile at a position of a list, for a type. It stays as it is if it was for that type, and must otherwise be
    /// empty.
    pub(crate) fn at<'a>(list: &'a mut Vec<Pile>, position: usize, descriptor: &Descriptor) -> &'a mut Pile {
        list.resize_with(list.len().max(position + 1), || Pile::new(descriptor));
        let pile = &mut list[position];
        if pile.descriptor.identity() == descriptor.identity() {
            pile.descriptor = *descriptor;
        } else {
            assert_eq!(pile.len(), 0);
            *pile = Pile::new(descriptor);
        }
        pile
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// The first of `count` values. Panics unless the pile has them.
    #[inline]
    pub(crate) fn values(&self, first: usize, count: usize) -> NonNull<u8> {
        assert!(first + count <= self.len);
        // SAFETY: the position is within the length.
        unsafe { self.memory.cell(first) }
    }

    /// The end of the pile, with room for `count` more values.
    #[inline]
    fn room(&mut self, count: usize) -> NonNull<u8> {
        self.memory.reserve(self.len + count);
        self.values(self.len, 0)
    }

    /// Adds the bytes of `count` cells.
    ///
    /// # Safety
    /// `from` points at so many cells of this type, outside the pile. Either the type is bitwise, or each cell holds a
    /// value that its owner now gives up.
    #[inline]
    pub(crate) unsafe fn push_bytes(&mut self, from: NonNull<u8>, count: usize) {
        // SAFETY: there is room for the cells, and the caller vouches for where they come from.
        unsafe { self.room(count).copy_from_nonoverlapping(from, count * self.descriptor.layout.size()) };
        self.len += count;
    }

    /// Adds clones of `count` values, or none if one panics. The type can be cloned.
    ///
    /// # Safety
    /// `from` points at so many cells of this type, outside the pile. Each holds a value, unless the type is bitwise.
    #[inline]
    pub(crate) unsafe fn push_clones(&mut self, from: NonNull<u8>, count: usize) {
        // SAFETY: passed on from the caller. `room` is vacant, and the length covers it only once it is filled.
        unsafe {
            if self.descriptor.bitwise {
                return self.push_bytes(from, count);
            }
            let room = self.room(count);
            self.descriptor.clone_values(from, room, count);
        }
        self.len += count;
    }

    /// Empties the pile, for values that have found a new owner.
    pub(crate) fn forget(&mut self) {
        self.len = 0;
    }

    /// Drops every value, even if one of them panics, and keeps the memory.
    pub(crate) fn clear(&mut self) {
        let (first, len) = (self.values(0, 0), mem::take(&mut self.len));
        if let Some(drop) = self.descriptor.drop {
            // SAFETY: the pile owned so many values, and has just given them up.
            unsafe { drop(first, len) };
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.memory.bytes()
    }
}

impl Drop for Pile {
    fn drop(&mut self) {
        self.clear();
    }
}
