//! The ticks of one kind, added or changed, of one tracked component.
//!
//! A row's tick is initialised exactly where the row holds a value. Each block of `WORD` rows, each column and the
//! whole component has a summary that is no earlier than any tick below it.

#![allow(unsafe_code)]

use super::columns::{Columns, Shape, retain_flagged};
use crate::base::history::History;
use crate::base::ids::{ColumnId, Row};
use crate::base::tick::{Summary, Tick};
use crate::base::vec_bytes;
use crate::base::word::WORD;
use alloc::{boxed::Box, vec::Vec};
use core::{alloc::Layout, mem::MaybeUninit, ops::Range, ptr::NonNull, slice};

pub(crate) struct Ticks {
    pub(crate) rows: Columns,
    pub(crate) columns: Vec<Summaries>,
    pub(crate) all: Summary,
}

#[derive(Default)]
pub(crate) struct Summaries {
    pub(crate) column: Summary,
    /// Empty if the column is one block, which then shares the column's summary.
    blocks: Box<[Summary]>,
    /// Only changed ticks have one.
    pub(crate) history: Option<Box<History>>,
}

impl Summaries {
    #[inline(always)]
    pub(crate) fn blocks(&self) -> &[Summary] {
        if self.blocks.is_empty() { slice::from_ref(&self.column) } else { &self.blocks }
    }

    #[inline(always)]
    fn raise(&mut self, row: Row, tick: Tick) {
        self.column.raise_mut(tick);
        if let Some(block) = self.blocks.get_mut(row.index() / WORD) {
            block.raise_mut(tick);
        }
    }

    fn resize(&mut self, capacity: usize) {
        let count = if capacity > WORD { capacity.div_ceil(WORD) } else { 0 };
        let old = |block| self.blocks().get(block).map(Summary::get).unwrap_or_default();
        self.blocks = (0..count).map(old).map(Summary::new).collect();
    }
}

impl Ticks {
    pub(crate) fn new() -> Ticks {
        Ticks { rows: Columns::new(Layout::new::<Tick>()), columns: Vec::new(), all: Summary::default() }
    }

    pub(crate) fn push(&mut self) {
        self.rows.push();
        self.columns.push(Summaries::default());
    }

    /// Raises every summary above a row.
    #[inline(always)]
    pub(crate) fn raise(&mut self, column: ColumnId, row: Row, tick: Tick) {
        self.all.raise_mut(tick);
        self.columns[column.index()].raise(row, tick);
    }

    /// Copies a row's tick to another. The summary of the whole component covers it already.
    ///
    /// # Safety
    /// Both cells exist, and the first has held a value until now.
    #[inline(always)]
    pub(super) unsafe fn copy(&mut self, from: (ColumnId, Row), (column, row): (ColumnId, Row)) {
        debug_assert!(column.index() < self.columns.len());
        // SAFETY: passed on from the caller, and `self` is borrowed mutably.
        unsafe {
            let tick = self.get(from.0, from.1);
            self.rows.cell(column, row).write(tick);
            self.columns.get_unchecked_mut(column.index()).raise(row, tick);
        }
    }

    /// # Safety
    /// The column exists, and `row` is within its capacity.
    #[inline(always)]
    pub(crate) unsafe fn set(&mut self, column: ColumnId, row: Row, tick: Tick) {
        // SAFETY: the caller names a cell, and `self` is borrowed mutably.
        unsafe { self.rows.cell::<Tick>(column, row).write(tick) };
        self.raise(column, row, tick);
    }

    /// Gives some rows of a column one tick.
    ///
    /// # Safety
    /// The column exists, and has room for those rows.
    pub(crate) unsafe fn fill(&mut self, column: ColumnId, rows: Range<usize>, tick: Tick) {
        // SAFETY: the caller keeps the rows within the column, and `self` is borrowed mutably.
        let cells = unsafe { NonNull::slice_from_raw_parts(self.rows.head(column).cast(), rows.end).as_mut() };
        cells[rows.clone()].fill(MaybeUninit::new(tick));
        self.raise_rows(column, rows, tick);
    }

