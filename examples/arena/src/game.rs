//! A world's past: stepping, rewinding, restarting, saving and loading.
//!
//! A save or a load that fails leaves the world and the file as they were.

use crate::{Fallible, parts::*, rules, sets::Frame, templates};
use glam::Vec2;
use std::{collections::VecDeque, fs, io::Write, mem, path::PathBuf};
use transecs::{Checkpoint, Registry, Result, prelude::*};

/// How many steps can be undone.
pub const HISTORY: usize = 240;

pub fn add_to(frame: &mut Schedule) {
    frame.add(advance.in_set(Frame::Advance));
}

/// A system that takes the whole world can run another schedule on it, or put its past in its place.
fn advance(world: &mut World) -> Result<()> {
    let agenda = mem::take(&mut world.resource_mut::<Agenda>()?.0);
    let mut game = world.take_non_send::<Game>()?;
    let outcome = agenda.into_iter().try_for_each(|action| game.act(world, action));
    world.insert_non_send(game);
    outcome
}

fn checkpoint(world: &mut World) -> Result<Checkpoint> {
    let mut checkpoint = Checkpoint::default();
    world.checkpoint_into(&mut checkpoint)?;
    Ok(checkpoint)
}

/// A `Schedule` is not `Sync`, so this is kept as a non-`Send` value, which a rewind and a load leave alone.
pub struct Game {
    /// The world before each of the latest steps, oldest first.
    pub history: VecDeque<Checkpoint>,
    pub rewinding: bool,
    /// How the last save or load went, and for how many more steps to show that.
    pub notice: Option<(String, u32)>,
    pub save_path: PathBuf,
    schedule: Schedule,
    registry: Registry,
    opening: Checkpoint,
}

impl Game {
    pub fn new(world: &mut World, save_path: PathBuf) -> Result<Game> {
        // A rule may then use `Added`, `Changed` or `Removed`, and still play the same after a rewind.
        let mut schedule = rules::schedule();
        schedule.rewind_with(world);
        schedule.bind(world)?;
        let (history, registry, opening) = (VecDeque::new(), registry(), checkpoint(world)?);
        Ok(Game { history, rewinding: false, notice: None, save_path, schedule, registry, opening })
    }

    fn act(&mut self, world: &mut World, action: Action) -> Result<()> {
        self.rewinding = matches!(action, Action::Rewind);
        self.notice = self.notice.take().and_then(|(text, steps)| Some((text, steps.checked_sub(1)?)));
        match action {
            // The round waits for the player's first move.
            Action::Play
                if world.resource::<Round>()?.steps == 0
                    && matches!(world.resource()?, Input { fire: false, thrust: Vec2::ZERO, .. }) => {}
            Action::Play => {
                // Once the round is over the sparks fly on, but its last moments stay within reach.
                if rules::outcome(world).is_none() {
                    self.remember(world)?;
                }
                self.schedule.run(world)?;
            }
            Action::Rewind => {
                if let Some(past) = self.history.pop_back() {
                    world.rewind(&past)?;
                }
            }
            Action::Restart => {
                self.history.clear();
                world.rewind(&self.opening)?;
            }
            Action::Save => match self.save(world) {
                Ok(()) => self.notify(format!("Saved {}", self.save_path.display())),
                Err(error) => self.notify(format!("Cannot save {}: {error}", self.save_path.display())),
            },
            Action::Load => {
                let before = checkpoint(world)?;
                if let Err(error) = self.load(world) {
                    world.rewind(&before)?;
                    self.notify(format!("Cannot load {}: {error}", self.save_path.display()));
                } else {
                    self.history.clear();
                    self.notify(format!("Loaded {}", self.save_path.display()));
                }
            }
        }
        Ok(())
    }

    /// When the history is full, its oldest checkpoint is filled again, with only what differs.
    fn remember(&mut self, world: &mut World) -> Result<()> {
        let oldest = if self.history.len() == HISTORY { self.history.pop_front() } else { None };
        let mut checkpoint = oldest.unwrap_or_default();
        world.checkpoint_into(&mut checkpoint)?;
        self.history.push_back(checkpoint);
        Ok(())
    }

    fn notify(&mut self, text: String) {
        self.notice = Some((text, 240));
    }

    pub fn to_json(&self, world: &World) -> serde_json::Result<String> {
        serde_json::to_string(&world.save(&self.registry))
    }

    /// The old save is replaced only once the new one is whole.
    fn save(&self, world: &World) -> Fallible<()> {
        let draft = self.save_path.with_added_extension("part");
        let mut file = fs::File::create(&draft)?;
        file.write_all(self.to_json(world)?.as_bytes())?;
        file.sync_all()?;
        Ok(fs::rename(draft, &self.save_path)?)
    }

    /// `World::load` changes nothing if it fails. If a check after it does, the caller has to undo it.
    fn load(&self, world: &mut World) -> Fallible<()> {
        let text = fs::read_to_string(&self.save_path)?;
        let mut json = serde_json::Deserializer::from_str(&text);
        world.load(&self.registry, &mut json)?;
        json.end()?;
        // A save can be well formed and yet lack what the rules count on.
        world.resource::<Round>()?;
        world.resource::<Dice>()?;
        match world.resource::<Templates>() {
            Ok(_) => Ok(templates::check(world)?),
            // The save is from before the game had templates.
            Err(_) => templates::spawn(world),
        }
    }
}
