//! Cuts the entries of a dynamic query's cache into stretches of rows that match and are alike.
//!
//! Where no leaf has presence bits and no filter reads ticks, an entry is one stretch. Otherwise rows are selected a word
//! at a time, as a typed walk does, and each word is selected once.

use super::chunk::Binding;
use crate::base::history::History;
use crate::base::ids::{ColumnId, DenseId, NO_ID, Row, TableId};
use crate::base::tick::Seen;
use crate::base::word::{WORD, Word, bit, find, retain, span};
use crate::column::{ticks::Ticks, tracking::Tracking};
use crate::query::cache::{Cache, EXCESS, HEADER, START, TABLE};
use crate::store::Store;
use core::marker::PhantomData;

/// Which ticks a filter reads.
#[derive(Clone, Copy)]
pub(super) enum News {
    Added,
    Changed,
}

/// Consecutive rows that match, in which each leaf has values that are adjacent in memory, or has none.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    /// The cache's entry.
    entry: *const u32,
    pub(super) start: usize,
    pub(super) len: usize,
}

impl Stretch {
    /// # Safety
    /// The cache must still be borrowed.
    #[inline(always)]
    pub(super) unsafe fn table(self) -> TableId {
        // SAFETY: an entry begins with its header.
        TableId::from_raw(unsafe { *self.entry.add(TABLE) })
    }

    /// A leaf's column, if the table has one.
    ///
    /// # Safety
    /// The cache must still be borrowed, and have the leaf.
    #[inline(always)]
    pub(super) unsafe fn column(self, leaf: usize) -> Option<ColumnId> {
        // SAFETY: an entry has a column id for each leaf.
        let raw = unsafe { *self.entry.add(HEADER + leaf) };
        (raw != NO_ID).then(|| ColumnId::from_raw(raw))
    }
}

pub(super) struct Rows<'a> {
    /// The entries that are still to come.
    next: *const u32,
    end: *const u32,
    stride: usize,
    lens: *const u32,
    /// `None` if each entry is one stretch.
    sieve: Option<Sieve<'a>>,
    /// The rows of the last entry that are still to be looked at, if there is a sieve.
    rest: Rest,
    cache: PhantomData<&'a Cache>,
}

#[derive(Clone, Copy)]
struct Rest {
    rows: Stretch,
    /// The word that was last selected, and its rows that match.
    selected: (usize, Word),
}

/// What decides which rows of an entry match.
#[derive(Clone, Copy)]
struct Sieve<'a> {
    bindings: &'a [Binding],
    /// For the last of the bindings.
    news: &'a [News],
    seen: Seen,
}

impl<'a> Rows<'a> {
    /// # Safety
    /// The cache must be current and prepared for the store, and the bindings its leaves'. The last of those must be
    /// tracked, one for each of `news`. For `'a`, ticks may be written only in the rows that this has given out.
    #[inline]
    pub(super) unsafe fn new(
        store: &'a Store,
        cache: &'a Cache,
        bindings: &'a [Binding],
        news: &'a [News],
        seen: Seen,
    ) -> Rows<'a> {
        let sieve = Sieve { bindings, news, seen };
        // SAFETY: passed on from the caller.
        let (is_quiet, has_bits) = unsafe {
            let is_quiet = sieve.filters().any(|(_, _, ticks)| ticks.all.get() <= seen.until);
            (is_quiet, bindings.iter().any(|binding| binding.record().descriptor.storage.maybe))
        };
        let entries = match is_quiet {
            true => &[],
            // A write is noted in one table's column, so its stretch must not run on into the next.
            false if bindings.iter().any(Binding::marks) => cache.unmerged_entries(),
            false => cache.entries(),
        };
        let (range, lens) = (entries.as_ptr_range(), store.tables().lens.as_ptr());
        let rest = Rest { rows: Stretch { entry: range.start, start: 0, len: 0 }, selected: Rest::NONE };
        let sieve = (has_bits || !news.is_empty()).then_some(sieve);
        Rows { next: range.start, end: range.end, stride: cache.stride(), lens, sieve, rest, cache: PhantomData }
    }

    /// The rows of the next entry that has any.
    #[inline(always)]
    fn next_entry(&mut self) -> Option<Stretch> {
        while self.next != self.end {
            // SAFETY: the list is whole entries, each naming a table of this epoch.
            unsafe {
                let entry = self.next;
                self.next = entry.add(self.stride);
                let len = *self.lens.add(*entry.add(TABLE) as usize);
                let (start, end) = (*entry.add(START), len.wrapping_add(*entry.add(EXCESS)));
                if start < end {
                    return Some(Stretch { entry, start: start as usize, len: (end - start) as usize });
                }
            }
        }
        None
    }

    #[inline(always)]
    pub(super) fn next(&mut self) -> Option<Stretch> {
        let Some(sieve) = self.sieve else { return self.next_entry() };
        loop {
            if self.rest.rows.len == 0 {
                self.rest = Rest { rows: self.next_entry()?, selected: Rest::NONE };
            }
            // A copy, so that the call does not keep the other fields out of registers.
            let mut rest = self.rest;
            // SAFETY: the rows are an entry's, and have not been given out.
            let found = unsafe { sieve.split_off(&mut rest) };
            self.rest = rest;
            if found.len > 0 {
                return Some(found);
            }
        }
    }
}

