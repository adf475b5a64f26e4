//! Keeps the [versions](crate::base::version) of a store's tables, columns and links, by which a checkpoint tells what
//! has changed. See `design/snapshots.md`.
//!
//! A store has no versions until its first checkpoint. From then on, whatever changes a part must invalidate its
//! version:
//!
//! - A table's rows: removing a row clears `Flags::INTACT`, and adding one changes the length. Either invalidates all
//!   the table's columns at the next `renew_versions`. A table that dies invalidates them at once.
//! - A column whose table keeps its rows: call `Record::invalidate`. A write that sets the row's changed tick need not,
//!   and `bypass` sets a flag in the column's `History` instead.
//! - A relation's lists or its links' values: invalidate the version in its `Topology`.

use super::Store;
use super::record::Record;
use super::staged::Staged;
use super::tables::{Flags, Tables};
use crate::base::ids::{BundleId, ColumnId, TableId};
use crate::base::version::{Version, VersionCell};

/// The version of a table's rows, and the table's length at that version.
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

    /// Records that the table's current rows have this version, which may be `NONE`.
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
    /// The column's version cell. A column that is newer than the last checkpoint has none.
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

    /// Invalidates a column's version, because the column may be written.
    #[inline(always)]
    pub(super) fn invalidate(&self, column: ColumnId) {
        if let Some(cell) = self.version_cell(column) {
            core::hint::cold_path();
            cell.invalidate();
        }
    }

    /// Invalidates the version of the table's column, if it has one.
    #[inline(never)]
    pub(crate) fn invalidate_in(&self, table: TableId) {
        self.column(table).inspect(|&column| self.invalidate(column));
    }

    /// Like `invalidate_in`, for an insert. Skips an ordinary tracked component: the insert can only overwrite a value,
    /// and the changed tick records that.
    #[inline]
    pub(super) fn invalidate_for_insert(&self, table: TableId) {
        if self.versioned && (self.descriptor.storage.maybe || !self.descriptor.storage.tracked) {
            self.invalidate_in(table);
        }
    }

    /// If the record is versioned, gives each column a version cell, and each tracked column a history.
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

    /// Invalidates the columns of a bundle, for an insert that does not move its row.
    #[cold]
    #[inline(never)]
    pub(super) fn invalidate_bundle(&self, bundle: BundleId, table: TableId) {
        for &component in &self.bundle(bundle).components {
            self.records[component].invalidate_for_insert(table);
        }
    }

    /// Like `invalidate_bundle`, for the first `count` staged values.
    #[cold]
    #[inline(never)]
    pub(super) fn invalidate_staged(&self, staged: &Staged, count: usize, table: TableId) {
        staged.values()[..count].iter().for_each(|value| self.records[value.component].invalidate_for_insert(table));
    }

    /// Gives version cells to every table, and to every record that is not transient.
    pub(super) fn cover_with_versions(&mut self) {
        self.tables.versions.resize_with(self.tables.count(), RowsVersion::default);
        for record in self.records.all.iter_mut().filter(|record| !record.descriptor.transient) {
            if !core::mem::replace(&mut record.versioned, true) {
                record.refresh_flags();
            }
            record.cover_columns();
        }
    }

    /// Gives a new version to each part whose version has been invalidated, or that never had one.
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
                for component in tables.columns(table) {
                    records[component].invalidate_in(table);
                }
            }
        }
        for record in records.all.iter_mut().filter(|record| record.versioned) {
            let bypassed = record.ticks.iter_mut().flat_map(|tracking| tracking.take_bypassed());
            for column in bypassed {
                record.versions[column.index()].invalidate();
            }
            if record.versions.iter_mut().fold(false, |any, column| any | column.renew(clock)) {
                record.version.invalidate();
            }
            record.version.renew(clock);
        }
        for record in &mut relations.records {
            record.topology.version.renew(clock);
        }
        relations.memberships.version.renew(clock);
    }
}
