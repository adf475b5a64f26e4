//! Removes the values that a restore replaces. They are moved to scratch memory and dropped later, so no user code
//! runs.

use super::scratch::{Scratch, TransientValue};
use crate::base::ids::{ColumnId, ComponentId, Row, TableId};
use crate::base::word::for_each_run;
use crate::column::erased_vec::ErasedVec;
use crate::store::{Store, tables::Flags};

impl Store {
    /// Empties the columns and the tables that do not stay, and removes from the entities of types the values that the
    /// image does not have.
    ///
    /// # Safety
    /// The plan in `scratch` must have been made for the store's current state. The caller must restore the entities,
    /// the columns and the links before any user code runs.
    pub(super) unsafe fn evict(&mut self, scratch: &mut Scratch) {
        scratch.transient_values.clear();
        for position in 0..scratch.evictions.len() {
            // SAFETY: the plan lists each column with its own component and table, and the caller refills or empties
            // it.
            unsafe { self.evict_column(scratch.evictions[position], scratch) };
        }
        for (table, _) in self.tables.ids().zip(&scratch.stays).filter(|&(_, &stays)| !stays) {
            if self.tables.is_ordinary(table) {
                // A packed table stays marked as packed for now, in case the restore fills it again.
                self.tables.list[table.index()].flags.set(Flags::INTACT, false);
                // SAFETY: the table exists, and all of its values that need dropping were evicted above.
                unsafe { self.tables.set_len(table, 0) };
            }
        }
        for &(entity, component) in &scratch.type_removals {
            if self.records[component].is_nameable() {
                self.extract(&mut scratch.removed, entity, |other, _| other == component);
            } else {
                let at = self.entities.locate(entity).expect("a type's entity never dies");
                // SAFETY: `at` is the entity's row, and the caller restores the links. The value is a list, which needs
                // no dropping.
                unsafe { self.remove_maybe_value(component, entity, at) };
            }
        }
    }

    /// # Safety
    /// `column` must be the component's column in `table`. Unless the component is maybe, the caller must refill the
    /// column or empty the table.
    #[inline]
    unsafe fn evict_column(
        &mut self,
        (component, column, table): (ComponentId, ColumnId, TableId),
        scratch: &mut Scratch,
    ) {
        let record = &mut self.records[component];
        record.invalidate(column);
        let rows = self.tables.rows(table);
        record.unindex_column(column, rows);
        // SAFETY: the caller guarantees the column. Each run holds values, with their ticks and handles, and the column
        // gives all of them up here.
        unsafe {
            let from = record.raw_column(column, rows.len());
            if record.descriptor.transient {
                let values = ErasedVec::at(&mut scratch.transient, component.index(), &record.descriptor);
                from.for_each_run(|first, count| {
                    scratch.transient_values.extend((first..first + count).map(|row| TransientValue {
                        component,
                        entity: rows[row],
                        position: values.len() + row - first,
                        ticks: from.ticks.map(|ticks| ticks.map(|head| head.add(row).read())),
                    }));
                    values.push_bytes(from.value(first), count);
                });
            } else if record.descriptor.drop.is_some() {
                let values = ErasedVec::at(&mut scratch.outgoing, component.index(), &record.descriptor);
                from.for_each_run(|first, count| values.push_bytes(from.value(first), count));
            }
            let Some(presence) = record.presence.get_mut(column.index()) else { return };
            if let Some(pool) = &mut record.pool {
                for_each_run(presence.words(), rows.len(), |first, count| {
                    (first..first + count)
                        .for_each(|row| _ = pool.release(record.values.cell(column, Row::new(row)).read()));
                });
            }
            presence.clear(rows.len());
        }
    }

    /// Gives each evicted transient value back to its entity, or queues it to be dropped if the entity is not alive. A
    /// value that is given back counts as added, like the rest of its row, since the row may have gained or lost
    /// `Disabled`.
    ///
    /// # Safety
    /// `evict` must have taken the values out, and the entities and their rows must have been restored since.
    pub(super) unsafe fn return_transient(&mut self, scratch: &mut Scratch, exact: bool) {
        for &TransientValue { component, entity, position, ticks } in &scratch.transient_values {
            let (record, value) =
                (&mut self.records[component], scratch.transient[component.index()].values(position, 1));
            // SAFETY: the vector has the record's type, and forgets its values below. An entity whose table was evicted
            // is again in a table that did not stay, so its transient cell is vacant.
            unsafe {
                let Some(at) = self.entities.locate_ordinary(entity) else {
                    ErasedVec::at(&mut scratch.outgoing, component.index(), &record.descriptor).push_bytes(value, 1);
                    continue;
                };
                let column = self.tables.maybe_column(at.table, component, record);
                let occupied = record.occupy((column, at.row), false, record.descriptor.storage, Default::default());
                debug_assert!(!occupied);
                record.cell(column, at.row).copy_from_nonoverlapping(value, record.descriptor.layout.size());
                record
                    .each_ticks_mut()
                    .zip(ticks.into_iter().flatten())
                    .for_each(|(to, tick)| to.set(column, at.row, tick));
                let row = at.row.index();
                record.mark_restored(column, row..row + 1, (exact, self.clock.now()));
            }
            record.report_write(entity);
        }
        scratch.transient.iter_mut().for_each(ErasedVec::forget);
    }
}
