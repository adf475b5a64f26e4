//! `Spawner`: a command buffer paired with a world, so that it can reserve the ids of the entities that it will spawn.
//!
//! Every method that gives write access to the buffer first marks it as belonging to that world.

use super::buffer::Commands;
use crate::component::traits::{ChildOf, Relation};
use crate::{base::handle::Entity, component::bundle::Bundle, world::World};
use core::fmt;
use core::ops::{Deref, DerefMut};

/// A [`Commands`] buffer whose spawning methods return the new entity. Take one as a system parameter, or pass a
/// `&mut Commands` to [`World::split`].
///
/// A buffer that is filled through a spawner belongs to that world until it is applied or cleared. If the buffer is
/// dropped instead, the reserved entities stay alive, with no components.
///
/// A restore, a rewind or a load can give an id to a different entity. If one happens before the buffer is applied,
/// each command that names an entity is skipped and counted, unless that entity is in the restored snapshot.
///
/// ```
/// use transecs::prelude::*;
///
/// let mut world = World::new();
/// let (ship, turret) = world.run(|mut spawner: Spawner| {
///     let ship = spawner.spawn(());
///     (ship, spawner.spawn_child(ship, ()))
/// })?;
/// assert_eq!(world.parent(turret), Some(ship));
/// # Ok::<(), transecs::Error>(())
/// ```
pub struct Spawner<'a> {
    world: &'a World,
    commands: &'a mut Commands,
}

impl<'a> Spawner<'a> {
    /// The buffer must not belong to another world, or using the spawner panics. `Commands::expect_world` checks that.
    #[inline]
    pub(crate) fn new(world: &'a World, commands: &'a mut Commands) -> Spawner<'a> {
        Spawner { world, commands }
    }

    /// [Reserves](World::reserve) an entity, queues the insertion of the bundle, and returns the entity.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component)] struct Health(u32);
    /// let mut world = World::new();
    /// let knight = world.run(|mut spawner: Spawner| spawner.spawn(Health(10)))?;
    /// assert_eq!(world.get::<Health>(knight)?.0, 10);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    #[inline]
    #[track_caller]
    pub fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.commands.claim_for(self.world);
        let entity = self.world.reserve();
        self.commands.fill_reserved(entity, bundle);
        entity
    }

    /// Like [`spawn`](Spawner::spawn), and also links the entity to `target`. The link exists by the time `on_add`
    /// runs, as with [`World::spawn_linked`].
    ///
    /// If the target is dead when the buffer is applied, the command is skipped and the new entity is despawned.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// #[derive(Relation)]
    /// struct Follows;
    ///
    /// let mut world = World::new();
    /// let leader = world.spawn(());
    /// let follower = world.run(move |mut spawner: Spawner| spawner.spawn_linked((), Follows, leader))?;
    /// assert_eq!(world.target::<Follows>(follower), Some(leader));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    #[inline]
    #[track_caller]
    pub fn spawn_linked<R: Relation>(&mut self, bundle: impl Bundle, link: R, target: Entity) -> Entity {
        self.commands.claim_for(self.world);
        let entity = self.world.reserve();
        self.commands.fill_reserved_from([entity, target], move |world, [entity, target]| {
            world.fill_linked(entity, bundle, link, target)
        });
        entity
    }

    /// Spawns a child of `parent`: [`spawn_linked`](Spawner::spawn_linked) with [`ChildOf`]. If the parent is dead when
    /// the buffer is applied, no orphan is left.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// let mut world = World::new();
    /// let ship = world.spawn(());
    /// world.run(move |mut spawner: Spawner| {
    ///     spawner.despawn(ship);
    ///     spawner.spawn_child(ship, ());
    /// })?;
    /// assert!(world.is_empty());
    /// # Ok::<(), transecs::Error>(())
    /// ```
    #[inline]
    #[track_caller]
    pub fn spawn_child(&mut self, parent: Entity, bundle: impl Bundle) -> Entity {
        self.spawn_linked(bundle, ChildOf, parent)
    }

    /// Reserves an entity, and queues [`World::instantiate`] with that entity as the copy of the template's root.
    ///
    /// If the template is dead when the buffer is applied, the command is skipped. If the command is skipped or fails,
    /// the new entity is despawned. Components that the entity was given earlier stay, unless the copy overwrites them.
    ///
    /// ```
    /// # use transecs::{Disabled, prelude::*};
    /// # #[derive(Component, Clone)] struct Damage(u32);
    /// let mut world = World::new();
    /// let arrow = world.spawn((Damage(3), Disabled));
    /// let shot = world.run(move |mut spawner: Spawner| spawner.instantiate(arrow, ()))?;
    /// assert_eq!(world.get::<Damage>(shot)?.0, 3);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    #[inline]
    #[track_caller]
    pub fn instantiate(&mut self, template: Entity, overrides: impl Bundle) -> Entity {
        self.commands.claim_for(self.world);
        let entity = self.world.reserve();
        self.commands.fill_reserved_from([entity, template], move |world, [entity, template]| {
            world.instantiate_into(entity, template, overrides)
        });
        entity
    }
}

impl Deref for Spawner<'_> {
    type Target = Commands;

    #[inline]
    fn deref(&self) -> &Commands {
        self.commands
    }
}

impl DerefMut for Spawner<'_> {
    #[inline]
    #[track_caller]
    fn deref_mut(&mut self) -> &mut Commands {
        self.commands.claim_for(self.world);
        self.commands
    }
}

impl fmt::Debug for Spawner<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Spawner").field(&self.commands).finish()
    }
}
