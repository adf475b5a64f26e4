//! Looks up a list of entities in batches.
//!
//! A single `get` has two dependent cache misses: the entity's slot, and then its values. Here a short loop first reads
//! the slots of a whole batch, so that those misses overlap. The loads of the values then depend on nothing that is
//! still in flight.

#![allow(unsafe_code)]

use super::data::QueryData;
use super::filters::QueryFilter;
use super::view::{Found, View};
use crate::base::handle::Entity;
use crate::entity::{Location, Slot};
use core::{iter::FusedIterator, mem::MaybeUninit};

const BATCH: usize = 64;

/// The iterator of [`View::iter_many`]. `I` is the iterator of the listed entities.
#[must_use = "iterators do nothing unless they are consumed"]
pub struct IterMany<'v, D: QueryData, F: QueryFilter, I> {
    view: &'v View<'v, D, F>,
    /// A copy of the view's, so that it can stay in registers.
    slots: &'v [Slot],
    entities: I,
    /// Whether `entities` has returned `None`.
    ended: bool,
    /// The locations of the current batch's living entities. Those in `next..len` are still to be looked up.
    batch: [MaybeUninit<Location>; BATCH],
    next: usize,
    len: usize,
}

impl<D: QueryData, F: QueryFilter, I: Iterator<Item = Entity>> IterMany<'_, D, F, I> {
    /// The row of the next entity that matches. Only locations are read ahead, so a filter sees earlier writes.
    #[inline(always)]
    fn next_row(&mut self) -> Option<Found<D>> {
        loop {
            while self.next == self.len {
                if self.ended {
                    return None;
                }
                (self.next, self.len) = (0, 0);
                for _ in 0..BATCH {
                    let Some(entity) = self.entities.next() else {
                        self.ended = true;
                        break;
                    };
                    if let Some(slot) = self.slots.get(entity.index() as usize)
                        && slot.generation == entity.generation()
                    {
                        self.batch[self.len].write(slot.at);
                        self.len += 1;
                    }
                }
            }
            self.next += 1;
            // SAFETY: the batch's first `len` elements are locations of living entities, and no row moves under a view.
            if let Some(found) = unsafe { self.view.find_at(self.batch.get_unchecked(self.next - 1).assume_init()) } {
                return Some(found);
            }
        }
    }
}

impl<'v, D: QueryData, F: QueryFilter, I: Iterator<Item = Entity>> Iterator for IterMany<'v, D, F, I> {
    type Item = D::Read<'v>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        // SAFETY: the row is this view's, and the item borrows the view.
        self.next_row().map(|found| unsafe { self.view.read(found) })
    }
}

impl<D: QueryData, F: QueryFilter, I: Iterator<Item = Entity>> FusedIterator for IterMany<'_, D, F, I> {}

crate::base::opaque_debug!([D: QueryData, F: QueryFilter, I] IterMany<'_, D, F, I>);

impl<D: QueryData, F: QueryFilter> View<'_, D, F> {
    /// Iterates over the read-only items of the given entities, in the given order and including repeats. It skips
    /// entities that are dead or do not match.
    ///
    /// It reads up to 64 entities ahead in the list, which makes it faster than a [`get`](Self::get) for each. So use
    /// `get` instead if the list blocks on input, or depends on what the loop has done, as a work list does.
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
    pub fn iter_many<I: IntoIterator<Item = Entity>>(&self, entities: I) -> IterMany<'_, D, F, I::IntoIter> {
        let (entities, batch) = (entities.into_iter(), [MaybeUninit::uninit(); BATCH]);
        IterMany { view: self, slots: self.entities, entities, ended: false, batch, next: 0, len: 0 }
    }

    /// Like [`iter_many`](Self::iter_many), but calls `each` with items that can write. An entity that is listed twice
    /// is visited twice, which is why this takes a closure and is not an iterator. It reads ahead too, so `each` must
    /// not extend or end the list.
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
        let mut rows = self.iter_many(entities);
        while let Some(found) = rows.next_row() {
            // SAFETY: the view is borrowed mutably. `each` must accept any lifetime, so it cannot keep an item, and
            // only one exists at a time.
            each(unsafe { self.item(found) });
        }
    }
}
