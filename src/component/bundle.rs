//! Bundles: components that are inserted or removed together.

#![allow(unsafe_code)]

use super::descriptor::Descriptor;
use super::traits::Component;
use core::any::TypeId;

/// Takes a bundle's values one by one.
pub trait Sink {
    /// Stores `value`, and returns the one that it displaces.
    ///
    /// # Safety
    /// `T` is the next of the types that the sink was made for.
    unsafe fn put<T: Component>(&mut self, value: T) -> Option<T>;
}

/// A component, a tuple of up to 16 bundles, or a struct of bundles with `#[derive(Bundle)]`.
///
/// ```
/// # use transecs::prelude::*;
/// # #[derive(Component)] struct Position(f32);
/// # #[derive(Component)] struct Velocity(f32);
/// # #[derive(Component)] struct Mass(f32);
/// #[derive(Bundle)]
/// struct Body {
///     position: Position,
///     rest: (Velocity, Mass),
/// }
///
/// let mut world = World::new();
/// let e = world.spawn(Body { position: Position(0.0), rest: (Velocity(1.0), Mass(2.0)) });
/// assert!(world.has::<Mass>(e));
/// ```
///
/// Such a struct is taken apart, so it cannot implement `Drop`.
///
/// # Safety
/// Only the derive may implement this; its items are not part of the API. `put` gives the sink one value of each
/// type that `describe` lists, in that order. It cannot panic, so it drops nothing.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component or a bundle",
    label = "not a component or a bundle",
    note = "add `#[derive(Component)]` to it, or `#[derive(Bundle)]` if its fields are components",
    note = "in a tuple, every element must be one; a relation is neither, and is added with `relate`"
)]
pub unsafe trait Bundle: Send + Sync + Sized + 'static {
    /// If the bundle is just a component: its type, and whether it is a maybe component.
    #[doc(hidden)]
    const SOLE: Option<(TypeId, bool)> = None;

    #[doc(hidden)]
    fn describe(each: &mut dyn FnMut(Descriptor));

    /// Returns the displaced values, to be dropped once the change is complete.
    ///
    /// # Safety
    /// The sink expects this bundle's types next.
    #[doc(hidden)]
    unsafe fn put<S: Sink>(self, sink: &mut S) -> impl Sized + use<Self, S>;
}

// SAFETY: it lists one type, and puts one value of it.
#[diagnostic::do_not_recommend]
unsafe impl<T: Component> Bundle for T {
    const SOLE: Option<(TypeId, bool)> = Some((TypeId::of::<T>(), T::MAYBE));

    fn describe(each: &mut dyn FnMut(Descriptor)) {
        each(Descriptor::of::<T>());
    }

    #[inline(always)]
    unsafe fn put<S: Sink>(self, sink: &mut S) -> impl Sized + use<T, S> {
        // SAFETY: the caller's sink expects a `T`.
        unsafe { sink.put(self) }
    }
}

macro_rules! tuple_bundle {
    ($($T:ident $i:tt)*) => {
        // SAFETY: both methods visit the fields in order, and each field keeps the contract.
        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        unsafe impl<$($T: Bundle),*> Bundle for ($($T,)*) {
            fn describe(each: &mut dyn FnMut(Descriptor)) {
                $($T::describe(each);)*
            }

            #[inline(always)]
            unsafe fn put<S: Sink>(self, sink: &mut S) -> impl Sized + use<$($T,)* S> {
                // SAFETY: the caller's sink expects the fields' types, in this order.
                unsafe { ($(self.$i.put(sink),)*) }
            }
        }
    };
}
crate::base::for_tuples!(tuple_bundle);
