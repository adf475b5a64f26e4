//! The leaves of a query: terms that name one component.
//!
//! One type, `Leaf<K, HOW>`, serves `&T`, `&mut T`, `Ref`, `With`, `Added`, `Changed` and the relation terms. Every
//! branch on `K` and `HOW` is on a constant, so each leaf compiles to only what it needs.

#![allow(unsafe_code)]

use super::term::{Need, Parts, Source, Subject, Term, Usage};
use super::terms::{ChunkFetch, Column, Fetch, Lookup, ReadOnlyFetch, Terms};
use crate::base::history::History;
use crate::base::ids::{ColumnId, DenseId, Handle, TableId};
use crate::base::refusal::{Refusal, Wording};
use crate::base::tick::{Run, Seen, Summary, Tick};
use crate::base::word::{WORD, Word, bit, pop, retain};
use crate::column::ticks::{Summaries, Ticks};
use crate::component::descriptor::is_pooled;
use crate::component::mode::{Mutable, Tracked, Write, WriteMode, is_tracked};
use crate::component::tracked::{Ref, Stamp};
use crate::component::traits::Component;
use crate::store::Store;
use crate::store::record::Record;
use core::any::{TypeId, type_name};
use core::{marker::PhantomData, ptr, ptr::NonNull, slice};

/// A type that identifies a component record: a component, or one side of a relation.
///
/// # Safety
/// The record that is registered under `TYPE` must be maybe if and only if `MAYBE`, must be pooled if and only if
/// `POOLED`, and must have ticks if `TRACKED`.
pub unsafe trait NamesRecord: 'static {
    const TYPE: TypeId;
    const MAYBE: bool;
    const TRACKED: bool = false;
    const POOLED: bool = false;
    const SIZE: usize = 0;

    /// What items need besides their column.
    type Extra: Copy;

    /// # Safety
    /// `record` must be the one that is registered under `TYPE`, or must have no columns.
    unsafe fn extra(store: &Store, record: &Record) -> Self::Extra;
}

// SAFETY: a component's record is made by `Descriptor::of`, from the same constants.
unsafe impl<T: Component> NamesRecord for T {
    const TYPE: TypeId = TypeId::of::<T>();
    const MAYBE: bool = T::MAYBE;
    const TRACKED: bool = is_tracked::<T>();
    const POOLED: bool = is_pooled::<T>();
    const SIZE: usize = size_of::<T>();

    type Extra = ();

    #[inline(always)]
    unsafe fn extra(_: &Store, _: &Record) {}
}

/// What a leaf does with its component.
pub(crate) mod how {
    /// Only tests whether the row has the component.
    pub const HOLDS: u8 = 0;
    pub const READS: u8 = 1;
    pub const WRITES: u8 = 2;
    /// Reads the value and its ticks.
    pub const READS_TICKS: u8 = 3;
    pub const ADDED: u8 = 4;
    pub const CHANGED: u8 = 5;
    /// Reads a list of links, which no view can change.
    pub const READS_LINKS: u8 = 6;
}

/// Matches the rows that hold `K`.
pub struct Leaf<K, const HOW: u8>(PhantomData<K>);

#[derive(Clone, Copy)]
pub struct LeafBase<X> {
    record: *const Record,
    heads: *const NonNull<u8>,
    extra: X,
}

/// A leaf's pointers into one table. Those that the leaf does not use are null.
#[derive(Clone, Copy)]
pub struct LeafCursor<X> {
    /// The column, which holds handles into `pool` if the component is pooled.
    values: NonNull<u8>,
    pool: *mut u8,
    bits: *const Word,
    added: *const Tick,
    changed: *mut Tick,
    /// The block summaries and the column's summary: of the added ticks for `ADDED`, and otherwise of the changed
    /// ticks.
    blocks: *const Summary,
    column: *const Summaries,
    /// Set only for a leaf that writes or uses ticks.
    record: *const Record,
    /// The column's id for `ADDED`, and the table's for a leaf that writes without ticks.
    id: u32,
    /// Whether the block summaries are raised already, so that a write need not raise them.
    raised: bool,
    pub(super) extra: X,
}

