//! `Res` and `ResMut`: resources as system parameters.
//!
//! A resource is stored as a component of the entity that stands for its type. No view matches that entity, so a
//! resource never conflicts with a view.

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

/// A system parameter that reads the resource `T`. The system fails if the resource is missing; take `Option<Res<T>>`
/// to allow that.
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
    /// Returns the reference, with the parameter's full lifetime.
    #[inline]
    pub fn into_inner(self) -> &'a T {
        self.value
    }
}

impl<T: Tracked> Res<'_, T> {
    /// Whether the resource was added since this parameter last fetched it. Always true on the first run.
    #[inline]
    pub fn is_added(&self) -> bool {
        self.added
    }

    /// Whether the resource was inserted or written since this parameter last fetched it. Always true on the first run.
    ///
    /// ```
    /// # use transecs::{Param, prelude::*};
    /// #[derive(Component)]
    /// #[component(tracked)]
    /// struct Volume(u8);
    ///
    /// let (mut world, mut volume) = (World::new(), Param::<Res<Volume>>::new());
    /// world.insert_resource(Volume(3));
    /// assert!(world.split((&mut volume,))?.0.is_changed());
    /// assert!(!world.split((&mut volume,))?.0.is_changed());
    /// world.resource_mut::<Volume>()?.0 = 4;
    /// assert!(world.split((&mut volume,))?.0.is_changed());
    /// # Ok::<(), transecs::Error>(())
    /// ```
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

/// A system parameter that writes the resource `T`. The system fails if the resource is missing; take
/// `Option<ResMut<T>>` to allow that.
///
/// If `T` is tracked, dereferencing this mutably marks the resource as changed.
///
/// ```
/// # use transecs::prelude::*;
/// # #[derive(Component)] struct Score(u32);
/// let mut world = World::new();
/// world.insert_resource(Score(0));
/// world.run(|mut score: ResMut<Score>| score.0 += 10)?;
/// assert_eq!(world.resource::<Score>()?.0, 10);
/// # Ok::<(), transecs::Error>(())
/// ```
pub struct ResMut<'a, T: Mutable>(Write<'a, T>);

impl<'a, T: Mutable> ResMut<'a, T> {
    /// Returns `&mut T`, or [`Mut<T>`](crate::Mut) if `T` is tracked, with the parameter's full lifetime.
    #[inline]
    pub fn into_inner(self) -> Write<'a, T> {
        self.0
    }
}

impl<T: Component<Mode = ReadWriteTracked>> ResMut<'_, T> {
    /// Whether the resource was added since this parameter last fetched it. Always true on the first run.
    #[inline]
    pub fn is_added(&self) -> bool {
        self.0.is_added()
    }

    /// Like [`Res::is_changed`]. Writes through this same parameter in earlier runs do not count.
    #[inline]
    pub fn is_changed(&self) -> bool {
        self.0.is_changed()
    }

    /// Writes `value`, and marks the resource as changed, unless it equals the current value. Returns whether it wrote.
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
/// Nothing may write the resource for `'a`.
#[inline(always)]
unsafe fn read<'a, T: Component>((held, run): (Held<'a, T>, Run)) -> Res<'a, T> {
    // SAFETY: the caller rules out writers for `'a`.
    let value = unsafe { held.read(run.seen) };
    Res { added: value.is_added(), changed: value.is_changed(), value: value.into_inner() }
}

/// # Safety
/// Nothing else may use the resource for `'a`.
#[inline(always)]
unsafe fn write<'a, T: Mutable>((held, run): (Held<'a, T>, Run)) -> ResMut<'a, T> {
    // SAFETY: the caller rules out other users for `'a`.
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
                // SAFETY: `declare` lists this use of the resource, and the caller rules out conflicts with it.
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
                // SAFETY: the `Option` declares the same access as this parameter, so the caller's guarantee covers it.
                unsafe { Option::<Self>::fetch(reader, world, runs) }.expect("`check` has found the resource")
            }
        }
    };
}
resource_param!(Res<T: Component>, Reads, read);
resource_param!(ResMut<T: Mutable>, Writes, write);

impl<T: Component> ReadOnlySystemParam for Res<'_, T> {}
impl<T: Component> ReadOnlySystemParam for Option<Res<'_, T>> {}
