//! The `QueryFilter` trait: conditions that narrow a query without yielding anything. Each public filter names the
//! private `Terms` type that does its work.

use super::combinators::{AnyOf, Lacks};
use super::leaf::{Leaf, how};
use super::related::{Sources, Targets};
use super::terms::Terms;
use crate::component::mode::Tracked;
use crate::component::traits::{Component, Relation};
use core::marker::PhantomData;

/// A condition on the entities that a query matches: the `F` of [`Query<D, F>`](crate::Query).
///
/// | Filter | Passes entities that |
/// |---|---|
/// | [`With<T>`], [`Without<T>`] | have `T`; lack `T` |
/// | [`Added<T>`], [`Changed<T>`] | gained `T`; gained or had a write to `T`, since the query's previous run |
/// | [`Or<(A, B, ..)>`](Or) | pass at least one of the filters |
/// | a tuple of up to 16 | pass every filter in it |
///
/// Only this crate may implement the trait: its hidden item is not part of the API.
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

/// A filter that passes entities that have `T`.
///
/// `T` is a component, or [`Targets<R>`] or [`Sources<R>`] to test for links of the relation `R`. No value is read, so
/// the filter conflicts with no writer.
///
/// ```
/// # use transecs::prelude::*;
/// # #[derive(Component)] struct Player;
/// let mut world = World::new();
/// let hero = world.spawn(Player);
/// let sword = world.spawn_child(hero, ())?;
///
/// assert_eq!(Query::<Entity, With<Player>>::new().single(&world)?, hero);
/// assert_eq!(Query::<Entity, With<Targets<ChildOf>>>::new().single(&world)?, sword); // It has a parent.
/// # Ok::<(), transecs::Error>(())
/// ```
pub struct With<T>(PhantomData<fn() -> T>);

/// A filter that passes entities that lack `T`.
///
/// `T` is a component, or [`Targets<R>`] or [`Sources<R>`] to test for links of the relation `R`. A view with
/// `Without<T>` shares no entity with a view that requires `T`, so the two may write the same component in one system
/// or [`split`](crate::World::split).
///
/// ```
/// # use transecs::prelude::*;
/// # #[derive(Component)] struct Speed(f32);
/// # #[derive(Component)] struct Frozen;
/// let mut world = World::new();
/// let runner = world.spawn(Speed(2.0));
/// world.spawn((Speed(3.0), Frozen));
///
/// let mut moving = Query::<Entity, (With<Speed>, Without<Frozen>)>::new();
/// assert!(moving.iter(&world).eq([runner]));
/// ```
pub struct Without<T>(PhantomData<fn() -> T>);

/// A filter that passes entities that have gained `T` since the query's previous run. On the first run, it passes all
/// that have `T`.
///
/// `T` must be a `#[component(tracked)]`. Overwriting a value does not count as adding it.
///
/// ```
/// # use transecs::prelude::*;
/// #[derive(Component)]
/// #[component(tracked)]
/// struct Burning;
///
/// let mut world = World::new();
/// let mut ignited = Query::<Entity, Added<Burning>>::new();
/// let torch = world.spawn(Burning);
/// assert!(ignited.iter(&world).eq([torch]));
/// assert_eq!(ignited.iter(&world).count(), 0);
/// ```
pub struct Added<T: Tracked>(PhantomData<fn() -> T>);

/// A filter that passes entities whose `T` has been inserted or written since the query's previous run. On the first
/// run, it passes all that have `T`.
///
/// `T` must be a `#[component(tracked)]`. Any write through a [`Mut`](crate::Mut) counts, even of an equal value. A
/// query does not see what its own runs wrote. Unchanged tables and blocks of rows are skipped without reading their
/// rows.
///
/// ```
/// # use transecs::prelude::*;
/// #[derive(Component)]
/// #[component(tracked)]
/// struct Health(u32);
///
/// let mut world = World::new();
/// let [orc, _elf] = [10, 8].map(|health| world.spawn(Health(health)));
/// let mut hurt = Query::<Entity, Changed<Health>>::new();
/// assert_eq!(hurt.iter(&world).count(), 2);
///
/// world.get_mut::<Health>(orc)?.0 -= 1;
/// assert!(hurt.iter(&world).eq([orc]));
/// # Ok::<(), transecs::Error>(())
/// ```
pub struct Changed<T: Tracked>(PhantomData<fn() -> T>);

/// A filter that passes entities that pass at least one of a tuple of filters.
///
/// ```
/// # use transecs::prelude::*;
/// # #[derive(Component)] struct Cat;
/// # #[derive(Component)] struct Dog;
/// # #[derive(Component)] struct Wolf;
/// let mut world = World::new();
/// let [cat, dog, _wolf] = [world.spawn(Cat), world.spawn(Dog), world.spawn(Wolf)];
///
/// let mut pets = Query::<Entity, Or<(With<Cat>, With<Dog>)>>::new();
/// let pets = pets.view(&world);
/// assert!(pets.count() == 2 && pets.contains(cat) && pets.contains(dog));
/// ```
pub struct Or<T>(PhantomData<fn() -> T>);

/// Implements `With` and `Without`. A single impl for `NamesRecord` would show that private trait in the reference.
macro_rules! presence_filters {
    ($([$($generics:tt)*] $subject:ty;)*) => {$(
        impl<$($generics)*> QueryFilter for With<$subject> {
            type Terms = Leaf<$subject, { how::HOLDS }>;
        }

        impl<$($generics)*> QueryFilter for Without<$subject> {
            type Terms = Lacks<$subject>;
        }
    )*};
}

presence_filters! {
    [T: Component] T;
    [R: Relation] Targets<R>;
    [R: Relation] Sources<R>;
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
