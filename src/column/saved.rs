//! Saved copies of one component's columns. They share one allocation, but each can be replaced on its own.
//!
//! Each column has a *span* of cells, laid out as in the store. A column that outgrows its span moves to the end of the
//! allocation, with room to spare. A span owns the values in its first `len` rows, or, for a maybe component, in those
//! of them whose bits are set. That holds whenever a value's `Clone` or `Drop` runs, so either may panic.

#![allow(unsafe_code)]

use super::{buffer::Buffer, pool::Pool, raw::RawColumn};
use crate::base::ids::Handle;
use crate::base::tick::Tick;
use crate::base::version::Version;
use crate::base::word::{WORD, Word, bit, pop};
use crate::component::descriptor::Descriptor;
use alloc::vec::Vec;
use core::{alloc::Layout, ptr};

/// All columns are laid out afresh when the allocation has this many times more cells than the spans in use.
const MAX_WASTE: usize = 4;

#[derive(Clone, Copy)]
pub(crate) struct Span<K> {
    /// The sort key that identifies the column. `None` marks a span that is about to be removed.
    key: Option<K>,
    pub(crate) version: Version,
    len: u32,
    capacity: u32,
    /// The positions of the span's first cell, and of its first word of presence bits.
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

pub(crate) struct SavedColumns<K> {
    descriptor: Descriptor,
    /// By ascending key, unless an update has panicked.
    spans: Vec<Span<K>>,
    /// The values or their handles, and how many cells have been given to spans, abandoned ones included.
    cells: Buffer,
    used: usize,
    pool: Option<Pool>,
    bits: Vec<Word>,
    /// The added and the changed ticks, parallel to `cells`.
    ticks: Option<[Buffer; 2]>,
    /// Holds a clone until it is moved into its cell.
    scratch: Buffer,
}

impl<K> SavedColumns<K> {
    /// `with_ticks` says whether to save ticks too, if the component is tracked.
    pub(crate) fn new(descriptor: &Descriptor, with_ticks: bool) -> Self {
        let storage = descriptor.storage;
        SavedColumns {
            descriptor: *descriptor,
            spans: Vec::new(),
            cells: Buffer::new(if storage.pooled { Layout::new::<Handle>() } else { descriptor.layout }),
            used: 0,
            pool: storage.pooled.then(|| Pool::new(descriptor)),
            bits: Vec::new(),
            ticks: (with_ticks && storage.tracked).then(|| [(); 2].map(|()| Buffer::new(Layout::new::<Tick>()))),
            scratch: Buffer::new(descriptor.layout),
        }
    }

    /// Prepares to save a component. The contents are kept if its type and storage are the same as before, and dropped
    /// otherwise.
    pub(crate) fn reset_for(&mut self, descriptor: &Descriptor, with_ticks: bool) {
        let suits = self.descriptor.is_stored_like(descriptor)
            && self.descriptor.bitwise == descriptor.bitwise
            && self.ticks.is_some() == (with_ticks && descriptor.storage.tracked);
        if suits {
            self.descriptor = *descriptor;
        } else {
            drop(core::mem::replace(self, SavedColumns::new(descriptor, with_ticks)));
        }
    }

    pub(crate) fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    pub(crate) fn spans(&self) -> &[Span<K>] {
        &self.spans
    }

    /// The column in `spans[position]`.
    #[inline(always)]
    pub(crate) fn column(&self, position: usize) -> RawColumn<'_> {
        let &Span { len, start, word, .. } = &self.spans[position];
        let (len, maybe) = (len as usize, self.descriptor.storage.maybe);
        // SAFETY: `fit` has reserved every span's cells in each buffer.
        let (head, ticks) = unsafe {
            let ticks = self.ticks.as_ref().map(|ticks| ticks.each_ref().map(|ticks| ticks.cell(start).cast()));
            (self.cells.cell(start), ticks)
        };
        let bits = maybe.then(|| &self.bits[word..][..len.div_ceil(WORD)]);
        RawColumn { descriptor: &self.descriptor, len, head, pool: self.pool.as_ref(), bits, ticks, blocks: &[] }
    }

