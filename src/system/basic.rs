//! `SystemParam` for views, locals, command buffers, message readers and writers, and `&World`.
//!
//! Each implementation declares every access that its item can make.

#![allow(unsafe_code)]

use super::param::{ReadOnlySystemParam, Sealed, SystemParam};
use super::uses::Uses;
use crate::base::{error::Result, tick::Runs};
use crate::command::{Commands, Spawner};
use crate::message::{LazySubscription, MessageReader, MessageWriter};
use crate::query::access::{Access, Single};
use crate::query::data::{QueryData, ReadOnlyQueryData};
use crate::query::term::Usage;
use crate::query::{filters::QueryFilter, handle::Query, view::View};
use crate::world::World;
use core::ops::{Deref, DerefMut};
use core::{fmt, marker::PhantomData};

impl<D: QueryData, F: QueryFilter> Sealed for View<'_, D, F> {}

impl<D: QueryData, F: QueryFilter> SystemParam for View<'_, D, F> {
    type Item<'a> = View<'a, D, F>;
    type State = Query<D, F>;
    const RUNS: u64 = 1;

    fn declare(uses: &mut Uses) {
        uses.add::<Self>(Query::<D, F>::new().access().clone());
    }

    fn rewind_with(query: &mut Query<D, F>, world: &mut World) {
        query.rewind_with(world);
    }

    #[inline(always)]
    unsafe fn fetch<'a>(query: &'a mut Query<D, F>, world: &'a World, runs: &mut impl Runs) -> View<'a, D, F> {
        // SAFETY: `declare` lists the query's access, and the caller rules out conflicts with it.
        unsafe { query.view_leased(&world.store, runs) }
    }
}

impl<D: ReadOnlyQueryData, F: QueryFilter> ReadOnlySystemParam for View<'_, D, F> {}

/// A system parameter that holds a value private to the system. It starts as `T::default()`, and is kept between runs.
///
/// ```
/// # use transecs::prelude::*;
/// # #[derive(Component)] struct Waves(u32);
/// fn every_third(mut runs: Local<u32>) -> bool {
///     *runs += 1;
///     *runs % 3 == 0
/// }
///
/// let (mut world, mut schedule) = (World::new(), Schedule::new());
/// world.insert_resource(Waves(0));
/// schedule.add((|mut waves: ResMut<Waves>| waves.0 += 1).run_if(every_third));
/// (0..7).try_for_each(|_| schedule.run(&mut world))?;
/// assert_eq!(world.resource::<Waves>()?.0, 2);
/// # Ok::<(), transecs::Error>(())
/// ```
pub struct Local<'a, T>(&'a mut T);

impl<T> Deref for Local<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.0
    }
}

impl<T> DerefMut for Local<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.0
    }
}

impl<T: fmt::Debug> fmt::Debug for Local<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<T> Sealed for Local<'_, T> {}

impl<T: Default + Send + 'static> SystemParam for Local<'_, T> {
    type Item<'a> = Local<'a, T>;
    type State = T;

    #[inline]
    unsafe fn fetch<'a>(value: &'a mut T, _: &'a World, _: &mut impl Runs) -> Local<'a, T> {
        Local(value)
    }
}

impl<T: Default + Send + 'static> ReadOnlySystemParam for Local<'_, T> {}

impl Sealed for &mut Commands {}

impl SystemParam for &mut Commands {
    type Item<'a> = &'a mut Commands;
    type State = Commands;
    const BUFFERS: bool = true;

    #[inline]
    unsafe fn fetch<'a>(commands: &'a mut Commands, _: &'a World, _: &mut impl Runs) -> &'a mut Commands {
        commands
    }

    fn buffers(commands: &mut Commands, each: &mut dyn FnMut(&mut Commands)) {
        each(commands);
    }
}

impl Sealed for Spawner<'_> {}

impl SystemParam for Spawner<'_> {
    type Item<'a> = Spawner<'a>;
    type State = Commands;
    const BUFFERS: bool = true;

    fn declare(uses: &mut Uses) {
        uses.add::<Self>(Access::SPAWNER);
    }

    #[inline]
    fn check(commands: &Commands, world: &World) -> Result<()> {
        commands.expect_world(world)
    }

    #[inline]
    unsafe fn fetch<'a>(commands: &'a mut Commands, world: &'a World, _: &mut impl Runs) -> Spawner<'a> {
        Spawner::new(world, commands)
    }

    fn buffers(commands: &mut Commands, each: &mut dyn FnMut(&mut Commands)) {
        each(commands);
    }
}

impl<M> Sealed for MessageReader<'_, M> {}

impl<M: Send + Sync + 'static> SystemParam for MessageReader<'_, M> {
    type Item<'a> = MessageReader<'a, M>;
    type State = LazySubscription<M>;

    fn declare(uses: &mut Uses) {
        uses.add::<Self>(Access::of_single::<M>(Single::Messages, Usage::Reads));
    }

    #[inline]
    fn bind(state: &mut Self::State, world: &mut World) {
        if !state.is_bound(world.channels.get()) {
            let id = world.id();
            state.bind(world.channels.get_mut(), id, false);
        }
    }

    fn rewind_with(state: &mut Self::State, world: &mut World) {
        state.rewind_with(world.channels.get(), world.id());
    }

    #[inline]
    unsafe fn fetch<'a>(state: &'a mut Self::State, world: &'a World, _: &mut impl Runs) -> MessageReader<'a, M> {
        state.reader(world.channels.get())
    }
}

impl<M: Send + Sync + 'static> ReadOnlySystemParam for MessageReader<'_, M> {}

impl<M> Sealed for MessageWriter<'_, M> {}

impl<M: Send + Sync + 'static> SystemParam for MessageWriter<'_, M> {
    type Item<'a> = MessageWriter<'a, M>;
    type State = ();

    fn declare(uses: &mut Uses) {
        uses.add::<Self>(Access::of_single::<M>(Single::Messages, Usage::Writes));
    }

    #[inline]
    fn bind(_: &mut (), world: &mut World) {
        MessageWriter::<M>::prepare(world);
    }

    #[inline]
    unsafe fn fetch<'a>(_: &'a mut (), world: &'a World, _: &mut impl Runs) -> MessageWriter<'a, M> {
        // SAFETY: `declare` lists a write of the channel, and the caller rules out conflicts with it.
        unsafe { MessageWriter::new(world) }
    }
}

impl Sealed for &World {}

impl SystemParam for &World {
    type Item<'a> = &'a World;
    type State = ();
    const LENDS_WORLD: bool = true;

    fn declare(uses: &mut Uses) {
        uses.add::<Self>(Access::WORLD);
    }

    #[inline]
    unsafe fn fetch<'a>(_: &'a mut (), world: &'a World, _: &mut impl Runs) -> &'a World {
        world
    }
}

impl ReadOnlySystemParam for &World {}

impl<T: ?Sized> Sealed for PhantomData<T> {}

impl<T: ?Sized> SystemParam for PhantomData<T> {
    type Item<'a> = Self;
    type State = ();

    #[inline]
    unsafe fn fetch<'a>(_: &'a mut (), _: &'a World, _: &mut impl Runs) -> Self {
        PhantomData
    }
}

impl<T: ?Sized> ReadOnlySystemParam for PhantomData<T> {}
