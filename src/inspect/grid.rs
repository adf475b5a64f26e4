//! Groups any number of tables into a few *bands* of adjacent tables, so that a layout fits on a page.
//!
//! Every table is in exactly one band, so the cells of a line add up to the line's totals.

use super::layout::{Layout, Line};
use alloc::{format, string::String, string::ToString, vec, vec::Vec};

pub(super) struct Grid<'a> {
    layout: &'a Layout,
    /// The number of tables in a band. The last band may have fewer.
    pub(super) span: usize,
    /// The number of rows in each band.
    pub(super) rows: Vec<usize>,
}

/// The totals of the columns that a line, or several lines, have in one band.
#[derive(Clone, Copy, Default)]
pub(super) struct Cell {
    pub(super) columns: usize,
    pub(super) rows: usize,
    pub(super) values: usize,
    pub(super) bytes: usize,
    maybe: bool,
}

impl<'a> Grid<'a> {
    pub(super) fn new(layout: &'a Layout, max_bands: usize) -> Grid<'a> {
        let span = layout.rows.len().div_ceil(max_bands).max(1);
        Grid { layout, span, rows: layout.rows.chunks(span).map(|band| band.iter().sum()).collect() }
    }

    /// The heading of a band, which is the range of its tables: `7`, or `64-127`.
    pub(super) fn heading(&self, band: usize) -> String {
        let (first, last) = (band * self.span, self.layout.rows.len().min((band + 1) * self.span) - 1);
        if first == last { first.to_string() } else { format!("{first}-{last}") }
    }

    /// Adds up the columns of `lines`, into one cell for each band.
    pub(super) fn cells(&self, lines: &[&Line]) -> Vec<Cell> {
        let mut cells = vec![Cell::default(); self.rows.len()];
        for line in lines {
            for column in &line.columns {
                let cell = &mut cells[column.table / self.span];
                cell.columns += 1;
                cell.rows += self.layout.rows[column.table];
                cell.values += column.values;
                cell.bytes += column.bytes;
                cell.maybe |= line.maybe;
            }
        }
        cells
    }

    /// The bytes of all the columns in each band.
    pub(super) fn bytes(&self) -> Vec<usize> {
        self.cells(&Vec::from_iter(&self.layout.lines)).iter().map(|cell| cell.bytes).collect()
    }
}

impl Cell {
    /// `-` for no column, `12` for 12 values, and `3/12` for 3 values in 12 rows that have presence bits.
    pub(super) fn label(&self) -> String {
        match self {
            Cell { columns: 0, .. } => "-".into(),
            Cell { maybe: true, values, rows, .. } => format!("{values}/{rows}"),
            Cell { values, .. } => values.to_string(),
        }
    }
}
