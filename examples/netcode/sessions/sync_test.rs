//! ggrs's sync test: after every frame, one peer goes back seven and plays them again, and the checksums must repeat.

use crate::{check, peer::*};
use duel::{Fallible, Game, Oversight, Screen, Tally, pressed};
use ggrs::{GgrsError, SessionBuilder};

const FRAMES: i32 = 600;
const DISTANCE: usize = 7;

pub fn run() -> Fallible<()> {
    let mut straight = Game::new(None)?;
    straight.play_script(2, 0..FRAMES)?;
    let tally @ &Tally { hits, weakened, stuns, shields, wrecks } = straight.world.resource()?;
    check(![hits, weakened, stuns, shields, wrecks].contains(&0), "every rule has had an effect")?;

    let peer = sync_test(None)?;
    check(peer.game.checksum()? == straight.checksum()?, "it ends like a game that was never rewound or drawn")?;
    println!("  {FRAMES} frames and {} rollbacks of {DISTANCE}, with {tally:?}", peer.rollbacks);

    for oversight in [Oversight::RewindWith, Oversight::KeepMessages] {
        let error = sync_test(Some(oversight)).err().ok_or(format!("the test passes without {oversight:?}"))?;
        let Some(GgrsError::MismatchedChecksum { current_frame, .. }) = error.downcast_ref() else { return Err(error) };
        println!("  without {oversight:?}, it fails in frame {current_frame}");
    }
    Ok(())
}

fn sync_test(oversight: Option<Oversight>) -> Fallible<Peer> {
    let builder = SessionBuilder::<Duel>::new().with_num_players(2)?.with_max_prediction_window(PREDICTION);
    let mut session = builder.with_check_distance(DISTANCE).start_synctest_session()?;
    let (mut peer, mut screen) = (Peer::new(Game::new(oversight)?), Screen::default());
    for frame in 0..FRAMES {
        (0..2).try_for_each(|player| session.add_local_input(player, pressed(player, frame)))?;
        peer.handle(session.advance_frame()?)?;
        screen.draw(&mut peer.game.world)?;
    }
    Ok(peer)
}
