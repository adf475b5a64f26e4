//! Maps old entities to new ones, when a group of entities is copied or moved together.

use crate::base::{handle::Entity, vec_bytes};
use alloc::vec::Vec;
use core::{fmt, iter::FusedIterator, slice};

/// The new handle of each entity that [`World::append`](crate::World::append) moved. Use it to update the handles that
/// you keep outside the world.
///
/// ```
/// # use transecs::prelude::*;
/// # #[derive(Component)]
/// # struct Health(u32);
/// let (mut world, mut level) = (World::new(), World::new());
/// world.spawn(Health(100));
/// let old = level.spawn(Health(7));
///
/// let moved = world.append(&mut level)?;
/// let new = moved.get(old).unwrap();
/// assert_eq!(world.get::<Health>(new)?.0, 7);
/// assert_eq!(moved.len(), 1);
/// assert!(moved.iter().eq([(old, new)]));
/// # Ok::<(), transecs::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct EntityMap {
    /// The old and the new handle of each entity, sorted by the old index, which is unique.
    pub(crate) pairs: Vec<(Entity, Entity)>,
    /// Likewise, for old entities that were matched to existing ones instead of being moved: those of keys.
    pub(crate) matched: Vec<(Entity, Entity)>,
}

#[inline]
fn search(pairs: &[(Entity, Entity)], old: Entity) -> Option<Entity> {
    // If the old indexes are consecutive, the position follows from the index.
    let guess = old.index().wrapping_sub(pairs.first()?.0.index()) as usize;
    let found = match pairs.get(guess) {
        Some(pair) if pair.0.index() == old.index() => pair,
        _ => &pairs[pairs.binary_search_by_key(&old.index(), |pair| pair.0.index()).ok()?],
    };
    (found.0 == old).then_some(found.1)
}

impl EntityMap {
    /// The new handle of `old`, or `None` if `old` was not alive in the other world. If `old` was the entity of a
    /// [`Key`](crate::Key) that this world already had, it is the entity of this world's key.
    ///
    /// It takes O(1) if the old indexes were consecutive, and a binary search otherwise.
    #[inline]
    pub fn get(&self, old: Entity) -> Option<Entity> {
        search(&self.pairs, old).or_else(|| search(&self.matched, old))
    }

    /// The old and the new handle of each entity that was moved, by ascending old [index](Entity::index).
    pub fn iter(&self) -> Moved<'_> {
        Moved(self.pairs.iter())
    }

    /// How many entities were moved.
    pub fn len(&self) -> usize {
        self.pairs.len()
    }

    /// Whether no entity was moved.
    pub fn is_empty(&self) -> bool {
        self.pairs.is_empty()
    }

    /// Replaces the moved entities with `pairs`, which may come in any order.
    pub(crate) fn refill(&mut self, pairs: impl IntoIterator<Item = (Entity, Entity)>) {
        self.pairs.clear();
        self.pairs.extend(pairs);
        EntityMap::sort(&mut self.pairs);
    }

    /// Sorts pairs by the old entity's index. It is not generic, so the sort is compiled once.
    pub(crate) fn sort(pairs: &mut [(Entity, Entity)]) {
        pairs.sort_unstable_by_key(|pair| pair.0.index());
    }

    pub(crate) fn bytes(&self) -> usize {
        vec_bytes(&self.pairs) + vec_bytes(&self.matched)
    }
}

impl fmt::Debug for EntityMap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self).finish()
    }
}

impl<'a> IntoIterator for &'a EntityMap {
    type Item = (Entity, Entity);
    type IntoIter = Moved<'a>;

    fn into_iter(self) -> Moved<'a> {
        self.iter()
    }
}

/// An iterator of `(old, new)` handles, from [`EntityMap::iter`].
#[derive(Clone, Debug)]
pub struct Moved<'a>(slice::Iter<'a, (Entity, Entity)>);

impl Iterator for Moved<'_> {
    type Item = (Entity, Entity);

    #[inline]
    fn next(&mut self) -> Option<(Entity, Entity)> {
        self.0.next().copied()
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl DoubleEndedIterator for Moved<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<(Entity, Entity)> {
        self.0.next_back().copied()
    }
}

impl ExactSizeIterator for Moved<'_> {}
impl FusedIterator for Moved<'_> {}
