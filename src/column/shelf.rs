//! Copies of the columns of one component, in one allocation, of which each can be replaced alone.
//!
//! Each column has a *span* of cells, laid out as in the store. One that outgrows its span moves to the end, with room
//! to spare. The shelf owns the values in the first `len` rows of a span, or in those of them whose bits are set. That
//! is true whenever a value's `Clone` or `Drop` runs, so either may panic.

#![allow(unsafe_code)]

use super::{buffer::Buffer, pool::Pool, raw::RawColumn};
use crate::base::ids::Handle;
use crate::base::tick::Tick;
use crate::base::version::Version;
use crate::base::word::{WORD, Word, bit, pop};
use crate::component::descriptor::Descriptor;
use alloc::vec::Vec;
use core::{alloc::Layout, ptr};

/// The columns are laid out anew once the spans in use are less than this part of all that were ever cut.
const MOST_WASTE: usize = 4;

#[derive(Clone, Copy)]
pub(crate) struct Span<K> {
    /// Which column it is. `None` for one that is about to be forgotten.
    key: Option<K>,
    pub(crate) version: Version,
    len: u32,
    room: u32,
    /// Its first cell, and its first word of bits.
    start: usize,
    word: usize,
}

impl<K: Copy> Span<K> {
    pub(crate) fn key(&self) -> K {
        self.key.expect("only an update that has panicked leaves a span without a key")
    }

    /// The number of rows, or 0 if none holds a value.
    pub(crate) fn len(&self) -> usize {
        self.len as usize
    }
}

pub(crate) struct Shelf<K> {
    descriptor: Descriptor,
    /// By ascending key, unless an update has panicked.
    spans: Vec<Span<K>>,
    /// The values, or their handles, and how many cells have been cut into spans.
    cells: Buffer,
    cut: usize,
    pool: Option<Pool>,
    bits: Vec<Word>,
    /// A cell in each for each of `cells`.
    ticks: Option<[Buffer; 2]>,
    /// Room for a clone that is not yet in its place.
    scratch: Buffer,
}

impl<K> Shelf<K> {
    /// With `timed` it keeps the ticks of a tracked component.
    pub(crate) fn new(descriptor: &Descriptor, timed: bool) -> Self {
        let storage = descriptor.storage;
        Shelf {
            descriptor: *descriptor,
            spans: Vec::new(),
            cells: Buffer::new(if storage.pooled { Layout::new::<Handle>() } else { descriptor.layout }),
            cut: 0,
            pool: storage.pooled.then(|| Pool::new(descriptor)),
            bits: Vec::new(),
            ticks: (timed && storage.tracked).then(|| [(); 2].map(|()| Buffer::new(Layout::new::<Tick>()))),
            scratch: Buffer::new(descriptor.layout),
        }
    }

    /// Makes it a shelf for a component, and keeps what it has if it is for that type and storage.
    pub(crate) fn dedicate(&mut self, descriptor: &Descriptor, timed: bool) {
        let suits = self.descriptor.is_stored_like(descriptor)
            && self.descriptor.bitwise == descriptor.bitwise
            && self.ticks.is_some() == (timed && descriptor.storage.tracked);
        if suits {
            self.descriptor = *descriptor;
        } else {
            drop(core::mem::replace(self, Shelf::new(descriptor, timed)));
        }
    }

    pub(crate) fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    pub(crate) fn spans(&self) -> &[Span<K>] {
        &self.spans
    }

