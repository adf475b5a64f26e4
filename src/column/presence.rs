//! Which rows of one maybe column hold a value.
//!
//! There is a bit for every row of the column's capacity, so the bits past the table's length are clear. The same fact
//! is kept by row too, in one bit of each of the table's masks: queries read along a column, and moves across a row.
//! bitvec owns the column's bits; they are read and written as raw words, which is several times faster than its iterators.

#![allow(unsafe_code)]

use crate::base::ids::Row;
use crate::base::word::{WORD, Word, bit, pop};
use bitvec::vec::BitVec;
use core::ptr::NonNull;

/// One bit for each of some of a table's maybe columns, which is set if a row holds a value there.
pub(crate) type Mask = u32;

pub(crate) struct Presence {
    /// Not a `BitBox`, which gives its address only through a reference: see `as_ptr`.
    bits: BitVec<Word>,
    /// The table's masks, one for each row of its capacity.
    masks: NonNull<Mask>,
    /// This column's bit in each of them.
    lane: Mask,
}

// SAFETY: the masks belong to the store that owns this, and are written only under `&mut`.
unsafe impl Send for Presence {}
// SAFETY: as above.
unsafe impl Sync for Presence {}

impl Presence {
    /// For a column of capacity 0.
    pub(crate) fn new(lane: Mask) -> Presence {
        Presence { bits: BitVec::new(), masks: NonNull::dangling(), lane }
    }

    pub(crate) fn lane(&self) -> Mask {
        self.lane
    }

    /// Must be called whenever the table's masks have moved.
    ///
    /// # Safety
    /// These are the table's masks, one for each row of its capacity.
    pub(crate) unsafe fn attach(&mut self, masks: NonNull<Mask>) {
        self.masks = masks;
    }

    pub(crate) fn is_attached_to(&self, masks: &[Mask]) -> bool {
        self.masks.as_ptr().cast_const() == masks.as_ptr()
    }

    pub(crate) fn words(&self) -> &[Word] {
        self.bits.as_raw_slice()
    }

    /// Whether no row holds a value.
    pub(crate) fn is_vacant(&self) -> bool {
        self.words().iter().all(|&word| word == 0)
    }

    /// The first word, without working out how many follow. It does not come from a reference to the words, so writing
    /// them leaves it good until the next `resize`, and a query may keep it.
    #[inline(always)]
    pub(crate) fn as_ptr(&self) -> *const Word {
        self.bits.as_bitptr().pointer()
    }

    /// # Safety
    /// `row` is within the column's capacity.
    #[inline(always)]
    pub(crate) unsafe fn get(&self, row: Row) -> bool {
        debug_assert!(row.index() / WORD < self.words().len());
        // SAFETY: every row of the capacity has a bit.
        unsafe { *self.as_ptr().add(row.index() / WORD) & bit(row.index()) != 0 }
    }

    /// Sets a row's bit but not its mask, and returns what it was.
    ///
    /// # Safety
    /// `row` is within the column's capacity, and the caller makes the mask agree.
    #[inline(always)]
    pub(crate) unsafe fn replace_bit(&mut self, row: Row, present: bool) -> bool {
        debug_assert!(row.index() / WORD < self.words().len());
        // SAFETY: every row of the capacity has a bit, and `self` is borrowed mutably.
        let word = unsafe { &mut *self.bits.as_mut_bitptr().pointer().add(row.index() / WORD) };
        let (bit, was) = (bit(row.index()), *word);
        *word = if present { was | bit } else { was & !bit };
        was & bit != 0
    }

    /// Sets a row's bit and its mask, and returns what they were.
    ///
    /// # Safety
    /// `row` is within the column's capacity, this is attached to the table's masks, and the store is borrowed mutably.
    #[inline(always)]
    pub(crate) unsafe fn replace(&mut self, row: Row, present: bool) -> bool {
        // SAFETY: every row of the capacity has a mask and a bit.
        unsafe {
            let mask = self.masks.add(row.index()).as_mut();
            *mask = if present { *mask | self.lane } else { *mask & !self.lane };
            self.replace_bit(row, present)
        }
    }

    /// Sets the bit and the mask of the row `start + i`, for each bit `i` that is set in `words`. None is from `len` on.
    ///
    /// # Safety
    /// As for `replace`, with the `len` rows from `start`.
    pub(crate) unsafe fn add(&mut self, words: &[Word], len: usize, start: Row) {
        let (own, shift) = (&mut self.bits.as_raw_mut_slice()[start.index() / WORD..], start.index() % WORD);
        for (word, &bits) in words[..len.div_ceil(WORD)].iter().enumerate().filter(|&(_, &bits)| bits != 0) {
            own[word] |= bits << shift;
            let overflow = bits.unbounded_shr((WORD - shift) as u32);
            if overflow != 0 {
                own[word + 1] |= overflow;
            }
            // SAFETY: the caller keeps the rows within the capacity.
            unsafe { mark(self.masks.add(start.index() + word * WORD), bits, |mask| mask | self.lane) };
        }
    }

    /// Clears the bit and the mask of every row. None is set from `len` on.
    ///
    /// # Safety
    /// This is attached to the table's masks, and the store is borrowed mutably.
    pub(crate) unsafe fn clear(&mut self, len: usize) {
        for (word, bits) in self.bits.as_raw_mut_slice()[..len.div_ceil(WORD)].iter_mut().enumerate() {
            // SAFETY: a bit is set only within the capacity, where every row has a mask.
            unsafe { mark(self.masks.add(word * WORD), core::mem::take(bits), |mask| mask & !self.lane) };
        }
    }

    /// Keeps the bits below `capacity`, and makes any new ones clear.
    ///
    /// # Safety
    /// The column gets this capacity too.
    pub(crate) unsafe fn resize(&mut self, capacity: usize) {
        let mut resized = BitVec::repeat(false, capacity.next_multiple_of(WORD));
        resized.as_raw_mut_slice().iter_mut().zip(self.words()).for_each(|(new, old)| *new = *old);
        self.bits = resized;
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bits.len() / 8
    }
}

/// Changes the masks of the rows whose bits are set.
///
/// # Safety
/// Each of those rows, counted from `first`, has a mask that nothing else is using.
#[inline(always)]
unsafe fn mark(first: NonNull<Mask>, mut bits: Word, change: impl Fn(Mask) -> Mask) {
    // SAFETY: it is given only rows whose bits are set.
    let apply = |row: usize| unsafe { first.add(row).write(change(first.add(row).read())) };
    if bits == Word::MAX {
        return (0..WORD).for_each(apply);
    }
    while bits != 0 {
        apply(pop(&mut bits));
    }
}
