//! The `QueryData` trait: what a query yields. Each public term names the private `Fetch` type that does its work.
//!
//! All unsafe code is in the `Fetch`. `QueryData` only converts its items, so an impl cannot hide what it accesses.

use super::combinators::{Flag, Optional};
use super::entities::EntityList;
use super::leaf::{Leaf, how};
use super::terms::{Fetch, ReadOnlyFetch};
use crate::base::handle::Entity;
use crate::component::mode::{Mutable, Tracked, Write};
use crate::component::{tracked::Ref, traits::Component};
use core::marker::PhantomData;

/// What a query yields for each entity: the `D` of [`Query<D, F>`](crate::Query). It also decides which entities match.
///
/// | Term | Matches | Yields |
/// |---|---|---|
/// | [`Entity`] | all | the entity |
/// | `&T` | those with `T` | `&T` |
/// | `&mut T` | those with `T` | `&mut T`, or [`Mut<T>`](crate::Mut) if `T` is tracked |
/// | [`Ref<T>`] | those with a tracked `T` | the value, and whether it is new |
/// | `Option<D>` | all | `D`'s item where `D` matches |
/// | [`Has<T>`] | all | `bool` |
/// | [`FirstTarget`](crate::FirstTarget), [`Targets`](crate::Targets), [`TargetsMut`](crate::TargetsMut), [`Sources`](crate::Sources) | those with such a link | the other ends |
/// | [`Via<R, D, F>`](crate::Via), [`Up<R, D, F>`](crate::Up) | those whose target, or an ancestor, matches `D` and `F` | `D`'s item there |
/// | a tuple of up to 16 | what every part matches | a tuple |
///
/// A struct that derives `QueryData` works like a tuple with named fields. `Drawn` below yields a `DrawnItem`, or a
/// `DrawnRead` from the methods that only read.
///
/// ```
/// # use transecs::prelude::*;
/// # #[derive(Component)] struct Position(f32);
/// #[derive(QueryData)]
/// struct Drawn<'a> {
///     entity: Entity,
///     at: &'a mut Position,
/// }
///
/// let mut world = World::new();
/// let e = world.spawn(Position(1.0));
/// for drawn in world.iter_mut::<Drawn>() {
///     assert_eq!(drawn.entity, e);
///     drawn.at.0 += 1.0;
/// }
/// ```
///
/// Implement this trait only with the derive: its hidden items are not part of the API.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not something that a query can yield",
    label = "not query data",
    note = "ask for a component as `&T` or `&mut T`",
    note = "a filter such as `With<T>` is the second type parameter of a `Query` or a `View`: `Query<&A, With<B>>`; \
            `World::iter` has none, so use a `Query`",
    note = "a tuple has at most 16 elements, and may nest"
)]
pub trait QueryData {
    /// What `iter_mut`, `get_mut` and the other methods that can write yield for an entity.
    type Item<'w>;
    /// What `iter`, `get` and the other methods that only read yield for an entity. Here a `&mut T` term gives `&T`.
    type Read<'w>;

    #[doc(hidden)]
    type Fetch: Fetch;
    #[doc(hidden)]
    fn item<'w>(raw: RawItem<'w, Self>) -> Self::Item<'w>;
    #[doc(hidden)]
    fn read<'w>(raw: RawRead<'w, Self>) -> Self::Read<'w>;
}

#[doc(hidden)]
pub type RawItem<'w, D> = <<D as QueryData>::Fetch as Fetch>::Item<'w>;
#[doc(hidden)]
pub type RawRead<'w, D> = <<D as QueryData>::Fetch as Fetch>::Read<'w>;

/// Query data that writes nothing, so that its `Item` and its `Read` are the same type.
///
/// It is implemented automatically for all [`QueryData`] that contains no `&mut T` and no
/// [`TargetsMut`](crate::TargetsMut), which is what the private bound `ReadOnlyFetch` checks. In generic code, write
/// only `D: ReadOnlyQueryData`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not read-only query data",
    label = "writes, or is not query data",
    note = "to write, use the method whose name ends in `_mut`; ask for a component as `&T`, not `T`",
    note = "`Via` and `Up` only read; to write at the far end of a link, use `View::for_each_link_mut`",
    note = "a filter such as `With<T>` is the second type parameter of a `Query` or a `View`: `Query<&A, With<B>>`; \
            `World::iter` has none, so use a `Query`",
    note = "a tuple has at most 16 elements, and may nest"
)]
pub trait ReadOnlyQueryData: for<'w> QueryData<Read<'w> = <Self as QueryData>::Item<'w>, Fetch: ReadOnlyFetch> {}

