//! Resources as system parameters.
//!
//! A resource is a cell in the row of its type's entity. No view reaches that row, so the two never conflict.

#![allow(unsafe_code)]

use super::param::{ReadOnlySystemParam, Sealed, SystemParam};
use super::uses::Uses;
use crate::base::tick::{Run, Runs};
use crate::base::{error::Result, reader::Reader};
use crate::component::mode::{Mutable, ReadWriteTracked, Tracked, Write, is_tracked};
use crate::component::traits::Component;
use crate::query::access::{Access, Single};
use crate::query::term::Usage;
use crate::store::cells::Held;
use crate::world::World;
use core::fmt;
use core::ops::{Deref, DerefMut};

/// A system parameter that reads the resource `T`. If there is none the system fails; `Option<Res<T>>` does not.
///
/// ```
/// use transecs::prelude::*;
///
/// #[derive(Component)]
/// struct Gravity(f32);
///
/// let mut world = World::new();
/// assert!(world.run(|gravity: Option<Res<Gravity>>| gravity.is_none())?);
/// world.insert_resource(Gravity(9.8));
/// assert_eq!(world.run(|gravity: Res<Gravity>| gravity.0)?, 9.8);
/// # Ok::<(), transecs::Error>(())
/// ```
pub struct Res<'a, T> {
    value: &'a T,
    added: bool,
    changed: bool,
}

impl<'a, T> Res<'a, T> {
    /// The plain reference.
    #[inline]
    pub fn into_inner(self) -> &'a T {
        self.value
    }
}

impl<T: Tracked> Res<'_, T> {
    /// Whether the resource was added since this parameter last gave it. The first time, always.
    #[inline]
    pub fn is_added(&self) -> bool {
        self.added
    }

    /// Whether the resource was inserted or written since this parameter last gave it. The first time, always.
    #[inline]
    pub fn is_changed(&self) -> bool {
        self.changed
    }
}

impl<T> Deref for Res<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.value
    }
}

impl<T: fmt::Debug> fmt::Debug for Res<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

/// A system parameter that writes the resource `T`. If there is none the system fails; `Option<ResMut<T>>` does not.
///
/// If `T` is tracked, writing through it marks the resource as changed.
pub struct ResMut<'a, T: Mutable>(Write<'a, T>);

impl<'a, T: Mutable> ResMut<'a, T> {
    /// `&mut T`, or [`Mut<T>`](crate::Mut) if `T` is tracked.
    #[inline]
    pub fn into_inner(self) -> Write<'a, T> {
        self.0
    }
}

impl<T: Component<Mode = ReadWriteTracked>> ResMut<'_, T> {
    /// As [`Res::is_added`].
    #[inline]
    pub fn is_added(&self) -> bool {
        self.0.is_added()
    }

    /// As [`Res::is_changed`]. What it wrote itself on earlier runs does not count.
    #[inline]
    pub fn is_changed(&self) -> bool {
        self.0.is_changed()
    }

    /// Writes `value` unless it equals the current one, and says whether it did.
    #[inline]
    pub fn set_if_neq(&mut self, value: T) -> bool
    where
        T: PartialEq,
    {
        self.0.set_if_neq(value)
    }
}

impl<T: Mutable> Deref for ResMut<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Mutable> DerefMut for ResMut<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

impl<T: Mutable + fmt::Debug> fmt::Debug for ResMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}

/// Finds the resource and, if it is tracked, starts a run.
#[inline(always)]
fn start<'a, T: Component>(reader: &mut Reader, world: &'a World, runs: &mut impl Runs) -> Option<(Held<'a, T>, Run)> {
    let held = world.store.held::<T>(world.resource_entity::<T>().ok()?)?;
    if !is_tracked::<T>() {
        return Some((held, Run::default()));
    }
    reader.bind(world.id());
    Some((held, reader.run(|seen| runs.start(seen))))
}

fn rewind_with<T: Component>(reader: &mut Reader, world: &mut World) {
    if is_tracked::<T>() {
        reader.bind(world.id());
        world.readers.register(reader);
    }
}

/// # Safety
/// Nothing writes the resource for `'a`.
#[inline(always)]
unsafe fn read<'a, T: Component>((held, run): (Held<'a, T>, Run)) -> Res<'a, T> {
    // SAFETY: passed on from the caller.
    let value = unsafe { held.read(run.seen) };
    Res { added: value.is_added(), changed: value.is_changed(), value: value.into_inner() }
}

/// # Safety
/// Nothing else uses the resource for `'a`.
#[inline(always)]
unsafe fn write<'a, T: Mutable>((held, run): (Held<'a, T>, Run)) -> ResMut<'a, T> {
    // SAFETY: passed on from the caller.
    ResMut(unsafe { held.write(run) })
}

macro_rules! resource_param {
    ($name:ident<T: $bound:ident>, $usage:ident, $borrow:ident) => {
        impl<T: $bound> Sealed for Option<$name<'_, T>> {}

        impl<T: $bound> SystemParam for Option<$name<'_, T>> {
            type Item<'a> = Option<$name<'a, T>>;
            type State = Reader;
            const RUNS: u64 = is_tracked::<T>() as u64;

            fn declare(uses: &mut Uses) {
                uses.add::<Self>(Access::of_single::<T>(Single::Resource, Usage::$usage));
            }

            fn rewind_with(reader: &mut Reader, world: &mut World) {
                rewind_with::<T>(reader, world);
            }

            #[inline(always)]
            unsafe fn fetch<'a>(reader: &'a mut Reader, world: &'a World, runs: &mut impl Runs) -> Self::Item<'a> {
                // SAFETY: it declares this use of the resource, and the caller rules out conflicts.
                Some(unsafe { $borrow::<T>(start::<T>(reader, world, runs)?) })
            }
        }

        impl<T: $bound> Sealed for $name<'_, T> {}

        impl<T: $bound> SystemParam for $name<'_, T> {
            type Item<'a> = $name<'a, T>;
            type State = Reader;
            const RUNS: u64 = Option::<Self>::RUNS;

            fn declare(uses: &mut Uses) {
                uses.add::<Self>(Access::of_single::<T>(Single::Resource, Usage::$usage));
            }

            fn rewind_with(reader: &mut Reader, world: &mut World) {
                rewind_with::<T>(reader, world);
            }

            #[inline(always)]
            fn check(_: &Reader, world: &World) -> Result<()> {
                world.resource_entity::<T>().map(drop)
            }

            #[inline(always)]
            unsafe fn fetch<'a>(reader: &'a mut Reader, world: &'a World, runs: &mut impl Runs) -> Self::Item<'a> {
                // SAFETY: both declare the same.
                unsafe { Option::<Self>::fetch(reader, world, runs) }.expect("`check` has found the resource")
            }
        }
    };
}
resource_param!(Res<T: Component>, Reads, read);
resource_param!(ResMut<T: Mutable>, Writes, write);

impl<T: Component> ReadOnlySystemParam for Res<'_, T> {}
impl<T: Component> ReadOnlySystemParam for Option<Res<'_, T>> {}
