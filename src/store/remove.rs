//! Takes values out of rows: those of one entity, or of every holder of a run-time id.
//!
//! Every function completes its change before it drops a value.

#![allow(unsafe_code)]

use super::Store;
use super::edges::Edge;
use super::record::{Record, Role, Side};
use super::tables::Flags;
use crate::base::commit::Commit;
use crate::base::handle::Entity;
use crate::base::ids::{BundleId, ComponentId, Row};
use crate::component::{bundle::Unpacked, traits::Component};
use crate::entity::Location;
use core::{any::TypeId, marker::PhantomData};

impl Store {
    /// Removes `B` if it is one maybe component without hooks and the entity is an ordinary one, and says whether so.
    #[inline(always)]
    pub(crate) fn remove_in_place<B: Unpacked>(&mut self, entity: Entity, _: PhantomData<B>) -> bool {
        let Some((key, true)) = B::SOLE else { return false };
        let record = self.registry.of_mut(key);
        let Some(at) = self.entities.locate_ordinary(entity) else { return false };
        // SAFETY: if the record has a column, it is that of the maybe component `B`, and has the row. With the bit
        // clear, nothing else owns the value.
        unsafe {
            if record.hooked {
                return false;
            }
            if let Some(column) = record.column(at.table)
                && record.set_bit(column, at.row, false)
            {
                record.values.cell::<B>(column, at.row).drop_in_place();
            }
        }
        true
    }

    /// Removes those of the bundle's components that the entity has. Returns false if it is dead.
    #[inline(never)]
    pub(crate) fn remove(&mut self, entity: Entity, bundle: BundleId) -> bool {
        let Some(at) = self.entities.locate(entity) else { return false };
        // SAFETY: it is the entity's location.
        unsafe { self.detach(entity, at, bundle) };
        self.doomed.drop_all();
        true
    }

