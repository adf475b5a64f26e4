//! Moves a row to another table, or removes it. The old table's last row fills the hole, so tables stay dense.
//!
//! Each ordinary column of the old table is handled by one `Step`. Maybe columns are visited only if the moving row or
//! the last row holds a value in them, and the new table gains any that the moving row needs.

#![allow(unsafe_code)]

use super::Store;
use super::drop_queue::DropQueue;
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
    /// Clears a row's presence bit, and queues the drop of its maybe value.
    ///
    /// # Safety
    /// The row must hold a value, and the caller must have cleared its lane in the row's mask.
    #[inline(never)]
    unsafe fn drop_maybe_cell(&mut self, entity: Entity, at: Location, drop_queue: &mut DropQueue) {
        // SAFETY: passed on from the caller. With the bit clear, nothing else owns the value.
        unsafe {
            let column = self.column_in(at.table);
            self.presence.get_unchecked_mut(column.index()).replace_bit(at.row, false);
            self.queue_drop(entity, column, at.row, drop_queue);
        }
    }

    /// Moves the last row's maybe value into a hole.
    ///
    /// # Safety
    /// `last` must be a row of the hole's table that holds a value, and the hole must hold none. The caller must
    /// already have updated both rows' masks.
    #[inline(never)]
    unsafe fn fill_hole(&mut self, hole: Location, last: Row) {
        // SAFETY: the caller guarantees both rows. The presence bits are updated to match the copy.
        unsafe {
            let column = self.column_in(hole.table);
            let presence = self.presence.get_unchecked_mut(column.index());
            presence.replace_bit(last, false);
            presence.replace_bit(hole.row, true);
            self.copy_cell((column, last), (column, hole.row));
        }
    }

    /// Copies a cell with its ticks. For a pooled component, the cell is a handle.
    ///
    /// # Safety
    /// Both cells must exist and differ, and `from` must have held a value until now.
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

/// Moves one ordinary column's value out of `hole`, and fills the hole from `last`.
///
/// # Safety
/// The step must be up to date for the two tables, which must differ. `hole` and `last` must be rows of the old table.
/// `new` must be an uninitialised row of the new table, if that has ordinary columns.
#[inline(always)]
unsafe fn run_step(
    step: &Step,
    hole: Location,
    last: Row,
    new: Location,
    records: &mut Records,
    drop_queue: &mut DropQueue,
) {
    // SAFETY: passed on from the caller.
    unsafe {
        match *step {
            Step::Plain { copy, from, to } => copy(from, to, hole.row.index(), last.index(), new.row.index()),
            Step::General(component) => {
                core::hint::cold_path();
                records.get_mut(component).move_general(hole, last, new, drop_queue);
            }
        }
    }
}

impl Store {
    /// Moves an entity's row along an edge, with all its maybe values, and returns its new location. Does nothing if
    /// the edge leads to the same table. Cells in ordinary columns that are new to the entity are left uninitialised.
    ///
    /// # Safety
    /// `at` must be the entity's location, and the edge must lead from its table to a living one. The caller must fill
    /// the uninitialised cells, and then run the queued drops.
    #[inline(never)]
    pub(super) unsafe fn move_row(&mut self, entity: Entity, at: Location, edge: Edge) -> Location {
        // SAFETY: passed on from the caller.
        unsafe { self.move_row_inline(entity, at, edge) }
    }

    /// `move_row`, inlined for the two hot paths: a typed insert and a removal.
    ///
    /// # Safety
    /// As for `move_row`.
    #[inline(always)]
    pub(super) unsafe fn move_row_inline(&mut self, entity: Entity, at: Location, edge: Edge) -> Location {
        debug_assert!(self.entities.locate(entity) == Some(at));
        if edge.to == at.table {
            return at;
        }
        // SAFETY: the new row was just added, so it is uninitialised. The caller guarantees the rest.
        unsafe {
            let (_, new) = self.push_row(edge.to, |entities, new| {
                entities.place(entity, new);
                entity
            });
            let commit = Commit::begin();
            self.move_out(entity, at, edge, Some(new));
            commit.end();
            new
        }
    }

    /// Removes a row, breaks its links, and queues the drops of all its values.
    ///
    /// # Safety
    /// `at` must be the entity's location. The caller must free the entity, and run the queued drops.
    #[inline(always)]
    pub(super) unsafe fn remove_row(&mut self, entity: Entity, at: Location) {
        let edge = self.clearing_edge(at.table);
        // SAFETY: the edge leads to a table without ordinary columns, so no new row is written.
        unsafe { self.move_out(entity, at, edge, None) };
    }

