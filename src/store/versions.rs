//! Keeps the [versions](crate::base::version) of a store's tables, columns and links. See `design/snapshots.md`.
//!
//! A store has none until its first checkpoint. From then on, whatever changes a part must invalidate its version:
//!
//! - A table's rows: a row that leaves clears `Flags::INTACT`, and one that comes changes the length. Either
//!   invalidates all the table's columns when versions are next renewed. A table that is buried invalidates them at
//!   once.
//! - A column, where its table's rows stay: `Record::invalidate`. A write that gives its row a new changed tick need
//!   not, and `bypass` leaves a note in the column's `History` instead.
//! - A relation's lists or its links' values: the version in its `Topology`.

use super::Store;
use super::record::Record;
use super::staged::Staged;
use super::tables::{Flags, Tables};
use crate::base::ids::{BundleId, ColumnId, TableId};
use crate::base::version::{Version, VersionCell};

/// The version of a table's rows, and how many they were.
#[derive(Default)]
pub(super) struct RowsVersion {
    version: VersionCell,
    len: u32,
}

impl Tables {
    /// The version of a table's rows when versions were last renewed.
    #[inline]
    pub(super) fn rows_version(&self, table: TableId) -> Version {
        self.versions.get(table.index()).map_or(Version::NONE, |rows| rows.version.get())
    }

    /// Says that a table's rows are those of a version, or of none.
    #[inline]
    pub(super) fn set_rows_version(&mut self, table: TableId, version: Version) {
        if let Some(rows) = self.versions.get_mut(table.index()) {
            rows.version.set(version);
            rows.len = self.lens[table.index()];
            self.list[table.index()].flags.set(Flags::INTACT, true);
        }
    }
}

impl Record {
    /// A column that is newer than the last checkpoint has no cell, and so no version.
    #[inline(always)]
    fn version_cell(&self, column: ColumnId) -> Option<&VersionCell> {
        self.versions.get(column.index())
    }

    #[inline]
    pub(super) fn column_version(&self, column: ColumnId) -> Version {
        self.version_cell(column).map_or(Version::NONE, VersionCell::get)
    }

    pub(super) fn set_column_version(&mut self, column: ColumnId, version: Version) {
        if self.versioned {
            self.cover_columns();
            self.versions[column.index()].set(version);
        }
    }

    /// A column may be written.
    #[inline(always)]
    pub(super) fn invalidate(&self, column: ColumnId) {
        if let Some(cell) = self.version_cell(column) {
            core::hint::cold_path();
            cell.invalidate();
        }
    }

    /// `invalidate`, for the column in a table, if there is one.
    #[inline(never)]
    pub(crate) fn invalidate_in(&self, table: TableId) {
        self.column(table).inspect(|&column| self.invalidate(column));
    }

    /// `invalidate_in`, for an insert. Where that can only overwrite a tracked value, the tick says all.
    #[inline]
    pub(super) fn invalidate_for_insert(&self, table: TableId) {
        if self.versioned && (self.descriptor.storage.maybe || !self.descriptor.storage.tracked) {
            self.invalidate_in(table);
        }
    }

    /// Gives each column a cell, and a tracked one a history, if the record is versioned.
    pub(super) fn cover_columns(&mut self) {
        if self.versioned && self.versions.len() < self.tables.len() {
            self.versions.resize_with(self.tables.len(), VersionCell::default);
            self.ticks.iter_mut().for_each(|tracking| tracking.keep_histories());
        }
    }
}

impl Store {
    /// Whether the store has had a checkpoint.
    #[inline(always)]
    pub(crate) fn is_versioned(&self) -> bool {
        !self.tables.versions.is_empty()
    }

    /// For an insert that leaves its row where it is.
    #[cold]
    #[inline(never)]
    pub(super) fn invalidate_bundle(&self, bundle: BundleId, table: TableId) {
        self.bundle(bundle)
            .components
            .iter()
            .for_each(|&component| self.records[component].invalidate_for_insert(table));
    }

    /// The same, for the first `count` staged values.
    #[cold]
    #[inline(never)]
    pub(super) fn invalidate_staged(&self, staged: &Staged, count: usize, table: TableId) {
        staged.values()[..count].iter().for_each(|value| self.records[value.component].invalidate_for_insert(table));
    }

    /// Gives each table and each record, but for transient ones, the cells for its versions.
    pub(super) fn cover_with_versions(&mut self) {
        self.tables.versions.resize_with(self.tables.count(), RowsVersion::default);
        for record in self.records.all.iter_mut().filter(|record| !record.descriptor.transient) {
            if !core::mem::replace(&mut record.versioned, true) {
                record.summarise();
            }
            record.cover_columns();
        }
    }

    /// Gives a new version to each part that has none.
    pub(super) fn renew_versions(&mut self) {
        self.cover_with_versions();
        let Store { tables, records, relations, clock, .. } = self;
        for table in tables.ids() {
            let (flags, len) = (&mut tables.list[table.index()].flags, tables.lens[table.index()]);
            let rows = &mut tables.versions[table.index()];
            if !flags.any(Flags::INTACT) || rows.len != len {
                flags.set(Flags::INTACT, true);
                *rows = RowsVersion { version: VersionCell::default(), len };
            }
            if rows.version.renew(clock) {
                tables.columns(table).for_each(|component| records[component].invalidate_in(table));
            }
        }
        for record in records.all.iter_mut().filter(|record| record.versioned) {
            let bypassed = record.ticks.iter_mut().flat_map(|tracking| tracking.take_bypassed());
            bypassed.for_each(|column| record.versions[column.index()].invalidate());
            if record.versions.iter_mut().fold(false, |any, column| any | column.renew(clock)) {
                record.version.invalidate();
            }
            record.version.renew(clock);
        }
        let topologies = relations.records.iter_mut().map(|record| &mut record.topology);
        topologies.chain([&mut relations.memberships]).for_each(|topology| _ = topology.version.renew(clock));
    }
}
