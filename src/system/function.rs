//! Turns a function of system parameters into a type-erased `System`, or runs it once with `World::run`.
//!
//! The function must accept its parameters for every lifetime, so it can neither store one nor return one.

#![allow(unsafe_code)]

use super::param::{ReadOnlySystemParam, SystemParam, apply_all};
use super::uses::accesses_of;
use crate::base::error::{Error, Result};
use crate::base::tick::{Lease, Tick};
use crate::{command::Commands, query::access::Access, world::World};
use alloc::{boxed::Box, vec::Vec};
use core::{any::type_name, marker::PhantomData};

type Item<'a, P> = <P as SystemParam>::Item<'a>;

/// A function of system parameters that can be called repeatedly. `Marker` is its signature, and is inferred.
pub trait Function<Marker>: Send + Sized + 'static {
    type Params: SystemParam;
    type Output;

    fn call(&mut self, items: Item<'_, Self::Params>) -> Self::Output;
}

/// The marker of a function that takes `&mut World`.
pub struct Exclusive<R>(PhantomData<R>);

/// The return type of a system or a condition.
pub trait IntoResult {
    /// `Ok(false)` means that a condition does not hold. A system that succeeds gives `Ok(true)`.
    fn into_result(self) -> Result<bool>;
}

/// The return type of a system: `()`, `Result<()>` or `!`.
pub trait SystemReturn: IntoResult {}

impl IntoResult for bool {
    #[inline]
    fn into_result(self) -> Result<bool> {
        Ok(self)
    }
}

impl SystemReturn for () {}
impl IntoResult for () {
    #[inline]
    fn into_result(self) -> Result<bool> {
        Ok(true)
    }
}

impl SystemReturn for Result<()> {}
impl IntoResult for Result<()> {
    #[inline]
    fn into_result(self) -> Result<bool> {
        self.map(|()| true)
    }
}

/// The never type `!`, which stable Rust cannot name directly. It is the return type of a closure that always panics.
type Never = <fn() -> ! as Returns>::Output;

pub trait Returns {
    type Output;
}

impl<R> Returns for fn() -> R {
    type Output = R;
}

impl SystemReturn for Never {}
impl IntoResult for Never {
    fn into_result(self) -> Result<bool> {
        self
    }
}

/// A system or a condition together with the state of its parameters, type-erased.
pub trait System: Send {
    fn name(&self) -> &'static str;

    /// The accesses of all its parameters. Panics if they overlap.
    fn accesses(&self) -> Vec<Access>;

    /// How many ticks `run` takes.
    fn runs(&self) -> u64;

    fn has_buffers(&self) -> bool;

    fn lends_world(&self) -> bool;

    fn bind(&mut self, world: &mut World);

    fn rewind_with(&mut self, world: &mut World);

    /// Runs the function with the ticks that follow `clock`, and advances `clock` past them. If a parameter cannot be
    /// fetched, as when a resource is missing, it fails before any view starts a run.
    ///
    /// # Safety
    /// `accesses` must have returned without a panic, and nothing that conflicts with those accesses may use the world
    /// during the call.
    unsafe fn run(&mut self, world: &World, clock: &mut Tick) -> Result<bool>;

    fn buffers(&mut self, each: &mut dyn FnMut(&mut Commands));
}

struct FunctionSystem<F: Function<M>, M> {
    function: F,
    state: <F::Params as SystemParam>::State,
}

pub(crate) fn erase<M: 'static, F: Function<M, Output: IntoResult>>(function: F) -> Box<dyn System> {
    Box::new(FunctionSystem { function, state: Default::default() })
}

