//! `World::split`: hands out several borrowers at once, after proving from their types that they do not overlap.

#![allow(unsafe_code)]

use super::param::{SystemParam, accesses_of, apply, conflict};
use crate::base::error::Result;
use crate::base::tick::Lease;
use crate::command::{Commands, Spawner};
use crate::query::{access::Access, data::QueryData, filters::QueryFilter, handle::Query, view::View};
use crate::world::World;
use alloc::vec::Vec;
use core::{any::type_name, fmt};

/// One element of what `split` takes.
///
/// # Safety
/// `accesses` declares all that the item uses, and `fetch` starts no more runs than `RUNS`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be split out of a world",
    note = "a part is `&mut Query`, `&mut Commands` or `&mut Param`"
)]
pub unsafe trait Part<'a> {
    type Item;
    const RUNS: u64;
    /// Whether it reserves entities.
    const SPAWNS: bool = false;

    /// Does what needs the whole world, and fails if `fetch` could not succeed.
    fn prepare(&mut self, world: &mut World) -> Result<()>;

    /// What the item uses, once it is prepared.
    fn accesses(&self) -> &[Access];

    /// # Safety
    /// It was prepared on this world, which has not changed since, and for `'a` nothing that conflicts is at work.
    unsafe fn fetch(self, world: &'a World, lease: &mut Lease) -> Self::Item;
}

// SAFETY: a view uses what its query's access says, and is one run.
unsafe impl<'a, 'q: 'a, D: QueryData, F: QueryFilter> Part<'a> for &'q mut Query<D, F> {
    type Item = View<'a, D, F>;
    const RUNS: u64 = 1;

    #[inline]
    fn prepare(&mut self, _: &mut World) -> Result<()> {
        self.access();
        Ok(())
    }

    #[inline]
    fn accesses(&self) -> &[Access] {
        self.known_access()
    }

    #[inline(always)]
    unsafe fn fetch(self, world: &'a World, lease: &mut Lease) -> Self::Item {
        // SAFETY: the caller rules out conflicts.
        unsafe { self.view_leased(&world.store, lease) }
    }
}

// SAFETY: a spawner uses only its own buffer, and `World::reserve`, which any thread may call.
unsafe impl<'a, 'c: 'a> Part<'a> for &'c mut Commands {
    type Item = Spawner<'a>;
    const RUNS: u64 = 0;
    const SPAWNS: bool = true;

    #[inline]
    fn prepare(&mut self, world: &mut World) -> Result<()> {
        self.expect_world(world)
    }

    #[inline]
    fn accesses(&self) -> &[Access] {
        &[]
    }

    #[inline]
    unsafe fn fetch(self, world: &'a World, _: &mut Lease) -> Spawner<'a> {
        Spawner::new(world, self)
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

    /// Applies what was queued through the `&mut Commands` and `Spawner`s in `P`, as [`Commands::apply`] does.
    pub fn apply(&mut self, world: &mut World) -> Result<()> {
        apply(world, |each| P::buffers(&mut self.state, each))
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

// SAFETY: the accesses and the runs are those that `P` declares.
unsafe impl<'a, 'p: 'a, P: SystemParam> Part<'a> for &'p mut Param<P> {
    type Item = P::Item<'a>;
    const RUNS: u64 = P::RUNS;
    const SPAWNS: bool = P::SPAWNS;

    #[inline]
    fn prepare(&mut self, world: &mut World) -> Result<()> {
        self.accesses.get_or_insert_with(|| accesses_of::<P>("the part", type_name::<Param<P>>()));
        P::bind(&mut self.state, world);
        P::check(&self.state, world)
    }

    #[inline]
    fn accesses(&self) -> &[Access] {
        self.accesses.as_deref().unwrap_or_default()
    }

    #[inline(always)]
    unsafe fn fetch(self, world: &'a World, lease: &mut Lease) -> Self::Item {
        // SAFETY: `prepare` has shown that `P` does not overlap itself, and the caller rules out the rest.
        unsafe { P::fetch(&mut self.state, world, lease) }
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
            if let Some(conflict) = conflict(accesses, others) {
                let (thing, advice) = (conflict.name, conflict.advice());
                panic!("`{other_name}` and `{name}` overlap, and one of them writes `{thing}`; {advice}");
            }
        }
    }
}

macro_rules! tuple_parts {
    ($(($($T:ident $i:tt)+))*) => {$(
        impl<$($T),+> Sealed for ($($T,)+) {}

        impl<'a, $($T: Part<'a>),+> Parts<'a> for ($($T,)+) {
            type Items = ($($T::Item,)+);

            #[inline(always)]
            fn split(mut self, world: &'a mut World) -> Result<Self::Items> {
                let spawners = 0 $(+ usize::from($T::SPAWNS))+;
                assert!(spawners < 2, "two parts of `{}` give a `Spawner`; share one", type_name::<Self>());
                $(self.$i.prepare(world)?;)+
                assert_apart(&[$((self.$i.accesses(), type_name::<$T>())),+]);
                let mut lease = world.store.lease(0 $(+ $T::RUNS)+);
                // SAFETY: each part is prepared, no two conflict, and the world is borrowed mutably for `'a`.
                Ok(unsafe { ($(self.$i.fetch(world, &mut lease),)+) })
            }
        }
    )*};
}
tuple_parts! {
    (A 0)
    (A 0 B 1)
    (A 0 B 1 C 2)
    (A 0 B 1 C 2 D 3)
    (A 0 B 1 C 2 D 3 E 4)
    (A 0 B 1 C 2 D 3 E 4 F 5)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7)
}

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
