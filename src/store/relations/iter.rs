//! Iterators over one list of links. They skip the gaps that a long list can have, and know their exact length.

use crate::base::handle::Entity;
use crate::base::ids::{DenseId, Handle};
use core::{iter::FusedIterator, ptr, slice};

/// An iterator over an entity's targets or sources in one relation, in link order. It knows its length, and can be
/// reversed.
///
/// It comes from [`World::targets`](crate::World::targets), [`World::sources`](crate::World::sources) and
/// [`World::children`](crate::World::children), and is the item of the query term [`Sources`](crate::Sources).
#[derive(Clone)]
pub struct Linked<'w> {
    cells: slice::Iter<'w, Option<Entity>>,
    /// How many of the remaining cells hold no link.
    gaps: usize,
}

impl<'w> Linked<'w> {
    #[inline(always)]
    pub(super) fn new(cells: &'w [Option<Entity>], gaps: usize) -> Self {
        Linked { cells: cells.iter(), gaps }
    }

    #[inline(always)]
    pub(crate) fn none() -> Self {
        Linked::new(&[], 0)
    }

    /// The position and the other end of the first link in the cells from `position` on.
    pub(crate) fn first_from(&self, position: usize) -> Option<(usize, Entity)> {
        (position..).zip(self.cells.as_slice().get(position..)?).find_map(|(position, &other)| Some((position, other?)))
    }

    /// The next link from the front or from the back, and the address of its cell.
    #[inline(always)]
    fn step<const BACK: bool>(&mut self) -> Option<(usize, Entity)> {
        loop {
            let cell = if BACK { self.cells.next_back() } else { self.cells.next() }?;
            match *cell {
                Some(other) => return Some((ptr::from_ref(cell).addr(), other)),
                None => {
                    core::hint::cold_path();
                    self.gaps -= 1;
                }
            }
        }
    }
}

impl Iterator for Linked<'_> {
    type Item = Entity;

    #[inline(always)]
    fn next(&mut self) -> Option<Entity> {
        self.step::<false>().map(|(_, other)| other)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.cells.len() - self.gaps;
        (len, Some(len))
    }

    #[inline]
    fn count(self) -> usize {
        self.len()
    }
}

impl DoubleEndedIterator for Linked<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Entity> {
        self.step::<true>().map(|(_, other)| other)
    }
}

impl ExactSizeIterator for Linked<'_> {}
impl FusedIterator for Linked<'_> {}

crate::base::opaque_debug!([] Linked<'_>);

/// [`Linked`], with the handle of each link's value.
#[derive(Clone)]
pub struct Ends<'w> {
    others: Linked<'w>,
    /// The address of the list's first cell, and the raw handle for each cell. `handles` is empty if links have no
    /// values.
    origin: usize,
    handles: &'w [u32],
}

impl<'w> Ends<'w> {
    #[inline(always)]
    pub(super) fn new(others: Linked<'w>, handles: &'w [u32]) -> Self {
        Ends { origin: others.cells.as_slice().as_ptr().addr(), others, handles }
    }

    #[inline(always)]
    fn step<const BACK: bool>(&mut self) -> Option<(Handle, Entity)> {
        let (address, other) = self.others.step::<BACK>()?;
        let handle = self.handles.get((address - self.origin) / size_of::<Option<Entity>>());
        Some((Handle::from_raw(handle.copied().unwrap_or(0)), other))
    }
}

impl Iterator for Ends<'_> {
    type Item = (Handle, Entity);

    #[inline(always)]
    fn next(&mut self) -> Option<(Handle, Entity)> {
        self.step::<false>()
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.others.size_hint()
    }
}

impl DoubleEndedIterator for Ends<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<(Handle, Entity)> {
        self.step::<true>()
    }
}

impl ExactSizeIterator for Ends<'_> {}
