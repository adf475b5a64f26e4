//! Terms made of terms: all of (tuples), any of, not, and optional.
//!
//! Each method passes its caller's guarantees on to the parts, which is what "passed on" means in the safety comments.
//! Each part gets the lookup advanced past the leaves of the parts before it.

#![allow(unsafe_code)]

use super::ancestors::AncestorCache;
use super::leaf::{Leaf, NamesRecord, how};
use super::miss::Miss;
use super::term::{Need, Term};
use super::terms::{ChunkFetch, Fetch, Lookup, ReadOnlyFetch, Terms};
use crate::base::refusal::{Refusal, Wording};
use crate::base::tick::{Run, Seen, Tick};
use crate::base::word::Word;
use crate::store::Store;
use core::{marker::PhantomData, slice};

/// Matches the rows that at least one term of the tuple `T` matches. `Named` is the user's `Or` type, for errors.
pub struct AnyOf<T, Named>(PhantomData<(T, Named)>);

/// Returns the lookup for the part `Q`, and advances `at` past that part's leaves.
///
/// # Safety
/// As for `Lookup::skip`.
#[inline(always)]
unsafe fn step<Q: Terms, L: Lookup>(at: &mut L) -> L {
    // SAFETY: the caller's lookup has ids for this part.
    core::mem::replace(at, unsafe { at.skip::<Q>() })
}

/// Nests a call of `lend` for each part, and calls the body in the innermost.
macro_rules! lend_each {
    ($cursor:ident, $rows:ident, $body:ident;) => {
        $body($cursor)
    };
    ($cursor:ident, $rows:ident, $body:ident; $T:ident $i:tt $($rest:tt)*) => {
        $T::lend($cursor.$i, $rows, #[inline(always)] move |part| {
            $cursor.$i = part;
            lend_each!($cursor, $rows, $body; $($rest)*)
        })
    };
}

