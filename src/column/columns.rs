//! All the columns of one element type: a dense array of pointers, and the memory behind them.
//!
//! A column's length and capacity are its table's, so they are passed in and not stored. The capacity says where the
//! memory is from: nowhere if it is 0 or the element has no size, the slab up to `SMALL_ROWS`, and `large`
//! beyond. Values are never dropped here, and the owner sets each capacity to 0 before it drops this.

#![allow(unsafe_code)]

use super::large;
use super::slab::{SMALL_ROWS, Slab};
use crate::base::ids::{ColumnId, Row};
use crate::base::vec_bytes;
use alloc::{boxed::Box, vec::Vec};
use core::{alloc::Layout, ptr::NonNull};

/// The rows of a column that are in use, and those that it has room for.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub(crate) len: usize,
    pub(crate) capacity: usize,
}

/// A copy of a column's address, which spares a lookup. It is good until its table's columns are relocated.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Head(pub(crate) NonNull<u8>);

// SAFETY: it is only an address. Following it is an unsafe operation whose caller borrows the store.
unsafe impl Send for Head {}
// SAFETY: as above.
unsafe impl Sync for Head {}

pub(crate) struct Columns {
    heads: Vec<NonNull<u8>>,
    element: Layout,
    slab: Option<Box<Slab>>,
}

// SAFETY: the pointers are to memory that this owns, and only `Send + Sync` types are stored in it.
unsafe impl Send for Columns {}
// SAFETY: as above. A write through a shared `Columns` is an unsafe operation whose caller rules out races.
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
    /// The column exists.
    #[inline(always)]
    pub(crate) unsafe fn head(&self, column: ColumnId) -> NonNull<u8> {
        debug_assert!(column.index() < self.heads.len());
        // SAFETY: the caller says so.
        unsafe { *self.heads.get_unchecked(column.index()) }
    }

    /// # Safety
    /// The column exists, `row` is within its capacity, and `T` is the element type.
    #[inline(always)]
    pub(crate) unsafe fn cell<T>(&self, column: ColumnId, row: Row) -> NonNull<T> {
        debug_assert_eq!(Layout::new::<T>(), self.element);
        // SAFETY: the caller keeps the offset inside the column.
        unsafe { self.head(column).cast::<T>().add(row.index()) }
    }

    /// # Safety
    /// The column exists, and `row` is within its capacity.
    #[inline(always)]
    pub(crate) unsafe fn erased_cell(&self, column: ColumnId, row: Row) -> NonNull<u8> {
        // SAFETY: the caller keeps the offset inside the column.
        unsafe { self.head(column).add(row.index() * self.element.size()) }
    }

    /// Gives each of two columns the memory of the other.
    ///
    /// # Safety
    /// They have the same capacity, or their tables trade ids as well.
    pub(crate) unsafe fn trade(&mut self, a: ColumnId, b: ColumnId) {
        self.heads.swap(a.index(), b.index());
    }

    /// `trade`, with a column of another set.
    ///
    /// # Safety
    /// They have the same element and the same capacity, which is too large for a slab.
    pub(crate) unsafe fn trade_with(&mut self, ours: ColumnId, other: &mut Columns, theirs: ColumnId) {
        debug_assert_eq!(self.element, other.element);
        core::mem::swap(&mut self.heads[ours.index()], &mut other.heads[theirs.index()]);
    }

    /// Copies the bytes of a column's first `len` rows into another column.
    ///
    /// # Safety
    /// The columns exist and differ, and both ranges are within their capacities.
    pub(crate) unsafe fn copy_rows(&mut self, from: ColumnId, len: usize, (to, start): (ColumnId, Row)) {
        debug_assert!(from != to);
        // SAFETY: passed on from the caller.
        unsafe { self.erased_cell(to, start).copy_from_nonoverlapping(self.head(from), len * self.element.size()) };
    }

    /// Gives a column a new capacity, and keeps the bytes of its rows.
    ///
    /// # Safety
    /// `old` is the column's shape, and `capacity` is at least its length.
    pub(crate) unsafe fn resize(&mut self, column: ColumnId, old: Shape, capacity: usize) {
        debug_assert!(old.len <= old.capacity && old.len <= capacity);
        if self.element.size() == 0 {
            return;
        }
        let from = self.heads[column.index()];
        self.heads[column.index()] = if old.capacity > SMALL_ROWS && capacity > SMALL_ROWS {
            // SAFETY: a column of that capacity is a large one, and the head that named it is replaced.
            unsafe { large::reallocate(self.element, from, [old.capacity, capacity, old.len]) }
        } else {
            let to = self.obtain(capacity);
            // SAFETY: the two blocks are distinct, and each holds `old.len` rows. The old one came from where its
            // capacity says, and the head that named it is replaced.
            unsafe {
                to.copy_from_nonoverlapping(from, old.len * self.element.size());
                match &mut self.slab {
                    _ if old.capacity > SMALL_ROWS => large::free(self.element, from, old.capacity),
                    Some(slab) if old.capacity > 0 => slab.give_back(from, old.capacity),
                    _ => {}
                }
            }
            to
        };
    }

    fn obtain(&mut self, capacity: usize) -> NonNull<u8> {
        if capacity == 0 {
            self.element.dangling_ptr()
        } else if capacity <= SMALL_ROWS {
            self.slab().take(capacity)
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
    /// `shapes` gives the shape of each column.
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
                // SAFETY: the caller gives the shape. The old block is large, so the new slab is not given it.
                unsafe { self.resize(ColumnId::new(index), shape, shape.len) };
            } else {
                let to = self.obtain(shape.len);
                // SAFETY: the old slab is still alive, and both blocks hold `shape.len` rows.
                unsafe { to.copy_from_nonoverlapping(self.heads[index], shape.len * self.element.size()) };
                self.heads[index] = to;
            }
        }
        drop(old_slab);
    }

    /// Forgets a column of capacity 0. The last one takes its id.
    ///
    /// # Safety
    /// No column id from before is used again, unless it has stayed the same.
    pub(crate) unsafe fn swap_remove(&mut self, column: ColumnId) {
        self.heads.swap_remove(column.index());
    }

    /// Forgets the columns whose flag is false, which have capacity 0. The rest close ranks.
    ///
    /// # Safety
    /// No column id from before is used again, unless it has stayed the same.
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
