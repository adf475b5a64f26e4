//! The shapes and the random choices of the `copies` group.
//!
//! The template's member `m` has `Place(pos(m))` and `Health(scalar(m, 0))`. The root also has `Speed(vel(0))`, and the
//! others `Facing(vel(m))`. The grandchild has an `Aim` too, which is a handle to the member `AIMED_AT`.

use super::LARGE;
use super::scripts::Rng;

/// The parent of each member of the template: a root, its three children, and a grandchild.
pub const MEMBERS: [Option<usize>; 5] = [None, Some(0), Some(0), Some(0), Some(1)];
pub const AIMER: usize = 4;
pub const AIMED_AT: usize = 3;
/// Workload name, and how many bodies the receiving world has already.
pub const APPENDS: [(&str, usize); 2] = [("append", 0), ("append_into", 1000)];

/// In `append_tree`, each parent is spawned just before its four children.
pub fn tree_parent(i: usize) -> Option<usize> {
    Some(i / 5 * 5).filter(|&parent| parent != i)
}

/// The sum of `value` over a tree, in which each level counts three times as much as the one above.
pub fn tree_digest<E: Copy>(root: E, children: &impl Fn(E) -> Vec<E>, value: &impl Fn(E) -> u64) -> u64 {
    value(root) + 3 * children(root).into_iter().map(|child| tree_digest(child, children, value)).sum::<u64>()
}

/// What an entity of `spawn_built` has besides a mover's components: `Rot(pos(i))`, `Data(scalar(i, 0))` and `Tag`.
#[derive(Clone, Copy)]
pub struct Extras {
    pub rot: bool,
    pub data: bool,
    pub tag: bool,
}

pub fn chosen_extras() -> Vec<Extras> {
    let mut rng = Rng(6);
    let mut one_in = |n| rng.below(n) == 0;
    (0..LARGE).map(|_| Extras { rot: one_in(2), data: one_in(4), tag: one_in(8) }).collect()
}
