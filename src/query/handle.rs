//! `Query`, and the crate's ways of turning it and a borrowed store into a `View`.
//!
//! Each of them first *binds* the query: it checks that the query does not alias itself, and brings the cache up to
//! date with the store. The public methods, which take a `World`, are in `world/query.rs`.

#![allow(unsafe_code)]

use super::access::{Access, assert_unaliased};
use super::addresses::MemoLayout;
use super::cache::Cache;
use super::data::{QueryData, ReadOnlyQueryData};
use super::filters::QueryFilter;
use super::iter::{Invariant, Iter, IterMut};
use super::matcher::{QueryVtable, Strategy};
use super::scratch::Scratch;
use super::terms::Terms;
use super::view::{AllTerms, View};
use crate::base::error::Result;
use crate::base::tick::{Run, Runs, Seen, Tick};
use crate::base::{handle::Entity, reader::Readers};
use crate::links::id::Id;
use crate::store::Store;
use core::{any::type_name, fmt, marker::PhantomData};

/// Finds the entities that have certain components, and caches the tables that they are in. Make it once, and keep it.
///
/// `D` is [what the query yields](QueryData) for each entity, and `F` is an optional [filter](QueryFilter). Use
/// [`iter`](Self::iter) and [`iter_mut`](Self::iter_mut) to loop over the matches. For lookups, chunks, sorting and
/// parallel iteration, make a [`View`] with [`view`](Self::view) or [`view_mut`](Self::view_mut).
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
/// A query borrows nothing, so it can be a field of a struct. Write its references there as `&'static T` and `&'static
/// mut T`; the items still borrow the world. It skips entities that have [`Disabled`](crate::Disabled), unless one of
/// its terms names `Disabled`.
///
/// The first use examines the world's tables, and later uses only those that are new. If the query is used on another
/// world, it rebuilds its cache and forgets which changes it has seen.
///
/// # Panics
/// A query that writes a component, and also reads or writes it in another term, panics when it is first used.
pub struct Query<D: QueryData, F: QueryFilter = ()> {
    cache: Cache,
    scratch: Scratch,
    access: Option<Access>,
    marker: Invariant<D, F>,
}

impl<D: QueryData, F: QueryFilter> Query<D, F> {
    /// Makes a query. It needs no world, and allocates nothing, until its first use.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component)] struct Health(u32);
    /// let mut living = Query::<&Health>::new();
    ///
    /// let mut world = World::new();
    /// world.spawn(Health(10));
    /// assert_eq!(living.iter(&world).count(), 1);
    /// ```
    pub fn new() -> Self {
        Query { cache: Cache::default(), scratch: Scratch::default(), access: None, marker: PhantomData }
    }

    /// Narrows the query to entities that have an [`Id`] that is known only at run time, such as a tag, a key or a
    /// pair.
    ///
    /// With a pair, a run visits only the entities that link to the pair's target, however many others match.
    ///
    /// ```
    /// # use transecs::{Id, prelude::*};
    /// # #[derive(Component)] struct Weight(u32);
    /// let mut world = World::new();
    /// let bag = world.spawn(());
    /// world.spawn_child(bag, Weight(3))?;
    /// world.spawn(Weight(50));
    ///
    /// let mut in_bag = Query::<&Weight>::new().with_id(Id::pair(world.relation::<ChildOf>(), bag));
    /// assert_eq!(in_bag.single(&world)?.0, 3);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    #[must_use]
    pub fn with_id(self, id: impl Into<Id>) -> Self {
        self.with_id_filter(id.into(), true)
    }

    /// Narrows the query to entities that lack an [`Id`] that is known only at run time.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component)] struct Unit;
    /// let mut world = World::new();
    /// let selected = world.spawn(()); // Any entity can serve as a tag.
    /// let [archer, knight] = [Unit, Unit].map(|unit| world.spawn(unit));
    /// world.add_id(archer, selected)?;
    ///
    /// let mut unselected = Query::<Entity, With<Unit>>::new().without_id(selected);
    /// assert!(unselected.iter(&world).eq([knight]));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    #[must_use]
    pub fn without_id(self, id: impl Into<Id>) -> Self {
        self.with_id_filter(id.into(), false)
    }

    fn with_id_filter(mut self, id: Id, with: bool) -> Self {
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

    /// Gives the matcher the terms of the query's type. Panics if the query aliases itself.
    #[inline(always)]
    #[track_caller]
    fn describe(cache: &mut Cache) {
        assert_unaliased::<D::Fetch, F::Terms, D>();
        cache.matcher.set_vtable(&const { QueryVtable::of::<AllTerms<D, F>>() });
    }

    /// Makes the cache current for this store.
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

    /// `bind`, and also brings the memo up to date, for a view that may look entities up.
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
        unsafe { self.cache.resolve(store, MemoLayout::of::<AllTerms<D, F>>()) };
    }

