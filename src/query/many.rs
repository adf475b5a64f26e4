//! Looks up a list of entities, a block at a time.
//!
//! A get waits for the entity's slot and then for its values. Here a short loop first reads a block's slots, so many of
//! those cache misses overlap, and the values' misses then wait for nothing.

#![allow(unsafe_code)]

use super::data::QueryData;
use super::filters::QueryFilter;
use super::view::{Found, View};
use crate::base::handle::Entity;
use core::{iter::from_fn, mem::MaybeUninit};

const BLOCK: usize = 64;

impl<D: QueryData, F: QueryFilter> View<'_, D, F> {
    /// What `make` makes of each entity that matches. Each is tested in its turn, so a filter sees earlier writes.
    #[inline(always)]
    fn many<T>(
        &self,
        mut entities: impl Iterator<Item = Entity>,
        make: impl Fn(Found<D>) -> T,
    ) -> impl Iterator<Item = T> {
        let (slots, mut ended) = (self.entities, false);
        let (mut block, mut next, mut len) = ([MaybeUninit::uninit(); BLOCK], 0, 0);
        from_fn(
            #[inline(always)]
            move || loop {
                while next == len {
                    if ended {
                        return None;
                    }
                    (next, len) = (0, 0);
                    for _ in 0..BLOCK {
                        let Some(entity) = entities.next() else {
                            ended = true;
                            break;
                        };
                        if let Some(slot) = slots.get(entity.index() as usize)
                            && slot.generation == entity.generation()
                        {
                            block[len].write(slot.at);
                            len += 1;
                        }
                    }
                }
                next += 1;
                // SAFETY: the block's first `len` are locations of living entities, and no row moves under a view.
                if let Some(found) = unsafe { self.find_at(block.get_unchecked(next - 1).assume_init()) } {
                    return Some(make(found));
                }
            },
        )
    }

    /// Reads the rows of some entities, in the order given and with any repeats. It passes over those that are dead or
    /// do not match.
    ///
    /// It takes entities from the iterator a few dozen before their turn, which makes it faster than a `get` for each.
    /// So use `get` for a list that waits for input, or that depends on what the loop has done, such as a work list.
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
        self.many(entities.into_iter(), |found| unsafe { self.read(found) })
    }

    /// [`iter_many`](Self::iter_many), with items that can write. An entity that is named twice is visited twice, so
    /// an item cannot outlive its call. It reads ahead too, so `each` must not extend or end the list.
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
    pub fn for_each_many_mut(&mut self, entities: impl IntoIterator<Item = Entity>, each: impl FnMut(D::Item<'_>)) {
        // SAFETY: the view is borrowed mutably. `for_each` makes one item at a time, and `each` takes any lifetime, so
        // it cannot keep one.
        self.many(entities.into_iter(), |found| unsafe { self.item(found) }).for_each(each);
    }
}
