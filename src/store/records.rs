//! Registers components, and finds a component's record from a Rust type or from the entity that stands for it.
//!
//! The record of a Rust type is never freed. The record of a run-time id is freed for reuse once no living table has
//! it. Only `compact` shortens the array, by dropping free records, and it starts a new epoch. So any id that is in
//! use, or was given out in this epoch, is in bounds.

#![allow(unsafe_code)]

use super::Store;
use super::compact::trim_free_tail;
use super::record::{Record, Role, Side};
use super::tables::{Flags, Tables};
use crate::base::commit::Commit;
use crate::base::ids::ComponentId;
use crate::base::{handle::Entity, hash::Map, type_map::TypeMap, vec_bytes};
use crate::column::presence::Presence;
use crate::component::descriptor::Descriptor;
use crate::component::traits::Component;
use alloc::{sync::Arc, vec, vec::Vec};
use bitvec::vec::BitVec;
use core::any::TypeId;
use core::ops::{Index, IndexMut};

/// A record's id, and its byte offset in `Records::all`. The offset saves every typed call a multiplication.
#[derive(Clone, Copy, Default)]
pub(super) struct RecordAddress(ComponentId, usize);

pub struct Records {
    pub(crate) all: Vec<Record>,
    pub(super) by_type: TypeMap<RecordAddress>,
    pub(crate) by_entity: Map<Entity, ComponentId>,
    /// For each name, the entities of the run-time components that have it.
    pub(crate) by_name: Map<Arc<str>, Vec<Entity>>,
    pub(crate) free: Vec<ComponentId>,
    /// By entity index: whether something outside the entity's row must be cleaned up when it is despawned.
    pub(crate) needs_cleanup: BitVec,
}

impl Records {
    pub(super) fn new() -> Records {
        Records {
            all: vec![Record::hidden(), Record::hidden()],
            by_type: TypeMap::default(),
            by_entity: Map::default(),
            by_name: Map::default(),
            free: Vec::new(),
            needs_cleanup: BitVec::new(),
        }
    }

    /// The component that is registered under `type_id`, or `UNKNOWN`.
    #[inline(always)]
    pub(crate) fn id_of(&self, type_id: TypeId) -> ComponentId {
        self.by_type.get(type_id).0
    }

    /// The record that is registered under `type_id`, or else a placeholder without columns.
    #[inline(always)]
    pub(crate) fn of(&self, type_id: TypeId) -> &Record {
        // SAFETY: the map holds only the offsets of Rust types' records, which are never removed. Its default is 0, the
        // offset of the placeholder.
        unsafe { &*self.all.as_ptr().byte_add(self.by_type.get(type_id).1) }
    }

    #[inline(always)]
    pub(super) fn of_mut(&mut self, type_id: TypeId) -> &mut Record {
        // SAFETY: as in `of`.
        unsafe { &mut *self.all.as_mut_ptr().byte_add(self.by_type.get(type_id).1) }
    }

    /// # Safety
    /// `component` must be in use in this store, or have been in use in this epoch.
    #[inline(always)]
    pub(crate) unsafe fn get(&self, component: ComponentId) -> &Record {
        debug_assert!(component.index() < self.all.len());
        // SAFETY: such an id is in bounds, since only a new epoch shortens the array.
        unsafe { self.all.get_unchecked(component.index()) }
    }

    /// # Safety
    /// As for `get`.
    #[inline(always)]
    pub(super) unsafe fn get_mut(&mut self, component: ComponentId) -> &mut Record {
        debug_assert!(component.index() < self.all.len());
        // SAFETY: as in `get`.
        unsafe { self.all.get_unchecked_mut(component.index()) }
    }

    /// Adds a record, without entering it in `by_type` or `by_entity`.
    pub(super) fn add(&mut self, record: Record) -> ComponentId {
        if let Some(component) = self.free.pop() {
            self[component] = record;
            return component;
        }
        let component = ComponentId::new(self.all.len());
        self.all.push(record);
        component
    }

