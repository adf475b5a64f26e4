//! What a query asks without yielding it. Each public filter names the `Terms` that do its work.

use super::combinators::{AnyOf, Lacks};
use super::leaf::{Leaf, NamesRecord, how};
use super::terms::Terms;
use crate::component::mode::Tracked;
use core::marker::PhantomData;

/// Narrows a query: [`With`], [`Without`], [`Added`], [`Changed`], [`Or`], or a tuple of up to 16 that must all pass.
///
/// Only this crate may implement it: its hidden item is not part of the API.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a query filter",
    label = "not a filter",
    note = "the second type parameter takes `With<T>`, `Without<T>`, `Added<T>`, `Changed<T>` and `Or<(..)>`",
    note = "to yield several things, put them in one tuple: `Query<(&A, &B)>`",
    note = "a tuple has at most 16 elements, and may nest"
)]
pub trait QueryFilter {
    #[doc(hidden)]
    type Terms: Terms;
}

/// Passes entities that have `T`: a component, or `Targets<R>` or `Sources<R>`.
pub struct With<T>(PhantomData<fn() -> T>);

/// Passes entities that lack `T`: a component, or `Targets<R>` or `Sources<R>`.
pub struct Without<T>(PhantomData<fn() -> T>);

/// Passes entities that gained `T` since the query's previous run, and all that have it on the first.
pub struct Added<T: Tracked>(PhantomData<fn() -> T>);

/// Passes entities whose `T` was inserted or written since the query's previous run, and all that have it on the first.
///
/// A query does not see what its own runs wrote.
pub struct Changed<T: Tracked>(PhantomData<fn() -> T>);

/// Passes entities that pass at least one of a tuple of filters.
pub struct Or<T>(PhantomData<fn() -> T>);

impl<T: NamesRecord> QueryFilter for With<T> {
    type Terms = Leaf<T, { how::HOLDS }>;
}

impl<T: NamesRecord> QueryFilter for Without<T> {
    type Terms = Lacks<T>;
}

impl<T: Tracked> QueryFilter for Added<T> {
    type Terms = Leaf<T, { how::ADDED }>;
}

impl<T: Tracked> QueryFilter for Changed<T> {
    type Terms = Leaf<T, { how::CHANGED }>;
}

macro_rules! tuple_filter {
    ($($T:ident $i:tt)*) => {
        impl<$($T: QueryFilter),*> QueryFilter for ($($T,)*) {
            type Terms = ($($T::Terms,)*);
        }

        impl<$($T: QueryFilter),*> QueryFilter for Or<($($T,)*)> {
            type Terms = AnyOf<($($T::Terms,)*), Self>;
        }
    };
}
crate::base::for_tuples!(tuple_filter);
