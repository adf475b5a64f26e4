//! The presence bits of one maybe column.
//!
//! There is a bit for every row of the column's capacity. It is set exactly where the row holds a value, so the bits
//! past the table's length are clear. bitvec owns the bits; they are read and written as raw words, which is several
//! times faster than its iterators.

#![allow(unsafe_code)]

use crate::base::ids::Row;
use crate::base::word::{WORD, Word, bit};
use bitvec::{array::BitArray, boxed::BitBox, vec::BitVec};

#[derive(Default)]
pub(crate) struct Presence {
    /// The bits of a column of at most one word.
    inline: BitArray<[Word; 1]>,
    /// The bits of a larger one, and otherwise empty.
    spilled: BitBox<Word>,
}

impl Presence {
    pub(crate) fn words(&self) -> &[Word] {
        if self.spilled.is_empty() { self.inline.as_raw_slice() } else { self.spilled.as_raw_slice() }
    }

    pub(crate) fn words_mut(&mut self) -> &mut [Word] {
        if self.spilled.is_empty() { self.inline.as_raw_mut_slice() } else { self.spilled.as_raw_mut_slice() }
    }

    /// The first word, without working out how many follow.
    #[inline(always)]
    pub(crate) fn as_ptr(&self) -> *const Word {
        if self.spilled.is_empty() { self.inline.data.as_ptr() } else { self.spilled.as_bitptr().pointer() }
    }

    /// # Safety
    /// `row` is within the column's capacity.
    #[inline(always)]
    pub(crate) unsafe fn get(&self, row: Row) -> bool {
        debug_assert!(row.index() / WORD < self.words().len());
        // SAFETY: every row of the capacity has a bit.
        unsafe { *self.as_ptr().add(row.index() / WORD) & bit(row.index()) != 0 }
    }

    /// The word that has a row's bit.
    ///
    /// # Safety
    /// `row` is within the column's capacity.
    #[inline(always)]
    pub(crate) unsafe fn word_mut(&mut self, row: Row) -> &mut Word {
        debug_assert!(row.index() / WORD < self.words().len());
        let words = if self.spilled.is_empty() {
            self.inline.data.as_mut_ptr()
        } else {
            self.spilled.as_mut_bitptr().pointer()
        };
        // SAFETY: every row of the capacity has a bit, and `self` is borrowed mutably.
        unsafe { &mut *words.add(row.index() / WORD) }
    }

    /// Sets a row's bit, and returns what it was.
    ///
    /// # Safety
    /// `row` is within the column's capacity.
    #[inline(always)]
    pub(crate) unsafe fn replace(&mut self, row: Row, present: bool) -> bool {
        // SAFETY: passed on from the caller.
        let word = unsafe { self.word_mut(row) };
        let (bit, was) = (bit(row.index()), *word);
        *word = if present { was | bit } else { was & !bit };
        was & bit != 0
    }

    /// Keeps the bits below `capacity`, and makes any new ones clear.
    pub(crate) fn resize(&mut self, capacity: usize) {
        let mut resized = Presence::default();
        if capacity > WORD {
            resized.spilled = BitVec::repeat(false, capacity.next_multiple_of(WORD)).into_boxed_bitslice();
        }
        resized.words_mut().iter_mut().zip(self.words()).for_each(|(new, old)| *new = *old);
        *self = resized;
    }

    pub(crate) fn bytes(&self) -> usize {
        self.spilled.len() / 8
    }
}
