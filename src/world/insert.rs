//! Adding and overwriting components, and running the hooks around that.
//!
//! An insert takes the first of four paths that applies: a write in place, a move without hooks, the single-hook path,
//! and the general path that lists its hooks. All four give the same result.

use super::{World, drop_and_fail};
use crate::base::error::{Error, Result};
use crate::base::handle::Entity;
use crate::base::ids::{BundleId, ComponentId};
use crate::component::bundle::{Bundle, StackBox, Unpacked};
use crate::hook::hooks::{HookCall, HookSubject, Moment, sort};
use crate::hook::lists::HookId;
use alloc::vec::Vec;
use core::{any::type_name_of_val, mem::MaybeUninit};

/// # Inserting components
impl World {
    /// Adds the components of a bundle to an entity, and overwrites those that it already has.
    ///
    /// The entity moves to another table at most once, and not at all if the only new components are `maybe` ones.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component, Clone)] struct Health(u32);
    /// # #[derive(Component)] struct Armor(u32);
    /// # let mut world = World::new();
    /// let orc = world.spawn(Health(10));
    /// world.insert(orc, (Health(20), Armor(3)))?;
    /// assert_eq!((world.get::<Health>(orc)?.0, world.get::<Armor>(orc)?.0), (20, 3));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`DeadEntity`](crate::ErrorKind::DeadEntity) if the entity is dead, and
    /// [`InProgress`](crate::ErrorKind::InProgress) if it is being despawned. The bundle is then dropped.
    ///
    /// # Panics
    /// If the bundle names a type twice.
    // In a debug build, each inlined call would keep its own copies of the bundle in the caller's frame.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn insert(&mut self, entity: Entity, bundle: impl Bundle) -> Result<()> {
        let (name, mut storage) = (type_name_of_val(&bundle), MaybeUninit::uninit());
        let bundle = StackBox::new(&mut storage, bundle.__unpack());
        self.store.prefetch_bucket(bundle.get());
        if self.is_idle()
            && let Some(cell) = self.store.in_place(entity, false)
        {
            cell.put(bundle);
            return Ok(());
        }
        self.insert_moving(entity, bundle, name)
    }

    #[inline(never)]
    fn insert_moving<B: Unpacked>(
        &mut self,
        entity: Entity,
        bundle: StackBox<'_, B>,
        name: &'static str,
    ) -> Result<()> {
        let idle = self.is_idle();
        let mut bundled = self.store.bundled::<B>(name);
        if !idle || bundled.is_hooked() {
            let id = bundled.id();
            return self.insert_hooked(entity, id, bundle, name);
        }
        if bundled.insert(entity, bundle) { Ok(()) } else { Err(Error::dead_for(entity, name)) }
    }

    /// Inserts a bundle that has hooks, or any bundle while the world is not idle.
    #[inline(never)]
    fn insert_hooked<B: Unpacked>(
        &mut self,
        entity: Entity,
        id: BundleId,
        bundle: StackBox<'_, B>,
        name: &'static str,
    ) -> Result<()> {
        if let Some(added) = self.store.lacks_sole::<B>(entity)
            && let Some(calls) = self.single_insert_calls(entity, id, added)
        {
            match self.store.in_place(entity, true) {
                Some(cell) => cell.put(bundle),
                None => _ = self.store.bundled(name).insert(entity, bundle),
            }
            if B::SOLE.is_some_and(|sole| sole.indexed) {
                self.store.update_indexes();
            }
            self.run_single_insert_hooks(calls);
            return Ok(());
        }
        self.insert_listing_hooks(entity, id, bundle, name)
    }

    #[inline(never)]
    fn insert_listing_hooks<B: Unpacked>(
        &mut self,
        entity: Entity,
        id: BundleId,
        bundle: StackBox<'_, B>,
        name: &'static str,
    ) -> Result<()> {
        if let Err(error) = self.begin_insert(entity, name) {
            return drop_and_fail(bundle, error);
        }
        let skipped = self.notified_components(entity, self.store.bundle(id).components.iter().copied());
        if let Some(calls) = self.before_insert(entity, id, &skipped) {
            self.store.bundled(name).insert_except(entity, bundle, &skipped);
            self.run_after_hooks(calls, self.in_progress.changes);
        }
        Ok(())
    }

    /// Returns those of `components` for which an `on_remove` hook has already been called with the entity's value. An
    /// insert must skip them, because that hook would not run again for the new value.
    pub(super) fn notified_components(
        &self,
        entity: Entity,
        components: impl Iterator<Item = ComponentId>,
    ) -> Vec<ComponentId> {
        if self.in_progress.depth == 0 {
            return Vec::new();
        }
        let store = &self.store;
        let is_notified = |component| self.in_progress.is_notified(HookSubject::value(entity, component));
        components.filter(|&component| is_notified(component) && store.has(entity, component)).collect()
    }

    /// Calls `prepare_change`, and fails if the entity is dead or being despawned. `what` is for the error message.
    #[inline]
    pub(super) fn begin_insert(&mut self, entity: Entity, what: &'static str) -> Result<()> {
        self.begin_change(entity, what)?;
        self.expect_not_despawning(entity, what)
    }

    /// Runs the `on_replace` hooks, and returns the calls to make after the commit, or `None` if a hook despawned the
    /// entity. The `skipped` components get no hooks.
    #[inline]
    fn before_insert(&mut self, entity: Entity, bundle: BundleId, skipped: &[ComponentId]) -> Option<Vec<HookCall>> {
        let components = &self.store.bundle(bundle).components;
        if components.iter().any(|&component| self.hooks.any(component, Moment::Replace))
            && !self.run_replace_hooks(entity, bundle, skipped)
        {
            return None;
        }
        let (mut calls, store) = (self.hooks.new_list(), &self.store);
        let info = &store.bundle(bundle);
        for &component in info.components.iter().filter(|component| !skipped.contains(component)) {
            self.list_insert_hooks(&mut calls, entity, component, !store.has(entity, component));
        }
        for &(component, _) in info.required.iter().filter(|&&(component, _)| !store.has(entity, component)) {
            self.list_insert_hooks(&mut calls, entity, component, true);
        }
        Some(calls)
    }

    /// Returns whether the entity is still alive afterwards.
    fn run_replace_hooks(&mut self, entity: Entity, bundle: BundleId, skipped: &[ComponentId]) -> bool {
        let mut calls = self.hooks.new_list();
        let components = &self.store.bundle(bundle).components;
        for &component in components.iter().filter(|component| !skipped.contains(component)) {
            self.hooks.list(&mut calls, HookSubject::value(entity, component), Moment::Replace, HookId::NONE);
        }
        self.fire_where_present(calls);
        self.contains(entity)
    }

    /// Appends the calls that follow the insert of one value: `on_add` if it is `added`, and `on_set`.
    #[inline(always)]
    pub(crate) fn list_insert_hooks(
        &self,
        calls: &mut Vec<HookCall>,
        entity: Entity,
        component: ComponentId,
        added: bool,
    ) {
        if added {
            self.hooks.list(calls, HookSubject::value(entity, component), Moment::Add, HookId::NONE);
        }
        self.hooks.list(calls, HookSubject::value(entity, component), Moment::Set, HookId::NONE);
    }

    /// Updates the indexes, and then makes the calls that follow a commit. A call is skipped if an earlier hook has
    /// removed its value or link. `committed` is `InProgress::changes` at the commit.
    pub(crate) fn run_after_hooks(&mut self, mut calls: Vec<HookCall>, committed: u64) {
        sort(&mut calls);
        self.run_sorted_after_hooks(calls, committed);
    }

    /// Like `run_after_hooks`, for calls that are already in the order in which they must run.
    #[inline]
    pub(super) fn run_sorted_after_hooks(&mut self, calls: Vec<HookCall>, committed: u64) {
        self.store.update_indexes();
        for call in &calls {
            if self.still_exists(call.subject, committed) {
                self.fire(call);
            }
        }
        self.hooks.recycle(calls);
    }
}
