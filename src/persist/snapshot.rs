//! Snapshots: copies of a world's contents in memory, which the world can return to. `design/snapshots.md` explains
//! them.
//!
//! Restoring a snapshot never changes it, and leaves a valid world even if a value's `Clone` or `Drop` panics.

use crate::base::commit::Commit;
use crate::base::error::{Result, error};
use crate::base::ids::{ComponentId, RelationId};
use crate::store::record::Side;
use crate::store::{Store, image::Image};
use crate::world::{World, copy::not_clone};
use core::fmt;

/// A copy of a world's contents, made by [`World::snapshot`] for [`World::restore`].
///
/// `Snapshot::default()` is empty, for [`World::snapshot_into`] to fill.
#[derive(Default)]
pub struct Snapshot {
    image: Image,
    /// The timeline that the snapshot was taken in, which is the world's `restores()` at that time.
    timeline: u64,
}

/// Fails if a value that a snapshot would hold cannot be cloned.
pub(super) fn expect_cloneable(store: &Store) -> Result<()> {
    for (position, record) in store.records().all.iter().enumerate() {
        if record.descriptor.can_clone() || record.descriptor.transient {
            continue;
        }
        match store.all_holders(ComponentId::new(position)).find(|&holder| !record.is_transient_on(holder)) {
            Some(entity) if record.entity == Some(entity) => {
                return Err(error!(
                    NotClone,
                    "the resource `{record}` is not `Clone`; derive that, or leave the resource out of snapshots with \
                     `insert_transient_resource`"
                ));
            }
            Some(entity) => return Err(not_clone(entity, record)),
            None => {}
        }
    }
    for (position, record) in store.relations().records.iter().enumerate() {
        if !record.pool().descriptor().can_clone()
            && let Some(source) = store.all_holders(record.column(Side::Out)).next()
        {
            return Err(not_clone(source, store.source_record(RelationId::new(position))));
        }
    }
    Ok(())
}

/// A guard that finishes a restore if the store's contents were replaced, even when a value's `Clone` or `Drop` panics.
struct RestoreGuard<'w> {
    world: &'w mut World,
    timeline: u64,
    replaced: bool,
}

impl Drop for RestoreGuard<'_> {
    fn drop(&mut self) {
        if self.replaced {
            self.world.contents_replaced(Some(self.timeline), Commit::begin());
        }
    }
}

/// # Snapshots
impl World {
    /// Copies the world's entities, components, resources, run-time ids and links, so that [`restore`](World::restore)
    /// can return to them. Transient components and resources are left out.
    ///
    /// It takes time and memory linear in the size of the world. To take a copy every frame, use a
    /// [checkpoint](World::checkpoint_into), which copies only what has changed.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// #[derive(Component, Clone)]
    /// struct Health(u32);
    ///
    /// let mut world = World::new();
    /// let knight = world.spawn(Health(10));
    /// let saved = world.snapshot()?;
    ///
    /// world.despawn(knight)?;
    /// world.restore(&saved)?;
    /// assert_eq!(world.get::<Health>(knight)?.0, 10);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`NotClone`](crate::ErrorKind::NotClone) if the world stores a value that is neither `Clone` nor transient.
    pub fn snapshot(&self) -> Result<Snapshot> {
        let mut snapshot = Snapshot::default();
        self.snapshot_into(&mut snapshot)?;
        Ok(snapshot)
    }

