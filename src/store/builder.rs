//! `EntityBuilder`: a list of type-erased component values that the user owns.
//!
//! `types[i]` describes the type of the `i`th staged value. Each type is a Rust component, and none appears twice.

#![allow(unsafe_code)]

use super::Store;
use super::record::Role;
use super::staged::Staged;
use crate::base::commit::Commit;
use crate::base::{handle::Entity, ids::ComponentId};
use crate::component::bundle::{Bundle, Sink, StackBox};
use crate::component::{descriptor::Descriptor, traits::Component};
use alloc::vec::Vec;
use core::mem::{self, MaybeUninit};
use core::{any::TypeId, fmt, ptr, ptr::NonNull};

/// Collects the components of one entity, when which ones it gets is only known at run time.
///
/// Pass it to [`World::spawn_built`](crate::World::spawn_built) or [`World::insert_built`](crate::World::insert_built).
/// Either leaves the builder empty but keeps its memory, so one builder can serve many entities, in any world.
///
/// ```
/// use transecs::{EntityBuilder, prelude::*};
/// # #[derive(Component)] struct Health(u32);
/// # #[derive(Component)] struct Armor(u32);
/// # let is_elite = true;
/// # let mut world = World::new();
///
/// let mut builder = EntityBuilder::new();
/// builder.add(Health(10));
/// if is_elite {
///     builder.add((Health(30), Armor(5)));
/// }
/// let orc = world.spawn_built(&mut builder);
/// assert_eq!(world.get::<Health>(orc)?.0, 30);
/// # Ok::<(), transecs::Error>(())
/// ```
#[derive(Default)]
pub struct EntityBuilder {
    staged: Staged,
    types: Vec<fn() -> Descriptor>,
}

struct Adding<'b>(&'b mut EntityBuilder);

impl Sink for Adding<'_> {
    #[inline]
    unsafe fn put<T: Component>(&mut self, value: NonNull<T>) -> bool {
        if let Some(cell) = self.0.cell::<T>() {
            // SAFETY: both pointers hold a `T`. Returning true tells the caller to drop the old value, which it now
            // has.
            unsafe { ptr::swap_nonoverlapping(cell.as_ptr(), value.as_ptr(), 1) };
            return true;
        }
        let commit = Commit::begin();
        self.0.types.push(Descriptor::of::<T>);
        let descriptor = &Descriptor::of::<T>();
        // SAFETY: the descriptor is that of `T`, and the caller gives the value up.
        unsafe {
            self.0.staged.push(ComponentId::UNKNOWN, descriptor, |cell| cell.cast().copy_from_nonoverlapping(value, 1));
        }
        commit.end();
        false
    }
}

impl EntityBuilder {
    /// Makes an empty builder, without allocating.
    pub fn new() -> EntityBuilder {
        EntityBuilder::default()
    }

    /// Adds the components of a bundle. If the builder already has one of their types, the new value replaces the old.
    ///
    /// Takes time linear in the number of components already added, as do the lookups.
    ///
    /// ```
    /// # use transecs::{EntityBuilder, prelude::*};
    /// # #[derive(Component)] struct Health(u32);
    /// let mut builder = EntityBuilder::new();
    /// builder.add(Health(10)).add(Health(30));
    /// assert_eq!(builder.len(), 1);
    /// assert_eq!(builder.get::<Health>().unwrap().0, 30);
    /// ```
    #[inline]
    pub fn add(&mut self, bundle: impl Bundle) -> &mut EntityBuilder {
        // SAFETY: `Adding` accepts any type, and leaves the builder valid after each value.
        unsafe { StackBox::new(&mut MaybeUninit::uninit(), bundle.__unpack()).put(&mut Adding(self)) };
        self
    }

    #[inline]
    fn cell<T: Component>(&self) -> Option<NonNull<T>> {
        let value = self.staged.values().iter().find(|value| value.identity.value_type() == TypeId::of::<T>())?;
        Some(value.cell.cast())
    }

    /// Whether the builder has a `T`. Required components do not count: they are added only on spawning or inserting.
    ///
    /// ```
    /// # use transecs::{EntityBuilder, prelude::*};
    /// # #[derive(Component)] struct Health(u32);
    /// let mut builder = EntityBuilder::new();
    /// assert!(!builder.has::<Health>());
    /// assert!(builder.add(Health(10)).has::<Health>());
    /// ```
    pub fn has<T: Component>(&self) -> bool {
        self.cell::<T>().is_some()
    }

    /// Borrows the builder's `T`, if it has one.
    ///
    /// ```
    /// # use transecs::{EntityBuilder, prelude::*};
    /// # #[derive(Component)] struct Health(u32);
    /// let mut builder = EntityBuilder::new();
    /// builder.add(Health(10));
    /// assert_eq!(builder.get::<Health>().map(|health| health.0), Some(10));
    /// ```
    pub fn get<T: Component>(&self) -> Option<&T> {
        // SAFETY: the cell holds a `T`, which is borrowed with the builder.
        self.cell().map(|cell| unsafe { cell.as_ref() })
    }

    /// Mutably borrows the builder's `T`, if it has one.
    ///
    /// ```
    /// # use transecs::{EntityBuilder, prelude::*};
    /// # #[derive(Component)] struct Health(u32);
    /// let mut builder = EntityBuilder::new();
    /// builder.add(Health(10));
    /// builder.get_mut::<Health>().unwrap().0 *= 2;
    /// assert_eq!(builder.get::<Health>().unwrap().0, 20);
    /// ```
    pub fn get_mut<T: Component>(&mut self) -> Option<&mut T> {
        // SAFETY: the cell holds a `T`, and the builder is borrowed mutably.
        self.cell().map(|mut cell| unsafe { cell.as_mut() })
    }

    /// The number of components in the builder.
    pub fn len(&self) -> usize {
        self.types.len()
    }

    /// Whether the builder has no components.
    pub fn is_empty(&self) -> bool {
        self.types.is_empty()
    }

    /// Drops every component, and keeps the memory for reuse.
    pub fn clear(&mut self) {
        self.types.clear();
        self.staged.clear();
    }

    /// Takes the values out, as a queue that has `store`'s component ids. Registers any type that is new to the store.
    #[inline]
    pub(crate) fn unload(&mut self, store: &mut Store) -> Staged {
        for (value, describe) in self.staged.values_mut().iter_mut().zip(&self.types) {
            value.component = match store.records.id_of(value.identity.value_type()) {
                ComponentId::UNKNOWN => store.register_type(describe()),
                known => known,
            };
        }
        self.types.clear();
        mem::take(&mut self.staged)
    }

    /// Takes back the queue from `unload` to reuse its memory. Drops any values left in the queue or in the builder.
    #[inline]
    pub(crate) fn reuse(&mut self, mut staged: Staged) {
        staged.clear();
        self.types.clear();
        self.staged = staged;
    }
}

impl fmt::Debug for EntityBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("EntityBuilder ")?;
        f.debug_set().entries(self.types.iter().map(|describe| describe().name)).finish()
    }
}

impl Store {
    /// Moves a living entity's Rust components into a new builder. No user code runs.
    pub(crate) fn take_components(&mut self, entity: Entity) -> EntityBuilder {
        let mut staged = Staged::default();
        self.extract(&mut staged, entity, |_, record| matches!(record.role, Role::Type));
        staged.values_mut().iter_mut().for_each(|value| value.ticks = None);
        let describe = |component| self.records[component].descriptor.of_component.expect("it is a Rust component");
        let types = staged.components().map(describe).collect();
        EntityBuilder { staged, types }
    }
}
