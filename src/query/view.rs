//! A query bound to a borrowed world.
//!
//! A view holds the right to read and write what its terms declare, in the rows that it matches. That is decided once,
//! when it is made, so nothing here checks a borrow: `&self` reads, and `&mut self` writes.

#![allow(unsafe_code)]

use super::addresses::Memo;
use super::cache::Cache;
use super::data::QueryData;
use super::entities::EntityList;
use super::filters::QueryFilter;
use super::iter::{Invariant, Iter, IterMut};
use super::matcher::Route;
use super::miss::Why;
use super::pieces::{Listed, enter_entry};
use super::scratch::Scratch;
use super::terms::{Direct, Fetch, Terms};
use super::walk::Walk;
use crate::base::error::{Error, Result};
use crate::base::{handle::Entity, ids::TableId, tick::Run, tick::Seen};
use crate::component::traits::Relation;
use crate::entity::{Location, Slot};
use crate::store::{Store, record::Side};
use core::{any::type_name, fmt, marker::PhantomData};

/// All the terms of a query.
pub(crate) type Whole<D, F> = (<D as QueryData>::Fetch, <F as QueryFilter>::Terms);

/// A matching row.
pub(super) type Found<D> = (<<D as QueryData>::Fetch as Terms>::Cursor, usize);

/// A [`Query`](crate::Query) at work on a world: it iterates, and looks entities up, with nothing left to check.
///
/// One comes from [`Query::view`](crate::Query::view), [`Query::view_mut`](crate::Query::view_mut),
/// [`World::split`](crate::World::split), or as a system's parameter. Making it is one run of the query.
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
    pub(super) base: <Whole<D, F> as Terms>::Base,
    pub(super) run: Run,
    /// What a lookup reads, one load away.
    pub(super) entities: &'a [Slot],
    memo: Memo<'a>,
    /// Whether the store is.
    versioned: bool,
    marker: Invariant<D, F>,
}

// SAFETY: the base stands for a borrow of a store, whose values are all `Send + Sync`.
unsafe impl<D: QueryData, F: QueryFilter> Send for View<'_, D, F> {}
// SAFETY: as above, and a shared view only reads.
unsafe impl<D: QueryData, F: QueryFilter> Sync for View<'_, D, F> {}

impl<'a, D: QueryData, F: QueryFilter> View<'a, D, F> {
    /// # Safety
    /// The cache is this query's and current, with its trails renewed; prepared if the view is walked, and resolved if
    /// it looks an entity up. For `'a` nothing else writes what the query uses, in the rows that it matches or that its
    /// joins can reach; nor reads what it writes, if the view is used to write.
    #[inline(always)]
    pub(super) unsafe fn new(store: &'a Store, cache: &'a Cache, scratch: &'a mut Scratch, run: Run) -> Self {
        debug_assert!(cache.is_current(store));
        View {
            store,
            cache,
            scratch,
            // SAFETY: passed on from the caller.
            base: unsafe { cache.base::<Whole<D, F>>(store) },
            run,
            entities: &store.entities().slots,
            memo: cache.memo(),
            versioned: store.is_versioned(),
            marker: PhantomData,
        }
    }

    /// # Safety
    /// The walk is used only while the view's borrows last, and its rights are not used for anything else that writes.
    #[inline(always)]
    pub(super) unsafe fn walk<const WRITE: bool>(&self) -> Walk<D::Fetch, F::Terms, Listed, WRITE> {
        if WRITE {
            self.invalidate_tables();
        }
        // SAFETY: the cache is current and prepared.
        unsafe { Walk::new(Listed::new(self.cache.entries(), self.store.tables()), self.base, self.run) }
    }

    /// For a walk that writes.
    #[inline(always)]
    pub(super) fn invalidate_tables(&self) {
        if D::Fetch::UNTRACKED && self.store.is_versioned() {
            let pieces = Listed::new(self.cache.unmerged_entries(), self.store.tables());
            // SAFETY: the entries and the base are this view's, and the walk ends here.
            unsafe { Walk::<D::Fetch, F::Terms, _, false>::new(pieces, self.base, self.run) }.invalidate_tables();
        }
    }

