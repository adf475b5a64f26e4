//! A world and its past: stepping, rewinding, restarting, saving and loading.
//!
//! A save or a load that fails leaves the world and the file as they were.

use crate::{Fallible, parts::*, rules};
use glam::Vec2;
use std::{collections::VecDeque, fs, io::Write, path::PathBuf};
use transecs::{Registry, Result, Snapshot, prelude::*};

/// How many steps can be undone.
pub const HISTORY: usize = 240;

pub enum Action {
    Play(Input),
    Rewind,
    Restart,
    Save,
    Load,
}

pub struct Game {
    pub world: World,
    /// The world before each of the latest steps, oldest first.
    pub history: VecDeque<Snapshot>,
    pub rewinding: bool,
    /// How the last save or load went, and for how many more steps to show that.
    pub notice: Option<(String, u32)>,
    pub save_path: PathBuf,
    schedule: Schedule,
    registry: Registry,
    opening: Snapshot,
}

impl Game {
    pub fn new(save_path: PathBuf) -> Result<Game> {
        let world = rules::opening()?;
        let (schedule, registry, opening) = (rules::schedule(), registry(), world.snapshot()?);
        let history = VecDeque::new();
        Ok(Game { world, history, rewinding: false, notice: None, save_path, schedule, registry, opening })
    }

    pub fn act(&mut self, action: Action) -> Result<()> {
        self.rewinding = matches!(action, Action::Rewind);
        self.notice = self.notice.take().and_then(|(text, steps)| Some((text, steps.checked_sub(1)?)));
        match action {
            // The round waits for the player's first move.
            Action::Play(Input { fire: false, thrust: Vec2::ZERO, .. })
                if self.world.resource::<Round>()?.steps == 0 => {}
            Action::Play(input) => {
                // Once the round is over the sparks fly on, but its last moments stay within reach.
                if rules::outcome(&self.world).is_none() {
                    self.remember()?;
                }
                self.world.insert_transient_resource(input);
                self.schedule.run(&mut self.world)?;
            }
            Action::Rewind => {
                if let Some(past) = self.history.pop_back() {
                    self.world.restore(&past)?;
                }
            }
            Action::Restart => {
                self.history.clear();
                self.world.restore(&self.opening)?;
            }
            Action::Save => match self.save() {
                Ok(()) => self.notify(format!("Saved {}", self.save_path.display())),
                Err(error) => self.notify(format!("Cannot save {}: {error}", self.save_path.display())),
            },
            Action::Load => {
                let before = self.world.snapshot()?;
                if let Err(error) = self.load() {
                    self.world.restore(&before)?;
                    self.notify(format!("Cannot load {}: {error}", self.save_path.display()));
                } else {
                    self.history.clear();
                    self.notify(format!("Loaded {}", self.save_path.display()));
                }
            }
        }
        Ok(())
    }

    /// When the history is full, the new snapshot reuses the memory of the oldest.
    fn remember(&mut self) -> Result<()> {
        let oldest = if self.history.len() == HISTORY { self.history.pop_front() } else { None };
        let mut snapshot = oldest.unwrap_or_default();
        self.world.snapshot_into(&mut snapshot)?;
        self.history.push_back(snapshot);
        Ok(())
    }

    fn notify(&mut self, text: String) {
        self.notice = Some((text, 240));
    }

    pub fn to_json(&self) -> serde_json::Result<String> {
        serde_json::to_string(&self.world.save(&self.registry))
    }

    /// The old save is replaced only once the new one is whole.
    fn save(&self) -> Fallible<()> {
        let draft = self.save_path.with_added_extension("part");
        let mut file = fs::File::create(&draft)?;
        file.write_all(self.to_json()?.as_bytes())?;
        file.sync_all()?;
        Ok(fs::rename(draft, &self.save_path)?)
    }

    /// `World::load` changes nothing if it fails. If a check after it does, the caller has to undo it.
    fn load(&mut self) -> Fallible<()> {
        let text = fs::read_to_string(&self.save_path)?;
        let mut json = serde_json::Deserializer::from_str(&text);
        self.world.load(&self.registry, &mut json)?;
        json.end()?;
        // A save can be well formed and yet lack what the rules count on.
        self.world.resource::<Round>()?;
        self.world.resource::<Dice>()?;
        Ok(())
    }
}
