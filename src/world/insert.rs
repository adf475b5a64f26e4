//! Adding and overwriting components, and the hooks around that.

use super::{World, drop_and_fail};
use crate::base::error::{Error, Result};
use crate::base::handle::Entity;
use crate::base::ids::{BundleId, ComponentId};
use crate::component::bundle::{Bundle, Parcel, Unpacked};
use crate::hook::hooks::{HookCall, Moment, Subject, sort};
use crate::hook::lists::HookId;
use alloc::vec::Vec;
use core::{any::type_name_of_val, mem::MaybeUninit};

impl World {
    /// Adds the components of a bundle to an entity, and overwrites those that it has.
    ///
    /// The entity moves to another table at most once, and not at all if the only new ones are `maybe`.
    ///
    /// # Panics
    /// If the bundle names a type twice.
    // In a debug build, each inlined call would keep its own copies of the bundle in the caller's frame.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn insert(&mut self, entity: Entity, bundle: impl Bundle) -> Result<()> {
        let (name, mut storage) = (type_name_of_val(&bundle), MaybeUninit::uninit());
        let bundle = Parcel::new(&mut storage, bundle.__unpack());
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
    fn insert_moving<B: Unpacked>(&mut self, entity: Entity, bundle: Parcel<'_, B>, name: &'static str) -> Result<()> {
        let idle = self.is_idle();
        let mut bundled = self.store.bundled::<B>(name);
        if !idle || bundled.is_hooked() {
            let id = bundled.id();
            return self.insert_hooked(entity, id, bundle, name);
        }
        if bundled.insert(entity, bundle) { Ok(()) } else { Err(Error::dead_for(entity, name)) }
    }

    /// For a bundle that has hooks, or a world that is not idle.
    #[inline(never)]
    fn insert_hooked<B: Unpacked>(
        &mut self,
        entity: Entity,
        id: BundleId,
        bundle: Parcel<'_, B>,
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
                self.store.settle();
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
        bundle: Parcel<'_, B>,
        name: &'static str,
    ) -> Result<()> {
        if let Err(error) = self.begin_insert(entity, name) {
            return drop_and_fail(bundle, error);
        }
        let skipped = self.notified_components(entity, self.store.bundle(id).components.iter().copied());
        if let Some(calls) = self.before_insert(entity, id, &skipped) {
            self.store.bundled(name).insert_sparing(entity, bundle, &skipped);
            self.run_after_hooks(calls, self.in_progress.changes);
        }
        Ok(())
    }

    /// Those of some components whose values an `on_remove` hook has been told of. They are not overwritten, since that
    /// hook would not hear of the new value.
    pub(super) fn notified_components(
        &self,
        entity: Entity,
        components: impl Iterator<Item = ComponentId>,
    ) -> Vec<ComponentId> {
        if self.in_progress.depth == 0 {
            return Vec::new();
        }
        let store = &self.store;
        let is_notified = |component| self.in_progress.is_notified(Subject::value(entity, component));
        components.filter(|&component| is_notified(component) && store.has(entity, component)).collect()
    }

    /// Fails unless the entity can be given `what`.
    #[inline]
    pub(super) fn begin_insert(&mut self, entity: Entity, what: &'static str) -> Result<()> {
        self.begin_change(entity, what)?;
        self.expect_staying(entity, what)
    }

    /// Runs the `on_replace` hooks, and lists those to run after the commit. `None` if a hook despawned the entity.
    /// No hook is told of the `spared` components.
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

    /// Says whether the entity is still alive afterwards.
    fn run_replace_hooks(&mut self, entity: Entity, bundle: BundleId, skipped: &[ComponentId]) -> bool {
        let mut calls = self.hooks.new_list();
        let components = &self.store.bundle(bundle).components;
        for &component in components.iter().filter(|component| !skipped.contains(component)) {
            self.hooks.list(&mut calls, Subject::value(entity, component), Moment::Replace, HookId::NONE);
        }
        self.fire_where_present(calls);
        self.contains(entity)
    }

    /// Lists the hooks for a value that is inserted.
    #[inline(always)]
    pub(crate) fn list_insert_hooks(
        &self,
        calls: &mut Vec<HookCall>,
        entity: Entity,
        component: ComponentId,
        added: bool,
    ) {
        if added {
            self.hooks.list(calls, Subject::value(entity, component), Moment::Add, HookId::NONE);
        }
        self.hooks.list(calls, Subject::value(entity, component), Moment::Set, HookId::NONE);
    }

    /// Settles the indexes, and runs the hooks that follow a commit, each only if its value or link is still there.
    /// `committed` is the count of changes at the commit.
    pub(crate) fn run_after_hooks(&mut self, mut calls: Vec<HookCall>, committed: u64) {
        sort(&mut calls);
        self.run_sorted_after_hooks(calls, committed);
    }

    /// `announce`, for calls that are in the order in which they are to run.
    #[inline]
    pub(super) fn run_sorted_after_hooks(&mut self, calls: Vec<HookCall>, committed: u64) {
        self.store.settle();
        for call in &calls {
            if self.still_exists(call.subject, committed) {
                self.fire(call);
            }
        }
        self.hooks.recycle(calls);
    }
}
