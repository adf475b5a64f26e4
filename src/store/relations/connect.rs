//! Makes, breaks and reorders links. No row moves, and every change updates the lists of both ends and the pool.

use super::RelationRecord;
use super::lists::{LISTED, List};
use crate::base::commit::Commit;
use crate::base::handle::Entity;
use crate::base::ids::{ColumnId, ComponentId, DenseId, Handle, RelationId, TableId};
use crate::column::bytes::prefetch;
use crate::entity::{Entities, Location};
use crate::store::record::{Record, Role, Side};
use crate::store::{Store, drop_queue::DropQueue, groups::each_lane, tables::Tables};
use core::ptr::NonNull;

/// A link whose value the caller is about to write.
pub(super) struct Connected {
    pub(super) handle: Handle,
    /// Whether there was no link between these ends before.
    pub(super) is_new: bool,
    /// Whether the cell still holds a value: the link's own, or that of the link that it replaces.
    pub(super) occupied: bool,
}

/// Borrows everything that a change to the relation of a Rust type touches, so that it is looked up only once.
///
/// Each method makes only part of a change. So the caller must hold a `Commit`, and must update both ends and the pool.
pub(super) struct Linker<'s> {
    pub(super) relation: &'s mut RelationRecord,
    /// The records of the two sides, indexed by `Side`.
    records: [&'s mut Record; 2],
    entities: &'s Entities,
    tables: &'s mut Tables,
    drop_queue: &'s mut DropQueue,
}

/// The cell that holds one entity's list, and the column that it is in.
pub(super) struct ListCell {
    pub(super) list: NonNull<List>,
    column: ColumnId,
}

