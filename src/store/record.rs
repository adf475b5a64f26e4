//! A component's record, which owns that component's columns in all tables.
//!
//! `tables`, `values`, and `presence` and `ticks` where the component has them, are parallel arrays with one entry for
//! each column. `index` is the inverse of `tables`. An ordinary component's columns are in table order, and a maybe
//! one's in no order, since an old table can gain one at any time.

#![allow(unsafe_code)]

use super::doomed::Doomed;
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
    /// The source's, where the links go out.
    Out,
    /// The target's, where they come in.
    In,
}

impl Side {
    /// The source and the target of a link that `owner` has on this side.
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

/// The fields that a lookup reads come first, and share cache lines.
#[repr(C)]
pub struct Record {
    /// The index with each column id resolved, for the first tables. Only an ordinary Rust type has it.
    pub(super) heads: Vec<Option<Head>>,
    /// How many of those can be written through with nothing else to do: all, or none if the record is versioned.
    pub(super) plain_heads: usize,
    pub(crate) index: TableIndex<ColumnId>,
    /// Whether a write in place has more to do than write: it `has_duties`, or is versioned.
    pub(super) guarded: bool,
    pub(crate) hooked: bool,
    /// Whether it has a `watch`.
    pub(super) watched: bool,
    /// Whether it is either, or is versioned.
    pub(super) heeded: bool,
    /// Whether its columns have `versions`.
    pub(crate) versioned: bool,
    pub(crate) has_requirements: bool,
    /// Whether snapshots and saves leave this type's resource alone.
    pub(crate) transient: bool,
    /// Whether it lists sources that are despawned with their target.
    pub(crate) despawns_sources: bool,
    /// The bundle of this component alone.
    pub(crate) solo: Option<BundleId>,
    /// The values, or their handles if there is a pool.
    pub(crate) values: Columns,
    pub(crate) presence: Vec<Presence>,
    pub(crate) ticks: Option<Box<Tracking>>,
    pub(crate) pool: Option<Box<Pool>>,
    pub(crate) descriptor: Descriptor,
    pub(super) tables: Vec<TableId>,
    /// `tables` in order, if the component is maybe.
    pub(super) sorted: Vec<TableId>,
    pub(crate) role: Role,
    /// The entity that stands for the component, or for the relation.
    pub(crate) entity: Option<Entity>,
    pub(super) watch: Option<Box<Watch>>,
    /// Those of the first columns, and one for all its values together.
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
            guarded: false,
            hooked: false,
            watched: watch.is_some(),
            heeded: watch.is_some(),
            versioned: false,
            has_requirements: false,
            transient: false,
            despawns_sources: false,
            solo: None,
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

    /// Brings up to date the flags that sum up other fields.
    pub(super) fn summarise(&mut self) {
        self.watched = self.watch.is_some();
        self.heeded = self.hooked || self.watched || self.versioned;
        self.guarded = self.has_duties() || self.versioned;
        self.plain_heads = if self.versioned { 0 } else { self.heads.len() };
    }

    /// Whether an insert must see to hooks, requirements or an index.
    #[inline(always)]
    pub(super) fn has_duties(&self) -> bool {
        self.hooked || self.has_requirements || self.is_indexed()
    }

