//! The `Query` handle, and the ways in which a borrow of a world's store turns it into a view.
//!
//! The methods that take a `World` are in `world/query.rs`.

#![allow(unsafe_code)]

use super::access::{Access, assert_unaliased};
use super::addresses::Form;
use super::cache::Cache;
use super::data::{QueryData, ReadOnlyQueryData};
use super::filters::QueryFilter;
use super::iter::{Invariant, Iter, IterMut};
use super::matcher::{Outline, Route};
use super::scratch::Scratch;
use super::terms::Terms;
use super::view::{View, Whole};
use crate::base::error::Result;
use crate::base::tick::{Run, Runs, Seen, Tick};
use crate::base::{handle::Entity, reader::Readers};
use crate::links::id::Id;
use crate::store::Store;
use core::{any::type_name, fmt, marker::PhantomData};

/// A cached query: keep one for as long as the loop that uses it.
///
/// `D` is [what it yields](QueryData), and `F` [what else it asks](QueryFilter). It borrows nothing, so it can be a
/// field of a struct, written with `'static` references. It binds to the world that it is used on, and starts afresh on
/// another. Each use looks only at the tables made since the last.
///
/// ```
/// # use transecs::prelude::*;
/// # #[derive(Component)] struct Position(f32);
/// # #[derive(Component)] struct Velocity(f32);
/// # #[derive(Component)] struct Frozen;
/// let mut world = World::new();
/// let e = world.spawn((Position(0.0), Velocity(2.0)));
/// world.spawn((Position(0.0), Velocity(2.0), Frozen));
///
/// let mut movers = Query::<(&mut Position, &Velocity), Without<Frozen>>::new();
/// for _frame in 0..3 {
///     movers.iter_mut(&mut world).for_each(|(position, velocity)| position.0 += velocity.0);
/// }
/// assert_eq!(world.get::<Position>(e)?.0, 6.0);
/// # Ok::<(), transecs::Error>(())
/// ```
///
/// It skips entities that have [`Disabled`](crate::Disabled), unless it names it. A query that writes a component and
/// also reads or writes it in another term panics when it is first used.
pub struct Query<D: QueryData, F: QueryFilter = ()> {
    cache: Cache,
    scratch: Scratch,
    access: Option<Access>,
    marker: Invariant<D, F>,
}

impl<D: QueryData, F: QueryFilter> Query<D, F> {
    /// A query that is not yet bound to a world.
    pub fn new() -> Self {
        Query { cache: Cache::default(), scratch: Scratch::default(), access: None, marker: PhantomData }
    }

    /// Narrows the query to entities that have an id. A pair costs only what links to its target.
    #[must_use]
    pub fn with_id(self, id: impl Into<Id>) -> Self {
        self.narrowed(id.into(), true)
    }

    /// Narrows the query to entities that lack an id.
    #[must_use]
    pub fn without_id(self, id: impl Into<Id>) -> Self {
        self.narrowed(id.into(), false)
    }

    fn narrowed(mut self, id: Id, with: bool) -> Self {
        self.cache.matcher.push_id(id, with);
        self.cache.invalidate();
        self.access = None;
        self
    }

    /// What the query reads and writes. Panics if it aliases itself.
    #[inline]
    pub(crate) fn access(&mut self) -> &Access {
        self.access.get_or_insert_with(|| {
            Self::describe(&mut self.cache);
            Access::of_query(self.cache.matcher.terms())
        })
    }

    /// Tells the cache what the query's type asks for. Panics if that aliases itself.
    #[inline(always)]
    #[track_caller]
    fn describe(cache: &mut Cache) {
        assert_unaliased::<D::Fetch, F::Terms, D>();
        cache.matcher.outline(&const { Outline::of::<Whole<D, F>>() });
    }

