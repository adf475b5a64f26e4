//! Puts an image's values into a store's cells. Bytes move, and only `clone_in_place` runs user code.

use super::plan::is_cloned_in_place;
use super::spare::{Patch, Source, Spare};
use super::{Image, Place};
use crate::base::ids::{ColumnId, ComponentId, Row, TableId};
use crate::base::word::for_each_run;
use crate::base::{tick::Tick, version::Version};
use crate::column::{pile::Pile, raw::RawColumn};
use crate::entity::type_entity;
use crate::store::{Store, erased::Owner, record::Record};
use core::{ops::Range, ptr::NonNull};

/// Gives, run by run, the values that are to go into a column: the image's own bytes, or the clones that the plan made.
struct Supply<'a> {
    from: RawColumn<'a>,
    piles: &'a [Pile],
    source: Source,
}

impl Supply<'_> {
    /// # Safety
    /// The runs must be those that the plan cloned, in order.
    #[inline]
    unsafe fn next(&mut self, first: usize, count: usize) -> NonNull<u8> {
        if self.from.descriptor.bitwise {
            // SAFETY: the row is one of the column's, and holds a value.
            return unsafe { self.from.value(first) };
        }
        self.source.clones += count;
        self.piles[self.source.component].values(self.source.clones - count, count)
    }
}

impl Record {
    /// Makes some rows that have just been given their values count as added and changed: for every reader, or, if
    /// the image is exact, for those that do not rewind.
    ///
    /// # Safety
    /// The column must have the rows.
    #[inline]
    pub(super) unsafe fn announce(&mut self, column: ColumnId, rows: Range<usize>, (exact, now): (bool, Tick)) {
        let Some(tracking) = &mut self.ticks else { return };
        if exact {
            tracking.set_rewound(column, rows, now);
        } else {
            // SAFETY: passed on from the caller.
            tracking.both().into_iter().for_each(|ticks| unsafe { ticks.fill(column, rows.clone(), now) });
        }
    }
}

impl Image {
    fn supply<'a>(&'a self, source: Source, piles: &'a [Pile]) -> Supply<'a> {
        Supply { from: self.components[source.component].values.column(source.span), piles, source }
    }

    fn span_version(&self, source: Source) -> Version {
        self.components[source.component].values.spans()[source.span].version
    }

    /// Exchanges the values of the rows that stay where they are.
    ///
    /// # Safety
    /// The plan must be true of the store. The caller forgets the values of `spare.incoming`.
    pub(super) unsafe fn apply_patches(&self, store: &mut Store, spare: &mut Spare) {
        let (tables, time) = (&store.tables, (self.taken.is_some(), store.clock.now()));
        for &Patch { source, component, column, table, held, rows } in &spare.patches {
            let (record, mut supply) = (&mut store.registry[component], self.supply(source, &spare.incoming));
            let (from, origin) = (supply.from, held.unwrap_or_default().index());
            // SAFETY: the rows hold values on both sides. The old ones go to the outgoing pile if they need dropping,
            // and the new ones are bitwise, or clones that the caller forgets.
            from.for_each_run_among(rows, |first, count| unsafe {
                let to = record.raw_part(column, tables.len(table), held);
                if to.descriptor.drop.is_some() {
                    Pile::at(&mut spare.outgoing, component.index(), to.descriptor).push_bytes(to.value(first), count);
                }
                to.value(first)
                    .copy_from_nonoverlapping(supply.next(first, count), count * to.descriptor.layout.size());
                to.copy_ticks(&from, first..first + count, held.is_some());
                let rows = origin + first..origin + first + count;
                record.announce(column, rows.clone(), time);
                if record.watched {
                    tables.rows(table)[rows].iter().for_each(|&entity| record.report_write(entity));
                }
            });
            if held.is_some() {
                // The version was that of a whole column, and this one may have other rows.
                let version = if tables.len(table) == 1 { self.span_version(source) } else { Version::NONE };
                record.set_column_version(column, version);
            }
        }
    }

