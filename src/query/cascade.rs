//! Visits a view's rows with ancestors first: all of them, or those below some roots.

#![allow(unsafe_code)]

use super::data::QueryData;
use super::filters::QueryFilter;
use super::trail::Trail;
use super::view::View;
use crate::base::handle::Entity;
use crate::base::word::{WORD, Word, bit};
use crate::component::traits::Relation;
use crate::entity::Entities;
use crate::links::walk::expect_hierarchy;
use crate::store::record::Side;
use crate::store::relations::find::SideOf;
use alloc::vec::Vec;

/// A set of living entities.
#[derive(Default)]
struct Marks {
    words: Vec<Word>,
    /// The bit of the first entity that stands for a type. The ordinary ones come before it.
    types: usize,
}

impl Marks {
    fn clear(&mut self, entities: &Entities) {
        self.types = entities.slots.len();
        self.words.clear();
        self.words.resize((self.types + entities.types.len()).div_ceil(WORD), 0);
    }

    #[inline(always)]
    fn position(&self, entity: Entity) -> usize {
        (entity.index().checked_sub(Entity::FIRST_TYPE))
            .map_or(entity.index() as usize, |nth| self.types + nth as usize)
    }

    #[inline(always)]
    fn contains(&self, entity: Entity) -> bool {
        let position = self.position(entity);
        self.words[position / WORD] & bit(position) != 0
    }

    /// Says whether it is new.
    #[inline(always)]
    fn insert(&mut self, entity: Entity) -> bool {
        let position = self.position(entity);
        let word = &mut self.words[position / WORD];
        core::mem::replace(word, *word | bit(position)) & bit(position) == 0
    }
}

/// An entity of the subtrees that `cascade_from` goes through.
#[derive(Clone, Copy)]
struct Node {
    entity: Entity,
    /// Where its parent is among the nodes, or `TOP` if that is none of them; or `DONE` once it has had its turn.
    parent: u32,
    /// The nearest ancestor that matches. After its turn, the one that its children are given.
    above: Option<Entity>,
}

const TOP: u32 = u32::MAX;
const DONE: u32 = u32::MAX - 1;

/// Memory that a query keeps between cascades.
#[derive(Default)]
pub(super) struct Cascades {
    marks: Marks,
    /// Entities that wait for their ancestors, each with its parent.
    path: Vec<(Entity, Option<Entity>)>,
    nodes: Vec<Node>,
    /// The positions of nodes that wait for their ancestors.
    waiting: Vec<usize>,
    trail: Trail,
}

impl Cascades {
    /// Lists the living roots and their descendants, each once. Only a root can come before its parent.
    ///
    /// It goes level by level, so that no step waits for the cache misses of the one before.
    fn list_subtrees(&mut self, entities: &Entities, children: SideOf<'_>, roots: impl Iterator<Item = Entity>) {
        let Cascades { marks, nodes, .. } = self;
        marks.clear(entities);
        nodes.clear();
        roots.for_each(|entity| nodes.push(Node { entity, parent: TOP, above: None }));
        nodes.retain(|root| entities.locate(root.entity).is_some() && marks.insert(root.entity));
        nodes.sort_unstable_by_key(|root| root.entity.index());
        let (roots, mut next) = (nodes.len(), 0);
        while let Some(&Node { entity, .. }) = nodes.get(next) {
            for child in children.all(entity) {
                if marks.contains(child) {
                    let root = nodes[..roots].partition_point(|root| root.entity.index() < child.index());
                    nodes[root].parent = next as u32;
                } else {
                    nodes.push(Node { entity: child, parent: next as u32, above: None });
                }
            }
            next += 1;
        }
    }
}

