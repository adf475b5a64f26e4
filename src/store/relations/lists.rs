//! One side of a relation: for each entity, a vector of the other ends of its links, in link order.
//!
//! A `List` is the header of one such vector, and holds a single link inline. A list of up to `SHORT` links is a block
//! of an array that the whole side shares, and has no gaps: removing a link shifts the later ones down. For longer
//! lists, see `long`. All of it is plain data, which a snapshot copies as bytes.

use super::iter::{Ends, Linked};
use super::long::Long;
use crate::base::handle::Entity;
use crate::base::hash::{Map, copy_map};
use crate::base::ids::{DenseId, Handle};
use crate::base::{copy_into, vec_bytes};
use alloc::vec::Vec;
use core::{hint::select_unpredictable, ops::Range, slice};

/// The most links that a short list has, and so the most that are searched by a scan.
pub(super) const SHORT: usize = 32;
const MIN_BLOCK: usize = 4;

#[derive(Clone, Copy, Debug)]
pub struct List {
    /// A copy of the first link's other end, so that a parent is read straight from the child's column.
    pub(crate) first: Option<Entity>,
    /// For an inline list (capacity 1), the raw handle of the link's value. For a short list, the position of its
    /// block. For a long list, its position in `Lists::longs`.
    pub(super) at: u32,
    /// A long list has `len` `u16::MAX` and `capacity` 0. Its real length and capacity are in its `Long`.
    pub(super) len: u16,
    pub(super) capacity: u16,
}

impl List {
    pub(super) const EMPTY: List = List { first: None, at: 0, len: 0, capacity: 1 };

    #[inline(always)]
    pub(super) fn is_long(&self) -> bool {
        self.capacity == 0
    }

    #[inline(always)]
    fn block(&self) -> Range<usize> {
        self.at as usize..self.at as usize + self.len as usize
    }
}

#[derive(Default)]
pub struct Lists {
    /// The cells of all blocks. Only a long list has gaps (`None`) between its links.
    pub(super) others: Vec<Option<Entity>>,
    /// If `valued`, the raw handle of each link's value, parallel to `others`. Otherwise empty.
    pub(super) handles: Vec<u32>,
    pub(super) valued: bool,
    /// Whether every long list has an index. The source side needs that, because it is searched through `&self`.
    pub(super) always_indexed: bool,
    /// The head of a free list for each block size, by its log2. A free block's first cell points to the next one. Both
    /// are encoded by `link_to`.
    free: Vec<Option<Entity>>,
    pub(super) longs: Vec<Long>,
    pub(super) free_longs: Vec<u32>,
    /// The cell of each link in an indexed long list, by the list's owner and the link's other end.
    pub(super) index: Map<(Entity, Entity), u32>,
}

/// Encodes the position of a free block so that a cell can hold it.
fn link_to(block: u32) -> Option<Entity> {
    Some(Entity::new(block, 1))
}

impl Lists {
    pub(super) fn new(valued: bool, always_indexed: bool) -> Lists {
        Lists { valued, always_indexed, ..Lists::default() }
    }

    /// The range of a list's cells, and how many of them are gaps. The list must not be inline.
    #[inline(always)]
    fn span(&self, list: &List) -> (Range<usize>, usize) {
        if list.is_long() {
            core::hint::cold_path();
            let (cells, len) = self.longs[list.at as usize].span();
            return (cells.clone(), cells.len() - len);
        }
        (list.block(), 0)
    }

    /// The other ends of a list's links.
    #[inline(always)]
    pub(crate) fn others<'w>(&'w self, list: &'w List) -> Linked<'w> {
        if list.capacity == 1 {
            return Linked::new(&slice::from_ref(&list.first)[..usize::from(list.len > 0)], 0);
        }
        let (cells, gaps) = self.span(list);
        Linked::new(&self.others[cells], gaps)
    }

    /// The handle and the other end of each of a list's links.
    #[inline(always)]
    pub(crate) fn ends<'w>(&'w self, list: &'w List) -> Ends<'w> {
        Ends::new(self.others(list), self.handles(list))
    }

    /// The raw handle for each of a list's cells. It may be empty if links have no values.
    #[inline(always)]
    fn handles<'w>(&'w self, list: &'w List) -> &'w [u32] {
        if list.capacity == 1 {
            slice::from_ref(&list.at)
        } else {
            self.handles.get(self.span(list).0).unwrap_or_default()
        }
    }

    /// The position of the link to `other` among the list's cells, gaps included.
    #[inline(always)]
    pub(crate) fn position(&self, owner: Entity, list: &List, other: Entity) -> Option<usize> {
        if list.first == Some(other) {
            Some(0)
        } else if list.is_long() {
            self.position_in_long(owner, list, other)
        } else if list.capacity > 1 {
            self.others[list.block()].iter().position(|&found| found == Some(other))
        } else {
            None
        }
    }

    /// The handle of the link to `other`, if there is such a link.
    #[inline(always)]
    pub(super) fn find(&self, owner: Entity, list: &List, other: Entity) -> Option<Handle> {
        if list.capacity == 1 {
            return (list.first == Some(other)).then_some(Handle::from_raw(list.at));
        }
        let position = self.position(owner, list, other)?;
        Some(Handle::from_raw(self.handles(list).get(position).copied().unwrap_or(0)))
    }

    /// Adds a link at the end of a list, which must not have it yet.
    #[inline(always)]
    pub(super) fn push(&mut self, owner: Entity, list: &mut List, other: Entity, handle: Handle) {
        if list.len == 0 && list.capacity == 1 {
            *list = List { first: Some(other), at: handle.raw(), len: 1, capacity: 1 };
        } else if list.len < list.capacity {
            self.put(list.at as usize + list.len as usize, other, handle);
            (list.first, list.len) = (list.first.or(Some(other)), list.len + 1);
        } else if !(list.is_long() && self.push_to_long(owner, list, other, handle)) {
            self.grow_and_push(owner, list, other, handle);
        }
    }

