//! The random choices that every engine replays. They are the same on every run.

use super::{CHURN_OPS, CHURNED, FRAGMENTED, MEDIUM, PAIR_TARGETS, PARENTS, SMALL, TABLES, scalar};

pub(super) struct Rng(pub u64);

impl Rng {
    pub fn below(&mut self, n: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (((self.0 >> 32) * n as u64) >> 32) as usize
    }

    fn shuffle<T>(&mut self, items: &mut [T]) {
        for i in (1..items.len()).rev() {
            items.swap(i, self.below(i + 1));
        }
    }
}

/// `items` in a pseudo-random order that depends only on their number.
pub fn shuffled<T: Clone>(items: &[T]) -> Vec<T> {
    let mut items = items.to_vec();
    Rng(1).shuffle(&mut items);
    items
}

/// `count` pseudo-random indices below `n`, ascending, unrelated to `shuffled`.
pub fn subset(n: usize, count: usize) -> Vec<usize> {
    let mut all: Vec<usize> = (0..n).collect();
    Rng(2).shuffle(&mut all);
    all.truncate(count);
    all.sort_unstable();
    all
}

/// The sixes that have a `Status` in `query_get_miss`, and its value.
pub fn half_with_status() -> impl Iterator<Item = (usize, f32)> {
    subset(MEDIUM, MEDIUM / 2).into_iter().map(|i| (i, scalar(i, 1)))
}

pub fn bits_of(mask: usize) -> impl Iterator<Item = usize> {
    (0..12).filter(move |k| mask >> k & 1 == 1)
}

#[derive(Clone, Copy)]
pub struct ChurnOp {
    pub entity: u32,
    pub component: u8,
    /// Insert `Ck(1.0)`, or else remove `Ck`. Never a no-op.
    pub insert: bool,
}

/// Each entity's starting mask, and a script that ends on those masks again so it can be replayed.
pub fn churn_script() -> (Vec<usize>, Vec<ChurnOp>) {
    let mut rng = Rng(3);
    let mut masks: Vec<usize> = (0..CHURNED).map(|_| rng.below(TABLES)).collect();
    let mut flips: Vec<_> = (0..CHURN_OPS / 2).map(|_| (rng.below(CHURNED), rng.below(12))).collect();
    flips.extend_from_within(..);
    rng.shuffle(&mut flips);
    let flip = |(e, k): (usize, usize)| {
        masks[e] ^= 1 << k;
        ChurnOp { entity: e as u32, component: k as u8, insert: masks[e] >> k & 1 == 1 }
    };
    let script = flips.into_iter().map(flip).collect();
    (masks, script)
}

/// One step in the life of an aged world. None is a no-op.
#[derive(Clone, Copy)]
pub enum Aging {
    /// Insert `Ck(1.0)`.
    Insert(usize),
    /// Remove `Ck`.
    Remove(usize),
    /// Despawn the entity, and spawn the same mover again.
    Replace,
}

/// What happens to which of `FRAGMENTED` movers. It leaves about 1,000 tables of very uneven sizes, some empty.
pub fn aging_script() -> impl Iterator<Item = (usize, Aging)> {
    let (mut rng, mut masks) = (Rng(5), vec![0usize; FRAGMENTED]);
    (0..100_000).map(move |_| {
        let (i, k) = (rng.below(FRAGMENTED), rng.below(10));
        if rng.below(8) == 0 {
            masks[i] = 0;
            return (i, Aging::Replace);
        }
        masks[i] ^= 1 << k;
        (i, if masks[i] >> k & 1 == 1 { Aging::Insert(k) } else { Aging::Remove(k) })
    })
}

/// Where `reparent` sends child `c`: siblings part, and every parent ends with four children again.
pub fn new_parent(c: usize) -> usize {
    (c / 4 + 1 + c % 4 * 1009) % PARENTS
}

/// Four distinct targets below `PAIR_TARGETS` for each of `SMALL` sources.
pub fn pair_targets() -> Vec<[usize; 4]> {
    let mut rng = Rng(4);
    let mut all: [usize; PAIR_TARGETS] = std::array::from_fn(|i| i);
    let draw = |_| {
        rng.shuffle(&mut all);
        [all[0], all[1], all[2], all[3]]
    };
    (0..SMALL).map(draw).collect()
}
