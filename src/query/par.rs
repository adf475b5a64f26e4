//! Parallel iteration over a view.
//!
//! Work is divided by rows, not by tables, so a large table is shared out and small ones go together. Each share is an
//! ordinary `Walk`. A walk reads the ticks of its own rows only, and shares have no row in common; where two meet inside
//! a word they share presence bits, which nothing writes, and a block's summary, which is atomic.

#![allow(unsafe_code)]

use super::data::QueryData;
use super::filters::QueryFilter;
use super::iter::Invariant;
use super::pieces::{Listed, Pieces};
use super::terms::{Fetch, Terms};
use super::view::{View, Whole};
use super::walk::Walk;
use crate::base::tick::Run;
use core::{marker::PhantomData, ops::Range};
use rayon::iter::ParallelIterator;
use rayon::iter::plumbing::{Folder, UnindexedConsumer, UnindexedProducer, bridge_unindexed};

/// So many consecutive rows of a list of entries, after skipping fewer than the first that is not empty has.
#[derive(Clone)]
struct Clipped {
    entries: Listed,
    skip: usize,
    rows: usize,
}

impl Pieces for Clipped {
    #[inline(always)]
    unsafe fn next<Q: Terms>(&mut self, base: &Q::Base) -> Option<(Q::Cursor, Range<usize>)> {
        if self.rows == 0 {
            return None;
        }
        // SAFETY: passed on from the caller.
        let (cursor, whole) = unsafe { self.entries.next::<Q>(base) }?;
        let start = whole.start + core::mem::take(&mut self.skip);
        debug_assert!(start < whole.end);
        let len = self.rows.min(whole.end - start);
        self.rows -= len;
        Some((cursor, start..start + len))
    }

    #[inline(always)]
    fn finish(&mut self) {
        self.rows = 0;
    }
}

impl Clipped {
    /// Keeps the first `kept` rows, and returns the others, of which there must be some.
    ///
    /// # Safety
    /// As for `Pieces::next`.
    unsafe fn split_off<Q: Terms>(&mut self, base: &Q::Base, kept: usize) -> Clipped {
        let mut rest = Clipped { entries: self.entries, skip: self.skip + kept, rows: self.rows - kept };
        self.rows = kept;
        let mut ahead = rest.entries;
        // SAFETY: passed on from the caller.
        while let Some((_, whole)) = unsafe { ahead.next::<Q>(base) }
            && whole.len() <= rest.skip
        {
            (rest.entries, rest.skip) = (ahead, rest.skip - whole.len());
        }
        rest
    }
}

/// Some of a view's rows, with the view's rights to them for `'w`.
struct Share<'w, D: QueryData, F: QueryFilter> {
    pieces: Clipped,
    base: <Whole<D, F> as Terms>::Base,
    run: Run,
    marker: (Invariant<D, F>, PhantomData<&'w ()>),
}

// SAFETY: its pointers stand for a borrow of a view, which is `Send + Sync`.
unsafe impl<D: QueryData, F: QueryFilter> Send for Share<'_, D, F> {}

impl<'w, D: QueryData, F: QueryFilter> Share<'w, D, F> {
    fn all(view: &'w View<'_, D, F>) -> Self {
        let entries = Listed::new(view.cache.entries(), view.store.tables());
        let (mut ahead, mut rows) = (entries, 0);
        // SAFETY: the entries and the base are the view's, which is borrowed.
        unsafe {
            if !Whole::<D, F>::all_quiet(&view.base, view.run.seen) {
                while let Some((_, whole)) = ahead.next::<Whole<D, F>>(&view.base) {
                    rows += whole.len();
                }
            }
        }
        Share { pieces: Clipped { entries, skip: 0, rows }, base: view.base, run: view.run, marker: Default::default() }
    }

    /// Gives up its later half, unless it is a single row.
    fn halve(&mut self) -> Option<Self> {
        let kept = self.pieces.rows / 2;
        // SAFETY: the pieces and the base are those of a view that is borrowed for `'w`.
        (kept > 0).then(|| Share { pieces: unsafe { self.pieces.split_off::<Whole<D, F>>(&self.base, kept) }, ..*self })
    }
}

