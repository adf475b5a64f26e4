//! A view of one column's values, presence bits and ticks, which is the same for a store's column and a saved copy.

#![allow(unsafe_code)]

use super::pool::Pool;
use crate::base::ids::Handle;
use crate::base::tick::{Summary, Tick};
use crate::base::word::{self, WORD, Word};
use crate::component::descriptor::Descriptor;
use core::{ops::Range, ptr::NonNull};

/// The unsafe methods require the view to be *valid*:
///
/// - `head`, and `ticks` if present, point at `len` cells.
/// - `bits`, if present, has `len.div_ceil(WORD)` words, and no bit is set from `len` on.
/// - A row holds a value exactly if its bit is set, or `bits` is `None`.
/// - Such a row has a live handle if there is a pool, and initialised ticks if there are ticks.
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
    /// With `DENSE`, tells the compiler that the column has no pool, bits or ticks. A loop over many small columns is
    /// compiled both ways, so that a dense column costs little more than its `memcpy`.
    #[inline(always)]
    pub(crate) fn assume_dense<const DENSE: bool>(self) -> Self {
        debug_assert!(!DENSE || self.descriptor.storage.is_dense());
        if DENSE { RawColumn { pool: None, bits: None, ticks: None, blocks: &[], ..self } } else { self }
    }

    /// Whether the whole column can be cloned by copying its bytes, vacant cells included.
    #[inline]
    pub(crate) fn is_plain(&self) -> bool {
        self.descriptor.bitwise && self.pool.is_none()
    }

    /// The address of a row's value.
    ///
    /// # Safety
    /// The view must be valid, and `row` must be below `len`. If there is a pool, the row must hold a value.
    #[inline]
    pub(crate) unsafe fn value(&self, row: usize) -> NonNull<u8> {
        debug_assert!(row < self.len);
        // SAFETY: the caller guarantees that the row is in bounds, and that a pooled row has a live handle.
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

    /// `for_each_run`, restricted to the mask `rows` within one block of `WORD` rows.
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

    /// Copies the changed ticks of `rows` from another column, and with `added_too` the added ticks. Does nothing
    /// unless both columns have ticks.
    ///
    /// # Safety
    /// Both views must be valid, distinct and contain `rows`. The caller must have exclusive access to the ticks of
    /// `self`.
    #[inline]
    pub(crate) unsafe fn copy_ticks(&self, from: &RawColumn<'_>, rows: Range<usize>, added_too: bool) {
        debug_assert!(rows.end <= self.len.min(from.len));
        let (Some(to), Some(from)) = (self.ticks, from.ticks) else { return };
        for kind in usize::from(!added_too)..2 {
            // SAFETY: the caller guarantees two disjoint ranges. The copy is untyped, so it may include vacant cells.
            unsafe { to[kind].add(rows.start).copy_from_nonoverlapping(from[kind].add(rows.start), rows.len()) };
        }
    }

    /// Compares a store's column with its `saved` copy, and yields each block in which changed ticks differ, with the
    /// mask of those rows. If the two have the same version and were equal at the tick `since`, no other row differs.
    ///
    /// # Safety
    /// Both views must stay valid while the iterator is used, and nothing else may write their ticks meanwhile.
    #[inline]
    pub(crate) unsafe fn differing_rows(
        self,
        saved: RawColumn<'_>,
        since: Tick,
    ) -> impl Iterator<Item = (usize, Word)> {
        let len = self.len.min(saved.len);
        let blocks = self.blocks.iter().zip(0..len.div_ceil(WORD)).filter(move |(summary, _)| summary.get() > since);
        blocks.filter_map(move |(_, block)| {
            let ([_, ours], [_, theirs]) = (self.ticks?, saved.ticks?);
            let present = |column: &RawColumn<'_>| column.bits.map_or(Word::MAX, |bits| bits[block]);
            let rows = word::span(block * WORD, len) & present(&self) & present(&saved);
            // SAFETY: `rows` has only rows that hold a value in both columns, so their ticks are initialised.
            let differs = |row: usize| unsafe { ours.add(row).read() != theirs.add(row).read() };
            Some((block, word::retain(rows, |position| differs(block * WORD + position)))).filter(|found| found.1 != 0)
        })
    }
}
