//! Flying and orbiting.

use crate::{parts::*, sets::Step};
use glam::Vec2;
use std::f32::consts::TAU;
use transecs::{Result, prelude::*};

pub fn add_to(schedule: &mut Schedule) {
    schedule.add((fly, orbit).in_order().in_set(Step::Move));
}

/// Puts whatever has an `Orbit` where it belongs, before the first step.
pub fn place_orbiters(world: &mut World) -> Result<()> {
    world.run(orbit)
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
