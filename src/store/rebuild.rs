//! Builds a new store: one with external ids, a clone, or a second store for a load to fill, so that a failed load
//! leaves the original untouched.
//!
//! The new store is valid after every call. Until a row claims a slot, that slot counts as retired.

use super::Store;
use super::{image::Image, record::Record};
use crate::base::handle::Entity;
use crate::base::ids::ComponentId;
use crate::entity::Slot;

impl Store {
    /// An empty store whose first `count` slots are external.
    pub(crate) fn with_external_ids(count: u32) -> Store {
        let mut store = Store::new();
        store.lay_out_slots(count as usize, core::iter::empty(), 1, count);
        store
    }

    /// An empty store that can replace this one. It has the same id and types, and its clock is one tick ahead.
    #[cfg(feature = "serde")]
    pub(crate) fn emptied(&self) -> Store {
        let mut new = self.with_same_types();
        new.id = self.id;
        new.clock.advance(self.clock.now().0 + 1);
        for (record, old) in new.records.all.iter_mut().zip(&self.records.all) {
            (record.hooked, record.transient) = (old.hooked && record.entity.is_some(), old.transient);
            record.refresh_flags();
        }
        new
    }

    /// A new store with everything that a snapshot of this one holds. Panics if a value cannot be cloned.
    pub(crate) fn duplicate(&self) -> Store {
        let mut image = Image::default();
        image.capture(self);
        let mut new = self.with_same_types();
        // An image can be restored into any store that has the same types under the same ids, so borrow this store's
        // id.
        let own_id = core::mem::replace(&mut new.id, self.id);
        new.restore(&image, &mut false);
        (new.id, new.restore_scratch) = (own_id, None);
        // Drop the image explicitly: if that panicked while returning, the new store would leak.
        drop(image);
        new
    }

    /// An empty store with the same Rust types registered, under the same component ids and entities.
    fn with_same_types(&self) -> Store {
        let mut new = Store::new();
        while new.entities.types.len() < self.entities.types.len() {
            new.spawn_type_entity();
        }
        let (records, built_in) = (&mut new.records, ComponentId::TYPE_MARK.index() + 1);
        records.all.truncate(built_in);
        records.by_type = self.records.by_type.clone();
        records.by_entity.extend(self.records.by_entity.iter().filter(|(entity, _)| entity.is_type()));
        for old in &self.records.all[built_in..] {
            if old.entity.is_some_and(Entity::is_type) {
                let record = records.all.push_mut(Record::new(old.descriptor, old.role.clone(), old.entity));
                (record.has_requirements, record.despawns_sources) = (old.has_requirements, old.despawns_sources);
                record.refresh_flags();
            } else {
                records.free.push(ComponentId::new(records.all.len()));
                records.all.push(Record::hidden());
            }
        }
        new.indexed.clone_from(&self.indexed);
        new.relations = self.relations.emptied();
        new
    }

    /// Sets up `count` slots in a store that has none.
    ///
    /// `upcoming` lists the next ids to give out. They must be in distinct slots that are not external, and have
    /// generations above 1. The first `external` slots are external, and the rest are retired. Slots added later start
    /// at the generation `fresh`.
    pub(crate) fn lay_out_slots(
        &mut self,
        count: usize,
        upcoming: impl Iterator<Item = Entity>,
        fresh: u32,
        external: u32,
    ) {
        let entities = &mut self.entities;
        assert!(entities.slots.is_empty() && count <= Entity::FIRST_TYPE as usize && fresh % 2 == 1);
        assert!(external as usize <= count);
        entities.slots.resize(count, Slot::default());
        for entity in upcoming {
            let slot = &mut entities.slots[entity.index() as usize];
            assert!(slot.generation == 0 && entity.generation() > 1 && entity.index() >= external);
            slot.generation = entity.generation() - 1;
            entities.free.push(entity.index());
        }
        entities.free.reverse();
        (entities.fresh, entities.external) = (fresh, external);
    }

    /// Finds or makes the table for the ordinary components among `components`, and reserves `rows` more rows in it.
    #[cfg(feature = "serde")]
    pub(crate) fn declare_table(&mut self, components: impl Iterator<Item = ComponentId>, rows: usize) {
        let mut signature: alloc::vec::Vec<_> =
            components.filter(|&c| !self.records[c].descriptor.storage.maybe).collect();
        assert!(signature.iter().all(|&component| self.records[component].is_nameable()));
        signature.sort_unstable();
        let table = self.table_for(&signature);
        self.make_room(table, rows);
    }
}