#[diagnostic::do_not_recommend]
impl<D: for<'w> QueryData<Read<'w> = <D as QueryData>::Item<'w>, Fetch: ReadOnlyFetch>> ReadOnlyQueryData for D {}

/// A query term that matches every entity, and yields whether it has `T`.
///
/// `T` is a component, or [`Targets<R>`](crate::Targets) or [`Sources<R>`](crate::Sources) to test for links of the
/// relation `R`. No value is read, so the term conflicts with no writer.
///
/// ```
/// # use transecs::prelude::*;
/// # #[derive(Component)] struct Health(u32);
/// # #[derive(Component)] struct Shield;
/// let mut world = World::new();
/// let knight = world.spawn((Health(10), Shield));
///
/// for (health, shielded) in world.iter_mut::<(&mut Health, Has<Shield>)>() {
///     health.0 -= if shielded { 1 } else { 5 };
/// }
/// assert_eq!(world.get::<Health>(knight)?.0, 9);
/// # Ok::<(), transecs::Error>(())
/// ```
pub struct Has<T>(PhantomData<fn() -> T>);

/// Implements `QueryData` for terms that yield the items of their `Fetch` unchanged.
macro_rules! leaf_data {
    ($([$($generics:tt)*] $term:ty = $fetch:ty: $item:ty, $read:ty;)*) => {$(
        impl<$($generics)*> QueryData for $term {
            type Item<'w> = $item;
            type Read<'w> = $read;
            type Fetch = $fetch;

            #[inline(always)]
            fn item<'w>(raw: RawItem<'w, Self>) -> Self::Item<'w> {
                raw
            }

            #[inline(always)]
            fn read<'w>(raw: RawRead<'w, Self>) -> Self::Read<'w> {
                raw
            }
        }
    )*};
}
pub(super) use leaf_data;

leaf_data! {
    [] Entity = EntityList: Entity, Entity;
    [T: Component] &T = Leaf<T, { how::READS }>: &'w T, &'w T;
    [T: Mutable] &mut T = Leaf<T, { how::WRITES }>: Write<'w, T>, &'w T;
    [T: Tracked] Ref<'_, T> = Leaf<T, { how::READS_TICKS }>: Ref<'w, T>, Ref<'w, T>;
    [T: Component] Has<T> = Flag<T>: bool, bool;
}

impl<D: QueryData> QueryData for Option<D> {
    type Item<'w> = Option<D::Item<'w>>;
    type Read<'w> = Option<D::Read<'w>>;
    type Fetch = Optional<D::Fetch>;

    #[inline(always)]
    fn item<'w>(raw: RawItem<'w, Self>) -> Self::Item<'w> {
        raw.map(D::item)
    }

    #[inline(always)]
    fn read<'w>(raw: RawRead<'w, Self>) -> Self::Read<'w> {
        raw.map(D::read)
    }
}

macro_rules! tuple_data {
    ($($T:ident $i:tt)*) => {
        #[allow(unused_variables, clippy::unused_unit)]
        impl<$($T: QueryData),*> QueryData for ($($T,)*) {
            type Item<'w> = ($($T::Item<'w>,)*);
            type Read<'w> = ($($T::Read<'w>,)*);
            type Fetch = ($($T::Fetch,)*);

            #[inline(always)]
            fn item<'w>(raw: RawItem<'w, Self>) -> Self::Item<'w> {
                ($($T::item(raw.$i),)*)
            }

            #[inline(always)]
            fn read<'w>(raw: RawRead<'w, Self>) -> Self::Read<'w> {
                ($($T::read(raw.$i),)*)
            }
        }
    };
}
crate::base::for_tuples!(tuple_data);
