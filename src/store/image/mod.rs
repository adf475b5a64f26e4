//! An in-memory copy of a store, which can be restored. See `design/snapshots.md`.
//!
//! An image has a `SavedColumns` for each component, and one for the entities of the tables. An *exact* image, which a
//! checkpoint keeps, also has ticks and [versions](crate::store::versions), so that refilling or restoring it skips
//! whatever is the same on both sides.
//!
//! The tables of entities that stand for types are not restored, because a store keeps the types that it has registered
//! since. Each value on such an entity is saved on its own, as a column of one row.

#![allow(unsafe_code)]

mod capture;
mod evict;
mod plan;
mod refill;
mod reshape;
mod restore;
mod scratch;
mod slots;

pub(super) use scratch::Scratch;

use super::Store;
use super::record::{Record, Role};
use super::relations::Topology;
use crate::base::ids::{ColumnId, ComponentId, Row, TableId};
use crate::base::{handle::Entity, tick::Tick, version::Version, word::WORD};
use crate::column::{pool::Pool, raw::RawColumn, saved::SavedColumns};
use crate::component::descriptor::Descriptor;
use crate::entity::{Location, Slot, type_entity};
use alloc::vec::Vec;
use bitvec::vec::BitVec;
use core::slice;

#[derive(Clone, Default)]
pub(crate) struct Image {
    /// The id of the store that this is a copy of. `None` unless the image is complete.
    store: Option<u64>,
    /// The tick at which an exact image was filled. `None` for a snapshot.
    taken_at: Option<Tick>,

    slots: Vec<Slot>,
    free: Vec<u32>,
    alive: usize,
    fresh: u32,
    external: u32,
    reserved: usize,
    needs_cleanup: BitVec,
    lineage: u64,

    /// The state of the store's table list when the image was filled. The signatures and table ids here refer to it.
    table_list: TableListState,
    /// The signatures of all tables, end to end, and where each ends.
    signatures: Vec<ComponentId>,
    ends: Vec<usize>,
    /// The entities of each living table of ordinary entities.
    rows: SavedColumns<TableId>,

    /// Indexed by the ids that the store had when the image was filled.
    components: Vec<SavedComponent>,
    relations: Vec<SavedRelation>,
    memberships: SavedRelation,

    /// Scratch memory, kept between calls.
    type_values: Vec<TypeValue>,
    changed_slots: Vec<u32>,
}

/// For `Image::rows`.
impl Default for SavedColumns<TableId> {
    fn default() -> Self {
        SavedColumns::new(&Descriptor::of_plain::<Entity>(), false)
    }
}

impl Image {
    /// The id of the store that this is a copy of, or `None` if the image is not complete.
    pub(crate) fn store(&self) -> Option<u64> {
        self.store
    }

    /// How many entities and tables the image has.
    pub(crate) fn size(&self) -> (usize, usize) {
        self.store.map_or((0, 0), |_| (self.alive, self.rows.spans().len()))
    }

    fn signature(&self, table: TableId) -> &[ComponentId] {
        let start = table.index().checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.signatures[start..self.ends[table.index()]]
    }

    /// The entities of the table whose span is at `position` in `rows`.
    fn entities(&self, position: usize) -> &[Entity] {
        let column = self.rows.column(position);
        // SAFETY: `capture_tables` puts only entities in `rows`, which changes only under `&mut self`.
        unsafe { slice::from_raw_parts(column.head.cast().as_ptr(), column.len) }
    }
}

/// Whose values a column of an image holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum ColumnOf {
    Table(TableId),
    /// The entity that stands for a type, by its position in `Entities::types`.
    Type(u32),
}

#[derive(Clone)]
struct SavedComponent {
    role: Role,
    entity: Option<Entity>,
    version: Version,
    values: SavedColumns<ColumnOf>,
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
        // SAFETY: this topology belongs to an image, and not to a store.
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

/// Identifies a state of a store's table list. Equal states mean the same tables under the same ids, because within an
/// epoch tables are only added or turned into tombstones.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct TableListState {
    epoch: u64,
    count: usize,
    living: usize,
}

