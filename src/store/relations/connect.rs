//! Makes and breaks links. No row moves.

use super::RelationRecord;
use super::lists::{LISTED, List};
use crate::base::commit::Commit;
use crate::base::handle::Entity;
use crate::base::ids::{ColumnId, ComponentId, DenseId, Handle, RelationId, TableId};
use crate::column::bytes::prefetch;
use crate::entity::{Entities, Location};
use crate::store::record::{Record, Role, Side};
use crate::store::{Store, doomed::Doomed, groups::each_lane, tables::Tables};
use core::ptr::NonNull;

/// A link whose value is about to be written.
pub(super) struct Connected {
    pub(super) handle: Handle,
    /// Whether there was no link between these ends before.
    pub(super) is_new: bool,
    /// Whether its cell still holds a value: its own, or that of the link that it replaces.
    pub(super) occupied: bool,
}

/// All that a change to the relation of a Rust type touches, found once. Its methods leave a link half made or half
/// broken, so their callers hold a commit, and keep both ends and the pool in step.
pub(super) struct Linker<'s> {
    pub(super) relation: &'s mut RelationRecord,
    /// By `Side`.
    records: [&'s mut Record; 2],
    entities: &'s Entities,
    tables: &'s mut Tables,
    doomed: &'s mut Doomed,
}

/// Where one entity's list is.
pub(super) struct Open {
    pub(super) list: NonNull<List>,
    column: ColumnId,
}

impl Linker<'_> {
    /// An entity's list on one side, which may be empty. An empty one must then be pushed to. It is for the caller
    /// to invalidate the column and the relation.
    ///
    /// # Safety
    /// `at` is a living entity's location.
    #[inline(always)]
    pub(super) unsafe fn open(&mut self, side: Side, at: Location) -> Open {
        let record = &mut *self.records[side as usize];
        // SAFETY: the record is that of this side, so it is maybe and stores lists, and its column has the row. A cell
        // whose bit is clear is given a list before it is read.
        unsafe {
            let column = self.tables.maybe_column(at.table, self.relation.column(side), record);
            let list = record.values.cell(column, at.row);
            if !record.bits(column).get(at.row) {
                list.write(List::EMPTY);
            }
            Open { list, column }
        }
    }

    /// # Safety
    /// `at` is the location of an entity that has a link on that side.
    #[inline(always)]
    unsafe fn open_held(&mut self, side: Side, at: Location) -> Open {
        let record = &*self.records[side as usize];
        // SAFETY: the caller says that the row holds a list.
        unsafe {
            debug_assert!(record.find(at, true).is_some());
            let column = record.column_in(at.table);
            if record.versioned {
                record.invalidate(column);
                self.relation.version().invalidate();
            }
            Open { list: record.values.cell(column, at.row), column }
        }
    }

    /// Adds a link at the end of a list.
    ///
    /// # Safety
    /// The list was opened for this side and owner, which is at `at`.
    #[inline(always)]
    unsafe fn push(
        &mut self,
        side: Side,
        (owner, at): (Entity, Location),
        mut open: Open,
        other: Entity,
        handle: Handle,
    ) {
        // SAFETY: passed on from the caller.
        unsafe {
            if open.list.as_ref().first.is_none() {
                self.records[side as usize].set_bit(open.column, at.row, true);
            }
            self.relation.topology.lists[side as usize].push(owner, open.list.as_mut(), other, handle);
        }
    }

    /// Records that a list has become empty.
    ///
    /// # Safety
    /// As for `push`.
    #[inline(always)]
    unsafe fn vacate(&mut self, side: Side, at: Location, open: Open) {
        // SAFETY: passed on from the caller.
        unsafe { self.records[side as usize].set_bit(open.column, at.row, false) };
    }

    /// Takes a link off one end's list, and returns the handle that it had there.
    ///
    /// # Safety
    /// That list has the link.
    #[inline(always)]
    unsafe fn unlist(&mut self, side: Side, owner: Entity, other: Entity) -> Handle {
        let at = self.entities.locate(owner).expect(LISTED);
        // SAFETY: it is the owner's location, and the caller says that it has a list.
        unsafe {
            let mut open = self.open_held(side, at);
            let handle = self.relation.topology.lists[side as usize].remove(owner, open.list.as_mut(), other);
            if open.list.as_ref().first.is_none() {
                self.vacate(side, at, open);
            }
            handle
        }
    }

    /// Dooms the value of a link that neither end lists.
    ///
    /// # Safety
    /// The handle is the one that its source's list had. The caller drops the doomed values before it makes a link.
    #[inline(always)]
    unsafe fn release(&mut self, handle: Handle) {
        self.relation.topology.len -= 1;
        if self.relation.is_valued() {
            // SAFETY: passed on from the caller.
            unsafe {
                let value = self.relation.pool.release(handle);
                self.relation.pool.descriptor().drop.inspect(|&drop| self.doomed.push(value, 1, drop));
            }
        }
    }

    /// For a link between rows of these tables, in a relation that is heeded: invalidates what it will change, and says
    /// whether it is to be declined instead.
    #[inline(always)]
    fn heed(&self, plain: bool, from: TableId, to: TableId) -> bool {
        #[cold]
        #[inline(never)]
        fn heed(relation: &RelationRecord, records: [&Record; 2], plain: bool, tables: [TableId; 2]) -> bool {
            relation.version().invalidate();
            records.into_iter().zip(tables).for_each(|(record, table)| record.invalidate_in(table));
            plain && (records[0].hooked || records[0].watched)
        }
        heed(self.relation, [self.records[0], self.records[1]], plain, [from, to])
    }

    /// Tells the journal that a link of this source has changed.
    #[inline(always)]
    fn report(&mut self, source: Entity) {
        self.records[Side::Out as usize].report(source);
    }

    /// Breaks all of an entity's links on one side.
    ///
    /// # Safety
    /// `at` is the entity's location, and it has such a link. The caller drops the doomed values before it makes a link.
    #[inline(always)]
    unsafe fn sever(&mut self, side: Side, entity: Entity, at: Location) {
        // SAFETY: each link goes from both ends and from the pool. Only lists of the other side are opened meanwhile.
        unsafe {
            let mut open = self.open_held(side, at);
            while let Some((other, ours)) = self.relation.topology.lists[side as usize].pop(entity, open.list.as_mut())
            {
                let theirs = self.unlist(side.opposite(), other, entity);
                self.release(if side == Side::Out { ours } else { theirs });
                self.report(side.ends(entity, other).0);
            }
            self.vacate(side, at, open);
        }
    }
}

