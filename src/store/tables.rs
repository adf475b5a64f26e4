//! Tables: sets of entities that have the same ordinary components. A table holds no component data.
//!
//! Table ids are append-only until the next renumbering. A dead table stays as a *tombstone*, with no signature and
//! capacity 0. The lengths are in an array of their own, and the entity lists are columns whose ids equal the table
//! ids, so that a query over many small tables reads dense arrays.

#![allow(unsafe_code)]

use super::Store;
use super::groups::{Group, HeldBy};
use super::versions::RowsVersion;
use crate::base::commit::Commit;
use crate::base::ids::{ColumnId, ComponentId, DenseId, TableId};
use crate::base::{handle::Entity, hash::Seeded, vec_bytes};
use crate::column::columns::{Columns, Shape};
use crate::entity::Location;
use alloc::{boxed::Box, vec::Vec};
use core::{alloc::Layout, hash::BuildHasher, ops::BitOr, ops::Range, ptr::NonNull};
use hashbrown::HashTable;

/// The log is cleared once it has this many more entries than there are tables.
const MIN_LOG: usize = 256;
/// How many of the latest relocations are remembered.
const RECENT: usize = 64;

/// A summary of a table's columns and state, so that the common case takes one test.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Flags(u8);

impl Flags {
    /// The table has a maybe column.
    pub(crate) const MAYBE: Flags = Flags(1);
    /// One of its ordinary components has hooks.
    pub(crate) const HOOKED: Flags = Flags(2);
    /// Its entities stand for Rust types.
    pub(crate) const TYPES: Flags = Flags(4);
    /// It has `Disabled`.
    pub(crate) const DISABLED: Flags = Flags(8);
    /// It is a tombstone.
    pub(crate) const DEAD: Flags = Flags(16);
    /// It is unchanged since `compact`: each column is full, and lies in the one packed chunk of its slab.
    pub(crate) const PACKED: Flags = Flags(32);
    /// One of its ordinary components is watched: see `journal`.
    pub(crate) const WATCHED: Flags = Flags(64);
    /// No row has left it since it got its version: see `versions`.
    pub(crate) const INTACT: Flags = Flags(128);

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
    /// Its ordinary components, sorted and without repeats.
    pub(super) signature: Box<[ComponentId]>,
    /// Its maybe columns.
    pub(super) groups: Box<[Group]>,
    /// The value of `Tables::relocations` just after this table was last relocated.
    pub(super) relocated_at: u64,
    pub(super) capacity: u32,
    /// The cost of keeping the table, for the sweep rule: 1, plus 1 for each ordinary component. It is 0 for dead
    /// tables and for those of type entities.
    weight: u16,
    pub(crate) flags: Flags,
}

pub(crate) struct Tables {
    pub(crate) list: Vec<Table>,
    pub(crate) lens: Vec<u32>,
    pub(crate) entities: Columns,
    /// The versions of the first tables' rows. Empty until the first checkpoint.
    pub(super) versions: Vec<RowsVersion>,
    /// The living tables.
    by_signature: HashTable<TableId>,
    /// The concatenated signatures of the dead tables. These components' records may still list a dead table.
    pub(super) dead_components: Vec<ComponentId>,
    /// How many tables are packed. Within an epoch it only falls, so an unchanged count means the same packed tables.
    pub(crate) packed: usize,
    /// The total weight of all tables. `occupied` is that of the tables that have rows.
    weight: usize,
    occupied: usize,
    /// The latest maybe columns that were added, removed or given another id. `forgotten` counts the earlier entries.
    log: Vec<(ComponentId, TableId)>,
    forgotten: u64,
    /// Incremented for each new table, and each entry of the log.
    version: u64,
    /// How many times a table has been *relocated*: its columns were made, moved in memory or given other ids.
    /// `relocated` is a ring buffer of the latest such tables.
    relocations: u64,
    relocated: [TableId; RECENT],
}