impl Linker<'_> {
    /// An entity's list on one side. If the entity has none, the cell gets an empty list, which does not count as
    /// present until `push`. The caller must invalidate the versions of the column and the relation.
    ///
    /// # Safety
    /// `at` must be a living entity's location.
    #[inline(always)]
    pub(super) unsafe fn list_or_empty(&mut self, side: Side, at: Location) -> ListCell {
        let record = &mut *self.records[side as usize];
        // SAFETY: a side's record is maybe and stores lists, and the caller guarantees that the table has the row. A
        // vacant cell is initialised before it is read.
        unsafe {
            let column = self.tables.maybe_column(at.table, self.relation.column(side), record);
            let list = record.values.cell(column, at.row);
            if !record.bits(column).get(at.row) {
                list.write(List::EMPTY);
            }
            ListCell { list, column }
        }
    }

    /// An entity's list on one side. This invalidates the versions of the column and the relation.
    ///
    /// # Safety
    /// `at` must be the location of an entity that has a link on that side.
    #[inline(always)]
    unsafe fn existing_list(&mut self, side: Side, at: Location) -> ListCell {
        let record = &*self.records[side as usize];
        // SAFETY: the caller guarantees that the row holds a list, so its table has the column.
        unsafe {
            debug_assert!(record.find(at, true).is_some());
            let column = record.column_in(at.table);
            if record.versioned {
                record.invalidate(column);
                self.relation.version().invalidate();
            }
            ListCell { list: record.values.cell(column, at.row), column }
        }
    }

    /// Adds a link at the end of a list, which must not have it yet.
    ///
    /// # Safety
    /// `cell` must be the current list of `owner` on this side, and `at` the location of `owner`.
    #[inline(always)]
    unsafe fn push(
        &mut self,
        side: Side,
        (owner, at): (Entity, Location),
        mut cell: ListCell,
        other: Entity,
        handle: Handle,
    ) {
        // SAFETY: the caller guarantees that the cell is row `at.row` of that column, and holds a list.
        unsafe {
            if cell.list.as_ref().first.is_none() {
                self.records[side as usize].set_bit(cell.column, at.row, true);
            }
            self.relation.topology.lists[side as usize].push(owner, cell.list.as_mut(), other, handle);
        }
    }

    /// Clears the presence bit of a list that has become empty.
    ///
    /// # Safety
    /// `cell` must be the list on this side of the entity at `at`.
    #[inline(always)]
    unsafe fn mark_empty(&mut self, side: Side, at: Location, cell: ListCell) {
        // SAFETY: the caller guarantees that the column has the row. A list needs no dropping.
        unsafe { self.records[side as usize].set_bit(cell.column, at.row, false) };
    }

    /// Removes a link from the list of one of its ends, and returns the handle that was stored with it there.
    ///
    /// # Safety
    /// The list of `owner` on this side must have a link to `other`.
    #[inline(always)]
    unsafe fn remove(&mut self, side: Side, owner: Entity, other: Entity) -> Handle {
        let at = self.entities.locate(owner).expect(LISTED);
        // SAFETY: `at` is the owner's location, and the caller guarantees that the owner has a list.
        unsafe {
            let mut cell = self.existing_list(side, at);
            let handle = self.relation.topology.lists[side as usize].remove(owner, cell.list.as_mut(), other);
            if cell.list.as_ref().first.is_none() {
                self.mark_empty(side, at, cell);
            }
            handle
        }
    }

    /// Frees the value of a link that both ends have removed, and queues it in `drop_queue` to be dropped.
    ///
    /// # Safety
    /// `handle` must be the one from the source's list. The caller must drop the queued values before it makes a link.
    #[inline(always)]
    unsafe fn release(&mut self, handle: Handle) {
        self.relation.topology.len -= 1;
        if self.relation.is_valued() {
            // SAFETY: the caller's handle has a value, which stays in its cell until the caller drops the queued
            // values.
            unsafe {
                let value = self.relation.pool.release(handle);
                self.relation.pool.descriptor().drop.inspect(|&drop| self.drop_queue.push(value, 1, drop));
            }
        }
    }

    /// The slow path of a new link, for a relation that has hooks, a watch or versions. It invalidates the versions of
    /// what a link between these tables would change, and returns whether a `plain` call must decline the link.
    #[inline(always)]
    fn invalidate_or_decline(&self, plain: bool, from: TableId, to: TableId) -> bool {
        #[cold]
        #[inline(never)]
        fn invalidate_or_decline(
            relation: &RelationRecord,
            records: [&Record; 2],
            plain: bool,
            tables: [TableId; 2],
        ) -> bool {
            relation.version().invalidate();
            records.into_iter().zip(tables).for_each(|(record, table)| record.invalidate_in(table));
            plain && (records[0].hooked || records[0].watched)
        }
        invalidate_or_decline(self.relation, [self.records[0], self.records[1]], plain, [from, to])
    }

    /// Tells the journal that a link of this source has changed.
    #[inline(always)]
    fn report(&mut self, source: Entity) {
        self.records[Side::Out as usize].report(source);
    }

    /// Breaks all of an entity's links on one side.
    ///
    /// # Safety
    /// `at` must be the entity's location, and the entity must have a link on that side. The caller must drop the
    /// queued values before it makes a link.
    #[inline(always)]
    unsafe fn unlink_side(&mut self, side: Side, entity: Entity, at: Location) {
        // SAFETY: the caller guarantees the entity's list, and the other end of each link lists it too. Only lists of
        // the other side are borrowed while this one is.
        unsafe {
            let mut cell = self.existing_list(side, at);
            while let Some((other, ours)) = self.relation.topology.lists[side as usize].pop(entity, cell.list.as_mut())
            {
                let theirs = self.remove(side.opposite(), other, entity);
                self.release(if side == Side::Out { ours } else { theirs });
                self.report(side.ends(entity, other).0);
            }
            self.mark_empty(side, at, cell);
        }
    }
}

