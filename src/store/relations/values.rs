//! The values of links. They are apart from the lists, so that a view can write them while others walk those.

use super::connect::Connected;
use super::iter::Ends;
use crate::base::handle::Entity;
use crate::base::ids::RelationId;
use crate::column::pool::Pool;
use crate::component::{bundle::Parcel, traits::Relation};
use crate::store::staged::Staged;
use crate::store::{Store, record::Side};
use core::ptr::{self, NonNull};
use core::{marker::PhantomData, mem};

const ALIVE: &str = "the caller has checked that both ends are alive";

impl Store {
    /// Panics unless the relation's values are `R`s.
    #[inline]
    fn link_cell<R: Relation>(&self, relation: RelationId, source: Entity, target: Entity) -> Option<NonNull<R>> {
        let (handle, pool) = (self.find_link(relation, source, target)?, &self.relations[relation].pool);
        assert!(pool.descriptor().stores::<R>());
        // SAFETY: a living link has a value at its handle, unless that has no size.
        Some(unsafe { pool.typed_cell(handle) })
    }

    #[inline]
    pub(crate) fn link<R: Relation>(&self, relation: RelationId, source: Entity, target: Entity) -> Option<&R> {
        // SAFETY: the cell holds an `R`, and nobody writes it while the store is borrowed like this.
        self.link_cell(relation, source, target).map(|cell| unsafe { cell.as_ref() })
    }

    /// If there is no such link, this lends the store back, so that the caller can find out why.
    #[inline]
    pub(crate) fn link_mut<R: Relation>(&mut self, source: Entity, target: Entity) -> Result<&mut R, &Store> {
        let Some(relation) = self.relation_of::<R>() else { return Err(self) };
        let Some(mut cell) = self.link_cell(relation, source, target) else { return Err(self) };
        self.relations[relation].version().invalidate();
        // SAFETY: the cell holds an `R`, and the store is borrowed mutably.
        Ok(unsafe { cell.as_mut() })
    }

    /// Adds or overwrites a link, in place of the old one if the relation is exclusive, and then drops the value that it
    /// displaces. Says whether it is new. Panics if an end is dead, or unless the relation's values are `R`s.
    ///
    /// It is for the caller to tell the hooks, and to check for a loop.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn put_link<R: Relation>(
        &mut self,
        relation: RelationId,
        source: Entity,
        value: Parcel<'_, R>,
        target: Entity,
    ) -> bool {
        assert!(self.relations[relation].pool.descriptor().stores::<R>());
        // SAFETY: the relation's values are `R`s.
        unsafe { self.write_link(relation, (source, target), value, false) }.ok().expect(ALIVE)
    }

    /// `put_link`, unless an end is dead, or the relation is unknown, has hooks or a watch, or forbids the link. Then
    /// the value comes back.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn put_plain_link<'v, R: Relation>(
        &mut self,
        source: Entity,
        value: Parcel<'v, R>,
        target: Entity,
    ) -> Option<Parcel<'v, R>> {
        let Some(relation) = self.relation_of::<R>() else { return Some(value) };
        // SAFETY: it is the relation of `R`.
        unsafe { self.write_link(relation, (source, target), value, true) }.err()
    }

    /// # Safety
    /// The relation's values are `R`s.
    #[inline(always)]
    unsafe fn write_link<'v, R>(
        &mut self,
        relation: RelationId,
        (source, target): (Entity, Entity),
        value: Parcel<'v, R>,
        plain: bool,
    ) -> Result<bool, Parcel<'v, R>> {
        // SAFETY: the cell is an `R`'s, and takes over the parcel's value, whose memory outlives this call.
        unsafe {
            let Some(Connected { handle, is_new, occupied }) = self.connect(relation, source, target, plain) else {
                return Err(value);
            };
            if size_of::<R>() == 0 && !mem::needs_drop::<R>() {
                return Ok(is_new);
            }
            let (cell, value) = (self.relations[relation].pool.typed_cell::<R>(handle), value.into_raw());
            if occupied && mem::needs_drop::<R>() {
                ptr::swap_nonoverlapping(cell.as_ptr(), value.as_ptr(), 1);
                value.drop_in_place();
            } else {
                cell.copy_from_nonoverlapping(value, 1);
            }
            Ok(is_new)
        }
    }

    /// `put_link`, with the first staged value. Panics unless that is of the relation's type.
    pub(crate) fn commit_link(
        &mut self,
        staged: &mut Staged,
        relation: RelationId,
        source: Entity,
        target: Entity,
    ) -> bool {
        let value = staged.values()[0];
        assert!(value.identity == self.relations[relation].pool.descriptor().identity());
        // SAFETY: the cell is of the value's type, and takes it over from the queue, whose memory outlives this call.
        unsafe {
            let Connected { handle, is_new, occupied } = self.connect(relation, source, target, false).expect(ALIVE);
            staged.forget_front(1);
            let (record, pool) = (&self.relations[relation], &self.relations[relation].pool);
            if record.is_valued() {
                ptr::swap_nonoverlapping(
                    pool.cell(handle).as_ptr(),
                    value.cell.as_ptr(),
                    pool.descriptor().layout.size(),
                );
                pool.descriptor().drop.filter(|_| occupied).inspect(|drop| drop(value.cell, 1));
            }
            is_new
        }
    }

    /// Goes through an entity's links out in one relation, and stages a clone of the value of each whose target is
    /// `wanted`, with its marked handles mapped. Returns false if the type cannot be cloned.
    #[inline(always)]
    pub(crate) fn stage_link_clones<E>(
        &self,
        staged: &mut Staged,
        (relation, source): (RelationId, Entity),
        map: &mut dyn FnMut(Entity) -> Entity,
        mut wanted: impl FnMut(Entity) -> Result<bool, E>,
    ) -> Result<bool, E> {
        let (record, Some(list)) = (&self.relations[relation], self.list(relation, Side::Out, source)) else {
            return Ok(true);
        };
        let (component, pool) = (record.column(Side::Out), &record.pool);
        for (handle, target) in record.lists(Side::Out).ends(list) {
            // SAFETY: a living link has a value at its handle, which nobody writes while the store is borrowed like
            // this.
            if wanted(target)? && !unsafe { staged.push_clone(component, pool.descriptor(), pool.cell(handle), map) } {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// A source's targets with the value of each link, in link order. The item of [`Targets`](crate::Targets).
pub struct Links<'w, R>(Ends<'w>, &'w Pool, PhantomData<&'w R>);

/// [`Links`], with values that can be written. The item of [`TargetsMut`](crate::TargetsMut).
pub struct LinksMut<'w, R>(Ends<'w>, &'w Pool, PhantomData<&'w mut R>);

impl<'w, R> Links<'w, R> {
    /// # Safety
    /// They are a source's links in the relation of this pool of `R`s. For `'w`, nothing writes their values.
    #[inline]
    pub(crate) unsafe fn new(ends: Ends<'w>, pool: &'w Pool) -> Self {
        Links(ends, pool, PhantomData)
    }
}

impl<R> Clone for Links<'_, R> {
    fn clone(&self) -> Self {
        Links(self.0.clone(), self.1, PhantomData)
    }
}

