//! What a system can ask for. Each parameter declares, from its type alone, all that it will read and write.

#![allow(unsafe_code)]

use crate::base::{error::Result, tick::Lease};
use crate::command::{Commands, Spawner};
use crate::message::{MessageReader, MessageWriter, Subscription};
use crate::query::access::{Access, Conflict};
use crate::query::data::{QueryData, ReadOnlyQueryData};
use crate::query::term::Usage;
use crate::query::{filters::QueryFilter, handle::Query, view::View};
use crate::world::World;
use alloc::vec::Vec;
use core::any::{TypeId, type_name};
use core::ops::{Deref, DerefMut};
use core::{fmt, marker::PhantomData};

pub trait Sealed {}

/// Something that a system can take as an argument, and that a [`Param`](crate::Param) can borrow.
///
/// | Parameter | Gives | Conflicts with |
/// |---|---|---|
/// | [`View<D, F>`](View) | one run of a cached query | a view that may share a row or has a join, if one writes what the other uses |
/// | [`Res<T>`](crate::Res), `Option<Res<T>>` | the resource | `ResMut<T>` |
/// | [`ResMut<T>`](crate::ResMut), `Option<ResMut<T>>` | the resource, to write | `Res<T>` and `ResMut<T>` |
/// | [`Local<T>`] | a value that lasts from run to run | nothing |
/// | `&mut` [`Commands`] | a buffer of its own | nothing |
/// | [`Spawner`] | a buffer whose `spawn` returns the entity | `Spawner` |
/// | [`MessageReader<M>`] | a subscription of its own | `MessageWriter<M>` |
/// | [`MessageWriter<M>`] | the queue of `M` | `MessageReader<M>` and `MessageWriter<M>` |
/// | [`Index<T>`](crate::Index) | entities by the value of `T` | nothing |
/// | [`Graph<R>`](crate::Graph) | who links to whom | nothing |
/// | [`Removed<T>`](crate::Removed), [`Relinked<R>`](crate::Relinked) | who has lost `T`, or had a link changed | nothing |
/// | a tuple of up to 16 | a tuple | what its parts do |
///
/// It cannot be implemented outside this crate.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system parameter",
    label = "not a system parameter",
    note = "use `View`, `Res`, `ResMut`, `Local`, `&mut Commands`, `Spawner`, `MessageReader` or `MessageWriter`",
    note = "or `Index`, `Graph`, `Removed` or `Relinked`"
)]
pub trait SystemParam: Sealed {
    /// This type, borrowing for `'a`.
    type Item<'a>;

    /// What is kept between runs.
    #[doc(hidden)]
    type State: Default + Send + 'static;

    /// How many ticks `fetch` takes from its lease.
    #[doc(hidden)]
    const RUNS: u64 = 0;

    /// Whether it reserves entities.
    #[doc(hidden)]
    const SPAWNS: bool = false;

    /// Whether `buffers` visits any.
    #[doc(hidden)]
    const BUFFERS: bool = false;

    /// Lists all that the item uses. Unsafe code relies on the list being whole.
    #[doc(hidden)]
    fn declare(_: &mut Vec<Access>) {}

    /// Does what needs the whole world. A second call on the same world changes nothing.
    #[doc(hidden)]
    #[inline]
    fn bind(_: &mut Self::State, _: &mut World) {}

    /// Fails if `fetch` could not succeed. It reads nothing that a parameter can write.
    #[doc(hidden)]
    #[inline]
    fn check(_: &Self::State, _: &World) -> Result<()> {
        Ok(())
    }

    /// Panics unless the state was bound to this world and `check` passes.
    ///
    /// # Safety
    /// For `'a` nothing is at work that conflicts with what `declare` lists, and no two of those conflict.
    #[doc(hidden)]
    unsafe fn fetch<'a>(state: &'a mut Self::State, world: &'a World, lease: &mut Lease) -> Self::Item<'a>;

    /// Visits the command buffers in the state.
    #[doc(hidden)]
    #[inline]
    fn buffers(_: &mut Self::State, _: &mut dyn FnMut(&mut Commands)) {}
}

