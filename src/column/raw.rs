//! One column's values, bits and ticks, seen the same way whether it is a store's or an image's.

#![allow(unsafe_code)]

use super::pool::Pool;
use crate::base::ids::Handle;
use crate::base::tick::{Summary, Tick};
use crate::base::word::{self, WORD, Word};
use crate::component::descriptor::Descriptor;
use core::{ops::Range, ptr::NonNull};

/// Its unsafe methods require that it is *true*: the pointers reach `len` cells, and a row has a value, with a
/// handle if there is a pool and with ticks if there are any, exactly if there are no bits or its own is set.
#[derive(Clone, Copy)]
pub(crate) struct RawColumn<'a> {
    pub(crate) descriptor: &'a Descriptor,
    pub(crate) len: usize,
    /// The values, or their handles.
    pub(crate) head: NonNull<u8>,
    pub(crate) pool: Option<&'a Pool>,
    pub(crate) bits: Option<&'a [Word]>,
    /// The added ticks and the changed ones.
    pub(crate) ticks: Option<[NonNull<Tick>; 2]>,
    /// The summaries of the changed ticks. An image has none.
    pub(crate) blocks: &'a [Summary],
}

impl RawColumn<'_> {
    /// With `DENSE`, tells the compiler that there is nothing but values. A loop over many small columns is compiled
    /// both ways, and then spends on each little more than its copy.
    #[inline(always)]
    pub(crate) fn narrowed<const DENSE: bool>(self) -> Self {
        debug_assert!(!DENSE || self.descriptor.storage.is_dense());
        if DENSE { RawColumn { pool: None, bits: None, ticks: None, blocks: &[], ..self } } else { self }
    }

    /// Whether the cells can be copied as bytes, vacant ones and all.
    #[inline]
    pub(crate) fn is_plain(&self) -> bool {
        self.descriptor.bitwise && self.pool.is_none()
    }

    /// Where a row's value is.
    ///
    /// # Safety
    /// It must be true, and the row be one of the column's, with a handle if there is a pool.
    #[inline]
    pub(crate) unsafe fn value(&self, row: usize) -> NonNull<u8> {
        debug_assert!(row < self.len);
        // SAFETY: passed on from the caller.
        unsafe {
            match self.pool {
                Some(pool) => pool.cell(self.head.cast::<Handle>().add(row).read()),
                None => self.head.add(row * self.descriptor.layout.size()),
            }
        }
    }

    /// Visits the first row and the length of each run of values that are adjacent in memory.
    #[inline(always)]
    pub(crate) fn for_each_run(&self, mut visit: impl FnMut(usize, usize)) {
        match self.bits {
            Some(bits) => {
                word::for_each_run(bits, self.len, |first, count| self.split(first..first + count, &mut visit));
            }
            None if self.len > 0 => self.split(0..self.len, visit),
            None => {}
        }
    }

    /// `for_each_run`, for some rows of one block.
    #[inline]
    pub(crate) fn for_each_run_among(&self, (block, rows): (usize, Word), mut visit: impl FnMut(usize, usize)) {
        let origin = block * WORD;
        word::for_each_run(&[rows], WORD, |first, count| {
            self.split(origin + first..origin + first + count, &mut visit)
        });
    }

    #[inline(always)]
    fn split(&self, rows: Range<usize>, mut visit: impl FnMut(usize, usize)) {
        if self.pool.is_some() { rows.for_each(|row| visit(row, 1)) } else { visit(rows.start, rows.len()) }
    }

    /// Copies the ticks of some rows from another column, if both have ticks. The added ones only if asked.
    ///
    /// # Safety
    /// Both must be true and have the rows, and the caller must be free to write this one's ticks.
    #[inline]
    pub(crate) unsafe fn copy_ticks(&self, from: &RawColumn<'_>, rows: Range<usize>, added_too: bool) {
        debug_assert!(rows.end <= self.len.min(from.len));
        let (Some(to), Some(from)) = (self.ticks, from.ticks) else { return };
        for kind in usize::from(!added_too)..2 {
            // SAFETY: passed on from the caller. The copy is untyped, so vacant cells may be among them.
            unsafe { to[kind].add(rows.start).copy_from_nonoverlapping(from[kind].add(rows.start), rows.len()) };
        }
    }

    /// Each block of a store's column in which some rows have another changed tick than in `saved`, with those rows.
    /// The two were alike at the tick `since`, and have the same version: so these are all the rows whose values
    /// differ.
    ///
    /// # Safety
    /// Both must be true while the result is used, and nobody else may write their ticks.
    #[inline]
    pub(crate) unsafe fn rows_unlike(self, saved: RawColumn<'_>, since: Tick) -> impl Iterator<Item = (usize, Word)> {
        let len = self.len.min(saved.len);
        let blocks = self.blocks.iter().zip(0..len.div_ceil(WORD)).filter(move |(summary, _)| summary.get() > since);
        blocks.filter_map(move |(_, block)| {
            let ([_, ours], [_, theirs]) = (self.ticks?, saved.ticks?);
            let present = |column: &RawColumn<'_>| column.bits.map_or(Word::MAX, |bits| bits[block]);
            let rows = word::span(block * WORD, len) & present(&self) & present(&saved);
            // SAFETY: it is asked only of rows that hold a value in both.
            let differs = |row: usize| unsafe { ours.add(row).read() != theirs.add(row).read() };
            Some((block, word::retain(rows, |position| differs(block * WORD + position)))).filter(|found| found.1 != 0)
        })
    }
}