    /// Returns the world to one of its snapshots. A snapshot can be restored any number of times.
    /// [`snapshot`](World::snapshot) has an example.
    ///
    /// Afterwards, the same calls give the same ids and the same iteration order as if the world had never left that
    /// state. So a handle that was made after the snapshot may be given out again.
    ///
    /// - No hook runs, and every tracked value counts as added and changed.
    /// - Hooks, queries, subscriptions, `Local`s and transient resources stay. So do the transient components of
    ///   entities that are alive both before and after.
    /// - Unread messages are discarded, and so are the observers of entities that are no longer alive.
    ///
    /// To roll back change detection, messages and observers too, use [`rewind`](World::rewind). A restore takes time
    /// linear in the sizes of the world and the snapshot.
    ///
    /// # Errors
    /// The world is unchanged after an error.
    /// - [`ForeignWorld`](crate::ErrorKind::ForeignWorld) if the snapshot is empty, or comes from another world.
    /// - [`InProgress`](crate::ErrorKind::InProgress) inside a hook or an observer.
    ///
    /// # Panics
    /// If a value's own code panics. The snapshot stays intact, and the world stays valid:
    /// - After a panic in an old value's `Drop`, or while an [indexed](crate::Indexed) value is added to its index, the
    ///   world is restored.
    /// - After a panic in any other `Clone`, the world is unchanged, with one exception. Components that need no
    ///   dropping are cloned straight into place, so a panic there leaves the world without entities.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<()> {
        self.expect_replaceable("restore")?;
        self.expect_of_this_world(snapshot.image.store(), "snapshot")?;
        let mut guard = RestoreGuard { world: self, timeline: snapshot.timeline, replaced: false };
        guard.world.store.restore(&snapshot.image, &mut guard.replaced);
        drop(guard);
        self.store.update_indexes();
        Ok(())
    }

    /// Like [`snapshot`](World::snapshot), but reuses the memory of an old snapshot, which may come from any world.
    ///
    /// Once that memory is large enough, only the values' own `clone` allocates.
    ///
    /// ```
    /// # use transecs::{Snapshot, prelude::*};
    /// let (mut world, mut undo) = (World::new(), Snapshot::default());
    /// world.snapshot_into(&mut undo)?;
    /// let mistake = world.spawn(());
    /// world.restore(&undo)?;
    /// assert!(!world.contains(mistake));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`NotClone`](crate::ErrorKind::NotClone) if the world stores a value that is neither `Clone` nor transient. The
    /// old snapshot is then unchanged.
    ///
    /// # Panics
    /// If a value's `Clone` or `Drop` panics. The snapshot is then empty, and can be filled again.
    pub fn snapshot_into(&self, snapshot: &mut Snapshot) -> Result<()> {
        expect_cloneable(&self.store)?;
        snapshot.timeline = self.timelines.count;
        snapshot.image.capture(&self.store);
        Ok(())
    }

    /// Makes a second world with everything that a [`snapshot`](World::snapshot) holds, for example to try out a move,
    /// or to save on another thread.
    ///
    /// Entity handles and [`Key`](crate::Key)s work in both worlds, and the same calls give the same ids and the same
    /// iteration order in both. The clone has no hooks, observers, messages or transient values, and its tracked values
    /// count as added. It costs a snapshot and a restore.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component, Clone)] struct Health(u32);
    /// let mut world = World::new();
    /// let knight = world.spawn(Health(10));
    ///
    /// let mut what_if = world.try_clone()?;
    /// what_if.get_mut::<Health>(knight)?.0 = 0;
    /// assert_eq!(world.get::<Health>(knight)?.0, 10);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`NotClone`](crate::ErrorKind::NotClone) if the world stores a value that is neither `Clone` nor transient.
    pub fn try_clone(&self) -> Result<World> {
        expect_cloneable(&self.store)?;
        let mut clone = World::from_store(self.store.duplicate());
        clone.prepare_change();
        clone.store.rebuild_cleanup_marks();
        clone.store.update_indexes();
        Ok(clone)
    }

    /// How many times [`restore`](World::restore), [`rewind`](World::rewind) or `load` has replaced the world's
    /// contents.
    ///
    /// Those calls run no hooks. To keep a cache outside the world valid, store this count with it, and rebuild the
    /// cache when the count changes.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// let mut world = World::new();
    /// let start = world.snapshot()?;
    /// assert_eq!(world.restores(), 0);
    /// world.restore(&start)?;
    /// assert_eq!(world.restores(), 1);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    pub fn restores(&self) -> u64 {
        self.timelines.count
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (entities, tables) = self.image.size();
        f.debug_struct("Snapshot").field("entities", &entities).field("tables", &tables).finish_non_exhaustive()
    }
}