    #[inline(never)]
    fn grow_and_push(&mut self, owner: Entity, list: &mut List, other: Entity, handle: Handle) {
        if let (1, Some(first)) = (list.capacity, list.first) {
            let at = self.allocate_block(MIN_BLOCK);
            self.put(at as usize, first, Handle::from_raw(list.at));
            self.put(at as usize + 1, other, handle);
            *list = List { first: list.first, at, len: 2, capacity: MIN_BLOCK as u16 };
        } else {
            self.reallocate(owner, list, false);
            self.push(owner, list, other, handle);
        }
    }

    /// Removes a list's last link, and returns its other end and its handle.
    #[inline(always)]
    pub(super) fn pop(&mut self, owner: Entity, list: &mut List) -> Option<(Entity, Handle)> {
        if list.capacity == 1 {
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

    /// Removes the link to `other`, which the list must have, and returns its handle.
    #[inline(always)]
    pub(super) fn remove(&mut self, owner: Entity, list: &mut List, other: Entity) -> Handle {
        if list.capacity == 1 {
            assert!(list.first == Some(other), "{LISTED}");
            return Handle::from_raw(core::mem::replace(list, List::EMPTY).at);
        }
        if list.is_long() {
            return self.remove_from_long(owner, list, other);
        }
        debug_assert!(self.position(owner, list, other).is_some(), "{LISTED}");
        let mut handle = 0;
        if list.capacity as usize == MIN_BLOCK && !self.valued {
            // Branch-free: the link's position is unpredictable, and a misprediction would stall until the block is
            // loaded.
            let block = &mut self.others[list.at as usize..][..MIN_BLOCK];
            let mut passed = false;
            for cell in 0..MIN_BLOCK - 1 {
                passed |= block[cell] == Some(other);
                block[cell] = select_unpredictable(passed, block[cell + 1], block[cell]);
            }
            list.first = block[0];
        } else {
            handle = self.remove_and_shift(list, other);
        }
        list.len -= 1;
        if list.len == 0 {
            self.free_block(list.at, list.capacity as usize);
            *list = List::EMPTY;
        }
        Handle::from_raw(handle)
    }

    /// Removes the link to `other` from a short list's cells, shifting the later ones down, and returns its raw handle.
    fn remove_and_shift(&mut self, list: &mut List, other: Entity) -> u32 {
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

    /// Moves a link to `position`, or to the end if that is out of range. The lists must not be `valued`.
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

    /// Allocates an empty list, into which the caller must push `count` links at once. A long list gets spare capacity,
    /// and with `in_front` half of that is before its first link.
    pub(super) fn with_capacity(&mut self, count: usize, in_front: bool, indexed: bool) -> List {
        match count {
            ..=1 => List::EMPTY,
            2..=SHORT => {
                let capacity = count.next_power_of_two().max(MIN_BLOCK);
                List { first: None, at: self.allocate_block(capacity), len: 0, capacity: capacity as u16 }
            }
            _ => self.new_long(count, in_front, indexed),
        }
    }

    /// Moves a list to a new block that suits its length plus one, closing its gaps.
    pub(super) fn reallocate(&mut self, owner: Entity, list: &mut List, in_front: bool) {
        let long = list.is_long().then(|| self.longs[list.at as usize]);
        let (cells, len) = long.map_or((list.block(), list.len as usize), |long| long.span());
        let indexed = long.is_some_and(|long| long.indexed);
        let mut new = self.with_capacity(len + 1, in_front, indexed);
        for cell in cells {
            let Some(other) = self.others[cell] else { continue };
            if indexed && !new.is_long() {
                self.index.remove(&(owner, other));
            }
            self.push(owner, &mut new, other, self.handle(cell));
        }
        match long {
            Some(long) => {
                self.free_block(long.at, long.capacity as usize);
                self.free_longs.push(list.at);
            }
            None => self.free_block(list.at, list.capacity as usize),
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

    /// Allocates a block, and returns its position. `capacity` must be a power of two.
    #[inline(always)]
    pub(super) fn allocate_block(&mut self, capacity: usize) -> u32 {
        if let Some(free) = self.free.get_mut(capacity.ilog2() as usize)
            && let Some(block) = *free
        {
            *free = self.others[block.index() as usize];
            return block.index();
        }
        let at = self.others.len();
        let end = Handle::new(at + capacity).index();
        self.others.resize(end, None);
        if self.valued {
            self.handles.resize(end, 0);
        }
        at as u32
    }

    #[inline]
    fn free_block(&mut self, block: u32, capacity: usize) {
        let class = capacity.ilog2() as usize;
        if self.free.len() <= class {
            self.free.resize(class + 1, None);
        }
        self.others[block as usize] = core::mem::replace(&mut self.free[class], link_to(block));
    }

    /// How many cells are in blocks that are not free.
    pub(super) fn cells_in_use(&self) -> usize {
        let chain =
            |&first: &Option<Entity>| core::iter::successors(first, |block| self.others[block.index() as usize]);
        let free =
            self.free.iter().enumerate().map(|(class, first)| chain(first).take(self.others.len()).count() << class);
        self.others.len().wrapping_sub(free.sum())
    }

    /// Overwrites this with a copy of `other`, reusing its allocations.
    pub(super) fn copy_from(&mut self, other: &Lists) {
        (self.valued, self.always_indexed) = (other.valued, other.always_indexed);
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

/// The panic message for a link that is missing from one of its two lists.
pub(super) const LISTED: &str = "each end of a link lists it";
