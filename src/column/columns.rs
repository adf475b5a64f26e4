//! All the columns of one element type: a dense array of pointers, and the memory behind them.
//!
//! A column has its table's length and capacity, so those are passed in and not stored. The capacity decides where the
//! memory comes from: nowhere if it is 0 or the element is zero-sized, the slab up to `SMALL_ROWS`, and `large` beyond
//! that. Nothing here drops a value. The owner must resize every column to 0 before it drops a `Columns`, or the large
//! ones leak.

#![allow(unsafe_code)]

use super::large;
use super::slab::{SMALL_ROWS, Slab};
use crate::base::ids::{ColumnId, Row};
use crate::base::vec_bytes;
use alloc::{boxed::Box, vec::Vec};
use core::{alloc::Layout, ptr::NonNull};

/// A column's length and capacity, in rows.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub(crate) len: usize,
    pub(crate) capacity: usize,
}

/// A cached address of a column's first cell. It is valid until the columns of its table are relocated.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Head(pub(crate) NonNull<u8>);

// SAFETY: a `Head` is only an address. Dereferencing it takes unsafe code, which must borrow the store.
unsafe impl Send for Head {}
// SAFETY: as above.
unsafe impl Sync for Head {}

pub(crate) struct Columns {
    heads: Vec<NonNull<u8>>,
    element: Layout,
    slab: Option<Box<Slab>>,
}

// SAFETY: a `Columns` owns the memory behind its pointers, and the traits of stored types require `Send + Sync`.
unsafe impl Send for Columns {}
// SAFETY: as above. Writing through a shared `Columns` takes unsafe code, which must rule out races.
unsafe impl Sync for Columns {}

impl Columns {
    pub(crate) fn new(element: Layout) -> Columns {
        Columns { heads: Vec::new(), element, slab: None }
    }

    pub(crate) fn len(&self) -> usize {
        self.heads.len()
    }

    #[inline(always)]
    pub(crate) fn cell_size(&self) -> usize {
        self.element.size()
    }

    /// Adds a column of capacity 0.
    pub(crate) fn push(&mut self) {
        self.heads.push(self.element.dangling_ptr());
    }

    /// The first cell of every column.
    #[inline(always)]
    pub(crate) fn heads(&self) -> &[NonNull<u8>] {
        &self.heads
    }

    /// # Safety
    /// The column must exist.
    #[inline(always)]
    pub(crate) unsafe fn head(&self, column: ColumnId) -> NonNull<u8> {
        debug_assert!(column.index() < self.heads.len());
        // SAFETY: the caller guarantees that the column exists.
        unsafe { *self.heads.get_unchecked(column.index()) }
    }

    /// # Safety
    /// The column must exist, `row` must be within its capacity, and `T` must be the element type.
    #[inline(always)]
    pub(crate) unsafe fn cell<T>(&self, column: ColumnId, row: Row) -> NonNull<T> {
        debug_assert_eq!(Layout::new::<T>(), self.element);
        // SAFETY: the caller keeps the offset inside the column.
        unsafe { self.head(column).cast::<T>().add(row.index()) }
    }

    /// # Safety
    /// The column must exist, and `row` must be within its capacity.
    #[inline(always)]
    pub(crate) unsafe fn erased_cell(&self, column: ColumnId, row: Row) -> NonNull<u8> {
        // SAFETY: the caller keeps the offset inside the column.
        unsafe { self.head(column).add(row.index() * self.element.size()) }
    }

    /// Swaps the memory of two columns.
    ///
    /// # Safety
    /// The columns must have the same capacity, unless the caller also swaps the ids of their tables.
    pub(crate) unsafe fn trade(&mut self, a: ColumnId, b: ColumnId) {
        self.heads.swap(a.index(), b.index());
    }

    /// Swaps the memory of a column with that of a column of another `Columns`.
    ///
    /// # Safety
    /// The columns must have the same element type and the same capacity, which must be above `SMALL_ROWS`.
    pub(crate) unsafe fn trade_with(&mut self, ours: ColumnId, other: &mut Columns, theirs: ColumnId) {
        debug_assert_eq!(self.element, other.element);
        core::mem::swap(&mut self.heads[ours.index()], &mut other.heads[theirs.index()]);
    }

    /// Copies the bytes of the first `len` rows of `from` into the column `to`, starting at its row `start`.
    ///
    /// # Safety
    /// The columns must exist and differ, and both ranges must be within their capacities.
    pub(crate) unsafe fn copy_rows(&mut self, from: ColumnId, len: usize, (to, start): (ColumnId, Row)) {
        debug_assert!(from != to);
        // SAFETY: the caller guarantees that the ranges are in bounds, and in different columns.
        unsafe { self.erased_cell(to, start).copy_from_nonoverlapping(self.head(from), len * self.element.size()) };
    }

