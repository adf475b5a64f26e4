//! `Walk`, which visits each matching row of a query once: one at a time, in a fold, or in chunks.
//!
//! Rows arrive in *pieces*, which are ranges of rows with one cursor. If the query is *dense*, meaning that every row
//! of a matching table matches, a piece is a plain counted loop. Otherwise rows are selected a word at a time: words in
//! which all rows match still go to the counted loop, and the others are walked bit by bit.
//!
//! A row's ticks are never read after its item has been yielded, since the item may write them. The loops are shaped
//! for LLVM's passes; read `design/loops.md` before changing them.

#![allow(unsafe_code)]

use super::isa::widest;
use super::late::{Escape, late};
use super::pieces::Pieces;
use super::terms::{ChunkFetch, Fetch, Terms};
use crate::base::tick::Run;
use crate::base::word::{WORD, Word, find, pop, span};
use core::mem::MaybeUninit;

/// The largest value, in bytes, for which a `for` loop is shaped to be vectorised. LLVM vectorises larger values by
/// transposing them across rows, which takes at least twice as long as handling one row at a time.
const MAX_NESTED_SIZE: usize = 12;

/// The same limit for a fold. It is higher because `lend` tells LLVM more about aliasing.
const MAX_VECTORISED_SIZE: usize = 32;

/// Iterates over the rows that match `D` and `F`. With `WRITE`, it raises each table's summaries on entering it.
pub(crate) struct Walk<D: Fetch, F: Terms, P, const WRITE: bool> {
    pieces: P,
    base: (D::Base, F::Base),
    pub(crate) run: Run,
    /// The current piece's cursor. It is initialised whenever `row..end` or `bits` is not empty.
    cursor: MaybeUninit<(D::Cursor, F::Cursor)>,
    /// The rows of the current piece that have not been examined yet.
    row: usize,
    end: usize,
    /// The matching rows that are still to be yielded from the current word, whose first row is `origin`.
    bits: Word,
    origin: usize,
}

// SAFETY: its pointers stand for a borrow of a store, whose values are all `Send + Sync`.
unsafe impl<D: Fetch, F: Terms, P, const WRITE: bool> Send for Walk<D, F, P, WRITE> {}
// SAFETY: as above.
unsafe impl<D: Fetch, F: Terms, P, const WRITE: bool> Sync for Walk<D, F, P, WRITE> {}

impl<D: Fetch, F: Terms, P: Pieces, const WRITE: bool> Clone for Walk<D, F, P, WRITE> {
    #[inline(always)]
    fn clone(&self) -> Self {
        Walk { pieces: self.pieces.clone(), ..*self }
    }
}

impl<D: Fetch, F: Terms, P: Pieces, const WRITE: bool> Walk<D, F, P, WRITE> {
    const DENSE: bool = D::DENSE && F::DENSE;

    /// # Safety
    /// The pieces and the base must have been made for `(D, F)` from one store. While the walk is in use, that store
    /// must stay borrowed, and nothing may write the ticks that `F` reads in rows that are still to come.
    #[inline(always)]
    pub(crate) unsafe fn new(mut pieces: P, base: (D::Base, F::Base), run: Run) -> Self {
        // SAFETY: the store is borrowed.
        if unsafe { <(D, F)>::all_unchanged(&base, run.seen) } {
            pieces.finish();
        }
        Walk { pieces, base, run, cursor: MaybeUninit::uninit(), row: 0, end: 0, bits: 0, origin: 0 }
    }

    /// Enters the next piece that may have a match.
    #[inline(always)]
    fn advance(&mut self) -> Option<()> {
        // SAFETY: the caller of `new` guarantees that the pieces and the base are this query's, and the store is
        // borrowed.
        unsafe {
            loop {
                let (cursor, rows) = self.pieces.next::<(D, F)>(&self.base)?;
                if !F::table_unchanged(&cursor.1, self.run.seen) {
                    if WRITE {
                        D::raise_summaries(&cursor.0, self.run.now);
                    }
                    (self.cursor, self.row, self.end) = (MaybeUninit::new(cursor), rows.start, rows.end);
                    return Some(());
                }
            }
        }
    }

    /// # Safety
    /// A piece must have been entered.
    #[inline(always)]
    unsafe fn cursor(&self) -> (D::Cursor, F::Cursor) {
        // SAFETY: `advance` initialises the cursor when it enters a piece.
        unsafe { self.cursor.assume_init() }
    }

