//! A *step* is what a move does to one ordinary column: it copies the row's value to the new table or leaves it behind,
//! and fills the hole from the last row.
//!
//! A value that is left behind and needs dropping is swapped with the last row's, so it ends up just past the table's
//! new length. It waits there, in the drop queue, until the move is complete.

#![allow(unsafe_code)]

use super::drop_queue::DropQueue;
use super::record::Record;
use crate::base::ids::{ComponentId, Row, TableId};
use crate::column::bytes::{prefetch, shift};
use crate::column::columns::Head;
use crate::entity::Location;
use core::ptr;

/// One column's part of a move. It is valid until either of the two tables is relocated.
#[derive(Clone, Copy)]
pub(super) enum Step {
    /// Only bytes have to be copied. `copy` is compiled for the value's size.
    Plain { copy: Copier, from: Head, to: Head },
    /// The column has ticks, a value to drop, or an unusual size, so the move goes through its record.
    General(ComponentId),
}

/// The arguments are the old and the new column, the hole's row, the old table's last row, and the new row.
type Copier = unsafe fn(from: Head, to: Head, hole: usize, last: usize, new: usize);

/// Copies the hole's value to the new row if `CARRY`, and then the last row's value into the hole.
///
/// # Safety
/// The columns' values must have `N` bytes, and the rows must be within the columns. Without `CARRY`, `to` and `new`
/// are not used.
unsafe fn copy<const N: usize, const CARRY: bool>(from: Head, to: Head, hole: usize, last: usize, new: usize) {
    // SAFETY: the caller guarantees the cells, and the two columns differ. The copies are untyped. The second allows
    // overlap, since the hole may be the last row.
    unsafe {
        let hole = from.0.add(hole * N);
        if CARRY {
            to.0.add(new * N).copy_from_nonoverlapping(hole, N);
        } else {
            prefetch(hole.as_ptr());
        }
        hole.copy_from(from.0.add(last * N), N);
    }
}

fn copier<const CARRY: bool>(size: usize) -> Option<Copier> {
    macro_rules! sizes {
        ($($size:literal)*) => {
            match size {
                $($size => Some(copy::<$size, CARRY>),)*
                _ => None,
            }
        };
    }
    sizes!(1 2 4 8 12 16 20 24 28 32 36 40 44 48 52 56 60 64 80 96 128)
}

impl Step {
    /// The step for an ordinary component of the table `from`, or `None` if there is nothing to do.
    #[inline]
    pub(super) fn new(component: ComponentId, record: &Record, from: TableId, to: TableId) -> Option<Step> {
        let (descriptor, to) = (&record.descriptor, record.head_by_id(to));
        if descriptor.storage.tracked || (to.is_none() && descriptor.drop.is_some()) {
            return Some(Step::General(component));
        }
        let size = Some(descriptor.layout.size()).filter(|&size| size > 0)?;
        let (copy, from) =
            (if to.is_some() { copier::<true>(size) } else { copier::<false>(size) }, record.head_by_id(from)?);
        Some(copy.map_or(Step::General(component), |copy| Step::Plain { copy, from, to: to.unwrap_or(from) }))
    }

    /// The column addresses of a `Plain` step.
    pub(super) fn heads(&self) -> Option<[Head; 2]> {
        if let Step::Plain { from, to, .. } = *self { Some([from, to]) } else { None }
    }
}

impl Record {
    /// Runs a `General` step.
    ///
    /// # Safety
    /// `at` and `last_row` must be rows of a table that has this ordinary component. If the table of `new` has it too,
    /// that must be a different table, and the row must be uninitialised. The caller must run the queued drops.
    #[inline(never)]
    pub(super) unsafe fn move_general(
        &mut self,
        at: Location,
        last_row: Row,
        new: Location,
        drop_queue: &mut DropQueue,
    ) {
        let size = self.descriptor.layout.size();
        // SAFETY: the caller guarantees the rows. A queued value's cell is past the table's end once the move is
        // complete, and the caller drops the value before that column is written or moved again.
        unsafe {
            let (from, carried) = (self.column_in(at.table), self.column(new.table));
            let hole = self.values.erased_cell(from, at.row);
            let last = (at.row != last_row).then(|| self.values.erased_cell(from, last_row));

            match self.descriptor.drop {
                Some(drop) if carried.is_none() => {
                    last.inspect(|last| ptr::swap_nonoverlapping(hole.as_ptr(), last.as_ptr(), size));
                    drop_queue.push(last.unwrap_or(hole), 1, drop);
                }
                _ if size == 0 => {}
                _ => shift(carried.map(|to| self.values.erased_cell(to, new.row)), hole, last, size),
            }
            if let Some(tracking) = &mut self.ticks {
                if let Some(to) = carried {
                    tracking.copy((from, at.row), (to, new.row));
                }
                if last.is_some() {
                    tracking.copy((from, last_row), (from, at.row));
                }
            }
        }
    }
}
