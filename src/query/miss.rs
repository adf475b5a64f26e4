//! Why an entity does not match a query.
//!
//! The reason is a small number, from which the `Error` is built inline. If the caller drops the error unread, the
//! optimiser removes that work, so a miss costs no more than a hit.

#![allow(unsafe_code)]

use super::term::{Need, Term};
use super::terms::{Direct, Terms};
use crate::base::error::Error;
use crate::base::{handle::Entity, ids::TableId, tick::Seen};
use crate::store::{Store, tables::Flags};

/// Why an entity does not match: one of the constants, or twice the position of the term to blame. The lowest bit is 0
/// if the entity lacks that term's component, and 1 if the term rejects it for another reason.
///
/// It is pointer-sized because a `Result` overlays it on a pointer, which the optimiser would otherwise split in two.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Miss(usize);

impl Miss {
    /// For a table: the reason can differ from row to row, because the query requires a maybe component.
    pub(super) const PER_ROW: Miss = Miss(usize::MAX);
    pub(super) const DEAD: Miss = Miss(usize::MAX - 1);
    const DISABLED: Miss = Miss(usize::MAX - 2);
    const TYPE: Miss = Miss(usize::MAX - 3);
    /// No single term is to blame, or the caller has not asked for the reason.
    pub(super) const FILTERED: Miss = Miss(usize::MAX - 4);

    #[inline(always)]
    pub(super) fn lacks(position: usize) -> Miss {
        Miss(2 * position)
    }

    #[inline(always)]
    pub(super) fn refused(position: usize) -> Miss {
        Miss(2 * position + 1)
    }

    /// The part `Q`, whose first leaf is at `position`, rejects the entity.
    #[inline(always)]
    pub(super) fn refused_by<Q: Terms + ?Sized>(position: usize) -> Miss {
        if Q::LEAVES == 0 { Miss::FILTERED } else { Miss::refused(position) }
    }

    /// Why a query that skips tables with the `hidden` flags skips a table with these `flags`, if it does.
    #[inline]
    pub(super) fn hidden(flags: Flags, hidden: Flags) -> Option<Miss> {
        flags.any(hidden).then(|| if flags.any(Flags::TYPES) { Miss::TYPE } else { Miss::DISABLED })
    }

    /// The position of the term to blame. For the constants, it is beyond the end of any list of terms.
    #[inline(always)]
    pub(super) fn position(self) -> usize {
        self.0 / 2
    }

    /// Whether a table's reason holds for all its rows. Unless `Q` requires a maybe component, this is a constant
    /// `true`.
    #[inline(always)]
    pub(super) fn holds_for_all_rows<Q: Terms>(self) -> bool {
        let mut needs_bits = false;
        Q::describe(true, &mut |term: Term| needs_bits |= term.need == Need::Present && term.parts.bits);
        !needs_bits || self != Miss::PER_ROW
    }

    /// The part of `Q` that rejects a row, if any. It is for rows that are known to have every required component.
    ///
    /// # Safety
    /// As for `Terms::accepts`.
    #[inline(always)]
    pub(super) unsafe fn of_row<Q: Terms>(cursor: &Q::Cursor, row: usize, seen: Seen) -> Option<Miss> {
        // SAFETY: passed on from the caller. Ticks are read only once the row is present for the whole.
        unsafe {
            Q::explain_row::<false>(cursor, row, seen, 0).or_else(|| Q::explain_row::<true>(cursor, row, seen, 0))
        }
    }

    /// Why an entity does not match `Q`, if it does not.
    ///
    /// # Safety
    /// The caller must have the right to read what `Q` declares, in every row that `Q` matches outside the `hidden`
    /// tables.
    #[inline(never)]
    pub(super) unsafe fn of<Q: Terms>(store: &Store, entity: Entity, hidden: Flags, seen: Seen) -> Option<Miss> {
        let Some(at) = store.entities().locate(entity) else { return Some(Miss::DEAD) };
        let (mut lacking, mut position) = (None, 0);
        Q::describe(true, &mut |term: Term| {
            if term.required_type().is_some_and(|type_id| !store.has(entity, store.records().id_of(type_id))) {
                lacking = lacking.or(Some(Miss::lacks(position)));
            }
            position += 1;
        });
        // SAFETY: the row is a living entity's, and the caller may read what a lookup would.
        lacking.or_else(|| Miss::hidden(store.tables().flags(at.table), hidden)).or_else(|| unsafe {
            let base = Q::base(store, Direct(TableId::EMPTY));
            match Q::enter(&base, Direct(at.table)) {
                Some(cursor) => Miss::of_row::<Q>(&cursor, at.row.index(), seen),
                None => Q::explain_table(&base, Direct(at.table), 0),
            }
        })
    }

    /// Builds the error. `term` must be the term at `self.position()`, if there is one, and `query` is the query's type
    /// name.
    #[inline(always)]
    pub(super) fn into_error(self, entity: Entity, term: Option<&Term>, query: &'static str) -> Error {
        match (self, term) {
            (_, Some(term)) if self == Miss::lacks(self.position()) => Error::missing(entity, term.name),
            (_, Some(term)) => Error::refused(entity, term.refusal),
            (Miss::DEAD, None) => Error::dead_for(entity, query),
            (Miss::DISABLED, None) => Error::disabled(entity),
            (Miss::TYPE, None) => Error::stands_for_type(entity),
            (_, None) => Error::filtered(entity, query),
        }
    }
}