    /// Drops a span's values. If a `Drop` panics, no value is leaked or dropped twice by a later call.
    #[inline]
    fn drop_span(&mut self, position: usize) {
        let span = &mut self.spans[position];
        let (len, start, drop) = (span.len as usize, span.start, self.descriptor.drop);
        span.version = Version::NONE;
        if self.descriptor.storage.maybe && (drop.is_some() || self.pool.is_some()) {
            for (block, bits) in self.bits[span.word..][..len.div_ceil(WORD)].iter_mut().enumerate() {
                while *bits != 0 {
                    // SAFETY: the row's bit was set, so it holds a value. `pop` clears the bit, so it is dropped only
                    // once.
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
            // SAFETY: the span owned `len` values, and its length is now 0, so none is dropped again.
            drop.inspect(|drop| unsafe { drop(self.cells.cell(start), len) });
        }
    }

    /// Drops every value, even if one of them panics, and keeps the memory.
    pub(crate) fn clear(&mut self) {
        struct ClearOnPanic<'a, K>(&'a mut SavedColumns<K>);
        impl<K> Drop for ClearOnPanic<'_, K> {
            fn drop(&mut self) {
                self.0.clear();
            }
        }
        if self.descriptor.drop.is_some() || self.pool.is_some() {
            let guard = ClearOnPanic(self);
            (0..guard.0.spans.len()).for_each(|position| guard.0.drop_span(position));
            core::mem::forget(guard);
        }
        self.spans.clear();
        self.bits.clear();
        self.used = 0;
    }

    /// Gives a span, which must be empty, room for `len` rows, and returns the position of its first cell.
    #[inline(always)]
    fn fit(&mut self, position: usize, len: usize) -> usize {
        let span = &mut self.spans[position];
        if len <= span.capacity as usize {
            return span.start;
        }
        let capacity = if span.capacity == 0 { len } else { len + len / 2 };
        let is_last = span.capacity > 0 && span.start + span.capacity as usize == self.used;
        let (start, word) = if is_last { (span.start, span.word) } else { (self.used, self.bits.len()) };
        self.cells.reserve(start + capacity);
        if let Some(ticks) = &mut self.ticks {
            ticks.iter_mut().for_each(|ticks| ticks.reserve(start + capacity));
        }
        if self.descriptor.storage.maybe {
            self.bits.resize(word + capacity.div_ceil(WORD), 0);
        }
        (span.start, span.word, span.capacity, self.used) = (start, word, capacity as u32, start + capacity);
        start
    }

