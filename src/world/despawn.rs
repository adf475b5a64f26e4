//! Despawning an entity, and recursively its dependants: its sources in `despawn_sources` relations.
//!
//! The recursion uses an explicit stack, so any depth works. An entity is marked as dying when it is reached, and from
//! then on nothing can be inserted on it or linked to it. Its sources are despawned first, then its hooks run, and then
//! it is destroyed. If it serves as a tag or a key, the hooks for its holders run before its own.

use super::World;
use super::remove_hooks::Removing;
use crate::base::error::{Result, error};
use crate::base::{handle::Entity, ids::RelationId};
use crate::hook::in_progress::ScopeStart;
use crate::store::{Store, record::Side};
use alloc::vec::Vec;

/// A pending step of a recursive despawn.
pub(super) enum Task {
    /// Despawn this source, if it is still linked to this target.
    Visit(RelationId, Entity, Entity),
    /// Run this entity's hooks and destroy it, now that its sources are gone. The scope began before it was marked.
    Finish(Entity, ScopeStart),
}

/// # Despawning
impl World {
    /// Destroys an entity, with its components and links. Its handle stays dead, even when its index is reused.
    ///
    /// Its children are despawned with it, and so are its sources in any other `despawn_sources` relation. If it serves
    /// as a [tag, a relation or a key](World::add_id), every holder loses that id.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # let mut world = World::new();
    /// let ship = world.spawn(());
    /// let turret = world.spawn_child(ship, ())?;
    /// world.despawn(ship)?;
    /// assert!(!world.contains(ship) && !world.contains(turret));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`DeadEntity`](crate::ErrorKind::DeadEntity) if the entity is dead, and
    /// [`InvalidId`](crate::ErrorKind::InvalidId) if it [stands for a Rust type](World::component).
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

    /// Whether despawning the entity may run hooks, or despawn other entities.
    #[inline]
    fn has_despawn_work(&self, entity: Entity) -> bool {
        self.store.has_despawn_work(entity) || self.hooks.of_id(entity).is_some()
    }

    /// Calls `prepare_change`, and fails if the entity is dead or stands for a type. `done` is the verb for the error
    /// message, such as "cloned".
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

    /// A fast path that needs no marks or stack: despawns an entity's sources in order, and stops at the first that
    /// needs more than `Store::despawn_plain`. None of the sources may be marked as dying.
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

    /// Despawns an entity and its dependants, with hooks. `last` runs after the entity's hooks, just before it is
    /// destroyed. The entity must be alive and ordinary, and not yet dying.
    #[inline(never)]
    pub(super) fn despawn_recursive<R>(&mut self, entity: Entity, last: impl FnOnce(&mut Store) -> R) -> R {
        self.scoped(|world, start| {
            world.despawn_dependants(entity);
            world.finish(entity, start, last)
        })
    }

    /// Marks an entity as dying, and despawns its dependants, depth first.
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

    /// Starts to despawn an entity, unless it is already dying. It must be alive and ordinary.
    fn visit(&mut self, entity: Entity, stack: &mut Vec<Task>) {
        if self.in_progress.is_dying(entity) {
            return;
        }
        // Without hooks, every dying entity still has the source through which the recursion descended. So none of them
        // is plain, and the fast path cannot despawn one.
        if self.in_progress.depth == 0 && self.hooks.is_empty() {
            self.despawn_plain_sources(entity);
        }
        if !self.has_despawn_work(entity) {
            return self.destroy(entity);
        }
        stack.push(Task::Finish(entity, self.in_progress.scope_start()));
        self.push_sources(entity, stack);
    }

    /// Marks an entity as dying, and pushes the sources that are despawned with it.
    fn push_sources(&mut self, entity: Entity, stack: &mut Vec<Task>) {
        self.store.push_dependants(entity, |relation, source| stack.push(Task::Visit(relation, source, entity)));
        self.in_progress.begin_despawn(entity);
    }

    /// Runs a dying entity's hooks, pops the marks made since `start`, calls `last`, and destroys the entity.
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

    /// Commits a despawn. No hook runs. The entity's own callbacks are dropped last, since that runs user code.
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

    /// Despawns every entity, and runs their hooks. Resources and the hooks of types stay, and so does any entity that
    /// a hook spawns meanwhile.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component, Clone)] struct Health(u32);
    /// # #[derive(Component)] struct Score(u32);
    /// # let mut world = World::new();
    /// world.spawn(Health(10));
    /// world.insert_resource(Score(3));
    /// world.clear();
    /// assert!(world.is_empty() && world.has_resource::<Score>());
    /// ```
    pub fn clear(&mut self) {
        self.prepare_change();
        let tables = self.store.tables();
        let mut entities: Vec<_> =
            tables.ordinary().flat_map(|table| tables.rows(table).iter().rev().copied()).collect();
        // Sort by slot, so that the order of hooks and of later ids does not depend on the tables, which differ if a
        // component is `maybe`. Descending order mostly removes each table's last row, which leaves no hole to fill.
        entities.sort_by_key(|entity| core::cmp::Reverse(entity.index()));
        for entity in entities {
            // It may already have been despawned with an earlier entity.
            _ = self.despawn(entity);
        }
    }
}
