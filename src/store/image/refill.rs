//! Writes an image's values into a store's cells. Only `clone_in_place` runs user code; the rest moves bytes.

use super::plan::is_cloned_in_place;
use super::scratch::{Patch, SavedRange, Scratch};
use super::{ColumnOf, Image};
use crate::base::ids::{ColumnId, ComponentId, Row, TableId};
use crate::base::word::for_each_run;
use crate::base::{tick::Tick, version::Version};
use crate::column::{erased_vec::ErasedVec, raw::RawColumn, saved::SavedColumns};
use crate::entity::type_entity;
use crate::store::{Store, erased::Owner, record::Record};
use core::{ops::Range, ptr::NonNull};

/// Supplies the values for a column, one run at a time: the image's own bytes, or the clones that the plan made.
struct Supply<'a> {
    /// `None` if the type is bitwise.
    clones: Option<&'a ErasedVec>,
    next: usize,
}

impl Supply<'_> {
    /// The `count` values for the rows from `first` on.
    ///
    /// # Safety
    /// `from` must be valid, and those rows must hold values. Runs must be requested in the order in which the plan
    /// cloned them.
    #[inline(always)]
    unsafe fn next(&mut self, from: &RawColumn<'_>, first: usize, count: usize) -> NonNull<u8> {
        // SAFETY: the caller guarantees that the row holds a value.
        let Some(clones) = self.clones else { return unsafe { from.value(first) } };
        self.next += count;
        clones.values(self.next - count, count)
    }
}

impl Record {
    /// Makes rows that have just been restored count as added and changed: for every reader after a `restore`, and for
    /// the readers that do not rewind after a `rewind` (`exact`).
    ///
    /// # Safety
    /// The column must exist, and `rows` must be within its capacity.
    #[inline]
    pub(super) unsafe fn mark_restored(&mut self, column: ColumnId, rows: Range<usize>, (exact, now): (bool, Tick)) {
        let Some(tracking) = &mut self.ticks else { return };
        if exact {
            tracking.set_rewound(column, rows, now);
        } else {
            // SAFETY: the caller guarantees the rows, and ticks have the same shape as values.
            tracking.both().into_iter().for_each(|ticks| unsafe { ticks.fill(column, rows.clone(), now) });
        }
    }
}

