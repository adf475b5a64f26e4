//! The keyboard, the mouse and the time. The inspector has first claim on the keyboard and the mouse.

use crate::{draw::camera, inspector::Inspector, parts::*, sets::Frame};
use macroquad::prelude::{KeyCode::*, *};
use transecs::{NonSend, Registry, Result, prelude::*};

/// macroquad may be called only on the thread that opened the window.
pub fn add_to(frame: &mut Schedule) {
    frame.add((held, pressed, time).on_calling_thread().in_set(Frame::Read));
    let registry = registry();
    frame.add((move |world: &mut World| inspect(world, &registry)).on_calling_thread().in_set(Frame::Inspect));
}

pub fn quits(inspector: &Inspector) -> bool {
    is_key_pressed(Escape) && !inspector.has_keyboard()
}

fn inspect(world: &mut World, registry: &Registry) -> Result<()> {
    let mut inspector = world.take_non_send::<Inspector>()?;
    inspector.run(world, registry);
    world.insert_non_send(inspector);
    Ok(())
}

fn held(mut input: ResMut<Input>, inspector: NonSend<Inspector>) {
    let down = |key| is_key_down(key) && !inspector.has_keyboard();
    let either = |a, b| f32::from(down(a) || down(b));
    let mouse = !inspector.has_mouse();
    *input = Input {
        thrust: vec2(either(D, Right) - either(A, Left), either(S, Down) - either(W, Up)),
        aim: if mouse { camera().screen_to_world(mouse_position().into()) } else { input.aim },
        fire: down(Space) || mouse && is_mouse_button_down(MouseButton::Left),
        rewind: down(R),
    };
}

fn pressed(mut agenda: ResMut<Agenda>, mut paused: ResMut<Paused>, inspector: NonSend<Inspector>) {
    if inspector.has_keyboard() {
        return;
    }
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
