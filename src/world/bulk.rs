//! The methods of `Query` that change all its matches.
//!
//! A table in which every row matches is a *block*, and the store changes it whole. The other matches are *loose*, and
//! take the single-entity call, as do all matches when hooks must run. Hooks run and ids are freed in slot order, which
//! does not depend on whether a component is `maybe`.
//!
//! The hooks of a transient component must not affect any id or order. So when only such hooks force the single calls,
//! those are made in the order that gives the same result as changing the blocks whole.

use super::World;
use crate::base::handle::{Entity, sort_by_index};
use crate::base::ids::{BundleId, ComponentId, TableId};
use crate::component::bundle::{Bundle, Unpacked, unpacked};
use crate::hook::hooks::Moment;
use crate::query::{bulk::Matches, data::QueryData, filters::QueryFilter, handle::Query};
use crate::store::Store;
use alloc::vec::Vec;
use core::any::{type_name, type_name_of_val};
use core::{marker::PhantomData, mem};

/// # Changing every match
///
/// Each of these is one run of the query. It acts on the entities that match when the call begins, and returns their
/// number. An entity that is despawned before its turn, by a hook or along with its parent, is skipped but still
/// counted.
///
/// Hooks run once for each entity. The order of hooks, rows and later ids is deterministic, but can differ from that of
/// a loop. If every row of a table matches and no hook has to run, whole columns move at once.
///
/// If a hook, a `Clone` or a `Drop` panics, the world stays valid, but some of the entities are unchanged. As with a
/// `Vec`, a second panicking `Drop` among one table's values aborts the process.
impl<D: QueryData, F: QueryFilter> Query<D, F> {
    /// [Despawns](World::despawn) every match.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// #[derive(Component)]
    /// struct Bullet;
    ///
    /// let mut world = World::new();
    /// world.spawn_batch((0..1000).map(|_| Bullet));
    /// world.spawn(());
    /// assert_eq!(Query::<(), With<Bullet>>::new().despawn_all(&mut world), 1000);
    /// assert_eq!(world.len(), 1);
    /// ```
    #[track_caller]
    pub fn despawn_all(&mut self, world: &mut World) -> usize {
        self.change_matches(world, World::despawn_matches)
    }

    /// [Inserts](World::insert) a clone of the bundle on every match. The query's next run sees that as a change.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component)] struct Enemy;
    /// #[derive(Component, Clone)]
    /// struct Frozen { seconds: f32 }
    ///
    /// let mut world = World::new();
    /// let [first, _] = [Enemy, Enemy].map(|enemy| world.spawn(enemy));
    /// let mut enemies = Query::<(), With<Enemy>>::new();
    /// assert_eq!(enemies.insert_all(&mut world, Frozen { seconds: 2.0 }), 2);
    /// assert_eq!(world.get::<Frozen>(first)?.seconds, 2.0);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Panics
    /// If the bundle names a type twice.
    #[track_caller]
    pub fn insert_all(&mut self, world: &mut World, bundle: impl Bundle + Clone) -> usize {
        self.change_matches(world, |world, matches| {
            world.insert_on_blocks(matches, || bundle.clone().__unpack(), type_name_of_val(&bundle));
            // An entity that is dead or being despawned is skipped.
            matches.loose.iter().for_each(|&entity| _ = world.insert(entity, bundle.clone()));
        })
    }

    /// [Removes](World::remove) a bundle's components from every match. Those that a match lacks are ignored.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// #[derive(Component)]
    /// struct Selected;
    ///
    /// let mut world = World::new();
    /// let e = world.spawn(Selected);
    /// assert_eq!(Query::<(), With<Selected>>::new().remove_all::<Selected>(&mut world), 1);
    /// assert!(!world.has::<Selected>(e));
    /// ```
    ///
    /// # Panics
    /// If the bundle names a type twice.
    #[track_caller]
    pub fn remove_all<B: Bundle>(&mut self, world: &mut World) -> usize {
        self.change_matches(world, |world, matches| {
            let bundle = world.store.bundle_id(unpacked::<B>(), type_name::<B>());
            world.remove_from_blocks(matches, bundle);
            matches.loose.iter().for_each(|&entity| _ = world.remove::<B>(entity));
        })
    }

    #[track_caller]
    fn change_matches(&mut self, world: &mut World, change: impl FnOnce(&mut World, &mut Matches)) -> usize {
        let mut matches = mem::take(&mut world.matches);
        self.view_exclusive(&mut world.store).list_matches(&mut matches);
        let count = matches.len();
        world.begin_bulk(&mut matches);
        change(world, &mut matches);
        world.matches = matches;
        count
    }
}

impl World {
    /// Calls `prepare_change`. Any reserved entities that this spawns did not match, so their table stops being a
    /// block.
    fn begin_bulk(&mut self, matches: &mut Matches) {
        self.prepare_change();
        matches.keep_blocks(&self.store, |block, table| block.len == self.store.tables().len(table));
    }

    /// Whether one of the components has a hook for one of the moments, or the world is not idle.
    fn needs_single_calls(&self, mut components: impl Iterator<Item = ComponentId>, moments: &[Moment]) -> bool {
        let is_hooked = |component| moments.iter().any(|&moment| self.hooks.any(component, moment));
        !self.is_idle() || components.any(is_hooked)
    }

    /// Like `needs_single_calls`, but ignores the hooks of transient components.
    fn needs_slot_order(&self, components: impl Iterator<Item = ComponentId>, moments: &[Moment]) -> bool {
        self.needs_single_calls(
            components.filter(|&component| !self.store.records()[component].descriptor.transient),
            moments,
        )
    }

