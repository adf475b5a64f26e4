//! Plays a game with checkpoints and rewinds, and asserts that a frame gives the same results whenever it is played.
//!
//! The states that a game has been in form a tree, whose edges are inputs. The line of the true inputs is filled in by
//! a game that runs straight; any other frame is compared with the first time that it was played.

use super::log::Report;
use super::play::{Game, Move};
use super::renderer::{Jump, Renderer};
use super::types::*;
use crate::common::Random;
use std::collections::HashMap;
use transecs::{Checkpoint, Entity, ErrorKind, Snapshot, World};

pub type Input = Vec<Move>;

/// A state. The first is the start, and the one after `n` true inputs is `n`.
pub type Node = usize;

/// For each state and input: what the frame gave, what the world then held, and the next state.
#[derive(Clone, Default)]
pub struct Tree {
    edges: HashMap<(Node, Input), (Report, Report, Node)>,
    last: Node,
}

impl Tree {
    /// Runs a game that never takes a checkpoint.
    pub fn straight(seed: u64, inputs: &[Input]) -> Tree {
        let (mut tree, mut game) = (Tree::default(), Game::new(seed, 0));
        for (node, input) in inputs.iter().enumerate() {
            game.wake();
            input.iter().for_each(|&it| game.act(it));
            tree.follow(node, input, game.log.take(), &game);
        }
        tree
    }

    fn fork(&mut self) -> Node {
        self.last += 1;
        self.last
    }

    /// Compares a frame that has just been played with the first time, and returns the next state.
    fn follow(&mut self, from: Node, input: &Input, results: Report, game: &Game) -> Node {
        let contents = game.contents();
        if let Some(first) = self.edges.get(&(from, input.clone())) {
            results.assert_is(&first.0, "in a frame's results");
            contents.assert_is(&first.1, "after a frame");
            return first.2;
        }
        let next = self.fork();
        self.edges.insert((from, input.clone()), (results, contents, next));
        next
    }
}

/// What is known of a checkpoint.
#[derive(Clone)]
struct Moment {
    node: Node,
    contents: Report,
    era: usize,
}

#[derive(Default)]
struct Slot {
    checkpoint: Checkpoint,
    /// `None` if it is empty, or of the other world.
    moment: Option<Moment>,
}

pub const SLOTS: usize = 6;

pub struct Session {
    game: Game,
    /// Began with the same calls but other values, so that what it has numbered is numbered alike.
    other: Option<Game>,
    seed: u64,
    renderer: Renderer,
    tree: Tree,
    pub node: Node,
    slots: [Slot; SLOTS],
    /// In two states of one era, the statues' table has not been touched in between.
    era: usize,
    eras: usize,
    snapshot: Option<Snapshot>,
    #[cfg(feature = "serde")]
    save: Option<Vec<u8>>,
    trace: Trace,
}

/// Prints the last steps if the test fails.
struct Trace(Vec<String>);

impl Drop for Trace {
    fn drop(&mut self) {
        if std::thread::panicking() {
            println!("{}, whose last steps were:\n{}", self.0[0], self.0[self.0.len().max(41) - 40..].join("\n"));
        }
    }
}

impl Session {
    pub fn new(seed: u64, tree: Tree) -> Session {
        let mut game = Game::new(seed, 0);
        Session {
            renderer: Renderer::new(&mut game.world),
            game,
            other: None,
            seed,
            tree,
            node: 0,
            slots: Default::default(),
            era: 0,
            eras: 0,
            snapshot: None,
            #[cfg(feature = "serde")]
            save: None,
            trace: Trace(vec![format!("Game {seed}")]),
        }
    }

    fn note(&mut self, step: std::fmt::Arguments<'_>) {
        self.trace.0.push(format!("at {}: {step}", self.node));
    }

    fn begin_era(&mut self) {
        self.eras += 1;
        self.era = self.eras;
    }

    pub fn play(&mut self, input: &Input) {
        self.note(format_args!("play {input:?}"));
        self.game.wake();
        for &it in input {
            self.game.act(it);
            self.renderer.follow(&mut self.game.world);
        }
        let results = self.game.log.take();
        self.renderer.expect_messages(&results);
        self.node = self.tree.follow(self.node, input, results, &self.game);
        if std::mem::take(&mut self.game.disturbed) {
            self.begin_era();
        }
    }

    pub fn render(&mut self) {
        self.note(format_args!("render"));
        self.renderer.read(&mut self.game.world);
    }

    pub fn dress(&mut self, random: &mut Random) {
        self.note(format_args!("change transient values"));
        self.game.wake();
        self.renderer.dress(&mut self.game.world, random);
    }

    pub fn keep(&mut self, slot: usize) {
        self.note(format_args!("fill checkpoint {slot}"));
        self.game.world.checkpoint_into(&mut self.slots[slot].checkpoint).unwrap();
        let contents = self.game.contents();
        self.slots[slot].moment = Some(Moment { node: self.node, contents, era: self.era });
    }

    pub fn node_of(&self, slot: usize) -> Option<Node> {
        self.slots[slot].moment.as_ref().map(|moment| moment.node)
    }

    pub fn clone_slot(&mut self, from: usize, to: usize) {
        self.note(format_args!("clone checkpoint {from} into {to}"));
        self.slots[to] =
            Slot { checkpoint: self.slots[from].checkpoint.clone(), moment: self.slots[from].moment.clone() };
    }

