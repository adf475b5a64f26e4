//! The entities that share a value, as ascending indices. Their generations are in their slots.

use crate::base::{handle::Entity, vec_bytes};
use crate::entity::Slot;
use alloc::{boxed::Box, vec, vec::Vec};
use core::{array, iter::FusedIterator, slice};

/// So many lie in the bucket itself.
const INLINE: usize = 7;
/// A chunk that grows past this is split, and two neighbours that shrink to half of it are joined.
const CHUNK: usize = 256;

pub(super) enum Members {
    /// The unused places hold `u32::MAX`, so a change is the same few instructions wherever it falls.
    Inline(u8, [u32; INLINE]),
    /// One chunk.
    Listed(Vec<u32>),
    Many(Box<Chunks>),
}

/// A long list in pieces, so that a change moves only one. There are at least two, and none is empty.
pub(super) struct Chunks {
    chunks: Vec<Vec<u32>>,
    /// Between each chunk and the next: a number above all of the one, and no greater than any of the other.
    bounds: Vec<u32>,
    len: usize,
}

fn insert_sorted(list: &mut Vec<u32>, index: u32) {
    list.insert(list.partition_point(|&member| member < index), index);
}

fn remove_sorted(list: &mut Vec<u32>, index: u32) -> bool {
    list.binary_search(&index).map(|place| list.remove(place)).is_ok()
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

    /// It may leave only one chunk.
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

    /// Adds one that is not a member.
    #[inline]
    pub(super) fn insert(&mut self, index: u32) {
        match self {
            Members::Inline(len, places) if usize::from(*len) < INLINE => {
                let before = |place: usize| place.checked_sub(1).map_or(0, |place| places[place]);
                (*len, *places) = (*len + 1, array::from_fn(|place| places[place].min(index.max(before(place)))));
            }
            _ => self.insert_beyond(index),
        }
    }

    fn insert_beyond(&mut self, index: u32) {
        match self {
            Members::Inline(_, places) => {
                let mut list = Vec::with_capacity(2 * INLINE.next_power_of_two());
                list.extend_from_slice(places);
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

    /// Says whether it was a member.
    #[inline]
    pub(super) fn remove(&mut self, index: u32) -> bool {
        match self {
            Members::Inline(len, places) => {
                let found = places.iter().fold(false, |found, &member| found | (member == index));
                if found {
                    let kept = |place: usize| places.get(place + usize::from(places[place] >= index)).copied();
                    (*len, *places) = (*len - 1, array::from_fn(|place| kept(place).unwrap_or(u32::MAX)));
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

    /// They must all be alive.
    #[inline(always)]
    pub(super) fn entities<'w>(&'w self, slots: &'w [Slot]) -> Find<'w> {
        let (list, chunks, later): (&[u32], &[Vec<u32>], _) = match self {
            Members::Inline(len, places) => (&places[..usize::from(*len)], &[], 0),
            Members::Listed(list) => (list, &[], 0),
            Members::Many(many) => (&[], &many.chunks, many.len),
        };
        Find { list: list.iter(), chunks, owned: Vec::new(), later, slots }
    }

    pub(super) fn shrink_to_fit(&mut self) {
        match self {
            Members::Inline(..) => {}
            Members::Listed(list) if list.len() <= INLINE => {
                let places = array::from_fn(|place| list.get(place).copied().unwrap_or(u32::MAX));
                *self = Members::Inline(list.len() as u8, places);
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

/// The entities that have a value, by ascending [index](Entity::index). See [`World::find`](crate::World::find).
#[derive(Clone)]
#[must_use = "iterators do nothing unless they are consumed"]
pub struct Find<'w> {
    /// It gives these three in turn, the last from its end.
    list: slice::Iter<'w, u32>,
    chunks: &'w [Vec<u32>],
    owned: Vec<u32>,
    /// How many the last two hold.
    later: usize,
    slots: &'w [Slot],
}

impl<'w> Find<'w> {
    /// The living entities of some descending indices.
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
        // Each phase leans towards inserting or removing, among so many indices. A stride of 0 draws them at random.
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
