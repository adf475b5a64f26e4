//! Spawns many entities of one bundle: values go into the table's spare rows, and ids are given out afterwards.

#![allow(unsafe_code)]

use super::Store;
use super::home::Filler;
use super::insert::Bundled;
use super::tables::entity_column;
use crate::base::commit::Commit;
use crate::base::ids::{Row, TableId};
use crate::component::bundle::{Parcel, Unpacked};
use crate::entity::Location;
use core::mem::MaybeUninit;

/// The columns of so many of a bundle's components are looked up once for a whole stretch of rows.
const HOISTED: usize = 16;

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
        let plain = self.store.edges.bundles[self.id().index()].is_plain;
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
        let mut heads = [None; HOISTED];
        for (head, &component) in heads.iter_mut().zip(&self.store.edges.bundles[id.index()].components) {
            *head = self.store.records[component].head_by_id(table);
        }
        let room = shape.capacity.min(shape.len + self.store.entities.available());
        self.store.clock.advance(1);
        let mut filled = Filled { store: self.store, table, end: shape.len };
        while filled.end < room {
            let Some(bundle) = bundles.next() else { return false };
            // SAFETY: the row is vacant and within the capacity of the bundle's table.
            let writer = unsafe { filled.store.writer(id, Location { table, row: Row::new(filled.end) }, None) };
            let mut filler = Filler { writer, heads: &heads };
            // SAFETY: the row is vacant and within the capacity, so nothing is displaced.
            unsafe { Parcel::new(&mut MaybeUninit::uninit(), bundle).put(&mut filler) };
            filled.end += 1;
        }
        true
    }
}
