//! The crate's hash maps.
//!
//! Hashes differ between builds, so nothing visible may depend on the order in which a map is walked.

use core::hash::{BuildHasher, Hash};

pub(crate) type Map<K, V> = hashbrown::HashMap<K, V, Seeded>;
pub(crate) type Set<K> = hashbrown::HashSet<K, Seeded>;

/// ahash with fixed seeds, which needs no source of randomness and takes no room in a map.
#[derive(Clone, Copy, Default)]
pub(crate) struct Seeded;

impl BuildHasher for Seeded {
    type Hasher = ahash::AHasher;

    #[inline]
    fn build_hasher(&self) -> ahash::AHasher {
        const STATE: ahash::RandomState = ahash::RandomState::with_seeds(1, 2, 3, 4);
        STATE.build_hasher()
    }
}

/// Overwrites `to` with a copy of `from`, reusing its allocation.
pub(crate) fn copy_map<K: Copy + Eq + Hash, V: Copy>(to: &mut Map<K, V>, from: &Map<K, V>) {
    to.clear();
    to.extend(from);
}