    /// Whether a despawn has more to do for a value than drop it: hooks to run, or sources to despawn.
    pub(crate) fn entangles(&self) -> bool {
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

    /// The column of the table at a position of `in_order`.
    #[inline(always)]
    pub(super) fn nth_column(&self, position: usize, table: TableId) -> ColumnId {
        match self.descriptor.storage.maybe {
            true => self.column(table).expect("a listed table has a column"),
            false => ColumnId::new(position),
        }
    }

    /// Visits the first row and the length of each run of a column's values that are adjacent in memory.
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

    /// The first cell of the table's column.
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

    /// `head`, for a caller that may write an untracked value.
    #[inline(always)]
    pub(super) fn head_to_write(&self, table: TableId) -> Option<Head> {
        debug_assert!(self.plain_heads <= self.heads.len());
        if table.index() < self.plain_heads {
            // SAFETY: `summarise` follows every change to the length of `heads`.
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
    /// The table has this component.
    #[inline(always)]
    pub(crate) unsafe fn column_in(&self, table: TableId) -> ColumnId {
        debug_assert!(self.column(table).is_some());
        // SAFETY: the caller says that there is one.
        unsafe { self.column(table).unwrap_unchecked() }
    }

    /// # Safety
    /// The component is maybe, and the column exists.
    #[inline(always)]
    pub(crate) unsafe fn bits(&self, column: ColumnId) -> &Presence {
        debug_assert!(column.index() < self.presence.len());
        // SAFETY: a maybe component has presence bits for each column.
        unsafe { self.presence.get_unchecked(column.index()) }
    }

    /// Sets a row's presence bit, and returns what it was.
    ///
    /// # Safety
    /// The component is maybe, the column exists, and `row` is within its capacity. The caller makes the cell agree.
    #[inline(always)]
    pub(super) unsafe fn set_bit(&mut self, column: ColumnId, row: Row, present: bool) -> bool {
        debug_assert!(column.index() < self.presence.len());
        // SAFETY: a maybe component has a bit for each row of each column.
        unsafe { self.presence.get_unchecked_mut(column.index()).replace(row, present) }
    }

    /// The column that holds the value at `at`, if there is a value.
    ///
    /// # Safety
    /// `at` is a row of this record's store. `maybe` is the component's; a typed caller knows it without a load.
    #[inline(always)]
    pub(crate) unsafe fn find(&self, at: Location, maybe: bool) -> Option<ColumnId> {
        let column = self.column(at.table)?;
        debug_assert_eq!(maybe, self.descriptor.storage.maybe);
        // SAFETY: the column is the table's, so it has room for the row.
        (!maybe || unsafe { self.bits(column).get(at.row) }).then_some(column)
    }

    /// Where a row's value is.
    ///
    /// # Safety
    /// The column exists, and has the row. If the component is pooled, the row has a handle.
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
    /// As for `cell`. `V` is the component's type, and `pooled` says whether it is.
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

    /// Gives a row of a pooled column a handle.
    ///
    /// # Safety
    /// The component is pooled, and the row exists and has none. The caller writes the value.
    #[inline(always)]
    pub(super) unsafe fn give_handle(&mut self, column: ColumnId, row: Row) {
        // SAFETY: passed on from the caller.
        unsafe { self.values.cell(column, row).write(self.pool.as_mut().unwrap_unchecked().allocate()) }
    }

    /// Gives up a value whose bit is being cleared. It stays where it is until the record is next written.
    ///
    /// # Safety
    /// The row held a value until now, and `pooled` says whether the component is.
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

    /// `release`, for an entity's value that is to be dropped. Its row may be filled before then, but its pool is not.
    ///
    /// # Safety
    /// As for `release`. The caller drops the doomed values before the pool gives out a handle.
    #[inline(always)]
    pub(super) unsafe fn doom(&mut self, entity: Entity, column: ColumnId, row: Row, doomed: &mut Doomed) {
        self.report(entity);
        let pooled = self.descriptor.storage.pooled;
        // SAFETY: passed on from the caller, and the record has given the value up.
        unsafe {
            let value = self.release(column, row, pooled);
            match self.descriptor.drop {
                Some(drop) if pooled => doomed.push(value, 1, drop),
                Some(drop) => doomed.push_copy(value, self.descriptor.layout, drop),
                None => {}
            }
        }
    }

    /// Records that a row is about to get a value, and says whether it holds one already. `existed` is whether the entity
    /// had the column before this change, if that is ordinary, and `now` is the change's tick.
    ///
    /// # Safety
    /// The cell exists, and the caller writes it. `storage` is the component's.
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
        // SAFETY: the caller names a cell, and fills it.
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

    /// The added ticks and the changed ones, if the component is tracked.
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
