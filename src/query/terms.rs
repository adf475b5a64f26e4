//! The traits through which a query's terms are driven by the code that walks tables.
//!
//! Work is hoisted out of the inner loop. A `Base` is made once per view, a `Cursor` once per table, a mask of matching
//! rows once per word of rows, and only the item once per row. Bases and cursors hold raw pointers into a store, which
//! are valid only while that store is borrowed. Every method is inlined, so a pointer that a query does not use is
//! never loaded.

#![allow(unsafe_code)]

use super::ancestors::AncestorCache;
use super::miss::Miss;
use super::term::{Parts, Term};
use crate::base::ids::{ColumnId, ComponentId, DenseId, NO_ID, TableId};
use crate::base::tick::{Run, Seen, Tick};
use crate::base::word::{WORD, Word, bit};
use crate::store::Store;
use crate::store::{record::Record, records::Records};
use core::{any::TypeId, ptr, ptr::NonNull, slice};

/// A leaf's column in one table. `bits` and `id` are meaningful only if the leaf's `Parts` ask for bits and ticks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Column {
    pub(super) head: NonNull<u8>,
    pub(super) bits: *const Word,
    /// Used to find the column's ticks.
    pub(super) id: ColumnId,
}

impl Column {
    /// # Safety
    /// `id` and `heads` must belong to `record`, and the record must have the `parts`.
    #[inline(always)]
    pub(super) unsafe fn by_id(record: &Record, heads: *const NonNull<u8>, id: ColumnId, parts: Parts) -> Column {
        debug_assert!(id.index() < record.values.len());
        // SAFETY: passed on from the caller.
        unsafe {
            let bits = if parts.bits { record.bits(id).as_ptr() } else { ptr::null() };
            Column { head: *heads.add(id.index()), bits, id }
        }
    }
}

/// Tells each leaf of a query, in order, which record and which column are its own.
pub trait Lookup: Copy {
    /// The same lookup, but testing that each column exists. It is for terms whose column a matching table may lack.
    type Checked: Lookup;

    fn checked(self) -> Self::Checked;

    fn table(self) -> TableId;

    /// # Safety
    /// If the lookup reads a cache, it must have an id or addresses left for this leaf, and they must be up to date for
    /// this store.
    unsafe fn record(self, records: &Records, type_id: TypeId) -> &Record;

    /// # Safety
    /// As for `record`. `heads` must be the record's, and `parts` the leaf's.
    unsafe fn column(self, record: &Record, heads: *const NonNull<u8>, parts: Parts) -> Option<Column>;

    /// The lookup for the leaves that follow those of `Q`.
    ///
    /// # Safety
    /// As for `record`, for each leaf of `Q`.
    unsafe fn skip<Q: Terms>(self) -> Self;
}

/// A lookup that reads a cache's ids: component ids to make a base, and one table's column ids to make a cursor.
///
/// With `MATCHED`, the table is known to match, so a required column is assumed to exist without a test.
#[derive(Clone, Copy)]
pub(crate) struct Cached<const MATCHED: bool = false>(pub(crate) TableId, pub(crate) *const u32);

impl<const MATCHED: bool> Lookup for Cached<MATCHED> {
    type Checked = Cached;

    #[inline(always)]
    fn checked(self) -> Cached {
        Cached(self.0, self.1)
    }

    #[inline(always)]
    fn table(self) -> TableId {
        self.0
    }

    #[inline(always)]
    unsafe fn record(self, records: &Records, _: TypeId) -> &Record {
        // SAFETY: the caller guarantees that the next id is a component id of this epoch.
        unsafe { records.get(ComponentId::from_raw(*self.1)) }
    }

    #[inline(always)]
    unsafe fn column(self, record: &Record, heads: *const NonNull<u8>, parts: Parts) -> Option<Column> {
        // SAFETY: the caller guarantees that there is a next id, which is `NO_ID` or one of the record's columns.
        unsafe {
            let raw = *self.1;
            debug_assert!(!MATCHED || raw != NO_ID);
            (MATCHED || raw != NO_ID).then(|| Column::by_id(record, heads, ColumnId::from_raw(raw), parts))
        }
    }

    #[inline(always)]
    unsafe fn skip<Q: Terms>(self) -> Self {
        // SAFETY: the caller guarantees an id for each leaf of `Q`.
        Cached(self.0, unsafe { self.1.add(Q::LEAVES) })
    }
}

/// A lookup without a cache: it finds records in the store's type map, and columns in each record's index.
#[derive(Clone, Copy)]
pub(crate) struct Direct(pub(crate) TableId);

impl Lookup for Direct {
    type Checked = Direct;

    #[inline(always)]
    fn checked(self) -> Direct {
        self
    }

