//! Looks up a list of entities, and fetches ahead of the caller to hide cache misses.

#![allow(unsafe_code)]

use super::data::QueryData;
use super::filters::QueryFilter;
use super::view::View;
use crate::base::handle::Entity;

impl<D: QueryData, F: QueryFilter> View<'_, D, F> {
    /// Reads the rows of some entities, in the order given and with any repeats. It passes over those that are dead or
    /// do not match.
    ///
    /// It may take a few entities from the iterator before their turn.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// #[derive(Component)]
    /// struct Weight(u32);
    ///
    /// let mut world = World::new();
    /// let (sword, coin, curse) = (world.spawn(Weight(9)), world.spawn(Weight(1)), world.spawn(()));
    ///
    /// let mut weights = Query::<&Weight>::new();
    /// let load: u32 = weights.view(&world).iter_many([sword, coin, curse, coin]).map(|weight| weight.0).sum();
    /// assert_eq!(load, 11);
    /// ```
    #[inline]
    pub fn iter_many<I: IntoIterator<Item = Entity>>(&self, entities: I) -> impl Iterator<Item = D::Read<'_>> {
        // SAFETY: the row is this view's, and the item borrows the view.
        entities.into_iter().filter_map(|entity| Some(unsafe { self.read(self.find(entity)?) }))
    }

    /// [`iter_many`](Self::iter_many), with items that can write. An entity that is named twice is visited twice, so
    /// an item cannot outlive its call.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// #[derive(Component)]
    /// struct Health(u32);
    ///
    /// let mut world = World::new();
    /// let [orc, elf] = [10, 10].map(|health| world.spawn(Health(health)));
    ///
    /// let hits = [orc, elf, orc];
    /// Query::<&mut Health>::new().view_mut(&mut world).for_each_many_mut(hits, |health| health.0 -= 3);
    /// assert_eq!(world.get::<Health>(orc)?.0, 4);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    #[inline]
    pub fn for_each_many_mut(&mut self, entities: impl IntoIterator<Item = Entity>, mut each: impl FnMut(D::Item<'_>)) {
        for entity in entities {
            if let Some(found) = self.find(entity) {
                // SAFETY: the view is borrowed mutably, and no item outlives its call.
                each(unsafe { self.item(found) });
            }
        }
    }
}