impl Image {
    /// The saved columns that `source` refers to, and the supply of their values.
    fn supply_for<'a>(
        &'a self,
        source: &SavedRange,
        vectors: &'a [ErasedVec],
    ) -> (&'a SavedColumns<ColumnOf>, Supply<'a>) {
        let columns = &self.components[source.component].values;
        (
            columns,
            Supply { clones: (!columns.descriptor().bitwise).then(|| &vectors[source.component]), next: source.clones },
        )
    }

    /// Replaces the values that differ in the columns that stay.
    ///
    /// # Safety
    /// The plan in `scratch` must have been made for the store's current state. The caller must then forget the values
    /// of `scratch.incoming`, which this moves out.
    pub(super) unsafe fn apply_patches(&self, store: &mut Store, scratch: &mut Scratch) {
        let (tables, time) = (&store.tables, (self.taken_at.is_some(), store.clock.now()));
        for &Patch { ref source, component, column, table, type_row, rows } in &scratch.patches {
            let (record, (columns, mut supply)) =
                (&mut store.records[component], self.supply_for(source, &scratch.incoming));
            let (from, origin) = (columns.column(source.spans.start), type_row.unwrap_or_default().index());
            // SAFETY: the plan lists only rows that hold values on both sides. The old values go to `outgoing` if they
            // need dropping. The new ones are bitwise copies, or clones that the caller forgets.
            from.for_each_run_among(rows, |first, count| unsafe {
                let to = record.raw_part(column, tables.len(table), type_row);
                if to.descriptor.drop.is_some() {
                    ErasedVec::at(&mut scratch.outgoing, component.index(), to.descriptor)
                        .push_bytes(to.value(first), count);
                }
                to.value(first)
                    .copy_from_nonoverlapping(supply.next(&from, first, count), count * to.descriptor.layout.size());
                to.copy_ticks(&from, first..first + count, type_row.is_some());
                let rows = origin + first..origin + first + count;
                record.mark_restored(column, rows.clone(), time);
                if record.watched {
                    tables.rows(table)[rows].iter().for_each(|&entity| record.report_write(entity));
                }
            });
            if type_row.is_some() {
                // The saved version described a whole column, so it applies only if this column has no other rows.
                let version =
                    if tables.len(table) == 1 { columns.spans()[source.spans.start].version } else { Version::NONE };
                record.set_column_version(column, version);
            }
        }
    }

    /// Fills the columns that were evicted, and gives the entities of types the values that they lack.
    ///
    /// # Safety
    /// The store must have the image's ids, tables and rows. The caller must then forget the values of
    /// `scratch.incoming`, restore the links, and call `clone_in_place`.
    pub(super) unsafe fn fill_columns(&self, store: &mut Store, scratch: &Scratch) {
        for source in &scratch.fills {
            // SAFETY: the caller upholds the requirements of `fill_columns`, and `DENSE` is taken from the storage.
            unsafe {
                match self.components[source.component].values.descriptor().storage.is_dense() {
                    true => self.fill_from::<true>(store, scratch, source),
                    false => self.fill_from::<false>(store, scratch, source),
                }
            }
        }
    }

    /// # Safety
    /// As for `fill_columns`. `DENSE` may be set only if the component's storage is dense.
    #[inline(never)]
    unsafe fn fill_from<const DENSE: bool>(&self, store: &mut Store, scratch: &Scratch, source: &SavedRange) {
        let (component, (columns, mut supply)) =
            (scratch.ids[source.component], self.supply_for(source, &scratch.incoming));
        assert!(store.records[component].descriptor.identity() == columns.descriptor().identity());
        let time = (self.taken_at.is_some(), store.clock.now());
        for (position, span) in source.spans.clone().zip(&columns.spans()[source.spans.clone()]) {
            let from = columns.column(position).assume_dense::<DENSE>();
            // SAFETY: the caller has restored the rows, the assertion checked the type, and the plan cloned the spans
            // in this order.
            unsafe {
                match span.key() {
                    ColumnOf::Type(holder) => {
                        store.insert_on_type(component, holder, (&columns.column(position), &mut supply), time.0)
                    }
                    ColumnOf::Table(old) => match scratch.by_old_id.get(old.index()).copied().flatten() {
                        Some(table) => {
                            store.fill_column::<DENSE>(component, table, (&from, &mut supply), span.version, time)
                        }
                        None => assert_eq!(from.len, 0),
                    },
                }
            }
        }
    }

    /// Fills the cells that `fill_columns` left vacant. If a `Clone` panics, some stay vacant, but their types need no
    /// dropping.
    ///
    /// # Safety
    /// `fill_columns` must have run with this plan, and no row that it filled may have moved or been removed since.
    /// After a panic, the caller must keep the vacant cells from being read.
    pub(super) unsafe fn clone_in_place(&self, store: &mut Store, scratch: &Scratch) {
        for source in &scratch.fills {
            let columns = &self.components[source.component].values;
            let Some(clone) = columns.descriptor().clone.filter(|_| is_cloned_in_place(columns.descriptor())) else {
                continue;
            };
            let record = &store.records[scratch.ids[source.component]];
            for position in source.spans.clone() {
                let from = columns.column(position);
                let (ColumnOf::Table(old), 1..) = (columns.spans()[position].key(), from.len) else { continue };
                let table = scratch.by_old_id[old.index()].expect("a table that has rows has been restored");
                // SAFETY: `fill_column` gave the column the same rows, bits and type as `from`, and left its cells
                // vacant.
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
    /// As for `Image::fill_from`. `from` must be valid, have the component's type, and be the next column of `supply`.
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
        // SAFETY: the column has been vacant since `evict`, and the assertion checked its length. Each present row gets
        // a handle if pooled, and a value: a bitwise copy, a clone that the caller forgets, or one from
        // `clone_in_place`.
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
                record.mark_restored(column, 0..from.len, time);
            }
            if record.monitored {
                record.reindex_column(column, self.tables.rows(table));
                record.set_column_version(column, version);
            }
        }
    }

    /// Gives the entity of a type the one value in `from`.
    ///
    /// # Safety
    /// As for `fill_column`, and the entity must not have the component.
    #[inline(never)]
    unsafe fn insert_on_type(
        &mut self,
        component: ComponentId,
        holder: u32,
        (from, supply): (&RawColumn<'_>, &mut Supply<'_>),
        exact: bool,
    ) {
        let entity = type_entity(holder as usize);
        // SAFETY: the value has the record's type, and is a bitwise copy or a clone that the caller forgets. If it is a
        // list, the caller restores its links. The entity lacks the component, so no old value is dropped, and it has
        // the component afterwards.
        unsafe {
            self.staging(|store, staged| {
                let value = staged.push_bytes(component, &store.records[component].descriptor, supply.next(from, 0, 1));
                value.ticks = from.ticks.map(|ticks| ticks.map(|tick| tick.read()));
                store.commit_unchecked(staged, 1, Owner::Living(entity));
            });
            let at = self.entities.locate(entity).expect("a type's entity never dies");
            let (record, rows) = (&mut self.records[component], at.row.index()..at.row.index() + 1);
            record.mark_restored(record.column_in(at.table), rows, (exact, self.clock.now()));
        }
    }
}