    /// Skips the words of the piece in which no row is present, and puts the matches of the next word in `bits`. It
    /// never goes past the piece's last word, so `bits` may be 0.
    ///
    /// # Safety
    /// The current piece must have rows left.
    #[inline(always)]
    unsafe fn select_word(&mut self) {
        debug_assert!(self.row < self.end);
        let (mut word, last, seen) = (self.row / WORD, (self.end - 1) / WORD, self.run.seen);
        // SAFETY: the words lie within the piece, and `rows` has only rows of the piece that are still to come.
        unsafe {
            let (cursor, mut rows) = (self.cursor(), Word::MAX << (self.row % WORD));
            while word < last && <(D, F)>::present(&cursor, word, seen) == 0 {
                (word, rows) = (word + 1, Word::MAX);
            }
            if word == last {
                core::hint::cold_path();
                rows &= span(word * WORD, self.end);
            }
            self.bits = <(D, F)>::select(&cursor, word, rows, seen);
        }
        (self.origin, self.row) = (word * WORD, (word + 1) * WORD);
    }

    /// For a dense walk: enters the next piece if the current one is used up. Returns whether a row is left.
    #[inline(always)]
    fn refill(&mut self, _: Escape) -> bool {
        if self.row != self.end {
            return true;
        }
        // The opaque result stops LLVM from merging the two paths back to the loop's body.
        self.advance().is_some() && opaque_true()
    }

    /// `next`, shaped so that the caller's `for` becomes a loop over pieces around a counted loop over rows.
    ///
    /// `refill` is inlined only after the caller's loop has been rotated, which puts it at the bottom of that loop.
    /// LLVM then finds two back edges. One of them changes only the row, and becomes an inner loop that can be
    /// vectorised.
    #[inline(always)]
    pub(crate) fn next_nested(&mut self) -> Option<(D::Cursor, usize)> {
        if const { !Self::DENSE || D::MAX_SIZE > MAX_NESTED_SIZE } {
            return self.next();
        }
        if !late!(Self::refill as fn(&mut Self, Escape) -> bool, self) {
            return None;
        }
        // SAFETY: a piece has been entered, and has a row left.
        unsafe {
            let row = self.row;
            self.row = row.unchecked_add(1);
            Some((self.cursor().0, row))
        }
    }

    #[inline(always)]
    pub(crate) fn next(&mut self) -> Option<(D::Cursor, usize)> {
        // SAFETY: each branch uses the cursor only after a piece has been entered, and selects only while it has rows
        // left.
        unsafe {
            if Self::DENSE {
                if self.row == self.end {
                    self.advance()?;
                }
                self.row += 1;
                return Some((self.cursor().0, self.row - 1));
            }
            while self.bits == 0 {
                if self.row >= self.end {
                    self.advance()?;
                }
                self.select_word();
            }
            Some((self.cursor().0, self.origin + pop(&mut self.bits)))
        }
    }

    /// Invalidates the versions of the untracked values that items can write, in each table that has a matching row. It
    /// is a separate pass so that the loops that write need no code for it.
    #[cold]
    #[inline(never)]
    pub(crate) fn invalidate_tables(mut self) {
        while let Some((cursor, _)) = self.next() {
            // SAFETY: the caller of `new` guarantees that the pieces and the base are this query's, and the store is
            // borrowed.
            unsafe { D::invalidate(&cursor) };
            (self.row, self.bits) = (self.end, 0);
        }
    }

    /// A lower bound on the number of rows that are left.
    #[inline]
    pub(crate) fn at_least(&self) -> usize {
        if Self::DENSE { self.end - self.row } else { self.bits.count_ones() as usize }
    }

    pub(crate) fn count(mut self) -> usize {
        let mut count = self.at_least();
        loop {
            if Self::DENSE || self.row >= self.end {
                let Some(()) = self.advance() else { return count };
            }
            if !Self::DENSE {
                // SAFETY: there are rows left, in this piece or the one just entered.
                unsafe { self.select_word() };
            }
            count += self.at_least();
        }
    }

    #[inline(always)]
    pub(crate) fn fold<B>(mut self, init: B, mut each: impl FnMut(B, &D::Cursor, usize, Run) -> B) -> B {
        if self.at_least() == 0 && self.row >= self.end && self.advance().is_none() {
            return init;
        }
        widest(
            #[inline(always)]
            move || {
                // A local copy of the walk can stay in registers, whereas the original lives in the caller's frame.
                let (mut walk, mut value) = (self.clone(), init);
                loop {
                    // SAFETY: a piece was entered before the loop, and another is entered at the end of each iteration.
                    value = unsafe { walk.fold_piece(value, &mut each) };
                    let Some(()) = walk.advance() else { return value };
                }
            },
        )
    }

