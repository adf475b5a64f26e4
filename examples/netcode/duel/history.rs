//! A ring of checkpoints, which are filled again in place.

use crate::Fallible;
use transecs::{Checkpoint, Result, World};

/// The world before each of the latest frames, at the frame's number modulo the length.
pub struct History(Vec<(Option<i32>, Checkpoint)>);

impl History {
    pub fn new(frames: usize) -> History {
        History(vec![Default::default(); frames])
    }

    pub fn record(&mut self, world: &mut World, frame: i32) -> Result<()> {
        let index = frame as usize % self.0.len();
        let (held, checkpoint) = &mut self.0[index];
        world.checkpoint_into(checkpoint)?;
        *held = Some(frame);
        Ok(())
    }

    pub fn rewind(&self, world: &mut World, frame: i32) -> Fallible<()> {
        match &self.0[frame as usize % self.0.len()] {
            (held, checkpoint) if *held == Some(frame) => Ok(world.rewind(checkpoint)?),
            _ => Err(format!("frame {frame} is not among the {} that are kept", self.0.len()).into()),
        }
    }
}
