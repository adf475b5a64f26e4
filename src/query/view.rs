//! `View`: a query bound to a borrowed world.
//!
//! A view holds the right to read and write what its terms declare, in the rows that it matches. That right is
//! established when the view is made, so nothing here checks a borrow at run time: `&self` methods read, and `&mut
//! self` methods write.

#![allow(unsafe_code)]

use super::addresses::Memo;
use super::cache::Cache;
use super::data::QueryData;
use super::entities::EntityList;
use super::filters::QueryFilter;
use super::iter::{Invariant, Iter, IterMut};
use super::pieces::CachedPieces;
use super::scratch::Scratch;
use super::terms::{Direct, Fetch, Terms};
use super::walk::Walk;
use crate::base::error::{Error, Result};
use crate::base::{handle::Entity, ids::TableId, tick::Run};
use crate::component::traits::Relation;
use crate::entity::Slot;
use crate::store::{Store, record::Side};
use core::{any::type_name, fmt, marker::PhantomData};

/// All the terms of a query: its data, and then its filter.
pub(crate) type AllTerms<D, F> = (<D as QueryData>::Fetch, <F as QueryFilter>::Terms);

/// A matching row: the cursor of its table, and its number there.
pub(super) type Found<D> = (<<D as QueryData>::Fetch as Terms>::Cursor, usize);

/// A [`Query`](crate::Query) together with a borrow of the world, for iterating and for looking entities up.
///
/// Get one from [`Query::view`](crate::Query::view), [`Query::view_mut`](crate::Query::view_mut) or
/// [`World::split`](crate::World::split), or take one as a system's parameter. Making a view counts as one run of the
/// query, so [`Added`](crate::Added) and [`Changed`](crate::Changed) can be iterated several times through it. Its
/// methods check no borrows at run time.
///
/// ```
/// # use transecs::prelude::*;
/// # #[derive(Component)] struct Health(u32);
/// let mut world = World::new();
/// let [a, b] = [5, 9].map(|health| world.spawn(Health(health)));
///
/// let mut query = Query::<&mut Health>::new();
/// let mut view = query.view_mut(&mut world);
/// let [giver, taker] = view.get_disjoint_mut([a, b])?;
/// (giver.0, taker.0) = (0, giver.0 + taker.0);
/// assert_eq!(view.get(b)?.0, 14);
/// # Ok::<(), transecs::Error>(())
/// ```
pub struct View<'a, D: QueryData, F: QueryFilter = ()> {
    pub(super) store: &'a Store,
    pub(super) cache: &'a Cache,
    pub(super) scratch: &'a mut Scratch,
    pub(super) base: <AllTerms<D, F> as Terms>::Base,
    pub(super) run: Run,
    /// The entity slots and the memo, copied here to save each lookup a load.
    pub(super) entities: &'a [Slot],
    pub(super) memo: Memo<'a>,
    /// A copy of `Store::is_versioned`: whether writes to untracked values must be recorded for checkpoints.
    versioned: bool,
    marker: Invariant<D, F>,
}

// SAFETY: the base stands for a borrow of a store, whose values are all `Send + Sync`.
unsafe impl<D: QueryData, F: QueryFilter> Send for View<'_, D, F> {}
// SAFETY: as above, and a shared view only reads.
unsafe impl<D: QueryData, F: QueryFilter> Sync for View<'_, D, F> {}

impl<'a, D: QueryData, F: QueryFilter> View<'a, D, F> {
    /// # Safety
    /// - The cache must be this query's and current, with its ancestor caches reset. It must also be prepared if the
    ///   view is iterated, and resolved if the view looks entities up.
    /// - For `'a`, nothing else may write what the query uses, in the rows that it matches or that its joins can reach.
    /// - If the view is used to write, nothing else may read what it writes for `'a`.
    #[inline(always)]
    pub(super) unsafe fn new(store: &'a Store, cache: &'a Cache, scratch: &'a mut Scratch, run: Run) -> Self {
        debug_assert!(cache.is_current(store));
        View {
            store,
            cache,
            scratch,
            // SAFETY: passed on from the caller.
            base: unsafe { cache.base::<AllTerms<D, F>>(store) },
            run,
            entities: &store.entities().slots,
            memo: cache.memo(),
            versioned: store.is_versioned(),
            marker: PhantomData,
        }
    }

    /// # Safety
    /// The walk must not outlive the view's borrows. While it is in use, the view must not write by other means.
    #[inline(always)]
    pub(super) unsafe fn walk<const WRITE: bool>(&self) -> Walk<D::Fetch, F::Terms, CachedPieces, WRITE> {
        if WRITE {
            self.invalidate_tables();
        }
        // SAFETY: the cache is current and prepared.
        unsafe { Walk::new(CachedPieces::new(self.cache.entries(), self.store.tables()), self.base, self.run) }
    }

