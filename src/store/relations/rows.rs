//! Reads the links of consecutive rows of one table, without looking up each entity. Saves and checksums use it.

use super::RelationRecord;
use super::{iter::Linked, lists::List, values::Links};
use crate::base::{handle::Entity, ids::RelationId};
use crate::store::record::{Record, Side};
use crate::store::{Store, row_cells::RowCells};
use core::marker::PhantomData;

/// The lists that some rows have on one side of a relation.
pub(crate) struct ListsOfRows<'w> {
    relation: &'w RelationRecord,
    side: Side,
    /// The record of that side, and the rows' cells in it.
    record: &'w Record,
    cells: RowCells<'w>,
    rows: &'w [Entity],
}

/// `ListsOfRows` for the source side of a relation whose values are known to be `R`s.
pub(crate) struct LinksOfRows<'w, R>(ListsOfRows<'w>, PhantomData<&'w R>);

impl Store {
    #[inline(always)]
    pub(crate) fn lists_of_rows<'w>(&'w self, relation: RelationId, side: Side, rows: &'w [Entity]) -> ListsOfRows<'w> {
        let relation = &self.relations[relation];
        let component = relation.column(side);
        ListsOfRows { relation, side, record: &self.records[component], cells: self.row_cells(component, rows), rows }
    }
}

impl<'w> ListsOfRows<'w> {
    #[inline(always)]
    fn list(&self, nth: usize) -> Option<&'w List> {
        #[cold]
        fn mapped(relation: &RelationRecord, side: Side, owner: Entity) -> Option<&List> {
            relation.topology.heads[side as usize].get(&owner)
        }

        match self.cells.place(nth) {
            // SAFETY: `place` returns only cells that hold a value, and the values of a side's record are lists.
            Some((column, row)) => Some(unsafe { self.record.values.cell(column, row).as_ref() }),
            None if self.relation.rules.mapped => mapped(self.relation, self.side, self.rows[nth]),
            None => None,
        }
    }

    /// The other ends of the links of the `nth` row, if it has any.
    #[inline(always)]
    pub(crate) fn others(&self, nth: usize) -> Option<Linked<'w>> {
        Some(self.relation.lists(self.side).others(self.list(nth)?))
    }

    /// Panics unless this is the source side, and the relation's values are `R`s.
    #[inline(always)]
    pub(crate) fn with_values<R: 'static>(self) -> LinksOfRows<'w, R> {
        assert!(self.side == Side::Out && self.relation.pool.descriptor().stores::<R>());
        LinksOfRows(self, PhantomData)
    }
}

impl<'w, R> LinksOfRows<'w, R> {
    /// The outgoing links of the `nth` row, if it has any.
    #[inline(always)]
    pub(crate) fn links(&self, nth: usize) -> Option<Links<'w, R>> {
        let (relation, list) = (self.0.relation, self.0.list(nth)?);
        // SAFETY: `with_values` checked the side and the type of the pool. The store is borrowed for `'w`, so nothing
        // writes the values.
        Some(unsafe { Links::new(relation.lists(Side::Out).ends(list), &relation.pool) })
    }
}
