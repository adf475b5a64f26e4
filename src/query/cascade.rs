//! Visits a view's rows with ancestors first.
//!
//! Rows are taken in table order. Before each, its ancestors that have not been visited are, from the top down. So the
//! cost is the matching rows and their ancestors, and a hierarchy that was spawned top down is walked in memory order.

#![allow(unsafe_code)]

use super::data::QueryData;
use super::filters::QueryFilter;
use super::leaf::EntityList;
use super::pieces::Listed;
use super::terms::{Direct, Terms};
use super::view::View;
use super::walk::Walk;
use crate::base::handle::Entity;
use crate::base::ids::TableId;
use crate::base::word::{WORD, bit};
use crate::component::traits::Relation;
use alloc::vec::Vec;
use bitvec::vec::BitVec;

/// Memory that a query keeps between cascades.
#[derive(Default)]
pub(crate) struct Scratch {
    /// By entity index.
    visited: BitVec,
    /// Entities that wait for their ancestors, each with its parent.
    path: Vec<(Entity, Option<Entity>)>,
}

impl Scratch {
    /// Marks an entity, and says whether this is its first time. No view matches a type's entity, so any time is.
    #[inline]
    fn visit(&mut self, entity: Entity) -> bool {
        let index = entity.index() as usize;
        let Some(word) = self.visited.as_raw_mut_slice().get_mut(index / WORD) else { return true };
        core::mem::replace(word, *word | bit(index)) & bit(index) == 0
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
        const { assert!(R::EXCLUSIVE && R::ACYCLIC, "`cascade` needs a `#[relation(exclusive, acyclic)]`") };
        let store = self.store;
        self.scratch.path.clear();
        self.scratch.visited.resize(store.entities().slots.len(), false);
        self.scratch.visited.as_raw_mut_slice().fill(0);

        // SAFETY: the entity list uses no id, so the entries serve this walk too. No item outlives its call, so none is
        // alive while ticks are read. An item and its parent's are of different entities, so of different rows.
        unsafe {
            let base = ((EntityList::base(store, Direct(TableId::EMPTY)), self.base.0), self.base.1);
            let pieces = Listed::new(self.cache.unmerged_entries(), store.tables());
            let mut rows = Walk::<(EntityList, D::Fetch), F::Terms, _, false>::new(pieces, base, self.run);
            while let Some((cursor, row)) = rows.next() {
                let mut next = Some(cursor.0.cell(row).read());
                while let Some(entity) = next.filter(|&entity| self.scratch.visit(entity)) {
                    next = store.first_target::<R>(entity);
                    self.scratch.path.push((entity, next));
                }
                while let Some((entity, parent)) = self.scratch.path.pop() {
                    assert_ne!(Some(entity), parent);
                    if let Some(found) = self.find(entity) {
                        let parent = parent.and_then(|parent| self.find(parent));
                        each(parent.map(|parent| self.read(parent)), self.item(found));
                    }
                }
            }
        }
    }
}
