//! The leaves of a query: terms that name one component.

#![allow(unsafe_code)]

use super::term::{Key, Need, Parts, Source, Term, Usage};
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

/// A type that names a record: a component, or one side of a relation.
///
/// # Safety
/// The record that is registered under `TYPE` is maybe exactly if `MAYBE`, is pooled exactly if `POOLED`, and has ticks
/// if `TRACKED`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component",
    label = "not a component",
    note = "a type of your own needs `#[derive(Component)]`; wrap one from another crate in a struct that has it",
    note = "for a relation `R`, name `Targets<R>` or `Sources<R>`"
)]
pub unsafe trait NamesRecord: 'static {
    const TYPE: TypeId;
    const MAYBE: bool;
    const TRACKED: bool = false;
    const POOLED: bool = false;
    const SIZE: usize = 0;

    /// What items need besides their column.
    type Extra: Copy;

    /// # Safety
    /// `record` is the one under `TYPE`, or has no columns.
    unsafe fn extra(store: &Store, record: &Record) -> Self::Extra;
}

// SAFETY: a component's record is made by `Descriptor::of`, from the same constants.
#[diagnostic::do_not_recommend]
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
    /// Only asks whether it is there.
    pub const HOLDS: u8 = 0;
    pub const READS: u8 = 1;
    pub const WRITES: u8 = 2;
    /// Reads the value and its ticks.
    pub const WATCHES: u8 = 3;
    pub const ADDED: u8 = 4;
    pub const CHANGED: u8 = 5;
    /// Reads a list of links, which no view can change.
    pub const FOLLOWS: u8 = 6;
}

/// Matches the rows that hold `K`.
pub struct Leaf<K, const HOW: u8>(PhantomData<K>);

#[derive(Clone, Copy)]
pub struct LeafBase<X> {
    record: *const Record,
    heads: *const NonNull<u8>,
    extra: X,
}

/// The pointers that a leaf has no use for are null.
#[derive(Clone, Copy)]
pub struct LeafCursor<X> {
    /// The column, which holds handles into `pool` if the component is pooled.
    values: NonNull<u8>,
    pool: *mut u8,
    bits: *const Word,
    added: *const Tick,
    changed: *mut Tick,
    /// The summaries of the added ticks for `ADDED`, and otherwise of the changed ones.
    blocks: *const Summary,
    column: *const Summaries,
    /// For a leaf that writes or has ticks.
    record: *const Record,
    /// The column's id for `ADDED`, and the table's for a leaf that writes without ticks.
    id: u32,
    /// Whether writes can leave their block alone.
    raised: bool,
    pub(super) extra: X,
}

impl<X> LeafCursor<X> {
    /// # Safety
    /// `V` is the column's type, and the row exists.
    #[inline(always)]
    pub(super) unsafe fn cell<V>(&self, row: usize) -> NonNull<V> {
        // SAFETY: the caller keeps the offset inside the column.
        unsafe { self.values.cast::<V>().add(row) }
    }

    /// # Safety
    /// `T` is the leaf's component, and the row holds a value.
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

    #[inline(always)]
    fn summarised(record: &Record) -> Option<&Ticks> {
        record.ticks.as_deref().map(|ticks| if HOW == how::ADDED { &ticks.added } else { &ticks.changed })
    }

    /// # Safety
    /// The leaf must have ticks, and the cursor's store be borrowed for `'w`.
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

// SAFETY: one leaf, which declares a read for whatever looks at values or ticks.
unsafe impl<K: NamesRecord, const HOW: u8> Terms for Leaf<K, HOW> {
    const WIDTH: usize = 1;
    const WORDS: usize = Self::PARTS.words();
    const WIDEST: usize = if HOW == how::HOLDS { 0 } else { K::SIZE };
    const DENSE: bool = !K::MAYBE && !Self::FILTERS;
    const TICKS: bool = K::TRACKED && (Self::FILTERS || HOW == how::WRITES || HOW == how::WATCHES);

    type Base = LeafBase<K::Extra>;
    type Cursor = LeafCursor<K::Extra>;

    #[inline(always)]
    fn describe(required: bool, each: &mut (impl FnMut(Term) + ?Sized)) {
        let usage = match HOW {
            how::HOLDS | how::FOLLOWS => Usage::Nothing,
            how::WRITES => Usage::Writes,
            _ => Usage::Reads,
        };
        let need = if required { Need::Present } else { Need::Either };
        let wording = match HOW {
            how::ADDED => Wording::Added,
            how::CHANGED => Wording::Changed,
            _ => Wording::Bare,
        };
        let (name, refusal) = (type_name::<K>(), Refusal::of::<K>(wording));
        each(Term { key: Key::Type(K::TYPE), source: Source::Own, need, usage, parts: Self::PARTS, name, refusal });
    }

    #[inline(always)]
    unsafe fn base(store: &Store, at: impl Lookup) -> Self::Base {
        // SAFETY: the lookup gives the record under `K::TYPE`, or the one without columns.
        unsafe {
            let record = at.record(store.records(), K::TYPE);
            LeafBase { record, heads: record.values.heads().as_ptr(), extra: K::extra(store, record) }
        }
    }

