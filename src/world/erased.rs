//! Running hooks around changes whose types are erased: one staged row, or many new entities.
//!
//! Staged values carry component ids, so no hook that could free such a component may run between staging and the
//! commit.

use super::World;
use crate::base::{handle::Entity, ids::ComponentId};
use crate::hook::hooks::{HookCall, HookSubject, Moment, sort};
use crate::hook::lists::HookId;
use crate::store::record::{Role, Side};
use crate::store::{Store, erased::Owner, staged::Staged};
use alloc::vec::Vec;

impl World {
    /// Like `Store::staging`, but lends the whole world to `work`.
    #[inline]
    pub(super) fn staging<R>(&mut self, work: impl FnOnce(&mut World, &mut Staged) -> R) -> R {
        let mut staged = self.store.take_staged();
        let result = work(self, &mut staged);
        self.store.keep_staged(staged);
        result
    }

    /// Inserts the values that `stage` stages, and runs their hooks. The entity must be alive and not dying.
    ///
    /// The staged component ids stay valid across the `on_replace` hooks, because only Rust types have such hooks, and
    /// their records are never freed.
    #[inline]
    pub(crate) fn insert_staged(&mut self, entity: Entity, stage: impl FnOnce(&Store, &mut Staged)) {
        self.staging(|world, staged| {
            stage(&world.store, staged);
            world.insert_row(entity, staged);
        });
    }

    /// Inserts values that are already staged, and runs their hooks. The entity must be alive and not dying.
    #[inline]
    pub(super) fn insert_row(&mut self, entity: Entity, staged: &mut Staged) {
        let Some(skipped) = self.before_overwrite(entity, staged) else { return };
        // As in `insert`, a skipped component still brings the components that it requires.
        skipped.into_iter().for_each(|by| self.store.stage_required_by(staged, by, 0, Some(entity)));
        self.commit_row(staged, Owner::Living(entity));
    }

    /// Runs the `on_replace` hooks for the staged components that the entity already has.
    ///
    /// A value whose `on_remove` hook has been called is not overwritten, so the value staged for it is dropped.
    /// Returns the components that were skipped for that reason, or `None` if a hook despawned the entity.
    pub(super) fn before_overwrite(&mut self, entity: Entity, staged: &mut Staged) -> Option<Vec<ComponentId>> {
        if self.hooks.is_empty() && self.in_progress.depth == 0 {
            return Some(Vec::new());
        }
        let skipped = self.notified_components(entity, staged.components());
        skipped.iter().for_each(|&component| staged.discard(component));
        let mut calls = self.hooks.new_list();
        for component in staged.components() {
            self.hooks.list(&mut calls, HookSubject::value(entity, component), Moment::Replace, HookId::NONE);
        }
        self.fire_where_present(calls);
        self.contains(entity).then_some(skipped)
    }

    /// Gives an entity the staged values and the defaults that they require, and then runs the after-hooks.
    #[inline]
    pub(super) fn commit_row(&mut self, staged: &mut Staged, owner: Owner) -> Entity {
        let living = if let Owner::Living(entity) = owner { Some(entity) } else { None };
        self.store.stage_required(staged, 0..staged.len(), living);
        if self.hooks.is_empty() {
            let entity = self.store.commit(staged, staged.len(), owner);
            self.store.update_indexes();
            return entity;
        }
        let entity = if let Owner::External(entity) = owner { Some(entity) } else { living };
        let (entity, mut calls) = (entity.unwrap_or_else(|| self.store.entities().upcoming(0)), self.hooks.new_list());
        for component in staged.components() {
            self.list_insert_hooks(&mut calls, entity, component, !self.store.has(entity, component));
        }
        self.store.commit(staged, staged.len(), owner);
        self.run_after_hooks(calls, self.in_progress.changes);
        entity
    }

    /// Lists the calls for every value and outgoing link of some new entities. The list goes entity by entity, and each
    /// entity's calls are in the order in which they must run.
    pub(super) fn list_new_entity_hooks(&mut self, entities: impl Iterator<Item = Entity>) -> Vec<HookCall> {
        let (mut calls, store) = (self.hooks.new_list(), &self.store);
        if self.hooks.is_empty() {
            return calls;
        }
        for entity in entities.filter(|&entity| store.has_despawn_work(entity)) {
            let first = calls.len();
            for component in store.components(entity).filter(|&component| store.records()[component].hooked) {
                match store.records()[component].role {
                    Role::Links(_, Side::In) => {}
                    Role::Links(relation, Side::Out) => store.linked(relation, Side::Out, entity).for_each(|target| {
                        self.hooks.list(&mut calls, store.subject(relation, entity, target), Moment::Add, HookId::NONE);
                    }),
                    _ => self.list_insert_hooks(&mut calls, entity, component, true),
                }
            }
            sort(&mut calls[first..]);
        }
        calls
    }

    /// Runs the after-hooks of new entities. All of them must already have their values and links.
    pub(crate) fn run_new_entity_hooks(&mut self, entities: impl Iterator<Item = Entity>) {
        let calls = self.list_new_entity_hooks(entities);
        self.run_sorted_after_hooks(calls, self.in_progress.changes);
    }
}
