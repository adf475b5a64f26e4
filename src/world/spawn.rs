//! Spawning entities, and reserving their ids. Hooks run only once an entity has its whole bundle.

use super::World;
use crate::base::handle::Entity;
use crate::base::ids::{BundleId, RelationId};
use crate::component::bundle::{Bundle, StackBox, Unpacked};
use crate::hook::hooks::Moment;
use crate::hook::lists::HookId;
use core::any::{type_name, type_name_of_val};
use core::{iter::FusedIterator, mem::MaybeUninit, slice};

/// `spawn_batch` trusts its iterator's size hint for at most this many entities when it reserves memory.
const MAX_TRUSTED_HINT: usize = 1 << 24;

/// # Spawning
impl World {
    /// Creates an entity with the components of a [bundle](trait@Bundle): one component, a tuple of them, or `()` for
    /// none.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component, Clone)] struct Health(u32);
    /// # #[derive(Component)] struct Armor(u32);
    /// # let mut world = World::new();
    /// let knight = world.spawn((Health(10), Armor(3)));
    /// assert_eq!(world.get::<Armor>(knight)?.0, 3);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Panics
    /// If the bundle names a type twice, or the world already holds 2^31 entities.
    #[inline]
    pub fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        let name = type_name_of_val(&bundle);
        self.spawn_unpacked(StackBox::new(&mut MaybeUninit::uninit(), bundle.__unpack()), name)
    }

    #[inline(always)]
    fn spawn_unpacked<B: Unpacked>(&mut self, bundle: StackBox<'_, B>, name: &'static str) -> Entity {
        self.prepare_change();
        let mut bundled = self.store.bundled(name);
        let entity = bundled.spawn(bundle);
        if bundled.is_hooked() {
            let bundle = bundled.id();
            self.run_spawn_hooks(entity, bundle, None);
        }
        entity
    }

    /// Runs the hooks for a new entity's bundle, and for its new link to a target if it has one.
    #[inline(never)]
    pub(super) fn run_spawn_hooks(&mut self, entity: Entity, bundle: BundleId, link: Option<(RelationId, Entity)>) {
        let mut calls = self.hooks.new_list();
        for component in self.store.bundle(bundle).all() {
            self.list_insert_hooks(&mut calls, entity, component, true);
        }
        if let Some((relation, target)) = link {
            self.hooks.list(&mut calls, self.store.subject(relation, entity, target), Moment::Add, HookId::NONE);
        }
        self.run_after_hooks(calls, self.in_progress.changes);
    }

    /// Spawns an entity for each bundle, and returns the new entities in order.
    ///
    /// All of them are spawned before the call returns, so the result can be ignored. It is faster than calling
    /// [`spawn`](World::spawn) in a loop, because it finds the table and reserves memory once. If the iterator panics,
    /// the entities spawned so far stay.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component, Clone)] struct Health(u32);
    /// # let mut world = World::new();
    /// let orcs: Vec<Entity> = world.spawn_batch((0..100).map(Health)).collect();
    /// assert_eq!(world.get::<Health>(orcs[42])?.0, 42);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Panics
    /// As [`spawn`](World::spawn) does.
    #[inline]
    pub fn spawn_batch<B: Bundle>(&mut self, bundles: impl IntoIterator<Item = B>) -> Spawned<'_> {
        self.prepare_change();
        self.spawn_all(bundles.into_iter().map(B::__unpack), type_name::<B>())
    }

    #[inline]
    fn spawn_all<B: Unpacked>(&mut self, bundles: impl Iterator<Item = B>, name: &'static str) -> Spawned<'_> {
        let before = self.len();
        let mut bundled = self.store.bundled::<B>(name);
        if bundled.is_hooked() {
            return self.spawn_each(bundles, name);
        }
        bundled.spawn_all(bundles, MAX_TRUSTED_HINT);
        let count = self.len() - before;
        if count == 0 {
            return Spawned([].iter());
        }
        let home = self.store.bundled::<B>(name).home();
        let rows = self.store.tables().rows(home);
        Spawned(rows[rows.len() - count..].iter())
    }

    /// `spawn_all` for a bundle with hooks, which must run after each entity.
    fn spawn_each<B: Unpacked>(&mut self, bundles: impl Iterator<Item = B>, name: &'static str) -> Spawned<'_> {
        let mut spawned = core::mem::take(&mut self.spawned);
        spawned.clear();
        for bundle in bundles {
            spawned.push(self.spawn_unpacked(StackBox::new(&mut MaybeUninit::uninit(), bundle), name));
        }
        self.spawned = spawned;
        Spawned(self.spawned.iter())
    }

    /// Returns the id of a future entity. It needs only `&World`, so any thread can call it.
    ///
    /// The entity comes alive, without components, at the world's next change, such as a spawn or an insert. Ids come
    /// in the order that [`spawn`](World::spawn) would give them, but which thread gets which id is not deterministic.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component, Clone)] struct Health(u32);
    /// # let mut world = World::new();
    /// let orc = world.reserve();
    /// assert!(!world.contains(orc));
    /// world.insert(orc, Health(10))?;
    /// assert!(world.contains(orc));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Panics
    /// If the world would hold more than 2^31 entities.
    #[inline]
    pub fn reserve(&self) -> Entity {
        self.store.entities().reserve()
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