    #[inline(always)]
    fn table(self) -> TableId {
        self.0
    }

    #[inline(always)]
    unsafe fn record(self, records: &Records, type_id: TypeId) -> &Record {
        records.of(type_id)
    }

    #[inline(always)]
    unsafe fn column(self, record: &Record, heads: *const NonNull<u8>, parts: Parts) -> Option<Column> {
        if parts == Parts::NONE {
            return Some(Column { head: record.head(self.0)?.0, bits: ptr::null(), id: ColumnId::default() });
        }
        // SAFETY: the record's index names only its own columns.
        Some(unsafe { Column::by_id(record, heads, record.column(self.0)?, parts) })
    }

    #[inline(always)]
    unsafe fn skip<Q: Terms>(self) -> Direct {
        self
    }
}

/// A query, or a part of one, as a test of which rows match.
///
/// Every method requires its base or cursor to come from a store that is still borrowed. A `word` argument must be the
/// number of a word that holds at least one row of the cursor's table.
///
/// # Safety
/// `describe` must visit exactly `LEAVES` leaves, in the order in which `base` and `enter` consume ids, and must
/// declare everything that is read or written. `ADDRESSES` must be the sum of `Parts::addresses` over those leaves.
#[allow(clippy::missing_safety_doc, reason = "the contract above is that of every method")]
pub unsafe trait Terms {
    const LEAVES: usize;
    const ADDRESSES: usize;
    /// The size of the largest value that an item refers to.
    const MAX_SIZE: usize = 0;
    /// Whether every row of a matching table matches.
    const DENSE: bool;
    /// Whether any tick is read or written.
    const TICKS: bool = false;
    /// Whether the table's list of entities is read.
    const ENTITIES: bool = false;
    /// The number of `Up` terms.
    const UP_TERMS: usize = 0;

    type Base: Copy;
    type Cursor: Copy;

    /// Calls `each` with the term of each leaf. `required` is false within an `Option` or an `Or`.
    fn describe(required: bool, each: &mut (impl FnMut(Term) + ?Sized));

    /// Looks up each leaf's record.
    unsafe fn base(store: &Store, at: impl Lookup) -> Self::Base;

    /// Gives each `Up` the next of `caches`, if one is left. They must have just been reset, and must outlive the base.
    #[inline(always)]
    fn attach(_: &mut Self::Base, _caches: &mut slice::Iter<'_, AncestorCache>) {}

    /// Makes the cursor for the lookup's table, or returns `None` if no row of that table can match.
    unsafe fn enter(base: &Self::Base, at: impl Lookup) -> Option<Self::Cursor>;

    /// The rows of a word that pass the presence bits and block summaries. Bits past the table's end are meaningless.
    #[inline(always)]
    unsafe fn present(_: &Self::Cursor, _word: usize, _: Seen) -> Word {
        Word::MAX
    }

    /// Narrows `rows` to those that pass the tick filters and joins.
    ///
    /// `rows` must have passed `present` for the whole query. No other row's tick is read, since it may be
    /// uninitialised, or belong to a view on another thread.
    #[inline(always)]
    unsafe fn refine(_: &Self::Cursor, _word: usize, rows: Word, _: Seen) -> Word {
        rows
    }

    /// True if the components' summaries show that no row in the world passes the tick filters.
    #[inline(always)]
    unsafe fn all_unchanged(_: &Self::Base, _: Seen) -> bool {
        false
    }

    /// True if the columns' summaries show that no row of this table passes the tick filters.
    #[inline(always)]
    unsafe fn table_unchanged(_: &Self::Cursor, _: Seen) -> bool {
        false
    }

    /// Narrows `rows`, which must exist, to those that match.
    #[inline(always)]
    unsafe fn select(cursor: &Self::Cursor, word: usize, rows: Word, seen: Seen) -> Word {
        // SAFETY: passed on from the caller, and `refine` is given only rows that are present.
        unsafe { Self::refine(cursor, word, rows & Self::present(cursor, word, seen), seen) }
    }

    /// Whether a row matches. The row must exist.
    #[inline(always)]
    unsafe fn accepts(cursor: &Self::Cursor, row: usize, seen: Seen) -> bool {
        // SAFETY: passed on from the caller.
        Self::DENSE || unsafe { Self::select(cursor, row / WORD, bit(row), seen) != 0 }
    }

    /// If `enter` rejects the table, the term that is responsible. `position` is that of this part's first leaf in the
    /// query.
    #[inline(always)]
    unsafe fn explain_table(base: &Self::Base, at: impl Lookup, position: usize) -> Option<Miss> {
        // SAFETY: passed on from the caller.
        unsafe { Self::enter(base, at) }.is_none().then(|| Miss::refused_by::<Self>(position))
    }

    /// If `present` rejects the row, the term that is responsible. With `REFINED` it asks `refine` instead, and the row
    /// must have passed `present`.
    #[inline(always)]
    unsafe fn explain_row<const REFINED: bool>(
        cursor: &Self::Cursor,
        row: usize,
        seen: Seen,
        position: usize,
    ) -> Option<Miss> {
        // SAFETY: passed on from the caller, who sets `REFINED` only for a row that has passed `present`.
        let rows = unsafe {
            if REFINED {
                Self::refine(cursor, row / WORD, bit(row), seen)
            } else {
                Self::present(cursor, row / WORD, seen)
            }
        };
        (rows & bit(row) == 0).then(|| Miss::refused_by::<Self>(position))
    }
}

/// Makes the items of rows that match.
///
/// `read` and `item` require a row that has matched under `run.seen`. For `'w`, the caller must have the right to read
/// what `describe` declares: in that row or, for the far end of a join, in any ordinary entity's row.
///
/// The caller of `item` must also have the right to write what is declared as written. It must first have called
/// `raise_summaries` on the cursor with the run's tick, and `invalidate` too if the store is versioned.
///
/// # Safety
/// An item must reach only what `describe` declares, and write only in its own row. `read` must not write.
#[allow(clippy::missing_safety_doc, reason = "the contract above is that of every method")]
pub unsafe trait Fetch: Terms {
    /// Whether `lend` requires the caller to check `is_raised` first, because items write ticks.
    const WRITES_TICKS: bool = false;
    /// Whether an item can write a value that has no ticks.
    const WRITES_UNTRACKED: bool = false;

