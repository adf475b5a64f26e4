//! A command buffer beside a world, which can therefore name the entities that it will spawn.
//!
//! Every way from a spawner to writing its buffer marks the buffer as that world's.

use super::buffer::Commands;
use crate::component::traits::{ChildOf, Relation};
use crate::{base::handle::Entity, component::bundle::Bundle, world::World};
use core::fmt;
use core::ops::{Deref, DerefMut};

/// [`Commands`] whose spawning methods return the entity. It is a system parameter, and what [`World::split`] makes of a
/// `&mut Commands`.
///
/// A buffer that is filled through one belongs to that world until it is applied or cleared. If it is dropped instead,
/// the entities stay, empty.
///
/// A restore or a load can issue an id again. So if one comes before the buffer is applied, a command that names an entity
/// is skipped and counted, unless the entity is in the snapshot that was restored.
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
    /// Using it panics if the buffer is another world's, which `Commands::expect_world` reports as an error.
    #[inline]
    pub(crate) fn new(world: &'a World, commands: &'a mut Commands) -> Spawner<'a> {
        Spawner { world, commands }
    }

    /// [Reserves](World::reserve) an entity, and queues the insertion of the bundle.
    #[inline]
    #[track_caller]
    pub fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.commands.claim_for(self.world);
        let entity = self.world.reserve();
        self.commands.fill_reserved(entity, bundle);
        entity
    }

    /// [`spawn`](Spawner::spawn), with a link that is there when `on_add` runs, as in [`World::spawn_linked`].
    ///
    /// If the target is dead when the command is applied, it is skipped and the entity is despawned.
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

    /// [`spawn_linked`](Spawner::spawn_linked) with [`ChildOf`], so a parent that dies first leaves no orphan.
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

    /// Reserves an entity, and queues [`World::instantiate`] with that as the copy of the template's root.
    ///
    /// If the template is dead when the command is applied, it is skipped. Then, and if the command fails, the entity
    /// is despawned. What the entity is given before then stays, unless it is overridden.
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
