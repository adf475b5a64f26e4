//! Whether and how a stored type can be copied.
//!
//! `bitwise` is true only for a `Copy` type: the constructors are the only way to make a `Cloning`.

use core::marker::PhantomData;

/// How snapshots and `clone_entity` copy a `T`. The derives choose it.
pub struct Cloning<T> {
    pub(crate) clone: Option<fn(&T) -> T>,
    pub(crate) bitwise: bool,
}

impl<T> Cloning<T> {
    /// It cannot be copied.
    pub const NONE: Self = Cloning { clone: None, bitwise: false };
}

impl<T: Clone> Cloning<T> {
    /// By calling `clone`.
    pub const BY_CLONE: Self = Cloning { clone: Some(T::clone), bitwise: false };
}

impl<T: Copy> Cloning<T> {
    /// By copying its bytes.
    pub const BY_COPY: Self = Cloning { clone: Some(|value| *value), bitwise: true };
}

/// Finds out what a concrete type can do. An inherent constant hides the trait's, but only where its bound holds.
pub struct Probe<T>(PhantomData<T>);

/// The answers of [`Probe`] for a type that can do neither.
pub trait ProbeFallback<T> {
    /// For a type that is not `Clone`.
    const IF_CLONE: Cloning<T> = Cloning::NONE;
    /// For a type that is not `Copy`.
    const IF_COPY: Cloning<T> = Cloning::NONE;
}

impl<T> ProbeFallback<T> for Probe<T> {}

impl<T> Probe<T> {
    /// The faster of the two answers.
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
