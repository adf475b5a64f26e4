//! Peers that take turns in one thread, each with a ggrs session on the same link.
//!
//! ggrs sends some packets by the clock, so which guesses are wrong differs from run to run. No result depends on that.

use crate::link::{Link, Socket};
use crate::peer::*;
use duel::{Fallible, Screen, pressed};
use ggrs::{DesyncDetection, Frame, GgrsEvent, P2PSession, PlayerType, SessionBuilder, SessionState};
use std::{cell::RefCell, rc::Rc, thread, time::Duration};

/// Steps in a row without a new frame, of a millisecond or more, after which the party is stuck.
const PATIENCE: u32 = 60_000;

pub enum Ending {
    /// Every peer is at the frame that was asked for, and has reached it on true inputs alone.
    Agreed,
    /// The checksums of this frame differ.
    Desync(Frame),
}

/// Plays up to the frame `end`. Only the first peer draws, so only its world has sprites.
pub fn play(peers: &mut [Peer], end: Frame) -> Fallible<Ending> {
    let link = Rc::<RefCell<Link>>::default();
    let sockets = (0..peers.len()).map(|player| Socket { player, link: link.clone() });
    let mut sessions = sockets.map(|socket| connect(socket, peers.len())).collect::<Fallible<Vec<_>>>()?;
    let (mut screen, mut idle) = (Screen::default(), 0);

    // A peer that is there plays on, since the others may still need its packets.
    while sessions.iter().any(|session| session.confirmed_frame() < end) {
        link.borrow_mut().now += 1;
        idle += 1;
        for (player, (session, peer)) in sessions.iter_mut().zip(&mut *peers).enumerate() {
            if session.current_state() == SessionState::Synchronizing {
                session.poll_remote_clients();
                continue;
            }
            let frame = session.current_frame();
            session.add_local_input(player, pressed(player, frame))?;
            peer.handle(session.advance_frame()?)?;
            if session.current_frame() > frame {
                idle = 0;
            }
            for event in session.events() {
                match event {
                    GgrsEvent::DesyncDetected { frame, .. } => return Ok(Ending::Desync(frame)),
                    GgrsEvent::Disconnected { addr } => Err(format!("peer {player} has lost peer {addr}"))?,
                    _ => {}
                }
            }
        }
        screen.draw(&mut peers[0].game.world)?;
        match idle {
            0 => {}
            // All are waiting, perhaps for ggrs to send a lost packet again.
            1..PATIENCE => thread::sleep(Duration::from_millis(1)),
            _ => Err("no peer advances")?,
        }
    }

    let Link { sent, lost, .. } = *link.borrow();
    let rollbacks = Vec::from_iter(peers.iter().map(|peer| peer.rollbacks));
    println!("  {} peers played {end} frames: {lost} of {sent} packets lost, rollbacks {rollbacks:?}", peers.len());
    peers.iter_mut().try_for_each(|peer| peer.rewind(end))?;
    Ok(Ending::Agreed)
}

fn connect(socket: Socket, players: usize) -> Fallible<P2PSession<Duel>> {
    let mut builder = SessionBuilder::new()
        .with_num_players(players)?
        .with_max_prediction_window(PREDICTION)
        .with_desync_detection_mode(DesyncDetection::On { interval: 1 })
        // A busy machine must not look like a peer that has left.
        .with_disconnect_timeout(Duration::from_secs(24 * 60 * 60));
    for player in 0..players {
        let place = if player == socket.player { PlayerType::Local } else { PlayerType::Remote(player) };
        builder = builder.add_player(place, player)?;
    }
    Ok(builder.start_p2p_session(socket)?)
}
