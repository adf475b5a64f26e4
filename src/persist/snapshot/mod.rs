//! Snapshots: a copy of a world's contents in memory, to go back to. `design/snapshots.md` says how they work.
//!
//! A snapshot lists the living tables of ordinary entities, in order. Each component's values follow that order, so
//! nothing is stored for a column but its values and bits. Entities that stand for types are kept value by value, since
//! their tables are not brought back: a world keeps the types that it has met since.

mod capture;
mod pile;
mod reshape;
mod restore;
mod spare;

use crate::base::error::{Result, error};
use crate::base::ids::{ColumnId, ComponentId, LinkId, TableId};
use crate::base::{handle::Entity, word::Word, word::find};
use crate::entity::Slot;
use crate::links::{payload::Payload, ring::Node};
use crate::store::Store;
use crate::store::record::{Record, Role};
use crate::store::tables::Tables;
use crate::world::World;
use alloc::{boxed::Box, vec::Vec};
use core::fmt;
use pile::Pile;

/// The contents of a world at one moment. See [`World::snapshot`].
///
/// The default one holds nothing, and is for [`World::snapshot_into`] to fill.
#[derive(Default)]
pub struct Snapshot {
    /// The world that it is of. `None` unless it is complete.
    world: Option<u64>,
    /// The number of the timeline that it was taken in.
    timeline: u64,

    slots: Vec<Slot>,
    free: Vec<u32>,
    alive: usize,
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
    /// The presence words of every maybe column, component by component.
    presence: Vec<Word>,
    /// The values on entities that stand for types, in the order of those entities.
    held: Vec<Held>,
    relations: Vec<SavedRelation>,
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
    rings: [Vec<Node>; 2],
    free: Vec<LinkId>,
    index: Vec<((Entity, Entity), LinkId)>,
    payload: Box<dyn Payload>,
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

/// The columns that are in ordinary tables, with those tables, given a record's `tables`.
fn ordinary_columns(of: &[TableId], tables: &Tables) -> impl Iterator<Item = (ColumnId, TableId)> {
    let columns = of.iter().enumerate().map(|(column, &table)| (ColumnId::new(column), table));
    columns.filter(|&(_, table)| tables.is_ordinary(table))
}

/// Visits the first row and the length of each run of a column that is copied. Bitwise cells are copied even if vacant.
#[inline]
fn for_each_run(record: &Record, column: ColumnId, len: usize, mut visit: impl FnMut(usize, usize)) {
    if record.descriptor.maybe && !record.descriptor.bitwise {
        let words = record.presence[column.index()].words();
        let mut start = find(0, len, |word, rows| rows & words[word]);
        while start < len {
            let end = find(start, len, |word, rows| rows & !words[word]);
            visit(start, end - start);
            start = find(end, len, |word, rows| rows & words[word]);
        }
    } else if len > 0 {
        visit(0, len);
    }
}

/// Whether this is the place of a resource that snapshots leave alone.
fn is_transient(record: &Record, holder: Entity) -> bool {
    record.transient && record.entity == Some(holder)
}

/// Makes `to` a copy of `from`, in the memory that it has.
fn copy_into<T: Copy>(to: &mut Vec<T>, from: &[T]) {
    to.clear();
    to.extend_from_slice(from);
}

impl World {
    /// Copies the entities, components, resources, run-time ids and links, for [`restore`](World::restore).
    ///
    /// It is an error if a stored value is not `Clone`. Transient resources are left out.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// #[derive(Component, Clone)]
    /// struct Health(u32);
    ///
    /// let mut world = World::new();
    /// let knight = world.spawn(Health(10));
    /// let saved = world.snapshot()?;
    ///
    /// world.despawn(knight)?;
    /// world.restore(&saved)?;
    /// assert_eq!(world.get::<Health>(knight)?.0, 10);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    pub fn snapshot(&self) -> Result<Snapshot> {
        let mut snapshot = Snapshot::default();
        self.snapshot_into(&mut snapshot)?;
        Ok(snapshot)
    }

    /// [`snapshot`](World::snapshot), in the memory of an old one, which may be of any world. Once that is large enough,
    /// nothing is allocated but by the values' own `clone`.
    ///
    /// After an error the old snapshot is intact. After a panic in a value's `Clone` or `Drop` it holds nothing to
    /// restore, and can be filled again.
    pub fn snapshot_into(&self, snapshot: &mut Snapshot) -> Result<()> {
        capture::expect_cloneable(&self.contents)?;
        snapshot.timeline = self.timelines.count;
        snapshot.capture(&self.contents);
        Ok(())
    }

    /// Takes the world back to a snapshot of it, any number of times.
    ///
    /// From then on, the same calls give the same ids and the same order as if it had never left that state, so handles
    /// made since may be given out again. No hook runs. Hooks, queries, subscriptions, `Local`s and transient resources
    /// stay. Unread messages go, as do the observers of entities that are no longer there. Every tracked value counts as
    /// added and changed.
    ///
    /// It is an error inside a hook or an observer, and for another world's snapshot.
    ///
    /// If an old value's `Drop` panics, the world is restored. If a `Clone` does, the world is unchanged, with one
    /// exception: components that need no dropping are cloned straight into place, so a panic there leaves the world
    /// without entities. The snapshot is intact in every case.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<()> {
        self.expect_replaceable("restore")?;
        match snapshot.world {
            Some(world) if world == self.id() => {}
            Some(_) => return Err(error!(ForeignWorld, "the snapshot is of another world; restore it to that one")),
            None => return Err(error!(ForeignWorld, "the snapshot holds nothing; fill it with `snapshot_into`")),
        }
        snapshot.restore(self);
        Ok(())
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (entities, tables) = if self.world.is_some() { (self.alive, self.tables.len()) } else { (0, 0) };
        f.debug_struct("Snapshot").field("entities", &entities).field("tables", &tables).finish_non_exhaustive()
    }
}
