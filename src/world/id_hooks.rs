//! Hooks on tags and keys, and what removing or despawning such an id does about them.
//!
//! A hook can despawn the id, which frees its record. So after each hook the id is found again by its entity.

use super::World;
use super::remove_hooks::{Removal, Removing};
use crate::base::error::{Result, error};
use crate::base::{handle::Entity, ids::ComponentId};
use crate::hook::hooks::{Moment, Subject};
use crate::hook::lists::HookId;
use crate::links::id::Id;
use crate::store::keys::Unsaved;
use alloc::{sync::Arc, vec::Vec};
use core::any::TypeId;

/// These take a tag, a key, or the [entity of a Rust component](World::component), and run as [the hooks of
/// types](World::on_add) do.
///
/// The hooks of a tag or a key go when its entity does. They stay through a restore, a rewind or a load if the id
/// does: a tag's entity is alive afterwards, or there is a key of that name and type. Those that have gone with their id
/// since a checkpoint come back in a [rewind](World::rewind).
impl World {
    /// Runs after an entity has gained the id.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// let mut world = World::new();
    /// let [burning, glowing, torch] = [(); 3].map(|()| world.spawn(()));
    /// world.on_add_id(burning, move |world, e| world.add_id(e, glowing).unwrap())?;
    /// world.on_remove_id(burning, move |world, e| world.remove_id(e, glowing).unwrap())?;
    ///
    /// world.add_id(torch, burning)?;
    /// assert!(world.has_id(torch, glowing));
    /// world.despawn(burning)?;
    /// assert!(!world.has_id(torch, glowing));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the id is a pair, a wildcard or a relation's type, or is dead, foreign or being despawned.
    pub fn on_add_id(
        &mut self,
        id: impl Into<Id>,
        hook: impl Fn(&mut World, Entity) + Send + Sync + 'static,
    ) -> Result<HookId> {
        self.hook_id(id.into(), Moment::Add, hook)
    }

    /// Runs after every [`set_key`](World::set_key), [`set_bytes`](World::set_bytes) or insert of the id, the first
    /// too. A write in place is none of those.
    ///
    /// # Errors
    /// As for [`on_add_id`](World::on_add_id).
    pub fn on_set_id(
        &mut self,
        id: impl Into<Id>,
        hook: impl Fn(&mut World, Entity) + Send + Sync + 'static,
    ) -> Result<HookId> {
        self.hook_id(id.into(), Moment::Set, hook)
    }

    /// Runs once before an entity loses the id, while its value can be read.
    ///
    /// Despawning the id runs it for each holder, by ascending [index](Entity::index). Meanwhile it is an
    /// error to give the id to an entity, also by copying a holder.
    ///
    /// # Errors
    /// As for [`on_add_id`](World::on_add_id).
    pub fn on_remove_id(
        &mut self,
        id: impl Into<Id>,
        hook: impl Fn(&mut World, Entity) + Send + Sync + 'static,
    ) -> Result<HookId> {
        self.hook_id(id.into(), Moment::Remove, hook)
    }

    fn hook_id(
        &mut self,
        id: Id,
        moment: Moment,
        hook: impl Fn(&mut World, Entity) + Send + Sync + 'static,
    ) -> Result<HookId> {
        let component =
            self.component_for_hook(id).map_err(|why| why.within(format_args!("a hook cannot be added")))?;
        Ok(self.hook(component, moment, Arc::new(move |world, entity, _| hook(world, entity))))
    }

    /// Flushes, and finds or makes the record of an id that can have hooks.
    fn component_for_hook(&mut self, id: Id) -> Result<ComponentId> {
        self.prepare_change();
        let (record, entity) = (&self.store.records()[self.store.expect_component(id)?], id.entities()[0]);
        if record.descriptor.stores::<Unsaved>() {
            return Err(error!(InvalidId, "the key `{record}` was not in the save; define it again first"));
        }
        if self.in_progress.is_dying(entity) {
            return Err(error!(InProgress, "`{}` is being despawned", self.store.label(id)));
        }
        Ok(self.store.component_for(entity))
    }

    /// Fails if a component with hooks is being despawned, since they would not hear of the end of a new value.
    #[inline]
    pub(crate) fn expect_id_not_despawning(&self, component: ComponentId) -> Result<()> {
        let record = &self.store.records()[component];
        if record.hooked && record.entity.is_some_and(|id| self.in_progress.is_dying(id)) {
            return Err(error!(InProgress, "`{record}` is being despawned, so nothing can be given it"));
        }
        Ok(())
    }

    /// `expect_id_staying`, for the key with this name and type, if there is one.
    pub(crate) fn expect_key_staying(&self, name: &str, values: TypeId) -> Result<()> {
        self.store.component_named(name, values).map_or(Ok(()), |component| self.expect_id_not_despawning(component))
    }

    /// Fails unless a living entity can be given a value of a component, because either is being despawned.
    #[inline]
    pub(crate) fn expect_both_staying(&self, entity: Entity, component: ComponentId) -> Result<()> {
        self.expect_id_not_despawning(component)
            .map_err(|why| why.within(format_args!("entity {entity} is unchanged")))?;
        self.expect_staying(entity, &self.store.records()[component])
    }

    /// Takes a tag or a key off an entity, with its hooks.
    pub(super) fn remove_hooked_id(&mut self, holder: Entity, id: Entity, removal: Removal) {
        self.scoped(|world, start| {
            world.run_remove_hooks(holder, Removing::Id(id, removal), start);
            let Some(&component) = world.store.records().by_entity.get(&id) else { return };
            if removal == Removal::Forced
                || !world.in_progress.is_marked_before(Subject::value(holder, component), start)
            {
                let bundle = world.store.solo(component);
                world.store.remove(holder, bundle);
            }
        });
    }

    /// Takes an id that is being despawned off each holder, if a hook is to hear of that. It gains none meanwhile.
    pub(super) fn remove_from_holders(&mut self, id: Entity) {
        let Some(component) = self.hooks.of_id(id).filter(|&own| self.hooks.any(own, Moment::Remove)) else { return };
        let mut holders = Vec::from_iter(self.store.all_holders(component));
        holders.sort_unstable_by_key(|holder| holder.index());
        holders.into_iter().for_each(|holder| self.remove_hooked_id(holder, id, Removal::Forced));
    }
}
