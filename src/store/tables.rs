//! Tables: sets of entities that have the same columns. A table holds no component data.
//!
//! Ids are append-only until the next renumbering. A dead table is a tombstone with no signature and capacity 0.
//! Lengths are an array of their own, and entity lists are columns with the ids of their tables, so that a query over
//! many small tables reads dense streams.

#![allow(unsafe_code)]

use super::Store;
use super::record::{Role, Side};
use crate::base::commit::Commit;
use crate::base::ids::{ColumnId, ComponentId, DenseId, TableId};
use crate::base::{handle::Entity, hash::Seeded, vec_bytes};
use crate::column::columns::{Columns, Shape};
use alloc::{boxed::Box, vec::Vec};
use core::{alloc::Layout, hash::BuildHasher, ops::BitOr, ptr::NonNull};
use hashbrown::HashTable;

/// What a table's signature means for its rows, so that the common case takes one test.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Flags(u8);

impl Flags {
    /// It has a maybe column.
    pub(crate) const MAYBE: Flags = Flags(1);
    /// One of its components has hooks.
    pub(crate) const HOOKED: Flags = Flags(2);
    /// It has a column of a relation.
    pub(crate) const LINKED: Flags = Flags(4);
    /// Its entities stand for Rust types.
    pub(crate) const TYPES: Flags = Flags(8);
    /// It has `Disabled`.
    pub(crate) const DISABLED: Flags = Flags(16);
    /// It is a tombstone.
    pub(crate) const DEAD: Flags = Flags(32);
    /// It is as `compact` left it: each of its columns is full, and in the one packed chunk of its slab.
    pub(crate) const PACKED: Flags = Flags(64);
    /// It has the targets' column of a relation.
    pub(crate) const TARGETS: Flags = Flags(128);

    #[inline(always)]
    pub(crate) fn any(self, of: Flags) -> bool {
        self.0 & of.0 != 0
    }

    #[inline]
    pub(crate) fn set(&mut self, flags: Flags, on: bool) {
        self.0 = if on { self.0 | flags.0 } else { self.0 & !flags.0 };
    }
}

impl BitOr for Flags {
    type Output = Flags;

    #[inline(always)]
    fn bitor(self, other: Flags) -> Flags {
        Flags(self.0 | other.0)
    }
}

pub(crate) struct Table {
    /// Sorted, without repeats.
    pub(crate) signature: Box<[ComponentId]>,
    pub(crate) capacity: u32,
    pub(crate) flags: Flags,
}

pub(crate) struct Tables {
    pub(crate) list: Vec<Table>,
    pub(crate) lens: Vec<u32>,
    pub(crate) entities: Columns,
    /// The living tables.
    by_signature: HashTable<TableId>,
    /// The signatures that the dead tables had, end to end: whose records may still list one.
    pub(super) buried: Vec<ComponentId>,
    /// How many tables are packed. Within an epoch it only falls, so while it is the same, so are those tables.
    pub(crate) packed: usize,
}

impl Tables {
    pub(super) fn new() -> Tables {
        let entities = Columns::new(Layout::new::<Entity>());
        Tables {
            list: Vec::new(),
            lens: Vec::new(),
            entities,
            by_signature: HashTable::new(),
            buried: Vec::new(),
            packed: 0,
        }
    }

    /// How many ids are in use, by living tables and dead ones.
    #[inline(always)]
    pub(crate) fn count(&self) -> usize {
        self.lens.len()
    }

    pub(crate) fn living(&self) -> usize {
        self.by_signature.len()
    }

    pub(crate) fn ids(&self) -> impl DoubleEndedIterator<Item = TableId> + Clone + use<> {
        (0..self.count()).map(TableId::new)
    }

    /// Whether a table is alive, and for ordinary entities.
    #[inline]
    pub(crate) fn is_ordinary(&self, table: TableId) -> bool {
        !self.flags(table).any(Flags::DEAD | Flags::TYPES)
    }

    /// The living tables of ordinary entities, in order.
    #[inline]
    pub(crate) fn ordinary(&self) -> impl Iterator<Item = TableId> + Clone {
        self.ids().filter(|&table| self.is_ordinary(table))
    }

    /// A table and its length.
    ///
    /// # Safety
    /// The table exists.
    #[inline(always)]
    pub(crate) unsafe fn get(&self, table: TableId) -> (&Table, u32) {
        debug_assert!(table.index() < self.count());
        // SAFETY: both arrays have an element for each table.
        unsafe { (self.list.get_unchecked(table.index()), *self.lens.get_unchecked(table.index())) }
    }