    /// Whether one of the components, other than a transient one, makes a despawn run hooks or despawn sources.
    fn any_has_despawn_work(&self, components: impl Iterator<Item = ComponentId>) -> bool {
        let mut records = components.map(|component| &self.store.records()[component]);
        records.any(|record| record.has_despawn_work() && !record.descriptor.transient)
    }

    /// Makes every match loose, in the order that gives the same rows as moving the blocks whole.
    fn loosen_in_order(&self, matches: &mut Matches) {
        let loose = matches.loose.len();
        matches.keep_blocks(&self.store, |_, _| false);
        matches.loose.rotate_left(loose);
    }

    /// Makes loose the blocks whose tables `keep` rejects, and sorts the loose matches by ascending slot.
    fn loosen(&self, matches: &mut Matches, keep: impl Fn(TableId) -> bool) {
        matches.keep_blocks(&self.store, |_, table| keep(table));
        sort_by_index(&mut matches.loose);
    }

    /// Inserts a bundle on each block that can be changed whole, and makes the others loose.
    ///
    /// A block can receive the rows of an earlier one. Its table then already has the whole bundle, so its own rows do
    /// not move.
    fn insert_on_blocks<B: Unpacked>(&mut self, matches: &mut Matches, make: impl Fn() -> B, name: &'static str) {
        let bundle = self.store.bundle_id(PhantomData::<B>, name);
        let (components, moments) = (self.store.bundle(bundle).all(), &[Moment::Replace, Moment::Add, Moment::Set]);
        if self.needs_slot_order(components.clone(), moments) {
            return self.loosen(matches, |_| false);
        }
        if !self.store.bundle(bundle).required.is_empty() {
            self.loosen(matches, |table| self.store.meets_requirements(table, bundle));
        }
        if self.needs_single_calls(components, moments) {
            return self.loosen_in_order(matches);
        }
        let mut values = Vec::new();
        for block in &matches.blocks {
            values.extend((0..block.len).map(|_| make()));
            self.store.insert_on_table(block.table(&self.store), &mut values, name);
            self.store.update_indexes();
        }
    }

    /// Removes a bundle from each block, or makes them all loose if hooks must run.
    ///
    /// A block can receive the rows of an earlier one. Those have already lost the bundle, so including them is
    /// harmless.
    fn remove_from_blocks(&mut self, matches: &mut Matches, bundle: BundleId) {
        let components = self.store.bundle(bundle).components.iter().copied();
        if self.needs_slot_order(components.clone(), &[Moment::Remove]) {
            return self.loosen(matches, |_| false);
        }
        if self.needs_single_calls(components, &[Moment::Remove]) {
            return self.loosen_in_order(matches);
        }
        for block in &matches.blocks {
            self.store.remove_from_table(block.table(&self.store), bundle);
        }
    }

    /// Despawns the matches without hooks or dependants first, and then the others from the highest slot down.
    fn despawn_matches(&mut self, matches: &mut Matches) {
        let (idle, store) = (self.is_idle(), &self.store);
        let is_hooked_id = |entity| self.hooks.of_id(entity).is_some();
        matches.keep_blocks(store, |block, table| {
            let held = || store.tables().components_among(table, 0..block.len);
            let has_hooked_id = || store.tables().rows(table).iter().any(|&entity| is_hooked_id(entity));
            idle && !(store.table_has_despawn_work(table) && self.any_has_despawn_work(held()))
                && !(self.hooks.hooked_ids().next().is_some() && has_hooked_id())
        });
        // Classify them before despawning any, because a target stops having despawn work when its last source is gone.
        let with_work = move_to_front(&mut matches.loose, |entity| {
            !idle
                || is_hooked_id(entity)
                || (store.has_despawn_work(entity) && self.any_has_despawn_work(store.components(entity)))
        });

        let free = store.entities().free.len();
        // An entity that needs cleanup may be a tag, and despawning a tag moves rows. So from the first such block on,
        // entities are despawned one by one, but in the same order. The order must not depend on the cleanup marks,
        // which can be stale and which a restore rebuilds. Nor may it depend on the hooks of transient components,
        // which are the only despawn work that a block can still have.
        let is_plain = |store: &Store, table| !store.table_needs_cleanup(table) && !store.table_has_despawn_work(table);
        while let Some(block) = matches.blocks.pop_if(|block| is_plain(&self.store, block.table(&self.store))) {
            self.store.destroy_table(block.table(&self.store));
        }
        matches.keep_blocks(&self.store, |_, _| false);
        let (with_work, plain) = matches.loose.split_at_mut(with_work);
        plain.iter().rev().for_each(|&entity| _ = self.despawn(entity));
        // The hooks of transient components may have spawned or reserved entities.
        self.prepare_change();
        self.store.sort_freed(free.min(self.store.entities().free.len()));

        sort_by_index(with_work);
        // One may already have been despawned with an earlier one.
        with_work.iter().rev().for_each(|&entity| _ = self.despawn(entity));
    }
}

/// Moves the entities that pass to the front, and returns how many they are.
fn move_to_front(entities: &mut [Entity], passes: impl Fn(Entity) -> bool) -> usize {
    let mut passed = 0;
    for position in 0..entities.len() {
        if passes(entities[position]) {
            entities.swap(passed, position);
            passed += 1;
        }
    }
    passed
}
