//! Fills an image. It names its store only once it is complete, so a panic cannot leave half of one to restore.

#![allow(unsafe_code)]

use super::{Edition, Held, Image, SavedComponent, SavedRelation};
use crate::base::ids::{ComponentId, Row};
use crate::base::{copy_into, word::WORD};
use crate::column::{pile::Pile, pool::Pool};
use crate::entity::type_entity;
use crate::store::Store;
use crate::store::record::Side;
use crate::store::relations::Topology;

impl Image {
    /// Panics if a value that it would hold cannot be cloned.
    pub(crate) fn capture(&mut self, store: &Store) {
        self.store = None;
        self.values.iter_mut().for_each(Pile::clear);
        self.relations.iter_mut().for_each(|relation| relation.pool.clear());

        self.capture_tables(store);
        self.capture_components(store);
        self.capture_types(store);
        self.capture_columns(store);
        self.capture_links(store);
        self.store = Some(store.id);
    }

    fn capture_tables(&mut self, store: &Store) {
        let Store { entities, tables, .. } = store;
        copy_into(&mut self.slots, &entities.slots);
        copy_into(&mut self.free, &entities.free);
        (self.alive, self.fresh, self.reserved) = (entities.alive, entities.fresh, entities.reserved());
        self.external = entities.external;

        if self.edition != Edition::of(store) {
            self.edition = Edition::default();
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
            let is_kept = |&component: &ComponentId| {
                component != ComponentId::TYPE_MARK && !store.registry[component].is_transient_on(entity)
            };
            for component in store.components(entity).filter(is_kept) {
                let pile = &mut self.values[component.index()];
                self.held.push(Held { entity, component, position: pile.len() });
                self.components[component.index()].held += 1;
                // SAFETY: the cell holds a value, and `capture_components` has made this the pile of its type.
                unsafe { pile.push_clones(store.cell(entity, component).expect("it is held"), 1) };
            }
        }
    }

    fn capture_columns(&mut self, store: &Store) {
        self.maybes.clear();
        self.presence.clear();
        for (component, (record, pile)) in store.registry.records.iter().zip(&mut self.values).enumerate() {
            let descriptor = &record.descriptor;
            if descriptor.bitwise && descriptor.layout.size() == 0 && !descriptor.storage.maybe {
                continue;
            }
            for (column, table) in record.imaged_columns(&store.tables) {
                let len = store.tables.len(table);
                if let Some(presence) = record.presence.get(column.index()) {
                    self.maybes
                        .push((ComponentId::new(component), self.tables.partition_point(|saved| saved.0 < table)));
                    self.presence.extend_from_slice(&presence.words()[..len.div_ceil(WORD)]);
                }
                // SAFETY: a run is within the column, and holds values of the pile's type unless they are bitwise.
                // Nobody writes them while the store is borrowed like this.
                record.for_each_copied_run(column, len, |first, count| unsafe {
                    pile.push_clones(record.cell(column, Row::new(first)), count);
                });
            }
        }
    }

    fn capture_links(&mut self, store: &Store) {
        // SAFETY: it is no store's.
        unsafe { self.memberships.copy_from(&store.relations.memberships) };
        self.relations.truncate(store.relations.records.len());
        for (position, record) in store.relations.records.iter().enumerate() {
            if position == self.relations.len() {
                let pool = Pool::new(record.pool.descriptor());
                self.relations.push(SavedRelation { entity: None, topology: Topology::default(), pool });
            }
            let saved = &mut self.relations[position];
            saved.entity = store.registry[record.column(Side::Out)].entity;
            // SAFETY: it is no store's.
            unsafe { saved.topology.copy_from(&record.topology) };
            saved.pool.clone_from(&record.pool);
        }
    }
}
