//! A component's record, which owns that component's columns in all tables.
//!
//! `tables`, `values`, and `presence` and `ticks` where the component has them, are parallel arrays with one entry for
//! each column, in table order. `index` is the inverse of `tables`.

#![allow(unsafe_code)]

use super::keys::Definition;
use super::tables::Tables;
use crate::base::handle::Entity;
use crate::base::ids::{BundleId, ColumnId, RelationId, Row, TableId};
use crate::base::tick::Tick;
use crate::base::{table_index::TableIndex, vec_bytes};
use crate::column::columns::{Columns, Shape, retain_flagged};
use crate::column::{presence::Presence, ticks::Ticks};
use crate::component::descriptor::Descriptor;
use crate::entity::Location;
use alloc::{boxed::Box, vec::Vec};
use core::fmt;

/// One end of a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The source's, where the links go out.
    Out,
    /// The target's, where they come in.
    In,
}

impl Side {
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
    Key(Definition),
    /// One side of a relation.
    Links(RelationId, Side),
}

pub(crate) struct Tracking {
    pub(crate) added: Ticks,
    pub(crate) changed: Ticks,
}

impl Tracking {
    pub(crate) fn both(&mut self) -> [&mut Ticks; 2] {
        [&mut self.added, &mut self.changed]
    }
}

/// The fields that a lookup reads come first, and share cache lines.
#[repr(C)]
pub struct Record {
    pub(crate) index: TableIndex<ColumnId>,
    /// Whether a write in place has more to do than write: there are hooks or requirements.
    pub(crate) guarded: bool,
    pub(crate) hooked: bool,
    pub(crate) has_requirements: bool,
    /// Whether snapshots and saves leave this type's resource alone.
    pub(crate) transient: bool,
    /// The bundle of this component alone.
    pub(crate) solo: Option<BundleId>,
    pub(crate) values: Columns,
    pub(crate) presence: Vec<Presence>,
    pub(crate) ticks: Option<Box<Tracking>>,
    pub(crate) descriptor: Descriptor,
    pub(crate) tables: Vec<TableId>,
    pub(crate) role: Role,
    /// The entity that stands for the component, or for the relation.
    pub(crate) entity: Option<Entity>,
}

impl Record {
    pub(crate) fn new(descriptor: Descriptor, role: Role, entity: Option<Entity>) -> Record {
        Record {
            index: TableIndex::default(),
            guarded: false,
            hooked: false,
            has_requirements: false,
            transient: false,
            solo: None,
            values: Columns::new(descriptor.layout),
            presence: Vec::new(),
            ticks: descriptor.tracked.then(|| Box::new(Tracking { added: Ticks::new(), changed: Ticks::new() })),
            descriptor,
            tables: Vec::new(),
            role,
            entity,
        }
    }

    pub(crate) fn hidden() -> Record {
        Record::new(Descriptor::of_plain::<()>(), Role::Hidden, None)
    }

    #[inline(always)]
    pub(crate) fn column(&self, table: TableId) -> Option<ColumnId> {
        self.index.get(table)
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
    pub(crate) unsafe fn set_bit(&mut self, column: ColumnId, row: Row, present: bool) -> bool {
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
        debug_assert_eq!(maybe, self.descriptor.maybe);
        // SAFETY: the column is the table's, so it has room for the row.
        (!maybe || unsafe { self.bits(column).get(at.row) }).then_some(column)
    }

    /// Records that a cell has been written, and says whether it held a value before. `existed` is whether the entity
    /// had the column before this change, and `now` is the change's tick.
    ///
    /// # Safety
    /// The cell exists, and the caller writes it. `maybe` and `tracked` are the component's.
    #[inline(always)]
    pub(crate) unsafe fn occupy(
        &mut self,
        (column, row): (ColumnId, Row),
        existed: bool,
        (maybe, tracked): (bool, bool),
        now: Tick,
    ) -> bool {
        debug_assert_eq!((maybe, tracked), (self.descriptor.maybe, self.descriptor.tracked));
        // SAFETY: the caller names a cell, and fills it.
        let occupied = if maybe { unsafe { self.set_bit(column, row, true) } } else { existed };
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

    /// Adds a column of capacity 0, for a table that is newer than all that have one.
    pub(crate) fn add_column(&mut self, table: TableId) {
        self.index.insert(table, ColumnId::new(self.tables.len()));
        self.tables.push(table);
        self.values.push();
        if self.descriptor.maybe {
            self.presence.push(Presence::default());
        }
        self.each_ticks_mut().for_each(Ticks::push);
    }

    /// The added ticks and the changed ones, if the component is tracked.
    pub(super) fn each_ticks(&self) -> impl Iterator<Item = &Ticks> {
        self.ticks.iter().flat_map(|tracking| [&tracking.added, &tracking.changed])
    }

    pub(super) fn each_ticks_mut(&mut self) -> impl Iterator<Item = &mut Ticks> {
        self.ticks.iter_mut().flat_map(|tracking| tracking.both())
    }

    /// # Safety
    /// The table has this component, `old` is its shape, and `capacity` is at least its length.
    pub(crate) unsafe fn resize(&mut self, table: TableId, old: Shape, capacity: usize) {
        // SAFETY: the values and the ticks of a column have its table's shape.
        unsafe {
            let column = self.column_in(table);
            self.values.resize(column, old, capacity);
            self.each_ticks_mut().for_each(|ticks| ticks.resize(column, old, capacity));
            if let Some(presence) = self.presence.get_mut(column.index()) {
                presence.resize(capacity);
            }
        }
    }

    /// Shrinks every column to its length, and packs the small ones.
    ///
    /// # Safety
    /// `tables` are this record's store's, and the caller then sets each capacity to its length.
    pub(crate) unsafe fn repack(&mut self, tables: &Tables) {
        let shapes = self.tables.iter().map(|&table| tables.shape(table));
        // SAFETY: a column has its table's shape.
        unsafe {
            self.values.repack(shapes.clone());
            self.ticks.iter_mut().flat_map(|tracking| tracking.both()).for_each(|ticks| ticks.repack(shapes.clone()));
        }
        self.presence.iter_mut().zip(shapes).for_each(|(presence, shape)| presence.resize(shape.len));
        self.presence.shrink_to_fit();
        self.tables.shrink_to_fit();
        self.index.shrink_to_fit();
    }

    /// Follows the tables to their new ids. Those without one have capacity 0.
    pub(crate) fn renumber(&mut self, new_ids: &[Option<TableId>]) {
        let old_tables = core::mem::take(&mut self.tables);
        let new_tables = old_tables.iter().map(|table| new_ids[table.index()]);
        let keep = new_tables.clone().map(|table| table.is_some());
        self.values.retain(keep.clone());
        retain_flagged(&mut self.presence, keep.clone());
        self.each_ticks_mut().for_each(|ticks| ticks.retain(keep.clone()));
        self.tables.extend(new_tables.flatten());
        self.index = TableIndex::default();
        for (column, &table) in self.tables.iter().enumerate() {
            self.index.insert(table, ColumnId::new(column));
        }
    }

    pub(crate) fn bytes(&self, tables: &Tables) -> usize {
        let shapes = self.tables.iter().map(|&table| tables.shape(table));
        let ticks = self.each_ticks();
        (self.index.bytes() + vec_bytes(&self.tables) + vec_bytes(&self.presence))
            + self.values.bytes(shapes.clone())
            + self.presence.iter().map(Presence::bytes).sum::<usize>()
            + ticks.map(|ticks| ticks.bytes(shapes.clone())).sum::<usize>()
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
