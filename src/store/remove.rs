//! Removes components from one entity, or despawns it.
//!
//! Every function completes its change before it drops a value.

#![allow(unsafe_code)]

use super::Store;
use super::edges::Edge;
use super::groups::each_lane;
use super::record::{Record, Side};
use super::tables::Flags;
use crate::base::commit::Commit;
use crate::base::handle::Entity;
use crate::base::ids::{BundleId, ComponentId};
use crate::component::{bundle::Sole, bundle::Unpacked, traits::Component};
use crate::entity::Location;
use core::{any::TypeId, marker::PhantomData};

impl Store {
    /// The fast path of a removal. Returns false, having done nothing, unless `B` is a single maybe component that is
    /// neither hooked nor watched, and the entity is alive and ordinary.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn remove_in_place<B: Unpacked>(&mut self, entity: Entity, _: PhantomData<B>) -> bool {
        let Some(Sole { type_id, maybe: true, pooled, .. }) = B::SOLE else { return false };
        let record = self.records.of_mut(type_id);
        let Some(at) = self.entities.locate_ordinary(entity) else { return false };
        // SAFETY: if the record has a column, it is that of the maybe component `B`, and has the row. With the bit
        // clear, nothing else owns the value.
        unsafe {
            if record.monitored {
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
        // SAFETY: `at` is the entity's location, and a bundle contains no link lists.
        unsafe {
            match *self.bundle(bundle).components {
                [component] if self.bundle(bundle).has_maybes => self.remove_maybe_value(component, entity, at),
                _ => self.detach(entity, at, bundle),
            }
        }
        self.drop_queue.drop_all();
        true
    }

    #[inline]
    pub(crate) fn take<T: Component>(&mut self, entity: Entity) -> Option<T> {
        let component = self.records.id_of(TypeId::of::<T>());
        let value = self.held::<T>(entity)?.cell();
        // SAFETY: the value is read out before its cell is given up. It is the only value whose drop `detach` queues,
        // and that drop is forgotten. `detach` can panic only before it changes anything, and `ManuallyDrop` then
        // forgets the copy.
        unsafe {
            let value = core::mem::ManuallyDrop::new(value.read());
            let bundle = self.single_bundle(component);
            self.detach(entity, self.entities.locate(entity)?, bundle);
            self.drop_queue.forget_all();
            Some(core::mem::ManuallyDrop::into_inner(value))
        }
    }

    /// Removes a bundle's values from a row, and queues their drops. The row moves only if one of them is ordinary.
    ///
    /// # Safety
    /// `at` must be the entity's location.
    #[inline(never)]
    unsafe fn detach(&mut self, entity: Entity, at: Location, bundle: BundleId) {
        let (from, edge) = self.removal_edge(at.table, bundle);
        let at = Location { table: from, ..at };
        // SAFETY: `at` has the table's current id, so it is still the entity's location. A bundle contains no link
        // lists, and a removal edge adds no column.
        unsafe {
            if self.bundle(bundle).has_maybes {
                self.make_room_for_move(at, edge);
                for position in 0..self.bundle(bundle).components.len() {
                    let component = self.bundle(bundle).components[position];
                    if self.records[component].descriptor.storage.maybe {
                        self.remove_maybe_value(component, entity, at);
                    }
                }
            }
            self.renew_if_enabled(at, edge.to);
            self.move_row_inline(entity, at, edge);
        }
    }

    /// Makes room in the edge's destination, so that a failure to grow panics before any value is removed.
    #[inline]
    fn make_room_for_move(&mut self, at: Location, edge: Edge) {
        let shape = self.tables.shape(edge.to);
        if edge.to != at.table && shape.len == shape.capacity {
            self.make_room(edge.to, 1);
        }
    }

    /// Moves a row along an edge that only removes components.
    ///
    /// # Safety
    /// `at` must be the entity's location. The edge must lead from its table to one whose ordinary components are a
    /// subset of that table's. The caller must run the queued drops.
    #[inline(always)]
    pub(super) unsafe fn move_to_subset(&mut self, entity: Entity, at: Location, edge: Edge) {
        // SAFETY: passed on from the caller, so no cell is left vacant.
        unsafe {
            self.renew_if_enabled(at, edge.to);
            self.move_row(entity, at, edge);
        }
    }

    /// Removes every component of an entity that `keep` rejects, moving its row at most once. The entity keeps its
    /// links.
    pub(crate) fn retain(&mut self, entity: Entity, keep: impl Fn(ComponentId, &Record) -> bool) {
        // SAFETY: the queued drops run at once.
        unsafe { self.retain_deferred(entity, &keep) };
        self.drop_queue.drop_all();
    }

    /// Like `retain`, but leaves the removed values queued for dropping.
    ///
    /// # Safety
    /// The caller must run or forget the queued drops before the store is next changed.
    pub(super) unsafe fn retain_deferred(&mut self, entity: Entity, keep: &dyn Fn(ComponentId, &Record) -> bool) {
        let Some(at) = self.entities.locate(entity) else { return };
        let keep = |component, record: &Record| !record.is_nameable() || keep(component, record);
        let mut signature = core::mem::take(&mut self.signature);
        signature.clear();
        signature.extend(self.tables.signature(at.table).iter().filter(|&&c| keep(c, &self.records[c])));
        let (from, to) = self.destination(at.table, &signature);
        self.signature = signature;
        // SAFETY: this is the entity's location, the new signature is a subset of the old, and `keep` accepts link
        // lists.
        unsafe { self.retain_along(entity, Location { table: from, ..at }, Edge::unplanned(to), keep) };
    }

    /// Removes the maybe values that `keep` rejects, and moves the row along the edge.
    ///
    /// # Safety
    /// As for `move_to_subset`, and `keep` must accept every link list.
    #[inline]
    unsafe fn retain_along(
        &mut self,
        entity: Entity,
        at: Location,
        edge: Edge,
        keep: impl Fn(ComponentId, &Record) -> bool,
    ) {
        self.make_room_for_move(at, edge);
        let commit = Commit::begin();
        // SAFETY: passed on from the caller.
        unsafe {
            for position in 0..self.tables.groups(at.table).len() {
                for lane in each_lane(self.tables.groups(at.table)[position].masks[at.row.index()]) {
                    let component = self.tables.groups(at.table)[position].member(lane);
                    if !keep(component, &self.records[component]) {
                        self.remove_maybe_value(component, entity, at);
                    }
                }
            }
            self.move_to_subset(entity, at, edge);
        }
        commit.end();
    }

    /// Whether an entity holds a component for which `Record::has_despawn_work` is true.
    #[inline(always)]
    pub(crate) fn has_despawn_work(&self, entity: Entity) -> bool {
        // SAFETY: `at` is a living entity's location.
        self.entities.locate(entity).is_some_and(|at| unsafe { self.tables.has_despawn_work(at) })
    }

    /// The fast path of `clear_entity`: removes all of an entity's components and outgoing links. Returns false, having
    /// done nothing, unless the entity is alive and ordinary and has no despawn work.
    #[inline]
    pub(crate) fn strip_plain(&mut self, entity: Entity) -> bool {
        let Some(at) = self.entities.locate_ordinary(entity).filter(|_| !self.has_despawn_work(entity)) else {
            return false;
        };
        let edge = self.clearing_edge(at.table);
        if self.records.needs_cleanup(entity) {
            self.make_room_for_move(at, edge);
            self.unlink_all_mapped(entity, Side::Out);
        }
        // SAFETY: `at` is the entity's location, the edge leads to the table without ordinary columns, and the
        // predicate keeps link lists.
        unsafe {
            if self.tables.flags(at.table).any(Flags::MAYBE) {
                self.make_room_for_move(at, edge);
                self.unlink_all(entity, at, false);
                self.retain_along(entity, at, edge, |_, record| !record.is_nameable());
            } else {
                self.move_to_subset(entity, at, edge);
            }
        }
        self.drop_queue.drop_all();
        true
    }

    /// The fast path of a despawn. Returns false, having done nothing, unless the entity is alive and ordinary, has no
    /// despawn work, and needs no cleanup.
    #[inline(never)]
    pub(crate) fn despawn_plain(&mut self, entity: Entity) -> bool {
        let Some(at) = self.entities.locate_ordinary(entity) else { return false };
        // SAFETY: `at` is a living entity's location.
        unsafe {
            if self.tables.get(at.table).0.flags.any(Flags::HOOKED | Flags::MAYBE) {
                self.prefetch_lists(at);
                if self.tables.has_despawn_work(at) {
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

    /// Frees an ordinary entity, breaks its links and drops its values. Does nothing if it is dead. If the entity needs
    /// cleanup, `clean_up` must be called first.
    pub(crate) fn destroy(&mut self, entity: Entity) {
        if let Some(at) = self.entities.locate_ordinary(entity) {
            // SAFETY: `at` is the entity's location.
            unsafe { self.despawn_at(entity, at) };
        }
    }

    /// # Safety
    /// The entity must be ordinary, and `at` must be its location.
    #[inline(always)]
    unsafe fn despawn_at(&mut self, entity: Entity, at: Location) {
        let commit = Commit::begin();
        // SAFETY: passed on from the caller.
        unsafe { self.remove_row(entity, at) };
        self.entities.release(entity);
        commit.end();
        self.drop_queue.drop_all();
    }
}
