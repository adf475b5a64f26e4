//! What the storage knows of a type once the type is erased.
//!
//! Every function in a `Descriptor` is for the type that `value_type` names, and `layout` is that type's. Only this file
//! can make one, so the storage can trust any that it is given. A byte component has no Rust type: its descriptor names
//! `Bytes`, has a layout of its own, and has no functions.

#![allow(unsafe_code)]

use super::cloning::Cloning;
use super::mode::{Mode, has_ticks};
use super::options::{ByteLayout, KeyOptions};
use super::traits::{Component, Disabled, Relation};
use crate::base::handle::Entity;
use alloc::{boxed::Box, vec::Vec};
use core::any::{Any, TypeId, type_name};
use core::{alloc::Layout, mem, ops::Deref, ptr::NonNull};

/// A maybe value of more bytes than this is kept in a pool, and its column holds handles.
const MOST_IN_A_CELL: usize = 64;

/// Drops so many consecutive values.
pub(crate) type DropFn = unsafe fn(NonNull<u8>, usize);
/// Clones so many consecutive values into vacant memory. If a clone panics, that memory is vacant again.
pub(crate) type CloneFn = unsafe fn(from: NonNull<u8>, to: NonNull<u8>, usize);
/// Replaces each handle that is marked in one value. If it panics, the value is still whole.
pub(crate) type MapFn = unsafe fn(NonNull<u8>, &mut dyn FnMut(Entity) -> Entity);
/// Writes one new value into vacant memory.
pub(crate) type MakeFn = unsafe fn(NonNull<u8>);

/// Makes an empty index, whose type this folder cannot name. No unsafe code relies on what it gives.
pub type NewIndex = fn() -> Box<dyn Any>;

/// How a component's columns are laid out. Typed code has these as constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Storage {
    pub(crate) maybe: bool,
    /// Whether it has ticks.
    pub(crate) tracked: bool,
    pub(crate) pooled: bool,
}

impl Storage {
    #[inline(always)]
    pub(crate) fn of<T: Component>() -> Storage {
        Storage { maybe: T::MAYBE, tracked: has_ticks::<T>(), pooled: is_pooled::<T>() }
    }

    /// Whether a column is nothing but a value for each row.
    #[inline]
    pub(crate) fn is_dense(self) -> bool {
        !self.maybe && !self.tracked
    }
}

#[inline(always)]
pub(crate) const fn is_pooled<T: Component>() -> bool {
    T::MAYBE && size_of::<T>() > MOST_IN_A_CELL
}

/// Stands for the type of every byte component, each byte of whose values is initialised. No typed call can reach one,
/// since no value has this type and no user can name it.
pub(crate) enum Bytes {}

/// Two descriptors with the same identity can hold each other's values, and reuse each other's memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Identity(TypeId, Layout);

impl Identity {
    #[inline(always)]
    pub(crate) fn value_type(&self) -> TypeId {
        self.0
    }
}

/// An erased type of values: those of a component, a key, a tag or a relation's links.
#[derive(Clone, Copy)]
pub struct Descriptor(Facts);

/// What a `Descriptor` says. The fields that moves and lookups read come first.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Facts {
    pub(crate) value_type: TypeId,
    pub(crate) layout: Layout,
    pub(crate) drop: Option<DropFn>,
    pub(crate) storage: Storage,
    /// Whether a copy of a value's bytes is a clone of it.
    pub(crate) bitwise: bool,
    /// Whether images, saves and copies leave the values out. Only a maybe component's can be.
    pub(crate) transient: bool,
    /// Whether a value may be written in place.
    pub(crate) mutable: bool,
    /// Makes this again, if all of it is what the type's `Component` implementation says.
    pub(crate) of_component: Option<fn() -> Descriptor>,
    pub(crate) clone: Option<CloneFn>,
    pub(crate) map: Option<MapFn>,
    /// Makes and forgets a value of a zero-sized type, so that a row can own it.
    pub(crate) unit: Option<fn()>,
    pub(crate) requires: fn(&mut Requirements),
    pub(crate) new_index: Option<NewIndex>,
    pub(crate) name: &'static str,
}

