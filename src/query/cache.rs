//! A query's memory of the tables that it matches.
//!
//! An *entry* is `HEADER` numbers and then one column id, or `NO_ID`, for each leaf. It stands for the rows from its
//! start up to its table's length plus its excess, which may wrap below 0. Entries hold ids, not pointers or lengths, so
//! they stay true as tables grow and shrink, until the epoch ends or the log names a maybe column of theirs. No two entries
//! of a list share a row.

#![allow(unsafe_code)]

use super::addresses::Addresses;
use super::matcher::{Matcher, Route};
use super::picks::Picks;
use super::term::{Parts, Term, Usage};
use super::terms::Terms;
use super::trail::Trail;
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

/// Adds an entry for some rows of another's table, which has `len` rows.
#[inline(always)]
pub(super) fn push_part(list: &mut Vec<u32>, entry: &[u32], rows: Range<usize>, len: usize) {
    let at = list.len();
    list.extend_from_slice(entry);
    (list[at + START], list[at + EXCESS]) = (rows.start as u32, (rows.end as u32).wrapping_sub(len as u32));
}

/// Which list of entries a run walks.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Course {
    /// `slots`: each matching table.
    #[default]
    Tables,
    /// `merged`: the same rows, with tables that are adjacent in memory as one.
    Merged,
    /// `picks`: the rows that the ids pass.
    Picked,
}

#[derive(Default)]
pub(crate) struct Cache {
    /// The numbering that the ids are from, and the version of its tables.
    pub(super) epoch: u64,
    version: u64,
    /// How many of those tables have been looked at, and how many entries of their log.
    tables_seen: usize,
    logged: u64,
    /// It stays as it was made unless the query has ticks.
    pub(super) reader: Reader,
    pub(super) matcher: Matcher,
    /// An entry for the whole of each matching table, in table order. A query that goes by sources has them only for the
    /// tables in which it has met a source, in any order.
    pub(super) slots: Vec<u32>,
    /// Whether `slots` has entries that are out of order, or that `entry_of` no longer names.
    untidy: bool,
    /// Where in `slots` each matching table's entry begins.
    pub(super) entry_of: TableIndex<EntryId>,
    pub(super) addresses: Addresses,
    course: Course,
    merged: Vec<u32>,
    /// How many tables were packed when `merged` was made, or `usize::MAX` if `slots` has changed since.
    merged_at: usize,
    pub(super) picks: Picks,
    /// The entries of a dynamic query's last run, if it had to look at rows.
    pub(super) sieved: Vec<u32>,
    /// One for each `Up`.
    trails: Vec<Trail>,
}

impl Cache {
    /// Whether the cache knows every table of the store.
    #[inline(always)]
    pub(crate) fn is_current(&self, store: &Store) -> bool {
        self.epoch == store.epoch() && self.version == store.tables().version()
    }

    /// Makes the next use start afresh, but for what has been seen.
    pub(super) fn invalidate(&mut self) {
        self.epoch = 0;
    }

    /// Makes the query one of a world's rewinding readers.
    pub(super) fn register_reader(&mut self, store: &Store, readers: &mut Readers) {
        if !self.reader.bind(store.id()) {
            self.invalidate();
        }
        readers.register(&mut self.reader);
    }

    pub(super) fn stride(&self) -> usize {
        HEADER + self.matcher.width()
    }

    /// Makes the trails forget the last view, and have room for the entities of so many slots.
    #[inline(always)]
    pub(super) fn renew_trails<Q: Terms>(&mut self, slots: usize) {
        if Q::CLIMBS > 0 {
            self.trails.resize_with(Q::CLIMBS, Trail::default);
            self.trails.iter_mut().for_each(|trail| trail.renew(slots));
        }
    }

    /// It may be used only while the cache is borrowed.
    ///
    /// # Safety
    /// The cache is `Q`'s and current, and its trails have been renewed for this view.
    #[inline(always)]
    pub(super) unsafe fn base<Q: Terms>(&self, store: &Store) -> Q::Base {
        // SAFETY: a current cache has its query's component ids.
        let mut base = unsafe { Q::base(store, self.matcher.components()) };
        Q::attach(&mut base, &mut self.trails.iter());
        base
    }