    /// Adds the record of a tag or a run-time component whose id is `entity`. The entity must be alive. Panics if it is
    /// a type entity, or already has a record.
    pub(super) fn add_for(&mut self, entity: Entity, descriptor: Descriptor, role: Role) -> ComponentId {
        assert!(!entity.is_type() && !self.by_entity.contains_key(&entity));
        let commit = Commit::begin();
        if let Role::Key(definition) = &role {
            self.by_name.entry(definition.name.clone()).or_default().push(entity);
        }
        let component = self.add(Record::new(descriptor, role, Some(entity)));
        self.by_entity.insert(entity, component);
        self.mark_for_cleanup(entity);
        commit.end();
        component
    }

    /// Frees the record of a run-time id.
    ///
    /// # Safety
    /// Only dead tables may have the component, and no bundle may name it.
    pub(super) unsafe fn release(&mut self, component: ComponentId) {
        let record = core::mem::replace(&mut self[component], Record::hidden());
        if let (Role::Tag | Role::Key { .. }, Some(entity)) = (&record.role, record.entity) {
            self.by_entity.remove(&entity);
        }
        if let Some(name) = record.role.name()
            && let Some(entities) = self.by_name.get_mut(name)
        {
            entities.retain(|&entity| Some(entity) != record.entity);
            if entities.is_empty() {
                self.by_name.remove(name);
            }
        }
        self.free.push(component);
    }

    /// Sets the entity's `needs_cleanup` bit, which makes its despawn take the slow path.
    pub(super) fn mark_for_cleanup(&mut self, entity: Entity) {
        if !entity.is_type() {
            let index = entity.index() as usize;
            self.needs_cleanup.resize(self.needs_cleanup.len().max(index + 1), false);
            self.needs_cleanup.set(index, true);
        }
    }

    #[inline(always)]
    pub(crate) fn needs_cleanup(&self, entity: Entity) -> bool {
        self.needs_cleanup.get(entity.index() as usize).is_some_and(|marked| *marked)
    }

    pub(super) fn shrink_to_fit(&mut self) {
        trim_free_tail(&mut self.all, &mut self.free, ComponentId::index);
        self.by_entity.shrink_to_fit();
        self.by_name.shrink_to_fit();
        self.needs_cleanup.truncate(self.needs_cleanup.last_one().map_or(0, |last| last + 1));
        self.needs_cleanup.shrink_to_fit();
    }

    pub(super) fn bytes(&self, tables: &Tables) -> usize {
        let maps = self.by_type.bytes() + self.by_entity.allocation_size() + self.by_name.allocation_size();
        let columns: usize = self.all.iter().map(|record| record.bytes(tables)).sum();
        maps + columns + vec_bytes(&self.all) + vec_bytes(&self.free) + self.needs_cleanup.capacity() / 8
    }
}

impl Index<ComponentId> for Records {
    type Output = Record;

    #[inline(always)]
    fn index(&self, component: ComponentId) -> &Record {
        &self.all[component.index()]
    }
}

impl IndexMut<ComponentId> for Records {
    #[inline(always)]
    fn index_mut(&mut self, component: ComponentId) -> &mut Record {
        &mut self.all[component.index()]
    }
}

impl Store {
    #[inline]
    pub(crate) fn register<T: Component>(&mut self) -> ComponentId {
        match self.records.id_of(TypeId::of::<T>()) {
            ComponentId::UNKNOWN => self.register_type(Descriptor::of::<T>()),
            known => known,
        }
    }

    /// The non-generic part of `register`. Panics unless the descriptor came from `Descriptor::of`.
    #[cold]
    pub(crate) fn register_type(&mut self, descriptor: Descriptor) -> ComponentId {
        assert!(descriptor.of_component.is_some());
        // SAFETY: the descriptor is that of the component type `value_type`, as the assertion shows.
        unsafe { self.register_under(descriptor.value_type, descriptor, Role::Type) }
    }

