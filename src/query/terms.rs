//! The protocol between a query's terms and the code that walks tables for it.
//!
//! Work is hoisted as far as it goes: a `Base` is made once for a view, a `Cursor` once for a table, a mask once for a
//! word of rows, and only an item once for a row. Bases and cursors are raw pointers into a store, good while it is
//! borrowed. All the methods are inlined, so a pointer that a query does not use is never loaded.

#![allow(unsafe_code)]

use super::miss::Why;
use super::term::{Parts, Term};
use super::trail::Trail;
use crate::base::ids::{ColumnId, ComponentId, DenseId, NO_ID, TableId};
use crate::base::tick::{Run, Seen, Tick};
use crate::base::word::{WORD, Word, bit};
use crate::store::Store;
use crate::store::{record::Record, records::Records};
use core::{any::TypeId, ptr, ptr::NonNull, slice};

/// A leaf's column in one table. The fields that its `Parts` leave out mean nothing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Column {
    pub(super) head: NonNull<u8>,
    pub(super) bits: *const Word,
    /// Leads to the ticks.
    pub(super) id: ColumnId,
}

impl Column {
    /// # Safety
    /// The column and `heads` must be the record's, which must have those parts.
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

/// Tells each leaf its record and its column.
pub trait Lookup: Copy {
    /// The lookup for a part that a matching table may lack.
    type Unsure: Lookup;

    fn unsure(self) -> Self::Unsure;

    fn table(self) -> TableId;

    /// # Safety
    /// A lookup that reads a cache must have as many ids or words left as this and the other two use, and they must be
    /// true of this store.
    unsafe fn record(self, records: &Records, key: TypeId) -> &Record;

    /// # Safety
    /// See `record`. `heads` must be the record's, and `parts` the leaf's.
    unsafe fn column(self, record: &Record, heads: *const NonNull<u8>, parts: Parts) -> Option<Column>;

    /// The lookup for what follows `Q`.
    ///
    /// # Safety
    /// See `record`.
    unsafe fn skip<Q: Terms>(self) -> Self;
}

/// Reads the ids that a cache keeps: component ids to make a base, and a table's column ids to make a cursor.
///
/// With `MATCHED`, the table is known to match, so a required column is there without a test.
#[derive(Clone, Copy)]
pub(crate) struct Cached<const MATCHED: bool = false>(pub(crate) TableId, pub(crate) *const u32);

impl<const MATCHED: bool> Lookup for Cached<MATCHED> {
    type Unsure = Cached;

    #[inline(always)]
    fn unsure(self) -> Cached {
        Cached(self.0, self.1)
    }

    #[inline(always)]
    fn table(self) -> TableId {
        self.0
    }

    #[inline(always)]
    unsafe fn record(self, records: &Records, _: TypeId) -> &Record {
        // SAFETY: the next id is a component's, from this epoch.
        unsafe { records.get(ComponentId::from_raw(*self.1)) }
    }

    #[inline(always)]
    unsafe fn column(self, record: &Record, heads: *const NonNull<u8>, parts: Parts) -> Option<Column> {
        // SAFETY: there is a next id, which is none or one of the record's columns.
        unsafe {
            let raw = *self.1;
            debug_assert!(!MATCHED || raw != NO_ID);
            (MATCHED || raw != NO_ID).then(|| Column::by_id(record, heads, ColumnId::from_raw(raw), parts))
        }
    }

    #[inline(always)]
    unsafe fn skip<Q: Terms>(self) -> Self {
        // SAFETY: there are that many ids.
        Cached(self.0, unsafe { self.1.add(Q::WIDTH) })
    }
}

/// Asks the type map and each record's index.
#[derive(Clone, Copy)]
pub(crate) struct Direct(pub(crate) TableId);

impl Lookup for Direct {
    type Unsure = Direct;

    #[inline(always)]
    fn unsure(self) -> Direct {
        self
    }

    #[inline(always)]
    fn table(self) -> TableId {
        self.0
    }

