//! The set of entities that share one value of an indexed component, kept as ascending entity indexes.
//!
//! Generations are not stored: `Find` reads them from the entities' slots.

use crate::base::{handle::Entity, vec_bytes};
use crate::entity::Slot;
use alloc::{boxed::Box, vec, vec::Vec};
use core::{array, iter::FusedIterator, slice};

/// This many members fit in the bucket itself.
const INLINE: usize = 7;
/// A chunk that reaches this length is split, and two neighbours that together shrink to half of it are merged.
const CHUNK: usize = 256;

pub(super) enum Members {
    /// The length and the members. Unused positions hold `u32::MAX`, so that an insertion or a removal is the same few
    /// branch-free instructions at any position.
    Inline(u8, [u32; INLINE]),
    /// One chunk.
    Listed(Vec<u32>),
    Many(Box<Chunks>),
}

/// A long sorted list in chunks, so that a change shifts only one chunk. There are at least two, and none is empty.
pub(super) struct Chunks {
    chunks: Vec<Vec<u32>>,
    /// `bounds[i]` is greater than every member of chunk `i`, and no greater than any member of chunk `i + 1`.
    bounds: Vec<u32>,
    len: usize,
}

fn insert_sorted(list: &mut Vec<u32>, index: u32) {
    list.insert(list.partition_point(|&member| member < index), index);
}

fn remove_sorted(list: &mut Vec<u32>, index: u32) -> bool {
    list.binary_search(&index).map(|position| list.remove(position)).is_ok()
}

impl Chunks {
    fn position(&self, index: u32) -> usize {
        self.bounds.partition_point(|&bound| bound <= index)
    }

    fn insert(&mut self, index: u32) {
        let position = self.position(index);
        insert_sorted(&mut self.chunks[position], index);
        self.len += 1;
        if self.chunks[position].len() >= CHUNK {
            let later = self.chunks[position].split_off(CHUNK / 2);
            self.bounds.insert(position, later[0]);
            self.chunks.insert(position + 1, later);
        }
    }

    /// Returns whether `index` was a member. This may leave a single chunk, which the caller must then unwrap.
    fn remove(&mut self, index: u32) -> bool {
        let position = self.position(index);
        let found = remove_sorted(&mut self.chunks[position], index);
        self.len -= usize::from(found);
        let first = position.saturating_sub(1);
        if self.chunks[position].is_empty() || self.chunks[first].len() + self.chunks[first + 1].len() <= CHUNK / 2 {
            let later = self.chunks.remove(first + 1);
            self.chunks[first].extend(later);
            self.bounds.remove(first);
        }
        found
    }
}

impl Members {
    pub(super) const NONE: Members = Members::Inline(0, [u32::MAX; INLINE]);

    /// Adds an index, which must not be a member yet.
    #[inline]
    pub(super) fn insert(&mut self, index: u32) {
        match self {
            Members::Inline(len, members) if usize::from(*len) < INLINE => {
                let before = |position: usize| position.checked_sub(1).map_or(0, |position| members[position]);
                (*len, *members) =
                    (*len + 1, array::from_fn(|position| members[position].min(index.max(before(position)))));
            }
            _ => self.insert_slow(index),
        }
    }

    fn insert_slow(&mut self, index: u32) {
        match self {
            Members::Inline(_, members) => {
                let mut list = Vec::with_capacity(2 * INLINE.next_power_of_two());
                list.extend_from_slice(members);
                insert_sorted(&mut list, index);
                *self = Members::Listed(list);
            }
            Members::Listed(list) if list.len() + 1 < CHUNK => insert_sorted(list, index),
            Members::Listed(list) => {
                let mut chunks = Chunks { len: list.len(), chunks: vec![core::mem::take(list)], bounds: Vec::new() };
                chunks.insert(index);
                *self = Members::Many(Box::new(chunks));
            }
            Members::Many(chunks) => chunks.insert(index),
        }
    }

    /// Removes an index, and returns whether it was a member.
    #[inline]
    pub(super) fn remove(&mut self, index: u32) -> bool {
        match self {
            Members::Inline(len, members) => {
                let found = members.iter().fold(false, |found, &member| found | (member == index));
                if found {
                    let kept =
                        |position: usize| members.get(position + usize::from(members[position] >= index)).copied();
                    (*len, *members) = (*len - 1, array::from_fn(|position| kept(position).unwrap_or(u32::MAX)));
                }
                found
            }
            Members::Listed(list) => {
                let found = remove_sorted(list, index);
                if list.len() < INLINE - 1 {
                    self.shrink_to_fit();
                }
                found
            }
            Members::Many(many) => {
                let found = many.remove(index);
                if let [only] = &mut *many.chunks {
                    *self = Members::Listed(core::mem::take(only));
                }
                found
            }
        }
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        matches!(self, Members::Inline(0, _))
    }

