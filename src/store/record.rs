//! A component's record, which owns that component's columns in all tables.
//!
//! `tables` and `values` are parallel arrays indexed by column id, as are `presence` and `ticks` if the component has
//! them. `index` is the inverse of `tables`. An ordinary component's columns are in table order. A maybe component's
//! are in no order, since an old table can gain one at any time.

#![allow(unsafe_code)]

use super::drop_queue::DropQueue;
use super::journal::Watch;
use super::keys::Definition;
use crate::base::handle::Entity;
use crate::base::ids::{BundleId, ColumnId, Handle, RelationId, Row, TableId};
use crate::base::{table_index::TableIndex, tick::Tick, version::VersionCell, word};
use crate::column::columns::{Columns, Head};
use crate::column::presence::Presence;
use crate::column::{pool::Pool, ticks::Ticks, tracking::Tracking};
use crate::component::descriptor::{Descriptor, Storage};
use crate::entity::Location;
use alloc::{boxed::Box, sync::Arc, vec::Vec};
use core::{alloc::Layout, fmt, ptr::NonNull};

/// One end of a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The source's end, which lists outgoing links.
    Out,
    /// The target's end, which lists incoming links.
    In,
}

impl Side {
    /// The source and the target of a link between `owner`, which is on this side, and `other`.
    #[inline(always)]
    pub(crate) fn ends(self, owner: Entity, other: Entity) -> (Entity, Entity) {
        match self {
            Side::Out => (owner, other),
            Side::In => (other, owner),
        }
    }

    #[inline(always)]
    pub(crate) fn opposite(self) -> Side {
        match self {
            Side::Out => Side::In,
            Side::In => Side::Out,
        }
    }
}

/// What a record is for.
#[derive(Clone, Debug)]
pub(crate) enum Role {
    /// Nothing that users can name: a built-in marker, or a free record.
    Hidden,
    /// A Rust type.
    Type,
    /// An entity that serves as a tag.
    Tag,
    /// A component defined at run time.
    Key(Arc<Definition>),
    /// One side of a relation.
    Links(RelationId, Side),
}

impl Role {
    /// The name of a run-time component.
    pub(crate) fn name(&self) -> Option<&str> {
        if let Role::Key(definition) = self { Some(&definition.name) } else { None }
    }
}

/// One component's columns and metadata. The fields that a lookup reads come first, so that they share cache lines.
#[repr(C)]
pub struct Record {
    /// The column's address in each of the first tables: a cache of `index` and `values`. Empty unless the component is
    /// an ordinary Rust type.
    pub(super) heads: Vec<Option<Head>>,
    /// How many of `heads` a write may use without invalidating a version: all, or none if the record is versioned.
    pub(super) plain_heads: usize,
    pub(crate) index: TableIndex<ColumnId>,
    /// Whether an overwrite needs more than the write itself: `has_insert_work() || versioned`.
    pub(super) slow_write: bool,
    pub(crate) hooked: bool,
    /// Whether `watch` is set.
    pub(super) watched: bool,
    /// `hooked || watched || versioned`, so that fast paths need one test.
    pub(super) monitored: bool,
    /// Whether its columns have `versions`.
    pub(crate) versioned: bool,
    pub(crate) has_requirements: bool,
    /// Whether snapshots and saves leave this type's resource alone.
    pub(crate) transient: bool,
    /// Whether this is the `In` side of a relation whose sources are despawned with their target.
    pub(crate) despawns_sources: bool,
    /// The bundle that has only this component, once it is registered.
    pub(crate) single_bundle: Option<BundleId>,
    /// The values, or their handles if there is a pool.
    pub(crate) values: Columns,
    pub(crate) presence: Vec<Presence>,
    pub(crate) ticks: Option<Box<Tracking>>,
    pub(crate) pool: Option<Box<Pool>>,
    pub(crate) descriptor: Descriptor,
    pub(super) tables: Vec<TableId>,
    /// A sorted copy of `tables`. Empty unless the component is maybe.
    pub(super) sorted: Vec<TableId>,
    pub(crate) role: Role,
    /// The entity that stands for the component, or for the relation.
    pub(crate) entity: Option<Entity>,
    pub(super) watch: Option<Box<Watch>>,
    /// The versions of the first columns. `version` covers all the record's values together.
    pub(super) versions: Vec<VersionCell>,
    pub(super) version: VersionCell,
}

