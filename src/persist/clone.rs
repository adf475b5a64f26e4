//! Copies of entities: one, or a tree.
//!
//! Every value is cloned before the world is touched, and every copy is complete before a hook runs. A copy joins its
//! original's table, which has a column for each of its values and links, so no table is made and no row moves.

#![allow(unsafe_code)]

use super::not_clone;
use crate::base::commit::Commit;
use crate::base::error::{Error, Result, error};
use crate::base::ids::{ComponentId, RelationId};
use crate::base::{handle::Entity, hash::Map};
use crate::entity::Entities;
use crate::hook::registry::{Due, HookId, Moment};
use crate::links::Contents;
use crate::links::payload::ClonedLink;
use crate::store::Store;
use crate::store::record::{Role, Side};
use crate::world::World;
use alloc::{vec, vec::Vec};

/// A link of a copy that is still to be made.
struct Pending {
    relation: RelationId,
    source: Entity,
    target: Entity,
    value: ClonedLink,
}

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
    /// let [ship, turret] = [(); 2].map(|()| world.spawn(()));
    /// world.relate(turret, ChildOf, ship)?;
    ///
    /// let copy = world.clone_tree(ship)?;
    /// assert_eq!(world.children(copy).len(), 1);
    /// assert!(world.children(ship).eq([turret]));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    pub fn clone_tree(&mut self, root: Entity) -> Result<Entity> {
        self.expect_original(root)?;
        let entities = &self.contents.store.entities;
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
        let first = self.contents.store.entities.upcoming(0);
        let links = self.clone_links(originals, redirect)?;
        let (copies, commit) = clone_rows(&mut self.contents.store, originals)?;
        for Pending { relation, source, target, value } in links {
            value(&mut self.contents, relation, source, target);
        }
        originals.iter().for_each(|&original| order_sources(&mut self.contents, original, redirect));
        commit.end();

        if !self.hooks.is_empty() {
            let lists: Vec<_> = copies.into_iter().map(|copy| self.list_hooks(copy)).collect();
            let committed = self.in_progress.changes;
            lists.into_iter().for_each(|calls| self.announce(calls, committed));
        }
        Ok(first)
    }

    fn clone_links(&self, originals: &[Entity], redirect: &Map<Entity, Entity>) -> Result<Vec<Pending>> {
        let (contents, mut links) = (&self.contents, Vec::new());
        for (position, &original) in originals.iter().enumerate() {
            let source = contents.store.entities.upcoming(position as u64);
            for relation in relations(contents, original, Side::Out) {
                let name = contents.face(relation);
                for (link, target) in contents.ring(relation, Side::Out, original) {
                    if self.in_progress.is_dying(target) && !redirect.contains_key(&target) {
                        return Err(error!(
                            InProgress,
                            "entity {original} cannot be cloned while {target}, its target in `{name}`, is being despawned"
                        ));
                    }
                    let value = contents.relations[relation].payload.clone_link(link);
                    let value = value.ok_or_else(|| not_clone(original, name))?;
                    links.push(Pending { relation, source, target: *redirect.get(&target).unwrap_or(&target), value });
                }
            }
        }
        Ok(links)
    }

    fn list_hooks(&mut self, copy: Entity) -> Vec<Due> {
        let (mut calls, contents) = (self.hooks.new_list(), &self.contents);
        values(&contents.store, copy).for_each(|component| self.list_arrival(&mut calls, copy, component, true));
        for relation in relations(contents, copy, Side::Out) {
            for (_, target) in contents.ring(relation, Side::Out, copy) {
                self.hooks.list(&mut calls, contents.subject(relation, copy, target), Moment::Add, HookId::NONE);
            }
        }
        calls
    }
}

fn relations(contents: &Contents, entity: Entity, side: Side) -> impl Iterator<Item = RelationId> {
    contents.sides(entity).filter(move |&(_, found)| found == side).map(|(relation, _)| relation)
}

/// The components that an entity has values of, apart from its lists of links.
fn values(store: &Store, entity: Entity) -> impl Iterator<Item = ComponentId> {
    let is_value = |component| !matches!(store.registry[component].role, Role::Links(..));
    store
        .signature_of(entity)
        .iter()
        .copied()
        .filter(move |&component| is_value(component) && store.has(entity, component))
}

/// Spawns a copy of each living, ordinary entity, without links, and returns the copies. The caller ends the commit.
fn clone_rows(store: &mut Store, originals: &[Entity]) -> Result<(Vec<Entity>, Commit)> {
    let mut staged = core::mem::take(&mut store.staged);
    let mut rows = Vec::with_capacity(originals.len());
    for &original in originals {
        let (at, mut count) = (store.entities.locate_ordinary(original).ok_or_else(|| Error::dead(original))?, 0);
        for component in values(store, original) {
            let record = &store.registry[component];
            let clone = record.descriptor.clone.ok_or_else(|| not_clone(original, record))?;
            // SAFETY: the entity has a value in this column, and `clone` is for its type.
            unsafe {
                let value = record.values.erased_cell(record.column_in(at.table), at.row);
                staged.push(component, &record.descriptor, |cell| clone(value, cell, 1));
            }
            count += 1;
        }
        rows.push((at, count));
    }
    // A table that cannot grow panics here, while nothing has changed.
    let mut added = Map::<_, usize>::default();
    for (at, _) in &rows {
        store.make_room(
            at.table,
            if rows.len() > 1 { *added.entry(at.table).and_modify(|n| *n += 1).or_insert(1) } else { 1 },
        );
    }
    let commit = Commit::begin();
    store.clock.0 += 1;
    let mut copies = Vec::with_capacity(originals.len());
    for (at, _) in &mut rows {
        let copy;
        (copy, *at) = store.push_row(at.table, Entities::allocate);
        copies.push(copy);
    }
    // SAFETY: each new row is in its original's table, so it has a vacant cell for each value that was staged from that.
    unsafe { store.unstage_each(staged, rows.into_iter().flat_map(|(at, count)| core::iter::repeat_n(at, count))) };
    Ok((copies, commit))
}

/// Puts the sources of an original's copy in the order of the original's own.
fn order_sources(contents: &mut Contents, original: Entity, copies: &Map<Entity, Entity>) {
    let Some(&target) = copies.get(&original) else { return };
    let mut order = Vec::new();
    for relation in relations(contents, target, Side::In) {
        if contents.ring(relation, Side::In, target).len() > 1 {
            let sources = contents.ring(relation, Side::In, original).filter_map(|(_, source)| copies.get(&source));
            order.extend(sources.filter_map(|&source| Some((relation, contents.find_link(relation, source, target)?))));
        }
    }
    order.into_iter().for_each(|(relation, link)| contents.reorder(relation, link, target, usize::MAX));
}