macro_rules! tuple_terms {
    ($($T:ident $i:tt)*) => {
        #[allow(unused_variables, unused_mut, unused_unsafe, clippy::unused_unit, clippy::let_and_return)]
        const _: () = {
            // SAFETY: every method visits the parts in order, and each part keeps the contract.
            unsafe impl<$($T: Terms),*> Terms for ($($T,)*) {
                const LEAVES: usize = 0 $(+ $T::LEAVES)*;
                const ADDRESSES: usize = 0 $(+ $T::ADDRESSES)*;
                const MAX_SIZE: usize = {
                    let max = 0;
                    $(let max = if $T::MAX_SIZE > max { $T::MAX_SIZE } else { max };)*
                    max
                };
                const DENSE: bool = true $(&& $T::DENSE)*;
                const TICKS: bool = false $(|| $T::TICKS)*;
                const ENTITIES: bool = false $(|| $T::ENTITIES)*;
                const UP_TERMS: usize = 0 $(+ $T::UP_TERMS)*;

                type Base = ($($T::Base,)*);
                type Cursor = ($($T::Cursor,)*);

                #[inline(always)]
                fn describe(required: bool, each: &mut (impl FnMut(Term) + ?Sized)) {
                    $($T::describe(required, each);)*
                }

                #[inline(always)]
                unsafe fn base(store: &Store, mut at: impl Lookup) -> Self::Base {
                    // SAFETY: passed on.
                    unsafe { ($($T::base(store, step::<$T, _>(&mut at)),)*) }
                }

                #[inline(always)]
                fn attach(base: &mut Self::Base, caches: &mut slice::Iter<'_, AncestorCache>) {
                    $($T::attach(&mut base.$i, caches);)*
                }

                #[inline(always)]
                unsafe fn enter(base: &Self::Base, mut at: impl Lookup) -> Option<Self::Cursor> {
                    // SAFETY: passed on.
                    unsafe { Some(($($T::enter(&base.$i, step::<$T, _>(&mut at))?,)*)) }
                }

                #[inline(always)]
                unsafe fn present(cursor: &Self::Cursor, word: usize, seen: Seen) -> Word {
                    // SAFETY: passed on.
                    unsafe { Word::MAX $(& $T::present(&cursor.$i, word, seen))* }
                }

                #[inline(always)]
                unsafe fn refine(cursor: &Self::Cursor, word: usize, rows: Word, seen: Seen) -> Word {
                    // SAFETY: passed on. Rows that are present for the tuple are present for each part.
                    unsafe {
                        $(let rows = $T::refine(&cursor.$i, word, rows, seen);)*
                        rows
                    }
                }

                #[inline(always)]
                unsafe fn all_unchanged(base: &Self::Base, seen: Seen) -> bool {
                    // SAFETY: passed on.
                    unsafe { false $(|| $T::all_unchanged(&base.$i, seen))* }
                }

                #[inline(always)]
                unsafe fn table_unchanged(cursor: &Self::Cursor, seen: Seen) -> bool {
                    // SAFETY: passed on.
                    unsafe { false $(|| $T::table_unchanged(&cursor.$i, seen))* }
                }

                #[inline(always)]
                unsafe fn explain_table(base: &Self::Base, mut at: impl Lookup, position: usize) -> Option<Miss> {
                    let why = None;
                    // SAFETY: passed on.
                    unsafe {
                        $(
                            let why = why.or_else(|| $T::explain_table(&base.$i, step::<$T, _>(&mut at), position));
                            let position = position + $T::LEAVES;
                        )*
                        why
                    }
                }

                #[inline(always)]
                unsafe fn explain_row<const REFINED: bool>(
                    cursor: &Self::Cursor,
                    row: usize,
                    seen: Seen,
                    position: usize,
                ) -> Option<Miss> {
                    let why = None;
                    // SAFETY: passed on.
                    unsafe {
                        $(
                            let why = why.or_else(|| $T::explain_row::<REFINED>(&cursor.$i, row, seen, position));
                            let position = position + $T::LEAVES;
                        )*
                        why
                    }
                }
            }

            // SAFETY: as above. No arm is declared as required.
            unsafe impl<Named, $($T: Terms),*> Terms for AnyOf<($($T,)*), Named> {
                const LEAVES: usize = <($($T,)*)>::LEAVES;
                const ADDRESSES: usize = <($($T,)*)>::ADDRESSES;
                const DENSE: bool = <($($T,)*)>::DENSE;
                const TICKS: bool = <($($T,)*)>::TICKS;

                type Base = ($($T::Base,)*);
                type Cursor = ($(Option<$T::Cursor>,)*);

                #[inline(always)]
                fn describe(_: bool, each: &mut (impl FnMut(Term) + ?Sized)) {
                    let refusal = Refusal::of::<Named>(Wording::Bare);
                    <($($T,)*)>::describe(false, &mut |term| each(Term { refusal, ..term }));
                }

                #[inline(always)]
                unsafe fn base(store: &Store, at: impl Lookup) -> Self::Base {
                    // SAFETY: passed on.
                    unsafe { <($($T,)*)>::base(store, at) }
                }

                #[inline(always)]
                unsafe fn enter(base: &Self::Base, mut at: impl Lookup) -> Option<Self::Cursor> {
                    // SAFETY: passed on.
                    let cursor = unsafe { ($($T::enter(&base.$i, step::<$T, _>(&mut at).checked()),)*) };
                    (false $(|| cursor.$i.is_some())*).then_some(cursor)
                }

                #[inline(always)]
                unsafe fn present(cursor: &Self::Cursor, word: usize, seen: Seen) -> Word {
                    // SAFETY: passed on.
                    unsafe { 0 $(| cursor.$i.as_ref().map_or(0, |arm| $T::present(arm, word, seen)))* }
                }

                #[inline(always)]
                unsafe fn refine(cursor: &Self::Cursor, word: usize, rows: Word, seen: Seen) -> Word {
                    // SAFETY: passed on. `select` narrows the rows to those that are present for the arm.
                    unsafe { 0 $(| cursor.$i.as_ref().map_or(0, |arm| $T::select(arm, word, rows, seen)))* }
                }

                #[inline(always)]
                unsafe fn all_unchanged(base: &Self::Base, seen: Seen) -> bool {
                    // SAFETY: passed on.
                    unsafe { true $(&& $T::all_unchanged(&base.$i, seen))* }
                }

                #[inline(always)]
                unsafe fn table_unchanged(cursor: &Self::Cursor, seen: Seen) -> bool {
                    // SAFETY: passed on.
                    unsafe { true $(&& cursor.$i.as_ref().is_none_or(|arm| $T::table_unchanged(arm, seen)))* }
                }
            }

            // SAFETY: a row that matches the tuple matches each part, and each part keeps the contract.
            unsafe impl<$($T: Fetch),*> Fetch for ($($T,)*) {
                const WRITES_TICKS: bool = false $(|| $T::WRITES_TICKS)*;
                const WRITES_UNTRACKED: bool = false $(|| $T::WRITES_UNTRACKED)*;

                type Item<'w> = ($($T::Item<'w>,)*);
                type Read<'w> = ($($T::Read<'w>,)*);

                #[inline(always)]
                unsafe fn raise_summaries(cursor: &Self::Cursor, now: Tick) {
                    // SAFETY: passed on.
                    unsafe { $($T::raise_summaries(&cursor.$i, now);)* }
                }

                #[inline(always)]
                unsafe fn invalidate(cursor: &Self::Cursor) {
                    // SAFETY: passed on.
                    unsafe { $($T::invalidate(&cursor.$i);)* }
                }

                #[inline(always)]
                unsafe fn is_raised(cursor: &Self::Cursor, word: usize, now: Tick) -> bool {
                    // SAFETY: passed on.
                    unsafe { true $(&& $T::is_raised(&cursor.$i, word, now))* }
                }

                #[inline(always)]
                unsafe fn lend<R>(
                    mut cursor: Self::Cursor,
                    rows: (usize, usize),
                    body: impl FnOnce(Self::Cursor) -> R,
                ) -> R {
                    // SAFETY: passed on.
                    unsafe { lend_each!(cursor, rows, body; $($T $i)*) }
                }

                #[inline(always)]
                unsafe fn item<'w>(cursor: &Self::Cursor, row: usize, run: Run) -> Self::Item<'w> {
                    // SAFETY: passed on. A query is checked with `assert_unaliased` before it writes, so the parts do
                    // not alias.
                    unsafe { ($($T::item(&cursor.$i, row, run),)*) }
                }

                #[inline(always)]
                unsafe fn read<'w>(cursor: &Self::Cursor, row: usize, run: Run) -> Self::Read<'w> {
                    // SAFETY: passed on.
                    unsafe { ($($T::read(&cursor.$i, row, run),)*) }
                }
            }

            // SAFETY: no part writes.
            unsafe impl<$($T: ReadOnlyFetch),*> ReadOnlyFetch for ($($T,)*) {}

            // SAFETY: as for `Fetch`.
            unsafe impl<$($T: ChunkFetch),*> ChunkFetch for ($($T,)*) {
                const UNIFORM: bool = true $(&& $T::UNIFORM)*;

                type Chunk<'w> = ($($T::Chunk<'w>,)*);
                type ReadChunk<'w> = ($($T::ReadChunk<'w>,)*);

                #[inline(always)]
                unsafe fn alike(cursor: &Self::Cursor, word: usize, row: usize) -> Word {
                    // SAFETY: passed on.
                    unsafe { Word::MAX $(& $T::alike(&cursor.$i, word, row))* }
                }

                #[inline(always)]
                unsafe fn chunk<'w>(cursor: &Self::Cursor, start: usize, len: usize, run: Run) -> Self::Chunk<'w> {
                    // SAFETY: as for `item`.
                    unsafe { ($($T::chunk(&cursor.$i, start, len, run),)*) }
                }

                #[inline(always)]
                unsafe fn read_chunk<'w>(cursor: &Self::Cursor, start: usize, len: usize) -> Self::ReadChunk<'w> {
                    // SAFETY: passed on.
                    unsafe { ($($T::read_chunk(&cursor.$i, start, len),)*) }
                }
            }
        };
    };
}
crate::base::for_tuples!(tuple_terms);