    #[inline]
    pub(crate) fn take<T: Component>(&mut self, entity: Entity) -> Option<T> {
        let component = self.registry.id_of(TypeId::of::<T>());
        let value = core::ptr::NonNull::from(self.get::<T>(entity)?);
        // SAFETY: the value is read out before its cell is given up, and is not dropped there. It is the only one that
        // the change dooms, since the other columns left behind are vacant. If `solo` panics, the copy is forgotten.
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
    #[inline(always)]
    unsafe fn detach(&mut self, entity: Entity, at: Location, bundle: BundleId) {
        let edge = if self.tables.flags(at.table).any(Flags::MAYBE) {
            // SAFETY: passed on from the caller.
            unsafe { self.detach_among_maybes(at, bundle) }
        } else {
            self.removal_edge(at.table, bundle, 0)
        };
        if edge.to != at.table {
            // SAFETY: the edge starts from the entity's table, and adds no column.
            unsafe {
                self.renew_if_enabled(at, edge.to);
                self.relocate(entity, at, edge);
            }
        }
    }

    /// Clears the bundle's bits if the row need not move, and otherwise finds the edge that also sheds the row's vacant
    /// maybe columns.
    ///
    /// # Safety
    /// `at` is a row of this store.
    unsafe fn detach_among_maybes(&mut self, at: Location, bundle: BundleId) -> Edge {
        let components = &self.edges.bundles[bundle.index()].components;
        let mut records = components.iter().map(|&component| &self.registry[component]);
        if !records.any(|record| !record.descriptor.maybe && record.column(at.table).is_some()) {
            let commit = Commit::begin();
            for &component in components {
                let record = &mut self.registry[component];
                // SAFETY: each column that is found is a maybe one, and has the row. With its bit clear, nothing else
                // owns the value, and the row stays where it is.
                unsafe {
                    if let Some(column) = record.column(at.table)
                        && record.set_bit(column, at.row, false)
                        && let Some(drop) = record.descriptor.drop
                    {
                        self.doomed.push(record.values.erased_cell(column, at.row), 1, drop);
                    }
                }
            }
            commit.end();
            return Edge::unplanned(at.table);
        }

        let maybes = self.tables.signature(at.table).iter().filter(|&&c| self.registry[c].descriptor.maybe);
        // SAFETY: the caller gives a row of this store.
        let mut absent = maybes.enumerate().filter(|&(_, &component)| unsafe { !self.holds(at, component) });
        match absent.try_fold(0, |mask, (nth, _)| Some(mask | 1_u64.checked_shl(nth as u32)?)) {
            Some(mask) => self.removal_edge(at.table, bundle, mask),
            // Too many to key an edge by.
            None => Edge::unplanned(self.table_keeping(at.table, |store, component| {
                // SAFETY: as above.
                let held = unsafe { store.holds(at, component) };
                held && !store.edges.bundles[bundle.index()].components.contains(&component)
            })),
        }
    }

    /// Removes every component of an entity that `keep` rejects, in one move.
    pub(crate) fn retain(&mut self, entity: Entity, keep: impl Fn(ComponentId, &Record) -> bool) {
        let Some(at) = self.entities.locate(entity) else { return };
        let to = self.table_keeping(at.table, |store, component| {
            component == ComponentId::TYPE_MARK
                || (store.has(entity, component) && keep(component, &store.registry[component]))
        });
        self.narrow(entity, at, Edge::unplanned(to));
    }

    /// Removes all of an entity's components, but for the lists of links that point at it.
    #[inline]
    pub(crate) fn strip(&mut self, entity: Entity) {
        match self.entities.locate_ordinary(entity) {
            Some(at) if !self.tables.flags(at.table).any(Flags::LINKED) => {
                let edge = self.clearing_edge(at.table);
                self.narrow(entity, at, edge);
            }
            _ => self.retain(entity, |_, record| matches!(record.role, Role::Links(_, Side::In))),
        }
    }

    /// `at` is the entity's location, and the edge leads from its table to one with no column that it lacks.
    #[inline]
    fn narrow(&mut self, entity: Entity, at: Location, edge: Edge) {
        if edge.to != at.table {
            // SAFETY: the callers in this file keep to what this function's comment says, so no cell is left vacant.
            unsafe {
                self.renew_if_enabled(at, edge.to);
                self.relocate(entity, at, edge);
            }
            self.doomed.drop_all();
        }
    }

    /// Frees an ordinary entity and drops its values, if it is alive. Nothing may link to it or stand for it.
    #[inline]
    pub(crate) fn despawn(&mut self, entity: Entity) {
        if let Some(at) = self.entities.locate_ordinary(entity) {
            let commit = Commit::begin();
            self.entities.release(entity);
            // SAFETY: it was the entity's location until now.
            unsafe { self.discard(at) };
            commit.end();
            self.doomed.drop_all();
        }
    }

    /// Takes a run-time id off every holder, buries the tables that had it, and frees its record.
    pub(crate) fn retire(&mut self, component: ComponentId) {
        assert!(self.registry[component].entity.is_some_and(|entity| !entity.is_type()));
        for column in 0..self.registry[component].tables.len() {
            let table = self.registry[component].tables[column];
            if self.tables.len(table) > 0 {
                let to = self.table_keeping(table, |_, other| other != component);
                while let Some(&entity) = self.tables.rows(table).last() {
                    self.narrow(
                        entity,
                        Location { table, row: Row::new(self.tables.len(table) - 1) },
                        Edge::unplanned(to),
                    );
                }
            }
        }
        // No user code runs from here on, so no edge is followed while the tables are half buried.
        let commit = Commit::begin();
        for table in self.registry[component].tables.clone() {
            if !self.tables.flags(table).any(Flags::DEAD) {
                self.set_capacity(table, 0);
                self.tables.bury(table);
            }
        }
        self.release_record(component);
        self.sweep_if_due();
        commit.end();
    }

    pub(crate) fn release_record(&mut self, component: ComponentId) {
        if let Some(bundle) = self.registry[component].solo {
            self.edges.release(bundle);
        }
        self.registry.release(component);
    }
}
