//! Reads and writes the values of links. Values are stored apart from the lists, so that one view can write them while
//! others walk the same links.

use super::connect::Connected;
use super::iter::Ends;
use crate::base::handle::Entity;
use crate::base::ids::RelationId;
use crate::column::pool::Pool;
use crate::component::{bundle::StackBox, traits::Relation};
use crate::store::staged::Staged;
use crate::store::{Store, record::Side};
use core::ptr::{self, NonNull};
use core::{marker::PhantomData, mem};

const ALIVE: &str = "the caller has checked that both ends are alive";

impl Store {
    /// The address of a link's value, if the link exists. Panics unless the relation's values are `R`s.
    #[inline]
    fn link_cell<R: Relation>(&self, relation: RelationId, source: Entity, target: Entity) -> Option<NonNull<R>> {
        let (handle, pool) = (self.find_link(relation, source, target)?, &self.relations[relation].pool);
        assert!(pool.descriptor().stores::<R>());
        // SAFETY: the assertion checked the type. A link's handle is the pool's, or the default for a zero-sized type.
        Some(unsafe { pool.typed_cell(handle) })
    }

    #[inline]
    pub(crate) fn link<R: Relation>(&self, relation: RelationId, source: Entity, target: Entity) -> Option<&R> {
        // SAFETY: the cell holds an `R`. Only a `TargetsMut` view writes it through `&Store`, and the access rules
        // keep such a view from coexisting with this borrow.
        self.link_cell(relation, source, target).map(|cell| unsafe { cell.as_ref() })
    }

    /// If there is no such link, the error is the store itself, so that the caller can borrow it to find out why.
    #[inline]
    pub(crate) fn link_mut<R: Relation>(&mut self, source: Entity, target: Entity) -> Result<&mut R, &Store> {
        let Some(relation) = self.relation_of::<R>() else { return Err(self) };
        let Some(mut cell) = self.link_cell(relation, source, target) else { return Err(self) };
        self.relations[relation].version().invalidate();
        // SAFETY: the cell holds an `R`, and the store is borrowed mutably.
        Ok(unsafe { cell.as_mut() })
    }

    /// Adds a link or overwrites its value, and returns whether the link is new. In an exclusive relation it replaces
    /// the source's old link. A displaced value is dropped last. Panics if an end is dead, or unless the relation's
    /// values are `R`s.
    ///
    /// The caller must run the hooks, and check for a cycle.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn put_link<R: Relation>(
        &mut self,
        relation: RelationId,
        source: Entity,
        value: StackBox<'_, R>,
        target: Entity,
    ) -> bool {
        assert!(self.relations[relation].pool.descriptor().stores::<R>());
        // SAFETY: the assertion checked that the relation's values are `R`s.
        unsafe { self.write_link(relation, (source, target), value, false) }.ok().expect(ALIVE)
    }

    /// The fast path of `put_link`. It changes nothing and returns the value if an end is dead, if the relation is not
    /// registered or has hooks or a watch, or if the link would form a forbidden cycle.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn put_plain_link<'v, R: Relation>(
        &mut self,
        source: Entity,
        value: StackBox<'v, R>,
        target: Entity,
    ) -> Option<StackBox<'v, R>> {
        let Some(relation) = self.relation_of::<R>() else { return Some(value) };
        // SAFETY: the relation was found by the type `R`.
        unsafe { self.write_link(relation, (source, target), value, true) }.err()
    }

    /// # Safety
    /// The relation's values must be `R`s.
    #[inline(always)]
    unsafe fn write_link<'v, R>(
        &mut self,
        relation: RelationId,
        (source, target): (Entity, Entity),
        value: StackBox<'v, R>,
        plain: bool,
    ) -> Result<bool, StackBox<'v, R>> {
        // SAFETY: the caller guarantees that the cell is for an `R`. It gets the box's value before any user code
        // runs. An old value is dropped in the box's memory, which outlives this call.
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

    /// `put_link`, with the first staged value. Panics unless that value has the relation's type.
    pub(crate) fn commit_link(
        &mut self,
        staged: &mut Staged,
        relation: RelationId,
        source: Entity,
        target: Entity,
    ) -> bool {
        let value = staged.values()[0];
        assert!(value.identity == self.relations[relation].pool.descriptor().identity());
        // SAFETY: the assertion checked the type. The cell takes the value over from `staged` before any user code
        // runs. An old value is dropped in the staged memory, which outlives this call.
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

    /// Stages a clone of the value of each outgoing link of `source` whose target is `wanted`, and applies `map` to the
    /// entity handles in each clone. Returns false if a value cannot be cloned.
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
            // SAFETY: a link has a value at its handle, which nothing writes while `&self` is held.
            if wanted(target)? && !unsafe { staged.push_clone(component, pool.descriptor(), pool.cell(handle), map) } {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// An iterator over a source's links in link order, which yields each target with the link's value: `(Entity, &R)`. It
/// is the item of the query term [`Targets`](crate::Targets).
pub struct Links<'w, R>(Ends<'w>, &'w Pool, PhantomData<&'w R>);

/// Like [`Links`], but yields `(Entity, &mut R)`. It is the item of the query term [`TargetsMut`](crate::TargetsMut).
pub struct LinksMut<'w, R>(Ends<'w>, &'w Pool, PhantomData<&'w mut R>);

impl<'w, R> Links<'w, R> {
    /// # Safety
    /// `ends` must be a source's links in the relation that owns `pool`, whose values must be `R`s. Nothing may write
    /// those values during `'w`.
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
    /// As for `Links::new`, and nothing else may read those values during `'w` either.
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
    // SAFETY: the caller of `new` guaranteed that the handle has an `R`, which nothing writes during `'w`.
    (target, unsafe { this.1.typed_cell(handle).as_ref() })
});

link_iterator!(<'w, R> LinksMut: (Entity, &'w mut R), |this, (handle, target)| {
    // SAFETY: the caller of `new` guaranteed exclusive access to these `R`s, and a list yields each handle once.
    (target, unsafe { this.1.typed_cell(handle).as_mut() })
});
