//! Why an entity does not match a query.
//!
//! The reason is a small number, and the error is put together from it inline. So where a caller drops the error
//! unread, the optimiser removes all of that, and a miss costs no more than a hit.

use super::access::{DISABLED, Need, Term};
use super::cache::Cache;
use super::terms::Terms;
use crate::base::error::Error;
use crate::base::handle::Entity;
use crate::base::ids::{ComponentId, DenseId, TableId};
use crate::store::{Store, tables::Flags};

/// The position of the first required leaf that the entity lacks, or one of the constants. It is as wide as a pointer,
/// which the optimiser would otherwise cut in two where a `Result` overlays them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Why(usize);

impl Why {
    /// Of a table: it differs from row to row, since a maybe component is required.
    pub(super) const ASK_ROW: Why = Why(usize::MAX);
    pub(super) const DEAD: Why = Why(usize::MAX - 1);
    const DISABLED: Why = Why(usize::MAX - 2);
    pub(super) const FILTERED: Why = Why(usize::MAX - 3);

    #[inline(always)]
    pub(super) fn lacks(position: usize) -> Why {
        Why(position)
    }

    /// Whether a table's reason holds for each of its rows. For most queries this folds to true.
    #[inline(always)]
    pub(super) fn is_settled<Q: Terms>(self) -> bool {
        let mut needs_bits = false;
        Q::describe(true, &mut |term: Term| needs_bits |= term.need == Need::Present && term.parts.bits);
        !needs_bits || self != Why::ASK_ROW
    }

    /// For a row that holds all that is required.
    #[inline]
    fn refused(store: &Store, table: TableId, names_disabled: bool) -> Why {
        if !names_disabled && store.tables().flags(table).any(Flags::DISABLED) { Why::DISABLED } else { Why::FILTERED }
    }

    /// For an entity that is known not to match.
    #[inline(never)]
    pub(super) fn of<Q: Terms>(store: &Store, entity: Entity) -> Why {
        let Some(at) = store.entities().locate(entity) else { return Why::DEAD };
        let (mut lacking, mut names_disabled, mut position) = (None, false, 0);
        Q::describe(true, &mut |term: Term| {
            names_disabled |= term.key == DISABLED;
            if term.need == Need::Present && lacking.is_none() && !store.has(entity, store.registry().id_of(term.key)) {
                lacking = Some(Why::lacks(position));
            }
            position += 1;
        });
        lacking.unwrap_or_else(|| Why::refused(store, at.table, names_disabled))
    }

    /// `query` is what the user calls `Q`.
    #[inline(always)]
    pub(super) fn into_error<Q: Terms>(self, entity: Entity, query: &'static str) -> Error {
        let (mut name, mut position) = ("", 0);
        Q::describe(true, &mut |term: Term| {
            name = if self == Why::lacks(position) { term.name } else { name };
            position += 1;
        });
        match self {
            Why::DEAD => Error::dead_for(entity, query),
            Why::DISABLED => Error::disabled(entity),
            Why::FILTERED => Error::filtered(entity, query),
            _ => Error::missing(entity, name),
        }
    }
}

impl Cache {
    /// What `Why::of` gives for every row of a table that does not match, or `ASK_ROW`.
    pub(super) fn why_not(&self, store: &Store, table: TableId) -> Why {
        for (position, term) in self.terms.iter().enumerate().filter(|(_, term)| term.need == Need::Present) {
            match store.registry()[ComponentId::from_raw(self.components[position])].column(table) {
                None => return Why::lacks(position),
                Some(_) if term.parts.bits => return Why::ASK_ROW,
                Some(_) => {}
            }
        }
        Why::refused(store, table, self.terms.iter().any(|term| term.key == DISABLED))
    }
}
