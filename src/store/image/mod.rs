//! A copy of a store's contents in memory, to go back to. `design/snapshots.md` says how it works.
//!
//! An image has a shelf for each component, with a copy of each of its columns, and one for the tables' rows. An
//! *exact* image also has ticks and [versions](crate::store::versions), so that filling it again, or restoring it,
//! passes over what is the same on both sides. Entities that stand for types are kept value by value, each as a column
//! of one row, since their tables are not brought back: a store keeps the types that it has met since.

#![allow(unsafe_code)]

mod capture;
mod evict;
mod plan;
mod refill;
mod reshape;
mod restore;
mod slots;
mod spare;

pub(super) use spare::Spare;

use super::Store;
use super::record::{Record, Role};
use super::relations::Topology;
use crate::base::ids::{ColumnId, ComponentId, Row, TableId};
use crate::base::{handle::Entity, tick::Tick, version::Version, word::WORD};
use crate::column::{pool::Pool, raw::RawColumn, shelf::Shelf};
use crate::component::descriptor::Descriptor;
use crate::entity::{Location, Slot, type_entity};
use alloc::vec::Vec;
use bitvec::vec::BitVec;
use core::slice;

#[derive(Clone)]
pub(crate) struct Image {
    /// The store that it is of. `None` unless it is complete.
    store: Option<u64>,
    /// When it was filled, if it is exact.
    taken: Option<Tick>,

    slots: Vec<Slot>,
    free: Vec<u32>,
    alive: usize,
    fresh: u32,
    external: u32,
    reserved: usize,
    needs_cleanup: BitVec,
    lineage: u64,

    /// The state of the table list that the signatures, and the table ids in here, are from.
    edition: Edition,
    /// The signatures of all tables, end to end, and where each ends.
    signatures: Vec<ComponentId>,
    ends: Vec<usize>,
    /// The entities of each living table of ordinary entities.
    rows: Shelf<TableId>,

    /// By the ids that the store had.
    components: Vec<SavedComponent>,
    relations: Vec<SavedRelation>,
    memberships: SavedRelation,

    /// Memory that is kept between calls.
    held: Vec<Held>,
    changed_slots: Vec<u32>,
}

impl Default for Image {
    fn default() -> Image {
        Image {
            store: None,
            taken: None,
            slots: Vec::new(),
            free: Vec::new(),
            alive: 0,
            fresh: 1,
            external: 0,
            reserved: 0,
            needs_cleanup: BitVec::new(),
            lineage: 0,
            edition: Edition::default(),
            signatures: Vec::new(),
            ends: Vec::new(),
            rows: Shelf::new(&Descriptor::of_plain::<Entity>(), false),
            components: Vec::new(),
            relations: Vec::new(),
            memberships: SavedRelation::default(),
            held: Vec::new(),
            changed_slots: Vec::new(),
        }
    }
}

impl Image {
    /// The id of the store that it is of, if it is complete.
    pub(crate) fn store(&self) -> Option<u64> {
        self.store
    }

    /// How many entities and tables it has.
    pub(crate) fn size(&self) -> (usize, usize) {
        self.store.map_or((0, 0), |_| (self.alive, self.rows.spans().len()))
    }

    fn signature(&self, table: TableId) -> &[ComponentId] {
        let start = table.index().checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.signatures[start..self.ends[table.index()]]
    }

    /// The entities of the table at a position of `rows`.
    fn entities(&self, position: usize) -> &[Entity] {
        let column = self.rows.column(position);
        // SAFETY: that shelf holds entities, and changes only under `&mut`.
        unsafe { slice::from_raw_parts(column.head.cast().as_ptr(), column.len) }
    }
}

/// Whose values a column of an image holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Table(TableId),
    /// The entity of the type that was met after so many others.
    Type(u32),
}

#[derive(Clone)]
struct SavedComponent {
    role: Role,
    entity: Option<Entity>,
    version: Version,
    values: Shelf<Place>,
}

struct SavedRelation {
    /// `None` for a free record.
    entity: Option<Entity>,
    version: Version,
    topology: Topology,
    pool: Pool,
}

impl Default for SavedRelation {
    fn default() -> SavedRelation {
        let pool = Pool::new(&Descriptor::of_tag());
        SavedRelation { entity: None, version: Version::NONE, topology: Topology::default(), pool }
    }
}

impl SavedRelation {
    fn copy_from(&mut self, topology: &Topology, pool: Option<&Pool>, version: Version) {
        self.version = Version::NONE;
        self.pool.clear();
        pool.inspect(|pool| self.pool.clone_from(pool));
        // SAFETY: it is no store's.
        unsafe { self.topology.copy_from(topology) };
        self.version = version;
    }
}

