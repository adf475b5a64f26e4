//! The ship, and its gun.

use crate::{parts::*, sets::Step};
use glam::Vec2;
use transecs::{Result, prelude::*};

/// Keeps the ship in sight, clear of the panels.
const MARGIN: Vec2 = Vec2::new(20.0, 66.0);

pub fn add_to(schedule: &mut Schedule) {
    schedule.add(pilot.in_set(Step::Steer));
}

pub fn launch(world: &mut World) -> Result<()> {
    let template = world.resource::<Templates>()?.ship;
    world.instantiate(template, ()).map(drop)
}

fn pilot(
    ships: View<(&mut Ship, &mut Position, &mut Velocity)>,
    input: Res<Input>,
    round: Res<Round>,
    templates: Res<Templates>,
    mut spawner: Spawner,
) {
    for (ship, at, velocity) in ships {
        at.0 = at.0.clamp(MARGIN - REACH, REACH - MARGIN);
        velocity.0 = velocity.0.lerp(input.thrust.clamp_length_max(1.0) * 4.5, 0.12);
        ship.facing = (input.aim - at.0).try_normalize().unwrap_or(ship.facing);
        if input.fire && round.steps.is_multiple_of(5) {
            for spread in [-0.07, 0.0, 0.07] {
                let velocity = Velocity(Vec2::from_angle(spread).rotate(ship.facing) * 9.0);
                spawner.instantiate(templates.shot, (*at, velocity));
            }
        }
    }
}
