//! Adds, resizes, renumbers and frees a record's columns, and keeps its parallel arrays in step.

#![allow(unsafe_code)]

use super::keys::Definition;
use super::record::{Record, Role};
use super::tables::Tables;
use crate::base::ids::{ColumnId, Handle, Row, TableId};
use crate::base::{sort_along, table_index::TableIndex, vec_bytes, word};
use crate::column::columns::{Shape, retain_flagged};
use crate::column::presence::{Mask, Presence};
use crate::column::{pool::Pool, ticks::Ticks};

/// `Record::heads` covers at most so many tables, so that it takes at most 8 KiB.
const MAX_HEADS: usize = 1024;

impl Record {
    /// Brings `heads` up to date with a column that has a new address.
    pub(super) fn refresh_head(&mut self, table: TableId) {
        if table.index() < self.heads.len() {
            self.heads[table.index()] = self.head_by_id(table);
        }
    }

    /// Makes `heads` reach as far as the flat part of the index does, within its limit.
    fn extend_heads(&mut self) {
        if matches!(self.role, Role::Type) && !self.descriptor.storage.maybe {
            for table in (self.heads.len()..self.index.flat().len().min(MAX_HEADS)).map(TableId::new) {
                self.heads.push(self.head_by_id(table));
            }
            self.summarise();
        }
    }

    /// Adds a column of capacity 0. Unless the component is maybe, the table is newer than all that have one.
    ///
    /// # Safety
    /// The table lacks one, and the caller lists it there, with the table's capacity.
    pub(super) unsafe fn add_column(&mut self, table: TableId) -> ColumnId {
        let column = ColumnId::new(self.tables.len());
        self.index.insert(table, column);
        self.tables.push(table);
        self.values.push();
        self.each_ticks_mut().for_each(Ticks::push);
        self.refresh_head(table);
        self.extend_heads();
        column
    }

    /// `add_column`, for a maybe component that has been given a lane in the table.
    ///
    /// # Safety
    /// As for `add_column`, and the caller attaches the presence to the table's masks.
    pub(super) unsafe fn add_maybe_column(&mut self, table: TableId, lane: Mask) -> ColumnId {
        self.presence.push(Presence::new(lane));
        self.sorted.insert(self.sorted.partition_point(|&other| other < table), table);
        // SAFETY: passed on from the caller.
        unsafe { self.add_column(table) }
    }

    /// Frees a maybe column. The last column takes its id, and this returns that one's table.
    ///
    /// # Safety
    /// The table has a column of this capacity, which no row holds. The caller logs both tables.
    pub(super) unsafe fn remove_maybe_column(&mut self, table: TableId, capacity: usize) -> Option<TableId> {
        // SAFETY: passed on from the caller, and no row needs keeping.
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
        // SAFETY: the index is corrected below, and the caller tells the caches.
        unsafe {
            self.values.swap_remove(column);
            self.each_ticks_mut().for_each(|ticks| ticks.swap_remove(column));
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

    /// # Safety
    /// The table has this component, `old` is its shape, and `capacity` is at least its length.
    pub(super) unsafe fn resize(&mut self, table: TableId, old: Shape, capacity: usize) {
        // SAFETY: the values and the ticks of a column have its table's shape.
        unsafe {
            let column = self.column_in(table);
            self.values.resize(column, old, capacity);
            self.refresh_head(table);
            self.each_ticks_mut().for_each(|ticks| ticks.resize(column, old, capacity));
            if let Some(presence) = self.presence.get_mut(column.index()) {
                presence.resize(capacity);
            }
        }
    }

    /// Shrinks every column to its length, and packs the small ones.
    ///
    /// # Safety
    /// `tables` are this record's store's, and the caller then sets each capacity to its length.
    pub(super) unsafe fn repack(&mut self, tables: &Tables) {
        let shapes = self.tables.iter().map(|&table| tables.shape(table));
        // SAFETY: a column has its table's shape.
        unsafe {
            self.values.repack(shapes.clone());
            self.ticks.iter_mut().flat_map(|tracking| tracking.both()).for_each(|ticks| ticks.repack(shapes.clone()));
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
                        // SAFETY: the row holds a handle of the old pool, which is replaced.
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

    /// Follows the tables to their new ids.
    ///
    /// # Safety
    /// The caller gives the tables these ids, and starts a new epoch. Those without one have capacity 0.
    pub(super) unsafe fn renumber(&mut self, new_ids: &[Option<TableId>]) {
        self.cover_columns();
        let old_tables = core::mem::take(&mut self.tables);
        let new_tables = old_tables.iter().map(|table| new_ids[table.index()]);
        let keep = new_tables.clone().map(|table| table.is_some());
        // SAFETY: the caller starts a new epoch, and the index is made anew below.
        unsafe {
            self.values.retain(keep.clone());
            self.each_ticks_mut().for_each(|ticks| ticks.retain(keep.clone()));
        }
        retain_flagged(&mut self.presence, keep.clone());
        retain_flagged(&mut self.versions, keep.clone());
        self.version.invalidate();
        self.tables.extend(new_tables.flatten());
        if !self.descriptor.storage.maybe {
            sort_along(&mut self.tables, |a, b| {
                // SAFETY: the two columns' tables trade places in the list too.
                unsafe {
                    self.values.trade(ColumnId::new(a), ColumnId::new(b));
                    self.ticks
                        .iter_mut()
                        .flat_map(|tracking| tracking.both())
                        .for_each(|ticks| ticks.trade(ColumnId::new(a), ColumnId::new(b)));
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