impl<X> LeafCursor<X> {
    /// # Safety
    /// `V` must be the column's element type, and the row must exist.
    #[inline(always)]
    pub(super) unsafe fn cell<V>(&self, row: usize) -> NonNull<V> {
        // SAFETY: the caller keeps the offset inside the column.
        unsafe { self.values.cast::<V>().add(row) }
    }

    /// # Safety
    /// `T` must be the leaf's component, and the row must hold a value.
    #[inline(always)]
    unsafe fn value<T: Component>(&self, row: usize) -> NonNull<T> {
        // SAFETY: a row of a pooled column that holds a value has a handle into the pool.
        unsafe {
            match is_pooled::<T>() {
                true => NonNull::new_unchecked(self.pool.cast::<T>().add(self.cell::<Handle>(row).read().index())),
                false => self.cell(row),
            }
        }
    }
}

impl<K: NamesRecord, const HOW: u8> Leaf<K, HOW> {
    const FILTERS: bool = HOW == how::ADDED || HOW == how::CHANGED;
    const PARTS: Parts = Parts { bits: K::MAYBE, ticks: Self::TICKS };

    /// The ticks whose summaries this leaf reads or raises, if the record has ticks.
    #[inline(always)]
    fn summary_ticks(record: &Record) -> Option<&Ticks> {
        record.ticks.as_deref().map(|ticks| if HOW == how::ADDED { &ticks.added } else { &ticks.changed })
    }

    /// # Safety
    /// The leaf must use ticks, and the cursor's store must be borrowed for `'w`.
    #[inline(always)]
    unsafe fn history<'w>(cursor: &LeafCursor<K::Extra>) -> Option<&'w History> {
        // SAFETY: passed on from the caller, and a history is replaced only under `&mut`.
        unsafe {
            match HOW {
                how::ADDED => (*cursor.record).ticks.as_ref()?.history(ColumnId::from_raw(cursor.id)),
                _ => (*cursor.column).history.as_deref(),
            }
        }
    }
}

// SAFETY: `describe` visits one leaf, and declares a read or a write whenever the leaf uses values or ticks.
unsafe impl<K: NamesRecord, const HOW: u8> Terms for Leaf<K, HOW> {
    const LEAVES: usize = 1;
    const ADDRESSES: usize = Self::PARTS.addresses();
    const MAX_SIZE: usize = if HOW == how::HOLDS { 0 } else { K::SIZE };
    const DENSE: bool = !K::MAYBE && !Self::FILTERS;
    const TICKS: bool = K::TRACKED && (Self::FILTERS || HOW == how::WRITES || HOW == how::READS_TICKS);

    type Base = LeafBase<K::Extra>;
    type Cursor = LeafCursor<K::Extra>;

    #[inline(always)]
    fn describe(required: bool, each: &mut (impl FnMut(Term) + ?Sized)) {
        let usage = match HOW {
            how::HOLDS | how::READS_LINKS => Usage::Nothing,
            how::WRITES => Usage::Writes,
            _ => Usage::Reads,
        };
        let need = if required { Need::Present } else { Need::Either };
        let wording = match HOW {
            how::ADDED => Wording::Added,
            how::CHANGED => Wording::Changed,
            _ => Wording::Bare,
        };
        let (subject, name, refusal) = (Subject::Type(K::TYPE), type_name::<K>(), Refusal::of::<K>(wording));
        each(Term { subject, source: Source::Own, need, usage, parts: Self::PARTS, name, refusal });
    }

    #[inline(always)]
    unsafe fn base(store: &Store, at: impl Lookup) -> Self::Base {
        // SAFETY: the lookup gives the record of `K::TYPE`, or the empty record if that type is not registered.
        unsafe {
            let record = at.record(store.records(), K::TYPE);
            LeafBase { record, heads: record.values.heads().as_ptr(), extra: K::extra(store, record) }
        }
    }