    /// # Safety
    /// A piece must have been entered.
    #[inline(always)]
    unsafe fn fold_piece<B>(&mut self, mut value: B, each: &mut impl FnMut(B, &D::Cursor, usize, Run) -> B) -> B {
        // SAFETY: the caller has entered a piece.
        let (cursor, run) = (unsafe { self.cursor().0 }, self.run);
        if Self::DENSE {
            // SAFETY: every row of the piece matches, and these are still to come.
            return unsafe { Self::fold_rows(cursor, (self.row, self.end), run, value, each) };
        }
        loop {
            while self.bits == Word::MAX {
                let (start, mut end) = (self.origin, self.origin);
                while self.bits == Word::MAX && self.origin == end {
                    (end, self.bits) = (end + WORD, 0);
                    if self.row < self.end {
                        // SAFETY: there are rows left.
                        unsafe { self.select_word() };
                    }
                }
                // SAFETY: all these rows were selected.
                value = unsafe { Self::fold_rows(cursor, (start, end), run, value, each) };
            }
            while self.bits != 0 {
                value = each(value, &cursor, self.origin + pop(&mut self.bits), run);
            }
            if self.row >= self.end {
                return value;
            }
            // SAFETY: there are rows left.
            unsafe { self.select_word() };
        }
    }

    /// The inner loop.
    ///
    /// A tracked write must raise its block's summary, and that would keep the loop from being vectorised. So in each
    /// block, rows are handled one by one until a write has raised the summary, and the rest are lent without that
    /// step.
    ///
    /// # Safety
    /// The rows must match, and must not have been yielded before.
    #[inline(always)]
    unsafe fn fold_rows<B>(
        cursor: D::Cursor,
        (mut start, end): (usize, usize),
        run: Run,
        mut value: B,
        each: &mut impl FnMut(B, &D::Cursor, usize, Run) -> B,
    ) -> B {
        // SAFETY: the caller guarantees that the rows match and are unused. Only a walk that writes calls `lend`, and
        // only for blocks whose summaries are raised.
        unsafe {
            if !WRITE {
                return Self::counted(&cursor, (start, end), run, value, each);
            }
            loop {
                let stop = if D::WRITES_TICKS { end.min((start / WORD + 1) * WORD) } else { end };
                while D::WRITES_TICKS && start < stop && !D::is_raised(&cursor, start / WORD, run.now) {
                    value = each(value, &cursor, start, run);
                    start += 1;
                }
                value = D::lend(
                    cursor,
                    (start, stop),
                    #[inline(always)]
                    |lent| Self::counted(&lent, (start, stop), run, value, each),
                );
                if stop == end {
                    return value;
                }
                start = stop;
            }
        }
    }

    #[inline(always)]
    fn counted<B>(
        cursor: &D::Cursor,
        rows: (usize, usize),
        run: Run,
        mut value: B,
        each: &mut impl FnMut(B, &D::Cursor, usize, Run) -> B,
    ) -> B {
        for row in rows.0..rows.1 {
            if D::MAX_SIZE > MAX_VECTORISED_SIZE {
                // A loop with a volatile read is not vectorised across rows.
                opaque_true();
            }
            value = each(value, cursor, row, run);
        }
        value
    }
}

/// A `true` that LLVM can neither see through nor remove.
#[inline(always)]
fn opaque_true() -> bool {
    // SAFETY: it reads a constant.
    unsafe { core::ptr::read_volatile(&true) }
}

/// A walk must be used either for single rows or for chunks, never for both.
impl<D: ChunkFetch, F: Terms, P: Pieces, const WRITE: bool> Walk<D, F, P, WRITE> {
    /// The cursor, first row and length of the next chunk: the longest range of rows that match and are alike.
    #[inline(always)]
    pub(crate) fn next_chunk(&mut self) -> Option<(D::Cursor, usize, usize)> {
        loop {
            if self.row == self.end {
                self.advance()?;
            }
            // SAFETY: a piece has been entered, and `find` asks only for its rows that are still to come.
            unsafe {
                let (cursor, seen) = (self.cursor(), self.run.seen);
                let select = |word, rows| <(D, F)>::select(&cursor, word, rows, seen);
                let start = if Self::DENSE { self.row } else { find(self.row, self.end, select) };
                self.row = if Self::DENSE && D::UNIFORM {
                    self.end
                } else {
                    find(start, self.end, |word, rows| rows & !(select(word, rows) & D::alike(&cursor.0, word, start)))
                };
                if Self::DENSE || start < self.row {
                    return Some((cursor.0, start, self.row - start));
                }
            }
        }
    }

    #[inline(always)]
    pub(crate) fn fold_chunks<B>(self, init: B, mut each: impl FnMut(B, &D::Cursor, usize, usize, Run) -> B) -> B {
        widest(
            #[inline(always)]
            move || {
                let (mut walk, mut value) = (self.clone(), init);
                while let Some((cursor, start, len)) = walk.next_chunk() {
                    value = each(value, &cursor, start, len, walk.run);
                }
                value
            },
        )
    }
}
