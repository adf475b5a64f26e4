//! Rollback netcode: two peers play a duel, and each learns the other's input up to 8 frames late.
//!
//! ```sh
//! cargo run --release --example rollback
//! ```
//!
//! A peer guesses that the other player still does what they last did, and carries on. When an input arrives that
//! differs from the guess, it rewinds to that frame's checkpoint and plays the frames since then again. Both end with
//! the checksum of a game that never guessed, although it covers entity ids and iteration order.
//!
//! `examples/netcode` does the same on ggrs, with a schedule, messages, observers and a late joiner.

use std::hash::{DefaultHasher, Hash, Hasher};
use transecs::{Checkpoint, Result, prelude::*};

const FRAMES: usize = 600;
/// The latest that an input arrives, and so the furthest that a peer rolls back.
const MAX_DELAY: usize = 8;
/// The arena is a ring of so many cells.
const ARENA: i32 = 64;

#[derive(Clone, Copy, Default, PartialEq)]
struct Input {
    step: i32,
    fire: bool,
}

// All that a checkpoint holds must be `Clone`.
#[derive(Component, Clone, Hash)]
struct Player(usize);

#[derive(Component, Clone, Hash)]
struct Position(i32);

#[derive(Component, Clone, Hash)]
struct Bullet {
    speed: i32,
    range: u32,
}

#[derive(Component, Clone, Hash)]
#[component(maybe, tracked)]
struct Stunned(u32);

#[derive(Relation, Clone)]
#[relation(exclusive)]
struct FiredBy;

/// A resource, which rolls back with the rest.
#[derive(Component, Clone, Hash)]
struct Score([u32; 2]);

/// A transient resource, which does not: it counts replayed frames too.
#[derive(Component)]
struct FramesPlayed(usize);

struct Game {
    world: World,
    // Queries outlive a rewind.
    players: Query<(Entity, &'static Player, &'static mut Position, Option<&'static mut Stunned>)>,
    bullets: Query<(Entity, &'static mut Bullet, &'static mut Position, FirstTarget<FiredBy>), Without<Player>>,
    newly_stunned: Query<&'static Player, Added<Stunned>>,
    commands: Commands,
}

impl Game {
    fn new() -> Game {
        let mut world = World::new();
        world.spawn_batch([(Player(0), Position(0)), (Player(1), Position(ARENA / 2))]);
        world.insert_resource(Score([0, 0]));
        world.insert_transient_resource(FramesPlayed(0));
        // What this query has seen is part of the game's state, so it must go back with the world.
        let mut newly_stunned = Query::new();
        newly_stunned.rewind_with(&mut world);
        Game { world, players: Query::new(), bullets: Query::new(), newly_stunned, commands: Commands::new() }
    }

    fn play(&mut self, inputs: [Input; 2]) -> Result<()> {
        for loser in Vec::from_iter(self.newly_stunned.iter(&self.world).map(|player| player.0)) {
            self.world.resource_mut::<Score>()?.0[1 - loser] += 1;
        }
        let parts = (&mut self.players, &mut self.bullets, &mut self.commands);
        let (mut players, mut bullets, mut spawner) = self.world.split(parts)?;
        for (entity, player, position, stunned) in players.iter_mut() {
            let Input { step, fire } = inputs[player.0];
            match stunned {
                Some(stunned) if stunned.0 == 0 => spawner.remove::<Stunned>(entity),
                Some(mut stunned) => stunned.0 -= 1,
                None => {
                    position.0 = (position.0 + step).rem_euclid(ARENA);
                    if fire {
                        let speed = if step < 0 { -2 } else { 2 };
                        let bullet = spawner.spawn((Bullet { speed, range: 20 }, Position(position.0)));
                        spawner.relate(bullet, FiredBy, entity);
                    }
                }
            }
        }
        for (entity, bullet, position, owner) in bullets.iter_mut() {
            position.0 = (position.0 + bullet.speed).rem_euclid(ARENA);
            bullet.range -= 1;
            let victim = players.iter().find(|&(player, _, at, _)| player != owner && at.0 == position.0);
            if let Some((victim, ..)) = victim {
                spawner.insert(victim, Stunned(3));
            }
            if victim.is_some() || bullet.range == 0 {
                spawner.despawn(entity);
            }
        }
        self.commands.apply(&mut self.world)?;
        self.world.resource_mut::<FramesPlayed>()?.0 += 1;
        Ok(())
    }