    #[inline(always)]
    unsafe fn enter(base: &Self::Base, at: impl Lookup) -> Option<Self::Cursor> {
        // SAFETY: the lookup gives one of the record's columns. A record that has a column is `K`'s own, so by the
        // contract of `NamesRecord` it has the bits, pool and ticks that `K` declares.
        unsafe {
            let record = &*base.record;
            let Column { head, bits, id: column } = at.column(record, base.heads, Self::PARTS)?;
            let mut cursor = LeafCursor {
                values: head,
                pool: if K::POOLED { record.pool.as_ref().unwrap_unchecked().head().as_ptr() } else { ptr::null_mut() },
                bits,
                added: ptr::null(),
                changed: ptr::null_mut(),
                blocks: ptr::null(),
                column: ptr::null(),
                record: if HOW == how::WRITES || Self::TICKS { record } else { ptr::null() },
                id: match HOW {
                    how::ADDED => column.raw(),
                    how::WRITES if !Self::TICKS => at.table().raw(),
                    _ => 0,
                },
                raised: false,
                extra: base.extra,
            };
            if Self::TICKS {
                let tracking = record.ticks.as_deref().unwrap_unchecked();
                cursor.added = tracking.added.rows.head(column).cast().as_ptr();
                cursor.changed = tracking.changed.rows.head(column).cast().as_ptr();
                let ticks = Self::summary_ticks(record).unwrap_unchecked();
                let summaries = ticks.columns.get_unchecked(column.index());
                (cursor.blocks, cursor.column) = (summaries.blocks().as_ptr(), summaries);
            }
            Some(cursor)
        }
    }

    #[inline(always)]
    unsafe fn present(cursor: &Self::Cursor, word: usize, seen: Seen) -> Word {
        // SAFETY: a tick filter's component is tracked, so its column has a block summary for each word. A maybe
        // component's column has presence bits for each word.
        unsafe {
            match Self::FILTERS && (*cursor.blocks.add(word)).get() <= seen.until {
                true => 0,
                false if K::MAYBE => *cursor.bits.add(word),
                false => Word::MAX,
            }
        }
    }

    #[inline(always)]
    unsafe fn refine(cursor: &Self::Cursor, word: usize, rows: Word, seen: Seen) -> Word {
        let ticks = if HOW == how::ADDED { cursor.added } else { cursor.changed };
        // SAFETY: a tick filter's component is tracked, and the caller passes only rows that hold values, so they have
        // ticks.
        let is_new = |position: usize| seen.is_new(unsafe { *ticks.add(word * WORD).add(position) });
        if !Self::FILTERS {
            return rows;
        }
        let mut new = retain(rows, is_new);
        // SAFETY: only a tick filter gets here, and it uses ticks.
        if let Some(history) = unsafe { Self::history(cursor) } {
            core::hint::cold_path();
            // Written out, because a function call here would force the caller's loop to spill its vector registers.
            let mut rest = if seen.rewinds() { 0 } else { rows & !new };
            while rest != 0 {
                let position = pop(&mut rest);
                new |= Word::from(history.rewound(word * WORD + position) > seen.until) << position;
            }
        }
        new
    }

    #[inline(always)]
    unsafe fn all_unchanged(base: &Self::Base, seen: Seen) -> bool {
        // SAFETY: the store is still borrowed.
        Self::FILTERS && Self::summary_ticks(unsafe { &*base.record }).is_none_or(|ticks| ticks.all.get() <= seen.until)
    }

    #[inline(always)]
    unsafe fn table_unchanged(cursor: &Self::Cursor, seen: Seen) -> bool {
        // SAFETY: a tick filter's component is tracked, so `enter` has found its summaries.
        Self::FILTERS && unsafe { (*cursor.column).column.get() <= seen.until }
    }
}

