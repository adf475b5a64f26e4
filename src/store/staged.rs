//! Erased values that no row owns: on their way into one, or just out of one.
//!
//! Making a value runs user code, which may panic, so it cannot happen while a row is half filled. The values are made
//! here first, and `erased` commits them. If they never reach a row, they are dropped with this.

#![allow(unsafe_code)]

use super::Store;
use super::{record::Role, registry::Registry};
use crate::base::commit::{Commit, bump};
use crate::base::{handle::Entity, ids::ComponentId, tick::Tick};
use crate::component::bundle::{Parcel, Sink, Unpacked};
use crate::component::descriptor::{Descriptor, DropFn, Identity, Requirement};
use crate::component::traits::Component;
use alloc::collections::VecDeque;
use bumpalo::Bump;
use core::{any::TypeId, marker::PhantomData, ops::Range, ptr::NonNull};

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
// SAFETY: a shared `Staged` is only read, and its arena only asked for its size.
unsafe impl Sync for Staged {}

impl Staged {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.values.len()
    }

    /// The component of each value.
    #[inline]
    pub(crate) fn components(&self) -> impl Iterator<Item = ComponentId> + Clone {
        self.values.iter().map(|value| value.component)
    }

    /// Whether a value at one of these positions is of this component.
    #[inline]
    pub(crate) fn has(&self, positions: Range<usize>, component: ComponentId) -> bool {
        self.values.range(positions).any(|value| value.component == component)
    }

    /// Drops the first value of a component, if there is one.
    pub(crate) fn discard(&mut self, component: ComponentId) {
        let position = self.components().position(|other| other == component);
        if let Some(value) = position.and_then(|position| self.values.remove(position)) {
            // SAFETY: the cell holds a value of that type, which is off the list.
            value.drop.inspect(|drop| unsafe { drop(value.cell, 1) });
        }
    }

    /// # Safety
    /// `make` writes one value of the descriptor's type, or panics and leaves none.
    #[inline]
    pub(super) unsafe fn push(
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

    /// Stages a clone of a value, and maps the handles that are marked in it. Returns false if the type cannot be cloned.
    ///
    /// # Safety
    /// `value` holds one of the descriptor's type, which nobody is writing.
    #[inline]
    pub(super) unsafe fn push_clone(
        &mut self,
        component: ComponentId,
        descriptor: &Descriptor,
        value: NonNull<u8>,
        map: &mut dyn FnMut(Entity) -> Entity,
    ) -> bool {
        let Some(clone) = descriptor.clone else { return false };
        // SAFETY: passed on from the caller, and both functions are for that type. The queue owns the clone by the time
        // that it is mapped.
        unsafe {
            let cell = self.push(component, descriptor, |cell| clone(value, cell, 1)).cell;
            descriptor.map.inspect(|map_handles| map_handles(cell, map));
        }
        true
    }

    /// Drops every value, even if one of them panics, and keeps the memory.
    pub(crate) fn clear(&mut self) {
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

/// Stages the values of a bundle whose types are registered.
struct Staging<'a>(&'a mut Staged, &'a Registry);

impl Sink for Staging<'_> {
    #[inline]
    unsafe fn put<T: Component>(&mut self, value: NonNull<T>) -> bool {
        let (component, descriptor) = (self.1.id_of(TypeId::of::<T>()), Descriptor::of::<T>());
        // SAFETY: the descriptor is that of `T`, and the caller gives the value up.
        unsafe { self.0.push(component, &descriptor, |cell| cell.cast().copy_from_nonoverlapping(value, 1)) };
        false
    }
}

impl Store {
    /// Lends `work` an empty queue, whose memory the store keeps between calls. What is left in it is dropped.
    #[inline]
    pub(crate) fn staging<R>(&mut self, work: impl FnOnce(&mut Store, &mut Staged) -> R) -> R {
        let mut staged = self.take_staged();
        let result = work(self, &mut staged);
        self.keep_staged(staged);
        result
    }

    /// The first half of `staging`.
    #[inline]
    pub(crate) fn take_staged(&mut self) -> Staged {
        core::mem::take(&mut self.staged)
    }

    /// The second half.
    #[inline]
    pub(crate) fn keep_staged(&mut self, mut staged: Staged) {
        staged.clear();
        self.staged = staged;
    }

    /// The type of what is staged for a component. For a side of a relation, it is that of the links' values.
    #[inline]
    pub(crate) fn staged_type(&self, component: ComponentId) -> &Descriptor {
        match self.registry[component].role {
            Role::Links(relation, _) => self.relations[relation].pool().descriptor(),
            _ => &self.registry[component].descriptor,
        }
    }

    /// Stages each value of a bundle, which the user calls `name`. Panics if it names a type twice.
    #[inline]
    pub(crate) fn stage_bundle<B: Unpacked>(&mut self, staged: &mut Staged, bundle: Parcel<'_, B>, name: &str) {
        self.bundle_id(PhantomData::<B>, name);
        // SAFETY: this sink takes any type, and is whole after each value.
        unsafe { bundle.put(&mut Staging(staged, &self.registry)) };
    }

    /// Panics unless the component stores a `V`.
    #[inline]
    pub(crate) fn stage<V: 'static>(&self, staged: &mut Staged, component: ComponentId, value: Parcel<'_, V>) {
        let descriptor = &self.registry[component].descriptor;
        assert!(descriptor.stores::<V>());
        // SAFETY: the descriptor's type is `V`, and the parcel gives its value up.
        unsafe { staged.push(component, descriptor, |cell| cell.cast().copy_from_nonoverlapping(value.into_raw(), 1)) };
    }

    /// Stages the value of a zero-sized component or link. Panics if the type cannot make one.
    pub(crate) fn stage_unit(&self, staged: &mut Staged, component: ComponentId) {
        let descriptor = self.staged_type(component);
        let unit = descriptor.unit.expect("the caller has checked that this is a unit type");
        // SAFETY: the value has no bytes, and `unit` makes one and forgets it.
        unsafe { staged.push(component, descriptor, |_| unit()) };
    }

    /// Stages the defaults that the values at some positions require, unless they are staged from the first of those on,
    /// or the entity has them.
    #[inline]
    pub(crate) fn stage_required(&mut self, staged: &mut Staged, positions: Range<usize>, of: Option<Entity>) {
        for position in positions.clone() {
            self.stage_required_by(staged, staged.values[position].component, positions.start, of);
        }
    }

    /// `stage_required` for one component, of a row that is staged from the position `first` on.
    #[inline]
    pub(crate) fn stage_required_by(&mut self, staged: &mut Staged, by: ComponentId, first: usize, of: Option<Entity>) {
        if self.registry[by].has_requirements {
            let bundle = self.solo(by);
            for required in self.bundle(bundle).required.chunks(1) {
                if !staged.has(first..staged.len(), required[0].0) {
                    self.stage_defaults(staged, required, of);
                }
            }
        }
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

    /// Stages a clone of an entity's value, with its marked handles mapped. Returns false if it has none, or the type
    /// cannot be cloned.
    #[inline]
    pub(crate) fn stage_clone(
        &self,
        staged: &mut Staged,
        (entity, component): (Entity, ComponentId),
        map: &mut dyn FnMut(Entity) -> Entity,
    ) -> bool {
        let descriptor = &self.registry[component].descriptor;
        // SAFETY: the cell holds a value, which nobody writes while the store is borrowed like this.
        self.cell(entity, component).is_some_and(|cell| unsafe { staged.push_clone(component, descriptor, cell, map) })
    }

    /// `stage_clone`, of a value or a link's value from outside the store. Panics if that has another type.
    #[cfg(feature = "serde")]
    pub(crate) fn stage_clone_of(
        &self,
        staged: &mut Staged,
        (value, component): (&dyn core::any::Any, ComponentId),
        map: &mut dyn FnMut(Entity) -> Entity,
    ) -> bool {
        let descriptor = self.staged_type(component);
        assert!((*value).type_id() == descriptor.value_type);
        // SAFETY: the value is of the descriptor's type, and is borrowed.
        unsafe { staged.push_clone(component, descriptor, NonNull::from_ref(value).cast(), map) }
    }
}
