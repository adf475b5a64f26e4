//! The one way into a row for values whose types are erased, and its inverse.
//!
//! Keys, tags, required defaults, builders, copies, scenes, loads and restored resources all come this way. The typed
//! path is `insert`.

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

/// Who is to own a row of values.
#[derive(Clone, Copy)]
pub(crate) enum Owner {
    /// An entity that is spawned for them.
    New,
    /// A living entity. Its other values stay.
    Living(Entity),
    /// An entity whose slot is external, and vacant. It comes to life.
    External(Entity),
    /// An entity whose slot is retired, as `lay_out_slots` leaves it. It comes to life.
    #[cfg(feature = "serde")]
    Unclaimed(Entity),
}

impl Store {
    /// Gives an entity the first `count` staged values, in at most one move, and then drops those that they overwrite.
    /// Nothing that they require is added.
    ///
    /// Panics, with nothing changed, if a value is not of its component's type, or the owner is not as it says.
    pub(crate) fn commit(&mut self, staged: &mut Staged, count: usize, owner: Owner) -> Entity {
        self.expect_types(staged, count);
        // SAFETY: the values have just been checked.
        let entity = unsafe { self.commit_unchecked(staged, count, owner) };
        self.doomed.drop_all();
        entity
    }

    /// Panics unless each of the first `count` staged values is of its component's type, which users can name.
    #[inline]
    pub(super) fn expect_types(&self, staged: &Staged, count: usize) {
        for value in &staged.values()[..count] {
            let record = &self.records[value.component];
            assert!(record.is_nameable() && record.descriptor.identity() == value.identity);
        }
    }

    /// Adds the row of an entity whose slot has generation 0, and panics if it has another.
    ///
    /// # Safety
    /// As for `push_row`.
    unsafe fn claim_row(&mut self, table: TableId, entity: Entity) -> (Entity, Location) {
        assert!(self.entities.slots[entity.index() as usize].generation == 0);
        // SAFETY: passed on from the caller.
        unsafe { self.push_row(table, |entities, at| entities.claim(entity, at)) }
    }

    /// `commit`, but the values that are overwritten are left doomed, in the queue's memory.
    ///
    /// # Safety
    /// Each value is of its component's type. If it is a list, its relation agrees.
    pub(super) unsafe fn commit_unchecked(&mut self, staged: &mut Staged, count: usize, owner: Owner) -> Entity {
        let old = match owner {
            Owner::Living(entity) => Some(self.entities.locate(entity).expect("the owner is alive")),
            _ => None,
        };
        let (from, edge) = self.edge_for(staged, count, old.map_or(TableId::EMPTY, |at| at.table), owner);
        if edge.to == from && self.is_versioned() {
            self.invalidate_staged(staged, count, from);
        }
        // SAFETY: the edge starts from the owner's table and leaves no column behind. Each ordinary column that it adds
        // is that of a staged value.
        unsafe {
            let (entity, at) = match (owner, old) {
                (Owner::Living(entity), Some(at)) => {
                    (entity, self.follow(entity, Location { table: from, ..at }, edge))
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

    /// The edge to the table that also has the ordinary components of some staged values, and the id of `from` by then.
    fn edge_for(&mut self, staged: &Staged, count: usize, from: TableId, owner: Owner) -> (TableId, Edge) {
        let mut signature = mem::take(&mut self.signature);
        signature.clear();
        signature.extend(staged.values()[..count].iter().map(|value| value.component).filter(|&component| {
            let record = &self.records[component];
            !record.descriptor.storage.maybe && record.column(from).is_none()
        }));
        // A bundle's edge also adds what the bundle requires, for which nothing need be staged.
        let solo = match (&*signature, owner) {
            (&[only], Owner::Living(entity)) if !entity.is_type() => Some(self.solo(only)),
            _ => None,
        };
        let found = match solo {
            Some(bundle) if self.bundle(bundle).required.is_empty() => self.insert_edge(from, bundle),
            _ if signature.is_empty() => (from, Edge::unplanned(from)),
            _ => {
                signature.extend_from_slice(self.tables.signature(from));
                signature.sort_unstable();
                let (from, to) = match owner {
                    // A load must keep the empty tables that it has made.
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

    /// Moves the first `count` staged values into a row, at the clock's tick, and dooms those that they overwrite.
    ///
    /// # Safety
    /// Each value is of its component's type. `at` is the entity's row, with a column for each that is ordinary, in
    /// which it holds a value exactly if the table `from` has the column too. Unless the row is new to its table,
    /// the caller has invalidated those columns.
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
            // SAFETY: the caller vouches for the cell, which takes over the value. What it held goes to the queue's
            // memory, which is not used again before the doomed values are dropped.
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
                        self.doomed.push(value.cell, 1, drop);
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

    /// Moves those of a living entity's values that are `wanted` to the queue, with their ticks. Its links stay, and no
    /// user code runs.
    pub(crate) fn extract(
        &mut self,
        staged: &mut Staged,
        entity: Entity,
        wanted: impl Fn(ComponentId, &Record) -> bool,
    ) {
        let at = self.entities.locate(entity).expect("the entity is alive");
        let (commit, first) = (Commit::begin(), staged.len());
        for component in self.tables.components(at) {
            let record = &self.records[component];
            if record.is_nameable() && wanted(component, record) {
                // SAFETY: the row holds the value, so it has ticks if the record does. It gives the value up below.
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
            // SAFETY: the values that this dooms are those that the queue has taken over, and are forgotten at once.
            unsafe { self.narrow(entity, stays) };
            self.doomed.forget_all();
        }
        commit.end();
    }
}

impl Record {
    /// Whether users can put its values in a row and take them out: it is no marker, and no list of links.
    #[inline]
    pub(crate) fn is_nameable(&self) -> bool {
        !matches!(self.role, Role::Hidden | Role::Links(..))
    }
}