impl Deref for Descriptor {
    type Target = Facts;

    #[inline(always)]
    fn deref(&self) -> &Facts {
        &self.0
    }
}

/// The facts of a type whose trait has `CLONE`, `UNIT` and `MAP_ENTITIES`.
macro_rules! facts_of {
    ($T:ident) => {{
        let Cloning { clone, bitwise } = $T::CLONE;
        let clone_with: CloneFn = |from, to, count| {
            // SAFETY: the contract of `CloneFn`.
            unsafe { clone_values(from, to, count, $T::CLONE.clone.expect("only stored if there is one")) }
        };
        let unit: fn() = || mem::forget($T::UNIT.map(|make| make()));
        let unit = ($T::UNIT.is_some() && size_of::<$T>() == 0).then_some(unit);
        let map_with: MapFn = |value, map| {
            // SAFETY: the contract of `MapFn`: the caller has a value of this type to itself.
            $T::MAP_ENTITIES.expect("only stored if there is one")(unsafe { value.cast().as_mut() }, map)
        };
        let (clone, map) = (clone.map(|_| clone_with), $T::MAP_ENTITIES.map(|_| map_with));
        Facts { bitwise, clone, map, unit, ..Facts::bare::<$T>() }
    }};
}

impl Descriptor {
    #[inline]
    pub(crate) fn of<T: Component>() -> Descriptor {
        const { assert!(T::MAYBE || !T::TRANSIENT, "a transient component must be `MAYBE`") };
        let (storage, new_index) = (Storage::of::<T>(), T::__INDEX);
        Descriptor(Facts {
            storage,
            transient: T::TRANSIENT,
            mutable: T::Mode::MUTABLE,
            of_component: Some(Descriptor::of::<T>),
            requires: T::requires,
            new_index,
            ..facts_of!(T)
        })
    }

    pub(crate) fn of_link<R: Relation>() -> Descriptor {
        Descriptor(facts_of!(R))
    }

