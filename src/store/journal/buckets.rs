//! The typed half of an index: a hash table from each value in use to the entities that have it.
//!
//! It owns no value that needs dropping, and it removes an entity by the digest that was stored at insertion. So only
//! `insert`, `get` and `prefetch` run user code, and `insert` does so before it changes anything.

use super::members::Members;
use crate::base::{handle::Entity, hash::Seeded};
use crate::column::bytes::prefetch;
use crate::component::indexed::Indexed;
use crate::store::Store;
use core::{any::Any, hash::BuildHasher, mem};
use hashbrown::HashTable;

/// The 32 bits of a value's hash that an index keeps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Digest(pub(super) u32);

impl Digest {
    /// Smaller numbers are reserved for the states in `index`, such as `ABSENT`.
    pub(super) const MIN: u32 = 3;

    #[inline]
    fn of(value: &impl Indexed) -> Digest {
        let hash = Seeded.hash_one(value);
        Digest((((hash >> 32) ^ hash) as u32).max(Digest::MIN))
    }

    /// Repeats the digest in both halves, since hashbrown uses bits from both ends of a hash.
    #[inline]
    fn spread(self) -> u64 {
        u64::from(self.0) << 32 | u64::from(self.0)
    }
}

struct Bucket<T> {
    digest: Digest,
    /// A copy of the value, unless that needs dropping. Then comparisons read the first member's value instead.
    copy: Option<T>,
    members: Members,
}

impl<T: Indexed> Bucket<T> {
    #[inline]
    fn is_for(&self, digest: Digest, value: &T, store: &Store) -> bool {
        let held = || self.members.entities(&store.entities.slots).next().and_then(|member| store.get(member));
        self.digest == digest && if mem::needs_drop::<T>() { held() } else { self.copy.as_ref() } == Some(value)
    }
}

pub(super) struct Buckets<T>(HashTable<Bucket<T>>);

impl<T: Indexed> Buckets<T> {
    pub(super) fn new() -> Self {
        Buckets(HashTable::new())
    }

    #[inline(always)]
    pub(super) fn get(&self, value: &T, store: &Store) -> Option<&Members> {
        let digest = Digest::of(value);
        self.0.find(digest.spread(), |bucket| bucket.is_for(digest, value, store)).map(|bucket| &bucket.members)
    }
}

/// `Buckets<T>` with its type erased.
pub(super) trait AnyBuckets: Any + Send + Sync {
    /// Adds an entity to the bucket of its value, or returns `None` if it has no value. It must not be in a bucket yet.
    fn insert(&mut self, entity: Entity, store: &Store) -> Option<Digest>;
    /// Prefetches the bucket of a value.
    fn prefetch(&self, value: &dyn Any);
    fn remove(&mut self, entity: Entity, digest: Digest);
    fn shrink_to_fit(&mut self);
    fn for_each(&self, each: &mut dyn FnMut(Digest, &Members));
    /// The bytes of the table, not counting the allocations of its `Members`.
    fn bytes(&self) -> usize;
}

impl<T: Indexed> AnyBuckets for Buckets<T> {
    fn insert(&mut self, entity: Entity, store: &Store) -> Option<Digest> {
        let value = store.get::<T>(entity)?;
        let digest = Digest::of(value);
        match self.0.find_mut(digest.spread(), |bucket| bucket.is_for(digest, value, store)) {
            Some(bucket) => bucket.members.insert(entity.index()),
            None => {
                let copy = (!mem::needs_drop::<T>()).then(|| value.clone());
                let mut bucket = Bucket { digest, copy, members: Members::NONE };
                bucket.members.insert(entity.index());
                self.0.insert_unique(digest.spread(), bucket, |bucket| bucket.digest.spread());
            }
        }
        Some(digest)
    }

    fn prefetch(&self, value: &dyn Any) {
        // A value that owns memory is likely to take longer to hash than the cache miss would.
        if let Some(value) = value.downcast_ref::<T>().filter(|_| !mem::needs_drop::<T>())
            && let Some(bucket) = self.0.iter_hash(Digest::of(value).spread()).next()
        {
            prefetch(&raw const bucket.digest);
            prefetch(&raw const bucket.members);
        }
    }

    fn remove(&mut self, entity: Entity, digest: Digest) {
        // Different values can share a digest.
        let mut buckets = self.0.iter_hash_mut(digest.spread()).filter(|bucket| bucket.digest == digest);
        let is_emptied =
            buckets.find_map(|bucket| bucket.members.remove(entity.index()).then(|| bucket.members.is_empty()));
        if is_emptied == Some(true)
            && let Ok(entry) = self.0.find_entry(digest.spread(), |bucket| bucket.members.is_empty())
        {
            entry.remove();
        }
    }

    fn shrink_to_fit(&mut self) {
        self.0.shrink_to_fit(|bucket| bucket.digest.spread());
        self.0.iter_mut().for_each(|bucket| bucket.members.shrink_to_fit());
    }

    fn for_each(&self, each: &mut dyn FnMut(Digest, &Members)) {
        self.0.iter().for_each(|bucket| each(bucket.digest, &bucket.members));
    }

    fn bytes(&self) -> usize {
        size_of::<Self>() + self.0.allocation_size()
    }
}
