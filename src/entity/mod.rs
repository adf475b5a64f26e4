//! Which entities are alive, and where their rows are.
//!
//! Each entity index has a *slot*. A slot's generation is odd while an entity lives in it and even while it is free. So
//! one comparison tells whether a handle is alive, and the same slot gives the table and the row.
//!
//! - A slot whose generations are used up is *retired*: it has generation 0, and is not on the free list.
//! - `compact` removes free slots from the end. Their indexes may be used again, so new slots start at a generation
//!   above any that the removed ones had.
//! - The first slots may be *external*: the user chooses their handles, with `spawn_at`. A vacant external slot also
//!   has generation 0, and is not on the free list.

pub(crate) mod map;

use crate::base::handle::Entity;
use crate::base::ids::{Row, TableId};
use crate::base::sync::{AtomicU64, Ordering::Relaxed};
use crate::base::vec_bytes;
use crate::base::word::{WORD, Word, bit, pop};
use alloc::{vec, vec::Vec};

/// `compact` raises free slots to the highest generation among them, but ignores generations from this one up.
/// Otherwise one heavily reused slot could use up the generations of all.
const MAX_LEVELLED: u32 = 1 << 31;

/// Where an entity's values are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Location {
    pub(crate) table: TableId,
    pub(crate) row: Row,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Slot {
    pub(crate) generation: u32,
    /// Meaningless while the slot is free.
    pub(crate) at: Location,
}

pub(crate) struct Entities {
    pub(crate) slots: Vec<Slot>,
    /// The indexes of the free slots. The last is reused first.
    pub(crate) free: Vec<u32>,
    pub(crate) alive: usize,
    /// The generation that a new slot begins with. It is odd.
    pub(crate) fresh: u32,
    /// How many slots are external.
    pub(crate) external: u32,
    /// How many ids `reserve` has given out. They are the next ones that `allocate` returns.
    reserved: AtomicU64,
    /// The entities that stand for Rust types, which never die. Their indexes start at `Entity::FIRST_TYPE`.
    pub(crate) types: Vec<Location>,
}

impl Entities {
    pub(crate) fn new() -> Entities {
        let (slots, free, types) = Default::default();
        Entities { slots, free, alive: 0, fresh: 1, external: 0, reserved: AtomicU64::new(0), types }
    }

    /// The location of `entity`, or `None` if it is dead or stands for a type.
    #[inline(always)]
    pub(crate) fn locate_ordinary(&self, entity: Entity) -> Option<Location> {
        let slot = self.slots.get(entity.index() as usize)?;
        (slot.generation == entity.generation()).then_some(slot.at)
    }

    /// The location of `entity`, or `None` if it is dead.
    #[inline(always)]
    pub(crate) fn locate(&self, entity: Entity) -> Option<Location> {
        match self.slots.get(entity.index() as usize) {
            Some(slot) => (slot.generation == entity.generation()).then_some(slot.at),
            None => {
                core::hint::cold_path();
                let position = entity.index().wrapping_sub(Entity::FIRST_TYPE) as usize;
                self.types.get(position).copied().filter(|_| entity.generation() == 1)
            }
        }
    }

    /// Records that a living entity has moved.
    #[inline(always)]
    pub(crate) fn place(&mut self, entity: Entity, at: Location) {
        match self.slots.get_mut(entity.index() as usize) {
            Some(slot) => slot.at = at,
            None => self.types[(entity.index() - Entity::FIRST_TYPE) as usize] = at,
        }
    }

    /// Gives out the next id, which is the first reserved one if there are any.
    #[inline(always)]
    pub(crate) fn allocate(&mut self, at: Location) -> Entity {
        let entity = if let Some(index) = self.free.pop() {
            let slot = &mut self.slots[index as usize];
            *slot = Slot { generation: slot.generation + 1, at };
            Entity::new(index, slot.generation)
        } else {
            let entity = self.first_entity_at(self.slots.len() as u64);
            self.slots.push(Slot { generation: self.fresh, at });
            entity
        };
        self.alive += 1;
        entity
    }

    /// Calls `allocate` `count` times, and panics if fewer ids are available. For the `n`th entity, `at(n)` gives its
    /// location and `each(n, entity)` receives its handle.
    #[inline(always)]
    pub(crate) fn allocate_many(
        &mut self,
        count: usize,
        at: impl Fn(usize) -> Location,
        mut each: impl FnMut(usize, Entity),
    ) {
        assert!(count <= self.available());
        let reused = count.min(self.free.len());
        (0..reused).for_each(|offset| each(offset, self.allocate(at(offset))));
        let (first, generation) = (self.slots.len(), self.fresh);
        self.slots.extend((reused..count).map(|offset| Slot { generation, at: at(offset) }));
        (reused..count).for_each(|offset| each(offset, Entity::new((first + offset - reused) as u32, generation)));
        self.alive += count - reused;
    }

