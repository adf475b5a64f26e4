//! The rules of the game in `game_frame`. No rule depends on the order in which entities are visited, so every engine
//! reaches the same state.
//!
//! `SHIPS` ships of eight classes each carry a turret and chase a rival, among `SCENERY` things that never move. A
//! roster names the ship in each slot. One frame is:
//!
//! 1. `steer`: each ship turns towards its rival, found through the roster.
//! 2. `movement`: ships and bullets move.
//! 3. `follow`: each turret takes its ship's position.
//! 4. `fuse`: a bullet whose time is up is despawned, and sends a hit.
//! 5. `burn`: a burning ship loses health, and stops burning when its time is up.
//! 6. `fire`: a turret that has reloaded spawns a bullet, aimed at the ship that is now its rival.
//! 7. `damage`: each hit on a living ship takes health, and may set it burning.
//! 8. `respawn`: a ship without health is despawned with its turret, and a new one takes its slot.
//! 9. `bars`: health bars are brought up to date.
//! 10. `cull`: the things in view are counted, which is the frame's output.
//!
//! Structural changes are deferred, and applied after steps 6, 7 and 8.

use super::{V3, bits};

pub const SHIPS: usize = 4096;
pub const SCENERY: usize = 8192;
/// The frames that run before any is timed, until bullets, fires and deaths come at a steady rate.
pub const LEAD_IN: usize = 48;
/// How many frames a ship burns for.
pub const BURN_TIME: f32 = 8.0;
const RELOAD: u32 = 16;

pub fn start(slot: usize) -> V3 {
    V3 { x: (slot * 37 % 1024) as f32, y: (slot * 101 % 1021) as f32, z: (slot % 16) as f32 }
}

pub fn full_health(slot: usize) -> i32 {
    20 + (slot * 13 % 160) as i32
}

/// A ship has the component `Ck` of its class.
pub fn class(slot: usize) -> usize {
    slot % 8
}

#[inline(always)]
pub fn rival(slot: usize) -> usize {
    (slot * 1237 + 1) % SHIPS
}

#[inline(always)]
pub fn steer(velocity: &mut V3, at: V3, rival: V3) {
    let (x, y, z) = (rival.x - at.x, rival.y - at.y, rival.z - at.z);
    let pull = 0.2 / (x * x + y * y + z * z + 1.0).sqrt();
    *velocity = V3 { x: velocity.x * 0.9 + x * pull, y: velocity.y * 0.9 + y * pull, z: velocity.z * 0.9 + z * pull };
}

#[inline(always)]
pub fn mount(ship: V3) -> V3 {
    V3 { z: ship.z + 1.0, ..ship }
}

#[inline(always)]
pub fn bar(health: i32) -> f32 {
    (health as f32 / 180.0).sqrt()
}

#[inline(always)]
pub fn in_view(at: V3) -> bool {
    (256.0..768.0).contains(&at.x) & (256.0..768.0).contains(&at.y)
}

pub fn ship_digest(health: i32, bar: f32, burning: Option<f32>) -> u64 {
    health as u64 + bits(bar) + burning.map_or(0, bits)
}

pub struct Gun {
    pub slot: usize,
    reload: u32,
}

impl Gun {
    pub fn new(slot: usize) -> Gun {
        Gun { slot, reload: 1 + (slot / 8) as u32 % RELOAD }
    }

    /// Passes a frame. Returns a bullet's velocity and shell if the gun fires.
    #[inline(always)]
    pub fn tick(&mut self) -> Option<(V3, Shell)> {
        self.reload -= 1;
        (self.reload == 0).then(|| {
            self.reload = RELOAD;
            let velocity = V3 { x: (self.slot % 9) as f32 - 4.0, y: (self.slot % 7) as f32 - 3.0, z: 0.0 };
            (velocity, Shell { fuse: 8 + self.slot as u32 % 17, damage: 8 + self.slot as i32 % 11 })
        })
    }
}

#[derive(Clone, Copy)]
pub struct Shell {
    fuse: u32,
    pub damage: i32,
}

impl Shell {
    /// Passes a frame. Returns whether the shell hits.
    #[inline(always)]
    pub fn tick(&mut self) -> bool {
        self.fuse -= 1;
        self.fuse == 0
    }

    #[inline(always)]
    pub fn ignites(self) -> bool {
        self.damage % 2 == 0
    }
}
