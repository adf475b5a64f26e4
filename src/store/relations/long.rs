//! Lists of links that are too long to scan or shift. Adding or removing a link takes amortised constant time.
//!
//! Removing a link leaves a gap, and the list moves to a new block once most of its cells are gaps. Its first and last
//! cells are never gaps. A link between them is found through a hash index. A list of targets always has one, and a
//! list of sources gets one only when a link is first removed from its middle.

use super::lists::{LISTED, List, Lists, SHORT};
use crate::base::{handle::Entity, ids::Handle};
use core::ops::Range;

/// The header of a long list.
#[derive(Clone, Copy)]
pub(super) struct Long {
    /// The position and the size of its block.
    pub(super) at: u32,
    pub(super) capacity: u32,
    /// The range of cells in use, and the number of links in them.
    start: u32,
    end: u32,
    len: u32,
    pub(super) indexed: bool,
}

impl Long {
    /// The cells that are in use, and the number of links.
    #[inline(always)]
    pub(super) fn span(&self) -> (Range<usize>, usize) {
        (self.start as usize..self.end as usize, self.len as usize)
    }
}

impl Lists {
    pub(super) fn new_long(&mut self, count: usize, in_front: bool, indexed: bool) -> List {
        let capacity = (count + count / 2).next_power_of_two();
        let at = self.allocate_block(capacity);
        let start = at + if in_front { ((capacity - count) / 2) as u32 } else { 0 };
        let long =
            Long { at, capacity: capacity as u32, start, end: start, len: 0, indexed: indexed || self.always_indexed };
        let position = self.free_longs.pop().unwrap_or_else(|| {
            self.longs.push(long);
            self.longs.len() as u32 - 1
        });
        self.longs[position as usize] = long;
        List { first: None, at: position, len: u16::MAX, capacity: 0 }
    }

    /// Appends a link, or returns false if the block has no room at its end.
    #[inline]
    pub(super) fn push_to_long(&mut self, owner: Entity, list: &mut List, other: Entity, handle: Handle) -> bool {
        let long = &mut self.longs[list.at as usize];
        let cell = long.end;
        if cell == long.at + long.capacity {
            return false;
        }
        (long.end, long.len) = (cell + 1, long.len + 1);
        if long.indexed {
            self.index.insert((owner, other), cell);
        }
        self.put(cell as usize, other, handle);
        list.first = list.first.or(Some(other));
        true
    }

    /// `position`, for a long list. It scans the list unless that is indexed.
    pub(super) fn position_in_long(&self, owner: Entity, list: &List, other: Entity) -> Option<usize> {
        let long = &self.longs[list.at as usize];
        match long.indexed {
            true => self.index.get(&(owner, other)).map(|&cell| (cell - long.start) as usize),
            false => self.others[long.span().0].iter().position(|&found| found == Some(other)),
        }
    }

    pub(super) fn remove_from_long(&mut self, owner: Entity, list: &mut List, other: Entity) -> Handle {
        let Lists { longs, others, index, .. } = self;
        let long = &mut longs[list.at as usize];
        let at_an_end = [long.start, long.end - 1].into_iter().find(|&cell| others[cell as usize] == Some(other));
        if at_an_end.is_none() && !long.indexed {
            long.indexed = true;
            index.extend((long.start..long.end).filter_map(|cell| Some(((owner, others[cell as usize]?), cell))));
        }
        let cell = if long.indexed { index.remove(&(owner, other)) } else { at_an_end }.expect(LISTED) as usize;
        others[cell] = None;
        long.len -= 1;
        while others[long.start as usize].is_none() {
            long.start += 1;
        }
        while others[long.end as usize - 1].is_none() {
            long.end -= 1;
        }
        list.first = others[long.start as usize];
        let ((cells, len), capacity) = (long.span(), long.capacity as usize);
        let handle = self.handle(cell);
        if len < SHORT / 2 || cells.len() / 2 > len || capacity / 8 > len {
            self.reallocate(owner, list, false);
        }
        handle
    }

    /// Inserts a link before the one at `position`, by moving the earlier links towards the front of the block.
    pub(super) fn insert_in_long(&mut self, owner: Entity, list: &mut List, other: Entity, position: usize) {
        let long = self.longs[list.at as usize];
        if long.start == long.at {
            self.reallocate(owner, list, true);
            if !list.is_long() {
                self.push(owner, list, other, Handle::default());
                return self.reorder(owner, list, other, position);
            }
        }
        let Lists { longs, others, index, .. } = self;
        let long = &mut longs[list.at as usize];
        let mut links = (long.start..long.end).filter(|&cell| others[cell as usize].is_some());
        let (mut to, mut carried) = (links.nth(position).expect("the position is within the list"), Some(other));
        // Each link is placed just before the previous one, so any gaps among them end up outside the list.
        let mut earlier = (long.start..to).rev();
        while let Some(link) = carried {
            carried = earlier.find_map(|cell| others[cell as usize].take());
            to -= 1;
            others[to as usize] = Some(link);
            if long.indexed {
                index.insert((owner, link), to);
            }
        }
        (long.start, long.len) = (to, long.len + 1);
        list.first = others[to as usize];
    }
}
