//! Verifies the invariants of the relations.

use super::Contents;
use super::relation::SCANNED;
use super::ring::List;
use crate::base::error::{Result, ensure};
use crate::base::{handle::Entity, hash::Map, hash::Set, ids::RelationId};
use crate::store::record::{Role, Side};
use alloc::vec::Vec;

impl Contents {
    pub(crate) fn check(&self) -> Result<()> {
        self.store.check()?;
        let living = self.relations.by_entity.len();
        ensure!(living + self.relations.free.len() == self.relations.records.len(), "a relation is lost");
        self.relations.by_entity.iter().try_for_each(|(&entity, &relation)| {
            ensure!(self.face(relation).entity == Some(entity), "entity {entity} finds another's relation");
            self.check_side(relation, Side::Out)?;
            self.check_side(relation, Side::In)?;
            self.check_topology(relation)
        })
    }

    /// Every entity that has links on one side, those that stand for types included, in table order.
    pub(crate) fn lists(&self, relation: RelationId, side: Side) -> impl Iterator<Item = (Entity, &List)> {
        let tables = &self.store.registry[self.relations[relation].column(side)].tables;
        let entities = tables.iter().flat_map(|&table| self.store.tables.rows(table));
        entities.filter_map(move |&entity| Some((entity, self.list(relation, side, entity)?)))
    }

    fn check_side(&self, relation: RelationId, side: Side) -> Result<()> {
        let (record, name) = (&self.relations[relation], self.face(relation));
        let role = &self.store.registry[record.column(side)].role;
        ensure!(matches!(*role, Role::Links(r, s) if (r, s) == (relation, side)), "`{name}` has another's column");
        let (nodes, opposite) = (&record.rings[side as usize].0, &record.rings[side.opposite() as usize].0);
        let mut seen: Set<_> = record.free.iter().copied().collect();
        ensure!(record.free.iter().all(|&link| !record.payload.contains(link)), "a free `{name}` link has a value");
        for (owner, list) in self.lists(relation, side) {
            let mut last = list.first;
            for (link, _) in self.ring(relation, side, owner) {
                let next = nodes[link.index()].next;
                ensure!(seen.insert(link) && record.payload.contains(link), "{owner} lists a stray `{name}` link");
                ensure!(nodes[next.index()].previous == link, "the `{name}` ring of {owner} is broken");
                ensure!(opposite[link.index()].other == owner, "{owner} lists another's `{name}` link");
                last = link;
            }
            let closed = list.len > 0 && nodes[last.index()].next == list.first;
            let headed = nodes[list.first.index()].other == list.first_other;
            ensure!(closed && headed, "the `{name}` list of {owner} disagrees with its ring");
        }
        ensure!(seen.len() == nodes.len() && nodes.len() == opposite.len(), "a `{name}` link is lost");
        Ok(())
    }

    fn check_topology(&self, relation: RelationId) -> Result<()> {
        let (record, name) = (&self.relations[relation], self.face(relation));
        let mut indexed = 0;
        for (source, list) in self.lists(relation, Side::Out) {
            ensure!(!record.exclusive || list.len == 1, "{source} has several `{name}` targets");
            for (link, target) in self.ring(relation, Side::Out, source) {
                ensure!(
                    self.find_link(relation, source, target) == Some(link),
                    "a `{name}` link of {source} is hidden"
                );
            }
            indexed += if list.len > SCANNED { list.len as usize } else { 0 };
        }
        ensure!(indexed == record.index.len(), "the index of `{name}` has stale links");
        ensure!(!record.acyclic || !self.has_loop(relation), "`{name}` has a loop");
        Ok(())
    }

    /// Peels off entities without targets until none are left, or only loops and what leads into them.
    pub(crate) fn has_loop(&self, relation: RelationId) -> bool {
        let mut targets_left: Map<_, _> = self.lists(relation, Side::Out).map(|(e, list)| (e, list.len)).collect();
        let targets = self.lists(relation, Side::In).map(|(target, _)| target);
        let mut peeled: Vec<_> = targets.filter(|target| !targets_left.contains_key(target)).collect();
        while let Some(target) = peeled.pop() {
            for (_, source) in self.ring(relation, Side::In, target) {
                let left = targets_left.entry(source).and_modify(|left| *left -= 1).or_default();
                peeled.extend((*left == 0).then_some(source));
            }
        }
        targets_left.values().any(|&left| left > 0)
    }
}
