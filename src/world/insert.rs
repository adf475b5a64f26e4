//! Adding and overwriting components, and the hooks around that.

use super::{World, refuse};
use crate::base::error::{Error, Result};
use crate::base::handle::Entity;
use crate::base::ids::{BundleId, ComponentId};
use crate::component::bundle::Bundle;
use crate::hook::registry::{Due, HookId, Moment, Subject, sort};
use alloc::vec::Vec;
use core::any::type_name;

impl World {
    /// Adds the components of a bundle to an entity, and overwrites those that it has.
    ///
    /// The entity moves to another table at most once, and not at all if it has a column for each already.
    ///
    /// # Panics
    /// If the bundle names a type twice.
    #[inline(always)]
    pub fn insert(&mut self, entity: Entity, bundle: impl Bundle) -> Result<()> {
        if self.is_calm()
            && let Some(cell) = self.contents.store.in_place(entity)
        {
            cell.put(bundle);
            return Ok(());
        }
        self.insert_moving(entity, bundle)
    }

    #[inline(never)]
    fn insert_moving<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result<()> {
        if !self.is_calm()
            && let Err(error) = self.admit(entity, type_name::<B>())
        {
            return refuse(bundle, error);
        }
        let mut bundled = self.contents.store.bundled::<B>();
        if bundled.is_hooked() {
            let id = bundled.id();
            return self.insert_hooked(entity, id, bundle);
        }
        if bundled.insert(entity, bundle) { Ok(()) } else { Err(Error::dead_for(entity, type_name::<B>())) }
    }

    #[inline(never)]
    fn insert_hooked<B: Bundle>(&mut self, entity: Entity, id: BundleId, bundle: B) -> Result<()> {
        if let Err(error) = self.admit(entity, type_name::<B>()) {
            return refuse(bundle, error);
        }
        if let Some(calls) = self.before_insert(entity, id) {
            self.put_bundle(entity, bundle);
            self.announce(calls, self.in_progress.changes);
        }
        Ok(())
    }

    /// A function of its own, so that in a debug build its large frame is gone before the next hook runs.
    #[inline]
    fn put_bundle<B: Bundle>(&mut self, entity: Entity, bundle: B) {
        self.contents.store.bundled::<B>().insert(entity, bundle);
    }

    /// Fails unless the entity can be given `what`.
    #[inline]
    fn admit(&mut self, entity: Entity, what: &'static str) -> Result<()> {
        self.begin_change(entity, what)?;
        self.expect_staying(entity, what)
    }

    /// Runs the `on_replace` hooks, and lists those to run after the commit. `None` if a hook despawned the entity.
    #[inline]
    pub(super) fn before_insert(&mut self, entity: Entity, bundle: BundleId) -> Option<Vec<Due>> {
        let components = &self.contents.store.edges.bundles[bundle.index()].components;
        if components.iter().any(|&component| self.hooks.any(component, Moment::Replace))
            && !self.tell_replace(entity, bundle)
        {
            return None;
        }
        let (mut calls, store) = (self.hooks.new_list(), &self.contents.store);
        let info = &store.edges.bundles[bundle.index()];
        for &component in &info.components {
            self.list_arrival(&mut calls, entity, component, !store.has(entity, component));
        }
        for &(component, _) in info.required.iter().filter(|&&(component, _)| !store.has(entity, component)) {
            self.list_arrival(&mut calls, entity, component, true);
        }
        Some(calls)
    }

    /// Says whether the entity is still alive afterwards.
    fn tell_replace(&mut self, entity: Entity, bundle: BundleId) -> bool {
        let mut calls = self.hooks.new_list();
        for &component in &self.contents.store.edges.bundles[bundle.index()].components {
            self.hooks.list(&mut calls, Subject::value(entity, component), Moment::Replace, HookId::NONE);
        }
        sort(&mut calls);
        // A hook may add a value that will then be overwritten, so each search starts from the top.
        while let Some(next) = calls.iter().position(|due| self.contents.store.has(entity, due.subject.component)) {
            self.fire(&calls.remove(next));
        }
        self.hooks.recycle(calls);
        self.contains(entity)
    }

    /// Lists the hooks for a value that is inserted.
    #[inline(always)]
    pub(crate) fn list_arrival(&self, calls: &mut Vec<Due>, entity: Entity, component: ComponentId, added: bool) {
        if added {
            self.hooks.list(calls, Subject::value(entity, component), Moment::Add, HookId::NONE);
        }
        self.hooks.list(calls, Subject::value(entity, component), Moment::Set, HookId::NONE);
    }

    /// Runs the hooks that follow a commit, each only if its value or link is still there. `committed` is the count of
    /// changes at the commit.
    pub(crate) fn announce(&mut self, mut calls: Vec<Due>, committed: u64) {
        sort(&mut calls);
        for due in &calls {
            if self.still_exists(due.subject, committed) {
                self.fire(due);
            }
        }
        self.hooks.recycle(calls);
    }
}
