//! `World::split` and `Param`: borrowing several parts of a world at once, outside a system.
//!
//! Nothing is fetched until the accesses of all the parts have been checked not to overlap.

#![allow(unsafe_code)]

use super::param::{SystemParam, apply_all};
use super::uses::{accesses_of, advice, short_name};
use crate::base::error::Result;
use crate::command::{Commands, Spawner};
use crate::query::access::{Access, Conflict, conflict};
use crate::query::{data::QueryData, filters::QueryFilter, handle::Query, view::View};
use crate::world::World;
use alloc::vec::Vec;
use core::{any::type_name, fmt, slice};

/// One argument of `split`: a value that the user keeps, and that holds the state of a system parameter.
///
/// # Safety
/// `accesses` must list everything that the parameter uses when it is fetched from `state`, and must panic if those
/// uses overlap each other.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be split out of a world",
    note = "a part is `&mut Query`, `&mut Commands` or `&mut Param`"
)]
pub unsafe trait Part {
    type Param: SystemParam;

    fn accesses(&mut self) -> &[Access];

    fn state(&mut self) -> &mut <Self::Param as SystemParam>::State;
}

// SAFETY: a view uses only what its query's access lists, and `Query::access` panics if the query aliases itself.
unsafe impl<D: QueryData, F: QueryFilter> Part for Query<D, F> {
    type Param = View<'static, D, F>;

    #[inline]
    fn accesses(&mut self) -> &[Access] {
        slice::from_ref(self.access())
    }

    #[inline]
    fn state(&mut self) -> &mut Self {
        self
    }
}

// SAFETY: `Access::SPAWNER` is all that a `Spawner` declares.
unsafe impl Part for Commands {
    type Param = Spawner<'static>;

    #[inline]
    fn accesses(&mut self) -> &[Access] {
        const { &[Access::SPAWNER] }
    }

    #[inline]
    fn state(&mut self) -> &mut Self {
        self
    }
}

/// Holds the state of a [system parameter](SystemParam) outside a system, so that [`World::split`] can fetch it.
///
/// Like a [`Query`], it borrows nothing, and binds to the world that it is used on. To store one in a struct, write the
/// parameter's lifetime as `'static`: `Param<ResMut<'static, Score>>`. A [`MessageReader`](crate::MessageReader)
/// subscribes on first use.
///
/// ```
/// # use transecs::{Param, prelude::*};
/// # #[derive(Component)] struct Coin(u32);
/// # #[derive(Component)] struct Score(u32);
/// let mut world = World::new();
/// world.insert_resource(Score(0));
/// world.spawn_batch([Coin(5), Coin(2)]);
///
/// let (mut coins, mut score) = (Query::<&Coin>::new(), Param::<ResMut<Score>>::new());
/// let (coins, mut score) = world.split((&mut coins, &mut score))?;
/// coins.iter().for_each(|coin| score.0 += coin.0);
/// assert_eq!(world.resource::<Score>()?.0, 7);
/// # Ok::<(), transecs::Error>(())
/// ```
pub struct Param<P: SystemParam> {
    state: P::State,
    /// `None` until the parts of `P` have been checked not to overlap.
    accesses: Option<Vec<Access>>,
}

impl<P: SystemParam> Param<P> {
    /// Creates a parameter that is not yet bound to a world.
    pub fn new() -> Self {
        Param { state: Default::default(), accesses: None }
    }

    /// Makes the views, resource ticks and readers in `P` rewind with the world, as
    /// [`Schedule::rewind_with`](crate::Schedule::rewind_with) does for a system's parameters.
    pub fn rewind_with(&mut self, world: &mut World) {
        P::rewind_with(&mut self.state, world);
    }

    /// Applies the commands that were queued through each `&mut Commands` and `Spawner` in `P`, in the order of the
    /// parameters.
    ///
    /// ```
    /// # use transecs::{Param, prelude::*};
    /// let (mut world, mut param) = (World::new(), Param::<Spawner>::new());
    /// let (mut spawner,) = world.split((&mut param,))?;
    /// let ship = spawner.spawn(());
    /// let turret = spawner.spawn_child(ship, ());
    /// param.apply(&mut world)?;
    /// assert_eq!(world.parent(turret), Some(ship));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// The first error of any buffer, as for [`Commands::apply`]: that of a command, or
    /// [`ForeignWorld`](crate::ErrorKind::ForeignWorld) if a `Spawner` was used on another world. The other buffers are
    /// still applied.
    pub fn apply(&mut self, world: &mut World) -> Result<()> {
        apply_all::<P>(&mut self.state, world)
    }
}

impl<P: SystemParam> Default for Param<P> {
    fn default() -> Self {
        Param::new()
    }
}

impl<P: SystemParam> fmt::Debug for Param<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Param<{}>", type_name::<P>())
    }
}

// SAFETY: the state began as the default one, so the item uses only what `P` declares. `accesses_of` returns that, and
// panics on an overlap.
unsafe impl<P: SystemParam> Part for Param<P> {
    type Param = P;

