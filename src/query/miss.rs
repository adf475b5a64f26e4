//! Why an entity does not match a query.
//!
//! The reason is a small number, and the error is put together from it inline. So where a caller drops the error
//! unread, the optimiser removes all of that, and a miss costs no more than a hit.

#![allow(unsafe_code)]

use super::term::{Need, Term};
use super::terms::{Direct, Terms};
use crate::base::error::Error;
use crate::base::{handle::Entity, ids::TableId, tick::Seen};
use crate::store::{Store, tables::Flags};

/// The position of a term, with whether the entity lacks it or is otherwise turned away; or one of the constants. It is
/// as wide as a pointer, which the optimiser would otherwise cut in two where a `Result` overlays them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Why(usize);

impl Why {
    /// Of a table: it differs from row to row, since a maybe component is required.
    pub(super) const ASK_ROW: Why = Why(usize::MAX);
    pub(super) const DEAD: Why = Why(usize::MAX - 1);
    const DISABLED: Why = Why(usize::MAX - 2);
    const TYPE: Why = Why(usize::MAX - 3);
    /// No term is to blame, or nobody has asked which.
    pub(super) const FILTERED: Why = Why(usize::MAX - 4);

    #[inline(always)]
    pub(super) fn lacks(position: usize) -> Why {
        Why(2 * position)
    }

    #[inline(always)]
    pub(super) fn refused(position: usize) -> Why {
        Why(2 * position + 1)
    }

    /// `Q`, whose first leaf is at this position, turns the entity away.
    #[inline(always)]
    pub(super) fn refused_by<Q: Terms + ?Sized>(position: usize) -> Why {
        if Q::WIDTH == 0 { Why::FILTERED } else { Why::refused(position) }
    }

    /// Why a query passes over a table with these flags, if it does.
    #[inline]
    pub(super) fn hidden(flags: Flags, hidden: Flags) -> Option<Why> {
        flags.any(hidden).then(|| if flags.any(Flags::TYPES) { Why::TYPE } else { Why::DISABLED })
    }

    /// The position of the term to blame. That of a constant is beyond every term.
    #[inline(always)]
    pub(super) fn position(self) -> usize {
        self.0 / 2
    }

    /// Whether a table's reason holds for each of its rows. For most queries this folds to true.
    #[inline(always)]
    pub(super) fn is_settled<Q: Terms>(self) -> bool {
        let mut needs_bits = false;
        Q::describe(true, &mut |term: Term| needs_bits |= term.need == Need::Present && term.parts.bits);
        !needs_bits || self != Why::ASK_ROW
    }

    /// Which part of `Q` turns away a row that holds all that is required, if any does.
    ///
    /// # Safety
    /// As for `Terms::accepts`.
    #[inline(always)]
    pub(super) unsafe fn of_row<Q: Terms>(cursor: &Q::Cursor, row: usize, seen: Seen) -> Option<Why> {
        // SAFETY: passed on from the caller. Ticks are read only once the row is present for the whole.
        unsafe { Q::objector::<false>(cursor, row, seen, 0).or_else(|| Q::objector::<true>(cursor, row, seen, 0)) }
    }

    /// Why an entity does not match `Q`, if it does not.
    ///
    /// # Safety
    /// The caller may read what `Q` declares, in the rows that `Q` matches in tables that are not `hidden`.
    #[inline(never)]
    pub(super) unsafe fn of<Q: Terms>(store: &Store, entity: Entity, hidden: Flags, seen: Seen) -> Option<Why> {
        let Some(at) = store.entities().locate(entity) else { return Some(Why::DEAD) };
        let (mut lacking, mut position) = (None, 0);
        Q::describe(true, &mut |term: Term| {
            if term.required_type().is_some_and(|key| !store.has(entity, store.records().id_of(key))) {
                lacking = lacking.or(Some(Why::lacks(position)));
            }
            position += 1;
        });
        // SAFETY: the row is a living entity's, and the caller may read what a lookup would.
        lacking.or_else(|| Why::hidden(store.tables().flags(at.table), hidden)).or_else(|| unsafe {
            let base = Q::base(store, Direct(TableId::EMPTY));
            match Q::enter(&base, Direct(at.table)) {
                Some(cursor) => Why::of_row::<Q>(&cursor, at.row.index(), seen),
                None => Q::barrier(&base, Direct(at.table), 0),
            }
        })
    }

    /// `term` is the one at `position`, and `query` is what the user calls the query.
    #[inline(always)]
    pub(super) fn into_error(self, entity: Entity, term: Option<&Term>, query: &'static str) -> Error {
        match (self, term) {
            (_, Some(term)) if self == Why::lacks(self.position()) => Error::missing(entity, term.name),
            (_, Some(term)) => Error::refused(entity, term.refusal),
            (Why::DEAD, None) => Error::dead_for(entity, query),
            (Why::DISABLED, None) => Error::disabled(entity),
            (Why::TYPE, None) => Error::stands_for_type(entity),
            (_, None) => Error::filtered(entity, query),
        }
    }
}
