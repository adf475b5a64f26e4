//! A query's cache of the tables that it matches.
//!
//! The cache is a flat list of *entries*, each of which stands for a range of rows. An entry is `HEADER` numbers
//! (table, start, excess), followed by a column id or `NO_ID` for each leaf. Its rows go from `start` to the table's
//! length plus `excess`. The excess is 0 for a whole table, negative (wrapping) for a part of one, and positive where
//! the tables that follow in memory have been merged into the entry.
//!
//! Entries hold ids, not pointers or lengths, so a whole table's entry stays valid as the table grows and shrinks. It
//! goes stale only when the epoch ends, or when the store logs that the table has gained or lost a maybe column that
//! the query names. No two entries of a list share a row.

#![allow(unsafe_code)]

use super::addresses::Addresses;
use super::ancestors::AncestorCache;
use super::matcher::{Matcher, Strategy};
use super::picks::Picks;
use super::term::{Parts, Term, Usage};
use super::terms::Terms;
use crate::base::ids::{DenseId, EntryId, NO_ID, TableId};
use crate::base::{reader::Reader, reader::Readers, table_index::TableIndex};
use crate::store::{Store, record::Record, tables::Flags};
use alloc::vec::Vec;
use core::{ops::Range, ptr::NonNull};

/// The positions in an entry's header.
pub(crate) const TABLE: usize = 0;
pub(crate) const START: usize = 1;
pub(crate) const EXCESS: usize = 2;
pub(crate) const HEADER: usize = 3;

/// The rows of an entry, given the length of its table.
#[inline(always)]
pub(super) fn entry_rows(entry: &[u32], len: usize) -> Range<usize> {
    entry[START] as usize..(len as u32).wrapping_add(entry[EXCESS]) as usize
}

/// Appends to `list` a copy of `entry` that covers only `rows`. `len` is the length of the entry's table.
#[inline(always)]
pub(super) fn push_part(list: &mut Vec<u32>, entry: &[u32], rows: Range<usize>, len: usize) {
    let at = list.len();
    list.extend_from_slice(entry);
    (list[at + START], list[at + EXCESS]) = (rows.start as u32, (rows.end as u32).wrapping_sub(len as u32));
}

/// Which list of entries a run walks.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum EntryList {
    /// `table_entries`: one for each matching table.
    #[default]
    Tables,
    /// `merged`: the same rows, with tables that are adjacent in memory as one.
    Merged,
    /// `picks`: only the rows that pass the id filters.
    Picked,
}

#[derive(Default)]
pub(crate) struct Cache {
    /// The store's epoch and table version at the last `catch_up`. Table and column ids are valid for one epoch.
    pub(super) epoch: u64,
    version: u64,
    /// How many tables, and how many items of the store's log of maybe columns, `catch_up` has processed.
    tables_seen: usize,
    logged: u64,
    /// Which changes the query has seen. Only a query that uses ticks updates it.
    pub(super) reader: Reader,
    pub(super) matcher: Matcher,
    /// One entry for each matching table, in table order unless `untidy`. Under `Strategy::Sources`, only the tables in
    /// which a source has been found have one, in any order.
    pub(super) table_entries: Vec<u32>,
    /// Whether `table_entries` is out of order, or has stale entries that `entry_of` no longer points to.
    untidy: bool,
    /// The offset in `table_entries` of each matching table's entry.
    pub(super) entry_of: TableIndex<EntryId>,
    pub(super) memo: Addresses,
    active: EntryList,
    merged: Vec<u32>,
    /// The store's count of packed tables when `merged` was built. After `catch_up` it is `usize::MAX` to force a
    /// rebuild if the entries are untidy, and otherwise 0, since with no packed table there is nothing to merge.
    merged_at: usize,
    pub(super) picks: Picks,
    /// The chunks of a dynamic query's last run, as entries, if it had to test single rows.
    pub(super) chunks: Vec<u32>,
    /// One for each `Up`.
    ancestors: Vec<AncestorCache>,
}

impl Cache {
    /// Whether the cache knows every table of the store.
    #[inline(always)]
    pub(crate) fn is_current(&self, store: &Store) -> bool {
        self.epoch == store.epoch() && self.version == store.tables().version()
    }

    /// Makes the next use rebuild the cache. The query still remembers which changes it has seen.
    pub(super) fn invalidate(&mut self) {
        self.epoch = 0;
    }

