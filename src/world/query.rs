//! The methods of `Query` and `DynamicQuery` that take a world, and the world's own uncached queries.
//!
//! The `query` folder sees only the `Store`, so these methods just pass the world's store on to it.

use super::World;
use crate::base::{error::Result, handle::Entity, tick::Tick};
use crate::query::data::{QueryData, ReadOnlyQueryData};
use crate::query::dynamic::{DynamicQuery, chunk::DynamicChunk};
use crate::query::iter::{Iter, IterMut, WorldIter, WorldIterMut};
use crate::query::{filters::QueryFilter, handle::Query, view::View};

/// # Running a query
///
/// Each call of `view`, `iter`, `single` or their `_mut` forms is one *run*: [`Added`](crate::Added) and
/// [`Changed`](crate::Changed) match what has happened since the previous run. `get` and `get_mut` are not runs.
impl<D: QueryData, F: QueryFilter> Query<D, F> {
    /// Binds a read-only query to a world. The [`View`] serves many lookups or several passes.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component, Clone)] struct Health(u32);
    /// # let mut world = World::new();
    /// let orc = world.spawn(Health(10));
    /// let mut query = Query::<&Health>::new();
    /// let view = query.view(&world);
    /// assert_eq!((view.get(orc)?.0, view.iter().count()), (10, 1));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn view<'a>(&'a mut self, world: &'a World) -> View<'a, D, F>
    where
        D: ReadOnlyQueryData,
    {
        self.view_shared(&world.store)
    }

    /// Like [`view`](Self::view), but `Added` and `Changed` match what has happened since `tick`, which must come from
    /// this world's [`tick`](World::tick).
    ///
    /// It is not a run, so one query can serve any number of consumers that each keep a tick, such as a server's
    /// clients. It sees a [`rewind`](World::rewind) the way that a query without [`rewind_with`](Self::rewind_with)
    /// does.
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

    /// Makes the query go back with the world: after a [`rewind`](World::rewind), `Added` and `Changed` match what they
    /// would have matched when the [checkpoint](World::checkpoint_into) was taken.
    ///
    /// The call itself does not change what the query has seen. After a rewind to before this call, or to before the
    /// query's first run, the query behaves as if it had never run. The effect lasts until the query is used on another
    /// world.
    pub fn rewind_with(&mut self, world: &mut World) {
        self.register_reader(&world.store, &mut world.readers);
    }

    /// Like [`view`](Self::view), for a query that can write.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component, Clone)] struct Health(u32);
    /// # let mut world = World::new();
    /// let orc = world.spawn(Health(10));
    /// let mut query = Query::<&mut Health>::new();
    /// query.view_mut(&mut world).get_mut(orc)?.0 -= 3;
    /// assert_eq!(world.get::<Health>(orc)?.0, 7);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn view_mut<'a>(&'a mut self, world: &'a mut World) -> View<'a, D, F> {
        self.view_exclusive(&mut world.store)
    }

    /// Iterates over the matching entities, read-only: a `&mut T` term yields `&T`.
    ///
    /// For simple arithmetic, `for_each`, `fold` and `sum` can be faster than a `for` loop, because they may use AVX2.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component, Clone)] struct Health(u32);
    /// # #[derive(Component)] struct Armor(u32);
    /// # let mut world = World::new();
    /// world.spawn((Health(10), Armor(3)));
    /// world.spawn(Health(5));
    /// let mut unarmored = Query::<&Health, Without<Armor>>::new();
    /// assert!(unarmored.iter(&world).map(|health| health.0).eq([5]));
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn iter<'w, 'q>(&'q mut self, world: &'w World) -> Iter<'w, 'q, D, F> {
        self.iter_shared(&world.store)
    }

    /// Like [`iter`](Self::iter), with items that can write.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component, Clone)] struct Health(u32);
    /// # let mut world = World::new();
    /// let orc = world.spawn(Health(10));
    /// let mut living = Query::<&mut Health>::new();
    /// living.iter_mut(&mut world).for_each(|health| health.0 += 1);
    /// assert_eq!(world.get::<Health>(orc)?.0, 11);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn iter_mut<'w, 'q>(&'q mut self, world: &'w mut World) -> IterMut<'w, 'q, D, F> {
        self.iter_exclusive(&mut world.store)
    }

    /// Reads one entity's item, if the entity matches. For many lookups in a row, a [`View`] is faster.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component, Clone)] struct Health(u32);
    /// # #[derive(Component)] struct Armor(u32);
    /// # let mut world = World::new();
    /// let (knight, orc) = (world.spawn((Health(10), Armor(3))), world.spawn(Health(5)));
    /// let mut armored = Query::<&Health, With<Armor>>::new();
    /// assert_eq!(armored.get(&world, knight)?.0, 10);
    /// assert!(armored.get(&world, orc).is_err());
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// - [`DeadEntity`](crate::ErrorKind::DeadEntity) if the entity is dead.
    /// - [`MissingComponent`](crate::ErrorKind::MissingComponent) if it lacks a component that the query requires.
    /// - [`Filtered`](crate::ErrorKind::Filtered) if a filter or a join rejects it, or it is disabled or stands for a
    ///   Rust type.
    #[inline(always)]
    #[track_caller]
    pub fn get<'w>(&mut self, world: &'w World, entity: Entity) -> Result<D::Read<'w>> {
        self.get_shared(&world.store, entity)
    }

    /// Like [`get`](Self::get), with an item that can write. The query's next run sees such a write as a change.
    ///
    /// # Errors
    /// [`DeadEntity`](crate::ErrorKind::DeadEntity), [`MissingComponent`](crate::ErrorKind::MissingComponent) or
    /// [`Filtered`](crate::ErrorKind::Filtered), as for `get`.
    #[inline(always)]
    #[track_caller]
    pub fn get_mut<'w>(&mut self, world: &'w mut World, entity: Entity) -> Result<D::Item<'w>> {
        self.get_exclusive(&mut world.store, entity)
    }

    /// Reads the item of the only matching entity.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component, Clone)] struct Health(u32);
    /// # let mut world = World::new();
    /// world.spawn(Health(10));
    /// assert_eq!(Query::<&Health>::new().single(&world)?.0, 10);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`NotSingle`](crate::ErrorKind::NotSingle) if no entity matches, or several do.
    #[track_caller]
    pub fn single<'w>(&mut self, world: &'w World) -> Result<D::Read<'w>> {
        self.single_shared(&world.store)
    }

    /// Like [`single`](Self::single), with an item that can write.
    ///
    /// # Errors
    /// [`NotSingle`](crate::ErrorKind::NotSingle) if no entity matches, or several do.
    #[track_caller]
    pub fn single_mut<'w>(&mut self, world: &'w mut World) -> Result<D::Item<'w>> {
        self.single_exclusive(&mut world.store)
    }
}

