//! Walks along links. None recurses, so depth is no limit.

use crate::base::{handle::Entity, ids::RelationId};
use crate::component::traits::{ChildOf, Relation};
use crate::store::{Store, record::Side};
use core::iter::FusedIterator;

impl Store {
    #[inline(always)]
    pub(crate) fn first_target<R: Relation>(&self, source: Entity) -> Option<Entity> {
        self.list_of::<R>(Side::Out, source)?.first
    }

    /// The relations in which an entity has sources that go when it does. Their order must not become visible.
    #[inline]
    pub(crate) fn cascading(&self, entity: Entity) -> impl Iterator<Item = RelationId> {
        let cascades = |&(relation, side): &_| side == Side::In && self.relations()[relation].rules.despawn_sources;
        self.typed_sides(entity).filter(cascades).map(|(relation, _)| relation)
    }
}

/// An entity's parent, that one's parent, and so on. See [`World::ancestors`](crate::World::ancestors).
#[derive(Clone)]
pub struct Ancestors<'w> {
    pub(crate) store: &'w Store,
    pub(crate) last: Entity,
}

impl Iterator for Ancestors<'_> {
    type Item = Entity;

    #[inline]
    fn next(&mut self) -> Option<Entity> {
        self.last = self.store.first_target::<ChildOf>(self.last)?;
        Some(self.last)
    }
}

impl FusedIterator for Ancestors<'_> {}

/// Everything below an entity, depth first. See [`World::descendants`](crate::World::descendants).
#[derive(Clone)]
pub struct Descendants<'w> {
    store: &'w Store,
    root: Entity,
    last: Option<Entity>,
    /// A stack that forgets its oldest entries: those of `last` and its ancestors that stand late among their siblings,
    /// and where. Any other is found again by a search.
    trail: [Option<(Entity, usize)>; TRAIL],
    top: usize,
}

const TRAIL: usize = 8;
/// An earlier position than this is not worth an entry.
const LATE: usize = 16;

impl<'w> Descendants<'w> {
    pub(crate) fn new(store: &'w Store, root: Entity) -> Self {
        Descendants { store, root, last: Some(root), trail: [None; TRAIL], top: 0 }
    }

    /// The first child of `entity`, or else the next sibling of it or of its nearest ancestor that has one.
    fn after(&mut self, mut entity: Entity) -> Option<Entity> {
        let store = self.store;
        if let Some(children) = store.list_of::<ChildOf>(Side::In, entity) {
            return children.first;
        }
        let lists = store.relations()[store.relation_of::<ChildOf>()?].lists(Side::In);
        while entity != self.root {
            let parent = store.first_target::<ChildOf>(entity)?;
            let siblings = store.list_of::<ChildOf>(Side::In, parent)?;
            let position = match self.trail[self.top].take_if(|(known, _)| *known == entity) {
                Some((_, position)) => {
                    self.top = (self.top + TRAIL - 1) % TRAIL;
                    position
                }
                None => lists.position(parent, siblings, entity)?,
            };
            if let Some((position, next)) = lists.others(siblings).first_from(position + 1) {
                if position >= LATE {
                    self.top = (self.top + 1) % TRAIL;
                    self.trail[self.top] = Some((next, position));
                }
                return Some(next);
            }
            entity = parent;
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
