//! The values of a relation's links, apart from its topology, so that a view can write one while others walk the other.
//!
//! There is a value exactly at the ids of living links.

#![allow(unsafe_code)]

use super::Contents;
use super::ring::{Ring, ring_iterator};
use crate::base::ids::{LinkId, RelationId};
use crate::base::{handle::Entity, vec_bytes};
use crate::component::traits::Relation;
use alloc::{boxed::Box, vec::Vec};
use core::{any::Any, cell::UnsafeCell, marker::PhantomData};

/// `Values<R>`, for code that does not know `R`.
pub(crate) trait Payload: Any + Send + Sync {
    /// Drops the value of a link that has gone.
    fn discard(&mut self, link: LinkId);
    fn contains(&self, link: LinkId) -> bool;
    /// Frees the memory, when there are no links.
    fn reset(&mut self);
    fn bytes(&self) -> usize;

    /// A payload of the same type, without values.
    fn empty(&self) -> Box<dyn Payload>;
    /// Drops every value, and keeps the memory.
    fn clear(&mut self);
    fn can_clone(&self) -> bool;
    /// Clones every value into an empty payload of the same type. If there is a value, the type can be cloned.
    fn clone_to(&self, to: &mut dyn Payload);
    /// Clones a living link's value, if the type can be cloned.
    fn clone_link(&self, link: LinkId) -> Option<ClonedLink>;
}

/// Links a source to a target, in the relation that it came from, with the value that it holds.
pub(crate) type ClonedLink = Box<dyn FnOnce(&mut Contents, RelationId, Entity, Entity)>;

/// Makes an empty payload one of the same type as another, if it is not.
pub(crate) fn fit(payload: &mut Box<dyn Payload>, like: &dyn Payload) {
    if (&**payload as &dyn Any).type_id() != (like as &dyn Any).type_id() {
        *payload = like.empty();
    }
}

pub struct Values<R>(pub(crate) Vec<UnsafeCell<Option<R>>>);

// SAFETY: a shared `Values` is written only by `LinksMut`, whose maker has exclusive access to those links.
unsafe impl<R: Send + Sync> Sync for Values<R> {}

impl<R> Values<R> {
    pub(crate) fn new() -> Self {
        Values(Vec::new())
    }

    #[inline]
    pub(crate) fn get(&self, link: LinkId) -> Option<&R> {
        // SAFETY: a `LinksMut` that could write this link excludes every reader of it.
        unsafe { &*self.0.get(link.index())?.get() }.as_ref()
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, link: LinkId) -> Option<&mut R> {
        self.0.get_mut(link.index())?.get_mut().as_mut()
    }

    /// Stores a link's value, and returns the one that it displaces.
    #[inline]
    pub(crate) fn put(&mut self, link: LinkId, value: R) -> Option<R> {
        if link.index() == self.0.len() {
            self.0.push(UnsafeCell::new(None));
        }
        self.0[link.index()].get_mut().replace(value)
    }
}

impl<R: Relation> Payload for Values<R> {
    fn discard(&mut self, link: LinkId) {
        drop(self.0[link.index()].get_mut().take());
    }

    fn contains(&self, link: LinkId) -> bool {
        self.get(link).is_some()
    }

    fn reset(&mut self) {
        self.0 = Vec::new();
    }

    fn bytes(&self) -> usize {
        vec_bytes(&self.0)
    }

    fn empty(&self) -> Box<dyn Payload> {
        Box::new(Values::<R>::new())
    }

    fn clear(&mut self) {
        self.0.clear();
    }

    fn can_clone(&self) -> bool {
        R::CLONE.clone.is_some()
    }

    fn clone_to(&self, to: &mut dyn Payload) {
        let to: &mut Self = (to as &mut dyn Any).downcast_mut().expect("the payloads are of one type");
        debug_assert!(to.0.is_empty());
        let clone = |value| R::CLONE.clone.expect("the caller has checked that the type can be cloned")(value);
        // SAFETY: as in `get`.
        to.0.extend(self.0.iter().map(|cell| UnsafeCell::new(unsafe { &*cell.get() }.as_ref().map(clone))));
    }

    fn clone_link(&self, link: LinkId) -> Option<ClonedLink> {
        let value = R::CLONE.clone?(self.get(link).expect(LIVING));
        Some(Box::new(move |contents, relation, source, target| _ = contents.put_link(relation, source, value, target)))
    }
}

/// A source's targets with the value of each link, in link order. The item of [`Targets`](crate::Targets).
pub struct Links<'w, R>(pub(crate) Ring<'w>, pub(crate) &'w Values<R>);

/// [`Links`], with values that can be written. The item of [`TargetsMut`](crate::TargetsMut).
pub struct LinksMut<'w, R>(Ring<'w>, &'w Values<R>, PhantomData<&'w mut R>);

impl<R> Clone for Links<'_, R> {
    fn clone(&self) -> Self {
        Links(self.0.clone(), self.1)
    }
}

impl<'w, R> LinksMut<'w, R> {
    /// # Safety
    /// For `'w`, nothing else reads or writes the values of the ring's links.
    #[inline]
    pub(crate) unsafe fn new(ring: Ring<'w>, values: &'w Values<R>) -> Self {
        LinksMut(ring, values, PhantomData)
    }
}

const LIVING: &str = "a living link has a value";

ring_iterator!(<'w, R> Links: (Entity, &'w R), |this, (link, target)| (target, this.1.get(link).expect(LIVING)));

ring_iterator!(<'w, R> LinksMut: (Entity, &'w mut R), |this, (link, target)| {
    // SAFETY: the contract of `new`, and a ring gives each of its links once.
    (target, unsafe { &mut *this.1.0[link.index()].get() }.as_mut().expect(LIVING))
});

crate::base::opaque_debug!([R] Links<'_, R>);
crate::base::opaque_debug!([R] LinksMut<'_, R>);