/// # Running a query
impl DynamicQuery {
    /// Calls `each` for every chunk of matching rows, in the order of a [`Query`] with the same terms. [`DynamicQuery`]
    /// has an example.
    ///
    /// This is one *run*: `added` and `changed` match what has happened since the previous run, except that run's own
    /// writes. It costs two hash lookups for each term, and then a few checks for each slice.
    ///
    /// # Errors
    /// - [`DeadEntity`](crate::ErrorKind::DeadEntity) or [`InvalidId`](crate::ErrorKind::InvalidId), as for
    ///   [`check`](DynamicQuery::check), before `each` is first called.
    /// - The first error that `each` returns, which ends the run. What the run has written stays. A failed run does not
    ///   count as the previous run, so the next one misses no change.
    #[inline(always)]
    pub fn for_each_chunk(
        &mut self,
        world: &mut World,
        each: impl FnMut(DynamicChunk<'_>) -> Result<()>,
    ) -> Result<()> {
        self.run(&mut world.store, each)
    }

    /// Checks that the query could run on a world, so that a script's mistake can be reported where it was made.
    ///
    /// # Errors
    /// [`DeadEntity`](crate::ErrorKind::DeadEntity) if an id is a dead entity, or is a pair or a wildcard that contains
    /// one.
    ///
    /// [`InvalidId`](crate::ErrorKind::InvalidId) if:
    /// - a key names no component of this world;
    /// - a pair or a wildcard is in a term other than `with` or `without`, or a relation's type is in any term;
    /// - an id is written, and also read or written by another term;
    /// - an immutable component is written;
    /// - `added` or `changed` names an id that is not tracked.
    pub fn check(&self, world: &World) -> Result<()> {
        self.check_in(&world.store).map(drop)
    }

    /// Makes the query go back with the world, as [`Query::rewind_with`] does. Without this, `added` and `changed`
    /// match different rows when a frame is replayed.
    pub fn rewind_with(&mut self, world: &mut World) {
        self.register_reader(&world.store, &mut world.readers);
    }
}

/// # Queries
///
/// These need no set-up. For filters, change detection, or a loop that runs every frame, keep a [`Query`].
impl World {
    /// Iterates over the entities that match `D`. Disabled ones are skipped, unless `D` names `Disabled`.
    ///
    /// Nothing is cached, so each call examines every table that has the rarest of `D`'s components.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component, Clone)] struct Health(u32);
    /// # #[derive(Component)] struct Armor(u32);
    /// # let mut world = World::new();
    /// let knight = world.spawn((Health(10), Armor(3)));
    /// world.spawn(Health(5));
    /// let armored: Vec<_> = world.iter::<(Entity, &Armor)>().map(|(e, armor)| (e, armor.0)).collect();
    /// assert_eq!(armored, [(knight, 3)]);
    /// ```
    #[inline(always)]
    pub fn iter<D: ReadOnlyQueryData>(&self) -> WorldIter<'_, D> {
        self.store.iter()
    }

    /// Like [`iter`](World::iter), with terms that can write.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component, Clone)] struct Health(u32);
    /// # let mut world = World::new();
    /// let orc = world.spawn(Health(10));
    /// world.iter_mut::<&mut Health>().for_each(|health| health.0 += 1);
    /// assert_eq!(world.get::<Health>(orc)?.0, 11);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Panics
    /// If `D` writes a component that it names twice.
    #[inline(always)]
    #[track_caller]
    pub fn iter_mut<D: QueryData>(&mut self) -> WorldIterMut<'_, D> {
        self.store.iter_mut()
    }

    /// The current time of the world's change clock, for [`Query::view_since`]. Every later write counts as after it.
    /// The clock never goes back, even in a [`rewind`](World::rewind).
    #[inline]
    pub fn tick(&self) -> Tick {
        self.store.clock().now()
    }
}