    /// Each slot's generation.
    pub(crate) fn generations(&self) -> impl Iterator<Item = u32> {
        self.slots.iter().map(|slot| slot.generation)
    }

    /// How many more entities can be allocated.
    pub(crate) fn available(&self) -> usize {
        self.free.len() + (Entity::FIRST_TYPE as usize - self.slots.len())
    }

    pub(crate) fn allocate_type(&mut self, at: Location) -> Entity {
        self.types.push(at);
        type_entity(self.types.len() - 1)
    }

    /// The living entities in slot order, without those that stand for types.
    #[inline]
    pub(crate) fn living(&self) -> impl Iterator<Item = Entity> {
        let slots = (0..).zip(self.generations());
        slots.filter(|(_, generation)| generation % 2 == 1).map(|(index, generation)| Entity::new(index, generation))
    }

    /// Brings `entity` to life under exactly that handle. Its slot must have generation 0.
    pub(crate) fn claim(&mut self, entity: Entity, at: Location) -> Entity {
        self.slots[entity.index() as usize] = Slot { generation: entity.generation(), at };
        self.alive += 1;
        entity
    }

    /// Frees an entity's slot. The entity must be alive and ordinary, and no ids may be reserved.
    #[inline(always)]
    pub(crate) fn release(&mut self, entity: Entity) {
        debug_assert!(!self.has_reserved(), "the free list may not change under reserved ids");
        let generation = if entity.index() < self.external { 0 } else { entity.generation().wrapping_add(1) };
        self.slots[entity.index() as usize].generation = generation;
        if generation != 0 {
            self.free.push(entity.index());
        }
        self.alive -= 1;
    }

    /// Calls `release` for each entity, from the last to the first.
    pub(crate) fn release_many(
        &mut self,
        entities: impl DoubleEndedIterator<Item = Entity> + ExactSizeIterator + Clone,
    ) {
        debug_assert!(!self.has_reserved(), "the free list may not change under reserved ids");
        let (slots, mut retired) = (&mut self.slots[..], false);
        for entity in entities.clone() {
            let generation = entity.generation().wrapping_add(1);
            slots[entity.index() as usize].generation = generation;
            retired |= generation == 0;
        }
        if self.external > 0 {
            for entity in entities.clone().filter(|entity| entity.index() < self.external) {
                (slots[entity.index() as usize].generation, retired) = (0, true);
            }
        }
        self.alive -= entities.len();
        let indexes = entities.rev().map(Entity::index);
        match retired {
            true => self.free.extend(indexes.filter(|&index| slots[index as usize].generation != 0)),
            false => self.free.extend(indexes),
        }
    }

    /// Sorts `free[before..]` in descending order, so that the lowest of those slots is reused first.
    pub(crate) fn sort_freed(&mut self, before: usize) {
        let freed = &mut self.free[before..];
        // A fold has no early exit, so it is vectorised.
        if freed.windows(2).fold(true, |sorted, pair| sorted & (pair[0] > pair[1])) {
            return;
        }
        let words = self.slots.len().div_ceil(WORD);
        if freed.len() < words {
            freed.sort_unstable();
            return freed.reverse();
        }
        // With this many distinct indexes, setting a bit for each is faster than a comparison sort.
        let mut set: Vec<Word> = vec![0; words];
        freed.iter().for_each(|&index| set[index as usize / WORD] |= bit(index as usize));
        let mut position = freed.len();
        for (word, mut bits) in set.into_iter().enumerate() {
            while bits != 0 {
                position -= 1;
                freed[position] = (word * WORD + pop(&mut bits)) as u32;
            }
        }
    }

    /// Makes room for `additional` more entities.
    pub(crate) fn make_room(&mut self, additional: usize) {
        self.slots.reserve(additional.saturating_sub(self.free.len()));
    }

    /// Reserves the id that `allocate` will give out after those reserved so far.
    ///
    /// Threads share only the counter. The slots and the free list cannot change while they hold `&self`, so relaxed
    /// ordering is enough.
    #[inline]
    pub(crate) fn reserve(&self) -> Entity {
        self.upcoming(self.reserved.fetch_add(1, Relaxed))
    }

