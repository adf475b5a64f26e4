//! The iterators over a query's rows: a `Walk`, with the lifetimes that make it safe.

#![allow(unsafe_code)]

use super::data::QueryData;
use super::filters::QueryFilter;
use super::late::call_inlined;
use super::pieces::Listed;
use super::terms::Fetch;
use super::trail::Trail;
use super::walk::Walk;
use crate::store::candidates::Candidates;
use alloc::sync::Arc;
use core::{iter::FusedIterator, marker::PhantomData};

/// Invariant in a query's types, without holding a value of either.
pub(crate) type Invariant<D, F> = PhantomData<fn(D, F) -> (D, F)>;

/// The trails of an uncached query, if it has an `Up`.
pub(super) type Trails = Option<Arc<[Trail]>>;

macro_rules! iterators {
    ($($(#[$doc:meta])* $name:ident<$($life:lifetime),*>, $pieces:ty, $kept:ty, $write:literal, $make:ident -> $item:ident;)*) => {$(
        $(#[$doc])*
        #[must_use = "iterators do nothing unless they are consumed"]
        pub struct $name<$($life,)* D: QueryData, F: QueryFilter = ()> {
            walk: Walk<D::Fetch, F::Terms, $pieces, $write>,
            /// What the walk points into, if no query has it.
            _kept: $kept,
            _marker: (Invariant<D, F>, PhantomData<($(&$life (),)*)>),
        }

        impl<$($life,)* D: QueryData, F: QueryFilter> $name<$($life,)* D, F> {
            /// # Safety
            /// For `'w`, the caller hands over the access to the walk's rows that the items need, and `D` does not alias
            /// itself if they write. The walk's pieces and trails last as long as this does.
            #[inline(always)]
            pub(crate) unsafe fn new(walk: Walk<D::Fetch, F::Terms, $pieces, $write>, kept: $kept) -> Self {
                $name { walk, _kept: kept, _marker: Default::default() }
            }
        }

        impl<$($life,)* D: QueryData, F: QueryFilter> Iterator for $name<$($life,)* D, F> {
            type Item = D::$item<'w>;

            #[inline(always)]
            fn next(&mut self) -> Option<Self::Item> {
                let (cursor, row) = self.walk.next_nested()?;
                // SAFETY: the row matches and comes once, and `new` was given the access.
                Some(D::$make(unsafe { D::Fetch::$make(&cursor, row, self.walk.run) }))
            }

            #[inline]
            fn size_hint(&self) -> (usize, Option<usize>) {
                (self.walk.at_least(), None)
            }

            #[inline]
            fn count(self) -> usize {
                self.walk.count()
            }

            #[inline(always)]
            fn fold<B, G: FnMut(B, Self::Item) -> B>(self, init: B, mut each: G) -> B {
                self.walk.fold(
                    init,
                    #[inline(always)]
                    move |value, cursor, row, run| {
                        // SAFETY: as in `next`.
                        call_inlined(&mut each, value, D::$make(unsafe { D::Fetch::$make(cursor, row, run) }))
                    },
                )
            }
        }

        impl<$($life,)* D: QueryData, F: QueryFilter> FusedIterator for $name<$($life,)* D, F> {}
    )*};
}

iterators! {
    /// Reads the rows of a cached query. Items borrow the world for `'w`; the iterator borrows the query for `'q`.
    Iter<'w, 'q>, Listed, (), false, read -> Read;
    /// [`Iter`], with items that can write.
    IterMut<'w, 'q>, Listed, (), true, item -> Item;
    /// Reads the rows of an uncached query. See [`World::iter`](crate::World::iter).
    WorldIter<'w>, Candidates<'w>, Trails, false, read -> Read;
    /// [`WorldIter`], with items that can write.
    WorldIterMut<'w>, Candidates<'w>, Trails, true, item -> Item;
}

impl<D: QueryData, F: QueryFilter> Clone for Iter<'_, '_, D, F> {
    fn clone(&self) -> Self {
        Iter { walk: self.walk.clone(), _kept: (), _marker: self._marker }
    }
}

impl<D: QueryData, F: QueryFilter> Clone for WorldIter<'_, D, F> {
    fn clone(&self) -> Self {
        WorldIter { walk: self.walk.clone(), _kept: self._kept.clone(), _marker: self._marker }
    }
}

crate::base::opaque_debug!([D: QueryData, F: QueryFilter] Iter<'_, '_, D, F>);
crate::base::opaque_debug!([D: QueryData, F: QueryFilter] IterMut<'_, '_, D, F>);
crate::base::opaque_debug!([D: QueryData, F: QueryFilter] WorldIter<'_, D, F>);
crate::base::opaque_debug!([D: QueryData, F: QueryFilter] WorldIterMut<'_, D, F>);
