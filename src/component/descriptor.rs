//! What the storage knows of a type once the type is erased.
//!
//! Every function in a `Descriptor` is for the type that `value_type` names, and `layout` is that type's.

#![allow(unsafe_code)]

use super::cloning::Cloning;
use super::mode::has_ticks;
use super::traits::Component;
use alloc::vec::Vec;
use core::any::{TypeId, type_name};
use core::{alloc::Layout, mem, ptr::NonNull};

/// Drops so many consecutive values.
pub(crate) type DropFn = unsafe fn(NonNull<u8>, usize);
/// Clones so many consecutive values into vacant memory. If a clone panics, that memory is vacant again.
pub(crate) type CloneFn = unsafe fn(from: NonNull<u8>, to: NonNull<u8>, usize);
/// Writes one new value into vacant memory.
pub(crate) type MakeFn = unsafe fn(NonNull<u8>);

/// An erased component type.
///
/// The fields that moves and lookups read come first.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Descriptor {
    pub(crate) value_type: TypeId,
    pub(crate) layout: Layout,
    pub(crate) drop: Option<DropFn>,
    pub(crate) maybe: bool,
    /// Whether it has ticks.
    pub(crate) tracked: bool,
    /// Whether a copy of a value's bytes is a clone of it.
    pub(crate) bitwise: bool,
    pub(crate) clone: Option<CloneFn>,
    /// Makes and forgets a value of a zero-sized type, so that a row can own it.
    pub(crate) unit: Option<fn()>,
    pub(crate) requires: fn(&mut Requirements),
    pub(crate) name: &'static str,
}

impl Descriptor {
    pub(crate) fn of<T: Component>() -> Descriptor {
        let Cloning { clone, bitwise } = T::CLONE;
        let clone_with: CloneFn = |from, to, count| {
            // SAFETY: the contract of `CloneFn`.
            unsafe { clone_values(from, to, count, T::CLONE.clone.expect("only stored if there is one")) }
        };
        let unit: fn() = || mem::forget(T::UNIT.map(|make| make()));
        Descriptor {
            maybe: T::MAYBE,
            tracked: has_ticks::<T>(),
            bitwise,
            clone: clone.map(|_| clone_with),
            unit: (T::UNIT.is_some() && size_of::<T>() == 0).then_some(unit),
            requires: T::requires,
            ..Descriptor::bare::<T>()
        }
    }

    /// For a type that is stored without being a `Component`.
    pub(crate) fn of_value<V: Clone + Send + Sync + 'static>() -> Descriptor {
        // SAFETY: the contract of `CloneFn`.
        let clone: CloneFn = |from, to, count| unsafe { clone_values(from, to, count, V::clone) };
        Descriptor { clone: Some(clone), ..Descriptor::bare::<V>() }
    }

    pub(crate) fn of_plain<V: Copy + Send + Sync + 'static>() -> Descriptor {
        Descriptor { bitwise: true, ..Descriptor::of_value::<V>() }
    }

    /// For an entity that serves as a tag.
    pub(crate) fn of_tag() -> Descriptor {
        Descriptor { unit: Some(|| ()), ..Descriptor::of_plain::<()>() }
    }

    /// Every component that comes with this one, directly or through another.
    pub(crate) fn requirements(&self) -> Vec<(Descriptor, MakeFn)> {
        let mut requirements = Requirements(Vec::new());
        (self.requires)(&mut requirements);
        requirements.0
    }

    fn bare<T: Send + Sync + 'static>() -> Descriptor {
        // SAFETY: the contract of `DropFn`.
        let drop: DropFn =
            |first, count| unsafe { NonNull::slice_from_raw_parts(first.cast::<T>(), count).drop_in_place() };
        Descriptor {
            layout: Layout::new::<T>(),
            drop: mem::needs_drop::<T>().then_some(drop),
            maybe: false,
            tracked: false,
            bitwise: false,
            clone: None,
            unit: None,
            requires: |_| (),
            value_type: TypeId::of::<T>(),
            name: type_name::<T>(),
        }
    }
}

/// # Safety
/// `from` points at `count` values of `T`, and `to` at separate, vacant room for as many.
#[inline(always)]
unsafe fn clone_values<T>(from: NonNull<u8>, to: NonNull<u8>, count: usize, clone: impl Fn(&T) -> T) {
    struct Written<T>(NonNull<T>, usize);
    impl<T> Drop for Written<T> {
        fn drop(&mut self) {
            // SAFETY: so many clones were written there, and nothing else owns them yet.
            unsafe { NonNull::slice_from_raw_parts(self.0, self.1).drop_in_place() }
        }
    }
    let mut written = Written(to.cast::<T>(), 0);
    while written.1 < count {
        // SAFETY: the position is below `count`, and the caller vouches for that many on both sides.
        unsafe { written.0.add(written.1).write(clone(from.cast::<T>().add(written.1).as_ref())) };
        written.1 += 1;
    }
    mem::forget(written);
}

/// The components that come with another. See [`Component::requires`].
pub struct Requirements(pub(crate) Vec<(Descriptor, MakeFn)>);

impl Requirements {
    /// Inserts `T::default()` along with the component, if the entity has no `T`.
    pub fn add<T: Component + Default>(&mut self) {
        if self.0.iter().all(|(known, _)| known.value_type != TypeId::of::<T>()) {
            // SAFETY: the contract of `MakeFn`.
            self.0.push((Descriptor::of::<T>(), |to| unsafe { to.cast::<T>().write(T::default()) }));
            T::requires(self);
        }
    }
}

crate::base::opaque_debug!([] Requirements);
