//! The storage of a world: entities, tables, links, and the component records that own the columns. `design/layout.md`
//! explains the layout.
//!
//! Every unsafe block in this folder and in `query` relies on these invariants, and `check` verifies them as far as it
//! can:
//!
//! - A living entity's location names a row below its table's length, and that row lists the entity.
//! - A living table has a column, with the table's capacity, in exactly the records of its signature (its ordinary
//!   components) and of its groups (its maybe components).
//! - A cell below the table's length holds a value, unless its component is maybe and its presence bit is clear.
//! - Both ends of a link list it.
//!
//! The store is *sealed*: its fields are private, it lends out only shared references to them, and no safe function
//! that other folders can call breaks an invariant, whatever its arguments.
//!
//! The store runs no hooks, and runs other user code only while the invariants hold, so that a panic leaves it valid.
//! `requires`, `Default`, `Clone`, `UNIT` and a batch's iterator run before a row is touched. `Drop`, `Hash` and `Eq`
//! run after the change is complete. `map_entities` runs at either time.

mod append;
mod batch;
pub(crate) mod builder;
mod bulk;
mod bundles;
pub(crate) mod candidates;
pub(crate) mod cells;
mod check;
mod cleanup;
mod columns;
mod compact;
mod drop_queue;
mod edges;
mod enabling;
pub(crate) mod erased;
mod groups;
pub(crate) mod holders;
mod home;
pub(crate) mod image;
mod insert;
pub(crate) mod journal;
pub(crate) mod keys;
mod maybe;
mod moves;
mod rebuild;
pub(crate) mod record;
pub(crate) mod records;
pub(crate) mod relations;
mod remove;
#[cfg(feature = "serde")]
mod row_cells;
mod rows;
pub(crate) mod staged;
pub(crate) mod staged_entities;
mod staging;
mod steps;
mod sweep;
pub(crate) mod tables;
mod teardown;
mod versions;

use crate::base::ids::{BundleId, ComponentId};
use crate::base::tick::{Clock, Lease};
use crate::base::{sync::unique, vec_bytes};
use crate::component::traits::Disabled;
use crate::entity::Entities;
use alloc::{boxed::Box, vec::Vec};
use {bundles::BundleInfo, drop_queue::DropQueue, edges::Edges, image::Scratch};
use {records::Records, relations::Relations, staged::Staged, tables::Tables};

/// The part of a world that queries can see.
pub struct Store {
    entities: Entities,
    records: Records,
    tables: Tables,
    edges: Edges,
    relations: Relations,
    /// The components that have an index.
    indexed: Vec<ComponentId>,
    /// The current tick. No write has a later one.
    clock: Clock,
    /// Unique to this store.
    id: u64,
    /// Identifies the current numbering of tables and columns. Unique across all numberings of all stores.
    epoch: u64,
    /// Changes whenever the epoch does, except that a restore sets it back to the image's. See `image::slots`.
    lineage: u64,
    /// This and the fields below are scratch memory, kept to avoid allocating. They hold no values between calls.
    drop_queue: DropQueue,
    staged: Staged,
    signature: Vec<ComponentId>,
    restore_scratch: Option<Box<Scratch>>,
}

impl Store {
    pub(crate) fn new() -> Store {
        let mut store = Store {
            entities: Entities::new(),
            records: Records::new(),
            tables: Tables::new(),
            edges: Edges::default(),
            relations: Relations::default(),
            indexed: Vec::new(),
            clock: Clock::default(),
            id: unique(),
            epoch: unique(),
            lineage: 0,
            drop_queue: DropQueue::default(),
            staged: Staged::default(),
            signature: Vec::new(),
            restore_scratch: None,
        };
        store.table_for(&[]);
        store.table_for(&[ComponentId::TYPE_MARK]);
        let disabled = store.register::<Disabled>();
        debug_assert_eq!(disabled, ComponentId::DISABLED);
        store
    }

    #[inline(always)]
    pub(crate) fn entities(&self) -> &Entities {
        &self.entities
    }

    #[inline(always)]
    pub(crate) fn records(&self) -> &Records {
        &self.records
    }

    #[inline(always)]
    pub(crate) fn tables(&self) -> &Tables {
        &self.tables
    }

    #[inline(always)]
    pub(crate) fn relations(&self) -> &Relations {
        &self.relations
    }

    #[inline(always)]
    pub(crate) fn bundle(&self, bundle: BundleId) -> &BundleInfo {
        &self.edges.bundles[bundle.index()]
    }

    #[inline(always)]
    pub(crate) fn id(&self) -> u64 {
        self.id
    }

    #[inline(always)]
    pub(crate) fn epoch(&self) -> u64 {
        self.epoch
    }

    #[inline(always)]
    pub(crate) fn clock(&self) -> &Clock {
        &self.clock
    }

    /// Advances the clock by `runs` ticks, and reserves those ticks for the caller.
    #[inline(always)]
    pub(crate) fn lease(&mut self, runs: u64) -> Lease {
        self.clock.lease(runs)
    }

    pub(crate) fn edge_count(&self) -> usize {
        self.edges.len()
    }

    pub(crate) fn bytes(&self) -> usize {
        let restore_scratch = self.restore_scratch.as_ref().map_or(0, |scratch| scratch.bytes());
        (self.entities.bytes() + self.records.bytes(&self.tables) + self.tables.bytes())
            + (self.edges.bytes() + self.relations.bytes() + vec_bytes(&self.indexed))
            + (self.drop_queue.bytes() + self.staged.bytes() + vec_bytes(&self.signature) + restore_scratch)
    }
}
