//! Counts what is in each column of a world.
//!
//! A `Layout` has an entry for each column that exists and none for the gaps, so it is no larger than the world.

use super::names::{counted, note, size};
use crate::base::tick::Tick;
use crate::base::without_paths;
use crate::store::record::{Record, Role};
use crate::store::tables::Tables;
use crate::world::World;
use alloc::{format, string::String, string::ToString, vec, vec::Vec};

/// The transposed table of a world at one moment: components down, tables across. See [`World::layout`].
///
/// Print it with `{}`, or draw it with [`to_svg`](Layout::to_svg). Both forms are for people, and may change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The length of each table, in the order of iteration.
    pub(super) rows: Vec<usize>,
    /// Sorted.
    pub(super) lines: Vec<Line>,
}

/// A component that has columns. Two types can share a name, so the order goes by all the fields.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Line {
    pub(super) name: String,
    pub(super) short_name: String,
    pub(super) note: &'static str,
    /// Whether a row of a column can be without a value.
    pub(super) maybe: bool,
    pub(super) columns: Vec<Column>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Column {
    /// A position in `Layout::rows`.
    pub(super) table: usize,
    pub(super) values: usize,
    pub(super) bytes: usize,
}

impl World {
    /// Which component has a column in which table, how many rows of it hold a value, and how many bytes it takes.
    ///
    /// Empty tables are shown, and resources are not. A column's bytes are its capacity times the size of a cell with
    /// its ticks and presence bit, and any values that it keeps in a pool; [`stats`](World::stats) counts the rest of
    /// the world too. It takes a step for each column and each word of presence bits, and sorts the components by name.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// #[derive(Component)]
    /// struct Position(f32, f32);
    ///
    /// let mut world = World::new();
    /// world.spawn(Position(0.0, 0.0));
    /// let layout = world.layout();
    /// println!("{layout}");
    /// assert!(layout.to_svg().contains(">Position<"));
    /// ```
    pub fn layout(&self) -> Layout {
        let (tables, records) = (self.store.tables(), &self.store.records().all);
        let (mut rows, mut positions) = (Vec::new(), vec![None; tables.count()]);
        for table in tables.ordinary() {
            positions[table.index()] = Some(rows.len());
            rows.push(tables.len(table));
        }
        let mut lines: Vec<_> = records.iter().filter_map(|record| Line::of(record, tables, &positions)).collect();
        lines.sort_unstable();
        Layout { rows, lines }
    }
}

impl Layout {
    /// One line of totals.
    pub(super) fn summary(&self) -> String {
        let entities = counted(self.rows.iter().sum(), "entity", "entities");
        let tables = counted(self.rows.len(), "table", "tables");
        let columns = counted(self.lines.iter().map(|line| line.columns.len()).sum(), "column", "columns");
        let bytes = size(self.lines.iter().map(Line::bytes).sum());
        format!("{entities} in {tables}, {bytes} in {columns}")
    }
}

impl Line {
    /// `None` if the record has no column in a table that `positions` shows.
    fn of(record: &Record, tables: &Tables, positions: &[Option<usize>]) -> Option<Line> {
        let descriptor = &record.descriptor;
        let row_bytes = record.values.cell_size() + if descriptor.storage.tracked { 2 * size_of::<Tick>() } else { 0 };
        let pooled_bytes = if descriptor.storage.pooled { descriptor.layout.size() } else { 0 };
        let columns = record.columns().filter_map(|(column, table)| {
            let (position, shape) = (positions[table.index()]?, tables.shape(table));
            let (values, bit_bytes) = record.presence.get(column.index()).map_or((shape.len, 0), |presence| {
                (presence.words().iter().map(|word| word.count_ones() as usize).sum(), shape.capacity.div_ceil(8))
            });
            Some(Column {
                table: position,
                values,
                bytes: shape.capacity * row_bytes + bit_bytes + values * pooled_bytes,
            })
        });
        let columns: Vec<_> = columns.collect();
        (!columns.is_empty()).then(|| {
            let name = record.to_string();
            let short_name = if let Role::Key { .. } = record.role { name.clone() } else { without_paths(&name) };
            Line { name, short_name, note: note(record), maybe: descriptor.storage.maybe, columns }
        })
    }

    pub(super) fn values(&self) -> usize {
        self.columns.iter().map(|column| column.values).sum()
    }

    pub(super) fn bytes(&self) -> usize {
        self.columns.iter().map(|column| column.bytes).sum()
    }
}
