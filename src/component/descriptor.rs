//! `Descriptor`: all that the storage knows about a type once it is erased.
//!
//! A descriptor's `layout` and all its functions belong to the type that `value_type` names. Only this file can make a
//! descriptor, so the storage can trust any that it is given. A byte component has no Rust type: its descriptor names
//! the placeholder `Bytes`, has the layout that the user gave, and has no drop or clone function.

#![allow(unsafe_code)]

use super::cloning::Cloning;
use super::mode::{Mode, has_ticks};
use super::options::{ByteLayout, KeyOptions};
use super::traits::{Component, Disabled, Relation};
use crate::base::handle::Entity;
use alloc::{boxed::Box, vec::Vec};
use core::any::{Any, TypeId, type_name};
use core::{alloc::Layout, mem, ops::Deref, ptr::NonNull};

/// A maybe component's value that is larger than this is kept in a pool, and its column holds handles into the pool.
const MAX_INLINE_SIZE: usize = 64;

/// Drops consecutive values. The pointer must lead to that number of valid values, which the caller gives up.
pub(crate) type DropFn = unsafe fn(NonNull<u8>, usize);
/// Clones consecutive values. `from` must point to that number of valid values, and `to` to separate, uninitialised
/// room for as many. If a clone panics, the earlier clones are dropped, so `to` is uninitialised again.
pub(crate) type CloneFn = unsafe fn(from: NonNull<u8>, to: NonNull<u8>, usize);
/// Maps the marked entity handles in one value, to which the caller must have exclusive access. The value stays valid
/// if this panics.
pub(crate) type MapFn = unsafe fn(NonNull<u8>, &mut dyn FnMut(Entity) -> Entity);
/// Writes one new value. The pointer must lead to uninitialised room for it.
pub(crate) type MakeFn = unsafe fn(NonNull<u8>);

/// Makes an empty index. The result is `dyn Any` because the index's type belongs to a later folder. No unsafe code
/// relies on it.
pub type NewIndex = fn() -> Box<dyn Any>;

/// How a component's columns are laid out. In code that knows the component's type, these are compile-time constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Storage {
    pub(crate) maybe: bool,
    /// Whether the columns have change ticks.
    pub(crate) tracked: bool,
    pub(crate) pooled: bool,
}

impl Storage {
    #[inline(always)]
    pub(crate) fn of<T: Component>() -> Storage {
        Storage { maybe: T::MAYBE, tracked: has_ticks::<T>(), pooled: is_pooled::<T>() }
    }

    /// Whether a column is a plain array of values, without presence bits or ticks.
    #[inline]
    pub(crate) fn is_dense(self) -> bool {
        !self.maybe && !self.tracked
    }
}

#[inline(always)]
pub(crate) const fn is_pooled<T: Component>() -> bool {
    T::MAYBE && size_of::<T>() > MAX_INLINE_SIZE
}

/// The placeholder value type of every byte component. Every byte of such a component's values is initialised. No typed
/// call can reach those values, because this type has no values and users cannot name it.
pub(crate) enum Bytes {}

/// A value type with its layout. Two components with the same identity can hold each other's values, and reuse each
/// other's memory. The layout is what tells byte components apart.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Identity(TypeId, Layout);

impl Identity {
    #[inline(always)]
    pub(crate) fn value_type(&self) -> TypeId {
        self.0
    }
}

/// A type-erased description of the values of a component, a key, a tag or a relation's links.
#[derive(Clone, Copy)]
pub struct Descriptor(DescriptorFields);

/// The fields of a `Descriptor`, which other files can read but not change. Those that moves and lookups use come
/// first.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct DescriptorFields {
    pub(crate) value_type: TypeId,
    pub(crate) layout: Layout,
    pub(crate) drop: Option<DropFn>,
    pub(crate) storage: Storage,
    /// Whether a value can be cloned by copying its bytes.
    pub(crate) bitwise: bool,
    /// Whether snapshots, saves and copies leave the values out. Only a maybe component can be transient.
    pub(crate) transient: bool,
    /// Whether a value may be written in place.
    pub(crate) mutable: bool,
    /// The function that made this descriptor, if it comes straight from a `Component` implementation.
    pub(crate) of_component: Option<fn() -> Descriptor>,
    pub(crate) clone: Option<CloneFn>,
    pub(crate) map: Option<MapFn>,
    /// For a zero-sized type that can be added without a value: constructs one and forgets it, so that a row can own
    /// it.
    pub(crate) unit: Option<fn()>,
    pub(crate) requires: fn(&mut Requirements),
    pub(crate) new_index: Option<NewIndex>,
    pub(crate) name: &'static str,
}

