//! Adds, resizes, renumbers and frees a record's columns.
//!
//! Each function leaves the record's parallel arrays in step, and `heads` pointing at the columns' current addresses.

#![allow(unsafe_code)]

use super::keys::Definition;
use super::record::{Record, Role};
use super::tables::Tables;
use crate::base::ids::{ColumnId, Handle, Row, TableId};
use crate::base::{sort_along, table_index::TableIndex, vec_bytes, word};
use crate::column::columns::{Shape, retain_flagged};
use crate::column::pool::Pool;
use crate::column::presence::{Mask, Presence};

/// The most tables that `Record::heads` covers, which limits it to 8 KiB.
const MAX_HEADS: usize = 1024;

impl Record {
    /// Updates `heads` after the table's column has changed its address.
    pub(super) fn refresh_head(&mut self, table: TableId) {
        if table.index() < self.heads.len() {
            self.heads[table.index()] = self.head_by_id(table);
        }
    }

    /// Extends `heads` over the flat part of the index, up to `MAX_HEADS` tables.
    fn extend_heads(&mut self) {
        if matches!(self.role, Role::Type) && !self.descriptor.storage.maybe {
            for table in (self.heads.len()..self.index.flat().len().min(MAX_HEADS)).map(TableId::new) {
                self.heads.push(self.head_by_id(table));
            }
            self.refresh_flags();
        }
    }

    /// Adds a column of capacity 0. For an ordinary component, `table` must be newer than every table that has a
    /// column, so that the columns stay in table order.
    ///
    /// # Safety
    /// The table must not have this column yet. The caller must list the component in the table, and give the column
    /// the table's capacity.
    pub(super) unsafe fn add_column(&mut self, table: TableId) -> ColumnId {
        let column = ColumnId::new(self.tables.len());
        self.index.insert(table, column);
        self.tables.push(table);
        self.values.push();
        for ticks in self.each_ticks_mut() {
            ticks.push();
        }
        self.refresh_head(table);
        self.extend_heads();
        column
    }

    /// Adds a column, with its presence bits, for a maybe component that has been given `lane` in the table.
    ///
    /// # Safety
    /// As for `add_column`. The caller must also attach the presence bits to the table's masks.
    pub(super) unsafe fn add_maybe_column(&mut self, table: TableId, lane: Mask) -> ColumnId {
        self.presence.push(Presence::new(lane));
        self.sorted.insert(self.sorted.partition_point(|&other| other < table), table);
        // SAFETY: passed on from the caller.
        unsafe { self.add_column(table) }
    }

    /// Frees a maybe column. The record's last column takes over the freed id, and its table is returned.
    ///
    /// # Safety
    /// The table must have a column of this capacity, in which no row holds a value. The caller must call `Tables::log`
    /// for both `table` and the returned table.
    pub(super) unsafe fn remove_maybe_column(&mut self, table: TableId, capacity: usize) -> Option<TableId> {
        // SAFETY: the caller guarantees that the column exists, has this capacity and holds no values.
        let column = unsafe {
            self.resize(table, Shape { len: 0, capacity }, 0);
            self.column_in(table)
        };
        if self.versioned {
            self.cover_columns();
            self.versions.swap_remove(column.index());
            self.version.invalidate();
        }
        self.tables.swap_remove(column.index());
        self.presence.swap_remove(column.index());
        // SAFETY: the index is corrected below, and the caller logs the change for query caches.
        unsafe {
            self.values.swap_remove(column);
            for ticks in self.each_ticks_mut() {
                ticks.swap_remove(column);
            }
        }
        if let Ok(position) = self.sorted.binary_search(&table) {
            self.sorted.remove(position);
        }
        self.index.remove(table);
        let renamed = *self.tables.get(column.index())?;
        self.index.remove(renamed);
        self.index.insert(renamed, column);
        Some(renamed)
    }

    /// Changes the capacity of the table's column, with its ticks and presence bits.
    ///
    /// # Safety
    /// The table must have this component, `old` must be its shape, and `capacity` must be at least its length.
    pub(super) unsafe fn resize(&mut self, table: TableId, old: Shape, capacity: usize) {
        // SAFETY: the values and the ticks of a column have its table's shape.
        unsafe {
            let column = self.column_in(table);
            self.values.resize(column, old, capacity);
            self.refresh_head(table);
            for ticks in self.each_ticks_mut() {
                ticks.resize(column, old, capacity);
            }
            if let Some(presence) = self.presence.get_mut(column.index()) {
                presence.resize(capacity);
            }
        }
    }

