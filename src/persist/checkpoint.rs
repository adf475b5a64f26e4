//! Checkpoints: the exact and incremental form of a snapshot. `design/snapshots.md` says how they work.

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

/// A world at one moment, with all that its game logic can observe. See [`World::checkpoint_into`].
///
/// The default one holds nothing. Keep a ring of them and fill them again: each then costs only what has changed since
/// it was last filled. A clone copies every value.
#[derive(Default)]
pub struct Checkpoint {
    /// The world that it is of. `None` unless it is complete.
    world: Option<u64>,
    /// The number of the timeline that it was taken in.
    timeline: u64,
    image: Image,
    readers: SavedReaders,
    /// The logs that `Removed` and `Relinked` read, by ascending number.
    logs: Vec<(usize, SavedChannel<Entity>)>,
    channels: SavedChannels,
    observers: SavedObservers<World>,
    hooks: SavedHooks<World>,
}

impl Clone for Checkpoint {
    fn clone(&self) -> Checkpoint {
        // What a panic has left half filled is fit only to be dropped.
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

/// Brings the rest of a world into line once its contents have been replaced, even if a value's `Clone` or `Drop`
/// panics.
struct Rewinding<'a> {
    world: &'a mut World,
    checkpoint: &'a Checkpoint,
    replaced: bool,
}

impl Drop for Rewinding<'_> {
    fn drop(&mut self) {
        let Rewinding { world, checkpoint, replaced } = self;
        let mut gone = (Vec::new(), Vec::new());
        if *replaced {
            world.prepare_change();
            gone.0 = world.hooks.follow_ids(&mut world.store, &checkpoint.hooks);
            world.timelines.end(world.store.entities(), Some(checkpoint.timeline));
            world.readers.rewind(&checkpoint.readers);
            checkpoint.rewind_logs(&mut world.store);
            world.channels.rewind(&checkpoint.channels);
            // A `Clone` that has panicked may have left no entity.
            let entities = world.store.entities();
            let is_whole = entities.alive == checkpoint.image.size().0;
            gone.1 =
                world.observers.rewind(&checkpoint.observers, is_whole, |entity| entities.locate(entity).is_some());
        }
        world.channels.drop_spare(*replaced);
        drop(gone);
    }
}

impl World {
    /// Fills a checkpoint, for [`rewind`](World::rewind). It holds what a [`snapshot`](World::snapshot) does, and also
    /// change ticks, the entities' observers, [kept messages](World::keep_messages), and the places of the readers that
    /// [rewind](crate::Schedule::rewind_with). Reserved entities come to life first.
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
    /// It copies only what differs from what the checkpoint held: the columns that have been borrowed mutably, the
    /// written rows of tracked ones, the tables that have gained or lost a row, and the relations whose links have
    /// changed. A write through interior mutability is not noticed. Once the checkpoint is large enough, nothing is
    /// allocated but by the values' own `clone`. It may have been of another world before.
    ///
    /// # Errors
    /// If a stored value is neither `Clone` nor transient. The checkpoint is then intact.
    ///
    /// # Panics
    /// If a value's `Clone` or `Drop` does. The checkpoint then holds nothing to rewind to, and can be filled again.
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

    /// Takes the world to a [checkpoint](World::checkpoint_into) of it: any of them, in any order, any number of times.
    /// It copies only what differs.
    ///
    /// From then on, the same calls give the same results as if it had never left that state: ids, order and values,
    /// the entities' observers, kept messages, and what `Added`, `Changed`, `Removed` and `Relinked` give to readers
    /// that rewind. No hook runs. Hooks, global observers, `Local`s and transient resources stay, as do the transient
    /// components of entities that are alive both before and after. Messages that are not kept go. The
    /// [hooks of a tag or a key](World::on_add_id) go and come back with it.
    ///
    /// A reader that does not rewind loses its unread messages, and finds added and changed at least every value that
    /// the rewind has altered or brought back.
    ///
    /// # Errors
    /// If the checkpoint holds nothing or is of another world, or inside a hook or an observer. The world is unchanged.
    ///
    /// # Panics
    /// If a value's `Clone` or `Drop` does, which leaves what it would in [`restore`](World::restore).
    pub fn rewind(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        self.expect_replaceable("rewind")?;
        self.expect_of_this_world(checkpoint.world, "checkpoint")?;
        let mut rewinding = Rewinding { world: self, checkpoint, replaced: false };
        rewinding.world.channels.prepare_rewind(&checkpoint.channels);
        rewinding.world.store.restore(&checkpoint.image, &mut rewinding.replaced);
        drop(rewinding);
        self.store.settle();
        Ok(())
    }
}

impl fmt::Debug for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (entities, tables) = self.world.map_or((0, 0), |_| self.image.size());
        f.debug_struct("Checkpoint").field("entities", &entities).field("tables", &tables).finish_non_exhaustive()
    }
}
