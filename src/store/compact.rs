//! Renumbers the tables to be rid of dead or empty ones, and repacks the columns.
//!
//! The tables that stay keep their order, so iteration order does not change.

#![allow(unsafe_code)]

use super::Store;
use super::record::Role;
use super::tables::Flags;
use crate::base::commit::Commit;
use crate::base::ids::{ComponentId, Row, TableId};
use crate::base::sync::unique;
use crate::column::columns::retain_flagged;
use crate::column::slab::SMALL_ROWS;
use crate::entity::Location;
use alloc::vec::Vec;
use bitvec::bitvec;

/// Fewer tombstones than this are not worth the caches that a sweep resets.
const MIN_SWEEP: usize = 64;

impl Store {
    pub(crate) fn compact(&mut self) {
        let commit = Commit::begin();
        self.renumber(|store, table| store.tables.len(table) > 0);

        let tables = &mut self.tables;
        let shapes: Vec<_> = tables.ids().map(|table| tables.shape(table)).collect();
        // SAFETY: these are the tables' shapes, and each capacity becomes the length just below.
        unsafe {
            self.registry.records.iter_mut().for_each(|record| record.repack(tables));
            tables.entities.repack(shapes.into_iter());
        }
        for (table, &len) in tables.list.iter_mut().zip(&tables.lens) {
            table.capacity = len;
            table.flags.set(Flags::PACKED, len > 0 && len as usize <= SMALL_ROWS);
        }
        tables.packed = tables.list.iter().filter(|table| table.flags.any(Flags::PACKED)).count();
        tables.list.shrink_to_fit();
        tables.lens.shrink_to_fit();

        for component in (0..self.registry.records.len()).map(ComponentId::new) {
            let record = &self.registry[component];
            if matches!(record.role, Role::Tag) && record.tables.is_empty() {
                self.release_record(component);
            }
        }
        trim_free_tail(&mut self.registry.records, &mut self.registry.free, ComponentId::index);
        self.registry.by_entity.shrink_to_fit();
        self.registry.by_name.shrink_to_fit();
        self.edges.shrink_to_fit();
        self.entities.shrink_to_fit();
        commit.end();
    }

    /// Sweeps the tombstones away once they are the majority.
    pub(super) fn sweep_if_due(&mut self) {
        if self.tables.count() - self.tables.living() > self.tables.living().max(MIN_SWEEP) {
            self.renumber(|store, table| !store.tables.flags(table).any(Flags::DEAD));
        }
    }

    /// Drops the tables that `keep` rejects, which are empty and include all dead ones, and starts a new epoch.
    pub(crate) fn renumber(&mut self, keep: impl Fn(&Store, TableId) -> bool) {
        let mut next = (0..).map(TableId::new);
        let stays = |table| table <= TableId::TYPES || keep(self, table);
        let new_ids: Vec<_> = self.tables.ids().map(|table| if stays(table) { next.next() } else { None }).collect();

        for (old, &new) in self.tables.ids().zip(&new_ids) {
            match new {
                None => self.set_capacity(old, 0),
                Some(table) if table != old => {
                    for (row, &entity) in self.tables.rows(old).iter().enumerate() {
                        self.entities.place(entity, Location { table, row: Row::new(row) });
                    }
                }
                Some(_) => {}
            }
        }
        // Only the records that have columns, so that a sweep does not pay for every id that is defined.
        let mut owners = core::mem::take(&mut self.tables.buried);
        owners.extend(self.tables.list.iter().flat_map(|table| &table.signature));
        let mut done = bitvec![0; self.registry.records.len()];
        for component in owners.into_iter().filter(|component| !done.replace(component.index(), true)) {
            self.registry[component].renumber(&new_ids);
        }
        let kept = new_ids.iter().map(Option::is_some);
        retain_flagged(&mut self.tables.list, kept.clone());
        retain_flagged(&mut self.tables.lens, kept.clone());
        self.tables.entities.retain(kept);
        self.tables.relist();
        self.edges.clear();
        self.epoch = unique();
    }
}

/// Drops the free items at the end of an array, and the spare capacity of both it and its free list.
pub(crate) fn trim_free_tail<T, Id: Copy + Ord>(items: &mut Vec<T>, free: &mut Vec<Id>, index: fn(Id) -> usize) {
    free.sort_unstable();
    while free.pop_if(|id| index(*id) + 1 == items.len()).is_some() {
        items.pop();
    }
    free.reverse();
    items.shrink_to_fit();
    free.shrink_to_fit();
}
