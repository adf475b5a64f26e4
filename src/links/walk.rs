//! Walks along links. None recurses, so depth is no limit.

use super::Contents;
use super::relation::side_key;
use super::ring::{Linked, List, Ring};
use crate::base::{handle::Entity, hash::Set, ids::RelationId};
use crate::component::traits::{ChildOf, Relation};
use crate::store::{record::Side, tables::Flags};
use alloc::vec;
use core::iter::FusedIterator;

impl Contents {
    #[inline(always)]
    fn list_of<R: Relation>(&self, side: Side, entity: Entity) -> Option<&List> {
        self.store.maybe_value(entity, self.store.registry.id_of(side_key::<R>(side)))
    }

    #[inline(always)]
    pub(crate) fn first_target<R: Relation>(&self, source: Entity) -> Option<Entity> {
        self.list_of::<R>(Side::Out, source).map(|targets| targets.first_other)
    }

    #[inline(always)]
    pub(crate) fn linked<R: Relation>(&self, side: Side, entity: Entity) -> Linked<'_> {
        Linked(self.relation_of::<R>().map_or_else(Ring::default, |relation| self.ring(relation, side, entity)))
    }

    /// False only if the entity has no sources in any relation. It reads nothing but the flags of its table.
    #[inline(always)]
    pub(crate) fn may_have_sources(&self, entity: Entity) -> bool {
        self.store.entities.locate(entity).is_some_and(|at| self.store.tables.flags(at.table).any(Flags::TARGETS))
    }

    /// The relations in which an entity has sources that go when it does. Their order must not become visible.
    #[inline]
    pub(crate) fn cascading(&self, entity: Entity) -> impl Iterator<Item = RelationId> {
        let cascades =
            move |relation| self.relations[relation].despawn_sources && self.list(relation, Side::In, entity).is_some();
        self.sides(entity)
            .filter(move |&(relation, side)| side == Side::In && cascades(relation))
            .map(|(relation, _)| relation)
    }

    /// Whether a link from `source` to `target` would close a loop, in a relation that has none.
    #[inline]
    pub(crate) fn closes_loop(&self, relation: RelationId, source: Entity, target: Entity) -> bool {
        source == target || (self.list(relation, Side::In, source).is_some() && self.reaches(relation, target, source))
    }

    fn reaches(&self, relation: RelationId, mut from: Entity, goal: Entity) -> bool {
        // A chain needs no memory of where it has been.
        loop {
            match self.list(relation, Side::Out, from) {
                None => return false,
                Some(targets) if targets.first_other == goal => return true,
                Some(targets) if targets.len == 1 => from = targets.first_other,
                Some(_) => break,
            }
        }
        let (mut open, mut seen) = (vec![from], Set::default());
        while let Some(entity) = open.pop() {
            if entity == goal {
                return true;
            }
            open.extend(Linked(self.ring(relation, Side::Out, entity)).filter(|&target| seen.insert(target)));
        }
        false
    }
}

/// An entity's parent, that one's parent, and so on. See [`World::ancestors`](crate::World::ancestors).
#[derive(Clone)]
pub struct Ancestors<'w> {
    pub(crate) contents: &'w Contents,
    pub(crate) last: Entity,
}

impl Iterator for Ancestors<'_> {
    type Item = Entity;

    #[inline]
    fn next(&mut self) -> Option<Entity> {
        self.last = self.contents.first_target::<ChildOf>(self.last)?;
        Some(self.last)
    }
}

impl FusedIterator for Ancestors<'_> {}

/// Everything below an entity, depth first. See [`World::descendants`](crate::World::descendants).
#[derive(Clone)]
pub struct Descendants<'w> {
    pub(crate) contents: &'w Contents,
    pub(crate) root: Entity,
    pub(crate) last: Option<Entity>,
}

impl Descendants<'_> {
    /// The first child of `entity`, or else the next sibling of it or of its nearest ancestor that has one.
    fn after(&self, mut entity: Entity) -> Option<Entity> {
        if let Some(children) = self.contents.list_of::<ChildOf>(Side::In, entity) {
            return Some(children.first_other);
        }
        let nodes = &self.contents.relations[self.contents.relation_of::<ChildOf>()?].rings[Side::In as usize].0;
        while entity != self.root {
            let up = self.contents.list_of::<ChildOf>(Side::Out, entity)?;
            let next = nodes[up.first.index()].next;
            if next != self.contents.list_of::<ChildOf>(Side::In, up.first_other)?.first {
                return Some(nodes[next.index()].other);
            }
            entity = up.first_other;
        }
        None
    }
}

impl Iterator for Descendants<'_> {
    type Item = Entity;

    fn next(&mut self) -> Option<Entity> {
        self.last = self.after(self.last?);
        self.last
    }
}

impl FusedIterator for Descendants<'_> {}

crate::base::opaque_debug!([] Ancestors<'_>);
crate::base::opaque_debug!([] Descendants<'_>);
