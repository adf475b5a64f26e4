//! The ways in which a value gets into a `Staged` queue: from a typed caller, as a default, or as a clone.

#![allow(unsafe_code)]

use super::record::{Role, Side};
use super::{Store, records::Records, staged::Staged};
use crate::base::handle::Entity;
use crate::base::ids::{ComponentId, RelationId};
use crate::component::bundle::{Parcel, Sink, Unpacked};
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
        match self.records[component].role {
            Role::Links(relation, _) => self.relations[relation].pool().descriptor(),
            _ => &self.records[component].descriptor,
        }
    }

    /// Stages each value of a bundle, which the user calls `name`. Panics if it names a type twice.
    #[inline]
    pub(crate) fn stage_bundle<B: Unpacked>(&mut self, staged: &mut Staged, bundle: Parcel<'_, B>, name: &str) {
        self.bundle_id(PhantomData::<B>, name);
        // SAFETY: this sink takes any type, and is whole after each value.
        unsafe { bundle.put(&mut Staging(staged, &self.records)) };
    }

    /// Panics unless the component stores a `V`.
    #[inline]
    pub(crate) fn stage<V: 'static>(&self, staged: &mut Staged, component: ComponentId, value: Parcel<'_, V>) {
        let descriptor = &self.records[component].descriptor;
        assert!(descriptor.stores::<V>());
        // SAFETY: the descriptor's type is `V`, and the parcel gives its value up.
        unsafe { staged.push(component, descriptor, |cell| cell.cast().copy_from_nonoverlapping(value.into_raw(), 1)) };
    }

    /// Stages a copy of a byte component's value. Panics unless the component is one, of that size.
    #[inline]
    pub(crate) fn stage_bytes(&self, staged: &mut Staged, component: ComponentId, value: &[u8]) {
        let descriptor = &self.records[component].descriptor;
        assert!(descriptor.is_bytes() && descriptor.layout.size() == value.len());
        // SAFETY: any bytes of that length are a value, and the type is bitwise.
        unsafe { staged.push_bytes(component, descriptor, NonNull::from_ref(value).cast()) };
    }

    /// Stages the value of a zero-sized component or link. Panics if the type cannot make one.
    pub(crate) fn stage_unit(&self, staged: &mut Staged, component: ComponentId) {
        let descriptor = self.staged_type(component);
        let unit = descriptor.unit.expect("the caller has checked that this is a unit type");
        // SAFETY: the value has no bytes, and `unit` makes one and forgets it.
        unsafe { staged.push(component, descriptor, |_| unit()) };
    }

    /// Stages the defaults that the values at some positions require, unless they are staged from the first of those
    /// on, or the entity has them.
    #[inline]
    pub(crate) fn stage_required(&mut self, staged: &mut Staged, positions: Range<usize>, of: Option<Entity>) {
        for position in positions.clone() {
            self.stage_required_by(staged, staged.values()[position].component, positions.start, of);
        }
    }

    /// `stage_required` for one component, of a row that is staged from the position `first` on.
    #[inline]
    pub(crate) fn stage_required_by(&mut self, staged: &mut Staged, by: ComponentId, first: usize, of: Option<Entity>) {
        if self.records[by].has_requirements {
            let bundle = self.solo(by);
            for required in self.bundle(bundle).required.chunks(1) {
                if !staged.has(first..staged.len(), required[0].0) {
                    self.stage_defaults(staged, required, of);
                }
            }
        }
    }

    /// `stage_required` for a row of clones that is staged from the position `first` on, which needs only the defaults
    /// of the transient components that it was cloned without.
    #[inline]
    pub(crate) fn stage_required_transients(&mut self, staged: &mut Staged, first: usize, of: Option<Entity>) {
        for position in first..staged.len() {
            let by = staged.values()[position].component;
            if self.records[by].has_requirements {
                let bundle = self.solo(by);
                for required in self.bundle(bundle).required.chunks(1) {
                    if required[0].1.descriptor().transient && !staged.has(first..staged.len(), required[0].0) {
                        self.stage_defaults(staged, required, of);
                    }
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

    /// Stages a clone of each of a living entity's values that is `wanted` and not transient, with its marked handles
    /// mapped, and tells `linked` the sides on which it has links. It stops at a component that cannot be cloned, and
    /// returns that. Otherwise it says whether it has left out a transient value.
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

    /// Stages a clone of a value, or of a link's value, from outside the store, with its marked handles mapped. Returns
    /// false if the type cannot be cloned, and panics if it is not the component's.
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
