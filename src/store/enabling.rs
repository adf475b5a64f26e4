//! Shows `Added` and `Changed` what happened to an entity while it was disabled, once it is enabled.
//!
//! The record of `Disabled` keeps ticks, so a row's added tick there says when the entity was disabled. All the values of
//! one change share a tick, so what came with `Disabled` is no older than it.

#![allow(unsafe_code)]

use super::Store;
use super::tables::Flags;
use crate::base::ids::{ComponentId, TableId};
use crate::entity::Location;

impl Store {
    /// To be called before a row moves to the table `to`.
    ///
    /// # Safety
    /// `at` must be a row of this store.
    #[inline(always)]
    pub(super) unsafe fn renew_if_enabled(&mut self, at: Location, to: TableId) {
        if self.tables.flags(at.table).any(Flags::DISABLED) && !self.tables.flags(to).any(Flags::DISABLED) {
            // SAFETY: passed on from the caller, and the table has `Disabled`.
            unsafe { self.renew_ticks(at) };
        }
    }

    /// Gives a new tick in place of each that is from the time when the row was disabled.
    ///
    /// # Safety
    /// `at` must be a row of a table with `Disabled`.
    #[inline(never)]
    unsafe fn renew_ticks(&mut self, at: Location) {
        let disabled = &self.registry[ComponentId::DISABLED];
        let ticks = disabled.ticks.as_ref().expect("`Disabled` keeps ticks");
        // SAFETY: the row holds a `Disabled`, so it has ticks there.
        let since = unsafe { ticks.added.get(disabled.column_in(at.table), at.row) };
        self.clock.0 += 1;
        for component in self.tables.components(at) {
            let record = &mut self.registry[component];
            // SAFETY: the row holds a value of each of these, so it has ticks there.
            unsafe {
                let column = record.column_in(at.table);
                for ticks in record.each_ticks_mut().filter(|ticks| ticks.get(column, at.row) >= since) {
                    ticks.set(column, at.row, self.clock);
                }
            }
        }
    }
}