impl<M, F: Function<M, Output: IntoResult>> System for FunctionSystem<F, M> {
    fn name(&self) -> &'static str {
        type_name::<F>()
    }

    fn accesses(&self) -> Vec<Access> {
        accesses_of::<F::Params>("system", self.name())
    }

    fn runs(&self) -> u64 {
        F::Params::RUNS
    }

    fn has_buffers(&self) -> bool {
        F::Params::BUFFERS
    }

    fn lends_world(&self) -> bool {
        F::Params::LENDS_WORLD
    }

    fn bind(&mut self, world: &mut World) {
        F::Params::bind(&mut self.state, world);
    }

    fn rewind_with(&mut self, world: &mut World) {
        F::Params::rewind_with(&mut self.state, world);
    }

    unsafe fn run(&mut self, world: &World, clock: &mut Tick) -> Result<bool> {
        F::Params::check(&self.state, world)?;
        let mut lease = Lease::new(clock, F::Params::RUNS);
        // SAFETY: the caller has checked through `accesses` that the parameters do not overlap, and rules out conflicts
        // with other users of the world.
        let items = unsafe { F::Params::fetch(&mut self.state, world, &mut lease) };
        self.function.call(items).into_result()
    }

    fn buffers(&mut self, each: &mut dyn FnMut(&mut Commands)) {
        F::Params::buffers(&mut self.state, each);
    }
}

/// Adds the system's name to an error's message.
#[cold]
pub(crate) fn with_system_name(error: Error, system: &str) -> Error {
    error.within(format_args!("system `{system}`"))
}

/// The argument of [`run_if`](crate::IntoSystems::run_if): a function of [read-only parameters](ReadOnlySystemParam)
/// that returns `bool`. It must be `Clone`, since each system of a tuple gets its own copy.
///
/// `Marker` is inferred. It cannot be implemented outside this crate.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a condition",
    label = "not a condition",
    note = "a condition returns `bool`, and takes only parameters that read, such as `Res`, `Local`, `&World` or a \
            read-only `View`",
    note = "what a closure captures must be `Clone + Send + 'static`"
)]
pub trait Condition<Marker>: SealedCondition<Marker> {}

#[doc(hidden)]
#[diagnostic::do_not_recommend]
impl<M, F: SealedCondition<M>> Condition<M> for F {}

/// Seals `Condition`. `instance` clones the function, and gives the clone its own parameter state.
pub trait SealedCondition<Marker> {
    fn instance(&self) -> Box<dyn System>;
}

impl<M: 'static, F: Function<M, Params: ReadOnlySystemParam, Output = bool> + Clone> SealedCondition<M> for F {
    fn instance(&self) -> Box<dyn System> {
        erase(self.clone())
    }
}

/// The argument of [`World::run`]: a function that returns `R`, and takes up to 16 [parameters](SystemParam) or
/// `&mut World` alone.
///
/// `Marker` is inferred. It cannot be implemented outside this crate.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be run on a world",
    label = "not a function of system parameters",
    note = "it takes `&mut World` alone, or up to 16 parameters, such as `View`, `Res`, `ResMut`, \
            `&mut Commands` or a struct with `#[derive(SystemParam)]`",
    note = "write out the types of a closure's parameters"
)]
pub trait SystemOnce<Marker, R>: SealedOnce<Marker, R> {}

#[doc(hidden)]
#[diagnostic::do_not_recommend]
impl<M, R, F: SealedOnce<M, R>> SystemOnce<M, R> for F {}

/// Seals `SystemOnce`.
pub trait SealedOnce<Marker, R> {
    #[track_caller]
    fn run_once(self, world: &mut World) -> Result<R>;
}

impl<R, F: FnOnce(&mut World) -> R> SealedOnce<Exclusive<R>, R> for F {
    fn run_once(self, world: &mut World) -> Result<R> {
        Ok(world.call_back(self))
    }
}

