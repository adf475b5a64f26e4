//! The validator behind `World::check`: walks the whole store, changes nothing, and reports the first broken invariant
//! as a `Corrupt` error.
//!
//! Entities, tables and records are checked here. Edges, homes, the journal and links are checked by their own modules,
//! which can see their private fields.

#![allow(unsafe_code)]

use super::Store;
use super::groups::{Group, each_lane};
use super::record::{Record, Role};
use super::tables::Flags;
use crate::base::error::{Result, ensure};
use crate::base::hash::Set;
use crate::base::ids::{ColumnId, ComponentId, Handle, Row, TableId};
use crate::base::word::{WORD, Word, bit};
use crate::column::presence::Presence;
use crate::entity::Location;

/// Whether a row's presence bit is set. A bit past the last word counts as clear.
fn is_set(words: &[Word], row: usize) -> bool {
    words.get(row / WORD).is_some_and(|word| word & bit(row) != 0)
}

impl Store {
    pub(crate) fn check(&self) -> Result<()> {
        for table in self.tables.ids() {
            self.check_table(table)?;
        }
        let packed = self.tables.ids().filter(|&table| self.tables.flags(table).any(Flags::PACKED)).count();
        ensure!(packed == self.tables.packed, "the packed tables are miscounted");
        ensure!(self.tables.weights() == self.tables.count_weights(), "the weights of the tables are miscounted");
        self.check_entities()?;
        for (index, record) in self.records.all.iter().enumerate() {
            self.check_record(ComponentId::new(index), record)?;
            self.check_watch(ComponentId::new(index))?;
        }
        for (&entity, &component) in &self.records.by_entity {
            ensure!(self.records[component].entity == Some(entity), "entity {entity} finds another's record");
        }
        self.check_edges()?;
        for bundle in &self.edges.bundles {
            self.check_home(bundle)?;
        }
        self.check_links()
    }

    /// Checks the count of living entities, and the free list.
    fn check_entities(&self) -> Result<()> {
        let entities = &self.entities;
        let alive = entities.slots.iter().filter(|slot| slot.generation % 2 == 1).count();
        ensure!(alive == entities.alive, "{alive} slots are alive, but {} are counted", entities.alive);
        let rows: usize = self.tables.ids().map(|table| self.tables.len(table)).sum();
        ensure!(rows == alive + entities.types.len(), "there are {rows} rows for {alive} entities and the types");

        let is_free = |generation: u32| generation.is_multiple_of(2) && generation != 0;
        let free: Set<_> = entities.free.iter().filter(|&&i| is_free(entities.slots[i as usize].generation)).collect();
        let expected = entities.slots.iter().filter(|slot| is_free(slot.generation)).count();
        let reuses_external = entities.free.iter().any(|&index| index < entities.external);
        ensure!(
            !reuses_external && entities.external as usize <= entities.slots.len(),
            "an external id can be given out"
        );
        ensure!(free.len() == entities.free.len() && free.len() == expected, "the free list is not the free slots");
        Ok(())
    }

    /// Checks a table's flags and columns, and that its rows agree with the entities' slots.
    fn check_table(&self, table: TableId) -> Result<()> {
        let (shape, signature, flags) =
            (self.tables.shape(table), self.tables.signature(table), self.tables.flags(table));
        ensure!(shape.len <= shape.capacity, "{table:?} is longer than its capacity");
        if flags.any(Flags::DEAD) {
            ensure!(
                shape.capacity == 0 && self.tables.columns(table).next().is_none(),
                "{table:?} is dead, but has columns"
            );
            return Ok(());
        }
        ensure!(self.tables.find(signature) == Some(table), "{table:?} is not found by its signature");
        let mut expected = self.flags_for(signature) | Flags::PACKED | Flags::INTACT;
        expected.set(Flags::MAYBE, !self.tables.groups(table).is_empty());
        ensure!(expected == flags | Flags::PACKED | Flags::INTACT, "{table:?} has the wrong flags");
        ensure!(!flags.any(Flags::PACKED) || shape.len == shape.capacity, "{table:?} is packed, but not full");
        for component in self.tables.columns(table) {
            let record = &self.records[component];
            ensure!(record.column(table).is_some(), "{table:?} has no column of `{record}`");
        }
        for group in self.tables.groups(table) {
            self.check_group(table, group)?;
        }
        for (row, &entity) in self.tables.rows(table).iter().enumerate() {
            let at = Location { table, row: Row::new(row) };
            ensure!(self.entities.locate(entity) == Some(at), "entity {entity} is listed at {at:?}, but is not there");
            ensure!(entity.is_type() == flags.any(Flags::TYPES), "entity {entity} is in the wrong kind of table");
        }
        Ok(())
    }

