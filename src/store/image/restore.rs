//! Restores a store from an image. This file has the order of the steps.
//!
//! Values are cloned before the store is modified, and the old ones wait in scratch memory, to be dropped once the
//! store is consistent again. In between, only bytes move and no user code runs. The exception is a type that is not
//! `Copy` but needs no dropping: its columns are cloned last, directly into place, since a second copy would take as
//! long as the clone.

use super::{Image, SavedRelation, scratch::Scratch};
use crate::base::commit::Commit;
use crate::base::ids::Row;
use crate::base::{copy_bits, handle::Entity, version::Version};
use crate::column::erased_vec::ErasedVec;
use crate::entity::Location;
use crate::store::Store;
use crate::store::relations::Topology;
use crate::store::tables::entity_column;
use alloc::vec::Vec;

/// Guards a store in which some cells, of types that need no dropping, may still be vacant. If a panic drops the guard,
/// it destroys every entity. That moves the bytes of such cells, but never reads them as values.
struct DestroyAllOnPanic<'s>(&'s mut Store);

impl Drop for DestroyAllOnPanic<'_> {
    fn drop(&mut self) {
        let tables = &self.0.tables;
        for entity in Vec::from_iter(tables.ordinary().flat_map(|table| tables.rows(table)).copied()) {
            self.0.clean_up(entity);
            self.0.destroy(entity);
        }
    }
}

impl Store {
    /// Makes the store equal to the image. Panics unless the image is complete, and of this store.
    ///
    /// `replaced` is set once the old contents are gone, so that the caller knows the state if a value's `Clone` or
    /// `Drop` panics. The caller should then call `update_indexes`.
    pub(crate) fn restore(&mut self, image: &Image, replaced: &mut bool) {
        assert_eq!(image.store, Some(self.id));
        if image.taken_at.is_some() {
            self.renew_versions();
        }
        // A local, so that a panic drops it along with the values that are still in it.
        let mut scratch = self.restore_scratch.take().unwrap_or_default();
        image.plan(self, &mut scratch);

        let commit = Commit::begin();
        // SAFETY: the plan has just been made for this store, and each step establishes what the next requires. If
        // `clone_in_place` panics, the guard destroys every row that may have a vacant cell.
        unsafe {
            self.clock.advance(1);
            image.apply_patches(self, &mut scratch);
            self.evict(&mut scratch);
            image.restore_entities(self, &scratch);
            image.reshape(self, &mut scratch);
            if self.is_versioned() {
                self.cover_with_versions();
            }
            image.restore_rows(self, &scratch);
            image.fill_columns(self, &scratch);
            scratch.incoming.iter_mut().for_each(ErasedVec::forget);
            // An id that was only reserved in the image is alive afterwards, so it keeps its transient values.
            self.spawn_reserved();
            self.return_transient(&mut scratch, image.taken_at.is_some());
            image.restore_links(self, &mut scratch);
            image.restore_records(self, &scratch);
            commit.end();
            *replaced = true;

            let guard = DestroyAllOnPanic(self);
            image.clone_in_place(guard.0, &scratch);
            core::mem::forget(guard);
        }
        scratch.clear();
        self.restore_scratch = Some(scratch);
    }
}

impl Image {
    /// Restores the slots with their saved locations. `restore_rows` corrects those whose table now has another id.
    fn restore_entities(&self, store: &mut Store, scratch: &Scratch) {
        store.lineage = self.lineage;
        let entities = &mut store.entities;
        entities.take_reserved();
        scratch.slots.copy(
            &scratch.changed_slots,
            (&mut entities.slots, &mut entities.free),
            (&self.slots, &self.free),
        );
        (entities.alive, entities.fresh, entities.external) = (self.alive, self.fresh, self.external);
        (0..self.reserved).for_each(|_| _ = entities.reserve());
    }

    /// Restores the length and the entities of each table that does not stay.
    ///
    /// # Safety
    /// `reshape` must have run. The caller must fill the cells before any user code runs.
    unsafe fn restore_rows(&self, store: &mut Store, scratch: &Scratch) {
        let table_at = |position: usize| scratch.tables[position].expect("`reshape` has made every table");
        for &position in &scratch.refilled {
            let (table, rows) = (table_at(position), self.entities(position));
            let capacity = store.tables.shape(table).capacity;
            if rows.len() > capacity {
                // Grow to the exact size: these rows fitted before, but doubling could exceed the address space.
                store.remove_vacant_columns(table);
                store.set_capacity(table, rows.len());
            } else if rows.len() < capacity {
                store.tables.mark_modified(table);
            }
            // SAFETY: the table's capacity now covers these rows, and the caller fills their cells.
            unsafe {
                store.tables.set_len(table, rows.len() as u32);
                let list = store.tables.entities.head(entity_column(table));
                list.as_ptr().cast::<Entity>().copy_from_nonoverlapping(rows.as_ptr(), rows.len());
            }
            store.tables.set_rows_version(table, self.rows.spans()[position].version);
        }
        for (position, span) in self.rows.spans().iter().enumerate() {
            let table = table_at(position);
            if table != span.key() {
                for (row, &entity) in self.entities(position).iter().enumerate() {
                    store.entities.place(entity, Location { table, row: Row::new(row) });
                }
            }
        }
    }

    /// # Safety
    /// The store must have the image's relations, and their columns must hold the image's lists.
    unsafe fn restore_links(&self, store: &mut Store, scratch: &mut Scratch) {
        let restore = |topology: &mut Topology, saved: &SavedRelation| {
            if !saved.version.is(topology.version.get()) {
                // SAFETY: the caller has restored the columns, and the loop below swaps in the image's values before
                // this runs.
                unsafe { topology.copy_from(&saved.topology) };
                topology.version.set(saved.version);
            }
        };
        for &relation in &scratch.relinked {
            let record = &mut store.relations[relation];
            core::mem::swap(&mut record.pool, &mut scratch.pools[relation.index()]);
            // SAFETY: either the image has no links here, so the new pool and the columns are empty, or they are copied
            // below.
            unsafe { record.topology.clear() };
            record.topology.version.set(Version::NONE);
        }
        for saved in &self.relations {
            let Some(relation) = saved.entity.map(|entity| store.relations.by_entity[&entity]) else { continue };
            restore(&mut store.relations[relation].topology, saved);
        }
        restore(&mut store.relations.memberships, &self.memberships);
    }

    fn restore_records(&self, store: &mut Store, scratch: &Scratch) {
        copy_bits(&mut store.records.needs_cleanup, &self.needs_cleanup);
        for (saved, &component) in self.components.iter().zip(&scratch.ids).filter(|(saved, _)| saved.entity.is_some())
        {
            let record = &mut store.records[component];
            // A transient resource was not restored, so the image's version does not describe it.
            record.version.set(if record.transient { Version::NONE } else { saved.version });
        }
    }
}
