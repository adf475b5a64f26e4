//! Inserts a bundle on every row of a table, from a list with one bundle for each row.
//!
//! The caller makes the list beforehand, so no user code runs during the change. The list is written one component at a
//! time. An overwritten value is swapped into the list in place of the new one, and dropped there afterwards.

#![allow(unsafe_code)]

use super::transfer::Transfer;
use crate::base::commit::Commit;
use crate::base::ids::{BundleId, Row, TableId};
use crate::component::bundle::{Sink, Unpacked};
use crate::component::{descriptor::Storage, traits::Component};
use crate::store::Store;
use alloc::vec::Vec;
use core::ptr::{self, NonNull};
use core::{marker::PhantomData, mem, ops::Range};

/// Writes a list of `B`s column by column. It is given a pointer to each field of the first `B`, and finds the same
/// field of the others by stepping through the list.
struct ColumnWriter<'s, B> {
    store: &'s mut Store,
    bundle: BundleId,
    /// How many of the bundle's components have been written.
    position: usize,
    /// The table that the rows were in before.
    from: TableId,
    to: TableId,
    /// The rows of `to` to write, one for each `B`.
    rows: Range<usize>,
    list: PhantomData<B>,
}

impl<B> Sink for ColumnWriter<'_, B> {
    unsafe fn put<T: Component>(&mut self, first: NonNull<T>) -> bool {
        let Store { records, tables, edges, drop_queue, clock, .. } = &mut *self.store;
        let component = edges.bundles[self.bundle.index()].components[self.position];
        self.position += 1;
        let (record, storage, rows) = (&mut records[component], Storage::of::<T>(), self.rows.clone());
        debug_assert!(record.descriptor.stores::<T>());
        if record.is_indexed() {
            tables.rows(self.to)[rows.clone()].iter().for_each(|&entity| record.report_write(entity));
        }
        record.invalidate_for_insert(self.to);
        let existed = !T::MAYBE && record.column(self.from).is_some();
        // SAFETY: `T` is the bundle's next type, and `first` points into the list, where that field recurs every
        // `size_of::<B>()` bytes. If `T` is ordinary, `to` has its column, and the rows hold values in it exactly if
        // `existed`. `insert_on_table` runs the queued drops before the list's memory is reused.
        unsafe {
            let (column, drop) = (tables.maybe_column(self.to, component, record), record.descriptor.drop);
            let mut write = |row: usize, cell: NonNull<T>, occupied: bool| {
                let value = first.byte_add((row - rows.start) * size_of::<B>());
                match drop {
                    Some(drop) if mem::needs_drop::<T>() && occupied => {
                        ptr::swap_nonoverlapping(cell.as_ptr(), value.as_ptr(), 1);
                        drop_queue.push(value.cast(), 1, drop);
                    }
                    _ => cell.copy_from_nonoverlapping(value, 1),
                }
            };
            if T::MAYBE {
                for row in rows.clone().map(Row::new) {
                    let occupied = record.occupy((column, row), false, storage, clock.now_mut());
                    write(row.index(), record.typed_cell(column, row, storage.pooled), occupied);
                }
            } else {
                let head = record.values.head(column).cast::<T>();
                rows.clone().for_each(|row| write(row, head.add(row), existed));
                if let Some(ticks) = &mut record.ticks {
                    ticks.changed.fill(column, rows.clone(), clock.now_mut());
                    if !existed {
                        ticks.added.fill(column, rows.clone(), clock.now_mut());
                    }
                }
            }
        }
        false
    }
}

impl Store {
    /// Whether the table's signature has every component that the bundle requires, so that no row needs a default.
    pub(crate) fn meets_requirements(&self, table: TableId, bundle: BundleId) -> bool {
        let signature = self.tables.signature(table);
        self.bundle(bundle).required.iter().all(|(component, _)| signature.binary_search(component).is_ok())
    }

    /// Inserts `values[i]` on row `i` of a table, and leaves `values` empty. `name` is the bundle's name, for messages.
    ///
    /// Panics unless the table holds ordinary entities, meets the bundle's requirements, and has a row for each of at
    /// least one value. It may have more rows than values only if the insert does not move them.
    pub(crate) fn insert_on_table<B: Unpacked>(&mut self, table: TableId, values: &mut Vec<B>, name: &'static str) {
        let (bundle, len) = (self.bundle_id(PhantomData::<B>, name), values.len());
        let (from, to, transfer) = self.prepare_table_insert(table, bundle, len);
        let start = transfer.map_or(0, |transfer| transfer.start.index());
        let commit = Commit::begin();
        // SAFETY: the requirements are met, so the edge adds only the bundle's own columns, which the sink fills in
        // every moved row. `set_len(0)` gives up the list's values, and `as_mut_ptr` may reach all of them.
        unsafe {
            if let Some(transfer) = transfer {
                self.transfer(transfer);
            }
            values.set_len(0);
            let rows = start..start + len;
            let mut sink = ColumnWriter { store: self, bundle, position: 0, from, to, rows, list: PhantomData::<B> };
            B::put(NonNull::new_unchecked(values.as_mut_ptr()), &mut sink);
        }
        commit.end();
        self.drop_queue.drop_all();
    }

    /// The non-generic start of `insert_on_table`: checks its arguments, makes room and advances the clock. Returns the
    /// table's current id, the destination, and the transfer if those differ.
    fn prepare_table_insert(
        &mut self,
        table: TableId,
        bundle: BundleId,
        len: usize,
    ) -> (TableId, TableId, Option<Transfer>) {
        assert!(self.tables.is_ordinary(table) && (1..=self.tables.len(table)).contains(&len));
        assert!(self.meets_requirements(table, bundle));
        let (from, edge) = self.insert_edge(table, bundle);
        assert!(edge.to == from || len == self.tables.len(from));
        let transfer = (edge.to != from).then(|| self.prepare_transfer(from, edge.to));
        self.clock.advance(1);
        (from, edge.to, transfer)
    }
}
