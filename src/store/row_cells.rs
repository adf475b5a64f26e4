//! Reads one component's values in consecutive rows of a table, for checksums.
//!
//! The column is looked up once for all the rows, and every row is checked to be within the table.

#![allow(unsafe_code)]

use super::Store;
use crate::base::handle::Entity;
use crate::base::ids::{ColumnId, ComponentId, DenseId, Row};
use crate::base::word::{WORD, Word, bit};

/// One component's cells in some consecutive rows of a table. `column` is `None` if the table lacks the component.
#[derive(Clone, Copy)]
pub(super) struct RowCells<'w> {
    column: Option<ColumnId>,
    /// The column's presence bits, if it is maybe.
    words: Option<&'w [Word]>,
    start: usize,
    len: usize,
}

impl RowCells<'_> {
    /// The column and row of the `nth` row's value, if it has one.
    #[inline(always)]
    pub(super) fn place(&self, nth: usize) -> Option<(ColumnId, Row)> {
        assert!(nth < self.len);
        let (column, row) = (self.column?, self.start + nth);
        self.words.is_none_or(|words| words[row / WORD] & bit(row) != 0).then(|| (column, Row::from_raw(row as u32)))
    }
}

/// In each of these methods, `rows` must be consecutive entities of one table.
impl Store {
    #[inline(always)]
    pub(super) fn row_cells(&self, component: ComponentId, rows: &[Entity]) -> RowCells<'_> {
        let (record, len) = (&self.records[component], rows.len());
        let at = rows.first().and_then(|&first| self.entities.locate(first));
        assert!(at.is_none_or(|at| at.row.index() + len <= self.tables.len(at.table)));
        let column = at.and_then(|at| record.column(at.table));
        let words = column.and_then(|column| record.presence.get(column.index())).map(|presence| presence.words());
        RowCells { column, words, start: at.map_or(0, |at| at.row.index()), len }
    }

    /// Each row's value of the component, if it has one. Panics unless the values are `V`s.
    #[inline(always)]
    pub(crate) fn values_of_rows<'w, V: 'static>(
        &'w self,
        component: ComponentId,
        rows: &[Entity],
    ) -> impl Iterator<Item = Option<&'w V>> + use<'w, V> {
        let (record, cells) = (&self.records[component], self.row_cells(component, rows));
        assert!(record.descriptor.stores::<V>() && record.is_nameable());
        let pooled = record.pool.is_some();
        // SAFETY: `place` gives only cells that hold a value, the type is checked above, and nobody writes them while
        // the store is borrowed like this.
        let value = move |(column, row)| unsafe { record.typed_cell::<V>(column, row, pooled).as_ref() };
        (0..rows.len()).map(move |nth| cells.place(nth).map(value))
    }

    /// The rows' values as a slice, if the component is ordinary and the table has it. Panics unless they are `V`s.
    #[inline(always)]
    pub(crate) fn dense_values_of_rows<V: 'static>(&self, component: ComponentId, rows: &[Entity]) -> Option<&[V]> {
        let (record, cells) = (&self.records[component], self.row_cells(component, rows));
        assert!(record.descriptor.stores::<V>() && record.is_nameable());
        let column = cells.column.filter(|_| cells.words.is_none() && record.pool.is_none())?;
        // SAFETY: `row_cells` has checked that the table has these rows. Each row of an ordinary column holds a value,
        // the type is checked above, and nobody writes them while the store is borrowed like this.
        Some(unsafe {
            core::slice::from_raw_parts(record.values.cell(column, Row::new(cells.start)).as_ptr(), cells.len)
        })
    }
}
