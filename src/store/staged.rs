//! Erased values that no row owns: on their way into one, or just out of one.
//!
//! Making a value runs user code, which may panic, so it cannot happen while a row is half filled. The values are made
//! here first, and `erased` commits them. If they never reach a row, they are dropped with this.

#![allow(unsafe_code)]

use super::Store;
use crate::base::commit::{Commit, bump};
use crate::base::{handle::Entity, ids::ComponentId, tick::Tick};
use crate::component::bundle::Parcel;
use crate::component::descriptor::{Descriptor, DropFn, Identity, Requirement};
use alloc::collections::VecDeque;
use bumpalo::Bump;
use core::ptr::NonNull;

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
    pub(super) values: VecDeque<Value>,
    arena: Bump,
}

// SAFETY: only a `Send + Sync` type has a descriptor, and the arena that the values are in moves with them.
unsafe impl Send for Staged {}
// SAFETY: a shared `Staged` is only asked for its size, which writes nothing.
unsafe impl Sync for Staged {}

impl Staged {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.values.len()
    }

    /// # Safety
    /// `make` writes one value of the descriptor's type, or panics and leaves none.
    #[inline]
    unsafe fn push(
        &mut self,
        component: ComponentId,
        descriptor: &Descriptor,
        make: impl FnOnce(NonNull<u8>),
    ) -> &mut Value {
        if self.values.is_empty() {
            self.arena.reset();
        }
        let cell = bump(&self.arena, descriptor.layout);
        make(cell);
        let commit = Commit::begin();
        let (identity, drop) = (descriptor.identity(), descriptor.drop);
        let value = self.values.push_back_mut(Value { component, identity, cell, ticks: None, drop });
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

    /// Stages a clone of a value. Returns false if the type cannot be cloned.
    ///
    /// # Safety
    /// `value` holds one of the descriptor's type, which nobody is writing.
    pub(super) unsafe fn push_clone(
        &mut self,
        component: ComponentId,
        descriptor: &Descriptor,
        value: NonNull<u8>,
    ) -> bool {
        // SAFETY: passed on from the caller, and `clone` is for that type.
        descriptor
            .clone
            .map(|clone| unsafe { _ = self.push(component, descriptor, |cell| clone(value, cell, 1)) })
            .is_some()
    }

    /// Stages the value of a zero-sized type. Panics if the descriptor cannot make one.
    pub(super) fn push_unit(&mut self, component: ComponentId, descriptor: &Descriptor) {
        let unit = descriptor.unit.expect("the caller has checked that this is a unit type");
        // SAFETY: the value has no bytes, and `unit` makes one and forgets it.
        unsafe { self.push(component, descriptor, |_| unit()) };
    }

    /// Drops every value, even if one of them panics, and keeps the memory.
    pub(super) fn clear(&mut self) {
        struct Rest<'a>(&'a mut Staged);
        impl Drop for Rest<'_> {
            fn drop(&mut self) {
                self.0.clear();
            }
        }
        let rest = Rest(self);
        while let Some(value) = rest.0.values.pop_back() {
            // SAFETY: the cell holds a value of that type. It is off the list, so a panic cannot drop it again.
            value.drop.inspect(|drop| unsafe { drop(value.cell, 1) });
        }
        core::mem::forget(rest);
    }

    pub(super) fn bytes(&self) -> usize {
        self.values.capacity() * size_of::<Value>() + self.arena.allocated_bytes()
    }
}

impl Drop for Staged {
    #[inline]
    fn drop(&mut self) {
        if !self.values.is_empty() {
            self.clear();
        }
    }
}

impl Store {
    /// Lends `work` an empty queue, whose memory the store keeps between calls. What is left in it is dropped.
    #[inline]
    pub(crate) fn staging<R>(&mut self, work: impl FnOnce(&mut Store, &mut Staged) -> R) -> R {
        let mut staged = core::mem::take(&mut self.staged);
        let result = work(self, &mut staged);
        staged.clear();
        self.staged = staged;
        result
    }

    /// Panics unless the component stores a `V`.
    #[inline]
    pub(crate) fn stage<V: 'static>(&self, staged: &mut Staged, component: ComponentId, value: Parcel<'_, V>) {
        let descriptor = &self.registry[component].descriptor;
        assert!(descriptor.stores::<V>());
        // SAFETY: the descriptor's type is `V`, and the parcel gives its value up.
        unsafe { staged.push(component, descriptor, |cell| cell.cast().copy_from_nonoverlapping(value.into_raw(), 1)) };
    }

    /// Stages the value of a zero-sized component. Panics if the component cannot make one.
    pub(crate) fn stage_unit(&self, staged: &mut Staged, component: ComponentId) {
        staged.push_unit(component, &self.registry[component].descriptor);
    }

    /// Stages the default of each required component that the entity lacks, or of all if there is no entity yet.
    #[inline]
    pub(crate) fn stage_defaults(
        &self,
        staged: &mut Staged,
        required: &[(ComponentId, Requirement)],
        of: Option<Entity>,
    ) {
        for (component, requirement) in required {
            if !of.is_some_and(|entity| self.has(entity, *component)) {
                // SAFETY: a requirement makes a value of its descriptor's type.
                unsafe { staged.push(*component, requirement.descriptor(), |cell| requirement.make()(cell)) };
            }
        }
    }

    /// Stages a clone of an entity's value. Returns false if it has none, or the type cannot be cloned.
    pub(crate) fn stage_clone(&self, staged: &mut Staged, entity: Entity, component: ComponentId) -> bool {
        let descriptor = &self.registry[component].descriptor;
        // SAFETY: the cell holds a value, which nobody writes while the store is borrowed like this.
        self.cell(entity, component).is_some_and(|value| unsafe { staged.push_clone(component, descriptor, value) })
    }
}
