//! Walks along links. None recurses, so depth is no limit.

use crate::base::{handle::Entity, hash::Set, ids::RelationId};
use crate::component::traits::{ChildOf, Relation};
use crate::store::relations::lists::Ends;
use crate::store::{Store, record::Side};
use alloc::{vec, vec::Vec};
use core::iter::FusedIterator;

/// The cycle check follows a chain of targets this far before it allocates.
const SHALLOW: usize = 32;

impl Store {
    #[inline(always)]
    pub(crate) fn first_target<R: Relation>(&self, source: Entity) -> Option<Entity> {
        self.list_of::<R>(Side::Out, source)?.first
    }

    /// The relations in which an entity has sources that go when it does. Their order must not become visible.
    #[inline]
    pub(crate) fn cascading(&self, entity: Entity) -> impl Iterator<Item = RelationId> {
        let cascades = |&(relation, side): &_| side == Side::In && self.relations()[relation].rules.despawn_sources;
        self.sides(entity).filter(cascades).map(|(relation, _)| relation)
    }

    /// Whether a link from `source` to `target` would close a loop, in a relation that has none.
    #[inline]
    pub(crate) fn closes_loop(&self, relation: RelationId, source: Entity, target: Entity) -> bool {
        source == target || (self.list(relation, Side::In, source).is_some() && self.reaches(relation, target, source))
    }

    /// Searches from both ends in turn, and so takes as long as the smaller search.
    fn reaches(&self, relation: RelationId, mut from: Entity, goal: Entity) -> bool {
        for _ in 0..SHALLOW {
            let mut targets = self.ends(relation, Side::Out, from).map(|(_, target)| target);
            match (targets.next(), targets.len()) {
                (None, _) => return false,
                (Some(target), _) if target == goal => return true,
                (Some(target), 0) => from = target,
                _ => break,
            }
        }
        let search = |side, start| {
            let (open, seen) = (vec![self.ends(relation, side, start)], Set::default());
            Search { store: self, relation, side, open, seen }
        };
        let mut both = search(Side::Out, from).zip(search(Side::In, goal));
        both.any(|(above, below)| above == goal || below == from)
    }
}

/// Takes each link that can be reached on one side, one at a time, and gives the entity at its far end.
struct Search<'w> {
    store: &'w Store,
    relation: RelationId,
    side: Side,
    open: Vec<Ends<'w>>,
    seen: Set<Entity>,
}

impl Iterator for Search<'_> {
    type Item = Entity;

    fn next(&mut self) -> Option<Entity> {
        let links = self.open.last_mut()?;
        let (_, entity) = links.next()?;
        if links.len() == 0 {
            self.open.pop();
        }
        // In a tree, no entity is reached twice.
        let further = self.store.ends(self.relation, self.side, entity);
        if further.len() > 0 && (self.store.relations()[self.relation].rules.exclusive || self.seen.insert(entity)) {
            self.open.push(further);
        }
        Some(entity)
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
            if let Some((position, next)) = lists.ends(siblings).first_from(position + 1) {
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
