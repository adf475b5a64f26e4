//! One frame of the game.
//!
//! The first systems react to what the frame before has left, so there is something unread in most checkpoints.

use crate::parts::*;
use transecs::{Ref, Removed, Result, prelude::*};

const MAX_SHIELDS: usize = 2;

pub fn schedule() -> Schedule {
    let mut schedule = Schedule::new();
    schedule.add((power_shields, stun, grow_shields, take_hits)).flush().add((launch, steer, fly, recover, sink));
    schedule
}

/// A global observer is part of the program, and no rewind or load touches it.
pub fn observe(world: &mut World) {
    world.observe::<Damage>(|world, on| {
        if let Ok(mut hull) = world.get_mut::<Hull>(on.entity()) {
            hull.0 -= on.event().0;
        }
    });
}

/// Gives each shield one observer. No save holds those, but in a loaded world every shield counts as added.
fn power_shields(shields: View<Entity, Added<Shield>>, commands: &mut Commands) {
    for shield in shields {
        commands.try_queue(move |world| {
            world.observe_entity(shield, |world, on| weaken(world, on).expect("only shields have this observer"))?;
            Ok(())
        });
    }
}

/// The observer captures nothing: its count is in a component, which rewinds.
fn weaken(world: &mut World, on: &mut On<Damage>) -> Result<()> {
    on.event_mut().0 /= 2;
    world.resource_mut::<Tally>()?.weakened += 1;
    let mut shield = world.get_mut::<Shield>(on.entity())?;
    shield.0 -= 1;
    if shield.0 == 0 { world.despawn(on.entity()) } else { Ok(()) }
}

/// Damage stuns. A hull that is new, or newly loaded, has not been damaged.
fn stun(ships: View<(Entity, Ref<Hull>), Changed<Hull>>, mut tally: ResMut<Tally>, commands: &mut Commands) {
    for (ship, _) in ships.iter().filter(|(_, hull)| !hull.is_added()) {
        commands.insert(ship, Stunned(2));
        tally.stuns += 1;
    }
}

/// A ship that comes to grows a shield. One that sank while it was stunned is listed too.
fn grow_shields(
    mut recovered: Removed<Stunned>,
    ships: View<Option<Sources<ChildOf>>, With<Ship>>,
    mut tally: ResMut<Tally>,
    commands: &mut Commands,
) {
    for ship in recovered.read() {
        if ships.get(ship).is_ok_and(|shields| shields.map_or(0, Iterator::count) < MAX_SHIELDS) {
            commands.spawn_child(ship, Shield(3));
            tally.shields += 1;
        }
    }
}

/// A blow lands on the oldest shield, if there is one.
fn take_hits(mut hits: MessageReader<Hit>, mut tally: ResMut<Tally>, commands: &mut Commands) {
    for &Hit(ship) in hits.read() {
        tally.hits += 1;
        commands.try_queue(move |world| {
            if world.contains(ship) {
                world.bubble::<ChildOf, _>(world.children(ship).next().unwrap_or(ship), Damage(4))?;
            }
            Ok(())
        });
    }
}

/// Each player without a ship gets one: at the start, after a wreck, and on joining.
fn launch(ships: View<&Ship>, inputs: Res<Inputs>, mut spawner: Spawner) {
    for player in (0..inputs.0.len() as u8).filter(|&player| ships.iter().all(|ship| ship.player != player)) {
        let ship = spawner.spawn((Ship { player }, Position(i32::from(player) * 17 % RING), Hull(20)));
        spawner.spawn_child(ship, Shield(3));
    }
}

fn steer(ships: View<(&Ship, &mut Position), Without<Stunned>>, inputs: Res<Inputs>, commands: &mut Commands) {
    for (&Ship { player }, mut at) in ships {
        let Input { step, fire } = inputs.0[usize::from(player)];
        at.set_if_neq(Position((at.0 + i32::from(step)).rem_euclid(RING)));
        if fire {
            commands.spawn((Shot { player, speed: if step < 0 { -2 } else { 2 }, range: 12 }, *at));
        }
    }
}

fn fly(
    shots: View<(Entity, &mut Shot, &mut Position), Without<Ship>>,
    ships: View<(Entity, &Ship, &Position)>,
    mut hits: MessageWriter<Hit>,
    commands: &mut Commands,
) {
    for (entity, shot, mut at) in shots {
        at.0 = (at.0 + shot.speed).rem_euclid(RING);
        shot.range -= 1;
        if let Some((ship, ..)) = ships.iter().find(|(_, ship, there)| ship.player != shot.player && **there == *at) {
            hits.send(Hit(ship));
            shot.range = 0;
        }
        if shot.range == 0 {
            commands.despawn(entity);
        }
    }
}

fn recover(ships: View<(Entity, &mut Stunned)>, commands: &mut Commands) {
    for (ship, stunned) in ships {
        match stunned.0 {
            0 => commands.remove::<Stunned>(ship),
            _ => stunned.0 -= 1,
        }
    }
}

/// A ship takes its shields, and their observers, with it.
fn sink(ships: View<(Entity, &Hull)>, mut tally: ResMut<Tally>, commands: &mut Commands) {
    for (ship, _) in ships.iter().filter(|(_, hull)| hull.0 <= 0) {
        commands.despawn(ship);
        tally.wrecks += 1;
    }
}
