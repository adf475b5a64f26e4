//! The values that every engine stores, and the checksums of them.

use std::ops::AddAssign;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct V3 {
    pub x: f32,
    pub y: f32,
    pub z: f32,
}

impl AddAssign for V3 {
    #[inline(always)]
    fn add_assign(&mut self, other: V3) {
        self.x += other.x;
        self.y += other.y;
        self.z += other.z;
    }
}

impl V3 {
    pub fn digest(self) -> u64 {
        bits(self.x) + 3 * bits(self.y) + 7 * bits(self.z)
    }
}

pub type M4 = [[f32; 4]; 4];
/// A 16-byte message.
pub type Payload = [u32; 4];

/// A float as a checksum term. Integer sums do not depend on the order an engine visits rows in.
#[inline(always)]
pub fn bits(x: f32) -> u64 {
    x.to_bits() as u64
}

#[inline(always)]
pub fn pos(i: usize) -> V3 {
    V3 { x: (i % 1024) as f32, y: 1.0, z: 2.0 }
}

#[inline(always)]
pub fn vel(i: usize) -> V3 {
    V3 { x: (i % 4 + 1) as f32, y: 1.0, z: 2.0 }
}

#[inline(always)]
pub fn scalar(i: usize, k: usize) -> f32 {
    (i % 256 + k) as f32
}

#[inline(always)]
pub fn matrix(i: usize) -> M4 {
    [[4.0, 1.0, 0.5, 0.0], [1.0, 3.0, 0.0, 0.5], [0.0, 1.0, 5.0, 1.0], [(i % 4) as f32, 0.0, 1.0, 6.0]]
}

pub fn matrix_digest(m: &M4) -> u64 {
    m.as_flattened().iter().map(|&x| bits(x)).sum()
}

#[inline(always)]
pub fn payload(i: usize) -> Payload {
    [i as u32, 1, 2, 3]
}

#[inline(always)]
pub fn payload_digest(p: &Payload) -> u64 {
    (p[0] + p[3]) as u64
}

/// Inverts `m` 100 times by in-place Gauss-Jordan elimination. Out of line, so every engine runs
/// the same machine code.
#[inline(never)]
pub fn heavy(m: &mut M4) {
    let mut a = *m;
    for _ in 0..100 {
        for p in 0..4 {
            let scale = 1.0 / std::mem::replace(&mut a[p][p], 1.0);
            let pivot = a[p].map(|x| x * scale);
            for (r, row) in a.iter_mut().enumerate() {
                let factor = std::mem::replace(&mut row[p], 0.0);
                *row = if r == p { pivot } else { std::array::from_fn(|c| row[c] - factor * pivot[c]) };
            }
        }
    }
    *m = a;
}

/// The inner loop of every variant that is handed whole columns.
#[inline]
pub fn zip_each<A, B>(a: &mut [A], b: &[B], mut f: impl FnMut(&mut A, &B)) {
    for (a, b) in a.iter_mut().zip(b) {
        f(a, b);
    }
}

static TALLY: AtomicU64 = AtomicU64::new(0);

/// A counter for callbacks, all of which run on one thread: a plain load and store, no lock prefix.
#[inline(always)]
pub fn tally(amount: u64) {
    TALLY.store(TALLY.load(Relaxed) + amount, Relaxed);
}

/// Reads and zeroes the counter. Call it once before timing: dropping a world can fire callbacks.
pub fn take_tally() -> u64 {
    let total = TALLY.load(Relaxed);
    TALLY.store(0, Relaxed);
    total
}
