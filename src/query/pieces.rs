//! Where a walk gets its tables: from a cache's entries, or by scanning the store.

#![allow(unsafe_code)]

use super::access::{DISABLED, Need, Term};
use super::cache::{EXCESS, HEADER, START, TABLE};
use super::terms::{Cached, Direct, Terms};
use crate::base::ids::{DenseId, TableId};
use crate::store::Store;
use crate::store::tables::{Flags, Tables};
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

/// The tables that a query could match, in order.
#[derive(Clone)]
pub struct Candidates<'w> {
    tables: &'w Tables,
    /// The tables of a required component. Without one, positions are table ids.
    list: Option<&'w [TableId]>,
    positions: Range<usize>,
    skipped: Flags,
}

/// The flags of the tables that a query never matches, given whether it names `Disabled`.
#[inline]
pub(super) fn skipped(disabled: bool) -> Flags {
    Flags::DEAD | Flags::TYPES | if disabled { Flags::default() } else { Flags::DISABLED }
}

/// The living tables of ordinary entities, from the id `first` on. `list` has those of a required component, in order.
#[inline]
pub(super) fn candidates<'w>(
    tables: &'w Tables,
    list: Option<&'w [TableId]>,
    first: usize,
    disabled: bool,
) -> Candidates<'w> {
    let positions = match list {
        Some(list) if first == 0 => 0..list.len(),
        Some(list) => list.partition_point(|table| table.index() < first)..list.len(),
        None => first..tables.count(),
    };
    Candidates { tables, list, positions, skipped: skipped(disabled) }
}

impl<'w> Candidates<'w> {
    #[inline(always)]
    pub(super) fn of<Q: Terms>(store: &'w Store) -> Candidates<'w> {
        let (mut rarest, mut disabled) = (None::<&[TableId]>, false);
        Q::describe(true, &mut |term: Term| {
            disabled |= term.key == DISABLED;
            if term.need == Need::Present {
                let tables = store.registry().of(term.key).in_order();
                rarest = rarest.filter(|rarest| rarest.len() <= tables.len()).or(Some(tables));
            }
        });
        candidates(store.tables(), rarest, 0, disabled)
    }
}

impl Iterator for Candidates<'_> {
    type Item = TableId;

    #[inline(always)]
    fn next(&mut self) -> Option<TableId> {
        loop {
            let position = self.positions.next()?;
            // SAFETY: the positions are within the list, or else the tables; and a record lists tables that exist.
            unsafe {
                let table = self.list.map_or(TableId::from_raw(position as u32), |list| *list.get_unchecked(position));
                if !self.tables.get(table).0.flags.any(self.skipped) {
                    return Some(table);
                }
            }
        }
    }
}

impl Pieces for Candidates<'_> {
    #[inline(always)]
    unsafe fn next<Q: Terms>(&mut self, base: &Q::Base) -> Option<(Q::Cursor, Range<usize>)> {
        loop {
            let table = Iterator::next(self)?;
            // SAFETY: a candidate exists.
            let len = unsafe { self.tables.get(table).1 } as usize;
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
        self.positions = 0..0;
    }
}
