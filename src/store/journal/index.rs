//! Finds the holders of a component by its value.
//!
//! `Hash` and `Eq` are user code, so they cannot run in a commit. There an entity is only taken out of its bucket and
//! made to wait; `settle` files it afterwards. Each holder is filed, waiting or stuck, and `find` compares the values
//! of those that are not filed. So it is right even after a panic.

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

/// In place of a digest: the entity has no value, or has not been filed under it.
const ABSENT: Digest = Digest(0);
const WAITING: Digest = Digest(1);
/// Filing it has panicked, and is not tried again until its value is next written.
const STUCK: Digest = Digest(2);

pub(crate) struct Index {
    buckets: AssertUnwindSafe<Box<dyn AnyBuckets>>,
    /// By entity index. Those past the end are absent.
    digests: Vec<Digest>,
    /// All who wait, and perhaps some who no longer do.
    waiting: Vec<Entity>,
    stuck: Vec<Entity>,
}

/// What the derive gives `Component::__INDEX`.
pub fn new_index<T: Indexed>() -> Box<dyn Any> {
    let buckets: Box<dyn AnyBuckets> = Box::new(Buckets::<T>::new());
    Box::new(Index { buckets: AssertUnwindSafe(buckets), digests: Vec::new(), waiting: Vec::new(), stuck: Vec::new() })
}

impl Index {
    fn digest(&self, entity: Entity) -> Digest {
        self.digests.get(entity.index() as usize).copied().unwrap_or(ABSENT)
    }

    /// An ordinary entity no longer has the value that it had, if any.
    #[inline]
    pub(super) fn forget(&mut self, entity: Entity) {
        let Some(digest) = self.digests.get_mut(entity.index() as usize) else { return };
        match core::mem::replace(digest, ABSENT) {
            ABSENT | WAITING => {}
            STUCK => self.stuck.retain(|stuck| stuck.index() != entity.index()),
            digest => self.buckets.remove(entity, digest),
        }
    }

    /// An ordinary entity has a new value, or is about to get one.
    #[inline]
    pub(super) fn refile(&mut self, entity: Entity) {
        self.forget(entity);
        let index = entity.index() as usize;
        if self.digests.len() <= index {
            self.digests.resize(index + 1, ABSENT);
        }
        self.digests[index] = WAITING;
        self.waiting.push(entity);
    }

    #[inline]
    pub(super) fn is_settled(&self) -> bool {
        self.waiting.is_empty()
    }

    /// Files those who wait. After a panic, the rest still do.
    #[inline]
    pub(super) fn settle(&mut self, store: &Store) {
        while let Some(entity) = self.waiting.pop() {
            if self.digest(entity) == WAITING && store.entities().locate_ordinary(entity).is_some() {
                self.digests[entity.index() as usize] = STUCK;
                self.stuck.push(entity);
                let digest = self.buckets.insert(entity, store);
                self.stuck.pop();
                self.digests[entity.index() as usize] = digest.unwrap_or(ABSENT);
            }
        }
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.buckets.shrink_to_fit();
        self.digests.truncate(self.digests.iter().rposition(|&digest| digest != ABSENT).map_or(0, |last| last + 1));
        self.digests.shrink_to_fit();
        self.waiting.shrink_to_fit();
        self.stuck.shrink_to_fit();
    }

    pub(super) fn bytes(&self) -> usize {
        let mut members = 0;
        self.buckets.for_each(&mut |_, bucket| members += bucket.bytes());
        let lists = vec_bytes(&self.digests) + vec_bytes(&self.waiting) + vec_bytes(&self.stuck);
        size_of::<Index>() + self.buckets.bytes() + members + lists
    }

    /// Verifies all that it can without running user code.
    pub(super) fn check(&self, store: &Store, component: ComponentId) -> Result<()> {
        let (name, mut filed, mut is_sound) = (&store.records()[component], 0, true);
        self.buckets.for_each(&mut |digest, members| {
            let members = members.entities(&store.entities.slots);
            filed += members.len();
            is_sound &= members.len() > 0
                && members.len() == members.clone().fold(0, |count, _| count + 1)
                && members.clone().is_sorted_by(|a, b| a.index() < b.index())
                && { members }.all(|member| store.has(member, component) && self.digest(member) == digest);
        });
        ensure!(is_sound, "a bucket of the index of `{name}` is empty, out of order, or has a stray member");
        let expected = self.digests.iter().filter(|digest| digest.0 >= Digest::LEAST).count();
        ensure!(filed == expected, "the index of `{name}` has {filed} members for {expected} digests");
        let unfiled = crate::base::hash::Set::from_iter(self.waiting.iter().chain(&self.stuck));
        for (holder, ..) in store.holders(component) {
            let digest = self.digest(holder);
            let is_known = digest.0 >= Digest::LEAST || (digest != ABSENT && unfiled.contains(&holder));
            ensure!(is_known, "the index of `{name}` has lost entity {holder}");
        }
        Ok(())
    }
}

impl Store {
    /// If `B` is an indexed component, starts to fetch the bucket of a value that is about to be inserted. That wait
    /// then overlaps the one for the old value's bucket.
    #[inline(always)]
    pub(crate) fn prefetch_bucket<B: Unpacked>(&self, value: &B) {
        if let Some(Sole { key, indexed: true, .. }) = B::SOLE
            && let Some(index) = self.records.of(key).index()
        {
            index.buckets.prefetch(value);
        }
    }

    /// The ordinary entities whose `T` equals `value`.
    #[inline(always)]
    pub(crate) fn find<T: Indexed>(&self, value: &T) -> Find<'_> {
        let index = self.records.of(TypeId::of::<T>()).index();
        let buckets = index.and_then(|index| (&**index.buckets as &dyn Any).downcast_ref::<Buckets<T>>());
        let filed = buckets.and_then(|buckets| buckets.get(value, self)).unwrap_or(const { &Members::NONE });
        if let Some(index) = index.filter(|index| index.waiting.len() | index.stuck.len() != 0) {
            return Find::of(self.find_among_unfiled(value, index, filed), &self.entities.slots);
        }
        filed.entities(&self.entities.slots)
    }

    /// The indices of the entities, descending.
    #[cold]
    #[inline(never)]
    fn find_among_unfiled<T: Indexed>(&self, value: &T, index: &Index, filed: &Members) -> Vec<u32> {
        let unfiled =
            index.waiting.iter().chain(&index.stuck).copied().filter(|&entity| self.get(entity) == Some(value));
        let mut found = Vec::from_iter(filed.entities(&self.entities.slots).chain(unfiled).map(Entity::index));
        found.sort_unstable_by(|a, b| b.cmp(a));
        found.dedup();
        found
    }
}
