//! The labels of a scene, and the entities that they stand for once it is spawned.

use crate::base::handle::Entity;
use crate::persist::save::format::Name;
use alloc::collections::{BTreeMap, btree_map::Entry};
use alloc::{string::ToString, sync::Arc, vec::Vec};
use core::{fmt, iter::FusedIterator, iter::Zip, ops::Index, slice};

/// An entity's position in its scene, counted in the order of the file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Position(pub(super) usize);

/// The labels of a scene. The maps are B-trees, so that no choice of labels can make lookups slow.
#[derive(Default)]
pub(super) struct LabelSet {
    in_order: Vec<Arc<str>>,
    positions: BTreeMap<Arc<str>, Position>,
    /// The labels that look exactly like a printed entity, such as `7v1`. Handles inside values can refer to these.
    handles: BTreeMap<Entity, Position>,
}

impl LabelSet {
    /// Adds a label at the end. Returns false if it is a duplicate.
    pub(super) fn push(&mut self, label: &str) -> bool {
        let (label, position) = (Arc::<str>::from(label), Position(self.len()));
        self.in_order.push(label.clone());
        if let Some(Name::Entity(handle)) = Name::parse(&label)
            && handle.to_string() == *label
        {
            self.handles.insert(handle, position);
        }
        let Entry::Vacant(entry) = self.positions.entry(label) else { return false };
        entry.insert(position);
        true
    }

    pub(super) fn len(&self) -> usize {
        self.in_order.len()
    }

    pub(super) fn find(&self, label: &str) -> Option<Position> {
        self.positions.get(label).copied()
    }

    pub(super) fn positions(&self) -> impl DoubleEndedIterator<Item = Position> + use<> {
        (0..self.len()).map(Position)
    }
}

impl Index<Position> for LabelSet {
    type Output = str;

    fn index(&self, position: Position) -> &str {
        &self.in_order[position.0]
    }
}

/// The entities that [`World::spawn_scene`](crate::World::spawn_scene) has spawned, by their labels in the scene.
#[derive(Clone)]
pub struct Labels {
    labels: Arc<LabelSet>,
    entities: Vec<Entity>,
}

impl Labels {
    pub(super) fn new(labels: Arc<LabelSet>, entities: Vec<Entity>) -> Labels {
        Labels { labels, entities }
    }

    pub(super) fn at(&self, position: Position) -> Entity {
        self.entities[position.0]
    }

    /// The new entity for a handle inside a value: the one whose label is that handle's printed form.
    pub(super) fn spelled_as(&self, handle: Entity) -> Option<Entity> {
        self.labels.handles.get(&handle).map(|&position| self.at(position))
    }

    /// The entity that was spawned for a label, if the scene has that label.
    pub fn get(&self, label: &str) -> Option<Entity> {
        self.labels.find(label).map(|position| self.at(position))
    }

    /// Each label with its entity, in the order of the scene.
    pub fn iter(&self) -> Labelled<'_> {
        Labelled(self.labels.in_order.iter().zip(&self.entities))
    }

    /// How many entities were spawned.
    pub fn len(&self) -> usize {
        self.entities.len()
    }

    /// Whether no entity was spawned.
    pub fn is_empty(&self) -> bool {
        self.entities.is_empty()
    }
}

impl fmt::Debug for Labels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self).finish()
    }
}

impl<'a> IntoIterator for &'a Labels {
    type Item = (&'a str, Entity);
    type IntoIter = Labelled<'a>;

    fn into_iter(self) -> Labelled<'a> {
        self.iter()
    }
}

/// An iterator over labels and their entities. See [`Labels::iter`].
#[derive(Clone, Debug)]
pub struct Labelled<'a>(Zip<slice::Iter<'a, Arc<str>>, slice::Iter<'a, Entity>>);

impl<'a> Iterator for Labelled<'a> {
    type Item = (&'a str, Entity);

    fn next(&mut self) -> Option<(&'a str, Entity)> {
        self.0.next().map(|(label, &entity)| (&**label, entity))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl ExactSizeIterator for Labelled<'_> {}
impl FusedIterator for Labelled<'_> {}
