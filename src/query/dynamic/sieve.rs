//! Cuts the entries of a dynamic query's cache into stretches of rows that match and are alike.
//!
//! As with `picks`, those are listed as entries when a run begins. So the loop that lends them has no code for presence
//! bits or ticks.

use crate::base::history::History;
use crate::base::ids::{ColumnId, DenseId, NO_ID, Row, TableId};
use crate::base::tick::Seen;
use crate::base::word::{Selection, WORD, Word, for_each_stretch, retain};
use crate::column::{ticks::Ticks, tracking::Tracking};
use crate::query::cache::{Cache, EXCESS, HEADER, START, TABLE, push_part};
use crate::query::term::Need;
use crate::store::{Store, record::Record};
use alloc::vec::Vec;

/// Which ticks a filter reads.
#[derive(Clone, Copy)]
pub(super) enum News {
    Added,
    Changed,
}

impl News {
    /// Panics unless the record is tracked.
    fn ticks(self, record: &Record) -> (&Tracking, &Ticks) {
        let tracking = record.ticks.as_deref().expect("a filter's id is tracked");
        (tracking, if let News::Added = self { &tracking.added } else { &tracking.changed })
    }
}

/// Decides which rows of a run match.
pub(super) struct Sieve<'a> {
    pub(super) store: &'a Store,
    pub(super) cache: &'a Cache,
    /// For the last of the cache's leaves.
    pub(super) news: &'a [News],
    pub(super) seen: Seen,
}

impl<'a> Sieve<'a> {
    /// Whether some entries may not be one stretch each.
    pub(super) fn is_needed(&self) -> bool {
        !self.news.is_empty()
            || self.cache.matcher.leaves(self.store).any(|(_, record)| record.descriptor.storage.maybe)
    }

    /// How many leaves lend values. The filters' come after them.
    fn numbered(&self) -> usize {
        self.cache.matcher.width() - self.news.len()
    }

    /// Each filter's position among the leaves, its record's tracking, and the ticks that it reads.
    fn filters(&self) -> impl Iterator<Item = (usize, &'a Tracking, &'a Ticks)> {
        let leaves = self.cache.matcher.leaves(self.store).enumerate().skip(self.numbered());
        leaves.zip(self.news).map(|((leaf, (_, record)), news)| {
            let (tracking, ticks) = news.ticks(record);
            (leaf, tracking, ticks)
        })
    }

    /// Replaces `stretches` with an entry for each stretch.
    ///
    /// # Safety
    /// The cache must be current and prepared for the store, and nobody may write ticks meanwhile.
    pub(super) unsafe fn list(&self, stretches: &mut Vec<u32>) {
        stretches.clear();
        if self.filters().any(|(.., ticks)| ticks.all.get() <= self.seen.until) {
            return;
        }
        for entry in self.cache.unmerged_entries().chunks_exact(self.cache.stride()) {
            let is_quiet = |(leaf, _, ticks): (usize, _, &Ticks)| {
                ticks.columns[entry[HEADER + leaf] as usize].column.get() <= self.seen.until
            };
            let len = self.store.tables().len(TableId::from_raw(entry[TABLE]));
            let rows = entry[START] as usize..(len as u32).wrapping_add(entry[EXCESS]) as usize;
            // The entry of a dead table has no rows, and may have stale column ids.
            if !rows.is_empty() && !self.filters().any(is_quiet) {
                // SAFETY: passed on from the caller, and only the entry's rows are asked about.
                let select = |word, among| unsafe { self.select(&entry[HEADER..], word, among) };
                for_each_stretch(rows, select, |rows| push_part(stretches, entry, rows, len));
            }
        }
    }

    /// # Safety
    /// As for `list`. The columns must be one entry's, and `among` some of its rows.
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
                // The values in a pool are not adjacent.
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
                history => retain(selection.rows, |at| is_new(at) | History::is_news(history, origin + at, self.seen)),
            };
        }
        selection
    }
}
