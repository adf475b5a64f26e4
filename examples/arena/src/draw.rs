//! The systems that draw. They only read the world.

use crate::game::{Game, HISTORY};
use crate::rules::{self, Outcome};
use crate::{Fallible, parts::*, sets::Frame};
use macroquad::miniquad::{BlendFactor, BlendState, Equation};
use macroquad::{color::hsl_to_rgb, prelude::*};
use transecs::{NonSend, Result, prelude::*};

const NIGHT: Color = Color::new(0.02, 0.025, 0.06, 1.0);
const GRID: Color = Color::new(0.05, 0.065, 0.13, 1.0);
const ICE: Color = Color::new(0.55, 0.9, 1.0, 1.0);
const FIRE: Color = Color::new(1.0, 0.5, 0.12, 1.0);
const DIM: Color = Color::new(0.55, 0.62, 0.78, 1.0);
const CONTROLS: &str = "WASD or arrows: fly    Mouse: aim    Click or Space: fire    Hold R: rewind    P: pause    \
    F1: inspect    F5: save    F9: load    Enter: restart    Esc: quit";

const VERTEX: &str = "#version 100
attribute vec3 position; attribute vec2 texcoord; attribute vec4 color0;
uniform mat4 Model, Projection;
varying lowp vec2 uv; varying lowp vec4 colour;
void main() { gl_Position = Projection * Model * vec4(position, 1); uv = texcoord * 2.0 - 1.0; colour = color0 / 255.0; }";

const FRAGMENT: &str = "#version 100
varying lowp vec2 uv; varying lowp vec4 colour;
void main() { lowp float fade = max(1.0 - length(uv), 0.0); gl_FragColor = vec4(colour.rgb * colour.a * fade * fade, 0); }";

/// Turns each rectangle into a soft oval of light, which adds to what is behind it.
pub fn light_material() -> Fallible<Material> {
    let color_blend = Some(BlendState::new(Equation::Add, BlendFactor::One, BlendFactor::One));
    let pipeline_params = PipelineParams { color_blend, ..Default::default() };
    let params = MaterialParams { pipeline_params, ..Default::default() };
    Ok(load_material(ShaderSource::Glsl { vertex: VERTEX, fragment: FRAGMENT }, params)?)
}

/// Fits the arena into the window.
pub fn camera() -> Camera2D {
    let window = vec2(screen_width(), screen_height());
    Camera2D { zoom: (window / REACH).min_element() / window, ..Default::default() }
}

/// Each paints over the one before, so whatever moves one must not move it alone.
pub fn add_to(frame: &mut Schedule) {
    frame.add((backdrop, lights, solids, panels).in_order().on_calling_thread().in_set(Frame::Draw));
}

fn backdrop() {
    set_camera(&camera());
    clear_background(NIGHT);
    for line in (-16..=16).map(|line| line as f32 * 40.0) {
        draw_line(line, -REACH.y, line, REACH.y, 1.0, GRID);
        if line.abs() <= REACH.y {
            draw_line(-REACH.x, line, REACH.x, line, 1.0, GRID);
        }
    }
}

fn glow(at: Vec2, radius: f32, color: Color) {
    streak(at, Vec2::ZERO, radius, color);
}

fn streak(at: Vec2, trail: Vec2, radius: f32, color: Color) {
    let params = DrawRectangleParams { offset: Vec2::splat(0.5), rotation: trail.to_angle(), color };
    draw_rectangle_ex(at.x, at.y, 2.0 * radius + trail.length(), 2.0 * radius, params);
}

fn tint(hue: f32) -> Color {
    hsl_to_rgb(hue, 1.0, 0.66)
}

fn lights(world: &World, light: NonSend<Material>) {
    gl_use_material(&light);
    for (at, enemy, velocity, burning) in world.iter::<(&Position, &Enemy, Option<&Velocity>, Has<Burning>)>() {
        let color = if burning { FIRE } else { tint(enemy.hue) };
        glow(at.0, enemy.radius * 7.0, color.with_alpha(if burning { 0.35 } else { 0.08 + enemy.radius / 80.0 }));
        streak(at.0, velocity.map_or(Vec2::ZERO, |velocity| velocity.0 * 6.0), 2.8, color);
    }
    for (at, velocity, spark, left) in world.iter::<(&Position, &Velocity, &Spark, &Lifetime)>() {
        streak(at.0, velocity.0 * 7.0, 2.8, tint(spark.hue).with_alpha((left.0 as f32 / 20.0).min(1.0)));
    }
    for (_, at, velocity) in world.iter::<(&Weapon, &Position, Option<&Velocity>)>() {
        let trail = velocity.map_or(Vec2::ZERO, |velocity| velocity.0 * 3.0);
        streak(at.0, trail, 11.0, FIRE.with_alpha(0.7));
        streak(at.0, trail, 4.0, WHITE);
    }
    for (_, at) in world.iter::<(&Ship, &Position)>() {
        glow(at.0, 80.0, ICE.with_alpha(0.4));
    }
    gl_use_default_material();
}