    #[inline(always)]
    pub(crate) fn len(&self, table: TableId) -> usize {
        self.lens[table.index()] as usize
    }

    #[inline(always)]
    pub(crate) fn flags(&self, table: TableId) -> Flags {
        self.list[table.index()].flags
    }

    #[inline(always)]
    pub(crate) fn signature(&self, table: TableId) -> &[ComponentId] {
        &self.list[table.index()].signature
    }

    pub(crate) fn shape(&self, table: TableId) -> Shape {
        Shape { len: self.len(table), capacity: self.list[table.index()].capacity as usize }
    }

    /// The table's entities, in row order.
    #[inline]
    pub(crate) fn rows(&self, table: TableId) -> &[Entity] {
        let first = self.entities.heads()[table.index()].cast();
        // SAFETY: each row below the length lists an entity, and the lists change only under `&mut`.
        unsafe { NonNull::slice_from_raw_parts(first, self.len(table)).as_ref() }
    }

    pub(crate) fn find(&self, signature: &[ComponentId]) -> Option<TableId> {
        self.by_signature.find(Seeded.hash_one(signature), |&table| self.signature(table) == signature).copied()
    }

    fn list_signature(&mut self, table: TableId) {
        let hash = |table: &TableId| Seeded.hash_one(&*self.list[table.index()].signature);
        self.by_signature.insert_unique(hash(&table), table, hash);
    }

    /// Lists the signatures anew, after the tables have changed their ids.
    pub(super) fn relist(&mut self) {
        self.by_signature = HashTable::with_capacity(self.count());
        self.ids().for_each(|table| self.list_signature(table));
    }

    /// Turns a table of capacity 0 into a tombstone.
    pub(super) fn bury(&mut self, table: TableId) {
        let signature = core::mem::take(&mut self.list[table.index()].signature);
        if let Ok(entry) = self.by_signature.find_entry(Seeded.hash_one(&*signature), |&found| found == table) {
            entry.remove();
        }
        self.list[table.index()].flags = Flags::DEAD;
        self.buried.extend(signature);
    }

    /// Must be called before a packed table's length or capacity changes.
    #[inline(always)]
    pub(crate) fn unpack(&mut self, table: TableId) {
        let flags = &mut self.list[table.index()].flags;
        if flags.any(Flags::PACKED) {
            core::hint::cold_path();
            flags.set(Flags::PACKED, false);
            self.packed -= 1;
        }
    }

    pub(super) fn bytes(&self) -> usize {
        (vec_bytes(&self.list) + vec_bytes(&self.lens) + vec_bytes(&self.buried) + self.by_signature.allocation_size())
            + self.list.iter().map(|table| size_of_val(&*table.signature)).sum::<usize>()
            + self.entities.bytes(self.ids().map(|table| self.shape(table)))
    }
}

/// The column that lists a table's entities.
#[inline(always)]
pub(crate) fn entity_column(table: TableId) -> ColumnId {
    ColumnId::from_raw(table.raw())
}

impl Store {
    /// Finds or makes the table of a sorted signature.
    pub(crate) fn table_for(&mut self, signature: &[ComponentId]) -> TableId {
        self.tables.find(signature).unwrap_or_else(|| self.add_table(signature))
    }

    fn add_table(&mut self, signature: &[ComponentId]) -> TableId {
        assert!(signature.is_sorted_by(|a, b| a < b));
        let table = TableId::new(self.tables.count());
        let commit = Commit::begin();
        signature.iter().for_each(|&component| self.registry[component].add_column(table));
        let flags = self.flags_for(signature);
        self.tables.list.push(Table { signature: signature.into(), capacity: 0, flags });
        self.tables.lens.push(0);
        self.tables.entities.push();
        self.tables.list_signature(table);
        commit.end();
        table
    }

    pub(super) fn flags_for(&self, signature: &[ComponentId]) -> Flags {
        signature.iter().fold(Flags::default(), |all, &component| {
            let (record, mut flags) = (&self.registry[component], Flags::default());
            flags.set(Flags::MAYBE, record.descriptor.maybe);
            flags.set(Flags::HOOKED, record.hooked);
            flags.set(Flags::LINKED, matches!(record.role, Role::Links(..)));
            flags.set(Flags::TARGETS, matches!(record.role, Role::Links(_, Side::In)));
            flags.set(Flags::TYPES, component == ComponentId::TYPE_MARK);
            flags.set(Flags::DISABLED, component == ComponentId::DISABLED);
            all | flags
        })
    }
}
