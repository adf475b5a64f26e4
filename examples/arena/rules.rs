//! The simulation: the opening position, the hooks and the systems.
//!
//! It knows of no window and no clock, so the same inputs always play the same round.

use crate::parts::*;
use glam::{IVec2, Vec2, vec2};
use std::{collections::HashSet, f32::consts::TAU};
use transecs::{Result, prelude::*};

const DRONES_PER_HIVE: usize = 1200;
const PLATES_PER_HIVE: usize = 9;
/// Keeps the ship in sight, clear of the panels.
const MARGIN: Vec2 = Vec2::new(20.0, 66.0);
const FRESH_FIRE: Burning = Burning(60);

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

pub fn opening() -> Result<World> {
    let mut world = World::new();
    world.insert_resource(Round::default());
    world.insert_resource(Dice::default());

    // However a thing dies, even along with its parent, these hooks see it. A rewind or a load fires none.
    world.on_remove::<Enemy>(|world, enemy| collect_bounty(world, enemy).expect("a round has a score and dice"));
    world.on_remove::<Ship>(|world, ship| explode(world, ship, 0.5, 400).expect("a round has dice"));

    let ship = world.spawn((Ship { facing: Vec2::X }, Position(Vec2::ZERO), Velocity(Vec2::ZERO), Health(SHIP_HEALTH)));
    for pivot in ring(&mut world, ship, 2, 34.0, 0.05, ())? {
        ring(&mut world, pivot, 2, 11.0, -0.2, Weapon)?;
    }
    for (x, y, hue) in [(-420.0, -110.0, 0.76), (-290.0, 190.0, 0.44), (300.0, -150.0, 0.9), (440.0, 140.0, 0.6)] {
        let enemy = Enemy { radius: 20.0, bounty: 1000, hue };
        let hive = world.spawn((Hive, enemy, Position(vec2(x, y)), Velocity(Vec2::ZERO), Health(HIVE_HEALTH)));
        let plate = (Enemy { radius: 9.0, bounty: 50, hue }, Health(6.0));
        ring(&mut world, hive, PLATES_PER_HIVE, 38.0, 0.02, plate)?;
        for _ in 0..DRONES_PER_HIVE {
            let dice = world.resource_mut::<Dice>()?;
            let lane = dice.between(50.0, 160.0);
            let at = vec2(x, y) + dice.direction() * lane;
            world.spawn_child(hive, drone(at, lane, hue))?;
        }
    }
    world.run(orbit)?;
    Ok(world)
}

/// Spawns children that circle `parent`, evenly spaced.
fn ring(
    world: &mut World,
    parent: Entity,
    count: usize,
    radius: f32,
    spin: f32,
    parts: impl Bundle + Clone,
) -> Result<Vec<Entity>> {
    let orbits = (0..count).map(|place| Orbit { radius, angle: TAU * place as f32 / count as f32, spin });
    orbits.map(|orbit| world.spawn_child(parent, (orbit, Position(Vec2::ZERO), parts.clone()))).collect()
}

fn drone(at: Vec2, lane: f32, hue: f32) -> impl Bundle {
    (Drone { lane }, Enemy { radius: 2.0, bounty: 1, hue }, Position(at), Velocity(Vec2::ZERO), Health(1.0))
}

fn collect_bounty(world: &mut World, entity: Entity) -> Result<()> {
    let enemy = *world.get::<Enemy>(entity)?;
    world.resource_mut::<Round>()?.score += u64::from(enemy.bounty);
    let hue = if world.has::<Burning>(entity) { 0.07 } else { enemy.hue };
    explode(world, entity, hue, (enemy.radius * enemy.radius / 2.0) as usize)
}

fn explode(world: &mut World, entity: Entity, hue: f32, sparks: usize) -> Result<()> {
    let Ok(&at) = world.get::<Position>(entity) else { return Ok(()) };
    for _ in 0..sparks {
        let dice = world.resource_mut::<Dice>()?;
        let velocity = Velocity(dice.direction() * dice.between(0.2, 1.0 + (sparks as f32).ln()));
        let lifetime = Lifetime(dice.between(15.0, 50.0) as u32);
        world.spawn((Spark { hue }, at, velocity, lifetime));
    }
    Ok(())
}

/// One step. Systems that do not conflict run in parallel, with the outcome of running them in this order.
pub fn schedule() -> Schedule {
    let mut schedule = Schedule::new();
    schedule.add((tick, pilot, stalk, breed, swarm, fly, orbit));
    schedule.add((strike, sting, spread_fire.run_if(every::<6>), burn, reap, expire));
    schedule
}

