//! Gives a store the run-time ids and the ordinary tables of an image, in its order.
//!
//! The ids of run-time components are used again, so an image's are matched to the store's by what they stand for.
//! This runs between the old values leaving and the new ones arriving: no cell holds a value but those of transient
//! resources, and no user code runs.

#![allow(unsafe_code)]

use super::{Edition, Image, SavedComponent, spare::Spare};
use crate::base::ids::{ComponentId, TableId};
use crate::base::{handle::Entity, hash::Set};
use crate::store::record::Role;
use crate::store::{Store, tables::Flags};
use alloc::vec::Vec;

fn is_run_time(entity: Option<Entity>) -> bool {
    entity.is_some_and(|entity| !entity.is_type())
}

impl Image {
    /// Leaves the store's id of each component in `spare.ids`.
    ///
    /// # Safety
    /// `evict` has just run, and the caller goes on to restore the image.
    pub(super) unsafe fn reshape(&self, store: &mut Store, spare: &mut Spare) {
        if self.match_ids(store, &mut spare.ids) && self.has_same_tables(store, spare) {
            return;
        }
        self.replace_ids(store, &mut spare.ids);
        self.replace_tables(store, spare);
    }

    /// The store's component that means what one of the image's did.
    fn find_component(&self, store: &Store, position: usize) -> Option<ComponentId> {
        let SavedComponent { role, entity, .. } = &self.components[position];
        if let Role::Links(relation, side) = *role {
            let relation = *store.relations.by_entity.get(&self.relations[relation.index()].entity?)?;
            let (record, saved) = (&store.relations[relation], self.values[position].descriptor());
            let component = record.column(side);
            return (store.registry[component].descriptor.identity() == saved.identity()).then_some(component);
        }
        let component = *store.registry.by_entity.get(&(*entity)?)?;
        let record = &store.registry[component];
        let same_role = match (role, &record.role) {
            (Role::Type, Role::Type) | (Role::Tag, Role::Tag) => true,
            (Role::Key(then), Role::Key(now)) => then == now,
            _ => false,
        };
        (same_role && record.descriptor.identity() == self.values[position].descriptor().identity())
            .then_some(component)
    }

    /// Fills `ids`, and says whether the store has all of the image's ids and no other run-time ones.
    fn match_ids(&self, store: &Store, ids: &mut Vec<ComponentId>) -> bool {
        let (mut complete, mut run_time) = (true, 0);
        ids.clear();
        for (position, &SavedComponent { entity, .. }) in self.components.iter().enumerate() {
            let found = self.find_component(store, position);
            complete &= found.is_some() == entity.is_some();
            run_time += usize::from(is_run_time(entity));
            ids.push(found.unwrap_or(ComponentId::UNKNOWN));
        }
        complete && run_time == store.registry.records.iter().filter(|r| is_run_time(r.entity)).count()
    }

    /// Retires the run-time ids that the image lacks, and makes those that the store does.
    fn replace_ids(&self, store: &mut Store, ids: &mut Vec<ComponentId>) {
        let wanted: Set<_> = ids.iter().map(|component| component.index()).collect();
        for position in (0..store.registry.records.len()).filter(|position| !wanted.contains(position)) {
            if let Some(entity) = store.registry.records[position].entity.filter(|entity| !entity.is_type()) {
                store.retire(entity);
            }
        }
        for (position, SavedComponent { role, entity, .. }) in self.components.iter().enumerate() {
            let Some(entity) = entity.filter(|_| self.find_component(store, position).is_none()) else { continue };
            match role {
                Role::Links(..) => _ = store.relation_for(entity),
                Role::Tag | Role::Key { .. } => {
                    store.registry.add_for(entity, *self.values[position].descriptor(), role.clone());
                }
                Role::Type | Role::Hidden => unreachable!("a store keeps the record of every type that it has met"),
            }
        }
        let matched = self.match_ids(store, ids);
        assert!(matched, "the store now has the image's ids");
    }

    /// The signature of one of the image's tables, in the store's ids.
    fn signature<'a>(&self, position: usize, spare: &'a mut Spare) -> &'a [ComponentId] {
        let start = position.checked_sub(1).map_or(0, |previous| self.tables[previous].1);
        let saved = &self.signatures[start..self.tables[position].1];
        spare.signature.clear();
        spare.signature.extend(saved.iter().map(|component| spare.ids[component.index()]));
        spare.signature.sort_unstable();
        &spare.signature
    }

    fn has_same_tables(&self, store: &Store, spare: &mut Spare) -> bool {
        if self.edition == Edition::of(store) {
            return true;
        }
        let mut tables = store.tables.ordinary().map(|table| store.tables.signature(table));
        (0..self.tables.len()).all(|position| tables.next() == Some(self.signature(position, spare)))
            && tables.next().is_none()
    }

    /// Keeps the image's first tables, with their memory, for as long as the store has them in that order. It drops
    /// all other ordinary ones, which starts a new epoch, and makes the rest anew.
    fn replace_tables(&self, store: &mut Store, spare: &mut Spare) {
        let mut kept: Vec<TableId> = Vec::new();
        while kept.len() < self.tables.len()
            && let Some(table) = store.tables.find(self.signature(kept.len(), spare))
            && kept.last().is_none_or(|&last| last < table)
        {
            kept.push(table);
        }
        store.renumber(false, |store, table| {
            kept.binary_search(&table).is_ok()
                || (store.tables.flags(table).any(Flags::TYPES) && store.tables.len(table) > 0)
        });
        for position in kept.len()..self.tables.len() {
            store.table_for(self.signature(position, spare));
        }
    }
}
