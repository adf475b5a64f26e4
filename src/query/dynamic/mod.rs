//! Queries whose terms are given at run time.
//!
//! They have the matcher and the cache of a typed query. What a type would have settled is checked when a run begins,
//! and bound for that run. `sieve` then cuts the cache's entries into stretches of rows, and `chunk` lends those out.

#![allow(unsafe_code)]

pub(crate) mod chunk;
mod sieve;

use super::cache::Cache;
use super::isa::widest;
use super::late::call_inlined;
use super::term::{Key, Need, Term, Usage};
use crate::base::error::{Result, error};
use crate::base::reader::Readers;
use crate::base::tick::{Run, Runs, Seen};
use crate::links::id::Id;
use crate::store::Store;
use alloc::vec::Vec;
use chunk::{Binding, DynamicChunk, Lender};
use core::{fmt, mem};
use sieve::{News, Sieve};

/// A cached query whose terms are ids, for scripts and editors. It yields slices, so it is about as fast as
/// [`View::chunks_mut`](crate::View::chunks_mut).
///
/// A term is anything that converts to an [`Id`]: a [`Key`](crate::Key), a [`ByteKey`](crate::ByteKey), a tag, or the
/// [entity of a Rust component](crate::World::component). Those that lend values, which are `write`, `read`,
/// `optional` and `optional_write`, are numbered from 0 in the order in which they were added.
///
/// ```
/// # use transecs::{DynamicQuery, prelude::*};
/// #[derive(Component)]
/// struct Position(f32);
///
/// let mut world = World::new();
/// let speed = world.define::<f32>("speed");
/// let ship = world.spawn(Position(0.0));
/// world.set_key(ship, speed, 2.0)?;
///
/// let mut movers = DynamicQuery::new().write(world.component::<Position>()).read(speed);
/// movers.for_each_chunk(&mut world, |mut chunk| {
///     let (positions, speeds) = (chunk.write::<Position>(0)?, chunk.read::<f32>(1)?);
///     positions.iter_mut().zip(speeds).for_each(|(position, speed)| position.0 += speed);
///     Ok(())
/// })?;
/// assert_eq!(world.get::<Position>(ship)?.0, 2.0);
/// # Ok::<(), transecs::Error>(())
/// ```
///
/// Like a [`Query`](crate::Query), it borrows nothing, and skips entities that have [`Disabled`](crate::Disabled) unless
/// it names that. Building one never fails: each run [checks](DynamicQuery::check) the terms.
#[derive(Default)]
pub struct DynamicQuery {
    /// Its leaves are the numbered terms, and then one for each of `news`.
    cache: Cache,
    news: Vec<News>,
    /// The first id that is written and also lent by another term.
    aliased: Option<Id>,
    /// One for each numbered term. They are good only during a run.
    bindings: Vec<Binding>,
}

impl DynamicQuery {
    /// A query without terms. It matches every entity, those that serve as tags and keys included.
    pub fn new() -> DynamicQuery {
        DynamicQuery::default()
    }

    /// Matches the entities that have the id, and lends their values to [`DynamicChunk::write`].
    #[must_use]
    pub fn write(self, id: impl Into<Id>) -> DynamicQuery {
        self.lending(id.into(), Need::Present, Usage::Writes)
    }

    /// Matches the entities that have the id, and lends their values to [`DynamicChunk::read`].
    #[must_use]
    pub fn read(self, id: impl Into<Id>) -> DynamicQuery {
        self.lending(id.into(), Need::Present, Usage::Reads)
    }

    /// Lends the id's values to [`DynamicChunk::read`] in the chunks that [have](DynamicChunk::has) them.
    #[must_use]
    pub fn optional(self, id: impl Into<Id>) -> DynamicQuery {
        self.lending(id.into(), Need::Either, Usage::Reads)
    }

