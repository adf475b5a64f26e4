//! A copy of a store's contents in memory, to go back to. `design/snapshots.md` says how it works.
//!
//! An image lists the living tables of ordinary entities, in order. Each component's values follow that order, so nothing
//! is stored for an ordinary column but its values. Entities that stand for types are kept value by value, since their
//! tables are not brought back: a store keeps the types that it has met since.

mod capture;
mod reshape;
mod restore;
mod spare;

pub(super) use spare::Spare;

use super::Store;
use super::record::{Record, Role};
use super::relations::Topology;
use super::tables::Tables;
use crate::base::ids::{ColumnId, ComponentId, TableId};
use crate::base::{handle::Entity, word::Word};
use crate::column::{pile::Pile, pool::Pool};
use crate::entity::Slot;
use alloc::vec::Vec;

#[derive(Default)]
pub(crate) struct Image {
    /// The store that it is of. `None` unless it is complete.
    store: Option<u64>,

    slots: Vec<Slot>,
    free: Vec<u32>,
    alive: usize,
    fresh: u32,
    external: u32,
    reserved: usize,

    /// The state of the table list that `tables` and `signatures` were copied from.
    edition: Edition,
    /// Each table's id, and where its signature ends in `signatures`.
    tables: Vec<(TableId, usize)>,
    signatures: Vec<ComponentId>,
    lens: Vec<u32>,
    /// The entities of all those tables, end to end.
    rows: Vec<Entity>,

    /// What each `ComponentId` in here meant.
    components: Vec<SavedComponent>,
    /// Each component's values: first those on entities that stand for types, then those of its columns.
    values: Vec<Pile>,
    /// The maybe columns that a row holds, in the order of `values`: the component, and a position in `tables`.
    maybes: Vec<(ComponentId, usize)>,
    /// Their presence words, end to end.
    presence: Vec<Word>,
    /// The values on entities that stand for types, in the order of those entities.
    held: Vec<Held>,
    relations: Vec<SavedRelation>,
    memberships: Topology,
}

impl Image {
    /// The id of the store that it is of, if it is complete.
    pub(crate) fn store(&self) -> Option<u64> {
        self.store
    }

    /// How many entities and tables it has.
    pub(crate) fn size(&self) -> (usize, usize) {
        self.store.map_or((0, 0), |_| (self.alive, self.tables.len()))
    }
}

struct SavedComponent {
    role: Role,
    entity: Option<Entity>,
    /// How many of its values are on entities that stand for types.
    held: usize,
}

/// One value on an entity that stands for a type, at a position of its component's pile.
#[derive(Clone, Copy)]
struct Held {
    entity: Entity,
    component: ComponentId,
    position: usize,
}

struct SavedRelation {
    /// `None` for a free record.
    entity: Option<Entity>,
    topology: Topology,
    pool: Pool,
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

impl Record {
    /// The columns that an image holds, in order: those in ordinary tables, unless they are vacant.
    fn imaged_columns(&self, tables: &Tables) -> impl Iterator<Item = (ColumnId, TableId)> {
        let is_vacant =
            |column: ColumnId| self.presence.get(column.index()).is_some_and(|presence| presence.is_vacant());
        self.columns().filter(move |&(column, table)| tables.is_ordinary(table) && !is_vacant(column))
    }

    /// Visits the first row and the length of each run of a column that is copied. Bitwise cells are copied even if vacant.
    #[inline]
    fn for_each_copied_run(&self, column: ColumnId, len: usize, mut visit: impl FnMut(usize, usize)) {
        if self.descriptor.bitwise && self.pool.is_none() {
            visit(0, len)
        } else {
            self.for_each_run(column, len, visit)
        }
    }

    /// Whether images and saves leave an entity's value alone: that of a transient component or resource.
    pub(crate) fn is_transient_on(&self, holder: Entity) -> bool {
        self.descriptor.transient || (self.transient && self.entity == Some(holder))
    }
}
