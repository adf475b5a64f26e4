//! Puts an image's values into a store's cells. Bytes move, and only `clone_in_place` runs user code.

use super::plan::is_cloned_in_place;
use super::spare::{Patch, Source, Spare};
use super::{Image, Place};
use crate::base::ids::{ColumnId, ComponentId, Row, TableId};
use crate::base::word::for_each_run;
use crate::base::{tick::Tick, version::Version};
use crate::column::{pile::Pile, raw::RawColumn, shelf::Shelf};
use crate::entity::type_entity;
use crate::store::{Store, erased::Owner, record::Record};
use core::{ops::Range, ptr::NonNull};

/// Gives, run by run, the values that are to go into a column: the image's own bytes, or the clones that the plan made.
struct Supply<'a> {
    /// `None` if the type is bitwise.
    pile: Option<&'a Pile>,
    next: usize,
}

impl Supply<'_> {
    /// # Safety
    /// The runs must be those of the source that the plan cloned, in order.
    #[inline(always)]
    unsafe fn next(&mut self, from: &RawColumn<'_>, first: usize, count: usize) -> NonNull<u8> {
        // SAFETY: the row is one of the column's, and holds a value.
        let Some(pile) = self.pile else { return unsafe { from.value(first) } };
        self.next += count;
        pile.values(self.next - count, count)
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
    /// A source's shelf, and where its values come from.
    fn open<'a>(&'a self, source: &Source, piles: &'a [Pile]) -> (&'a Shelf<Place>, Supply<'a>) {
        let shelf = &self.components[source.component].values;
        (shelf, Supply { pile: (!shelf.descriptor().bitwise).then(|| &piles[source.component]), next: source.clones })
    }

    /// Exchanges the values of the rows that stay where they are.
    ///
    /// # Safety
    /// The plan must be true of the store. The caller forgets the values of `spare.incoming`.
    pub(super) unsafe fn apply_patches(&self, store: &mut Store, spare: &mut Spare) {
        let (tables, time) = (&store.tables, (self.taken.is_some(), store.clock.now()));
        for &Patch { ref source, component, column, table, held, rows } in &spare.patches {
            let (record, (shelf, mut supply)) = (&mut store.records[component], self.open(source, &spare.incoming));
            let (from, origin) = (shelf.column(source.spans.start), held.unwrap_or_default().index());
            // SAFETY: the rows hold values on both sides. The old ones go to the outgoing pile if they need dropping,
            // and the new ones are bitwise, or clones that the caller forgets.
            from.for_each_run_among(rows, |first, count| unsafe {
                let to = record.raw_part(column, tables.len(table), held);
                if to.descriptor.drop.is_some() {
                    Pile::at(&mut spare.outgoing, component.index(), to.descriptor).push_bytes(to.value(first), count);
                }
                to.value(first)
                    .copy_from_nonoverlapping(supply.next(&from, first, count), count * to.descriptor.layout.size());
                to.copy_ticks(&from, first..first + count, held.is_some());
                let rows = origin + first..origin + first + count;
                record.announce(column, rows.clone(), time);
                if record.watched {
                    tables.rows(table)[rows].iter().for_each(|&entity| record.report_write(entity));
                }
            });
            if held.is_some() {
                // The version was that of a whole column, and this one may have other rows.
                let version =
                    if tables.len(table) == 1 { shelf.spans()[source.spans.start].version } else { Version::NONE };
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
        for source in &spare.fills {
            // SAFETY: passed on from the caller.
            unsafe {
                match self.components[source.component].values.descriptor().storage.is_dense() {
                    true => self.fill_from::<true>(store, spare, source),
                    false => self.fill_from::<false>(store, spare, source),
                }
            }
        }
    }

    /// # Safety
    /// As for `fill_columns`.
    #[inline(never)]
    unsafe fn fill_from<const DENSE: bool>(&self, store: &mut Store, spare: &Spare, source: &Source) {
        let (component, (shelf, mut supply)) = (spare.ids[source.component], self.open(source, &spare.incoming));
        assert!(store.records[component].descriptor.identity() == shelf.descriptor().identity());
        let time = (self.taken.is_some(), store.clock.now());
        for (position, span) in source.spans.clone().zip(&shelf.spans()[source.spans.clone()]) {
            let from = shelf.column(position).narrowed::<DENSE>();
            // SAFETY: passed on from the caller, and the plan has cloned the spans in this order.
            unsafe {
                match span.key() {
                    Place::Type(holder) => {
                        store.give_to_type(component, holder, (&shelf.column(position), &mut supply), time.0)
                    }
                    Place::Table(old) => match spare.by_old_id.get(old.index()).copied().flatten() {
                        Some(table) => {
                            store.fill_column::<DENSE>(component, table, (&from, &mut supply), span.version, time)
                        }
                        None => assert_eq!(from.len, 0),
                    },
                }
            }
        }
    }

    /// Fills the cells that `fill_columns` has left vacant. If a `Clone` panics, some still are, but none needs
    /// dropping.
    ///
    /// # Safety
    /// No row that `fill_columns` filled may have moved or gone since.
    pub(super) unsafe fn clone_in_place(&self, store: &mut Store, spare: &Spare) {
        for source in &spare.fills {
            let shelf = &self.components[source.component].values;
            let Some(clone) = shelf.descriptor().clone.filter(|_| is_cloned_in_place(shelf.descriptor())) else {
                continue;
            };
            let record = &store.records[spare.ids[source.component]];
            for position in source.spans.clone() {
                let from = shelf.column(position);
                let (Place::Table(old), 1..) = (shelf.spans()[position].key(), from.len) else { continue };
                let table = spare.by_old_id[old.index()].expect("a table that has rows has been restored");
                // SAFETY: `fill_column` has given the column the same rows, bits and type, and left the cells vacant.
                unsafe {
                    let column = record.column_in(table);
                    from.for_each_run(|row, count| clone(from.value(row), record.cell(column, Row::new(row)), count));
                }
            }
        }
    }
}

impl Store {
    /// # Safety
    /// As for `Image::fill_columns`. `from` must be of the component's type, and the next that `supply` has.
    #[inline(always)]
    unsafe fn fill_column<const DENSE: bool>(
        &mut self,
        component: ComponentId,
        table: TableId,
        (from, supply): (&RawColumn<'_>, &mut Supply<'_>),
        version: Version,
        time: (bool, Tick),
    ) {
        let record = &mut self.records[component];
        if from.len == 0 {
            record.column(table).inspect(|&column| record.set_column_version(column, version));
            return;
        }
        assert!(self.tables.len(table) == from.len);
        // SAFETY: the column is vacant since `evict`, and has the rows of the image's. Each that gets a bit gets a
        // handle and a value: a bitwise one, a clone that the caller forgets, or one from `clone_in_place`.
        unsafe {
            let column =
                if DENSE { record.column_in(table) } else { self.tables.maybe_column(table, component, record) };
            if let Some(bits) = from.bits {
                record.presence[column.index()].add(bits, from.len, Row::default());
                if record.pool.is_some() {
                    for_each_run(bits, from.len, |first, count| {
                        (first..first + count).for_each(|row| record.give_handle(column, Row::new(row)));
                    });
                }
            }
            let size = from.descriptor.layout.size();
            if from.is_plain() {
                record.values.head(column).copy_from_nonoverlapping(from.head, from.len * size);
            } else if !is_cloned_in_place(from.descriptor) {
                from.for_each_run(|row, count| {
                    let values = supply.next(from, row, count);
                    if size > 0 {
                        record.cell(column, Row::new(row)).copy_from_nonoverlapping(values, count * size);
                    }
                });
            }
            if !DENSE {
                record.raw_column(column, from.len).copy_ticks(from, 0..from.len, true);
                record.announce(column, 0..from.len, time);
            }
            if record.heeded {
                record.refile_column(column, self.tables.rows(table));
                record.set_column_version(column, version);
            }
        }
    }

    /// # Safety
    /// As for `fill_column`.
    #[inline(never)]
    unsafe fn give_to_type(
        &mut self,
        component: ComponentId,
        holder: u32,
        (from, supply): (&RawColumn<'_>, &mut Supply<'_>),
        exact: bool,
    ) {
        let entity = type_entity(holder as usize);
        // SAFETY: the value is of the record's type, and is bitwise or a clone that the caller forgets. If it is a
        // list, it is one of the links to come. The entity lacks it, so nothing is doomed, and afterwards it has it.
        unsafe {
            self.staging(|store, staged| {
                let value = staged.push_bytes(component, &store.records[component].descriptor, supply.next(from, 0, 1));
                value.ticks = from.ticks.map(|ticks| ticks.map(|tick| tick.read()));
                store.commit_unchecked(staged, 1, Owner::Living(entity));
            });
            let at = self.entities.locate(entity).expect("a type's entity never dies");
            let (record, rows) = (&mut self.records[component], at.row.index()..at.row.index() + 1);
            record.announce(record.column_in(at.table), rows, (exact, self.clock.now()));
        }
    }
}
