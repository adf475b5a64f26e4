//! Puts an image's contents into a store: the steps, in order.
//!
//! Values are cloned before the store is touched, and the old ones wait in the spare memory, to be dropped once it is
//! whole again. In between, bytes move and no user code runs. The exception is plain data that is not `Copy`: its
//! columns are cloned last, straight into place, since a second copy would take as long as the first.

use super::{Image, SavedRelation, spare::Spare};
use crate::base::commit::Commit;
use crate::base::ids::Row;
use crate::base::{copy_bits, handle::Entity, version::Version};
use crate::column::pile::Pile;
use crate::entity::Location;
use crate::store::Store;
use crate::store::relations::Topology;
use crate::store::tables::entity_column;
use alloc::vec::Vec;

/// A store in which cells that need no dropping may still be vacant. Dropping this destroys every entity, which moves the
/// bytes of such cells but never takes them for values.
struct Unfinished<'s>(&'s mut Store);

impl Drop for Unfinished<'_> {
    fn drop(&mut self) {
        let tables = &self.0.tables;
        for entity in Vec::from_iter(tables.ordinary().flat_map(|table| tables.rows(table)).copied()) {
            self.0.clean_up(entity);
            self.0.destroy(entity);
        }
    }
}

impl Store {
    /// Panics unless the image is complete, and of this store. `replaced` is set once the old contents have gone, for a
    /// caller that a value's `Clone` or `Drop` unwinds through. The indexes are left to be settled.
    pub(crate) fn restore(&mut self, image: &Image, replaced: &mut bool) {
        assert_eq!(image.store, Some(self.id));
        if image.taken.is_some() {
            self.renew_versions();
        }
        // After a panic, the values that are left in it are dropped with it.
        let mut spare = self.spare.take().unwrap_or_default();
        image.plan(self, &mut spare);

        let commit = Commit::begin();
        // SAFETY: the plan has just been made for this store, and each step leaves what the next requires. If the last
        // panics, the guard takes away every row that may have a vacant cell.
        unsafe {
            self.clock.advance(1);
            image.apply_patches(self, &mut spare);
            self.evict(&mut spare);
            image.restore_entities(self, &spare);
            image.reshape(self, &mut spare);
            if self.is_versioned() {
                self.cover_with_versions();
            }
            image.restore_rows(self, &spare);
            image.fill_columns(self, &spare);
            spare.incoming.iter_mut().for_each(Pile::forget);
            // An id that the image has only reserved is alive afterwards, so it keeps its transient values.
            self.spawn_reserved();
            self.return_transient(&mut spare, image.taken.is_some());
            image.restore_links(self, &mut spare);
            image.restore_records(self, &spare);
            commit.end();
            *replaced = true;

            let unfinished = Unfinished(self);
            image.clone_in_place(unfinished.0, &spare);
            core::mem::forget(unfinished);
        }
        spare.clear();
        self.spare = Some(spare);
    }
}

impl Image {
    /// The slots get the locations that they had, which `restore_rows` corrects where a table has another id.
    fn restore_entities(&self, store: &mut Store, spare: &Spare) {
        store.lineage = self.lineage;
        let entities = &mut store.entities;
        entities.take_reserved();
        spare.slots.copy(&spare.changed_slots, (&mut entities.slots, &mut entities.free), (&self.slots, &self.free));
        (entities.alive, entities.fresh, entities.external) = (self.alive, self.fresh, self.external);
        (0..self.reserved).for_each(|_| _ = entities.reserve());
    }

    /// # Safety
    /// `reshape` must just have run. The caller fills the cells.
    unsafe fn restore_rows(&self, store: &mut Store, spare: &Spare) {
        let table_at = |position: usize| spare.tables[position].expect("`reshape` has made every table");
        for &position in &spare.refilled {
            let (table, rows) = (table_at(position), self.entities(position));
            let capacity = store.tables.shape(table).capacity;
            if rows.len() > capacity {
                // Not by doubling, which could outgrow the address space where these rows have fitted.
                store.shed_vacant(table);
                store.set_capacity(table, rows.len());
            } else if rows.len() < capacity {
                store.tables.disturb(table);
            }
            // SAFETY: the table's list of entities has room for these rows, and the caller fills their cells.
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
    /// The store must have the image's relations, and its columns the image's lists.
    unsafe fn restore_links(&self, store: &mut Store, spare: &mut Spare) {
        let restore = |topology: &mut Topology, saved: &SavedRelation| {
            if !saved.version.is(topology.version.get()) {
                // SAFETY: passed on from the caller, and a relation that has values has just been given the image's.
                unsafe { topology.copy_from(&saved.topology) };
                topology.version.set(saved.version);
            }
        };
        for &relation in &spare.relinked {
            let record = &mut store.relations[relation];
            core::mem::swap(&mut record.pool, &mut spare.pools[relation.index()]);
            // SAFETY: the new pool is empty, and no cell holds a list, unless the image has links to copy below.
            unsafe { record.topology.clear() };
            record.topology.version.set(Version::NONE);
        }
        for saved in &self.relations {
            let Some(relation) = saved.entity.map(|entity| store.relations.by_entity[&entity]) else { continue };
            restore(&mut store.relations[relation].topology, saved);
        }
        restore(&mut store.relations.memberships, &self.memberships);
    }

    fn restore_records(&self, store: &mut Store, spare: &Spare) {
        copy_bits(&mut store.records.needs_cleanup, &self.needs_cleanup);
        for (saved, &component) in self.components.iter().zip(&spare.ids).filter(|(saved, _)| saved.entity.is_some()) {
            let record = &mut store.records[component];
            // A transient resource may not be what the image has.
            record.version.set(if record.transient { Version::NONE } else { saved.version });
        }
    }
}
