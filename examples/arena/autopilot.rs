//! Plays by itself, one action a frame, and checks that saving, loading and rewinding give back the very same world.

use crate::game::{Action, Game};
use crate::{Fallible, parts::*};
use glam::Vec2;
use std::fs;
use transecs::prelude::*;

/// The frame of the last check.
pub const CHECKED: u32 = 84;

/// The world at two moments, as JSON.
#[derive(Default)]
pub struct Autopilot {
    saved: String,
    later: String,
}

impl Autopilot {
    /// Frames count from 1.
    pub fn act(&mut self, game: &mut Game, frame: u32) -> Fallible<()> {
        game.act(match frame {
            20 => Action::Save,
            41 | 83 | 84 => Action::Load,
            62..=81 => Action::Rewind,
            _ => Action::Play(steer(&game.world)),
        })?;
        match frame {
            20 => self.saved = fs::read_to_string(&game.save_path).map_err(|_| notice(game))?,
            40 => self.later = game.to_json()?,
            41 => check(game.to_json()? == self.saved && self.saved != self.later, "a load brings back the save")?,
            61 => check(game.to_json()? == self.later, "a loaded world plays the same 20 steps")?,
            81 => check(game.to_json()? == self.saved, "a rewind undoes them")?,
            82 => {
                self.later = game.to_json()?;
                fs::write(&game.save_path, &self.saved[..self.saved.len() / 2])?;
            }
            83 => {
                check(self.was_refused(game)?, "a damaged save is reported, and changes nothing")?;
                fs::remove_file(&game.save_path)?;
                game.notice = None;
            }
            CHECKED => {
                check(self.was_refused(game)?, "so is a missing one")?;
                game.notice = None;
            }
            _ => {}
        }
        Ok(())
    }

    fn was_refused(&self, game: &Game) -> Fallible<bool> {
        Ok(notice(game).starts_with("Cannot load") && game.to_json()? == self.later)
    }
}

fn notice(game: &Game) -> &str {
    game.notice.as_ref().map_or("", |(text, _)| text)
}

fn check(holds: bool, claim: &str) -> Fallible<()> {
    if !holds {
        return Err(format!("this check failed: {claim}").into());
    }
    println!("ok: {claim}");
    Ok(())
}

/// Fires at the nearest hive, and keeps its distance from all of them.
fn steer(world: &World) -> Input {
    let Some((_, &Position(ship))) = world.iter::<(&Ship, &Position)>().next() else { return Input::default() };
    let hives = || world.iter::<(&Hive, &Position)>().map(|(_, at)| at.0 - ship);
    let Some(target) = hives().min_by(|a, b| a.length().total_cmp(&b.length())) else { return Input::default() };
    let danger: Vec2 = hives().map(|to| to.normalize_or_zero() * (340.0 - to.length()).max(0.0)).sum();
    Input { thrust: (target.normalize_or_zero() * 20.0 - danger) / 40.0, aim: ship + target, fire: true }
}
