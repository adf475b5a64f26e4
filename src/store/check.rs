//! Verifies the invariants of the store.

#![allow(unsafe_code)]

use super::Store;
use super::record::{Record, Role};
use super::tables::Flags;
use crate::base::error::{Result, ensure};
use crate::base::hash::Set;
use crate::base::ids::{ColumnId, ComponentId, Row, TableId};
use crate::base::word::WORD;
use crate::entity::Location;
use bitvec::{order::Lsb0, view::BitView};

impl Store {
    pub(crate) fn check(&self) -> Result<()> {
        self.tables.ids().try_for_each(|table| self.check_table(table))?;
        let packed = self.tables.ids().filter(|&table| self.tables.flags(table).any(Flags::PACKED)).count();
        ensure!(packed == self.tables.packed, "the packed tables are miscounted");
        self.check_entities()?;
        for (index, record) in self.registry.records.iter().enumerate() {
            self.check_record(ComponentId::new(index), record)?;
        }
        for (&entity, &component) in &self.registry.by_entity {
            ensure!(self.registry[component].entity == Some(entity), "entity {entity} finds another's record");
        }
        self.check_edges()
    }

    fn check_entities(&self) -> Result<()> {
        let entities = &self.entities;
        let alive = entities.slots.iter().filter(|slot| slot.generation % 2 == 1).count();
        ensure!(alive == entities.alive, "{alive} slots are alive, but {} are counted", entities.alive);
        let rows: usize = self.tables.ids().map(|table| self.tables.len(table)).sum();
        ensure!(rows == alive + entities.types.len(), "there are {rows} rows for {alive} entities and the types");

        let is_free = |generation: u32| generation.is_multiple_of(2) && generation != 0;
        let free: Set<_> = entities.free.iter().filter(|&&i| is_free(entities.slots[i as usize].generation)).collect();
        let expected = entities.slots.iter().filter(|slot| is_free(slot.generation)).count();
        ensure!(free.len() == entities.free.len() && free.len() == expected, "the free list is not the free slots");
        Ok(())
    }

    fn check_table(&self, table: TableId) -> Result<()> {
        let (shape, signature, flags) =
            (self.tables.shape(table), self.tables.signature(table), self.tables.flags(table));
        ensure!(shape.len <= shape.capacity, "{table:?} is longer than its capacity");
        if flags.any(Flags::DEAD) {
            ensure!(shape.capacity == 0 && signature.is_empty(), "{table:?} is dead, but has columns");
            return Ok(());
        }
        ensure!(self.tables.find(signature) == Some(table), "{table:?} is not found by its signature");
        ensure!(self.flags_for(signature) | Flags::PACKED == flags | Flags::PACKED, "{table:?} has the wrong flags");
        ensure!(!flags.any(Flags::PACKED) || shape.len == shape.capacity, "{table:?} is packed, but not full");
        for &component in signature {
            let record = &self.registry[component];
            ensure!(record.column(table).is_some(), "{table:?} has no column of `{record}`");
        }
        for (row, &entity) in self.tables.rows(table).iter().enumerate() {
            let at = Location { table, row: Row::new(row) };
            ensure!(self.entities.locate(entity) == Some(at), "entity {entity} is listed at {at:?}, but is not there");
            ensure!(entity.is_type() == flags.any(Flags::TYPES), "entity {entity} is in the wrong kind of table");
        }
        Ok(())
    }

    fn check_record(&self, component: ComponentId, record: &Record) -> Result<()> {
        let columns = record.tables.len();
        ensure!(record.tables.is_sorted_by(|a, b| a < b), "the columns of `{record}` are not in table order");
        ensure!(record.index.len() == columns && record.values.len() == columns, "`{record}` miscounts its columns");
        ensure!(record.presence.len() == columns * usize::from(record.descriptor.maybe), "`{record}` has stray bits");
        if let Some(entity) = record.entity {
            ensure!(self.entities.locate(entity).is_some(), "`{record}` has outlived its entity {entity}");
            ensure!(
                entity.is_type() || self.registry.is_noted(entity),
                "entity {entity} would not clean up `{record}`"
            );
            let found = self.registry.by_entity.get(&entity) == Some(&component);
            ensure!(found || matches!(record.role, Role::Links(..)), "entity {entity} does not find `{record}`");
        }
        for (column, &table) in record.tables.iter().enumerate() {
            let column = ColumnId::new(column);
            ensure!(record.column(table) == Some(column), "the index of `{record}` is wrong for {table:?}");
            if !self.tables.flags(table).any(Flags::DEAD) {
                ensure!(
                    self.tables.signature(table).contains(&component),
                    "`{record}` has a stray column in {table:?}"
                );
                self.check_column(record, table, column)?;
            }
        }
        Ok(())
    }

    fn check_column(&self, record: &Record, table: TableId, column: ColumnId) -> Result<()> {
        let shape = self.tables.shape(table);
        let head = record.values.heads()[column.index()].addr().get();
        ensure!(head.is_multiple_of(record.descriptor.layout.align()), "`{record}` is misaligned in {table:?}");
        let bits = record.presence.get(column.index()).map(|presence| presence.words().view_bits::<Lsb0>());
        if let Some(bits) = bits {
            ensure!(bits.len() >= shape.capacity, "`{record}` has too few bits in {table:?}");
            ensure!(bits[shape.len..].not_any(), "`{record}` has a bit set past the end of {table:?}");
        }
        for ticks in record.each_ticks() {
            let summaries = &ticks.columns[column.index()];
            ensure!(summaries.blocks().len() * WORD >= shape.capacity, "`{record}` has too few blocks in {table:?}");
            for row in (0..shape.len).filter(|&row| bits.is_none_or(|bits| bits[row])) {
                // SAFETY: the row holds a value, and nobody writes while the store is borrowed like this.
                let tick = unsafe { ticks.get(column, Row::new(row)) };
                let above = [summaries.blocks()[row / WORD].get(), summaries.column.get(), ticks.all.get(), self.clock];
                ensure!(above.iter().all(|&summary| tick <= summary), "a summary of `{record}` is behind in {table:?}");
            }
        }
        Ok(())
    }
}
