//! Carries out ggrs's requests on a game.

use duel::{Fallible, Game, History, Input};
use ggrs::{Frame, GgrsRequest};
use transecs::World;

/// The furthest that ggrs runs ahead on guesses, and so the furthest that it rolls back.
pub const PREDICTION: usize = 8;
/// Rollback needs `PREDICTION + 1` checkpoints. With more, the frame of a desync is still there when it is reported.
const KEPT: usize = 64;

pub struct Duel;

impl ggrs::Config for Duel {
    type Input = Input;
    type InputPredictor = ggrs::PredictRepeatLast;
    /// ggrs gets only checksums. A checkpoint that it owned would be made anew each frame, and copy everything.
    type State = ();
    /// The player's number.
    type Address = usize;
}

pub struct Peer {
    pub game: Game,
    pub rollbacks: u32,
    /// Something that this peer alone does to its world at the end of a frame.
    pub bug: Option<(Frame, fn(&mut World))>,
    /// The frame that the game plays next.
    frame: Frame,
    history: History,
}

impl Peer {
    pub fn new(game: Game) -> Peer {
        Peer { game, rollbacks: 0, bug: None, frame: 0, history: History::new(KEPT) }
    }

    pub fn handle(&mut self, requests: Vec<GgrsRequest<Duel>>) -> Fallible<()> {
        for request in requests {
            match request {
                GgrsRequest::SaveGameState { cell, frame } => {
                    self.history.record(&mut self.game.world, frame)?;
                    cell.save(frame, None, Some(self.game.checksum()?.into()));
                }
                GgrsRequest::LoadGameState { frame, .. } => {
                    self.rewind(frame)?;
                    self.rollbacks += 1;
                }
                GgrsRequest::AdvanceFrame { inputs } => {
                    self.game.play(inputs.into_iter().map(|(input, _)| input))?;
                    if let Some((_, bug)) = self.bug.filter(|&(frame, _)| frame == self.frame) {
                        bug(&mut self.game.world);
                    }
                    self.frame += 1;
                }
            }
        }
        Ok(())
    }

    /// Takes the game to just before a frame.
    pub fn rewind(&mut self, frame: Frame) -> Fallible<()> {
        self.history.rewind(&mut self.game.world, frame)?;
        self.frame = frame;
        Ok(())
    }
}
