//! Puts values into a `Staged` queue: from a typed caller, as required defaults, or as clones.
//!
//! Each value is staged with the descriptor of its own type. No row is changed here, so the user code that makes the
//! values may panic.

#![allow(unsafe_code)]

use super::record::{Role, Side};
use super::{Store, records::Records, staged::Staged};
use crate::base::handle::Entity;
use crate::base::ids::{ComponentId, RelationId};
use crate::component::bundle::{Sink, StackBox, Unpacked};
use crate::component::descriptor::{Descriptor, Requirement};
use crate::component::traits::Component;
use core::{any::TypeId, marker::PhantomData, ops::Range, ptr::NonNull};

/// Stages the values of a bundle whose types are registered.
struct Staging<'a>(&'a mut Staged, &'a Records);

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
    /// Lends `work` an empty queue, whose memory the store keeps between calls. Values left in the queue are dropped.
    #[inline]
    pub(crate) fn staging<R>(&mut self, work: impl FnOnce(&mut Store, &mut Staged) -> R) -> R {
        let mut staged = self.take_staged();
        let result = work(self, &mut staged);
        self.keep_staged(staged);
        result
    }

    /// Takes the store's empty queue, for a caller that cannot use `staging`. Return it with `keep_staged`.
    #[inline]
    pub(crate) fn take_staged(&mut self) -> Staged {
        core::mem::take(&mut self.staged)
    }

    /// Drops the values left in a queue, and keeps its memory for reuse.
    #[inline]
    pub(crate) fn keep_staged(&mut self, mut staged: Staged) {
        staged.clear();
        self.staged = staged;
    }

    /// The type of the values that are staged for a component. For a side of a relation, that is the links' value type.
    #[inline]
    pub(crate) fn staged_type(&self, component: ComponentId) -> &Descriptor {
        match self.records[component].role {
            Role::Links(relation, _) => self.relations[relation].pool().descriptor(),
            _ => &self.records[component].descriptor,
        }
    }

    /// Stages each value of a bundle. Panics if it names a type twice. `name` is used in that message.
    #[inline]
    pub(crate) fn stage_bundle<B: Unpacked>(&mut self, staged: &mut Staged, bundle: StackBox<'_, B>, name: &str) {
        self.bundle_id(PhantomData::<B>, name);
        // SAFETY: `Staging` accepts any type, and leaves the queue valid after each value.
        unsafe { bundle.put(&mut Staging(staged, &self.records)) };
    }

    /// Stages one value. Panics unless the component stores a `V`.
    #[inline]
    pub(crate) fn stage<V: 'static>(&self, staged: &mut Staged, component: ComponentId, value: StackBox<'_, V>) {
        let descriptor = &self.records[component].descriptor;
        assert!(descriptor.stores::<V>());
        // SAFETY: the descriptor's type is `V`, and the box gives its value up.
        unsafe { staged.push(component, descriptor, |cell| cell.cast().copy_from_nonoverlapping(value.into_raw(), 1)) };
    }

    /// Stages a copy of `value`. Panics unless the component is a byte component of that size.
    #[inline]
    pub(crate) fn stage_bytes(&self, staged: &mut Staged, component: ComponentId, value: &[u8]) {
        let descriptor = &self.records[component].descriptor;
        assert!(descriptor.is_bytes() && descriptor.layout.size() == value.len());
        // SAFETY: any bytes of that length are a valid value, and a byte component can be copied bitwise.
        unsafe { staged.push_bytes(component, descriptor, NonNull::from_ref(value).cast()) };
    }

    /// Stages the value of a zero-sized component or link. Panics if the type cannot make one.
    pub(crate) fn stage_unit(&self, staged: &mut Staged, component: ComponentId) {
        let descriptor = self.staged_type(component);
        let unit = descriptor.unit.expect("the caller has checked that this is a unit type");
        // SAFETY: the value has no bytes, and `unit` makes one and forgets it.
        unsafe { staged.push(component, descriptor, |_| unit()) };
    }

    /// Stages the defaults that the values at `positions` require. Skips a component that is already staged at or after
    /// `positions.start`, or that the entity `of` has.
    #[inline]
    pub(crate) fn stage_required(&mut self, staged: &mut Staged, positions: Range<usize>, of: Option<Entity>) {
        for position in positions.clone() {
            self.stage_required_by(staged, staged.values()[position].component, positions.start, of);
        }
    }

    /// Like `stage_required`, for the requirements of the one component `by`. The row's values start at `first`.
    #[inline]
    pub(crate) fn stage_required_by(&mut self, staged: &mut Staged, by: ComponentId, first: usize, of: Option<Entity>) {
        if self.records[by].has_requirements {
            self.stage_missing(staged, by, first, of, false);
        }
    }

    /// Like `stage_required`, for a row of clones that starts at `first`. Only transient requirements are staged, since
    /// those were left out of the clone.
    #[inline]
    pub(crate) fn stage_required_transients(&mut self, staged: &mut Staged, first: usize, of: Option<Entity>) {
        for position in first..staged.len() {
            let by = staged.values()[position].component;
            if self.records[by].has_requirements {
                self.stage_missing(staged, by, first, of, true);
            }
        }
    }

    /// Stages the defaults that `by` requires, except those that are staged at or after `first`, or that `of` has.
    fn stage_missing(
        &mut self,
        staged: &mut Staged,
        by: ComponentId,
        first: usize,
        of: Option<Entity>,
        only_transient: bool,
    ) {
        let bundle = self.single_bundle(by);
        for required @ (component, requirement) in &self.bundle(bundle).required {
            if (!only_transient || requirement.descriptor().transient) && !staged.has(first..staged.len(), *component) {
                self.stage_defaults(staged, core::slice::from_ref(required), of);
            }
        }
    }

    /// Stages the default of each required component that the entity `of` lacks, or of all if there is no entity yet.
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

    /// Stages a clone of each of a living entity's values that is not transient and that `wanted` accepts, with `map`
    /// applied to its marked handles. Calls `linked` for each relation and side on which the entity has links.
    ///
    /// Returns whether a transient value was left out. Stops at a component that cannot be cloned, and returns it as
    /// the error.
    #[inline(always)]
    pub(crate) fn stage_clones(
        &self,
        staged: &mut Staged,
        entity: Entity,
        map: &mut dyn FnMut(Entity) -> Entity,
        wanted: impl Fn(&Staged, ComponentId) -> bool,
        mut linked: impl FnMut(RelationId, Side),
    ) -> Result<bool, ComponentId> {
        let mut left_out = false;
        let at = self.entities.locate(entity).expect("the entity is alive");
        for component in self.tables.components(at) {
            let record = &self.records[component];
            match record.role {
                Role::Links(relation, side) => linked(relation, side),
                _ if record.descriptor.transient => left_out = true,
                // SAFETY: the row holds the value, which nobody writes while the store is borrowed like this.
                _ if record.is_nameable() && wanted(staged, component) => unsafe {
                    let cell = record.cell(record.column_in(at.table), at.row);
                    if !staged.push_clone(component, &record.descriptor, cell, map) {
                        return Err(component);
                    }
                },
                _ => {}
            }
        }
        if self.has_mapped_links() {
            self.mapped_sides(entity).for_each(|(relation, side)| linked(relation, side));
        }
        Ok(left_out)
    }

    /// Stages a clone of a component or link value from outside the store, with `map` applied to its marked handles.
    /// Returns false if the type cannot be cloned. Panics if it is not the component's type.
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
