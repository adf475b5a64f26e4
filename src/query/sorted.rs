//! `View::sorted_by_key`, which yields a view's rows in the order of a sort key.
//!
//! A game sorts nearly the same rows every frame. So the rows are first put in the order of the previous sort, and only
//! those that are out of place are sorted. Ties are broken by the order of `iter`, so the result does not depend on the
//! previous sort.

#![allow(unsafe_code)]

use super::data::QueryData;
use super::filters::QueryFilter;
use super::view::View;
use alloc::{boxed::Box, vec::Vec};
use core::panic::AssertUnwindSafe;
use core::{any::Any, cmp::Ordering, iter::FusedIterator, slice};

/// A row's position in the order of `iter`.
type Ordinal = u32;

/// Memory that a query keeps between sorts.
#[derive(Default)]
pub(super) struct SortBuffers {
    /// An empty `Vec<K>` for each type `K` of sort key that has been used, kept for its capacity.
    keys: Vec<AssertUnwindSafe<Box<dyn Any + Send + Sync>>>,
    /// The entity index of each row, by ordinal.
    rows: Vec<u32>,
    /// The ordinal of each row, by entity index. It is stale for entities that do not match.
    ordinals: Vec<Ordinal>,
    order: Vec<Ordinal>,
    strays: Vec<Ordinal>,
    /// The entity indices in the order of the last sort, without repeats.
    result: Vec<u32>,
}

impl SortBuffers {
    /// Fills `order` with each ordinal once: first the rows of the last result, in its order, and then the new rows.
    fn start_from_last_result(&mut self) {
        let SortBuffers { rows, ordinals, order, result, .. } = self;
        let mut take = |&index: &u32| {
            let ordinal =
                ordinals.get_mut(index as usize).filter(|ordinal| rows.get(**ordinal as usize) == Some(&index))?;
            Some(core::mem::replace(ordinal, Ordinal::MAX))
        };
        order.clear();
        order.reserve(rows.len());
        order.extend(result.iter().filter_map(&mut take));
        if order.len() < rows.len() {
            order.extend(rows.iter().filter_map(take));
        }
    }
}

/// Sorts `order`, in linear time if few elements are out of place. Even if `compare` is inconsistent, the result is a
/// permutation of the input.
///
/// Each adjacent pair that is out of order is moved to `strays`, which leaves the rest sorted. The strays are sorted
/// separately, and merged back in from the end.
fn sort(order: &mut [Ordinal], strays: &mut Vec<Ordinal>, compare: impl Fn(&Ordinal, &Ordinal) -> Ordering) {
    strays.clear();
    strays.reserve(order.len());
    let mut kept = 0;
    for position in 0..order.len() {
        let next = order[position];
        if kept > 0 && compare(&order[kept - 1], &next).is_gt() {
            kept -= 1;
            strays.extend([order[kept], next]);
        } else {
            order[kept] = next;
            kept += 1;
        }
    }
    strays.sort_unstable_by(&compare);
    for (before, stray) in strays.iter().enumerate().rev() {
        while kept > 0 && compare(&order[kept - 1], stray).is_gt() {
            order[kept + before] = order[kept - 1];
            kept -= 1;
        }
        order[kept + before] = *stray;
    }
}