impl Rest {
    const NONE: (usize, Word) = (usize::MAX, 0);
}

/// Each of these requires the contract of `Rows::new`, and rows of one of the cache's entries that have not been given
/// out. No entry spans tables, since only leaves without bits and ticks are merged.
impl Sieve<'_> {
    /// The leaf, the ticks of all kinds and the ticks that are read, of each filter.
    #[inline]
    unsafe fn filters(&self) -> impl Iterator<Item = (usize, &Tracking, &Ticks)> {
        (self.bindings.len() - self.news.len()..).zip(self.news).map(|(leaf, news)| {
            // SAFETY: the bindings are of this run.
            let tracking = unsafe { self.bindings[leaf].record() }.ticks.as_deref().expect("a filter's id is tracked");
            (leaf, tracking, if let News::Added = news { &tracking.added } else { &tracking.changed })
        })
    }

    /// Each maybe leaf that has a column, with its presence bits.
    #[inline]
    unsafe fn maybes(&self, rows: Stretch) -> impl Iterator<Item = (usize, &Binding, &[Word])> {
        self.bindings.iter().enumerate().filter_map(move |(leaf, binding)| {
            // SAFETY: the bindings are of this run, and the entry has the leaf.
            let presence = unsafe { binding.record().presence.get(rows.column(leaf)?.index())? };
            Some((leaf, binding, presence.words()))
        })
    }

    /// Those of `among` that match, which are rows of one word.
    unsafe fn select(&self, rows: Stretch, word: usize, mut among: Word) -> Word {
        // SAFETY: passed on from the caller. A tick is read only in a row that holds a value.
        unsafe {
            self.maybes(rows).filter(|(_, binding, _)| binding.is_required).for_each(|(.., bits)| among &= bits[word]);
            for (leaf, tracking, ticks) in self.filters() {
                let column = rows.column(leaf).expect("a filter's id is required");
                if ticks.columns[column.index()].blocks()[word].get() <= self.seen.until {
                    return 0;
                }
                let (history, origin) = (tracking.history(column), word * WORD);
                let is_new = |row: usize| self.seen.is_new(ticks.get(column, Row::from_raw(row as u32)));
                among = match history {
                    None => retain(among, |at| is_new(origin + at)),
                    Some(_) => {
                        retain(among, |at| is_new(origin + at) | History::is_news(history, origin + at, self.seen))
                    }
                };
            }
        }
        among
    }

    /// The rows of a word that can be in one stretch with the row `first`.
    unsafe fn alike(&self, rows: Stretch, word: usize, first: usize) -> Word {
        // SAFETY: passed on from the caller.
        let lent = unsafe { self.maybes(rows) }.filter(|&(leaf, ..)| leaf < self.bindings.len() - self.news.len());
        lent.fold(Word::MAX, |alike, (_, binding, bits)| match bits[first / WORD] & bit(first) != 0 {
            // The values in a pool are not adjacent.
            true if binding.is_pooled => alike & if word == first / WORD { bit(first) } else { 0 },
            true => alike & bits[word],
            false => alike & !bits[word],
        })
    }

    /// Takes the first stretch off the rest of an entry. It is empty if there is none, and so is the rest then.
    #[inline(never)]
    unsafe fn split_off(&self, rest: &mut Rest) -> Stretch {
        let (rows, selected) = (rest.rows, &mut rest.selected);
        let end = rows.start + rows.len;
        // SAFETY: passed on from the caller. A word is first selected from its first row that is still to come.
        unsafe {
            let is_quiet = |(leaf, _, ticks): (usize, _, &Ticks)| {
                rows.column(leaf).is_none_or(|column| ticks.columns[column.index()].column.get() <= self.seen.until)
            };
            let from = if selected.0 == Rest::NONE.0 && self.filters().any(is_quiet) { end } else { rows.start };
            let mut select = |word: usize| {
                if selected.0 != word {
                    *selected = (word, self.select(rows, word, span(rows.start.max(word * WORD), end)));
                }
                selected.1
            };
            let start = find(from, end, |word, among| among & select(word));
            let stop = find(start, end, |word, among| among & !(select(word) & self.alike(rows, word, start)));
            rest.rows = Stretch { start: stop, len: end - stop, ..rows };
            Stretch { start, len: stop - start, ..rows }
        }
    }
}