macro_rules! parallel_iterators {
    ($($(#[$doc:meta])* $name:ident, $write:literal, $make:ident -> $item:ident;)*) => {$(
        $(#[$doc])*
        #[must_use = "iterators do nothing unless they are consumed"]
        pub struct $name<'w, D: QueryData, F: QueryFilter = ()>(Share<'w, D, F>);

        impl<'w, D: QueryData<$item<'w>: Send>, F: QueryFilter> ParallelIterator for $name<'w, D, F> {
            type Item = D::$item<'w>;

            fn drive_unindexed<C: UnindexedConsumer<Self::Item>>(self, consumer: C) -> C::Result {
                bridge_unindexed(Producer::<D, F, $write>(self.0), consumer)
            }
        }

        impl<'w, D: QueryData, F: QueryFilter> UnindexedProducer for Producer<'w, D, F, $write> {
            type Item = D::$item<'w>;

            fn split(mut self) -> (Self, Option<Self>) {
                let later = self.0.halve();
                (self, later.map(Producer))
            }

            #[inline]
            fn fold_with<G: Folder<Self::Item>>(self, folder: G) -> G {
                let Share { pieces, base, run, marker } = self.0;
                // SAFETY: the view is borrowed for `'w`, and no other share has these rows.
                folder.consume_iter(Rows::<D, F, $write>(unsafe { Walk::new(pieces, base, run) }, marker.1))
            }
        }

        impl<'w, D: QueryData, F: QueryFilter> Iterator for Rows<'w, D, F, $write> {
            type Item = D::$item<'w>;

            #[inline(always)]
            fn next(&mut self) -> Option<Self::Item> {
                let (cursor, row) = self.0.next()?;
                // SAFETY: the row matches and comes once, and the share had the right to it for `'w`.
                Some(D::$make(unsafe { D::Fetch::$make(&cursor, row, self.0.run) }))
            }

            #[inline]
            fn size_hint(&self) -> (usize, Option<usize>) {
                (self.0.at_least(), None)
            }

            #[inline(always)]
            fn fold<B, G: FnMut(B, Self::Item) -> B>(self, init: B, mut each: G) -> B {
                self.0.fold(
                    init,
                    #[inline(always)]
                    // SAFETY: as in `next`.
                    move |value, cursor, row, run| each(value, D::$make(unsafe { D::Fetch::$make(cursor, row, run) })),
                )
            }
        }
    )*};
}

/// A share as rayon divides it. With `WRITE`, its view is borrowed mutably.
struct Producer<'w, D: QueryData, F: QueryFilter, const WRITE: bool>(Share<'w, D, F>);

/// A share as one thread walks it.
struct Rows<'w, D: QueryData, F: QueryFilter, const WRITE: bool>(
    Walk<D::Fetch, F::Terms, Clipped, WRITE>,
    PhantomData<&'w ()>,
);

parallel_iterators! {
    /// Reads a view's rows on several threads. See [`View::par_iter`].
    ParIter, false, read -> Read;
    /// [`ParIter`], with items that can write.
    ParIterMut, true, item -> Item;
}

impl<D: QueryData, F: QueryFilter> View<'_, D, F> {
    /// Reads every matching row, on the rayon pool that this is consumed in. It collects in [`iter`](Self::iter)'s order.
    ///
    /// Entering the pool costs tens of microseconds, so `iter` is faster for light work. Where rows are divided depends
    /// on timing, so a floating-point `sum` or `reduce` can differ in its last digits from run to run.
    #[inline]
    pub fn par_iter(&self) -> ParIter<'_, D, F> {
        ParIter(Share::all(self))
    }

    /// [`par_iter`](Self::par_iter), with items that can write.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// #[derive(Component)]
    /// struct Mass(u64);
    ///
    /// let mut world = World::new();
    /// world.spawn_batch((1..=100).map(Mass));
    ///
    /// let mut query = Query::<&mut Mass>::new();
    /// let mut view = query.view_mut(&mut world);
    /// view.par_iter_mut().for_each(|mass| mass.0 *= 2);
    /// assert_eq!(view.par_iter().map(|mass| mass.0).sum::<u64>(), 10_100);
    /// ```
    #[inline]
    pub fn par_iter_mut(&mut self) -> ParIterMut<'_, D, F> {
        self.invalidate_tables();
        ParIterMut(Share::all(self))
    }
}

crate::base::opaque_debug!([D: QueryData, F: QueryFilter] ParIter<'_, D, F>);
crate::base::opaque_debug!([D: QueryData, F: QueryFilter] ParIterMut<'_, D, F>);
