//! What each loop of the colony does to one entity. `E` is the engine's handle, and a `knack` is the value of a trait.

use super::Change;
use super::births::{COLONISTS, PLANTS, STORES};
use crate::workloads::{V3, shooter};
use std::ops::Range;

// The longest that each thing lasts, in ticks. Most are drawn evenly from below that.
pub(super) const LIFETIME: usize = 3000;
pub(super) const SHELF_LIFE: usize = 1500;
pub(super) const SICKNESS: usize = 300;
pub(super) const RIPENING: f32 = 200.0;
pub(super) const DAY: f32 = 200.0;
const NIGHT: usize = 200;
const ERRAND: usize = 240;
const FRIENDSHIP: usize = 1200;
/// A colonist falls sick once its friends have been for so many ticks.
const RESISTANCE: i32 = 200;

/// Random numbers that belong to one entity.
#[derive(Clone, Copy)]
pub struct Dice(u32);

impl Dice {
    pub(super) fn new(seed: u32) -> Dice {
        Dice(Dice(seed).roll())
    }

    fn roll(&mut self) -> u32 {
        self.0 = self.0.wrapping_add(0x9e37_79b9);
        let mixed = u64::from(self.0).wrapping_mul(0xd134_2543_de82_ef95);
        ((mixed ^ mixed >> 29).wrapping_mul(0xd134_2543_de82_ef95) >> 32) as u32
    }

    pub(super) fn fork(&mut self) -> Dice {
        Dice(self.roll())
    }

    pub(super) fn below(&mut self, n: usize) -> usize {
        ((u64::from(self.roll()) * n as u64) >> 32) as usize
    }

    pub(super) fn countdown(&mut self, longest: usize) -> Countdown {
        Countdown(1 + self.below(longest) as i32)
    }

    /// Whoever is in one of `slots`. While the colony is being founded, the newest stands in for those yet to come.
    fn pick<E: Copy>(&mut self, roster: &[E], slots: Range<usize>) -> E {
        roster[(slots.start + self.below(slots.len())).min(roster.len() - 1)]
    }
}

/// Ticks to go.
#[derive(Clone, Copy)]
pub struct Countdown(i32);

impl Countdown {
    #[inline(always)]
    fn runs_out(&mut self, ticks: i32) -> bool {
        self.0 -= ticks;
        self.0 <= 0
    }
}

#[derive(Clone, Copy)]
pub struct Life {
    pub slot: u32,
    pub(super) left: Countdown,
}

#[derive(Clone, Copy)]
pub struct Growth(pub(super) f32);

#[derive(Clone, Copy)]
pub struct Freshness(pub(super) f32);

#[derive(Clone, Copy)]
pub struct Stamina {
    pub(super) left: f32,
    pub(super) dice: Dice,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Task {
    Graze,
    Harvest,
    Deliver,
}

#[derive(Clone, Copy)]
pub struct Errand<E> {
    pub target: E,
    task: Task,
    left: Countdown,
    dice: Dice,
}

impl<E: Copy> Errand<E> {
    pub(super) fn new(task: Task, roster: &[E], mut dice: Dice) -> Self {
        let target = dice.pick(roster, if task == Task::Deliver { STORES } else { PLANTS });
        Errand { target, task, left: dice.countdown(ERRAND), dice }
    }
}

#[derive(Clone, Copy)]
pub struct Bond<E> {
    pub friend: E,
    exposure: i32,
    left: Countdown,
    dice: Dice,
}

impl<E: Copy> Bond<E> {
    pub(super) fn new(roster: &[E], mut dice: Dice) -> Self {
        Bond { friend: dice.pick(roster, COLONISTS), exposure: 0, left: dice.countdown(FRIENDSHIP), dice }
    }
}

pub(super) enum Order<E> {
    Change(Change<E>),
    Gather { colonist: E, dice: Dice },
    Bury { slot: usize },
}

/// What the loops of a frame share.
pub struct Turn<E> {
    pub(super) ticks: i32,
    pub(super) roster: Vec<E>,
    /// Those that despawn come from the last loops, so no order names the dead.
    pub(super) orders: Vec<Order<E>>,
}

impl<E: Copy> Turn<E> {
    #[cold]
    fn order(&mut self, change: Change<E>) {
        self.orders.push(Order::Change(change));
    }