impl Deref for Descriptor {
    type Target = DescriptorFields;

    #[inline(always)]
    fn deref(&self) -> &DescriptorFields {
        &self.0
    }
}

/// Builds the fields that come from `CLONE`, `UNIT` and `MAP_ENTITIES`, which both `Component` and `Relation` have.
macro_rules! fields_of {
    ($T:ident) => {{
        let Cloning { clone, bitwise } = $T::CLONE;
        let clone_with: CloneFn = |from, to, count| {
            // SAFETY: the caller of a `CloneFn` must pass values of this type, and separate room for their clones.
            unsafe { clone_values(from, to, count, $T::CLONE.clone.expect("only stored if there is one")) }
        };
        let unit: fn() = || mem::forget($T::UNIT.map(|make| make()));
        let unit = ($T::UNIT.is_some() && size_of::<$T>() == 0).then_some(unit);
        let map_with: MapFn = |value, map| {
            // SAFETY: the caller of a `MapFn` must have exclusive access to a value of this type.
            $T::MAP_ENTITIES.expect("only stored if there is one")(unsafe { value.cast().as_mut() }, map)
        };
        let (clone, map) = (clone.map(|_| clone_with), $T::MAP_ENTITIES.map(|_| map_with));
        DescriptorFields { bitwise, clone, map, unit, ..DescriptorFields::bare::<$T>() }
    }};
}

impl Descriptor {
    #[inline]
    pub(crate) fn of<T: Component>() -> Descriptor {
        const { assert!(T::MAYBE || !T::TRANSIENT, "a transient component must be `MAYBE`") };
        let (storage, new_index) = (Storage::of::<T>(), T::__INDEX);
        Descriptor(DescriptorFields {
            storage,
            transient: T::TRANSIENT,
            mutable: T::Mode::MUTABLE,
            of_component: Some(Descriptor::of::<T>),
            requires: T::requires,
            new_index,
            ..fields_of!(T)
        })
    }

    pub(crate) fn of_link<R: Relation>() -> Descriptor {
        Descriptor(fields_of!(R))
    }

    /// For a type that is stored without being a `Component`.
    pub(crate) fn of_value<V: Clone + Send + Sync + 'static>() -> Descriptor {
        // SAFETY: the caller of a `CloneFn` must pass values of this type, and separate room for their clones.
        let clone: CloneFn = |from, to, count| unsafe { clone_values(from, to, count, V::clone) };
        Descriptor(DescriptorFields { clone: Some(clone), ..DescriptorFields::bare::<V>() })
    }

    /// For a key, which is a run-time component with values of a Rust type.
    pub(crate) fn of_key<V: Clone + Send + Sync + 'static>(options: KeyOptions) -> Descriptor {
        Descriptor(Descriptor::of_value::<V>().0.stored_with(options))
    }

    /// For a byte component.
    pub(crate) fn of_bytes(layout: ByteLayout, options: KeyOptions) -> Descriptor {
        let fields = DescriptorFields {
            layout: layout.get(),
            bitwise: true,
            name: "bytes",
            ..DescriptorFields::bare::<Bytes>()
        };
        Descriptor(fields.stored_with(options))
    }

    /// For an entity that serves as a tag.
    pub(crate) fn of_tag() -> Descriptor {
        Descriptor(DescriptorFields { unit: Some(|| ()), ..*Descriptor::of_plain::<()>() })
    }

    /// Like `of_value`, for a `Copy` type, whose values are then cloned as bytes.
    pub(crate) fn of_plain<V: Copy + Send + Sync + 'static>() -> Descriptor {
        Descriptor(DescriptorFields { bitwise: true, ..*Descriptor::of_value::<V>() })
    }

    /// For a maybe component of `Copy` data that the storage uses internally.
    pub(crate) fn of_private<V: Copy + Send + Sync + 'static>(name: &'static str) -> Descriptor {
        let storage = Storage { maybe: true, tracked: false, pooled: false };
        Descriptor(DescriptorFields { storage, name, ..*Descriptor::of_plain::<V>() })
    }

    #[inline]
    pub(crate) fn identity(&self) -> Identity {
        Identity(self.value_type, self.layout)
    }

    /// Whether two components have the same value type and storage, so that a column of one can become a column of the
    /// other.
    pub(crate) fn is_stored_like(&self, other: &Descriptor) -> bool {
        self.identity() == other.identity() && self.storage == other.storage
    }

    /// Whether the values are `V`s.
    #[inline(always)]
    pub(crate) fn stores<V: 'static>(&self) -> bool {
        self.value_type == TypeId::of::<V>()
    }

    /// Whether this describes a byte component.
    #[inline(always)]
    pub(crate) fn is_bytes(&self) -> bool {
        self.stores::<Bytes>()
    }

    /// Whether writes are tracked. `Disabled` has ticks too, but they record when the entity was disabled.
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

    /// Clones `count` consecutive values. If a clone panics, `to` is uninitialised again. Panics unless `can_clone`.
    ///
    /// # Safety
    /// `from` must point to `count` valid values of this type, and `to` to separate, uninitialised room for as many.
    #[inline(always)]
    pub(crate) unsafe fn clone_values(&self, from: NonNull<u8>, to: NonNull<u8>, count: usize) {
        // SAFETY: the caller vouches for both pointers, and `bitwise` is set only for types that can be copied as
        // bytes.
        unsafe {
            match self.clone {
                Some(clone) => clone(from, to, count),
                None if self.bitwise => to.copy_from_nonoverlapping(from, count * self.layout.size()),
                None => unreachable!("the caller has checked that the type can be cloned"),
            }
        }
    }

    /// Lists every component that this one requires, directly or through another.
    pub(crate) fn requirements(&self) -> Vec<Requirement> {
        let mut requirements = Requirements(Vec::new());
        (self.requires)(&mut requirements);
        requirements.0
    }
}

