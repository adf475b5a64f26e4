//! A *sweep* drops the dead or empty tables, renumbers the rest, and starts a new epoch. See `design/moves.md`.
//!
//! The remaining tables keep their order. A swept table that is made again comes last, though, so the *timing* of a
//! sweep is visible in the order of iteration. The rule for sweeping must therefore read only what snapshots and saves
//! hold: the tables of ordinary entities, their lengths, and the number of entities.

#![allow(unsafe_code)]

use super::Store;
use super::tables::{Flags, Tables};
use crate::base::commit::Commit;
use crate::base::ids::{ColumnId, ComponentId, Row, TableId};
use crate::base::{sort_along, sync::unique};
use crate::column::columns::retain_flagged;
use crate::entity::Location;
use alloc::vec::Vec;
use bitvec::bitvec;

/// A sweep resets every cache, which is not worth it for this many tombstones or fewer.
const MIN_TOMBSTONES: usize = 64;
/// Likewise, the total weight that the empty tables must exceed.
const MIN_EMPTY_WEIGHT: usize = 4096;
/// A sweep rewrites entities' locations, so the threshold weight rises by 1 for each this many entities.
const ENTITIES_PER_WEIGHT: usize = 16;

impl Store {
    /// Finds or makes the table with `signature`, for a row that is in `from` (`EMPTY` for a new row).
    ///
    /// Before making a table, this sweeps if the empty tables far outweigh the rest. That renumbers the tables, so it
    /// returns the current id of `from` as well as the destination.
    #[inline]
    pub(super) fn destination(&mut self, mut from: TableId, signature: &[ComponentId]) -> (TableId, TableId) {
        if let Some(to) = self.tables.find(signature) {
            return (from, to);
        }
        if self.is_sweep_due() && self.tables.is_ordinary(from) {
            let resident = self.tables.rows(from).first().copied();
            self.sweep();
            from = resident.and_then(|entity| self.entities.locate(entity)).map_or(TableId::EMPTY, |at| at.table);
        }
        (from, self.table_for(signature))
    }

    /// Finds or makes `count` destinations at once, and lists them in `tables`. `describe` adds the ordinary components
    /// of the `n`th, in any order.
    ///
    /// This sweeps only before making its first table, since a later sweep would drop the new tables, which are still
    /// empty.
    pub(super) fn destinations(
        &mut self,
        count: usize,
        tables: &mut Vec<TableId>,
        describe: impl Fn(&Store, usize, &mut Vec<ComponentId>),
    ) {
        let (mut signature, mut sweeps) = (core::mem::take(&mut self.signature), self.is_sweep_due());
        tables.clear();
        while tables.len() < count {
            signature.clear();
            describe(self, tables.len(), &mut signature);
            signature.sort_unstable();
            if sweeps && self.tables.find(&signature).is_none() {
                self.sweep();
                tables.clear();
                sweeps = false;
            } else {
                tables.push(self.table_for(&signature));
            }
        }
        self.signature = signature;
    }

    fn is_sweep_due(&self) -> bool {
        let (all, occupied) = self.tables.weights();
        all - occupied > 2 * occupied + MIN_EMPTY_WEIGHT + self.entities.alive / ENTITIES_PER_WEIGHT
    }

    /// Drops every empty table and every vacant column.
    pub(super) fn sweep(&mut self) {
        self.renumber(true);
    }

    /// Drops the tombstones, if they outnumber both the living tables and `MIN_TOMBSTONES`.
    pub(super) fn sweep_tombstones_if_due(&mut self) {
        if self.tables.count() - self.tables.living() > self.tables.living().max(MIN_TOMBSTONES) {
            self.renumber(false);
        }
    }

    /// Drops the dead tables, and starts a new epoch. With `drop_empty`, also drops empty tables and vacant columns.
    fn renumber(&mut self, drop_empty: bool) {
        let new_ids = self.compacted_ids(|store, table| !drop_empty || store.tables.len(table) > 0);
        // SAFETY: the ids come straight from `compacted_ids`.
        unsafe { self.renumber_to(&new_ids, drop_empty) };
    }

    /// The new id of each table if the dead ones, and those that `keep` rejects, are dropped. The two built-in tables
    /// always stay.
    pub(super) fn compacted_ids(&self, keep: impl Fn(&Store, TableId) -> bool) -> Vec<Option<TableId>> {
        let mut next = (0..).map(TableId::new);
        let stays =
            |table| table <= TableId::TYPES || (!self.tables.flags(table).any(Flags::DEAD) && keep(self, table));
        self.tables.ids().map(|table| if stays(table) { next.next() } else { None }).collect()
    }

    /// Gives the tables new ids, drops those that have none, and starts a new epoch. With `drop_vacant`, the remaining
    /// tables lose their vacant columns. Aborts if a dropped table has rows.
    ///
    /// # Safety
    /// `new_ids` must come from `compacted_ids`. The ids may be permuted, except for those of the two built-in tables.
    pub(super) unsafe fn renumber_to(&mut self, new_ids: &[Option<TableId>], drop_vacant: bool) {
        let commit = Commit::begin();
        // Visit only the records that have columns, so that a sweep does not pay for every id that is defined.
        let mut owners = core::mem::take(&mut self.tables.dead_components);
        for table in self.tables.ids() {
            owners.extend(self.tables.columns(table));
        }
        let mut done = bitvec![0; self.records.all.len()];
        owners.retain(|component| !done.replace(component.index(), true));
        // `Record::renumber` rebuilds these lists. Keeping them sorted while columns are removed would take quadratic
        // time.
        owners.iter().for_each(|&component| self.records[component].sorted.clear());

        for (old, &new) in self.tables.ids().zip(new_ids) {
            if drop_vacant || new.is_none() {
                self.remove_vacant_columns(old);
            }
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
        let kept = new_ids.iter().map(Option::is_some);
        // SAFETY: the loop above gave the dropped tables capacity 0 and updated the other tables' entities. A new epoch
        // starts below.
        unsafe {
            owners.into_iter().for_each(|component| self.records[component].renumber(new_ids));
            self.tables.entities.retain(kept.clone());
        }
        let Tables { list, lens, entities, versions, .. } = &mut self.tables;
        if !versions.is_empty() {
            versions.resize_with(list.len(), Default::default);
        }
        retain_flagged(versions, kept.clone());
        retain_flagged(list, kept.clone());
        retain_flagged(lens, kept);
        sort_along(&mut Vec::from_iter(new_ids.iter().flatten()), |a, b| {
            list.swap(a, b);
            lens.swap(a, b);
            // SAFETY: the two tables have just swapped ids.
            unsafe { entities.trade(ColumnId::new(a), ColumnId::new(b)) };
            if !versions.is_empty() {
                versions.swap(a, b);
            }
        });
        self.tables.rebuild_lookup();
        self.edges.clear();
        self.epoch = unique();
        self.lineage = self.epoch;
        commit.end();
    }
}
