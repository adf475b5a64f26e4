//! Finds the holders of a component by its value.
//!
//! `Hash` and `Eq` are user code, so they cannot run in a commit. There an entity is only taken out of its bucket and
//! made to wait; `settle` files it afterwards. Each holder is filed, waiting or stuck, and `find` compares the values of
//! those that are not filed. So it is right even after a panic.

use super::buckets::{AnyBuckets, Buckets, Digest};
use super::members::Find;
use crate::base::error::{Result, ensure};
use crate::base::{handle::Entity, ids::ComponentId, vec_bytes};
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

    pub(super) fn clear(&mut self) {
        self.buckets.clear();
        self.digests.clear();
        self.waiting.clear();
        self.stuck.clear();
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
        let (name, mut filed, mut is_sound) = (&store.registry()[component], 0, true);
        self.buckets.for_each(&mut |digest, members| {
            filed += members.iter().len();
            is_sound &= members.iter().len() > 0
                && members.iter().is_sorted_by(|a, b| a.index() < b.index())
                && members.iter().all(|member| store.has(member, component) && self.digest(member) == digest);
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
    /// The ordinary entities whose `T` equals `value`.
    #[inline]
    pub(crate) fn find<T: Indexed>(&self, value: &T) -> Find<'_> {
        let watch = self.registry.of(TypeId::of::<T>()).watch.as_deref();
        let Some(index) = watch.and_then(|watch| watch.index.as_deref()) else { return Find::none() };
        let buckets: &dyn Any = &**index.buckets;
        let members = buckets.downcast_ref::<Buckets<T>>().and_then(|buckets| buckets.get(value, self));
        let filed = members.map_or(Find::none(), |members| members.iter());
        if index.waiting.is_empty() && index.stuck.is_empty() {
            return filed;
        }
        core::hint::cold_path();
        filed.and(index.waiting.iter().chain(&index.stuck).copied().filter(|&entity| self.get(entity) == Some(value)))
    }
}
