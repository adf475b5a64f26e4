//! Lists of more links than are worth scanning or shifting.
//!
//! A link that goes leaves a gap, and the list moves to a new block once the gaps are the majority. Its first and last
//! cells are never gaps. A link in between is found through the index, which a list of sources gets only when one is first
//! taken from its middle. So every change takes constant time, amortised.

use super::lists::{LISTED, List, Lists, SHORT};
use crate::base::{handle::Entity, ids::Handle};
use core::ops::Range;

#[derive(Clone, Copy)]
pub(super) struct Long {
    /// Its block.
    pub(super) at: u32,
    pub(super) room: u32,
    /// The cells of that which are in use, and how many of them are no gap.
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
        let room = (count + count / 2).next_power_of_two();
        let at = self.take_block(room);
        let start = at + if in_front { ((room - count) / 2) as u32 } else { 0 };
        let long = Long { at, room: room as u32, start, end: start, len: 0, indexed: indexed || self.searched };
        let position = self.free_longs.pop().unwrap_or_else(|| {
            self.longs.push(long);
            self.longs.len() as u32 - 1
        });
        self.longs[position as usize] = long;
        List { first: None, at: position, len: u16::MAX, room: 0 }
    }

    /// Returns false if there is no room at the end.
    #[inline]
    pub(super) fn push_to_long(&mut self, owner: Entity, list: &mut List, other: Entity, handle: Handle) -> bool {
        let long = &mut self.longs[list.at as usize];
        let cell = long.end;
        if cell == long.at + long.room {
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

    /// Without an index, this scans.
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
        let ((cells, len), room) = (long.span(), long.room as usize);
        let handle = self.handle(cell);
        if len < SHORT / 2 || cells.len() / 2 > len || room / 8 > len {
            self.refit(owner, list, false);
        }
        handle
    }

    /// Adds a link before the one at `position`, by moving those before it towards the front.
    pub(super) fn insert_in_long(&mut self, owner: Entity, list: &mut List, other: Entity, position: usize) {
        let long = self.longs[list.at as usize];
        if long.start == long.at {
            self.refit(owner, list, true);
            if !list.is_long() {
                self.push(owner, list, other, Handle::default());
                return self.reorder(owner, list, other, position);
            }
        }
        let Lists { longs, others, index, .. } = self;
        let long = &mut longs[list.at as usize];
        let mut links = (long.start..long.end).filter(|&cell| others[cell as usize].is_some());
        let (mut to, mut carried) = (links.nth(position).expect("the position is within the list"), Some(other));
        // Each link is put down just before the last, so the gaps among them end up outside the list.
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
