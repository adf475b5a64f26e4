//! Finds cycles, so that an acyclic relation never has one. No search recurses, so depth is no limit.

use super::iter::Linked;
use crate::base::hash::{Map, Set};
use crate::base::{handle::Entity, ids::RelationId};
use crate::store::{Store, record::Side};
use alloc::{vec, vec::Vec};

/// The cycle check follows a chain of single targets this far before it starts a search, which allocates.
const SHALLOW: usize = 32;

impl Store {
    /// Whether the relation has a cycle. This is Kahn's algorithm: it removes entities that have no targets left, until
    /// only cycles, and the entities that lead into them, remain.
    pub(crate) fn has_cycle(&self, relation: RelationId) -> bool {
        let count = |source| (source, self.linked(relation, Side::Out, source).len());
        let mut targets_left: Map<_, _> = self.owners(relation, Side::Out).map(count).collect();
        let mut removable: Vec<_> =
            self.owners(relation, Side::In).filter(|target| !targets_left.contains_key(target)).collect();
        while let Some(target) = removable.pop() {
            for source in self.linked(relation, Side::In, target) {
                let left = targets_left.entry(source).and_modify(|left| *left -= 1).or_default();
                removable.extend((*left == 0).then_some(source));
            }
        }
        targets_left.values().any(|&left| left > 0)
    }

    /// Whether a link from `source` to `target` would form a cycle. The relation must not have one already.
    #[inline]
    pub(crate) fn closes_cycle(&self, relation: RelationId, source: Entity, target: Entity) -> bool {
        source == target || (self.list(relation, Side::In, source).is_some() && self.reaches(relation, target, source))
    }

    /// Whether following targets leads from `from` to `goal`. It searches from both ends in turn, and so takes only as
    /// long as the smaller search.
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
            let (stack, seen) = (vec![self.linked(relation, side, start)], Set::default());
            Search { store: self, relation, side, stack, seen }
        };
        let mut both = search(Side::Out, from).zip(search(Side::In, goal));
        both.any(|(above, below)| above == goal || below == from)
    }
}

/// A depth-first search along one side of a relation. Each step follows one link, and yields the entity at its far end.
struct Search<'w> {
    store: &'w Store,
    relation: RelationId,
    side: Side,
    stack: Vec<Linked<'w>>,
    seen: Set<Entity>,
}

impl Iterator for Search<'_> {
    type Item = Entity;

    fn next(&mut self) -> Option<Entity> {
        let links = self.stack.last_mut()?;
        let entity = links.next()?;
        if links.len() == 0 {
            self.stack.pop();
        }
        // In a tree no entity is reached twice, so an exclusive relation needs no `seen` set.
        let further = self.store.linked(self.relation, self.side, entity);
        if further.len() > 0 && (self.store.relations[self.relation].rules.exclusive || self.seen.insert(entity)) {
            self.stack.push(further);
        }
        Some(entity)
    }
}
