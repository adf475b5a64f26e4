//! Queries whose terms are given at run time.
//!
//! They use the same matcher and cache as a typed query. What the compiler checks for a typed query is checked here
//! when each run begins. `chunker` then cuts the cache's entries into chunks, and `chunk` lends out their columns.

#![allow(unsafe_code)]

pub(crate) mod chunk;
mod chunker;

use super::cache::Cache;
use super::isa::widest;
use super::late::call_inlined;
use super::term::{Need, Subject, Term, Usage};
use crate::base::error::{Result, error};
use crate::base::reader::Readers;
use crate::base::tick::{Run, Runs, Seen};
use crate::links::id::Id;
use crate::store::Store;
use alloc::vec::Vec;
use chunk::{Binding, DynamicChunk, Lender};
use chunker::{Chunker, TickFilter};
use core::{fmt, mem};

/// A cached query whose terms are chosen at run time, for scripts and editors. It yields slices, so it is about as fast
/// as [`View::chunks_mut`](crate::View::chunks_mut).
///
/// A term is anything that converts to an [`Id`]: a [`Key`](crate::Key), a [`ByteKey`](crate::ByteKey), a tag, or the
/// [entity of a Rust component](crate::World::component). The terms that give access to values (`write`, `read`,
/// `optional` and `optional_write`) are numbered from 0 in the order in which they were added. A [`DynamicChunk`] takes
/// those numbers.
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
/// Like a [`Query`](crate::Query), it borrows nothing, and skips entities that have [`Disabled`](crate::Disabled)
/// unless a term names `Disabled`. Building one never fails; instead, each run [checks](DynamicQuery::check) the terms.
#[derive(Default)]
pub struct DynamicQuery {
    /// The matcher's leaves are the numbered terms, followed by one for each of `tick_filters`.
    cache: Cache,
    tick_filters: Vec<TickFilter>,
    /// The first id that one term writes and another reads or writes. If there is one, every run fails.
    aliased: Option<Id>,
    /// One for each numbered term. They are valid only during a run.
    bindings: Vec<Binding>,
}

impl DynamicQuery {
    /// Makes a query without terms. Until some are added it matches every enabled entity, including those that serve as
    /// tags and keys.
    pub fn new() -> DynamicQuery {
        DynamicQuery::default()
    }

    /// Adds a numbered term that requires the id, like `&mut T`. Get its values with [`DynamicChunk::write`].
    #[must_use]
    pub fn write(self, id: impl Into<Id>) -> DynamicQuery {
        self.with_numbered_term(id.into(), Need::Present, Usage::Writes)
    }

    /// Adds a numbered term that requires the id, like `&T`. Get its values with [`DynamicChunk::read`].
    #[must_use]
    pub fn read(self, id: impl Into<Id>) -> DynamicQuery {
        self.with_numbered_term(id.into(), Need::Present, Usage::Reads)
    }

    /// Adds a numbered term that does not require the id, like `Option<&T>`. Get its values with
    /// [`DynamicChunk::read`], in the chunks that [have](DynamicChunk::has) them.
    ///
    /// ```
    /// # use transecs::{DynamicQuery, prelude::*};
    /// let mut world = World::new();
    /// let (health, armour) = (world.define::<u32>("health"), world.define::<u32>("armour"));
    /// let [knight, peasant] = [(); 2].map(|()| world.spawn(()));
    /// world.set_key(knight, health, 10)?;
    /// world.set_key(knight, armour, 5)?;
    /// world.set_key(peasant, health, 3)?;
    ///
    /// let mut total = 0;
    /// DynamicQuery::new().read(health).optional(armour).for_each_chunk(&mut world, |chunk| {
    ///     total += chunk.read::<u32>(0)?.iter().sum::<u32>();
    ///     if chunk.has(1) {
    ///         total += chunk.read::<u32>(1)?.iter().sum::<u32>();
    ///     }
    ///     Ok(())
    /// })?;
    /// assert_eq!(total, 18);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    #[must_use]
    pub fn optional(self, id: impl Into<Id>) -> DynamicQuery {
        self.with_numbered_term(id.into(), Need::Either, Usage::Reads)
    }

    /// Adds a numbered term that does not require the id, like `Option<&mut T>`. Get its values with
    /// [`DynamicChunk::write`], in the chunks that [have](DynamicChunk::has) them.
    #[must_use]
    pub fn optional_write(self, id: impl Into<Id>) -> DynamicQuery {
        self.with_numbered_term(id.into(), Need::Either, Usage::Writes)
    }

    /// Narrows the query to entities that have the id, which may be a pair or a wildcard.
    #[must_use]
    pub fn with(self, id: impl Into<Id>) -> DynamicQuery {
        self.with_id_filter(id.into(), true)
    }

    /// Narrows the query to entities that lack the id, which may be a pair or a wildcard.
    #[must_use]
    pub fn without(self, id: impl Into<Id>) -> DynamicQuery {
        self.with_id_filter(id.into(), false)
    }

    /// Narrows the query to entities that have gained the id since the previous run, like [`Added`](crate::Added). The
    /// id must be tracked. In a game that rewinds, see [`rewind_with`](DynamicQuery::rewind_with).
    #[must_use]
    pub fn added(self, id: impl Into<Id>) -> DynamicQuery {
        self.with_tick_filter(id.into(), TickFilter::Added)
    }

    /// Narrows the query to entities whose value of the id has been inserted or written since the previous run, like
    /// [`Changed`](crate::Changed). The id must be tracked. In a game that rewinds, see
    /// [`rewind_with`](DynamicQuery::rewind_with).
    #[must_use]
    pub fn changed(self, id: impl Into<Id>) -> DynamicQuery {
        self.with_tick_filter(id.into(), TickFilter::Changed)
    }

