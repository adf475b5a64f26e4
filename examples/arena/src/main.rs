//! A game in a window: burn four hives out of their swarms of drones, and rewind time when it goes wrong.
//!
//! ```sh
//! cargo run --release --manifest-path examples/arena/Cargo.toml
//! cargo run --release --manifest-path examples/arena/Cargo.toml -- --frames 440 --screenshot arena.png
//! ```
//!
//! Read `parts.rs` for the components, `../templates.ron` for what is made of them, `rules/` for the hooks and systems,
//! and `game.rs` for checkpoints and saves. Each module adds its own systems to a schedule, and places them by the
//! sets of `sets.rs`. `inspector/`, which F1 opens, edits any world by the names in its registry. Only it, this file,
//! `controls.rs` and `draw.rs` know of the window.

mod autopilot;
mod clock;
mod controls;
mod draw;
mod game;
mod inspector;
mod parts;
mod rules;
mod sets;
mod templates;

use autopilot::CHECKED;
use game::Game;
use inspector::Inspector;
use macroquad::prelude::*;
use parts::{Agenda, Elapsed, Input, Paused, REACH, Round};
use sets::Frame;
use std::{env, fs, path::PathBuf, process};
use transecs::{Schedule, World};

type Fallible<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

const USAGE: &str = "usage: arena [--frames N [--screenshot FILE.png]]

With no arguments you play, and F5 saves to arena-save.json in the current folder.
  --frames N          play N frames on autopilot, checking rewind, save, load, pause and restart, then exit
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

/// The world, and the schedule of one frame. `add_player` adds the systems that decide what to do.
fn assemble(add_player: fn(&mut Schedule), save_path: PathBuf) -> Fallible<(World, Schedule)> {
    let mut world = rules::opening()?;
    world.insert_transient_resource(Input::default());
    world.insert_transient_resource(Elapsed::default());
    world.insert_transient_resource(Paused::default());
    world.insert_transient_resource(Agenda::default());
    let game = Game::new(&mut world, save_path)?;
    world.insert_non_send(game);
    world.insert_non_send(draw::light_material()?);

    let mut frame = Schedule::new();
    frame.order_sets([Frame::Read, Frame::Clock, Frame::Advance, Frame::Draw, Frame::Inspect]);
    for add_systems in [add_player, clock::add_to, draw::add_to, game::add_to] {
        add_systems(&mut frame);
    }
    Ok((world, frame))
}

async fn play() -> Fallible<()> {
    let (mut world, mut frame) = assemble(controls::add_to, "arena-save.json".into())?;
    world.insert_non_send(Inspector::new());
    while !controls::quits(world.non_send()?) {
        frame.run(&mut world)?;
        next_frame().await;
    }
    Ok(())
}

async fn demonstrate(frames: u32, screenshot: Option<String>) -> Fallible<()> {
    // The autopilot damages its save on purpose, so it keeps away from the player's.
    let save_path = env::temp_dir().join(format!("arena-{}.json", process::id()));
    let (mut world, mut frame) = assemble(autopilot::add_to, save_path)?;
    if let Some(warning) = [frame.warnings(), rules::schedule().warnings()].concat().pop() {
        Err(warning)?;
    }
    for _ in 0..frames {
        next_frame().await;
        frame.run(&mut world)?;
    }
    world.check()?;
    println!("{frames} frames: {} entities, score {}", world.len(), world.resource::<Round>()?.score);

    if let Some(path) = screenshot {
        // `export_png` would panic on a bad path, and would keep the holes that blending leaves in the alpha channel.
        fs::File::create(&path).map_err(|error| format!("cannot write {path}: {error}"))?;
        let mut image = get_screen_data();
        image.get_image_data_mut().iter_mut().for_each(|pixel| pixel[3] = u8::MAX);
        image.export_png(&path);
    }
    Ok(())
}
