//! Moves type-erased values into a row (`commit`) and out of one (`extract`).
//!
//! Keys, tags, required defaults, builders, copies, scenes, loads and restored resources all use this path. Typed
//! values use `insert`. No erased value is written unless its type matches its component's record.

#![allow(unsafe_code)]

use super::Store;
use super::edges::Edge;
use super::record::{Record, Role};
use super::staged::Staged;
use crate::base::commit::Commit;
use crate::base::handle::Entity;
use crate::base::ids::{ComponentId, TableId};
use crate::column::bytes::shift;
use crate::entity::{Entities, Location};
use core::{mem, ptr};

/// The entity that receives a row of values.
#[derive(Clone, Copy)]
pub(crate) enum Owner {
    /// A newly spawned entity.
    New,
    /// A living entity. It keeps its other values.
    Living(Entity),
    /// An entity whose slot is external and vacant. The commit brings it to life.
    External(Entity),
    /// An entity whose slot `lay_out_slots` has left retired. The commit brings it to life.
    #[cfg(feature = "serde")]
    Unclaimed(Entity),
}

impl Store {
    /// Gives an entity the first `count` staged values, moving its row at most once, and then drops the values that
    /// were overwritten. Required components are not added.
    ///
    /// Panics, with nothing changed, if a value is not of its component's type, or if the entity is not in the state
    /// that `owner` claims.
    pub(crate) fn commit(&mut self, staged: &mut Staged, count: usize, owner: Owner) -> Entity {
        self.expect_types(staged, count);
        // SAFETY: `expect_types` has checked the values' types, and that none is a link list.
        let entity = unsafe { self.commit_unchecked(staged, count, owner) };
        self.drop_queue.drop_all();
        entity
    }

    /// Panics unless each of the first `count` staged values has its component's type, and that record `is_nameable`.
    #[inline]
    pub(super) fn expect_types(&self, staged: &Staged, count: usize) {
        for value in &staged.values()[..count] {
            let record = &self.records[value.component];
            assert!(record.is_nameable() && record.descriptor.identity() == value.identity);
        }
    }

    /// Adds a row for an entity that is not alive yet. Panics unless its slot has generation 0.
    ///
    /// # Safety
    /// As for `push_row`.
    unsafe fn claim_row(&mut self, table: TableId, entity: Entity) -> (Entity, Location) {
        assert!(self.entities.slots[entity.index() as usize].generation == 0);
        // SAFETY: passed on from the caller.
        unsafe { self.push_row(table, |entities, at| entities.claim(entity, at)) }
    }

    /// `commit` without the type checks. Overwritten values are left in the memory of `staged`, queued for dropping.
    ///
    /// # Safety
    /// Each value must have its component's type. A link list must agree with its relation's other lists.
    pub(super) unsafe fn commit_unchecked(&mut self, staged: &mut Staged, count: usize, owner: Owner) -> Entity {
        let old = match owner {
            Owner::Living(entity) => Some(self.entities.locate(entity).expect("the owner is alive")),
            _ => None,
        };
        let (from, edge) = self.edge_for(staged, count, old.map_or(TableId::EMPTY, |at| at.table), owner);
        if edge.to == from && self.is_versioned() {
            self.invalidate_staged(staged, count, from);
        }
        // SAFETY: the edge starts from the owner's table and removes no column. Each ordinary column that it adds
        // belongs to a staged value, which `fill` writes.
        unsafe {
            let (entity, at) = match (owner, old) {
                (Owner::Living(entity), Some(at)) => {
                    (entity, self.move_row(entity, Location { table: from, ..at }, edge))
                }
                (Owner::External(entity), _) => self.claim_row(edge.to, entity),
                #[cfg(feature = "serde")]
                (Owner::Unclaimed(entity), _) => self.claim_row(edge.to, entity),
                _ => self.push_row(edge.to, Entities::allocate),
            };
            self.clock.advance(1);
            self.fill(staged, count, (entity, at), from);
            entity
        }
    }

    /// Like `insert_edge`, for the ordinary components of the first `count` staged values.
    fn edge_for(&mut self, staged: &Staged, count: usize, from: TableId, owner: Owner) -> (TableId, Edge) {
        let mut signature = mem::take(&mut self.signature);
        signature.clear();
        signature.extend(staged.values()[..count].iter().map(|value| value.component).filter(|&component| {
            let record = &self.records[component];
            !record.descriptor.storage.maybe && record.column(from).is_none()
        }));
        // One new component can use its bundle's cached edge, unless it has requirements: that edge would add their
        // columns too, and there may be no staged values to fill them.
        let single_bundle = match (&*signature, owner) {
            (&[only], Owner::Living(entity)) if !entity.is_type() => Some(self.single_bundle(only)),
            _ => None,
        };
        let found = match single_bundle {
            Some(bundle) if self.bundle(bundle).required.is_empty() => self.insert_edge(from, bundle),
            _ if signature.is_empty() => (from, Edge::unplanned(from)),
            _ => {
                signature.extend_from_slice(self.tables.signature(from));
                signature.sort_unstable();
                let (from, to) = match owner {
                    // A load must keep the empty tables that it has made, so it must not sweep.
                    #[cfg(feature = "serde")]
                    Owner::Unclaimed(_) => (from, self.table_for(&signature)),
                    _ => self.destination(from, &signature),
                };
                (from, Edge::unplanned(to))
            }
        };
        self.signature = signature;
        found
    }

