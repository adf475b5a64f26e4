//! Gives a store the run-time ids and the ordinary tables of an image, in the image's order.
//!
//! The `ComponentId` of a deleted run-time component is reused, so an image's components are matched to the store's by
//! the entity that each stands for. `reshape` runs after the old values have left and before the new ones arrive: the
//! tables that it removes are empty, and no user code runs.

use super::{Image, SavedComponent, scratch::Scratch};
use crate::base::ids::{ComponentId, TableId};
use crate::store::Store;
use crate::store::record::Role;
use alloc::vec::Vec;

impl Image {
    /// Afterwards, `scratch` maps every one of the image's ids and tables to one of the store's.
    ///
    /// # Safety
    /// `evict` must have run, and no row may have been added since. The caller must go on to complete the restore.
    pub(super) unsafe fn reshape(&self, store: &mut Store, scratch: &mut Scratch) {
        if self.replace_ids(store, scratch) {
            self.match_ids(store, scratch);
            self.match_tables(store, scratch);
        }
        let has_same_tables =
            |store: &Store, scratch: &Scratch| store.tables.ordinary().map(Some).eq(scratch.tables.iter().copied());
        if has_same_tables(store, scratch) {
            return;
        }
        for (position, span) in self.rows.spans().iter().enumerate() {
            if scratch.tables[position].is_none() {
                scratch.tables[position] = Some(store.table_for(self.translated_signature(span.key(), scratch)));
            }
        }
        // Remove tombstones too. Otherwise a table that dies and is made again in every frame would leave one each
        // time.
        if !has_same_tables(store, scratch) || store.tables.living() < store.tables.count() {
            keep_in_order(store, &Vec::from_iter(scratch.tables.iter().flatten().copied()));
        }
        self.match_tables(store, scratch);
    }

    /// The store's component that corresponds to the image's component at `position`, if there is one.
    fn find_component(&self, store: &Store, position: usize) -> Option<ComponentId> {
        let SavedComponent { role, entity, values, .. } = &self.components[position];
        let corresponds = |&component: &ComponentId| {
            let record = &store.records[component];
            let same_role = match (role, &record.role) {
                (Role::Type, Role::Type) | (Role::Tag, Role::Tag) => true,
                (Role::Key(then), Role::Key(now)) => then == now,
                (Role::Links(_, then), Role::Links(_, now)) => then == now,
                _ => false,
            };
            same_role && record.descriptor.is_stored_like(values.descriptor())
        };
        let entity = (*entity)?;
        let same_id = store.records.all.get(position).filter(|record| record.entity == Some(entity));
        same_id.map(|_| ComponentId::new(position)).filter(corresponds).or_else(|| {
            match *role {
                Role::Links(relation, side) => {
                    let relation = store.relations.by_entity.get(&self.relations[relation.index()].entity?)?;
                    Some(store.relations[*relation].column(side))
                }
                _ => store.records.by_entity.get(&entity).copied(),
            }
            .filter(corresponds)
        })
    }

    /// Fills `scratch.ids` and `scratch.positions`.
    pub(super) fn match_ids(&self, store: &Store, scratch: &mut Scratch) {
        scratch.ids.clear();
        scratch.positions.clear();
        scratch.positions.resize(store.records.all.len(), None);
        for position in 0..self.components.len() {
            let found = self.find_component(store, position);
            found.inspect(|component| scratch.positions[component.index()] = Some(position));
            scratch.ids.push(found.unwrap_or(ComponentId::UNKNOWN));
        }
    }

    /// Deletes the run-time ids that only the store has, and creates those that only the image has. Returns whether
    /// there were any.
    fn replace_ids(&self, store: &mut Store, scratch: &Scratch) -> bool {
        let mut any = false;
        for (position, _) in scratch.positions.iter().enumerate().filter(|(_, saved)| saved.is_none()) {
            let record = &store.records.all[position];
            let Some(entity) = record.entity.filter(|entity| !entity.is_type()) else { continue };
            match record.role {
                Role::Links(..) => store.delete_relation(entity),
                _ => store.delete_component(ComponentId::new(position)),
            }
            any = true;
        }
        for (saved, _) in self.components.iter().zip(&scratch.ids).filter(|&(_, &id)| id == ComponentId::UNKNOWN) {
            let Some(entity) = saved.entity else { continue };
            match saved.role {
                Role::Links(..) => _ = store.relation_for(entity),
                Role::Tag | Role::Key(_) => {
                    _ = store.records.add_for(entity, *saved.values.descriptor(), saved.role.clone())
                }
                Role::Type | Role::Hidden => unreachable!("a store keeps the record of every type that it has met"),
            }
            any = true;
        }
        any
    }

    /// The signature of one of the image's tables, in the store's ids. A component that the store lacks becomes
    /// `UNKNOWN`, so the signature then matches no table.
    pub(super) fn translated_signature<'a>(&self, table: TableId, scratch: &'a mut Scratch) -> &'a [ComponentId] {
        scratch.signature.clear();
        scratch.signature.extend(self.signature(table).iter().map(|component| scratch.ids[component.index()]));
        scratch.signature.sort_unstable();
        &scratch.signature
    }
}

/// Drops the ordinary tables that are not listed, and renumbers the rest in the order of the list, which starts a new
/// epoch. The dropped tables must be empty, and the list must start with `TableId::EMPTY`.
fn keep_in_order(store: &mut Store, tables: &[TableId]) {
    assert_eq!(tables.first(), Some(&TableId::EMPTY));
    let mut sorted = tables.to_vec();
    sorted.sort_unstable();
    let ranks =
        store.compacted_ids(|store, table| !store.tables.is_ordinary(table) || sorted.binary_search(&table).is_ok());
    let mut new_ids = ranks.clone();
    tables.iter().zip(&sorted).for_each(|(table, position)| new_ids[table.index()] = ranks[position.index()]);
    // SAFETY: only ordinary tables exchange ids, and the assertion ensures that `TableId::EMPTY` keeps its own.
    unsafe { store.renumber_to(&new_ids, false) };
}
