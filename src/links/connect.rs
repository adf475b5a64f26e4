//! Finds, makes and breaks links. The callers have checked that the ends are alive and that no loop is closed.

use super::Contents;
use super::relation::{RelationRecord, SCANNED};
use super::ring::{List, Ring};
use crate::base::commit::Commit;
use crate::base::handle::Entity;
use crate::base::ids::{LinkId, RelationId};
use crate::component::traits::Relation;
use crate::store::record::{Role, Side};
use crate::store::{Store, maybe::MaybeCell};

const LISTED: &str = "each end of a link lists it";

impl Contents {
    #[inline(always)]
    pub(crate) fn list(&self, relation: RelationId, side: Side, entity: Entity) -> Option<&List> {
        self.store.maybe_value(entity, self.relations[relation].column(side))
    }

    #[inline(always)]
    pub(crate) fn ring(&self, relation: RelationId, side: Side, entity: Entity) -> Ring<'_> {
        self.relations[relation].rings[side as usize].ring(self.list(relation, side, entity))
    }

    /// The sides of relations on which an entity has, or has had, links. Their order must not become visible.
    #[inline]
    pub(crate) fn sides(&self, entity: Entity) -> impl Iterator<Item = (RelationId, Side)> {
        self.store.signature_of(entity).iter().filter_map(|&component| match self.store.registry[component].role {
            Role::Links(relation, side) => Some((relation, side)),
            _ => None,
        })
    }

    #[inline]
    pub(crate) fn find_link(&self, relation: RelationId, source: Entity, target: Entity) -> Option<LinkId> {
        self.relations[relation].find(source, self.list(relation, Side::Out, source)?, target)
    }

    /// Adds or overwrites a link, in place of the old one if the relation is exclusive. Says whether it is new.
    #[inline]
    pub(crate) fn put_link<R: Relation>(
        &mut self,
        relation: RelationId,
        source: Entity,
        value: R,
        target: Entity,
    ) -> bool {
        let record = &mut self.relations[relation];
        record.make_room::<R>(&mut self.store, source, target);
        let commit = Commit::begin();
        let (link, new) = record.connect(&mut self.store, source, target);
        let displaced = record.values_mut().put(link, value);
        commit.end();
        drop(displaced);
        new
    }

    /// Breaks a link, and then drops its value. No row moves.
    pub(crate) fn unlink(&mut self, relation: RelationId, link: LinkId, source: Entity, target: Entity) {
        let record = &mut self.relations[relation];
        let commit = Commit::begin();
        record.detach(&mut self.store, Side::In, target, link);
        let targets = record.detach(&mut self.store, Side::Out, source, link);
        record.release(link, source, targets, target, commit);
    }

    /// Breaks every link of an entity, in both directions.
    pub(crate) fn isolate(&mut self, entity: Entity) {
        let Some(at) = self.store.entities.locate(entity) else { return };
        for position in 0..self.store.tables.signature(at.table).len() {
            let component = self.store.tables.signature(at.table)[position];
            if let Role::Links(relation, side) = self.store.registry[component].role {
                while self.relations[relation].unlink_first(&mut self.store, side, entity) {}
            }
        }
    }

    /// Moves a link to a position among its target's sources.
    pub(crate) fn reorder(&mut self, relation: RelationId, link: LinkId, target: Entity, position: usize) {
        let record = &mut self.relations[relation];
        let sources = self.store.value_mut(target, record.column(Side::In)).expect(LISTED);
        record.rings[Side::In as usize].reorder(sources, link, position);
    }
}

impl RelationRecord {
    #[inline]
    fn find(&self, source: Entity, targets: &List, target: Entity) -> Option<LinkId> {
        if targets.first_other == target {
            Some(targets.first)
        } else if targets.len == 1 {
            None
        } else if targets.len <= SCANNED {
            self.rings[Side::Out as usize].ring(Some(targets)).find(|link| link.1 == target).map(|link| link.0)
        } else {
            self.index.get(&(source, target)).copied()
        }
    }