fn solids(world: &World, templates: Res<Templates>) -> Result<()> {
    let full_health = world.get::<Health>(templates.hive)?.0;
    for (&Position(at), orbit, enemy) in world.iter::<(&Position, &Orbit, Option<&Enemy>)>() {
        if let Some(enemy) = enemy {
            draw_poly(at.x, at.y, 3, enemy.radius, orbit.angle.to_degrees(), hsl_to_rgb(enemy.hue, 1.0, 0.88));
        } else {
            let parent = at - Vec2::from_angle(orbit.angle) * orbit.radius;
            draw_line(at.x, at.y, parent.x, parent.y, 1.5, ICE.with_alpha(0.45));
        }
    }
    for (_, &Position(at), enemy, health) in world.iter::<(&Hive, &Position, &Enemy, &Health)>() {
        draw_hexagon(at.x, at.y, enemy.radius, 3.0, true, tint(enemy.hue), NIGHT);
        draw_poly(at.x, at.y, 6, 14.0 * (health.0 / full_health).sqrt(), 90.0, WHITE);
    }
    for (ship, &Position(at)) in world.iter::<(&Ship, &Position)>() {
        let corner = |x, y| at + ship.facing.rotate(vec2(x, y));
        draw_triangle(corner(18.0, 0.0), corner(-12.0, 12.0), corner(-5.0, 0.0), WHITE);
        draw_triangle(corner(18.0, 0.0), corner(-12.0, -12.0), corner(-5.0, 0.0), ICE);
    }
    Ok(())
}

fn panels(world: &World, game: NonSend<Game>, paused: Res<Paused>, templates: Res<Templates>) -> Result<()> {
    let &Round { steps, score } = world.resource()?;
    let hull = world.iter::<(&Ship, &Health)>().next().map_or(0.0, |(_, health)| health.0);
    let (hives, fires) = (world.iter::<&Hive>().count(), world.iter::<&Burning>().count());

    band(-REACH.y, 52.0);
    gauge("HULL", -620.0, hull / world.get::<Health>(templates.ship)?.0, FIRE);
    gauge("REWIND", -440.0, game.history.len() as f32 / HISTORY as f32, ICE);
    text(&format!("SCORE {score}"), vec2(0.0, -325.0), 32, WHITE);
    text(&format!("Destroy the hives: {hives} left"), vec2(500.0, -338.0), 16, WHITE);
    text(&format!("{} entities, {fires} on fire", world.len()), vec2(500.0, -320.0), 16, DIM);
    band(REACH.y - 30.0, 30.0);
    text(CONTROLS, vec2(0.0, 349.0), 16, DIM);

    if let Some((notice, _)) = &game.notice {
        band(300.0, 30.0);
        text(notice, vec2(0.0, 320.0), 16, YELLOW);
    }
    if paused.0 {
        banner("PAUSED", ICE, "P: play on");
    } else if game.rewinding {
        draw_rectangle(-REACH.x, -REACH.y, 2.0 * REACH.x, 2.0 * REACH.y, ICE.with_alpha(0.1));
        text(if game.history.is_empty() { "NO FURTHER BACK" } else { "<< REWIND" }, vec2(0.0, -260.0), 32, ICE);
    } else if let Some(outcome) = rules::outcome(world) {
        let (title, color) = if outcome == Outcome::Won { ("VICTORY", ICE) } else { ("GAME OVER", FIRE) };
        banner(title, color, "Enter: play again    Hold R: rewind");
    } else if steps == 0 {
        banner("BURN THE HIVES", ICE, "Fly or fire to begin");
    }
    Ok(())
}

fn banner(title: &str, color: Color, hint: &str) {
    band(-200.0, 140.0);
    text(title, vec2(0.0, -130.0), 80, color);
    text(hint, vec2(0.0, -86.0), 32, WHITE);
}

fn band(top: f32, height: f32) {
    draw_rectangle(-REACH.x, top, 2.0 * REACH.x, height, NIGHT.with_alpha(0.8));
}

fn gauge(label: &str, left: f32, share: f32, color: Color) {
    draw_text(label, left, -338.0, 16.0, DIM);
    draw_rectangle(left, -330.0, 160.0, 8.0, color.with_alpha(0.2));
    draw_rectangle(left, -330.0, 160.0 * share.clamp(0.0, 1.0), 8.0, color);
}

/// Centred on `at`.
fn text(text: &str, at: Vec2, size: u16, color: Color) {
    let width = measure_text(text, None, size, 1.0).width;
    draw_text(text, (at.x - width / 2.0).round(), at.y, size.into(), color);
}
