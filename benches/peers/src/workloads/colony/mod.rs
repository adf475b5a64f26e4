//! The game in `colony_frame`: about 50,000 entities of a few hundred kinds. No rule depends on the order in which
//! entities are visited, so every engine reaches the same state.
//!
//! Stores, plants, animals and colonists each have a slot in a roster, which a newborn takes when they die. A colonist
//! has a tool, and harvests goods that it carries to a store. Tools and goods are children of their holder, and go with
//! it. Every entity is born with some of the traits `C0..C6`, which make its kind. The statuses are ripe, asleep, sick
//! and stored.
//!
//! A frame is twelve plain loops, each of which calls the function of its name in `rules`:
//!
//! | loop     | over                             | also reads                                         |
//! |----------|----------------------------------|----------------------------------------------------|
//! | `grow`   | plants that are not ripe         | `C0`, if it has that                               |
//! | `tire`   | animals and colonists, awake     | `C0`, if it has that                               |
//! | `sleep`  | those asleep                     |                                                    |
//! | `mingle` | colonists that are not sick      | the sickness of a friend, who is mostly well       |
//! | `ail`    | those sick                       |                                                    |
//! | `steer`  | animals and colonists, awake     | `C1`, and the place of a target, which may be dead |
//! | `walk`   | animals and colonists, awake     |                                                    |
//! | `work`   | animals and colonists, awake     | whether the target is ripe, when the errand ends   |
//! | `carry`  | tools, and goods not yet stored  | the place of the parent                            |
//! | `spoil`  | goods                            | `C0`, if it has that                               |
//! | `age`    | everything in the roster         |                                                    |
//! | `census` | everything                       |                                                    |
//!
//! The loops leave a list of orders, which are then carried out one by one with the engine's direct calls.

mod births;
mod rules;

pub use births::{Birth, Body, SLOTS, TRAITS, trait_value};
pub use rules::*;

/// How many frames a colony is aged for, at `FAST_FORWARD` ticks each: two average lifetimes.
pub const AGE: usize = 192;
const FAST_FORWARD: i32 = 16;
/// The frames of one tick that follow those, before any is timed.
const LEAD_IN: usize = 16;

/// A change of structure. Every entity that it names is alive.
#[derive(Clone, Copy)]
pub enum Change<E> {
    Ripen(E),
    /// The plant is no longer ripe. Another may have picked it in the same frame.
    Pick(E),
    Doze(E, Countdown),
    Wake(E),
    Infect(E, Countdown),
    Cure(E),
    /// The colonist's goods become stored, and children of the store. Its tool stays.
    Deliver {
        colonist: E,
        store: E,
    },
    /// Its children go with it.
    Despawn(E),
}

/// An engine's world, with the queries that it keeps.
pub trait Host {
    type Entity: Copy;

    fn spawn(&mut self, birth: Birth<Self::Entity>) -> Self::Entity;
    fn change(&mut self, change: Change<Self::Entity>);
    /// Runs the loops, and returns the census.
    fn loops(&mut self, turn: &mut Turn<Self::Entity>) -> u64;
    /// What the engine asks of its users once a frame.
    fn upkeep(&mut self) {}
    /// The sum of the digests of all positions, the `bits` of all traits, and the number of goods that are stored.
    fn digest(&mut self) -> u64;
}

pub struct Colony<H: Host> {
    pub host: H,
    turn: Turn<H::Entity>,
    /// The slots of those who died in this frame.
    vacant: Vec<usize>,
    births: u32,
}

impl<H: Host> Colony<H> {
    pub fn aged(host: H, frames: usize) -> Self {
        let turn = Turn { ticks: FAST_FORWARD, roster: vec![], orders: vec![] };
        let mut colony = Colony { host, turn, vacant: vec![], births: 0 };
        for slot in 0..SLOTS {
            let founder = colony.bear(slot);
            colony.turn.roster.push(founder);
        }
        (0..frames).for_each(|_| _ = colony.frame());
        colony.turn.ticks = 1;
        (0..LEAD_IN).for_each(|_| _ = colony.frame());
        colony
    }

    /// Returns a number that depends on the census and on how many orders were given.
    pub fn frame(&mut self) -> u64 {
        let output = self.host.loops(&mut self.turn) + ((self.turn.orders.len() as u64) << 20);
        for order in self.turn.orders.drain(..) {
            match order {
                Order::Change(change) => self.host.change(change),
                Order::Gather { colonist, dice } => _ = self.host.spawn(births::goods(colonist, dice)),
                Order::Bury { slot } => {
                    self.host.change(Change::Despawn(self.turn.roster[slot]));
                    self.vacant.push(slot);
                }
            }
        }
        // A newborn depends on those before it, so they cannot come in the order of the engine's rows.
        self.vacant.sort_unstable();
        while let Some(slot) = self.vacant.pop() {
            self.turn.roster[slot] = self.bear(slot);
        }
        self.host.upkeep();
        output
    }

    fn bear(&mut self, slot: usize) -> H::Entity {
        self.births += 1;
        let mut dice = Dice::new(self.births);
        let birth = births::resident(slot, &self.turn.roster, &mut dice);
        let is_colonist = matches!(birth.body, Body::Colonist(..));
        let newborn = self.host.spawn(birth);
        if is_colonist {
            self.host.spawn(births::tool(newborn, &mut dice));
            if dice.below(2) == 0 {
                self.host.change(Change::Infect(newborn, dice.countdown(SICKNESS)));
            }
        }
        newborn
    }
}
