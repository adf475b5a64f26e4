//! The `SystemParam` trait, and its implementation for tuples.
//!
//! A parameter declares everything that it reads and writes, from its type alone. All aliasing checks between
//! parameters and between systems rely on that declaration being complete.

#![allow(unsafe_code)]

use super::uses::Uses;
use crate::base::error::{Error, Result};
use crate::{base::tick::Runs, command::Commands, world::World};
use core::any::type_name;

#[diagnostic::on_unimplemented(message = "`{Self}` is not a system parameter")]
pub trait Sealed {}

/// Lets `#[derive(SystemParam)]` implement the sealed trait.
///
/// # Safety
/// Every item of the type's `SystemParam` implementation must delegate to all of its fields, as a tuple's does.
pub unsafe trait Derived {}

#[diagnostic::do_not_recommend]
impl<P: Derived> Sealed for P {}

/// A type that a system can take as an argument, or that a [`Param`](crate::Param) can borrow from a world.
///
/// Two systems whose parameters conflict never run at the same time. Parameters of one system must not conflict.
///
/// | Parameter | Gives | Conflicts with |
/// |---|---|---|
/// | [`View<D, F>`](crate::View) | one run of a cached query | a view that may share a row or has a join, if one writes what the other uses |
/// | [`Res<T>`](crate::Res), `Option<Res<T>>` | the resource | `ResMut<T>` |
/// | [`ResMut<T>`](crate::ResMut), `Option<ResMut<T>>` | the resource, to write | `Res<T>` and `ResMut<T>` |
/// | [`Local<T>`](crate::Local) | a value that lasts from run to run | nothing |
/// | `&mut` [`Commands`] | a buffer of its own | nothing |
/// | [`Spawner`](crate::Spawner) | a buffer whose `spawn` returns the entity | another system's `Spawner` |
/// | [`MessageReader<M>`](crate::MessageReader) | a subscription of its own | `MessageWriter<M>` |
/// | [`MessageWriter<M>`](crate::MessageWriter) | the queue of `M` | `MessageReader<M>` and `MessageWriter<M>` |
/// | [`Index<T>`](crate::Index) | entities by the value of `T` | nothing |
/// | [`Graph<R>`](crate::Graph) | the sources and targets of links | nothing |
/// | [`Removed<T>`](crate::Removed), [`Relinked<R>`](crate::Relinked) | the entities that lost `T`, or whose links changed | nothing |
/// | `NonSend<T>`, `NonSendMut<T>`, or an `Option` of one | a value that is not `Send`, with `std` | as `Res` and `ResMut` do, among themselves |
/// | `&`[`World`] | everything, to read | every parameter that writes, and `Spawner` |
/// | [`ParamSet`](crate::ParamSet) | up to 8 parameters, one at a time | whatever a member conflicts with |
/// | a tuple of up to 16, or a struct that derives this trait | its parts | whatever a part conflicts with |
/// | `PhantomData` | nothing | nothing |
///
/// Derive this trait for a struct of parameters; it cannot be implemented by hand. The fields use the struct's
/// lifetime:
///
/// ```
/// use transecs::{SystemParam, prelude::*};
/// # #[derive(Component)] struct Position(f32);
/// # #[derive(Component)] struct Range(f32);
///
/// #[derive(SystemParam)]
/// struct Radar<'a> {
///     range: Res<'a, Range>,
///     ships: View<'a, &'static Position>,
/// }
///
/// impl Radar<'_> {
///     fn contacts(&self) -> usize {
///         self.ships.iter().filter(|position| position.0 < self.range.0).count()
///     }
/// }
///
/// let mut world = World::new();
/// world.insert_resource(Range(5.0));
/// world.spawn_batch([Position(2.0), Position(9.0)]);
/// assert_eq!(world.run(|radar: Radar| radar.contacts())?, 1);
/// # Ok::<(), transecs::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system parameter",
    label = "not a system parameter",
    note = "use `View`, `Res`, `ResMut`, `Local`, `&mut Commands`, `Spawner`, `MessageReader`, `MessageWriter`, \
            `&World`, or another that the trait `SystemParam` lists",
    note = "a struct of these needs `#[derive(SystemParam)]`; a tuple has at most 16 elements, and may nest"
)]
pub trait SystemParam: Sealed {
    /// This type with its lifetime replaced by `'a`.
    type Item<'a>;

    /// The data that the parameter keeps between runs.
    #[doc(hidden)]
    type State: Default + Send;

    /// The most query runs that `fetch` starts. Each run takes one tick.
    #[doc(hidden)]
    const RUNS: u64 = 0;

    /// Whether the item gives access to `&World`.
    #[doc(hidden)]
    const LENDS_WORLD: bool = false;

    /// Whether the state holds a command buffer.
    #[doc(hidden)]
    const BUFFERS: bool = false;

    /// Declares everything that the item reads and writes. Unsafe code relies on the list being complete.
    #[doc(hidden)]
    fn declare(_: &mut Uses) {}

