//! The battle of `battle_aged` and `mem_battle_*`: a steady population whose combinations of components keep changing.
//!
//! There are `UNITS` units, each with a `Health`. In one frame:
//!
//! 1. `GAINS` random units each gain one of `STATUSES` statuses, which overwrites one of that kind.
//! 2. The statuses gained `DURATION` frames ago are removed. The unit may be dead, or have lost the status already.
//! 3. `DEATHS` random units are despawned, and new ones take their places.
//! 4. A query for each status subtracts it from the health of its holders.
//! 5. A query sums all health, which is the frame's output.
//!
//! A world ages by the first three steps alone. An engine gives its `Calls`, and the rules are written only here.

use super::scalar;
use super::scripts::Rng;
use std::collections::VecDeque;

const UNITS: usize = 1000;
pub const STATUSES: usize = 24;
/// In frames.
pub const MINUTE: usize = 3600;
const GAINS: usize = 20;
const DURATION: usize = 100;
const DEATHS: usize = 2;

/// A query over a world `W`, with whatever it caches.
pub type Pass<W, Output = ()> = Box<dyn FnMut(&mut W) -> Output>;

/// How an engine with the world `W` and the entity `E` does each step.
pub struct Calls<W, E> {
    pub world: fn() -> W,
    /// Takes the unit's health.
    pub spawn: fn(&mut W, f32) -> E,
    pub despawn: fn(&mut W, E),
    pub statuses: [StatusCalls<W, E>; STATUSES],
    /// Makes the query that sums the `bits` of all health.
    pub total: fn(&mut W) -> Pass<W, u64>,
    /// What the engine asks of its users once a frame.
    pub upkeep: fn(&mut W),
}

pub struct StatusCalls<W, E> {
    /// Takes the status's value.
    pub gain: fn(&mut W, E, f32),
    pub lose: fn(&mut W, E),
    /// Makes the query that subtracts the status from health.
    pub drain: fn(&mut W) -> Pass<W>,
}

impl<W, E> Calls<W, E> {
    /// Makes the queries, and returns what runs steps 4 and 5.
    pub fn queries(&self, w: &mut W) -> impl FnMut(&mut W) -> u64 + use<W, E> {
        let (mut drains, mut total) = (self.statuses.each_ref().map(|status| (status.drain)(w)), (self.total)(w));
        move |w| {
            drains.iter_mut().for_each(|drain| drain(w));
            total(w)
        }
    }
}

pub struct Battle<'a, W, E> {
    pub world: W,
    calls: &'a Calls<W, E>,
    units: Vec<E>,
    /// Who gained which status, oldest first.
    gained: VecDeque<(E, usize)>,
    rng: Rng,
}

impl<'a, W, E: Copy> Battle<'a, W, E> {
    pub fn aged(calls: &'a Calls<W, E>, frames: usize) -> Self {
        let mut world = (calls.world)();
        let units = (0..UNITS).map(|i| (calls.spawn)(&mut world, scalar(i, 0))).collect();
        let mut battle = Battle { world, calls, units, gained: VecDeque::new(), rng: Rng(6) };
        (0..frames).for_each(|_| battle.fight());
        battle
    }

    /// Steps 1 to 3.
    pub fn fight(&mut self) {
        let Battle { world, calls, units, gained, rng } = self;
        for _ in 0..GAINS {
            let (unit, status) = (units[rng.below(UNITS)], rng.below(STATUSES));
            (calls.statuses[status].gain)(world, unit, scalar(1, status));
            gained.push_back((unit, status));
        }
        for (unit, status) in gained.drain(..gained.len().saturating_sub(GAINS * DURATION)) {
            (calls.statuses[status].lose)(world, unit);
        }
        for _ in 0..DEATHS {
            let i = rng.below(UNITS);
            (calls.despawn)(world, units[i]);
            units[i] = (calls.spawn)(world, scalar(i, 0));
        }
        (calls.upkeep)(world);
    }
}

/// Calls `$then!` with its arguments and then the names of the statuses. They are not one generic type, because flecs
/// finds the id of such a type under a lock.
macro_rules! status_names {
    ($then:ident!($($argument:tt)*)) => {
        $then! { $($argument)* S0 S1 S2 S3 S4 S5 S6 S7 S8 S9 S10 S11 S12 S13 S14 S15 S16 S17 S18 S19 S20 S21 S22 S23 }
    };
}

/// Defines a module with a type for each status, which holds an `f32` and has the given attributes.
macro_rules! statuses {
    ($(#[$attribute:meta])* mod $module:ident) => {
        mod $module {
            #[allow(unused_imports, reason = "not every engine has a derive")]
            use super::*;
            status_names!(statuses!(@ [$(#[$attribute])*]));
        }
    };
    (@ $attributes:tt $($S:ident)*) => { $(statuses!(@@ $attributes $S);)* };
    (@@ [$($attribute:tt)*] $S:ident) => {
        $($attribute)*
        pub struct $S(pub f32);
    };
}

/// An array of `$value` for each status, with `$T` naming that status's type in `$module`.
macro_rules! each_status {
    ($T:ident in $module:ident => $value:expr) => { status_names!(each_status!(@ $T, $module, $value,)) };
    (@ $T:ident, $module:ident, $value:expr, $($S:ident)*) => {
        [$({
            use self::$module::$S as $T;
            $value
        }),*]
    };
}
