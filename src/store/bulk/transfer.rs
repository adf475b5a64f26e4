//! Moves all the rows of one table to the end of another.
//!
//! A record owns its columns in both tables. So if the other table is empty the two columns trade places, and no value
//! is copied. The tables are first given one capacity, since that says where a column's memory is from.

#![allow(unsafe_code)]

use crate::base::ids::{ColumnId, Row, TableId};
use crate::column::{columns::Shape, slab::SMALL_ROWS};
use crate::entity::Location;
use crate::store::tables::entity_column;
use crate::store::{Store, groups::each_lane, record::Record};

/// An empty table is given at most so many times the room that it needs, in order to trade columns.
const MAX_SLACK: usize = 4;

/// A move for which there is room.
#[derive(Clone, Copy)]
pub(super) struct Transfer {
    from: TableId,
    to: TableId,
    len: usize,
    /// Where the first row lands.
    pub(super) start: Row,
    /// Whether the columns trade places. If so, `to` is empty and has the capacity of `from`.
    trades: bool,
}

impl Store {
    /// Makes room in a living table for the rows of another. If that panics, no row has changed.
    pub(super) fn prepare_transfer(&mut self, from: TableId, to: TableId) -> Transfer {
        assert!(from != to && self.tables.is_ordinary(from) && self.tables.is_ordinary(to));
        let (source, start) = (self.tables.shape(from), Row::new(self.tables.len(to)));
        Transfer { from, to, len: source.len, start, trades: self.prepare_to_receive(to, source) }
    }

    /// Makes room in a living table for the rows of one with this shape, and says whether their columns can trade
    /// places. If so, the table is empty and has the other's capacity, which is too large for a slab.
    pub(in crate::store) fn prepare_to_receive(&mut self, to: TableId, source: Shape) -> bool {
        let target = self.tables.shape(to);
        // A few rows are copied sooner than the caches of addresses are renewed.
        let trades = target.len == 0
            && source.len > SMALL_ROWS
            && source.capacity <= target.capacity.max(source.len.saturating_mul(MAX_SLACK));
        if !trades {
            self.make_room(to, source.len);
        } else if target.capacity != source.capacity {
            self.shed_vacant(to);
            self.set_capacity(to, source.capacity);
        }
        trades
    }

    /// Moves the rows with all their maybe values. Ordinary values that the new table has no column for are doomed, and
    /// the cells of columns that are new to the rows are vacant.
    ///
    /// # Safety
    /// Neither table has changed its shape since `prepare_transfer`. The caller holds a commit, fills the vacant cells,
    /// and then drops the doomed values.
    pub(super) unsafe fn transfer(&mut self, transfer: Transfer) {
        let Transfer { from, to, len, start, trades } = transfer;
        debug_assert!(self.tables.len(from) == len && self.tables.len(to) == start.index());
        // SAFETY: each column is one of its table's, so it has that table's shape, and `to` has room. `from` ends up
        // empty, so it gives up every value, and the doomed ones stay in columns that are not traded. Only `to` gains
        // columns.
        unsafe {
            for &component in self.tables.signature(from) {
                let record = &mut self.records[component];
                match record.column(to) {
                    Some(column) => record.transfer(column, transfer),
                    None => record.doom_column(record.column_in(from), self.tables.rows(from), &mut self.doomed),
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
                [from, to].into_iter().for_each(|table| self.tables.note_relocation(table));
            } else {
                self.tables.entities.copy_rows(entity_column(from), len, (entity_column(to), start));
            }
            self.tables.disturb(from);
            self.tables.set_len(from, 0);
            self.tables.set_len(to, (start.index() + len) as u32);
        }
    }
}

impl Record {
    /// Moves a column's cells, ticks and bits. For a pooled component the cells are handles, so the pool is not
    /// touched.
    ///
    /// # Safety
    /// As for `Store::transfer`. The old table has this component, and `to` is its column in the new one.
    unsafe fn transfer(&mut self, to: ColumnId, transfer: Transfer) {
        let Transfer { len, start, .. } = transfer;
        // SAFETY: the two columns differ, and have the shapes that `prepare_transfer` left their tables in.
        unsafe {
            let from = self.column_in(transfer.from);
            if transfer.trades {
                self.values.trade(from, to);
                self.each_ticks_mut().for_each(|ticks| ticks.trade(from, to));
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
