//! `World::split`: hands out several borrowers at once, after proving from their types that they do not overlap.

#![allow(unsafe_code)]

use super::param::{SystemParam, apply_all};
use super::uses::{accesses_of, advice, short};
use crate::base::error::Result;
use crate::command::{Commands, Spawner};
use crate::query::access::{Access, Conflict, conflict};
use crate::query::{data::QueryData, filters::QueryFilter, handle::Query, view::View};
use crate::world::World;
use alloc::vec::Vec;
use core::{any::type_name, fmt, slice};

/// What `split` borrows: the state of a system parameter, which the user keeps.
///
/// # Safety
/// `accesses` lists all that the parameter uses when it is fetched from `state`, and panics if that overlaps itself.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be split out of a world",
    note = "a part is `&mut Query`, `&mut Commands` or `&mut Param`"
)]
pub unsafe trait Part {
    type Param: SystemParam;

    fn accesses(&mut self) -> &[Access];

    fn state(&mut self) -> &mut <Self::Param as SystemParam>::State;
}

// SAFETY: a view uses what its query's access says.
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

// SAFETY: it is what a `Spawner` declares.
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

/// Keeps a [system parameter](SystemParam) outside a system, so that [`World::split`] can give it.
///
/// Like a [`Query`] it borrows nothing, and binds to the world that it is used on. As a field of a struct it is written
/// with `'static`: `Param<ResMut<'static, Score>>`. A [`MessageReader`](crate::MessageReader) subscribes on first use.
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
    /// `None` until they are known not to overlap.
    accesses: Option<Vec<Access>>,
}

impl<P: SystemParam> Param<P> {
    /// A parameter that is not yet bound to a world.
    pub fn new() -> Self {
        Param { state: Default::default(), accesses: None }
    }

    /// Makes the views, resource ticks and readers in `P` go back with the world, as
    /// [`Schedule::rewind_with`](crate::Schedule::rewind_with) does for a system's.
    pub fn rewind_with(&mut self, world: &mut World) {
        P::rewind_with(&mut self.state, world);
    }

    /// Applies what was queued through the `&mut Commands` and `Spawner`s in `P`, as [`Commands::apply`] does.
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

// SAFETY: the state began as the default one, and `accesses_of` has what `P` declares.
unsafe impl<P: SystemParam> Part for Param<P> {
    type Param = P;

    #[inline]
    fn accesses(&mut self) -> &[Access] {
        self.accesses.get_or_insert_with(|| accesses_of::<P>("the part", &short(type_name::<Self>())))
    }

    #[inline]
    fn state(&mut self) -> &mut P::State {
        &mut self.state
    }
}

/// What [`World::split`] takes: a tuple of 1 to 8 parts. It cannot be implemented outside this crate.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be split out of a world",
    note = "give a tuple of 1 to 8 of `&mut Query`, `&mut Commands` and `&mut Param`; a single one is `(&mut part,)`"
)]
pub trait Parts<'a>: Sealed {
    /// A tuple with the borrower that each part gives.
    type Items;

    #[doc(hidden)]
    #[track_caller]
    fn split(self, world: &'a mut World) -> Result<Self::Items>;
}

pub trait Sealed {}

#[track_caller]
fn assert_apart(parts: &[(&[Access], &str)]) {
    for (position, (accesses, name)) in parts.iter().enumerate() {
        for (others, other_name) in &parts[..position] {
            if let Some(Conflict { name: thing, cause }) = conflict(accesses, others) {
                let (first, second) = (short(other_name), short(name));
                panic!("`{first}` and `{second}` overlap, and one of them writes `{thing}`; {}", advice(cause));
            }
        }
    }
}

macro_rules! tuple_parts {
    ($($T:ident $lent:lifetime $i:tt)+) => {
        impl<$($T),+> Sealed for ($(&mut $T,)+) {}

        impl<'a, $($lent: 'a,)+ $($T: Part),+> Parts<'a> for ($(&$lent mut $T,)+) {
            type Items = ($(<$T::Param as SystemParam>::Item<'a>,)+);

            #[inline(always)]
            fn split(self, world: &'a mut World) -> Result<Self::Items> {
                assert_apart(&[$((self.$i.accesses(), type_name::<$T>())),+]);
                $(
                    $T::Param::bind(self.$i.state(), world);
                    $T::Param::check(self.$i.state(), world)?;
                )+
                let mut lease = world.store.lease(0 $(+ $T::Param::RUNS)+);
                // SAFETY: no part overlaps itself or another, and the world is borrowed mutably for `'a`.
                Ok(unsafe { ($($T::Param::fetch(self.$i.state(), world, &mut lease),)+) })
            }
        }
    };
}
crate::base::for_prefixes!(tuple_parts
    (A 'p0 0) (B 'p1 1) (C 'p2 2) (D 'p3 3) (E 'p4 4) (F 'p5 5) (G 'p6 6) (H 'p7 7)
);

impl World {
    /// Borrows up to 8 parts of the world at once. A `&mut Query` gives a [`View`], a `&mut Commands` a [`Spawner`], and
    /// a `&mut` [`Param<P>`] any system parameter `P`.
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
    /// If a resource is missing, or a buffer belongs to another world. Then no query has run.
    ///
    /// # Panics
    /// If one part writes what another uses, or two give a `Spawner`. Two views are known not to overlap only if one
    /// requires a component, by `With` or a term, that the other excludes by `Without`. An `Option`, an arm of an `Or`
    /// and an id prove nothing, and nothing excuses what a [join](crate::Via) reads. A resource never overlaps a view.
    #[inline(always)]
    #[track_caller]
    pub fn split<'a, P: Parts<'a>>(&'a mut self, parts: P) -> Result<P::Items> {
        parts.split(self)
    }
}
