//! Whether and how a stored type can be copied.
//!
//! `Cloning::bitwise` is true only for a `Copy` type, because the three constants are the only way to make a `Cloning`.

use core::marker::PhantomData;

/// How snapshots and `clone_entity` copy a `T`. The derives choose it, so only a hand-written
/// [`Component`](trait@crate::Component) or [`Relation`](trait@crate::Relation) needs to name it.
///
/// ```
/// use transecs::{Cloning, ReadWrite, prelude::*};
///
/// #[derive(Clone, Copy)]
/// struct Mass(f32);
///
/// impl Component for Mass {
///     type Mode = ReadWrite;
///     const CLONE: Cloning<Self> = Cloning::BY_COPY;
/// }
///
/// let mut world = World::new();
/// world.spawn(Mass(2.0));
/// assert!(world.snapshot().is_ok());
/// ```
pub struct Cloning<T> {
    pub(crate) clone: Option<fn(&T) -> T>,
    pub(crate) bitwise: bool,
}

impl<T> Cloning<T> {
    /// Values cannot be copied, so a call that would copy one returns an error.
    pub const NONE: Self = Cloning { clone: None, bitwise: false };
}

impl<T: Clone> Cloning<T> {
    /// Values are copied by calling `clone` on each.
    pub const BY_CLONE: Self = Cloning { clone: Some(T::clone), bitwise: false };
}

impl<T: Copy> Cloning<T> {
    /// Values are copied as bytes, a whole column at a time where possible.
    pub const BY_COPY: Self = Cloning { clone: Some(|value| *value), bitwise: true };
}

/// Lets the derives detect whether a concrete type is `Clone` or `Copy`.
///
/// `Probe::<T>::IF_CLONE` resolves to the inherent constant if `T` meets that constant's bound, and otherwise to the
/// one in [`ProbeFallback`].
pub struct Probe<T>(PhantomData<T>);

/// The constants that [`Probe`] falls back to when `T` lacks the trait.
pub trait ProbeFallback<T> {
    /// For a type that is not `Clone`.
    const IF_CLONE: Cloning<T> = Cloning::NONE;
    /// For a type that is not `Copy`.
    const IF_COPY: Cloning<T> = Cloning::NONE;
}

impl<T> ProbeFallback<T> for Probe<T> {}

impl<T> Probe<T> {
    /// Chooses copying bytes if the type allows it, and otherwise `if_clone`.
    pub const fn best(if_copy: Cloning<T>, if_clone: Cloning<T>) -> Cloning<T> {
        if if_copy.bitwise { if_copy } else { if_clone }
    }
}

impl<T: Clone> Probe<T> {
    /// For a type that is `Clone`.
    pub const IF_CLONE: Cloning<T> = Cloning::BY_CLONE;
}

impl<T: Copy> Probe<T> {
    /// For a type that is `Copy`.
    pub const IF_COPY: Cloning<T> = Cloning::BY_COPY;
}

crate::base::opaque_debug!([T] Cloning<T>);