impl<'w, R> LinksMut<'w, R> {
    /// # Safety
    /// As for `Links::new`, and nothing else reads those values either.
    #[inline]
    pub(crate) unsafe fn new(ends: Ends<'w>, pool: &'w Pool) -> Self {
        LinksMut(ends, pool, PhantomData)
    }
}

/// Implements the iterator traits for a wrapper whose field 0 is an `Ends`, given how to make an item.
macro_rules! link_iterator {
    (<$w:lifetime, $R:ident> $name:ident: $item:ty, |$this:ident, $link:pat_param| $make:expr) => {
        impl<$w, $R> Iterator for $name<$w, $R> {
            type Item = $item;

            #[inline]
            fn next(&mut self) -> Option<$item> {
                let ($link, $this) = (self.0.next()?, &*self);
                Some($make)
            }

            #[inline]
            fn size_hint(&self) -> (usize, Option<usize>) {
                self.0.size_hint()
            }

            #[inline]
            fn count(self) -> usize {
                self.0.len()
            }
        }

        impl<$w, $R> DoubleEndedIterator for $name<$w, $R> {
            #[inline]
            fn next_back(&mut self) -> Option<$item> {
                let ($link, $this) = (self.0.next_back()?, &*self);
                Some($make)
            }
        }

        impl<$w, $R> ExactSizeIterator for $name<$w, $R> {}
        impl<$w, $R> core::iter::FusedIterator for $name<$w, $R> {}

        crate::base::opaque_debug!([$R] $name<'_, $R>);
    };
}

link_iterator!(<'w, R> Links: (Entity, &'w R), |this, (handle, target)| {
    // SAFETY: the contract of `new`.
    (target, unsafe { this.1.typed_cell(handle).as_ref() })
});

link_iterator!(<'w, R> LinksMut: (Entity, &'w mut R), |this, (handle, target)| {
    // SAFETY: the contract of `new`, and a list gives each of its links once.
    (target, unsafe { this.1.typed_cell(handle).as_mut() })
});
