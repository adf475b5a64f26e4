//! `ParamSet`: parameters that may overlap, lent one at a time.
//!
//! Each member starts its runs once, when the set is fetched. Every loan of it then repeats those runs.

#![allow(unsafe_code)]

use super::param::{ReadOnlySystemParam, Sealed, States, SystemParam};
use super::uses::Uses;
use crate::base::error::Result;
use crate::base::tick::{Run, Runs, Seen};
use crate::{command::Commands, world::World};
use alloc::vec::Vec;
use core::{marker::PhantomData, mem, ptr, slice};

/// A system parameter that holds up to 8 others, which may overlap, and lends one at a time: `p0()` to `p7()`.
///
/// ```
/// # use transecs::{ParamSet, prelude::*};
/// # #[derive(Component)] struct Position(f32);
/// fn huddle(mut set: ParamSet<(View<&mut Position>, View<&Position>)>) {
///     let herd = set.p1();
///     let centre = herd.iter().map(|position| position.0).sum::<f32>() / herd.count() as f32;
///     set.p0().iter_mut().for_each(|position| position.0 = position.0.midpoint(centre));
/// }
///
/// let mut world = World::new();
/// let [left, _] = [0.0, 8.0].map(|x| world.spawn(Position(x)));
/// world.run(huddle)?;
/// assert_eq!(world.get::<Position>(left)?.0, 2.0);
/// # Ok::<(), transecs::Error>(())
/// ```
///
/// Each view makes one run for each run of the system, whether it is lent never or many times. So every loan reports the
/// same earlier changes. What one member writes is news to the others at once, and again in their next run. A
/// member that is lent both before and after a `&World` member finds its own earlier writes in its next run too.
///
/// The set conflicts with whatever a member does. If a member's resource is missing, the system fails.
///
/// The members' lifetimes only name them. In a type alias, write those as `'static`, and not as the set's own:
/// `type Herd<'a> = ParamSet<'a, (View<'static, &'static mut Position>, View<'static, &'static Position>)>`.
pub struct ParamSet<'a, T> {
    /// The `State` of this type. It is erased so that `T` needs no bound.
    members: &'a mut dyn Send,
    world: &'a World,
    /// A bit for each member whose ticks are from before `&World` was last lent.
    outdated: u8,
    marker: PhantomData<fn(T) -> T>,
}

crate::base::opaque_debug!([T] ParamSet<'_, T>);

/// The state of one member.
#[derive(Default)]
pub struct Member<S> {
    state: S,
    /// What it started when the set was last fetched.
    runs: Vec<Run>,
}

struct Recorder<'r, R>(&'r mut R, &'r mut Vec<Run>);

impl<R: Runs> Runs for Recorder<'_, R> {
    #[inline]
    fn start(&mut self, seen: &mut Seen) -> Run {
        let run = self.0.start(seen);
        self.1.push(run);
        run
    }
}

struct Replay<'r>(slice::Iter<'r, Run>);

impl Runs for Replay<'_> {
    #[inline]
    fn start(&mut self, seen: &mut Seen) -> Run {
        let run = *self.0.next().expect("a member starts the same runs while the world keeps its shape");
        *seen = Seen::new(seen.until, run.now);
        run
    }
}

/// Starts a member's runs.
///
/// # Safety
/// As for [`SystemParam::fetch`], until it returns.
#[inline]
unsafe fn start_runs<P: SystemParam>(member: &mut Member<P::State>, world: &World, runs: &mut impl Runs) {
    if P::RUNS > 0 {
        member.runs.clear();
        // SAFETY: passed on from the caller. The item is forgotten, as a derived one may have a destructor.
        mem::forget(unsafe { P::fetch(&mut member.state, world, &mut Recorder(runs, &mut member.runs)) });
    }
}

/// Lends the member that has `bit` in `outdated`.
///
/// # Safety
/// As for [`SystemParam::fetch`].
#[inline(always)]
unsafe fn lend<'a, P: SystemParam>(
    member: &'a mut Member<P::State>,
    world: &'a World,
    outdated: &mut u8,
    bit: u8,
) -> P::Item<'a> {
    if *outdated & bit != 0 {
        // A kept query may have noted the clock, and would miss a write that carried an earlier tick.
        let mut tick = world.store.clock().advance_shared(member.runs.len() as u64);
        for run in &mut member.runs {
            tick.0 += 1;
            run.now = tick;
        }
    }
    *outdated = if P::LENDS_WORLD { u8::MAX } else { *outdated & !bit };
    // SAFETY: passed on from the caller.
    unsafe { P::fetch(&mut member.state, world, &mut Replay(member.runs.iter())) }
}

impl<T> Sealed for ParamSet<'_, T> {}

macro_rules! param_set {
    ($($T:ident $i:tt $method:ident)+) => {
        impl<$($T: SystemParam),+> SystemParam for ParamSet<'_, ($($T,)+)> {
            type Item<'a> = ParamSet<'a, ($($T,)+)>;
            type State = States<($(Member<$T::State>,)+)>;
            const RUNS: u64 = 0 $(+ $T::RUNS)+;
            const LENDS_WORLD: bool = false $(|| $T::LENDS_WORLD)+;
            const BUFFERS: bool = false $(|| $T::BUFFERS)+;

            fn declare(uses: &mut Uses) {
                uses.alternatives(&[$($T::declare),+]);
            }

            #[inline]
            fn bind(members: &mut Self::State, world: &mut World) {
                $($T::bind(&mut members.0.$i.state, world);)+
            }

            fn rewind_with(members: &mut Self::State, world: &mut World) {
                $($T::rewind_with(&mut members.0.$i.state, world);)+
            }

            #[inline]
            fn check(members: &Self::State, world: &World) -> Result<()> {
                $($T::check(&members.0.$i.state, world)?;)+
                Ok(())
            }

            #[inline]
            unsafe fn fetch<'a>(members: &'a mut Self::State, world: &'a World, runs: &mut impl Runs) -> Self::Item<'a> {
                // SAFETY: the set declares what each member does, and one has ended before the next begins.
                unsafe { $(start_runs::<$T>(&mut members.0.$i, world, runs);)+ }
                ParamSet { members, world, outdated: 0, marker: PhantomData }
            }

            fn buffers(members: &mut Self::State, each: &mut dyn FnMut(&mut Commands)) {
                $($T::buffers(&mut members.0.$i.state, each);)+
            }
        }

        impl<$($T: ReadOnlySystemParam),+> ReadOnlySystemParam for ParamSet<'_, ($($T,)+)> {}

        impl<$($T: SystemParam),+> ParamSet<'_, ($($T,)+)> {$(
            #[doc = concat!("Member ", $i, ", for as long as the set is borrowed.")]
            #[inline]
            pub fn $method(&mut self) -> $T::Item<'_> {
                let members = ptr::from_mut(self.members).cast::<<Self as SystemParam>::State>();
                // SAFETY: only `fetch` makes a set, from this state, and `T` is invariant. Its caller has ruled out what
                // conflicts with any member, and the item borrows the set, which keeps the other members away.
                unsafe { lend::<$T>(&mut (*members).0.$i, self.world, &mut self.outdated, 1 << $i) }
            }
        )+}
    };
}
crate::base::for_prefixes!(param_set (A 0 p0) (B 1 p1) (C 2 p2) (D 3 p3) (E 4 p4) (F 5 p5) (G 6 p6) (H 7 p7));