    /// Tells checkpoints that the untracked columns which the query writes may change. Call it before a walk that
    /// writes.
    #[inline(always)]
    pub(super) fn invalidate_tables(&self) {
        if D::Fetch::WRITES_UNTRACKED && self.store.is_versioned() {
            let pieces = CachedPieces::new(self.cache.unmerged_entries(), self.store.tables());
            // SAFETY: the entries and the base are this view's, and the walk ends here.
            unsafe { Walk::<D::Fetch, F::Terms, _, false>::new(pieces, self.base, self.run) }.invalidate_tables();
        }
    }

    /// Like `walk`, but its cursor also gives each row's entity. It raises no summaries and invalidates no versions.
    ///
    /// # Safety
    /// As for `walk`.
    #[inline(always)]
    pub(super) unsafe fn walk_with_entities(&self) -> Walk<(EntityList, D::Fetch), F::Terms, CachedPieces, false> {
        // SAFETY: `EntityList` has no leaf, so the query's entries fit this walk too. They are unmerged, since the
        // tables' entity lists may not be adjacent.
        unsafe {
            let base = ((EntityList::base(self.store, Direct(TableId::EMPTY)), self.base.0), self.base.1);
            Walk::new(CachedPieces::new(self.cache.unmerged_entries(), self.store.tables()), base, self.run)
        }
    }

    /// # Safety
    /// The row must have been found by this view, whose right to read it must last for `'w`.
    #[inline(always)]
    pub(super) unsafe fn read<'w>(&self, (cursor, row): Found<D>) -> D::Read<'w> {
        // SAFETY: passed on from the caller.
        D::read(unsafe { D::Fetch::read(&cursor, row, self.run) })
    }

    /// # Safety
    /// The row must have been found by this view, which must have the right to write it, and must not otherwise use it
    /// for `'w`.
    #[inline(always)]
    pub(super) unsafe fn item<'w>(&self, (cursor, row): Found<D>) -> D::Item<'w> {
        // SAFETY: passed on from the caller.
        unsafe {
            D::Fetch::raise_summaries(&cursor, self.run.now);
            if D::Fetch::WRITES_UNTRACKED && self.versioned {
                core::hint::cold_path();
                D::Fetch::invalidate(&cursor);
            }
            D::item(D::Fetch::item(&cursor, row, self.run))
        }
    }

    /// The only matching row, or a `NotSingle` error.
    pub(super) fn only(&self) -> Result<Found<D>> {
        // SAFETY: the walk ends here.
        let mut walk = unsafe { self.walk::<false>() };
        match (walk.next(), walk.next()) {
            (Some(found), None) => Ok(found),
            (first, _) => Err(Error::not_single(first.is_some(), type_name::<(D, F)>())),
        }
    }

    /// Iterates over the matching entities, read-only: a `&mut T` term yields `&T`.
    ///
    /// For simple arithmetic, `for_each`, `fold` and `sum` can be faster than a `for` loop, since they may use AVX2.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component)] struct Gold(u32);
    /// # let mut world = World::new();
    /// world.spawn_batch([Gold(3), Gold(4)]);
    ///
    /// let mut query = Query::<&Gold>::new();
    /// assert_eq!(query.view(&world).iter().map(|gold| gold.0).sum::<u32>(), 7);
    /// ```
    #[inline(always)]
    pub fn iter(&self) -> Iter<'_, '_, D, F> {
        // SAFETY: the iterator and its items borrow the view.
        unsafe { Iter::new(self.walk(), ()) }
    }

