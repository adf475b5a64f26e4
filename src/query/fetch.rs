//! Looks up one entity's item without a `Query`, behind `World::fetch` and `fetch_mut`.
//!
//! Nothing is cached. Unlike a query, a fetch hides no table, so it also finds disabled entities.

#![allow(unsafe_code)]

use super::data::QueryData;
use super::miss::Miss;
use super::term::Term;
use super::terms::{Direct, Fetch, Terms};
use super::view::Found;
use crate::base::tick::{Run, Seen};
use crate::base::{error::Result, handle::Entity, ids::TableId};
use crate::store::{Store, tables::Flags};
use core::any::type_name;

impl Store {
    /// The entity's row, or the error that says why it does not match `D`.
    #[inline(always)]
    fn find_row<D: QueryData>(&self, entity: Entity) -> Result<Found<D>> {
        // SAFETY: the location is a living entity's, and the store stays borrowed.
        unsafe {
            let base = D::Fetch::base(self, Direct(TableId::EMPTY));
            if let Some(at) = self.entities().locate(entity)
                && let Some(cursor) = D::Fetch::enter(&base, Direct(at.table))
                && D::Fetch::accepts(&cursor, at.row.index(), Seen::default())
            {
                return Ok((cursor, at.row.index()));
            }
        }
        core::hint::cold_path();
        // SAFETY: nothing writes while the store is shared.
        let why = unsafe { Miss::of::<D::Fetch>(self, entity, Flags::default(), Seen::default()) };
        let (why, mut blamed, mut position) = (why.unwrap_or(Miss::FILTERED), None, 0);
        D::Fetch::describe(true, &mut |term: Term| {
            blamed = if position == why.position() { Some(term) } else { blamed };
            position += 1;
        });
        Err(why.into_error(entity, blamed.as_ref(), type_name::<D>()))
    }

    #[inline(always)]
    pub(crate) fn fetch<D: QueryData>(&self, entity: Entity) -> Result<D::Read<'_>> {
        let (cursor, row) = self.find_row::<D>(entity)?;
        // SAFETY: the row matches, and the item borrows the store.
        Ok(D::read(unsafe { D::Fetch::read(&cursor, row, Run::default()) }))
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn fetch_mut<D: QueryData>(&mut self, entity: Entity) -> Result<D::Item<'_>> {
        let run = self.start_uncached_run::<D>();
        let (cursor, row) = self.find_row::<D>(entity)?;
        // SAFETY: the row matches, `D` does not alias itself, and the item borrows the store mutably.
        unsafe {
            D::Fetch::raise_summaries(&cursor, run.now);
            if D::Fetch::WRITES_UNTRACKED && self.is_versioned() {
                core::hint::cold_path();
                D::Fetch::invalidate(&cursor);
            }
            Ok(D::item(D::Fetch::item(&cursor, row, run)))
        }
    }
}