impl Clone for SavedRelation {
    fn clone(&self) -> SavedRelation {
        let mut clone = SavedRelation { entity: self.entity, ..SavedRelation::default() };
        clone.copy_from(&self.topology, Some(&self.pool), self.version);
        clone
    }
}

/// Equal editions mean the same tables with the same ids: within an epoch, tables are only added and buried.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Edition {
    epoch: u64,
    count: usize,
    living: usize,
}

impl Edition {
    fn of(store: &Store) -> Edition {
        Edition { epoch: store.epoch, count: store.tables.count(), living: store.tables.living() }
    }
}

/// One value on an entity that stands for a type.
#[derive(Clone, Copy)]
struct Held {
    component: ComponentId,
    /// As in `Place::Type`.
    holder: u32,
    at: Location,
}

impl Store {
    /// Lists the values on entities that stand for types, but for transient ones, by component and then by entity.
    fn list_held(&self, list: &mut Vec<Held>) {
        list.clear();
        for (holder, &at) in (0..).zip(&self.entities.types) {
            let is_imaged = |&component: &ComponentId| {
                component != ComponentId::TYPE_MARK
                    && !self.records[component].is_transient_on(type_entity(holder as usize))
            };
            list.extend(self.tables.components(at).filter(is_imaged).map(|component| Held { component, holder, at }));
        }
        list.sort_unstable_by_key(|held| (held.component, held.holder));
    }
}

/// Takes a component's values off the front of a list that `list_held` has made.
fn split_off_held<'a>(list: &mut &'a [Held], component: ComponentId) -> &'a [Held] {
    let count = list.iter().take_while(|held| held.component == component).count();
    list.split_off(..count).unwrap_or_default()
}

impl Record {
    /// The columns in the living tables of ordinary entities, unless a table's signature says all about them.
    #[inline]
    fn imaged_columns(&self, store: &Store) -> impl Iterator<Item = (ColumnId, TableId)> {
        let descriptor = &self.descriptor;
        let is_blank = descriptor.bitwise && descriptor.layout.size() == 0;
        let tables = if is_blank && descriptor.storage.is_dense() { &[] } else { self.in_order() };
        let ordinary = tables.iter().enumerate().filter(|&(_, &table)| store.tables.is_ordinary(table));
        ordinary.map(|(position, &table)| (self.nth_column(position, table), table))
    }

    /// Whether no value has been written, or put back by a rewind, since a tick.
    fn is_quiet_since(&self, since: Tick) -> bool {
        self.ticks.as_ref().is_none_or(|tracking| tracking.changed.all.get() <= since)
    }

    /// # Safety
    /// The column must exist, and `len` be its table's length.
    #[inline(always)]
    unsafe fn raw_column(&self, column: ColumnId, len: usize) -> RawColumn<'_> {
        let tracking = self.ticks.as_deref();
        // SAFETY: the column exists, so it has ticks if the record does.
        let (head, ticks) = unsafe {
            let ticks =
                tracking.map(|ticks| [&ticks.added, &ticks.changed].map(|ticks| ticks.rows.head(column).cast()));
            (self.values.head(column), ticks)
        };
        RawColumn {
            descriptor: &self.descriptor,
            len,
            head,
            pool: self.pool.as_deref(),
            bits: self.presence.get(column.index()).map(|bits| &bits.words()[..len.div_ceil(WORD)]),
            ticks,
            blocks: tracking.map_or(&[], |ticks| ticks.changed.columns[column.index()].blocks()),
        }
    }

    /// One row of a column, as a column.
    ///
    /// # Safety
    /// The row must hold a value.
    unsafe fn raw_row(&self, column: ColumnId, row: Row) -> RawColumn<'_> {
        // SAFETY: the column has the row.
        unsafe {
            let whole = self.raw_column(column, row.index() + 1);
            RawColumn {
                len: 1,
                head: self.values.erased_cell(column, row),
                bits: None,
                ticks: whole.ticks.map(|ticks| ticks.map(|head| head.add(row.index()))),
                blocks: whole.blocks.get(row.index() / WORD..).unwrap_or_default(),
                ..whole
            }
        }
    }

    /// `raw_row` if a row is given, and otherwise `raw_column`.
    ///
    /// # Safety
    /// As for that.
    unsafe fn raw_part(&self, column: ColumnId, len: usize, row: Option<Row>) -> RawColumn<'_> {
        // SAFETY: passed on from the caller.
        unsafe { row.map_or_else(|| self.raw_column(column, len), |row| self.raw_row(column, row)) }
    }

    /// Whether images and saves leave an entity's value alone: that of a transient component or resource.
    pub(crate) fn is_transient_on(&self, holder: Entity) -> bool {
        self.descriptor.transient || (self.transient && self.entity == Some(holder))
    }
}
