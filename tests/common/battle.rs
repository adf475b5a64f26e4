//! A steady population whose members gain and lose statuses, so that ever new sets of components come and go.
//!
//! It needs serde, so it is no part of `common`, and a binary that wants it names this file.

// Each binary uses a different part.
#![allow(dead_code)]

use crate::common::Random;
use std::collections::VecDeque;
use transecs::{Cloning, Component, Entity, ReadWrite, World};

const UNITS: usize = 100;

/// What every unit has.
#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
pub struct Unit;

#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
pub struct Status<const N: usize, const MAYBE: bool>(pub u32);

impl Component for Unit {
    type Mode = ReadWrite;
    const CLONE: Cloning<Self> = Cloning::BY_CLONE;
}

impl<const N: usize, const MAYBE: bool> Component for Status<N, MAYBE> {
    type Mode = ReadWrite;
    const MAYBE: bool = MAYBE;
    const CLONE: Cloning<Self> = Cloning::BY_CLONE;
}

/// An array with a function's instance for each status.
macro_rules! for_each_status {
    ($function:ident, $maybe:tt) => { for_each_status!($function, $maybe, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17) };
    ($function:ident, $maybe:tt, $($n:literal)*) => { [$($function::<$n, $maybe>),*] };
}

fn toggle<const N: usize, const MAYBE: bool>(world: &mut World, unit: Entity, on: bool) {
    // A unit may die before its status ends.
    if world.contains(unit) {
        if on { world.insert(unit, Status::<N, MAYBE>(0)) } else { world.remove::<Status<N, MAYBE>>(unit) }.unwrap();
    }
}

/// Names the types of a battle with ordinary statuses.
#[cfg(feature = "serde")]
pub fn registry() -> transecs::Registry {
    use transecs::Registry;
    fn name<const N: usize, const MAYBE: bool>(registry: Registry) -> Registry {
        registry.component::<Status<N, MAYBE>>(&format!("status {N}"))
    }
    for_each_status!(name, false).iter().fold(Registry::new().component::<Unit>("unit"), |all, name| name(all))
}

/// All that a battle keeps outside its world. A clone goes on in the same way.
#[derive(Clone)]
pub struct Battle<const MAYBE: bool> {
    pub units: Vec<Entity>,
    random: Random,
    running: VecDeque<(Entity, usize)>,
}

impl<const MAYBE: bool> Battle<MAYBE> {
    pub fn new(world: &mut World) -> Self {
        let units = world.spawn_batch([Unit; UNITS]).collect();
        Battle { units, random: Random(7), running: VecDeque::new() }
    }

    /// Four units gain a status for a hundred frames, and one in two frames dies and is replaced.
    pub fn frame(&mut self, world: &mut World) {
        let toggles = for_each_status!(toggle, MAYBE);
        for _ in 0..4 {
            let (unit, status) = (self.random.one_of(&self.units), self.random.below(toggles.len()));
            toggles[status](world, unit, true);
            self.running.push_back((unit, status));
        }
        for (unit, status) in self.running.drain(..self.running.len().saturating_sub(400)) {
            toggles[status](world, unit, false);
        }
        if let Some(unit) = self.units.get_mut(self.random.below(2 * UNITS)) {
            world.despawn(*unit).unwrap();
            *unit = world.spawn(Unit);
        }
    }
}
