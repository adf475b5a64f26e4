//! What each entity of the colony is born with.

use super::rules::*;
use crate::workloads::V3;
use std::ops::Range;

/// The slots of the roster.
pub(super) const STORES: Range<usize> = 0..1000;
pub(super) const PLANTS: Range<usize> = STORES.end..STORES.end + 15_000;
pub(super) const ANIMALS: Range<usize> = PLANTS.end..PLANTS.end + 4000;
pub(super) const COLONISTS: Range<usize> = ANIMALS.end..ANIMALS.end + 10_000;
pub const SLOTS: usize = COLONISTS.end;

/// The most traits that an entity can have.
pub const TRAITS: usize = 7;

/// What the trait `Ck` holds.
#[inline(always)]
pub fn trait_value(k: usize) -> f32 {
    1.25 + k as f32 / 4.0
}

pub struct Birth<E> {
    pub at: V3,
    /// Bit `k` is set if it has the trait `Ck`.
    pub traits: usize,
    pub body: Body<E>,
}

/// Each field is a component. Animals and colonists also have a velocity, of zero at first.
pub enum Body<E> {
    Store(Life),
    Plant(Life, Growth),
    Animal(Life, Stamina, Errand<E>),
    Colonist(Life, Stamina, Errand<E>, Bond<E>),
    Tool { parent: E },
    Goods { parent: E, freshness: Freshness },
}

/// It has each of the first `traits` traits with a chance of one in three, so some kinds are common and many are rare.
fn birth<E>(body: Body<E>, traits: usize, dice: &mut Dice) -> Birth<E> {
    let at = V3 { x: dice.below(1024) as f32, y: dice.below(1024) as f32, z: 0.0 };
    Birth { at, traits: (0..traits).map(|k| usize::from(dice.below(3) == 0) << k).sum(), body }
}

/// Whoever is next to live in `slot`. The roster is complete up to that slot, at least.
pub(super) fn resident<E: Copy>(slot: usize, roster: &[E], dice: &mut Dice) -> Birth<E> {
    let life = Life { slot: slot as u32, left: dice.countdown(LIFETIME) };
    if STORES.contains(&slot) {
        return birth(Body::Store(life), 4, dice);
    }
    if PLANTS.contains(&slot) {
        return birth(Body::Plant(life, Growth(dice.below(RIPENING as usize) as f32)), 6, dice);
    }
    let stamina = Stamina { left: dice.below(DAY as usize) as f32, dice: dice.fork() };
    if ANIMALS.contains(&slot) {
        return birth(Body::Animal(life, stamina, Errand::new(Task::Graze, roster, dice.fork())), 5, dice);
    }
    let (errand, bond) = (Errand::new(Task::Harvest, roster, dice.fork()), Bond::new(roster, dice.fork()));
    birth(Body::Colonist(life, stamina, errand, bond), TRAITS, dice)
}

pub(super) fn tool<E>(parent: E, dice: &mut Dice) -> Birth<E> {
    birth(Body::Tool { parent }, 3, dice)
}

pub(super) fn goods<E>(parent: E, mut dice: Dice) -> Birth<E> {
    let freshness = Freshness(dice.below(SHELF_LIFE) as f32);
    birth(Body::Goods { parent, freshness }, 5, &mut dice)
}