    /// Does the set-up that needs `&mut World`, such as subscribing. Calling it again on the same world changes
    /// nothing, unless the world has been rewound since.
    #[doc(hidden)]
    #[inline]
    fn bind(_: &mut Self::State, _: &mut World) {}

    /// Makes the readers in the state rewind with the world, including those that have not subscribed yet.
    #[doc(hidden)]
    fn rewind_with(_: &mut Self::State, _: &mut World) {}

    /// Returns an error if `fetch` cannot succeed. It must not read anything that a parameter can write.
    #[doc(hidden)]
    #[inline]
    fn check(_: &Self::State, _: &World) -> Result<()> {
        Ok(())
    }

    /// Borrows the item from the world. Panics if the state is not bound to this world, or if `check` would fail.
    ///
    /// # Safety
    /// The parts of the parameter must not overlap, and for `'a` nothing else may use the world in a way that conflicts
    /// with the item. If the state began as the default one, the item uses only what `declare` lists.
    #[doc(hidden)]
    unsafe fn fetch<'a>(state: &'a mut Self::State, world: &'a World, runs: &mut impl Runs) -> Self::Item<'a>;

    /// Calls the closure on each command buffer in the state.
    #[doc(hidden)]
    #[inline]
    fn buffers(_: &mut Self::State, _: &mut dyn FnMut(&mut Commands)) {}
}

/// A parameter that changes nothing in the world, so that a [`Condition`](crate::Condition) can take it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a read-only system parameter",
    label = "can write",
    note = "a condition cannot take a `View` that writes, `ResMut`, `NonSendMut`, `MessageWriter`, `&mut Commands` or \
            `Spawner`"
)]
pub trait ReadOnlySystemParam: SystemParam {}

/// Applies every buffer that `buffers` visits, and passes each error to `fail`. Returns how many commands were skipped.
pub(crate) fn apply(
    world: &mut World,
    buffers: impl FnOnce(&mut dyn FnMut(&mut Commands)),
    mut fail: impl FnMut(Error),
) -> usize {
    let mut skipped = 0;
    buffers(&mut |commands| {
        if commands.is_idle() {
            commands.end_idle_round();
        } else {
            skipped += commands.apply_reporting(world, &mut fail);
        }
    });
    skipped
}

/// Applies the buffers of one parameter, and returns the first failure.
pub(super) fn apply_all<P: SystemParam>(state: &mut P::State, world: &mut World) -> Result<()> {
    let mut failure = None;
    apply(world, |each| P::buffers(state, each), |error| _ = failure.get_or_insert(error));
    failure.map_or(Ok(()), Err)
}

/// Fetches a field of a derived parameter. The state belongs to `Kept`, which is `Field` with `'static` lifetimes.
///
/// # Safety
/// The caller must meet the requirements of [`SystemParam::fetch`], and the two types must differ only in lifetimes.
#[inline(always)]
pub unsafe fn fetch_field<'a, Kept: SystemParam, Field: SystemParam<State: 'a>>(
    state: &'a mut Kept::State,
    world: &'a World,
    runs: &mut impl Runs,
) -> Field::Item<'a> {
    debug_assert_eq!(type_name::<Kept>(), type_name::<Field>());
    // SAFETY: no `State` borrows for a lifetime of its parameter's type, so the two states have the same layout and
    // meaning. The caller meets the requirements of `fetch`.
    unsafe { Field::fetch(&mut *core::ptr::from_mut(state).cast(), world, runs) }
}

/// The states of a tuple of parameters. A newtype, because the standard library's tuples are `Default` only up to 12.
pub struct States<T>(pub(super) T);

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
            const LENDS_WORLD: bool = false $(|| $T::LENDS_WORLD)*;
            const BUFFERS: bool = false $(|| $T::BUFFERS)*;

            fn declare(uses: &mut Uses) {
                $($T::declare(uses);)*
            }

            #[inline]
            fn bind(states: &mut Self::State, world: &mut World) {
                $($T::bind(&mut states.0.$i, world);)*
            }

            fn rewind_with(states: &mut Self::State, world: &mut World) {
                $($T::rewind_with(&mut states.0.$i, world);)*
            }

            #[inline(always)]
            fn check(states: &Self::State, world: &World) -> Result<()> {
                $($T::check(&states.0.$i, world)?;)*
                Ok(())
            }

            #[inline(always)]
            unsafe fn fetch<'a>(states: &'a mut Self::State, world: &'a World, runs: &mut impl Runs) -> Self::Item<'a> {
                // SAFETY: the tuple declares the accesses of every element, and the caller rules out conflicts with
                // them and between them.
                unsafe { ($($T::fetch(&mut states.0.$i, world, runs),)*) }
            }

            fn buffers(states: &mut Self::State, each: &mut dyn FnMut(&mut Commands)) {
                $($T::buffers(&mut states.0.$i, each);)*
            }
        }

        impl<$($T: ReadOnlySystemParam),*> ReadOnlySystemParam for ($($T,)*) {}
    };
}
crate::base::for_tuples!(tuple_param);