impl Store {
    /// Panics unless the relation is that of a Rust type.
    #[inline(always)]
    pub(super) fn linker(&mut self, relation: RelationId) -> Linker<'_> {
        let relation = &mut self.relations[relation];
        assert!(!relation.rules.mapped);
        // SAFETY: `add_relation` gave the relation two distinct records of this store.
        let records = unsafe { self.records.all.get_disjoint_unchecked_mut(relation.columns.map(ComponentId::index)) };
        Linker {
            relation,
            records,
            entities: &self.entities,
            tables: &mut self.tables,
            drop_queue: &mut self.drop_queue,
        }
    }

    /// Makes a link unless it exists. In an exclusive relation it replaces the source's old link.
    ///
    /// Returns `None`, having changed nothing, if an end is dead. `plain` is for the fast path, whose caller runs no
    /// hooks and has not checked for a cycle: then it also returns `None` if the relation has hooks or a watch, or is
    /// acyclic and would get a cycle. Panics, with nothing changed, if the pool cannot grow.
    ///
    /// # Safety
    /// The caller must write the link's value before any user code runs, and drop the old one if the cell is occupied.
    #[inline(always)]
    pub(super) unsafe fn connect(
        &mut self,
        id: RelationId,
        source: Entity,
        target: Entity,
        plain: bool,
    ) -> Option<Connected> {
        // SAFETY: the caller writes the link's value.
        let connected = unsafe { self.connect_unreported(id, source, target, plain) }?;
        if !plain {
            let sources = &mut self.records[self.relations[id].column(Side::Out)];
            sources.report(source);
            if connected.is_new && connected.occupied {
                sources.report(source);
            }
        }
        Some(connected)
    }

    /// `connect`, without reporting to the journal.
    ///
    /// # Safety
    /// As for `connect`.
    unsafe fn connect_unreported(
        &mut self,
        id: RelationId,
        source: Entity,
        target: Entity,
        plain: bool,
    ) -> Option<Connected> {
        let (from, to) = (self.entities.locate(source)?, self.entities.locate(target)?);
        if self.relations[id].rules.mapped {
            let is_new = self.connect_mapped(id, source, target);
            return Some(Connected { handle: Handle::default(), is_new, occupied: false });
        }
        let mut linker = self.linker(id);
        if linker.records[Side::Out as usize].monitored && linker.invalidate_or_decline(plain, from.table, to.table) {
            return None;
        }
        if plain {
            let [_, targets] = &linker.records;
            if linker.relation.rules.acyclic && source == target {
                return None;
            }
            // SAFETY: `from` is the source's location, and a side's record is maybe.
            if linker.relation.rules.acyclic && unsafe { targets.find(from, true) }.is_some() {
                if self.reaches(id, target, source) {
                    return None;
                }
                linker = self.linker(id);
            }
        }
        let valued = linker.relation.is_valued();
        if valued {
            linker.relation.pool.make_room(1);
        }
        let commit = Commit::begin();
        // SAFETY: `from` and `to` are the locations of the ends, and both lists get the link. A replaced link is listed
        // by its old target. The caller writes the cell of a new handle.
        unsafe {
            let mut cell = linker.list_or_empty(Side::Out, from);
            let list = cell.list.as_mut();
            if let Some(handle) = linker.relation.lists(Side::Out).find(source, list, target) {
                commit.end();
                return Some(Connected { handle, is_new: false, occupied: true });
            }
            let replaced = list.first.filter(|_| linker.relation.rules.exclusive);
            // Look up the new target's list before the old target's, so that the two cache misses overlap.
            let sources = linker.list_or_empty(Side::In, to);
            linker.push(Side::In, (target, to), sources, source, Handle::default());
            let handle = if let Some(old) = replaced {
                linker.remove(Side::In, old, source);
                list.first = Some(target);
                Handle::from_raw(list.at)
            } else {
                let handle = if valued { linker.relation.pool.allocate() } else { Handle::default() };
                linker.push(Side::Out, (source, from), cell, target, handle);
                linker.relation.topology.len += 1;
                handle
            };
            commit.end();
            Some(Connected { handle, is_new: true, occupied: replaced.is_some() })
        }
    }

    /// Breaks a link if there is one, and then drops its value.
    pub(crate) fn unlink(&mut self, relation: RelationId, source: Entity, target: Entity) {
        if !self.is_linked(relation, source, target) {
            return;
        }
        if self.relations[relation].rules.mapped {
            return self.unlink_mapped(relation, source, target);
        }
        let (mut linker, commit) = (self.linker(relation), Commit::begin());
        // SAFETY: the link exists, so both ends list it. Its value is dropped below, before any link is made.
        unsafe {
            linker.remove(Side::In, target, source);
            let handle = linker.remove(Side::Out, source, target);
            linker.release(handle);
        }
        linker.report(source);
        commit.end();
        self.drop_queue.drop_all();
    }

    /// Prefetches the row's cells in the first two link columns of its table, so that breaking its links need not wait
    /// for its mask before loading them.
    ///
    /// # Safety
    /// `at` must be a row of this store.
    #[inline(always)]
    pub(in crate::store) unsafe fn prefetch_lists(&self, at: Location) {
        // SAFETY: the caller guarantees the row, and every member of a table's group has a column in that table.
        unsafe {
            let Some(group) = self.tables.get(at.table).0.groups.first() else { return };
            for component in group.members(group.links).take(2) {
                let record = self.records.get(component);
                prefetch(record.values.cell::<List>(record.column_in(at.table), at.row).as_ptr());
            }
        }
    }

    /// Breaks an entity's outgoing links in all relations of Rust types, and with `incoming` its incoming links too.
    ///
    /// # Safety
    /// `at` must be the entity's location. The caller must drop the queued values before it makes a link.
    #[inline(always)]
    pub(in crate::store) unsafe fn unlink_all(&mut self, entity: Entity, at: Location, incoming: bool) {
        // SAFETY: the caller guarantees the row. Breaking links adds no column, so the table's groups do not change.
        unsafe {
            for position in 0..self.tables.get(at.table).0.groups.len() {
                let group =
                    |store: &Store| NonNull::from_ref(store.tables.get(at.table).0.groups.get_unchecked(position));
                let mask = |store: &Store| *group(store).as_ref().masks.get_unchecked(at.row.index());
                let links = group(self).as_ref().links;
                if mask(self) & links == 0 {
                    continue;
                }
                // Testing each column gives a branch that is predicted, so its list is loaded without waiting for the
                // mask. The mask is read again each time, because a link from the entity to itself is on two of its
                // lists.
                for lane in each_lane(links) {
                    if mask(self) & lane != 0 {
                        match self.records.get(group(self).as_ref().member(lane)).role {
                            Role::Links(relation, Side::Out) => self.unlink_side::<true>(relation, entity, at),
                            Role::Links(relation, Side::In) if incoming => {
                                self.unlink_side::<false>(relation, entity, at)
                            }
                            _ => {}
                        }
                    }
                }
            }
        }
    }

    /// # Safety
    /// As for `Linker::unlink_side`.
    #[inline(never)]
    unsafe fn unlink_side<const OUT: bool>(&mut self, relation: RelationId, entity: Entity, at: Location) {
        let commit = Commit::begin();
        let mut linker = self.linker(relation);
        // SAFETY: the caller guarantees `at` and a link on this side, and drops the queued values. Both records are
        // maybe. After the recursive call, the list is checked to be still there.
        unsafe {
            // Break outgoing links first, so that the order of a log does not depend on which side got its column
            // first.
            if !OUT
                && linker.records[Side::Out as usize].watched
                && linker.records[Side::Out as usize].find(at, true).is_some()
            {
                core::hint::cold_path();
                self.unlink_side::<true>(relation, entity, at);
                linker = self.linker(relation);
                if linker.records[Side::In as usize].find(at, true).is_none() {
                    return commit.end();
                }
            }
            linker.unlink_side(if OUT { Side::Out } else { Side::In }, entity, at);
        }
        commit.end();
    }

    /// Moves a link to a position among its target's sources, or to the end. Returns false if there is no such link.
    pub(crate) fn reorder(&mut self, relation: RelationId, target: Entity, source: Entity, position: usize) -> bool {
        let at = self.entities.locate(target).filter(|_| self.is_linked(relation, source, target));
        let Some(at) = at else { return false };
        let commit = Commit::begin();
        if self.relations[relation].rules.mapped {
            self.relations[relation].topology.reorder_mapped(target, source, position);
        } else {
            let mut linker = self.linker(relation);
            // SAFETY: `at` is the target's location, and the link exists. Reordering leaves the same links in the list.
            let list = unsafe { linker.existing_list(Side::In, at).list.as_mut() };
            linker.relation.topology.lists[Side::In as usize].reorder(target, list, source, position);
        }
        commit.end();
        true
    }

    /// Puts a target's sources in the given order. Returns false unless `sources` has each of them exactly once.
    pub(crate) fn arrange(&mut self, relation: RelationId, target: Entity, sources: &[Entity]) -> bool {
        let is_done = |store: &Store| store.linked(relation, Side::In, target).eq(sources.iter().copied());
        is_done(self)
            || (sources.iter().all(|&source| self.reorder(relation, target, source, usize::MAX)) && is_done(self))
    }
}
