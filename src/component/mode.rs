//! The four modes of a component, and the bounds that tell them apart.

use super::tracked::{Mut, Stamp};
use super::traits::{Component, Disabled};
use core::{any::TypeId, ops::DerefMut, ptr::NonNull};

mod sealed {
    pub trait Sealed {}
}

/// What [`Component::Mode`] can be: [`ReadWrite`], [`ReadWriteTracked`], [`ReadOnly`] or [`ReadOnlyTracked`].
pub trait Mode: sealed::Sealed + 'static {
    #[doc(hidden)]
    const TRACKED: bool;
    #[doc(hidden)]
    const MUTABLE: bool;
}

#[diagnostic::on_unimplemented(
    message = "an `immutable` component cannot be written in place",
    label = "cannot be borrowed mutably",
    note = "change it with `insert`, or take `immutable` out of its `#[component(..)]`"
)]
pub trait WriteMode: Mode {
    type Write<'w, T: Send + Sync + 'w>: DerefMut<Target = T> + Send + Sync;

    /// `stamp` is called only by a tracked mode.
    fn write<'w, T: Send + Sync>(value: &'w mut T, stamp: impl FnOnce() -> Stamp<'w>) -> Self::Write<'w, T>;

    /// Calls `body` with the first element of each slice. As parameters, the slices tell the code generator that nothing
    /// else reaches them meanwhile. That is lost if the call is inlined early, which generic code cannot do with a method.
    #[inline(always)]
    fn unaliased<A, B, R>(a: &mut [A], b: &mut [B], body: impl FnOnce(NonNull<A>, NonNull<B>) -> R) -> R {
        body(NonNull::from_mut(a).cast(), NonNull::from_mut(b).cast())
    }
}

pub trait TrackedMode: Mode {}

pub trait ReadOnlyMode: Mode {}

macro_rules! modes {
    ($($(#[$doc:meta])* $name:ident, tracked: $tracked:literal, mutable: $mutable:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Debug)]
        #[non_exhaustive]
        pub struct $name;

        impl sealed::Sealed for $name {}

        impl Mode for $name {
            const TRACKED: bool = $tracked;
            const MUTABLE: bool = $mutable;
        }
    )*};
}

modes! {
    /// The mode of a plain component: written through `&mut T`, with no ticks.
    ReadWrite, tracked: false, mutable: true;
    /// The mode of a `tracked` component: written through [`Mut`].
    ReadWriteTracked, tracked: true, mutable: true;
    /// The mode of an `immutable` component: changed only by `insert`.
    ReadOnly, tracked: false, mutable: false;
    /// The mode of a component that is both `immutable` and `tracked`.
    ReadOnlyTracked, tracked: true, mutable: false;
}

impl WriteMode for ReadWrite {
    type Write<'w, T: Send + Sync + 'w> = &'w mut T;

    #[inline(always)]
    fn write<'w, T: Send + Sync>(value: &'w mut T, _: impl FnOnce() -> Stamp<'w>) -> &'w mut T {
        value
    }
}

impl WriteMode for ReadWriteTracked {
    type Write<'w, T: Send + Sync + 'w> = Mut<'w, T>;

    #[inline(always)]
    fn write<'w, T: Send + Sync>(value: &'w mut T, stamp: impl FnOnce() -> Stamp<'w>) -> Mut<'w, T> {
        Mut::new(value, stamp())
    }
}

impl TrackedMode for ReadWriteTracked {}
impl TrackedMode for ReadOnlyTracked {}

impl ReadOnlyMode for ReadOnly {}
impl ReadOnlyMode for ReadOnlyTracked {}

/// A component that can be written in place: any that is not `immutable`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component that can be written in place",
    label = "cannot be borrowed mutably",
    note = "a type of your own needs `#[derive(Component)]`; wrap one from another crate in a struct that has it",
    note = "one that is `#[component(immutable)]` changes only by `insert`"
)]
pub trait Mutable: Component<Mode: WriteMode> {}

#[diagnostic::do_not_recommend]
impl<T: Component<Mode: WriteMode>> Mutable for T {}

/// A component that keeps change ticks.
#[diagnostic::on_unimplemented(
    message = "changes to `{Self}` are not tracked",
    label = "not tracked",
    note = "add `#[component(tracked)]` to `{Self}`"
)]
pub trait Tracked: Component<Mode: TrackedMode> {}

#[diagnostic::do_not_recommend]
impl<T: Component<Mode: TrackedMode>> Tracked for T {}

/// Mutable access to a component: `&mut T`, or [`Mut<T>`] if `T` is tracked.
pub type Write<'w, T> = <<T as Component>::Mode as WriteMode>::Write<'w, T>;

#[inline(always)]
pub(crate) const fn is_tracked<T: Component>() -> bool {
    T::Mode::TRACKED
}

/// Whether the storage keeps ticks for `T`. Those of `Disabled` say since when an entity has been disabled.
#[inline(always)]
pub(crate) fn has_ticks<T: Component>() -> bool {
    is_tracked::<T>() || TypeId::of::<T>() == TypeId::of::<Disabled>()
}