    /// Fills the columns that have been emptied, and gives the entities of types what they lack.
    ///
    /// # Safety
    /// The store must have the image's ids, tables and rows. The caller forgets the values of `spare.incoming`,
    /// restores the links, and calls `clone_in_place`.
    pub(super) unsafe fn fill_columns(&self, store: &mut Store, spare: &Spare) {
        for &source in &spare.fills {
            let (component, span) =
                (spare.ids[source.component], &self.components[source.component].values.spans()[source.span]);
            let supply = self.supply(source, &spare.incoming);
            // SAFETY: passed on from the caller.
            unsafe {
                match span.key() {
                    Place::Type(holder) => self.give_to_type(store, supply, component, holder),
                    Place::Table(old) => match spare.by_old_id.get(old.index()).copied().flatten() {
                        Some(table) => self.fill_column(store, supply, component, table),
                        None => assert_eq!(span.len(), 0),
                    },
                }
            }
        }
    }

    /// # Safety
    /// As for `fill_columns`.
    #[inline]
    unsafe fn fill_column(&self, store: &mut Store, mut supply: Supply<'_>, component: ComponentId, table: TableId) {
        let (record, from, version) = (&mut store.registry[component], supply.from, self.span_version(supply.source));
        if from.len == 0 {
            record.column(table).inspect(|&column| record.set_column_version(column, version));
            return;
        }
        assert!(record.descriptor.identity() == from.descriptor.identity() && store.tables.len(table) == from.len);
        // SAFETY: the column is vacant since `evict`, and has the rows of the image's. Each that gets a bit gets a
        // handle and a value: a bitwise one, a clone that the caller forgets, or one from `clone_in_place`.
        unsafe {
            let column = store.tables.maybe_column(table, component, record);
            if let Some(bits) = from.bits {
                record.presence[column.index()].add(bits, from.len, Row::default());
                if record.pool.is_some() {
                    for_each_run(bits, from.len, |first, count| {
                        (first..first + count).for_each(|row| record.give_handle(column, Row::new(row)));
                    });
                }
            }
            let (to, size) = (record.raw_column(column, from.len), record.descriptor.layout.size());
            if from.is_plain() {
                to.head.copy_from_nonoverlapping(from.head, from.len * size);
            } else if !is_cloned_in_place(from.descriptor) {
                from.for_each_run(|first, count| {
                    to.value(first).copy_from_nonoverlapping(supply.next(first, count), count * size);
                });
            }
            to.copy_ticks(&from, 0..from.len, true);
            record.announce(column, 0..from.len, (self.taken.is_some(), store.clock.now()));
            record.refile_column(column, store.tables.rows(table));
            record.set_column_version(column, version);
        }
    }

    /// # Safety
    /// As for `fill_columns`.
    unsafe fn give_to_type(&self, store: &mut Store, mut supply: Supply<'_>, component: ComponentId, holder: u32) {
        let entity = type_entity(holder as usize);
        // SAFETY: the value is of the record's type, and is bitwise or a clone that the caller forgets. If it is a list,
        // it is one of the links to come. The entity lacks it, so nothing is doomed, and afterwards its row has it.
        unsafe {
            store.staging(|store, staged| {
                let value = staged.push_bytes(component, &store.registry[component].descriptor, supply.next(0, 1));
                value.ticks = supply.from.ticks.map(|ticks| ticks.map(|tick| tick.read()));
                store.commit_unchecked(staged, 1, Owner::Living(entity));
            });
            let at = store.entities.locate(entity).expect("a type's entity never dies");
            let (record, rows) = (&mut store.registry[component], at.row.index()..at.row.index() + 1);
            record.announce(record.column_in(at.table), rows, (self.taken.is_some(), store.clock.now()));
        }
    }

    /// Fills the cells that `fill_columns` has left vacant. If a `Clone` panics, some still are, but none needs dropping.
    ///
    /// # Safety
    /// No row that `fill_columns` filled may have moved or gone since.
    pub(super) unsafe fn clone_in_place(&self, store: &mut Store, spare: &Spare) {
        for source in &spare.fills {
            let shelf = &self.components[source.component].values;
            let Some(clone) = shelf.descriptor().clone.filter(|_| is_cloned_in_place(shelf.descriptor())) else {
                continue;
            };
            let from = shelf.column(source.span);
            let (Place::Table(old), 1..) = (shelf.spans()[source.span].key(), from.len) else { continue };
            let record = &store.registry[spare.ids[source.component]];
            // SAFETY: `fill_column` has given the column the same rows, bits and type, and left the cells vacant.
            unsafe {
                let table = spare.by_old_id[old.index()].expect("a table that has rows has been restored");
                let to = record.raw_column(record.column_in(table), from.len);
                from.for_each_run(|first, count| clone(from.value(first), to.value(first), count));
            }
        }
    }
}