    /// `walk`, with each row's entity. It touches no table.
    ///
    /// # Safety
    /// As for `walk`.
    #[inline(always)]
    pub(super) unsafe fn walk_with_entities(&self) -> Walk<(EntityList, D::Fetch), F::Terms, Listed, false> {
        // SAFETY: the entity list uses no id, so the entries serve this walk too, as long as each is of one table.
        unsafe {
            let base = ((EntityList::base(self.store, Direct(TableId::EMPTY)), self.base.0), self.base.1);
            Walk::new(Listed::new(self.cache.unmerged_entries(), self.store.tables()), base, self.run)
        }
    }

    /// A row, or why it does not match, if the memo can say. Without `EXPLAIN` the reason means nothing.
    ///
    /// # Safety
    /// `at` must be a living entity's location.
    #[inline(always)]
    unsafe fn ask_memo<const EXPLAIN: bool>(&self, at: Location) -> Option<Result<Found<D>, Why>> {
        debug_assert!(self.cache.is_resolved(self.store));
        // SAFETY: the cache is this query's and resolved, so `enter` accepts a table that the memo says matches. The
        // row exists.
        unsafe {
            match self.memo.of::<Whole<D, F>>(at.table)? {
                Ok(words) => {
                    let cursor = Whole::<D, F>::enter(&self.base, words).unwrap_unchecked();
                    Some(match Whole::<D, F>::accepts(&cursor, at.row.index(), self.run.seen) {
                        true => Ok((cursor.0, at.row.index())),
                        false if !EXPLAIN => Err(Why::FILTERED),
                        false => Err((words.lacking::<Whole<D, F>>(at.row))
                            .or_else(|| Why::of_row::<Whole<D, F>>(&cursor, at.row.index(), self.run.seen))
                            .unwrap_or(Why::FILTERED)),
                    })
                }
                Err(why) if !EXPLAIN || why.is_settled::<Whole<D, F>>() => Some(Err(why)),
                Err(_) => None,
            }
        }
    }