fn tick(mut round: ResMut<Round>) {
    round.steps += 1;
}

fn every<const STEPS: u64>(round: Res<Round>) -> bool {
    round.steps.is_multiple_of(STEPS)
}

fn pilot(
    ships: View<(&mut Ship, &mut Position, &mut Velocity)>,
    input: Res<Input>,
    round: Res<Round>,
    commands: &mut Commands,
) {
    for (ship, at, velocity) in ships {
        at.0 = at.0.clamp(MARGIN - REACH, REACH - MARGIN);
        velocity.0 = velocity.0.lerp(input.thrust.clamp_length_max(1.0) * 4.5, 0.12);
        ship.facing = (input.aim - at.0).try_normalize().unwrap_or(ship.facing);
        if input.fire && round.steps.is_multiple_of(5) {
            for spread in [-0.07, 0.0, 0.07] {
                commands.spawn((
                    Weapon,
                    *at,
                    Velocity(Vec2::from_angle(spread).rotate(ship.facing) * 9.0),
                    Lifetime(40),
                ));
            }
        }
    }
}

/// Hives creep towards the ship.
fn stalk(hives: View<(&Position, &mut Velocity), With<Hive>>, ships: View<&Position, With<Ship>>) {
    for (at, velocity) in hives {
        velocity.0 = ships.single().map_or(Vec2::ZERO, |ship| (ship.0 - at.0).normalize_or_zero() * 0.15);
    }
}

/// Hives replace the drones that they have lost. A `Spawner` gives the new id at once, so that it can be linked.
fn breed(
    hives: View<(Entity, &Position, &Enemy, Option<Sources<ChildOf>>), With<Hive>>,
    mut dice: ResMut<Dice>,
    mut spawner: Spawner,
) {
    for (hive, at, enemy, children) in hives {
        if children.map_or(0, Iterator::count) < DRONES_PER_HIVE {
            spawner.spawn_child(hive, drone(at.0 + dice.direction() * 48.0, dice.between(50.0, 160.0), enemy.hue));
        }
    }
}

/// Drones circle their hive, and go for the ship if it comes near.
fn swarm(
    drones: View<(&Drone, &Position, &mut Velocity, FirstTarget<ChildOf>)>,
    hives: View<&Position, With<Hive>>,
    ships: View<&Position, With<Ship>>,
    round: Res<Round>,
) {
    let ship = ships.single().ok();
    for (drone, at, velocity, hive) in drones {
        let Ok(home) = hives.get(hive) else { continue };
        let outwards = at.0 - home.0;
        // Each lane is an oval, turned a little from the one inside it, which bunches the drones into spiral arms.
        let twist = drone.lane * 0.045 - round.steps as f32 * 0.004;
        let lane = drone.lane * (1.0 + 0.17 * (2.0 * (outwards.to_angle() + twist)).cos());
        let out = outwards.normalize_or_zero();
        let wish = match ship {
            Some(ship) if ship.0.distance(at.0) < drone.lane * 1.1 => (ship.0 - at.0).normalize_or_zero() * 3.4,
            _ => (out.perp() * 1.3 + out * (lane - outwards.length()) * 0.15).clamp_length_max(2.5),
        };
        velocity.0 = velocity.0.lerp(wish, 0.15);
    }
}

fn fly(movers: View<(&mut Position, &Velocity)>) {
    for (at, velocity) in movers {
        at.0 += velocity.0;
    }
}

/// `cascade` visits parents first, so a blade follows its pivot, which has followed the ship.
fn orbit(mut bodies: View<(&mut Position, Option<&mut Orbit>), Or<(With<Orbit>, With<Sources<ChildOf>>)>>) {
    bodies.cascade::<ChildOf>(|parent, (at, orbit)| {
        if let (Some((centre, _)), Some(orbit)) = (parent, orbit) {
            orbit.angle = (orbit.angle + orbit.spin) % TAU;
            at.0 = centre.0 + Vec2::from_angle(orbit.angle) * orbit.radius;
        }
    });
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

/// A hive takes its children with it. Those of them that also died by themselves are skipped, which is no error.
fn reap(mortals: View<(Entity, &Health)>, commands: &mut Commands) {
    for (entity, _) in mortals.iter().filter(|(_, health)| health.0 <= 0.0) {
        commands.despawn(entity);
    }
}

fn expire(fleeting: View<(Entity, &mut Lifetime)>, commands: &mut Commands) {
    for (entity, lifetime) in fleeting {
        match lifetime.0 {
            0 => commands.despawn(entity),
            _ => lifetime.0 -= 1,
        }
    }
}
