//! The handle that names an entity.
//!
//! Every handle has an odd generation, however it was made. Free slots have even ones, so no handle matches one.

use core::{fmt, num::NonZeroU64};

/// Names an entity: a slot, and which of that slot's successive owners is meant.
///
/// A handle to a despawned entity stays dead when its slot is used again. It prints as `12v3`: slot 12, generation 3.
/// A handle does not know its world, so on another world it is dead unless that world gave out the same one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Entity(NonZeroU64);

impl Entity {
    /// The first index of the entities that stand for Rust types, and so the number of ordinary slots.
    pub(crate) const FIRST_TYPE: u32 = 1 << 31;

    #[inline]
    pub(crate) const fn new(index: u32, generation: u32) -> Entity {
        debug_assert!(generation % 2 == 1);
        Entity(NonZeroU64::new(((generation | 1) as u64) << 32 | index as u64).unwrap())
    }

    /// The slot. No two living entities of a world share one, and slots are dense, so it can index a vector. The
    /// exception is an entity that [stands for a type](crate::World::component), whose index is 2^31 or more.
    #[inline]
    pub const fn index(self) -> u32 {
        self.0.get() as u32
    }

    #[inline]
    pub(crate) const fn generation(self) -> u32 {
        (self.0.get() >> 32) as u32
    }

    #[inline]
    pub(crate) const fn is_type(self) -> bool {
        self.index() >= Entity::FIRST_TYPE
    }

    /// A handle that is alive in no world, since it has the index of a type's entity and not the generation. Handles
    /// that differ nearly always give ones that differ, so that a map of them keeps its entries.
    pub(crate) const fn never_alive(self) -> Entity {
        Entity::new(
            self.index() | Entity::FIRST_TYPE,
            if self.generation() == 1 { u32::MAX } else { self.generation() },
        )
    }

    /// The whole handle as a number, for [`Entity::from_bits`].
    #[inline]
    pub const fn to_bits(self) -> u64 {
        self.0.get()
    }

    /// The handle whose [`Entity::to_bits`] is `bits`, or `None` if no handle has those bits.
    #[inline]
    pub const fn from_bits(bits: u64) -> Option<Entity> {
        let generation = (bits >> 32) as u32;
        if generation % 2 == 1 { Some(Entity::new(bits as u32, generation)) } else { None }
    }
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
