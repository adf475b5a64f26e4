//! The fixed timestep, and the pause.

use crate::{parts::*, sets::Frame};
use transecs::prelude::*;

/// The seconds in one step of the simulation.
pub const STEP: f32 = 1.0 / 60.0;

pub fn add_to(frame: &mut Schedule) {
    frame.add(count_steps.in_set(Frame::Clock)).run_set_if(Frame::Clock, |paused: Res<Paused>| !paused.0);
}

/// The step is fixed, whatever the display's rate. After a stall the game drops time, and does not race.
fn count_steps(elapsed: Res<Elapsed>, input: Res<Input>, mut owed: Local<f32>, mut agenda: ResMut<Agenda>) {
    *owed += elapsed.0.min(4.0 * STEP);
    while *owed >= STEP {
        *owed -= STEP;
        agenda.0.push(if input.rewind { Action::Rewind } else { Action::Play });
    }
}
