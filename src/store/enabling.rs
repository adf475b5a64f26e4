//! When an entity is enabled, makes `Added` and `Changed` report what happened to it while it was disabled.
//!
//! Queries skip a disabled entity, so they would miss those changes. The record of `Disabled` keeps ticks, and a row's
//! added tick there says when the entity was disabled. Enabling replaces every tick from then on with a new one. All
//! the values of one change share a tick, so that includes values inserted together with `Disabled`.

#![allow(unsafe_code)]

use super::Store;
use super::tables::{Flags, Tables};
use crate::base::ids::{ComponentId, Row, TableId};
use crate::base::tick::Tick;
use crate::entity::Location;
use core::ops::Range;

impl Tables {
    /// Whether a move between these tables removes `Disabled`.
    #[inline(always)]
    pub(super) fn enables(&self, from: TableId, to: TableId) -> bool {
        self.flags(from).any(Flags::DISABLED) && !self.flags(to).any(Flags::DISABLED)
    }
}

impl Store {
    /// Renews the row's ticks if moving it to the table `to` enables it. Must be called before the move.
    ///
    /// # Safety
    /// `at` must be a row of this store.
    #[inline(always)]
    pub(super) unsafe fn renew_if_enabled(&mut self, at: Location, to: TableId) {
        if self.tables.enables(at.table, to) {
            // SAFETY: the caller guarantees the row, and `enables` shows that its table has `Disabled`.
            unsafe { self.renew_ticks(at.table, at.row.index()..at.row.index() + 1) };
        }
    }

    /// Replaces with a new tick each tick that was set since its row was disabled. The ticks of `Disabled` itself are
    /// left alone, since the rows are about to lose it.
    ///
    /// # Safety
    /// `rows` must be rows of `table`, which must have `Disabled`.
    #[inline(never)]
    pub(super) unsafe fn renew_ticks(&mut self, table: TableId, rows: Range<usize>) {
        let disabled = &self.records[ComponentId::DISABLED];
        let ticks = disabled.ticks.as_ref().expect("`Disabled` keeps ticks");
        // SAFETY: the caller guarantees that the table has `Disabled`.
        let since = unsafe { ticks.added.rows.head(disabled.column_in(table)).cast::<Tick>() };
        self.clock.advance(1);
        for component in self.tables.components_among(table, rows.clone()).filter(|&c| c != ComponentId::DISABLED) {
            let record = &mut self.records[component];
            // SAFETY: `components_among` lists only columns of the table. A row that holds a value has initialised
            // ticks, and every row holds a `Disabled`.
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
