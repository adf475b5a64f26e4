//! The only place where user code is given `&mut World`.
//!
//! Such code can do anything, even swap the world for another. So the world's identity is checked when it returns.

use super::World;
use crate::hook::hooks::{HookCall, HookSubject};
use crate::hook::in_progress::{InProgress, ScopeStart};
use alloc::{string::String, string::ToString, vec::Vec};
use core::mem::ManuallyDrop;

/// How deep hooks and observers may nest, and how many times hooks may add new work to one removal.
pub(super) const MAX_DEPTH: u32 = 256;

/// Calls `undo` on the world's `InProgress` on return or on unwind, unless the world has been replaced.
struct Guard<'w, U: FnMut(&mut InProgress)> {
    world: &'w mut World,
    id: u64,
    undo: U,
}

impl<U: FnMut(&mut InProgress)> Drop for Guard<'_, U> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn drop(&mut self) {
        if self.world.id() == self.id {
            (self.undo)(&mut self.world.in_progress);
        }
    }
}

impl<U: FnMut(&mut InProgress)> Guard<'_, U> {
    /// Does what dropping the guard would, but inline: the compiler keeps the drop out of line, because unwinding calls
    /// it too. `undo` must own nothing once it has run, and the world must not have been replaced.
    #[inline(always)]
    fn end(self) {
        let guard = &mut *ManuallyDrop::new(self);
        debug_assert!(guard.world.id() == guard.id);
        (guard.undo)(&mut guard.world.in_progress);
    }
}

impl World {
    /// Runs user code. Panics if that replaces the world.
    #[inline]
    pub(crate) fn call_back<R>(&mut self, callback: impl FnOnce(&mut World) -> R) -> R {
        let id = self.id();
        let result = callback(self);
        assert!(
            self.id() == id,
            "a callback replaced the world that it was given; change the world's contents instead"
        );
        result
    }

    /// Runs an operation that makes marks, and pops them afterwards. The operation is given the start of its scope, to
    /// tell its own marks from those of outer operations.
    #[inline]
    pub(super) fn scoped<R>(&mut self, operation: impl FnOnce(&mut World, ScopeStart) -> R) -> R {
        let start = self.in_progress.scope_start();
        let guard = Guard { id: self.id(), undo: move |marks: &mut InProgress| marks.pop_to(start), world: self };
        let result = operation(&mut *guard.world, start);
        guard.end();
        result
    }

    /// Runs a hook or an observer, one level deeper. `name` gives its component or event, for the panic at `MAX_DEPTH`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn run_nested(&mut self, name: impl FnOnce(&World) -> String, callback: impl FnOnce(&mut World)) {
        assert!(self.in_progress.depth < MAX_DEPTH, "hooks are nested more than {MAX_DEPTH} deep at `{}`", name(self));
        let mut frame = self.in_progress.enter();
        let guard = Guard { id: self.id(), undo: move |marks: &mut InProgress| marks.leave(&mut frame), world: self };
        guard.world.call_back(callback);
        guard.world.store.spawn_reserved();
        guard.end();
    }

    /// Runs a hook, unless it has been unhooked.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn fire(&mut self, call: &HookCall) {
        if let Some(callback) = self.hooks.lend(call) {
            let HookSubject { component, source, target } = call.subject;
            self.run_nested(
                |world| world.store.records()[component].to_string(),
                |world| callback(world, source, target),
            );
            self.hooks.take_back(call, callback);
        }
    }

    /// Makes the calls whose values exist, always choosing the earliest registered hook next. A call that is skipped
    /// because its value is absent still runs if a later hook adds that value.
    ///
    /// `calls` must hold all the calls of each value next to each other, as `Hooks::list` appends them.
    pub(super) fn fire_where_present(&mut self, mut calls: Vec<HookCall>) {
        let last = calls.iter().map(|call| call.hook).max();
        // Keep only each value's next call, so that the search below takes a step for each value, not for each hook.
        calls.dedup_by_key(|call| call.subject);
        while let Some(last) = last
            && let Some((position, &call)) = (calls.iter().enumerate())
                .filter(|(_, call)| self.store.has(call.subject.source, call.subject.component))
                .min_by_key(|(_, call)| call.hook)
        {
            self.fire(&call);
            match self.hooks.following(&call, last) {
                Some(next) => calls[position] = next,
                None => _ = calls.swap_remove(position),
            }
        }
        self.hooks.recycle(calls);
    }
}
