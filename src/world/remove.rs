//! Removing components from an entity that stays alive.
//!
//! `on_remove` hooks run before the commit. A value that an outer operation has marked is left for that one to remove.

use super::World;
use super::access::missing_component;
use super::remove_hooks::Removing;
use crate::base::error::{Error, Result, error};
use crate::base::handle::Entity;
use crate::base::ids::{BundleId, ComponentId};
use crate::component::bundle::{Bundle, unpacked};
use crate::component::traits::Component;
use crate::hook::hooks::HookSubject;
use crate::store::record::Side;
use alloc::vec::Vec;
use core::any::type_name;

/// # Removing components
impl World {
    /// Removes a bundle's components from an entity, and drops them. Those that the entity lacks are ignored.
    ///
    /// The entity moves to another table at most once, and not at all if it loses only `maybe` components.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component, Clone)] struct Health(u32);
    /// # #[derive(Component)] struct Armor(u32);
    /// # let mut world = World::new();
    /// let orc = world.spawn(Health(10));
    /// world.remove::<(Health, Armor)>(orc)?;
    /// assert!(!world.has::<Health>(orc));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`DeadEntity`](crate::ErrorKind::DeadEntity) if the entity is dead.
    ///
    /// # Panics
    /// If the bundle names a type twice.
    #[inline(always)]
    pub fn remove<B: Bundle>(&mut self, entity: Entity) -> Result<()> {
        if self.is_idle() && self.store.remove_in_place(entity, unpacked::<B>()) {
            return Ok(());
        }
        let bundle = self.store.bundle_id(unpacked::<B>(), type_name::<B>());
        if self.remove_bundle(entity, bundle) { Ok(()) } else { Err(Error::dead_for(entity, type_name::<B>())) }
    }

    /// Returns false if the entity is dead.
    pub(super) fn remove_bundle(&mut self, entity: Entity, bundle: BundleId) -> bool {
        if self.is_idle() && !self.store.bundle(bundle).hooked {
            return self.store.remove(entity, bundle);
        }
        self.remove_with_hooks(entity, bundle)
    }

    #[inline(never)]
    fn remove_with_hooks(&mut self, entity: Entity, bundle: BundleId) -> bool {
        self.remove_single(entity, bundle) || self.remove_listing_hooks(entity, bundle)
    }

    #[inline(never)]
    fn remove_listing_hooks(&mut self, entity: Entity, bundle: BundleId) -> bool {
        self.prepare_change();
        if !self.contains(entity) {
            return false;
        }
        self.scoped(|world, start| {
            world.run_remove_hooks(entity, Removing::Bundle(bundle), start);
            let store = &mut world.store;
            let ours =
                |&component: &_| !world.in_progress.is_marked_before(HookSubject::value(entity, component), start);
            let components = &store.bundle(bundle).components;
            if world.in_progress.depth == 0 || components.iter().all(ours) {
                store.remove(entity, bundle);
            } else if components.iter().any(ours) {
                let gone: Vec<_> = components.iter().copied().filter(ours).collect();
                store.retain(entity, |component, _| !gone.contains(&component));
            }
        });
        true
    }

    /// Removes the entity's `T`, and returns it.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component, Clone)] struct Health(u32);
    /// # let mut world = World::new();
    /// let orc = world.spawn(Health(10));
    /// assert_eq!(world.take::<Health>(orc)?.0, 10);
    /// assert!(!world.has::<Health>(orc));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// - [`DeadEntity`](crate::ErrorKind::DeadEntity) if the entity is dead, or an `on_remove` hook despawns it.
    /// - [`MissingComponent`](crate::ErrorKind::MissingComponent) if it has no `T`.
    /// - [`InProgress`](crate::ErrorKind::InProgress) inside a hook, if that `T` is already being removed.
    pub fn take<T: Component>(&mut self, entity: Entity) -> Result<T> {
        self.prepare_change();
        let hooked = self.store.held::<T>(entity).is_some_and(|held| held.is_hooked());
        if hooked || self.in_progress.depth > 0 {
            let component = self.store.register::<T>();
            self.before_take(entity, component, type_name::<T>())?;
        }
        self.store.take(entity).ok_or_else(|| missing_component::<T>(entity, self.contains(entity)))
    }

    /// Runs the `on_remove` hooks of a value that is about to be taken. Fails if an outer operation is removing it.
    fn before_take(&mut self, entity: Entity, component: ComponentId, name: &'static str) -> Result<()> {
        if self.in_progress.is_marked(HookSubject::value(entity, component)) && self.store.has(entity, component) {
            return Err(error!(InProgress, "the `{name}` of entity {entity} is being removed, so it cannot be taken"));
        }
        let bundle = self.store.single_bundle(component);
        self.scoped(|world, start| world.run_remove_hooks(entity, Removing::Bundle(bundle), start));
        Ok(())
    }

    /// Removes all of an entity's components, tags and links to targets. The entity stays alive, and links to it stay.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component, Clone)] struct Health(u32);
    /// # let mut world = World::new();
    /// let orc = world.spawn(Health(10));
    /// world.clear_entity(orc)?;
    /// assert!(world.contains(orc) && !world.has::<Health>(orc));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`DeadEntity`](crate::ErrorKind::DeadEntity) if the entity is dead.
    pub fn clear_entity(&mut self, entity: Entity) -> Result<()> {
        self.prepare_change();
        self.expect_alive(entity)?;
        if self.in_progress.depth > 0 || !self.store.strip_plain(entity) {
            self.clear_with_hooks(entity);
        }
        Ok(())
    }

    #[inline(never)]
    fn clear_with_hooks(&mut self, entity: Entity) {
        self.scoped(|world, start| {
            world.run_remove_hooks(entity, Removing::Own, start);
            let relations: Vec<_> = world.store.sides(entity).filter(|&(_, side)| side == Side::Out).collect();
            relations.into_iter().for_each(|(relation, _)| world.unlink_all(relation, entity, start));
            let is_being_removed =
                |component| world.in_progress.is_marked_before(HookSubject::value(entity, component), start);
            world.store.retain(entity, |component, _| is_being_removed(component));
        });
    }
}
