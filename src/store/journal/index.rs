//! The index of an `indexed` component, which finds the entities that have a given value.
//!
//! `Hash` and `Eq` are user code, so they cannot run inside a commit. A commit only removes an entity from its bucket
//! and marks it *pending*, and `Store::update_indexes` inserts it afterwards. Every entity with the component is in a
//! bucket, pending or failed. `find` compares the values of the last two directly, so it is right even after a panic.

use super::buckets::{AnyBuckets, Buckets, Digest};
use super::members::{Find, Members};
use crate::base::error::{Result, ensure};
use crate::base::{handle::Entity, ids::ComponentId, vec_bytes};
use crate::component::bundle::{Sole, Unpacked};
use crate::component::indexed::Indexed;
use crate::store::Store;
use alloc::{boxed::Box, vec::Vec};
use core::any::{Any, TypeId};
use core::panic::AssertUnwindSafe;

/// States that are stored in place of a digest: the entity has no value, or is not in its bucket yet.
const ABSENT: Digest = Digest(0);
const PENDING: Digest = Digest(1);
/// Inserting the entity panicked. That is not tried again until its value is next written.
const FAILED: Digest = Digest(2);

pub(crate) struct Index {
    buckets: AssertUnwindSafe<Box<dyn AnyBuckets>>,
    /// Each entity's digest or state, by entity index. Entities past the end are `ABSENT`.
    digests: Vec<Digest>,
    /// Every pending entity, and possibly some that are no longer pending.
    pending: Vec<Entity>,
    failed: Vec<Entity>,
}

/// Makes an empty index for `T`. The derive puts this function in `Component::__INDEX`.
pub fn new_index<T: Indexed>() -> Box<dyn Any> {
    let buckets: Box<dyn AnyBuckets> = Box::new(Buckets::<T>::new());
    Box::new(Index { buckets: AssertUnwindSafe(buckets), digests: Vec::new(), pending: Vec::new(), failed: Vec::new() })
}

impl Index {
    fn digest(&self, entity: Entity) -> Digest {
        self.digests.get(entity.index() as usize).copied().unwrap_or(ABSENT)
    }

    /// Removes an ordinary entity, if the index has it.
    #[inline]
    pub(super) fn remove(&mut self, entity: Entity) {
        let Some(digest) = self.digests.get_mut(entity.index() as usize) else { return };
        match core::mem::replace(digest, ABSENT) {
            ABSENT | PENDING => {}
            FAILED => self.failed.retain(|failed| failed.index() != entity.index()),
            digest => self.buckets.remove(entity, digest),
        }
    }

    /// Marks an ordinary entity as having a new value, or as about to get one.
    #[inline]
    pub(super) fn mark_pending(&mut self, entity: Entity) {
        self.remove(entity);
        let index = entity.index() as usize;
        if self.digests.len() <= index {
            self.digests.resize(index + 1, ABSENT);
        }
        self.digests[index] = PENDING;
        self.pending.push(entity);
    }

    #[inline]
    pub(super) fn is_up_to_date(&self) -> bool {
        self.pending.is_empty()
    }

    /// Inserts the pending entities into their buckets. If one panics, the rest stay pending.
    #[inline]
    pub(super) fn insert_pending(&mut self, store: &Store) {
        while let Some(entity) = self.pending.pop() {
            if self.digest(entity) == PENDING && store.entities().locate_ordinary(entity).is_some() {
                self.digests[entity.index() as usize] = FAILED;
                self.failed.push(entity);
                let digest = self.buckets.insert(entity, store);
                self.failed.pop();
                self.digests[entity.index() as usize] = digest.unwrap_or(ABSENT);
            }
        }
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.buckets.shrink_to_fit();
        self.digests.truncate(self.digests.iter().rposition(|&digest| digest != ABSENT).map_or(0, |last| last + 1));
        self.digests.shrink_to_fit();
        self.pending.shrink_to_fit();
        self.failed.shrink_to_fit();
    }

    pub(super) fn bytes(&self) -> usize {
        let mut members = 0;
        self.buckets.for_each(&mut |_, bucket| members += bucket.bytes());
        let lists = vec_bytes(&self.digests) + vec_bytes(&self.pending) + vec_bytes(&self.failed);
        size_of::<Index>() + self.buckets.bytes() + members + lists
    }

    /// Checks the invariants that need no user code.
    pub(super) fn check(&self, store: &Store, component: ComponentId) -> Result<()> {
        let (name, mut in_bucket, mut is_sound) = (&store.records()[component], 0, true);
        self.buckets.for_each(&mut |digest, members| {
            let members = members.entities(&store.entities.slots);
            in_bucket += members.len();
            is_sound &= members.len() > 0
                && members.len() == members.clone().fold(0, |count, _| count + 1)
                && members.clone().is_sorted_by(|a, b| a.index() < b.index())
                && { members }.all(|member| store.has(member, component) && self.digest(member) == digest);
        });
        ensure!(is_sound, "a bucket of the index of `{name}` is empty, out of order, or has a stray member");
        let expected = self.digests.iter().filter(|digest| digest.0 >= Digest::MIN).count();
        ensure!(in_bucket == expected, "the index of `{name}` has {in_bucket} members for {expected} digests");
        let outside = crate::base::hash::Set::from_iter(self.pending.iter().chain(&self.failed).copied());
        for (holder, ..) in store.holders(component) {
            let digest = self.digest(holder);
            let is_known = digest.0 >= Digest::MIN || (digest != ABSENT && outside.contains(&holder));
            ensure!(is_known, "the index of `{name}` has lost entity {holder}");
        }
        Ok(())
    }
}

impl Store {
    /// If `B` is an indexed component, prefetches the bucket of a value that is about to be inserted. That cache miss
    /// then overlaps the one for the old value's bucket.
    #[inline(always)]
    pub(crate) fn prefetch_bucket<B: Unpacked>(&self, value: &B) {
        if let Some(Sole { type_id, indexed: true, .. }) = B::SOLE
            && let Some(index) = self.records.of(type_id).index()
        {
            index.buckets.prefetch(value);
        }
    }

    /// The ordinary entities whose `T` equals `value`.
    #[inline(always)]
    pub(crate) fn find<T: Indexed>(&self, value: &T) -> Find<'_> {
        let index = self.records.of(TypeId::of::<T>()).index();
        let buckets = index.and_then(|index| (&**index.buckets as &dyn Any).downcast_ref::<Buckets<T>>());
        let in_bucket = buckets.and_then(|buckets| buckets.get(value, self)).unwrap_or(const { &Members::NONE });
        if let Some(index) = index.filter(|index| index.pending.len() | index.failed.len() != 0) {
            return Find::of(self.find_slow(value, index, in_bucket), &self.entities.slots);
        }
        in_bucket.entities(&self.entities.slots)
    }

    #[cold]
    #[inline(never)]
    fn find_slow<T: Indexed>(&self, value: &T, index: &Index, in_bucket: &Members) -> Vec<u32> {
        self.find_with_pending(index, in_bucket, &|entity| self.get(entity) == Some(value))
    }

    /// The slow path of `find`: the indexes of `in_bucket`, and of the pending and failed entities that `has_value`
    /// accepts, in descending order.
    fn find_with_pending(&self, index: &Index, in_bucket: &Members, has_value: &dyn Fn(Entity) -> bool) -> Vec<u32> {
        let outside = index.pending.iter().chain(&index.failed).copied().filter(|&entity| has_value(entity));
        let mut found = Vec::from_iter(in_bucket.entities(&self.entities.slots).chain(outside).map(Entity::index));
        found.sort_unstable();
        found.dedup();
        found.reverse();
        found
    }
}
