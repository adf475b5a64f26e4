//! Finds the matching rows of a query, each once: one at a time, in a tight loop, or as runs.
//!
//! Where the types say that every row of a table matches, a piece is a plain counted loop. Otherwise rows are selected a
//! word at a time: full words still go to the counted loop, and the others are walked bit by bit. A row's ticks are
//! never read once the row has been given out.

#![allow(unsafe_code)]

use super::isa::widest;
use super::late::{Escape, late};
use super::pieces::Pieces;
use super::terms::{ChunkFetch, Fetch, Terms};
use crate::base::tick::Run;
use crate::base::word::{WORD, Word, find, pop, span};
use core::mem::MaybeUninit;

/// With wider values, LLVM vectorises across rows by transposing them, which takes twice as long as a row at a time.
const WIDEST_NESTED: usize = 12;

/// The same for a fold, where `lend` lets LLVM see more, so the harm begins later.
const WIDEST_VECTORISED: usize = 32;

/// The rows that match `D` and `F`. With `WRITE`, each table is touched as it is entered.
pub(crate) struct Walk<D: Fetch, F: Terms, P, const WRITE: bool> {
    pieces: P,
    base: (D::Base, F::Base),
    pub(crate) run: Run,
    /// Set whenever there are rows or bits left.
    cursor: MaybeUninit<(D::Cursor, F::Cursor)>,
    /// The rows of the piece that have not been looked at.
    row: usize,
    end: usize,
    /// The selected rows that are left, of the word that starts at `origin`.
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
    /// The pieces and the base were made for `(D, F)` from one store. For as long as the walk is used, that store stays
    /// borrowed, and nothing else writes the ticks that `F` reads in rows that are still to come.
    #[inline(always)]
    pub(crate) unsafe fn new(mut pieces: P, base: (D::Base, F::Base), run: Run) -> Self {
        // SAFETY: the store is borrowed.
        if unsafe { <(D, F)>::all_quiet(&base, run.seen) } {
            pieces.finish();
        }
        Walk { pieces, base, run, cursor: MaybeUninit::uninit(), row: 0, end: 0, bits: 0, origin: 0 }
    }

    /// Enters the next piece that may have a match.
    #[inline(always)]
    fn advance(&mut self) -> Option<()> {
        // SAFETY: the contract of `new`.
        unsafe {
            loop {
                let (cursor, rows) = self.pieces.next::<(D, F)>(&self.base)?;
                if !F::table_quiet(&cursor.1, self.run.seen) {
                    if WRITE {
                        D::touch(&cursor.0, self.run.now);
                    }
                    (self.cursor, self.row, self.end) = (MaybeUninit::new(cursor), rows.start, rows.end);
                    return Some(());
                }
            }
        }
    }

    /// # Safety
    /// A piece has been entered.
    #[inline(always)]
    unsafe fn cursor(&self) -> (D::Cursor, F::Cursor) {
        // SAFETY: entering a piece sets it.
        unsafe { self.cursor.assume_init() }
    }

    /// Selects from the next word of the piece that may have a match, or from its last.
    ///
    /// # Safety
    /// The piece has rows left.
    #[inline(always)]
    unsafe fn select_word(&mut self) {
        debug_assert!(self.row < self.end);
        let (mut word, last, seen) = (self.row / WORD, (self.end - 1) / WORD, self.run.seen);
        // SAFETY: the words are the piece's, and `rows` are those of it that are still to come.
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

    /// Makes sure that a dense walk has a row left, and says whether it does.
    #[inline(always)]
    fn refill(&mut self, _: Escape) -> bool {
        if self.row != self.end {
            return true;
        }
        // The opaque result keeps the two ways back to the body apart.
        self.advance().is_some() && opaque_true()
    }

    /// `next`, shaped so that the caller's `for` becomes a loop over pieces around a counted loop over rows.
    ///
    /// `refill` is inlined once the caller's loop has been rotated, so at its bottom. LLVM then finds two back edges.
    /// One changes only the row, and becomes an inner loop that can be vectorised.
    #[inline(always)]
    pub(crate) fn next_nested(&mut self) -> Option<(D::Cursor, usize)> {
        if const { !Self::DENSE || D::WIDEST > WIDEST_NESTED } {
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
        // SAFETY: each branch gets to the cursor only with rows or bits left.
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

    /// Invalidates what items can write, in each table where a row matches. That keeps it out of the loops that write.
    #[cold]
    #[inline(never)]
    pub(crate) fn invalidate_tables(mut self) {
        while let Some((cursor, _)) = self.next() {
            // SAFETY: the contract of `new`.
            unsafe { D::invalidate(&cursor) };
            (self.row, self.bits) = (self.end, 0);
        }
    }

    /// How many more rows are certain.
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
                // A copy can stay in registers, while the original is in the caller's frame.
                let (mut walk, mut value) = (self.clone(), init);
                loop {
                    // SAFETY: a piece was entered before the loop, and is at the end of each turn.
                    value = unsafe { walk.fold_piece(value, &mut each) };
                    let Some(()) = walk.advance() else { return value };
                }
            },
        )
    }

    /// # Safety
    /// A piece has been entered.
    #[inline(always)]
    unsafe fn fold_piece<B>(&mut self, mut value: B, each: &mut impl FnMut(B, &D::Cursor, usize, Run) -> B) -> B {
        // SAFETY: the caller says so.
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

    /// The inner loop. A tracked write must raise its block's summary, which would keep the loop from being vectorised;
    /// so in each block rows go one by one until that has happened, and the rest go without.
    ///
    /// # Safety
    /// The rows match, and have not been given out.
    #[inline(always)]
    unsafe fn fold_rows<B>(
        cursor: D::Cursor,
        (mut start, end): (usize, usize),
        run: Run,
        mut value: B,
        each: &mut impl FnMut(B, &D::Cursor, usize, Run) -> B,
    ) -> B {
        // SAFETY: the caller vouches for the rows. Only a walk that writes lends them, and only from raised blocks.
        unsafe {
            if !WRITE {
                return Self::counted(&cursor, (start, end), run, value, each);
            }
            loop {
                let stop = if D::MARKS { end.min((start / WORD + 1) * WORD) } else { end };
                while D::MARKS && start < stop && !D::is_raised(&cursor, start / WORD, run.now) {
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
            if D::WIDEST > WIDEST_VECTORISED {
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

/// A walk gives either rows or runs, never some of each.
impl<D: ChunkFetch, F: Terms, P: Pieces, const WRITE: bool> Walk<D, F, P, WRITE> {
    /// The first row and the length of the next longest run of rows that match and are alike.
    #[inline(always)]
    pub(crate) fn next_run(&mut self) -> Option<(D::Cursor, usize, usize)> {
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
    pub(crate) fn fold_runs<B>(self, init: B, mut each: impl FnMut(B, &D::Cursor, usize, usize, Run) -> B) -> B {
        widest(
            #[inline(always)]
            move || {
                let (mut walk, mut value) = (self.clone(), init);
                while let Some((cursor, start, len)) = walk.next_run() {
                    value = each(value, &cursor, start, len, walk.run);
                }
                value
            },
        )
    }
}
