//! Fills a second store beside the one in use, row by row, so that a load can fail without a trace.
//!
//! The second store is valid after every call. A slot that no row has claimed yet is retired.

#![allow(unsafe_code)]

use super::Store;
use super::edges::Edge;
use super::record::Record;
use super::staged::Staged;
use super::tables::Flags;
use crate::base::ids::{ComponentId, TableId};
use crate::base::{handle::Entity, tick::Tick};
use crate::component::descriptor::{Descriptor, MakeFn};
use crate::entity::{Entities, Location, Slot};
use core::{any::TypeId, mem, ptr::NonNull};

/// The values of a row that is not in its table yet.
pub(crate) struct NewRow<'s> {
    store: &'s mut Store,
    table: TableId,
    staged: Staged,
    /// How many of the table's columns have been given a value or passed over.
    passed: usize,
}

impl NewRow<'_> {
    /// Gives the row a value. Components come in the order of the signature, and only maybe ones may be left out.
    pub(crate) fn put<V: 'static>(&mut self, component: ComponentId, value: V) {
        assert!(self.pass_vacant(Some(component)), "the table has the component");
        let descriptor = &self.store.registry[component].descriptor;
        assert!(descriptor.value_type == TypeId::of::<V>());
        // SAFETY: the descriptor is the component's, and its type is `V`.
        unsafe { self.staged.push(component, descriptor, |cell| cell.cast().write(value)) };
    }

    /// Passes the columns before `until`, which must need no value, and then that one. Says whether it was there.
    fn pass_vacant(&mut self, until: Option<ComponentId>) -> bool {
        while let Some(&component) = self.store.tables.signature(self.table).get(self.passed) {
            self.passed += 1;
            if Some(component) == until {
                return true;
            }
            assert!(component == ComponentId::TYPE_MARK || self.store.registry[component].descriptor.maybe);
        }
        false
    }

    /// Adds the row, for an entity whose slot is retired, or for one that stands for a type and holds nothing.
    pub(crate) fn finish(mut self, entity: Entity) {
        self.pass_vacant(None);
        let store = self.store;
        let flags = store.tables.flags(self.table);
        assert!(!flags.any(Flags::DEAD) && flags.any(Flags::TYPES) == entity.is_type());
        if entity.is_type() {
            let at = store.entities.locate(entity).filter(|at| at.table == TableId::TYPES);
            // SAFETY: it is the entity's row, which has no value to drop, and the entity gets another just below.
            unsafe { store.discard(at.expect("the type's entity holds nothing")) };
        } else {
            assert!(store.entities.slots[entity.index() as usize].generation == 0);
        }
        let (_, at) = store.push_row(self.table, |entities, at| {
            if !entity.is_type() {
                entities.slots[entity.index() as usize].generation = entity.generation();
                entities.alive += 1;
            }
            entities.place(entity, at);
            entity
        });
        // SAFETY: the row is new. `put` has staged at most one value for each of its columns, and `pass_vacant` has
        // checked that the others need none.
        unsafe { store.unstage(self.staged, at) };
    }
}

impl Store {
    /// A store that can take this one's place: it has the same identity and types, the next tick, and nothing in them.
    pub(crate) fn emptied(&self) -> Store {
        let mut new = Store::new();
        (new.id, new.clock) = (self.id, Tick(self.clock.0 + 1));
        while new.entities.types.len() < self.entities.types.len() {
            new.push_row(TableId::TYPES, Entities::allocate_type);
        }
        let (registry, built_in) = (&mut new.registry, ComponentId::TYPE_MARK.index() + 1);
        registry.records.truncate(built_in);
        registry.by_type = self.registry.by_type.clone();
        registry.by_entity.extend(self.registry.by_entity.iter().filter(|(entity, _)| entity.is_type()));
        for old in &self.registry.records[built_in..] {
            if old.entity.is_some_and(Entity::is_type) {
                let record = registry.records.push_mut(Record::new(old.descriptor, old.role.clone(), old.entity));
                (record.guarded, record.hooked) = (old.guarded, old.hooked);
                (record.has_requirements, record.transient) = (old.has_requirements, old.transient);
            } else {
                registry.free.push(ComponentId::new(registry.records.len()));
                registry.records.push(Record::hidden());
            }
        }
        new
    }

