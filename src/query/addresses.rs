//! What a view's lookups read: a cache's column ids resolved to addresses, in an array that is indexed by table.
//!
//! The ids stay the truth. This is a memo of them for the tables in the flat part of the cache's index, and is repaired
//! from the store's list of relocated tables when a view is made. `Query::iter` and `iter_mut` never build it.

#![allow(unsafe_code)]

use super::cache::{Cache, HEADER};
use super::matcher::Route;
use super::miss::Why;
use super::term::{Need, Parts, Term};
use super::terms::{Column, Lookup, Terms};
use crate::base::ids::{ColumnId, DenseId, NO_ID, Row, TableId};
use crate::base::word::{WORD, Word, bit};
use crate::column::columns::Head;
use crate::store::{Store, record::Record, records::Records};
use alloc::vec::Vec;
use core::{any::TypeId, num::NonZero, ptr::NonNull};

/// One of a leaf's words: the column's first cell, then its presence bits and its id plus one, as its `Parts` say. They
/// are `None` where the table lacks the column.
pub(super) type Address = Option<Head>;

#[derive(Default)]
pub(super) struct Addresses {
    /// `Form::stride` words for each table.
    words: Vec<Address>,
    /// For each table that does not match, why not.
    whys: Vec<Why>,
    /// Memory for the column ids of such a table.
    columns: Vec<u32>,
    /// What `Tables::relocations` said when they were true, or 0 if they never were.
    true_at: u64,
}

/// How a query's words for one table are laid out.
#[derive(Clone, Copy)]
pub(super) struct Form {
    /// The word that is `None` exactly if the table does not match: the first required leaf's, or one of its own.
    gate: usize,
    stride: usize,
}

impl Form {
    /// This folds to a constant.
    #[inline(always)]
    pub(super) fn of<Q: Terms>() -> Form {
        let mut gate = Q::WORDS;
        each_required::<Q>(|_, offset, _| gate = gate.min(offset));
        Form { gate, stride: Q::WORDS.max(gate + 1) }
    }
}

/// Visits each leaf that a row must hold, with its position among the leaves and that of its first word.
#[inline(always)]
fn each_required<Q: Terms>(mut each: impl FnMut(usize, usize, Parts)) {
    let (mut position, mut offset) = (0, 0);
    Q::describe(true, &mut |term: Term| {
        if term.need == Need::Present {
            each(position, offset, term.parts);
        }
        (position, offset) = (position + 1, offset + term.parts.words());
    });
}

/// A view's copy of where the memo is, so that it is one load away.
#[derive(Clone, Copy)]
pub(super) struct Memo<'a> {
    words: *const Address,
    whys: &'a [Why],
}

impl Memo<'_> {
    /// The words of a table that matches, or why it does not. `None` if the memo does not reach the table.
    ///
    /// # Safety
    /// The memo must be that of a resolved cache of `Q`.
    #[inline(always)]
    pub(super) unsafe fn of<Q: Terms>(self, table: TableId) -> Option<Result<Resolved<true>, Why>> {
        let (why, Form { gate, stride }) = (self.whys.get(table.index())?, Form::of::<Q>());
        // SAFETY: each table that has a reason has `stride` words.
        let (words, matches) = unsafe {
            let words = self.words.add(table.index() * stride);
            (words, (*words.add(gate)).is_some())
        };
        Some(if matches { Ok(Resolved(table, words)) } else { Err(*why) })
    }
}

/// Reads a table's words, to make a cursor. With `MATCHED`, a required column is there without a test.
#[derive(Clone, Copy)]
pub(super) struct Resolved<const MATCHED: bool = false>(TableId, *const Address);

impl Resolved<true> {
    /// The first required maybe component that a row of this table lacks.
    ///
    /// # Safety
    /// The words must be `Q`'s, and the row must exist.
    #[inline(always)]
    pub(super) unsafe fn lacking<Q: Terms>(self, row: Row) -> Option<Why> {
        let mut why = None;
        each_required::<Q>(|position, offset, parts| {
            // SAFETY: a required leaf has a column, whose bits cover each row.
            let word = || unsafe {
                (*self.1.add(offset + 1)).unwrap_unchecked().0.cast::<Word>().add(row.index() / WORD).read()
            };
            if parts.bits && why.is_none() && word() & bit(row.index()) == 0 {
                why = Some(Why::lacks(position));
            }
        });
        why
    }
}