    /// Changes a column's capacity, keeping the bytes of its rows. Pointers into the column become invalid.
    ///
    /// # Safety
    /// `old` must be the column's current shape, and `capacity` must be at least its length.
    pub(crate) unsafe fn resize(&mut self, column: ColumnId, old: Shape, capacity: usize) {
        debug_assert!(old.len <= old.capacity && old.len <= capacity);
        if self.element.size() == 0 {
            return;
        }
        let from = self.heads[column.index()];
        self.heads[column.index()] = if old.capacity > SMALL_ROWS && capacity > SMALL_ROWS {
            // SAFETY: by the caller's `old.capacity`, the column came from `large`. Its old pointer is overwritten.
            unsafe { large::reallocate(self.element, from, [old.capacity, capacity, old.len]) }
        } else {
            let to = self.allocate(capacity);
            // SAFETY: the two blocks are distinct, and each has room for `old.len` rows. The caller's `old.capacity`
            // says which allocator the old one came from, and its pointer is overwritten.
            unsafe {
                to.copy_from_nonoverlapping(from, old.len * self.element.size());
                match &mut self.slab {
                    _ if old.capacity > SMALL_ROWS => large::free(self.element, from, old.capacity),
                    Some(slab) if old.capacity > 0 => slab.free(from, old.capacity),
                    _ => {}
                }
            }
            to
        };
    }

    fn allocate(&mut self, capacity: usize) -> NonNull<u8> {
        if capacity == 0 {
            self.element.dangling_ptr()
        } else if capacity <= SMALL_ROWS {
            self.slab().allocate(capacity)
        } else {
            large::allocate(self.element, capacity)
        }
    }

    fn slab(&mut self) -> &mut Slab {
        self.slab.get_or_insert_with(|| Box::new(Slab::new(self.element)))
    }

    /// Shrinks every column to its length, and lays the small ones end to end in one chunk, in order.
    ///
    /// # Safety
    /// `shapes` must yield the current shape of every column, in order.
    pub(crate) unsafe fn repack(&mut self, shapes: impl Iterator<Item = Shape> + Clone) {
        self.heads.shrink_to_fit();
        if self.element.size() == 0 {
            return;
        }
        let old_slab = self.slab.take();
        let small_rows = shapes.clone().map(|shape| shape.len).filter(|&len| len <= SMALL_ROWS).sum();
        if small_rows > 0 {
            self.slab = Some(Box::new(Slab::packed(self.element, small_rows)));
        }
        for (index, shape) in shapes.enumerate() {
            if shape.capacity > SMALL_ROWS {
                // SAFETY: the caller guarantees the shape. The old block is large, so it is not returned to the new
                // slab.
                unsafe { self.resize(ColumnId::new(index), shape, shape.len) };
            } else {
                let to = self.allocate(shape.len);
                // SAFETY: the old slab is still alive, and both blocks hold `shape.len` rows.
                unsafe { to.copy_from_nonoverlapping(self.heads[index], shape.len * self.element.size()) };
                self.heads[index] = to;
            }
        }
        drop(old_slab);
    }

    /// Removes a column, which must have capacity 0 or its memory leaks. The last column takes its id.
    ///
    /// # Safety
    /// The caller must update or discard every stored column id that this changes.
    pub(crate) unsafe fn swap_remove(&mut self, column: ColumnId) {
        self.heads.swap_remove(column.index());
    }

    /// Removes the columns whose flag is false, which must have capacity 0. The rest are renumbered in order.
    ///
    /// # Safety
    /// The caller must update or discard every stored column id that this changes.
    pub(crate) unsafe fn retain(&mut self, keep: impl Iterator<Item = bool>) {
        retain_flagged(&mut self.heads, keep);
    }

    pub(crate) fn bytes(&self, shapes: impl Iterator<Item = Shape>) -> usize {
        let large = shapes.filter(|shape| shape.capacity > SMALL_ROWS && self.element.size() > 0);
        let large: usize = large.map(|shape| shape.capacity * self.element.size() + large::padding(self.element)).sum();
        large + vec_bytes(&self.heads) + self.slab.as_ref().map_or(0, |slab| slab.bytes())
    }
}

/// Keeps the items whose flag is true.
pub(crate) fn retain_flagged<T>(items: &mut Vec<T>, mut keep: impl Iterator<Item = bool>) {
    items.retain(|_| keep.next().expect("one flag for each item"));
}