    /// Moves the first `count` staged values into a row, stamped with the clock's tick, and queues the drops of the
    /// values that they overwrite. `from` is the table that the entity was in before this change.
    ///
    /// # Safety
    /// Each value must have its component's type, and `at` must be the entity's row. For each ordinary value the row
    /// must have a column, which must hold a value exactly if `from` has that column too. Unless the row is new to its
    /// table, the caller must have invalidated the versions of those columns.
    #[inline]
    pub(super) unsafe fn fill(
        &mut self,
        staged: &mut Staged,
        count: usize,
        (entity, at): (Entity, Location),
        from: TableId,
    ) {
        let commit = Commit::begin();
        for value in &staged.values()[..count] {
            let record = &mut self.records[value.component];
            record.report_write(entity);
            let (storage, size) = (record.descriptor.storage, record.descriptor.layout.size());
            // SAFETY: the caller guarantees the cell and the value's type. An overwritten value is swapped into the
            // memory of `staged`, which is not reused before the queued drops run.
            unsafe {
                if !storage.maybe && !storage.tracked && (from == TableId::EMPTY || record.descriptor.drop.is_none()) {
                    // There is no bit or tick to set, and nothing to displace.
                    let cell = record.head(at.table).unwrap_unchecked().0.add(at.row.index() * size);
                    shift(Some(cell), value.cell, None, size);
                    continue;
                }
                let column = self.tables.maybe_column(at.table, value.component, record);
                let occupied =
                    record.occupy((column, at.row), record.column(from).is_some(), storage, self.clock.now());
                let cell = record.cell(column, at.row);
                match record.descriptor.drop {
                    Some(drop) if occupied => {
                        ptr::swap_nonoverlapping(cell.as_ptr(), value.cell.as_ptr(), size);
                        self.drop_queue.push(value.cell, 1, drop);
                    }
                    _ => cell.copy_from_nonoverlapping(value.cell, size),
                }
                for (ticks, tick) in record.each_ticks_mut().zip(value.ticks.into_iter().flatten()) {
                    ticks.set(column, at.row, tick.min(self.clock.now()));
                }
            }
        }
        staged.forget_front(count);
        commit.end();
    }

    /// Moves the values of a living entity that `wanted` accepts into `staged`, with their ticks. The entity keeps its
    /// links, and no user code runs.
    pub(crate) fn extract(
        &mut self,
        staged: &mut Staged,
        entity: Entity,
        wanted: impl Fn(ComponentId, &Record) -> bool,
    ) {
        self.extract_dyn(staged, entity, &wanted);
    }

    fn extract_dyn(&mut self, staged: &mut Staged, entity: Entity, wanted: &dyn Fn(ComponentId, &Record) -> bool) {
        let at = self.entities.locate(entity).expect("the entity is alive");
        let (commit, first) = (Commit::begin(), staged.len());
        for component in self.tables.components(at) {
            let record = &self.records[component];
            if record.is_nameable() && wanted(component, record) {
                // SAFETY: the row holds the value, so it has ticks if the record does. The row gives up the value
                // below.
                unsafe {
                    let column = record.column_in(at.table);
                    let value = staged.push_bytes(component, &record.descriptor, record.cell(column, at.row));
                    value.ticks = record
                        .ticks
                        .as_ref()
                        .map(|tracking| [tracking.added.get(column, at.row), tracking.changed.get(column, at.row)]);
                }
            }
        }
        if staged.len() > first {
            let stays = |component, _: &Record| !staged.has(first..staged.len(), component);
            // SAFETY: this queues the drops of exactly the values that `staged` now owns, and they are forgotten at
            // once.
            unsafe { self.retain_deferred(entity, &stays) };
            self.drop_queue.forget_all();
        }
        commit.end();
    }
}

impl Record {
    /// Whether users can insert and remove this component: it is neither a built-in marker nor a link list.
    #[inline]
    pub(crate) fn is_nameable(&self) -> bool {
        !matches!(self.role, Role::Hidden | Role::Links(..))
    }
}
