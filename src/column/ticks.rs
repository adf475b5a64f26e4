//! The ticks of one kind, added or changed, of one tracked component.
//!
//! A row's tick is initialised wherever the row holds a value. Each block of `WORD` rows, each column and the whole
//! component has a summary that is no earlier than any tick it covers.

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

/// The summaries of one column.
#[derive(Default)]
pub(crate) struct Summaries {
    pub(crate) column: Summary,
    /// One summary for each block. Empty if the column has a single block, which then uses the column's summary.
    blocks: Box<[Summary]>,
    /// Only the changed ticks have a history.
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

    /// Raises every summary that covers a row.
    #[inline(always)]
    pub(crate) fn raise(&mut self, column: ColumnId, row: Row, tick: Tick) {
        self.all.raise_mut(tick);
        self.columns[column.index()].raise(row, tick);
    }

    /// Copies one row's tick to another row. The component's summary already covers that tick.
    ///
    /// # Safety
    /// Both cells must exist, and the tick at `from` must be initialised.
    #[inline(always)]
    pub(super) unsafe fn copy(&mut self, from: (ColumnId, Row), (column, row): (ColumnId, Row)) {
        debug_assert!(column.index() < self.columns.len());
        // SAFETY: the caller guarantees both cells, so `column` has summaries. `&mut self` excludes other access.
        unsafe {
            let tick = self.get(from.0, from.1);
            self.rows.cell(column, row).write(tick);
            self.columns.get_unchecked_mut(column.index()).raise(row, tick);
        }
    }

    /// # Safety
    /// The column must exist, and `row` must be within its capacity.
    #[inline(always)]
    pub(crate) unsafe fn set(&mut self, column: ColumnId, row: Row, tick: Tick) {
        // SAFETY: the caller guarantees that the cell exists, and `&mut self` excludes other access.
        unsafe { self.rows.cell::<Tick>(column, row).write(tick) };
        self.raise(column, row, tick);
    }

    /// Sets the tick of a range of rows.
    ///
    /// # Safety
    /// The column must exist, and `rows` must be within its capacity.
    pub(crate) unsafe fn fill(&mut self, column: ColumnId, rows: Range<usize>, tick: Tick) {
        // SAFETY: the caller keeps the rows within the column, and `self` is borrowed mutably.
        let cells = unsafe { NonNull::slice_from_raw_parts(self.rows.head(column).cast(), rows.end).as_mut() };
        cells[rows.clone()].fill(MaybeUninit::new(tick));
        self.raise_rows(column, rows, tick);
    }

    /// `fill`, through a shared reference.
    ///
    /// # Safety
    /// The column must exist, the rows must hold values, and nothing else may access their ticks during the call.
    #[inline]
    pub(crate) unsafe fn fill_shared(&self, column: ColumnId, rows: Range<usize>, tick: Tick) {
        let summaries = &self.columns[column.index()];
        let blocks = &summaries.blocks()[rows.start / WORD..rows.end.div_ceil(WORD)];
        blocks.iter().chain([&summaries.column, &self.all]).for_each(|summary| summary.raise(tick));
        // SAFETY: the caller guarantees that these ticks are initialised, and has exclusive access to them.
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
        // SAFETY: the caller upholds the requirements of `Columns::trade`.
        unsafe { self.rows.trade(a, b) };
        self.columns.swap(a.index(), b.index());
    }

    /// # Safety
    /// As for `Columns::copy_rows`.
    pub(crate) unsafe fn copy_rows(&mut self, from: ColumnId, len: usize, (to, start): (ColumnId, Row)) {
        // SAFETY: the caller upholds the requirements of `Columns::copy_rows`.
        unsafe { self.rows.copy_rows(from, len, (to, start)) };
        for first in (0..len).step_by(WORD) {
            let tick = self.columns[from.index()].blocks()[first / WORD].get();
            self.raise_rows(to, start.index() + first..start.index() + len.min(first + WORD), tick);
        }
    }

    /// # Safety
    /// The column must exist, the row must hold a value, and nothing may be writing its tick.
    #[inline(always)]
    pub(crate) unsafe fn get(&self, column: ColumnId, row: Row) -> Tick {
        // SAFETY: a row that holds a value has an initialised tick.
        unsafe { self.rows.cell::<Tick>(column, row).read() }
    }

    /// # Safety
    /// As for `Columns::resize`.
    pub(crate) unsafe fn resize(&mut self, column: ColumnId, old: Shape, capacity: usize) {
        // SAFETY: the caller upholds the requirements of `Columns::resize`.
        unsafe { self.rows.resize(column, old, capacity) };
        self.columns[column.index()].resize(capacity);
    }

    /// # Safety
    /// As for `Columns::repack`.
    pub(crate) unsafe fn repack(&mut self, shapes: impl Iterator<Item = Shape> + Clone) {
        // SAFETY: the caller upholds the requirements of `Columns::repack`.
        unsafe { self.rows.repack(shapes.clone()) };
        for (summaries, shape) in self.columns.iter_mut().zip(shapes) {
            summaries.resize(shape.len);
            summaries.history.iter_mut().for_each(|history| history.shrink_to(shape.len));
        }
        self.columns.shrink_to_fit();
    }

    /// # Safety
    /// As for `Columns::swap_remove`.
    pub(crate) unsafe fn swap_remove(&mut self, column: ColumnId) {
        // SAFETY: the caller updates the column ids that change.
        unsafe { self.rows.swap_remove(column) };
        self.columns.swap_remove(column.index());
    }

    /// # Safety
    /// As for `Columns::retain`.
    pub(crate) unsafe fn retain(&mut self, keep: impl Iterator<Item = bool> + Clone) {
        // SAFETY: the caller updates the column ids that change.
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