    /// The entity's row, or why it does not match. Without `EXPLAIN` the reason means nothing.
    #[inline(always)]
    fn search<const EXPLAIN: bool>(&self, entity: Entity) -> Result<Found<D>, Why> {
        if let Some(&Slot { generation, at }) = self.entities.get(entity.index() as usize) {
            if generation != entity.generation() {
                core::hint::cold_path();
                return Err(Why::DEAD);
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
            found.ok_or_else(|| if EXPLAIN { Self::explain(store, cache, entity, seen) } else { Why::FILTERED })
        }
    }

    /// Why `find_by_ids` has not found an entity.
    ///
    /// # Safety
    /// As for that.
    #[cold]
    #[inline(never)]
    unsafe fn explain(store: &Store, cache: &Cache, entity: Entity, seen: Seen) -> Why {
        // SAFETY: ids prove nothing about borrows, so the caller may read in each row that the query's type matches.
        let why = unsafe { Why::of::<Whole<D, F>>(store, entity, cache.matcher.hidden, seen) };
        why.or_else(|| cache.matcher.refusing_id(store, entity).map(Why::refused)).unwrap_or(Why::FILTERED)
    }

    /// For the tables that the memo does not reach. It takes no `self`, so that a view can stay in registers.
    ///
    /// # Safety
    /// The store, the cache and what has been seen are those of a view that is still borrowed.
    #[cold]
    #[inline(never)]
    unsafe fn find_by_ids(store: &Store, cache: &Cache, entity: Entity, seen: Seen) -> Option<Found<D>> {
        let at = store.entities().locate_ordinary(entity)?;
        let passes = || cache.matcher.route == Route::Tables || cache.matcher.refusing_id(store, entity).is_none();
        let slot = cache.entry_of.get(at.table).filter(|_| passes())?;
        // SAFETY: the slot is where the table's entry begins, and the row is a living entity's.
        unsafe {
            let base = cache.base::<Whole<D, F>>(store);
            let cursor = enter_entry::<Whole<D, F>>(&base, at.table, cache.slots.as_ptr().add(slot.index()));
            Whole::<D, F>::accepts(&cursor, at.row.index(), seen).then_some((cursor.0, at.row.index()))
        }
    }

    /// The entity's row, if it matches.
    #[inline(always)]
    pub(super) fn find(&self, entity: Entity) -> Option<Found<D>> {
        self.search::<false>(entity).ok()
    }

    /// `find`, for an entity whose slot has been read.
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

    #[inline(always)]
    pub(super) fn locate(&self, entity: Entity) -> Result<Found<D>> {
        match self.search::<true>(entity) {
            Ok(found) => Ok(found),
            Err(why) => {
                Err(why.into_error(entity, self.cache.matcher.terms().get(why.position()), type_name::<(D, F)>()))
            }
        }
    }

    /// # Safety
    /// The row is this view's, and its right to read it lasts for `'w`.
    #[inline(always)]
    pub(super) unsafe fn read<'w>(&self, (cursor, row): Found<D>) -> D::Read<'w> {
        // SAFETY: passed on from the caller.
        D::read(unsafe { D::Fetch::read(&cursor, row, self.run) })
    }

    /// # Safety
    /// The row is this view's, and its right to write it is given up for `'w`.
    #[inline(always)]
    pub(super) unsafe fn item<'w>(&self, (cursor, row): Found<D>) -> D::Item<'w> {
        // SAFETY: passed on from the caller.
        unsafe {
            D::Fetch::touch(&cursor, self.run.now);
            if D::Fetch::UNTRACKED && self.versioned {
                core::hint::cold_path();
                D::Fetch::invalidate(&cursor);
            }
            D::item(D::Fetch::item(&cursor, row, self.run))
        }
    }

    pub(super) fn only(&self) -> Result<Found<D>> {
        // SAFETY: the walk ends here.
        let mut walk = unsafe { self.walk::<false>() };
        match (walk.next(), walk.next()) {
            (Some(found), None) => Ok(found),
            (first, _) => Err(Error::not_single(first.is_some(), type_name::<(D, F)>())),
        }
    }

    /// Reads every matching row. For simple arithmetic, `for_each`, `fold` and `sum` can be faster than a `for` loop,
    /// since they may use AVX2.
    #[inline(always)]
    pub fn iter(&self) -> Iter<'_, '_, D, F> {
        // SAFETY: the iterator and its items borrow the view.
        unsafe { Iter::new(self.walk(), ()) }
    }

    /// [`iter`](Self::iter), with items that can write.
    #[inline(always)]
    pub fn iter_mut(&mut self) -> IterMut<'_, '_, D, F> {
        // SAFETY: the iterator and its items borrow the view mutably.
        unsafe { IterMut::new(self.walk(), ()) }
    }

    /// Reads one entity's row. It pays one index, however many terms the query has.
    #[inline(always)]
    pub fn get(&self, entity: Entity) -> Result<D::Read<'_>> {
        // SAFETY: the item borrows the view.
        Ok(unsafe { self.read(self.locate(entity)?) })
    }

    /// [`get`](Self::get), with an item that can write.
    #[inline(always)]
    pub fn get_mut(&mut self, entity: Entity) -> Result<D::Item<'_>> {
        // SAFETY: the item borrows the view mutably.
        Ok(unsafe { self.item(self.locate(entity)?) })
    }

    /// The items of several entities at once. It is an error if one does not match, or is named twice.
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

    /// Reads the one matching row. It is an error if there are none, or several.
    pub fn single(&self) -> Result<D::Read<'_>> {
        // SAFETY: the item borrows the view.
        Ok(unsafe { self.read(self.only()?) })
    }

    /// [`single`](Self::single), with an item that can write.
    pub fn single_mut(&mut self) -> Result<D::Item<'_>> {
        // SAFETY: the item borrows the view mutably.
        Ok(unsafe { self.item(self.only()?) })
    }

    /// Whether the entity is alive and matches.
    #[inline(always)]
    pub fn contains(&self, entity: Entity) -> bool {
        self.find(entity).is_some()
    }

    /// How many rows match. It costs a step for each table, or for each word of rows if some may not match.
    pub fn count(&self) -> usize {
        self.iter().count()
    }

    /// Whether no row matches.
    pub fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }

    /// Calls `each` once for every unordered pair of matching rows, with the earlier row first.
    pub fn for_each_pair_mut(&mut self, mut each: impl FnMut(D::Item<'_>, D::Item<'_>)) {
        // `item` knows only the first of the tables that a walk takes as one.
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

    /// Calls `each` with the source's item and the target's, for each link of `R` whose two ends match and differ.
    /// Sources come in the order of [`iter`](Self::iter), and each one's targets in link order.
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
        // SAFETY: the view gives up its rights, which last for `'a`.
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