    /// Shrinks every column to its length, and lays the small ones end to end.
    ///
    /// # Safety
    /// `tables` must belong to this record's store. The caller must then set each table's capacity to its length.
    pub(super) unsafe fn repack(&mut self, tables: &Tables) {
        let shapes = self.tables.iter().map(|&table| tables.shape(table));
        // SAFETY: a column has its table's shape.
        unsafe {
            self.values.repack(shapes.clone());
            if let Some(tracking) = &mut self.ticks {
                for ticks in tracking.both() {
                    ticks.repack(shapes.clone());
                }
            }
        }
        // SAFETY: the caller makes each length the capacity.
        self.presence.iter_mut().zip(shapes).for_each(|(presence, shape)| unsafe { presence.resize(shape.len) });
        self.presence.shrink_to_fit();
        if let Some(old) = &mut self.pool {
            let mut new = Pool::new(&self.descriptor);
            new.make_room(old.count());
            for (position, presence) in self.presence.iter().enumerate() {
                word::for_each_run(presence.words(), tables.len(self.tables[position]), |first, count| {
                    for row in (first..first + count).map(Row::new) {
                        // SAFETY: the row's bit is set, so it holds a handle of the old pool. That pool is replaced
                        // below.
                        unsafe {
                            let handle = self.values.cell::<Handle>(ColumnId::new(position), row);
                            handle.write(new.take_from(old, handle.read()));
                        }
                    }
                });
            }
            **old = new;
        }
        self.sorted.shrink_to_fit();
        self.versions.shrink_to_fit();
        self.tables.shrink_to_fit();
        self.index.shrink_to_fit();
        self.heads.clear();
        self.extend_heads();
        self.heads.shrink_to_fit();
    }

    /// Applies new table ids, given by old id, and drops the columns of tables whose new id is `None`.
    ///
    /// # Safety
    /// The tables without a new id must have capacity 0. The caller must give the tables these ids, and start a new
    /// epoch.
    pub(super) unsafe fn renumber(&mut self, new_ids: &[Option<TableId>]) {
        self.cover_columns();
        let old_tables = core::mem::take(&mut self.tables);
        let new_tables = old_tables.iter().map(|table| new_ids[table.index()]);
        let keep = new_tables.clone().map(|table| table.is_some());
        // SAFETY: the caller starts a new epoch, and the index is rebuilt below.
        unsafe {
            self.values.retain(keep.clone());
            for ticks in self.each_ticks_mut() {
                ticks.retain(keep.clone());
            }
        }
        retain_flagged(&mut self.presence, keep.clone());
        retain_flagged(&mut self.versions, keep.clone());
        self.version.invalidate();
        self.tables.extend(new_tables.flatten());
        if !self.descriptor.storage.maybe {
            sort_along(&mut self.tables, |a, b| {
                // SAFETY: `sort_along` swaps the two columns' entries in `tables` too.
                unsafe {
                    self.values.trade(ColumnId::new(a), ColumnId::new(b));
                    if let Some(tracking) = &mut self.ticks {
                        for ticks in tracking.both() {
                            ticks.trade(ColumnId::new(a), ColumnId::new(b));
                        }
                    }
                }
                if self.versioned {
                    self.versions.swap(a, b);
                }
            });
        }
        self.index = TableIndex::default();
        for (column, &table) in self.tables.iter().enumerate() {
            self.index.insert(table, ColumnId::new(column));
        }
        self.heads.clear();
        self.extend_heads();
        if self.descriptor.storage.maybe {
            self.sorted.clone_from(&self.tables);
            self.sorted.sort_unstable();
        }
    }

    pub(crate) fn bytes(&self, tables: &Tables) -> usize {
        let shapes = self.tables.iter().map(|&table| tables.shape(table));
        (self.index.bytes() + vec_bytes(&self.tables) + vec_bytes(&self.sorted) + vec_bytes(&self.presence))
            + (vec_bytes(&self.heads) + vec_bytes(&self.versions))
            + self.pool.as_ref().map_or(0, |pool| size_of::<Pool>() + pool.bytes())
            + self.role.name().map_or(0, |name| size_of::<([usize; 2], Definition)>() + name.len())
            + self.watch.as_ref().map_or(0, |watch| watch.bytes())
            + self.values.bytes(shapes.clone())
            + self.presence.iter().map(Presence::bytes).sum::<usize>()
            + self.each_ticks().map(|ticks| ticks.bytes(shapes.clone())).sum::<usize>()
    }
}
