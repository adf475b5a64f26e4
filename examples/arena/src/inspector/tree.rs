//! The `ChildOf` hierarchy, as a list of rows.

use std::collections::HashSet;
use transecs::{Disabled, Entity, Has, World};

pub struct Row {
    pub entity: Entity,
    pub depth: usize,
}

#[derive(Default)]
pub struct Tree {
    unfolded: HashSet<Entity>,
}

impl Tree {
    /// Every entity without a parent, each followed by its children if it is unfolded.
    pub fn rows(&self, world: &World) -> Vec<Row> {
        // A query sees disabled entities only if it names `Disabled`.
        let everyone = world.iter::<(Entity, Has<Disabled>)>().map(|(entity, _)| entity);
        let mut roots = Vec::from_iter(everyone.filter(|&entity| world.parent(entity).is_none()));
        // Parents come first, so that short-lived things do not push them about.
        roots.sort_by_cached_key(|&root| (world.children(root).len() == 0, root.index()));

        let mut pending = Vec::from_iter(roots.into_iter().rev().map(|entity| Row { entity, depth: 0 }));
        let mut rows = Vec::new();
        while let Some(row) = pending.pop() {
            if self.is_unfolded(row.entity) {
                pending.extend(world.children(row.entity).rev().map(|entity| Row { entity, depth: row.depth + 1 }));
            }
            rows.push(row);
        }
        rows
    }

    pub fn is_unfolded(&self, entity: Entity) -> bool {
        self.unfolded.contains(&entity)
    }

    pub fn toggle(&mut self, entity: Entity) {
        if !self.unfolded.remove(&entity) {
            self.unfolded.insert(entity);
        }
    }

    /// Unfolds whatever hides the entity.
    pub fn reveal(&mut self, world: &World, entity: Entity) {
        self.unfolded.extend(world.ancestors(entity));
    }

    pub fn forget_dead(&mut self, world: &World) {
        self.unfolded.retain(|&entity| world.contains(entity));
    }
}
