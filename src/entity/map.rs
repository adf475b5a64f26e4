//! The one mapping from old entities to new ones, for those that are copied or moved together.

use crate::base::{handle::Entity, vec_bytes};
use alloc::vec::Vec;
use core::{fmt, iter::FusedIterator, slice};

/// What each entity has become. See [`World::append`](crate::World::append).
#[derive(Clone, Default)]
pub struct EntityMap {
    /// Old and new, sorted by the old one's index. No two share that.
    pub(crate) pairs: Vec<(Entity, Entity)>,
    /// The same for the old entities that have not become new ones, but were taken for some that existed.
    pub(crate) matched: Vec<(Entity, Entity)>,
}

#[inline]
fn search(pairs: &[(Entity, Entity)], old: Entity) -> Option<Entity> {
    // Where the indexes have no gap, each is at a known position.
    let guess = old.index().wrapping_sub(pairs.first()?.0.index()) as usize;
    let found = match pairs.get(guess) {
        Some(pair) if pair.0.index() == old.index() => pair,
        _ => &pairs[pairs.binary_search_by_key(&old.index(), |pair| pair.0.index()).ok()?],
    };
    (found.0 == old).then_some(found.1)
}

impl EntityMap {
    /// The entity that `old` has become, if it was alive. For the entity of a key that the world already had, it is the
    /// entity of that key.
    #[inline]
    pub fn get(&self, old: Entity) -> Option<Entity> {
        search(&self.pairs, old).or_else(|| search(&self.matched, old))
    }

    /// Each entity that was moved, as its old handle and its new one, in the order of the old [indexes](Entity::index).
    pub fn iter(&self) -> Moved<'_> {
        Moved(self.pairs.iter())
    }

    /// How many entities were moved.
    pub fn len(&self) -> usize {
        self.pairs.len()
    }

    /// Whether none was.
    pub fn is_empty(&self) -> bool {
        self.pairs.is_empty()
    }

    /// Replaces the contents with pairs in any order.
    pub(crate) fn refill(&mut self, pairs: impl IntoIterator<Item = (Entity, Entity)>) {
        self.pairs.clear();
        self.pairs.extend(pairs);
        self.pairs.sort_unstable_by_key(|pair| pair.0.index());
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

/// Old handles, each with its new one. See [`EntityMap::iter`].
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