    #[inline(always)]
    #[track_caller]
    fn bind(&mut self, store: &Store) {
        if !self.cache.is_current(store) {
            core::hint::cold_path();
            Self::describe(&mut self.cache);
            if self.cache.epoch != store.epoch() {
                self.scratch.release();
            }
            self.cache.catch_up(store);
        }
    }

    /// `bind`, for a view that may look entities up.
    #[inline(always)]
    #[track_caller]
    fn bind_for_lookups(&mut self, store: &Store) {
        if !self.cache.is_resolved(store) {
            self.resolve(store);
        }
    }

    #[cold]
    #[inline(never)]
    #[track_caller]
    fn resolve(&mut self, store: &Store) {
        self.bind(store);
        // SAFETY: the cache is this query's, and `bind` has made it current.
        unsafe { self.cache.resolve(store, Form::of::<Whole<D, F>>()) };
    }

    /// Starts a run, with a tick that was leased from this store.
    ///
    /// # Safety
    /// For `'a`, nothing whose access conflicts with this query's is at work on the store.
    #[inline(always)]
    #[track_caller]
    pub(crate) unsafe fn view_leased<'a>(&'a mut self, store: &'a Store, runs: &mut impl Runs) -> View<'a, D, F> {
        self.bind_for_lookups(store);
        // SAFETY: it has just been bound, and the caller rules out the others.
        unsafe { self.start(store, runs) }
    }

    /// # Safety
    /// As for `view_leased`. The query must be bound to the store, and for lookups if the view makes any.
    #[inline(always)]
    unsafe fn start<'a>(&'a mut self, store: &'a Store, runs: &mut impl Runs) -> View<'a, D, F> {
        let run = self.begin_run(|seen| runs.start(seen));
        // SAFETY: passed on from the caller.
        unsafe { self.view_of(store, run) }
    }

    /// `start` is given what the query has seen, and brings it up to date.
    #[inline(always)]
    fn begin_run(&mut self, start: impl FnOnce(&mut Seen) -> Run) -> Run {
        if Whole::<D, F>::TICKS { self.cache.reader.run(start) } else { start(&mut Seen::default()) }
    }

