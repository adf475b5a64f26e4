//! Plays in place of `controls`, and checks that loading, rewinding, pausing and restarting give the very same world.

use crate::{Fallible, clock::STEP, game::Game, parts::*, sets::Frame};
use glam::Vec2;
use std::fs;
use transecs::{Error, NonSendMut, ParamSet, prelude::*};

/// The frame of the last check.
pub const CHECKED: u32 = 108;

pub fn add_to(frame: &mut Schedule) {
    let mut checks = Checks::default();
    let check = move |set: Observed| checks.after_frame(set).map_err(Error::other);
    frame.add(((steer, act).in_set(Frame::Read), check.after_set(Frame::Advance).before_set(Frame::Draw)));
}

/// One step or one other action in each frame. Frames count from 1.
fn act(
    mut frame: Local<u32>,
    mut agenda: ResMut<Agenda>,
    mut elapsed: ResMut<Elapsed>,
    mut input: ResMut<Input>,
    mut paused: ResMut<Paused>,
) {
    *frame += 1;
    match *frame {
        20 => agenda.0.push(Action::Save),
        41 | 83 | 84 => agenda.0.push(Action::Load),
        89 => agenda.0.push(Action::Restart),
        _ => {}
    }
    elapsed.0 = if agenda.0.is_empty() { STEP } else { 0.0 };
    input.rewind = (62..=81).contains(&*frame);
    paused.0 = (85..=88).contains(&*frame);
}

/// `&World` could reach the game too, so the two take turns.
type Observed<'a> = ParamSet<'a, (&'static World, NonSendMut<'static, Game>)>;

#[derive(Default)]
struct Checks {
    frame: u32,
    /// The world at two moments, as JSON.
    saved: String,
    later: String,
}

impl Checks {
    fn after_frame(&mut self, mut set: Observed) -> Fallible<()> {
        self.frame += 1;
        let world = set.p0();
        let game = world.non_send::<Game>()?;
        let (json, notice) = (|| game.to_json(world), game.notice.as_ref().map_or("", |(text, _)| text));
        let refused = notice.starts_with("Cannot load");
        match self.frame {
            20 => self.saved = fs::read_to_string(&game.save_path).map_err(|_| notice)?,
            40 => self.later = json()?,
            41 => check(json()? == self.saved && self.saved != self.later, "a load brings back the save")?,
            61 => check(json()? == self.later, "a loaded world plays the same 20 steps")?,
            81 => check(json()? == self.saved, "a rewind undoes them")?,
            82 => {
                self.later = json()?;
                fs::write(&game.save_path, &self.saved[..self.saved.len() / 2])?;
            }
            83 => {
                check(refused && json()? == self.later, "a damaged save is reported, and changes nothing")?;
                fs::remove_file(&game.save_path)?;
            }
            84 => check(refused && json()? == self.later, "so is a missing one")?,
            88 => check(json()? == self.later, "nothing moves in a pause")?,
            CHECKED => check(json()? == self.saved, "a restart goes back past the load, and plays the same again")?,
            _ => {}
        }
        if refused {
            set.p1().notice = None;
        }
        Ok(())
    }
}

fn check(holds: bool, claim: &str) -> Fallible<()> {
    if !holds {
        return Err(format!("this check failed: {claim}").into());
    }
    println!("ok: {claim}");
    Ok(())
}

/// Fires at the nearest hive, and keeps its distance from all of them.
fn steer(ships: View<&Position, With<Ship>>, hives: View<&Position, With<Hive>>, mut input: ResMut<Input>) {
    *input = Input::default();
    let Ok(&Position(ship)) = ships.single() else { return };
    let hives = || hives.iter().map(|at| at.0 - ship);
    let Some(target) = hives().min_by(|a, b| a.length().total_cmp(&b.length())) else { return };
    let danger: Vec2 = hives().map(|to| to.normalize_or_zero() * (340.0 - to.length()).max(0.0)).sum();
    (input.thrust, input.aim, input.fire) = ((target.normalize_or_zero() * 20.0 - danger) / 40.0, ship + target, true);
}
