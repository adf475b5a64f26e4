//! Bundles: components that are inserted or removed together.
//!
//! All that a `Bundle` implementation does is convert the value, in safe code, to a nested tuple of components: an
//! `Unpacked`. The conversion runs before any row is touched, and the storage trusts only the tuple's type. So a wrong
//! implementation cannot make the storage unsound.

#![allow(unsafe_code)]

use super::descriptor::{Descriptor, is_pooled};
use super::mode::has_ticks;
use super::traits::Component;
use core::mem::{ManuallyDrop, MaybeUninit};
use core::{any::TypeId, marker::PhantomData, ptr::NonNull};

/// Components that are spawned, inserted or removed together.
///
/// A bundle is a single component, a tuple of up to 16 bundles, or a struct of bundles with `#[derive(Bundle)]`.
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
/// A derived bundle cannot implement `Drop`, because its fields are moved out. A bundle that contains the same
/// component type twice panics at first use. Do not implement this trait by hand: its hidden method is not part of the
/// API.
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

/// Gives the type that `B` unpacks to, which cannot be written by name.
#[inline(always)]
pub(crate) fn unpacked<B: Bundle>() -> PhantomData<impl Unpacked> {
    #[inline(always)]
    fn output<B, U>(_: impl FnOnce(B) -> U) -> PhantomData<U> {
        PhantomData
    }
    output(B::__unpack)
}

/// Receives a bundle's values one by one, and moves each to its destination.
pub trait Sink {
    /// Takes ownership of the value. Returns true if the sink has swapped an old value into `*value`, which the caller
    /// then owns and drops.
    ///
    /// # Safety
    /// `T` must be the next of the types that the sink was made for. `value` must point to a valid `T` and be valid for
    /// writes, and the caller must not use or drop that `T` afterwards.
    unsafe fn put<T: Component>(&mut self, value: NonNull<T>) -> bool;
}

/// What the fast paths of insert and remove need to know about a bundle that is a single component.
pub struct Sole {
    pub(crate) type_id: TypeId,
    pub(crate) maybe: bool,
    pub(crate) pooled: bool,
    pub(crate) indexed: bool,
}

/// A bundle in the form that the storage takes: a component, or a nested tuple of components.
///
/// # Safety
/// - `describe` must list `COUNT` types.
/// - `put` must give the sink one value of each of those types, in the same order, and must run no other code.
/// - Each pointer that `put` gives the sink must be derived from `values`, and must point to that value's field.
pub unsafe trait Unpacked: Send + Sync + Sized + 'static {
    /// The number of components.
    const COUNT: usize;
    /// `Some` if this is a single component, and not a tuple.
    const SOLE: Option<Sole> = None;

    /// Owns the old values that the sink swapped in, and drops them when it is dropped.
    type Displaced;

    /// Whether this is a single component, and that component has change ticks.
    #[inline(always)]
    fn has_ticks() -> bool {
        false
    }

    /// Calls `each` with the descriptor of each component, in order.
    fn describe(each: &mut dyn FnMut(Descriptor));

    /// # Safety
    /// The sink must expect these types next. `values` must point to a valid `Self` that the caller does not use or
    /// drop afterwards, and its memory must stay allocated until the result has been dropped.
    unsafe fn put(values: NonNull<Self>, sink: &mut impl Sink) -> Self::Displaced;
}

/// The old value that an insert has replaced, if there was one. It lies where the new value was.
pub struct Displaced<T>(Option<NonNull<T>>);

impl<T> Drop for Displaced<T> {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(value) = self.0 {
            // SAFETY: the sink swapped an old value in there, and the caller of `put` keeps that memory allocated.
            unsafe { value.drop_in_place() }
        }
    }
}

#[diagnostic::do_not_recommend]
impl<T: Component> Bundle for T {
    #[doc(hidden)]
    #[inline]
    fn __unpack(self) -> impl Unpacked {
        self
    }
}

// SAFETY: `describe` lists only `T`, and `put` gives the sink the pointer to that one value.
#[doc(hidden)]
unsafe impl<T: Component> Unpacked for T {
    const COUNT: usize = 1;
    const SOLE: Option<Sole> = Some(Sole {
        type_id: TypeId::of::<T>(),
        maybe: T::MAYBE,
        pooled: is_pooled::<T>(),
        indexed: T::__INDEX.is_some(),
    });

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
        // SAFETY: the caller guarantees that the sink expects a `T` next, and gives up this value.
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

        // SAFETY: `describe` and `put` both visit the fields in order, and each field's type is `Unpacked` itself.
        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        unsafe impl<$($T: Unpacked),*> Unpacked for ($($T,)*) {
            const COUNT: usize = 0 $(+ $T::COUNT)*;

            type Displaced = ($($T::Displaced,)*);

            fn describe(each: &mut dyn FnMut(Descriptor)) {
                $($T::describe(each);)*
            }

            #[inline(always)]
            unsafe fn put(values: NonNull<Self>, sink: &mut impl Sink) -> Self::Displaced {
                // SAFETY: the caller guarantees that the sink expects the fields' types in this order, and gives up
                // every field.
                unsafe { ($($T::put(NonNull::new_unchecked(&raw mut (*values.as_ptr()).$i), sink),)*) }
            }
        }
    };
}
crate::base::for_tuples!(tuple_bundle);

/// An owning pointer to a value that stays in the caller's stack frame.
///
/// A debug build copies an argument at each call, so passing a large value all the way down to its row would overflow
/// the stack.
pub(crate) struct StackBox<'a, V>(&'a mut MaybeUninit<V>);

impl<'a, V> StackBox<'a, V> {
    #[inline]
    pub(crate) fn new(room: &'a mut MaybeUninit<V>, values: V) -> Self {
        // SAFETY: `room` is an exclusive reference, so it is valid for a write.
        unsafe { room.as_mut_ptr().write(values) };
        StackBox(room)
    }

    #[inline(always)]
    pub(crate) fn get(&self) -> &V {
        // SAFETY: `new` initialised the value, and only `into_raw` and `drop`, which end `self`, take it away.
        unsafe { self.0.assume_init_ref() }
    }

    /// Passes ownership of the value to the caller. Its memory stays valid for `'a`.
    #[inline(always)]
    pub(crate) fn into_raw(self) -> NonNull<V> {
        NonNull::from_mut(&mut *ManuallyDrop::new(self).0).cast()
    }
}

impl<U: Unpacked> StackBox<'_, U> {
    /// Gives the sink every value, and then drops the old values that they replaced.
    ///
    /// # Safety
    /// The sink must expect the types of `U`. Its change to the store must be complete once it has received the last
    /// value, because dropping the old values runs user code.
    #[inline(always)]
    pub(crate) unsafe fn put(self, sink: &mut impl Sink) {
        // SAFETY: `into_raw` gives up the values, whose memory outlives this call. The caller vouches for the sink.
        drop(unsafe { U::put(self.into_raw(), sink) });
    }
}

impl<V> Drop for StackBox<'_, V> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: `new` initialised the value, and `into_raw` prevents this drop when it gives the value away.
        unsafe { self.0.assume_init_drop() }
    }
}
