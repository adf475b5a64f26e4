//! What `clone_entity`, `clone_tree` and `instantiate` should do. The world says which handle each copy has, and the
//! model the rest.

use super::arrivals::Mapping;
use super::calls::Call;
use super::driver::State;
use super::model::{Kind, Rel, Row, RuntimeId, with_required};
use transecs::{Entity, World};

impl Call {
    /// For a call that copies: its root, and the relations whose sources come along.
    fn copies(&self) -> Option<(Entity, &'static [Rel])> {
        match *self {
            Call::CloneEntity(entity) => Some((entity, &[])),
            Call::CloneTree(root) => Some((root, &[Rel::ChildOf])),
            Call::Instantiate { template, .. } => Some((template, &[Rel::ChildOf, Rel::DiesWith])),
            _ => None,
        }
    }
}

impl State {
    /// The entities that the call copies, each before those that come with it.
    pub fn originals(&self, call: &Call) -> Vec<Entity> {
        call.copies().map_or(Vec::new(), |(root, rels)| self.model.family(root, rels))
    }

    /// The entities that the call's originals link to, or have as ids.
    pub fn targets_of_copies(&self, call: &Call) -> Vec<Entity> {
        let mut targets = Vec::new();
        for row in self.originals(call).iter().map(|original| &self.model.rows[original]) {
            targets.extend(row.targets.iter().flatten().map(|link| link.0));
            targets.extend(row.ids.keys().flat_map(|id| id.entities()));
        }
        targets
    }

    /// The rows that a call has made, if it is one that copies.
    pub fn copies(&self, world: &World, call: &Call) -> Option<Vec<(Entity, Row)>> {
        let (rels, originals) = (call.copies()?.1, self.originals(call));
        let copies = self.find_copies(world, call, &originals);
        let nothing = Mapping::new();
        let inside = if rels.is_empty() { &nothing } else { &copies };
        let follow = |old| *inside.get(&old).unwrap_or(&old);
        let copy = |original: &Entity| {
            let mut row = self.model.rows[original].without_transients();
            // No hook says when an outer call has taken a pair away.
            row.ids.retain(|&id, _| self.frames.len() == 1 || world.has_id(*original, id));
            let id = |id| match id {
                RuntimeId::Pair(relation, target) => RuntimeId::Pair(relation, follow(target)),
                tag => tag,
            };
            (copies[original], row.mapped(inside, follow, id))
        };
        let mut rows: Vec<_> = originals.iter().map(copy).collect();
        if let Call::Instantiate { overrides, number, .. } = *call {
            rows.iter_mut().for_each(|(_, row)| _ = row.values.remove(&Kind::Disabled));
            let root = &mut rows[0].1;
            rels.iter().for_each(|&rel| root.targets[rel as usize].clear());
            root.values.extend(overrides.kinds.iter().map(|&kind| (kind, number)));
            if overrides.kinds.contains(&Kind::Anchor) {
                with_required(&mut root.values);
            }
        }
        Some(rows)
    }

    /// Pairs each original with its copy, by walking down from both roots.
    fn find_copies(&self, world: &World, call: &Call, originals: &[Entity]) -> Mapping {
        let ((root, rels), mut new) = (call.copies().unwrap(), self.newcomers(world));
        new.extend(call.reserved());
        assert_eq!(new.len(), originals.len(), "how many copies there are");
        let above = |copy| rels.iter().flat_map(move |&rel| (self.types.rel(rel).targets)(world, copy));
        let top = new.iter().find(|&&copy| !above(copy).any(|target| new.contains(&target)));
        let mut copies = Mapping::from([(root, *top.expect("no copy is the root"))]);
        for original in originals {
            for &rel in rels {
                let sources = self.model.rows[original].sources[rel as usize].iter().filter(|&&it| it != root);
                let copy = *copies.get(original).expect("a copy lacks a source");
                copies.extend(sources.copied().zip((self.types.rel(rel).sources)(world, copy)));
            }
        }
        copies
    }
}
