//! Making entities.

use super::World;
use crate::base::{handle::Entity, ids::BundleId};
use crate::component::bundle::Bundle;
use core::{iter::FusedIterator, slice};

/// A batch makes room for at most so many entities on the word of its iterator.
const MAX_TRUSTED_HINT: usize = 1 << 24;

impl World {
    /// Makes an entity with the components of a bundle.
    ///
    /// # Panics
    /// If the bundle names a type twice, or the world holds 2^31 entities.
    #[inline]
    pub fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.spawn_bundle(bundle)
    }

    #[inline(always)]
    fn spawn_bundle<B: Bundle>(&mut self, bundle: B) -> Entity {
        self.flush();
        let mut bundled = self.contents.store.bundled::<B>();
        let entity = bundled.spawn(bundle);
        if bundled.is_hooked() {
            let bundle = bundled.id();
            self.announce_spawn(entity, bundle);
        }
        entity
    }

    #[inline(never)]
    fn announce_spawn(&mut self, entity: Entity, bundle: BundleId) {
        let mut calls = self.hooks.new_list();
        for component in self.contents.store.edges.bundles[bundle.index()].all() {
            self.list_arrival(&mut calls, entity, component, true);
        }
        self.announce(calls, self.in_progress.changes);
    }

    /// Spawns each bundle in turn, faster than a loop would, and returns their entities.
    ///
    /// All are spawned by the time that it returns. If the iterator panics, those that it gave stay.
    #[inline]
    pub fn spawn_batch<B: Bundle>(&mut self, bundles: impl IntoIterator<Item = B>) -> Spawned<'_> {
        self.flush();
        let mut bundles = bundles.into_iter();
        if self.contents.store.bundled::<B>().is_hooked() {
            let mut spawned = core::mem::take(&mut self.spawned);
            spawned.clear();
            spawned.extend(bundles.map(|bundle| self.spawn(bundle)));
            self.spawned = spawned;
            return Spawned(self.spawned.iter());
        }
        // An empty batch makes no table.
        let Some(first) = bundles.next() else { return Spawned([].iter()) };
        let before = self.len();
        let mut bundled = self.contents.store.bundled::<B>();
        bundled.spawn(first);
        let expected = bundles.size_hint().0.min(MAX_TRUSTED_HINT);
        bundled.spawn_all(bundles, expected);
        let home = bundled.home();
        let rows = self.contents.store.tables.rows(home);
        Spawned(rows[rows.len() - (self.len() - before)..].iter())
    }

    /// An id now, from any thread. The entity is alive, and empty, from the world's next change on.
    ///
    /// Ids come in the order that [`spawn`](World::spawn) would give them. Which thread gets which is not determined.
    ///
    /// # Panics
    /// If the world would hold more than 2^31 entities.
    #[inline]
    pub fn reserve(&self) -> Entity {
        self.contents.store.entities.reserve()
    }
}

/// The entities that [`World::spawn_batch`] has spawned, in order.
#[derive(Clone, Debug)]
pub struct Spawned<'w>(slice::Iter<'w, Entity>);

impl Iterator for Spawned<'_> {
    type Item = Entity;

    #[inline]
    fn next(&mut self) -> Option<Entity> {
        self.0.next().copied()
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl DoubleEndedIterator for Spawned<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Entity> {
        self.0.next_back().copied()
    }
}

impl ExactSizeIterator for Spawned<'_> {}
impl FusedIterator for Spawned<'_> {}
