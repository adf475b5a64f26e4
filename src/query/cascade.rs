//! `View::cascade` and `cascade_from`, which visit matching entities in an order that puts every ancestor before its
//! descendants.

#![allow(unsafe_code)]

use super::ancestors::AncestorCache;
use super::data::QueryData;
use super::filters::QueryFilter;
use super::view::View;
use crate::base::handle::Entity;
use crate::base::word::{WORD, Word, bit};
use crate::component::traits::Relation;
use crate::entity::Entities;
use crate::links::walk::expect_hierarchy;
use crate::store::record::Side;
use crate::store::relations::find::SideOf;
use alloc::vec::Vec;

/// A bit set of living entities.
#[derive(Default)]
struct EntitySet {
    words: Vec<Word>,
    /// The bit of the first entity that stands for a type. The ordinary ones come before it.
    types: usize,
}

impl EntitySet {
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

    /// Adds an entity, and returns whether it was absent.
    #[inline(always)]
    fn insert(&mut self, entity: Entity) -> bool {
        let position = self.position(entity);
        let word = &mut self.words[position / WORD];
        core::mem::replace(word, *word | bit(position)) & bit(position) == 0
    }
}

/// One entity in the subtrees that `cascade_from` visits.
#[derive(Clone, Copy)]
struct Node {
    entity: Entity,
    /// The position of its parent in `nodes`, or `TOP` if the parent is not there. It becomes `DONE` once the node is
    /// visited.
    parent: u32,
    /// Before the visit, the nearest matching ancestor of a `TOP` node. After it, the nearest matching ancestor of the
    /// node's children.
    above: Option<Entity>,
}

const TOP: u32 = u32::MAX;
const DONE: u32 = u32::MAX - 1;

/// Memory that a query keeps between cascades.
#[derive(Default)]
pub(super) struct CascadeBuffers {
    seen: EntitySet,
    /// A stack of entities whose ancestors must be visited first, each with its parent.
    path: Vec<(Entity, Option<Entity>)>,
    nodes: Vec<Node>,
    /// A stack of the positions of nodes whose ancestors must be visited first.
    waiting: Vec<usize>,
    ancestors: AncestorCache,
}

impl CascadeBuffers {
    /// Fills `nodes` with the living roots and their descendants, each once. Only a root can come before its parent.
    ///
    /// The search is breadth first, so that the cache misses of consecutive steps can overlap.
    fn list_subtrees(&mut self, entities: &Entities, children: SideOf<'_>, roots: impl Iterator<Item = Entity>) {
        let CascadeBuffers { seen, nodes, .. } = self;
        seen.clear(entities);
        nodes.clear();
        roots.for_each(|entity| nodes.push(Node { entity, parent: TOP, above: None }));
        nodes.retain(|root| entities.locate(root.entity).is_some() && seen.insert(root.entity));
        nodes.sort_unstable_by_key(|root| root.entity.index());
        let (roots, mut next) = (nodes.len(), 0);
        while let Some(&Node { entity, .. }) = nodes.get(next) {
            for child in children.all(entity) {
                if seen.contains(child) {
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
    /// Calls `each` once for every matching entity, with ancestors before their descendants. Its arguments are the
    /// parent's read-only item, if the parent matches too, and the entity's own item.
    ///
    /// An entity whose parent does not match gets `None`, as a root does, even if a more distant ancestor matches.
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
        let (parents, mut buffers) = (self.store.side_of::<R>(Side::Out), self.scratch.take());
        let CascadeBuffers { seen, path, .. } = &mut buffers.cascades;
        seen.clear(self.store.entities());

        // Rows are taken in table order. Before each row, its unvisited ancestors are visited from the top down. So a
        // hierarchy that was spawned top down is walked in memory order.
        // SAFETY: no item outlives its call, so none is alive while ticks are read.
        let mut rows = unsafe { self.walk_with_entities() };
        while let Some(((entities, _), row)) = rows.next() {
            // SAFETY: the row exists.
            let mut next = Some(unsafe { entities.cell(row).read() });
            while let Some(entity) = next.filter(|&entity| seen.insert(entity)) {
                next = parents.first(entity);
                path.push((entity, next));
            }
            while let Some((entity, parent)) = path.pop() {
                self.visit(entity, parent, &mut each);
            }
        }
        self.scratch.put_back(buffers);
    }

    /// Like [`cascade`](Self::cascade), but visits only the matching entities among `roots` and their descendants, each
    /// once. The first argument of `each` is the item of the nearest ancestor that matches, even if that is above the
    /// roots.
    ///
    /// Roots may be repeated, dead, or descendants of each other. The cost is little more than that of visiting the
    /// subtrees, so use this to update only the parts of a hierarchy that have changed. `R` must be exclusive and
    /// acyclic.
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
        let (slots, mut buffers) = (self.entities, self.scratch.take());
        buffers.cascades.list_subtrees(self.store.entities(), children, roots.into_iter());
        let CascadeBuffers { nodes, waiting, ancestors, .. } = &mut buffers.cascades;

        let mut is_reset = false;
        for top in nodes.iter_mut().filter(|node| node.parent == TOP) {
            top.above = parents.first(top.entity);
            if let Some(parent) = top.above.filter(|&parent| !self.contains(parent)) {
                if !core::mem::replace(&mut is_reset, true) {
                    ancestors.reset(slots.len());
                }
                let nearest = ancestors.nearest((top.entity, parent), |it| parents.first(it), |it| self.contains(it));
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
        self.scratch.put_back(buffers);
    }

    /// If the entity matches, calls `each` with its item, and with that of `above` if that matches too. Returns whether
    /// the entity matched.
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