/// A parameter that changes nothing in the world, so that a [`Condition`](crate::Condition) can take it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a read-only system parameter",
    label = "can write",
    note = "a condition takes only read-only `View`s, `Res`, `Local`, `MessageReader`, `Index`, `Graph`, `Removed` and \
            `Relinked`"
)]
pub trait ReadOnlySystemParam: SystemParam {}

/// What `P` uses. Panics if two parts of it overlap; `role` and `name` say whose parameters they are.
#[track_caller]
pub(super) fn accesses_of<P: SystemParam>(role: &str, name: &str) -> Vec<Access> {
    let mut accesses = Vec::new();
    P::declare(&mut accesses);
    for position in 1..accesses.len() {
        if let Some(conflict) = conflict(&accesses[position..=position], &accesses[..position]) {
            let (thing, advice) = (conflict.name, conflict.advice());
            panic!("{role} `{name}` writes `{thing}` through one parameter and uses it through another; {advice}");
        }
    }
    accesses
}

/// Something that one side writes while the other may use it.
#[inline]
pub(super) fn conflict(these: &[Access], those: &[Access]) -> Option<Conflict> {
    these.iter().find_map(|this| those.iter().find_map(|that| this.conflict(that)))
}

/// Applies every buffer that `buffers` visits, and returns the first failure.
pub(super) fn apply(world: &mut World, buffers: impl FnOnce(&mut dyn FnMut(&mut Commands))) -> Result<()> {
    let mut outcome = Ok(());
    buffers(&mut |commands| {
        if commands.is_idle() {
            commands.rest();
        } else {
            keep_first(&mut outcome, commands.apply(world));
        }
    });
    outcome
}

/// Records a failure, unless there has been one.
#[inline(always)]
pub(super) fn keep_first<T>(outcome: &mut Result<()>, next: Result<T>) {
    if let Err(error) = next
        && outcome.is_ok()
    {
        *outcome = Err(error);
    }
}

impl<D: QueryData, F: QueryFilter> Sealed for View<'_, D, F> {}

impl<D: QueryData + 'static, F: QueryFilter + 'static> SystemParam for View<'_, D, F> {
    type Item<'a> = View<'a, D, F>;
    type State = Query<D, F>;
    const RUNS: u64 = 1;

    fn declare(accesses: &mut Vec<Access>) {
        accesses.push(Query::<D, F>::new().access().clone());
    }

    #[inline(always)]
    unsafe fn fetch<'a>(query: &'a mut Query<D, F>, world: &'a World, lease: &mut Lease) -> View<'a, D, F> {
        // SAFETY: the query has no ids, so its access is the declared one, and the caller rules out conflicts.
        unsafe { query.view_leased(&world.store, lease) }
    }
}

impl<D: ReadOnlyQueryData + 'static, F: QueryFilter + 'static> ReadOnlySystemParam for View<'_, D, F> {}

/// A system parameter: a value that belongs to the system, starts as `T::default()`, and lasts from run to run.
///
/// ```
/// # use transecs::prelude::*;
/// fn every_third(mut runs: Local<u32>) -> bool {
///     *runs += 1;
///     *runs % 3 == 0
/// }
/// Schedule::new().add((|| println!("tick")).run_if(every_third));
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
    unsafe fn fetch<'a>(value: &'a mut T, _: &'a World, _: &mut Lease) -> Local<'a, T> {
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
    unsafe fn fetch<'a>(commands: &'a mut Commands, _: &'a World, _: &mut Lease) -> &'a mut Commands {
        commands
    }

    fn buffers(commands: &mut Commands, each: &mut dyn FnMut(&mut Commands)) {
        each(commands);
    }
}

/// The key of the order in which ids are reserved.
struct SpawnerKey;

impl Sealed for Spawner<'_> {}

impl SystemParam for Spawner<'_> {
    type Item<'a> = Spawner<'a>;
    type State = Commands;
    const SPAWNS: bool = true;
    const BUFFERS: bool = true;

    fn declare(accesses: &mut Vec<Access>) {
        accesses.push(Access::of_one(TypeId::of::<SpawnerKey>(), "Spawner", Usage::Writes));
    }

    #[inline]
    fn check(commands: &Commands, world: &World) -> Result<()> {
        commands.expect_world(world)
    }

    #[inline]
    unsafe fn fetch<'a>(commands: &'a mut Commands, world: &'a World, _: &mut Lease) -> Spawner<'a> {
        Spawner::new(world, commands)
    }

    fn buffers(commands: &mut Commands, each: &mut dyn FnMut(&mut Commands)) {
        each(commands);
    }
}