    /// The id that `allocate` will give out after `skipped` others.
    #[inline]
    pub(crate) fn upcoming(&self, skipped: u64) -> Entity {
        match skipped.checked_sub(self.free.len() as u64) {
            Some(past) => self.first_entity_at(self.slots.len() as u64 + past),
            None => {
                let index = self.free[self.free.len() - 1 - skipped as usize];
                Entity::new(index, self.slots[index as usize].generation + 1)
            }
        }
    }

    #[inline(always)]
    pub(crate) fn has_reserved(&self) -> bool {
        self.reserved.load(Relaxed) != 0
    }

    /// How many ids are reserved. Calls of `reserve` that panicked at the entity limit do not count.
    pub(crate) fn reserved(&self) -> usize {
        self.reserved.load(Relaxed).min(self.available() as u64) as usize
    }

    /// Clears the reservations, and returns how many there were. To honour them, allocate that many ids next.
    pub(crate) fn take_reserved(&mut self) -> usize {
        let count = self.reserved();
        self.reserved.store(0, Relaxed);
        count
    }

    /// The first entity that a new slot at `index` holds.
    #[inline(always)]
    fn first_entity_at(&self, index: u64) -> Entity {
        assert!(index < u64::from(Entity::FIRST_TYPE), "a world holds at most 2^31 entities");
        Entity::new(index as u32, self.fresh)
    }

    /// Removes the free slots at the end. The other free slots are raised to one generation and will be reused from the
    /// lowest up, so that a save can list them as runs. No ids may be reserved.
    pub(crate) fn compact(&mut self) {
        debug_assert!(!self.has_reserved(), "the free list may not change under reserved ids");
        let Entities { slots, free, fresh, .. } = self;
        let generations = free.iter().map(|&index| slots[index as usize].generation);
        let level = generations.filter(|&generation| generation < MAX_LEVELLED).max().unwrap_or(0);
        for &index in free.iter() {
            let generation = &mut slots[index as usize].generation;
            *generation = level.max(*generation);
        }
        free.sort_unstable();
        while free
            .pop_if(|&mut last| last as usize + 1 == slots.len() && slots[last as usize].generation == level)
            .is_some()
        {
            slots.pop();
            *fresh = (level + 1).max(*fresh);
        }
        free.reverse();
        slots.shrink_to_fit();
        free.shrink_to_fit();
    }

    pub(crate) fn bytes(&self) -> usize {
        vec_bytes(&self.slots) + vec_bytes(&self.free) + vec_bytes(&self.types)
    }
}

/// The entity that stands for the type that was registered after `position` others.
pub(crate) fn type_entity(position: usize) -> Entity {
    Entity::new(Entity::FIRST_TYPE + position as u32, 1)
}

#[cfg(all(test, not(transecs_loom)))]
mod tests {
    use super::*;

    #[test]
    fn a_slot_is_retired_after_its_last_generation() {
        let mut entities = Entities::new();
        let first = entities.allocate(Location::default());
        entities.release(first);
        entities.slots[0].generation = u32::MAX - 3;
        let mut dead = alloc::vec![first];
        for expected_index in [0, 0, 1, 1] {
            let entity = entities.allocate(Location::default());
            assert_eq!(entity.index(), expected_index);
            assert!(dead.iter().all(|&old| old != entity && entities.locate(old).is_none()));
            entities.release(entity);
            dead.push(entity);
        }
    }

    #[test]
    fn a_slot_is_retired_among_many_that_are_released_together() {
        let mut entities = Entities::new();
        let mut all = [(); 3].map(|()| entities.allocate(Location::default()));
        entities.slots[1].generation = u32::MAX;
        all[1] = Entity::new(1, u32::MAX);
        entities.release_many(all.into_iter());
        assert_eq!((entities.alive, &entities.free[..]), (0, &[2, 0][..]));
        assert!(all.iter().all(|&entity| entities.locate(entity).is_none()));
    }

    #[test]
    #[should_panic(expected = "at most 2^31 entities")]
    fn reserving_past_the_limit_is_refused() {
        let entities = Entities::new();
        entities.reserved.store(u64::from(Entity::FIRST_TYPE) - 1, Relaxed);
        assert_eq!(entities.reserve().index(), Entity::FIRST_TYPE - 1);
        entities.reserve();
    }
}

#[cfg(all(test, transecs_loom))]
mod model;