    #[inline(always)]
    unsafe fn record(self, records: &Records, key: TypeId) -> &Record {
        records.of(key)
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

/// Decides which rows match.
///
/// Every method needs its base or cursor to come from a store that is still borrowed, and a `word` to hold a row of the
/// cursor's table.
///
/// # Safety
/// `describe` visits `WIDTH` leaves, in the order in which `base` and `enter` use ids, and declares all that is read
/// and written. `WORDS` is the sum of their words.
#[allow(clippy::missing_safety_doc, reason = "the contract above is that of every method")]
pub unsafe trait Terms {
    const WIDTH: usize;
    const WORDS: usize;
    /// The size of the largest value that an item refers to.
    const WIDEST: usize = 0;
    /// Whether every row of a matching table matches.
    const DENSE: bool;
    /// Whether any tick is read or written.
    const TICKS: bool = false;
    /// Whether the table's list of entities is read.
    const ENTITIES: bool = false;
    /// How many `Up`s there are.
    const CLIMBS: usize = 0;

    type Base: Copy;
    type Cursor: Copy;

    /// `required` is false within an `Option` or an `Or`.
    fn describe(required: bool, each: &mut (impl FnMut(Term) + ?Sized));

    unsafe fn base(store: &Store, at: impl Lookup) -> Self::Base;

    /// Gives each `Up` a trail, if there are any left. They are newly renewed, and last as long as the base is used.
    #[inline(always)]
    fn attach(_: &mut Self::Base, _trails: &mut slice::Iter<'_, Trail>) {}

    /// `None` if no row of the table can ever match.
    unsafe fn enter(base: &Self::Base, at: impl Lookup) -> Option<Self::Cursor>;

    /// The rows that presence bits and block summaries allow. Bits past the table's end mean nothing.
    #[inline(always)]
    unsafe fn present(_: &Self::Cursor, _word: usize, _: Seen) -> Word {
        Word::MAX
    }

    /// Those of `rows` that ticks and joins allow. `rows` have passed `present` for the whole query, and no other row's
    /// tick is read: it may be uninitialised, or belong to a view on another thread.
    #[inline(always)]
    unsafe fn refine(_: &Self::Cursor, _word: usize, rows: Word, _: Seen) -> Word {
        rows
    }

    /// True if the summaries show that no row in the world matches.
    #[inline(always)]
    unsafe fn all_quiet(_: &Self::Base, _: Seen) -> bool {
        false
    }

    /// True if they show it for this table.
    #[inline(always)]
    unsafe fn table_quiet(_: &Self::Cursor, _: Seen) -> bool {
        false
    }

    /// Those of `rows`, which exist, that match.
    #[inline(always)]
    unsafe fn select(cursor: &Self::Cursor, word: usize, rows: Word, seen: Seen) -> Word {
        // SAFETY: passed on from the caller, and `refine` is given only rows that are present.
        unsafe { Self::refine(cursor, word, rows & Self::present(cursor, word, seen), seen) }
    }

    /// Whether a row that exists matches.
    #[inline(always)]
    unsafe fn accepts(cursor: &Self::Cursor, row: usize, seen: Seen) -> bool {
        // SAFETY: passed on from the caller.
        Self::DENSE || unsafe { Self::select(cursor, row / WORD, bit(row), seen) != 0 }
    }

    /// The part for which `enter` gives `None`, if it does. `position` is that of the first leaf.
    #[inline(always)]
    unsafe fn barrier(base: &Self::Base, at: impl Lookup, position: usize) -> Option<Why> {
        // SAFETY: passed on from the caller.
        unsafe { Self::enter(base, at) }.is_none().then(|| Why::refused_by::<Self>(position))
    }

    /// The part for which `present` turns a row away, or with `REFINED` the part for which `refine` does.
    #[inline(always)]
    unsafe fn objector<const REFINED: bool>(
        cursor: &Self::Cursor,
        row: usize,
        seen: Seen,
        position: usize,
    ) -> Option<Why> {
        // SAFETY: passed on from the caller, who asks with `REFINED` only of a row that is present.
        let rows = unsafe {
            if REFINED {
                Self::refine(cursor, row / WORD, bit(row), seen)
            } else {
                Self::present(cursor, row / WORD, seen)
            }
        };
        (rows & bit(row) == 0).then(|| Why::refused_by::<Self>(position))
    }
}

/// Makes the items of rows that match.
///
/// For `'w`, the caller of `read` may read what `describe` declares: in that row, or in any ordinary one where the
/// source is another. The row has matched under what the run has seen. The caller of `item` may also write what is
/// declared written, and has called `touch` on the cursor with the run's tick, and `invalidate` if the store is
/// versioned.
///
/// # Safety
/// An item reaches nothing but what is declared, and writes only in its own row. `read` writes nothing.
#[allow(clippy::missing_safety_doc, reason = "the contract above is that of every method")]
pub unsafe trait Fetch: Terms {
    /// Whether `lend` needs `is_raised`.
    const MARKS: bool = false;
    /// Whether an item can write a value that has no ticks.
    const UNTRACKED: bool = false;

    type Item<'w>;
    type Read<'w>;

    /// Raises the summaries of the columns and components that items can write.
    #[inline(always)]
    unsafe fn touch(_: &Self::Cursor, _now: Tick) {}

    /// Invalidates the versions of the untracked values that items can write.
    #[inline(always)]
    unsafe fn invalidate(_: &Self::Cursor) {}

    /// Whether `touch` and writes have raised the summary of a block, for all that items can write.
    #[inline(always)]
    unsafe fn is_raised(_: &Self::Cursor, _word: usize, _now: Tick) -> bool {
        true
    }

    /// Calls `body` with a cursor for `rows` alone, which all match, and which the caller may write. The compiler is told
    /// that nothing else reaches them, and that their blocks need no raising, which the caller has checked.
    #[inline(always)]
    unsafe fn lend<R>(cursor: Self::Cursor, _rows: (usize, usize), body: impl FnOnce(Self::Cursor) -> R) -> R {
        body(cursor)
    }

    unsafe fn item<'w>(cursor: &Self::Cursor, row: usize, run: Run) -> Self::Item<'w>;

    unsafe fn read<'w>(cursor: &Self::Cursor, row: usize, run: Run) -> Self::Read<'w>;
}

/// # Safety
/// Nothing is declared written.
#[diagnostic::on_unimplemented(
    message = "this query writes, so it needs `&mut World`",
    note = "use the method whose name ends in `_mut`"
)]
pub unsafe trait ReadOnlyFetch: Fetch {}

/// Makes slices of consecutive rows that match, and are alike. The contract is that of `Fetch`, for each of the rows.
///
/// # Safety
/// As for `Fetch`, and `refine` keeps every row.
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

    /// The rows of a word that have the same optional parts as `row`.
    #[inline(always)]
    unsafe fn alike(_: &Self::Cursor, _word: usize, _row: usize) -> Word {
        Word::MAX
    }

    unsafe fn chunk<'w>(cursor: &Self::Cursor, start: usize, len: usize, run: Run) -> Self::Chunk<'w>;

    unsafe fn read_chunk<'w>(cursor: &Self::Cursor, start: usize, len: usize) -> Self::ReadChunk<'w>;
}
