//! One side of a relation: for each entity, a circular doubly linked list of its links, in one shared array.
//!
//! Adding, removing and moving a link take constant time and keep the order of the rest. Lists and nodes are plain data.

use crate::base::{handle::Entity, ids::LinkId, vec_bytes};
use alloc::vec::Vec;

#[derive(Clone, Copy, Debug)]
pub struct Node {
    /// The entity at the link's other end.
    pub(crate) other: Entity,
    pub(crate) next: LinkId,
    pub(crate) previous: LinkId,
}

/// The head of a ring that is not empty.
#[derive(Clone, Copy, Debug)]
pub struct List {
    /// A copy of the first node's `other`, so that a parent is read straight from the child's column.
    pub(crate) first_other: Entity,
    pub(crate) first: LinkId,
    pub(crate) len: u32,
}

#[derive(Clone, Default)]
pub(crate) struct Rings(pub(crate) Vec<Node>);

impl Rings {
    #[inline]
    fn put(&mut self, link: LinkId, node: Node) {
        if link.index() == self.0.len() { self.0.push(node) } else { self.0[link.index()] = node }
    }

    /// Makes a ring of one link.
    #[inline]
    pub(super) fn start(&mut self, link: LinkId, other: Entity) -> List {
        self.put(link, Node { other, next: link, previous: link });
        List { first_other: other, first: link, len: 1 }
    }

    #[inline]
    pub(super) fn append(&mut self, list: &mut List, link: LinkId, other: Entity) {
        self.insert_before(list.first, link, other);
        list.len += 1;
    }

    #[inline]
    fn insert_before(&mut self, next: LinkId, link: LinkId, other: Entity) {
        let previous = core::mem::replace(&mut self.0[next.index()].previous, link);
        self.0[previous.index()].next = link;
        self.put(link, Node { other, next, previous });
    }

    /// If it was the only link, the list's length becomes 0 and the caller discards it.
    #[inline]
    pub(super) fn remove(&mut self, list: &mut List, link: LinkId) {
        list.len -= 1;
        if list.len > 0 {
            let Node { next, previous, .. } = self.0[link.index()];
            self.0[previous.index()].next = next;
            self.0[next.index()].previous = previous;
            if list.first == link {
                (list.first, list.first_other) = (next, self.0[next.index()].other);
            }
        }
    }

    /// Moves a link of the list to a position, or to the end if there is no such position.
    pub(super) fn reorder(&mut self, list: &mut List, link: LinkId, position: usize) {
        if list.len > 1 {
            let other = self.0[link.index()].other;
            self.remove(list, link);
            let next = if position < list.len as usize { self.ring(Some(list)).nth(position) } else { None };
            self.insert_before(next.map_or(list.first, |(next, _)| next), link, other);
            list.len += 1;
            if position == 0 {
                (list.first, list.first_other) = (link, other);
            }
        }
    }

    #[inline]
    pub(crate) fn ring(&self, list: Option<&List>) -> Ring<'_> {
        Ring::new(&self.0, list)
    }

    pub(super) fn bytes(&self) -> usize {
        vec_bytes(&self.0)
    }
}

/// Each link of one list, with the entity at its other end.
#[derive(Clone, Default)]
pub struct Ring<'w> {
    nodes: &'w [Node],
    front: LinkId,
    after_back: LinkId,
    left: u32,
}

impl<'w> Ring<'w> {
    #[inline]
    pub(crate) fn new(nodes: &'w [Node], list: Option<&List>) -> Ring<'w> {
        let (first, left) = list.map_or((LinkId::default(), 0), |list| (list.first, list.len));
        Ring { nodes, front: first, after_back: first, left }
    }
}

impl Iterator for Ring<'_> {
    type Item = (LinkId, Entity);

    #[inline]
    fn next(&mut self) -> Option<(LinkId, Entity)> {
        self.left = self.left.checked_sub(1)?;
        let node = &self.nodes[self.front.index()];
        Some((core::mem::replace(&mut self.front, node.next), node.other))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left as usize, Some(self.left as usize))
    }
}

impl DoubleEndedIterator for Ring<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<(LinkId, Entity)> {
        self.left = self.left.checked_sub(1)?;
        self.after_back = self.nodes[self.after_back.index()].previous;
        Some((self.after_back, self.nodes[self.after_back.index()].other))
    }
}

impl ExactSizeIterator for Ring<'_> {}

/// Implements the iterator traits for a wrapper whose field 0 is a `Ring`, given how to make an item.
macro_rules! ring_iterator {
    (<$w:lifetime $(, $R:ident)?> $name:ident: $item:ty, |$this:ident, $link:pat_param| $make:expr) => {
        impl<$w $(, $R)?> Iterator for $name<$w $(, $R)?> {
            type Item = $item;

            #[inline]
            fn next(&mut self) -> Option<$item> {
                let ($link, $this) = (self.0.next()?, &*self);
                Some($make)
            }

            #[inline]
            fn size_hint(&self) -> (usize, Option<usize>) {
                self.0.size_hint()
            }

            #[inline]
            fn count(self) -> usize {
                self.0.len()
            }
        }

        impl<$w $(, $R)?> DoubleEndedIterator for $name<$w $(, $R)?> {
            #[inline]
            fn next_back(&mut self) -> Option<$item> {
                let ($link, $this) = (self.0.next_back()?, &*self);
                Some($make)
            }
        }

        impl<$w $(, $R)?> ExactSizeIterator for $name<$w $(, $R)?> {}
        impl<$w $(, $R)?> core::iter::FusedIterator for $name<$w $(, $R)?> {}
    };
}
pub(super) use ring_iterator;

/// An entity's targets or sources in one relation, in link order.
#[derive(Clone)]
pub struct Linked<'w>(pub(crate) Ring<'w>);

ring_iterator!(<'w> Linked: Entity, |_this, (_, other)| other);

crate::base::opaque_debug!([] Linked<'_>);
