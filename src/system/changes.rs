//! `Removed` and `Relinked`: parameters that read the store's logs of removals and link changes.
//!
//! The logs are written only through `&mut World`, so these parameters declare no access and conflict with nothing.

#![allow(unsafe_code)]

use super::param::{ReadOnlySystemParam, Sealed, SystemParam};
use crate::base::{handle::Entity, tick::Runs};
use crate::component::traits::{Component, Relation};
use crate::message::{LazySubscription, MessageReader, Unread};
use crate::world::World;
use core::{iter::FusedIterator, marker::PhantomData};

/// A system parameter that lists the entities that have lost `T`, by any call or by being despawned. An entity is
/// listed once for each removal.
///
/// ```
/// # use transecs::{Param, Removed, prelude::*};
/// #[derive(Component)]
/// struct Collider;
///
/// let mut world = World::new();
/// let [wall, door] = [Collider, Collider].map(|collider| world.spawn(collider));
/// let mut removed = Param::<Removed<Collider>>::new();
/// world.split((&mut removed,))?; // The first use subscribes.
///
/// world.remove::<Collider>(door)?;
/// world.despawn(wall)?;
/// let (mut removed,) = world.split((&mut removed,))?;
/// assert!(removed.read().eq([door, wall]));
/// # Ok::<(), transecs::Error>(())
/// ```
///
/// By the time an entity is read, it may be dead or have a `T` again. Overwriting a value is not a removal, and
/// resources are not listed.
///
/// Like [messages](World::subscribe), entities are kept until every reader has read them, up to a limit of 2^20. Unlike
/// a message reader, this one sees only what happens after its first use, which for a system is its schedule's first
/// run or [`bind`](crate::Schedule::bind). Nothing is recorded for a type that has no reader.
///
/// `restore` and `load` discard the unread entities, and record no removals. So does a [`rewind`](World::rewind),
/// except for readers that [rewind with the world](crate::Schedule::rewind_with).
pub struct Removed<'a, T>(MessageReader<'a, Entity>, PhantomData<fn() -> T>);

/// A system parameter that lists the source of each link of `R` that has been made, overwritten by
/// [`relate`](World::relate), or broken. Changing the target of an exclusive relation lists the source twice.
///
/// ```
/// # use transecs::{Param, Relinked, prelude::*};
/// let mut world = World::new();
/// let mut moved = Param::<Relinked<ChildOf>>::new();
/// world.split((&mut moved,))?; // The first use subscribes.
///
/// let ship = world.spawn(());
/// let pilot = world.spawn_child(ship, ())?;
/// world.unrelate_all::<ChildOf>(pilot)?;
/// let (mut moved,) = world.split((&mut moved,))?;
/// assert!(moved.read().eq([pilot, pilot]));
/// # Ok::<(), transecs::Error>(())
/// ```
///
/// A link also breaks when either end is despawned. Writing a link's value in place is not listed, nor is reordering
/// links. Entities are kept and discarded by the same rules as for [`Removed`].
pub struct Relinked<'a, R>(MessageReader<'a, Entity>, PhantomData<fn() -> R>);

/// An iterator over the entities that a [`Removed`] or a [`Relinked`] has not read yet, oldest first.
#[derive(Debug)]
#[must_use = "entities count as read only as they are yielded"]
pub struct UnreadEntities<'r>(Unread<'r, 'r, Entity>);

impl Iterator for UnreadEntities<'_> {
    type Item = Entity;

    #[inline]
    fn next(&mut self) -> Option<Entity> {
        self.0.next().copied()
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl ExactSizeIterator for UnreadEntities<'_> {}
impl FusedIterator for UnreadEntities<'_> {}

macro_rules! readers {
    ($($name:ident<$T:ident: $bound:ident> $log:ident $log_mut:ident)*) => {$(
        impl<$T: $bound> $name<'_, $T> {
            /// The entities that this reader has not read yet, oldest first. An entity counts as read only once the
            /// iterator has yielded it.
            #[inline]
            pub fn read(&mut self) -> UnreadEntities<'_> {
                UnreadEntities(self.0.read())
            }

            /// The total number of entities that this reader has missed by falling more than 2^20 behind.
            #[inline]
            pub fn missed(&self) -> u64 {
                self.0.missed()
            }
        }

        impl<$T> Sealed for $name<'_, $T> {}

        impl<$T: $bound> SystemParam for $name<'_, $T> {
            type Item<'a> = $name<'a, $T>;
            type State = LazySubscription<Entity>;

            #[inline]
            fn bind(state: &mut Self::State, world: &mut World) {
                if !state.is_bound(world.store.$log::<$T>()) {
                    let id = world.id();
                    state.bind(world.store.$log_mut::<$T>(), id, true);
                }
            }

            fn rewind_with(state: &mut Self::State, world: &mut World) {
                state.rewind_with(world.store.$log::<$T>(), world.id());
            }

            #[inline]
            unsafe fn fetch<'a>(state: &'a mut Self::State, world: &'a World, _: &mut impl Runs) -> $name<'a, $T> {
                $name(state.reader(world.store.$log::<$T>()), PhantomData)
            }
        }

        impl<$T: $bound> ReadOnlySystemParam for $name<'_, $T> {}

        crate::base::opaque_debug!([$T] $name<'_, $T>);
    )*};
}
readers! {
    Removed<T: Component> removals removals_mut
    Relinked<R: Relation> relinks relinks_mut
}