    /// Looks at the tables that were made, or whose maybe columns changed, since the last time; or at all, if the epoch
    /// has.
    pub(super) fn catch_up(&mut self, store: &Store) {
        let (tables, by_sources) = (store.tables(), self.matcher.route == Route::Sources);
        let goes_on = self.epoch == store.epoch() && !by_sources;
        let log = tables.logged_since(self.logged).filter(|_| goes_on).unwrap_or_else(|| {
            self.reader.bind(store.id());
            let (reader, matcher) = (core::mem::take(&mut self.reader), core::mem::take(&mut self.matcher));
            *self = Cache { reader, matcher, ..Cache::default() };
            &[]
        });
        // A type that was unknown before is in none of the older tables unless the log says so, so their entries stay true.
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
            if self.slots.len() > 2 * self.entry_of.len() * self.stride() {
                self.tidy(store);
            }
            self.entry_of.cover(tables.count());
        }
        (self.epoch, self.version) = (store.epoch(), tables.version());
        (self.tables_seen, self.logged) = (tables.count(), tables.logged());
        (self.course, self.merged_at) = (Course::Tables, if self.untidy { usize::MAX } else { 0 });
    }

    /// Adds, rewrites or gives up a table's entry, and returns where that is.
    ///
    /// # Safety
    /// The matcher's terms have been resolved in this store, in this epoch.
    #[inline(always)]
    pub(super) unsafe fn examine(&mut self, store: &Store, table: TableId) -> Option<EntryId> {
        let end = self.slots.len();
        self.slots.extend([table.raw(), 0, 0]);
        self.slots.extend(self.matcher.columns(store, table));
        // SAFETY: passed on from the caller.
        let matches = unsafe { self.matcher.obstacle(store, table, &self.slots[end + HEADER..]) }.is_none();
        match (self.entry_of.get(table), matches) {
            (None, true) => {
                self.untidy |= end > 0 && self.slots[end - self.stride() + TABLE] > table.raw();
                self.entry_of.insert(table, EntryId::new(end));
                return Some(EntryId::new(end));
            }
            (Some(slot), true) => self.slots.copy_within(end.., slot.index()),
            (Some(_), false) => {
                self.entry_of.remove(table);
                self.untidy = true;
            }
            (None, false) => {}
        }
        self.slots.truncate(end);
        self.entry_of.get(table)
    }

    /// Leaves in `slots` only the entries that `entry_of` names, in table order.
    #[cold]
    fn tidy(&mut self, store: &Store) {
        let (stride, old) = (self.stride(), core::mem::take(&mut self.slots));
        let mut entries: Vec<_> = old.chunks_exact(stride).enumerate().collect();
        let table = |entry: &[u32]| TableId::from_raw(entry[TABLE]);
        entries.retain(|&(position, entry)| self.entry_of.get(table(entry)) == Some(EntryId::new(position * stride)));
        entries.sort_by_key(|(_, entry)| entry[TABLE]);
        for (_, entry) in entries {
            self.entry_of.remove(table(entry));
            self.entry_of.insert(table(entry), EntryId::new(self.slots.len()));
            self.slots.extend_from_slice(entry);
        }
        self.entry_of.cover(store.tables().count());
        self.untidy = false;
    }

    /// Brings `entries` up to date, for a run.
    ///
    /// # Safety
    /// The cache is current.
    #[inline(always)]
    pub(super) unsafe fn prepare(&mut self, store: &Store) {
        if self.matcher.route != Route::Tables || self.merged_at != store.tables().packed {
            // SAFETY: passed on from the caller.
            unsafe { self.set_course(store) };
        }
    }

    /// # Safety
    /// The cache is current.
    unsafe fn set_course(&mut self, store: &Store) {
        if self.untidy && self.matcher.route != Route::Sources {
            self.tidy(store);
        }
        if self.matcher.route == Route::Tables {
            self.merge(store);
        } else {
            // SAFETY: passed on from the caller.
            unsafe { self.pick(store) };
            self.course = Course::Picked;
        }
    }

    /// The entries that a run walks.
    #[inline(always)]
    pub(crate) fn entries(&self) -> &[u32] {
        match self.course {
            Course::Tables => &self.slots,
            Course::Merged => &self.merged,
            Course::Picked => &self.picks.entries,
        }
    }

    /// The same rows in the same order, in entries that each stay within one table.
    #[inline(always)]
    pub(super) fn unmerged_entries(&self) -> &[u32] {
        if self.course == Course::Picked { &self.picks.entries } else { &self.slots }
    }

    /// Joins the entries of packed tables whose columns follow each other in memory, for every leaf. A packed table's
    /// length is fixed while it is packed, and packed columns of one component share an allocation.
    fn merge(&mut self, store: &Store) {
        (self.course, self.merged_at) = (Course::Tables, store.tables().packed);
        self.merged.clear();
        if !self.matcher.terms().iter().all(|term| term.parts == Parts::NONE) {
            return;
        }
        let stride = self.stride();
        let mut previous = None;
        for slot in self.slots.chunks_exact(stride) {
            if previous.is_some_and(|previous| self.continues(store, previous, slot)) {
                let excess = self.merged.len() - stride + EXCESS;
                self.merged[excess] += store.tables().lens[slot[TABLE] as usize];
                self.course = Course::Merged;
            } else {
                self.merged.extend_from_slice(slot);
            }
            previous = Some(slot);
        }
    }

    fn continues(&self, store: &Store, first: &[u32], second: &[u32]) -> bool {
        let tables = [first, second].map(|slot| TableId::from_raw(slot[TABLE]));
        let adjacent = |heads: &[NonNull<u8>], size: usize, columns: [u32; 2]| {
            let [first, second] = columns.map(|column| heads[column as usize].addr().get());
            first + size * store.tables().len(tables[0]) == second
        };
        let leaf = |(position, (term, record)): (usize, (&Term, &Record))| match [
            first[HEADER + position],
            second[HEADER + position],
        ] {
            [NO_ID, NO_ID] => true,
            [NO_ID, _] | [_, NO_ID] => false,
            _ if term.usage == Usage::Nothing => true,
            columns => adjacent(record.values.heads(), record.descriptor.layout.size(), columns),
        };
        let entities = (store.tables().entities.heads(), size_of::<crate::base::handle::Entity>());
        tables.iter().all(|&table| store.tables().flags(table).any(Flags::PACKED))
            && (!self.matcher.reads_entities() || adjacent(entities.0, entities.1, tables.map(TableId::raw)))
            && self.matcher.leaves(store).enumerate().all(leaf)
    }
}
