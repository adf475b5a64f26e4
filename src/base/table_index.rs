//! Maps a table to an id: a component's column in it, a bundle's edge from it, or a query's cache entry for it.
//!
//! Tables below `flat.len()` take one load. The rest are in `overflow`. The length of `flat` is limited by the number
//! of entries, so an index with few entries stays small however many tables there are.

use super::hash::Map;
use super::ids::{DenseId, NO_ID, TableId};
use alloc::{boxed::Box, vec::Vec};
use core::marker::PhantomData;

/// `flat` may grow to `FREE_REACH + REACH_PER_ENTRY * len` tables.
const FREE_REACH: usize = 256;
const REACH_PER_ENTRY: usize = 32;

pub(crate) struct TableIndex<Id> {
    flat: Vec<u32>,
    overflow: Option<Box<Map<TableId, u32>>>,
    len: u32,
    highest: TableId,
    id: PhantomData<Id>,
}

impl<Id> Default for TableIndex<Id> {
    fn default() -> Self {
        TableIndex { flat: Vec::new(), overflow: None, len: 0, highest: TableId::EMPTY, id: PhantomData }
    }
}

impl<Id: DenseId> TableIndex<Id> {
    #[inline(always)]
    pub(crate) fn get(&self, table: TableId) -> Option<Id> {
        let id = |raw| (raw != NO_ID).then(|| Id::from_raw(raw));
        match self.flat.get(table.index()) {
            Some(&raw) => id(raw),
            None => {
                core::hint::cold_path();
                id(probe(self.overflow.as_ref()?, table))
            }
        }
    }

    /// `get(table).is_some()`, written so that the compiled code does not branch on the answer.
    #[inline(always)]
    pub(crate) fn contains(&self, table: TableId) -> bool {
        let past_flat = || {
            core::hint::cold_path();
            self.overflow.as_ref().map_or(NO_ID, |overflow| probe(overflow, table))
        };
        self.flat.get(table.index()).copied().unwrap_or_else(past_flat) != NO_ID
    }

    /// Adds an entry. The table must not have one yet.
    pub(crate) fn insert(&mut self, table: TableId, id: Id) {
        debug_assert!(self.get(table).is_none());
        self.len += 1;
        self.highest = self.highest.max(table);
        self.cover(self.highest.index() + 1);
        match self.flat.get_mut(table.index()) {
            Some(entry) => *entry = id.raw(),
            None => _ = self.overflow.get_or_insert_default().insert(table, id.raw()),
        }
    }

    /// Removes a table's entry, if it has one.
    pub(crate) fn remove(&mut self, table: TableId) {
        let raw = match self.flat.get_mut(table.index()) {
            Some(entry) => core::mem::replace(entry, NO_ID),
            None => self.overflow.as_mut().and_then(|overflow| overflow.remove(&table)).unwrap_or(NO_ID),
        };
        self.len -= u32::from(raw != NO_ID);
    }

    /// Extends `flat` over the first `tables` tables, if there are enough entries to justify that length. Every entry's
    /// table must be below `tables`.
    #[inline]
    pub(crate) fn cover(&mut self, tables: usize) {
        debug_assert!(self.len == 0 || self.highest.index() < tables);
        if self.flat.len() < tables && tables <= self.len().saturating_mul(REACH_PER_ENTRY).saturating_add(FREE_REACH) {
            self.flat.resize(tables, NO_ID);
            for (table, raw) in self.overflow.take().into_iter().flat_map(|overflow| *overflow) {
                self.flat[table.index()] = raw;
            }
        }
    }

    /// The flat part of the index: each table's raw id, or `NO_ID`.
    #[inline(always)]
    pub(crate) fn flat(&self) -> &[u32] {
        &self.flat
    }

    /// Every entry, in no particular order.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (TableId, Id)> {
        let flat = self.flat.iter().enumerate().map(|(table, &raw)| (TableId::new(table), raw));
        let overflow = self.overflow.iter().flat_map(|map| map.iter().map(|(&table, &raw)| (table, raw)));
        flat.chain(overflow).filter(|&(_, raw)| raw != NO_ID).map(|(table, raw)| (table, Id::from_raw(raw)))
    }

    pub(crate) fn len(&self) -> usize {
        self.len as usize
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.flat.shrink_to_fit();
    }

    pub(crate) fn bytes(&self) -> usize {
        super::vec_bytes(&self.flat)
            + self.overflow.as_ref().map_or(0, |map| size_of_val(&**map) + map.allocation_size())
    }
}

/// `#[inline]` lets the caller's optimiser see that this writes nothing, and `#[cold]` keeps it out of line anyway.
#[cold]
#[inline]
fn probe(overflow: &Map<TableId, u32>, table: TableId) -> u32 {
    overflow.get(&table).copied().unwrap_or(NO_ID)
}
