//! Shots, blades and stings.

use crate::{parts::*, sets::Step};
use transecs::prelude::*;

pub fn add_to(schedule: &mut Schedule) {
    schedule.add((strike, sting).in_set(Step::Fight));
}

/// A shot goes through drones, and ends at a plate or a hive. A blade has no `Lifetime`, so nothing ends it.
fn strike(
    weapons: View<(&Position, Option<&mut Lifetime>), With<Weapon>>,
    mut enemies: View<(Entity, &Position, &Enemy, &mut Health, Has<Drone>)>,
    commands: &mut Commands,
) {
    for (weapon, mut lifetime) in weapons {
        for (entity, at, enemy, health, is_drone) in &mut enemies {
            if at.0.distance(weapon.0) < enemy.radius + 3.0 {
                health.0 -= 0.5;
                commands.insert(entity, FRESH_FIRE);
                if !is_drone && let Some(lifetime) = &mut lifetime {
                    lifetime.0 = 0;
                }
            }
        }
    }
}

/// A drone that reaches the ship stings it, and dies. Both views write `Health`, but `Without` keeps them apart.
fn sting(
    ships: View<(&Position, &mut Health), With<Ship>>,
    mut enemies: View<(&Position, &Enemy, &mut Health), Without<Ship>>,
) {
    for (ship, hull) in ships {
        for (_, _, health) in enemies.iter_mut().filter(|(at, enemy, _)| at.0.distance(ship.0) < enemy.radius + 9.0) {
            hull.0 -= 0.25;
            health.0 -= 1.0;
        }
    }
}