    #[inline]
    fn accesses(&mut self) -> &[Access] {
        self.accesses.get_or_insert_with(|| accesses_of::<P>("the part", &short_name(type_name::<Self>())))
    }

    #[inline]
    fn state(&mut self) -> &mut P::State {
        &mut self.state
    }
}

/// The argument of [`World::split`]: a tuple of 1 to 8 parts, each a `&mut Query`, a `&mut Commands` or a `&mut Param`.
/// It cannot be implemented outside this crate.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be split out of a world",
    note = "give a tuple of 1 to 8 of `&mut Query`, `&mut Commands` and `&mut Param`; a single one is `(&mut part,)`"
)]
pub trait Parts<'a>: Sealed {
    /// The tuple that `split` returns: a `View`, a `Spawner` or a system parameter for each part.
    type Items;

    #[doc(hidden)]
    #[track_caller]
    fn split(self, world: &'a mut World) -> Result<Self::Items>;
}

pub trait Sealed {}

/// Panics if two parts conflict. Each is given as its accesses and its type's name.
#[track_caller]
fn assert_disjoint(parts: &[(&[Access], &str)]) {
    for (position, (accesses, name)) in parts.iter().enumerate() {
        for (others, other_name) in &parts[..position] {
            if let Some(Conflict { name: thing, cause }) = conflict(accesses, others) {
                let (first, second) = (short_name(other_name), short_name(name));
                panic!("`{first}` and `{second}` overlap, and one of them writes `{thing}`; {}", advice(cause));
            }
        }
    }
}

macro_rules! tuple_parts {
    ($($T:ident $lent:lifetime $i:tt)+) => {
        impl<$($T),+> Sealed for ($(&mut $T,)+) {}

        #[doc(hidden)]
        impl<'a, $($lent: 'a,)+ $($T: Part),+> Parts<'a> for ($(&$lent mut $T,)+) {
            type Items = ($(<$T::Param as SystemParam>::Item<'a>,)+);

            #[inline(always)]
            fn split(self, world: &'a mut World) -> Result<Self::Items> {
                assert_disjoint(&[$((self.$i.accesses(), type_name::<$T>())),+]);
                $(
                    $T::Param::bind(self.$i.state(), world);
                    $T::Param::check(self.$i.state(), world)?;
                )+
                let mut lease = world.store.lease(0 $(+ $T::Param::RUNS)+);
                // SAFETY: `accesses` and `assert_disjoint` have checked that no part overlaps itself or another, and
                // the world is borrowed mutably for `'a`.
                Ok(unsafe { ($($T::Param::fetch(self.$i.state(), world, &mut lease),)+) })
            }
        }
    };
}
crate::base::for_prefixes!(tuple_parts
    (A 'p0 0) (B 'p1 1) (C 'p2 2) (D 'p3 3) (E 'p4 4) (F 'p5 5) (G 'p6 6) (H 'p7 7)
);

/// # Borrowing several parts at once
impl World {
    /// Borrows up to 8 parts of the world at once. A `&mut Query` gives a [`View`], a `&mut Commands` gives a
    /// [`Spawner`], and a `&mut` [`Param<P>`] gives any system parameter `P`.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component)] struct Position(f32);
    /// # #[derive(Component)] struct Homing(Entity);
    /// let mut world = World::new();
    /// let ship = world.spawn(Position(10.0));
    /// let missile = world.spawn((Position(0.0), Homing(ship)));
    ///
    /// let mut missiles = Query::<(&mut Position, &Homing)>::new();
    /// let mut targets = Query::<&Position, Without<Homing>>::new();
    /// let (missiles, targets) = world.split((&mut missiles, &mut targets))?;
    /// for (position, homing) in missiles {
    ///     position.0 = position.0.midpoint(targets.get(homing.0)?.0);
    /// }
    /// assert_eq!(world.get::<Position>(missile)?.0, 5.0);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// - [`MissingResource`](crate::ErrorKind::MissingResource) if a `Param` needs a resource or a non-`Send` value
    ///   that the world lacks.
    /// - [`WrongThread`](crate::ErrorKind::WrongThread) if it needs a non-`Send` value that another thread inserted.
    /// - [`ForeignWorld`](crate::ErrorKind::ForeignWorld) if a command buffer belongs to another world.
    ///
    /// After an error no query has run, so none has used up its `Added` or `Changed` rows.
    ///
    /// # Panics
    /// If one part writes what another uses, or if two parts give a `Spawner`. Two views are disjoint only if one
    /// requires a component (by `With` or a data term) that the other excludes by `Without`. An `Option`, an arm of an
    /// `Or` and a run-time id do not count for this, and no filter separates a [join](crate::Via) from a writer. A
    /// resource never overlaps a view.
    #[inline(always)]
    #[track_caller]
    pub fn split<'a, P: Parts<'a>>(&'a mut self, parts: P) -> Result<P::Items> {
        parts.split(self)
    }
}
