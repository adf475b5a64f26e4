//! The sources of a walk's *pieces*, which are ranges of rows with one cursor: a cache's entries, or a scan of the
//! store's tables.

#![allow(unsafe_code)]

use super::cache::{EXCESS, HEADER, START, TABLE};
use super::terms::{Cached, Direct, Terms};
use crate::base::ids::{DenseId, TableId};
use crate::store::{candidates::Candidates, tables::Tables};
use core::ops::Range;

/// A source of ranges of rows, of which no two overlap.
pub trait Pieces: Clone {
    /// The next range that is not empty, and the cursor that its row numbers are relative to.
    ///
    /// # Safety
    /// `self` and the base must have been made for `Q`, from one store that is still borrowed.
    unsafe fn next<Q: Terms>(&mut self, base: &Q::Base) -> Option<(Q::Cursor, Range<usize>)>;

    /// Discards the remaining ranges.
    fn finish(&mut self);
}

/// The pieces of a cached query: one for each entry of a list.
#[derive(Clone, Copy)]
pub struct CachedPieces {
    next: *const u32,
    end: *const u32,
    lens: *const u32,
}

impl CachedPieces {
    /// The result may be used only while both arguments are borrowed.
    #[inline(always)]
    pub(crate) fn new(entries: &[u32], tables: &Tables) -> CachedPieces {
        let Range { start, end } = entries.as_ptr_range();
        CachedPieces { next: start, end, lens: tables.lens.as_ptr() }
    }
}

/// The cursor of an entry.
///
/// # Safety
/// `entry` must point to the entry for `table` in a current cache of `Q`, and `base` must come from the same store.
#[inline(always)]
pub(super) unsafe fn enter_entry<Q: Terms>(base: &Q::Base, table: TableId, entry: *const u32) -> Q::Cursor {
    // SAFETY: an entry has `Q`'s column ids, and exists only for a table that `enter` accepted.
    unsafe {
        let cursor = Q::enter(base, Cached::<true>(table, entry.add(HEADER)));
        debug_assert!(cursor.is_some());
        cursor.unwrap_unchecked()
    }
}

impl Pieces for CachedPieces {
    #[inline(always)]
    unsafe fn next<Q: Terms>(&mut self, base: &Q::Base) -> Option<(Q::Cursor, Range<usize>)> {
        while self.next != self.end {
            // SAFETY: the list consists of whole entries of `Q`, each of which names a table of this epoch.
            unsafe {
                let entry = self.next;
                self.next = entry.add(HEADER + Q::LEAVES);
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
            // SAFETY: `Candidates` yields only tables that exist.
            let len = unsafe { self.tables().get(table).1 } as usize;
            if len > 0
                // SAFETY: the caller guarantees that the candidates and the base come from one store.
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
