//! Spawns many entities of one bundle: values go into the table's spare rows, and ids are given out afterwards.

#![allow(unsafe_code)]

use super::Store;
use super::insert::{Bundled, Writer};
use super::tables::entity_column;
use crate::base::commit::Commit;
use crate::base::ids::{Row, TableId};
use crate::component::bundle::{Parcel, Sink, Unpacked};
use crate::component::{mode::has_ticks, traits::Component};
use crate::entity::Location;
use core::{mem::MaybeUninit, ptr::NonNull};

/// The columns of so many of a bundle's components are looked up once for a whole stretch of rows.
const HOISTED: usize = 16;

/// A `Writer` that goes straight to the cells that have no bit or tick to set.
struct Filler<'s> {
    writer: Writer<'s>,
    heads: &'s [NonNull<u8>; HOISTED],
    position: usize,
    row: usize,
}

impl Sink for Filler<'_> {
    #[inline(always)]
    unsafe fn put<T: Component>(&mut self, value: NonNull<T>) -> bool {
        let head = self.heads.get(self.position).filter(|_| !T::MAYBE && !has_ticks::<T>());
        self.position += 1;
        // SAFETY: `T` is the bundle's next type, so the head is its column's, in which the row is vacant.
        unsafe {
            let Some(head) = head else { return self.writer.put(value) };
            head.cast::<T>().add(self.row).copy_from_nonoverlapping(value, 1);
            self.writer.components.next().unwrap_unchecked();
        }
        false
    }
}

/// Rows past a table's end that have all their values. They become entities when this is dropped, even on unwind.
struct Filled<'s> {
    store: &'s mut Store,
    table: TableId,
    end: usize,
}

impl Drop for Filled<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: `fill` counts a row once it has all its values.
        unsafe { self.store.adopt(self.table, self.end) };
    }
}

impl Store {
    /// Makes entities of the rows from a table's length up to `end`.
    ///
    /// # Safety
    /// Those rows have all their values.
    pub(super) unsafe fn adopt(&mut self, table: TableId, end: usize) {
        let shape = self.tables.shape(table);
        assert!(end <= shape.capacity);
        let list = self.tables.entities.heads()[entity_column(table).index()];
        let location = |offset| Location { table, row: Row::new(shape.len + offset) };
        let commit = Commit::begin();
        self.entities.allocate_many(end - shape.len, location, |offset, entity| {
            // SAFETY: the row is within the capacity.
            unsafe { list.cast().add(shape.len + offset).write(entity) }
        });
        // SAFETY: the caller vouches for the values.
        unsafe { self.tables.set_len(table, end as u32) };
        commit.end();
    }
}

impl<B: Unpacked> Bundled<'_, B> {
    /// Spawns each bundle, after making room for as many as `bundles` promises, but at most `trusted`. They are then the
    /// last rows of `home`. An empty batch makes no table.
    #[inline]
    pub(crate) fn spawn_all(&mut self, mut bundles: impl Iterator<Item = B>, trusted: usize) {
        if !self.spawn_next(&mut bundles) {
            return;
        }
        let (table, expected) = (self.home(), bundles.size_hint().0.min(trusted));
        self.store.entities.make_room(expected);
        self.store.make_room(table, expected);
        let plain = self.store.edges.bundles[self.id().index()].required.is_empty();
        while (!plain || self.fill(table, &mut bundles)) && self.spawn_next(&mut bundles) {}
    }

    #[inline]
    fn spawn_next(&mut self, bundles: &mut impl Iterator<Item = B>) -> bool {
        let Some(bundle) = bundles.next() else { return false };
        self.spawn(Parcel::new(&mut MaybeUninit::uninit(), bundle));
        true
    }

    /// Spawns until the table, whose ordinary columns are those of `B`, is full. Returns false if the bundles end first.
    #[inline]
    fn fill(&mut self, table: TableId, bundles: &mut impl Iterator<Item = B>) -> bool {
        let (id, shape) = (self.id(), self.store.tables.shape(table));
        let mut heads = [NonNull::dangling(); HOISTED];
        for (head, &component) in heads.iter_mut().zip(&self.store.edges.bundles[id.index()].components) {
            let record = &self.store.registry[component];
            *head = record.column(table).map_or(*head, |column| record.values.heads()[column.index()]);
        }
        let room = shape.capacity.min(shape.len + self.store.entities.available());
        self.store.clock.0 += 1;
        let mut filled = Filled { store: self.store, table, end: shape.len };
        while filled.end < room {
            let Some(bundle) = bundles.next() else { return false };
            // SAFETY: the row is vacant and within the capacity of the bundle's table.
            let writer = unsafe { filled.store.writer(id, Location { table, row: Row::new(filled.end) }, None) };
            let mut filler = Filler { writer, heads: &heads, position: 0, row: filled.end };
            // SAFETY: the row is vacant and within the capacity, so nothing is displaced.
            unsafe { Parcel::new(&mut MaybeUninit::uninit(), bundle).put(&mut filler) };
            filled.end += 1;
        }
        true
    }
}
