//! Read-only lookups of an entity's lists, and of the links on them.

use super::iter::Linked;
use super::lists::List;
use super::side_type;
use crate::base::handle::Entity;
use crate::base::ids::{Handle, RelationId};
use crate::component::traits::Relation;
use crate::store::Store;
use crate::store::record::{Record, Role, Side};

/// One side of the relation of a Rust type, looked up once for use with any number of entities.
#[derive(Clone, Copy)]
pub(crate) struct SideOf<'w> {
    store: &'w Store,
    record: &'w Record,
    side: Side,
}

impl<'w> SideOf<'w> {
    /// An entity's list, or `None` if it has no links on this side or is dead.
    #[inline(always)]
    pub(crate) fn list(self, entity: Entity) -> Option<&'w List> {
        let at = self.store.entities.locate(entity)?;
        // SAFETY: `at` is a living entity's location. The record under a `side_type` is maybe and holds lists, and the
        // stand-in for an unknown relation has no columns.
        unsafe { Some(self.record.values.cell(self.record.find(at, true)?, at.row).as_ref()) }
    }

    /// The other end of an entity's first link.
    #[inline(always)]
    pub(crate) fn first(self, entity: Entity) -> Option<Entity> {
        self.list(entity)?.first
    }

    /// The other ends of all of an entity's links.
    #[inline(always)]
    pub(crate) fn all(self, entity: Entity) -> Linked<'w> {
        let Role::Links(relation, _) = self.record.role else { return Linked::none() };
        let lists = self.store.relations[relation].lists(self.side);
        self.list(entity).map_or(Linked::none(), |list| lists.others(list))
    }
}

impl Store {
    /// An entity's list on one side, or `None` if it has no links there or is dead.
    #[inline(always)]
    pub(crate) fn list(&self, relation: RelationId, side: Side, entity: Entity) -> Option<&List> {
        let relation = &self.relations[relation];
        if relation.rules.mapped {
            return relation.topology.heads[side as usize].get(&entity);
        }
        let (record, at) = (&self.records[relation.column(side)], self.entities.locate(entity)?);
        // SAFETY: `at` is a living entity's location, and the columns of a relation that is not mapped hold lists.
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

    /// Each relation and side on which an entity has links. The order depends on registration, so it must not affect
    /// anything that users can see.
    #[inline]
    pub(crate) fn sides(&self, entity: Entity) -> impl Iterator<Item = (RelationId, Side)> {
        self.typed_sides(entity).chain(self.mapped_sides(entity))
    }

    /// `sides`, for the relations of Rust types only.
    #[inline]
    pub(crate) fn typed_sides(&self, entity: Entity) -> impl Iterator<Item = (RelationId, Side)> {
        self.maybes(entity, true).filter_map(|component| match self.records[component].role {
            Role::Links(relation, side) => Some((relation, side)),
            _ => None,
        })
    }

    /// `sides`, for mapped relations only.
    #[inline]
    pub(crate) fn mapped_sides(&self, entity: Entity) -> impl Iterator<Item = (RelationId, Side)> {
        let on = |side| {
            let relations = self.relations.memberships.mapped(side, entity);
            relations.map(move |relation| (self.relations.by_entity[&relation], side))
        };
        on(Side::Out).chain(on(Side::In))
    }

    /// Whether any entity has a link in a mapped relation.
    #[inline(always)]
    pub(crate) fn has_mapped_links(&self) -> bool {
        self.relations.memberships.has_mapped_lists()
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

    /// Every entity that has links on one side, including those that stand for types.
    pub(super) fn owners(&self, relation: RelationId, side: Side) -> impl Iterator<Item = Entity> {
        let record = &self.relations[relation];
        self.all_holders(record.column(side)).chain(record.topology.owners(side))
    }
}
