//! Traversals along links: ancestors, descendants and dependants. None is recursive, so any depth works.

use crate::base::{handle::Entity, ids::RelationId};
use crate::component::traits::{ChildOf, Relation};
use crate::store::relations::find::SideOf;
use crate::store::{Store, record::Side};
use alloc::vec::Vec;
use core::{iter::FusedIterator, marker::PhantomData};

/// Fails to compile unless `R` is exclusive and acyclic, so that each entity has one finite chain of ancestors.
#[inline(always)]
pub(crate) fn expect_hierarchy<R: Relation>() {
    const { assert!(R::EXCLUSIVE && R::ACYCLIC, "this walk needs a `#[relation(exclusive, acyclic)]`") };
}

impl Store {
    /// The `despawn_sources` relations in which an entity has sources. Callers must not let their order become visible.
    #[inline]
    pub(crate) fn despawning_relations(&self, entity: Entity) -> impl Iterator<Item = RelationId> {
        let despawns = |&(relation, side): &_| side == Side::In && self.relations()[relation].rules.despawn_sources;
        self.typed_sides(entity).filter(despawns).map(|(relation, _)| relation)
    }

    /// Calls `push` with each source that is despawned with an entity, in reverse, so that a stack pops them in order.
    #[inline]
    pub(crate) fn push_dependants(&self, entity: Entity, mut push: impl FnMut(RelationId, Entity)) {
        let sources = |relation| self.linked(relation, Side::In, entity);
        let push_all = |relation| sources(relation).rev().for_each(|source| push(relation, source));
        let mut relations = self.despawning_relations(entity);
        let first = relations.next();
        let mut others: Vec<_> = relations.collect();
        if others.is_empty() {
            return first.into_iter().for_each(push_all);
        }
        others.extend(first);
        self.sort_by_sources(entity, &mut others);
        others.into_iter().for_each(push_all);
    }

    /// Sorts relations by `entity`'s sources in them, descending. Their ids depend on the order of registration, which
    /// must not show.
    fn sort_by_sources(&self, entity: Entity, relations: &mut [RelationId]) {
        let sources = |relation| self.linked(relation, Side::In, entity).filter(|source| !source.is_type());
        relations.sort_by(|&a, &b| sources(b).cmp(sources(a)));
    }
}

/// An entity's parent, its grandparent, and so on. See [`World::ancestors`](crate::World::ancestors).
pub struct Ancestors<'w, R = ChildOf> {
    parents: SideOf<'w>,
    last: Entity,
    relation: PhantomData<fn() -> R>,
}

impl<'w, R: Relation> Ancestors<'w, R> {
    #[inline]
    pub(crate) fn new(store: &'w Store, entity: Entity) -> Self {
        expect_hierarchy::<R>();
        Ancestors { parents: store.side_of::<R>(Side::Out), last: entity, relation: PhantomData }
    }
}

impl<R> Iterator for Ancestors<'_, R> {
    type Item = Entity;

    #[inline]
    fn next(&mut self) -> Option<Entity> {
        self.last = self.parents.first(self.last)?;
        Some(self.last)
    }
}

impl<R> FusedIterator for Ancestors<'_, R> {}

impl<R> Clone for Ancestors<'_, R> {
    fn clone(&self) -> Self {
        Ancestors { ..*self }
    }
}

/// Everything below an entity, depth first. See [`World::descendants`](crate::World::descendants).
pub struct Descendants<'w, R = ChildOf> {
    store: &'w Store,
    relation: PhantomData<fn() -> R>,
    root: Entity,
    last: Option<Entity>,
    /// A ring buffer used as a stack, which overwrites its oldest entries. It remembers where `last` and its ancestors
    /// are among their siblings. A position that is not here is found by a search.
    positions: [Option<(Entity, usize)>; MAX_REMEMBERED],
    top: usize,
}

const MAX_REMEMBERED: usize = 8;
/// A position below this is quick to search for, so it is not remembered.
const MIN_POSITION: usize = 16;

impl<'w, R: Relation> Descendants<'w, R> {
    pub(crate) fn new(store: &'w Store, root: Entity) -> Self {
        expect_hierarchy::<R>();
        Descendants { store, relation: PhantomData, root, last: Some(root), positions: [None; MAX_REMEMBERED], top: 0 }
    }

    /// The next entity in the traversal: the first child of `entity`, or else the next sibling of `entity` or of its
    /// nearest ancestor that has one.
    fn after(&mut self, mut entity: Entity) -> Option<Entity> {
        let (store, children) = (self.store, self.store.side_of::<R>(Side::In));
        if let Some(children) = children.list(entity) {
            return children.first;
        }
        let lists = store.relations()[store.relation_of::<R>()?].lists(Side::In);
        while entity != self.root {
            let parent = store.side_of::<R>(Side::Out).first(entity)?;
            let siblings = children.list(parent)?;
            let position = match self.positions[self.top].take_if(|(known, _)| *known == entity) {
                Some((_, position)) => {
                    self.top = (self.top + MAX_REMEMBERED - 1) % MAX_REMEMBERED;
                    position
                }
                None => lists.position(parent, siblings, entity)?,
            };
            if let Some((position, next)) = lists.others(siblings).first_from(position + 1) {
                if position >= MIN_POSITION {
                    self.top = (self.top + 1) % MAX_REMEMBERED;
                    self.positions[self.top] = Some((next, position));
                }
                return Some(next);
            }
            entity = parent;
        }
        None
    }
}

impl<R: Relation> Iterator for Descendants<'_, R> {
    type Item = Entity;

    fn next(&mut self) -> Option<Entity> {
        self.last = self.after(self.last?);
        self.last
    }
}

impl<R: Relation> FusedIterator for Descendants<'_, R> {}

impl<R> Clone for Descendants<'_, R> {
    fn clone(&self) -> Self {
        Descendants { ..*self }
    }
}

crate::base::opaque_debug!([R] Ancestors<'_, R>);
crate::base::opaque_debug!([R] Descendants<'_, R>);