type Holds<K> = Leaf<K, { how::HOLDS }>;

/// Matches the rows that do not hold `K`.
pub struct Lacks<K>(PhantomData<K>);

// SAFETY: `describe` visits one leaf, which reads only presence bits.
unsafe impl<K: NamesRecord> Terms for Lacks<K> {
    const LEAVES: usize = 1;
    const ADDRESSES: usize = Holds::<K>::ADDRESSES;
    const DENSE: bool = !K::MAYBE;

    type Base = <Holds<K> as Terms>::Base;
    type Cursor = Option<<Holds<K> as Terms>::Cursor>;

    #[inline(always)]
    fn describe(required: bool, each: &mut (impl FnMut(Term) + ?Sized)) {
        let need = if required { Need::Absent } else { Need::Either };
        let refusal = Refusal::of::<K>(Wording::Without);
        Holds::<K>::describe(required, &mut |term| each(Term { need, refusal, ..term }));
    }

    #[inline(always)]
    unsafe fn base(store: &Store, at: impl Lookup) -> Self::Base {
        // SAFETY: passed on.
        unsafe { Holds::<K>::base(store, at) }
    }

    #[inline(always)]
    unsafe fn enter(base: &Self::Base, at: impl Lookup) -> Option<Self::Cursor> {
        // SAFETY: passed on.
        let column = unsafe { Holds::<K>::enter(base, at.checked()) };
        (K::MAYBE || column.is_none()).then_some(column)
    }