    type Item<'w>;
    type Read<'w>;

    /// Raises the column and component summaries of each tracked component that items can write.
    #[inline(always)]
    unsafe fn raise_summaries(_: &Self::Cursor, _now: Tick) {}

    /// Invalidates the versions of the untracked values that items can write.
    #[inline(always)]
    unsafe fn invalidate(_: &Self::Cursor) {}

    /// Whether the summary of a block has reached `now`, for each tracked component that items can write.
    #[inline(always)]
    unsafe fn is_raised(_: &Self::Cursor, _word: usize, _now: Tick) -> bool {
        true
    }

    /// Calls `body` with a cursor that is valid only for `rows`. It tells the compiler that nothing else aliases those
    /// rows, and its items do not raise block summaries.
    ///
    /// The rows must all match, the caller must have the right to write them, and `is_raised` must hold for their
    /// blocks.
    #[inline(always)]
    unsafe fn lend<R>(cursor: Self::Cursor, _rows: (usize, usize), body: impl FnOnce(Self::Cursor) -> R) -> R {
        body(cursor)
    }

    unsafe fn item<'w>(cursor: &Self::Cursor, row: usize, run: Run) -> Self::Item<'w>;

    unsafe fn read<'w>(cursor: &Self::Cursor, row: usize, run: Run) -> Self::Read<'w>;
}

/// # Safety
/// `describe` must declare no write.
#[diagnostic::on_unimplemented(
    message = "this query writes, so it needs `&mut World`",
    note = "use the method whose name ends in `_mut`"
)]
pub unsafe trait ReadOnlyFetch: Fetch {}

/// Makes chunks: slices of consecutive rows that match and are *alike*. Rows are alike if they have the same optional
/// components, and their values are adjacent in memory.
///
/// `chunk` and `read_chunk` require such rows, and have the contract of `Fetch` for each of them.
///
/// # Safety
/// As for `Fetch`. In addition, `refine` must keep every row.
#[allow(clippy::missing_safety_doc, reason = "the contract above is that of every method")]
#[diagnostic::on_unimplemented(
    message = "this query has a term that cannot be given as a slice",
    note = "chunks take `Entity`, `&T`, `&mut T`, `Option` and `Has`; use `iter` for the others"
)]
pub unsafe trait ChunkFetch: Fetch {
    /// Whether all the matching rows of a table are alike.
    const UNIFORM: bool = true;

    type Chunk<'w>;
    type ReadChunk<'w>;

    /// The rows of a word that can be in one chunk with `row`.
    #[inline(always)]
    unsafe fn alike(_: &Self::Cursor, _word: usize, _row: usize) -> Word {
        Word::MAX
    }

    unsafe fn chunk<'w>(cursor: &Self::Cursor, start: usize, len: usize, run: Run) -> Self::Chunk<'w>;

    unsafe fn read_chunk<'w>(cursor: &Self::Cursor, start: usize, len: usize) -> Self::ReadChunk<'w>;
}
