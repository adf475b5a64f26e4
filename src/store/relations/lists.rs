//! One side of a relation: for each entity, a vector of the other ends of its links, in link order.
//!
//! A `List` is the head of one. It holds a single link itself. Up to `SHORT` are a block of one shared array, and close
//! ranks when one goes. Beyond that, see `long`. All of it is plain data.

use super::iter::{Ends, Linked};
use super::long::Long;
use crate::base::handle::Entity;
use crate::base::hash::{Map, copy_map};
use crate::base::ids::{DenseId, Handle};
use crate::base::{copy_into, vec_bytes};
use alloc::vec::Vec;
use core::{hint::select_unpredictable, ops::Range, slice};

/// The most links that are searched by a scan, and the least that a block has room for.
pub(super) const SHORT: usize = 32;
const LEAST_BLOCK: usize = 4;

#[derive(Clone, Copy, Debug)]
pub struct List {
    /// A copy of the first link's other end, so that a parent is read straight from the child's column.
    pub(crate) first: Option<Entity>,
    /// With room for one link, the raw handle of its value. Otherwise where the block begins, or which `Long` it is.
    pub(super) at: u32,
    /// A long list keeps its length elsewhere, and has no room as far as this goes.
    pub(super) len: u16,
    pub(super) room: u16,
}

impl List {
    pub(super) const EMPTY: List = List { first: None, at: 0, len: 0, room: 1 };

    #[inline(always)]
    pub(super) fn is_long(&self) -> bool {
        self.room == 0
    }

    #[inline(always)]
    fn block(&self) -> Range<usize> {
        self.at as usize..self.at as usize + self.len as usize
    }
}

#[derive(Default)]
pub struct Lists {
    /// The blocks. Within a list, only a long one has gaps.
    pub(super) others: Vec<Option<Entity>>,
    /// The raw handle of each link's value, if `valued`, and otherwise empty.
    pub(super) handles: Vec<u32>,
    pub(super) valued: bool,
    /// Whether long lists are searched under `&self`, and so always have an index.
    pub(super) searched: bool,
    /// For each power of two, where the first free block of that size begins, as `link_to` writes it. That block's first
    /// cell names the next.
    free: Vec<Option<Entity>>,
    pub(super) longs: Vec<Long>,
    pub(super) free_longs: Vec<u32>,
    /// Where the links of the long lists that have an index are, by owner and other end.
    pub(super) index: Map<(Entity, Entity), u32>,
}

/// A position, in a form that a cell can hold.
fn link_to(block: u32) -> Option<Entity> {
    Some(Entity::new(block, 1))
}

impl Lists {
    pub(super) fn new(valued: bool, searched: bool) -> Lists {
        Lists { valued, searched, ..Lists::default() }
    }

    /// The cells of a list that is in a block, and how many of them are gaps.
    #[inline(always)]
    fn span(&self, list: &List) -> (Range<usize>, usize) {
        if list.is_long() {
            core::hint::cold_path();
            let (cells, len) = self.longs[list.at as usize].span();
            return (cells.clone(), cells.len() - len);
        }
        (list.block(), 0)
    }

    #[inline(always)]
    pub(crate) fn others<'w>(&'w self, list: &'w List) -> Linked<'w> {
        if list.room == 1 {
            return Linked::new(&slice::from_ref(&list.first)[..usize::from(list.len > 0)], 0);
        }
        let (cells, gaps) = self.span(list);
        Linked::new(&self.others[cells], gaps)
    }

    #[inline(always)]
    pub(crate) fn ends<'w>(&'w self, list: &'w List) -> Ends<'w> {
        Ends::new(self.others(list), self.handles(list))
    }

    /// The raw handle for each of a list's cells, or none.
    #[inline(always)]
    fn handles<'w>(&'w self, list: &'w List) -> &'w [u32] {
        if list.room == 1 { slice::from_ref(&list.at) } else { self.handles.get(self.span(list).0).unwrap_or_default() }
    }

    /// Which of the cells that `others` walks has the link to `other`.
    #[inline(always)]
    pub(crate) fn position(&self, owner: Entity, list: &List, other: Entity) -> Option<usize> {
        if list.first == Some(other) {
            Some(0)
        } else if list.is_long() {
            self.position_in_long(owner, list, other)
        } else if list.room > 1 {
            self.others[list.block()].iter().position(|&found| found == Some(other))
        } else {
            None
        }
    }

