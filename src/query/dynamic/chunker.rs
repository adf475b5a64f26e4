//! Cuts the entries of a dynamic query's cache into chunks: ranges of rows that all match and have the same optional
//! terms.
//!
//! As in `picks`, the chunks are listed as entries when a run begins. So the loop that lends them needs no code for
//! presence bits or ticks.

use crate::base::history::History;
use crate::base::ids::{ColumnId, DenseId, NO_ID, Row, TableId};
use crate::base::tick::Seen;
use crate::base::word::{Selection, WORD, Word, for_each_stretch, retain};
use crate::column::{ticks::Ticks, tracking::Tracking};
use crate::query::cache::{Cache, HEADER, TABLE, entry_rows, push_part};
use crate::query::term::Need;
use crate::store::{Store, record::Record};
use alloc::vec::Vec;

/// Which ticks a filter reads.
#[derive(Clone, Copy)]
pub(super) enum TickFilter {
    Added,
    Changed,
}

impl TickFilter {
    /// Panics unless the record is tracked.
    fn ticks(self, record: &Record) -> (&Tracking, &Ticks) {
        let tracking = record.ticks.as_deref().expect("a filter's id is tracked");
        (tracking, if let TickFilter::Added = self { &tracking.added } else { &tracking.changed })
    }
}

/// Decides which rows of a run match.
pub(super) struct Chunker<'a> {
    pub(super) store: &'a Store,
    pub(super) cache: &'a Cache,
    /// The kind of each tick filter. Their leaves are the matcher's last.
    pub(super) tick_filters: &'a [TickFilter],
    pub(super) seen: Seen,
}

impl<'a> Chunker<'a> {
    /// Whether an entry may need cutting. If not, each of the cache's entries is a chunk as it stands.
    pub(super) fn is_needed(&self) -> bool {
        !self.tick_filters.is_empty()
            || self.cache.matcher.leaves(self.store).any(|(_, record)| record.descriptor.storage.maybe)
    }

    /// The number of leaves that lend values. The tick filters' leaves come after them.
    fn numbered(&self) -> usize {
        self.cache.matcher.leaf_count() - self.tick_filters.len()
    }

    /// Each filter's position among the leaves, its record's tracking, and the ticks that it reads.
    fn filters(&self) -> impl Iterator<Item = (usize, &'a Tracking, &'a Ticks)> {
        let leaves = self.cache.matcher.leaves(self.store).enumerate().skip(self.numbered());
        leaves.zip(self.tick_filters).map(|((leaf, (_, record)), filter)| {
            let (tracking, ticks) = filter.ticks(record);
            (leaf, tracking, ticks)
        })
    }

    /// Replaces the contents of `chunks` with one entry for each chunk.
    ///
    /// # Safety
    /// The cache must be current and prepared for the store, and nothing may write ticks during the call.
    pub(super) unsafe fn list(&self, chunks: &mut Vec<u32>) {
        chunks.clear();
        if self.filters().any(|(.., ticks)| ticks.all.get() <= self.seen.until) {
            return;
        }
        for entry in self.cache.unmerged_entries().chunks_exact(self.cache.stride()) {
            let is_unchanged = |(leaf, _, ticks): (usize, _, &Ticks)| {
                ticks.columns[entry[HEADER + leaf] as usize].column.get() <= self.seen.until
            };
            let len = self.store.tables().len(TableId::from_raw(entry[TABLE]));
            let rows = entry_rows(entry, len);
            // The entry of a dead table has no rows, and may have stale column ids.
            if !rows.is_empty() && !self.filters().any(is_unchanged) {
                // SAFETY: passed on from the caller, and only the entry's rows are asked about.
                let select = |word, among| unsafe { self.select(&entry[HEADER..], word, among) };
                for_each_stretch(rows, select, |rows| push_part(chunks, entry, rows, len));
            }
        }
    }

    /// # Safety
    /// As for `list`. `columns` must be the column ids of one entry, and `among` must have only rows of that entry.
    #[inline(always)]
    unsafe fn select(&self, columns: &[u32], word: usize, among: Word) -> Selection {
        let mut selection = Selection { rows: among, breaks: 0 };
        for (leaf, ((term, record), &column)) in self.cache.matcher.leaves(self.store).zip(columns).enumerate() {
            let Some(presence) = record.presence.get(column as usize).filter(|_| column != NO_ID) else { continue };
            let (bits, before) = (presence.words()[word], word.checked_sub(1).map_or(0, |last| presence.words()[last]));
            if term.need == Need::Present {
                selection.rows &= bits;
            }
            if leaf < self.numbered() {
                // The values in a pool are not adjacent, so each row that has one starts a new chunk.
                let pooled = if record.descriptor.storage.pooled { bits } else { 0 };
                selection.breaks |= pooled | (bits ^ (bits << 1 | before >> (WORD - 1)));
            }
        }
        for (leaf, tracking, ticks) in self.filters() {
            let (column, origin) = (ColumnId::from_raw(columns[leaf]), word * WORD);
            // SAFETY: the filter's id is required, so each row that is left holds a value, and has ticks.
            let is_new = |at| self.seen.is_new(unsafe { ticks.get(column, Row::from_raw((origin + at) as u32)) });
            selection.rows = match tracking.history(column) {
                _ if ticks.columns[column.index()].blocks()[word].get() <= self.seen.until => 0,
                None => retain(selection.rows, is_new),
                history => {
                    retain(selection.rows, |at| is_new(at) | History::is_rewound_since(history, origin + at, self.seen))
                }
            };
        }
        selection
    }
}