    /// Fills a checkpoint from the other world, which must be able to go back to it.
    pub fn lend(&mut self, slot: usize, it: Move) {
        self.note(format_args!("fill checkpoint {slot} from the other world"));
        let other = self.other.get_or_insert_with(|| {
            let mut other = Game::new(self.seed, 1);
            Renderer::new(&mut other.world);
            other
        });
        let Slot { checkpoint, moment } = &mut self.slots[slot];
        other.world.checkpoint_into(checkpoint).unwrap();
        *moment = None;
        let contents = other.contents();
        other.act(it);
        other.world.rewind(checkpoint).unwrap();
        other.contents().assert_is(&contents, "in the other world");
    }

    /// Returns who counts as changed for the renderer. A checkpoint that is not of this world is refused.
    pub fn rewind(&mut self, slot: usize) -> Vec<Entity> {
        self.note(format_args!("rewind to checkpoint {slot}, of {:?}", self.node_of(slot)));
        let (Slot { checkpoint, moment }, world) = (&self.slots[slot], &mut self.game.world);
        let Some(moment) = moment else {
            assert_eq!(world.rewind(checkpoint).unwrap_err().kind(), ErrorKind::ForeignWorld);
            return Vec::new();
        };
        let restores = world.restores();
        let news = self.renderer.jump(world, Jump::Rewind, |world| world.rewind(checkpoint).unwrap());
        assert_eq!(world.restores(), restores + 1);
        let statue = news.iter().find(|&&entity| world.has::<Statue>(entity));
        assert!(self.era != moment.era || statue.is_none(), "{statue:?} is in a table that is untouched");
        self.game.log.take().assert_is(&Report::default(), "in what hooks logged during a rewind");
        self.game.contents().assert_is(&moment.contents, "after a rewind");
        (self.node, self.era) = (moment.node, moment.era);
        news
    }

    /// Fills a checkpoint, while a clone may panic. That leaves the world as it was, and the checkpoint empty.
    pub fn keep_or_panic(&mut self, slot: usize, clones: usize) {
        self.note(format_args!("fill checkpoint {slot}, with a panic after {clones} clones"));
        let Slot { checkpoint, moment } = &mut self.slots[slot];
        let is_filled = survives_after(clones, || self.game.world.checkpoint_into(checkpoint).unwrap());
        *moment = is_filled.then(|| Moment { node: self.node, contents: self.game.contents(), era: self.era });
    }

    /// Rewinds, while a clone may panic. That leaves the world as it was, or else without entities.
    pub fn rewind_or_panic(&mut self, slot: usize, clones: usize) {
        self.note(format_args!("rewind to checkpoint {slot}, with a panic after {clones} clones"));
        let Slot { checkpoint, moment: Some(moment) } = &self.slots[slot] else { return };
        let (before, restores, mut is_whole) = (self.game.contents(), self.game.world.restores(), false);
        self.renderer.jump(&mut self.game.world, Jump::Rewind, |world| {
            is_whole = survives_after(clones, || world.rewind(checkpoint).unwrap());
        });
        if is_whole {
            self.game.contents().assert_is(&moment.contents, "after a rewind");
            (self.node, self.era) = (moment.node, moment.era);
        } else if self.game.world.restores() == restores {
            self.game.contents().assert_is(&before, "after a rewind that did not happen");
        } else {
            assert!(self.game.world.is_empty());
            let scores = [&self.game.contents(), &moment.contents].map(|it| it.get::<Score>("on types").last());
            assert_eq!(scores[0], scores[1], "a resource");
            self.node = self.tree.fork();
            self.begin_era();
        }
    }

    /// Does what no input can, so that the game is in a state that it was never in. The first snapshot and the first
    /// save are only taken.
    pub fn stray(&mut self, random: &mut Random) {
        let choice = random.one_of(&["compact", "compact", "restore", "restore", "load", "load", "clear", "append"]);
        self.note(format_args!("stray by {choice}"));
        let keys = super::scripts::defined(&self.game.world);
        let (world, renderer) = (&mut self.game.world, &mut self.renderer);
        match choice {
            "compact" => world.compact(),
            "restore" => {
                let old = self.snapshot.take().inspect(|snapshot| {
                    renderer.jump(world, Jump::Restore, |world| world.restore(snapshot).unwrap());
                });
                self.snapshot = old.filter(|_| random.below(2) == 0).or_else(|| world.snapshot().ok());
            }
            #[cfg(feature = "serde")]
            "load" => {
                let old = self.save.take().inspect(|save| {
                    let mut bytes = postcard::Deserializer::from_bytes(save);
                    renderer.jump(world, Jump::Load, |world| world.load(registry(), &mut bytes).unwrap());
                });
                let new = || postcard::to_allocvec(&world.save(registry())).unwrap();
                self.save = Some(old.filter(|_| random.below(2) == 0).unwrap_or_else(new));
            }
            _ => {
                if choice == "append" {
                    _ = World::new().append(world).unwrap()
                } else {
                    world.clear()
                }
                renderer.follow(world);
                renderer.expect_messages(&self.game.log.take());
            }
        }
        super::scripts::hook_returned_keys(&mut self.game, &keys);
        if choice != "compact" {
            self.begin_era();
        }
        self.node = self.tree.fork();
    }

    pub fn finish(mut self) {
        self.render();
        self.renderer.finish(self.game.world);
    }
}
