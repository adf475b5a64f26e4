//! What a system can ask for. Each parameter declares, from its type alone, all that it will read and write.

#![allow(unsafe_code)]

use super::uses::Uses;
use crate::base::error::{Error, Result};
use crate::{base::tick::Runs, command::Commands, world::World};
use core::any::type_name;

#[diagnostic::on_unimplemented(message = "`{Self}` is not a system parameter")]
pub trait Sealed {}

/// How the derive gets past the seal.
///
/// # Safety
/// Every item of the type's `SystemParam` implementation passes on to its fields, as a tuple's does.
pub unsafe trait Derived {}

#[diagnostic::do_not_recommend]
impl<P: Derived> Sealed for P {}

/// Something that a system can take as an argument, and that a [`Param`](crate::Param) can borrow.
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
/// | [`Graph<R>`](crate::Graph) | who links to whom | nothing |
/// | [`Removed<T>`](crate::Removed), [`Relinked<R>`](crate::Relinked) | who has lost `T`, or had a link changed | nothing |
/// | `NonSend<T>`, `NonSendMut<T>`, or an `Option` of one | a value that is not `Send`, with `std` | as `Res` and `ResMut` do, among themselves |
/// | `&`[`World`] | everything, to read | every parameter that writes, and `Spawner` |
/// | [`ParamSet`](crate::ParamSet) | up to 8 parameters, one at a time | what its members do |
/// | a tuple of up to 16, or a struct that derives this trait | its parts | what its parts do |
/// | `PhantomData` | nothing | nothing |
///
/// It is implemented by the derive, and never by hand. The fields are parameters, whose lifetime is the struct's:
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
    /// This type, borrowing for `'a`.
    type Item<'a>;

    /// What is kept between runs.
    #[doc(hidden)]
    type State: Default + Send;

    /// How many runs `fetch` can start.
    #[doc(hidden)]
    const RUNS: u64 = 0;

    /// Whether it gives `&World`.
    #[doc(hidden)]
    const LENDS_WORLD: bool = false;

    /// Whether `buffers` visits any.
    #[doc(hidden)]
    const BUFFERS: bool = false;

    /// Lists all that the item uses. Unsafe code relies on the list being whole.
    #[doc(hidden)]
    fn declare(_: &mut Uses) {}

    /// Does what needs the whole world. A second call on the same world changes nothing, until it is rewound.
    #[doc(hidden)]
    #[inline]
    fn bind(_: &mut Self::State, _: &mut World) {}

    /// Makes the readers in the state rewind with the world, those that have yet to subscribe included.
    #[doc(hidden)]
    fn rewind_with(_: &mut Self::State, _: &mut World) {}

    /// Fails if `fetch` could not succeed. It reads nothing that a parameter can write.
    #[doc(hidden)]
    #[inline]
    fn check(_: &Self::State, _: &World) -> Result<()> {
        Ok(())
    }

    /// Panics unless the state was bound to this world and `check` passes.
    ///
    /// # Safety
    /// For `'a` nothing is at work that conflicts with what the item uses, and its parts do not overlap. From a default
    /// state, it uses what `declare` lists.
    #[doc(hidden)]
    unsafe fn fetch<'a>(state: &'a mut Self::State, world: &'a World, runs: &mut impl Runs) -> Self::Item<'a>;

    /// Visits the command buffers in the state.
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

/// Applies every buffer that `buffers` visits, hands over each failure, and returns how many commands were skipped.
pub(crate) fn apply(
    world: &mut World,
    buffers: impl FnOnce(&mut dyn FnMut(&mut Commands)),
    mut fail: impl FnMut(Error),
) -> usize {
    let mut skipped = 0;
    buffers(&mut |commands| {
        if commands.is_idle() {
            commands.rest();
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

/// Fetches a field of a derived parameter. Its state was made for `Kept`, the field's type with `'static` lifetimes.
///
/// # Safety
/// As for [`SystemParam::fetch`], and the two types differ in lifetimes alone.
#[inline(always)]
pub unsafe fn fetch_field<'a, Kept: SystemParam, Field: SystemParam<State: 'a>>(
    state: &'a mut Kept::State,
    world: &'a World,
    runs: &mut impl Runs,
) -> Field::Item<'a> {
    debug_assert_eq!(type_name::<Kept>(), type_name::<Field>());
    // SAFETY: a state holds nothing that is borrowed for a lifetime of its parameter's type, so the two are alike.
    unsafe { Field::fetch(&mut *core::ptr::from_mut(state).cast(), world, runs) }
}

/// The states of a tuple of parameters. The standard library's tuples are `Default` only up to 12.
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
                // SAFETY: the tuple declares what each part does, and the caller rules out conflicts, among them too.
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
