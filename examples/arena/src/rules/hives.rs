//! The hives and their drones.

use crate::{parts::*, sets::Step};
use glam::{Vec2, vec2};
use transecs::{Disabled, Result, SystemParam, prelude::*};

const DRONES_PER_HIVE: usize = 1200;

pub fn add_to(schedule: &mut Schedule) {
    schedule.add((stalk, breed, swarm).in_set(Step::Steer));
}

pub fn settle(world: &mut World) -> Result<()> {
    let templates = *world.resource::<Templates>()?;
    let drone = *world.get::<Enemy>(templates.drone)?;
    for (x, y, hue) in [(-420.0, -110.0, 0.76), (-290.0, 190.0, 0.44), (300.0, -150.0, 0.9), (440.0, 140.0, 0.6)] {
        let hive = world.instantiate(templates.hive, Position(vec2(x, y)))?;
        // An override would reach only the hive, and not its plates.
        for part in Vec::from_iter(world.descendants(hive).chain([hive])) {
            if let Ok(enemy) = world.get_mut::<Enemy>(part) {
                enemy.hue = hue;
            }
        }
        for _ in 0..DRONES_PER_HIVE {
            let dice = world.resource_mut::<Dice>()?;
            let lane = dice.between(50.0, 160.0);
            let at = Position(vec2(x, y) + dice.direction() * lane);
            let child = world.instantiate(templates.drone, (at, Drone { lane }, Enemy { hue, ..drone }))?;
            world.relate(child, ChildOf, hive)?;
        }
    }
    Ok(())
}

/// Where the ship is, for the systems that hunt it.
#[derive(SystemParam)]
struct Prey<'a>(View<'a, &'static Position, With<Ship>>);

impl Prey<'_> {
    fn position(&self) -> Option<Vec2> {
        self.0.single().ok().map(|at| at.0)
    }
}

/// Hives creep towards the ship.
fn stalk(hives: View<(&Position, &mut Velocity), With<Hive>>, prey: Prey) {
    for (at, velocity) in hives {
        velocity.0 = prey.position().map_or(Vec2::ZERO, |ship| (ship - at.0).normalize_or_zero() * 0.15);
    }
}

/// Hives replace the drones that they have lost. A `Spawner` gives the new id at once, so that it can be linked.
fn breed(
    hives: View<(Entity, &Position, &Enemy, Option<Sources<ChildOf>>), With<Hive>>,
    disabled: View<&Enemy, With<Disabled>>,
    templates: Res<Templates>,
    mut dice: ResMut<Dice>,
    mut spawner: Spawner,
) -> Result<()> {
    let drone = *disabled.get(templates.drone)?;
    for (hive, at, &Enemy { hue, .. }, children) in hives {
        if children.map_or(0, Iterator::count) < DRONES_PER_HIVE {
            let at = Position(at.0 + dice.direction() * 48.0);
            let lane = dice.between(50.0, 160.0);
            let child = spawner.instantiate(templates.drone, (at, Drone { lane }, Enemy { hue, ..drone }));
            spawner.relate(child, ChildOf, hive);
        }
    }
    Ok(())
}

/// Drones circle their hive, and go for the ship if it comes near.
fn swarm(
    drones: View<(&Drone, &Position, &mut Velocity, FirstTarget<ChildOf>)>,
    hives: View<&Position, With<Hive>>,
    prey: Prey,
    round: Res<Round>,
) {
    let ship = prey.position();
    for (drone, at, velocity, hive) in drones {
        let Ok(home) = hives.get(hive) else { continue };
        let outwards = at.0 - home.0;
        // Each lane is an oval, turned a little from the one inside it, which bunches the drones into spiral arms.
        let twist = drone.lane * 0.045 - round.steps as f32 * 0.004;
        let lane = drone.lane * (1.0 + 0.17 * (2.0 * (outwards.to_angle() + twist)).cos());
        let out = outwards.normalize_or_zero();
        let wish = match ship {
            Some(ship) if ship.distance(at.0) < drone.lane * 1.1 => (ship - at.0).normalize_or_zero() * 3.4,
            _ => (out.perp() * 1.3 + out * (lane - outwards.length()) * 0.15).clamp_length_max(2.5),
        };
        velocity.0 = velocity.0.lerp(wish, 0.15);
    }
}
