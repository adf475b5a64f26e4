//! Moves a row from one table to another, or to nowhere.
//!
//! Each ordinary column of the old table takes one step: its value is carried to the new table or left behind, and the last
//! row fills the hole. A value that is left behind and needs dropping is swapped into the spare cell past the column's
//! new end, or stays in the hole if nothing fills that, and waits there in `Store::doomed`.
//!
//! Of the maybe columns, only those are visited that the row or the last row holds. The new table gains any that it lacks.

#![allow(unsafe_code)]

use super::Store;
use super::doomed::Doomed;
use super::edges::Edge;
use super::groups::each_lane;
use super::record::Record;
use super::tables::Flags;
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
        let plain = !(descriptor.storage.tracked | (to.is_none() & descriptor.drop.is_some()));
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

    /// `take`, for a column with ticks or a value to drop.
    #[inline(never)]
    unsafe fn take_carefully(&self, record: &mut Record, rows: &Rows, doomed: &mut Doomed) {
        let size = record.descriptor.layout.size();
        // SAFETY: as for `take`. A doomed value's cell is past the table's end once the move is complete, and the caller
        // drops it before a cell of that column is written or moved again.
        unsafe {
            let hole = record.values.erased_cell(self.from, rows.hole);
            let last = (rows.hole != rows.last).then(|| record.values.erased_cell(self.from, rows.last));
            let carried = (self.to != NO_ID).then(|| ColumnId::from_raw(self.to));

            match record.descriptor.drop {
                Some(drop) if carried.is_none() => {
                    last.inspect(|last| ptr::swap_nonoverlapping(hole.as_ptr(), last.as_ptr(), size));
                    doomed.push(last.unwrap_or(hole), 1, drop);
                }
                _ if size == 0 => {}
                _ => shift(carried.map(|to| record.values.erased_cell(to, rows.new)), hole, last, size),
            }
            if let Some(to) = carried {
                record.copy_ticks((self.from, rows.hole), (to, rows.new));
            }
            if last.is_some() {
                record.copy_ticks((self.from, rows.last), (self.from, rows.hole));
            }
        }
    }
}

impl Record {
    /// Dooms a row's maybe value.
    ///
    /// # Safety
    /// The row holds one, and its mask no longer says so.
    #[inline(never)]
    unsafe fn leave(&mut self, at: Location, doomed: &mut Doomed) {
        // SAFETY: passed on from the caller. With the bit clear, nothing else owns the value.
        unsafe {
            let column = self.column_in(at.table);
            self.presence.get_unchecked_mut(column.index()).replace_bit(at.row, false);
            self.doom(column, at.row, doomed);
        }
    }

    /// Moves the last row's maybe value into a hole.
    ///
    /// # Safety
    /// `last` is a row of the hole's table that holds a value, and the hole holds none. Their masks say the opposite.
    #[inline(never)]
    unsafe fn fill_hole(&mut self, hole: Location, last: Row) {
        // SAFETY: passed on from the caller. The bits follow the value.
        unsafe {
            let column = self.column_in(hole.table);
            let presence = self.presence.get_unchecked_mut(column.index());
            presence.replace_bit(last, false);
            presence.replace_bit(hole.row, true);
            self.copy_cell((column, last), (column, hole.row));
        }
    }

    /// Copies a cell with its ticks. For a pooled value, that is its handle.
    ///
    /// # Safety
    /// As for `copy_ticks`, and the cells differ.
    #[inline(always)]
    unsafe fn copy_cell(&mut self, from: (ColumnId, Row), to: (ColumnId, Row)) {
        // SAFETY: passed on from the caller.
        unsafe {
            let (values, size) = (&self.values, self.values.cell_size());
            if size > 0 {
                shift(Some(values.erased_cell(to.0, to.1)), values.erased_cell(from.0, from.1), None, size);
            }
            self.copy_ticks(from, to);
        }
    }

    /// # Safety
    /// Both cells exist, and the first has held a value until now.
    #[inline(always)]
    unsafe fn copy_ticks(&mut self, from: (ColumnId, Row), to: (ColumnId, Row)) {
        // SAFETY: passed on from the caller.
        unsafe {
            if let Some(tracking) = &mut self.ticks {
                for ticks in tracking.both() {
                    ticks.set(to.0, to.1, ticks.get(from.0, from.1));
                }
            }
        }
    }
}

impl Store {
    /// Moves an entity along an edge, with all its maybe values, unless the edge leads where it is. The cells of ordinary
    /// columns that are new to it are vacant.
    ///
    /// # Safety
    /// `at` is the entity's location, and the edge leads from its table to a living one. The caller fills the vacant
    /// cells, and then drops the doomed values.
    #[inline(never)]
    pub(super) unsafe fn follow(&mut self, entity: Entity, at: Location, edge: Edge) -> Location {
        // SAFETY: passed on from the caller.
        unsafe { self.follow_inline(entity, at, edge) }
    }

