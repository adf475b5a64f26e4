//! The links of *mapped* relations: entities that serve as relations at run time.
//!
//! There can be as many of those as there are entities, so they have no columns: even one bit for each in every row
//! would take quadratic memory. Their list headers are in hash maps instead. `Relations::memberships` lists the mapped
//! relations in which each entity has links, and every such entity is marked as needing cleanup, so that its despawn
//! looks there.

use super::lists::{LISTED, List};
use super::{Topology, iter::Linked};
use crate::base::commit::Commit;
use crate::base::handle::Entity;
use crate::base::ids::{Handle, RelationId};
use crate::store::{Store, record::Side};
use alloc::vec::Vec;

impl Topology {
    /// Adds a link to an entity's list, and returns whether the list was empty.
    fn add(&mut self, side: Side, owner: Entity, other: Entity) -> bool {
        self.version.invalidate();
        let list = self.heads[side as usize].entry(owner).or_insert(List::EMPTY);
        let was_empty = list.first.is_none();
        self.lists[side as usize].push(owner, list, other, Handle::default());
        was_empty
    }

    /// Removes a link from an entity's list, and returns whether the list is now empty.
    fn remove(&mut self, side: Side, owner: Entity, other: Entity) -> bool {
        self.version.invalidate();
        let list = self.heads[side as usize].get_mut(&owner).expect(LISTED);
        self.lists[side as usize].remove(owner, list, other);
        list.first.is_none() && self.heads[side as usize].remove(&owner).is_some()
    }

    /// Whether any entity has a list in a map.
    #[inline(always)]
    pub(in crate::store) fn has_mapped_lists(&self) -> bool {
        !self.heads.iter().all(|heads| heads.is_empty())
    }

    #[inline]
    pub(super) fn mapped(&self, side: Side, owner: Entity) -> Linked<'_> {
        self.heads[side as usize].get(&owner).map_or(Linked::none(), |list| self.lists[side as usize].others(list))
    }

    pub(super) fn reorder_mapped(&mut self, target: Entity, source: Entity, position: usize) {
        self.version.invalidate();
        let list = self.heads[Side::In as usize].get_mut(&target).expect(LISTED);
        self.lists[Side::In as usize].reorder(target, list, source, position);
    }

    /// The entities that have a list in a map, in no particular order.
    pub(in crate::store) fn owners(&self, side: Side) -> impl Iterator<Item = Entity> {
        self.heads[side as usize].keys().copied()
    }

    /// Rebuilds the mapped lists, to free the memory that broken links have left unused.
    pub(super) fn compact_mapped(&mut self) {
        self.version.invalidate();
        let old = core::mem::replace(&mut self.lists, Topology::new(false).lists);
        for ((heads, lists), old) in self.heads.iter_mut().zip(&mut self.lists).zip(&old) {
            for (&owner, list) in heads.iter_mut() {
                let head = *list;
                *list = lists.with_capacity(old.others(&head).len(), false, false);
                old.others(&head).for_each(|other| lists.push(owner, list, other, Handle::default()));
            }
            heads.shrink_to_fit();
            lists.shrink_to_fit();
        }
    }
}

impl Store {
    /// Links two entities, which must be alive, and returns false if they were linked already.
    pub(super) fn connect_mapped(&mut self, relation: RelationId, source: Entity, target: Entity) -> bool {
        if self.is_linked(relation, source, target) {
            return false;
        }
        let (entity, commit) = (self.relation_entity(relation), Commit::begin());
        for (side, owner, other) in [(Side::Out, source, target), (Side::In, target, source)] {
            if self.relations[relation].topology.add(side, owner, other) {
                self.relations.memberships.add(side, owner, entity);
                self.records.mark_for_cleanup(owner);
            }
        }
        self.relations[relation].topology.len += 1;
        commit.end();
        true
    }

    /// Breaks a link, which must exist.
    pub(super) fn unlink_mapped(&mut self, relation: RelationId, source: Entity, target: Entity) {
        let (entity, commit) = (self.relation_entity(relation), Commit::begin());
        for (side, owner, other) in [(Side::Out, source, target), (Side::In, target, source)] {
            if self.relations[relation].topology.remove(side, owner, other) {
                self.relations.memberships.remove(side, owner, entity);
            }
        }
        self.relations[relation].topology.len -= 1;
        commit.end();
    }

    /// Breaks an entity's links on one side of every mapped relation.
    pub(in crate::store) fn unlink_all_mapped(&mut self, entity: Entity, side: Side) {
        while let Some(relation) = self.relations.memberships.mapped(side, entity).next_back() {
            let relation = self.relations.by_entity[&relation];
            while let Some(other) = self.linked(relation, side, entity).next_back() {
                let (source, target) = side.ends(entity, other);
                self.unlink_mapped(relation, source, target);
            }
        }
    }

    /// If `entity` serves as a relation, deletes that relation and all its links. `entity` must be ordinary.
    pub(in crate::store) fn delete_relation(&mut self, entity: Entity) {
        let Some(relation) = self.relations.by_entity.remove(&entity) else { return };
        let commit = Commit::begin();
        let record = core::mem::replace(&mut self.relations[relation], super::RelationRecord::free());
        self.relations.free.push(relation);
        for side in [Side::Out, Side::In] {
            record.topology.owners(side).for_each(|owner| _ = self.relations.memberships.remove(side, owner, entity));
            self.release_record(record.column(side));
        }
        commit.end();
    }

    /// Fills `sources` with the ordinary entities that have an outgoing link in a mapped relation, in iteration order.
    pub(crate) fn list_mapped_sources(&self, relation: RelationId, sources: &mut Vec<Entity>) {
        sources.clear();
        sources.extend(self.relations[relation].topology.owners(Side::Out).filter(|source| !source.is_type()));
        sources.sort_unstable_by_key(|&source| self.entities.locate(source).map(|at| (at.table, at.row)));
    }
}
