//! Takes out of a store the values that a plan has no use for. They wait in the spare memory, so no user code runs.

use super::spare::{Carried, Spare};
use crate::base::ids::{ColumnId, ComponentId, Row, TableId};
use crate::base::word::for_each_run;
use crate::column::pile::Pile;
use crate::store::{Store, tables::Flags};

impl Store {
    /// Empties the columns and the tables that do not stay, and takes off the entities of types what they must lose.
    ///
    /// # Safety
    /// The plan must be true of the store. The caller restores the entities, the columns and the links before any user
    /// code runs.
    pub(super) unsafe fn evict(&mut self, spare: &mut Spare) {
        spare.carried.clear();
        for position in 0..spare.evictions.len() {
            // SAFETY: passed on from the caller.
            unsafe { self.evict_column(spare.evictions[position], spare) };
        }
        for (table, _) in self.tables.ids().zip(&spare.stays).filter(|&(_, &stays)| !stays) {
            if self.tables.is_ordinary(table) {
                // A packed table stays so for now, in case it becomes full again.
                self.tables.list[table.index()].flags.set(Flags::INTACT, false);
                // SAFETY: the table exists, and has just given up every value.
                unsafe { self.tables.set_len(table, 0) };
            }
        }
        for &(entity, component) in &spare.departures {
            if self.records[component].is_nameable() {
                self.extract(&mut spare.departed, entity, |other, _| other == component);
            } else {
                let at = self.entities.locate(entity).expect("a type's entity never dies");
                // SAFETY: it is the entity's row, and the caller restores the links. A list needs no dropping.
                unsafe { self.doom_maybe(component, entity, at) };
            }
        }
    }

    /// # Safety
    /// The column must be the component's in that table. If it is ordinary, the caller refills it or empties the table.
    #[inline]
    unsafe fn evict_column(&mut self, (component, column, table): (ComponentId, ColumnId, TableId), spare: &mut Spare) {
        let record = &mut self.records[component];
        record.invalidate(column);
        let rows = self.tables.rows(table);
        record.unfile_column(column, rows);
        // SAFETY: a run holds values, with their ticks and handles, all of which the column gives up here.
        unsafe {
            let from = record.raw_column(column, rows.len());
            if record.descriptor.transient {
                let pile = Pile::at(&mut spare.transient, component.index(), &record.descriptor);
                from.for_each_run(|first, count| {
                    spare.carried.extend((first..first + count).map(|row| Carried {
                        component,
                        entity: rows[row],
                        position: pile.len() + row - first,
                        ticks: from.ticks.map(|ticks| ticks.map(|head| head.add(row).read())),
                    }));
                    pile.push_bytes(from.value(first), count);
                });
            } else if record.descriptor.drop.is_some() {
                let pile = Pile::at(&mut spare.outgoing, component.index(), &record.descriptor);
                from.for_each_run(|first, count| pile.push_bytes(from.value(first), count));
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

    /// Gives the transient values back to the entities that are alive. The others join the values to be dropped.
    /// Those given back count as added like the rest of their rows, which may have gained or lost `Disabled`.
    ///
    /// # Safety
    /// `evict` must have taken them out, and the entities and their rows must have been restored since.
    pub(super) unsafe fn return_transient(&mut self, spare: &mut Spare, exact: bool) {
        for &Carried { component, entity, position, ticks } in &spare.carried {
            let (record, value) =
                (&mut self.records[component], spare.transient[component.index()].values(position, 1));
            // SAFETY: the pile is of the record's type, and forgets its values below. An entity that had a row which
            // did not stay has such a row now, in which no transient cell holds a value.
            unsafe {
                let Some(at) = self.entities.locate_ordinary(entity) else {
                    Pile::at(&mut spare.outgoing, component.index(), &record.descriptor).push_bytes(value, 1);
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
                record.announce(column, row..row + 1, (exact, self.clock.now()));
            }
            record.report_write(entity);
        }
        spare.transient.iter_mut().for_each(Pile::forget);
    }
}
