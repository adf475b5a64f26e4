//! `Staged`: a queue of type-erased values that are on their way into a row, or have just left one.
//!
//! Making a value runs user code, which may panic, so it must not happen while a row is half filled. Values are made in
//! this queue first, and `erased` then commits them. The queue owns them, and drops any that never reach a row.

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
    /// The value's type. A commit compares it with the record's, since `component` may be from another store or have
    /// been reused.
    pub(super) identity: Identity,
    pub(super) cell: NonNull<u8>,
    /// The added and changed ticks, if the value came out of a row and is to keep them.
    pub(super) ticks: Option<[Tick; 2]>,
    drop: Option<DropFn>,
}

/// A queue of owned values, each with the component that it is for.
#[derive(Default)]
pub(crate) struct Staged {
    list: Vec<Value>,
    /// How many values at the front of `list` have been given away. Reset to 0 when the queue becomes empty.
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

    /// Removes the first `count` values without dropping them. Their memory stays valid until another value is staged.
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
        // SAFETY: `push` stored this function for the cell's type. The value is off the list, so a panic cannot drop it
        // twice.
        value.drop.inspect(|drop| unsafe { drop(value.cell, 1) });
    }

    /// Stages a value, which `make` writes into the cell that it is given.
    ///
    /// # Safety
    /// `make` must either write one value of the descriptor's type, or panic and leave none.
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

    /// Stages a bitwise copy of a value.
    ///
    /// # Safety
    /// `value` must point at a value of the descriptor's type. Unless that type can be copied bitwise, the value's
    /// owner must give it up.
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

    /// Stages a clone of a value, and applies `map` to the entity handles that are marked in the clone. Returns false
    /// if the type cannot be cloned.
    ///
    /// # Safety
    /// `value` must point at a value of the descriptor's type, which nobody is writing.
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
        // SAFETY: the caller guarantees the value's type, and both functions come from that type's descriptor. The
        // queue owns the clone before it is mapped, so a panic in the mapping still drops it.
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
