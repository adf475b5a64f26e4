//! `Layout`: the number of values and bytes in each column of a world.
//!
//! It has an entry only for the columns that exist, not for every pair of a component and a table, so its size is
//! linear in the size of the world.

use super::names::{note, size, with_noun};
use super::sorted;
use crate::base::tick::Tick;
use crate::base::without_paths;
use crate::store::Store;
use crate::store::record::{Record, Role};
use crate::store::tables::Tables;
use alloc::{format, string::String, string::ToString, vec, vec::Vec};

/// An overview of a world's storage, with components down the side and tables across the top.
/// [`World::layout`](crate::World::layout) makes one, and it does not follow later changes.
///
/// Print it with `{}`, or draw it with [`to_svg`](Layout::to_svg). Both forms are for people to read, and may change
/// between releases.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The number of rows in each table, in iteration order.
    pub(super) rows: Vec<usize>,
    /// Sorted by name.
    pub(super) lines: Vec<Line>,
}

/// One component and its columns. Lines are ordered by all their fields, because two types can have the same name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Line {
    pub(super) name: String,
    pub(super) short_name: String,
    pub(super) note: &'static str,
    /// Whether the columns have presence bits.
    pub(super) maybe: bool,
    pub(super) columns: Vec<Column>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Column {
    /// The table, as an index into `Layout::rows`.
    pub(super) table: usize,
    pub(super) values: usize,
    pub(super) bytes: usize,
}

impl Layout {
    pub(super) fn new(store: &Store) -> Layout {
        let tables = store.tables();
        let (mut rows, mut positions) = (Vec::new(), vec![None; tables.count()]);
        for table in tables.ordinary() {
            positions[table.index()] = Some(rows.len());
            rows.push(tables.len(table));
        }
        let mut lines = Vec::new();
        for record in store.records().all.iter() {
            if let Some(line) = Line::of(record, tables, &positions) {
                lines.push(line);
            }
        }
        Layout { rows, lines: sorted(lines) }
    }

    /// One line of totals.
    pub(super) fn summary(&self) -> String {
        let entities = with_noun(self.rows.iter().sum(), "entity", "entities");
        let tables = with_noun(self.rows.len(), "table", "tables");
        let columns = with_noun(self.lines.iter().map(|line| line.columns.len()).sum(), "column", "columns");
        let bytes = size(self.lines.iter().map(Line::bytes).sum());
        format!("{entities} in {tables}, {bytes} in {columns}")
    }
}

impl Line {
    /// Measures a component's columns. `positions` gives the index in `Layout::rows` of each table that is shown.
    /// Returns `None` if the component has no column in such a table.
    fn of(record: &Record, tables: &Tables, positions: &[Option<usize>]) -> Option<Line> {
        let descriptor = &record.descriptor;
        let row_bytes = record.values.cell_size() + if descriptor.storage.tracked { 2 * size_of::<Tick>() } else { 0 };
        let pooled_bytes = if descriptor.storage.pooled { descriptor.layout.size() } else { 0 };
        let mut columns = Vec::new();
        for (column, table) in record.columns() {
            let Some(position) = positions[table.index()] else { continue };
            let shape = tables.shape(table);
            let (mut values, mut bytes) = (shape.len, shape.capacity * row_bytes);
            if let Some(presence) = record.presence.get(column.index()) {
                values = presence.words().iter().map(|word| word.count_ones() as usize).sum();
                bytes += shape.capacity.div_ceil(8);
            }
            columns.push(Column { table: position, values, bytes: bytes + values * pooled_bytes });
        }
        if columns.is_empty() {
            return None;
        }
        let name = record.to_string();
        let short_name = if let Role::Key { .. } = record.role { name.clone() } else { without_paths(&name) };
        Some(Line { name, short_name, note: note(record), maybe: descriptor.storage.maybe, columns })
    }

    pub(super) fn values(&self) -> usize {
        self.columns.iter().map(|column| column.values).sum()
    }

    pub(super) fn bytes(&self) -> usize {
        self.columns.iter().map(|column| column.bytes).sum()
    }
}
