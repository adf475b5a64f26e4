//! The simulation: the opening position, and a step that is built from one module for each rule.
//!
//! It knows of no window and no clock, so the same inputs always play the same round. No module names another's
//! systems.

mod combat;
mod death;
mod fire;
mod hives;
mod motion;
mod ship;

use crate::{Fallible, parts::*, sets::Step, templates};
use transecs::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Won,
    Lost,
}

/// `None` while the round is on.
pub fn outcome(world: &World) -> Option<Outcome> {
    match (world.iter::<&Ship>().next(), world.iter::<&Hive>().next()) {
        (None, _) => Some(Outcome::Lost),
        (_, None) => Some(Outcome::Won),
        _ => None,
    }
}

pub fn opening() -> Fallible<World> {
    let mut world = World::new();
    world.insert_resource(Round::default());
    world.insert_resource(Dice::default());
    death::hook(&mut world);
    templates::spawn(&mut world)?;
    ship::launch(&mut world)?;
    hives::settle(&mut world)?;
    motion::place_orbiters(&mut world)?;
    Ok(world)
}

/// One step. Systems that do not conflict run in parallel, with the outcome of running them one by one.
pub fn schedule() -> Schedule {
    let mut schedule = Schedule::new();
    schedule.order_sets([Step::Steer, Step::Move, Step::Fight, Step::Reap]);
    schedule.add((|mut round: ResMut<Round>| round.steps += 1).before_set(Step::Steer));
    for add_systems in [combat::add_to, death::add_to, fire::add_to, motion::add_to, ship::add_to, hives::add_to] {
        add_systems(&mut schedule);
    }
    schedule
}
