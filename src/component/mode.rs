//! The four modes of a component (mutable or not, tracked or not), and the bounds that tell them apart.
//!
//! A mode is a type and not a constant, so that `&mut T` can yield different types, and misuse fails to compile. The
//! set of modes is sealed.

use super::tracked::{Mut, Stamp};
use super::traits::{Component, Disabled};
use core::{any::TypeId, ops::DerefMut, ptr::NonNull};

mod sealed {
    pub trait Sealed {}
}

/// Whether a component can be written in place, and whether its changes are tracked: the type of [`Component::Mode`].
///
/// | `#[component(..)]` | Mode | [`Mutable`] | [`Tracked`] |
/// |---|---|---|---|
/// | neither | [`ReadWrite`] | yes | no |
/// | `tracked` | [`ReadWriteTracked`] | yes | yes |
/// | `immutable` | [`ReadOnly`] | no | no |
/// | `immutable, tracked` | [`ReadOnlyTracked`] | no | yes |
///
/// The derive chooses the mode, so you name one only to implement `Component` by hand. The trait is sealed: these four
/// types are the only ones that implement it.
pub trait Mode: sealed::Sealed + 'static {
    #[doc(hidden)]
    const TRACKED: bool;
    #[doc(hidden)]
    const MUTABLE: bool;
}

#[diagnostic::on_unimplemented(
    message = "an `immutable` or `indexed` component cannot be written in place",
    label = "cannot be borrowed mutably",
    note = "change it with `insert`, or take that option out of its `#[component(..)]`"
)]
pub trait WriteMode: Mode {
    type Write<'w, T: Send + Sync + 'w>: DerefMut<Target = T> + Send + Sync;

    /// Wraps a value for writing. Only a tracked mode calls `stamp`.
    fn write<'w, T: Send + Sync>(value: &'w mut T, stamp: impl FnOnce() -> Stamp<'w>) -> Self::Write<'w, T>;

    /// Calls `body` with a pointer to the start of each slice. As `&mut` parameters, the slices tell LLVM that nothing
    /// else aliases them during the call.
    ///
    /// That information is lost if rustc inlines the call before LLVM sees it. This is a trait method because rustc
    /// cannot inline one into generic code.
    #[inline(always)]
    fn unaliased<A, B, R>(a: &mut [A], b: &mut [B], body: impl FnOnce(NonNull<A>, NonNull<B>) -> R) -> R {
        body(NonNull::from_mut(a).cast(), NonNull::from_mut(b).cast())
    }
}

/// The modes that keep change ticks.
pub trait TrackedMode: Mode {}

/// The modes of `immutable` components.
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

/// A component that can be written in place: any that is not `#[component(immutable)]`.
///
/// It is implemented automatically. The private bound `WriteMode` holds for the modes [`ReadWrite`] and
/// [`ReadWriteTracked`]. In generic code, write only `T: Mutable`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component that can be written in place",
    label = "cannot be borrowed mutably",
    note = "a type of your own needs `#[derive(Component)]`; wrap one from another crate in a struct that has it",
    note = "one that is `#[component(immutable)]` or `#[component(indexed)]` changes only by `insert`"
)]
pub trait Mutable: Component<Mode: WriteMode> {}

#[diagnostic::do_not_recommend]
impl<T: Component<Mode: WriteMode>> Mutable for T {}

/// A component whose changes are tracked: any with `#[component(tracked)]`.
///
/// It is implemented automatically. The private bound `TrackedMode` holds for the modes [`ReadWriteTracked`] and
/// [`ReadOnlyTracked`]. In generic code, write only `T: Tracked`.
#[diagnostic::on_unimplemented(
    message = "changes to `{Self}` are not tracked",
    label = "not tracked",
    note = "add `#[component(tracked)]` to `{Self}`"
)]
pub trait Tracked: Component<Mode: TrackedMode> {}

#[diagnostic::do_not_recommend]
impl<T: Component<Mode: TrackedMode>> Tracked for T {}

/// Mutable access to a [`Mutable`] component: [`Mut<T>`] if `T` is tracked, and otherwise `&mut T`. Both dereference to
/// `T`.
pub type Write<'w, T> = <<T as Component>::Mode as WriteMode>::Write<'w, T>;

#[inline(always)]
pub(crate) const fn is_tracked<T: Component>() -> bool {
    T::Mode::TRACKED
}

/// Whether the store keeps ticks for `T`. `Disabled` is not tracked but has ticks, which record when each entity was
/// disabled.
#[inline(always)]
pub(crate) fn has_ticks<T: Component>() -> bool {
    is_tracked::<T>() || TypeId::of::<T>() == TypeId::of::<Disabled>()
}
