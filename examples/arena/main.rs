//! A game in a window: burn four hives out of their swarms of drones, and rewind time when it goes wrong.
//!
//! ```sh
//! cargo run --release --example arena --features serde
//! cargo run --release --example arena --features serde -- --frames 436 --screenshot arena.png
//! ```
//!
//! Read `parts.rs` for the components, `rules.rs` for the hooks and systems, and `game.rs` for snapshots and saves.
//! Only this file and `draw.rs` know of the window.

mod autopilot;
mod draw;
mod game;
mod parts;
mod rules;

use autopilot::{Autopilot, CHECKED};
use game::{Action, Game};
use macroquad::prelude::*;
use parts::{Input, REACH, Round};
use std::{env, fs, process};

type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

/// The seconds in one step of the simulation.
const STEP: f32 = 1.0 / 60.0;

const USAGE: &str = "usage: arena [--frames N [--screenshot FILE.png]]

With no arguments you play, and F5 saves to arena-save.json in the current folder.
  --frames N          play N frames on autopilot, checking rewind, save and load, then exit
  --screenshot FILE   write the last of those frames as a PNG";

#[derive(Default)]
struct Options {
    frames: Option<u32>,
    screenshot: Option<String>,
}

fn options() -> Fallible<Options> {
    let mut options = Options::default();
    let mut words =
        env::args_os().skip(1).map(|word| word.into_string().map_err(|word| format!("{word:?} is not UTF-8")));
    while let Some(word) = words.next().transpose()? {
        let mut value = || words.next().unwrap_or_else(|| Err(format!("`{word}` needs a value")));
        match word.as_str() {
            "--frames" => match value()? {
                count if count.parse().is_ok_and(|count: u32| count >= CHECKED) => options.frames = count.parse().ok(),
                other => Err(format!("`--frames` needs a number, at least {CHECKED} for the checks, not `{other}`"))?,
            },
            "--screenshot" => match value()? {
                path if path.ends_with(".png") => options.screenshot = Some(path),
                other => Err(format!("`--screenshot` needs a name that ends in .png, not `{other}`"))?,
            },
            "--help" | "-h" => {
                println!("{USAGE}");
                process::exit(0);
            }
            _ => Err(format!("unknown argument `{word}`"))?,
        }
    }
    if options.screenshot.is_some() && options.frames.is_none() {
        Err("`--screenshot` needs `--frames`")?;
    }
    Ok(options)
}

fn main() {
    let Options { frames, screenshot } = options().unwrap_or_else(|error| {
        eprintln!("arena: {error}\n\n{USAGE}");
        process::exit(2);
    });
    if cfg!(target_os = "linux") && env::var_os("DISPLAY").is_none() {
        eprintln!("arena: there is no X display; run it on a desktop, or under `xvfb-run`");
        process::exit(1);
    }
    let size = (REACH * 2.0).as_ivec2();
    let window_title = "transecs arena".into();
    let window = Conf { window_title, window_width: size.x, window_height: size.y, ..Default::default() };
    macroquad::Window::from_config(window, async move {
        let outcome = match frames {
            Some(frames) => demonstrate(frames, screenshot).await,
            None => play().await,
        };
        if let Err(error) = outcome {
            eprintln!("arena: {error}");
            process::exit(1);
        }
    });
}

async fn play() -> Fallible<()> {
    let (mut game, light) = (Game::new("arena-save.json".into())?, draw::light_material()?);
    let mut owed = 0.0;
    while !is_key_pressed(KeyCode::Escape) {
        for (key, action) in
            [(KeyCode::F5, Action::Save), (KeyCode::F9, Action::Load), (KeyCode::Enter, Action::Restart)]
        {
            if is_key_pressed(key) {
                game.act(action)?;
            }
        }
        // The step is fixed, whatever the display's rate. After a stall the game drops time, and does not race.
        owed += get_frame_time().min(4.0 * STEP);
        while owed >= STEP {
            owed -= STEP;
            game.act(if is_key_down(KeyCode::R) { Action::Rewind } else { Action::Play(input()) })?;
        }
        draw::frame(&game, &light)?;
        next_frame().await;
    }
    Ok(())
}

fn input() -> Input {
    use KeyCode::*;
    let held = |a, b| f32::from(is_key_down(a) || is_key_down(b));
    Input {
        thrust: vec2(held(D, Right) - held(A, Left), held(S, Down) - held(W, Up)),
        aim: draw::camera().screen_to_world(mouse_position().into()),
        fire: is_key_down(Space) || is_mouse_button_down(MouseButton::Left),
    }
}

async fn demonstrate(frames: u32, screenshot: Option<String>) -> Fallible<()> {
    // The autopilot damages its save on purpose, so it keeps away from the player's.
    let mut game = Game::new(env::temp_dir().join(format!("arena-{}.json", process::id())))?;
    let (mut autopilot, light) = (Autopilot::default(), draw::light_material()?);
    for frame in 1..=frames {
        next_frame().await;
        autopilot.act(&mut game, frame)?;
        draw::frame(&game, &light)?;
    }
    game.world.check()?;
    println!("{frames} frames: {} entities, score {}", game.world.len(), game.world.resource::<Round>()?.score);

    if let Some(path) = screenshot {
        // `export_png` would panic on a bad path, and would keep the holes that blending leaves in the alpha channel.
        fs::File::create(&path).map_err(|error| format!("cannot write {path}: {error}"))?;
        let mut image = get_screen_data();
        image.get_image_data_mut().iter_mut().for_each(|pixel| pixel[3] = u8::MAX);
        image.export_png(&path);
    }
    Ok(())
}
