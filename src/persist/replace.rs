//! The steps that `restore`, `rewind` and `load` share: checks before they replace a world's contents, and the cleanup
//! afterwards.

use crate::base::commit::Commit;
use crate::base::error::{Result, error};
use crate::world::World;
use alloc::vec::Vec;

impl World {
    /// Fails inside a hook or an observer, because the operation that called it must be able to continue afterwards.
    /// `call` is the public method's name, for the error message.
    pub(crate) fn expect_replaceable(&mut self, call: &str) -> Result<()> {
        self.in_progress.drop_abandoned();
        if self.in_progress.depth > 0 {
            return Err(error!(InProgress, "`{call}` cannot run inside a hook or an observer; call it afterwards"));
        }
        Ok(())
    }

    /// Fails unless a snapshot or a checkpoint was taken from this world. `world` is the id that it recorded, or `None`
    /// if it is empty. `kind` is "snapshot" or "checkpoint", for the error message.
    pub(super) fn expect_of_this_world(&self, world: Option<u64>, kind: &str) -> Result<()> {
        match world {
            Some(world) if world == self.id() => Ok(()),
            Some(_) => Err(error!(ForeignWorld, "the {kind} is of another world; only that one can go back to it")),
            None => Err(error!(ForeignWorld, "the {kind} holds nothing; fill it with `{kind}_into`")),
        }
    }

    /// Updates timelines, hooks, observers and messages after the store's contents have been replaced, and spawns the
    /// reserved entities. `source` is the timeline that the snapshot was taken in, or `None` for a save.
    ///
    /// `commit` is the guard under which the contents were replaced. It is ended here, once the world is valid and
    /// before any message or callback is dropped. The caller must bring the indexes up to date afterwards.
    pub(crate) fn contents_replaced(&mut self, source: Option<u64>, commit: Commit) {
        self.prepare_change();
        self.timelines.end(self.store.entities(), source);
        let gone: Vec<_> = self.observers.entities().filter(|&entity| !self.contains(entity)).collect();
        let observers: Vec<_> = gone.into_iter().map(|entity| self.observers.remove_entity(entity)).collect();
        let hooks = self.hooks.follow_ids(&mut self.store, &None);

        self.store.logs().for_each(|(_, log)| log.discard_unread());
        self.store.rebuild_cleanup_marks();
        self.observers.entities().for_each(|entity| self.store.mark_for_cleanup(entity));
        commit.end();

        self.channels.discard_unread();
        drop((hooks, observers));
    }
}