    #[inline(always)]
    unsafe fn present(cursor: &Self::Cursor, word: usize, seen: Seen) -> Word {
        if K::MAYBE {
            // SAFETY: passed on.
            !cursor.as_ref().map_or(0, |column| unsafe { Holds::<K>::present(column, word, seen) })
        } else {
            Word::MAX
        }
    }
}

/// Matches every row, and yields `Q`'s item where `Q` matches. With `FLAG`, it yields only whether `Q` matches.
pub struct Optional<Q, const FLAG: bool = false>(PhantomData<Q>);

impl<Q: Terms, const FLAG: bool> Optional<Q, FLAG> {
    /// The inner cursor, if `Q` matches the row.
    ///
    /// # Safety
    /// As for `Terms::accepts`.
    #[inline(always)]
    unsafe fn at(cursor: &Option<Q::Cursor>, row: usize, seen: Seen) -> Option<&Q::Cursor> {
        // SAFETY: the caller names a row that exists, and may read what `Q` declares there.
        cursor.as_ref().filter(|inner| unsafe { Q::accepts(inner, row, seen) })
    }

    /// `at`, for a `Q` that has no tick filter or join, which is true of every `ChunkFetch`.
    #[inline(always)]
    unsafe fn present_at(cursor: &Option<Q::Cursor>, row: usize) -> Option<&Q::Cursor> {
        // SAFETY: passed on from the caller.
        unsafe { Self::at(cursor, row, Seen::default()) }
    }

    /// The rows of a word that agree with `row` on whether `Q` matches them. The word and the row must exist.
    #[inline(always)]
    unsafe fn agreeing(cursor: &Option<Q::Cursor>, word: usize, row: usize) -> Word {
        // SAFETY: the caller names a word and a row that exist.
        unsafe {
            let present = cursor.as_ref().map_or(0, |inner| Q::present(inner, word, Seen::default()));
            if Self::present_at(cursor, row).is_some() { present } else { !present }
        }
    }
}

// SAFETY: `describe` declares everything that `Q` does, but as not required.
unsafe impl<Q: Terms, const FLAG: bool> Terms for Optional<Q, FLAG> {
    const LEAVES: usize = Q::LEAVES;
    const ADDRESSES: usize = Q::ADDRESSES;
    const MAX_SIZE: usize = Q::MAX_SIZE;
    const DENSE: bool = true;
    const TICKS: bool = Q::TICKS;
    const ENTITIES: bool = Q::ENTITIES;
    const UP_TERMS: usize = Q::UP_TERMS;

    type Base = Q::Base;
    type Cursor = Option<Q::Cursor>;

    #[inline(always)]
    fn describe(_: bool, each: &mut (impl FnMut(Term) + ?Sized)) {
        Q::describe(false, each);
    }

    #[inline(always)]
    unsafe fn base(store: &Store, at: impl Lookup) -> Self::Base {
        // SAFETY: passed on.
        unsafe { Q::base(store, at) }
    }

    #[inline(always)]
    fn attach(base: &mut Self::Base, caches: &mut slice::Iter<'_, AncestorCache>) {
        Q::attach(base, caches);
    }

    #[inline(always)]
    unsafe fn enter(base: &Self::Base, at: impl Lookup) -> Option<Self::Cursor> {
        // SAFETY: passed on.
        Some(unsafe { Q::enter(base, at.checked()) })
    }
}