/// Implements `Fetch` for a term that only reads, so that its `Item` and its `Read` are the same.
macro_rules! read_only {
    ([$($generics:tt)*] $term:ty: $item:ty, |$cursor:ident, $row:ident, $run:pat_param| $make:expr) => {
        // SAFETY: the item only reads, in its own row.
        unsafe impl<$($generics)*> Fetch for $term {
            type Item<'w> = $item;
            type Read<'w> = $item;

            #[inline(always)]
            unsafe fn item<'w>(cursor: &Self::Cursor, row: usize, run: Run) -> Self::Item<'w> {
                // SAFETY: the caller's right to write includes the right to read.
                unsafe { Self::read(cursor, row, run) }
            }

            #[inline(always)]
            unsafe fn read<'w>($cursor: &Self::Cursor, $row: usize, $run: Run) -> Self::Read<'w> {
                // SAFETY: the row matches, so it holds a value of the column's type, and the caller may read it.
                unsafe { $make }
            }
        }

        // SAFETY: as above.
        unsafe impl<$($generics)*> ReadOnlyFetch for $term {}
    };
}
pub(super) use read_only;

read_only!([T: Component] Leaf<T, { how::READS }>: &'w T, |cursor, row, _| cursor.value(row).as_ref());
read_only!([T: Tracked] Leaf<T, { how::READS_TICKS }>: Ref<'w, T>, |cursor, row, Run { seen, .. }| {
    let is_rewound = History::is_rewound_since(Self::history(cursor), row, seen);
    let is_new = |ticks: *const Tick| seen.is_new(*ticks.add(row)) | is_rewound;
    Ref::new(cursor.value(row).as_ref(), is_new(cursor.added), is_new(cursor.changed))
});

// SAFETY: an item reaches only its own row's value and ticks, and its block's summary, which is shared but atomic.
unsafe impl<T: Mutable> Fetch for Leaf<T, { how::WRITES }> {
    const WRITES_TICKS: bool = Self::TICKS;
    const WRITES_UNTRACKED: bool = !Self::TICKS;

    type Item<'w> = Write<'w, T>;
    type Read<'w> = &'w T;

    #[inline(always)]
    unsafe fn raise_summaries(cursor: &Self::Cursor, now: Tick) {
        if Self::TICKS {
            // SAFETY: the component is tracked, so `enter` has found its summaries.
            unsafe { [&(*cursor.column).column, &Self::summary_ticks(&*cursor.record).unwrap_unchecked().all] }
                .iter()
                .for_each(|summary| summary.raise(now));
        }
    }

    #[inline(always)]
    unsafe fn invalidate(cursor: &Self::Cursor) {
        if Self::WRITES_UNTRACKED {
            // SAFETY: the store is still borrowed.
            unsafe { &*cursor.record }.invalidate_in(TableId::from_raw(cursor.id));
        }
    }

    #[inline(always)]
    unsafe fn is_raised(cursor: &Self::Cursor, word: usize, now: Tick) -> bool {
        // SAFETY: a tracked component has a block for each word.
        !Self::TICKS || unsafe { (*cursor.blocks.add(word)).get() >= now }
    }

    #[inline(always)]
    unsafe fn lend<R>(cursor: Self::Cursor, (start, end): (usize, usize), body: impl FnOnce(Self::Cursor) -> R) -> R {
        if T::POOLED {
            return body(cursor);
        }
        // SAFETY: each of the rows holds a `T`, and a tick if `T` is tracked, and the caller may write them.
        // Subtracting `start` moves each new pointer back to the head of its column, and `body` uses the pointers only
        // for these rows.
        unsafe {
            let values = slice::from_raw_parts_mut(cursor.cell::<T>(start).as_ptr(), end - start);
            let ticks =
                if Self::TICKS { slice::from_raw_parts_mut(cursor.changed.add(start), end - start) } else { &mut [] };
            T::Mode::unaliased(
                values,
                ticks,
                #[inline(always)]
                move |values, ticks| {
                    let changed = if Self::TICKS { ticks.as_ptr().sub(start) } else { ptr::null_mut() };
                    body(LeafCursor { values: values.sub(start).cast(), changed, raised: true, ..cursor })
                },
            )
        }
    }

