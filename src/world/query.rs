//! The methods of `Query` and `DynamicQuery` that take a world.

use super::World;
use crate::base::{error::Result, handle::Entity, tick::Tick};
use crate::query::data::{QueryData, ReadOnlyQueryData};
use crate::query::dynamic::{DynamicQuery, chunk::DynamicChunk};
use crate::query::iter::{Iter, IterMut, WorldIter, WorldIterMut};
use crate::query::{filters::QueryFilter, handle::Query, view::View};

/// Each `view`, `iter` and `single` is one *run*: [`Added`](crate::Added) and [`Changed`](crate::Changed) match what
/// happened since the previous one. `get` and `get_mut` are not runs.
impl<D: QueryData, F: QueryFilter> Query<D, F> {
    /// Binds a query that only reads to a world, for many lookups or several passes.
    #[inline(always)]
    #[track_caller]
    pub fn view<'a>(&'a mut self, world: &'a World) -> View<'a, D, F>
    where
        D: ReadOnlyQueryData,
    {
        self.view_shared(&world.store)
    }

    /// [`view`](Self::view), in which `Added` and `Changed` mean since a [`World::tick`] of this world.
    ///
    /// It is not a run, so one query can serve any number of observers that each keep a tick, such as a server's
    /// clients. It sees a [`rewind`](World::rewind) as a reader that does not rewind would.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// #[derive(Component)]
    /// #[component(tracked)]
    /// struct Health(u32);
    ///
    /// let mut world = World::new();
    /// let [knight, _] = [10, 7].map(|health| world.spawn(Health(health)));
    /// let acknowledged = world.tick();
    /// world.get_mut::<Health>(knight)?.0 = 9;
    ///
    /// let mut news = Query::<Entity, Changed<Health>>::new();
    /// for _resend in 0..2 {
    ///     assert!(news.view_since(&world, acknowledged).iter().eq([knight]));
    /// }
    /// # Ok::<(), transecs::Error>(())
    /// ```
    #[inline]
    #[track_caller]
    pub fn view_since<'a>(&'a mut self, world: &'a World, tick: Tick) -> View<'a, D, F>
    where
        D: ReadOnlyQueryData,
    {
        self.view_shared_since(&world.store, tick)
    }

    /// Makes what the query has seen part of the world's [checkpoints](World::checkpoint_into), so that after a
    /// [`rewind`](World::rewind) `Added` and `Changed` give what they would have given then.
    ///
    /// It keeps its place now. A rewind to before this call, or to before its first run, makes it as if it had never
    /// run. It lasts until the query is used on another world.
    pub fn rewind_with(&mut self, world: &mut World) {
        self.register_reader(&world.store, &mut world.readers);
    }

    /// Binds any query to a world.
    #[inline(always)]
    #[track_caller]
    pub fn view_mut<'a>(&'a mut self, world: &'a mut World) -> View<'a, D, F> {
        self.view_exclusive(&mut world.store)
    }

    /// Reads every matching row; `&mut T` yields `&T`. For simple arithmetic, `for_each`, `fold` and `sum` can be
    /// faster than a `for` loop, since they may use AVX2.
    #[inline(always)]
    #[track_caller]
    pub fn iter<'w, 'q>(&'q mut self, world: &'w World) -> Iter<'w, 'q, D, F> {
        self.iter_shared(&world.store)
    }

    /// [`iter`](Self::iter), with items that can write.
    #[inline(always)]
    #[track_caller]
    pub fn iter_mut<'w, 'q>(&'q mut self, world: &'w mut World) -> IterMut<'w, 'q, D, F> {
        self.iter_exclusive(&mut world.store)
    }

    /// Reads one entity's row, if it matches. For many in a row, a [`View`] is faster.
    #[inline(always)]
    #[track_caller]
    pub fn get<'w>(&mut self, world: &'w World, entity: Entity) -> Result<D::Read<'w>> {
        self.get_shared(&world.store, entity)
    }

    /// [`get`](Self::get), with an item that can write. The query's next run sees such a write.
    #[inline(always)]
    #[track_caller]
    pub fn get_mut<'w>(&mut self, world: &'w mut World, entity: Entity) -> Result<D::Item<'w>> {
        self.get_exclusive(&mut world.store, entity)
    }

    /// Reads the one matching row. It is an error if there are none, or several.
    #[track_caller]
    pub fn single<'w>(&mut self, world: &'w World) -> Result<D::Read<'w>> {
        self.single_shared(&world.store)
    }

    /// [`single`](Self::single), with an item that can write.
    #[track_caller]
    pub fn single_mut<'w>(&mut self, world: &'w mut World) -> Result<D::Item<'w>> {
        self.single_exclusive(&mut world.store)
    }
}

impl DynamicQuery {
    /// Calls `each` for every chunk of matching rows, in the order of a [`Query`] with the same terms. This is one
    /// *run*: `added` and `changed` match what happened since the previous one, but not what that wrote itself.
    ///
    /// It costs two hash lookups for each term, and then a few checks for each slice.
    ///
    /// # Errors
    /// That of [`check`](DynamicQuery::check), before anything is lent. Or the first error of `each`, which ends the run.
    /// What that run has written stays, but it does not count as the previous one, so no change is missed.
    #[inline(always)]
    pub fn for_each_chunk(
        &mut self,
        world: &mut World,
        each: impl FnMut(DynamicChunk<'_>) -> Result<()>,
    ) -> Result<()> {
        self.run(&mut world.store, each)
    }

    /// Says whether the query could run on a world, so that a script's mistake can be reported where it was made.
    ///
    /// # Errors
    /// - An id is dead, or is a key that names no component of this world.
    /// - A pair or a wildcard is in another term than `with` or `without`, or a relation's type is in any.
    /// - An id is written, and also lent by another term.
    /// - An immutable component is written.
    /// - `added` or `changed` has an id that is not tracked.
    pub fn check(&self, world: &World) -> Result<()> {
        self.check_in(&world.store).map(drop)
    }

    /// Makes what the query has seen part of the world's checkpoints, as [`Query::rewind_with`] does. Without that, a
    /// replay finds other rows `added` and `changed` than the first time.
    pub fn rewind_with(&mut self, world: &mut World) {
        self.register_reader(&world.store, &mut world.readers);
    }
}

impl World {
    /// Iterates without a [`Query`](crate::Query): it looks at each table of its rarest component every time.
    #[inline(always)]
    pub fn iter<D: ReadOnlyQueryData>(&self) -> WorldIter<'_, D> {
        self.store.iter()
    }

    /// [`iter`](World::iter), with terms that can write. Panics if `D` writes a component that it names twice.
    #[inline(always)]
    #[track_caller]
    pub fn iter_mut<D: QueryData>(&mut self) -> WorldIterMut<'_, D> {
        self.store.iter_mut()
    }

    /// The present moment: every later write comes after it. It is for [`Query::view_since`], and never goes back, not
    /// even in a [`rewind`](World::rewind).
    #[inline]
    pub fn tick(&self) -> Tick {
        self.store.clock().now()
    }
}