    /// Asks for the memory that can be too large for the address space: the cells of both ends, and the link's value.
    #[inline]
    fn make_room<R: Relation>(&mut self, store: &mut Store, source: Entity, target: Entity) {
        store.ensure_maybe_cell::<List>(target, self.column(Side::In));
        store.ensure_maybe_cell::<List>(source, self.column(Side::Out));
        if self.free.is_empty() {
            self.values_mut::<R>().0.reserve(1);
        }
    }

    /// `put_link`, but for the value. A link that replaces another takes its id, so storing its value displaces the old.
    fn connect(&mut self, store: &mut Store, source: Entity, target: Entity) -> (LinkId, bool) {
        if let Some(mut cell) = store.maybe_cell::<List>(source, self.column(Side::Out))
            && let Some(targets) = cell.get()
        {
            if let Some(link) = self.find(source, targets, target) {
                return (link, false);
            }
            if self.exclusive {
                let List { first: link, first_other: old_target, .. } = *targets;
                *targets = self.rings[Side::Out as usize].start(link, target);
                self.detach(store, Side::In, old_target, link);
                self.attach(store, Side::In, target, link, source);
                return (link, true);
            }
        }
        let link = self.free.pop().unwrap_or(LinkId::new(self.rings[0].0.len()));
        self.attach(store, Side::In, target, link, source);
        let targets = self.attach(store, Side::Out, source, link, target);
        if targets.len == SCANNED + 1 {
            let ring = self.rings[Side::Out as usize].ring(Some(&targets));
            self.index.extend(ring.map(|(link, target)| ((source, target), link)));
        } else if targets.len > SCANNED {
            self.index.insert((source, target), link);
        }
        (link, true)
    }

    #[inline(always)]
    fn attach(&mut self, store: &mut Store, side: Side, owner: Entity, link: LinkId, other: Entity) -> List {
        let mut cell = store.ensure_maybe_cell(owner, self.column(side));
        let rings = &mut self.rings[side as usize];
        if let Some(list) = cell.get() {
            rings.append(list, link, other);
            return *list;
        }
        let list = rings.start(link, other);
        cell.set(list);
        list
    }

    /// Takes a link off an entity's list, and returns what is left of that.
    #[inline(always)]
    fn detach(&mut self, store: &mut Store, side: Side, owner: Entity, link: LinkId) -> List {
        self.detach_in(store.maybe_cell(owner, self.column(side)).expect(LISTED), side, link)
    }

    #[inline(always)]
    fn detach_in(&mut self, mut cell: MaybeCell<List>, side: Side, link: LinkId) -> List {
        let list = cell.get().expect(LISTED);
        self.rings[side as usize].remove(list, link);
        let list = *list;
        if list.len == 0 {
            cell.clear();
        }
        list
    }

    /// Breaks an entity's first link on one side, if it has one, and says whether any are left.
    #[inline(always)]
    fn unlink_first(&mut self, store: &mut Store, side: Side, owner: Entity) -> bool {
        let Some(mut cell) = store.maybe_cell::<List>(owner, self.column(side)) else { return false };
        let Some(&mut List { first: link, first_other: other, .. }) = cell.get() else { return false };
        let commit = Commit::begin();
        let ours = self.detach_in(cell, side, link);
        let theirs = self.detach(store, side.opposite(), other, link);
        match side {
            Side::Out => self.release(link, owner, ours, other, commit),
            Side::In => self.release(link, other, theirs, owner, commit),
        }
        ours.len > 0
    }

    /// Frees a link that neither end lists, and then drops its value. `targets` is what is left of the source's list.
    #[inline(always)]
    fn release(&mut self, link: LinkId, source: Entity, targets: List, target: Entity, commit: Commit) {
        if targets.len >= SCANNED {
            self.unindex(source, targets, target);
        }
        self.free.push(link);
        commit.end();
        self.payload.discard(link);
    }

    fn unindex(&mut self, source: Entity, targets: List, target: Entity) {
        self.index.remove(&(source, target));
        if targets.len == SCANNED {
            for (_, target) in self.rings[Side::Out as usize].ring(Some(&targets)) {
                self.index.remove(&(source, target));
            }
        }
    }
}

/// The source and the target of a link that `owner` has on one side.
#[inline(always)]
pub(crate) fn ends(side: Side, owner: Entity, other: Entity) -> (Entity, Entity) {
    match side {
        Side::Out => (owner, other),
        Side::In => (other, owner),
    }
}