    #[inline(always)]
    unsafe fn item<'w>(cursor: &Self::Cursor, row: usize, run: Run) -> Self::Item<'w> {
        // SAFETY: the row holds a `T`, which the caller may write. Only a tracked mode calls the closure, and then the
        // row has ticks and a block summary.
        unsafe {
            T::Mode::write(cursor.value(row).as_mut(), || {
                let block = (!cursor.raised).then(|| &*cursor.blocks.add(row / WORD));
                Stamp::new((cursor.added, cursor.changed), &*cursor.column, row, block, run)
            })
        }
    }

    #[inline(always)]
    unsafe fn read<'w>(cursor: &Self::Cursor, row: usize, _: Run) -> Self::Read<'w> {
        // SAFETY: the row holds a `T`, which the caller may read.
        unsafe { cursor.value(row).as_ref() }
    }
}

// SAFETY: a chunk reaches only what its rows' items would. Pooled values are not adjacent, so `alike` gives each of
// their rows a chunk of its own.
unsafe impl<T: Component> ChunkFetch for Leaf<T, { how::READS }> {
    const UNIFORM: bool = !T::POOLED;

    type Chunk<'w> = &'w [T];
    type ReadChunk<'w> = &'w [T];

    #[inline(always)]
    unsafe fn alike(_: &Self::Cursor, word: usize, row: usize) -> Word {
        if T::POOLED { bit(row) * Word::from(word == row / WORD) } else { Word::MAX }
    }

    #[inline(always)]
    unsafe fn chunk<'w>(cursor: &Self::Cursor, start: usize, len: usize, _: Run) -> Self::Chunk<'w> {
        // SAFETY: the caller's right to write includes the right to read.
        unsafe { Self::read_chunk(cursor, start, len) }
    }

    #[inline(always)]
    unsafe fn read_chunk<'w>(cursor: &Self::Cursor, start: usize, len: usize) -> Self::ReadChunk<'w> {
        debug_assert!(!T::POOLED || len == 1);
        // SAFETY: the rows all match and are alike, so they hold adjacent values, and the caller may read them.
        unsafe { slice::from_raw_parts(cursor.value(start).as_ptr(), len) }
    }
}

// SAFETY: as for this leaf's `Fetch`, and for the `ChunkFetch` of the leaf that reads.
unsafe impl<T: Mutable> ChunkFetch for Leaf<T, { how::WRITES }> {
    const UNIFORM: bool = !T::POOLED;

    type Chunk<'w> = &'w mut [T];
    type ReadChunk<'w> = &'w [T];

    #[inline(always)]
    unsafe fn alike(cursor: &Self::Cursor, word: usize, row: usize) -> Word {
        // SAFETY: the two leaves have the same cursor.
        unsafe { Leaf::<T, { how::READS }>::alike(cursor, word, row) }
    }

    #[inline(always)]
    unsafe fn chunk<'w>(cursor: &Self::Cursor, start: usize, len: usize, run: Run) -> Self::Chunk<'w> {
        // SAFETY: each of the rows holds a `T`, and ticks if it is tracked, all of which the caller may write.
        unsafe {
            if Self::TICKS {
                slice::from_raw_parts_mut(cursor.changed.add(start), len).fill(run.now);
                (start / WORD..(start + len).div_ceil(WORD))
                    .for_each(|block| (*cursor.blocks.add(block)).raise(run.now));
            }
            slice::from_raw_parts_mut(cursor.value(start).as_ptr(), len)
        }
    }

    #[inline(always)]
    unsafe fn read_chunk<'w>(cursor: &Self::Cursor, start: usize, len: usize) -> Self::ReadChunk<'w> {
        // SAFETY: the two leaves have the same cursor, and the caller may read.
        unsafe { Leaf::<T, { how::READS }>::read_chunk(cursor, start, len) }
    }
}