    /// Checks that a group's masks and summaries agree with its members' records.
    fn check_group(&self, table: TableId, group: &Group) -> Result<()> {
        ensure!(group.masks.len() == self.tables.shape(table).capacity, "{table:?} has the wrong number of masks");
        ensure!(
            group.used != 0 && group.masks.iter().all(|mask| mask & !group.used == 0),
            "{table:?} has a stray lane"
        );
        for lane in each_lane(group.used) {
            let record = &self.records[group.member(lane)];
            let presence = record.column(table).and_then(|column| record.presence.get(column.index()));
            let presence = presence.filter(|presence| presence.lane() == lane && presence.is_attached_to(&group.masks));
            let agrees = presence.is_some_and(|presence| {
                let mut rows = group.masks.iter().enumerate();
                rows.all(|(row, mask)| is_set(presence.words(), row) == (mask & lane != 0))
            });
            ensure!(agrees, "the bits of `{record}` disagree with the masks of {table:?}");
            let expected = (matches!(record.role, Role::Links(..)), record.has_despawn_work());
            let summaries = (group.links & lane != 0, group.despawn_work & lane != 0);
            ensure!(summaries == expected, "{table:?} is wrong about what `{record}` is");
        }
        Ok(())
    }

    /// Checks that the rows of a pooled component own each handle of its pool exactly once.
    fn check_pool(&self, record: &Record) -> Result<()> {
        let Some(pool) = &record.pool else { return Ok(()) };
        let (mut handles, mut count) = (Set::default(), 0);
        for (column, table) in record.columns() {
            record.for_each_run(column, self.tables.len(table), |row, _| {
                // SAFETY: a row of a pooled column that holds a value has a handle.
                let handle: Handle = unsafe { record.values.cell(column, Row::new(row)).read() };
                handles.extend(pool.contains(handle).then_some(handle));
                count += 1;
            });
        }
        ensure!(handles.len() == count && count == pool.count(), "the handles of `{record}` are not its pool's");
        Ok(())
    }

    /// Checks that a record's parallel arrays, index and cached addresses agree with each other and with the tables.
    fn check_record(&self, component: ComponentId, record: &Record) -> Result<()> {
        let columns = record.tables.len();
        let in_order = record.in_order();
        let listed = in_order.len() == columns && in_order.iter().all(|&table| record.column(table).is_some());
        ensure!(listed && in_order.is_sorted_by(|a, b| a < b), "`{record}` does not list its tables in order");
        ensure!(record.index.len() == columns && record.values.len() == columns, "`{record}` miscounts its columns");
        let plain_heads = if record.versioned { 0 } else { record.heads.len() };
        ensure!(record.plain_heads == plain_heads && record.versions.len() <= columns, "`{record}` can miss a write");
        let mut heads = record.heads.iter().enumerate();
        ensure!(
            heads.all(|(table, &head)| head == record.head_by_id(TableId::new(table))),
            "`{record}` has a stale head"
        );
        ensure!(
            record.presence.len() == columns * usize::from(record.descriptor.storage.maybe),
            "`{record}` has stray bits"
        );
        if let Some(entity) = record.entity {
            ensure!(self.entities.locate(entity).is_some(), "`{record}` has outlived its entity {entity}");
            ensure!(
                entity.is_type() || self.records.needs_cleanup(entity),
                "entity {entity} would not clean up `{record}`"
            );
            let found = self.records.by_entity.get(&entity) == Some(&component);
            ensure!(found || matches!(record.role, Role::Links(..)), "entity {entity} does not find `{record}`");
        }
        for (column, &table) in record.tables.iter().enumerate() {
            let column = ColumnId::new(column);
            ensure!(record.column(table) == Some(column), "the index of `{record}` is wrong for {table:?}");
            if !self.tables.flags(table).any(Flags::DEAD) {
                ensure!(
                    self.tables.columns(table).any(|other| other == component),
                    "`{record}` has a stray column in {table:?}"
                );
                self.check_column(record, table, column)?;
            }
        }
        self.check_pool(record)
    }

    /// Checks a column's alignment and presence bits, and that no tick is later than its summaries.
    fn check_column(&self, record: &Record, table: TableId, column: ColumnId) -> Result<()> {
        let shape = self.tables.shape(table);
        let head = record.pool.as_ref().map_or(record.values.heads()[column.index()], |pool| pool.head()).addr().get();
        ensure!(head.is_multiple_of(record.descriptor.layout.align()), "`{record}` is misaligned in {table:?}");
        let words = record.presence.get(column.index()).map(Presence::words);
        if let Some(words) = words {
            let bits = words.len() * WORD;
            ensure!(bits >= shape.capacity, "`{record}` has too few bits in {table:?}");
            let stray = (shape.len..bits).any(|row| is_set(words, row));
            ensure!(!stray, "`{record}` has a bit set past the end of {table:?}");
        }
        for ticks in record.each_ticks() {
            let summaries = &ticks.columns[column.index()];
            ensure!(summaries.blocks().len() * WORD >= shape.capacity, "`{record}` has too few blocks in {table:?}");
            for row in (0..shape.len).filter(|&row| words.is_none_or(|words| is_set(words, row))) {
                // SAFETY: the row holds a value, and nobody writes while the store is borrowed like this.
                let tick = unsafe { ticks.get(column, Row::new(row)) };
                let tick = record.ticks.iter().fold(tick, |tick, tracking| tick.max(tracking.rewound(column, row)));
                let above =
                    [summaries.blocks()[row / WORD].get(), summaries.column.get(), ticks.all.get(), self.clock.now()];
                ensure!(above.iter().all(|&summary| tick <= summary), "a summary of `{record}` is behind in {table:?}");
            }
        }
        Ok(())
    }
}