/// The key of the channel of `M`, which may be a component too.
struct ChannelKey<M>(PhantomData<M>);

fn channel_access<M: 'static>(usage: Usage) -> Access {
    Access::of_one(TypeId::of::<ChannelKey<M>>(), type_name::<M>(), usage)
}

impl<M> Sealed for MessageReader<'_, M> {}

impl<M: Send + Sync + 'static> SystemParam for MessageReader<'_, M> {
    type Item<'a> = MessageReader<'a, M>;
    type State = Option<Subscription<M>>;

    fn declare(accesses: &mut Vec<Access>) {
        accesses.push(channel_access::<M>(Usage::Reads));
    }

    #[inline]
    fn bind(state: &mut Self::State, world: &mut World) {
        if !state.as_ref().is_some_and(|subscription| subscription.belongs_to(world)) {
            *state = Some(world.subscribe());
        }
    }

    #[inline]
    unsafe fn fetch<'a>(state: &'a mut Self::State, world: &'a World, _: &mut Lease) -> MessageReader<'a, M> {
        MessageReader::new(world, state.as_mut().expect("a reader is bound before it is fetched"))
    }
}

impl<M: Send + Sync + 'static> ReadOnlySystemParam for MessageReader<'_, M> {}

impl<M> Sealed for MessageWriter<'_, M> {}

impl<M: Send + Sync + 'static> SystemParam for MessageWriter<'_, M> {
    type Item<'a> = MessageWriter<'a, M>;
    type State = ();

    fn declare(accesses: &mut Vec<Access>) {
        accesses.push(channel_access::<M>(Usage::Writes));
    }

    #[inline]
    fn bind(_: &mut (), world: &mut World) {
        MessageWriter::<M>::prepare(world);
    }

    #[inline]
    unsafe fn fetch<'a>(_: &'a mut (), world: &'a World, _: &mut Lease) -> MessageWriter<'a, M> {
        // SAFETY: it declares a write of the channel, and the caller rules out conflicts.
        unsafe { MessageWriter::new(world) }
    }
}

/// The states of a tuple of parameters. The standard library's tuples are `Default` only up to 12.
pub struct States<T>(T);

macro_rules! tuple_param {
    ($($T:ident $i:tt)*) => {
        impl<$($T: Default),*> Default for States<($($T,)*)> {
            fn default() -> Self {
                States(($($T::default(),)*))
            }
        }

        impl<$($T),*> Sealed for ($($T,)*) {}

        #[allow(unused_variables, unused_unsafe, clippy::unused_unit, reason = "for the empty tuple")]
        impl<$($T: SystemParam),*> SystemParam for ($($T,)*) {
            type Item<'a> = ($($T::Item<'a>,)*);
            type State = States<($($T::State,)*)>;
            const RUNS: u64 = 0 $(+ $T::RUNS)*;
            const SPAWNS: bool = false $(|| $T::SPAWNS)*;
            const BUFFERS: bool = false $(|| $T::BUFFERS)*;

            fn declare(accesses: &mut Vec<Access>) {
                $($T::declare(accesses);)*
            }

            #[inline]
            fn bind(states: &mut Self::State, world: &mut World) {
                $($T::bind(&mut states.0.$i, world);)*
            }

            #[inline(always)]
            fn check(states: &Self::State, world: &World) -> Result<()> {
                $($T::check(&states.0.$i, world)?;)*
                Ok(())
            }

            #[inline(always)]
            unsafe fn fetch<'a>(states: &'a mut Self::State, world: &'a World, lease: &mut Lease) -> Self::Item<'a> {
                // SAFETY: the tuple declares what each part does, and the caller rules out conflicts, among them too.
                unsafe { ($($T::fetch(&mut states.0.$i, world, lease),)*) }
            }

            fn buffers(states: &mut Self::State, each: &mut dyn FnMut(&mut Commands)) {
                $($T::buffers(&mut states.0.$i, each);)*
            }
        }

        impl<$($T: ReadOnlySystemParam),*> ReadOnlySystemParam for ($($T,)*) {}
    };
}
crate::base::for_tuples!(tuple_param);
