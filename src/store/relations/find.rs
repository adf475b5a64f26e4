//! Finds an entity's lists, and the links on them.

use super::iter::Linked;
use super::lists::List;
use super::side_type;
use crate::base::handle::Entity;
use crate::base::hash::Set;
use crate::base::ids::{Handle, RelationId};
use crate::component::traits::Relation;
use crate::store::Store;
use crate::store::record::{Record, Role, Side};
use alloc::{vec, vec::Vec};

/// The cycle check follows a chain of targets this far before it allocates.
const SHALLOW: usize = 32;

/// One side of the relation of a Rust type, found once for any number of entities.
#[derive(Clone, Copy)]
pub(crate) struct SideOf<'w> {
    store: &'w Store,
    record: &'w Record,
    side: Side,
}

impl<'w> SideOf<'w> {
    /// An entity's list, unless that is empty.
    #[inline(always)]
    pub(crate) fn list(self, entity: Entity) -> Option<&'w List> {
        let at = self.store.entities.locate(entity)?;
        // SAFETY: it is a living entity's location, and a record that has columns under a side's key holds lists.
        unsafe { Some(self.record.values.cell(self.record.find(at, true)?, at.row).as_ref()) }
    }

    /// The other end of an entity's first link.
    #[inline(always)]
    pub(crate) fn first(self, entity: Entity) -> Option<Entity> {
        self.list(entity)?.first
    }

    /// The other ends of all its links.
    #[inline(always)]
    pub(crate) fn all(self, entity: Entity) -> Linked<'w> {
        let Role::Links(relation, _) = self.record.role else { return Linked::none() };
        let lists = self.store.relations[relation].lists(self.side);
        self.list(entity).map_or(Linked::none(), |list| lists.others(list))
    }
}

impl Store {
    /// An entity's list on one side, unless that is empty.
    #[inline(always)]
    pub(crate) fn list(&self, relation: RelationId, side: Side, entity: Entity) -> Option<&List> {
        let relation = &self.relations[relation];
        if relation.rules.mapped {
            return relation.topology.heads[side as usize].get(&entity);
        }
        let (record, at) = (&self.records[relation.column(side)], self.entities.locate(entity)?);
        // SAFETY: it is a living entity's location, and the cells of a relation that is not mapped hold lists.
        unsafe { Some(record.values.cell(record.find(at, true)?, at.row).as_ref()) }
    }

    /// One side of the relation of a Rust type.
    #[inline(always)]
    pub(crate) fn side_of<R: Relation>(&self, side: Side) -> SideOf<'_> {
        SideOf { store: self, record: self.records.of(side_type::<R>(side)), side }
    }

    #[inline(always)]
    pub(crate) fn linked(&self, relation: RelationId, side: Side, entity: Entity) -> Linked<'_> {
        let lists = self.relations[relation].lists(side);
        self.list(relation, side, entity).map_or(Linked::none(), |list| lists.others(list))
    }

    /// The sides of relations on which an entity has links. Their order must not become visible.
    #[inline]
    pub(crate) fn sides(&self, entity: Entity) -> impl Iterator<Item = (RelationId, Side)> {
        self.typed_sides(entity).chain(self.mapped_sides(entity))
    }

    /// Those of them that are Rust types.
    #[inline]
    pub(crate) fn typed_sides(&self, entity: Entity) -> impl Iterator<Item = (RelationId, Side)> {
        self.maybes(entity, true).filter_map(|component| match self.records[component].role {
            Role::Links(relation, side) => Some((relation, side)),
            _ => None,
        })
    }

    /// The others.
    #[inline]
    pub(crate) fn mapped_sides(&self, entity: Entity) -> impl Iterator<Item = (RelationId, Side)> {
        let on = |side| {
            let relations = self.relations.memberships.mapped(side, entity);
            relations.map(move |relation| (self.relations.by_entity[&relation], side))
        };
        on(Side::Out).chain(on(Side::In))
    }

    /// Whether any entity has such a side.
    #[inline(always)]
    pub(crate) fn has_mapped_links(&self) -> bool {
        self.relations.memberships.has_heads()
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

    /// Whether a link from `source` to `target` would close a loop, in a relation that has none.
    #[inline]
    pub(crate) fn closes_loop(&self, relation: RelationId, source: Entity, target: Entity) -> bool {
        source == target || (self.list(relation, Side::In, source).is_some() && self.reaches(relation, target, source))
    }

    /// Searches from both ends in turn, and so takes as long as the smaller search.
    pub(super) fn reaches(&self, relation: RelationId, mut from: Entity, goal: Entity) -> bool {
        for _ in 0..SHALLOW {
            let mut targets = self.linked(relation, Side::Out, from);
            match (targets.next(), targets.len()) {
                (None, _) => return false,
                (Some(target), _) if target == goal => return true,
                (Some(target), 0) => from = target,
                _ => break,
            }
        }
        let search = |side, start| {
            let (open, seen) = (vec![self.linked(relation, side, start)], Set::default());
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
    open: Vec<Linked<'w>>,
    seen: Set<Entity>,
}

impl Iterator for Search<'_> {
    type Item = Entity;

    fn next(&mut self) -> Option<Entity> {
        let links = self.open.last_mut()?;
        let entity = links.next()?;
        if links.len() == 0 {
            self.open.pop();
        }
        // In a tree, no entity is reached twice.
        let further = self.store.linked(self.relation, self.side, entity);
        if further.len() > 0 && (self.store.relations[self.relation].rules.exclusive || self.seen.insert(entity)) {
            self.open.push(further);
        }
        Some(entity)
    }
}
