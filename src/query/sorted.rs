//! Gives a view's rows in the order of a key.
//!
//! A game sorts much the same rows every frame. So the rows are first put in the order that they had last time, and
//! then only those that are out of place are sorted. The result does not depend on that start, since no two rows tie.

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
pub(super) struct Sorts {
    /// An empty `Vec` of each type of key that has been used.
    keys: Vec<AssertUnwindSafe<Box<dyn Any + Send + Sync>>>,
    /// The entity index of each row, by ordinal; and the reverse, which is stale for the entities that are not rows.
    rows: Vec<u32>,
    ordinals: Vec<Ordinal>,
    order: Vec<Ordinal>,
    strays: Vec<Ordinal>,
    /// The entity indices in the order that the last sort gave. None comes twice.
    result: Vec<u32>,
}

impl Sorts {
    /// Lists each ordinal once: those of the last result in its order, and then the new ones.
    fn start_from_last_result(&mut self) {
        let Sorts { rows, ordinals, order, result, .. } = self;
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

/// Sorts in linear time if few are out of place. Whatever `compare` says, `order` keeps the same elements.
///
/// Each neighbouring pair that is out of order is taken out, which leaves the rest sorted. The strays are sorted by
/// themselves, and merged back in from the end.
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
    /// The matching rows by ascending key. Those with equal keys come in the order of [`iter`](Self::iter).
    ///
    /// `key` is called once for each row. The query keeps the memory, so a warm call allocates nothing. It also keeps
    /// the order, so the sort takes linear time if few rows have changed places since the last.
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
    /// It may, if the keys' `Ord` is not a total order.
    pub fn sorted_by_key<K: Ord + Send + Sync + 'static>(
        &mut self,
        mut key: impl FnMut(D::Read<'_>) -> K,
    ) -> Sorted<'_, D, F> {
        let mut rooms = self.scratch.take();
        let sorts = &mut rooms.sorts;
        let kept =
            sorts.keys.iter().position(|keys| keys.is::<Vec<K>>()).map(|position| sorts.keys.swap_remove(position));
        let mut kept = kept.unwrap_or_else(|| AssertUnwindSafe(Box::new(Vec::<K>::new())));
        let keys: &mut Vec<K> = kept.downcast_mut().expect("it was chosen by its type");
        sorts.rows.clear();
        sorts.ordinals.resize(self.entities.len(), Ordinal::MAX);

        // SAFETY: the walk ends here. Its rows match, and are only read, for no longer than a call.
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
        self.scratch.put_back(rooms);
        Sorted { view: self, rest: self.scratch.rooms().map(|rooms| rooms.sorts.result.iter()).unwrap_or_default() }
    }
}

/// A view's rows in the order of a key. See [`View::sorted_by_key`].
#[must_use = "iterators do nothing unless they are consumed"]
pub struct Sorted<'v, D: QueryData, F: QueryFilter = ()> {
    /// It is borrowed mutably.
    view: &'v View<'v, D, F>,
    /// The indices of entities that match, of which none comes twice.
    rest: slice::Iter<'v, u32>,
}

impl<'v, D: QueryData, F: QueryFilter> Sorted<'v, D, F> {
    /// # Safety
    /// The index has just been taken off `rest`.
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
        // SAFETY: it is taken off here.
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
        // SAFETY: it is taken off here.
        self.rest.next_back().map(|&index| unsafe { Self::item(self.view, index) })
    }
}

impl<D: QueryData, F: QueryFilter> ExactSizeIterator for Sorted<'_, D, F> {}
impl<D: QueryData, F: QueryFilter> FusedIterator for Sorted<'_, D, F> {}

crate::base::opaque_debug!([D: QueryData, F: QueryFilter] Sorted<'_, D, F>);