impl<D: QueryData, F: QueryFilter> View<'_, D, F> {
    /// Iterates over the matching entities in ascending order of a sort key, with items that can write. Entities with
    /// equal keys come in the order of [`iter`](Self::iter).
    ///
    /// `key` is called once for each entity. The query keeps the buffers, so later calls allocate only if they need
    /// more room. It also remembers the order, so the sort takes linear time if few entities have changed places since
    /// the last call.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// #[derive(Component)]
    /// struct Sprite { name: &'static str, depth: i32 }
    ///
    /// let mut world = World::new();
    /// world.spawn_batch([("hero", 1), ("sky", -5), ("rain", 9)].map(|(name, depth)| Sprite { name, depth }));
    ///
    /// let mut sprites = Query::<&Sprite>::new();
    /// let mut view = sprites.view(&world);
    /// assert!(view.sorted_by_key(|sprite| sprite.depth).map(|sprite| sprite.name).eq(["sky", "hero", "rain"]));
    /// ```
    ///
    /// # Panics
    /// May panic if the `Ord` of `K` is not a total order.
    pub fn sorted_by_key<K: Ord + Send + Sync + 'static>(
        &mut self,
        mut key: impl FnMut(D::Read<'_>) -> K,
    ) -> Sorted<'_, D, F> {
        let mut buffers = self.scratch.take();
        let sorts = &mut buffers.sorts;
        let kept =
            sorts.keys.iter().position(|keys| keys.is::<Vec<K>>()).map(|position| sorts.keys.swap_remove(position));
        let mut kept = kept.unwrap_or_else(|| AssertUnwindSafe(Box::new(Vec::<K>::new())));
        let keys: &mut Vec<K> = kept.downcast_mut().expect("it was chosen by its type");
        sorts.rows.clear();
        sorts.ordinals.resize(self.entities.len(), Ordinal::MAX);

        // SAFETY: the walk ends here. Its rows match, and their read-only items last only for one call of `key`.
        unsafe {
            self.walk_with_entities().fold((), |(), &(entities, cursor), row, _| {
                let index = entities.cell(row).read().index();
                sorts.ordinals[index as usize] = sorts.rows.len() as Ordinal;
                sorts.rows.push(index);
                keys.push(key(self.read((cursor, row))));
            });
        }
        sorts.start_from_last_result();
        sort(&mut sorts.order, &mut sorts.strays, |&a, &b| keys[a as usize].cmp(&keys[b as usize]).then(a.cmp(&b)));
        sorts.result.clear();
        sorts.result.extend(sorts.order.iter().map(|&ordinal| sorts.rows[ordinal as usize]));

        keys.clear();
        sorts.keys.push(kept);
        self.scratch.put_back(buffers);
        Sorted {
            view: self,
            rest: self.scratch.buffers().map(|buffers| buffers.sorts.result.iter()).unwrap_or_default(),
        }
    }
}

/// The iterator of [`View::sorted_by_key`].
#[must_use = "iterators do nothing unless they are consumed"]
pub struct Sorted<'v, D: QueryData, F: QueryFilter = ()> {
    /// `sorted_by_key` borrows the view mutably for `'v`, so nothing else uses it.
    view: &'v View<'v, D, F>,
    /// The indices of the matching entities that are still to come, without repeats.
    rest: slice::Iter<'v, u32>,
}

impl<'v, D: QueryData, F: QueryFilter> Sorted<'v, D, F> {
    /// # Safety
    /// The index must have just been removed from `rest`.
    #[inline(always)]
    unsafe fn item(view: &View<'v, D, F>, index: u32) -> D::Item<'v> {
        // SAFETY: the entity is alive, and its row has not been given out. The view is borrowed mutably for `'v`.
        unsafe { view.item(view.find_at(view.entities[index as usize].at).expect("a row that has matched still does")) }
    }
}

impl<'v, D: QueryData, F: QueryFilter> Iterator for Sorted<'v, D, F> {
    type Item = D::Item<'v>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        // SAFETY: this call has just removed the index from `rest`.
        self.rest.next().map(|&index| unsafe { Self::item(self.view, index) })
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.rest.size_hint()
    }
}

impl<D: QueryData, F: QueryFilter> DoubleEndedIterator for Sorted<'_, D, F> {
    #[inline(always)]
    fn next_back(&mut self) -> Option<Self::Item> {
        // SAFETY: this call has just removed the index from `rest`.
        self.rest.next_back().map(|&index| unsafe { Self::item(self.view, index) })
    }
}

impl<D: QueryData, F: QueryFilter> ExactSizeIterator for Sorted<'_, D, F> {}
impl<D: QueryData, F: QueryFilter> FusedIterator for Sorted<'_, D, F> {}

crate::base::opaque_debug!([D: QueryData, F: QueryFilter] Sorted<'_, D, F>);
