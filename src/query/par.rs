//! Parallel iteration over a view.
//!
//! Work is divided by rows, not by tables, so a large table is split between threads and small tables are grouped. Each
//! *share* of the rows is an ordinary `Walk`.
//!
//! No two shares have a row in common, and a walk reads only its own rows' ticks. Two shares that meet inside a word
//! use the same presence bits, which nothing writes, and the same block summary, which is atomic.

#![allow(unsafe_code)]

use super::data::QueryData;
use super::filters::QueryFilter;
use super::iter::{Invariant, impl_iterator};
use super::pieces::{CachedPieces, Pieces};
use super::terms::{Fetch, Terms};
use super::view::{AllTerms, View};
use super::walk::Walk;
use crate::base::tick::Run;
use core::{marker::PhantomData, ops::Range};
use rayon::iter::ParallelIterator;
use rayon::iter::plumbing::{Folder, UnindexedConsumer, UnindexedProducer, bridge_unindexed};

/// A range of consecutive rows from a list of entries, which may start and end in the middle of a table.
#[derive(Clone)]
struct RowRange {
    entries: CachedPieces,
    /// How many rows to skip. It is less than the number of rows in the first entry that is not empty.
    skip: usize,
    /// How many rows are left in the range.
    rows: usize,
}

impl Pieces for RowRange {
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

impl RowRange {
    /// Keeps the first `kept` rows, and returns the rest. `kept` must be less than `self.rows`.
    ///
    /// # Safety
    /// As for `Pieces::next`.
    unsafe fn split_off<Q: Terms>(&mut self, base: &Q::Base, kept: usize) -> RowRange {
        let mut rest = RowRange { entries: self.entries, skip: self.skip + kept, rows: self.rows - kept };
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

/// One thread's share of a view's rows. It holds the view's rights to those rows for `'w`.
struct Share<'w, D: QueryData, F: QueryFilter> {
    pieces: RowRange,
    base: <AllTerms<D, F> as Terms>::Base,
    run: Run,
    marker: (Invariant<D, F>, PhantomData<&'w ()>),
}

// SAFETY: its pointers stand for a borrow of a view, which is `Send + Sync`.
unsafe impl<D: QueryData, F: QueryFilter> Send for Share<'_, D, F> {}

impl<'w, D: QueryData, F: QueryFilter> Share<'w, D, F> {
    fn all(view: &'w View<'_, D, F>) -> Self {
        let entries = CachedPieces::new(view.cache.entries(), view.store.tables());
        let (mut ahead, mut rows) = (entries, 0);
        // SAFETY: the entries and the base are the view's, which is borrowed.
        unsafe {
            if !AllTerms::<D, F>::all_unchanged(&view.base, view.run.seen) {
                while let Some((_, whole)) = ahead.next::<AllTerms<D, F>>(&view.base) {
                    rows += whole.len();
                }
            }
        }
        Share {
            pieces: RowRange { entries, skip: 0, rows },
            base: view.base,
            run: view.run,
            marker: Default::default(),
        }
    }

    /// Splits off the second half of the rows, unless there are fewer than two.
    fn halve(&mut self) -> Option<Self> {
        let kept = self.pieces.rows / 2;
        // SAFETY: the pieces and the base are those of a view that is borrowed for `'w`.
        let pieces = (kept > 0).then(|| unsafe { self.pieces.split_off::<AllTerms<D, F>>(&self.base, kept) })?;
        Some(Share { pieces, ..*self })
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
                let walk = unsafe { Walk::new(pieces, base, run) };
                folder.consume_iter(Rows::<D, F, $write> { walk, _marker: marker.1 })
            }
        }

        impl_iterator!(['w,] Rows<'w, D, F, $write>, $make -> D::$item<'w>, next, call_directly);
    )*};
}

/// A share in the form that rayon splits. With `WRITE`, its view is borrowed mutably.
struct Producer<'w, D: QueryData, F: QueryFilter, const WRITE: bool>(Share<'w, D, F>);

/// The iterator with which one thread walks its share.
struct Rows<'w, D: QueryData, F: QueryFilter, const WRITE: bool> {
    walk: Walk<D::Fetch, F::Terms, RowRange, WRITE>,
    _marker: PhantomData<&'w ()>,
}

#[inline(always)]
fn call_directly<B, T>(each: &mut impl FnMut(B, T) -> B, value: B, item: T) -> B {
    each(value, item)
}

parallel_iterators! {
    /// The rayon iterator of [`View::par_iter`], which yields read-only items.
    ParIter, false, read -> Read;
    /// The rayon iterator of [`View::par_iter_mut`], which yields items that can write.
    ParIterMut, true, item -> Item;
}

impl<D: QueryData, F: QueryFilter> View<'_, D, F> {
    /// Iterates over the matching entities in parallel, read-only. It runs on the current rayon pool, and `collect`
    /// keeps the order of [`iter`](Self::iter). See [`par_iter_mut`](Self::par_iter_mut) for an example.
    ///
    /// Entering the pool costs tens of microseconds, so `iter` is faster for light work. How the rows are divided
    /// between threads depends on timing, so a floating-point `sum` or `reduce` can differ in its last digits from run
    /// to run.
    #[inline]
    pub fn par_iter(&self) -> ParIter<'_, D, F> {
        ParIter(Share::all(self))
    }

    /// Iterates over the matching entities in parallel, with items that can write. See [`par_iter`](Self::par_iter) for
    /// the order and the cost.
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
