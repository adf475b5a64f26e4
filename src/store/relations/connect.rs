//! Finds, makes and breaks links. No row moves. Whether a link may close a loop is for the callers to check.

use super::lists::{Ends, LISTED, List, Lists};
use super::side_key;
use crate::base::commit::Commit;
use crate::base::handle::Entity;
use crate::base::hash::Map;
use crate::base::ids::{ComponentId, Handle, RelationId};
use crate::column::pool::Pool;
use crate::component::traits::Relation;
use crate::entity::Location;
use crate::store::Store;
use crate::store::record::{Role, Side};

/// A link whose value is about to be written.
pub(super) struct Connected {
    pub(super) handle: Handle,
    /// Whether there was no link between these ends before.
    pub(super) is_new: bool,
    /// Whether its cell still holds a value: its own, or that of the link that it replaces.
    pub(super) occupied: bool,
}

impl Store {
    /// An entity's list on one side, unless that is empty.
    #[inline(always)]
    pub(crate) fn list(&self, relation: RelationId, side: Side, entity: Entity) -> Option<&List> {
        let relation = &self.relations[relation];
        if relation.rules.mapped {
            return relation.topology.heads[side as usize].get(&entity);
        }
        let (record, at) = (&self.registry[relation.column(side)], self.entities.locate(entity)?);
        // SAFETY: it is a living entity's location, and the cells of a relation that is not mapped hold lists.
        unsafe { Some(record.values.cell(record.find(at, true)?, at.row).as_ref()) }
    }

    /// `list`, for a Rust type.
    #[inline(always)]
    pub(crate) fn list_of<R: Relation>(&self, side: Side, entity: Entity) -> Option<&List> {
        let (record, at) = (self.registry.of(side_key::<R>(side)), self.entities.locate(entity)?);
        // SAFETY: it is a living entity's location, and a record that has columns under this key holds lists.
        unsafe { Some(record.values.cell(record.find(at, true)?, at.row).as_ref()) }
    }