impl Record {
    pub(crate) fn new(descriptor: Descriptor, role: Role, entity: Option<Entity>) -> Record {
        let Storage { tracked, pooled, .. } = descriptor.storage;
        let watch = Watch::of(&descriptor);
        Record {
            heads: Vec::new(),
            plain_heads: 0,
            index: TableIndex::default(),
            slow_write: false,
            hooked: false,
            watched: watch.is_some(),
            monitored: watch.is_some(),
            versioned: false,
            has_requirements: false,
            transient: false,
            despawns_sources: false,
            single_bundle: None,
            values: Columns::new(if pooled { Layout::new::<Handle>() } else { descriptor.layout }),
            presence: Vec::new(),
            ticks: tracked.then(|| Box::new(Tracking::new())),
            pool: pooled.then(|| Box::new(Pool::new(&descriptor))),
            descriptor,
            tables: Vec::new(),
            sorted: Vec::new(),
            role,
            entity,
            watch,
            versions: Vec::new(),
            version: VersionCell::default(),
        }
    }

    pub(crate) fn hidden() -> Record {
        Record::new(Descriptor::of_tag(), Role::Hidden, None)
    }

    /// Recomputes the fields that are derived from others. Must be called after a change to `heads.len()`, `hooked`,
    /// `watch`, `versioned` or `has_requirements`.
    pub(super) fn refresh_flags(&mut self) {
        self.watched = self.watch.is_some();
        self.monitored = self.hooked || self.watched || self.versioned;
        self.slow_write = self.has_insert_work() || self.versioned;
        self.plain_heads = if self.versioned { 0 } else { self.heads.len() };
    }

    /// Whether an insert has to run hooks, add required components or update an index.
    #[inline(always)]
    pub(super) fn has_insert_work(&self) -> bool {
        self.hooked || self.has_requirements || self.is_indexed()
    }

    /// Whether a despawn has to do more for this component than drop its value: run hooks, or despawn the link's
    /// sources.
    pub(crate) fn has_despawn_work(&self) -> bool {
        self.hooked || self.despawns_sources
    }

    /// The tables that have a column, in order.
    #[inline(always)]
    pub(crate) fn in_order(&self) -> &[TableId] {
        if self.descriptor.storage.maybe { &self.sorted } else { &self.tables }
    }

    /// Each column and its table, in table order.
    #[inline]
    pub(crate) fn columns(&self) -> impl Iterator<Item = (ColumnId, TableId)> + Clone {
        self.in_order().iter().enumerate().map(|(position, &table)| (self.nth_column(position, table), table))
    }

    /// The column of `table`, which must be at `position` in `in_order`.
    #[inline(always)]
    pub(super) fn nth_column(&self, position: usize, table: TableId) -> ColumnId {
        match self.descriptor.storage.maybe {
            true => self.column(table).expect("a listed table has a column"),
            false => ColumnId::new(position),
        }
    }

    /// Calls `visit(first_row, count)` for each run of a column's values that are adjacent in memory. `len` is the
    /// table's length.
    #[inline]
    pub(super) fn for_each_run(&self, column: ColumnId, len: usize, mut visit: impl FnMut(usize, usize)) {
        match self.presence.get(column.index()) {
            Some(presence) => word::for_each_run(presence.words(), len, |first, count| match self.pool {
                Some(_) => (first..first + count).for_each(|row| visit(row, 1)),
                None => visit(first, count),
            }),
            None if len > 0 => visit(0, len),
            None => {}
        }
    }

    #[inline(always)]
    pub(crate) fn column(&self, table: TableId) -> Option<ColumnId> {
        self.index.get(table)
    }

    /// The address of the table's column, if it has one.
    #[inline(always)]
    pub(crate) fn head(&self, table: TableId) -> Option<Head> {
        match self.heads.get(table.index()) {
            Some(&head) => head,
            None => {
                core::hint::cold_path();
                self.head_by_id(table)
            }
        }
    }