    /// Lends the id's values to [`DynamicChunk::write`] in the chunks that [have](DynamicChunk::has) them.
    #[must_use]
    pub fn optional_write(self, id: impl Into<Id>) -> DynamicQuery {
        self.lending(id.into(), Need::Either, Usage::Writes)
    }

    /// Narrows the query to entities that have the id, which may be a pair or a wildcard.
    #[must_use]
    pub fn with(self, id: impl Into<Id>) -> DynamicQuery {
        self.narrowed(id.into(), true)
    }

    /// Narrows the query to entities that lack the id, which may be a pair or a wildcard.
    #[must_use]
    pub fn without(self, id: impl Into<Id>) -> DynamicQuery {
        self.narrowed(id.into(), false)
    }

    /// Narrows the query as [`Added`](crate::Added) does, by a tracked id. In a game that rewinds, see
    /// [`rewind_with`](DynamicQuery::rewind_with).
    #[must_use]
    pub fn added(self, id: impl Into<Id>) -> DynamicQuery {
        self.watching(id.into(), News::Added)
    }

    /// Narrows the query as [`Changed`](crate::Changed) does, by a tracked id. In a game that rewinds, see
    /// [`rewind_with`](DynamicQuery::rewind_with).
    #[must_use]
    pub fn changed(self, id: impl Into<Id>) -> DynamicQuery {
        self.watching(id.into(), News::Changed)
    }

    /// How many terms have a number.
    fn numbered(&self) -> usize {
        self.cache.matcher.width() - self.news.len()
    }

    fn lending(mut self, id: Id, need: Need, usage: Usage) -> DynamicQuery {
        let clashes = |other: &Term| other.key == Key::Id(id) && other.usage.max(usage) == Usage::Writes;
        let is_aliased = self.cache.matcher.terms()[..self.numbered()].iter().any(clashes);
        self.aliased = self.aliased.or(is_aliased.then_some(id));
        self.cache.matcher.insert_leaf(self.numbered(), Term::leaf_of_id(id, need, usage));
        self.cache.invalidate();
        self
    }

    fn watching(mut self, id: Id, news: News) -> DynamicQuery {
        self.cache.matcher.insert_leaf(self.cache.matcher.width(), Term::leaf_of_id(id, Need::Present, Usage::Reads));
        self.news.push(news);
        self.cache.invalidate();
        self
    }

    fn narrowed(mut self, id: Id, with: bool) -> DynamicQuery {
        self.cache.matcher.push_id(id, with);
        self.cache.invalidate();
        self
    }

    pub(crate) fn register_reader(&mut self, store: &Store, readers: &mut Readers) {
        self.cache.register_reader(store, readers);
    }

    /// Checks every term against a store, and says whether each leaf has the component that the cache knows.
    pub(crate) fn check_in(&self, store: &Store) -> Result<bool> {
        self.check_terms(store).map_err(|why| why.within(format_args!("a dynamic query cannot run")))
    }

    fn check_terms(&self, store: &Store) -> Result<bool> {
        let (matcher, mut is_same) = (&self.cache.matcher, true);
        for (position, (term, known)) in matcher.named().take(matcher.width()).enumerate() {
            let Key::Id(id) = term.key else { unreachable!("every term of a dynamic query names an id") };
            let component = store.expect_component(id)?;
            let descriptor = &store.records()[component].descriptor;
            if term.usage == Usage::Writes && !descriptor.mutable {
                return Err(error!(InvalidId, "`{}` is immutable, so only an insert changes it", store.label(id)));
            }
            if position >= self.numbered() && !descriptor.is_tracked() {
                return Err(error!(InvalidId, "changes to `{}` are not tracked", store.label(id)));
            }
            is_same &= component == known;
        }
        for term in &matcher.terms()[matcher.width()..] {
            let Key::Id(id) = term.key else { unreachable!("every term of a dynamic query names an id") };
            if id.entity().is_some() { store.expect_component(id).map(drop) } else { store.expect_id(id) }?;
        }
        self.aliased.map_or(Ok(is_same), |id| {
            Err(error!(InvalidId, "`{}` is written, and also read or written by another term", store.label(id)))
        })
    }