    /// For a type that is stored without being a `Component`.
    pub(crate) fn of_value<V: Clone + Send + Sync + 'static>() -> Descriptor {
        // SAFETY: the contract of `CloneFn`.
        let clone: CloneFn = |from, to, count| unsafe { clone_values(from, to, count, V::clone) };
        Descriptor(Facts { clone: Some(clone), ..Facts::bare::<V>() })
    }

    /// For a key.
    pub(crate) fn of_key<V: Clone + Send + Sync + 'static>(options: KeyOptions) -> Descriptor {
        Descriptor(Descriptor::of_value::<V>().0.stored_with(options))
    }

    /// For a byte component.
    pub(crate) fn of_bytes(layout: ByteLayout, options: KeyOptions) -> Descriptor {
        let facts = Facts { layout: layout.get(), bitwise: true, name: "bytes", ..Facts::bare::<Bytes>() };
        Descriptor(facts.stored_with(options))
    }

    /// For an entity that serves as a tag.
    pub(crate) fn of_tag() -> Descriptor {
        Descriptor(Facts { unit: Some(|| ()), ..*Descriptor::of_plain::<()>() })
    }

    /// `of_value`, for plain data.
    pub(crate) fn of_plain<V: Copy + Send + Sync + 'static>() -> Descriptor {
        Descriptor(Facts { bitwise: true, ..*Descriptor::of_value::<V>() })
    }

    /// For a maybe column of plain data that the storage keeps for itself.
    pub(crate) fn of_private<V: Copy + Send + Sync + 'static>(name: &'static str) -> Descriptor {
        let storage = Storage { maybe: true, tracked: false, pooled: false };
        Descriptor(Facts { storage, name, ..*Descriptor::of_plain::<V>() })
    }

    #[inline]
    pub(crate) fn identity(&self) -> Identity {
        Identity(self.value_type, self.layout)
    }

    /// Whether two components could trade columns.
    pub(crate) fn is_stored_like(&self, other: &Descriptor) -> bool {
        self.identity() == other.identity() && self.storage == other.storage
    }

    /// Whether the values are `V`s.
    #[inline(always)]
    pub(crate) fn stores<V: 'static>(&self) -> bool {
        self.value_type == TypeId::of::<V>()
    }

    /// Whether it is a byte component's.
    #[inline(always)]
    pub(crate) fn is_bytes(&self) -> bool {
        self.stores::<Bytes>()
    }

    /// Whether it has ticks that stand for writes. Those of `Disabled` do not.
    #[inline]
    pub(crate) fn is_tracked(&self) -> bool {
        self.storage.tracked && !self.stores::<Disabled>()
    }

    /// The options that a key was defined with.
    pub(crate) fn options(&self) -> KeyOptions {
        KeyOptions { maybe: self.storage.maybe, tracked: self.storage.tracked }
    }

    #[inline]
    pub(crate) fn can_clone(&self) -> bool {
        self.clone.is_some() || self.bitwise
    }

    /// Clones so many consecutive values. If a clone panics, `to` is vacant again. Panics if the type cannot be cloned.
    ///
    /// # Safety
    /// `from` must point at so many values of this type, and `to` at separate, vacant room for as many.
    #[inline(always)]
    pub(crate) unsafe fn clone_values(&self, from: NonNull<u8>, to: NonNull<u8>, count: usize) {
        // SAFETY: passed on from the caller, and the bytes of a bitwise value are a clone of it.
        unsafe {
            match self.clone {
                Some(clone) => clone(from, to, count),
                None if self.bitwise => to.copy_from_nonoverlapping(from, count * self.layout.size()),
                None => unreachable!("the caller has checked that the type can be cloned"),
            }
        }
    }

    /// Every component that comes with this one, directly or through another.
    pub(crate) fn requirements(&self) -> Vec<Requirement> {
        let mut requirements = Requirements(Vec::new());
        (self.requires)(&mut requirements);
        requirements.0
    }
}

impl Facts {
    fn stored_with(self, KeyOptions { maybe, tracked }: KeyOptions) -> Facts {
        Facts { storage: Storage { maybe, tracked, pooled: maybe && self.layout.size() > MOST_IN_A_CELL }, ..self }
    }

    fn bare<T: Send + Sync + 'static>() -> Facts {
        // SAFETY: the contract of `DropFn`.
        let drop: DropFn =
            |first, count| unsafe { NonNull::slice_from_raw_parts(first.cast::<T>(), count).drop_in_place() };
        Facts {
            layout: Layout::new::<T>(),
            drop: mem::needs_drop::<T>().then_some(drop),
            storage: Storage { maybe: false, tracked: false, pooled: false },
            bitwise: false,
            transient: false,
            mutable: true,
            of_component: None,
            clone: None,
            map: None,
            unit: None,
            requires: |_| (),
            new_index: None,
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

/// A component that comes with another, and how to make its value.
#[derive(Clone, Copy)]
pub(crate) struct Requirement(Descriptor, MakeFn);

impl Requirement {
    pub(crate) fn descriptor(&self) -> &Descriptor {
        &self.0
    }

    /// It writes a value of the descriptor's type.
    pub(crate) fn make(&self) -> MakeFn {
        self.1
    }
}

/// The components that come with another. See [`Component::requires`].
pub struct Requirements(pub(crate) Vec<Requirement>);

impl Requirements {
    /// Inserts `T::default()` along with the component, if the entity has no `T`.
    pub fn add<T: Component + Default>(&mut self) {
        if self.0.iter().all(|known| !known.0.stores::<T>()) {
            // SAFETY: the contract of `MakeFn`.
            self.0.push(Requirement(Descriptor::of::<T>(), |to| unsafe { to.cast::<T>().write(T::default()) }));
            T::requires(self);
        }
    }
}

crate::base::opaque_debug!([] Requirements);