impl TableListState {
    fn of(store: &Store) -> TableListState {
        TableListState { epoch: store.epoch, count: store.tables.count(), living: store.tables.living() }
    }
}

/// One value on an entity that stands for a type.
#[derive(Clone, Copy)]
struct TypeValue {
    component: ComponentId,
    /// The entity's position in `Entities::types`.
    holder: u32,
    at: Location,
}

impl Store {
    /// Lists the values on entities that stand for types, except transient ones, sorted by component and then by
    /// entity.
    fn list_type_values(&self, list: &mut Vec<TypeValue>) {
        list.clear();
        for (holder, &at) in (0..).zip(&self.entities.types) {
            let is_saved = |&component: &ComponentId| {
                component != ComponentId::TYPE_MARK
                    && !self.records[component].is_transient_on(type_entity(holder as usize))
            };
            list.extend(self.tables.components(at).filter(is_saved).map(|component| TypeValue {
                component,
                holder,
                at,
            }));
        }
        list.sort_unstable_by_key(|value| (value.component, value.holder));
    }
}

/// Splits a component's values off the front of a list from `list_type_values`.
fn split_off_component<'a>(list: &mut &'a [TypeValue], component: ComponentId) -> &'a [TypeValue] {
    let count = list.iter().take_while(|value| value.component == component).count();
    list.split_off(..count).unwrap_or_default()
}

impl Record {
    /// The columns that an image saves: those in living tables of ordinary entities. A dense, zero-sized `Copy`
    /// component has none, since the tables' signatures already say which entities have it.
    #[inline]
    fn columns_to_save(&self, store: &Store) -> impl Iterator<Item = (ColumnId, TableId)> {
        let descriptor = &self.descriptor;
        let is_blank = descriptor.bitwise && descriptor.layout.size() == 0;
        let tables = if is_blank && descriptor.storage.is_dense() { &[] } else { self.in_order() };
        let ordinary = tables.iter().enumerate().filter(|&(_, &table)| store.tables.is_ordinary(table));
        ordinary.map(|(position, &table)| (self.nth_column(position, table), table))
    }

    /// Whether no tracked value has been written, or restored by a rewind, after the tick `since`.
    fn is_unchanged_since(&self, since: Tick) -> bool {
        self.ticks.as_ref().is_none_or(|tracking| tracking.changed.all.get() <= since)
    }

    /// # Safety
    /// The column must exist, and `len` must be at most its table's length. If it is less, the caller must discard the
    /// view's `bits`.
    #[inline(always)]
    unsafe fn raw_column(&self, column: ColumnId, len: usize) -> RawColumn<'_> {
        let tracking = self.ticks.as_deref();
        // SAFETY: the caller guarantees that the column exists, so it also has ticks if the record is tracked.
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

    /// A view of one row of a column, as a column of length 1.
    ///
    /// # Safety
    /// The column must exist, and the row must hold a value.
    unsafe fn raw_row(&self, column: ColumnId, row: Row) -> RawColumn<'_> {
        // SAFETY: the caller guarantees that the row is below the table's length.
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
    /// As for whichever of the two is called.
    unsafe fn raw_part(&self, column: ColumnId, len: usize, row: Option<Row>) -> RawColumn<'_> {
        // SAFETY: the caller upholds the requirements of the one that is called.
        unsafe { row.map_or_else(|| self.raw_column(column, len), |row| self.raw_row(column, row)) }
    }

    /// Whether images and saves skip this component on `holder`: it is a transient component, or a transient resource.
    pub(crate) fn is_transient_on(&self, holder: Entity) -> bool {
        self.descriptor.transient || (self.transient && self.entity == Some(holder))
    }
}