    /// The handle of the link to `other`, if there is such a link.
    #[inline(always)]
    pub(super) fn find(&self, owner: Entity, list: &List, other: Entity) -> Option<Handle> {
        if list.room == 1 {
            return (list.first == Some(other)).then_some(Handle::from_raw(list.at));
        }
        let position = self.position(owner, list, other)?;
        Some(Handle::from_raw(self.handles(list).get(position).copied().unwrap_or(0)))
    }

    /// Adds a link at the end of a list that lacks it.
    #[inline(always)]
    pub(super) fn push(&mut self, owner: Entity, list: &mut List, other: Entity, handle: Handle) {
        if list.len == 0 && list.room == 1 {
            *list = List { first: Some(other), at: handle.raw(), len: 1, room: 1 };
        } else if list.len < list.room {
            self.put(list.at as usize + list.len as usize, other, handle);
            (list.first, list.len) = (list.first.or(Some(other)), list.len + 1);
        } else if !(list.is_long() && self.push_to_long(owner, list, other, handle)) {
            self.grow_and_push(owner, list, other, handle);
        }
    }

    #[inline(never)]
    fn grow_and_push(&mut self, owner: Entity, list: &mut List, other: Entity, handle: Handle) {
        if let (1, Some(first)) = (list.room, list.first) {
            let at = self.take_block(LEAST_BLOCK);
            self.put(at as usize, first, Handle::from_raw(list.at));
            self.put(at as usize + 1, other, handle);
            *list = List { first: list.first, at, len: 2, room: LEAST_BLOCK as u16 };
        } else {
            self.refit(owner, list, false);
            self.push(owner, list, other, handle);
        }
    }

    /// Takes the last link off a list, and returns its other end and its handle.
    #[inline(always)]
    pub(super) fn pop(&mut self, owner: Entity, list: &mut List) -> Option<(Entity, Handle)> {
        if list.room == 1 {
            let List { first, at, .. } = core::mem::replace(list, List::EMPTY);
            return Some((first?, Handle::from_raw(at)));
        }
        self.pop_from_block(owner, list)
    }

    #[inline(never)]
    fn pop_from_block(&mut self, owner: Entity, list: &mut List) -> Option<(Entity, Handle)> {
        let other = self.others(list).next_back()?;
        Some((other, self.remove(owner, list, other)))
    }

    /// Takes the link to `other` off a list that has it, and returns its handle.
    #[inline(always)]
    pub(super) fn remove(&mut self, owner: Entity, list: &mut List, other: Entity) -> Handle {
        if list.room == 1 {
            assert!(list.first == Some(other), "{LISTED}");
            return Handle::from_raw(core::mem::replace(list, List::EMPTY).at);
        }
        if list.is_long() {
            return self.remove_from_long(owner, list, other);
        }
        debug_assert!(self.position(owner, list, other).is_some(), "{LISTED}");
        let mut handle = 0;
        if list.room as usize == LEAST_BLOCK && !self.valued {
            // Where the link is cannot be predicted, and a wrong guess would wait for the block to be fetched.
            let block = &mut self.others[list.at as usize..][..LEAST_BLOCK];
            let mut passed = false;
            for cell in 0..LEAST_BLOCK - 1 {
                passed |= block[cell] == Some(other);
                block[cell] = select_unpredictable(passed, block[cell + 1], block[cell]);
            }
            list.first = block[0];
        } else {
            handle = self.close_ranks(list, other);
        }
        list.len -= 1;
        if list.len == 0 {
            self.give_back(list.at, list.room as usize);
            *list = List::EMPTY;
        }
        Handle::from_raw(handle)
    }

    /// Moves the links after that to `other` down by one, and returns its raw handle.
    fn close_ranks(&mut self, list: &mut List, other: Entity) -> u32 {
        let Range { start, end } = list.block();
        let cell = start + self.others[start..end].iter().position(|&found| found == Some(other)).expect(LISTED);
        let handle = self.handle(cell).raw();
        self.others.copy_within(cell + 1..end, cell);
        if self.valued {
            self.handles.copy_within(cell + 1..end, cell);
        }
        list.first = self.others[start];
        handle
    }

