//! The handle that names an entity.
//!
//! Every handle has an odd generation, however it was made. Free slots have even ones, so no handle matches one.

use core::{fmt, num::NonZeroU64};

/// A handle to an entity: a small `Copy` value to keep in components, resources or anywhere else.
///
/// It consists of an [index](Entity::index), which is reused after a despawn, and a generation, which tells the
/// successive owners of that index apart. So a handle to a despawned entity stays dead. It prints as `12v3`: index 12,
/// generation 3.
///
/// ```
/// # use transecs::prelude::*;
/// let mut world = World::new();
/// let old = world.spawn(());
/// world.despawn(old)?;
///
/// let new = world.spawn(());
/// assert_eq!(new.index(), old.index());
/// assert!(world.contains(new) && !world.contains(old));
/// # Ok::<(), transecs::Error>(())
/// ```
///
/// A handle does not record its world. In another world it is dead, unless that world gave out the same handle.
/// `Entity` and `Option<Entity>` both take 8 bytes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Entity(NonZeroU64);

impl Entity {
    /// The first index of the entities that stand for Rust types, and so the limit on the number of ordinary slots.
    pub(crate) const FIRST_TYPE: u32 = 1 << 31;

    #[inline]
    pub(crate) const fn new(index: u32, generation: u32) -> Entity {
        debug_assert!(generation % 2 == 1);
        Entity(NonZeroU64::new(((generation | 1) as u64) << 32 | index as u64).unwrap())
    }

    /// The entity's index. No two living entities of a world share one, and indexes are dense, so it can index a vector
    /// of your own. The exception is an entity that [stands for a type](crate::World::component), whose index is 2^31
    /// or more.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// let mut world = World::new();
    /// let [first, second] = [(); 2].map(|()| world.spawn(()));
    /// assert_eq!((first.index(), second.index()), (0, 1));
    /// ```
    #[inline]
    pub const fn index(self) -> u32 {
        self.0.get() as u32
    }

    #[inline]
    pub(crate) const fn generation(self) -> u32 {
        (self.0.get() >> 32) as u32
    }

    /// Whether this is the entity that stands for a Rust type.
    #[inline]
    pub(crate) const fn is_type(self) -> bool {
        self.index() >= Entity::FIRST_TYPE
    }

    /// Maps this handle to one that is alive in no world: its index is in the range of type entities, but its
    /// generation is never their 1. Distinct handles nearly always stay distinct, so a map keyed by handles keeps its
    /// entries.
    pub(crate) const fn never_alive(self) -> Entity {
        Entity::new(
            self.index() | Entity::FIRST_TYPE,
            if self.generation() == 1 { u32::MAX } else { self.generation() },
        )
    }

    /// The whole handle as a number, to pass to a script or over a network. [`Entity::from_bits`] converts it back.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// let entity = World::new().spawn(());
    /// assert_eq!(Entity::from_bits(entity.to_bits()), Some(entity));
    /// assert_eq!(Entity::from_bits(0), None);
    /// ```
    #[inline]
    pub const fn to_bits(self) -> u64 {
        self.0.get()
    }

    /// The handle whose [`Entity::to_bits`] is `bits`, or `None` if no handle has those bits. This does not check that
    /// the entity is alive; [`World::contains`](crate::World::contains) does.
    #[inline]
    pub const fn from_bits(bits: u64) -> Option<Entity> {
        let generation = (bits >> 32) as u32;
        if generation % 2 == 1 { Some(Entity::new(bits as u32, generation)) } else { None }
    }
}

/// Sorts by ascending index. Each call of a slice's sort compiles to its own few kilobytes, so callers share this one.
pub(crate) fn sort_by_index(entities: &mut [Entity]) {
    entities.sort_unstable_by_key(|entity| entity.index());
}

impl fmt::Display for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}v{}", self.index(), self.generation())
    }
}

impl fmt::Debug for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
