//! Moves a row from one table to another, or to nowhere.
//!
//! Each column of the old table takes one step: its value is carried to the new table or left behind, and the last
//! row fills the hole. A value that is left behind and needs dropping is swapped into the spare cell past the column's
//! new end, or stays in the hole if nothing fills that, and waits there in `Store::doomed`.

#![allow(unsafe_code)]

use super::Store;
use super::doomed::Doomed;
use super::edges::Edge;
use super::record::Record;
use crate::base::commit::Commit;
use crate::base::handle::Entity;
use crate::base::ids::{ColumnId, ComponentId, DenseId, NO_ID, Row, TableId};
use crate::column::bytes::{prefetch, shift};
use crate::entity::Location;
use core::ptr;

/// What a move does to one column.
#[derive(Clone, Copy)]
pub(super) struct Step {
    component: ComponentId,
    from: ColumnId,
    /// The column in the new table, or `NO_ID`.
    to: u32,
    /// The size of a value if copying bytes is all that there is to do, and otherwise 0.
    plain_size: u32,
}

/// The rows that a move touches.
#[derive(Clone, Copy)]
struct Rows {
    hole: Row,
    last: Row,
    new: Row,
}

impl Step {
    /// The step for a component of the table `from`, unless there is nothing to do.
    #[inline(always)]
    pub(super) fn new(component: ComponentId, record: &Record, from: TableId, to: TableId) -> Option<Step> {
        let descriptor = &record.descriptor;
        let to = record.column(to);
        let plain = !(descriptor.maybe | descriptor.tracked | (to.is_none() & descriptor.drop.is_some()));
        if plain && descriptor.layout.size() == 0 {
            return None;
        }
        let plain_size = if plain { u32::try_from(descriptor.layout.size()).unwrap_or(0) } else { 0 };
        Some(Step { component, from: record.column(from)?, to: to.map_or(NO_ID, ColumnId::raw), plain_size })
    }

    /// # Safety
    /// `record` is the step's component's. `hole` and `last` are rows of the old table, which is not the new one, and
    /// `new` is a vacant row of the new table if there is one.
    #[inline(always)]
    unsafe fn take(&self, record: &mut Record, rows: &Rows, doomed: &mut Doomed) {
        let size = self.plain_size as usize;
        // SAFETY: the cells are those that the caller names, and are distinct wherever one is copied to another.
        unsafe {
            if size == 0 {
                return self.take_carefully(record, rows, doomed);
            }
            let cell = |column, row: Row| record.values.head(column).add(row.index() * size);
            prefetch(cell(self.from, rows.hole).as_ptr());
            let to = (self.to != NO_ID).then(|| cell(ColumnId::from_raw(self.to), rows.new));
            shift(to, cell(self.from, rows.hole), (rows.hole != rows.last).then(|| cell(self.from, rows.last)), size);
        }
    }

    /// `take`, for a column with presence bits, ticks or a value to drop.
    #[inline(never)]
    unsafe fn take_carefully(&self, record: &mut Record, rows: &Rows, doomed: &mut Doomed) {
        let (maybe, size) = (record.descriptor.maybe, record.descriptor.layout.size());
        // SAFETY: as for `take`. A value and its ticks are read only where its bit says that it is there, and the bits
        // follow the values. A doomed value's cell is past the table's end once the move is complete, or has a clear
        // bit, and the caller drops it before a cell of that column is written or moved again.
        unsafe {
            let held = !maybe || record.set_bit(self.from, rows.hole, false);
            let filled = rows.hole != rows.last && (!maybe || record.set_bit(self.from, rows.last, false));
            let hole = record.values.erased_cell(self.from, rows.hole);
            let last = filled.then(|| record.values.erased_cell(self.from, rows.last));
            let carried = (held && self.to != NO_ID).then(|| ColumnId::from_raw(self.to));

            match record.descriptor.drop {
                Some(drop) if held && carried.is_none() => {
                    last.inspect(|last| ptr::swap_nonoverlapping(hole.as_ptr(), last.as_ptr(), size));
                    doomed.push(last.unwrap_or(hole), 1, drop);
                }
                _ if size == 0 => {}
                _ => shift(carried.map(|to| record.values.erased_cell(to, rows.new)), hole, last, size),
            }
            if let Some(to) = carried {
                record.follow((self.from, rows.hole), (to, rows.new));
            }
            if filled {
                record.follow((self.from, rows.last), (self.from, rows.hole));
            }
        }
    }
}

impl Record {
    /// Gives the cell `to` the presence bit and the ticks of a value that has come from the cell `from`.
    #[inline(always)]
    unsafe fn follow(&mut self, from: (ColumnId, Row), to: (ColumnId, Row)) {
        // SAFETY: the caller has just moved a value between these cells, so both exist and the first has ticks.
        unsafe {
            if self.descriptor.maybe {
                self.set_bit(to.0, to.1, true);
            }
            if let Some(tracking) = &mut self.ticks {
                for ticks in tracking.both() {
                    ticks.set(to.0, to.1, ticks.get(from.0, from.1));
                }
            }
        }
    }
}

impl Store {
    /// Moves an entity along an edge to another table. Cells in columns that are new to it are vacant. The caller fills
    /// those of ordinary components, and then drops the doomed values.
    ///
    /// # Safety
    /// `at` is the entity's location, and the edge leads from its table to a different, living one.
    #[inline]
    pub(crate) unsafe fn relocate(&mut self, entity: Entity, at: Location, edge: Edge) -> Location {
        debug_assert!(self.entities.locate(entity) == Some(at) && at.table != edge.to);
        let (_, new) = self.push_row(edge.to, |entities, new| {
            entities.place(entity, new);
            entity
        });
        let commit = Commit::begin();
        // SAFETY: the new row is vacant, and the caller vouches for the rest.
        unsafe { self.vacate(at, edge, new.row) };
        commit.end();
        new
    }

    /// Removes a row with all its values. The caller gives its entity another place or none, and then drops the doomed
    /// values.
    ///
    /// # Safety
    /// `at` is a row of this store.
    #[inline]
    pub(super) unsafe fn discard(&mut self, at: Location) {
        let edge = self.clearing_edge(at.table);
        // SAFETY: the edge leads to a table without columns, so no new row is written.
        unsafe { self.vacate(at, edge, Row::default()) };
    }

    /// Takes each column's step, and closes the row.
    ///
    /// # Safety
    /// `at` is a row of this store, the edge starts from its table, and `new` is a vacant row where the edge leads.
    #[inline(always)]
    unsafe fn vacate(&mut self, at: Location, edge: Edge, new: Row) {
        // SAFETY: the rows are as `take` needs, and a plan was made for these two tables, in this epoch.
        unsafe {
            let rows = Rows { hole: at.row, last: Row::from_raw(self.tables.get(at.table).1 - 1), new };
            match edge.plan() {
                Some(plan) => {
                    for step in self.edges.steps.get_unchecked(plan) {
                        step.take(self.registry.get_mut(step.component), &rows, &mut self.doomed);
                    }
                }
                None => self.walk(at.table, edge.to, &rows),
            }
            self.close_row(at, rows.last);
        }
    }

    /// Takes the steps of a move without a plan.
    #[inline(never)]
    unsafe fn walk(&mut self, from: TableId, to: TableId, rows: &Rows) {
        for &component in self.tables.signature(from) {
            // SAFETY: signatures hold this registry's ids, and the caller vouches for the rows.
            unsafe {
                let record = self.registry.get_mut(component);
                if let Some(step) = Step::new(component, record, from, to) {
                    step.take(record, rows, &mut self.doomed);
                }
            }
        }
    }
}
