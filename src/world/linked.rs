//! Spawning an entity together with a link. Both are committed before any hook runs.

use super::{World, drop_and_fail};
use crate::base::error::{Result, error};
use crate::base::handle::Entity;
use crate::base::ids::{BundleId, RelationId};
use crate::component::bundle::{Bundle, StackBox};
use crate::component::traits::Relation;
use core::any::{type_name, type_name_of_val};
use core::mem::MaybeUninit;

/// # Spawning with a link
impl World {
    /// Creates an entity with the components of a bundle, and a link to a target.
    ///
    /// This is one operation: the link already exists when `on_add` hooks run, and the components exist when
    /// `on_relate` hooks run.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component)] struct Missile;
    /// #[derive(Relation)]
    /// struct Homing { turn_rate: f32 }
    ///
    /// let mut world = World::new();
    /// let ship = world.spawn(());
    /// let missile = world.spawn_linked(Missile, Homing { turn_rate: 0.5 }, ship)?;
    /// assert_eq!(world.link::<Homing>(missile, ship)?.turn_rate, 0.5);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`DeadEntity`](crate::ErrorKind::DeadEntity) if the target is dead, and
    /// [`InProgress`](crate::ErrorKind::InProgress) if it is being despawned. Nothing is spawned then, and no id is
    /// used up.
    ///
    /// # Panics
    /// As [`spawn`](World::spawn) does.
    #[inline]
    pub fn spawn_linked<R: Relation>(&mut self, bundle: impl Bundle, link: R, target: Entity) -> Result<Entity> {
        let (name, mut storage) = (type_name_of_val(&bundle), (MaybeUninit::uninit(), MaybeUninit::uninit()));
        let (bundle, link) = (StackBox::new(&mut storage.0, bundle.__unpack()), StackBox::new(&mut storage.1, link));
        if let Err(error) = self.begin_link_to(target, type_name::<R>()) {
            return drop_and_fail((bundle, link), error);
        }
        let relation = self.store.register_relation::<R>();
        let mut bundled = self.store.bundled(name);
        let (entity, id) = (bundled.spawn(bundle), bundled.id());
        self.store.put_link(relation, entity, link, target);
        self.run_linked_spawn_hooks(entity, id, relation, target);
        Ok(entity)
    }

    /// Like `spawn_linked`, for an entity that a `Spawner` reserved. If the link cannot be made, the entity is
    /// despawned.
    pub(crate) fn fill_linked<R: Relation>(
        &mut self,
        entity: Entity,
        bundle: impl Bundle,
        link: R,
        target: Entity,
    ) -> Result<()> {
        let (name, relation) = (type_name_of_val(&bundle), self.store.register_relation::<R>());
        self.prepare_change();
        if let Err(error) = self.check_link(relation, entity, target) {
            _ = self.despawn(entity);
            return drop_and_fail((bundle, link), error);
        }
        if self.store.components(entity).next().is_some() {
            // The entity has gained components or links since it was reserved. Replacing those may have to run hooks,
            // so take the general paths.
            if let Err(error) = self.relate(entity, link, target) {
                _ = self.despawn(entity);
                return drop_and_fail(bundle, error);
            }
            return if self.contains(entity) { self.insert(entity, bundle) } else { Ok(()) };
        }
        let mut storage = (MaybeUninit::uninit(), MaybeUninit::uninit());
        let (bundle, link) = (StackBox::new(&mut storage.0, bundle.__unpack()), StackBox::new(&mut storage.1, link));
        let mut bundled = self.store.bundled(name);
        let id = bundled.id();
        bundled.insert(entity, bundle);
        self.store.put_link(relation, entity, link, target);
        self.run_linked_spawn_hooks(entity, id, relation, target);
        Ok(())
    }

    /// Calls `prepare_change`, and fails if the target is dead or being despawned. `name` is the relation's.
    #[inline]
    fn begin_link_to(&mut self, target: Entity, name: &'static str) -> Result<()> {
        self.begin_change(target, name)?;
        if self.in_progress.is_dying(target) {
            return Err(error!(
                InProgress,
                "entity {target} is being despawned, so nothing can link to it by `{name}`"
            ));
        }
        Ok(())
    }

    /// Runs the hooks of an entity whose components and link are all new.
    #[inline]
    fn run_linked_spawn_hooks(&mut self, entity: Entity, bundle: BundleId, relation: RelationId, target: Entity) {
        if self.store.bundle(bundle).hooked || self.store.source_record(relation).hooked {
            self.run_spawn_hooks(entity, bundle, Some((relation, target)));
        }
    }
}