    #[inline(always)]
    pub(crate) fn ends(&self, relation: RelationId, side: Side, entity: Entity) -> Ends<'_> {
        let lists = self.relations[relation].lists(side);
        self.list(relation, side, entity).map(|list| lists.ends(list)).unwrap_or_default()
    }

    /// `ends`, for a Rust type.
    #[inline(always)]
    pub(crate) fn ends_of<R: Relation>(&self, side: Side, entity: Entity) -> Ends<'_> {
        let Role::Links(relation, _) = self.registry.of(side_key::<R>(side)).role else { return Ends::default() };
        let lists = self.relations[relation].lists(side);
        self.list_of::<R>(side, entity).map(|list| lists.ends(list)).unwrap_or_default()
    }

    /// The sides of relations on which an entity has links. Their order must not become visible.
    #[inline]
    pub(crate) fn sides(&self, entity: Entity) -> impl Iterator<Item = (RelationId, Side)> {
        let rows = self.entities.locate(entity).into_iter();
        let groups = rows.flat_map(|at| self.tables.groups(at.table).iter().map(move |group| (group, at.row)));
        let lists = groups.flat_map(|(group, row)| group.members(group.masks[row.index()] & group.links));
        lists.filter_map(|component| match self.registry[component].role {
            Role::Links(relation, side) => Some((relation, side)),
            _ => None,
        })
    }

    /// The handle of a link's value, if there is such a link.
    #[inline]
    pub(super) fn find_link(&self, relation: RelationId, source: Entity, target: Entity) -> Option<Handle> {
        self.relations[relation].lists(Side::Out).find(source, self.list(relation, Side::Out, source)?, target)
    }

    #[inline]
    pub(crate) fn is_linked(&self, relation: RelationId, source: Entity, target: Entity) -> bool {
        self.find_link(relation, source, target).is_some()
    }

    /// Lets `change` at an entity's list on one side, and then makes the entity's bit agree with it.
    ///
    /// # Safety
    /// `at` is the owner's location, and the relation is alive. The caller holds a commit, and keeps the other ends and the
    /// pool in step.
    #[inline(always)]
    pub(super) unsafe fn edit<T>(
        &mut self,
        relation: RelationId,
        side: Side,
        (owner, at): (Entity, Location),
        change: impl FnOnce(&mut Lists, &mut List, &mut Pool) -> T,
    ) -> T {
        let relation = &mut self.relations[relation];
        let (component, mapped) = (relation.column(side), relation.rules.mapped);
        let (lists, heads) = (&mut relation.topology.lists[side as usize], &mut relation.topology.heads[side as usize]);
        // SAFETY: the record is a maybe one, and its column has the row. Unless it is mapped, a cell whose bit is set holds
        // a list, and any other is given one before it is read.
        unsafe {
            let record = self.registry.get_mut(component);
            let column = self.tables.maybe_column(at.table, component, record);
            let held = record.bits(column).get(at.row);
            let list = if mapped {
                core::hint::cold_path();
                mapped_list(heads, owner)
            } else {
                let mut cell = record.values.cell::<List>(column, at.row);
                if !held {
                    cell.write(List::EMPTY);
                }
                cell.as_mut()
            };
            let result = change(lists, list, &mut relation.pool);
            if list.first.is_some() != held {
                record.set_bit(column, at.row, !held);
                if mapped && held {
                    heads.remove(&owner);
                }
            }
            result
        }
    }

    /// Makes a link unless it is there, in place of the old one if the relation is exclusive. Panics, with nothing changed,
    /// if an end is dead or the pool cannot grow.
    ///
    /// # Safety
    /// The caller writes the link's value before any user code runs, and drops the one that is there.
    pub(super) unsafe fn connect(&mut self, relation: RelationId, source: Entity, target: Entity) -> Connected {
        let locate = |end| (end, self.entities.locate(end).expect("the caller has checked that both ends are alive"));
        let (from, to) = (locate(source), locate(target));
        let record = &mut self.relations[relation];
        assert!(record.column(Side::Out) != ComponentId::UNKNOWN);
        let (exclusive, valued) = (record.rules.exclusive, record.is_valued());
        if valued {
            record.pool.make_room(1);
        }
        let commit = Commit::begin();
        let mut replaced = None;
        // SAFETY: the locations are those of the ends, which both come to list the link. The caller
        // writes the cell of a new handle.
        let connected = unsafe {
            let connected = self.edit(relation, Side::Out, from, |lists, list, pool| {
                if let Some(handle) = lists.find(source, list, target) {
                    return Connected { handle, is_new: false, occupied: true };
                }
                if exclusive && list.first.is_some() {
                    replaced = list.first.replace(target);
                    return Connected { handle: Handle::new(list.at as usize), is_new: true, occupied: true };
                }
                let handle = if valued { pool.allocate() } else { Handle::default() };
                lists.push(source, list, target, handle);
                Connected { handle, is_new: true, occupied: false }
            });
            if let Some(old) = replaced {
                self.unlist(relation, Side::In, old, source);
            }
            if connected.is_new {
                self.edit(relation, Side::In, to, |lists, list, _| lists.push(target, list, source, Handle::default()));
            }
            connected
        };
        self.relations[relation].topology.len += usize::from(!connected.occupied);
        commit.end();
        connected
    }

    /// Takes a link off one end's list, and returns the handle that it had there.
    ///
    /// # Safety
    /// As for `edit`.
    #[inline(always)]
    unsafe fn unlist(&mut self, relation: RelationId, side: Side, owner: Entity, other: Entity) -> Handle {
        let at = self.entities.locate(owner).expect(LISTED);
        // SAFETY: passed on from the caller.
        unsafe { self.edit(relation, side, (owner, at), |lists, list, _| lists.remove(owner, list, other)) }
    }

    /// Dooms the value of a link that neither end lists.
    ///
    /// # Safety
    /// The handle is the one that its source's list had. The caller drops the doomed values before it makes a link.
    #[inline(always)]
    unsafe fn release_link(&mut self, relation: RelationId, handle: Handle) {
        let record = &mut self.relations[relation];
        record.topology.len -= 1;
        if record.is_valued() {
            // SAFETY: passed on from the caller.
            unsafe {
                let value = record.pool.release(handle);
                record.pool.descriptor().drop.inspect(|&drop| self.doomed.push(value, 1, drop));
            }
        }
    }

    /// Breaks a link if there is one, and then drops its value.
    pub(crate) fn unlink(&mut self, relation: RelationId, source: Entity, target: Entity) {
        if self.is_linked(relation, source, target) {
            let commit = Commit::begin();
            // SAFETY: the link goes from both ends and from the pool.
            unsafe {
                self.unlist(relation, Side::In, target, source);
                let handle = self.unlist(relation, Side::Out, source, target);
                self.release_link(relation, handle);
            }
            commit.end();
            self.doomed.drop_all();
        }
    }

    /// Breaks all of an entity's links, or only those on one side.
    ///
    /// # Safety
    /// `at` is the entity's location. The caller drops the doomed values before it makes a link.
    #[inline(never)]
    pub(in crate::store) unsafe fn sever(&mut self, entity: Entity, at: Location, only: Option<Side>) {
        let commit = Commit::begin();
        for position in 0..self.tables.groups(at.table).len() {
            let mut passed = 0;
            // The mask is read anew each time, since a link from the entity to itself is on two of its lists.
            while let group = &self.tables.groups(at.table)[position]
                && let lanes @ 1.. = group.masks[at.row.index()] & group.links & !passed
            {
                let Role::Links(relation, side) = self.registry[group.member(lanes)].role else { unreachable!() };
                if only.is_some_and(|only| only != side) {
                    passed |= lanes & lanes.wrapping_neg();
                    continue;
                }
                // SAFETY: the link goes from both ends and from the pool.
                unsafe {
                    let (ours, other) = self.edit(relation, side, (entity, at), |lists, list, _| {
                        let (_, other) = lists.ends(list).next_back().expect("a list whose bit is set has a link");
                        (lists.remove(entity, list, other), other)
                    });
                    let theirs = self.unlist(relation, side.opposite(), other, entity);
                    self.release_link(relation, if side == Side::Out { ours } else { theirs });
                }
            }
        }
        commit.end();
    }

    /// Moves a link to a position among its target's sources, or to the end. Returns false if there is no such link.
    pub(crate) fn reorder(&mut self, relation: RelationId, target: Entity, source: Entity, position: usize) -> bool {
        let at = self.entities.locate(target).filter(|_| self.is_linked(relation, source, target));
        let Some(at) = at else { return false };
        let commit = Commit::begin();
        // SAFETY: it is the target's location, and its list keeps the same links.
        unsafe {
            self.edit(relation, Side::In, (target, at), |lists, list, _| lists.reorder(target, list, source, position))
        };
        commit.end();
        true
    }

    /// Puts a target's sources in this order. Returns false unless `sources` has each of them exactly once.
    pub(crate) fn arrange(&mut self, relation: RelationId, target: Entity, sources: &[Entity]) -> bool {
        let is_done = |store: &Store| {
            store.ends(relation, Side::In, target).map(|(_, source)| source).eq(sources.iter().copied())
        };
        is_done(self)
            || (sources.iter().all(|&source| self.reorder(relation, target, source, usize::MAX)) && is_done(self))
    }
}

#[inline(never)]
fn mapped_list(heads: &mut Map<Entity, List>, owner: Entity) -> &mut List {
    heads.entry(owner).or_insert(List::EMPTY)
}
