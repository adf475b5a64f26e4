//! Hooks on tags and keys, and how they run when such an id is removed or despawned.
//!
//! A hook can despawn the id, which frees its record. So after each hook the id is looked up again by its entity.

use super::World;
use super::remove_hooks::{Removal, Removing};
use crate::base::error::{Result, error};
use crate::base::{handle::Entity, handle::sort_by_index, ids::ComponentId};
use crate::hook::hooks::{HookSubject, Moment};
use crate::hook::lists::HookId;
use crate::links::id::Id;
use crate::store::keys::Unsaved;
use alloc::{sync::Arc, vec::Vec};
use core::any::TypeId;

/// # Hooks on run-time ids
///
/// These take a tag, a key, or the [entity of a Rust component](World::component), and run just like [the hooks of
/// types](World::on_add).
///
/// The hooks of a tag or a key are removed when its entity is despawned. They survive a restore, a rewind or a load if
/// the id does: that is, if the tag's entity is alive afterwards, or a key of the same name and type exists. A
/// [`rewind`](World::rewind) also brings back the hooks that were removed with their id since the checkpoint.
impl World {
    /// Registers a hook that runs after an entity has gained the id.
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
    /// - [`DeadEntity`](crate::ErrorKind::DeadEntity) if the id is a dead entity.
    /// - [`InvalidId`](crate::ErrorKind::InvalidId) if the id is a pair, a wildcard, a relation's type, a key that
    ///   names no component of this world, or one that a loaded save left out and that has not been defined again.
    /// - [`InProgress`](crate::ErrorKind::InProgress) if the id's entity is being despawned.
    pub fn on_add_id(
        &mut self,
        id: impl Into<Id>,
        hook: impl Fn(&mut World, Entity) + Send + Sync + 'static,
    ) -> Result<HookId> {
        self.hook_id(id.into(), Moment::Add, hook)
    }

    /// Registers a hook that runs after every [`set_key`](World::set_key), [`set_bytes`](World::set_bytes) or insert of
    /// the id, including the first. A write in place does not run it.
    ///
    /// # Errors
    /// [`DeadEntity`](crate::ErrorKind::DeadEntity), [`InvalidId`](crate::ErrorKind::InvalidId) or
    /// [`InProgress`](crate::ErrorKind::InProgress), as for [`on_add_id`](World::on_add_id).
    pub fn on_set_id(
        &mut self,
        id: impl Into<Id>,
        hook: impl Fn(&mut World, Entity) + Send + Sync + 'static,
    ) -> Result<HookId> {
        self.hook_id(id.into(), Moment::Set, hook)
    }

    /// Registers a hook that runs once before an entity loses the id, while its value can still be read.
    ///
    /// Despawning the id runs the hook for each holder, by ascending [index](Entity::index). During that despawn it is
    /// an error to give the id to an entity, whether directly or by copying a holder.
    ///
    /// # Errors
    /// [`DeadEntity`](crate::ErrorKind::DeadEntity), [`InvalidId`](crate::ErrorKind::InvalidId) or
    /// [`InProgress`](crate::ErrorKind::InProgress), as for [`on_add_id`](World::on_add_id).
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

    /// Calls `prepare_change`, checks that the id can have hooks, and finds or creates its component.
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

    /// Fails if the component has hooks and its entity is being despawned. A value that was added now would be dropped
    /// without its `on_remove` hooks.
    #[inline]
    pub(crate) fn expect_id_not_despawning(&self, component: ComponentId) -> Result<()> {
        let record = &self.store.records()[component];
        if record.hooked && record.entity.is_some_and(|id| self.in_progress.is_dying(id)) {
            return Err(error!(InProgress, "`{record}` is being despawned, so nothing can be given it"));
        }
        Ok(())
    }

    /// Like `expect_id_not_despawning`, for the key with this name and type, if there is one.
    pub(crate) fn expect_key_not_despawning(&self, name: &str, values: TypeId) -> Result<()> {
        self.store.component_named(name, values).map_or(Ok(()), |component| self.expect_id_not_despawning(component))
    }

    /// Fails if the entity, which must be alive, cannot be given the component because either is being despawned.
    #[inline]
    pub(crate) fn expect_neither_despawning(&self, entity: Entity, component: ComponentId) -> Result<()> {
        self.expect_id_not_despawning(component)
            .map_err(|why| why.within(format_args!("entity {entity} is unchanged")))?;
        self.expect_not_despawning(entity, &self.store.records()[component])
    }

    /// Runs the `on_remove` hooks of a holder's tag or key, and removes it.
    pub(super) fn remove_hooked_id(&mut self, holder: Entity, id: Entity, removal: Removal) {
        self.scoped(|world, start| {
            world.run_remove_hooks(holder, Removing::Id(id, removal), start);
            let Some(&component) = world.store.records().by_entity.get(&id) else { return };
            if removal == Removal::Forced
                || !world.in_progress.is_marked_before(HookSubject::value(holder, component), start)
            {
                let bundle = world.store.single_bundle(component);
                world.store.remove(holder, bundle);
            }
        });
    }

    /// If a dying id has `on_remove` hooks, removes it from each holder in turn. It can gain no new holder meanwhile.
    pub(super) fn remove_from_holders(&mut self, id: Entity) {
        let Some(component) = self.hooks.of_id(id).filter(|&own| self.hooks.any(own, Moment::Remove)) else { return };
        let mut holders = Vec::from_iter(self.store.all_holders(component));
        sort_by_index(&mut holders);
        holders.into_iter().for_each(|holder| self.remove_hooked_id(holder, id, Removal::Forced));
    }
}
