//! Snapshots: a copy of a world's contents in memory, to go back to. `design/snapshots.md` says how they work.

use crate::base::commit::Commit;
use crate::base::error::{Result, error};
use crate::base::ids::{ComponentId, RelationId};
use crate::store::record::Side;
use crate::store::{Store, image::Image};
use crate::world::{World, copy::not_clone};
use core::fmt;

/// The contents of a world at one moment. See [`World::snapshot`].
///
/// The default one holds nothing, and is for [`World::snapshot_into`] to fill.
#[derive(Default)]
pub struct Snapshot {
    image: Image,
    /// The number of the timeline that it was taken in.
    timeline: u64,
}

/// Fails if a value that a snapshot would hold cannot be cloned.
pub(super) fn expect_cloneable(store: &Store) -> Result<()> {
    let records = store.records().all.iter().enumerate();
    for (position, record) in
        records.filter(|(_, record)| !record.descriptor.can_clone() && !record.descriptor.transient)
    {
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

/// Brings the rest of a world into line once its contents have been replaced, even if a value's `Clone` or `Drop` panics.
struct Restoring<'w> {
    world: &'w mut World,
    timeline: u64,
    replaced: bool,
}

impl Drop for Restoring<'_> {
    fn drop(&mut self) {
        if self.replaced {
            self.world.contents_replaced(Some(self.timeline), Commit::begin());
        }
    }
}

impl World {
    /// Copies the entities, components, resources, run-time ids and links, for [`restore`](World::restore).
    ///
    /// It is an error if a stored value is not `Clone`. Transient components and resources are left out.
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
    pub fn snapshot(&self) -> Result<Snapshot> {
        let mut snapshot = Snapshot::default();
        self.snapshot_into(&mut snapshot)?;
        Ok(snapshot)
    }

    /// [`snapshot`](World::snapshot), in the memory of an old one, which may be of any world. Once that is large enough,
    /// nothing is allocated but by the values' own `clone`.
    ///
    /// After an error the old snapshot is intact. After a panic in a value's `Clone` or `Drop` it holds nothing to
    /// restore, and can be filled again.
    pub fn snapshot_into(&self, snapshot: &mut Snapshot) -> Result<()> {
        expect_cloneable(&self.store)?;
        snapshot.timeline = self.timelines.count;
        snapshot.image.capture(&self.store);
        Ok(())
    }

    /// Another world with all that a [`snapshot`](World::snapshot) holds: to try moves out on, or to save on a thread.
    ///
    /// Handles and [`Key`](crate::Key)s work on both, and the same calls give the same ids and the same order on both.
    /// The clone has no hooks, observers, messages or transient values, and its tracked values count as added. It
    /// costs a snapshot and a restore.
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
    /// If a stored value is not `Clone`.
    pub fn try_clone(&self) -> Result<World> {
        expect_cloneable(&self.store)?;
        let mut clone = World::around(self.store.duplicate());
        clone.prepare_change();
        clone.store.renote();
        clone.store.settle();
        Ok(clone)
    }

    /// Takes the world back to a snapshot of it, any number of times.
    ///
    /// From then on, the same calls give the same ids and the same order as if it had never left that state, so handles
    /// made since may be given out again. No hook runs. Hooks, queries, subscriptions, `Local`s and transient resources
    /// stay, as do the transient components of entities that are alive both before and after. Unread messages go, as do
    /// the observers of entities that are no longer there. Every tracked value counts as added and changed. For
    /// rollback that also covers those, see [`rewind`](World::rewind).
    ///
    /// It is an error inside a hook or an observer, and for another world's snapshot.
    ///
    /// If an old value's `Drop` panics, or the filing of an [indexed](crate::Indexed) one, the world is restored. If
    /// another `Clone` does, the world is unchanged, with one exception: components that need no dropping are cloned
    /// straight into place, so a panic there leaves the world without entities. The snapshot is intact in every case.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<()> {
        self.expect_replaceable("restore")?;
        self.expect_of_this_world(snapshot.image.store(), "snapshot")?;
        let mut restoring = Restoring { world: self, timeline: snapshot.timeline, replaced: false };
        restoring.world.store.restore(&snapshot.image, &mut restoring.replaced);
        drop(restoring);
        self.store.settle();
        Ok(())
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (entities, tables) = self.image.size();
        f.debug_struct("Snapshot").field("entities", &entities).field("tables", &tables).finish_non_exhaustive()
    }
}
