//! Erased values on their way into a row.
//!
//! Making a value runs user code, which may panic, so it cannot happen while a row is half filled. The values are made
//! here first. If they never reach a row, they are dropped with this.

#![allow(unsafe_code)]

use super::Store;
use super::doomed::Doomed;
use crate::base::commit::Commit;
use crate::base::{commit::bump, ids::ComponentId};
use crate::component::descriptor::Descriptor;
use crate::entity::Location;
use alloc::vec::Vec;
use bumpalo::Bump;
use core::ptr::NonNull;

#[derive(Default)]
pub(crate) struct Staged {
    values: Vec<(ComponentId, NonNull<u8>)>,
    owned: Doomed,
    arena: Bump,
}

// SAFETY: the values are `Send`, and the arena that they are in moves with them.
unsafe impl Send for Staged {}
// SAFETY: nothing can be done with a shared `Staged`.
unsafe impl Sync for Staged {}

impl Staged {
    /// # Safety
    /// `descriptor` is the component's, and `make` writes one value of its type, or panics and leaves none.
    pub(crate) unsafe fn push(
        &mut self,
        component: ComponentId,
        descriptor: &Descriptor,
        make: impl FnOnce(NonNull<u8>),
    ) {
        let cell = bump(&self.arena, descriptor.layout);
        make(cell);
        let commit = Commit::begin();
        self.values.push((component, cell));
        if let Some(drop) = descriptor.drop {
            // SAFETY: the cell holds a value now, and the arena does not move it.
            unsafe { self.owned.push(cell, 1, drop) };
        }
        commit.end();
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        self.owned.drop_all();
    }
}

impl Store {
    /// Moves the staged values into a row, at the clock's tick, and keeps the buffer for the next time.
    ///
    /// # Safety
    /// `at` is a row of this store, with a vacant cell for each of the values.
    pub(crate) unsafe fn unstage(&mut self, staged: Staged, at: Location) {
        // SAFETY: passed on from the caller.
        unsafe { self.unstage_each(staged, core::iter::repeat(at)) }
    }

    /// # Safety
    /// As for `unstage`, with a row for each value in turn.
    pub(crate) unsafe fn unstage_each(&mut self, mut staged: Staged, rows: impl Iterator<Item = Location>) {
        staged.owned.forget_all();
        for ((component, value), at) in staged.values.drain(..).zip(rows) {
            let record = &mut self.registry[component];
            let Descriptor { maybe, tracked, layout, .. } = record.descriptor;
            // SAFETY: the caller vouches for the cell, which takes over the value from `staged`.
            unsafe {
                let column = record.column_in(at.table);
                record.occupy((column, at.row), false, (maybe, tracked), self.clock);
                record.values.erased_cell(column, at.row).copy_from_nonoverlapping(value, layout.size());
            }
        }
        staged.arena.reset();
        self.staged = staged;
    }
}
