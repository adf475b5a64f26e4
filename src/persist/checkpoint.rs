//! Checkpoints: snapshots that also cover change detection, messages and observers, and that copy only what has
//! changed. `design/snapshots.md` explains them.
//!
//! A checkpoint records its world only once it is completely filled, so a half-filled one is never rewound to.

use super::snapshot::expect_cloneable;
use crate::base::error::Result;
use crate::base::{handle::Entity, reader::SavedReaders};
use crate::hook::ids::SavedHooks;
use crate::hook::observers::SavedObservers;
use crate::message::{SavedChannel, SavedChannels};
use crate::store::{Store, image::Image};
use crate::world::World;
use alloc::vec::Vec;
use core::fmt;

/// A copy of everything in a world that game logic can observe, filled by [`World::checkpoint_into`] for
/// [`World::rewind`].
///
/// `Checkpoint::default()` is empty. Keep a ring of checkpoints and reuse them: filling one again copies only what has
/// changed since it was last filled. Cloning a checkpoint copies every value.
///
/// For a replay to match the first run, do these before the first checkpoint:
///
/// - Call [`rewind_with`](crate::Schedule::rewind_with) on each schedule, query and subscription of the game's logic.
/// - Call [`World::keep_messages`] for each type of message that can be unread when a checkpoint is taken.
/// - Keep the game's state in components and resources. A [`Local`](crate::Local) does not rewind.
///
/// With the `serde` feature, `World::checksum` shows whether a replay matched, and `World::diff` where it did not.
#[derive(Default)]
pub struct Checkpoint {
    /// The id of the world that filled it. `None` while it is empty or half filled.
    world: Option<u64>,
    /// The timeline that the checkpoint was taken in, which is the world's `restores()` at that time.
    timeline: u64,
    image: Image,
    readers: SavedReaders,
    /// The logs that `Removed` and `Relinked` read, each with its number from `Store::logs`, in ascending order.
    logs: Vec<(usize, SavedChannel<Entity>)>,
    channels: SavedChannels,
    observers: SavedObservers<World>,
    hooks: SavedHooks<World>,
}

impl Clone for Checkpoint {
    fn clone(&self) -> Checkpoint {
        // A checkpoint that a panic has left half filled must not be read, so its clone is empty.
        self.world.map_or_else(Checkpoint::default, |_| Checkpoint {
            image: self.image.clone(),
            readers: self.readers.clone(),
            logs: self.logs.clone(),
            channels: self.channels.clone(),
            observers: self.observers.clone(),
            hooks: self.hooks.clone(),
            ..*self
        })
    }
}

impl Checkpoint {
    fn save_logs(&mut self, store: &mut Store) {
        let mut count = 0;
        for (number, log) in store.logs() {
            if count == self.logs.len() {
                self.logs.push(Default::default());
            }
            self.logs[count].0 = number;
            log.save(&mut self.logs[count].1, true);
            count += 1;
        }
        self.logs.truncate(count);
    }

    fn rewind_logs(&self, store: &mut Store) {
        let nothing = SavedChannel::default();
        for (number, log) in store.logs() {
            let saved = self.logs.binary_search_by_key(&number, |log| log.0).map_or(&nothing, |at| &self.logs[at].1);
            log.prepare_rewind(saved);
            log.rewind(saved);
            log.drop_spare(true);
        }
    }
}

/// A guard that finishes a rewind if the store's contents were replaced, even when a value's `Clone` or `Drop` panics.
struct RewindGuard<'a> {
    world: &'a mut World,
    checkpoint: &'a Checkpoint,
    replaced: bool,
}

impl Drop for RewindGuard<'_> {
    fn drop(&mut self) {
        let RewindGuard { world, checkpoint, replaced } = self;
        // Dropping callbacks runs user code, so it waits until the world is valid.
        let (mut old_hooks, mut old_observers) = (Vec::new(), Vec::new());
        if *replaced {
            world.prepare_change();
            old_hooks = world.hooks.follow_ids(&mut world.store, &checkpoint.hooks);
            world.timelines.end(world.store.entities(), Some(checkpoint.timeline));
            world.readers.rewind(&checkpoint.readers);
            checkpoint.rewind_logs(&mut world.store);
            world.channels.rewind(&checkpoint.channels);
            // If a `Clone` has panicked, the store may have been left without entities.
            let entities = world.store.entities();
            let is_whole = entities.alive == checkpoint.image.size().0;
            old_observers =
                world.observers.rewind(&checkpoint.observers, is_whole, |entity| entities.locate(entity).is_some());
        }
        world.channels.drop_spare(*replaced);
        drop((old_hooks, old_observers));
    }
}