    /// Finds or adds the record for `type_id`, and the entity that stands for the type.
    ///
    /// # Safety
    /// The descriptor and the role must be those that typed code expects under this type id.
    pub(super) unsafe fn register_under(&mut self, type_id: TypeId, descriptor: Descriptor, role: Role) -> ComponentId {
        let known = self.records.id_of(type_id);
        if known != ComponentId::UNKNOWN {
            return known;
        }
        let requirements = descriptor.requirements();
        // Check the required types now too: they may first be registered in the middle of a change.
        for checked in requirements.iter().map(|required| required.descriptor()).chain([&descriptor]) {
            assert!(
                !checked.transient || checked.requirements().is_empty(),
                "the transient component `{}` requires others, so having it would change an entity's table; \
                 remove its `requires`",
                checked.name
            );
        }

        let commit = Commit::begin();
        let entity = self.spawn_type_entity();
        let mut record = Record::new(descriptor, role, Some(entity));
        record.has_requirements = !requirements.is_empty();
        record.refresh_flags();
        let component = self.records.add(record);
        self.indexed.extend(self.records[component].is_indexed().then_some(component));
        self.records.by_type.insert(type_id, RecordAddress(component, component.index() * size_of::<Record>()));
        self.records.by_entity.insert(entity, component);
        commit.end();
        component
    }

    /// The component that an entity stands for. If there is none, the entity is registered as a tag.
    pub(crate) fn component_for(&mut self, entity: Entity) -> ComponentId {
        let known = self.records.by_entity.get(&entity).copied();
        known.unwrap_or_else(|| self.records.add_for(entity, Descriptor::of_tag(), Role::Tag))
    }

    /// Sets whether snapshots and saves leave a type's resource alone.
    pub(crate) fn set_transient(&mut self, component: ComponentId, transient: bool) {
        let record = &mut self.records[component];
        if core::mem::replace(&mut record.transient, transient) != transient {
            record.version.invalidate();
        }
    }

    /// Makes `despawn_plain` refuse an entity, because code outside the store has to clean up after it.
    pub(crate) fn mark_for_cleanup(&mut self, entity: Entity) {
        self.records.mark_for_cleanup(entity);
    }

    /// Clears `needs_cleanup`, and marks again only the entities that the store itself has to clean up after.
    pub(crate) fn rebuild_cleanup_marks(&mut self) {
        self.records.needs_cleanup.fill(false);
        for side in [Side::Out, Side::In] {
            for owner in self.relations.memberships.owners(side) {
                self.records.mark_for_cleanup(owner);
            }
        }
        for position in 0..self.records.all.len() {
            if let Some(entity) = self.records.all[position].entity {
                self.records.mark_for_cleanup(entity);
            }
        }
    }

    /// Sets whether a component has hooks, and updates the flags that tables, groups and bundles derive from that.
    pub(crate) fn set_hooked(&mut self, component: ComponentId, hooked: bool) {
        let record = &mut self.records[component];
        if core::mem::replace(&mut record.hooked, hooked) == hooked {
            return;
        }
        record.refresh_flags();
        let (records, record) = (&self.records, &self.records[component]);
        for (column, table) in record.columns() {
            if let Some(lane) = record.presence.get(column.index()).map(Presence::lane) {
                self.tables.group_of(table, component, lane).update_summaries(lane, record);
            } else {
                let table = &mut self.tables.list[table.index()];
                table.flags.set(Flags::HOOKED, table.signature.iter().any(|&component| records[component].hooked));
            }
        }
        // A tag or a key is in no bundle but its own.
        let bundles = match (&record.role, record.single_bundle) {
            (Role::Tag | Role::Key(_), Some(single_bundle)) => single_bundle.index()..single_bundle.index() + 1,
            (Role::Tag | Role::Key(_), None) => 0..0,
            _ => 0..self.edges.bundles.len(),
        };
        for bundle in &mut self.edges.bundles[bundles] {
            bundle.hooked = bundle.has_hooks(records);
        }
        // A link's hooks run when either end is despawned, so the target's side needs the flag too.
        if let Role::Links(relation, Side::Out) = record.role {
            self.set_hooked(self.relations[relation].column(Side::In), hooked);
        }
    }
}
