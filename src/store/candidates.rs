//! Narrows down the tables that a search for some components has to look at.
//!
//! The candidates come in table order, and include every visible table that has all the required components. They may
//! include other tables too, which the caller must filter out.

#![allow(unsafe_code)]

use super::Store;
use super::record::Record;
use super::tables::{Flags, Tables};
use crate::base::ids::{DenseId, TableId};
use core::ops::Range;

impl Flags {
    /// The flags of the tables that a search skips: dead tables, the type entities' tables, and, unless
    /// `shows_disabled`, tables with `Disabled`.
    #[inline(always)]
    pub(crate) fn hidden(shows_disabled: bool) -> Flags {
        Flags::DEAD | Flags::TYPES | if shows_disabled { Flags::default() } else { Flags::DISABLED }
    }
}

/// An iterator over candidate tables, in order.
#[derive(Clone)]
pub struct Candidates<'w> {
    tables: &'w Tables,
    /// The tables of the rarest required component, which `positions` indexes. If `None`, positions are table ids.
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
    /// Narrows the candidates to this component's tables, if it has fewer than any component required so far.
    ///
    /// # Safety
    /// `record` must belong to the same store.
    #[inline(always)]
    pub(crate) unsafe fn require(&mut self, record: &'w Record) {
        let tables = record.in_order();
        if self.list.is_none_or(|rarest| tables.len() < rarest.len()) {
            (self.list, self.positions) = (Some(tables), 0..tables.len());
        }
    }

    /// Skips the tables whose ids are below `first`.
    pub(crate) fn starting_at(mut self, first: usize) -> Self {
        self.positions.start = self.list.map_or(first, |list| list.partition_point(|table| table.index() < first));
        self
    }

    /// Ends the iteration.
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
            // SAFETY: `positions` is within `list` if there is one, and else below the number of tables. A record lists
            // only tables that exist.
            unsafe {
                let table = self.list.map_or(TableId::from_raw(position as u32), |list| *list.get_unchecked(position));
                if !self.tables.get(table).0.flags.any(self.hidden) {
                    return Some(table);
                }
            }
        }
    }
}