    /// `follow`, for the two hot paths: a typed insert, and a removal.
    #[inline(always)]
    pub(super) unsafe fn follow_inline(&mut self, entity: Entity, at: Location, edge: Edge) -> Location {
        debug_assert!(self.entities.locate(entity) == Some(at));
        if edge.to == at.table {
            return at;
        }
        // SAFETY: the new row is vacant, and the caller vouches for the rest.
        unsafe {
            let (_, new) = self.push_row(edge.to, |entities, new| {
                entities.place(entity, new);
                entity
            });
            let commit = Commit::begin();
            self.vacate(entity, at, edge, Some(new));
            commit.end();
            new
        }
    }

    /// Removes a row with all its values and links.
    ///
    /// # Safety
    /// `at` is the entity's location. The caller frees the entity, and drops the doomed values.
    #[inline(always)]
    pub(super) unsafe fn discard(&mut self, entity: Entity, at: Location) {
        let edge = self.clearing_edge(at.table);
        // SAFETY: the edge leads to a table without ordinary columns, so no new row is written.
        unsafe { self.vacate(entity, at, edge, None) };
    }

    /// Takes each column's step, and closes the row.
    ///
    /// # Safety
    /// `at` is the entity's row, the edge starts from its table, and `new` is a vacant row where the edge leads.
    #[inline(always)]
    unsafe fn vacate(&mut self, entity: Entity, at: Location, edge: Edge, new: Option<Location>) {
        // SAFETY: the rows are as `take` needs, and a plan was made for these two tables, in this epoch.
        unsafe {
            let (table, len) = self.tables.get(at.table);
            let (has_maybes, last) = (table.flags.any(Flags::MAYBE), Row::from_raw(len - 1));
            let rows = Rows { hole: at.row, last, new: new.map_or(Row::default(), |new| new.row) };
            match edge.plan() {
                Some(plan) => {
                    for step in self.edges.steps.get_unchecked(plan) {
                        step.take(self.registry.get_mut(step.component), &rows, &mut self.doomed);
                    }
                }
                None => self.walk(at.table, edge.to, &rows),
            }
            match new {
                Some(new) if has_maybes => self.carry_maybes(at, last, new),
                None if has_maybes => self.discard_maybes(at, last, entity),
                _ => {}
            }
            self.close_row(at, last);
        }
    }

    /// # Safety
    /// As for `move_maybes`.
    #[inline(never)]
    unsafe fn carry_maybes(&mut self, at: Location, last: Row, new: Location) {
        // SAFETY: passed on from the caller.
        unsafe { self.move_maybes(at, last, Some(new)) }
    }

    /// It comes after the ordinary columns' steps, so that their cache misses overlap with those of the links.
    ///
    /// # Safety
    /// As for `move_maybes`, and the row's entity is still alive.
    #[inline(never)]
    unsafe fn discard_maybes(&mut self, at: Location, last: Row, entity: Entity) {
        // SAFETY: passed on from the caller. No maybe cell has moved yet, and no link lists the entity once its row goes.
        unsafe {
            self.sever(entity, at, true);
            self.move_maybes(at, last, None);
        }
    }

    /// Carries a row's maybe values to `new`, or dooms them, and moves those of the last row into their place.
    ///
    /// # Safety
    /// `at` and `last` are rows of one table, and `new` is a vacant row of another.
    #[inline(always)]
    unsafe fn move_maybes(&mut self, at: Location, last: Row, new: Option<Location>) {
        // SAFETY: a mask has a lane set exactly where the row holds a value, in a member's column. Each bit is made to
        // agree with the masks that are written first. Only the other table gains columns, so the groups stay.
        unsafe {
            for position in 0..self.tables.get(at.table).0.groups.len() {
                let table = self.tables.list.get_unchecked_mut(at.table.index());
                let masks = table.groups.get_unchecked_mut(position).masks.as_mut_ptr();
                let own = masks.add(at.row.index()).replace(0);
                let filler = masks.add(last.index()).replace(0);
                masks.add(at.row.index()).write(filler);
                let member =
                    |store: &Store, lane| store.tables.get(at.table).0.groups.get_unchecked(position).member(lane);
                each_lane(own).for_each(|lane| match new {
                    Some(new) => self.carry(member(self, lane), at, new),
                    None => self.registry.get_mut(member(self, lane)).leave(at, &mut self.doomed),
                });
                each_lane(filler).for_each(|lane| self.registry.get_mut(member(self, lane)).fill_hole(at, last));
            }
        }
    }

    /// # Safety
    /// The row at `at` holds a value of this maybe component, and its mask no longer says so. `new` is a row of another
    /// table, which does not hold one.
    #[inline(never)]
    unsafe fn carry(&mut self, component: ComponentId, at: Location, new: Location) {
        // SAFETY: passed on from the caller. The bits follow the value.
        unsafe {
            let record = self.registry.get_mut(component);
            let (from, to) = (record.column_in(at.table), self.tables.maybe_column(new.table, component, record));
            record.presence.get_unchecked_mut(from.index()).replace_bit(at.row, false);
            record.set_bit(to, new.row, true);
            record.copy_cell((from, at.row), (to, new.row));
        }
    }

    /// Takes the steps of a move without a plan.
    ///
    /// # Safety
    /// As for `Step::take`, with each ordinary column of `from`.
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
