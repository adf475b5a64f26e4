//! Fills a snapshot. It names its world only once it is complete, so a panic cannot leave half of one to restore.

#![allow(unsafe_code)]

use super::pile::Pile;
use super::{Edition, Held, SavedComponent, SavedRelation, Snapshot};
use super::{copy_into, for_each_run, is_transient, ordinary_columns};
use crate::base::error::{Result, error};
use crate::base::ids::{ColumnId, ComponentId, RelationId, Row};
use crate::base::{handle::Entity, word::WORD};
use crate::entity::type_entity;
use crate::links::{Contents, payload};
use crate::persist::not_clone;
use crate::store::Store;
use crate::store::record::Side;

/// Fails if a value that a snapshot would hold cannot be cloned.
pub(super) fn expect_cloneable(contents: &Contents) -> Result<()> {
    let store = &contents.store;
    for (component, record) in store.registry.records.iter().enumerate() {
        if record.descriptor.clone.is_some() {
            continue;
        }
        let component = ComponentId::new(component);
        let types = record.tables.iter().filter(|&&table| !store.tables.is_ordinary(table));
        let mut types = types.flat_map(|&table| store.tables.rows(table)).copied();
        let holder = store.holders(component).next().map(|(entity, ..)| entity);
        match holder.or_else(|| types.find(|&entity| store.has(entity, component) && !is_transient(record, entity))) {
            Some(entity) if record.entity == Some(entity) => {
                return Err(error!(
                    NotClone,
                    "the resource `{record}` is not `Clone`; derive that, or leave the resource out of snapshots with \
                     `insert_transient_resource`"
                ));
            }
            Some(entity) => return Err(not_clone(entity, record)),
            None => {}
        }
    }
    for (position, record) in contents.relations.records.iter().enumerate() {
        let relation = RelationId::new(position);
        if !record.payload.can_clone()
            && let Some((source, _)) = contents.lists(relation, Side::Out).next()
        {
            return Err(not_clone(source, contents.face(relation)));
        }
    }
    Ok(())
}

/// The cells of the values that a snapshot takes from, and a restore replaces on, an entity that stands for a type.
pub(super) fn held_by(store: &Store, entity: Entity) -> impl Iterator<Item = (ComponentId, ColumnId, Row)> {
    let at = store.entities.locate(entity).expect("a type's entity never dies");
    store.tables.signature(at.table).iter().filter_map(move |&component| {
        let record = &store.registry[component];
        let column = record.column(at.table).filter(|_| store.has(entity, component))?;
        (component != ComponentId::TYPE_MARK && !is_transient(record, entity)).then_some((component, column, at.row))
    })
}

impl Snapshot {
    /// The contents have passed `expect_cloneable`.
    pub(super) fn capture(&mut self, contents: &Contents) {
        self.world = None;
        self.values.iter_mut().for_each(Pile::clear);
        self.relations.iter_mut().for_each(|relation| relation.payload.clear());

        self.capture_tables(&contents.store);
        self.capture_components(&contents.store);
        self.capture_types(&contents.store);
        self.capture_columns(&contents.store);
        self.capture_links(contents);
        self.world = Some(contents.store.id);
    }

    fn capture_tables(&mut self, store: &Store) {
        let Store { entities, tables, .. } = store;
        copy_into(&mut self.slots, &entities.slots);
        copy_into(&mut self.free, &entities.free);
        (self.alive, self.reserved) = (entities.alive, entities.reserved());

        if self.edition != Edition::of(store) {
            self.tables.clear();
            self.signatures.clear();
            for table in tables.ordinary() {
                self.signatures.extend_from_slice(tables.signature(table));
                self.tables.push((table, self.signatures.len()));
            }
            self.edition = Edition::of(store);
        }
        self.lens.clear();
        self.lens.extend(self.tables.iter().map(|(table, _)| tables.lens[table.index()]));
        self.rows.clear();
        self.rows.reserve(entities.alive);
        self.tables.iter().for_each(|&(table, _)| self.rows.extend_from_slice(tables.rows(table)));
    }

    fn capture_components(&mut self, store: &Store) {
        self.components.clear();
        self.values.truncate(store.registry.records.len());
        for (position, record) in store.registry.records.iter().enumerate() {
            self.components.push(SavedComponent { role: record.role.clone(), entity: record.entity, held: 0 });
            Pile::at(&mut self.values, position, &record.descriptor);
        }
    }

    fn capture_types(&mut self, store: &Store) {
        self.held.clear();
        for entity in (0..store.entities.types.len()).map(type_entity) {
            for (component, column, row) in held_by(store, entity) {
                let pile = &mut self.values[component.index()];
                self.held.push(Held { entity, component, position: pile.len() });
                self.components[component.index()].held += 1;
                // SAFETY: the cell holds a value, and `capture_components` has made this the pile of its type.
                unsafe { pile.push_clones(store.registry[component].values.erased_cell(column, row), 1) };
            }
        }
    }

    fn capture_columns(&mut self, store: &Store) {
        self.presence.clear();
        for (record, pile) in store.registry.records.iter().zip(&mut self.values) {
            let descriptor = &record.descriptor;
            if descriptor.bitwise && descriptor.layout.size() == 0 && !descriptor.maybe {
                continue;
            }
            for (column, table) in ordinary_columns(&record.tables, &store.tables) {
                let len = store.tables.len(table);
                if descriptor.maybe {
                    self.presence.extend_from_slice(&record.presence[column.index()].words()[..len.div_ceil(WORD)]);
                }
                // SAFETY: a run is within the column, and holds values of the pile's type unless they are bitwise.
                // Nobody writes them while the store is borrowed like this.
                for_each_run(record, column, len, |first, count| unsafe {
                    pile.push_clones(record.values.erased_cell(column, Row::new(first)), count);
                });
            }
        }
    }

    fn capture_links(&mut self, contents: &Contents) {
        self.relations.truncate(contents.relations.records.len());
        for (position, record) in contents.relations.records.iter().enumerate() {
            if position == self.relations.len() {
                let (entity, rings, free, index) = Default::default();
                self.relations.push(SavedRelation { entity, rings, free, index, payload: record.payload.empty() });
            }
            let saved = &mut self.relations[position];
            saved.entity = contents.store.registry[record.column(Side::Out)].entity;
            saved.rings.iter_mut().zip(&record.rings).for_each(|(to, from)| copy_into(to, &from.0));
            copy_into(&mut saved.free, &record.free);
            saved.index.clear();
            saved.index.extend(record.index.iter().map(|(&ends, &link)| (ends, link)));
            payload::fit(&mut saved.payload, &*record.payload);
            record.payload.clone_to(&mut *saved.payload);
        }
    }
}