    #[inline(always)]
    unsafe fn enter(base: &Self::Base, at: impl Lookup) -> Option<Self::Cursor> {
        // SAFETY: the lookup gives one of the record's columns. So the record is `K`'s, and has bits and ticks for that
        // column as `K` says.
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
                let ticks = Self::summarised(record).unwrap_unchecked();
                let summaries = ticks.columns.get_unchecked(column.index());
                (cursor.blocks, cursor.column) = (summaries.blocks().as_ptr(), summaries);
            }
            Some(cursor)
        }
    }

    #[inline(always)]
    unsafe fn present(cursor: &Self::Cursor, word: usize, seen: Seen) -> Word {
        // SAFETY: a filter's component is tracked, so it has a block for each word, as a maybe one has bits.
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
        // SAFETY: a filter's component is tracked, and the rows hold values, so they have ticks.
        let is_new = |position: usize| seen.is_new(unsafe { *ticks.add(word * WORD).add(position) });
        if !Self::FILTERS {
            return rows;
        }
        let mut new = retain(rows, is_new);
        // SAFETY: a filter has ticks.
        if let Some(history) = unsafe { Self::history(cursor) } {
            core::hint::cold_path();
            // A call here would make the caller's loop give up its vector registers.
            let mut rest = if seen.rewinds() { 0 } else { rows & !new };
            while rest != 0 {
                let position = pop(&mut rest);
                new |= Word::from(history.rewound(word * WORD + position) > seen.until) << position;
            }
        }
        new
    }

    #[inline(always)]
    unsafe fn all_quiet(base: &Self::Base, seen: Seen) -> bool {
        // SAFETY: the store is still borrowed.
        Self::FILTERS && Self::summarised(unsafe { &*base.record }).is_none_or(|ticks| ticks.all.get() <= seen.until)
    }

    #[inline(always)]
    unsafe fn table_quiet(cursor: &Self::Cursor, seen: Seen) -> bool {
        // SAFETY: a filter's component is tracked, so `enter` has found its summaries.
        Self::FILTERS && unsafe { (*cursor.column).column.get() <= seen.until }
    }
}

/// Implements `Fetch` for a term whose item is the same however the world is borrowed.
macro_rules! read_only {
    ([$($generics:tt)*] $term:ty: $item:ty, |$cursor:ident, $row:ident, $run:pat_param| $make:expr) => {
        // SAFETY: the item only reads, in its own row.
        unsafe impl<$($generics)*> Fetch for $term {
            type Item<'w> = $item;
            type Read<'w> = $item;

            #[inline(always)]
            unsafe fn item<'w>(cursor: &Self::Cursor, row: usize, run: Run) -> Self::Item<'w> {
                // SAFETY: who may write may read.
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
read_only!([T: Tracked] Leaf<T, { how::WATCHES }>: Ref<'w, T>, |cursor, row, Run { seen, .. }| {
    let is_rewound = History::is_news(Self::history(cursor), row, seen);
    let is_new = |ticks: *const Tick| seen.is_new(*ticks.add(row)) | is_rewound;
    Ref::new(cursor.value(row).as_ref(), is_new(cursor.added), is_new(cursor.changed))
});

// SAFETY: an item is its row's value and ticks. The block's summary that it shares is atomic.
unsafe impl<T: Mutable> Fetch for Leaf<T, { how::WRITES }> {
    const MARKS: bool = Self::TICKS;
    const UNTRACKED: bool = !Self::TICKS;

    type Item<'w> = Write<'w, T>;
    type Read<'w> = &'w T;

    #[inline(always)]
    unsafe fn touch(cursor: &Self::Cursor, now: Tick) {
        if Self::TICKS {
            // SAFETY: the component is tracked, so `enter` has found its summaries.
            unsafe { [&(*cursor.column).column, &Self::summarised(&*cursor.record).unwrap_unchecked().all] }
                .iter()
                .for_each(|summary| summary.raise(now));
        }
    }

    #[inline(always)]
    unsafe fn invalidate(cursor: &Self::Cursor) {
        if Self::UNTRACKED {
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
        // SAFETY: each of the rows holds a `T`, and a tick if it is tracked, which the caller may write. The new pointers
        // are moved back within their columns, and are used only for those rows.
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
        // SAFETY: the row holds a `T`, which the caller may write. Only a tracked mode asks for the stamp, and then the
        // row has ticks and a block.
        unsafe {
            T::Mode::write(cursor.value(row).as_mut(), || Stamp {
                added: &*cursor.added.add(row),
                changed: &mut *cursor.changed.add(row),
                block: (!cursor.raised).then(|| &*cursor.blocks.add(row / WORD)),
                history: Self::history(cursor),
                row,
                run,
            })
        }
    }

    #[inline(always)]
    unsafe fn read<'w>(cursor: &Self::Cursor, row: usize, _: Run) -> Self::Read<'w> {
        // SAFETY: the row holds a `T`, which the caller may read.
        unsafe { cursor.value(row).as_ref() }
    }
}

// SAFETY: the slice is made of the rows' items. Pooled values are not adjacent, so no two of their rows are alike.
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
        // SAFETY: who may write may read.
        unsafe { Self::read_chunk(cursor, start, len) }
    }

    #[inline(always)]
    unsafe fn read_chunk<'w>(cursor: &Self::Cursor, start: usize, len: usize) -> Self::ReadChunk<'w> {
        debug_assert!(!T::POOLED || len == 1);
        // SAFETY: the rows all match and are alike, so they hold adjacent values, and the caller may read them.
        unsafe { slice::from_raw_parts(cursor.value(start).as_ptr(), len) }
    }
}

// SAFETY: as for `Fetch`, and for the leaf that reads.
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
