//! The entities that share a value, by ascending index.

use crate::base::{handle::Entity, vec_bytes};
use alloc::collections::{BTreeMap, btree_map};
use alloc::{boxed::Box, vec, vec::Vec};
use core::{iter::FusedIterator, slice};

/// A list that would grow past this becomes a tree, and a tree that shrinks to a quarter of it a list.
const MOST_LISTED: usize = 128;

/// It is never empty, and no two have the same index.
pub(super) enum Members {
    One(Entity),
    Few(Vec<Entity>),
    #[allow(clippy::box_collection, reason = "it keeps every bucket small")]
    Many(Box<BTreeMap<u32, Entity>>),
}

/// What `Members::remove` has found.
#[derive(PartialEq, Eq)]
pub(super) enum Removal {
    NotAMember,
    Done,
    /// It is the only one, and is still there.
    Last,
}

fn search(list: &[Entity], entity: Entity) -> Result<usize, usize> {
    list.binary_search_by_key(&entity.index(), |member| member.index())
}

impl Members {
    pub(super) fn insert(&mut self, entity: Entity) {
        match self {
            Members::One(only) => {
                let mut list = Vec::with_capacity(4);
                list.extend(if only.index() < entity.index() { [*only, entity] } else { [entity, *only] });
                *self = Members::Few(list);
            }
            Members::Few(list) if list.len() < MOST_LISTED => {
                let (Ok(position) | Err(position)) = search(list, entity);
                list.insert(position, entity);
            }
            Members::Few(list) => {
                let all = list.iter().chain([&entity]).map(|&member| (member.index(), member));
                *self = Members::Many(Box::new(all.collect()));
            }
            Members::Many(tree) => _ = tree.insert(entity.index(), entity),
        }
    }

    pub(super) fn remove(&mut self, entity: Entity) -> Removal {
        match self {
            Members::One(only) if only.index() == entity.index() => return Removal::Last,
            Members::One(_) => return Removal::NotAMember,
            Members::Few(list) => match search(list, entity) {
                Ok(_) if list.len() == 1 => return Removal::Last,
                Ok(position) => _ = list.remove(position),
                Err(_) => return Removal::NotAMember,
            },
            Members::Many(tree) => match tree.remove(&entity.index()) {
                Some(_) if tree.len() <= MOST_LISTED / 4 => *self = Members::Few(tree.values().copied().collect()),
                Some(_) => {}
                None => return Removal::NotAMember,
            },
        }
        Removal::Done
    }

    #[inline]
    pub(super) fn iter(&self) -> Find<'_> {
        Find(match self {
            Members::One(only) => Among::List(slice::from_ref(only).iter()),
            Members::Few(list) => Among::List(list.iter()),
            Members::Many(tree) => Among::Tree(tree.values()),
        })
    }

    pub(super) fn shrink_to_fit(&mut self) {
        match self {
            Members::Few(list) if list.len() == 1 => *self = Members::One(list[0]),
            Members::Few(list) => list.shrink_to_fit(),
            Members::One(_) | Members::Many(_) => {}
        }
    }

    /// A tree does not tell, so its nodes count as half full.
    pub(super) fn bytes(&self) -> usize {
        match self {
            Members::One(_) => 0,
            Members::Few(list) => vec_bytes(list),
            Members::Many(tree) => 2 * tree.len() * (size_of::<u32>() + size_of::<Entity>()),
        }
    }
}

/// The entities that have a value, by ascending [index](Entity::index). See [`World::find`](crate::World::find).
#[derive(Clone)]
#[must_use = "iterators do nothing unless they are consumed"]
pub struct Find<'w>(Among<'w>);

#[derive(Clone)]
enum Among<'w> {
    List(slice::Iter<'w, Entity>),
    Tree(btree_map::Values<'w, u32, Entity>),
    Owned(vec::IntoIter<Entity>),
}

impl Find<'_> {
    #[inline]
    pub(super) fn none() -> Self {
        Find(Among::List([].iter()))
    }

    /// These entities and some more, each once.
    pub(super) fn and(self, more: impl Iterator<Item = Entity>) -> Self {
        let mut all = Vec::from_iter(self.chain(more));
        all.sort_unstable_by_key(|entity| entity.index());
        all.dedup();
        Find(Among::Owned(all.into_iter()))
    }
}

impl Iterator for Find<'_> {
    type Item = Entity;

    #[inline]
    fn next(&mut self) -> Option<Entity> {
        match &mut self.0 {
            Among::List(list) => list.next().copied(),
            Among::Tree(tree) => tree.next().copied(),
            Among::Owned(list) => list.next(),
        }
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        match &self.0 {
            Among::List(list) => list.size_hint(),
            Among::Tree(tree) => tree.size_hint(),
            Among::Owned(list) => list.size_hint(),
        }
    }

    #[inline]
    fn count(self) -> usize {
        self.len()
    }

    #[inline]
    fn fold<B, G: FnMut(B, Entity) -> B>(self, init: B, each: G) -> B {
        match self.0 {
            Among::List(list) => list.copied().fold(init, each),
            Among::Tree(tree) => tree.copied().fold(init, each),
            Among::Owned(list) => list.fold(init, each),
        }
    }
}

impl ExactSizeIterator for Find<'_> {}
impl FusedIterator for Find<'_> {}

crate::base::opaque_debug!([] Find<'_>);
