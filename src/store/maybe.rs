//! Adds maybe columns to a table in place, and removes *vacant* ones, in which no row holds a value.
//!
//! Neither moves a row, and plans name only ordinary columns, so neither starts a new epoch. Query caches learn of both
//! from the tables' log. Nothing that users can observe may depend on which vacant columns a table has.

#![allow(unsafe_code)]

use super::Store;
use super::groups::{Group, each_lane};
use super::record::Record;
use super::tables::{Flags, Tables};
use crate::base::commit::Commit;
use crate::base::handle::Entity;
use crate::base::ids::{ColumnId, ComponentId, Row, TableId};
use crate::base::word::find;
use crate::column::columns::Shape;
use crate::column::presence::Mask;
use crate::entity::Location;
use alloc::vec::Vec;

impl Tables {
    /// The component's column in a living table. If the table has none, a maybe column is added.
    ///
    /// # Safety
    /// `record` must be the record of `component`, in the store of these tables. The component must be maybe unless the
    /// table already has its column.
    #[inline(always)]
    pub(super) unsafe fn maybe_column(
        &mut self,
        table: TableId,
        component: ComponentId,
        record: &mut Record,
    ) -> ColumnId {
        // SAFETY: passed on from the caller, and the table lacks the column.
        record.column(table).unwrap_or_else(|| unsafe { self.add_maybe_column(table, component, record) })
    }

    /// # Safety
    /// As for `maybe_column`, and the table must not have the column.
    #[cold]
    unsafe fn add_maybe_column(&mut self, id: TableId, component: ComponentId, record: &mut Record) -> ColumnId {
        debug_assert!(record.descriptor.storage.maybe && !self.flags(id).any(Flags::DEAD));
        let commit = Commit::begin();
        let table = &mut self.list[id.index()];
        let (capacity, mut groups) = (table.capacity as usize, Vec::from(core::mem::take(&mut table.groups)));
        let position = groups.iter().position(|group| group.used != Mask::MAX).unwrap_or_else(|| {
            groups.push(Group::new(capacity));
            groups.len() - 1
        });
        let lane = groups[position].add_member(component, record);
        // SAFETY: the column is new to the table, has a lane there, and is given its capacity and its masks at once.
        let column = unsafe {
            let column = record.add_maybe_column(id, lane);
            record.resize(id, Shape { len: 0, capacity: 0 }, capacity);
            record.presence[column.index()].attach(groups[position].first_mask());
            column
        };
        table.groups = groups.into();
        table.flags.set(Flags::MAYBE, true);
        self.log(component, id);
        commit.end();
        column
    }

    /// The group that a component's column is in, given the column's lane.
    pub(super) fn group_of(&mut self, table: TableId, component: ComponentId, lane: Mask) -> &mut Group {
        let mut groups = self.list[table.index()].groups.iter_mut();
        groups.find(|group| group.has(lane, component)).expect("every maybe column is in a group")
    }
}

impl Store {
    /// Removes the table's maybe columns in which no row holds a value.
    pub(super) fn remove_vacant_columns(&mut self, table: TableId) {
        for position in 0..self.tables.groups(table).len() {
            let group = &self.tables.groups(table)[position];
            let held = group.held_among(0..self.tables.len(table));
            for lane in each_lane(group.used & !held) {
                // SAFETY: the lane is in use, and is not in `held`, so no row holds it.
                unsafe { self.remove_column(self.tables.groups(table)[position].member(lane), table, lane) };
            }
        }
        self.drop_unused_groups(table);
    }

    /// Drops every value of a maybe component, and removes all its columns. Panics unless the record `is_nameable`.
    pub(super) fn remove_all_columns(&mut self, component: ComponentId) {
        assert!(self.records[component].descriptor.storage.maybe && self.records[component].is_nameable());
        while let Some(&table) = self.records[component].in_order().last() {
            let column = self.records[component].column(table).expect("a listed table has a column").index();
            let (mut row, len) = (0, self.tables.len(table));
            loop {
                let words = self.records[component].presence[column].words();
                row = find(row, len, |word, rows| rows & words[word]);
                let Some(&entity) = self.tables.rows(table).get(row) else { break };
                // SAFETY: the entity was read from this row, and the assertion rules out link lists.
                unsafe { self.remove_maybe_value(component, entity, Location { table, row: Row::new(row) }) };
                self.drop_queue.drop_all();
            }
            // SAFETY: the loop above has removed every row's value.
            unsafe { self.remove_column(component, table, self.records[component].presence[column].lane()) };
            self.drop_unused_groups(table);
        }
    }

    /// # Safety
    /// The table must have this maybe column, in this lane, and no row may hold it.
    unsafe fn remove_column(&mut self, component: ComponentId, table: TableId, lane: Mask) {
        let commit = Commit::begin();
        // SAFETY: the column is removed from both its group and its record. It has the table's capacity, and the caller
        // guarantees that it holds no values.
        let renamed = unsafe {
            self.tables.group_of(table, component, lane).free_lane(lane);
            self.records[component].remove_maybe_column(table, self.tables.shape(table).capacity)
        };
        self.tables.log(component, table);
        if let Some(renamed) = renamed {
            self.tables.log(component, renamed);
        }
        commit.end();
    }

    fn drop_unused_groups(&mut self, table: TableId) {
        let table = &mut self.tables.list[table.index()];
        if table.groups.iter().any(|group| group.used == 0) {
            let commit = Commit::begin();
            table.groups = core::mem::take(&mut table.groups).into_iter().filter(|group| group.used != 0).collect();
            table.flags.set(Flags::MAYBE, !table.groups.is_empty());
            commit.end();
        }
    }

    /// Resizes the masks of all a table's groups.
    ///
    /// # Safety
    /// `capacity` must be the capacity of the table's columns, or the caller must make it so.
    pub(super) unsafe fn resize_masks(&mut self, table: TableId, capacity: usize) {
        for group in &mut self.tables.list[table.index()].groups {
            // SAFETY: the caller guarantees the capacity. Each member has a column in the table, and is attached again
            // here.
            unsafe {
                group.resize(capacity);
                let masks = group.first_mask();
                for component in group.members(group.used) {
                    let record = &mut self.records[component];
                    let column = record.column_in(table);
                    record.presence[column.index()].attach(masks);
                }
            }
        }
    }

    /// Removes a row's value of a maybe component, if it has one, and queues its drop.
    ///
    /// # Safety
    /// `at` must be the entity's location, and the component must be maybe. If the value is a link list, its links must
    /// already be broken.
    #[inline]
    pub(super) unsafe fn remove_maybe_value(&mut self, component: ComponentId, entity: Entity, at: Location) {
        let record = &mut self.records[component];
        // SAFETY: the column is the table's, so it has the row. With the bit clear, nothing else owns the value.
        unsafe {
            if let Some(column) = record.column(at.table)
                && record.set_bit(column, at.row, false)
            {
                record.invalidate(column);
                record.queue_drop(entity, column, at.row, &mut self.drop_queue);
            }
        }
    }
}