impl Store {
    /// Panics unless the relation is a Rust type's.
    #[inline(always)]
    pub(super) fn linker(&mut self, relation: RelationId) -> Linker<'_> {
        let relation = &mut self.relations[relation];
        assert!(!relation.rules.mapped);
        // SAFETY: such a relation has two different records of this store.
        let records = unsafe { self.records.all.get_disjoint_unchecked_mut(relation.columns.map(ComponentId::index)) };
        Linker { relation, records, entities: &self.entities, tables: &mut self.tables, doomed: &mut self.doomed }
    }

    /// Makes a link unless it is there, in place of the old one if the relation is exclusive. It declines if an end is dead
    /// and, with `plain`, if the relation has hooks or a watch, or would get a loop that it forbids. Panics, with
    /// nothing changed, if the pool cannot grow.
    ///
    /// # Safety
    /// The caller writes the link's value before any user code runs, and drops the one that is there.
    #[inline(always)]
    pub(super) unsafe fn connect(
        &mut self,
        id: RelationId,
        source: Entity,
        target: Entity,
        plain: bool,
    ) -> Option<Connected> {
        // SAFETY: passed on from the caller.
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
        if linker.records[Side::Out as usize].heeded && linker.heed(plain, from.table, to.table) {
            return None;
        }
        if plain {
            let [_, targets] = &linker.records;
            if linker.relation.rules.acyclic && source == target {
                return None;
            }
            // SAFETY: it is the source's location, and the record is maybe.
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
        // SAFETY: the locations are those of the ends, which both come to list the link. The caller writes the cell of a
        // new handle.
        unsafe {
            let mut open = linker.open(Side::Out, from);
            let list = open.list.as_mut();
            if let Some(handle) = linker.relation.lists(Side::Out).find(source, list, target) {
                commit.end();
                return Some(Connected { handle, is_new: false, occupied: true });
            }
            let replaced = list.first.filter(|_| linker.relation.rules.exclusive);
            // Opened before the old target's, so that the two are fetched together.
            let sources = linker.open(Side::In, to);
            linker.push(Side::In, (target, to), sources, source, Handle::default());
            let handle = if let Some(old) = replaced {
                linker.unlist(Side::In, old, source);
                list.first = Some(target);
                Handle::from_raw(list.at)
            } else {
                let handle = if valued { linker.relation.pool.allocate() } else { Handle::default() };
                linker.push(Side::Out, (source, from), open, target, handle);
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
        // SAFETY: the link goes from both ends and from the pool.
        unsafe {
            linker.unlist(Side::In, target, source);
            let handle = linker.unlist(Side::Out, source, target);
            linker.release(handle);
        }
        linker.report(source);
        commit.end();
        self.doomed.drop_all();
    }

    /// Starts to fetch a row's first lists, so that breaking its links does not wait for its mask first.
    ///
    /// # Safety
    /// `at` is a row of this store.
    #[inline(always)]
    pub(in crate::store) unsafe fn prefetch_lists(&self, at: Location) {
        // SAFETY: a member of the table's group has a column there, with the row.
        unsafe {
            let Some(group) = self.tables.get(at.table).0.groups.first() else { return };
            for component in group.members(group.links).take(2) {
                let record = self.records.get(component);
                prefetch(record.values.cell::<List>(record.column_in(at.table), at.row).as_ptr());
            }
        }
    }

    /// Breaks an entity's links out in the relations of Rust types, and with `incoming` those that come in too.
    ///
    /// # Safety
    /// `at` is the entity's location. The caller drops the doomed values before it makes a link.
    #[inline(always)]
    pub(in crate::store) unsafe fn sever(&mut self, entity: Entity, at: Location, incoming: bool) {
        // SAFETY: the table has the row. Breaking links adds no column, so its groups stay.
        unsafe {
            for position in 0..self.tables.get(at.table).0.groups.len() {
                let group =
                    |store: &Store| NonNull::from_ref(store.tables.get(at.table).0.groups.get_unchecked(position));
                let held = |store: &Store| *group(store).as_ref().masks.get_unchecked(at.row.index());
                let links = group(self).as_ref().links;
                if held(self) & links == 0 {
                    continue;
                }
                // A test for each column is predicted, so its list is fetched without waiting for the mask. That is read
                // anew each time, since a link from the entity to itself is on two of its lists.
                for lane in each_lane(links) {
                    if held(self) & lane != 0 {
                        match self.records.get(group(self).as_ref().member(lane)).role {
                            Role::Links(relation, Side::Out) => self.sever_side::<true>(relation, entity, at),
                            Role::Links(relation, Side::In) if incoming => {
                                self.sever_side::<false>(relation, entity, at)
                            }
                            _ => {}
                        }
                    }
                }
            }
        }
    }

    /// # Safety
    /// As for `Linker::sever`.
    #[inline(never)]
    unsafe fn sever_side<const OUT: bool>(&mut self, relation: RelationId, entity: Entity, at: Location) {
        let commit = Commit::begin();
        let mut linker = self.linker(relation);
        // SAFETY: passed on from the caller. `at` is a row of this store, and both records are maybe.
        unsafe {
            // A log must not show which of the two sides got its column first.
            if !OUT
                && linker.records[Side::Out as usize].watched
                && linker.records[Side::Out as usize].find(at, true).is_some()
            {
                core::hint::cold_path();
                self.sever_side::<true>(relation, entity, at);
                linker = self.linker(relation);
                if linker.records[Side::In as usize].find(at, true).is_none() {
                    return commit.end();
                }
            }
            linker.sever(if OUT { Side::Out } else { Side::In }, entity, at);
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
            // SAFETY: it is the target's location, and its list keeps the same links.
            let list = unsafe { linker.open_held(Side::In, at).list.as_mut() };
            linker.relation.topology.lists[Side::In as usize].reorder(target, list, source, position);
        }
        commit.end();
        true
    }

    /// Puts a target's sources in this order. Returns false unless `sources` has each of them exactly once.
    pub(crate) fn arrange(&mut self, relation: RelationId, target: Entity, sources: &[Entity]) -> bool {
        let is_done = |store: &Store| store.linked(relation, Side::In, target).eq(sources.iter().copied());
        is_done(self)
            || (sources.iter().all(|&source| self.reorder(relation, target, source, usize::MAX)) && is_done(self))
    }
}
