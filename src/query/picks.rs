//! `with_id` and `without_id`: filters that a query's type does not show.
//!
//! An ordinary id decides whole tables. One that differs from row to row, a maybe component or a link, is applied when a
//! run begins, by listing the rows that pass as entries. So the loops that walk entries have no code for ids.

use super::cache::{Cache, EXCESS, START, TABLE};
use crate::base::handle::Entity;
use crate::base::ids::{ComponentId, DenseId, TableId};
use crate::base::word::{WORD, Word, find, pop};
use crate::links::id::{Form, Id, Resolved};
use crate::store::{Store, record::Side};
use alloc::vec::Vec;
use core::ops::Range;

#[derive(Default)]
pub(crate) struct IdFilter {
    /// Each id, and whether entities must have it or must lack it.
    wanted: Vec<(Id, bool)>,
    resolved: Vec<(Resolved, bool)>,
    /// Whether any of them can differ between the rows of a table.
    pub(super) per_row: bool,
}

impl IdFilter {
    pub(super) fn push(&mut self, id: Id, with: bool) {
        self.wanted.push((id, with));
        self.per_row |= self.has_pair();
    }

    /// Whether a link to one target is required. A run then finds its rows from that target's sources.
    #[inline]
    pub(super) fn has_pair(&self) -> bool {
        self.wanted.iter().any(|&(id, with)| with && matches!(id.0, Form::Pair(..)))
    }

    pub(super) fn names(&self, component: ComponentId) -> bool {
        self.resolved.iter().any(|(id, _)| id.component == component)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.wanted.is_empty()
    }

    pub(super) fn resolve(&mut self, store: &Store) {
        self.resolved.clear();
        self.resolved.extend(self.wanted.iter().map(|&(id, with)| (store.resolve(id), with)));
        self.per_row |= self.resolved.iter().any(|(id, _)| store.registry()[id.component].descriptor.storage.maybe);
    }

    pub(super) fn required(&self) -> impl Iterator<Item = ComponentId> {
        self.resolved.iter().filter(|(_, with)| *with).map(|(id, _)| id.component)
    }

    pub(super) fn requires(&self, component: ComponentId) -> bool {
        self.required().any(|required| required == component)
    }

    /// Whether a row of the table can ever pass.
    pub(super) fn admits(&self, store: &Store, table: TableId) -> bool {
        self.resolved.iter().all(|&(id, with)| {
            let record = &store.registry()[id.component];
            record.column(table).is_some() == with || (!with && record.descriptor.storage.maybe)
        })
    }

    /// Whether an entity passes. This resolves the ids anew, since a get is not a run.
    pub(super) fn passes(&self, store: &Store, entity: Entity) -> bool {
        self.wanted.iter().all(|&(id, with)| store.has_id(entity, store.resolve(id)) == with)
    }

    /// Those of `rows` that pass, in an admitted table. No pair is required.
    fn select(&self, store: &Store, table: TableId, word: usize, rows: Word) -> Word {
        self.resolved.iter().fold(rows, |rows, &(id, with)| {
            let record = &store.registry()[id.component];
            let Some(presence) = record.column(table).and_then(|column| record.presence.get(column.index())) else {
                return if with && record.column(table).is_none() { 0 } else { rows };
            };
            let mut holders = rows & presence.words()[word];
            let mut unsure = if id.link.is_some() { holders } else { 0 };
            while unsure != 0 {
                let position = pop(&mut unsure);
                let holds = store.has_id(store.tables().rows(table)[word * WORD + position], id);
                holders &= !(Word::from(!holds) << position);
            }
            if with { holders } else { rows & !holders }
        })
    }
}

impl Cache {
    /// Lists the rows that the ids pass. With a pair among them, that costs only what links to its target.
    pub(super) fn pick(&mut self, store: &Store) {
        self.ids.resolve(store);
        self.list.clear();
        let (stride, tables) = (self.stride(), store.tables());
        let push = |list: &mut Vec<u32>, slot: &[u32], rows: Range<usize>| {
            let entry = list.len();
            list.extend_from_slice(slot);
            list[entry + START] = rows.start as u32;
            list[entry + EXCESS] = (rows.end as u32).wrapping_sub(tables.lens[slot[TABLE] as usize]);
        };

        if self.ids.has_pair() {
            let pairs = self.ids.resolved.iter().filter_map(|&(id, with)| id.link.filter(|_| with));
            let sources = pairs.map(|(relation, target)| store.linked(relation, Side::In, target));
            for source in sources.min_by_key(ExactSizeIterator::len).into_iter().flatten() {
                if let Some(at) = store.entities().locate_ordinary(source)
                    && self.ids.resolved.iter().all(|&(id, with)| store.has_id(source, id) == with)
                    && let Some(slot) = self.slot_of.get(at.table).or_else(|| self.examine(store, at.table))
                {
                    push(&mut self.list, &self.slots[slot.index()..][..stride], at.row.index()..at.row.index() + 1);
                }
            }
            return;
        }
        for slot in self.slots.chunks_exact(stride) {
            let table = TableId::from_raw(slot[TABLE]);
            let (mut row, len) = (0, tables.len(table));
            while row < len {
                let start = find(row, len, |word, rows| self.ids.select(store, table, word, rows));
                row = find(start, len, |word, rows| rows & !self.ids.select(store, table, word, rows));
                if start < row {
                    push(&mut self.list, slot, start..row);
                }
            }
        }
    }

    /// Gives a query that requires a pair the entry that a lookup of this entity needs, outside a run.
    #[inline(never)]
    pub(super) fn meet(&mut self, store: &Store, entity: Entity) {
        if let Some(at) = store.entities().locate_ordinary(entity)
            && self.ids.has_pair()
            && self.slot_of.get(at.table).is_none()
            && self.ids.passes(store, entity)
        {
            self.ids.resolve(store);
            self.examine(store, at.table);
        }
    }
}
