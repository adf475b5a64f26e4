//! The players, who press the same keys in every run and on every platform.

use crate::parts::Input;

/// A number that stands in for a player's whim or the network's.
pub fn noise(seed: u64) -> u64 {
    (0..3).fold(seed, |mixed, _| (mixed ^ mixed >> 29).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15)) >> 32
}

/// What a player presses in a frame. They hold their keys for a few.
pub fn pressed(player: usize, frame: i32) -> Input {
    let whim = noise((player as u64) << 32 | (frame / 4) as u64);
    Input { step: (whim % 3) as i8 - 1, fire: whim & 8 == 0 }
}
