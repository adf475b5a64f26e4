//! Finds one entity's row in a view, for `View::get` and every other method that looks entities up.
//!
//! The fast path reads the entity's slot and then the memo in `addresses`. The slow path goes through the cache's ids,
//! for the tables that the memo does not cover. Both give the same answer.

#![allow(unsafe_code)]

use super::cache::Cache;
use super::data::QueryData;
use super::filters::QueryFilter;
use super::matcher::Strategy;
use super::miss::Miss;
use super::pieces::enter_entry;
use super::terms::Terms;
use super::view::{AllTerms, Found, View};
use crate::base::{error::Result, handle::Entity, tick::Seen};
use crate::entity::{Location, Slot};
use crate::store::Store;
use core::any::type_name;

impl<D: QueryData, F: QueryFilter> View<'_, D, F> {
    /// The fast path of a lookup: the row at `at`, or why it does not match. `None` if the memo cannot tell. Without
    /// `EXPLAIN`, the reason is meaningless.
    ///
    /// # Safety
    /// `at` must be a living entity's location.
    #[inline(always)]
    unsafe fn ask_memo<const EXPLAIN: bool>(&self, at: Location) -> Option<Result<Found<D>, Miss>> {
        debug_assert!(self.cache.is_resolved(self.store));
        // SAFETY: the cache is this query's and resolved, so `enter` accepts a table that the memo says matches. The
        // row exists.
        unsafe {
            match self.memo.of::<AllTerms<D, F>>(at.table)? {
                Ok(addresses) => {
                    let cursor = AllTerms::<D, F>::enter(&self.base, addresses).unwrap_unchecked();
                    Some(match AllTerms::<D, F>::accepts(&cursor, at.row.index(), self.run.seen) {
                        true => Ok((cursor.0, at.row.index())),
                        false if !EXPLAIN => Err(Miss::FILTERED),
                        false => Err((addresses.lacking::<AllTerms<D, F>>(at.row))
                            .or_else(|| Miss::of_row::<AllTerms<D, F>>(&cursor, at.row.index(), self.run.seen))
                            .unwrap_or(Miss::FILTERED)),
                    })
                }
                Err(why) if !EXPLAIN || why.holds_for_all_rows::<AllTerms<D, F>>() => Some(Err(why)),
                Err(_) => None,
            }
        }
    }

    /// The entity's row, or why it does not match. Without `EXPLAIN`, the reason is meaningless.
    #[inline(always)]
    fn search<const EXPLAIN: bool>(&self, entity: Entity) -> Result<Found<D>, Miss> {
        if let Some(&Slot { generation, at }) = self.entities.get(entity.index() as usize) {
            if generation != entity.generation() {
                core::hint::cold_path();
                return Err(Miss::DEAD);
            }
            // SAFETY: the entity is alive.
            if let Some(answer) = unsafe { self.ask_memo::<EXPLAIN>(at) } {
                return answer;
            }
        }
        core::hint::cold_path();
        // SAFETY: the cache is this query's and current, and the view may read what the query declares.
        unsafe {
            let (store, cache, seen) = (self.store, self.cache, self.run.seen);
            let found = Self::find_by_ids(store, cache, entity, seen);
            found.ok_or_else(|| if EXPLAIN { Self::explain(store, cache, entity, seen) } else { Miss::FILTERED })
        }
    }

    /// Why `find_by_ids` has not found an entity.
    ///
    /// # Safety
    /// As for `find_by_ids`.
    #[cold]
    #[inline(never)]
    unsafe fn explain(store: &Store, cache: &Cache, entity: Entity, seen: Seen) -> Miss {
        // SAFETY: conflicts are decided without regard to id filters, so the view may read in every row that the
        // query's type matches.
        let why = unsafe { Miss::of::<AllTerms<D, F>>(store, entity, cache.matcher.hidden, seen) };
        why.or_else(|| cache.matcher.refusing_id(store, entity).map(Miss::refused)).unwrap_or(Miss::FILTERED)
    }

    /// The slow path of a lookup, for tables that the memo does not cover. It takes no `self`, so that the view can
    /// stay in registers.
    ///
    /// # Safety
    /// The store, the cache and `seen` must be those of a view that is still borrowed.
    #[cold]
    #[inline(never)]
    unsafe fn find_by_ids(store: &Store, cache: &Cache, entity: Entity, seen: Seen) -> Option<Found<D>> {
        let at = store.entities().locate_ordinary(entity)?;
        let passes =
            || cache.matcher.strategy == Strategy::Tables || cache.matcher.refusing_id(store, entity).is_none();
        let entry = cache.entry_of.get(at.table).filter(|_| passes())?;
        // SAFETY: `entry` is the offset of the table's entry, and the row is a living entity's.
        unsafe {
            let base = cache.base::<AllTerms<D, F>>(store);
            let cursor =
                enter_entry::<AllTerms<D, F>>(&base, at.table, cache.table_entries.as_ptr().add(entry.index()));
            AllTerms::<D, F>::accepts(&cursor, at.row.index(), seen).then_some((cursor.0, at.row.index()))
        }
    }

    /// The entity's row, if it matches.
    #[inline(always)]
    pub(super) fn find(&self, entity: Entity) -> Option<Found<D>> {
        self.search::<false>(entity).ok()
    }

    /// `find`, for an entity whose location is already known.
    ///
    /// # Safety
    /// `at` must be a living entity's location.
    #[inline(always)]
    pub(super) unsafe fn find_at(&self, at: Location) -> Option<Found<D>> {
        // SAFETY: passed on from the caller. The cache is this query's, and current.
        unsafe {
            if let Some(answer) = self.ask_memo::<false>(at) {
                return answer.ok();
            }
            core::hint::cold_path();
            Self::find_by_ids(self.store, self.cache, self.store.tables().rows(at.table)[at.row.index()], self.run.seen)
        }
    }

    /// The entity's row, or the error that says why it does not match.
    #[inline(always)]
    pub(super) fn locate(&self, entity: Entity) -> Result<Found<D>> {
        match self.search::<true>(entity) {
            Ok(found) => Ok(found),
            Err(why) => {
                Err(why.into_error(entity, self.cache.matcher.terms().get(why.position()), type_name::<(D, F)>()))
            }
        }
    }
}