    /// Moves a link to a position, or to the end if there is no such position. The lists must be without values.
    pub(super) fn reorder(&mut self, owner: Entity, list: &mut List, other: Entity, position: usize) {
        debug_assert!(!self.valued);
        self.remove(owner, list, other);
        let is_last = position >= self.others(list).len();
        if list.is_long() && !is_last {
            return self.insert_in_long(owner, list, other, position);
        }
        self.push(owner, list, other, Handle::default());
        if !is_last {
            let others = &mut self.others[list.block()];
            others[position..].rotate_right(1);
            list.first = others[0];
        }
    }

    /// An empty list with room for `count` links, to be pushed at once. A long one has room to spare, and with `in_front`
    /// half of that is before its first link.
    pub(super) fn with_room(&mut self, count: usize, in_front: bool, indexed: bool) -> List {
        match count {
            ..=1 => List::EMPTY,
            2..=SHORT => {
                let room = count.next_power_of_two().max(LEAST_BLOCK);
                List { first: None, at: self.take_block(room), len: 0, room: room as u16 }
            }
            _ => self.new_long(count, in_front, indexed),
        }
    }

    /// Moves a list to a block that suits its length and one more link.
    pub(super) fn refit(&mut self, owner: Entity, list: &mut List, in_front: bool) {
        let long = list.is_long().then(|| self.longs[list.at as usize]);
        let (cells, len) = long.map_or((list.block(), list.len as usize), |long| long.span());
        let indexed = long.is_some_and(|long| long.indexed);
        let mut new = self.with_room(len + 1, in_front, indexed);
        for cell in cells {
            let Some(other) = self.others[cell] else { continue };
            if indexed && !new.is_long() {
                self.index.remove(&(owner, other));
            }
            self.push(owner, &mut new, other, self.handle(cell));
        }
        match long {
            Some(long) => {
                self.give_back(long.at, long.room as usize);
                self.free_longs.push(list.at);
            }
            None => self.give_back(list.at, list.room as usize),
        }
        *list = new;
    }

    #[inline(always)]
    pub(super) fn put(&mut self, cell: usize, other: Entity, handle: Handle) {
        self.others[cell] = Some(other);
        if self.valued {
            self.handles[cell] = handle.raw();
        }
    }

    #[inline(always)]
    pub(super) fn handle(&self, cell: usize) -> Handle {
        Handle::from_raw(self.handles.get(cell).copied().unwrap_or(0))
    }

    /// `room` is a power of two.
    #[inline(always)]
    pub(super) fn take_block(&mut self, room: usize) -> u32 {
        if let Some(free) = self.free.get_mut(room.ilog2() as usize)
            && let Some(block) = *free
        {
            *free = self.others[block.index() as usize];
            return block.index();
        }
        let at = self.others.len();
        let end = Handle::new(at + room).index();
        self.others.resize(end, None);
        if self.valued {
            self.handles.resize(end, 0);
        }
        at as u32
    }

    #[inline]
    fn give_back(&mut self, block: u32, room: usize) {
        let class = room.ilog2() as usize;
        if self.free.len() <= class {
            self.free.resize(class + 1, None);
        }
        self.others[block as usize] = core::mem::replace(&mut self.free[class], link_to(block));
    }

    /// How many cells are in blocks that a list has.
    pub(super) fn cells_in_use(&self) -> usize {
        let chain =
            |&first: &Option<Entity>| core::iter::successors(first, |block| self.others[block.index() as usize]);
        let free =
            self.free.iter().enumerate().map(|(class, first)| chain(first).take(self.others.len()).count() << class);
        self.others.len().wrapping_sub(free.sum())
    }

    /// Makes this a copy of another, in the memory that it has.
    pub(super) fn copy_from(&mut self, other: &Lists) {
        (self.valued, self.searched) = (other.valued, other.searched);
        copy_into(&mut self.others, &other.others);
        copy_into(&mut self.handles, &other.handles);
        copy_into(&mut self.free, &other.free);
        copy_into(&mut self.longs, &other.longs);
        copy_into(&mut self.free_longs, &other.free_longs);
        copy_map(&mut self.index, &other.index);
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.others.shrink_to_fit();
        self.handles.shrink_to_fit();
        self.longs.shrink_to_fit();
    }

    pub(super) fn bytes(&self) -> usize {
        (vec_bytes(&self.others) + vec_bytes(&self.handles) + vec_bytes(&self.free))
            + (vec_bytes(&self.longs) + vec_bytes(&self.free_longs) + self.index.allocation_size())
    }
}

pub(super) const LISTED: &str = "each end of a link lists it";