/// # Checkpoints
impl World {
    /// Records the world's state in a checkpoint, so that [`rewind`](World::rewind) can return to it.
    ///
    /// A checkpoint holds what a [`snapshot`](World::snapshot) does, and also change ticks, the entities' observers,
    /// [kept messages](World::keep_messages), and the positions of the readers that [rewind with the
    /// world](crate::Schedule::rewind_with). Reserved entities are spawned first.
    ///
    /// ```
    /// # use transecs::{Checkpoint, prelude::*};
    /// #[derive(Component, Clone)]
    /// #[component(tracked)]
    /// struct Health(u32);
    ///
    /// let mut world = World::new();
    /// let [knight, _] = [10, 7].map(|health| world.spawn(Health(health)));
    /// let mut hurt = Query::<Entity, Changed<Health>>::new();
    /// hurt.rewind_with(&mut world);
    /// assert_eq!(hurt.iter(&world).count(), 2);
    ///
    /// world.get_mut::<Health>(knight)?.0 = 9;
    /// let mut frame = Checkpoint::default();
    /// world.checkpoint_into(&mut frame)?;
    /// assert!(hurt.iter(&world).eq([knight]));
    ///
    /// world.despawn(knight)?;
    /// world.rewind(&frame)?;
    /// assert!(hurt.iter(&world).eq([knight]));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// It copies only what differs from the checkpoint's old contents: columns that were borrowed mutably, the written
    /// rows of tracked columns, tables that gained or lost a row, and relations whose links changed. It does not notice
    /// a write through interior mutability. Once the checkpoint's memory is large enough, only the values' own `clone`
    /// allocates. A checkpoint that another world filled can be reused.
    ///
    /// # Errors
    /// [`NotClone`](crate::ErrorKind::NotClone) if the world stores a value that is neither `Clone` nor transient. The
    /// checkpoint is then unchanged.
    ///
    /// # Panics
    /// If a value's `Clone` or `Drop` panics. The checkpoint is then empty, and can be filled again.
    pub fn checkpoint_into(&mut self, checkpoint: &mut Checkpoint) -> Result<()> {
        expect_cloneable(&self.store)?;
        self.prepare_change();
        checkpoint.world = None;
        checkpoint.timeline = self.timelines.count;
        checkpoint.image.capture_exact(&mut self.store);
        self.readers.save(&mut checkpoint.readers);
        checkpoint.save_logs(&mut self.store);
        self.channels.save(&mut checkpoint.channels);
        self.observers.save(&mut checkpoint.observers);
        checkpoint.hooks = self.hooks.save();
        checkpoint.world = Some(self.id());
        Ok(())
    }

    /// Returns the world to one of its checkpoints. They can be used in any order, and any number of times.
    /// [`checkpoint_into`](World::checkpoint_into) has an example.
    ///
    /// Afterwards, the same calls give the same results as if the world had never left that state. That covers ids,
    /// iteration order, values, the entities' observers, kept messages, and what `Added`, `Changed`, `Removed` and
    /// `Relinked` give to readers that [rewind with the world](crate::Schedule::rewind_with).
    ///
    /// - No hook runs.
    /// - Hooks, global observers, `Local`s and transient resources stay. So do the transient components of entities
    ///   that are alive both before and after. An entity that comes back to life has none, so add them again from a
    ///   query with `Without`, and not only from a hook.
    /// - The [hooks of a tag or a key](World::on_add_id) disappear and come back together with that tag or key.
    /// - Messages that are not kept are discarded.
    /// - A reader that does not rewind loses its unread messages. It sees at least every value that the rewind altered
    ///   or brought back as added and changed.
    ///
    /// It copies only what differs between the world and the checkpoint.
    ///
    /// # Errors
    /// The world is unchanged after an error.
    /// - [`ForeignWorld`](crate::ErrorKind::ForeignWorld) if the checkpoint is empty, or comes from another world.
    /// - [`InProgress`](crate::ErrorKind::InProgress) inside a hook or an observer.
    ///
    /// # Panics
    /// If a value's `Clone` or `Drop` panics, with the same outcomes as in [`restore`](World::restore).
    pub fn rewind(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        self.expect_replaceable("rewind")?;
        self.expect_of_this_world(checkpoint.world, "checkpoint")?;
        let mut guard = RewindGuard { world: self, checkpoint, replaced: false };
        guard.world.channels.prepare_rewind(&checkpoint.channels);
        guard.world.store.restore(&checkpoint.image, &mut guard.replaced);
        drop(guard);
        self.store.update_indexes();
        Ok(())
    }
}

impl fmt::Debug for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (entities, tables) = self.world.map_or((0, 0), |_| self.image.size());
        f.debug_struct("Checkpoint").field("entities", &entities).field("tables", &tables).finish_non_exhaustive()
    }
}