    /// Like `head`, for a caller that may write an untracked value. Invalidates the column's version, if it has one.
    #[inline(always)]
    pub(super) fn head_to_write(&self, table: TableId) -> Option<Head> {
        debug_assert!(self.plain_heads <= self.heads.len());
        if table.index() < self.plain_heads {
            // SAFETY: `plain_heads <= heads.len()`, since `refresh_flags` is called after every change to that length.
            return unsafe { *self.heads.get_unchecked(table.index()) };
        }
        core::hint::cold_path();
        let column = self.column(table)?;
        self.invalidate(column);
        // SAFETY: the index names only this record's columns.
        Some(Head(unsafe { self.values.head(column) }))
    }

    #[inline(always)]
    pub(super) fn head_by_id(&self, table: TableId) -> Option<Head> {
        // SAFETY: the index names only this record's columns.
        self.column(table).map(|column| Head(unsafe { self.values.head(column) }))
    }

    /// # Safety
    /// The table must have a column of this component.
    #[inline(always)]
    pub(crate) unsafe fn column_in(&self, table: TableId) -> ColumnId {
        debug_assert!(self.column(table).is_some());
        // SAFETY: the caller guarantees that the column exists.
        unsafe { self.column(table).unwrap_unchecked() }
    }

    /// # Safety
    /// The component must be maybe, and the column must exist.
    #[inline(always)]
    pub(crate) unsafe fn bits(&self, column: ColumnId) -> &Presence {
        debug_assert!(column.index() < self.presence.len());
        // SAFETY: a maybe component has presence bits for each column.
        unsafe { self.presence.get_unchecked(column.index()) }
    }

    /// Sets or clears a row's presence bit and its lane in the row's mask. Returns the old bit.
    ///
    /// # Safety
    /// The component must be maybe, the column must exist, and `row` must be within its capacity. The caller must write
    /// or give up the cell's value to match.
    #[inline(always)]
    pub(super) unsafe fn set_bit(&mut self, column: ColumnId, row: Row, present: bool) -> bool {
        debug_assert!(column.index() < self.presence.len());
        // SAFETY: a maybe component has a bit for each row of each column.
        unsafe { self.presence.get_unchecked_mut(column.index()).replace(row, present) }
    }

    /// The column that holds the row's value, if the row has one. `maybe` is a parameter so that a typed caller can
    /// pass a constant.
    ///
    /// # Safety
    /// `at` must be a row of this record's store, and `maybe` must say whether the component is maybe.
    #[inline(always)]
    pub(crate) unsafe fn find(&self, at: Location, maybe: bool) -> Option<ColumnId> {
        let column = self.column(at.table)?;
        debug_assert_eq!(maybe, self.descriptor.storage.maybe);
        // SAFETY: the column is the table's, so it has room for the row.
        (!maybe || unsafe { self.bits(column).get(at.row) }).then_some(column)
    }

    /// The address of a row's value.
    ///
    /// # Safety
    /// The column must exist and have the row. If the component is pooled, the row must have a handle.
    #[inline(always)]
    pub(crate) unsafe fn cell(&self, column: ColumnId, row: Row) -> NonNull<u8> {
        // SAFETY: passed on from the caller.
        unsafe {
            match &self.pool {
                Some(pool) => pool.cell(self.values.cell(column, row).read()),
                None => self.values.erased_cell(column, row),
            }
        }
    }

    /// # Safety
    /// As for `cell`. `V` must be the component's type, and `pooled` must say whether the component is pooled.
    #[inline(always)]
    pub(crate) unsafe fn typed_cell<V>(&self, column: ColumnId, row: Row, pooled: bool) -> NonNull<V> {
        debug_assert_eq!(pooled, self.pool.is_some());
        // SAFETY: passed on from the caller.
        unsafe {
            match pooled {
                true => self.pool.as_ref().unwrap_unchecked().typed_cell(self.values.cell(column, row).read()),
                false => self.values.cell(column, row),
            }
        }
    }