impl DescriptorFields {
    /// Applies a run-time component's options.
    fn stored_with(self, KeyOptions { maybe, tracked }: KeyOptions) -> DescriptorFields {
        DescriptorFields {
            storage: Storage { maybe, tracked, pooled: maybe && self.layout.size() > MAX_INLINE_SIZE },
            ..self
        }
    }

    /// The fields of a `T` that can only be moved and dropped.
    fn bare<T: Send + Sync + 'static>() -> DescriptorFields {
        // SAFETY: the caller of a `DropFn` must give up `count` valid values of this type.
        let drop: DropFn =
            |first, count| unsafe { NonNull::slice_from_raw_parts(first.cast::<T>(), count).drop_in_place() };
        DescriptorFields {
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
/// `from` must point to `count` valid values of `T`, and `to` to separate, uninitialised room for as many.
#[inline(always)]
unsafe fn clone_values<T>(from: NonNull<u8>, to: NonNull<u8>, count: usize, clone: impl Fn(&T) -> T) {
    struct Written<T>(NonNull<T>, usize);
    impl<T> Drop for Written<T> {
        fn drop(&mut self) {
            // SAFETY: the loop below has written `self.1` clones there, and nothing else owns them yet.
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

/// A required component, with the function that makes its default value.
#[derive(Clone, Copy)]
pub(crate) struct Requirement(Descriptor, MakeFn);

impl Requirement {
    pub(crate) fn descriptor(&self) -> &Descriptor {
        &self.0
    }

    /// The function that writes a default value of the descriptor's type.
    pub(crate) fn make(&self) -> MakeFn {
        self.1
    }
}

/// Collects the components that another component requires, in a hand-written [`Component::requires`].
///
/// ```
/// use transecs::{ReadWrite, Requirements, prelude::*};
///
/// #[derive(Component, Default)]
/// struct Position(f32, f32);
/// struct Player;
///
/// impl Component for Player {
///     type Mode = ReadWrite;
///
///     fn requires(requirements: &mut Requirements) {
///         requirements.add::<Position>();
///     }
/// }
///
/// let mut world = World::new();
/// let player = world.spawn(Player);
/// assert!(world.has::<Position>(player));
/// ```
pub struct Requirements(pub(crate) Vec<Requirement>);

impl Requirements {
    /// Requires `T`: inserting the component also inserts `T::default()` if the entity has no `T`. What `T` requires is
    /// added too.
    pub fn add<T: Component + Default>(&mut self) {
        if self.0.iter().all(|known| !known.0.stores::<T>()) {
            // SAFETY: the caller of a `MakeFn` must pass room for a value of the descriptor's type, which is `T`.
            self.0.push(Requirement(Descriptor::of::<T>(), |to| unsafe { to.cast::<T>().write(T::default()) }));
            T::requires(self);
        }
    }
}

crate::base::opaque_debug!([] Requirements);
