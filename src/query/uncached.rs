//! Iteration without a `Query`, behind `World::iter` and `iter_mut`.
//!
//! Nothing is cached: each call looks its components up, and scans the tables of the rarest required one.

#![allow(unsafe_code)]

use super::access::assert_unaliased;
use super::ancestors::AncestorCache;
use super::data::QueryData;
use super::iter::{AncestorCaches, WorldIter, WorldIterMut};
use super::matcher::candidates_of;
use super::terms::{Direct, Fetch};
use super::walk::Walk;
use crate::base::ids::TableId;
use crate::base::tick::{Run, Runs, Seen};
use crate::store::{Store, candidates::Candidates};

impl Store {
    /// Starts a run that may write, for a query that has seen no changes. Panics if `D` aliases itself.
    #[inline(always)]
    #[track_caller]
    pub(super) fn start_uncached_run<D: QueryData>(&mut self) -> Run {
        assert_unaliased::<D::Fetch, (), D>();
        self.lease(1).start(&mut Seen::default())
    }

    /// Makes a walk over the tables that match `D`, and the ancestor caches that it points to, which must outlive it.
    #[inline(always)]
    fn scan<D: Fetch, const WRITE: bool>(&self, run: Run) -> (Walk<D, (), Candidates<'_>, WRITE>, AncestorCaches) {
        let new_cache = |_| {
            let mut cache = AncestorCache::default();
            cache.reset(self.entities().slots.len());
            cache
        };
        let caches: AncestorCaches = (D::UP_TERMS > 0).then(|| (0..D::UP_TERMS).map(new_cache).collect());
        // SAFETY: the base and the candidates are made for `D` from this store, which the candidates borrow. With no
        // filter, only a join can test ticks, and the query cannot write what its joins read.
        unsafe {
            let mut base = D::base(self, Direct(TableId::EMPTY));
            D::attach(&mut base, &mut caches.as_deref().unwrap_or_default().iter());
            if WRITE && D::WRITES_UNTRACKED && self.is_versioned() {
                Walk::<D, (), _, false>::new(candidates_of::<D>(self), (base, ()), run).invalidate_tables();
            }
            (Walk::new(candidates_of::<D>(self), (base, ()), run), caches)
        }
    }

    #[inline(always)]
    pub(crate) fn iter<D: QueryData>(&self) -> WorldIter<'_, D> {
        let (walk, caches) = self.scan(Run::default());
        // SAFETY: the items borrow the store.
        unsafe { WorldIter::new(walk, caches) }
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn iter_mut<D: QueryData>(&mut self) -> WorldIterMut<'_, D> {
        let run = self.start_uncached_run::<D>();
        let (walk, caches) = self.scan(run);
        // SAFETY: `D` does not alias itself, and the items borrow the store mutably.
        unsafe { WorldIterMut::new(walk, caches) }
    }
}
