//! Moves a row from one table to another, or to nowhere.
//!
//! Each ordinary column of the old table takes one `Step`.
//!
//! Of the maybe columns, only those are visited that the row or the last row holds. The new table gains any that it lacks.

#![allow(unsafe_code)]

use super::Store;
use super::doomed::Doomed;
use super::edges::Edge;
use super::groups::each_lane;
use super::record::Record;
use super::records::Records;
use super::steps::Step;
use super::tables::Flags;
use crate::base::commit::Commit;
use crate::base::handle::Entity;
use crate::base::ids::{ColumnId, ComponentId, DenseId, Row};
use crate::column::bytes::shift;
use crate::entity::Location;

impl Record {
    /// Dooms a row's maybe value.
    ///
    /// # Safety
    /// The row holds one, and its mask no longer says so.
    #[inline(never)]
    unsafe fn leave(&mut self, entity: Entity, at: Location, doomed: &mut Doomed) {
        // SAFETY: passed on from the caller. With the bit clear, nothing else owns the value.
        unsafe {
            let column = self.column_in(at.table);
            self.presence.get_unchecked_mut(column.index()).replace_bit(at.row, false);
            self.doom(entity, column, at.row, doomed);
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
    /// Both cells exist and differ, and the first has held a value until now.
    #[inline(always)]
    unsafe fn copy_cell(&mut self, from: (ColumnId, Row), to: (ColumnId, Row)) {
        // SAFETY: passed on from the caller.
        unsafe {
            let (values, size) = (&self.values, self.values.cell_size());
            if size > 0 {
                shift(Some(values.erased_cell(to.0, to.1)), values.erased_cell(from.0, from.1), None, size);
            }
            if let Some(tracking) = &mut self.ticks {
                tracking.copy(from, to);
            }
        }
    }
}

/// # Safety
/// The step must be true of the two tables, which differ. `hole` and `last` must be rows of the old one, and `new` a
/// vacant row of the new one if that has ordinary columns.
#[inline(always)]
unsafe fn take(step: &Step, hole: Location, last: Row, new: Location, records: &mut Records, doomed: &mut Doomed) {
    // SAFETY: passed on from the caller.
    unsafe {
        match *step {
            Step::Plain { copy, from, to } => copy(from, to, hole.row.index(), last.index(), new.row.index()),
            Step::Careful(component) => {
                core::hint::cold_path();
                records.get_mut(component).move_carefully(hole, last, new, doomed);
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
        // SAFETY: the rows are as `take` needs. A plan was made for these two tables, in this epoch, and is made true.
        unsafe {
            let (table, len) = self.tables.get(at.table);
            let (flags, last) = (table.flags, Row::from_raw(len - 1));
            let row = new.map_or(Row::default(), |new| new.row);
            let relocated_at = table.relocated_at.max(self.tables.get(edge.to).0.relocated_at);
            match self.edges.steps(edge, relocated_at) {
                Some(steps) => {
                    for step in steps {
                        take(step, at, last, Location { table: edge.to, row }, &mut self.records, &mut self.doomed);
                    }
                }
                None => self.walk(edge, at, last, row),
            }
            if flags.any(Flags::MAYBE | Flags::WATCHED) {
                if flags.any(Flags::WATCHED) {
                    self.report_move(entity, at.table, edge.to);
                }
                match new {
                    Some(new) => self.carry_maybes(at, last, new),
                    None => self.discard_maybes(at, last, entity),
                }
            }
            self.close_row(at, last);
        }
    }

    /// # Safety
    /// As for `move_maybes`.
    #[inline(never)]
    unsafe fn carry_maybes(&mut self, at: Location, last: Row, new: Location) {
        // SAFETY: passed on from the caller.
        unsafe { self.move_maybes(at, last, Ok(new)) }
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
            self.move_maybes(at, last, Err(entity));
        }
    }

    /// Carries a row's maybe values to `new`, or else dooms them as that entity's, and moves those of the last row into
    /// their place.
    ///
    /// # Safety
    /// `at` and `last` are rows of one table, and `new` is a vacant row of another.
    #[inline(always)]
    unsafe fn move_maybes(&mut self, at: Location, last: Row, new: Result<Location, Entity>) {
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
                    Ok(new) => self.carry(member(self, lane), at, new),
                    Err(entity) => self.records.get_mut(member(self, lane)).leave(entity, at, &mut self.doomed),
                });
                each_lane(filler).for_each(|lane| self.records.get_mut(member(self, lane)).fill_hole(at, last));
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
            let record = self.records.get_mut(component);
            let (from, to) = (record.column_in(at.table), self.tables.maybe_column(new.table, component, record));
            record.presence.get_unchecked_mut(from.index()).replace_bit(at.row, false);
            record.set_bit(to, new.row, true);
            record.copy_cell((from, at.row), (to, new.row));
        }
    }

    /// Takes the steps of a move whose plan is out of date, and renews that; or of one that has none.
    ///
    /// # Safety
    /// As for `take`, with each ordinary column of the hole's table, from which the edge must start.
    #[inline(never)]
    unsafe fn walk(&mut self, edge: Edge, hole: Location, last: Row, row: Row) {
        // SAFETY: the loop makes the same steps as the plan was first made from, and writes each.
        let mut plan = unsafe { self.edges.renew(edge, self.tables.relocations()) }.iter_mut();
        for &component in self.tables.signature(hole.table) {
            if let Some(step) = Step::new(component, &self.records[component], hole.table, edge.to) {
                plan.next().into_iter().for_each(|planned| *planned = step);
                // SAFETY: the step has just been made, and the caller vouches for the rows.
                unsafe {
                    take(&step, hole, last, Location { table: edge.to, row }, &mut self.records, &mut self.doomed)
                };
            }
        }
        debug_assert!(plan.next().is_none());
    }
}
