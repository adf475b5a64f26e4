//! `ParamSet`: parameters that may overlap, and so are borrowed one at a time.
//!
//! Each member starts its query runs once, when the set is fetched. Every borrow of the member replays those runs, so a
//! view reports the same changes however often it is borrowed.

#![allow(unsafe_code)]

use super::param::{ReadOnlySystemParam, Sealed, States, SystemParam};
use super::uses::Uses;
use crate::base::error::Result;
use crate::base::tick::{Run, Runs, Seen};
use crate::{command::Commands, world::World};
use alloc::vec::Vec;
use core::{marker::PhantomData, mem, ptr, slice};

/// A system parameter that holds up to 8 parameters which may overlap. Borrow one at a time, with `p0()` to `p7()`.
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
/// For change detection, each view runs once per run of the system, however many times it is borrowed (even none). So
/// every borrow reports the same earlier changes. The other members see what one member writes as changed at once, and
/// again in their next run. If a member is borrowed both before and after a `&World` member, its next run also reports
/// the writes that it made before.
///
/// The set conflicts with whatever any member conflicts with. If a member's resource is missing, the system fails.
///
/// The lifetimes in the members' types are not used. In a type alias, write them as `'static`, not as the set's own:
/// `type Herd<'a> = ParamSet<'a, (View<'static, &'static mut Position>, View<'static, &'static Position>)>`.
pub struct ParamSet<'a, T> {
    /// This parameter's `State`, type-erased so that `T` needs no bound.
    members: &'a mut dyn Send,
    world: &'a World,
    /// One bit per member, set if the member's ticks were taken before `&World` was last borrowed.
    outdated: u8,
    marker: PhantomData<fn(T) -> T>,
}

crate::base::opaque_debug!([T] ParamSet<'_, T>);

/// The state of one member.
#[derive(Default)]
pub struct Member<S> {
    state: S,
    /// The runs that the member started when the set was last fetched.
    runs: Vec<Run>,
}

/// Starts runs through `R`, and records them.
struct Recorder<'r, R>(&'r mut R, &'r mut Vec<Run>);

impl<R: Runs> Runs for Recorder<'_, R> {
    #[inline]
    fn start(&mut self, seen: &mut Seen) -> Run {
        let run = self.0.start(seen);
        self.1.push(run);
        run
    }
}

/// Hands out the recorded runs again.
struct Replay<'r>(slice::Iter<'r, Run>);

impl Runs for Replay<'_> {
    #[inline]
    fn start(&mut self, seen: &mut Seen) -> Run {
        let run = *self.0.next().expect("a member starts the same runs while the world keeps its shape");
        *seen = Seen::new(seen.until, run.now);
        run
    }
}

/// Starts and records a member's runs, by fetching the member and discarding the item.
///
/// # Safety
/// The caller must meet the requirements of [`SystemParam::fetch`] for the duration of the call.
#[inline]
unsafe fn start_runs<P: SystemParam>(member: &mut Member<P::State>, world: &World, runs: &mut impl Runs) {
    if P::RUNS > 0 {
        member.runs.clear();
        // SAFETY: the caller meets the requirements of `fetch`. The item is forgotten because a derived parameter may
        // have a destructor, which must not run here.
        mem::forget(unsafe { P::fetch(&mut member.state, world, &mut Recorder(runs, &mut member.runs)) });
    }
}

/// Fetches a member, replaying its runs. `bit` is the member's bit in `outdated`.
///
/// # Safety
/// The caller must meet the requirements of [`SystemParam::fetch`].
#[inline(always)]
unsafe fn fetch_member<'a, P: SystemParam>(
    member: &'a mut Member<P::State>,
    world: &'a World,
    outdated: &mut u8,
    bit: u8,
) -> P::Item<'a> {
    if *outdated & bit != 0 {
        // A `Query` that was run on `&World` has seen everything up to the current tick, and would miss a write with an
        // earlier one. So take new ticks.
        let mut tick = world.store.clock().advance_shared(member.runs.len() as u64);
        for run in &mut member.runs {
            tick.0 += 1;
            run.now = tick;
        }
    }
    *outdated = if P::LENDS_WORLD { u8::MAX } else { *outdated & !bit };
    // SAFETY: the caller meets the requirements of `fetch`.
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
            unsafe fn fetch<'a>(
                members: &'a mut Self::State,
                world: &'a World,
                runs: &mut impl Runs,
            ) -> Self::Item<'a> {
                // SAFETY: the set declares every member's accesses, and the caller rules out conflicts with them. Each
                // member's item is gone before the next is fetched.
                unsafe { $(start_runs::<$T>(&mut members.0.$i, world, runs);)+ }
                ParamSet { members, world, outdated: 0, marker: PhantomData }
            }

            fn buffers(members: &mut Self::State, each: &mut dyn FnMut(&mut Commands)) {
                $($T::buffers(&mut members.0.$i.state, each);)+
            }
        }

        impl<$($T: ReadOnlySystemParam),+> ReadOnlySystemParam for ParamSet<'_, ($($T,)+)> {}

        impl<$($T: SystemParam),+> ParamSet<'_, ($($T,)+)> {$(
            #[doc = concat!("Borrows member ", $i, ". No other member can be used while the result is alive.")]
            #[inline]
            pub fn $method(&mut self) -> $T::Item<'_> {
                let members = ptr::from_mut(self.members).cast::<<Self as SystemParam>::State>();
                // SAFETY: `members` has this type, since only `fetch` makes a set and `T` is invariant. The caller of
                // `fetch` ruled out conflicts with every member. The item borrows the set mutably, so no other member
                // is in use.
                unsafe { fetch_member::<$T>(&mut (*members).0.$i, self.world, &mut self.outdated, 1 << $i) }
            }
        )+}
    };
}
crate::base::for_prefixes!(param_set (A 0 p0) (B 1 p1) (C 2 p2) (D 3 p3) (E 4 p4) (F 5 p5) (G 6 p6) (H 7 p7));
