//! Spawns many entities from bundles of one type.
//!
//! Values are written into the spare rows past the table's length, and those rows get their entities afterwards. A
//! guard does that last step, so a panic in the user's iterator leaves no written row without an entity.

#![allow(unsafe_code)]

use super::Store;
use super::home::SpawnWriter;
use super::insert::Bundled;
use super::tables::entity_column;
use crate::base::commit::Commit;
use crate::base::ids::{Row, TableId};
use crate::component::bundle::{StackBox, Unpacked};
use crate::entity::Location;
use core::mem::MaybeUninit;

/// How many of a bundle's columns `fill` looks up ahead of its loop. Any others are looked up for each row.
const HOISTED_HEADS: usize = 16;

/// Fully written rows, from a table's length up to `end`. Dropping this makes them entities, even during a panic.
struct PendingRows<'s> {
    store: &'s mut Store,
    table: TableId,
    end: usize,
}

impl Drop for PendingRows<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: `fill` advances `end` only past rows that have all their values.
        unsafe { self.store.spawn_filled_rows(self.table, self.end) };
    }
}

impl Store {
    /// Allocates an entity for each row from the table's length up to `end`, and extends the table over them.
    ///
    /// # Safety
    /// Those rows must have all their values.
    pub(super) unsafe fn spawn_filled_rows(&mut self, table: TableId, end: usize) {
        let shape = self.tables.shape(table);
        assert!(end <= shape.capacity);
        let list = self.tables.entities.heads()[entity_column(table).index()];
        let location = |offset| Location { table, row: Row::new(shape.len + offset) };
        let commit = Commit::begin();
        self.entities.allocate_many(end - shape.len, location, |offset, entity| {
            // SAFETY: the row is below `end`, which the assertion keeps within the capacity.
            unsafe { list.cast().add(shape.len + offset).write(entity) }
        });
        // SAFETY: the caller has written the values.
        unsafe { self.tables.set_len(table, end as u32) };
        commit.end();
    }
}

impl<B: Unpacked> Bundled<'_, B> {
    /// Spawns an entity for each bundle. They become the last rows of the `home` table. An empty batch makes no table.
    ///
    /// Room is reserved up front for the iterator's lower size hint, capped at `trusted`.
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
        self.spawn(StackBox::new(&mut MaybeUninit::uninit(), bundle));
        true
    }

    /// Spawns until the table is full, or returns false if the bundles run out first. `table` must be the home of `B`,
    /// and `B` must be plain.
    #[inline]
    fn fill(&mut self, table: TableId, bundles: &mut impl Iterator<Item = B>) -> bool {
        let (id, shape) = (self.id(), self.store.tables.shape(table));
        let mut heads = [None; HOISTED_HEADS];
        for (head, &component) in heads.iter_mut().zip(&self.store.edges.bundles[id.index()].components) {
            *head = self.store.records[component].head_by_id(table);
        }
        let room = shape.capacity.min(shape.len + self.store.entities.available());
        self.store.clock.advance(1);
        let mut pending = PendingRows { store: self.store, table, end: shape.len };
        while pending.end < room {
            let Some(bundle) = bundles.next() else { return false };
            // SAFETY: the row is vacant and within the capacity of the bundle's table.
            let writer = unsafe { pending.store.writer(id, Location { table, row: Row::new(pending.end) }, None) };
            let mut sink = SpawnWriter { writer, heads: &heads };
            // SAFETY: the row is vacant and within the capacity, so nothing is displaced.
            unsafe { StackBox::new(&mut MaybeUninit::uninit(), bundle).put(&mut sink) };
            pending.end += 1;
        }
        true
    }
}