    /// How many terms have a number.
    fn numbered(&self) -> usize {
        self.cache.matcher.leaf_count() - self.tick_filters.len()
    }

    fn with_numbered_term(mut self, id: Id, need: Need, usage: Usage) -> DynamicQuery {
        let clashes = |other: &Term| other.subject == Subject::Id(id) && other.usage.max(usage) == Usage::Writes;
        let is_aliased = self.cache.matcher.terms()[..self.numbered()].iter().any(clashes);
        self.aliased = self.aliased.or(is_aliased.then_some(id));
        self.cache.matcher.insert_leaf(self.numbered(), Term::leaf_of_id(id, need, usage));
        self.cache.invalidate();
        self
    }

    fn with_tick_filter(mut self, id: Id, filter: TickFilter) -> DynamicQuery {
        self.cache
            .matcher
            .insert_leaf(self.cache.matcher.leaf_count(), Term::leaf_of_id(id, Need::Present, Usage::Reads));
        self.tick_filters.push(filter);
        self.cache.invalidate();
        self
    }

    fn with_id_filter(mut self, id: Id, with: bool) -> DynamicQuery {
        self.cache.matcher.push_id(id, with);
        self.cache.invalidate();
        self
    }

    pub(crate) fn register_reader(&mut self, store: &Store, readers: &mut Readers) {
        self.cache.register_reader(store, readers);
    }

    /// Checks every term against a store. Returns whether each leaf still resolves to the component that the cache has
    /// for it.
    pub(crate) fn check_in(&self, store: &Store) -> Result<bool> {
        self.check_terms(store).map_err(|why| why.within(format_args!("a dynamic query cannot run")))
    }

    fn check_terms(&self, store: &Store) -> Result<bool> {
        let (matcher, mut is_same) = (&self.cache.matcher, true);
        for (position, (term, known)) in matcher.named().take(matcher.leaf_count()).enumerate() {
            let Subject::Id(id) = term.subject else { unreachable!("every term of a dynamic query names an id") };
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
        for term in &matcher.terms()[matcher.leaf_count()..] {
            let Subject::Id(id) = term.subject else { unreachable!("every term of a dynamic query names an id") };
            if id.entity().is_some() { store.expect_component(id).map(drop) } else { store.expect_id(id) }?;
        }
        self.aliased.map_or(Ok(is_same), |id| {
            Err(error!(InvalidId, "`{}` is written, and also read or written by another term", store.label(id)))
        })
    }

    /// Prepares a run: checks the terms, updates the cache, and binds each numbered term. Returns the run's chunks as
    /// entries.
    fn bind(&mut self, store: &Store) -> Result<(&Cache, &[Binding], &[u32])> {
        if !self.check_in(store)? {
            // A tag or a key can get a different record without a new epoch, for example in a restore.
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

        let mut chunks = mem::take(&mut self.cache.chunks);
        let chunker =
            Chunker { store, cache: &self.cache, tick_filters: &self.tick_filters, seen: self.cache.reader.seen() };
        let is_chunked = chunker.is_needed();
        if is_chunked {
            // SAFETY: the cache is current and prepared, and nothing writes while the store is shared.
            unsafe { chunker.list(&mut chunks) };
        }
        self.cache.chunks = chunks;
        let chunks = match is_chunked {
            true => &self.cache.chunks,
            // A write is recorded in one table's column, so its chunk must not span merged tables.
            false if self.bindings.iter().any(Binding::records_writes) => self.cache.unmerged_entries(),
            false => self.cache.entries(),
        };
        Ok((&self.cache, &self.bindings, chunks))
    }

    #[inline(always)]
    pub(crate) fn run(
        &mut self,
        store: &mut Store,
        mut each: impl FnMut(DynamicChunk<'_>) -> Result<()>,
    ) -> Result<()> {
        let (cache, bindings, chunks) = self.bind(store)?;
        let (now, stride) = (store.lease(1).start(&mut Seen::default()).now, cache.stride());
        // SAFETY: the store is borrowed mutably for the run, and the tick is leased.
        let lender = &unsafe { Lender::new(store, &cache.matcher.terms()[..bindings.len()], now) };
        let lens = store.tables().lens.as_ptr();
        widest(
            #[inline(always)]
            move || {
                let mut each = |_: Result<()>, chunk| each(chunk);
                for entry in chunks.chunks_exact(stride) {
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
        // The changes count as seen only now, so that a run that ends in an error does not lose those in the rows it
        // did not reach.
        if !self.tick_filters.is_empty() {
            self.cache.reader.run(|kept| Run { seen: mem::replace(kept, Seen::until(now)), now });
        }
        Ok(())
    }
}

impl fmt::Debug for DynamicQuery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("DynamicQuery::new()")?;
        for (position, term) in self.cache.matcher.terms().iter().enumerate() {
            let filter = position.checked_sub(self.numbered()).and_then(|nth| self.tick_filters.get(nth));
            let call = match (filter, term.need, term.usage) {
                (Some(TickFilter::Added), ..) => "added",
                (Some(TickFilter::Changed), ..) => "changed",
                (_, Need::Either, Usage::Writes) => "optional_write",
                (_, _, Usage::Writes) => "write",
                (_, Need::Either, _) => "optional",
                (_, _, Usage::Reads) => "read",
                (_, Need::Present, _) => "with",
                (_, Need::Absent, _) => "without",
            };
            if let Subject::Id(id) = term.subject {
                write!(f, ".{call}({id:?})")?;
            }
        }
        Ok(())
    }
}