    /// The column in the span at a position.
    #[inline(always)]
    pub(crate) fn column(&self, position: usize) -> RawColumn<'_> {
        let &Span { len, start, word, .. } = &self.spans[position];
        let (len, maybe) = (len as usize, self.descriptor.storage.maybe);
        // SAFETY: a span is within the cells that have been cut, for which each buffer has room.
        let (head, ticks) = unsafe {
            let ticks = self.ticks.as_ref().map(|ticks| ticks.each_ref().map(|ticks| ticks.cell(start).cast()));
            (self.cells.cell(start), ticks)
        };
        let bits = maybe.then(|| &self.bits[word..][..len.div_ceil(WORD)]);
        RawColumn { descriptor: &self.descriptor, len, head, pool: self.pool.as_ref(), bits, ticks, blocks: &[] }
    }

    /// Drops a span's values. After a panic it still has those that were not reached.
    #[inline]
    fn empty(&mut self, position: usize) {
        let span = &mut self.spans[position];
        let (len, start, drop) = (span.len as usize, span.start, self.descriptor.drop);
        span.version = Version::NONE;
        if self.descriptor.storage.maybe && (drop.is_some() || self.pool.is_some()) {
            for (block, bits) in self.bits[span.word..][..len.div_ceil(WORD)].iter_mut().enumerate() {
                while *bits != 0 {
                    // SAFETY: the row held a value, which nothing owns now that its bit is clear.
                    unsafe {
                        let cell = self.cells.cell(start + block * WORD + pop(bits));
                        let value = self.pool.as_mut().map_or(cell, |pool| pool.release(cell.cast().read()));
                        drop.inspect(|drop| drop(value, 1));
                    }
                }
            }
            span.len = 0;
        } else {
            span.len = 0;
            // SAFETY: the span held so many values, and has just given them up.
            drop.inspect(|drop| unsafe { drop(self.cells.cell(start), len) });
        }
    }

    /// Drops every value, even if one of them panics, and keeps the memory.
    pub(crate) fn clear(&mut self) {
        struct Rest<'a, K>(&'a mut Shelf<K>);
        impl<K> Drop for Rest<'_, K> {
            fn drop(&mut self) {
                self.0.clear();
            }
        }
        if self.descriptor.drop.is_some() || self.pool.is_some() {
            let rest = Rest(self);
            (0..rest.0.spans.len()).for_each(|position| rest.0.empty(position));
            core::mem::forget(rest);
        }
        self.spans.clear();
        self.bits.clear();
        self.cut = 0;
    }

    /// Gives an empty span room for so many rows, and returns its first cell.
    #[inline(always)]
    fn fit(&mut self, position: usize, len: usize) -> usize {
        let span = &mut self.spans[position];
        if len <= span.room as usize {
            return span.start;
        }
        let room = if span.room == 0 { len } else { len + len / 2 };
        let is_last = span.room > 0 && span.start + span.room as usize == self.cut;
        let (start, word) = if is_last { (span.start, span.word) } else { (self.cut, self.bits.len()) };
        self.cells.reserve(start + room);
        if let Some(ticks) = &mut self.ticks {
            ticks.iter_mut().for_each(|ticks| ticks.reserve(start + room));
        }
        if self.descriptor.storage.maybe {
            self.bits.resize(word + room.div_ceil(WORD), 0);
        }
        (span.start, span.word, span.room, self.cut) = (start, word, room as u32, start + room);
        start
    }

    /// Fills an empty span with clones of a column's values. Panics if there is one that cannot be cloned.
    ///
    /// # Safety
    /// As for `Update::put`.
    #[inline(always)]
    unsafe fn fill(&mut self, position: usize, from: RawColumn<'_>) {
        let len = from.len;
        if len == 0 || from.bits.is_some_and(|bits| bits.iter().all(|&word| word == 0)) {
            return;
        }
        let start = self.fit(position, len);
        // SAFETY: the span has room for the rows, and is vacant. Its length is set once the clones are there.
        unsafe {
            if self.descriptor.storage.maybe && !(from.is_plain() && from.bits.is_some()) {
                self.fill_by_runs(position, from);
            } else {
                match from.is_plain() {
                    true => {
                        self.cells.cell(start).copy_from_nonoverlapping(from.head, len * self.descriptor.layout.size())
                    }
                    false => self.descriptor.clone_values(from.head, self.cells.cell(start), len),
                }
                let span = &mut self.spans[position];
                from.bits.inspect(|bits| self.bits[span.word..][..bits.len()].copy_from_slice(bits));
                span.len = len as u32;
            }
            if from.ticks.is_some() {
                self.column(position).copy_ticks(&from, 0..len, true);
            }
        }
    }

    /// `fill`, for a maybe component whose vacant cells cannot be copied.
    ///
    /// # Safety
    /// As for `fill`. The span must have room for the rows.
    unsafe fn fill_by_runs(&mut self, position: usize, from: RawColumn<'_>) {
        let &Span { start, word, .. } = &self.spans[position];
        self.bits[word..][..from.len.div_ceil(WORD)].fill(0);
        self.spans[position].len = from.len as u32;
        // SAFETY: a run holds values there, and is vacant here. A row's bit is set once its clone is in place.
        from.for_each_run(|first, count| unsafe {
            let cell = self.cells.cell(start + first);
            if let Some(pool) = &mut self.pool {
                pool.make_room(1);
                self.scratch.reserve(1);
                self.descriptor.clone_values(from.value(first), self.scratch.head(), 1);
                let handle = pool.allocate();
                pool.cell(handle).copy_from_nonoverlapping(self.scratch.head(), self.descriptor.layout.size());
                cell.cast().write(handle);
            } else {
                self.descriptor.clone_values(from.value(first), cell, count);
            }
            (first..first + count).for_each(|row| self.bits[word + row / WORD] |= bit(row));
        });
    }

    /// Replaces the values of a span that a column of the same version has written since.
    ///
    /// # Safety
    /// As for `Update::put`.
    unsafe fn patch(&mut self, position: usize, from: RawColumn<'_>, since: Tick) {
        if !self.descriptor.bitwise {
            self.scratch.reserve(1);
        }
        let (to, scratch, size) = (self.column(position), self.scratch.head(), self.descriptor.layout.size());
        // SAFETY: passed on from the caller, and the span is this shelf's.
        for rows in unsafe { from.rows_unlike(to, since) } {
            // SAFETY: the rows hold values in both. An old one is dropped only when its clone has taken its place.
            from.for_each_run_among(rows, |first, count| unsafe {
                match self.descriptor.clone.filter(|_| !self.descriptor.bitwise) {
                    None => to.value(first).copy_from_nonoverlapping(from.value(first), count * size),
                    Some(clone) => (first..first + count).for_each(|row| {
                        clone(from.value(row), scratch, 1);
                        ptr::swap_nonoverlapping(scratch.as_ptr(), to.value(row).as_ptr(), size);
                        self.descriptor.drop.inspect(|drop| drop(scratch, 1));
                    }),
                }
                to.copy_ticks(&from, first..first + count, false);
            });
        }
    }
}

