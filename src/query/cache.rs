//! A query's memory of the tables that it matches.
//!
//! An *entry* is `HEADER` numbers and then one column id, or `NO_ID`, for each leaf. It stands for the rows from its
//! start up to its table's length plus its excess, which may wrap below 0. Entries hold ids, not pointers or lengths, so
//! they stay true as tables grow and shrink, until the epoch ends or the log names a maybe column of theirs. No two entries
//! of a list share a row.

#![allow(unsafe_code)]

use super::access::{DISABLED, Describe, Need, Parts, Term, Usage};
use super::addresses::Addresses;
use super::picks::IdFilter;
use super::pieces::{candidates, skipped};
use super::terms::{Cached, Terms};
use crate::base::ids::{ColumnId, ComponentId, DenseId, NO_ID, SlotId, TableId};
use crate::base::{table_index::TableIndex, tick::Seen};
use crate::store::{Store, tables::Flags};
use alloc::vec::Vec;
use core::ptr::NonNull;

/// The positions in an entry's header.
pub(crate) const TABLE: usize = 0;
pub(crate) const START: usize = 1;
pub(crate) const EXCESS: usize = 2;
pub(crate) const HEADER: usize = 3;

/// What the cache needs to know of a query's type, so that it is compiled once.
pub(crate) struct Outline {
    describe: Describe,
    matches: unsafe fn(&Store, components: Cached, columns: Cached) -> bool,
    reads_entities: bool,
}

impl Outline {
    pub(crate) const fn of<Q: Terms>() -> Outline {
        Outline {
            describe: super::access::describe::<Q>,
            // SAFETY: the caller gives `Q`'s component ids, and their column ids in one table.
            matches: |store, components, columns| unsafe { Q::enter(&Q::base(store, components), columns).is_some() },
            reads_entities: Q::ENTITIES,
        }
    }
}

#[derive(Default)]
pub(crate) struct Cache {
    /// The numbering that the ids are from, and the version of its tables.
    pub(super) epoch: u64,
    version: u64,
    /// How many of those tables have been looked at, and how many entries of their log.
    tables_seen: usize,
    logged: u64,
    outline: Option<&'static Outline>,
    /// The flags of the tables that it never matches.
    skipped: Flags,
    /// The store that `seen` is about.
    store: u64,
    pub(crate) seen: Seen,
    pub(super) terms: Vec<Term>,
    /// A raw component id for each leaf.
    pub(super) components: Vec<u32>,
    /// An entry for the whole of each matching table, in table order. A query that goes by sources has them only for the
    /// tables in which it has met a source, in any order.
    pub(super) slots: Vec<u32>,
    /// Whether `slots` has entries that are out of order, or that `slot_of` no longer names.
    untidy: bool,
    /// Where in `slots` each matching table's entry begins.
    pub(super) slot_of: TableIndex<SlotId>,
    pub(super) addresses: Addresses,
    /// What to walk instead of `slots`, if `derived` says so: adjacent tables merged, or the rows that the ids pick.
    pub(super) list: Vec<u32>,
    derived: bool,
    /// How many tables were packed when `list` was made from them, or `usize::MAX` if `slots` has changed since.
    merged_at: usize,
    pub(super) ids: IdFilter,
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

    pub(super) fn stride(&self) -> usize {
        HEADER + self.components.len()
    }

    #[inline(always)]
    pub(super) fn components(&self) -> Cached {
        Cached(TableId::EMPTY, self.components.as_ptr())
    }

    /// Looks at the tables that were made, or whose maybe columns changed, since the last time; or at all, if the epoch has.
    ///
    /// # Safety
    /// The cache is always given the same outline.
    pub(super) unsafe fn catch_up(&mut self, store: &Store, outline: &'static Outline) {
        let tables = store.tables();
        let goes_on = self.epoch == store.epoch() && !self.ids.by_sources;
        let log = tables.logged_since(self.logged).filter(|_| goes_on).unwrap_or_else(|| {
            self.start_afresh(store, outline);
            &[]
        });
        // A type that was unknown before is in none of the older tables unless the log says so, so their entries stay true.
        self.components.clear();
        self.components.extend(self.terms.iter().map(|term| store.registry().id_of(term.key).raw()));
        self.ids.resolve(store);
        let disabled = self.terms.iter().any(|term| term.key == DISABLED)
            || self.ids.required(store).any(|id| id == ComponentId::DISABLED);
        self.skipped = skipped(disabled);

        if !self.ids.by_sources {
            for &(component, table) in log {
                if table.index() < self.tables_seen
                    && (self.components.contains(&component.raw()) || self.ids.names(component))
                {
                    self.examine(store, table);
                }
            }
            let required = self.components.iter().zip(&self.terms).filter(|(_, term)| term.need == Need::Present);
            let required = required.map(|(&raw, _)| ComponentId::from_raw(raw)).chain(self.ids.required(store));
            let rarest =
                required.map(|component| store.registry()[component].in_order()).min_by_key(|tables| tables.len());
            for table in candidates(tables, rarest, self.tables_seen, disabled) {
                self.examine(store, table);
            }
            if self.slots.len() > 2 * self.slot_of.len() * self.stride() {
                self.tidy(store);
            }
            self.slot_of.cover(tables.count());
        }
        (self.epoch, self.version) = (store.epoch(), tables.version());
        (self.tables_seen, self.logged) = (tables.count(), tables.logged());
        (self.derived, self.merged_at) = (false, if self.untidy { usize::MAX } else { 0 });
    }