    /// `fill`, for a borrower that shares the store.
    ///
    /// # Safety
    /// The rows must hold values, and nobody else may use their ticks meanwhile.
    #[inline]
    pub(crate) unsafe fn fill_shared(&self, column: ColumnId, rows: Range<usize>, tick: Tick) {
        let summaries = &self.columns[column.index()];
        let blocks = &summaries.blocks()[rows.start / WORD..rows.end.div_ceil(WORD)];
        blocks.iter().chain([&summaries.column, &self.all]).for_each(|summary| summary.raise(tick));
        // SAFETY: the rows have ticks, which the caller has alone.
        unsafe { slice::from_raw_parts_mut(self.rows.cell(column, Row::new(rows.start)).as_ptr(), rows.len()) }
            .fill(tick);
    }

    #[inline]
    pub(super) fn raise_rows(&mut self, column: ColumnId, rows: Range<usize>, tick: Tick) {
        (rows.start / WORD..rows.end.div_ceil(WORD)).for_each(|block| self.raise(column, Row::new(block * WORD), tick));
    }

    /// # Safety
    /// As for `Columns::trade`.
    pub(crate) unsafe fn trade(&mut self, a: ColumnId, b: ColumnId) {
        // SAFETY: passed on from the caller.
        unsafe { self.rows.trade(a, b) };
        self.columns.swap(a.index(), b.index());
    }

    /// # Safety
    /// As for `Columns::copy_rows`.
    pub(crate) unsafe fn copy_rows(&mut self, from: ColumnId, len: usize, (to, start): (ColumnId, Row)) {
        // SAFETY: passed on from the caller.
        unsafe { self.rows.copy_rows(from, len, (to, start)) };
        for first in (0..len).step_by(WORD) {
            let tick = self.columns[from.index()].blocks()[first / WORD].get();
            self.raise_rows(to, start.index() + first..start.index() + len.min(first + WORD), tick);
        }
    }

    /// # Safety
    /// The row holds a value, and nobody is writing its tick.
    #[inline(always)]
    pub(crate) unsafe fn get(&self, column: ColumnId, row: Row) -> Tick {
        // SAFETY: a row that holds a value has an initialised tick.
        unsafe { self.rows.cell::<Tick>(column, row).read() }
    }

    /// # Safety
    /// As for `Columns::resize`.
    pub(crate) unsafe fn resize(&mut self, column: ColumnId, old: Shape, capacity: usize) {
        // SAFETY: passed on from the caller.
        unsafe { self.rows.resize(column, old, capacity) };
        self.columns[column.index()].resize(capacity);
    }

    /// # Safety
    /// As for `Columns::repack`.
    pub(crate) unsafe fn repack(&mut self, shapes: impl Iterator<Item = Shape> + Clone) {
        // SAFETY: passed on from the caller.
        unsafe { self.rows.repack(shapes.clone()) };
        for (summaries, shape) in self.columns.iter_mut().zip(shapes) {
            summaries.resize(shape.len);
            summaries.history.iter_mut().for_each(|history| history.shrink_to(shape.len));
        }
        self.columns.shrink_to_fit();
    }

    /// # Safety
    /// No column id from before is used again, unless it has stayed the same.
    pub(crate) unsafe fn swap_remove(&mut self, column: ColumnId) {
        // SAFETY: passed on from the caller.
        unsafe { self.rows.swap_remove(column) };
        self.columns.swap_remove(column.index());
    }

    /// # Safety
    /// No column id from before is used again, unless it has stayed the same.
    pub(crate) unsafe fn retain(&mut self, keep: impl Iterator<Item = bool> + Clone) {
        // SAFETY: passed on from the caller.
        unsafe { self.rows.retain(keep.clone()) };
        retain_flagged(&mut self.columns, keep);
    }

    pub(crate) fn bytes(&self, shapes: impl Iterator<Item = Shape>) -> usize {
        let blocks: usize = self.columns.iter().map(|summaries| size_of_val(&*summaries.blocks)).sum();
        let histories: usize =
            self.columns.iter().flat_map(|summaries| &summaries.history).map(|history| history.bytes()).sum();
        size_of::<Ticks>() + self.rows.bytes(shapes) + vec_bytes(&self.columns) + blocks + histories
    }
}
