//! `NonSend` and `NonSendMut`: system parameters for values that are not `Send`.
//!
//! Every fetch checks that it is on the thread that inserted the value, so soundness does not rely on the schedule's
//! choice of thread.

#![allow(unsafe_code)]

use super::param::{ReadOnlySystemParam, Sealed, SystemParam};
use super::uses::Uses;
use crate::base::{error::Result, tick::Runs};
use crate::query::access::{Access, Single};
use crate::{query::term::Usage, world::World};
use core::fmt;
use core::ops::{Deref, DerefMut};

/// A system parameter that reads a value added by [`World::insert_non_send`]. A system that takes one runs on the
/// thread that calls [`Schedule::run`](crate::Schedule::run).
///
/// The system fails if the value is missing, or if another thread inserted it. With `Option<NonSend<T>>`, a missing
/// value gives `None` instead.
pub struct NonSend<'a, T>(&'a T);

/// A system parameter that writes a value added by [`World::insert_non_send`]. The rules of [`NonSend`] apply.
///
/// ```
/// # use transecs::{NonSendMut, prelude::*};
/// # use std::rc::Rc;
/// struct Window { _title: Rc<str>, frames: u32 }
///
/// let mut world = World::new();
/// world.insert_non_send(Window { _title: "Arena".into(), frames: 0 });
/// Schedule::new().add(|mut window: NonSendMut<Window>| window.frames += 1).run(&mut world)?;
/// assert_eq!(world.non_send::<Window>()?.frames, 1);
/// # Ok::<(), transecs::Error>(())
/// ```
pub struct NonSendMut<'a, T>(&'a mut T);

impl<T> DerefMut for NonSendMut<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.0
    }
}

macro_rules! non_send_param {
    ($name:ident, $usage:ident $(, $mutable:tt)?) => {
        impl<'a, T> $name<'a, T> {
            /// Returns the reference, with the parameter's full lifetime.
            #[inline]
            pub fn into_inner(self) -> &'a $($mutable)? T {
                self.0
            }
        }

        impl<T> Deref for $name<'_, T> {
            type Target = T;

            #[inline]
            fn deref(&self) -> &T {
                self.0
            }
        }

        impl<T: fmt::Debug> fmt::Debug for $name<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }

        impl<T> Sealed for $name<'_, T> {}

        impl<T: 'static> SystemParam for $name<'_, T> {
            type Item<'a> = $name<'a, T>;
            type State = ();

            fn declare(uses: &mut Uses) {
                uses.add::<Self>(Access::of_single::<T>(Single::NonSend, Usage::$usage));
            }

            fn check(_: &(), world: &World) -> Result<()> {
                world.non_send.cell::<T>().map(drop)
            }

            unsafe fn fetch<'a>(_: &'a mut (), world: &'a World, _: &mut impl Runs) -> $name<'a, T> {
                // This can fail even after `check`, if a `ParamSet` has since been sent to another thread.
                let cell = world.non_send.cell::<T>().unwrap_or_else(|error| panic!("{error}"));
                // SAFETY: `declare` lists this use of the value, and the caller rules out conflicts with it.
                $name(unsafe { &$($mutable)? *cell.get() })
            }
        }

        impl<T> Sealed for Option<$name<'_, T>> {}

        impl<T: 'static> SystemParam for Option<$name<'_, T>> {
            type Item<'a> = Option<$name<'a, T>>;
            type State = ();

            fn declare(uses: &mut Uses) {
                $name::<T>::declare(uses);
            }

            fn check(state: &(), world: &World) -> Result<()> {
                if world.non_send.contains::<T>() { $name::<T>::check(state, world) } else { Ok(()) }
            }

            unsafe fn fetch<'a>(state: &'a mut (), world: &'a World, runs: &mut impl Runs) -> Self::Item<'a> {
                // SAFETY: the `Option` declares the same access as the plain parameter, so the caller's guarantee
                // covers it.
                world.non_send.contains::<T>().then(|| unsafe { $name::<T>::fetch(state, world, runs) })
            }
        }
    };
}
non_send_param!(NonSend, Reads);
non_send_param!(NonSendMut, Writes, mut);

impl<T: 'static> ReadOnlySystemParam for NonSend<'_, T> {}
impl<T: 'static> ReadOnlySystemParam for Option<NonSend<'_, T>> {}