    /// Iterates over the matching entities, with items that can write. It costs the same as [`iter`](Self::iter).
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component)] struct Gold(u32);
    /// # let mut world = World::new();
    /// let chest = world.spawn(Gold(3));
    ///
    /// let mut query = Query::<&mut Gold>::new();
    /// let mut view = query.view_mut(&mut world);
    /// view.iter_mut().for_each(|gold| gold.0 *= 2);
    /// assert_eq!(view.get(chest)?.0, 6);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    #[inline(always)]
    pub fn iter_mut(&mut self) -> IterMut<'_, '_, D, F> {
        // SAFETY: the iterator and its items borrow the view mutably.
        unsafe { IterMut::new(self.walk(), ()) }
    }

    /// Returns the read-only item of one entity.
    ///
    /// It reads the entity's slot and indexes one array, however many terms the query has. A miss allocates nothing.
    ///
    /// # Errors
    /// - [`DeadEntity`](crate::ErrorKind::DeadEntity) if the entity is not alive.
    /// - [`MissingComponent`](crate::ErrorKind::MissingComponent) if it lacks a component or a link that the query
    ///   requires, in `D` or in a filter such as `With`.
    /// - [`Filtered`](crate::ErrorKind::Filtered) if a filter, an id or a join rejects it for another reason, if it is
    ///   disabled, or if it stands for a type.
    ///
    /// ```
    /// # use transecs::{ErrorKind, prelude::*};
    /// # #[derive(Component)] struct Gold(u32);
    /// # let mut world = World::new();
    /// let (chest, rock) = (world.spawn(Gold(3)), world.spawn(()));
    ///
    /// let mut query = Query::<&Gold>::new();
    /// let view = query.view(&world);
    /// assert_eq!(view.get(chest)?.0, 3);
    /// assert!(view.get(rock).is_err_and(|error| error.kind() == ErrorKind::MissingComponent));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    #[inline(always)]
    pub fn get(&self, entity: Entity) -> Result<D::Read<'_>> {
        // SAFETY: the item borrows the view.
        Ok(unsafe { self.read(self.locate(entity)?) })
    }

    /// Returns the item of one entity, which can write.
    ///
    /// # Errors
    /// `DeadEntity`, `MissingComponent` or `Filtered`, as for [`get`](Self::get).
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component)] struct Gold(u32);
    /// # let mut world = World::new();
    /// let chest = world.spawn(Gold(3));
    ///
    /// Query::<&mut Gold>::new().view_mut(&mut world).get_mut(chest)?.0 += 1;
    /// assert_eq!(world.get::<Gold>(chest)?.0, 4);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    #[inline(always)]
    pub fn get_mut(&mut self, entity: Entity) -> Result<D::Item<'_>> {
        // SAFETY: the item borrows the view mutably.
        Ok(unsafe { self.item(self.locate(entity)?) })
    }

    /// Returns the items of several different entities at once, all of which can write. See [`View`] for an example.
    ///
    /// It costs a [`get`](Self::get) for each entity, and a comparison for each pair.
    ///
    /// # Errors
    /// - [`RepeatedEntity`](crate::ErrorKind::RepeatedEntity) if an entity is listed twice.
    /// - `DeadEntity`, `MissingComponent` or `Filtered` if an entity does not match, as for [`get`](Self::get).
    pub fn get_disjoint_mut<const N: usize>(&mut self, entities: [Entity; N]) -> Result<[D::Item<'_>; N]> {
        let mut rows = [None; N];
        for (position, &entity) in entities.iter().enumerate() {
            rows[position] = Some(self.locate(entity)?);
            if entities[..position].contains(&entity) {
                return Err(Error::repeated(entity));
            }
        }
        // SAFETY: different entities have different rows, and the items borrow the view mutably.
        Ok(rows.map(|found| unsafe { self.item(found.expect("every position has been filled")) }))
    }

    /// Returns the read-only item of the only matching entity.
    ///
    /// # Errors
    /// [`NotSingle`](crate::ErrorKind::NotSingle) if no entity matches, or more than one does.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component)] struct Player;
    /// # let mut world = World::new();
    /// let mut players = Query::<Entity, With<Player>>::new();
    /// assert!(players.view(&world).single().is_err());
    ///
    /// let hero = world.spawn(Player);
    /// assert_eq!(players.view(&world).single()?, hero);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    pub fn single(&self) -> Result<D::Read<'_>> {
        // SAFETY: the item borrows the view.
        Ok(unsafe { self.read(self.only()?) })
    }

    /// Returns the item of the only matching entity, which can write.
    ///
    /// # Errors
    /// [`NotSingle`](crate::ErrorKind::NotSingle) if no entity matches, or more than one does.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component)] struct Zoom(f32);
    /// # let mut world = World::new();
    /// let camera = world.spawn(Zoom(1.0));
    ///
    /// Query::<&mut Zoom>::new().view_mut(&mut world).single_mut()?.0 = 2.0;
    /// assert_eq!(world.get::<Zoom>(camera)?.0, 2.0);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    pub fn single_mut(&mut self) -> Result<D::Item<'_>> {
        // SAFETY: the item borrows the view mutably.
        Ok(unsafe { self.item(self.only()?) })
    }

    /// Whether the entity is alive and matches the query.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component)] struct Enemy;
    /// # let mut world = World::new();
    /// let (orc, tree) = (world.spawn(Enemy), world.spawn(()));
    ///
    /// let mut query = Query::<(), With<Enemy>>::new();
    /// let enemies = query.view(&world);
    /// assert!(enemies.contains(orc) && !enemies.contains(tree));
    /// ```
    #[inline(always)]
    pub fn contains(&self, entity: Entity) -> bool {
        self.find(entity).is_some()
    }

    /// The number of matching entities.
    ///
    /// It takes one step per table. If the query can reject single rows, as a maybe component or a tick filter does, it
    /// tests them 64 at a time.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component)] struct Enemy;
    /// # let mut world = World::new();
    /// let mut enemies = Query::<&Enemy>::new();
    /// assert!(enemies.view(&world).is_empty());
    ///
    /// world.spawn_batch([Enemy, Enemy]);
    /// assert_eq!(enemies.view(&world).count(), 2);
    /// ```
    pub fn count(&self) -> usize {
        self.iter().count()
    }

    /// Whether no entity matches. It stops at the first match. See [`count`](Self::count) for an example.
    pub fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }

    /// Calls `each` once for every unordered pair of matching entities. The first item is the one that comes earlier in
    /// [`iter`](Self::iter).
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component)] struct Handshakes(u32);
    /// # let mut world = World::new();
    /// world.spawn_batch([0; 4].map(Handshakes));
    ///
    /// let mut query = Query::<&mut Handshakes>::new();
    /// let mut guests = query.view_mut(&mut world);
    /// guests.for_each_pair_mut(|a, b| (a.0, b.0) = (a.0 + 1, b.0 + 1));
    /// assert!(guests.iter().all(|handshakes| handshakes.0 == 3));
    /// ```
    pub fn for_each_pair_mut(&mut self, mut each: impl FnMut(D::Item<'_>, D::Item<'_>)) {
        // A merged entry's cursor names only its first table, so `item` alone would not invalidate the others.
        self.invalidate_tables();
        // SAFETY: a walk gives each row once, and its clone gives only later ones, so the two rows differ. No item
        // outlives its call, so none is alive while a walk reads ticks.
        unsafe {
            let mut firsts = self.walk::<false>();
            while let Some(first) = firsts.next() {
                let mut seconds = firsts.clone();
                while let Some(second) = seconds.next() {
                    each(self.item(first), self.item(second));
                }
            }
        }
    }

    /// Calls `each` with the items of the source and the target, for each link of `R` between two different entities
    /// that both match. Sources come in the order of [`iter`](Self::iter), and the targets of each source in link
    /// order.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// #[derive(Component)]
    /// struct Water(u32);
    /// #[derive(Relation)]
    /// struct Feeds;
    ///
    /// let mut world = World::new();
    /// let [tank, trough] = [Water(10), Water(0)].map(|water| world.spawn(water));
    /// world.relate(tank, Feeds, trough)?;
    ///
    /// Query::<&mut Water>::new().view_mut(&mut world).for_each_link_mut::<Feeds>(|from, to| {
    ///     (from.0, to.0) = (from.0 - 3, to.0 + 3);
    /// });
    /// assert_eq!(world.get::<Water>(trough)?.0, 3);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    pub fn for_each_link_mut<R: Relation>(&mut self, mut each: impl FnMut(D::Item<'_>, D::Item<'_>)) {
        let targets = self.store.side_of::<R>(Side::Out);
        // SAFETY: different entities have different rows. No item outlives its call, so none is alive while ticks are
        // read.
        unsafe {
            let mut sources = self.walk_with_entities();
            while let Some(((entities, cursor), row)) = sources.next() {
                let source = entities.cell(row).read();
                for target in targets.all(source).filter(|&target| target != source) {
                    if let Some(found) = self.find(target) {
                        each(self.item((cursor, row)), self.item(found));
                    }
                }
            }
        }
    }
}

impl<'a, D: QueryData, F: QueryFilter> IntoIterator for View<'a, D, F> {
    type Item = D::Item<'a>;
    type IntoIter = IterMut<'a, 'a, D, F>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        // SAFETY: the view is consumed, and the iterator takes over its rights, which last for `'a`.
        unsafe { IterMut::new(self.walk(), ()) }
    }
}

impl<'v, D: QueryData, F: QueryFilter> IntoIterator for &'v View<'_, D, F> {
    type Item = D::Read<'v>;
    type IntoIter = Iter<'v, 'v, D, F>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'v, D: QueryData, F: QueryFilter> IntoIterator for &'v mut View<'_, D, F> {
    type Item = D::Item<'v>;
    type IntoIter = IterMut<'v, 'v, D, F>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

impl<D: QueryData, F: QueryFilter> fmt::Debug for View<'_, D, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "View<{}, {}>", type_name::<D>(), type_name::<F>())
    }
}