    /// Allocates a pool cell for a row, and stores its handle in the column.
    ///
    /// # Safety
    /// The component must be pooled, and the row must exist and have no handle. The caller must write the value.
    #[inline(always)]
    pub(super) unsafe fn give_handle(&mut self, column: ColumnId, row: Row) {
        // SAFETY: passed on from the caller.
        unsafe { self.values.cell(column, row).write(self.pool.as_mut().unwrap_unchecked().allocate()) }
    }

    /// Gives up ownership of a value whose presence bit is being cleared, and returns its address. The value stays
    /// there until the record is next written.
    ///
    /// # Safety
    /// The row must have held a value until now, and `pooled` must say whether the component is pooled.
    #[inline(always)]
    pub(super) unsafe fn release(&mut self, column: ColumnId, row: Row, pooled: bool) -> NonNull<u8> {
        // SAFETY: passed on from the caller.
        unsafe {
            match pooled {
                true => self.pool.as_mut().unwrap_unchecked().release(self.values.cell(column, row).read()),
                false => self.values.erased_cell(column, row),
            }
        }
    }

    /// Releases a maybe value, reports the removal to the journal, and queues the drop. An unpooled value is copied
    /// out, so its cell may be reused at once. A pooled one stays in the pool.
    ///
    /// # Safety
    /// As for `release`. The caller must run the queued drops before the pool gives out a handle.
    #[inline(always)]
    pub(super) unsafe fn queue_drop(&mut self, entity: Entity, column: ColumnId, row: Row, drop_queue: &mut DropQueue) {
        self.report(entity);
        let pooled = self.descriptor.storage.pooled;
        // SAFETY: passed on from the caller, and the record has given the value up.
        unsafe {
            let value = self.release(column, row, pooled);
            match self.descriptor.drop {
                Some(drop) if pooled => drop_queue.push(value, 1, drop),
                Some(drop) => drop_queue.push_copy(value, self.descriptor.layout, drop),
                None => {}
            }
        }
    }

    /// Prepares a cell for a write: sets its presence bit, pool handle and ticks, where it has them. Returns whether
    /// the cell already holds a value.
    ///
    /// For an ordinary component, `existed` says whether the entity had it before this change. `now` is the change's
    /// tick.
    ///
    /// # Safety
    /// The cell must exist, and the caller must write it. `storage` must be the component's.
    #[inline(always)]
    pub(super) unsafe fn occupy(
        &mut self,
        (column, row): (ColumnId, Row),
        existed: bool,
        storage: Storage,
        now: Tick,
    ) -> bool {
        debug_assert_eq!(storage, self.descriptor.storage);
        let Storage { maybe, tracked, pooled } = storage;
        // SAFETY: the caller guarantees that the cell exists, and writes it.
        let occupied = if maybe { unsafe { self.set_bit(column, row, true) } } else { existed };
        if pooled && !occupied {
            // SAFETY: as above, and a vacant row has no handle.
            unsafe { self.give_handle(column, row) };
        }
        if tracked && let Some(ticks) = &mut self.ticks {
            // SAFETY: the ticks have the shape of the values.
            unsafe {
                ticks.changed.set(column, row, now);
                if !occupied {
                    ticks.added.set(column, row, now);
                }
            }
        }
        occupied
    }

    /// The added ticks and the changed ticks, or nothing if the component has no ticks.
    pub(super) fn each_ticks(&self) -> impl Iterator<Item = &Ticks> {
        self.ticks.iter().flat_map(|tracking| [&tracking.added, &tracking.changed])
    }

    pub(super) fn each_ticks_mut(&mut self) -> impl Iterator<Item = &mut Ticks> {
        self.ticks.iter_mut().flat_map(|tracking| tracking.both())
    }
}

/// The component's name, for messages.
impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.role, self.entity) {
            (Role::Key(definition), _) => f.write_str(&definition.name),
            (Role::Tag, Some(entity)) => write!(f, "tag {entity}"),
            (Role::Links(..), Some(entity)) if self.descriptor.name.is_empty() => write!(f, "relation {entity}"),
            _ => f.write_str(self.descriptor.name),
        }
    }
}