    /// Registers the query as a reader that rewinds with the world.
    pub(super) fn register_reader(&mut self, store: &Store, readers: &mut Readers) {
        if !self.reader.bind(store.id()) {
            self.invalidate();
        }
        readers.register(&mut self.reader);
    }

    /// The length of an entry.
    pub(super) fn stride(&self) -> usize {
        HEADER + self.matcher.leaf_count()
    }

    /// Clears the ancestor cache of each `Up` for a new view, and sizes it for `slots` entity slots.
    #[inline(always)]
    pub(super) fn reset_ancestor_caches<Q: Terms>(&mut self, slots: usize) {
        if Q::UP_TERMS > 0 {
            self.ancestors.resize_with(Q::UP_TERMS, AncestorCache::default);
            self.ancestors.iter_mut().for_each(|cache| cache.reset(slots));
        }
    }

    /// Makes the query's base, which may be used only while the cache is borrowed.
    ///
    /// # Safety
    /// The cache must be `Q`'s and current, and its ancestor caches must have been reset for this view.
    #[inline(always)]
    pub(super) unsafe fn base<Q: Terms>(&self, store: &Store) -> Q::Base {
        // SAFETY: a current cache has its query's component ids.
        let mut base = unsafe { Q::base(store, self.matcher.components()) };
        Q::attach(&mut base, &mut self.ancestors.iter());
        base
    }

    /// Makes the cache current. It examines the tables that are new, or have gained or lost a maybe column, since the
    /// last call. If the epoch has changed, or the log no longer reaches back that far, it starts again from the first
    /// table.
    pub(super) fn catch_up(&mut self, store: &Store) {
        let (tables, by_sources) = (store.tables(), self.matcher.strategy == Strategy::Sources);
        let is_incremental = self.epoch == store.epoch() && !by_sources;
        let log = tables.logged_since(self.logged).filter(|_| is_incremental).unwrap_or_else(|| {
            self.reader.bind(store.id());
            let (reader, matcher) = (core::mem::take(&mut self.reader), core::mem::take(&mut self.matcher));
            *self = Cache { reader, matcher, ..Cache::default() };
            &[]
        });
        // Resolving may find a type that was not registered before. An older table can have it only as a maybe column,
        // which the log reports, so the other entries stay valid.
        self.matcher.resolve(store);

        if !by_sources {
            // SAFETY: the terms have just been resolved.
            unsafe {
                for &(component, table) in log {
                    if table.index() < self.tables_seen && self.matcher.names(component) {
                        self.examine(store, table);
                    }
                }
                for table in self.matcher.candidates(store).starting_at(self.tables_seen) {
                    self.examine(store, table);
                }
            }
            if self.table_entries.len() > 2 * self.entry_of.len() * self.stride() {
                self.tidy(store);
            }
            self.entry_of.cover(tables.count());
        }
        (self.epoch, self.version) = (store.epoch(), tables.version());
        (self.tables_seen, self.logged) = (tables.count(), tables.logged());
        (self.active, self.merged_at) = (EntryList::Tables, if self.untidy { usize::MAX } else { 0 });
    }

    /// Adds, updates or removes a table's entry, according to whether the table matches. Returns the entry, if there is
    /// one.
    ///
    /// # Safety
    /// The matcher must have been resolved against this store, in this epoch.
    #[inline(always)]
    pub(super) unsafe fn examine(&mut self, store: &Store, table: TableId) -> Option<EntryId> {
        let end = self.table_entries.len();
        self.table_entries.extend([table.raw(), 0, 0]);
        self.table_entries.extend(self.matcher.columns(store, table));
        // SAFETY: passed on from the caller.
        let matches = unsafe { self.matcher.rejection(store, table, &self.table_entries[end + HEADER..]) }.is_none();
        match (self.entry_of.get(table), matches) {
            (None, true) => {
                self.untidy |= end > 0 && self.table_entries[end - self.stride() + TABLE] > table.raw();
                self.entry_of.insert(table, EntryId::new(end));
                return Some(EntryId::new(end));
            }
            (Some(old), true) => self.table_entries.copy_within(end.., old.index()),
            (Some(_), false) => {
                self.entry_of.remove(table);
                self.untidy = true;
            }
            (None, false) => {}
        }
        self.table_entries.truncate(end);
        self.entry_of.get(table)
    }

