//! Bundles: components that are inserted or removed together.
//!
//! A bundle only converts itself, in safe code, to a nested tuple of components. That happens before a row is touched,
//! and the storage trusts nothing but the tuple's type.

#![allow(unsafe_code)]

use super::descriptor::{Descriptor, is_pooled};
use super::mode::has_ticks;
use super::traits::Component;
use core::mem::{ManuallyDrop, MaybeUninit};
use core::{any::TypeId, marker::PhantomData, ptr::NonNull};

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
/// Such a struct is taken apart, so it cannot implement `Drop`. Only the derive may implement this trait: its hidden item
/// is not part of the API.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component or a bundle",
    label = "not a component or a bundle",
    note = "a type of your own needs `#[derive(Component)]`, or `#[derive(Bundle)]` if its fields are components",
    note = "wrap a type from another crate in a struct that has it: `#[derive(Component)] struct Position(Vec3);`",
    note = "a tuple has at most 16 elements, which are components, bundles or tuples",
    note = "a relation is none of these, and is added with `relate`"
)]
pub trait Bundle: Send + Sync + Sized + 'static {
    // The name must not collide with a user's method, since every component and tuple has it.
    #[doc(hidden)]
    fn __unpack(self) -> impl Unpacked;
}

/// The type that `B` unpacks to, which has no name.
#[inline(always)]
pub(crate) fn unpacked<B: Bundle>() -> PhantomData<impl Unpacked> {
    #[inline(always)]
    fn output<B, U>(_: impl FnOnce(B) -> U) -> PhantomData<U> {
        PhantomData
    }
    output(B::__unpack)
}

/// Takes a bundle's values one by one.
pub trait Sink {
    /// Takes over the value. Returns true if it has left one in its place, which the caller drops.
    ///
    /// # Safety
    /// `T` must be the next of the types that the sink was made for, and the caller must give up the value.
    unsafe fn put<T: Component>(&mut self, value: NonNull<T>) -> bool;
}

/// The one component that a bundle is.
pub struct Sole {
    pub(crate) key: TypeId,
    pub(crate) maybe: bool,
    pub(crate) pooled: bool,
    pub(crate) indexed: bool,
}

/// A component, or a tuple of these to any depth.
///
/// # Safety
/// `put` must give the sink one value of each type that `describe` lists, in that order, and run no other code.
/// They must be `COUNT` in all.
/// Each pointer must be derived from the one to the whole, and point at that value's field.
pub unsafe trait Unpacked: Send + Sync + Sized + 'static {
    /// How many types it has.
    const COUNT: usize;
    /// Set if it is just a component.
    const SOLE: Option<Sole> = None;

    /// Owns what the sink left in place of the values.
    type Displaced;

    /// Whether it is just a component that has ticks.
    #[inline(always)]
    fn has_ticks() -> bool {
        false
    }

    /// Lists the types.
    fn describe(each: &mut dyn FnMut(Descriptor));

    /// # Safety
    /// The sink must expect these types next. The caller must give up the values, and keep their memory until it has
    /// dropped the result.
    unsafe fn put(values: NonNull<Self>, sink: &mut impl Sink) -> Self::Displaced;
}

/// A value that an insert has displaced, if there is one.
pub struct Displaced<T>(Option<NonNull<T>>);

impl<T> Drop for Displaced<T> {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(value) = self.0 {
            // SAFETY: the sink left a value there, and the caller of `put` still keeps the memory.
            unsafe { value.drop_in_place() }
        }
    }
}

#[diagnostic::do_not_recommend]
impl<T: Component> Bundle for T {
    #[inline]
    fn __unpack(self) -> impl Unpacked {
        self
    }
}

// SAFETY: it lists one type, and puts one value of it.
unsafe impl<T: Component> Unpacked for T {
    const COUNT: usize = 1;
    const SOLE: Option<Sole> =
        Some(Sole { key: TypeId::of::<T>(), maybe: T::MAYBE, pooled: is_pooled::<T>(), indexed: T::__INDEX.is_some() });

    type Displaced = Displaced<T>;

    #[inline(always)]
    fn has_ticks() -> bool {
        has_ticks::<T>()
    }

    fn describe(each: &mut dyn FnMut(Descriptor)) {
        each(Descriptor::of::<T>());
    }

    #[inline(always)]
    unsafe fn put(value: NonNull<T>, sink: &mut impl Sink) -> Displaced<T> {
        // SAFETY: the caller's sink expects a `T`, and the caller gives this one up.
        Displaced(unsafe { sink.put(value) }.then_some(value))
    }
}

macro_rules! tuple_bundle {
    ($($T:ident $i:tt)*) => {
        #[allow(clippy::unused_unit)]
        impl<$($T: Bundle),*> Bundle for ($($T,)*) {
            #[inline]
            fn __unpack(self) -> impl Unpacked {
                ($($T::__unpack(self.$i),)*)
            }
        }

        // SAFETY: both methods visit the fields in order, and each field keeps the contract.
        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        unsafe impl<$($T: Unpacked),*> Unpacked for ($($T,)*) {
            const COUNT: usize = 0 $(+ $T::COUNT)*;

            type Displaced = ($($T::Displaced,)*);

            fn describe(each: &mut dyn FnMut(Descriptor)) {
                $($T::describe(each);)*
            }

            #[inline(always)]
            unsafe fn put(values: NonNull<Self>, sink: &mut impl Sink) -> Self::Displaced {
                // SAFETY: the caller's sink expects the fields' types, in this order, and the caller gives up each.
                unsafe { ($($T::put(NonNull::new_unchecked(&raw mut (*values.as_ptr()).$i), sink),)*) }
            }
        }
    };
}
crate::base::for_tuples!(tuple_bundle);

/// Owns values that stay in a caller's frame. A debug build copies an argument at each call, so passing a large value
/// itself down to its row would overflow the stack.
pub(crate) struct Parcel<'a, V>(&'a mut MaybeUninit<V>);

impl<'a, V> Parcel<'a, V> {
    #[inline]
    pub(crate) fn new(room: &'a mut MaybeUninit<V>, values: V) -> Self {
        // SAFETY: `room` is valid for a write, and holds nothing to drop.
        unsafe { room.as_mut_ptr().write(values) };
        Parcel(room)
    }

    #[inline(always)]
    pub(crate) fn get(&self) -> &V {
        // SAFETY: `new` wrote the values, and they are still this parcel's.
        unsafe { self.0.assume_init_ref() }
    }

    /// Gives up the values. Their memory stays for `'a`.
    #[inline(always)]
    pub(crate) fn into_raw(self) -> NonNull<V> {
        NonNull::from_mut(&mut *ManuallyDrop::new(self).0).cast()
    }
}

impl<U: Unpacked> Parcel<'_, U> {
    /// Gives the sink every value, and then drops those that they displaced.
    ///
    /// # Safety
    /// The sink must expect the types of `U`, and be done with its change once it has had them.
    #[inline(always)]
    pub(crate) unsafe fn put(self, sink: &mut impl Sink) {
        // SAFETY: the parcel gives up its values, and their memory outlives this call.
        drop(unsafe { U::put(self.into_raw(), sink) });
    }
}

impl<V> Drop for Parcel<'_, V> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: `new` wrote the values, and `into_raw` does not let this run.
        unsafe { self.0.assume_init_drop() }
    }
}