    /// Moves a row's values to `new`, or queues their drops, and removes the row from its table.
    ///
    /// # Safety
    /// `at` must be the entity's row, and the edge must start from its table. `new`, if given, must be an uninitialised
    /// row of the edge's destination.
    #[inline(always)]
    unsafe fn move_out(&mut self, entity: Entity, at: Location, edge: Edge, new: Option<Location>) {
        // SAFETY: the caller's rows meet the requirements of `run_step`. The plan was made for these two tables in this
        // epoch, and `steps` returns it only if it is up to date.
        unsafe {
            let (table, len) = self.tables.get(at.table);
            let (flags, last) = (table.flags, Row::from_raw(len - 1));
            let row = new.map_or(Row::default(), |new| new.row);
            let relocated_at = table.relocated_at.max(self.tables.get(edge.to).0.relocated_at);
            match self.edges.steps(edge, relocated_at) {
                Some(steps) => {
                    for step in steps {
                        run_step(
                            step,
                            at,
                            last,
                            Location { table: edge.to, row },
                            &mut self.records,
                            &mut self.drop_queue,
                        );
                    }
                }
                None => self.move_unplanned(edge, at, last, row),
            }
            if flags.any(Flags::MAYBE | Flags::WATCHED) {
                if flags.any(Flags::WATCHED) {
                    self.report_move(entity, at.table, edge.to);
                }
                match new {
                    Some(new) => self.move_maybes_to(at, last, new),
                    None => self.drop_maybes(at, last, entity),
                }
            }
            self.close_row(at, last);
        }
    }

    /// # Safety
    /// As for `move_maybes`.
    #[inline(never)]
    unsafe fn move_maybes_to(&mut self, at: Location, last: Row, new: Location) {
        // SAFETY: passed on from the caller.
        unsafe { self.move_maybes(at, last, Ok(new)) }
    }

    /// Breaks a despawned row's links, and queues the drops of its maybe values. This runs after the ordinary columns'
    /// steps, so that their cache misses overlap with those of the links.
    ///
    /// # Safety
    /// As for `move_maybes`, and the entity must still be alive.
    #[inline(never)]
    unsafe fn drop_maybes(&mut self, at: Location, last: Row, entity: Entity) {
        // SAFETY: passed on from the caller. No maybe cell has moved yet, and the links are broken before the row
        // is removed.
        unsafe {
            self.unlink_all(entity, at, true);
            self.move_maybes(at, last, Err(entity));
        }
    }

    /// Moves a row's maybe values to the row `Ok(new)`, or queues their drops for the despawned `Err(entity)`. Then
    /// fills their place with the last row's maybe values.
    ///
    /// # Safety
    /// `at` must be a row of a table and `last` its last row. `new` must be an uninitialised row of another table.
    #[inline(always)]
    unsafe fn move_maybes(&mut self, at: Location, last: Row, new: Result<Location, Entity>) {
        // SAFETY: a lane is set in a row's mask exactly where the row holds a value in that member's column. The masks
        // are written first, and each call then makes the presence bits agree. Only the destination gains columns, so
        // the groups of this table do not change.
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
                    Ok(new) => self.move_maybe(member(self, lane), at, new),
                    Err(entity) => {
                        self.records.get_mut(member(self, lane)).drop_maybe_cell(entity, at, &mut self.drop_queue)
                    }
                });
                each_lane(filler).for_each(|lane| self.records.get_mut(member(self, lane)).fill_hole(at, last));
            }
        }
    }

    /// Moves one maybe value to another table, adding the column there if necessary.
    ///
    /// # Safety
    /// The row `at` must hold a value of this maybe component, and the caller must have cleared its lane in that row's
    /// mask. `new` must be a row of another table, and hold no such value.
    #[inline(never)]
    unsafe fn move_maybe(&mut self, component: ComponentId, at: Location, new: Location) {
        // SAFETY: the caller guarantees both rows. The presence bits are updated to match the copy.
        unsafe {
            let record = self.records.get_mut(component);
            let (from, to) = (record.column_in(at.table), self.tables.maybe_column(new.table, component, record));
            record.presence.get_unchecked_mut(from.index()).replace_bit(at.row, false);
            record.set_bit(to, new.row, true);
            record.copy_cell((from, at.row), (to, new.row));
        }
    }

    /// Moves the ordinary columns by walking the table's signature, for an edge whose plan is missing or out of date.
    /// An out-of-date plan is rebuilt along the way.
    ///
    /// # Safety
    /// The edge must start from the hole's table. The rows must be as for `run_step`, with `row` in the edge's
    /// destination.
    #[inline(never)]
    unsafe fn move_unplanned(&mut self, edge: Edge, hole: Location, last: Row, row: Row) {
        // SAFETY: the loop makes the same sequence of steps as `add_edge` did, and writes each one.
        let mut plan = unsafe { self.edges.steps_to_rebuild(edge, self.tables.relocations()) }.iter_mut();
        for &component in self.tables.signature(hole.table) {
            if let Some(step) = Step::new(component, &self.records[component], hole.table, edge.to) {
                plan.next().into_iter().for_each(|planned| *planned = step);
                // SAFETY: the step has just been made, so it is up to date, and the caller guarantees the rows.
                unsafe {
                    run_step(
                        &step,
                        hole,
                        last,
                        Location { table: edge.to, row },
                        &mut self.records,
                        &mut self.drop_queue,
                    )
                };
            }
        }
        debug_assert!(plan.next().is_none());
    }
}
