//! Despawning, and the cascade to the sources that go with their target.
//!
//! The cascade keeps its own stack, so its depth is no limit. An entity is marked when the cascade reaches it, and
//! nothing can be added to or linked to it from then on. Its sources go, then its hooks run, then it goes. If it
//! serves as a tag or a key, the hooks of its holders come before its own.

use super::World;
use super::remove_hooks::Removing;
use crate::base::error::{Result, error};
use crate::base::{handle::Entity, ids::RelationId};
use crate::hook::in_progress::ScopeStart;
use crate::store::{Store, record::Side};
use alloc::vec::Vec;

pub(super) enum Task {
    /// Despawn this source, if it is still linked to this target.
    Visit(RelationId, Entity, Entity),
    /// This entity's sources have gone. The checkpoint is from before it was marked.
    Finish(Entity, ScopeStart),
}

impl World {
    /// Destroys an entity with its components and links, and its sources in every `despawn_sources` relation.
    ///
    /// If it has served as a tag, a relation or a key, that is taken off every holder. It is an error if the entity is
    /// dead, or stands for a Rust type.
    #[inline]
    pub fn despawn(&mut self, entity: Entity) -> Result<()> {
        if self.is_idle() && self.store.despawn_plain(entity) { Ok(()) } else { self.despawn_general(entity) }
    }

    #[inline(never)]
    fn despawn_general(&mut self, entity: Entity) -> Result<()> {
        self.begin_on_ordinary(entity, "despawned")?;
        if self.in_progress.depth == 0 {
            self.despawn_plain_sources(entity);
        } else if self.in_progress.is_dying(entity) {
            return Ok(());
        }
        if self.has_despawn_work(entity) {
            self.despawn_recursive(entity, |_| ());
        } else {
            self.destroy(entity);
        }
        Ok(())
    }

    /// Whether despawning an entity may run hooks, or take others along.
    #[inline]
    fn has_despawn_work(&self, entity: Entity) -> bool {
        self.store.is_entangled(entity) || self.hooks.of_id(entity).is_some()
    }

    /// Flushes, and fails if the entity is dead or stands for a type. `done` is what would be done to it.
    #[inline]
    pub(super) fn begin_on_ordinary(&mut self, entity: Entity, done: &str) -> Result<()> {
        self.prepare_change();
        self.expect_alive(entity)?;
        if entity.is_type() {
            let records = self.store.records();
            let name = &records[records.by_entity[&entity]];
            return Err(error!(InvalidId, "entity {entity} stands for the Rust type `{name}`, and cannot be {done}"));
        }
        Ok(())
    }

    /// Does the start of a cascade without its bookkeeping: despawns an entity's sources, in order, until one has hooks
    /// or sources of its own. None of them may be marked as dying.
    #[inline]
    fn despawn_plain_sources(&mut self, entity: Entity) {
        let only = {
            let mut relations = self.store.despawning_relations(entity);
            relations.next().filter(|_| relations.next().is_none())
        };
        let Some(relation) = only else { return };
        while let Some(source) = self.store.list(relation, Side::In, entity).and_then(|sources| sources.first)
            && self.store.despawn_plain(source)
        {}
    }

    /// Despawns a living, ordinary entity that is not yet being despawned. `last` runs once its hooks have.
    #[inline(never)]
    pub(super) fn despawn_recursive<R>(&mut self, entity: Entity, last: impl FnOnce(&mut Store) -> R) -> R {
        self.scoped(|world, start| {
            world.despawn_dependants(entity);
            world.finish(entity, start, last)
        })
    }

    fn despawn_dependants(&mut self, entity: Entity) {
        let mut stack = core::mem::take(&mut self.despawn_stack);
        self.push_sources(entity, &mut stack);
        while let Some(task) = stack.pop() {
            match task {
                Task::Visit(relation, source, target) => {
                    if !source.is_type() && self.store.is_linked(relation, source, target) {
                        self.visit(source, &mut stack);
                    }
                }
                Task::Finish(entity, start) => self.finish(entity, start, |_| ()),
            }
        }
        self.despawn_stack = stack;
    }

    /// Begins to despawn a living, ordinary entity, unless that has begun.
    fn visit(&mut self, entity: Entity, stack: &mut Vec<Task>) {
        if self.in_progress.is_dying(entity) {
            return;
        }
        // Until a hook has run, an entity that is marked still has the source that the cascade is at.
        if self.in_progress.depth == 0 && self.hooks.is_empty() {
            self.despawn_plain_sources(entity);
        }
        if !self.has_despawn_work(entity) {
            return self.destroy(entity);
        }
        stack.push(Task::Finish(entity, self.in_progress.scope_start()));
        self.push_sources(entity, stack);
    }

    /// Marks an entity as being despawned, and puts its sources on the agenda.
    fn push_sources(&mut self, entity: Entity, stack: &mut Vec<Task>) {
        self.store.push_dependants(entity, |relation, source| stack.push(Task::Visit(relation, source, entity)));
        self.in_progress.begin_despawn(entity);
    }

    fn finish<R>(&mut self, entity: Entity, start: ScopeStart, last: impl FnOnce(&mut Store) -> R) -> R {
        if !self.hooks.is_empty() {
            self.remove_from_holders(entity);
            self.run_remove_hooks(entity, Removing::All, start);
        }
        self.in_progress.pop_to(start);
        let result = last(&mut self.store);
        self.destroy(entity);
        result
    }

    /// The commit. No hook runs.
    fn destroy(&mut self, entity: Entity) {
        if !self.store.records().needs_cleanup(entity) {
            return self.store.destroy(entity);
        }
        let component = self.store.records().by_entity.get(&entity).copied();
        self.store.clean_up(entity);
        component.inspect(|&component| self.in_progress.unmark_all(component));
        let callbacks = (self.hooks.take_of_ids(&[entity]), self.observers.remove_entity(entity));
        self.store.destroy(entity);
        drop(callbacks);
    }

    /// Despawns every entity, with hooks. Resources, hooks and the entities that those hooks spawn stay.
    pub fn clear(&mut self) {
        self.prepare_change();
        let tables = self.store.tables();
        let mut entities: Vec<_> =
            tables.ordinary().flat_map(|table| tables.rows(table).iter().rev().copied()).collect();
        // By slot, so that neither the hooks nor later ids depend on the tables, which `maybe` changes. Downwards is
        // mostly from each table's last row up, which leaves no hole to fill.
        entities.sort_by_key(|entity| core::cmp::Reverse(entity.index()));
        for entity in entities {
            // It may have gone with an earlier one.
            _ = self.despawn(entity);
        }
    }
}
