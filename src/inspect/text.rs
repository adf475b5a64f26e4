//! A layout as text: a line for every component, and a bounded number of fields in each.

use super::grid::{Cell, Grid};
use super::layout::Layout;
use super::names::noted;
use alloc::{string::String, string::ToString, vec, vec::Vec};
use core::{fmt, iter::once};

/// So many tables are shown one by one. Bands of several have wider headings, so there are half as many.
const MOST_TABLES: usize = 16;
/// A longer name pushes its own line to the right, instead of widening every line.
const WIDEST_FIELD: usize = 64;

/// A cell is `-` where there is no column, and otherwise its number of values: `3/12` if only 3 of 12 rows have their
/// presence bit set. Past 16 tables, neighbours are added up. Unprintable characters in names are escaped.
impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let grid = Grid::new(self, if self.rows.len() <= MOST_TABLES { MOST_TABLES } else { MOST_TABLES / 2 });
        let headings = (0..grid.rows.len()).map(|band| grid.heading(band));
        let mut page = vec![
            once("table".into()).chain(headings).chain(["all".into(), "bytes".into()]).collect(),
            totalled("rows", grid.rows.iter().copied()),
        ];
        page.extend(self.lines.iter().map(|line| {
            let (cells, totals) = (grid.cells([line]), [line.values().to_string(), line.bytes().to_string()]);
            once(noted(&line.name, line.note)).chain(cells.iter().map(Cell::label)).chain(totals).collect()
        }));
        page.push(totalled("bytes", grid.cells(&self.lines).iter().map(|cell| cell.bytes)));

        let mut widths = vec![0; page[0].len()];
        for fields in &page {
            for (width, field) in widths.iter_mut().zip(fields) {
                *width = field.chars().count().clamp(*width, WIDEST_FIELD);
            }
        }
        f.write_str(&self.summary())?;
        for fields in &page {
            write!(f, "\n{:<1$}", fields[0], widths[0])?;
            fields.iter().zip(&widths).skip(1).try_for_each(|(field, width)| write!(f, "  {field:>width$}"))?;
        }
        Ok(())
    }
}

/// A name, some numbers, and their sum.
fn totalled(name: &str, numbers: impl Iterator<Item = usize> + Clone) -> Vec<String> {
    let sum = numbers.clone().sum();
    once(name.into()).chain(numbers.chain([sum]).map(|number| number.to_string())).collect()
}
