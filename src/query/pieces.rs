//! Where a walk gets its tables: from a cache's entries, or by scanning the store.

#![allow(unsafe_code)]

use super::cache::{EXCESS, HEADER, START, TABLE};
use super::terms::{Cached, Direct, Terms};
use crate::base::ids::{DenseId, TableId};
use crate::store::{candidates::Candidates, tables::Tables};
use core::ops::Range;

/// A source of ranges of rows, of which no two overlap.
pub trait Pieces: Clone {
    /// The next range that is not empty, with the cursor that its rows count from.
    ///
    /// # Safety
    /// The pieces and the base were made for `Q`, from one store that is still borrowed.
    unsafe fn next<Q: Terms>(&mut self, base: &Q::Base) -> Option<(Q::Cursor, Range<usize>)>;

    /// Gives no more.
    fn finish(&mut self);
}

/// The entries of a cache.
#[derive(Clone, Copy)]
pub struct Listed {
    next: *const u32,
    end: *const u32,
    lens: *const u32,
}

impl Listed {
    /// It may be used only while both arguments are borrowed.
    #[inline(always)]
    pub(crate) fn new(entries: &[u32], tables: &Tables) -> Listed {
        let Range { start, end } = entries.as_ptr_range();
        Listed { next: start, end, lens: tables.lens.as_ptr() }
    }
}

/// The cursor of an entry.
///
/// # Safety
/// `entry` is from a current cache of `Q`, and `base` from the same store.
#[inline(always)]
pub(super) unsafe fn enter_entry<Q: Terms>(base: &Q::Base, table: TableId, entry: *const u32) -> Q::Cursor {
    // SAFETY: an entry has `Q`'s column ids, and exists only for a table that `enter` accepted.
    unsafe {
        let cursor = Q::enter(base, Cached::<true>(table, entry.add(HEADER)));
        debug_assert!(cursor.is_some());
        cursor.unwrap_unchecked()
    }
}

impl Pieces for Listed {
    #[inline(always)]
    unsafe fn next<Q: Terms>(&mut self, base: &Q::Base) -> Option<(Q::Cursor, Range<usize>)> {
        while self.next != self.end {
            // SAFETY: the list is whole entries of `Q`, each naming a table of this epoch.
            unsafe {
                let entry = self.next;
                self.next = entry.add(HEADER + Q::WIDTH);
                let table = TableId::from_raw(*entry.add(TABLE));
                let (start, end) =
                    (*entry.add(START), (*self.lens.add(table.index())).wrapping_add(*entry.add(EXCESS)));
                if start < end {
                    return Some((enter_entry::<Q>(base, table, entry), start as usize..end as usize));
                }
            }
        }
        None
    }

    #[inline(always)]
    fn finish(&mut self) {
        self.next = self.end;
    }
}

impl Pieces for Candidates<'_> {
    #[inline(always)]
    unsafe fn next<Q: Terms>(&mut self, base: &Q::Base) -> Option<(Q::Cursor, Range<usize>)> {
        loop {
            let table = Iterator::next(self)?;
            // SAFETY: a candidate exists.
            let len = unsafe { self.tables().get(table).1 } as usize;
            if len > 0
                // SAFETY: the table is of the base's store.
                && let Some(cursor) = unsafe { Q::enter(base, Direct(table)) }
            {
                return Some((cursor, 0..len));
            }
        }
    }

    #[inline(always)]
    fn finish(&mut self) {
        self.end();
    }
}
