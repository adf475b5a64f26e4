//! The tables that are worth a look, for everything that searches for the holders of some components.

#![allow(unsafe_code)]

use super::Store;
use super::record::Record;
use super::tables::{Flags, Tables};
use crate::base::ids::{DenseId, TableId};
use core::ops::Range;

impl Flags {
    /// The flags of the tables that a search passes over. It sees no type's entity, and disabled ones only if it asks.
    #[inline(always)]
    pub(crate) fn hidden(shows_disabled: bool) -> Flags {
        Flags::DEAD | Flags::TYPES | if shows_disabled { Flags::default() } else { Flags::DISABLED }
    }
}

/// Some tables that exist, in order.
#[derive(Clone)]
pub struct Candidates<'w> {
    tables: &'w Tables,
    /// The tables of a required component. Without one, positions are table ids.
    list: Option<&'w [TableId]>,
    positions: Range<usize>,
    hidden: Flags,
}

impl Store {
    /// Every table that has none of the `hidden` flags.
    #[inline(always)]
    pub(crate) fn candidates(&self, hidden: Flags) -> Candidates<'_> {
        Candidates { tables: &self.tables, list: None, positions: 0..self.tables.count(), hidden }
    }
}

impl<'w> Candidates<'w> {
    /// Leaves out what it can of the tables that lack a component: it goes by the rarest one that it is given.
    ///
    /// # Safety
    /// The record is of the same store.
    #[inline(always)]
    pub(crate) unsafe fn require(&mut self, record: &'w Record) {
        let tables = record.in_order();
        if self.list.is_none_or(|rarest| tables.len() < rarest.len()) {
            (self.list, self.positions) = (Some(tables), 0..tables.len());
        }
    }

    /// Leaves out the ids below `first`.
    pub(crate) fn starting_at(mut self, first: usize) -> Self {
        self.positions.start = self.list.map_or(first, |list| list.partition_point(|table| table.index() < first));
        self
    }

    /// Gives no more.
    #[inline(always)]
    pub(crate) fn end(&mut self) {
        self.positions = 0..0;
    }

    #[inline(always)]
    pub(crate) fn tables(&self) -> &'w Tables {
        self.tables
    }
}

impl Iterator for Candidates<'_> {
    type Item = TableId;

    #[inline(always)]
    fn next(&mut self) -> Option<TableId> {
        loop {
            let position = self.positions.next()?;
            // SAFETY: the positions are within the list, or else the tables; and a record lists tables that exist.
            unsafe {
                let table = self.list.map_or(TableId::from_raw(position as u32), |list| *list.get_unchecked(position));
                if !self.tables.get(table).0.flags.any(self.hidden) {
                    return Some(table);
                }
            }
        }
    }
}
