//! Erased values that no row owns: on their way into one, or just out of one.
//!
//! Making a value runs user code, which may panic, so it cannot happen while a row is half filled. The values are made
//! here first, and `erased` commits them. If they never reach a row, they are dropped with this.

#![allow(unsafe_code)]

use crate::base::commit::{Commit, bump};
use crate::base::{handle::Entity, ids::ComponentId, tick::Tick};
use crate::component::descriptor::{Descriptor, DropFn, Identity};
use alloc::vec::Vec;
use bumpalo::Bump;
use core::{ops::Range, ptr::NonNull};

#[derive(Clone, Copy)]
pub(super) struct Value {
    pub(super) component: ComponentId,
    /// What it is. A commit compares this with the record, since the id may be another store's, or have been reused.
    pub(super) identity: Identity,
    pub(super) cell: NonNull<u8>,
    /// When it was added and changed, if it has come out of a row and is to keep that.
    pub(super) ticks: Option<[Tick; 2]>,
    drop: Option<DropFn>,
}

/// A queue of owned values, each with the component that it is for.
#[derive(Default)]
pub(crate) struct Staged {
    list: Vec<Value>,
    /// How many at the front of the list have been given away. It is 0 if there are no others.
    taken: usize,
    arena: Bump,
}

// SAFETY: only a `Send + Sync` type has a descriptor, and the arena that the values are in moves with them.
unsafe impl Send for Staged {}
// SAFETY: a shared `Staged` is only read, and its arena only asked for its size.
unsafe impl Sync for Staged {}

impl Staged {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.list.len() - self.taken
    }

    #[inline(always)]
    pub(super) fn values(&self) -> &[Value] {
        &self.list[self.taken..]
    }

    #[inline(always)]
    pub(super) fn values_mut(&mut self) -> &mut [Value] {
        &mut self.list[self.taken..]
    }

    /// Gives up the first `count` values. Their memory stays until the next is staged.
    #[inline(always)]
    pub(super) fn forget_front(&mut self, count: usize) {
        assert!(count <= self.len());
        self.taken += count;
        if self.taken == self.list.len() {
            self.list.clear();
            self.taken = 0;
        }
    }

    /// The component of each value.
    #[inline]
    pub(crate) fn components(&self) -> impl Iterator<Item = ComponentId> + Clone {
        self.values().iter().map(|value| value.component)
    }

    /// Whether a value at one of these positions is of this component.
    #[inline]
    pub(crate) fn has(&self, positions: Range<usize>, component: ComponentId) -> bool {
        !positions.is_empty() && self.values()[positions].iter().any(|value| value.component == component)
    }

    /// Drops the first value of a component, if there is one.
    pub(crate) fn discard(&mut self, component: ComponentId) {
        let position = self.components().position(|other| other == component);
        if let Some(position) = position {
            self.values_mut()[..=position].rotate_right(1);
            self.drop_first();
        }
    }

    fn drop_first(&mut self) {
        let value = self.values()[0];
        self.forget_front(1);
        // SAFETY: the cell holds a value of that type. It is off the list, so a panic cannot drop it again.
        value.drop.inspect(|drop| unsafe { drop(value.cell, 1) });
    }

    /// # Safety
    /// `make` writes one value of the descriptor's type, or panics and leaves none.
    #[inline(always)]
    pub(super) unsafe fn push(
        &mut self,
        component: ComponentId,
        descriptor: &Descriptor,
        make: impl FnOnce(NonNull<u8>),
    ) -> &mut Value {
        if self.list.is_empty() {
            self.arena.reset();
        }
        let cell = bump(&self.arena, descriptor.layout);
        make(cell);
        let commit = Commit::begin();
        let (identity, drop) = (descriptor.identity(), descriptor.drop);
        let value = self.list.push_mut(Value { component, identity, cell, ticks: None, drop });
        commit.end();
        value
    }

    /// Stages the bytes of a value.
    ///
    /// # Safety
    /// `value` holds one of the descriptor's type. Either that is bitwise, or its owner gives it up.
    pub(super) unsafe fn push_bytes(
        &mut self,
        component: ComponentId,
        descriptor: &Descriptor,
        value: NonNull<u8>,
    ) -> &mut Value {
        // SAFETY: passed on from the caller.
        unsafe {
            self.push(component, descriptor, |cell| cell.copy_from_nonoverlapping(value, descriptor.layout.size()))
        }
    }

    /// Stages a clone of a value, and maps the handles that are marked in it. Returns false if the type cannot be
    /// cloned.
    ///
    /// # Safety
    /// `value` holds one of the descriptor's type, which nobody is writing.
    #[inline(always)]
    pub(super) unsafe fn push_clone(
        &mut self,
        component: ComponentId,
        descriptor: &Descriptor,
        value: NonNull<u8>,
        map: &mut dyn FnMut(Entity) -> Entity,
    ) -> bool {
        if !descriptor.can_clone() {
            return false;
        }
        // SAFETY: passed on from the caller, and both functions are for that type. The queue owns the clone by the time
        // that it is mapped.
        unsafe {
            let cell = self.push(component, descriptor, |cell| descriptor.clone_values(value, cell, 1)).cell;
            descriptor.map.inspect(|map_handles| map_handles(cell, map));
        }
        true
    }

    /// Drops every value, even if one of them panics, and keeps the memory.
    #[inline]
    pub(crate) fn clear(&mut self) {
        if !self.list.is_empty() {
            self.drop_each();
        }
    }

    fn drop_each(&mut self) {
        struct Rest<'a>(&'a mut Staged);
        impl Drop for Rest<'_> {
            fn drop(&mut self) {
                self.0.clear();
            }
        }
        let rest = Rest(self);
        while !rest.0.list.is_empty() {
            rest.0.drop_first();
        }
        core::mem::forget(rest);
    }

    pub(super) fn bytes(&self) -> usize {
        self.list.capacity() * size_of::<Value>() + self.arena.allocated_bytes()
    }
}

impl Drop for Staged {
    #[inline]
    fn drop(&mut self) {
        self.clear();
    }
}
