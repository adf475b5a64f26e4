//! What `restore`, `rewind` and `load` share: the checks before they replace a world's contents, and the tidying
//! afterwards.

use crate::base::commit::Commit;
use crate::base::error::{Result, error};
use crate::world::World;
use alloc::vec::Vec;

impl World {
    /// Fails inside a hook or an observer, where an operation is waiting to carry on. `call` is the method's name.
    pub(crate) fn expect_replaceable(&mut self, call: &str) -> Result<()> {
        self.in_progress.drop_abandoned();
        if self.in_progress.depth > 0 {
            return Err(error!(InProgress, "`{call}` cannot run inside a hook or an observer; call it afterwards"));
        }
        Ok(())
    }

    /// Fails unless a snapshot or a checkpoint, as `kind` says, is of this world. `world` is `None` for an empty one.
    pub(super) fn expect_of_this_world(&self, world: Option<u64>, kind: &str) -> Result<()> {
        match world {
            Some(world) if world == self.id() => Ok(()),
            Some(_) => Err(error!(ForeignWorld, "the {kind} is of another world; only that one can go back to it")),
            None => Err(error!(ForeignWorld, "the {kind} holds nothing; fill it with `{kind}_into`")),
        }
    }

    /// Brings the rest of the world into line with new contents, in which reserved entities come to life. `source` is
    /// the timeline that a snapshot was taken in, and `None` for a save. This ends the `commit` that replaced them.
    /// The world is valid before this drops a message or a callback. The caller then settles the indexes.
    pub(crate) fn contents_replaced(&mut self, source: Option<u64>, commit: Commit) {
        self.prepare_change();
        self.timelines.end(self.store.entities(), source);
        let gone: Vec<_> = self.observers.entities().filter(|&entity| !self.contains(entity)).collect();
        let observers: Vec<_> = gone.into_iter().map(|entity| self.observers.remove_entity(entity)).collect();
        let hooks = self.hooks.follow_ids(&mut self.store, &None);

        self.store.logs().for_each(|(_, log)| log.discard_unread());
        self.store.renote();
        self.observers.entities().for_each(|entity| self.store.mark_for_cleanup(entity));
        commit.end();

        self.channels.discard_unread();
        drop((hooks, observers));
    }

    /// How many times [`restore`](World::restore), [`rewind`](World::rewind) or `load` has replaced the contents.
    ///
    /// None fires a hook, so a cache outside the world compares this with the count that it was built at.
    pub fn restores(&self) -> u64 {
        self.timelines.count
    }
}
