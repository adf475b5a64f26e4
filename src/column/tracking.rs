//! All the ticks of one tracked component: when each value was added, written, and last put back by a rewind.
//!
//! A rewind gives a value its old added and changed ticks, which is what readers that rewind must see. The third tick
//! is for all other readers. It has no summaries of its own, but raises those of the other two.

#![allow(unsafe_code)]

use super::columns::{Columns, Shape};
use super::ticks::Ticks;
use crate::base::ids::{ColumnId, Row};
use crate::base::tick::Tick;
use alloc::boxed::Box;
use core::{alloc::Layout, ops::Range, ptr::NonNull};

pub(crate) struct Tracking {
    pub(crate) added: Ticks,
    pub(crate) changed: Ticks,
    /// `None` until a rewind has altered a value. Then every cell of the capacity is initialised. A new value keeps
    /// whatever its cell had, which is no later than its added tick and so changes nothing.
    rewound: Option<Box<Columns>>,
}

impl Tracking {
    pub(crate) fn new() -> Tracking {
        Tracking { added: Ticks::new(), changed: Ticks::new(), rewound: None }
    }

    #[inline(always)]
    pub(crate) fn both(&mut self) -> [&mut Ticks; 2] {
        [&mut self.added, &mut self.changed]
    }

    /// The first of a column's rewound ticks, if there are any.
    ///
    /// # Safety
    /// The column must exist.
    #[inline(always)]
    pub(crate) unsafe fn rewound(&self, column: ColumnId) -> Option<NonNull<Tick>> {
        // SAFETY: passed on from the caller.
        self.rewound.as_ref().map(|rewound| unsafe { rewound.head(column).cast() })
    }

    /// Makes room for rewound ticks, unless there is.
    ///
    /// # Safety
    /// `capacities` must give the capacity of each column.
    pub(crate) unsafe fn prepare_to_rewind(&mut self, capacities: impl Iterator<Item = usize>) {
        self.rewound.get_or_insert_with(|| {
            let mut rewound = Box::new(Columns::new(Layout::new::<Tick>()));
            for (column, capacity) in capacities.enumerate() {
                rewound.push();
                // SAFETY: the column is new.
                unsafe { resize_zeroed(&mut rewound, ColumnId::new(column), Shape { len: 0, capacity: 0 }, capacity) };
            }
            rewound
        });
    }

    /// Gives some rows a rewound tick. Panics unless there is room for those.
    ///
    /// # Safety
    /// The column must exist, and have room for the rows.
    #[inline]
    pub(crate) unsafe fn set_rewound(&mut self, column: ColumnId, rows: Range<usize>, tick: Tick) {
        // SAFETY: the rows are within the capacity, all of which is initialised, and `self` is borrowed mutably.
        unsafe {
            let head = self.rewound(column).expect("`prepare_to_rewind` has been called");
            NonNull::slice_from_raw_parts(head, rows.end).as_mut()[rows.clone()].fill(tick);
        }
        self.both().into_iter().for_each(|ticks| ticks.raise_rows(column, rows.clone(), tick));
    }

    /// Copies the ticks of one value.
    ///
    /// # Safety
    /// Both cells must exist, and the first must have held a value until now.
    #[inline(always)]
    pub(crate) unsafe fn copy(&mut self, from: (ColumnId, Row), to: (ColumnId, Row)) {
        // SAFETY: passed on from the caller.
        unsafe {
            for ticks in self.both() {
                ticks.set(to.0, to.1, ticks.get(from.0, from.1));
            }
            if let Some(rewound) = &self.rewound {
                core::hint::cold_path();
                let tick = rewound.cell::<Tick>(from.0, from.1).read();
                rewound.cell(to.0, to.1).write(tick);
                self.both().into_iter().for_each(|ticks| ticks.raise(to.0, to.1, tick));
            }
        }
    }

    pub(crate) fn push(&mut self) {
        self.both().into_iter().for_each(Ticks::push);
        self.rewound.iter_mut().for_each(|rewound| rewound.push());
    }

    /// # Safety
    /// As for `Columns::trade`.
    pub(crate) unsafe fn trade(&mut self, a: ColumnId, b: ColumnId) {
        // SAFETY: passed on from the caller.
        unsafe {
            self.both().into_iter().for_each(|ticks| ticks.trade(a, b));
            self.rewound.iter_mut().for_each(|rewound| rewound.trade(a, b));
        }
    }

    /// # Safety
    /// As for `Columns::copy_rows`.
    pub(crate) unsafe fn copy_rows(&mut self, from: ColumnId, len: usize, to: (ColumnId, Row)) {
        // SAFETY: passed on from the caller.
        unsafe {
            self.both().into_iter().for_each(|ticks| ticks.copy_rows(from, len, to));
            self.rewound.iter_mut().for_each(|rewound| rewound.copy_rows(from, len, to));
        }
    }

    /// # Safety
    /// As for `Columns::resize`.
    pub(crate) unsafe fn resize(&mut self, column: ColumnId, old: Shape, capacity: usize) {
        // SAFETY: passed on from the caller.
        unsafe {
            self.both().into_iter().for_each(|ticks| ticks.resize(column, old, capacity));
            self.rewound.iter_mut().for_each(|rewound| resize_zeroed(rewound, column, old, capacity));
        }
    }

    /// # Safety
    /// As for `Columns::repack`.
    pub(crate) unsafe fn repack(&mut self, shapes: impl Iterator<Item = Shape> + Clone) {
        // SAFETY: passed on from the caller.
        unsafe {
            self.both().into_iter().for_each(|ticks| ticks.repack(shapes.clone()));
            self.rewound.iter_mut().for_each(|rewound| rewound.repack(shapes.clone()));
        }
    }

    /// # Safety
    /// As for `Columns::swap_remove`.
    pub(crate) unsafe fn swap_remove(&mut self, column: ColumnId) {
        // SAFETY: passed on from the caller.
        unsafe {
            self.both().into_iter().for_each(|ticks| ticks.swap_remove(column));
            self.rewound.iter_mut().for_each(|rewound| rewound.swap_remove(column));
        }
    }

    /// # Safety
    /// As for `Columns::retain`.
    pub(crate) unsafe fn retain(&mut self, keep: impl Iterator<Item = bool> + Clone) {
        // SAFETY: passed on from the caller.
        unsafe {
            self.both().into_iter().for_each(|ticks| ticks.retain(keep.clone()));
            self.rewound.iter_mut().for_each(|rewound| rewound.retain(keep.clone()));
        }
    }

    pub(crate) fn bytes(&self, shapes: impl Iterator<Item = Shape> + Clone) -> usize {
        let rewound = self.rewound.as_ref().map_or(0, |rewound| size_of::<Columns>() + rewound.bytes(shapes.clone()));
        size_of::<Tracking>() + self.added.bytes(shapes.clone()) + self.changed.bytes(shapes) + rewound
    }
}

/// Resizes a column of ticks, and gives the default tick to the rows past its length.
///
/// # Safety
/// As for `Columns::resize`.
unsafe fn resize_zeroed(ticks: &mut Columns, column: ColumnId, old: Shape, capacity: usize) {
    // SAFETY: passed on from the caller, and those rows are within the new capacity.
    unsafe {
        ticks.resize(column, old, capacity);
        ticks.head(column).cast::<Tick>().add(old.len).write_bytes(0, capacity - old.len);
    }
}
