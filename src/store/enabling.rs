//! Shows `Added` and `Changed` what happened to an entity while it was disabled, once it is enabled.
//!
//! The record of `Disabled` keeps ticks, so a row's added tick there says when the entity was disabled. All the values of
//! one change share a tick, so what came with `Disabled` is no older than it.

#![allow(unsafe_code)]

use super::Store;
use super::tables::{Flags, Tables};
use crate::base::ids::{ComponentId, Row, TableId};
use crate::base::tick::Tick;
use crate::entity::Location;
use core::ops::Range;

impl Tables {
    /// Whether a move between these tables takes `Disabled` off.
    #[inline(always)]
    pub(super) fn enables(&self, from: TableId, to: TableId) -> bool {
        self.flags(from).any(Flags::DISABLED) && !self.flags(to).any(Flags::DISABLED)
    }
}

impl Store {
    /// To be called before a row moves to the table `to`.
    ///
    /// # Safety
    /// `at` must be a row of this store.
    #[inline(always)]
    pub(super) unsafe fn renew_if_enabled(&mut self, at: Location, to: TableId) {
        if self.tables.enables(at.table, to) {
            // SAFETY: passed on from the caller, and the table has `Disabled`.
            unsafe { self.renew_ticks(at.table, at.row.index()..at.row.index() + 1) };
        }
    }

    /// Gives a new tick in place of each that is from the time when its row was disabled. The rows then lose `Disabled`,
    /// so its own ticks are left alone.
    ///
    /// # Safety
    /// They must be rows of a table with `Disabled`.
    #[inline(never)]
    pub(super) unsafe fn renew_ticks(&mut self, table: TableId, rows: Range<usize>) {
        let disabled = &self.records[ComponentId::DISABLED];
        let ticks = disabled.ticks.as_ref().expect("`Disabled` keeps ticks");
        // SAFETY: the table has that column.
        let since = unsafe { ticks.added.rows.head(disabled.column_in(table)).cast::<Tick>() };
        self.clock.advance(1);
        for component in self.tables.components_among(table, rows.clone()).filter(|&c| c != ComponentId::DISABLED) {
            let record = &mut self.records[component];
            // SAFETY: the table has a column of each of these. A row that holds a value has ticks there, and every row
            // holds a `Disabled`.
            unsafe {
                let column = record.column_in(table);
                let bits = record.presence.get(column.index());
                let Some(tracking) = &mut record.ticks else { continue };
                for row in rows.clone().filter(|&row| bits.is_none_or(|bits| bits.get(Row::new(row)))) {
                    let since = since.add(row).read();
                    for ticks in tracking.both().into_iter().filter(|ticks| ticks.get(column, Row::new(row)) >= since) {
                        ticks.set(column, Row::new(row), self.clock.now());
                    }
                    if tracking.history(column).is_some_and(|history| history.rewound(row) >= since) {
                        tracking.set_rewound(column, row..row + 1, self.clock.now());
                    }
                }
            }
        }
    }
}
