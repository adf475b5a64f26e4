//! The *memo* that makes `View::get` fast: the cache's column ids resolved to addresses, in an array indexed by table.
//!
//! The cache's ids remain the source of truth. The memo covers only the tables in the flat part of the cache's index. A
//! column's address changes when its table is relocated, so making a view first repairs the memo from the store's list
//! of relocated tables. `Query::iter` and `iter_mut` look nothing up, and never build it.

#![allow(unsafe_code)]

use super::cache::{Cache, HEADER};
use super::matcher::Strategy;
use super::miss::Miss;
use super::term::{Need, Parts, Term};
use super::terms::{Column, Lookup, Terms};
use crate::base::ids::{ColumnId, DenseId, NO_ID, Row, TableId};
use crate::base::word::{WORD, Word, bit};
use crate::column::columns::Head;
use crate::store::{Store, record::Record, records::Records};
use alloc::vec::Vec;
use core::{any::TypeId, num::NonZero, ptr::NonNull};

/// One element of the memo. For each table, a leaf has the address of its column's first cell; then that of its
/// presence bits, and its column id plus one, if its `Parts` ask for bits and ticks. All are `None` if the table lacks
/// the column.
pub(super) type Address = Option<Head>;

#[derive(Default)]
pub(super) struct Addresses {
    /// `MemoLayout::stride` addresses for each table.
    addresses: Vec<Address>,
    /// Why each table does not match. Meaningless for a table that does.
    misses: Vec<Miss>,
    /// A buffer for the column ids of a table that does not match.
    columns: Vec<u32>,
    /// The value of `Tables::relocations` when the memo was last brought up to date, or 0 if it never was.
    resolved_at: u64,
}

/// How a query's addresses for one table are laid out.
#[derive(Clone, Copy)]
pub(super) struct MemoLayout {
    /// The position of the address that is `None` if and only if the table does not match. It is that of the first
    /// required leaf or, if no leaf is required, an extra one at the end.
    match_at: usize,
    stride: usize,
}

impl MemoLayout {
    /// The optimiser reduces this to a constant.
    #[inline(always)]
    pub(super) fn of<Q: Terms>() -> MemoLayout {
        let mut match_at = Q::ADDRESSES;
        each_required::<Q>(|_, offset, _| match_at = match_at.min(offset));
        MemoLayout { match_at, stride: Q::ADDRESSES.max(match_at + 1) }
    }
}

/// Calls `each` for every required leaf, with its position among the leaves, the position of its first address, and its
/// parts.
#[inline(always)]
fn each_required<Q: Terms>(mut each: impl FnMut(usize, usize, Parts)) {
    let (mut position, mut offset) = (0, 0);
    Q::describe(true, &mut |term: Term| {
        if term.need == Need::Present {
            each(position, offset, term.parts);
        }
        (position, offset) = (position + 1, offset + term.parts.addresses());
    });
}

/// A view's own pointers to the memo, which save each lookup a load through the cache.
#[derive(Clone, Copy)]
pub(super) struct Memo<'a> {
    addresses: *const Address,
    misses: &'a [Miss],
}

impl Memo<'_> {
    /// The addresses of a table that matches, or the reason why it does not. `None` if the memo does not cover the
    /// table.
    ///
    /// # Safety
    /// The memo must come from a resolved cache of `Q`.
    #[inline(always)]
    pub(super) unsafe fn of<Q: Terms>(self, table: TableId) -> Option<Result<MemoLookup<true>, Miss>> {
        let (why, MemoLayout { match_at, stride }) = (self.misses.get(table.index())?, MemoLayout::of::<Q>());
        // SAFETY: `Cache::resolve` keeps `stride` addresses for each element of `misses`.
        let (addresses, matches) = unsafe {
            let addresses = self.addresses.add(table.index() * stride);
            (addresses, (*addresses.add(match_at)).is_some())
        };
        Some(if matches { Ok(MemoLookup(table, addresses)) } else { Err(*why) })
    }
}

/// Reads one table's addresses to make a cursor. With `MATCHED`, a required column is assumed to exist without a test.
#[derive(Clone, Copy)]
pub(super) struct MemoLookup<const MATCHED: bool = false>(TableId, *const Address);

impl MemoLookup<true> {
    /// The first required maybe component that a row of this table lacks.
    ///
    /// # Safety
    /// The addresses must be `Q`'s, and the row must exist.
    #[inline(always)]
    pub(super) unsafe fn lacking<Q: Terms>(self, row: Row) -> Option<Miss> {
        let mut why = None;
        each_required::<Q>(|position, offset, parts| {
            // SAFETY: in a matching table a required leaf has a column, whose presence bits cover every row.
            let word = || unsafe {
                (*self.1.add(offset + 1)).unwrap_unchecked().0.cast::<Word>().add(row.index() / WORD).read()
            };
            if parts.bits && why.is_none() && word() & bit(row.index()) == 0 {
                why = Some(Miss::lacks(position));
            }
        });
        why
    }
}