    fn checksum(&self) -> Result<u64> {
        let mut hasher = DefaultHasher::new();
        let rows =
            self.world.iter::<(Entity, &Position, Option<&Bullet>, Option<&Stunned>, Option<FirstTarget<FiredBy>>)>();
        rows.for_each(|row| row.hash(&mut hasher));
        self.world.resource::<Score>()?.hash(&mut hasher);
        Ok(hasher.finish())
    }
}

/// A number that stands in for a player's whim or the network's.
fn noise(of: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    of.hash(&mut hasher);
    hasher.finish()
}

/// What a player presses in a frame. They hold their keys for a few.
fn pressed(player: usize, frame: usize) -> Input {
    let whim = noise((player, frame / 5));
    Input { step: (whim % 3) as i32 - 1, fire: whim & 8 == 0 }
}

struct Peer {
    player: usize,
    game: Game,
    /// The other player's input in each frame so far. From `confirmed` on, these are guesses.
    remote: Vec<Input>,
    confirmed: usize,
    /// The state before each of the last frames, at the frame's number modulo the length.
    history: [Checkpoint; MAX_DELAY],
    rollbacks: usize,
    deepest: usize,
}

impl Peer {
    fn new(player: usize) -> Peer {
        let history = Default::default();
        Peer { player, game: Game::new(), remote: Vec::new(), confirmed: 0, history, rollbacks: 0, deepest: 0 }
    }

    fn play(&mut self, frame: usize) -> Result<()> {
        self.game.world.checkpoint_into(&mut self.history[frame % MAX_DELAY])?;
        let mut inputs = [self.remote[frame]; 2];
        inputs[self.player] = pressed(self.player, frame);
        self.game.play(inputs)
    }

    /// Plays the next frame on a guess.
    fn advance(&mut self) -> Result<()> {
        self.remote.push(self.remote.last().copied().unwrap_or_default());
        self.play(self.remote.len() - 1)
    }

    /// Takes the other player's next inputs, and replays from the first that was guessed wrong.
    fn receive(&mut self, inputs: impl Iterator<Item = Input>) -> Result<()> {
        let mut wrong = None;
        for input in inputs {
            if self.remote[self.confirmed] != input {
                wrong.get_or_insert(self.confirmed);
                self.remote[self.confirmed..].fill(input);
            }
            self.confirmed += 1;
        }
        let Some(wrong) = wrong else { return Ok(()) };
        self.rollbacks += 1;
        self.deepest = self.deepest.max(self.remote.len() - wrong);
        self.game.world.rewind(&self.history[wrong % MAX_DELAY])?;
        (wrong..self.remote.len()).try_for_each(|frame| self.play(frame))
    }
}

fn main() -> Result<()> {
    let mut truth = Game::new();
    (0..FRAMES).try_for_each(|frame| truth.play([0, 1].map(|player| pressed(player, frame))))?;
    let Score([left, right]) = truth.world.resource()?;
    println!("without delay: checksum {:016x}, score {left}:{right}", truth.checksum()?);

    let mut peers = [0, 1].map(Peer::new);
    for frame in 0..FRAMES + MAX_DELAY {
        for peer in &mut peers {
            let delay = MAX_DELAY - noise((frame, peer.player)) as usize % 3;
            let (other, arrived) = (1 - peer.player, (frame + 1).saturating_sub(delay).min(FRAMES));
            peer.receive((peer.confirmed..arrived).map(|sent| pressed(other, sent)))?;
            if frame < FRAMES {
                peer.advance()?;
            }
        }
    }
    for Peer { player, game, rollbacks, deepest, .. } in &peers {
        let (checksum, played) = (game.checksum()?, game.world.resource::<FramesPlayed>()?.0);
        println!(
            "peer {player}: checksum {checksum:016x}, after {rollbacks} rollbacks of up to {deepest} frames; \
             played {played} frames for {FRAMES}"
        );
        assert_eq!(checksum, truth.checksum()?, "peer {player} is out of step");
        assert_eq!(*deepest, MAX_DELAY, "peer {player} never had to roll back all the way");
    }
    Ok(())
}
