//! Gives a world the run-time ids and the ordinary tables of a snapshot, in its order.
//!
//! The ids of run-time components are used again, so a snapshot's are matched to the world's by what they stand for.
//! This runs between the old values leaving and the new ones arriving: no cell holds a value but those of transient
//! resources, and no user code runs.

#![allow(unsafe_code)]

use super::{Edition, SavedComponent, Snapshot, is_transient, spare::Spare};
use crate::base::ids::{ComponentId, TableId};
use crate::base::{handle::Entity, hash::Set};
use crate::entity::{Location, type_entity};
use crate::links::Contents;
use crate::store::record::Role;
use crate::store::{Store, edges::Edge, tables::Flags};
use alloc::vec::Vec;

fn is_run_time(entity: Option<Entity>) -> bool {
    entity.is_some_and(|entity| !entity.is_type())
}

impl Snapshot {
    /// Leaves the world's id of each component in `spare.ids`. The ordinary tables have length 0.
    pub(super) fn reshape(&self, contents: &mut Contents, spare: &mut Spare) {
        if self.match_ids(contents, &mut spare.ids) && self.has_same_tables(&contents.store, spare) {
            return;
        }
        for entity in (0..contents.store.entities.types.len()).map(type_entity) {
            spare.signature.clear();
            // SAFETY: the entity's values have left, and it is given no new cell.
            unsafe { reseat(&mut contents.store, entity, &mut spare.signature) };
        }
        self.replace_ids(contents, &mut spare.ids);
        self.replace_tables(&mut contents.store, spare);
    }

    /// The world's component that means what one of the snapshot's did.
    fn find_component(&self, contents: &Contents, position: usize) -> Option<ComponentId> {
        let SavedComponent { role, entity, .. } = &self.components[position];
        if let Role::Links(relation, side) = *role {
            let relation = *contents.relations.by_entity.get(&self.relations[relation.index()].entity?)?;
            return Some(contents.relations[relation].column(side));
        }
        let component = *contents.store.registry.by_entity.get(&(*entity)?)?;
        let record = &contents.store.registry[component];
        let same_role = match (role, &record.role) {
            (Role::Type, Role::Type) | (Role::Tag, Role::Tag) => true,
            (Role::Key(then), Role::Key(now)) => then == now,
            _ => false,
        };
        (same_role && record.descriptor.value_type == self.values[position].descriptor().value_type)
            .then_some(component)
    }

    /// Fills `ids`, and says whether the world has all of the snapshot's ids and no other run-time ones.
    fn match_ids(&self, contents: &Contents, ids: &mut Vec<ComponentId>) -> bool {
        let (mut complete, mut run_time) = (true, 0);
        ids.clear();
        for (position, &SavedComponent { entity, .. }) in self.components.iter().enumerate() {
            let found = self.find_component(contents, position);
            complete &= found.is_some() == entity.is_some();
            run_time += usize::from(is_run_time(entity));
            ids.push(found.unwrap_or(ComponentId::UNKNOWN));
        }
        complete && run_time == contents.store.registry.records.iter().filter(|r| is_run_time(r.entity)).count()
    }

    /// Retires the run-time ids that the snapshot lacks, and makes those that the world does.
    fn replace_ids(&self, contents: &mut Contents, ids: &mut Vec<ComponentId>) {
        let wanted: Set<_> = ids.iter().map(|component| component.index()).collect();
        for position in (0..contents.store.registry.records.len()).filter(|position| !wanted.contains(position)) {
            if let Some(entity) = contents.store.registry.records[position].entity.filter(|entity| !entity.is_type()) {
                contents.retire(entity);
            }
        }
        for (position, SavedComponent { role, entity, .. }) in self.components.iter().enumerate() {
            let Some(entity) = entity.filter(|_| self.find_component(contents, position).is_none()) else { continue };
            match role {
                Role::Links(..) => _ = contents.relation_for(entity),
                Role::Tag | Role::Key { .. } => {
                    contents.store.registry.add_for(entity, *self.values[position].descriptor(), role.clone());
                }
                Role::Type | Role::Hidden => unreachable!("a world keeps the record of every type that it has met"),
            }
        }
        let matched = self.match_ids(contents, ids);
        assert!(matched, "the world now has the snapshot's ids");
    }

    /// The signature of one of the snapshot's tables, in the world's ids.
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

    /// Keeps the snapshot's first tables, with their memory, for as long as the world has them in that order. It drops
    /// all other ordinary ones, which starts a new epoch, and makes the rest anew.
    fn replace_tables(&self, store: &mut Store, spare: &mut Spare) {
        let mut kept: Vec<TableId> = Vec::new();
        while kept.len() < self.tables.len()
            && let Some(table) = store.tables.find(self.signature(kept.len(), spare))
            && kept.last().is_none_or(|&last| last < table)
        {
            kept.push(table);
        }
        store.renumber(|store, table| {
            kept.binary_search(&table).is_ok()
                || (store.tables.flags(table).any(Flags::TYPES) && store.tables.len(table) > 0)
        });
        for position in kept.len()..self.tables.len() {
            store.table_for(self.signature(position, spare));
        }
    }
}

/// Moves an entity that stands for a type to the table of `signature`, and of its transient resource if it has one.
///
/// # Safety
/// The entity's other values have been moved out. The caller writes a value and its ticks into each cell of `signature`,
/// before any other row of that table moves.
pub(super) unsafe fn reseat(store: &mut Store, entity: Entity, signature: &mut Vec<ComponentId>) -> Location {
    let at = store.entities.locate(entity).expect("a type's entity never dies");
    let old = store.tables.signature(at.table);
    signature.extend(old.iter().filter(|&&component| {
        component == ComponentId::TYPE_MARK
            || (is_transient(&store.registry[component], entity) && store.has(entity, component))
    }));
    signature.sort_unstable();
    if **signature == *old {
        return at;
    }
    let to = store.table_for(signature);
    // SAFETY: it is the entity's location, and `to` is another living table. What the move leaves behind was moved out
    // before, so it is forgotten.
    let at = unsafe { store.relocate(entity, at, Edge::unplanned(to)) };
    store.doomed.forget_all();
    at
}