#[track_caller]
fn run_once<P: SystemParam, R>(world: &mut World, name: &str, call: impl FnOnce(Item<'_, P>) -> R) -> Result<R> {
    accesses_of::<P>("system", name);
    let mut state = P::State::default();
    P::check(&state, world).map_err(|error| with_system_name(error, name))?;
    P::bind(&mut state, world);
    let mut lease = world.store.lease(P::RUNS);
    // SAFETY: `accesses_of` has checked that the parameters do not overlap, and the world is borrowed mutably.
    let value = call(unsafe { P::fetch(&mut state, world, &mut lease) });
    apply_all::<P>(&mut state, world).map_err(|error| with_system_name(error, name))?;
    Ok(value)
}

/// `FnMut`, with its arguments as a tuple.
///
/// When `F` is a type parameter or an `impl Fn`, the compiler does not see that a bound such as `FnMut(Res<T>)`
/// satisfies `for<'a> FnMut(Item<'a, Res<T>>)`. Going through this trait makes it normalise the item types first, after
/// which the bound matches.
pub trait CallMut<Items, R> {
    fn call_with(&mut self, items: Items) -> R;
}

/// `CallMut` for `FnOnce`.
pub trait CallOnce<Items, R> {
    fn call_once_with(self, items: Items) -> R;
}

// The first bound on `F` infers the parameters' types, and the second lets it be called with short borrows.
macro_rules! function {
    ($($T:ident $i:tt)*) => {
        #[allow(unused_variables, reason = "for a function without parameters")]
        impl<R, F: FnMut($($T),*) -> R, $($T),*> CallMut<($($T,)*), R> for F {
            #[inline(always)]
            fn call_with(&mut self, items: ($($T,)*)) -> R {
                self($(items.$i),*)
            }
        }

        #[allow(unused_variables, reason = "for a function without parameters")]
        impl<R, F: FnOnce($($T),*) -> R, $($T),*> CallOnce<($($T,)*), R> for F {
            fn call_once_with(self, items: ($($T,)*)) -> R {
                self($(items.$i),*)
            }
        }

        impl<R, F, $($T: SystemParam),*> Function<fn($($T),*) -> R> for F
        where
            F: FnMut($($T),*) -> R + for<'a> CallMut<($(Item<'a, $T>,)*), R> + Send + 'static,
        {
            type Params = ($($T,)*);
            type Output = R;

            #[inline(always)]
            fn call(&mut self, items: Item<'_, Self::Params>) -> R {
                self.call_with(items)
            }
        }

        impl<R, F, $($T: SystemParam),*> SealedOnce<fn($($T),*), R> for F
        where
            F: FnOnce($($T),*) -> R + for<'a> CallOnce<($(Item<'a, $T>,)*), R>,
        {
            fn run_once(self, world: &mut World) -> Result<R> {
                run_once::<($($T,)*), R>(world, type_name::<F>(), |items| self.call_once_with(items))
            }
        }
    };
}
crate::base::for_tuples!(function);

/// # Running a system once
impl World {
    /// Runs a system once, applies its commands, and returns its return value. If that value is itself a `Result`, it
    /// is passed through inside `Ok`. The system may be a closure that borrows local variables.
    ///
    /// Nothing is kept between calls: views build their caches anew and see every row as added and changed, each
    /// `Local` starts from its default, and `Removed` and `Relinked` list nothing. Use a [`Schedule`](crate::Schedule)
    /// for systems that run every frame.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component)] struct Mass(f32);
    /// let mut world = World::new();
    /// world.spawn_batch([Mass(1.0), Mass(2.5)]);
    /// let total = world.run(|masses: View<&Mass>| masses.iter().map(|mass| mass.0).sum::<f32>())?;
    /// assert_eq!(total, 3.5);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// - [`MissingResource`](crate::ErrorKind::MissingResource) if the system needs a resource or a non-`Send` value
    ///   that the world lacks. The system does not run.
    /// - [`WrongThread`](crate::ErrorKind::WrongThread) if it needs a non-`Send` value that another thread inserted.
    ///   The system does not run.
    /// - The error of the first of its commands that fails, as for [`Commands::apply`].
    ///
    /// # Panics
    /// If the system's parameters overlap.
    #[track_caller]
    pub fn run<M, R>(&mut self, system: impl SystemOnce<M, R>) -> Result<R> {
        system.run_once(self)
    }
}
