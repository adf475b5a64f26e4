//! Adds and removes a table's rows, and grows the table.
//!
//! All of a table's columns, its masks and its entity list always have the same capacity, so adding a row checks it
//! once.

#![allow(unsafe_code)]

use super::Store;
use super::tables::{Flags, Table, entity_column};
use crate::base::commit::Commit;
use crate::base::handle::Entity;
use crate::base::ids::{DenseId, Row, TableId};
use crate::column::slab::{MIN_ROWS, SMALL_ROWS};
use crate::column::{bytes::prefetch, large};
use crate::entity::{Entities, Location};

impl Store {
    /// Adds a row. `owner` must record the new location in an entity's slot, and return that entity.
    ///
    /// # Safety
    /// The table must be alive. The caller must fill the row's ordinary cells before any user code runs.
    #[inline(always)]
    pub(super) unsafe fn push_row(
        &mut self,
        table: TableId,
        owner: impl FnOnce(&mut Entities, Location) -> Entity,
    ) -> (Entity, Location) {
        assert!(table.index() < self.tables.count());
        // SAFETY: the assertion shows that the table exists.
        let (&Table { capacity, .. }, len) = unsafe { self.tables.get(table) };
        if len == capacity {
            self.make_room(table, 1);
        }
        let at = Location { table, row: Row::from_raw(len) };
        let entity = owner(&mut self.entities, at);
        // SAFETY: the table exists, and has room for the row.
        unsafe {
            self.tables.entities.cell(entity_column(table), at.row).write(entity);
            self.tables.set_len(table, len.unchecked_add(1));
        }
        (entity, at)
    }

    /// Adds an entity that will stand for a Rust type.
    pub(super) fn spawn_type_entity(&mut self) -> Entity {
        // SAFETY: the table of type entities is always alive, and has no cells to fill.
        unsafe { self.push_row(TableId::TYPES, Entities::allocate_type).0 }
    }

    /// Swap-removes a row from the table's entity list, and shortens the table.
    ///
    /// # Safety
    /// `at` must be a row of this store, and `last` the last row of its table. The caller must have swap-removed the
    /// row from every column.
    #[inline(always)]
    pub(super) unsafe fn close_row(&mut self, at: Location, last: Row) {
        // SAFETY: the caller guarantees that the table exists.
        unsafe { core::hint::assert_unchecked(at.table.index() < self.tables.list.len()) };
        self.tables.mark_modified(at.table);
        let (list, column) = (&self.tables.entities, entity_column(at.table));
        // SAFETY: the table exists, and both rows are below its length.
        unsafe {
            if at.row != last {
                let filler = list.cell::<Entity>(column, last).read();
                let hole = list.cell(column, at.row);
                prefetch(hole.as_ptr());
                self.prefetch_slot(filler);
                hole.write(filler);
                self.entities.place(filler, at);
            }
            self.tables.set_len(at.table, last.raw());
        }
    }

    /// Prefetches an entity's slot.
    #[inline(always)]
    pub(crate) fn prefetch_slot(&self, entity: Entity) {
        prefetch(self.entities.slots.as_ptr().wrapping_add(entity.index() as usize));
    }

    /// Prefetches an entity's ordinary cells, if it is alive.
    #[inline(never)]
    pub(crate) fn prefetch_row(&self, entity: Entity) {
        let Some(Location { table, row }) = self.entities.locate_ordinary(entity) else { return };
        prefetch(&self.tables.rows(table)[row.index()]);
        for &component in self.tables.signature(table) {
            let record = &self.records[component];
            let offset = row.index() * record.values.cell_size();
            record.head(table).inspect(|head| prefetch(head.0.as_ptr().wrapping_add(offset)));
        }
    }

    /// Makes room for `additional` more rows. Small tables grow by size class, and large ones at least double. Vacant
    /// maybe columns are removed instead of grown.
    #[cold]
    pub(super) fn make_room(&mut self, table: TableId, additional: usize) {
        let shape = self.tables.shape(table);
        let needed = shape.len.saturating_add(additional);
        if needed > shape.capacity {
            assert!(!self.tables.flags(table).any(Flags::DEAD));
            self.remove_vacant_columns(table);
            let wanted = if needed <= SMALL_ROWS { needed.next_power_of_two() } else { needed.max(shape.capacity * 2) };
            self.set_capacity(table, wanted.clamp(MIN_ROWS, Entity::FIRST_TYPE as usize + 1));
        }
    }

    pub(super) fn set_capacity(&mut self, table: TableId, capacity: usize) {
        let old = self.tables.shape(table);
        assert!(old.len <= capacity && capacity <= u32::MAX as usize);
        // Panic on overflow as a `Vec` does, before anything has changed.
        let mut widest = size_of::<Entity>();
        for component in self.tables.columns(table) {
            widest = widest.max(self.records[component].values.cell_size());
        }
        let bytes = widest.checked_mul(capacity);
        let fits = bytes.is_some_and(|bytes| bytes <= isize::MAX as usize - 2 * large::ALIGN);
        assert!(fits, "a table is too large for the address space");
        let commit = Commit::begin();
        // SAFETY: the table has an entity list, and a column in each of those records, all with the shape `old`.
        unsafe {
            for component in self.tables.columns(table) {
                self.records[component].resize(table, old, capacity);
            }
            self.resize_masks(table, capacity);
            self.tables.entities.resize(entity_column(table), old, capacity);
        }
        self.tables.mark_modified(table);
        self.tables.list[table.index()].capacity = capacity as u32;
        self.tables.note_relocation(table);
        commit.end();
    }

    /// Brings the reserved entities to life, without components.
    #[inline(always)]
    pub(crate) fn spawn_reserved(&mut self) {
        if self.entities.has_reserved() {
            self.add_reserved_rows();
        }
    }

    #[cold]
    fn add_reserved_rows(&mut self) {
        let count = self.entities.reserved();
        self.entities.make_room(count);
        self.make_room(TableId::EMPTY, count);
        self.entities.take_reserved();
        // SAFETY: the empty table has no ordinary cells to fill.
        unsafe { self.spawn_filled_rows(TableId::EMPTY, self.tables.len(TableId::EMPTY) + count) };
    }
}
