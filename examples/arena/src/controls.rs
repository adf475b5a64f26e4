//! The keyboard, the mouse and the time.

use crate::{draw::camera, parts::*, sets::Frame};
use macroquad::prelude::{KeyCode::*, *};
use transecs::prelude::*;

/// macroquad may be called only on the thread that opened the window.
pub fn add_to(frame: &mut Schedule) {
    frame.add((held, pressed, time).on_calling_thread().in_set(Frame::Read));
}

fn held(mut input: ResMut<Input>) {
    let either = |a, b| f32::from(is_key_down(a) || is_key_down(b));
    *input = Input {
        thrust: vec2(either(D, Right) - either(A, Left), either(S, Down) - either(W, Up)),
        aim: camera().screen_to_world(mouse_position().into()),
        fire: is_key_down(Space) || is_mouse_button_down(MouseButton::Left),
        rewind: is_key_down(R),
    };
}

fn pressed(mut agenda: ResMut<Agenda>, mut paused: ResMut<Paused>) {
    paused.0 ^= is_key_pressed(P);
    for (key, action) in [(F5, Action::Save), (F9, Action::Load), (Enter, Action::Restart)] {
        if is_key_pressed(key) {
            agenda.0.push(action);
        }
    }
}

fn time(mut elapsed: ResMut<Elapsed>) {
    elapsed.0 = get_frame_time();
}
