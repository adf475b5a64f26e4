//! The fast path for hooks, which needs no list of calls.
//!
//! It applies to a bundle of one component that has at most one hook for each moment, while the world is idle. It must
//! run the same hooks in the same order as the general path.

use super::World;
use super::remove_hooks::Removing;
use crate::base::handle::Entity;
use crate::base::ids::BundleId;
use crate::hook::hooks::{HookCall, HookSubject, Moment};

/// The `on_add` and `on_set` calls of an insert.
pub(super) type InsertCalls = [Option<HookCall>; 2];

impl World {
    /// The entity's value of the bundle's component, if the bundle has exactly one and the world is idle.
    #[inline(always)]
    fn single_subject(&self, entity: Entity, bundle: BundleId) -> Option<HookSubject> {
        let &[component] = &*self.store.bundle(bundle).components else { return None };
        self.is_idle().then(|| HookSubject::value(entity, component))
    }

    /// The calls that follow an insert, or `None` if the fast path does not apply. The entity must be alive, and
    /// `added` says whether the component is new to it.
    #[inline(always)]
    pub(super) fn single_insert_calls(&self, entity: Entity, bundle: BundleId, added: bool) -> Option<InsertCalls> {
        let subject = self.single_subject(entity, bundle).filter(|_| self.store.bundle(bundle).required.is_empty())?;
        let first = match added {
            true => self.hooks.single(subject, Moment::Add)?,
            false if self.hooks.any(subject.component, Moment::Replace) => return None,
            false => None,
        };
        Some([first, self.hooks.single(subject, Moment::Set)?])
    }

    /// Makes the calls from `single_insert_calls`. Must directly follow the commit.
    #[inline(always)]
    pub(super) fn run_single_insert_hooks(&mut self, [add, set]: InsertCalls) {
        let committed = self.in_progress.changes;
        if let Some(call) = add {
            self.fire(&call);
        }
        if let Some(call) = set
            && self.still_exists(call.subject, committed)
        {
            self.fire(&call);
        }
    }

    /// Runs the bundle's `on_remove` hook and removes it. Returns false, having done nothing, if the fast path does not
    /// apply or the entity lacks the component.
    #[inline(always)]
    pub(super) fn remove_single(&mut self, entity: Entity, bundle: BundleId) -> bool {
        let held = self.single_subject(entity, bundle).filter(|subject| self.store.has(entity, subject.component));
        let Some(call) = held.and_then(|subject| self.hooks.single(subject, Moment::Remove)) else { return false };
        self.scoped(|world, start| {
            if let Some(call) = call {
                let listed = world.in_progress.changes;
                world.in_progress.mark_first(call.subject, call.hook);
                world.fire(&call);
                if world.in_progress.changes != listed {
                    core::hint::cold_path();
                    world.run_remove_hooks(entity, Removing::Bundle(bundle), start);
                }
            }
            world.store.remove(entity, bundle);
        });
        true
    }
}
