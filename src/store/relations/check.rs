//! The relations' part of `World::check`: both ends list each link, and no list, block or value is lost or stray.

use super::lists::List;
use crate::base::error::{Result, ensure};
use crate::base::{handle::Entity, hash::Set, ids::RelationId};
use crate::store::Store;
use crate::store::record::{Role, Side};
use alloc::vec;
use core::mem;

impl Store {
    pub(in crate::store) fn check_links(&self) -> Result<()> {
        let living = self.relations.by_entity.len();
        ensure!(living + self.relations.free.len() == self.relations.records.len(), "a relation is lost");
        self.check_memberships()?;
        for (&entity, &relation) in &self.relations.by_entity {
            let (record, name) = (&self.relations[relation], self.source_record(relation));
            ensure!(name.entity == Some(entity), "entity {entity} finds another's relation");
            let links = self.check_side(relation, Side::Out)?;
            ensure!(links == self.check_side(relation, Side::In)?, "the two ends of a `{name}` link disagree");
            ensure!(links.len() == record.len(), "`{name}` miscounts its links");
            ensure!(!record.rules.acyclic || !self.has_cycle(relation), "`{name}` has a cycle");
            self.check_values(relation)?;
        }
        Ok(())
    }

    fn check_memberships(&self) -> Result<()> {
        let (relations, memberships) = (&self.relations, &self.relations.memberships);
        for side in [Side::Out, Side::In] {
            let mut expected = Set::default();
            for (&entity, &relation) in &relations.by_entity {
                for owner in relations[relation].topology.owners(side) {
                    expected.insert((owner, entity));
                }
            }
            for owner in memberships.owners(side) {
                for entity in memberships.mapped(side, owner) {
                    ensure!(expected.remove(&(owner, entity)), "a membership is wrong");
                }
                let cleaned_up = owner.is_type() || self.records.needs_cleanup(owner);
                ensure!(self.entities.locate(owner).is_some() && cleaned_up, "the links of {owner} can outlive it");
            }
            ensure!(expected.is_empty(), "a membership is wrong");
        }
        Ok(())
    }

    /// Checks one side's lists, and returns the source and the target of each link in them.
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
                side == Side::In || !record.rules.exclusive || list.capacity == 1,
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
            cells +=
                long.map_or(if list.capacity > 1 { list.capacity as usize } else { 0 }, |long| long.capacity as usize);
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
        let (record, name) = (&self.relations[relation], self.source_record(relation));
        let (mut seen, mut distinct) = (vec![], 0);
        for source in self.owners(relation, Side::Out) {
            let Some(list) = self.list(relation, Side::Out, source) else { continue };
            for (handle, _) in record.lists(Side::Out).ends(list) {
                if record.pool.contains(handle) {
                    seen.resize(seen.len().max(handle.index() + 1), false);
                    distinct += usize::from(!mem::replace(&mut seen[handle.index()], true));
                }
            }
        }
        let expected = if record.is_valued() { record.len() } else { 0 };
        ensure!(distinct == expected && record.pool.count() == expected, "a value of `{name}` is lost");
        Ok(())
    }
}
