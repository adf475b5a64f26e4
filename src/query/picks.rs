//! `with_id` and `without_id`: filters that a query's type does not show.
//!
//! An ordinary id decides whole tables. One that differs from row to row, a maybe component or a link, is applied when a
//! run begins, by listing the rows that pass as entries. So the loops that walk entries have no code for ids.

use super::cache::{Cache, EXCESS, START, TABLE};
use crate::base::handle::Entity;
use crate::base::ids::{ComponentId, DenseId, TableId};
use crate::base::word::{WORD, Word, find, pop};
use crate::links::Contents;
use crate::links::id::{Id, Resolved};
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
    }

    pub(super) fn is_empty(&self) -> bool {
        self.wanted.is_empty()
    }

    pub(super) fn resolve(&mut self, contents: &Contents) {
        self.resolved.clear();
        self.resolved.extend(self.wanted.iter().map(|&(id, with)| (contents.resolve(id), with)));
        self.per_row |= self.resolved.iter().any(|(id, _)| contents.store.registry[id.component].descriptor.maybe);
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
            let record = &store.registry[id.component];
            record.column(table).is_some() == with || (!with && record.descriptor.maybe)
        })
    }

    /// Whether an entity passes. This resolves the ids anew, since a get is not a run.
    pub(super) fn passes(&self, contents: &Contents, entity: Entity) -> bool {
        self.wanted.iter().all(|&(id, with)| contents.has(entity, contents.resolve(id)) == with)
    }

    /// Those of `rows` that pass, in an admitted table. No pair is required.
    fn select(&self, contents: &Contents, table: TableId, word: usize, rows: Word) -> Word {
        self.resolved.iter().fold(rows, |rows, &(id, with)| {
            let record = &contents.store.registry[id.component];
            let Some(presence) = record.column(table).and_then(|column| record.presence.get(column.index())) else {
                return if with && record.column(table).is_none() { 0 } else { rows };
            };
            let mut holders = rows & presence.words()[word];
            let mut unsure = if id.link.is_some() { holders } else { 0 };
            while unsure != 0 {
                let position = pop(&mut unsure);
                let holds = contents.has(contents.store.tables.rows(table)[word * WORD + position], id);
                holders &= !(Word::from(!holds) << position);
            }
            if with { holders } else { rows & !holders }
        })
    }
}

impl Cache {
    /// Lists the rows that the ids pass. With a pair among them, that costs only what links to its target.
    pub(super) fn pick(&mut self, contents: &Contents) {
        self.ids.resolve(contents);
        self.list.clear();
        let (stride, tables) = (self.stride(), &contents.store.tables);
        let mut push = |slot: &[u32], rows: Range<usize>| {
            let entry = self.list.len();
            self.list.extend_from_slice(slot);
            self.list[entry + START] = rows.start as u32;
            self.list[entry + EXCESS] = (rows.end as u32).wrapping_sub(tables.lens[slot[TABLE] as usize]);
        };

        let pairs = self.ids.resolved.iter().filter_map(|&(id, with)| id.link.filter(|_| with));
        let rings = pairs.map(|(relation, target)| contents.ring(relation, Side::In, target));
        if let Some(sources) = rings.min_by_key(ExactSizeIterator::len) {
            for (_, source) in sources {
                if let Some(at) = contents.store.entities.locate_ordinary(source)
                    && let Some(slot) = self.slot_of.get(at.table)
                    && self.ids.resolved.iter().all(|&(id, with)| contents.has(source, id) == with)
                {
                    push(&self.slots[slot.index()..][..stride], at.row.index()..at.row.index() + 1);
                }
            }
            return;
        }
        for slot in self.slots.chunks_exact(stride) {
            let table = TableId::from_raw(slot[TABLE]);
            let (mut row, len) = (0, tables.len(table));
            while row < len {
                let start = find(row, len, |word, rows| self.ids.select(contents, table, word, rows));
                row = find(start, len, |word, rows| rows & !self.ids.select(contents, table, word, rows));
                if start < row {
                    push(slot, start..row);
                }
            }
        }
    }
}
