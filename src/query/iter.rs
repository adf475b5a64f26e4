//! The public iterators over a query's rows. Each wraps a `Walk`, and adds the lifetimes that make it safe.

#![allow(unsafe_code)]

use super::ancestors::AncestorCache;
use super::data::QueryData;
use super::filters::QueryFilter;
use super::late::call_inlined;
use super::pieces::CachedPieces;
use super::terms::Fetch;
use super::walk::Walk;
use crate::store::candidates::Candidates;
use alloc::sync::Arc;
use core::{iter::FusedIterator, marker::PhantomData};

/// A marker that makes a type invariant in `D` and `F`, without owning a value of either.
pub(crate) type Invariant<D, F> = PhantomData<fn(D, F) -> (D, F)>;

/// The ancestor caches of an uncached query, if it has an `Up`.
pub(super) type AncestorCaches = Option<Arc<[AncestorCache]>>;

/// Implements `Iterator` for a struct with a field `walk`. Whoever makes the struct must give it access to the walk's
/// rows. `$next` is the method of `Walk` that finds the next row, and `$call` the function that calls a fold's closure.
macro_rules! impl_iterator {
    ([$($generics:tt)*] $iterator:ty, $make:ident -> $item:ty, $next:ident, $call:ident) => {
        impl<$($generics)* D: QueryData, F: QueryFilter> Iterator for $iterator {
            type Item = $item;

            #[inline(always)]
            fn next(&mut self) -> Option<Self::Item> {
                let (cursor, row) = self.walk.$next()?;
                // SAFETY: the walk yields each matching row once, and whoever made the iterator gave it access to those
                // rows.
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
                        $call(&mut each, value, D::$make(unsafe { D::Fetch::$make(cursor, row, run) }))
                    },
                )
            }
        }
    };
}
#[cfg(feature = "parallel")]
pub(super) use impl_iterator;

macro_rules! iterators {
    ($(
        $(#[$doc:meta])*
        $name:ident<$($life:lifetime),*>, $pieces:ty, $kept:ty, $write:literal, $make:ident -> $item:ident;
    )*) => {$(
        $(#[$doc])*
        #[must_use = "iterators do nothing unless they are consumed"]
        pub struct $name<$($life,)* D: QueryData, F: QueryFilter = ()> {
            walk: Walk<D::Fetch, F::Terms, $pieces, $write>,
            /// The ancestor caches that the walk points to, if there is no `Query` to own them.
            _kept: $kept,
            _marker: (Invariant<D, F>, PhantomData<($(&$life (),)*)>),
        }

        impl<$($life,)* D: QueryData, F: QueryFilter> $name<$($life,)* D, F> {
            /// # Safety
            /// For `'w`, the caller must hand over the access to the walk's rows that the items need. If the items
            /// write, `D` must not alias itself. The walk's pieces and ancestor caches must outlive the iterator.
            #[inline(always)]
            pub(crate) unsafe fn new(walk: Walk<D::Fetch, F::Terms, $pieces, $write>, kept: $kept) -> Self {
                $name { walk, _kept: kept, _marker: Default::default() }
            }
        }

        impl_iterator!([$($life,)*] $name<$($life,)* D, F>, $make -> D::$item<'w>, next_nested, call_inlined);

        impl<$($life,)* D: QueryData, F: QueryFilter> FusedIterator for $name<$($life,)* D, F> {}
    )*};
}

iterators! {
    /// The iterator of [`Query::iter`](crate::Query::iter) and [`View::iter`](crate::View::iter), which yields
    /// read-only items.
    ///
    /// The items borrow the world for `'w`, and the iterator borrows the query for `'q`.
    Iter<'w, 'q>, CachedPieces, (), false, read -> Read;
    /// The iterator of [`Query::iter_mut`](crate::Query::iter_mut) and [`View::iter_mut`](crate::View::iter_mut), which
    /// yields items that can write. Its lifetimes are those of [`Iter`].
    IterMut<'w, 'q>, CachedPieces, (), true, item -> Item;
    /// The iterator of [`World::iter`](crate::World::iter), which yields read-only items.
    WorldIter<'w>, Candidates<'w>, AncestorCaches, false, read -> Read;
    /// The iterator of [`World::iter_mut`](crate::World::iter_mut), which yields items that can write.
    WorldIterMut<'w>, Candidates<'w>, AncestorCaches, true, item -> Item;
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
