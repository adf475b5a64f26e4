//! The shapes and the random choices of the `joins` group.

use super::scripts::Rng;
use super::{LARGE, MEDIUM, SMALL, shuffled};

pub const CELLS: usize = LARGE / 4;

/// Workload name, and the parent of node `i`, if that is not the root, which is in a table of its own.
pub const CLIMBS: [(&str, fn(usize) -> Option<usize>); 3] = [
    ("up_shallow", |i| (i / 4).checked_sub(1)),
    ("up_deep", |i| i.checked_sub(1)),
    ("up_deep_leaf_first", |i| Some(i + 1).filter(|&next| next < SMALL)),
];
/// Workload name, and how many entities share the value.
pub const SHARERS: [(&str, usize); 2] = [("index_shared_10k", SMALL), ("index_shared_100k", LARGE)];
/// Workload name, and whether the entities are spawned in random order.
pub const SORTS: [(&str, bool); 2] = [("sorted_nearly", false), ("sorted_shuffled", true)];

pub fn forest_parent(i: usize) -> Option<usize> {
    (i % 100).checked_sub(1).map(|k| i / 100 * 100 + k / 4)
}

/// `count` numbers below `n`, which are others in each pass.
pub fn draws(pass: usize, count: usize, n: usize) -> Vec<usize> {
    let mut rng = Rng(((pass as u64) << 32 | n as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    (0..count).map(|_| rng.below(n)).collect()
}

pub fn cell(number: usize) -> (i32, i32) {
    ((number % 160) as i32, (number / 160) as i32)
}

/// The cell that each entity of the grid starts in.
pub fn first_cells() -> Vec<(i32, i32)> {
    draws(1000, LARGE, CELLS).into_iter().map(cell).collect()
}

/// The cells that a pass of `index_find` looks in.
pub fn wanted_cells(pass: usize) -> Vec<(i32, i32)> {
    draws(2000 + pass, SMALL, CELLS).into_iter().map(cell).collect()
}

/// Reads the bits of the entities in each cell, and returns how many there are.
#[inline(always)]
pub fn census<I: Iterator<Item = u64>>(cells: &[(i32, i32)], find: impl Fn((i32, i32)) -> I) -> u64 {
    let (mut count, mut all) = (0, 0);
    for &cell in cells {
        for bits in find(cell) {
            (count, all) = (count + 1, all ^ bits);
        }
    }
    std::hint::black_box(all);
    count
}

/// Who moves where in a pass of `index_upkeep`, in spawn order as a loop over a query would have it.
pub fn moves(pass: usize) -> Vec<(usize, (i32, i32))> {
    let mut movers = draws(pass, SMALL, LARGE);
    movers.sort_unstable();
    movers.into_iter().zip(draws(pass, SMALL, CELLS).into_iter().map(cell)).collect()
}

/// The depth of each entity, in spawn order. No two are ever equal, since each keeps its own low 16 bits.
pub fn first_depths(in_random_order: bool) -> Vec<u64> {
    let depths = Vec::from_iter((0..MEDIUM as u64).map(|rank| (rank + 10_000) << 16 | rank));
    if in_random_order { shuffled(&depths) } else { depths }
}

/// Who drifts in a pass, and what is added to its depth: up to 50 places either way.
pub fn drifts(pass: usize) -> impl Iterator<Item = (usize, i64)> {
    let steps = draws(pass, MEDIUM / 100, 101).into_iter().map(|step| (step as i64 - 50) << 16);
    draws(pass, MEDIUM / 100, MEDIUM).into_iter().zip(steps)
}

/// Adds a row to a checksum that depends on their order.
#[inline(always)]
pub fn in_order((sum, sums): (u64, u64), value: u64) -> (u64, u64) {
    (sum.wrapping_add(value), sums.wrapping_add(sum))
}
