//! Queries without a handle, which look their components up each time.

#![allow(unsafe_code)]

use super::access::assert_unaliased;
use super::data::QueryData;
use super::iter::{Trails, WorldIter, WorldIterMut};
use super::matcher::candidates_of;
use super::miss::Why;
use super::term::Term;
use super::terms::{Direct, Fetch, Terms};
use super::trail::Trail;
use super::view::Found;
use super::walk::Walk;
use crate::base::error::Result;
use crate::base::handle::Entity;
use crate::base::ids::TableId;
use crate::base::tick::{Run, Runs, Seen};
use crate::store::{Store, candidates::Candidates, tables::Flags};
use core::any::type_name;

impl Store {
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
        // SAFETY: nothing writes while the store is borrowed like this.
        let why = unsafe { Why::of::<D::Fetch>(self, entity, Flags::default(), Seen::default()) };
        let (why, mut blamed, mut position) = (why.unwrap_or(Why::FILTERED), None, 0);
        D::Fetch::describe(true, &mut |term: Term| {
            blamed = if position == why.position() { Some(term) } else { blamed };
            position += 1;
        });
        Err(why.into_error(entity, blamed.as_ref(), type_name::<D>()))
    }

    /// A run that may write, to which everything is new.
    #[inline(always)]
    #[track_caller]
    fn write_once<D: QueryData>(&mut self) -> Run {
        assert_unaliased::<D::Fetch, (), D>();
        self.lease(1).start(&mut Seen::default())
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
        let run = self.write_once::<D>();
        let (cursor, row) = self.find_row::<D>(entity)?;
        // SAFETY: the row matches, `D` does not alias itself, and the item borrows the store mutably.
        unsafe {
            D::Fetch::touch(&cursor, run.now);
            if D::Fetch::UNTRACKED && self.is_versioned() {
                core::hint::cold_path();
                D::Fetch::invalidate(&cursor);
            }
            Ok(D::item(D::Fetch::item(&cursor, row, run)))
        }
    }

    /// The walk may be used only while the trails are kept.
    #[inline(always)]
    fn scan<D: Fetch, const WRITE: bool>(&self, run: Run) -> (Walk<D, (), Candidates<'_>, WRITE>, Trails) {
        let new_trail = |_| {
            let mut trail = Trail::default();
            trail.renew(self.entities().slots.len());
            trail
        };
        let trails: Trails = (D::CLIMBS > 0).then(|| (0..D::CLIMBS).map(new_trail).collect());
        // SAFETY: all is made for `D` from this store, which the candidates borrow. Only a join filters on ticks, and
        // nothing writes those.
        unsafe {
            let mut base = D::base(self, Direct(TableId::EMPTY));
            D::attach(&mut base, &mut trails.as_deref().unwrap_or_default().iter());
            if WRITE && D::UNTRACKED && self.is_versioned() {
                Walk::<D, (), _, false>::new(candidates_of::<D>(self), (base, ()), run).invalidate_tables();
            }
            (Walk::new(candidates_of::<D>(self), (base, ()), run), trails)
        }
    }

    #[inline(always)]
    pub(crate) fn iter<D: QueryData>(&self) -> WorldIter<'_, D> {
        let (walk, trails) = self.scan(Run::default());
        // SAFETY: the items borrow the store.
        unsafe { WorldIter::new(walk, trails) }
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn iter_mut<D: QueryData>(&mut self) -> WorldIterMut<'_, D> {
        let run = self.write_once::<D>();
        let (walk, trails) = self.scan(run);
        // SAFETY: `D` does not alias itself, and the items borrow the store mutably.
        unsafe { WorldIterMut::new(walk, trails) }
    }
}