impl<const MATCHED: bool> Lookup for Resolved<MATCHED> {
    type Unsure = Resolved;

    #[inline(always)]
    fn unsure(self) -> Resolved {
        Resolved(self.0, self.1)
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
    unsafe fn column(self, record: &Record, _: *const NonNull<u8>, parts: Parts) -> Option<Column> {
        // SAFETY: the next words are a leaf's with these parts. All are set if the first is, as a required leaf's is.
        unsafe {
            let word = |offset: usize| (*self.1.add(offset)).unwrap_unchecked().0;
            let head = if MATCHED { word(0) } else { (*self.1)?.0 };
            let bits = if parts.bits { word(1).cast().as_ptr() } else { core::ptr::null_mut() };
            let id = if parts.ticks { word(parts.words() - 1).addr().get() - 1 } else { 0 };
            let column = Column { head, bits, id: ColumnId::from_raw(id as u32) };
            let by_id = || Column::by_id(record, record.values.heads().as_ptr(), record.column_in(self.0), parts);
            debug_assert!(column == Column { id: if parts.ticks { by_id().id } else { column.id }, ..by_id() });
            Some(column)
        }
    }

    #[inline(always)]
    unsafe fn skip<Q: Terms>(self) -> Self {
        // SAFETY: there are that many words.
        Resolved(self.0, unsafe { self.1.add(Q::WORDS) })
    }
}

impl Cache {
    /// Whether the cache is current, and its addresses are true.
    #[inline(always)]
    pub(super) fn is_resolved(&self, store: &Store) -> bool {
        self.epoch == store.epoch() && self.addresses.true_at == store.tables().relocations()
    }

    #[inline(always)]
    pub(super) fn memo(&self) -> Memo<'_> {
        Memo { words: self.addresses.words.as_ptr(), whys: &self.addresses.whys }
    }

    /// Brings the addresses up to date.
    ///
    /// # Safety
    /// The cache must be current, and the form that of its query.
    pub(super) unsafe fn resolve(&mut self, store: &Store, form: Form) {
        let (tables, mut memo) = (store.tables(), core::mem::take(&mut self.addresses));
        // Ids that differ from row to row are checked on the slow path, so no table may take the fast one.
        let reach = if self.matcher.route == Route::Tables { self.entry_of.flat().len() } else { 0 };
        let (known, then) = (memo.whys.len().min(reach), memo.true_at);
        memo.words.resize(reach * form.stride, None);
        memo.whys.resize(reach, Why::ASK_ROW);
        let mut renew = |table: TableId| {
            let words = &mut memo.words[table.index() * form.stride..][..form.stride];
            match self.entry_of.get(table) {
                Some(slot) => self.write_words(store, &self.slots[slot.index() + HEADER..], words),
                None => {
                    memo.columns.clear();
                    memo.columns.extend(self.matcher.columns(store, table));
                    // SAFETY: a current cache has its terms resolved.
                    let why = unsafe { self.matcher.why_not(store, table, &memo.columns) };
                    (words[form.gate], memo.whys[table.index()]) = (None, why);
                }
            }
        };
        match tables.relocated_since(then) {
            Some(recent) => recent.filter(|table| table.index() < known).for_each(&mut renew),
            None => tables.ids().take(known).filter(|&table| tables.relocated_at(table) > then).for_each(&mut renew),
        }
        (known..reach).map(TableId::new).for_each(renew);
        self.addresses = Addresses { true_at: tables.relocations(), ..memo };
    }

    /// Resolves the column ids of a matching table.
    fn write_words(&self, store: &Store, columns: &[u32], mut words: &mut [Address]) {
        for ((term, record), &column) in self.matcher.leaves(store).zip(columns) {
            let own = words.split_off_mut(..term.parts.words()).expect("the form has each leaf's words");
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
        // What is left is the gate, if no leaf is.
        words.fill(Some(Head(NonNull::dangling())));
    }
}