// SAFETY: `Q`'s items are made only for rows that `Q` matches.
unsafe impl<Q: Fetch> Fetch for Optional<Q> {
    const WRITES_UNTRACKED: bool = Q::WRITES_UNTRACKED;

    type Item<'w> = Option<Q::Item<'w>>;
    type Read<'w> = Option<Q::Read<'w>>;

    #[inline(always)]
    unsafe fn invalidate(cursor: &Self::Cursor) {
        // SAFETY: passed on.
        cursor.iter().for_each(|inner| unsafe { Q::invalidate(inner) });
    }

    #[inline(always)]
    unsafe fn raise_summaries(cursor: &Self::Cursor, now: Tick) {
        if let Some(inner) = cursor {
            // SAFETY: passed on.
            unsafe { Q::raise_summaries(inner, now) };
        }
    }

    #[inline(always)]
    unsafe fn item<'w>(cursor: &Self::Cursor, row: usize, run: Run) -> Self::Item<'w> {
        // SAFETY: passed on.
        unsafe { Some(Q::item(Self::at(cursor, row, run.seen)?, row, run)) }
    }

    #[inline(always)]
    unsafe fn read<'w>(cursor: &Self::Cursor, row: usize, run: Run) -> Self::Read<'w> {
        // SAFETY: passed on.
        unsafe { Some(Q::read(Self::at(cursor, row, run.seen)?, row, run)) }
    }
}

// SAFETY: `Q` does not write.
unsafe impl<Q: ReadOnlyFetch> ReadOnlyFetch for Optional<Q> {}

// SAFETY: rows are alike only if `Q` matches all of them or none.
unsafe impl<Q: ChunkFetch> ChunkFetch for Optional<Q> {
    const UNIFORM: bool = Q::DENSE && Q::UNIFORM;

    type Chunk<'w> = Option<Q::Chunk<'w>>;
    type ReadChunk<'w> = Option<Q::ReadChunk<'w>>;

    #[inline(always)]
    unsafe fn alike(cursor: &Self::Cursor, word: usize, row: usize) -> Word {
        // SAFETY: passed on.
        unsafe {
            Self::agreeing(cursor, word, row)
                & Self::present_at(cursor, row).map_or(Word::MAX, |q| Q::alike(q, word, row))
        }
    }

    #[inline(always)]
    unsafe fn chunk<'w>(cursor: &Self::Cursor, start: usize, len: usize, run: Run) -> Self::Chunk<'w> {
        // SAFETY: passed on.
        unsafe { Some(Q::chunk(Self::present_at(cursor, start)?, start, len, run)) }
    }

    #[inline(always)]
    unsafe fn read_chunk<'w>(cursor: &Self::Cursor, start: usize, len: usize) -> Self::ReadChunk<'w> {
        // SAFETY: passed on.
        unsafe { Some(Q::read_chunk(Self::present_at(cursor, start)?, start, len)) }
    }
}

/// Yields whether a row holds `K`: the `Fetch` of `Has`.
pub type Flag<K> = Optional<Holds<K>, true>;

super::leaf::read_only!([K: NamesRecord] Flag<K>: bool, |cursor, row, _| Self::present_at(cursor, row).is_some());

// SAFETY: it reads only presence bits.
unsafe impl<K: NamesRecord> ChunkFetch for Flag<K> {
    const UNIFORM: bool = !K::MAYBE;

    type Chunk<'w> = bool;
    type ReadChunk<'w> = bool;

    #[inline(always)]
    unsafe fn alike(cursor: &Self::Cursor, word: usize, row: usize) -> Word {
        // SAFETY: passed on.
        unsafe { Self::agreeing(cursor, word, row) }
    }

    #[inline(always)]
    unsafe fn chunk<'w>(cursor: &Self::Cursor, start: usize, _: usize, _: Run) -> Self::Chunk<'w> {
        // SAFETY: passed on.
        unsafe { Self::present_at(cursor, start).is_some() }
    }

    #[inline(always)]
    unsafe fn read_chunk<'w>(cursor: &Self::Cursor, start: usize, _: usize) -> Self::ReadChunk<'w> {
        // SAFETY: passed on.
        unsafe { Self::present_at(cursor, start).is_some() }
    }
}