    /// Binds each numbered term, and returns the stretches of a run, as entries.
    fn bind(&mut self, store: &Store) -> Result<(&Cache, &[Binding], &[u32])> {
        if !self.check_in(store)? {
            // A tag or a key can get another record while the tables keep their numbers.
            self.cache.invalidate();
        }
        if !self.cache.is_current(store) {
            self.cache.catch_up(store);
        }
        // SAFETY: the cache has just been made current.
        unsafe { self.cache.prepare(store) };
        self.bindings.clear();
        let leaves = self.cache.matcher.leaves(store).take(self.numbered());
        self.bindings.extend(leaves.map(|(term, record)| Binding::new(term, record)));

        let mut sieved = mem::take(&mut self.cache.sieved);
        let sieve = Sieve { store, cache: &self.cache, news: &self.news, seen: self.cache.reader.seen() };
        let is_sieved = sieve.is_needed();
        if is_sieved {
            // SAFETY: the cache is current and prepared, and nobody writes while the store is borrowed like this.
            unsafe { sieve.list(&mut sieved) };
        }
        self.cache.sieved = sieved;
        let stretches = match is_sieved {
            true => &self.cache.sieved,
            // A write is noted in one table's column, so its stretch must not run on into the next.
            false if self.bindings.iter().any(Binding::marks) => self.cache.unmerged_entries(),
            false => self.cache.entries(),
        };
        Ok((&self.cache, &self.bindings, stretches))
    }

    #[inline(always)]
    pub(crate) fn run(
        &mut self,
        store: &mut Store,
        mut each: impl FnMut(DynamicChunk<'_>) -> Result<()>,
    ) -> Result<()> {
        let (cache, bindings, stretches) = self.bind(store)?;
        let (now, stride) = (store.lease(1).start(&mut Seen::default()).now, cache.stride());
        // SAFETY: the store is borrowed mutably for the run, and the tick is leased.
        let lender = &unsafe { Lender::new(store, &cache.matcher.terms()[..bindings.len()], now) };
        let lens = store.tables().lens.as_ptr();
        widest(
            #[inline(always)]
            move || {
                let mut each = |_: Result<()>, chunk| each(chunk);
                for entry in stretches.chunks_exact(stride) {
                    // SAFETY: `bind` has found no alias, and has just made the bindings and the entries for this store.
                    // Each entry names one of its tables, and no two share a row.
                    let chunk = unsafe { lender.chunk(bindings, entry.as_ptr(), lens) };
                    if let Some(chunk) = chunk {
                        call_inlined(&mut each, Ok(()), chunk)?;
                    }
                }
                Ok(())
            },
        )?;
        // Only now, so that the news in the rows that an error has kept the run from is not lost.
        if !self.news.is_empty() {
            self.cache.reader.run(|kept| Run { seen: mem::replace(kept, Seen::until(now)), now });
        }
        Ok(())
    }
}

impl fmt::Debug for DynamicQuery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("DynamicQuery::new()")?;
        for (position, term) in self.cache.matcher.terms().iter().enumerate() {
            let news = position.checked_sub(self.numbered()).and_then(|nth| self.news.get(nth));
            let call = match (news, term.need, term.usage) {
                (Some(News::Added), ..) => "added",
                (Some(News::Changed), ..) => "changed",
                (_, Need::Either, Usage::Writes) => "optional_write",
                (_, _, Usage::Writes) => "write",
                (_, Need::Either, _) => "optional",
                (_, _, Usage::Reads) => "read",
                (_, Need::Present, _) => "with",
                (_, Need::Absent, _) => "without",
            };
            if let Key::Id(id) = term.key {
                write!(f, ".{call}({id:?})")?;
            }
        }
        Ok(())
    }
}
