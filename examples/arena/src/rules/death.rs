//! What dies, and what it leaves: a bounty and sparks.

use crate::{parts::*, sets::Step};
use transecs::{Result, prelude::*};

pub fn add_to(schedule: &mut Schedule) {
    schedule.add((reap, expire).in_set(Step::Reap));
}

/// However a thing dies, even along with its parent, these hooks see it. A rewind or a load fires none.
pub fn hook(world: &mut World) {
    world.on_remove::<Enemy>(|world, enemy| collect_bounty(world, enemy).expect("a round has a score and dice"));
    world.on_remove::<Ship>(|world, ship| explode(world, ship, 0.5, 400).expect("a round has dice"));
}

fn collect_bounty(world: &mut World, entity: Entity) -> Result<()> {
    let enemy = *world.get::<Enemy>(entity)?;
    world.resource_mut::<Round>()?.score += u64::from(enemy.bounty);
    let hue = if world.has::<Burning>(entity) { 0.07 } else { enemy.hue };
    // The inspector can give an enemy any radius.
    explode(world, entity, hue, ((enemy.radius * enemy.radius / 2.0) as usize).min(5000))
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
