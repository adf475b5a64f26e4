//! Frees all the memory that the store does not need now, and repacks the columns.
//!
//! Afterwards each table's capacity equals its length, and each small table that has rows is marked `PACKED`.

#![allow(unsafe_code)]

use super::Store;
use super::record::Role;
use super::tables::Flags;
use crate::base::commit::Commit;
use crate::base::ids::ComponentId;
use crate::column::slab::SMALL_ROWS;
use alloc::vec::Vec;

impl Store {
    pub(crate) fn compact(&mut self) {
        self.spawn_reserved();
        let commit = Commit::begin();
        self.sweep();

        let shapes: Vec<_> = self.tables.ids().map(|table| self.tables.shape(table)).collect();
        // SAFETY: these are the tables' shapes, and each capacity becomes the length just below.
        unsafe {
            self.records.all.iter_mut().for_each(|record| record.repack(&self.tables));
            self.tables.entities.repack(shapes.into_iter());
            self.tables.ids().for_each(|table| self.resize_masks(table, self.tables.len(table)));
        }
        let tables = &mut self.tables;
        for (table, &len) in tables.list.iter_mut().zip(&tables.lens) {
            table.capacity = len;
            table.flags.set(Flags::PACKED, len > 0 && len as usize <= SMALL_ROWS);
        }
        tables.packed = tables.list.iter().filter(|table| table.flags.any(Flags::PACKED)).count();
        tables.list.shrink_to_fit();
        tables.lens.shrink_to_fit();
        tables.versions.shrink_to_fit();

        for component in (0..self.records.all.len()).map(ComponentId::new) {
            let record = &self.records[component];
            if matches!(record.role, Role::Tag) && record.tables.is_empty() && !record.hooked {
                self.release_record(component);
            }
        }
        self.compact_links();
        self.compact_journal();
        self.records.shrink_to_fit();
        self.edges.shrink_to_fit();
        self.entities.compact();
        (self.drop_queue, self.staged, self.signature, self.restore_scratch) = Default::default();
        commit.end();
    }
}

/// Truncates the free entries at the end of `items`, and shrinks both vectors to fit. The lowest free id is then reused
/// first.
pub(super) fn trim_free_tail<T, Id: Copy + Ord>(items: &mut Vec<T>, free: &mut Vec<Id>, index: fn(Id) -> usize) {
    free.sort_unstable();
    while free.pop_if(|id| index(*id) + 1 == items.len()).is_some() {
        items.pop();
    }
    free.reverse();
    items.shrink_to_fit();
    free.shrink_to_fit();
}