impl<K: Copy + Ord> Shelf<K> {
    /// The position of a column's span. `hint` is where it is likely to be.
    #[inline]
    pub(crate) fn find(&self, key: K, hint: usize) -> Option<usize> {
        let is_at_hint = self.spans.get(hint).is_some_and(|span| span.key == Some(key));
        if is_at_hint { Some(hint) } else { self.spans.binary_search_by_key(&Some(key), |span| span.key).ok() }
    }

    /// Gives the spans new keys, and drops those that get none.
    pub(crate) fn rekey(&mut self, new_key: impl Fn(K) -> Option<K>) {
        self.spans.iter_mut().for_each(|span| span.key = span.key.and_then(&new_key));
        self.tidy();
    }

    fn tidy(&mut self) {
        for position in 0..self.spans.len() {
            if self.spans[position].key.is_none() {
                self.empty(position);
            }
        }
        self.spans.retain(|span| span.key.is_some());
        self.spans.sort_unstable_by_key(|span| span.key);
    }

    /// Starts to make this hold clones of some columns, and nothing else. It was last updated at the tick `since`. If
    /// the update is not finished, as after a panic, the shelf must be cleared.
    pub(crate) fn update(&mut self, since: Tick) -> Update<'_, K> {
        if self.cut / MOST_WASTE > self.spans.iter().map(|span| span.room as usize).sum::<usize>() + WORD {
            self.clear();
        }
        Update { known: self.spans.len(), shelf: self, since, next: 0, is_tidy: true }
    }
}

/// Walks a shelf's spans beside the columns that it is given.
pub(crate) struct Update<'a, K> {
    shelf: &'a mut Shelf<K>,
    since: Tick,
    /// How many spans it had, and how many of those have been passed.
    known: usize,
    next: usize,
    is_tidy: bool,
}

impl<K: Copy + Ord> Update<'_, K> {
    /// Copies what differs of a column. Columns must come by ascending key.
    ///
    /// # Safety
    /// It must be true, of the shelf's type and storage, and have ticks if that keeps those. Nobody may write it
    /// meanwhile.
    #[inline(always)]
    pub(crate) unsafe fn put(&mut self, key: K, version: Version, column: RawColumn<'_>) {
        let shelf = &mut *self.shelf;
        debug_assert!(column.descriptor.identity() == shelf.descriptor.identity());
        while self.next < self.known && shelf.spans[self.next].key < Some(key) {
            (shelf.spans[self.next].key, self.next, self.is_tidy) = (None, self.next + 1, false);
        }
        let mut position = self.next;
        // SAFETY: passed on from the caller, and a span is empty when it is filled.
        unsafe {
            if position < self.known && shelf.spans[position].key == Some(key) {
                self.next += 1;
                if shelf.spans[position].version.is(version) {
                    return column.ticks.map_or((), |_| shelf.patch(position, column, self.since));
                }
                shelf.empty(position);
            } else {
                (position, self.is_tidy) = (shelf.spans.len(), self.is_tidy && self.next == self.known);
                shelf.spans.push(Span { key: Some(key), version: Version::NONE, len: 0, room: 0, start: 0, word: 0 });
            }
            shelf.fill(position, column);
        }
        shelf.spans[position].version = version;
    }

    /// Drops the columns that it was not given.
    pub(crate) fn finish(self) {
        self.shelf.spans[self.next..self.known].iter_mut().for_each(|span| span.key = None);
        if !self.is_tidy || self.next < self.known {
            self.shelf.tidy();
        }
    }
}

impl<K: Copy + Ord> Clone for Shelf<K> {
    fn clone(&self) -> Self {
        let mut clone = Shelf::new(&self.descriptor, self.ticks.is_some());
        let mut update = clone.update(Tick::default());
        for (position, span) in self.spans.iter().enumerate() {
            // SAFETY: the column is this shelf's, which the clone is like.
            unsafe { update.put(span.key(), span.version, self.column(position)) };
        }
        update.finish();
        clone
    }
}

impl<K> Drop for Shelf<K> {
    fn drop(&mut self) {
        self.clear();
    }
}
