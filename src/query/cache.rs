//! A query's memory of the tables that it matches.
//!
//! An *entry* is `HEADER` numbers and then one column id, or `NO_ID`, for each leaf. It stands for the rows from its
//! start up to its table's length plus its excess, which may wrap below 0. Entries hold ids, not pointers or lengths, so
//! they stay true as tables grow and shrink, until the epoch ends. No two entries of a list share a row.

#![allow(unsafe_code)]

use super::access::{DISABLED, Describe, Need, Term, Usage};
use super::picks::IdFilter;
use super::pieces::candidates;
use super::terms::{Cached, Terms};
use crate::base::ids::{ColumnId, ComponentId, DenseId, NO_ID, SlotId, TableId};
use crate::base::{table_index::TableIndex, tick::Seen};
use crate::links::Contents;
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
    matches: unsafe fn(&Contents, components: Cached, columns: Cached) -> bool,
    reads_entities: bool,
}

impl Outline {
    pub(crate) const fn of<Q: Terms>() -> Outline {
        Outline {
            describe: super::access::describe::<Q>,
            // SAFETY: the caller gives `Q`'s component ids, and their column ids in one table.
            matches: |contents, components, columns| unsafe {
                Q::enter(&Q::base(contents, components), columns).is_some()
            },
            reads_entities: Q::ENTITIES,
        }
    }
}

#[derive(Default)]
pub(crate) struct Cache {
    /// The numbering that the ids are from, and how many of its tables have been looked at.
    epoch: u64,
    tables_seen: usize,
    /// The store that `seen` is about.
    store: u64,
    pub(crate) seen: Seen,
    terms: Vec<Term>,
    reads_entities: bool,
    /// A raw component id for each leaf.
    components: Vec<u32>,
    /// An entry for the whole of each matching table, in table order.
    pub(super) slots: Vec<u32>,
    /// Where in `slots` each matching table's entry begins.
    pub(super) slot_of: TableIndex<SlotId>,
    /// How much of the flat part of `slot_of` settles a lookup: none if ids must be checked for each entity.
    pub(super) trusted: usize,
    /// What to walk instead of `slots`, if `derived` says so: adjacent tables merged, or the rows that the ids pick.
    pub(super) list: Vec<u32>,
    derived: bool,
    /// How many tables were packed when `list` was made from them.
    merged_at: usize,
    pub(super) ids: IdFilter,
}

impl Cache {
    /// Whether the cache knows every table of the store.
    #[inline(always)]
    pub(crate) fn is_current(&self, store: &Store) -> bool {
        self.epoch == store.epoch && self.tables_seen == store.tables.count()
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

    /// Looks at the tables that were made since the last time, or at all if the epoch has changed. A cache is always
    /// given the same outline.
    pub(crate) fn catch_up(&mut self, contents: &Contents, outline: &Outline) {
        let store = &contents.store;
        if self.epoch != store.epoch {
            let seen = if self.store == store.id { self.seen } else { Seen::default() };
            let ids = core::mem::take(&mut self.ids);
            *self = Cache { store: store.id, seen, ids, reads_entities: outline.reads_entities, ..Cache::default() };
            (outline.describe)(&mut |term| self.terms.push(term));
        }
        // A type that was unknown before is in none of the older tables, so their entries stay true.
        self.components.clear();
        self.components.extend(self.terms.iter().map(|term| store.registry.id_of(term.key).raw()));
        self.ids.resolve(contents);

        let components = self.components.iter().map(|&raw| ComponentId::from_raw(raw));
        let required = components.clone().zip(&self.terms).filter(|(_, term)| term.need == Need::Present);
        let required = required.map(|(component, _)| component).chain(self.ids.required());
        let rarest = required.map(|component| &store.registry[component]).min_by_key(|record| record.tables.len());
        let disabled = self.terms.iter().any(|term| term.key == DISABLED) || self.ids.requires(ComponentId::DISABLED);

        for table in candidates(&store.tables, rarest, self.tables_seen, disabled) {
            let slot = self.slots.len();
            self.slots.extend([table.raw(), 0, 0]);
            self.slots.extend(components.clone().map(|c| store.registry[c].column(table).map_or(NO_ID, ColumnId::raw)));
            let columns = Cached(table, self.slots[slot + HEADER..].as_ptr());
            // SAFETY: both lists have just been made from the outline's leaves.
            if unsafe { (outline.matches)(contents, self.components(), columns) } && self.ids.admits(store, table) {
                self.slot_of.insert(table, SlotId::new(slot));
            } else {
                self.slots.truncate(slot);
            }
        }
        self.slot_of.cover(store.tables.count());
        self.trusted = if self.ids.per_row { 0 } else { self.slot_of.flat().len() };
        (self.epoch, self.tables_seen) = (store.epoch, store.tables.count());
        (self.derived, self.merged_at) = (false, 0);
    }

    /// Brings `entries` up to date, for a run. The cache is current.
    #[inline(always)]
    pub(super) fn prepare(&mut self, contents: &Contents) {
        if self.ids.per_row {
            self.pick(contents);
            self.derived = true;
        } else if self.merged_at != contents.store.tables.packed {
            self.merge(&contents.store);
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
        (self.derived, self.merged_at) = (false, store.tables.packed);
        self.list.clear();
        if !self.terms.iter().all(|term| term.plain) {
            return;
        }
        let stride = self.stride();
        let mut previous = None;
        for slot in self.slots.chunks_exact(stride) {
            if previous.is_some_and(|previous| self.continues(store, previous, slot)) {
                let excess = self.list.len() - stride + EXCESS;
                self.list[excess] += store.tables.lens[slot[TABLE] as usize];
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
            first + size * store.tables.len(tables[0]) == second
        };
        let leaf = |(position, term): (usize, &Term)| {
            let record = &store.registry[ComponentId::from_raw(self.components[position])];
            match [first[HEADER + position], second[HEADER + position]] {
                [NO_ID, NO_ID] => true,
                [NO_ID, _] | [_, NO_ID] => false,
                _ if term.usage == Usage::Nothing => true,
                columns => adjacent(record.values.heads(), record.descriptor.layout.size(), columns),
            }
        };
        let entities = (store.tables.entities.heads(), size_of::<crate::base::handle::Entity>());
        tables.iter().all(|&table| store.tables.flags(table).any(Flags::PACKED))
            && (!self.reads_entities || adjacent(entities.0, entities.1, tables.map(TableId::raw)))
            && self.terms.iter().enumerate().all(leaf)
    }
}