    /// Fills a span with clones of a column's values. Panics if there is a value whose type cannot be cloned.
    ///
    /// # Safety
    /// As for `Update::put`, and the span must be empty.
    #[inline(always)]
    unsafe fn fill(&mut self, position: usize, from: RawColumn<'_>) {
        let len = from.len;
        if len == 0 || from.bits.is_some_and(|bits| bits.iter().all(|&word| word == 0)) {
            return;
        }
        let start = self.fit(position, len);
        // SAFETY: the caller guarantees a valid column of this type and an empty span, to which `fit` has given room.
        // The span claims a value only after its clone is in place.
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

    /// `fill`, for a maybe component whose column cannot be copied whole as bytes.
    ///
    /// # Safety
    /// As for `fill`, and the span must have room for the rows.
    unsafe fn fill_by_runs(&mut self, position: usize, from: RawColumn<'_>) {
        let &Span { start, word, .. } = &self.spans[position];
        self.bits[word..][..from.len.div_ceil(WORD)].fill(0);
        self.spans[position].len = from.len as u32;
        // SAFETY: a run holds values in `from`, and is vacant here. A row's bit is set only after its clone is in
        // place.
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

    /// Updates a span from a tracked column, by replacing only the values that were written after `since`.
    ///
    /// # Safety
    /// As for `Update::put`, and the span must have the same version as the column.
    unsafe fn patch(&mut self, position: usize, from: RawColumn<'_>, since: Tick) {
        if !self.descriptor.bitwise {
            self.scratch.reserve(1);
        }
        let (to, scratch, size) = (self.column(position), self.scratch.head(), self.descriptor.layout.size());
        // SAFETY: the caller guarantees that `from` is valid and unchanging, and `to` is borrowed from `self`.
        for rows in unsafe { from.differing_rows(to, since) } {
            // SAFETY: these rows hold values in both columns. An old value is dropped only after its clone has replaced
            // it.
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

impl<K: Copy + Ord> SavedColumns<K> {
    /// The position of a column's span. `hint` is where it is likely to be.
    #[inline]
    pub(crate) fn find(&self, key: K, hint: usize) -> Option<usize> {
        let is_at_hint = self.spans.get(hint).is_some_and(|span| span.key == Some(key));
        if is_at_hint { Some(hint) } else { self.spans.binary_search_by_key(&Some(key), |span| span.key).ok() }
    }

    /// Gives each span a new sort key, and drops those for which `new_key` returns `None`.
    pub(crate) fn rekey(&mut self, new_key: impl Fn(K) -> Option<K>) {
        self.spans.iter_mut().for_each(|span| span.key = span.key.and_then(&new_key));
        self.remove_unkeyed_and_sort();
    }

    /// Drops the spans that have no key, and sorts the rest.
    fn remove_unkeyed_and_sort(&mut self) {
        for position in 0..self.spans.len() {
            if self.spans[position].key.is_none() {
                self.drop_span(position);
            }
        }
        self.spans.retain(|span| span.key.is_some());
        self.spans.sort_unstable_by_key(|span| span.key);
    }

    /// Starts an update, after which this holds clones of exactly the columns that were `put`. `since` is the tick of
    /// the previous update. If the update is not finished, as after a panic, call `clear` before any other use.
    pub(crate) fn update(&mut self, since: Tick) -> Update<'_, K> {
        if self.used / MAX_WASTE > self.spans.iter().map(|span| span.capacity as usize).sum::<usize>() + WORD {
            self.clear();
        }
        Update { old_len: self.spans.len(), saved: self, since, next: 0, is_in_order: true }
    }
}

/// An update in progress. It walks the existing spans in step with the columns that are `put`.
pub(crate) struct Update<'a, K> {
    saved: &'a mut SavedColumns<K>,
    since: Tick,
    /// How many spans there were at the start, and how many of those have been passed.
    old_len: usize,
    next: usize,
    is_in_order: bool,
}

impl<K: Copy + Ord> Update<'_, K> {
    /// Saves a column, copying only what differs from its saved copy. Columns must be put by ascending key.
    ///
    /// # Safety
    /// `column` must be valid, must have the saved type and storage, and must have ticks if ticks are saved. Nothing
    /// may write it during the call.
    #[inline(always)]
    pub(crate) unsafe fn put(&mut self, key: K, version: Version, column: RawColumn<'_>) {
        let saved = &mut *self.saved;
        debug_assert!(column.descriptor.identity() == saved.descriptor.identity());
        while self.next < self.old_len && saved.spans[self.next].key < Some(key) {
            (saved.spans[self.next].key, self.next, self.is_in_order) = (None, self.next + 1, false);
        }
        let mut position = self.next;
        // SAFETY: the caller guarantees the column. `patch` gets a span of the same version, and `fill` an empty one.
        unsafe {
            if position < self.old_len && saved.spans[position].key == Some(key) {
                self.next += 1;
                if saved.spans[position].version.is(version) {
                    return column.ticks.map_or((), |_| saved.patch(position, column, self.since));
                }
                saved.drop_span(position);
            } else {
                (position, self.is_in_order) = (saved.spans.len(), self.is_in_order && self.next == self.old_len);
                saved.spans.push(Span {
                    key: Some(key),
                    version: Version::NONE,
                    len: 0,
                    capacity: 0,
                    start: 0,
                    word: 0,
                });
            }
            saved.fill(position, column);
        }
        saved.spans[position].version = version;
    }

    /// Drops the saved columns that were not `put`.
    pub(crate) fn finish(self) {
        self.saved.spans[self.next..self.old_len].iter_mut().for_each(|span| span.key = None);
        if !self.is_in_order || self.next < self.old_len {
            self.saved.remove_unkeyed_and_sort();
        }
    }
}

impl<K: Copy + Ord> Clone for SavedColumns<K> {
    fn clone(&self) -> Self {
        let mut clone = SavedColumns::new(&self.descriptor, self.ticks.is_some());
        let mut update = clone.update(Tick::default());
        for (position, span) in self.spans.iter().enumerate() {
            // SAFETY: the column is one of `self`, and `clone` was made with the same type, storage and ticks.
            unsafe { update.put(span.key(), span.version, self.column(position)) };
        }
        update.finish();
        clone
    }
}

impl<K> Drop for SavedColumns<K> {
    fn drop(&mut self) {
        self.clear();
    }
}