    /// The members as handles. They must all be alive.
    #[inline(always)]
    pub(super) fn entities<'w>(&'w self, slots: &'w [Slot]) -> Find<'w> {
        let (list, chunks, later): (&[u32], &[Vec<u32>], _) = match self {
            Members::Inline(len, members) => (&members[..usize::from(*len)], &[], 0),
            Members::Listed(list) => (list, &[], 0),
            Members::Many(many) => (&[], &many.chunks, many.len),
        };
        Find { list: list.iter(), chunks, owned: Vec::new(), later, slots }
    }

    pub(super) fn shrink_to_fit(&mut self) {
        match self {
            Members::Inline(..) => {}
            Members::Listed(list) if list.len() <= INLINE => {
                let members = array::from_fn(|position| list.get(position).copied().unwrap_or(u32::MAX));
                *self = Members::Inline(list.len() as u8, members);
            }
            Members::Listed(list) => list.shrink_to_fit(),
            Members::Many(many) => {
                many.chunks.iter_mut().for_each(Vec::shrink_to_fit);
                many.chunks.shrink_to_fit();
                many.bounds.shrink_to_fit();
            }
        }
    }

    pub(super) fn bytes(&self) -> usize {
        match self {
            Members::Inline(..) => 0,
            Members::Listed(list) => vec_bytes(list),
            Members::Many(many) => {
                let chunks: usize = many.chunks.iter().map(vec_bytes).sum();
                size_of::<Chunks>() + vec_bytes(&many.chunks) + vec_bytes(&many.bounds) + chunks
            }
        }
    }
}

/// An iterator over the entities that have a given value, by ascending [index](Entity::index). It knows its length. It
/// comes from [`World::find`](crate::World::find) and [`Index::find`](crate::Index::find).
#[derive(Clone)]
#[must_use = "iterators do nothing unless they are consumed"]
pub struct Find<'w> {
    /// The indexes come from `list`, then from `chunks`, and then from `owned`, which is read from its end.
    list: slice::Iter<'w, u32>,
    chunks: &'w [Vec<u32>],
    owned: Vec<u32>,
    /// How many indexes `chunks` and `owned` hold.
    later: usize,
    slots: &'w [Slot],
}

impl<'w> Find<'w> {
    /// Iterates over the living entities with the given indexes, which must be in descending order.
    #[inline(always)]
    pub(super) fn of(owned: Vec<u32>, slots: &'w [Slot]) -> Self {
        Find { list: [].iter(), chunks: &[], later: owned.len(), owned, slots }
    }
}

impl Iterator for Find<'_> {
    type Item = Entity;

    #[inline(always)]
    fn next(&mut self) -> Option<Entity> {
        let index = match self.list.next() {
            Some(&index) => index,
            None if self.later == 0 => return None,
            None => {
                core::hint::cold_path();
                self.list = self.chunks.split_off_first().map(|chunk| chunk.iter()).unwrap_or_default();
                self.later -= self.list.len().max(1);
                self.list.next().copied().or_else(|| self.owned.pop())?
            }
        };
        Some(Entity::new(index, self.slots[index as usize].generation))
    }

    #[inline(always)]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.list.len() + self.later;
        (len, Some(len))
    }

    #[inline]
    fn count(self) -> usize {
        self.len()
    }
}

impl ExactSizeIterator for Find<'_> {}
impl FusedIterator for Find<'_> {}

crate::base::opaque_debug!([] Find<'_>);

#[cfg(test)]
mod tests {
    use super::*;
    use alloc::collections::BTreeSet;

    #[test]
    fn members_agree_with_a_set_through_every_form() {
        let slots = vec![Slot { generation: 1, ..Slot::default() }; 3000];
        let (mut members, mut model, mut random) = (Members::NONE, BTreeSet::new(), 1u32);
        // Each phase has `inserts` insertions in 10 steps, among `among` indexes. A stride of 0 draws them at random.
        for (inserts, among, stride) in [(6, 12, 0), (9, 3000, 0), (0, 3000, 1), (10, 900, 1), (1, 900, 0), (0, 900, 7)]
        {
            for step in 0..4000 {
                random = random.wrapping_mul(1664525).wrapping_add(1013904223);
                let index = if stride == 0 { random >> 8 } else { step * stride } % among;
                if (random >> 24) % 10 >= inserts {
                    assert_eq!(members.remove(index), model.remove(&index));
                } else if model.insert(index) {
                    members.insert(index);
                }
                assert_eq!((members.is_empty(), members.entities(&slots).len()), (model.is_empty(), model.len()));
                if step % 50 == 0 {
                    assert!(members.entities(&slots).map(Entity::index).eq(model.iter().copied()));
                    assert!(members.bytes() <= 64 * model.len() + 4 * CHUNK * 2);
                }
            }
        }
        assert!(members.is_empty());
    }
}
