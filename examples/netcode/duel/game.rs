//! A world and its rules, set up to be rewound.

use crate::{Fallible, parts::*, rules, script::pressed};
use std::ops::Range;
use transecs::{Registry, Result, prelude::*};

/// A call that the setup leaves out, to show that the sync test notices.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Oversight {
    RewindWith,
    KeepMessages,
}

pub struct Game {
    pub world: World,
    pub registry: Registry,
    schedule: Schedule,
}

impl Game {
    pub fn new(oversight: Option<Oversight>) -> Result<Game> {
        let (mut world, mut schedule) = (World::new(), rules::schedule());
        world.insert_resource(Tally::default());
        world.insert_transient_resource(Inputs(Vec::new()));
        rules::observe(&mut world);
        if oversight != Some(Oversight::KeepMessages) {
            world.keep_messages::<Hit>();
        }
        if oversight != Some(Oversight::RewindWith) {
            schedule.rewind_with(&mut world);
        }
        // The readers subscribe now, so that even the first checkpoint has their places.
        schedule.bind(&mut world)?;
        Ok(Game { world, registry: registry(), schedule })
    }

    /// A game that depends on the save alone. Loading into a game that has been played would not do: its shields would
    /// keep their observers, and get second ones.
    pub fn load(save: &[u8]) -> Result<Game> {
        let mut game = Game::new(None)?;
        game.world.load(&game.registry, &mut postcard::Deserializer::from_bytes(save))?;
        Ok(game)
    }

    pub fn save(&self) -> Fallible<Vec<u8>> {
        Ok(postcard::to_allocvec(&self.world.save(&self.registry))?)
    }

    pub fn checksum(&self) -> Result<u64> {
        self.world.checksum(&self.registry)
    }

    /// Plays one frame, with an input for each player.
    pub fn play(&mut self, inputs: impl IntoIterator<Item = Input>) -> Result<()> {
        let held = &mut self.world.resource_mut::<Inputs>()?.0;
        held.clear();
        held.extend(inputs);
        self.schedule.run(&mut self.world)
    }

    /// Plays these frames with no guess and no delay.
    pub fn play_script(&mut self, players: usize, mut frames: Range<i32>) -> Result<()> {
        frames.try_for_each(|frame| self.play((0..players).map(|player| pressed(player, frame))))
    }
}