    /// Gives a store without entities `count` slots. `upcoming` are the next ids to give out, all of different slots
    /// and none of a first generation. The other slots are retired.
    pub(crate) fn lay_out_slots(&mut self, count: usize, upcoming: &[Entity]) {
        let entities = &mut self.entities;
        assert!(entities.slots.is_empty() && count <= Entity::FIRST_TYPE as usize);
        entities.slots.resize(count, Slot::default());
        for entity in upcoming.iter().rev() {
            let slot = &mut entities.slots[entity.index() as usize];
            assert!(slot.generation == 0 && entity.generation() > 1);
            slot.generation = entity.generation() - 1;
            entities.free.push(entity.index());
        }
    }

    pub(crate) fn new_row(&mut self, table: TableId) -> NewRow<'_> {
        NewRow { staged: mem::take(&mut self.staged), store: self, table, passed: 0 }
    }

    /// Gives a living entity one of a type's `Requirements`, unless it has that.
    pub(crate) fn add_required(&mut self, entity: Entity, (descriptor, make): (Descriptor, MakeFn)) {
        let component = self.register_type(descriptor);
        if !self.has(entity, component) {
            // SAFETY: `Requirements` pairs each descriptor with a function that makes a value of its type.
            unsafe { self.add_made(entity, component, |cell| make(cell)) };
        }
    }

    /// Moves a resource, with its ticks, out of the store that this one was `emptied` from. No user code runs. Panics
    /// unless that store has the resource and this one does not.
    pub(crate) fn adopt_resource(&mut self, from: &mut Store, component: ComponentId) {
        let record = &from.registry[component];
        let (entity, descriptor) = (record.entity.expect("a type has an entity"), record.descriptor);
        assert!(from.has(entity, component) && !self.has(entity, component));
        assert!(descriptor.value_type == self.registry[component].descriptor.value_type);
        let old = from.entities.locate(entity).expect("a type's entity is never despawned");
        let without = from.table_keeping(old.table, |_, other| other != component);
        let record = &from.registry[component];
        // SAFETY: the old cell holds a value of the type that both records store, so it has ticks if the type is
        // tracked. It is the only value that the old row leaves behind, and is forgotten there, so it has one owner.
        unsafe {
            let column = record.column_in(old.table);
            let value = record.values.erased_cell(column, old.row);
            let new =
                self.add_made(entity, component, |to| to.copy_from_nonoverlapping(value, descriptor.layout.size()));
            let adopted = &mut self.registry[component];
            let new_column = adopted.column_in(new.table);
            let old_ticks = record.each_ticks();
            for (ticks, old_ticks) in adopted.each_ticks_mut().zip(old_ticks) {
                ticks.set(new_column, new.row, old_ticks.get(column, old.row));
            }
            from.relocate(entity, old, Edge::unplanned(without));
            from.doomed.forget_all();
        }
    }

    /// Gives a living entity one component, whatever that requires, and returns its new location.
    ///
    /// # Safety
    /// The entity lacks the component, and `make` writes one value of its type, or panics and leaves none.
    unsafe fn add_made(&mut self, entity: Entity, component: ComponentId, make: impl FnOnce(NonNull<u8>)) -> Location {
        let mut at = self.entities.locate(entity).expect("the caller has checked that the entity is alive");
        let mut signature = self.tables.signature(at.table).to_vec();
        if let Err(position) = signature.binary_search(&component) {
            signature.insert(position, component);
        }
        let (to, mut staged) = (self.table_for(&signature), mem::take(&mut self.staged));
        // SAFETY: the caller vouches for `make`. The move leaves no column behind, and the component's cell is vacant.
        unsafe {
            staged.push(component, &self.registry[component].descriptor, make);
            if to != at.table {
                at = self.relocate(entity, at, Edge::unplanned(to));
            }
            self.unstage(staged, at);
        }
        at
    }
}
