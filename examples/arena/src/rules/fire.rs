//! Fire, which hurts and spreads.

use crate::{parts::*, sets::Step};
use glam::IVec2;
use std::collections::HashSet;
use transecs::prelude::*;

pub fn add_to(schedule: &mut Schedule) {
    schedule.add((spread_fire.run_if(every::<6>), burn).after_set(Step::Fight).before_set(Step::Reap));
}

fn every<const STEPS: u64>(round: Res<Round>) -> bool {
    round.steps.is_multiple_of(STEPS)
}

/// Fire may jump to a drone in the same square of a fine grid.
fn spread_fire(
    fires: View<&Position, With<Burning>>,
    drones: View<(Entity, &Position), (With<Drone>, Without<Burning>)>,
    mut dice: ResMut<Dice>,
    commands: &mut Commands,
) {
    let square = |at: &Position| (at.0 / 12.0).floor().as_ivec2();
    let hot: HashSet<IVec2> = fires.iter().map(square).collect();
    for (drone, at) in drones {
        if hot.contains(&square(at)) && dice.between(0.0, 1.0) < 0.22 {
            commands.insert(drone, FRESH_FIRE);
        }
    }
}

fn burn(fires: View<(Entity, &mut Burning, &mut Health)>, commands: &mut Commands) {
    for (entity, fire, health) in fires {
        health.0 -= 0.025;
        match fire.0 {
            0 => commands.remove::<Burning>(entity),
            _ => fire.0 -= 1,
        }
    }
}