impl<D: QueryData, F: QueryFilter> View<'_, D, F> {
    /// Calls `each` once for every matching row, ancestors first, with the parent's item if the parent matches too.
    ///
    /// A row whose parent does not match gets `None`, as a root does, even if a further ancestor matches.
    ///
    /// `R` must be exclusive and acyclic, like [`ChildOf`](crate::ChildOf).
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// #[derive(Component)]
    /// struct Depth(u32);
    ///
    /// let mut world = World::new();
    /// let [leaf, branch, root] = [0; 3].map(|_| world.spawn(Depth(0)));
    /// world.relate(leaf, ChildOf, branch)?;
    /// world.relate(branch, ChildOf, root)?;
    ///
    /// Query::<&mut Depth>::new().view_mut(&mut world).cascade::<ChildOf>(|parent, depth| {
    ///     depth.0 = parent.map_or(0, |parent| parent.0 + 1);
    /// });
    /// assert_eq!(world.get::<Depth>(leaf)?.0, 2);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    pub fn cascade<R: Relation>(&mut self, mut each: impl FnMut(Option<D::Read<'_>>, D::Item<'_>)) {
        expect_hierarchy::<R>();
        let (parents, mut rooms) = (self.store.side_of::<R>(Side::Out), self.scratch.take());
        let Cascades { marks, path, .. } = &mut rooms.cascades;
        marks.clear(self.store.entities());

        // Rows are taken in table order. Before each, its ancestors that have not been visited are, from the top down.
        // So a hierarchy that was spawned top down is walked in memory order.
        // SAFETY: no item outlives its call, so none is alive while ticks are read.
        let mut rows = unsafe { self.walk_with_entities() };
        while let Some(((entities, _), row)) = rows.next() {
            // SAFETY: the row exists.
            let mut next = Some(unsafe { entities.cell(row).read() });
            while let Some(entity) = next.filter(|&entity| marks.insert(entity)) {
                next = parents.first(entity);
                path.push((entity, next));
            }
            while let Some((entity, parent)) = path.pop() {
                self.visit(entity, parent, &mut each);
            }
        }
        self.scratch.put_back(rooms);
    }

    /// Calls `each` once for every matching row among `roots` and their descendants, ancestors first. It is given the
    /// item of the nearest ancestor that matches, whether or not that is visited.
    ///
    /// Roots may repeat, be dead, or lie below each other. It costs little more than the subtrees, so this is how to
    /// update only what has changed. `R` must be exclusive and acyclic.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// #[derive(Component)]
    /// struct Height { local: f32, global: f32 }
    ///
    /// let mut world = World::new();
    /// let table = world.spawn(Height { local: 1.0, global: 1.0 });
    /// let tray = world.spawn_child(table, Height { local: 0.25, global: 0.0 })?;
    /// let cup = world.spawn_child(tray, Height { local: 0.5, global: 0.0 })?;
    ///
    /// Query::<&mut Height>::new().view_mut(&mut world).cascade_from::<ChildOf>([tray], |parent, height| {
    ///     height.global = height.local + parent.map_or(0.0, |parent| parent.global);
    /// });
    /// assert_eq!(world.get::<Height>(cup)?.global, 1.75);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    pub fn cascade_from<R: Relation>(
        &mut self,
        roots: impl IntoIterator<Item = Entity>,
        mut each: impl FnMut(Option<D::Read<'_>>, D::Item<'_>),
    ) {
        expect_hierarchy::<R>();
        let [parents, children] = [Side::Out, Side::In].map(|side| self.store.side_of::<R>(side));
        let (slots, mut rooms) = (self.entities, self.scratch.take());
        rooms.cascades.list_subtrees(self.store.entities(), children, roots.into_iter());
        let Cascades { nodes, waiting, trail, .. } = &mut rooms.cascades;

        let mut renewed = false;
        for top in nodes.iter_mut().filter(|node| node.parent == TOP) {
            top.above = parents.first(top.entity);
            if let Some(parent) = top.above.filter(|&parent| !self.contains(parent)) {
                if !core::mem::replace(&mut renewed, true) {
                    trail.renew(slots.len());
                }
                let nearest = trail.nearest((top.entity, parent), |it| parents.first(it), |it| self.contains(it));
                top.above = nearest.map(|index| Entity::new(index, slots[index as usize].generation));
            }
        }
        for first in 0..nodes.len() {
            let mut position = first;
            while nodes[position].parent != DONE {
                let parent = nodes.get(nodes[position].parent as usize).copied();
                if parent.is_some_and(|parent| parent.parent != DONE) {
                    waiting.push(position);
                    position = nodes[position].parent as usize;
                    continue;
                }
                let node = &mut nodes[position];
                let above = parent.map_or(node.above, |parent| parent.above);
                node.above = if self.visit(node.entity, above, &mut each) { Some(node.entity) } else { above };
                node.parent = DONE;
                position = waiting.pop().unwrap_or(position);
            }
        }
        self.scratch.put_back(rooms);
    }

    /// Calls `each` if the entity matches, with the item of `above` if that does. Says whether it has.
    #[inline(always)]
    fn visit(
        &mut self,
        entity: Entity,
        above: Option<Entity>,
        each: &mut impl FnMut(Option<D::Read<'_>>, D::Item<'_>),
    ) -> bool {
        assert!(Some(entity) != above);
        let Some(found) = self.find(entity) else { return false };
        let above = above.and_then(|above| self.find(above));
        // SAFETY: different entities have different rows, and neither item outlives the call.
        unsafe { each(above.map(|above| self.read(above)), self.item(found)) };
        true
    }
}