    #[inline(always)]
    pub fn grow(&mut self, plant: E, growth: &mut Growth, knack: Option<f32>) {
        growth.0 += self.ticks as f32 * knack.unwrap_or(1.0);
        if growth.0 >= RIPENING {
            growth.0 = 0.0;
            self.order(Change::Ripen(plant));
        }
    }

    #[inline(always)]
    pub fn tire(&mut self, creature: E, stamina: &mut Stamina, knack: Option<f32>) {
        stamina.left -= self.ticks as f32 * knack.unwrap_or(1.0);
        if stamina.left <= 0.0 {
            stamina.left = DAY;
            self.order(Change::Doze(creature, stamina.dice.countdown(NIGHT)));
        }
    }

    #[inline(always)]
    pub fn sleep(&mut self, creature: E, sleep: &mut Countdown) {
        if sleep.runs_out(self.ticks) {
            self.order(Change::Wake(creature));
        }
    }

    /// `sickness` is that of the friend, if it is alive and sick.
    #[inline(always)]
    pub fn mingle(&mut self, colonist: E, bond: &mut Bond<E>, sickness: Option<Countdown>) {
        if let Some(sickness) = sickness {
            bond.exposure += self.ticks.min(sickness.0);
            if bond.exposure >= RESISTANCE {
                bond.exposure = 0;
                self.order(Change::Infect(colonist, bond.dice.countdown(SICKNESS)));
            }
        }
        if bond.left.runs_out(self.ticks) {
            *bond = Bond { exposure: bond.exposure, ..Bond::new(&self.roster, bond.dice) };
        }
    }

    #[inline(always)]
    pub fn ail(&mut self, colonist: E, life: &mut Life, sickness: &mut Countdown) {
        life.left.0 -= self.ticks;
        if sickness.runs_out(self.ticks) {
            self.order(Change::Cure(colonist));
        }
    }

    /// `is_ripe` looks the target up, and gives `None` if it is dead.
    #[inline(always)]
    pub fn work(&mut self, creature: E, errand: &mut Errand<E>, is_ripe: impl FnOnce(E) -> Option<bool>) {
        if errand.left.runs_out(self.ticks) {
            self.finish(creature, errand, is_ripe(errand.target));
        }
    }

    #[cold]
    fn finish(&mut self, creature: E, errand: &mut Errand<E>, is_ripe: Option<bool>) {
        let next = match (errand.task, is_ripe) {
            (Task::Graze, Some(true)) => {
                self.order(Change::Pick(errand.target));
                Task::Graze
            }
            (Task::Harvest, Some(true)) => {
                self.order(Change::Pick(errand.target));
                self.orders.push(Order::Gather { colonist: creature, dice: errand.dice.fork() });
                // A colonist fills its arms before it goes.
                if errand.dice.below(2) == 0 { Task::Deliver } else { Task::Harvest }
            }
            (Task::Deliver, Some(_)) => {
                self.order(Change::Deliver { colonist: creature, store: errand.target });
                Task::Harvest
            }
            (failed, _) => failed,
        };
        *errand = Errand::new(next, &self.roster, errand.dice);
    }

    #[inline(always)]
    pub fn spoil(&mut self, goods: E, freshness: &mut Freshness, knack: Option<f32>) {
        freshness.0 -= self.ticks as f32 * knack.unwrap_or(1.0);
        if freshness.0 <= 0.0 {
            self.order(Change::Despawn(goods));
        }
    }

    #[inline(always)]
    pub fn age(&mut self, life: &mut Life) {
        if life.left.runs_out(self.ticks) {
            self.orders.push(Order::Bury { slot: life.slot as usize });
        }
    }
}

/// `target` is the place of the errand's target, if that is alive. Nobody moves faster in a frame of many ticks.
#[inline(always)]
pub fn steer(velocity: &mut V3, at: V3, target: Option<V3>, knack: Option<f32>) {
    let Some(target) = target else { return *velocity = V3::default() };
    let (x, y) = (target.x - at.x, target.y - at.y);
    let pace = knack.unwrap_or(1.0) / (x * x + y * y + 1.0).sqrt();
    *velocity = V3 { x: x * pace, y: y * pace, z: 0.0 };
}

#[inline(always)]
pub fn walk(at: &mut V3, velocity: V3) {
    *at += velocity;
}

#[inline(always)]
pub fn carry(at: &mut V3, parent: V3) {
    *at = shooter::mount(parent);
}

/// 1 if the thing is in view.
#[inline(always)]
pub fn census(at: V3) -> u64 {
    shooter::in_view(at).into()
}
