//! Verifies the invariants of the relations.

use super::lists::List;
use crate::base::error::{Result, ensure};
use crate::base::{handle::Entity, hash::Map, hash::Set, ids::RelationId};
use crate::store::Store;
use crate::store::record::{Role, Side};
use alloc::vec::Vec;

impl Store {
    pub(in crate::store) fn check_links(&self) -> Result<()> {
        let living = self.relations.by_entity.len();
        ensure!(living + self.relations.free.len() == self.relations.records.len(), "a relation is lost");
        self.check_memberships()?;
        self.relations.by_entity.iter().try_for_each(|(&entity, &relation)| {
            let (record, name) = (&self.relations[relation], self.source_record(relation));
            ensure!(name.entity == Some(entity), "entity {entity} finds another's relation");
            let links = self.check_side(relation, Side::Out)?;
            ensure!(links == self.check_side(relation, Side::In)?, "the two ends of a `{name}` link disagree");
            ensure!(links.len() == record.len(), "`{name}` miscounts its links");
            ensure!(!record.rules.acyclic || !self.has_loop(relation), "`{name}` has a loop");
            self.check_values(relation)
        })
    }

    fn check_memberships(&self) -> Result<()> {
        let (relations, memberships) = (&self.relations, &self.relations.memberships);
        for side in [Side::Out, Side::In] {
            let owners = |(&entity, &relation): (&Entity, &RelationId)| {
                relations[relation].topology.owners(side).map(move |owner| (owner, entity))
            };
            let expected: Set<_> = relations.by_entity.iter().flat_map(owners).collect();
            let of = |owner| memberships.mapped(side, owner).map(move |relation| (owner, relation));
            let listed: Vec<_> = memberships.owners(side).flat_map(of).collect();
            ensure!(listed.len() == expected.len() && Set::from_iter(listed) == expected, "a membership is wrong");
            for owner in memberships.owners(side) {
                let cleaned_up = owner.is_type() || self.records.needs_cleanup(owner);
                ensure!(self.entities.locate(owner).is_some() && cleaned_up, "the links of {owner} can outlive it");
            }
        }
        Ok(())
    }

    /// Every entity that has links on one side, those that stand for types included.
    fn owners(&self, relation: RelationId, side: Side) -> impl Iterator<Item = Entity> {
        let record = &self.relations[relation];
        self.all_holders(record.column(side)).chain(record.topology.owners(side))
    }

    /// Returns the source and the target of each link that the side lists.
    fn check_side(&self, relation: RelationId, side: Side) -> Result<Set<(Entity, Entity)>> {
        let (record, name) = (&self.relations[relation], self.source_record(relation));
        let role = &self.records[record.column(side)].role;
        ensure!(matches!(*role, Role::Links(r, s) if (r, s) == (relation, side)), "`{name}` has another's column");
        let (lists, mut links) = (record.lists(side), Set::default());
        let (mut owners, mut cells, mut indexed, mut longs) = (0, 0, 0, 0);
        for owner in self.owners(relation, side) {
            let list = self.list(relation, side, owner).unwrap_or(&List::EMPTY);
            let (ends, long) = (lists.others(list), list.is_long().then(|| lists.longs[list.at as usize]));
            let headed = list.first.is_some() && ends.first_from(0) == list.first.map(|first| (0, first));
            ensure!(
                headed && ends.len() == ends.clone().fold(0, |n, _| n + 1),
                "the `{name}` list of {owner} is broken"
            );
            ensure!(
                side == Side::In || !record.rules.exclusive || list.room == 1,
                "{owner} has several `{name}` targets"
            );
            let has_index = long.is_some_and(|long| long.indexed);
            ensure!(has_index || long.is_none() || side == Side::In, "the `{name}` targets of {owner} have no index");
            for other in ends.clone() {
                ensure!(links.insert(side.ends(owner, other)), "{owner} lists a `{name}` link twice");
                let found = |position| ends.first_from(position) == Some((position, other));
                ensure!(
                    !has_index || lists.position(owner, list, other).is_some_and(found),
                    "a `{name}` link is hidden"
                );
            }
            owners += 1;
            longs += usize::from(long.is_some());
            indexed += if has_index { ends.len() } else { 0 };
            cells += long.map_or(if list.room > 1 { list.room as usize } else { 0 }, |long| long.room as usize);
        }
        let mapped = record.topology.heads[side as usize].len();
        ensure!(mapped == if record.rules.mapped { owners } else { 0 }, "`{name}` has a stray list");
        ensure!(indexed == lists.index.len(), "the index of `{name}` has stale links");
        ensure!(
            cells == lists.cells_in_use() && longs + lists.free_longs.len() == lists.longs.len(),
            "`{name}` has lost a block"
        );
        Ok(links)
    }

    fn check_values(&self, relation: RelationId) -> Result<()> {
        let record = &self.relations[relation];
        let lists = self.owners(relation, Side::Out).filter_map(|source| self.list(relation, Side::Out, source));
        let links = lists.flat_map(|list| record.lists(Side::Out).ends(list));
        let handles: Set<_> = links.map(|(handle, _)| handle).filter(|&handle| record.pool.contains(handle)).collect();
        let expected = if record.is_valued() { record.len() } else { 0 };
        ensure!(
            handles.len() == expected && record.pool.count() == expected,
            "a value of `{}` is lost",
            self.source_record(relation)
        );
        Ok(())
    }

    /// Peels off entities without targets until none are left, or only loops and what leads into them.
    pub(crate) fn has_loop(&self, relation: RelationId) -> bool {
        let count = |source| (source, self.linked(relation, Side::Out, source).len());
        let mut targets_left: Map<_, _> = self.owners(relation, Side::Out).map(count).collect();
        let mut peeled: Vec<_> =
            self.owners(relation, Side::In).filter(|target| !targets_left.contains_key(target)).collect();
        while let Some(target) = peeled.pop() {
            for source in self.linked(relation, Side::In, target) {
                let left = targets_left.entry(source).and_modify(|left| *left -= 1).or_default();
                peeled.extend((*left == 0).then_some(source));
            }
        }
        targets_left.values().any(|&left| left > 0)
    }
}
