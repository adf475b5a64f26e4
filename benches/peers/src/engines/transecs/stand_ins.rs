//! For `ab` against a revision that lacks a call: the calls that it stands for. Where the library has the call, that
//! is used, since an inherent method comes before a trait's.

#![allow(dead_code, reason = "only old revisions need them")]

use super::Six;
use transecs::prelude::*;

pub(super) trait Lookups {
    fn iter_many(&self, entities: impl Iterator<Item = Entity>) -> impl Iterator<Item = Six<'_>>;
}

impl Lookups for View<'_, Six<'static>> {
    fn iter_many(&self, entities: impl Iterator<Item = Entity>) -> impl Iterator<Item = Six<'_>> {
        entities.filter_map(|e| self.get(e).ok())
    }
}

pub(super) trait Changes {
    /// Returns how many matched.
    fn each_match(&mut self, w: &mut World, change: impl Fn(&mut World, Entity)) -> usize;

    fn insert_all(&mut self, w: &mut World, bundle: impl Bundle + Clone) -> usize {
        self.each_match(w, |w, e| w.insert(e, bundle.clone()).unwrap())
    }

    fn remove_all<B: Bundle>(&mut self, w: &mut World) -> usize {
        self.each_match(w, |w, e| w.remove::<B>(e).unwrap())
    }

    fn despawn_all(&mut self, w: &mut World) -> usize {
        self.each_match(w, |w, e| w.despawn(e).unwrap())
    }
}

impl<T: Component> Changes for Query<Entity, With<T>> {
    fn each_match(&mut self, w: &mut World, change: impl Fn(&mut World, Entity)) -> usize {
        let matches = Vec::from_iter(self.iter(w));
        matches.iter().rev().for_each(|&e| change(w, e));
        matches.len()
    }
}

pub(super) trait Births {
    type Child;

    fn spawn_child(&mut self, parent: Entity, bundle: impl Bundle) -> Self::Child;
}

impl Births for World {
    type Child = transecs::Result<Entity>;

    fn spawn_child(&mut self, parent: Entity, bundle: impl Bundle) -> Self::Child {
        let child = self.spawn(bundle);
        self.relate(child, ChildOf, parent).map(|_| child)
    }
}

impl Births for Spawner<'_> {
    type Child = Entity;

    fn spawn_child(&mut self, parent: Entity, bundle: impl Bundle) -> Entity {
        let child = self.spawn(bundle);
        self.relate(child, ChildOf, parent);
        child
    }
}