    fn start_afresh(&mut self, store: &Store, outline: &'static Outline) {
        let seen = if self.store == store.id() { self.seen } else { Seen::default() };
        let ids = core::mem::take(&mut self.ids);
        *self = Cache { store: store.id(), seen, ids, outline: Some(outline), ..Cache::default() };
        (outline.describe)(&mut |term| self.terms.push(term));
    }

    fn outline(&self) -> &'static Outline {
        self.outline.expect("the cache has caught up")
    }

    /// Adds, rewrites or gives up a table's entry, and returns where that is. `components` are this store's.
    #[inline(always)]
    pub(super) fn examine(&mut self, store: &Store, table: TableId) -> Option<SlotId> {
        let (end, registry) = (self.slots.len(), store.registry());
        let column = |&raw: &u32| registry[ComponentId::from_raw(raw)].column(table).map_or(NO_ID, ColumnId::raw);
        self.slots.extend([table.raw(), 0, 0]);
        self.slots.extend(self.components.iter().map(column));
        let columns = Cached(table, self.slots[end + HEADER..].as_ptr());
        let matches = !store.tables().flags(table).any(self.skipped)
            // SAFETY: both lists have been made from the outline's leaves, and `column` has checked the ids' bounds.
            && unsafe { (self.outline().matches)(store, self.components(), columns) }
            && (self.ids.is_empty() || self.ids.admits(store, table));
        match (self.slot_of.get(table), matches) {
            (None, true) => {
                self.untidy |= end > 0 && self.slots[end - self.stride() + TABLE] > table.raw();
                self.slot_of.insert(table, SlotId::new(end));
                return Some(SlotId::new(end));
            }
            (Some(slot), true) => self.slots.copy_within(end.., slot.index()),
            (Some(_), false) => {
                self.slot_of.remove(table);
                self.untidy = true;
            }
            (None, false) => {}
        }
        self.slots.truncate(end);
        self.slot_of.get(table)
    }

    /// Leaves in `slots` only the entries that `slot_of` names, in table order.
    #[cold]
    fn tidy(&mut self, store: &Store) {
        let (stride, old) = (self.stride(), core::mem::take(&mut self.slots));
        let mut entries: Vec<_> = old.chunks_exact(stride).enumerate().collect();
        let table = |entry: &[u32]| TableId::from_raw(entry[TABLE]);
        entries.retain(|&(position, entry)| self.slot_of.get(table(entry)) == Some(SlotId::new(position * stride)));
        entries.sort_by_key(|(_, entry)| entry[TABLE]);
        for (_, entry) in entries {
            self.slot_of.remove(table(entry));
            self.slot_of.insert(table(entry), SlotId::new(self.slots.len()));
            self.slots.extend_from_slice(entry);
        }
        self.slot_of.cover(store.tables().count());
        self.untidy = false;
    }

    /// Brings `entries` up to date, for a run. The cache is current.
    #[inline(always)]
    pub(super) fn prepare(&mut self, store: &Store) {
        if self.ids.per_row || self.merged_at != store.tables().packed {
            self.derive(store);
        }
    }

    fn derive(&mut self, store: &Store) {
        if self.untidy && !self.ids.by_sources {
            self.tidy(store);
        }
        if self.ids.per_row {
            self.pick(store);
            self.derived = true;
        } else {
            self.merge(store);
        }
    }

    /// The entries that a run walks.
    #[inline(always)]
    pub(crate) fn entries(&self) -> &[u32] {
        if self.derived { &self.list } else { &self.slots }
    }

    /// Joins the entries of packed tables whose columns follow each other in memory, for every leaf. A packed table's
    /// length is fixed while it is packed, and packed columns of one component share an allocation.
    fn merge(&mut self, store: &Store) {
        (self.derived, self.merged_at) = (false, store.tables().packed);
        self.list.clear();
        if !self.terms.iter().all(|term| term.parts == Parts::NONE) {
            return;
        }
        let stride = self.stride();
        let mut previous = None;
        for slot in self.slots.chunks_exact(stride) {
            if previous.is_some_and(|previous| self.continues(store, previous, slot)) {
                let excess = self.list.len() - stride + EXCESS;
                self.list[excess] += store.tables().lens[slot[TABLE] as usize];
                self.derived = true;
            } else {
                self.list.extend_from_slice(slot);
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
        let leaf = |(position, term): (usize, &Term)| {
            let record = &store.registry()[ComponentId::from_raw(self.components[position])];
            match [first[HEADER + position], second[HEADER + position]] {
                [NO_ID, NO_ID] => true,
                [NO_ID, _] | [_, NO_ID] => false,
                _ if term.usage == Usage::Nothing => true,
                columns => adjacent(record.values.heads(), record.descriptor.layout.size(), columns),
            }
        };
        let entities = (store.tables().entities.heads(), size_of::<crate::base::handle::Entity>());
        tables.iter().all(|&table| store.tables().flags(table).any(Flags::PACKED))
            && (!self.outline().reads_entities || adjacent(entities.0, entities.1, tables.map(TableId::raw)))
            && self.terms.iter().enumerate().all(leaf)
    }
}
