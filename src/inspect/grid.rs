//! Folds any number of tables into a few bands of neighbours, so that a layout fits a page.
//!
//! Every table is in exactly one band, so a line's cells add up to its totals.

use super::layout::{Layout, Line};
use alloc::{format, string::String, string::ToString, vec, vec::Vec};

pub(super) struct Grid<'a> {
    /// The length of each table.
    tables: &'a [usize],
    /// The tables in each band but the last, which may have fewer.
    pub(super) span: usize,
    /// The rows in each band.
    pub(super) rows: Vec<usize>,
}

/// The sums over some columns in one band.
#[derive(Clone, Copy, Default)]
pub(super) struct Cell {
    pub(super) columns: usize,
    pub(super) rows: usize,
    pub(super) values: usize,
    pub(super) bytes: usize,
    maybe: bool,
}

impl<'a> Grid<'a> {
    pub(super) fn new(layout: &'a Layout, most_bands: usize) -> Grid<'a> {
        let span = layout.rows.len().div_ceil(most_bands).max(1);
        Grid { tables: &layout.rows, span, rows: layout.rows.chunks(span).map(|band| band.iter().sum()).collect() }
    }

    /// A band's tables: `7`, or `64-127`.
    pub(super) fn heading(&self, band: usize) -> String {
        let (first, last) = (band * self.span, self.tables.len().min((band + 1) * self.span) - 1);
        if first == last { first.to_string() } else { format!("{first}-{last}") }
    }

    /// A cell for each band, of the lines taken together.
    pub(super) fn cells<'l>(&self, lines: impl IntoIterator<Item = &'l Line>) -> Vec<Cell> {
        let mut cells = vec![Cell::default(); self.rows.len()];
        for line in lines {
            for column in &line.columns {
                let cell = &mut cells[column.table / self.span];
                cell.columns += 1;
                cell.rows += self.tables[column.table];
                cell.values += column.values;
                cell.bytes += column.bytes;
                cell.maybe |= line.maybe;
            }
        }
        cells
    }
}

impl Cell {
    /// `-` for no column, `12` for so many values, and `3/12` where rows have presence bits.
    pub(super) fn label(&self) -> String {
        match self {
            Cell { columns: 0, .. } => "-".into(),
            Cell { maybe: true, values, rows, .. } => format!("{values}/{rows}"),
            Cell { values, .. } => values.to_string(),
        }
    }
}
