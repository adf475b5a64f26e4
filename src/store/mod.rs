//! The transposed table: entities, tables, and the component records that own the columns.
//!
//! What every unsafe block in this folder and in `query` relies on, and `check` verifies as far as it can:
//!
//! - A living entity's location names a row below its table's length, and that row lists the entity.
//! - A living table has a column in exactly the records of its signature, with the table's capacity.
//! - A cell below the table's length holds a value, unless its component is maybe and its bit is clear.
//!
//! The store runs no hooks. It runs `requires`, `Default`, `UNIT` and a batch's iterator before a row is touched, and
//! `Drop` after the change is complete, so a panic in any of them finds these true.

mod batch;
mod bundles;
mod cells;
mod check;
pub(crate) mod compact;
pub(crate) mod doomed;
pub(crate) mod edges;
mod enabling;
pub(crate) mod holders;
pub(crate) mod insert;
pub(crate) mod keys;
pub(crate) mod maybe;
mod moves;
#[cfg(feature = "serde")]
pub(crate) mod rebuild;
pub(crate) mod record;
pub(crate) mod registry;
mod remove;
mod rows;
pub(crate) mod staged;
pub(crate) mod tables;
mod teardown;

use crate::base::ids::ComponentId;
use crate::base::sync::unique;
use crate::base::tick::Tick;
use crate::component::traits::Disabled;
use crate::entity::Entities;
use {doomed::Doomed, edges::Edges, registry::Registry, staged::Staged, tables::Tables};

pub struct Store {
    pub(crate) entities: Entities,
    pub(crate) registry: Registry,
    pub(crate) tables: Tables,
    pub(crate) edges: Edges,
    /// The tick of the latest write. It advances only under `&mut`.
    pub(crate) clock: Tick,
    /// Tells this store from every other.
    pub(crate) id: u64,
    /// Names the present numbering of tables and columns. No two numberings, of any stores, share one.
    pub(crate) epoch: u64,
    pub(crate) doomed: Doomed,
    pub(crate) staged: Staged,
}

impl Store {
    pub(crate) fn new() -> Store {
        let mut store = Store {
            entities: Entities::new(),
            registry: Registry::new(),
            tables: Tables::new(),
            edges: Edges::default(),
            clock: Tick::default(),
            id: unique(),
            epoch: unique(),
            doomed: Doomed::default(),
            staged: Staged::default(),
        };
        store.table_for(&[]);
        store.table_for(&[ComponentId::TYPE_MARK]);
        let disabled = store.register::<Disabled>();
        debug_assert_eq!(disabled, ComponentId::DISABLED);
        store
    }

    pub(crate) fn bytes(&self) -> usize {
        self.entities.bytes() + self.registry.bytes(&self.tables) + self.tables.bytes() + self.edges.bytes()
    }
}
