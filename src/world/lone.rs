//! The common case of hooks, which needs no list of calls: one component, at most one hook for each moment, and no
//! operation under way. It runs the same hooks in the same order as the general path.

use super::World;
use super::remove_hooks::Leaving;
use crate::base::handle::Entity;
use crate::base::ids::BundleId;
use crate::hook::lists::{Due, Moment, Subject};

/// The `on_add` and `on_set` calls of an insert.
pub(super) type Arrival = [Option<Due>; 2];

impl World {
    /// The bundle's one value, if the world is idle.
    #[inline(always)]
    fn lone_subject(&self, entity: Entity, bundle: BundleId) -> Option<Subject> {
        let &[component] = &*self.store.bundle(bundle).components else { return None };
        self.is_idle().then(|| Subject::value(entity, component))
    }

    /// The calls that would follow an insert into a living entity, if it is the common case. `added` says whether the
    /// value is new to it.
    #[inline(always)]
    pub(super) fn lone_arrival(&self, entity: Entity, bundle: BundleId, added: bool) -> Option<Arrival> {
        let subject = self.lone_subject(entity, bundle).filter(|_| self.store.bundle(bundle).required.is_empty())?;
        let first = match added {
            true => self.hooks.lone(subject, Moment::Add)?,
            false if self.hooks.any(subject.component, Moment::Replace) => return None,
            false => None,
        };
        Some([first, self.hooks.lone(subject, Moment::Set)?])
    }

    /// Runs them, straight after the commit.
    #[inline(always)]
    pub(super) fn announce_lone(&mut self, [add, set]: Arrival) {
        let committed = self.in_progress.changes;
        if let Some(due) = add {
            self.fire(&due);
        }
        if let Some(due) = set
            && self.still_exists(due.subject, committed)
        {
            self.fire(&due);
        }
    }

    /// Removes a bundle with its hook, if it is the common case and the entity has it. Says whether so.
    #[inline(always)]
    pub(super) fn remove_lone(&mut self, entity: Entity, bundle: BundleId) -> bool {
        let held = self.lone_subject(entity, bundle).filter(|subject| self.store.has(entity, subject.component));
        let Some(call) = held.and_then(|subject| self.hooks.lone(subject, Moment::Remove)) else { return false };
        self.scoped(|world, outer| {
            if let Some(due) = call {
                let listed = world.in_progress.changes;
                world.in_progress.mark_first(due.subject, due.hook);
                world.fire(&due);
                if world.in_progress.changes != listed {
                    core::hint::cold_path();
                    world.run_remove_hooks(entity, Leaving::Bundle(bundle), outer);
                }
            }
            world.store.remove(entity, bundle);
        });
        true
    }
}
