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
        let suits = self.descriptor.identity() == descriptor.identity()
            && (self.descriptor.storage, self.descriptor.bitwise) == (descriptor.storage, descriptor.bitwise)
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
    #[inline]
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

    /// Gives an empty span room for so many rows.
    #[inline]
    fn fit(&mut self, position: usize, len: usize) {
        let span = &mut self.spans[position];
        if len <= span.room as usize {
            return;
        }
        let room = if span.room == 0 { len } else { len + len / 2 };
        let is_last = span.start + span.room as usize == self.cut && span.room > 0;
        let (start, word) = if is_last { (span.start, span.word) } else { (self.cut, self.bits.len()) };
        self.cells.reserve(start + room);
        self.ticks.iter_mut().flatten().for_each(|ticks| ticks.reserve(start + room));
        if self.descriptor.storage.maybe {
            self.bits.resize(word + room.div_ceil(WORD), 0);
        }
        (span.start, span.word, span.room, self.cut) = (start, word, room as u32, start + room);
    }

    /// Fills an empty span with clones of a column's values.
    ///
    /// # Safety
    /// As for `update`.
    #[inline]
    unsafe fn fill(&mut self, position: usize, from: RawColumn<'_>) {
        let len = from.len;
        if len == 0 || from.bits.is_some_and(|bits| bits.iter().all(|&word| word == 0)) {
            return;
        }
        self.fit(position, len);
        let (&Span { start, word, .. }, size) = (&self.spans[position], self.descriptor.layout.size());
        let clone = self.descriptor.clone.expect("the caller has checked that the type can be cloned");
        // SAFETY: the span has room for the rows, and is vacant. Its length or a row's bit is set once the clone is
        // there.
        unsafe {
            if !self.descriptor.storage.maybe || (from.is_plain() && from.bits.is_some()) {
                match from.is_plain() {
                    true => self.cells.cell(start).copy_from_nonoverlapping(from.head, len * size),
                    false => clone(from.head, self.cells.cell(start), len),
                }
                from.bits.inspect(|bits| self.bits[word..][..bits.len()].copy_from_slice(bits));
                self.spans[position].len = len as u32;
            } else {
                self.bits[word..][..len.div_ceil(WORD)].fill(0);
                self.spans[position].len = len as u32;
                from.for_each_run(|first, count| {
                    let cell = self.cells.cell(start + first);
                    if let Some(pool) = &mut self.pool {
                        pool.make_room(1);
                        self.scratch.reserve(1);
                        clone(from.value(first), self.scratch.head(), 1);
                        let handle = pool.allocate();
                        pool.cell(handle).copy_from_nonoverlapping(self.scratch.head(), size);
                        cell.cast().write(handle);
                    } else {
                        clone(from.value(first), cell, count);
                    }
                    (first..first + count).for_each(|row| self.bits[word + row / WORD] |= bit(row));
                });
            }
            self.column(position).copy_ticks(&from, 0..len, true);
        }
    }

    /// Replaces the values of a span that a column of the same version has written since.
    ///
    /// # Safety
    /// As for `update`.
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

    /// Makes this hold clones of some columns, which come by ascending key, and nothing else. It was last updated at
    /// the tick `since`, and copies only what differs. After a panic it must be cleared.
    ///
    /// # Safety
    /// The columns must be true, of this shelf's type and storage, and have ticks if it keeps those. Nobody may write
    /// them meanwhile. If one has a value, the type must have a `clone`.
    #[inline]
    pub(crate) unsafe fn update<'a>(
        &mut self,
        columns: impl Iterator<Item = (K, Version, RawColumn<'a>)>,
        since: Tick,
    ) {
        if self.cut / MOST_WASTE > self.spans.iter().map(|span| span.room as usize).sum::<usize>() + WORD {
            self.clear();
        }
        let (known, mut next, mut is_tidy) = (self.spans.len(), 0, true);
        for (key, version, column) in columns {
            debug_assert!(column.descriptor.identity() == self.descriptor.identity());
            while next < known && self.spans[next].key < Some(key) {
                (self.spans[next].key, next, is_tidy) = (None, next + 1, false);
            }
            let position = if next < known && self.spans[next].key == Some(key) {
                next += 1;
                next - 1
            } else {
                is_tidy &= next == known;
                self.spans.push(Span { key: Some(key), version: Version::NONE, len: 0, room: 0, start: 0, word: 0 });
                self.spans.len() - 1
            };
            // SAFETY: passed on from the caller.
            unsafe {
                if !self.spans[position].version.is(version) {
                    self.empty(position);
                    self.fill(position, column);
                    self.spans[position].version = version;
                } else if self.ticks.is_some() {
                    self.patch(position, column, since);
                }
            }
        }
        self.spans[next..known].iter_mut().for_each(|span| span.key = None);
        if !is_tidy || next < known {
            self.tidy();
        }
    }
}

impl<K: Copy + Ord> Clone for Shelf<K> {
    fn clone(&self) -> Self {
        let mut clone = Shelf::new(&self.descriptor, self.ticks.is_some());
        let spans = self.spans.iter().enumerate();
        let columns = spans.map(|(position, span)| (span.key(), span.version, self.column(position)));
        // SAFETY: the columns are this shelf's, whose values are clones already.
        unsafe { clone.update(columns, Tick::default()) };
        clone
    }
}

impl<K> Drop for Shelf<K> {
    fn drop(&mut self) {
        self.clear();
    }
}