impl Tables {
    pub(super) fn new() -> Tables {
        let entities = Columns::new(Layout::new::<Entity>());
        Tables {
            list: Vec::new(),
            lens: Vec::new(),
            entities,
            versions: Vec::new(),
            by_signature: HashTable::new(),
            dead_components: Vec::new(),
            packed: 0,
            weight: 0,
            occupied: 0,
            log: Vec::new(),
            forgotten: 0,
            version: 0,
            relocations: 0,
            relocated: [TableId::EMPTY; RECENT],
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

    /// Whether a table is alive, and holds ordinary entities rather than type entities.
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
    /// The table must exist.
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

    #[inline(always)]
    pub(super) fn groups(&self, table: TableId) -> &[Group] {
        &self.list[table.index()].groups
    }

    /// Every component that has a column in the table. The order of the maybe components depends on history, so it must
    /// not become visible to users.
    pub(crate) fn columns(&self, table: TableId) -> impl Iterator<Item = ComponentId> + Clone {
        let maybes = self.groups(table).iter().flat_map(|group| group.members(group.used));
        self.signature(table).iter().copied().chain(maybes)
    }

    /// The components that one row holds.
    #[inline]
    pub(crate) fn components(&self, at: Location) -> impl Iterator<Item = ComponentId> + Clone {
        self.signature(at.table).iter().copied().chain(HeldBy::new(self.groups(at.table), at.row, false))
    }

    /// The components that at least one of `rows` holds.
    #[inline]
    pub(crate) fn components_among(
        &self,
        table: TableId,
        rows: Range<usize>,
    ) -> impl Iterator<Item = ComponentId> + Clone {
        let maybes = self.groups(table).iter().flat_map(move |group| group.members(group.held_among(rows.clone())));
        self.signature(table).iter().copied().chain(maybes)
    }

    /// Whether a row holds a component for which `Record::has_despawn_work` is true.
    ///
    /// # Safety
    /// `at` must be a row of these tables.
    #[inline(always)]
    pub(super) unsafe fn has_despawn_work(&self, at: Location) -> bool {
        // SAFETY: the caller guarantees the row, and each group has a mask for every row.
        unsafe {
            let table = self.get(at.table).0;
            let holds_any = |group: &Group| group.masks.get_unchecked(at.row.index()) & group.despawn_work != 0;
            table.flags.any(Flags::HOOKED) || table.groups.iter().any(holds_any)
        }
    }

    /// # Safety
    /// The table must exist. Its first `len` rows must have all their values before any user code runs.
    #[inline(always)]
    pub(super) unsafe fn set_len(&mut self, table: TableId, len: u32) {
        debug_assert!(len <= self.list[table.index()].capacity);
        debug_assert!(len >= self.lens[table.index()] || !self.flags(table).any(Flags::INTACT));
        // SAFETY: the caller guarantees that the table exists, and there is a length for each table.
        let old = core::mem::replace(unsafe { self.lens.get_unchecked_mut(table.index()) }, len);
        if old == 0 || len == 0 {
            core::hint::cold_path();
            let weight = usize::from(self.list[table.index()].weight);
            self.occupied = self.occupied + weight * usize::from(len > 0) - weight * usize::from(old > 0);
        }
    }

    /// The total weight of all tables, and of those that have rows.
    pub(super) fn weights(&self) -> (usize, usize) {
        (self.weight, self.occupied)
    }

    /// Computes `weights` from scratch.
    pub(super) fn count_weights(&self) -> (usize, usize) {
        let each = self.list.iter().zip(&self.lens).map(|(table, &len)| (usize::from(table.weight), len > 0));
        each.fold((0, 0), |(all, occupied), (weight, has_rows)| {
            (all + weight, occupied + weight * usize::from(has_rows))
        })
    }

    /// Within an epoch, an unchanged version means that the set of tables and their column ids are unchanged.
    #[inline(always)]
    pub(crate) fn version(&self) -> u64 {
        self.version
    }

    /// How many entries the log has ever had.
    pub(crate) fn logged(&self) -> u64 {
        self.forgotten + self.log.len() as u64
    }

    /// The log entries added since `logged` returned `then`, which must have been in this epoch. `None` if some have
    /// been cleared.
    pub(crate) fn logged_since(&self, then: u64) -> Option<&[(ComponentId, TableId)]> {
        self.log.get(then.checked_sub(self.forgotten)? as usize..)
    }

    pub(super) fn log(&mut self, component: ComponentId, table: TableId) {
        if self.log.len() >= self.count() + MIN_LOG {
            self.forgotten = self.logged();
            self.log.clear();
        }
        self.log.push((component, table));
        self.version += 1;
        self.note_relocation(table);
    }

    /// Within an epoch, an unchanged count means that `version` and the address of every column are unchanged.
    #[inline(always)]
    pub(crate) fn relocations(&self) -> u64 {
        self.relocations
    }

    /// The tables relocated since `relocations` returned `then`, which must have been in this epoch. `None` if there
    /// have been more than `RECENT`.
    pub(crate) fn relocated_since(&self, then: u64) -> Option<impl Iterator<Item = TableId>> {
        let table = |nth: u64| self.relocated[(nth % RECENT as u64) as usize];
        (self.relocations - then <= RECENT as u64).then(|| (then..self.relocations).map(table))
    }

    /// The value of `relocations` just after the table was last relocated.
    pub(crate) fn relocated_at(&self, table: TableId) -> u64 {
        self.list[table.index()].relocated_at
    }

    /// Invalidates every cached address of the table's columns. Must be called whenever those change within an epoch.
    pub(super) fn note_relocation(&mut self, table: TableId) {
        self.relocated[(self.relocations % RECENT as u64) as usize] = table;
        self.relocations += 1;
        self.list[table.index()].relocated_at = self.relocations;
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

    #[inline]
    pub(crate) fn find(&self, signature: &[ComponentId]) -> Option<TableId> {
        // Signatures are short, so a loop compares them faster than a call to `memcmp`.
        let is_same = |&table: &TableId| self.signature(table).iter().eq(signature);
        self.by_signature.find(hash_signature(signature), is_same).copied()
    }

    fn list_signature(&mut self, table: TableId) {
        let hash = |table: &TableId| hash_signature(&self.list[table.index()].signature);
        self.by_signature.insert_unique(hash(&table), table, hash);
    }

    /// Rebuilds the weights and the signature map, and clears the log, after the tables have been renumbered.
    pub(super) fn rebuild_lookup(&mut self) {
        (self.weight, self.occupied) = self.count_weights();
        self.log = Vec::new();
        self.by_signature = HashTable::with_capacity(self.count());
        self.ids().for_each(|table| self.list_signature(table));
    }

    /// Turns a table into a tombstone.
    ///
    /// # Safety
    /// The table must have capacity 0 and no maybe column. Each edge into it must start from a dead table, or belong to
    /// a bundle that the caller frees.
    pub(super) unsafe fn make_tombstone(&mut self, table: TableId) {
        let signature = core::mem::take(&mut self.list[table.index()].signature);
        if let Ok(entry) = self.by_signature.find_entry(hash_signature(&signature), |&found| found == table) {
            entry.remove();
        }
        self.list[table.index()].flags = Flags::DEAD;
        self.weight -= usize::from(core::mem::take(&mut self.list[table.index()].weight));
        self.dead_components.extend(signature);
    }

    /// Clears `PACKED` and `INTACT`. Must be called whenever a table loses a row or changes its capacity.
    #[inline(always)]
    pub(super) fn mark_modified(&mut self, table: TableId) {
        let flags = &mut self.list[table.index()].flags;
        if flags.any(Flags::PACKED | Flags::INTACT) {
            core::hint::cold_path();
            self.packed -= usize::from(flags.any(Flags::PACKED));
            flags.set(Flags::PACKED | Flags::INTACT, false);
        }
    }

    pub(super) fn bytes(&self) -> usize {
        (vec_bytes(&self.list)
            + vec_bytes(&self.lens)
            + vec_bytes(&self.dead_components)
            + self.by_signature.allocation_size())
            + (vec_bytes(&self.log) + vec_bytes(&self.versions))
            + self.list.iter().flat_map(|table| &table.groups).map(Group::bytes).sum::<usize>()
            + self.list.iter().map(|table| size_of_val(&*table.signature)).sum::<usize>()
            + self.entities.bytes(self.ids().map(|table| self.shape(table)))
    }
}

/// Folds the ids into one number and hashes that, which is faster than hashing each id.
#[inline]
fn hash_signature(signature: &[ComponentId]) -> u64 {
    let fold =
        |sum: u64, id: &ComponentId| (sum.rotate_left(23) ^ u64::from(id.raw())).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    Seeded.hash_one(signature.iter().fold(1, fold))
}

/// The column that lists a table's entities.
#[inline(always)]
pub(crate) fn entity_column(table: TableId) -> ColumnId {
    ColumnId::from_raw(table.raw())
}

impl Store {
    /// Finds or makes the table for a sorted list of ordinary components. Unlike `destination`, this never sweeps.
    #[inline]
    pub(super) fn table_for(&mut self, signature: &[ComponentId]) -> TableId {
        self.tables.find(signature).unwrap_or_else(|| self.add_table(signature))
    }

    #[inline(never)]
    fn add_table(&mut self, signature: &[ComponentId]) -> TableId {
        assert!(signature.is_sorted_by(|a, b| a < b));
        assert!(signature.iter().all(|&component| !self.records[component].descriptor.storage.maybe));
        let table = TableId::new(self.tables.count());
        let commit = Commit::begin();
        // SAFETY: the table is new, and is listed just below with this signature and capacity 0.
        signature.iter().for_each(|&component| _ = unsafe { self.records[component].add_column(table) });
        let flags = self.flags_for(signature);
        let weight = if flags.any(Flags::TYPES) { 0 } else { u16::try_from(signature.len() + 1).unwrap_or(u16::MAX) };
        // Grow by a quarter: in a world of many small tables, doubling this list would waste much of its memory.
        if self.tables.list.capacity() == table.index() {
            self.tables.list.reserve_exact(4 + table.index() / 4);
        }
        self.tables.list.push(Table {
            signature: signature.into(),
            groups: Box::default(),
            relocated_at: 0,
            capacity: 0,
            weight,
            flags,
        });
        self.tables.weight += usize::from(weight);
        self.tables.version += 1;
        self.tables.lens.push(0);
        self.tables.entities.push();
        self.tables.list_signature(table);
        self.tables.note_relocation(table);
        commit.end();
        table
    }

    pub(super) fn flags_for(&self, signature: &[ComponentId]) -> Flags {
        signature.iter().fold(Flags::default(), |all, &component| {
            let (record, mut flags) = (&self.records[component], Flags::default());
            flags.set(Flags::HOOKED, record.hooked);
            flags.set(Flags::WATCHED, record.watched);
            flags.set(Flags::TYPES, component == ComponentId::TYPE_MARK);
            flags.set(Flags::DISABLED, component == ComponentId::DISABLED);
            all | flags
        })
    }
}