    /// Drops the stale entries from `table_entries`, and sorts the others by table.
    #[cold]
    fn tidy(&mut self, store: &Store) {
        let (stride, old) = (self.stride(), core::mem::take(&mut self.table_entries));
        let mut live = Vec::new();
        for at in (0..old.len()).step_by(stride) {
            if self.entry_of.get(TableId::from_raw(old[at + TABLE])) == Some(EntryId::new(at)) {
                live.push(old[at + TABLE]);
            }
        }
        live.sort_unstable();
        for table in live.into_iter().map(TableId::from_raw) {
            let at = self.entry_of.get(table).expect("only tables with an entry are listed").index();
            self.entry_of.remove(table);
            self.entry_of.insert(table, EntryId::new(self.table_entries.len()));
            self.table_entries.extend_from_slice(&old[at..at + stride]);
        }
        self.entry_of.cover(store.tables().count());
        self.untidy = false;
    }

    /// Brings the list that `entries` returns up to date, before a run.
    ///
    /// # Safety
    /// The cache must be current.
    #[inline(always)]
    pub(super) unsafe fn prepare(&mut self, store: &Store) {
        if self.matcher.strategy != Strategy::Tables || self.merged_at != store.tables().packed {
            // SAFETY: passed on from the caller.
            unsafe { self.build_entries(store) };
        }
    }

    /// # Safety
    /// The cache must be current.
    unsafe fn build_entries(&mut self, store: &Store) {
        if self.untidy && self.matcher.strategy != Strategy::Sources {
            self.tidy(store);
        }
        if self.matcher.strategy == Strategy::Tables {
            self.merge(store);
        } else {
            // SAFETY: passed on from the caller.
            unsafe { self.pick(store) };
            self.active = EntryList::Picked;
        }
    }

    /// The entries that a run walks.
    #[inline(always)]
    pub(crate) fn entries(&self) -> &[u32] {
        match self.active {
            EntryList::Tables => &self.table_entries,
            EntryList::Merged => &self.merged,
            EntryList::Picked => &self.picks.entries,
        }
    }

    /// The same rows as `entries`, in the same order, but with no entry that spans several tables.
    #[inline(always)]
    pub(super) fn unmerged_entries(&self) -> &[u32] {
        if self.active == EntryList::Picked { &self.picks.entries } else { &self.table_entries }
    }

    /// Builds `merged`, in which packed tables share one entry if their columns are adjacent in memory for every leaf.
    ///
    /// This is sound because a table's length is fixed while it is packed, and the packed columns of a component are in
    /// one allocation.
    fn merge(&mut self, store: &Store) {
        (self.active, self.merged_at) = (EntryList::Tables, store.tables().packed);
        self.merged.clear();
        if !self.matcher.terms().iter().all(|term| term.parts == Parts::NONE) {
            return;
        }
        let stride = self.stride();
        let mut previous = None;
        for entry in self.table_entries.chunks_exact(stride) {
            if previous.is_some_and(|previous| self.continues(store, previous, entry)) {
                let excess = self.merged.len() - stride + EXCESS;
                self.merged[excess] += store.tables().lens[entry[TABLE] as usize];
                self.active = EntryList::Merged;
            } else {
                self.merged.extend_from_slice(entry);
            }
            previous = Some(entry);
        }
    }

    /// Whether both entries' tables are packed, and each column that the query reads in `second` directly follows that
    /// in `first`.
    fn continues(&self, store: &Store, first: &[u32], second: &[u32]) -> bool {
        let tables = [first, second].map(|entry| TableId::from_raw(entry[TABLE]));
        let adjacent = |heads: &[NonNull<u8>], size: usize, columns: [u32; 2]| {
            let [first, second] = columns.map(|column| heads[column as usize].addr().get());
            first + size * store.tables().len(tables[0]) == second
        };
        let is_continued = |(position, (term, record)): (usize, (&Term, &Record))| {
            let columns = [first[HEADER + position], second[HEADER + position]];
            match columns {
                [NO_ID, NO_ID] => true,
                [NO_ID, _] | [_, NO_ID] => false,
                _ if term.usage == Usage::Nothing => true,
                _ => adjacent(record.values.heads(), record.descriptor.layout.size(), columns),
            }
        };
        let entities = (store.tables().entities.heads(), size_of::<crate::base::handle::Entity>());
        tables.iter().all(|&table| store.tables().flags(table).any(Flags::PACKED))
            && (!self.matcher.reads_entities() || adjacent(entities.0, entities.1, tables.map(TableId::raw)))
            && self.matcher.leaves(store).enumerate().all(is_continued)
    }
}
