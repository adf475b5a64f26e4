//! Turns a function of parameters into something that runs on a world.
//!
//! A function must accept its parameters for every lifetime, so it can neither keep one nor return one.

#![allow(unsafe_code)]

use super::param::{ReadOnlySystemParam, SystemParam, apply_all};
use super::uses::accesses_of;
use crate::base::error::{Error, Result};
use crate::base::tick::{Lease, Tick};
use crate::{command::Commands, query::access::Access, world::World};
use alloc::{boxed::Box, vec::Vec};
use core::{any::type_name, marker::PhantomData};

type Item<'a, P> = <P as SystemParam>::Item<'a>;

/// A function of parameters that can be called again and again. `Marker` is its signature, and is inferred.
pub trait Function<Marker>: Send + Sized + 'static {
    type Params: SystemParam;
    type Output;

    fn call(&mut self, items: Item<'_, Self::Params>) -> Self::Output;
}

/// The marker of a function that takes `&mut World`.
pub struct Exclusive<R>(PhantomData<R>);

/// What a system or a condition returns.
pub trait Verdict {
    /// `false` is a condition's refusal.
    fn verdict(self) -> Result<bool>;
}

/// What a system returns.
pub trait Outcome: Verdict {}

impl Verdict for bool {
    #[inline]
    fn verdict(self) -> Result<bool> {
        Ok(self)
    }
}

impl Outcome for () {}
impl Verdict for () {
    #[inline]
    fn verdict(self) -> Result<bool> {
        Ok(true)
    }
}

impl Outcome for Result<()> {}
impl Verdict for Result<()> {
    #[inline]
    fn verdict(self) -> Result<bool> {
        self.map(|()| true)
    }
}

/// Names `!`, which is what a closure such as `|| todo!()` returns.
type Never = <fn() -> ! as Returns>::Output;

pub trait Returns {
    type Output;
}

impl<R> Returns for fn() -> R {
    type Output = R;
}

impl Outcome for Never {}
impl Verdict for Never {
    fn verdict(self) -> Result<bool> {
        self
    }
}

/// A function with the state of its parameters, and with its types erased.
pub trait System: Send {
    fn name(&self) -> &'static str;

    /// All that it uses. Panics if its parameters overlap.
    fn accesses(&self) -> Vec<Access>;

    /// How many ticks `run` takes.
    fn runs(&self) -> u64;

    fn has_buffers(&self) -> bool;

    fn lends_world(&self) -> bool;

    fn bind(&mut self, world: &mut World);

    fn rewind_with(&mut self, world: &mut World);

    /// Runs it with the ticks after `clock`, and advances that. If a resource is missing, no view starts a run.
    ///
    /// # Safety
    /// `accesses` has returned, and nothing that conflicts with them is at work.
    unsafe fn run(&mut self, world: &World, clock: &mut Tick) -> Result<bool>;

    fn buffers(&mut self, each: &mut dyn FnMut(&mut Commands));
}

struct Stateful<F: Function<M>, M> {
    function: F,
    state: <F::Params as SystemParam>::State,
}

pub(crate) fn erase<M: 'static, F: Function<M, Output: Verdict>>(function: F) -> Box<dyn System> {
    Box::new(Stateful { function, state: Default::default() })
}

impl<M, F: Function<M, Output: Verdict>> System for Stateful<F, M> {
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
        // SAFETY: `accesses` has shown that the parameters do not overlap, and the caller rules out the rest.
        let items = unsafe { F::Params::fetch(&mut self.state, world, &mut lease) };
        self.function.call(items).verdict()
    }

    fn buffers(&mut self, each: &mut dyn FnMut(&mut Commands)) {
        F::Params::buffers(&mut self.state, each);
    }
}

/// The same error, saying which system it befell.
#[cold]
pub(crate) fn blame(error: Error, system: &str) -> Error {
    error.within(format_args!("system `{system}`"))
}

/// What [`run_if`](crate::IntoSystems::run_if) takes: a function of [read-only parameters](ReadOnlySystemParam) that
/// returns `bool`. It is `Clone`, since each system of a tuple gets its own.
///
/// `Marker` is inferred. It cannot be implemented outside this crate.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a condition",
    label = "not a condition",
    note = "a condition returns `bool`, and takes only parameters that read, such as `Res`, `Local`, `&World` or a \
            read-only `View`",
    note = "what a closure captures must be `Clone + Send + 'static`"
)]
pub trait Condition<Marker>: Predicate<Marker> {}

#[diagnostic::do_not_recommend]
impl<M, F: Predicate<M>> Condition<M> for F {}

pub trait Predicate<Marker> {
    fn instance(&self) -> Box<dyn System>;
}

impl<M: 'static, F: Function<M, Params: ReadOnlySystemParam, Output = bool> + Clone> Predicate<M> for F {
    fn instance(&self) -> Box<dyn System> {
        erase(self.clone())
    }
}

/// What [`World::run`] takes: a function of up to 16 [parameters](SystemParam), or of `&mut World` alone, that
/// returns `R`.
///
/// `Marker` is inferred. It cannot be implemented outside this crate.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be run on a world",
    label = "not a function of system parameters",
    note = "it takes `&mut World` alone, or up to 16 parameters, such as `View`, `Res`, `ResMut`, `&mut Commands` or a \
            struct with `#[derive(SystemParam)]`",
    note = "write out the types of a closure's parameters"
)]
pub trait SystemOnce<Marker, R>: Once<Marker, R> {}

#[diagnostic::do_not_recommend]
impl<M, R, F: Once<M, R>> SystemOnce<M, R> for F {}

pub trait Once<Marker, R> {
    #[track_caller]
    fn run_once(self, world: &mut World) -> Result<R>;
}

impl<R, F: FnOnce(&mut World) -> R> Once<Exclusive<R>, R> for F {
    fn run_once(self, world: &mut World) -> Result<R> {
        Ok(world.call_back(self))
    }
}

#[track_caller]
fn run_once<P: SystemParam, R>(world: &mut World, name: &str, call: impl FnOnce(Item<'_, P>) -> R) -> Result<R> {
    accesses_of::<P>("system", name);
    let mut state = P::State::default();
    P::check(&state, world).map_err(|error| blame(error, name))?;
    P::bind(&mut state, world);
    let mut lease = world.store.lease(P::RUNS);
    // SAFETY: the parameters do not overlap, and the world is borrowed mutably.
    let value = call(unsafe { P::fetch(&mut state, world, &mut lease) });
    apply_all::<P>(&mut state, world).map_err(|error| blame(error, name))?;
    Ok(value)
}

/// `FnMut`, with its arguments as a tuple.
///
/// Where `F` is a type parameter or an `impl Fn`, the compiler does not see that a bound such as `FnMut(Res<T>)` meets
/// `for<'a> FnMut(Item<'a, Res<T>>)`. Behind this trait it works out the items' types first, and then it does.
pub trait CallMut<Items, R> {
    fn call_with(&mut self, items: Items) -> R;
}

/// The same for `FnOnce`.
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

        impl<R, F, $($T: SystemParam),*> Once<fn($($T),*), R> for F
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

impl World {
    /// Runs a system once, applies its commands, and returns what it returned, even if that is a `Result`.
    ///
    /// Nothing is cached: its views see every row as added and changed, and its `Local`s are new. It may borrow locals.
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
    /// If a resource is missing, so that it could not run, or one of its commands fails.
    ///
    /// # Panics
    /// If its parameters overlap.
    #[track_caller]
    pub fn run<M, R>(&mut self, system: impl SystemOnce<M, R>) -> Result<R> {
        system.run_once(self)
    }
}
