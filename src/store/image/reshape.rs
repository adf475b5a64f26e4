//! Gives a store the run-time ids and the ordinary tables of an image, in its order.
//!
//! The ids of run-time components are used again, so an image's are matched to the store's by what they stand for.
//! `reshape` runs between the old values leaving and the new ones arriving: the tables that go are empty, and no user
//! code runs.

use super::{Image, SavedComponent, spare::Spare};
use crate::base::ids::{ComponentId, TableId};
use crate::store::Store;
use crate::store::record::Role;
use alloc::vec::Vec;

impl Image {
    /// Leaves every one of the image's ids and tables matched in `spare`.
    ///
    /// # Safety
    /// `evict` must just have run. The caller goes on to restore the image.
    pub(super) unsafe fn reshape(&self, store: &mut Store, spare: &mut Spare) {
        if self.replace_ids(store, spare) {
            self.match_ids(store, spare);
            self.match_tables(store, spare);
        }
        let has_them =
            |store: &Store, spare: &Spare| store.tables.ordinary().map(Some).eq(spare.tables.iter().copied());
        if has_them(store, spare) {
            return;
        }
        for (position, span) in self.rows.spans().iter().enumerate() {
            if spare.tables[position].is_none() {
                spare.tables[position] = Some(store.table_for(self.translated_signature(span.key(), spare)));
            }
        }
        // Tombstones go too, or a table that is buried and made again in every frame would leave one each time.
        if !has_them(store, spare) || store.tables.living() < store.tables.count() {
            keep_in_order(store, &Vec::from_iter(spare.tables.iter().flatten().copied()));
        }
        self.match_tables(store, spare);
    }

    /// The store's component that means what one of the image's did.
    fn find_component(&self, store: &Store, position: usize) -> Option<ComponentId> {
        let SavedComponent { role, entity, values, .. } = &self.components[position];
        let is_it = |&component: &ComponentId| {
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
        same_id.map(|_| ComponentId::new(position)).filter(is_it).or_else(|| {
            match *role {
                Role::Links(relation, side) => {
                    let relation = store.relations.by_entity.get(&self.relations[relation.index()].entity?)?;
                    Some(store.relations[*relation].column(side))
                }
                _ => store.records.by_entity.get(&entity).copied(),
            }
            .filter(is_it)
        })
    }

    /// Fills `spare.ids` and `spare.positions`.
    pub(super) fn match_ids(&self, store: &Store, spare: &mut Spare) {
        spare.ids.clear();
        spare.positions.clear();
        spare.positions.resize(store.records.all.len(), None);
        for position in 0..self.components.len() {
            let found = self.find_component(store, position);
            found.inspect(|component| spare.positions[component.index()] = Some(position));
            spare.ids.push(found.unwrap_or(ComponentId::UNKNOWN));
        }
    }

    /// Retires the run-time ids that the image lacks, and makes those that the store does. Says whether there were any.
    fn replace_ids(&self, store: &mut Store, spare: &Spare) -> bool {
        let mut any = false;
        for (position, _) in spare.positions.iter().enumerate().filter(|(_, saved)| saved.is_none()) {
            let record = &store.records.all[position];
            let Some(entity) = record.entity.filter(|entity| !entity.is_type()) else { continue };
            match record.role {
                Role::Links(..) => store.delete_relation(entity),
                _ => store.delete_component(ComponentId::new(position)),
            }
            any = true;
        }
        for (saved, _) in self.components.iter().zip(&spare.ids).filter(|&(_, &id)| id == ComponentId::UNKNOWN) {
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

    /// The signature of one of the image's tables, in the store's ids. No table has one with `UNKNOWN` in it.
    pub(super) fn translated_signature<'a>(&self, table: TableId, spare: &'a mut Spare) -> &'a [ComponentId] {
        spare.signature.clear();
        spare.signature.extend(self.signature(table).iter().map(|component| spare.ids[component.index()]));
        spare.signature.sort_unstable();
        &spare.signature
    }
}

/// Drops the ordinary tables that are not listed, which must be empty, and puts the others in the order of the list,
/// which starts with the table without components. That starts a new epoch.
fn keep_in_order(store: &mut Store, tables: &[TableId]) {
    assert_eq!(tables.first(), Some(&TableId::EMPTY));
    let mut sorted = tables.to_vec();
    sorted.sort_unstable();
    let ranks =
        store.close_ranks(|store, table| !store.tables.is_ordinary(table) || sorted.binary_search(&table).is_ok());
    let mut new_ids = ranks.clone();
    tables.iter().zip(&sorted).for_each(|(table, place)| new_ids[table.index()] = ranks[place.index()]);
    // SAFETY: only ordinary tables exchange their ids, and the first of them keeps its own.
    unsafe { store.give_ids(&new_ids, false) };
}