impl<const MATCHED: bool> Lookup for MemoLookup<MATCHED> {
    type Checked = MemoLookup;

    #[inline(always)]
    fn checked(self) -> MemoLookup {
        MemoLookup(self.0, self.1)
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
    unsafe fn column(self, record: &Record, _: *const NonNull<u8>, parts: Parts) -> Option<Column> {
        // SAFETY: the caller guarantees that the next addresses are those of a leaf with these parts. `write_addresses`
        // sets all of them or none, and sets them for a required leaf.
        unsafe {
            let address = |offset: usize| (*self.1.add(offset)).unwrap_unchecked().0;
            let head = if MATCHED { address(0) } else { (*self.1)?.0 };
            let bits = if parts.bits { address(1).cast().as_ptr() } else { core::ptr::null_mut() };
            let id = if parts.ticks { address(parts.addresses() - 1).addr().get() - 1 } else { 0 };
            let column = Column { head, bits, id: ColumnId::from_raw(id as u32) };
            let by_id = || Column::by_id(record, record.values.heads().as_ptr(), record.column_in(self.0), parts);
            debug_assert!(column == Column { id: if parts.ticks { by_id().id } else { column.id }, ..by_id() });
            Some(column)
        }
    }

    #[inline(always)]
    unsafe fn skip<Q: Terms>(self) -> Self {
        // SAFETY: the caller guarantees addresses for each leaf of `Q`.
        MemoLookup(self.0, unsafe { self.1.add(Q::ADDRESSES) })
    }
}

impl Cache {
    /// Whether the cache is current, and its memo is up to date too.
    #[inline(always)]
    pub(super) fn is_resolved(&self, store: &Store) -> bool {
        self.epoch == store.epoch() && self.memo.resolved_at == store.tables().relocations()
    }

    #[inline(always)]
    pub(super) fn memo(&self) -> Memo<'_> {
        Memo { addresses: self.memo.addresses.as_ptr(), misses: &self.memo.misses }
    }

    /// Brings the memo up to date.
    ///
    /// # Safety
    /// The cache must be current, and `layout` must be that of its query.
    pub(super) unsafe fn resolve(&mut self, store: &Store, layout: MemoLayout) {
        let (tables, mut memo) = (store.tables(), core::mem::take(&mut self.memo));
        // Id filters that differ from row to row are tested only on the slow path. With those, the memo covers no
        // table.
        let reach = if self.matcher.strategy == Strategy::Tables { self.entry_of.flat().len() } else { 0 };
        let (known, then) = (memo.misses.len().min(reach), memo.resolved_at);
        memo.addresses.resize(reach * layout.stride, None);
        memo.misses.resize(reach, Miss::PER_ROW);
        let mut refresh = |table: TableId| {
            let addresses = &mut memo.addresses[table.index() * layout.stride..][..layout.stride];
            match self.entry_of.get(table) {
                Some(entry) => self.write_addresses(store, &self.table_entries[entry.index() + HEADER..], addresses),
                None => {
                    memo.columns.clear();
                    memo.columns.extend(self.matcher.columns(store, table));
                    // SAFETY: a current cache has its terms resolved.
                    let why = unsafe { self.matcher.memo_miss(store, table, &memo.columns) };
                    (addresses[layout.match_at], memo.misses[table.index()]) = (None, why);
                }
            }
        };
        match tables.relocated_since(then) {
            Some(recent) => recent.filter(|table| table.index() < known).for_each(&mut refresh),
            None => tables.ids().take(known).filter(|&table| tables.relocated_at(table) > then).for_each(&mut refresh),
        }
        (known..reach).map(TableId::new).for_each(refresh);
        self.memo = Addresses { resolved_at: tables.relocations(), ..memo };
    }

    /// Turns the column ids of a matching table into addresses.
    fn write_addresses(&self, store: &Store, columns: &[u32], mut addresses: &mut [Address]) {
        for ((term, record), &column) in self.matcher.leaves(store).zip(columns) {
            let own = addresses.split_off_mut(..term.parts.addresses()).expect("the layout has each leaf's addresses");
            own.fill(None);
            if column != NO_ID {
                let column = column as usize;
                own[0] = Some(Head(record.values.heads()[column]));
                if term.parts.bits {
                    own[1] = NonNull::new(record.presence[column].as_ptr().cast_mut().cast()).map(Head);
                }
                if term.parts.ticks {
                    own[own.len() - 1] = NonZero::new(column + 1).map(NonNull::without_provenance).map(Head);
                }
            }
        }
        // If no leaf is required, one address is left: the extra one that says that the table matches.
        addresses.fill(Some(Head(NonNull::dangling())));
    }
}
