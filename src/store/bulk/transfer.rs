//! Moves all the rows of one table to the end of another, keeping their order.
//!
//! A record owns its column in both tables. So if the destination is empty, the two columns can *trade* places and no
//! value is copied. Both tables must have the same capacity for that, since the capacity decides how a column's memory
//! is freed.

#![allow(unsafe_code)]

use crate::base::ids::{ColumnId, Row, TableId};
use crate::column::{columns::Shape, slab::SMALL_ROWS};
use crate::entity::Location;
use crate::store::tables::entity_column;
use crate::store::{Store, groups::each_lane, record::Record};

/// To allow a trade, an empty table may grow to at most this many times the rows that it receives.
const MAX_SLACK: usize = 4;

/// A move of all a table's rows, for which the destination has room.
#[derive(Clone, Copy)]
pub(super) struct Transfer {
    from: TableId,
    to: TableId,
    len: usize,
    /// The row of `to` that the first moved row becomes.
    pub(super) start: Row,
    /// Whether the columns trade places. If so, `to` is empty and has the capacity of `from`.
    trades: bool,
}

impl Store {
    /// Makes room in the table `to` for the rows of `from`. If this panics, no row has changed.
    pub(super) fn prepare_transfer(&mut self, from: TableId, to: TableId) -> Transfer {
        assert!(from != to && self.tables.is_ordinary(from) && self.tables.is_ordinary(to));
        let (source, start) = (self.tables.shape(from), Row::new(self.tables.len(to)));
        Transfer { from, to, len: source.len, start, trades: self.prepare_to_receive(to, source) }
    }

    /// Makes room in the living table `to` for the rows of a table with the shape `source`.
    ///
    /// Returns whether their columns should trade places. If so, `to` is empty and has the source's capacity, which is
    /// too large for a slab.
    pub(in crate::store) fn prepare_to_receive(&mut self, to: TableId, source: Shape) -> bool {
        let target = self.tables.shape(to);
        // A trade invalidates cached column addresses, and refreshing those costs more than copying a few rows.
        let trades = target.len == 0
            && source.len > SMALL_ROWS
            && source.capacity <= target.capacity.max(source.len.saturating_mul(MAX_SLACK));
        if !trades {
            self.make_room(to, source.len);
        } else if target.capacity != source.capacity {
            self.remove_vacant_columns(to);
            self.set_capacity(to, source.capacity);
        }
        trades
    }

    /// Moves the rows, with all their maybe values. Ordinary values that have no column in the destination are queued
    /// for dropping. Cells in columns that only the destination has are left uninitialised.
    ///
    /// # Safety
    /// Neither table's shape may have changed since `prepare_transfer`. The caller must hold a `Commit`, fill the
    /// uninitialised cells, and then run the queued drops.
    pub(super) unsafe fn transfer(&mut self, transfer: Transfer) {
        let Transfer { from, to, len, start, trades } = transfer;
        debug_assert!(self.tables.len(from) == len && self.tables.len(to) == start.index());
        // SAFETY: each column has its table's shape, and `prepare_transfer` made room in `to`. `from` ends up empty, so
        // it gives up every value, and the values queued for dropping are in columns that are not traded. Only `to`
        // gains columns, so the groups of `from` do not change.
        unsafe {
            for &component in self.tables.signature(from) {
                let record = &mut self.records[component];
                match record.column(to) {
                    Some(column) => record.transfer(column, transfer),
                    None => {
                        record.queue_column_drops(record.column_in(from), self.tables.rows(from), &mut self.drop_queue)
                    }
                }
            }
            for position in 0..self.tables.groups(from).len() {
                for lane in each_lane(self.tables.groups(from)[position].held_among(0..len)) {
                    let component = self.tables.groups(from)[position].member(lane);
                    let record = &mut self.records[component];
                    let column = self.tables.maybe_column(to, component, record);
                    record.transfer(column, transfer);
                }
            }
            for (row, &entity) in (start.index()..).zip(self.tables.rows(from)) {
                self.entities.place(entity, Location { table: to, row: Row::new(row) });
            }
            if trades {
                self.tables.entities.trade(entity_column(from), entity_column(to));
                self.tables.note_relocation(from);
                self.tables.note_relocation(to);
            } else {
                self.tables.entities.copy_rows(entity_column(from), len, (entity_column(to), start));
            }
            self.tables.mark_modified(from);
            self.tables.set_len(from, 0);
            self.tables.set_len(to, (start.index() + len) as u32);
        }
    }
}

impl Record {
    /// Moves one column's cells, ticks and presence bits. A pooled component's cells are handles, so its pool is not
    /// touched.
    ///
    /// # Safety
    /// As for `Store::transfer`. The source table must have this component, and `to` must be its column in the
    /// destination.
    unsafe fn transfer(&mut self, to: ColumnId, transfer: Transfer) {
        let Transfer { len, start, .. } = transfer;
        // SAFETY: the two columns differ, and have the shapes that `prepare_transfer` left their tables in.
        unsafe {
            let from = self.column_in(transfer.from);
            if transfer.trades {
                self.values.trade(from, to);
                for ticks in self.each_ticks_mut() {
                    ticks.trade(from, to);
                }
                self.refresh_head(transfer.from);
                self.refresh_head(transfer.to);
            } else {
                self.values.copy_rows(from, len, (to, start));
                self.ticks.iter_mut().for_each(|ticks| ticks.copy_rows(from, len, (to, start)));
            }
            if let Ok([old, new]) = self.presence.get_disjoint_mut([from.index(), to.index()]) {
                new.add(old.words(), len, start);
                old.clear(len);
            }
        }
    }
}
