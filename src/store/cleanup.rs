//! Deletes run-time ids: cleans up after an entity that served as a tag, a run-time component or a relation.
//!
//! A component is removed from every entity that has it before its tables become tombstones and its record is freed. So
//! no living table ever names a free record.

#![allow(unsafe_code)]

use super::Store;
use super::edges::Edge;
use super::record::{Role, Side};
use super::tables::Flags;
use crate::base::commit::Commit;
use crate::base::handle::Entity;
use crate::base::ids::{ComponentId, Row, TableId};
use crate::entity::Location;

impl Store {
    /// Undoes what refers to an ordinary entity from outside its row: its use as a tag, a run-time component or a
    /// relation, and its links in run-time relations. Clears its `needs_cleanup` bit.
    pub(crate) fn clean_up(&mut self, entity: Entity) {
        assert!(!entity.is_type());
        if let Some(&component) = self.records.by_entity.get(&entity) {
            self.delete_component(component);
        }
        for side in [Side::Out, Side::In] {
            self.unlink_all_mapped(entity, side);
        }
        self.delete_relation(entity);
        if let Some(mut marked) = self.records.needs_cleanup.get_mut(entity.index() as usize) {
            *marked = false;
        }
    }

    /// Removes a tag or a run-time component from every entity that has it, and frees its record.
    pub(super) fn delete_component(&mut self, component: ComponentId) {
        assert!(self.records[component].entity.is_some_and(|entity| !entity.is_type()));
        if self.records[component].descriptor.storage.maybe {
            self.remove_all_columns(component);
            return self.release_record(component);
        }
        for column in 0..self.records[component].tables.len() {
            let table = self.records[component].tables[column];
            if self.tables.len(table) > 0 {
                self.evacuate(table, component);
            }
        }
        // No user code runs from here on, so nothing follows an edge while only some of the tables are dead.
        let commit = Commit::begin();
        for table in self.records[component].tables.clone() {
            if !self.tables.flags(table).any(Flags::DEAD) {
                self.remove_vacant_columns(table);
                self.set_capacity(table, 0);
                // Invalidate these now: a tombstone has no signature, so a checkpoint could not find them later.
                for other in self.tables.columns(table) {
                    self.records[other].invalidate_in(table);
                }
                // SAFETY: the table has just lost its maybe columns and its capacity. An edge into it either starts
                // from a table that dies here too, or belongs to the bundle that `release_record` frees.
                unsafe { self.tables.make_tombstone(table) };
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
            // SAFETY: the entity was read from the last row, and the new signature is a subset of the old.
            unsafe { self.move_to_subset(entity, Location { table, row: Row::new(self.tables.len(table) - 1) }, edge) };
            self.drop_queue.drop_all();
        }
    }

    /// Frees the record of a run-time id that no living table has.
    pub(super) fn release_record(&mut self, component: ComponentId) {
        assert!(self.records[component].tables.iter().all(|&table| self.tables.flags(table).any(Flags::DEAD)));
        assert!(!matches!(self.records[component].role, Role::Type));
        if let Some(bundle) = self.records[component].single_bundle {
            self.edges.release(bundle);
        }
        // SAFETY: the first assertion shows that its tables are dead. A run-time id is in no bundle but its own, which
        // has just been freed.
        unsafe { self.records.release(component) };
    }
}