    /// Starts a run, and returns its view. `runs` must have been leased from this store.
    ///
    /// # Safety
    /// For `'a`, no borrower whose access conflicts with this query's may use the store.
    #[inline(always)]
    #[track_caller]
    pub(crate) unsafe fn view_leased<'a>(&'a mut self, store: &'a Store, runs: &mut impl Runs) -> View<'a, D, F> {
        self.bind_for_lookups(store);
        // SAFETY: the query has just been bound, and the caller rules out conflicting borrowers.
        unsafe { self.start(store, runs) }
    }

    /// # Safety
    /// As for `view_leased`. The query must be bound to the store, with `bind_for_lookups` if the view looks entities
    /// up.
    #[inline(always)]
    unsafe fn start<'a>(&'a mut self, store: &'a Store, runs: &mut impl Runs) -> View<'a, D, F> {
        let run = self.begin_run(|seen| runs.start(seen));
        // SAFETY: passed on from the caller.
        unsafe { self.view_of(store, run) }
    }

    /// Starts a run by calling `start`, which is given the query's `Seen` to update. A query without ticks keeps none.
    #[inline(always)]
    fn begin_run(&mut self, start: impl FnOnce(&mut Seen) -> Run) -> Run {
        if AllTerms::<D, F>::TICKS { self.cache.reader.run(start) } else { start(&mut Seen::default()) }
    }

    /// # Safety
    /// As for `start`. The run's tick must have been leased, if the view is used to write.
    #[inline(always)]
    unsafe fn view_of<'a>(&'a mut self, store: &'a Store, run: Run) -> View<'a, D, F> {
        // SAFETY: a bound query's cache is current.
        unsafe { self.cache.prepare(store) };
        self.cache.reset_ancestor_caches::<D::Fetch>(store.entities().slots.len());
        // SAFETY: the cache is current and prepared, and the caller rules out conflicting borrowers.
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
    /// The query must be bound as for `start`, and the view must not be used to write.
    #[inline(always)]
    unsafe fn view_reading<'a>(&'a mut self, store: &'a Store) -> View<'a, D, F> {
        let now = if AllTerms::<D, F>::TICKS { store.clock().now() } else { Tick::default() };
        let run = self.begin_run(|seen| Run { seen: core::mem::replace(seen, Seen::until(now)), now });
        // SAFETY: the caller has bound the query, and nothing writes while the store is shared.
        unsafe { self.view_of(store, run) }
    }

    /// Makes a view for looking up `entity`. It is not a run, so the query's `Seen` is unchanged. Writes get the tick
    /// `now`.
    ///
    /// # Safety
    /// The view must not be iterated. It may write only if the caller has exclusive access to the store, and has leased
    /// `now`.
    #[inline(always)]
    #[track_caller]
    unsafe fn peek<'a>(&'a mut self, store: &'a Store, entity: Entity, now: Tick) -> View<'a, D, F> {
        self.bind_for_lookups(store);
        if self.cache.matcher.strategy == Strategy::Sources {
            // SAFETY: the query has just been bound, so its cache is current.
            unsafe { self.cache.ensure_entry(store, entity) };
        }
        self.cache.reset_ancestor_caches::<D::Fetch>(0);
        let run = Run { seen: if AllTerms::<D, F>::TICKS { self.cache.reader.seen() } else { Seen::default() }, now };
        // SAFETY: the cache is current and resolved, and the caller guarantees the rest.
        unsafe { View::new(store, &self.cache, &mut self.scratch, run) }
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn view_shared<'a>(&'a mut self, store: &'a Store) -> View<'a, D, F>
    where
        D: ReadOnlyQueryData,
    {
        self.bind_for_lookups(store);
        // SAFETY: the query has just been bound, and `D` is read-only.
        unsafe { self.view_reading(store) }
    }

    #[inline]
    #[track_caller]
    pub(crate) fn view_shared_since<'a>(&'a mut self, store: &'a Store, tick: Tick) -> View<'a, D, F>
    where
        D: ReadOnlyQueryData,
    {
        self.bind_for_lookups(store);
        // SAFETY: the query has just been bound, `D` is read-only, and nothing writes while the store is shared.
        unsafe { self.view_of(store, Run { seen: Seen::until(tick), now: store.clock().now() }) }
    }

    /// Registers the query as a reader that rewinds with the world, if it uses ticks.
    pub(crate) fn register_reader(&mut self, store: &Store, readers: &mut Readers) {
        if AllTerms::<D, F>::TICKS {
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
