//! A network in memory that loses, delays and reorders packets. Its time is counted in steps, not by a clock.

use duel::noise;
use ggrs::{Message, NonBlockingSocket};
use std::{cell::RefCell, rc::Rc};

const LOSS_PERCENT: u64 = 15;
/// A packet takes `LATENCY` steps, and up to `JITTER` more.
const LATENCY: u64 = 2;
const JITTER: u64 = 4;

struct Packet {
    from: usize,
    to: usize,
    due: u64,
    message: Message,
}

#[derive(Default)]
pub struct Link {
    pub now: u64,
    pub sent: u64,
    pub lost: u64,
    in_flight: Vec<Packet>,
}

/// One player's end of the link.
pub struct Socket {
    pub player: usize,
    pub link: Rc<RefCell<Link>>,
}

impl NonBlockingSocket<usize> for Socket {
    fn send_to(&mut self, message: &Message, &to: &usize) {
        let mut link = self.link.borrow_mut();
        link.sent += 1;
        let luck = noise(link.sent);
        if luck % 100 < LOSS_PERCENT {
            link.lost += 1;
        } else {
            let due = link.now + LATENCY + luck / 100 % (JITTER + 1);
            link.in_flight.push(Packet { from: self.player, to, due, message: message.clone() });
        }
    }

    fn receive_all_messages(&mut self) -> Vec<(usize, Message)> {
        let Link { now, in_flight, .. } = &mut *self.link.borrow_mut();
        let arrived = in_flight.extract_if(.., |packet| packet.to == self.player && packet.due <= *now);
        arrived.map(|packet| (packet.from, packet.message)).collect()
    }
}