    /// # Safety
    /// As for `start`. The run's tick must have been leased, if the view is used to write.
    #[inline(always)]
    unsafe fn view_of<'a>(&'a mut self, store: &'a Store, run: Run) -> View<'a, D, F> {
        // SAFETY: a bound query's cache is current.
        unsafe { self.cache.prepare(store) };
        self.cache.renew_trails::<D::Fetch>(store.entities().slots.len());
        // SAFETY: the cache is current and prepared, and the caller rules out the others.
        unsafe { View::new(store, &self.cache, &mut self.scratch, run) }
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn view_exclusive<'a>(&'a mut self, store: &'a mut Store) -> View<'a, D, F> {
        let mut lease = store.lease(1);
        // SAFETY: the store is borrowed mutably.
        unsafe { self.view_leased(store, &mut lease) }
    }

    /// Starts a run that only reads. It needs no tick of its own, since every later write will take a new one.
    ///
    /// # Safety
    /// The query must be bound as for `start`, and the view is not used to write.
    #[inline(always)]
    unsafe fn view_reading<'a>(&'a mut self, store: &'a Store) -> View<'a, D, F> {
        let now = if Whole::<D, F>::TICKS { store.clock().now() } else { Tick::default() };
        let run = self.begin_run(|seen| Run { seen: core::mem::replace(seen, Seen::until(now)), now });
        // SAFETY: it is bound, and nobody writes while the store is borrowed like this.
        unsafe { self.view_of(store, run) }
    }

    /// A view for one entity, which is not a run: it leaves what has been seen alone, and writes with `now`.
    ///
    /// # Safety
    /// The view is not walked. It writes only if the caller has the store to itself, and has leased `now`.
    #[inline(always)]
    #[track_caller]
    unsafe fn peek<'a>(&'a mut self, store: &'a Store, entity: Entity, now: Tick) -> View<'a, D, F> {
        self.bind_for_lookups(store);
        if self.cache.matcher.route == Route::Sources {
            // SAFETY: it has just been bound.
            unsafe { self.cache.meet(store, entity) };
        }
        self.cache.renew_trails::<D::Fetch>(0);
        let run = Run { seen: if Whole::<D, F>::TICKS { self.cache.reader.seen() } else { Seen::default() }, now };
        // SAFETY: the cache is current, and the caller vouches for the rest.
        unsafe { View::new(store, &self.cache, &mut self.scratch, run) }
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn view_shared<'a>(&'a mut self, store: &'a Store) -> View<'a, D, F>
    where
        D: ReadOnlyQueryData,
    {
        self.bind_for_lookups(store);
        // SAFETY: it is bound, and this query cannot write.
        unsafe { self.view_reading(store) }
    }

    #[inline]
    #[track_caller]
    pub(crate) fn view_shared_since<'a>(&'a mut self, store: &'a Store, tick: Tick) -> View<'a, D, F>
    where
        D: ReadOnlyQueryData,
    {
        self.bind_for_lookups(store);
        // SAFETY: it is bound, this query cannot write, and nobody does while the store is borrowed like this.
        unsafe { self.view_of(store, Run { seen: Seen::until(tick), now: store.clock().now() }) }
    }

    /// Makes the query one of a world's rewinding readers, if it has anything to rewind.
    pub(crate) fn register_reader(&mut self, store: &Store, readers: &mut Readers) {
        if Whole::<D, F>::TICKS {
            self.cache.register_reader(store, readers);
        }
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn iter_shared<'w, 'q>(&'q mut self, store: &'w Store) -> Iter<'w, 'q, D, F> {
        self.bind(store);
        // SAFETY: the items only read, and borrow the store; the iterator borrows the cache, and looks nothing up.
        unsafe { Iter::new(self.view_reading(store).walk(), ()) }
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn iter_exclusive<'w, 'q>(&'q mut self, store: &'w mut Store) -> IterMut<'w, 'q, D, F> {
        let mut lease = store.lease(1);
        self.bind(store);
        // SAFETY: the items borrow the store mutably; the iterator borrows the cache, and looks nothing up.
        unsafe { IterMut::new(self.start(store, &mut lease).walk(), ()) }
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn get_shared<'w>(&mut self, store: &'w Store, entity: Entity) -> Result<D::Read<'w>> {
        // SAFETY: the item only reads, and borrows the store.
        unsafe {
            let view = self.peek(store, entity, Tick::default());
            Ok(view.read(view.locate(entity)?))
        }
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn get_exclusive<'w>(&mut self, store: &'w mut Store, entity: Entity) -> Result<D::Item<'w>> {
        let now = store.lease(1).start(&mut Seen::default()).now;
        // SAFETY: the tick is leased, and the item borrows the store mutably.
        unsafe {
            let view = self.peek(store, entity, now);
            Ok(view.item(view.locate(entity)?))
        }
    }

    #[track_caller]
    pub(crate) fn single_shared<'w>(&mut self, store: &'w Store) -> Result<D::Read<'w>> {
        self.bind(store);
        // SAFETY: the item only reads, and borrows the store. The view is only walked.
        unsafe {
            let view = self.view_reading(store);
            Ok(view.read(view.only()?))
        }
    }

    #[track_caller]
    pub(crate) fn single_exclusive<'w>(&mut self, store: &'w mut Store) -> Result<D::Item<'w>> {
        let view = self.view_exclusive(store);
        // SAFETY: the item borrows the store mutably.
        Ok(unsafe { view.item(view.only()?) })
    }
}

impl<D: QueryData, F: QueryFilter> Default for Query<D, F> {
    fn default() -> Self {
        Query::new()
    }
}

impl<D: QueryData, F: QueryFilter> fmt::Debug for Query<D, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Query<{}, {}>", type_name::<D>(), type_name::<F>())
    }
}
