//! Which rows of one maybe column hold a value.
//!
//! There is a bit for every row of the column's capacity, and those past the table's length are clear. The same
//! information is also kept by row, as one bit (the column's *lane*) in each of the table's masks: queries read along a
//! column, while moves read across a row. bitvec owns the column's bits, but they are accessed as raw words, which is
//! several times faster than its iterators.

#![allow(unsafe_code)]

use crate::base::ids::Row;
use crate::base::word::{WORD, Word, bit, pop};
use bitvec::vec::BitVec;
use core::ptr::NonNull;

/// One row's presence bits in a group of its table's maybe columns.
pub(crate) type Mask = u32;

pub(crate) struct Presence {
    /// Not a `BitBox`, which gives its address only through a reference: see `as_ptr`.
    bits: BitVec<Word>,
    /// The table's masks, one for each row of its capacity.
    masks: NonNull<Mask>,
    /// This column's bit in each of them.
    lane: Mask,
}

// SAFETY: `masks` points into the store that owns this `Presence`, and is written only under `&mut Store`.
unsafe impl Send for Presence {}
// SAFETY: as above.
unsafe impl Sync for Presence {}

impl Presence {
    /// The bits of a column of capacity 0.
    pub(crate) fn new(lane: Mask) -> Presence {
        Presence { bits: BitVec::new(), masks: NonNull::dangling(), lane }
    }

    pub(crate) fn lane(&self) -> Mask {
        self.lane
    }

    /// Points this at the table's masks. Must be called whenever they have moved.
    ///
    /// # Safety
    /// `masks` must be the masks of this column's group, one for each row of the table's capacity.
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

    /// A pointer to the first word. It is not derived from a reference to the words, so writes to them do not
    /// invalidate it, and a query may keep it until the next `resize`.
    #[inline(always)]
    pub(crate) fn as_ptr(&self) -> *const Word {
        self.bits.as_bitptr().pointer()
    }

    /// # Safety
    /// `row` must be within the column's capacity.
    #[inline(always)]
    pub(crate) unsafe fn get(&self, row: Row) -> bool {
        debug_assert!(row.index() / WORD < self.words().len());
        // SAFETY: every row of the capacity has a bit.
        unsafe { *self.as_ptr().add(row.index() / WORD) & bit(row.index()) != 0 }
    }

    /// Sets a row's bit but not its mask, and returns the old bit.
    ///
    /// # Safety
    /// `row` must be within the column's capacity, and the caller must update the row's mask to match.
    #[inline(always)]
    pub(crate) unsafe fn replace_bit(&mut self, row: Row, present: bool) -> bool {
        debug_assert!(row.index() / WORD < self.words().len());
        // SAFETY: every row of the capacity has a bit, and `self` is borrowed mutably.
        let word = unsafe { &mut *self.bits.as_mut_bitptr().pointer().add(row.index() / WORD) };
        let (bit, was) = (bit(row.index()), *word);
        *word = if present { was | bit } else { was & !bit };
        was & bit != 0
    }

    /// Sets a row's bit and its mask, and returns the old bit.
    ///
    /// # Safety
    /// `row` must be within the column's capacity, `self` must be attached to the table's current masks, and the caller
    /// must borrow the store mutably.
    #[inline(always)]
    pub(crate) unsafe fn replace(&mut self, row: Row, present: bool) -> bool {
        // SAFETY: every row of the capacity has a mask and a bit, and the caller has exclusive access to both.
        unsafe {
            let mask = self.masks.add(row.index()).as_mut();
            *mask = if present { *mask | self.lane } else { *mask & !self.lane };
            self.replace_bit(row, present)
        }
    }

    /// Sets the bit and the mask of row `start + i`, for each bit `i` that is set in `words`.
    ///
    /// # Safety
    /// As for `replace`, for each of the `len` rows from `start`. `words` must have no bit set from `len` on.
    pub(crate) unsafe fn add(&mut self, words: &[Word], len: usize, start: Row) {
        let (own, shift) = (&mut self.bits.as_raw_mut_slice()[start.index() / WORD..], start.index() % WORD);
        for (word, &bits) in words[..len.div_ceil(WORD)].iter().enumerate().filter(|&(_, &bits)| bits != 0) {
            own[word] |= bits << shift;
            let overflow = bits.unbounded_shr((WORD - shift) as u32);
            if overflow != 0 {
                own[word + 1] |= overflow;
            }
            // SAFETY: the caller keeps the rows within the capacity.
            unsafe { update_masks(self.masks.add(start.index() + word * WORD), bits, |mask| mask | self.lane) };
        }
    }

    /// Clears the bit and the mask of every row. No bit may be set from `len` on.
    ///
    /// # Safety
    /// `self` must be attached to the table's current masks, and the caller must borrow the store mutably.
    pub(crate) unsafe fn clear(&mut self, len: usize) {
        for (word, bits) in self.bits.as_raw_mut_slice()[..len.div_ceil(WORD)].iter_mut().enumerate() {
            // SAFETY: a bit is set only within the capacity, where every row has a mask.
            unsafe { update_masks(self.masks.add(word * WORD), core::mem::take(bits), |mask| mask & !self.lane) };
        }
    }

    /// Keeps the bits below `capacity`, and makes any new ones clear.
    ///
    /// # Safety
    /// The caller must give the column the same capacity, and no bit may be set from `capacity` on.
    pub(crate) unsafe fn resize(&mut self, capacity: usize) {
        let mut resized = BitVec::repeat(false, capacity.next_multiple_of(WORD));
        resized.as_raw_mut_slice().iter_mut().zip(self.words()).for_each(|(new, old)| *new = *old);
        self.bits = resized;
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bits.len() / 8
    }
}

/// Applies `change` to the mask of each row whose bit is set in `bits`.
///
/// # Safety
/// For each set bit `i`, `first.add(i)` must be a valid mask that nothing else is using.
#[inline(always)]
unsafe fn update_masks(first: NonNull<Mask>, mut bits: Word, change: impl Fn(Mask) -> Mask) {
    // SAFETY: `apply` is called only for set bits, whose masks the caller guarantees.
    let apply = |row: usize| unsafe { first.add(row).write(change(first.add(row).read())) };
    if bits == Word::MAX {
        return (0..WORD).for_each(apply);
    }
    while bits != 0 {
        apply(pop(&mut bits));
    }
}
