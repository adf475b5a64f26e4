//! A command buffer beside a world, which can therefore name the entities that it will spawn.
//!
//! Every way from a spawner to writing its buffer marks the buffer as that world's.

use super::buffer::Commands;
use crate::{base::handle::Entity, component::bundle::Bundle, world::World};
use core::fmt;
use core::ops::{Deref, DerefMut};

/// [`Commands`] whose `spawn` returns the entity. It is a system parameter, and what [`World::split`] makes of a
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
///     let (ship, turret) = (spawner.spawn(()), spawner.spawn(()));
///     spawner.relate(turret, ChildOf, ship);
///     (ship, turret)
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
