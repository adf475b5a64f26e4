//! Games over the lossy link, which must end like one that never guessed.

use crate::party::{self, Ending};
use crate::{check, peer::Peer};
use duel::{Fallible, Game, Ship};

const FRAMES: i32 = 400;
/// The frame at which the peers agree to let a third in.
const JOIN: i32 = 200;

pub fn two_peers() -> Fallible<()> {
    play_checked(2, FRAMES, || Game::new(None)).map(drop)
}

/// A save lacks the readers' places, what they have yet to read, and the entities' observers. So the joiner cannot
/// become like the others, and they become like the joiner: all start a new game and a new session from the same save.
pub fn late_joiner() -> Fallible<()> {
    let mut pair = play_checked(2, JOIN, || Game::new(None))?;
    let save = pair.swap_remove(0).game.save()?;
    println!("  all three load a save of {} bytes", save.len());
    let trio = play_checked(3, FRAMES, || Game::load(&save))?;
    let has_sailed = trio[2].game.world.iter::<&Ship>().any(|ship| ship.player == 2);
    check(has_sailed, "the joiner has a ship")?;

    let unsafe_frames = frames_unsafe_to_load_alone()?;
    println!("  had only the joiner loaded, it would desync at once in {unsafe_frames} of the first {JOIN} frames");
    check(unsafe_frames > 0, "a save lacks something")
}

/// Plays a session in which every peer begins with `start()`, and compares each with a game that has no network.
fn play_checked(players: usize, frames: i32, start: impl Fn() -> transecs::Result<Game>) -> Fallible<Vec<Peer>> {
    let mut peers = (0..players).map(|_| start().map(Peer::new)).collect::<Result<Vec<_>, _>>()?;
    if let Ending::Desync(frame) = party::play(&mut peers, frames)? {
        return Err(format!("the peers differ in frame {frame}").into());
    }
    let mut straight = start()?;
    straight.play_script(players, 0..frames)?;
    for peer in &peers {
        check(peer.rollbacks > 0, "every peer has guessed wrong")?;
        check(peer.game.checksum()? == straight.checksum()?, "every peer ends like a game that never guessed")?;
    }
    println!("  checksum {:016x} on each", straight.checksum()?);
    Ok(peers)
}

/// The wrong way, tried at each frame: the joiner loads, and the host plays on.
fn frames_unsafe_to_load_alone() -> Fallible<u32> {
    let (mut host, mut count) = (Game::new(None)?, 0);
    for frame in 0..JOIN {
        let mut joiner = Game::load(&host.save()?)?;
        check(joiner.checksum()? == host.checksum()?, "a loaded world has the checksum of the saved one")?;
        host.play_script(2, frame..frame + 1)?;
        joiner.play_script(2, frame..frame + 1)?;
        count += u32::from(joiner.checksum()? != host.checksum()?);
    }
    Ok(count)
}
