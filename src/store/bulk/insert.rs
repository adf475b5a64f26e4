//! Gives each row of a table a bundle of its own, from a list that was made beforehand.
//!
//! The list is written a component at a time. A value that is overwritten takes the place of the new one in the list,
//! and is dropped there.

#![allow(unsafe_code)]

use crate::base::commit::Commit;
use crate::base::ids::{BundleId, Row, TableId};
use crate::component::bundle::{Sink, Unpacked};
use crate::component::{descriptor::Storage, traits::Component};
use crate::store::Store;
use alloc::vec::Vec;
use core::ptr::{self, NonNull};
use core::{marker::PhantomData, mem, ops::Range};

/// Is given the values of the first of a list of `B`s, and with each takes the same field of all the others.
struct Spread<'s, B> {
    store: &'s mut Store,
    bundle: BundleId,
    /// How many of its components have been written.
    position: usize,
    /// The table that the rows were in before.
    from: TableId,
    to: TableId,
    /// One for each `B`.
    rows: Range<usize>,
    list: PhantomData<B>,
}

impl<B> Sink for Spread<'_, B> {
    unsafe fn put<T: Component>(&mut self, first: NonNull<T>) -> bool {
        let Store { records, tables, edges, doomed, clock, .. } = &mut *self.store;
        let component = edges.bundles[self.bundle.index()].components[self.position];
        self.position += 1;
        let (record, storage, rows) = (&mut records[component], Storage::of::<T>(), self.rows.clone());
        debug_assert!(record.descriptor.stores::<T>());
        if record.is_indexed() {
            tables.rows(self.to)[rows.clone()].iter().for_each(|&entity| record.report_write(entity));
        }
        record.invalidate_for_insert(self.to);
        let existed = !T::MAYBE && record.column(self.from).is_some();
        // SAFETY: `T` is the bundle's next type, and `first` points into the list, where that field recurs with each
        // `B`. The rows are in `to`, which has the column if it is ordinary, and there they hold values exactly if they
        // `existed`. The list's memory is not used again before the doomed values are dropped.
        unsafe {
            let (column, drop) = (tables.maybe_column(self.to, component, record), record.descriptor.drop);
            let mut write = |row: usize, cell: NonNull<T>, occupied: bool| {
                let value = first.byte_add((row - rows.start) * size_of::<B>());
                match drop {
                    Some(drop) if mem::needs_drop::<T>() && occupied => {
                        ptr::swap_nonoverlapping(cell.as_ptr(), value.as_ptr(), 1);
                        doomed.push(value.cast(), 1, drop);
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
    /// Whether all that a bundle requires is in a table's signature, so that no row of it needs a default.
    pub(crate) fn meets_requirements(&self, table: TableId, bundle: BundleId) -> bool {
        let signature = self.tables.signature(table);
        self.bundle(bundle).required.iter().all(|(component, _)| signature.binary_search(component).is_ok())
    }

    /// Inserts one of `values` on each row of a table, in order, and leaves the list empty. `name` is what the user
    /// calls the bundle.
    ///
    /// Panics unless it is a table of ordinary entities with a row for each value, and at least one, that meets the
    /// bundle's requirements. The table may have further rows only if they need not move.
    pub(crate) fn insert_on_table<B: Unpacked>(&mut self, table: TableId, values: &mut Vec<B>, name: &'static str) {
        let (bundle, len) = (self.bundle_id(PhantomData::<B>, name), values.len());
        assert!(self.tables.is_ordinary(table) && (1..=self.tables.len(table)).contains(&len));
        assert!(self.meets_requirements(table, bundle));
        let (from, edge) = self.insert_edge(table, bundle);
        assert!(edge.to == from || len == self.tables.len(from));
        let transfer = (edge.to != from).then(|| self.prepare_transfer(from, edge.to));
        let start = transfer.map_or(0, |transfer| transfer.start.index());
        self.clock.advance(1);
        let commit = Commit::begin();
        // SAFETY: the edge adds only the bundle's own columns, and the sink fills those in every row that has moved.
        // The list gives up its values, and its pointer may reach all of them.
        unsafe {
            transfer.inspect(|&transfer| self.transfer(transfer));
            values.set_len(0);
            let (to, rows) = (edge.to, start..start + len);
            let mut sink = Spread { store: self, bundle, position: 0, from, to, rows, list: PhantomData::<B> };
            B::put(NonNull::new_unchecked(values.as_mut_ptr()), &mut sink);
        }
        commit.end();
        self.doomed.drop_all();
    }
}
