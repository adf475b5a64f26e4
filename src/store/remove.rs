//! Takes values out of rows: those of one entity, or of every holder of a run-time id.
//!
//! Every function completes its change before it drops a value.

#![allow(unsafe_code)]

use super::Store;
use super::edges::Edge;
use super::groups::each_lane;
use super::record::{Record, Role, Side};
use super::tables::Flags;
use crate::base::commit::Commit;
use crate::base::handle::Entity;
use crate::base::ids::{BundleId, ComponentId, Row, TableId};
use crate::component::{bundle::Sole, bundle::Unpacked, traits::Component};
use crate::entity::Location;
use core::{any::TypeId, marker::PhantomData};

impl Store {
    /// Removes `B` if it is one maybe component without hooks or a watch, and the entity is ordinary. Says whether so.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn remove_in_place<B: Unpacked>(&mut self, entity: Entity, _: PhantomData<B>) -> bool {
        let Some(Sole { key, maybe: true, pooled, .. }) = B::SOLE else { return false };
        let record = self.records.of_mut(key);
        let Some(at) = self.entities.locate_ordinary(entity) else { return false };
        // SAFETY: if the record has a column, it is that of the maybe component `B`, and has the row. With the bit
        // clear, nothing else owns the value.
        unsafe {
            if record.heeded {
                if record.hooked || record.watched {
                    return false;
                }
                record.find(at, true).inspect(|&column| record.invalidate(column));
            }
            if let Some(column) = record.column(at.table)
                && record.set_bit(column, at.row, false)
            {
                record.release(column, at.row, pooled).cast::<B>().drop_in_place();
            }
        }
        true
    }

    /// Removes those of the bundle's components that the entity has. Returns false if it is dead.
    #[inline]
    pub(crate) fn remove(&mut self, entity: Entity, bundle: BundleId) -> bool {
        let Some(at) = self.entities.locate(entity) else { return false };
        // SAFETY: it is the entity's location, and a bundle has no lists of links.
        unsafe {
            match *self.bundle(bundle).components {
                [component] if self.bundle(bundle).has_maybes => self.doom_maybe(component, entity, at),
                _ => self.detach(entity, at, bundle),
            }
        }
        self.doomed.drop_all();
        true
    }

    #[inline]
    pub(crate) fn take<T: Component>(&mut self, entity: Entity) -> Option<T> {
        let component = self.records.id_of(TypeId::of::<T>());
        let value = self.held::<T>(entity)?.cell();
        // SAFETY: the value is read out before its cell is given up, and is not dropped there. It is the only one that
        // the change dooms. If the change panics, which is before it begins, the copy is forgotten.
        unsafe {
            let value = core::mem::ManuallyDrop::new(value.read());
            let bundle = self.solo(component);
            self.detach(entity, self.entities.locate(entity)?, bundle);
            self.doomed.forget_all();
            Some(core::mem::ManuallyDrop::into_inner(value))
        }
    }

    /// Dooms the bundle's values in a row. The row moves only if one of them is ordinary.
    ///
    /// # Safety
    /// `at` is the entity's location.
    #[inline(never)]
    unsafe fn detach(&mut self, entity: Entity, at: Location, bundle: BundleId) {
        let (from, edge) = self.removal_edge(at.table, bundle);
        let at = Location { table: from, ..at };
        // SAFETY: it is still the entity's location. A bundle has no lists of links, and its edge adds no column.
        unsafe {
            if self.bundle(bundle).has_maybes {
                self.make_room_to_follow(at, edge);
                for position in 0..self.bundle(bundle).components.len() {
                    let component = self.bundle(bundle).components[position];
                    if self.records[component].descriptor.storage.maybe {
                        self.doom_maybe(component, entity, at);
                    }
                }
            }
            self.renew_if_enabled(at, edge.to);
            self.follow_inline(entity, at, edge);
        }
    }

    /// Lets a table that cannot grow panic before any value is doomed.
    #[inline]
    fn make_room_to_follow(&mut self, at: Location, edge: Edge) {
        let shape = self.tables.shape(edge.to);
        if edge.to != at.table && shape.len == shape.capacity {
            self.make_room(edge.to, 1);
        }
    }

    /// # Safety
    /// `at` is the entity's location, and the edge leads from its table to one with no ordinary column that it lacks. The
    /// caller drops the doomed values.
    #[inline(always)]
    unsafe fn shrink(&mut self, entity: Entity, at: Location, edge: Edge) {
        // SAFETY: passed on from the caller, so no cell is left vacant.
        unsafe {
            self.renew_if_enabled(at, edge.to);
            self.follow(entity, at, edge);
        }
    }

    /// Removes every component of an entity that `keep` rejects, in at most one move. Its links stay.
    pub(crate) fn retain(&mut self, entity: Entity, keep: impl Fn(ComponentId, &Record) -> bool) {
        // SAFETY: they are dropped at once.
        unsafe { self.narrow(entity, keep) };
        self.doomed.drop_all();
    }

    /// `retain`, but the values are left doomed.
    ///
    /// # Safety
    /// The caller drops or forgets the doomed values before the store is next changed.
    pub(super) unsafe fn narrow(&mut self, entity: Entity, keep: impl Fn(ComponentId, &Record) -> bool) {
        let Some(at) = self.entities.locate(entity) else { return };
        let keep = |component, record: &Record| !record.is_nameable() || keep(component, record);
        let mut signature = core::mem::take(&mut self.signature);
        signature.clear();
        signature.extend(self.tables.signature(at.table).iter().filter(|&&c| keep(c, &self.records[c])));
        let (from, to) = self.destination(at.table, &signature);
        self.signature = signature;
        // SAFETY: it is the entity's location, the new table has only columns that it holds, and lists are kept.
        unsafe { self.narrow_along(entity, Location { table: from, ..at }, Edge::unplanned(to), keep) };
    }

    /// # Safety
    /// As for `shrink`, and `keep` accepts every list of links.
    #[inline]
    unsafe fn narrow_along(
        &mut self,
        entity: Entity,
        at: Location,
        edge: Edge,
        keep: impl Fn(ComponentId, &Record) -> bool,
    ) {
        self.make_room_to_follow(at, edge);
        let commit = Commit::begin();
        // SAFETY: passed on from the caller.
        unsafe {
            for position in 0..self.tables.groups(at.table).len() {
                for lane in each_lane(self.tables.groups(at.table)[position].masks[at.row.index()]) {
                    let component = self.tables.groups(at.table)[position].member(lane);
                    if !keep(component, &self.records[component]) {
                        self.doom_maybe(component, entity, at);
                    }
                }
            }
            self.shrink(entity, at, edge);
        }
        commit.end();
    }

    /// Whether an entity holds anything that has hooks, or has sources that go with it.
    #[inline(always)]
    pub(crate) fn is_entangled(&self, entity: Entity) -> bool {
        // SAFETY: it is a living entity's location.
        self.entities.locate(entity).is_some_and(|at| unsafe { self.tables.is_entangled(at) })
    }

    /// Removes all of an entity's components and links out, if it is an ordinary one that holds nothing entangling. Says
    /// whether so.
    #[inline]
    pub(crate) fn strip_plain(&mut self, entity: Entity) -> bool {
        let Some(at) = self.entities.locate_ordinary(entity).filter(|_| !self.is_entangled(entity)) else {
            return false;
        };
        let edge = self.clearing_edge(at.table);
        if self.records.needs_cleanup(entity) {
            self.make_room_to_follow(at, edge);
            self.sever_mapped(entity, Side::Out);
        }
        // SAFETY: it is the entity's location, the edge leads to the table without ordinary columns, and lists are kept.
        unsafe {
            if self.tables.flags(at.table).any(Flags::MAYBE) {
                self.make_room_to_follow(at, edge);
                self.sever(entity, at, false);
                self.narrow_along(entity, at, edge, |_, record| !record.is_nameable());
            } else {
                self.shrink(entity, at, edge);
            }
        }
        self.doomed.drop_all();
        true
    }

    /// `destroy`, if the entity is alive and ordinary, holds nothing entangling, and is not noted. Says whether so.
    #[inline(never)]
    pub(crate) fn despawn_plain(&mut self, entity: Entity) -> bool {
        let Some(at) = self.entities.locate_ordinary(entity) else { return false };
        // SAFETY: it is a living entity's location.
        unsafe {
            if self.tables.get(at.table).0.flags.any(Flags::HOOKED | Flags::MAYBE) {
                self.prefetch_lists(at);
                if self.tables.is_entangled(at) {
                    return false;
                }
            }
            if self.records.needs_cleanup(entity) {
                return false;
            }
            self.despawn_at(entity, at);
        }
        true
    }

    /// Frees an ordinary entity, breaks its links and drops its values, if it is alive. If it is noted,
    /// `retire` must have come first.
    pub(crate) fn destroy(&mut self, entity: Entity) {
        if let Some(at) = self.entities.locate_ordinary(entity) {
            // SAFETY: it is the entity's location.
            unsafe { self.despawn_at(entity, at) };
        }
    }

    /// # Safety
    /// `at` is the location of this ordinary entity.
    #[inline(always)]
    unsafe fn despawn_at(&mut self, entity: Entity, at: Location) {
        let commit = Commit::begin();
        // SAFETY: passed on from the caller.
        unsafe { self.discard(entity, at) };
        self.entities.release(entity);
        commit.end();
        self.doomed.drop_all();
    }

    /// Cleans up after an ordinary entity that is noted: it may have served as a tag, a run-time component or a
    /// relation, or have links in such a relation.
    pub(crate) fn clean_up(&mut self, entity: Entity) {
        assert!(!entity.is_type());
        if let Some(&component) = self.records.by_entity.get(&entity) {
            self.delete_component(component);
        }
        [Side::Out, Side::In].into_iter().for_each(|side| self.sever_mapped(entity, side));
        self.delete_relation(entity);
        if let Some(mut noted) = self.records.needs_cleanup.get_mut(entity.index() as usize) {
            *noted = false;
        }
    }

    /// Takes a tag or a key off every holder, and frees its record.
    pub(super) fn delete_component(&mut self, component: ComponentId) {
        assert!(self.records[component].entity.is_some_and(|entity| !entity.is_type()));
        if self.records[component].descriptor.storage.maybe {
            self.shed_everywhere(component);
            return self.release_record(component);
        }
        for column in 0..self.records[component].tables.len() {
            let table = self.records[component].tables[column];
            if self.tables.len(table) > 0 {
                self.evacuate(table, component);
            }
        }
        // No user code runs from here on, so no edge is followed while the tables are half buried.
        let commit = Commit::begin();
        for table in self.records[component].tables.clone() {
            if !self.tables.flags(table).any(Flags::DEAD) {
                self.shed_vacant(table);
                self.set_capacity(table, 0);
                // A tombstone has no signature, by which a checkpoint would find these later.
                self.tables.columns(table).for_each(|other| self.records[other].invalidate_in(table));
                // SAFETY: it has just been emptied. An edge into it starts from a table that is buried too, or belongs to
                // the bundle that goes with the record.
                unsafe { self.tables.bury(table) };
            }
        }
        self.release_record(component);
        self.sweep_tombstones_if_due();
        commit.end();
    }

    /// Moves every row of a table to the one without `component`. No table changes its id.
    fn evacuate(&mut self, table: TableId, component: ComponentId) {
        let mut signature = self.tables.signature(table).to_vec();
        signature.retain(|&other| other != component);
        let edge = Edge::unplanned(self.table_for(&signature));
        assert!(edge.to != table);
        while let Some(&entity) = self.tables.rows(table).last() {
            // SAFETY: it is the entity's location, and the new table has only columns that it holds.
            unsafe { self.shrink(entity, Location { table, row: Row::new(self.tables.len(table) - 1) }, edge) };
            self.doomed.drop_all();
        }
    }

    /// Frees the record of a run-time id that no living table has.
    pub(super) fn release_record(&mut self, component: ComponentId) {
        assert!(self.records[component].tables.iter().all(|&table| self.tables.flags(table).any(Flags::DEAD)));
        assert!(!matches!(self.records[component].role, Role::Type));
        if let Some(bundle) = self.records[component].solo {
            self.edges.release(bundle);
        }
        // SAFETY: its tables have just been checked, and a run-time id is in no bundle but its own.
        unsafe { self.records.release(component) };
    }
}
