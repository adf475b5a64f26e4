//! Prints a layout as text. Every component has a line, and the number of fields in a line is bounded.

use super::grid::{Cell, Grid};
use super::layout::Layout;
use super::names::with_note;
use alloc::{string::String, string::ToString, vec, vec::Vec};
use core::fmt;

/// Up to this many tables are shown one by one. More are grouped into half as many bands, whose headings are wider.
const MAX_TABLES: usize = 16;
/// The widest that a field is padded to. A longer name shifts only its own line to the right.
const MAX_FIELD_WIDTH: usize = 64;

/// Prints a line for each component and a cell for each table. A cell is `-` where there is no column, and otherwise
/// the number of values: `3/12` means that 3 of 12 rows have a value of a `maybe` component. With more than 16 tables,
/// each cell adds up several adjacent tables. Unprintable characters in names are escaped.
impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let grid = Grid::new(self, if self.rows.len() <= MAX_TABLES { MAX_TABLES } else { MAX_TABLES / 2 });
        let mut headings = vec![String::from("table")];
        headings.extend((0..grid.rows.len()).map(|band| grid.heading(band)));
        headings.extend(["all".into(), "bytes".into()]);
        let mut page = vec![headings, with_total("rows", &grid.rows)];
        for line in &self.lines {
            let mut fields = vec![with_note(&line.name, line.note)];
            fields.extend(grid.cells(&[line]).iter().map(Cell::label));
            fields.extend([line.values().to_string(), line.bytes().to_string()]);
            page.push(fields);
        }
        page.push(with_total("bytes", &grid.bytes()));

        let mut widths = vec![0; page[0].len()];
        for fields in &page {
            for (width, field) in widths.iter_mut().zip(fields) {
                *width = field.chars().count().clamp(*width, MAX_FIELD_WIDTH);
            }
        }
        f.write_str(&self.summary())?;
        for fields in &page {
            write!(f, "\n{:<1$}", fields[0], widths[0])?;
            for (field, width) in fields[1..].iter().zip(&widths[1..]) {
                write!(f, "  {field:>width$}")?;
            }
        }
        Ok(())
    }
}

/// The fields of a line that has a name, some numbers, and their sum.
fn with_total(name: &str, numbers: &[usize]) -> Vec<String> {
    let mut fields = vec![String::from(name)];
    fields.extend(numbers.iter().map(usize::to_string));
    fields.push(numbers.iter().sum::<usize>().to_string());
    fields
}
