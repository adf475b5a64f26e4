//! Copies of entities: one, or a tree.
//!
//! Every value is cloned before the world is touched, and every copy is complete before a hook runs. A copy joins its
//! original's table, so no table is made and no row moves.

use super::not_clone;
use crate::base::commit::Commit;
use crate::base::error::{Result, error};
use crate::base::ids::{ComponentId, RelationId};
use crate::base::{handle::Entity, hash::Map};
use crate::hook::in_progress::InProgress;
use crate::hook::registry::{Due, HookId, Moment};
use crate::store::record::Side;
use crate::store::{Store, erased::Owner, staged::Staged};
use crate::world::World;
use alloc::{vec, vec::Vec};

/// A link of a copy that is still to be made: its relation, its source and its target.
type Pending = (RelationId, Entity, Entity);

impl World {
    /// Spawns a copy of an entity: its components, run-time ids and links out. So it has the same parent, and no children.
    ///
    /// Once the copy is complete, its `on_add` and `on_relate` hooks run in the order in which they were registered, and
    /// then its `on_set` hooks. It is an error if a value is not `Clone`. After an error, or a panic in a `Clone`, the
    /// world is unchanged.
    pub fn clone_entity(&mut self, entity: Entity) -> Result<Entity> {
        self.expect_original(entity)?;
        self.clone_all(&[entity], &Map::default())
    }

    /// [`clone_entity`](World::clone_entity) for an entity and all its descendants. Returns the copy of the root.
    ///
    /// Links inside the tree lead to the copies, in the same order. Handles inside components are copied as they are.
    /// Hooks run once the whole tree is there, for one copy after another, each before its children.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// let mut world = World::new();
    /// let ship = world.spawn(());
    /// let turret = world.spawn_child(ship, ())?;
    ///
    /// let copy = world.clone_tree(ship)?;
    /// assert_eq!(world.children(copy).len(), 1);
    /// assert!(world.children(ship).eq([turret]));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    pub fn clone_tree(&mut self, root: Entity) -> Result<Entity> {
        self.expect_original(root)?;
        let entities = self.store.entities();
        let (mut originals, mut copies) = (vec![root], Map::from_iter([(root, entities.upcoming(0))]));
        for entity in self.descendants(root) {
            // An entity that stands for a type cannot be copied, and what is below it stays with it.
            if !entity.is_type() && self.parent(entity).is_some_and(|parent| copies.contains_key(&parent)) {
                copies.insert(entity, entities.upcoming(originals.len() as u64));
                originals.push(entity);
            }
        }
        self.clone_all(&originals, &copies)
    }

    fn expect_original(&mut self, entity: Entity) -> Result<()> {
        self.flush();
        self.expect_alive(entity)?;
        if entity.is_type() {
            return Err(error!(InvalidId, "entity {entity} stands for a Rust type, and cannot be cloned"));
        }
        Ok(())
    }

    /// The copies get the upcoming ids, in order. `redirect` names the copy of each target that links should follow.
    fn clone_all(&mut self, originals: &[Entity], redirect: &Map<Entity, Entity>) -> Result<Entity> {
        let first = self.store.entities().upcoming(0);
        let in_progress = &self.in_progress;
        let copies = self.store.staging(|store, staged| {
            let counts = clone_values(store, originals, staged)?;
            let links = clone_links(store, in_progress, (originals, redirect), staged)?;
            // A table that cannot grow panics here, while nothing has changed.
            store.make_room_beside(originals);
            let commit = Commit::begin();
            let copies = Vec::from_iter(counts.into_iter().map(|count| store.commit(staged, count, Owner::New)));
            for (relation, source, target) in links {
                store.commit_link(staged, relation, source, target);
            }
            originals.iter().for_each(|&original| order_sources(store, original, redirect));
            commit.end();
            Result::Ok(copies)
        })?;

        self.store.settle();
        if !self.hooks.is_empty() {
            let lists: Vec<_> = copies.into_iter().map(|copy| self.list_hooks(copy)).collect();
            let committed = self.in_progress.changes;
            lists.into_iter().for_each(|calls| self.announce(calls, committed));
        }
        Ok(first)
    }

    fn list_hooks(&mut self, copy: Entity) -> Vec<Due> {
        let (mut calls, store) = (self.hooks.new_list(), &self.store);
        values(store, copy).for_each(|component| self.list_arrival(&mut calls, copy, component, true));
        for relation in relations(store, copy, Side::Out) {
            for target in store.linked(relation, Side::Out, copy) {
                self.hooks.list(&mut calls, store.subject(relation, copy, target), Moment::Add, HookId::NONE);
            }
        }
        calls
    }
}

fn relations(store: &Store, entity: Entity, side: Side) -> impl Iterator<Item = RelationId> {
    store.sides(entity).filter(move |&(_, found)| found == side).map(|(relation, _)| relation)
}

/// The components that an entity has values of, apart from its lists of links.
fn values(store: &Store, entity: Entity) -> impl Iterator<Item = ComponentId> {
    store.components(entity).filter(|&component| store.registry()[component].is_nameable())
}

/// Stages clones of each entity's values, and returns how many each has.
fn clone_values(store: &Store, originals: &[Entity], staged: &mut Staged) -> Result<Vec<usize>> {
    let mut clone_row = |original| {
        let before = staged.len();
        match values(store, original).find(|&component| !store.stage_clone(staged, original, component)) {
            Some(component) => Err(not_clone(original, &store.registry()[component])),
            None => Ok(staged.len() - before),
        }
    };
    originals.iter().map(|&original| clone_row(original)).collect()
}

/// Stages clones of the values of each entity's links out, and returns those links as the copies will have them.
fn clone_links(
    store: &Store,
    in_progress: &InProgress,
    (originals, redirect): (&[Entity], &Map<Entity, Entity>),
    values: &mut Staged,
) -> Result<Vec<Pending>> {
    let mut links = Vec::new();
    for (position, &original) in originals.iter().enumerate() {
        let source = store.entities().upcoming(position as u64);
        for relation in relations(store, original, Side::Out) {
            let name = store.face(relation);
            for target in store.linked(relation, Side::Out, original) {
                if in_progress.is_dying(target) && !redirect.contains_key(&target) {
                    return Err(error!(
                        InProgress,
                        "entity {original} cannot be cloned while {target}, its target in `{name}`, is being despawned"
                    ));
                }
                if !store.stage_link_clone(values, relation, original, target) {
                    return Err(not_clone(original, name));
                }
                links.push((relation, source, *redirect.get(&target).unwrap_or(&target)));
            }
        }
    }
    Ok(links)
}

/// Puts the sources of an original's copy in the order of the original's own.
fn order_sources(store: &mut Store, original: Entity, copies: &Map<Entity, Entity>) {
    let Some(&target) = copies.get(&original) else { return };
    for relation in Vec::from_iter(relations(store, target, Side::In)) {
        let sources = store.linked(relation, Side::In, original).filter_map(|source| copies.get(&source).copied());
        store.arrange(relation, target, &Vec::from_iter(sources));
    }
}
