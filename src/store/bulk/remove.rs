//! Removes a bundle from all the rows of a table, or despawns them all.
//!
//! Removed values are dropped in their old cells, once the change is complete.

#![allow(unsafe_code)]

use crate::base::commit::Commit;
use crate::base::handle::Entity;
use crate::base::ids::{BundleId, ColumnId, Row, TableId};
use crate::base::word::{self, WORD, bit};
use crate::column::presence::Presence;
use crate::entity::Location;
use crate::store::tables::Flags;
use crate::store::{Store, drop_queue::DropQueue, record::Record};

impl Store {
    /// Removes a bundle's components from every row that has them. Panics unless the table holds ordinary entities and
    /// is not empty.
    pub(crate) fn remove_from_table(&mut self, table: TableId, bundle: BundleId) {
        let len = self.tables.len(table);
        assert!(len > 0 && self.tables.is_ordinary(table));
        let (from, edge) = self.removal_edge(table, bundle);
        let transfer = (edge.to != from).then(|| self.prepare_transfer(from, edge.to));
        let commit = Commit::begin();
        // SAFETY: the columns are the table's. A bundle contains no link lists, and a removal edge adds no column. The
        // transfer skips maybe columns that no row holds, so the values queued for dropping stay where they are.
        unsafe {
            for &component in &self.edges.bundles[bundle.index()].components {
                let record = &mut self.records[component];
                if let Some(column) = record.column(from).filter(|_| record.descriptor.storage.maybe) {
                    record.queue_column_drops(column, self.tables.rows(from), &mut self.drop_queue);
                }
            }
            if let Some(transfer) = transfer {
                if self.tables.enables(from, edge.to) {
                    self.renew_ticks(from, 0..len);
                }
                self.transfer(transfer);
            }
        }
        commit.end();
        self.drop_queue.drop_all();
    }

    /// Whether any row of a table holds a component for which `Record::has_despawn_work` is true.
    pub(crate) fn table_has_despawn_work(&self, table: TableId) -> bool {
        let mut groups = self.tables.groups(table).iter().filter(|group| group.despawn_work != 0);
        self.tables.flags(table).any(Flags::HOOKED)
            || groups.any(|group| group.held_among(0..self.tables.len(table)) & group.despawn_work != 0)
    }

    /// Whether any entity of a table is marked in `Records::needs_cleanup`.
    pub(crate) fn table_needs_cleanup(&self, table: TableId) -> bool {
        let words = self.records.needs_cleanup.as_raw_slice();
        let needs_cleanup = |index: usize| words.get(index / WORD).is_some_and(|word| word & bit(index) != 0);
        !words.is_empty() && self.tables.rows(table).iter().any(|entity| needs_cleanup(entity.index() as usize))
    }

    /// Does what `destroy` would for every row of a table, last row first. Panics unless the table holds ordinary
    /// entities.
    pub(crate) fn destroy_table(&mut self, table: TableId) {
        assert!(self.tables.is_ordinary(table));
        let len = self.tables.len(table);
        let commit = Commit::begin();
        // SAFETY: the rows and columns are the table's. Every link is broken while both its ends are still in place.
        // The table is then emptied, so it gives up every value.
        unsafe {
            self.unlink_table(table, len);
            for component in self.tables.components_among(table, 0..len) {
                let record = &mut self.records[component];
                record.queue_column_drops(record.column_in(table), self.tables.rows(table), &mut self.drop_queue);
            }
            self.entities.release_many(self.tables.rows(table).iter().copied());
            self.tables.mark_modified(table);
            self.tables.set_len(table, 0);
        }
        commit.end();
        self.drop_queue.drop_all();
    }

    /// Breaks all the incoming and outgoing links in a table's link columns, last row first.
    ///
    /// # Safety
    /// `len` must be the table's length. The caller must run or forget the queued drops before it makes a link.
    pub(in crate::store) unsafe fn unlink_table(&mut self, table: TableId, len: usize) {
        if self.tables.groups(table).iter().any(|group| group.held_among(0..len) & group.links != 0) {
            for row in (0..len).rev() {
                // SAFETY: the entity is read from this row, and the caller handles the queued drops.
                unsafe { self.unlink_all(self.tables.rows(table)[row], Location { table, row: Row::new(row) }, true) };
            }
        }
    }

    /// Sorts the free list from position `before` on, so that the lowest of the newly freed slots is reused first.
    pub(crate) fn sort_freed(&mut self, before: usize) {
        self.entities.sort_freed(before);
    }
}

impl Record {
    /// Queues every value of a column to be dropped in place, and clears the column's presence bits.
    ///
    /// # Safety
    /// The column must exist, and `rows` must be its table's entities. If the component is ordinary, the caller must
    /// empty the table. The caller must run the queued drops before the column is written or moved, and before the pool
    /// gives out a handle.
    pub(super) unsafe fn queue_column_drops(&mut self, column: ColumnId, rows: &[Entity], drop_queue: &mut DropQueue) {
        self.report_column(column, rows);
        if self.versioned && !self.presence.get(column.index()).is_some_and(Presence::is_vacant) {
            self.invalidate(column);
        }
        let len = rows.len();
        // SAFETY: each run holds values, or their handles. Nothing else owns those once the bits are cleared here, or
        // the caller has emptied the table.
        unsafe {
            if let Some(pool) = &mut self.pool {
                word::for_each_run(self.presence[column.index()].words(), len, |first, count| {
                    for row in (first..first + count).map(Row::new) {
                        let value = pool.release(self.values.cell(column, row).read());
                        self.descriptor.drop.inspect(|&drop| drop_queue.push(value, 1, drop));
                    }
                });
            } else if let Some(drop) = self.descriptor.drop {
                self.for_each_run(column, len, |first, count| {
                    drop_queue.push(self.values.erased_cell(column, Row::new(first)), count, drop);
                });
            }
            if let Some(presence) = self.presence.get_mut(column.index()) {
                presence.clear(len);
            }
        }
    }
}
