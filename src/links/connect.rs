//! Finds, makes and breaks links. The callers have checked that the ends are alive and that no loop is closed.

use super::Contents;
use super::relation::SCANNED;
use super::ring::{List, Ring};
use crate::base::handle::Entity;
use crate::base::ids::{LinkId, RelationId};
use crate::component::traits::Relation;
use crate::store::record::{Role, Side};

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
        self.find_in(relation, source, self.list(relation, Side::Out, source)?, target)
    }

    #[inline]
    fn find_in(&self, relation: RelationId, source: Entity, targets: &List, target: Entity) -> Option<LinkId> {
        let record = &self.relations[relation];
        if targets.first_other == target {
            Some(targets.first)
        } else if targets.len == 1 {
            None
        } else if targets.len <= SCANNED {
            record.rings[Side::Out as usize].ring(Some(targets)).find(|link| link.1 == target).map(|link| link.0)
        } else {
            record.index.get(&(source, target)).copied()
        }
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
        let (link, new) = self.connect(relation, source, target);
        drop(self.relations[relation].values_mut().put(link, value));
        new
    }

    /// `put_link`, but for the value. A link that replaces another takes its id, so storing its value displaces the old.
    fn connect(&mut self, relation: RelationId, source: Entity, target: Entity) -> (LinkId, bool) {
        if let Some(&targets) = self.list(relation, Side::Out, source) {
            if let Some(link) = self.find_in(relation, source, &targets, target) {
                return (link, false);
            }
            if self.relations[relation].exclusive {
                self.retarget(relation, source, targets, target);
                return (targets.first, true);
            }
        }
        let record = &mut self.relations[relation];
        let link = record.free.pop().unwrap_or(LinkId::new(record.rings[0].0.len()));
        self.attach(relation, Side::In, target, link, source);
        let targets = self.attach(relation, Side::Out, source, link, target);
        let record = &mut self.relations[relation];
        if targets.len == SCANNED + 1 {
            let ring = record.rings[Side::Out as usize].ring(Some(&targets));
            record.index.extend(ring.map(|(link, target)| ((source, target), link)));
        } else if targets.len > SCANNED {
            record.index.insert((source, target), link);
        }
        (link, true)
    }

    /// Points a source's only link at another target.
    #[inline(always)]
    fn retarget(&mut self, relation: RelationId, source: Entity, old: List, target: Entity) {
        let record = &mut self.relations[relation];
        let targets = record.rings[Side::Out as usize].start(old.first, target);
        self.store.maybe_cell(source, record.column(Side::Out)).expect(LISTED).set(targets);
        self.detach(relation, Side::In, old.first_other, old.first);
        self.attach(relation, Side::In, target, old.first, source);
    }

    #[inline(always)]
    fn attach(&mut self, relation: RelationId, side: Side, owner: Entity, link: LinkId, other: Entity) -> List {
        let record = &mut self.relations[relation];
        let (column, rings) = (record.column(side), &mut record.rings[side as usize]);
        let mut cell = self.store.ensure_maybe_cell(owner, column);
        if let Some(list) = cell.get() {
            rings.append(list, link, other);
            return *list;
        }
        let list = rings.start(link, other);
        cell.set(list);
        list
    }

    #[inline(always)]
    fn detach(&mut self, relation: RelationId, side: Side, owner: Entity, link: LinkId) -> List {
        let record = &mut self.relations[relation];
        let mut cell = self.store.maybe_cell(owner, record.column(side)).expect(LISTED);
        let list = cell.get().expect(LISTED);
        record.rings[side as usize].remove(list, link);
        let list = *list;
        if list.len == 0 {
            cell.clear();
        }
        list
    }

    /// Breaks a link, and then drops its value. No row moves.
    pub(crate) fn unlink(&mut self, relation: RelationId, link: LinkId, source: Entity, target: Entity) {
        self.detach(relation, Side::In, target, link);
        let targets = self.detach(relation, Side::Out, source, link);
        let record = &mut self.relations[relation];
        if targets.len >= SCANNED {
            record.index.remove(&(source, target));
        }
        if targets.len == SCANNED {
            for (_, target) in record.rings[Side::Out as usize].ring(Some(&targets)) {
                record.index.remove(&(source, target));
            }
        }
        record.free.push(link);
        record.payload.discard(link);
    }

    /// Breaks every link of an entity, in both directions.
    pub(crate) fn isolate(&mut self, entity: Entity) {
        let Some(at) = self.store.entities.locate(entity) else { return };
        for position in 0..self.store.tables.signature(at.table).len() {
            let component = self.store.tables.signature(at.table)[position];
            if let Role::Links(relation, side) = self.store.registry[component].role {
                while let Some(&List { first, first_other, .. }) = self.store.maybe_value(entity, component) {
                    let (source, target) = ends(side, entity, first_other);
                    self.unlink(relation, first, source, target);
                }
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

/// The source and the target of a link that `owner` has on one side.
#[inline(always)]
pub(crate) fn ends(side: Side, owner: Entity, other: Entity) -> (Entity, Entity) {
    match side {
        Side::Out => (owner, other),
        Side::In => (other, owner),
    }
}
