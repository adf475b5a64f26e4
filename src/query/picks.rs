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
    /// Whether a run finds its rows from a list of sources, and not from tables. It does if a pair is required, or a link
    /// in an ordinary entity's relation.
    pub(super) by_sources: bool,
    /// Memory for such a list.
    sources: Vec<Entity>,
}

impl IdFilter {
    pub(super) fn push(&mut self, id: Id, with: bool) {
        self.wanted.push((id, with));
        self.per_row |= is_link(id);
        self.by_sources |=
            with && (matches!(id.0, Form::Pair(..)) || matches!(id.0, Form::AnyTarget(e) if !e.is_type()));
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

    /// The components that a row must have a column of. A relation is among them only once it is known to have columns,
    /// since a cache does not hear when one becomes mapped.
    pub(super) fn required(&self, store: &Store) -> impl Iterator<Item = ComponentId> {
        let has_columns =
            |id: Id, resolved: Resolved| !is_link(id) || (resolved.link.is_some() && !store.is_mapped(resolved));
        let both = self.wanted.iter().zip(&self.resolved);
        both.filter(move |&(&(id, with), &(resolved, _))| with && has_columns(id, resolved))
            .map(|(_, (id, _))| id.component)
    }

    /// Whether a row of the table can ever pass.
    pub(super) fn admits(&self, store: &Store, table: TableId) -> bool {
        let mut excluded =
            self.resolved.iter().filter(|(_, with)| !with).map(|(id, _)| &store.registry()[id.component]);
        self.required(store).all(|component| store.registry()[component].column(table).is_some())
            && excluded.all(|record| record.descriptor.storage.maybe || record.column(table).is_none())
    }

    /// Whether an entity passes. This resolves the ids anew, since a get is not a run.
    pub(super) fn passes(&self, store: &Store, entity: Entity) -> bool {
        self.wanted.iter().all(|&(id, with)| store.has_id(entity, store.resolve(id)) == with)
    }

    /// Those of `rows` that pass, in an admitted table.
    fn select(&self, store: &Store, table: TableId, word: usize, rows: Word) -> Word {
        self.resolved.iter().fold(rows, |rows, &(id, with)| {
            let (record, mapped) = (&store.registry()[id.component], store.is_mapped(id));
            let mut holders = match record.column(table) {
                Some(column) => record.presence.get(column.index()).map_or(rows, |bits| rows & bits.words()[word]),
                None if mapped => rows,
                None => 0,
            };
            let mut unsure = if mapped || matches!(id.link, Some((_, Some(_)))) { holders } else { 0 };
            while unsure != 0 {
                let position = pop(&mut unsure);
                let holds = store.has_id(store.tables().rows(table)[word * WORD + position], id);
                holders &= !(Word::from(!holds) << position);
            }
            if with { holders } else { rows & !holders }
        })
    }

    /// Fills `sources` from the shortest list that a required pair has, or else from a required mapped relation.
    fn list_sources(&self, store: &Store, sources: &mut Vec<Entity>) {
        let links = self.resolved.iter().filter_map(|&(id, with)| id.link.filter(|_| with));
        let pairs = links.clone().filter_map(|(relation, target)| Some(store.linked(relation, Side::In, target?)));
        sources.clear();
        if let Some(shortest) = pairs.min_by_key(ExactSizeIterator::len) {
            sources.extend(shortest);
        } else if let Some((relation, _)) = { links }.find(|&(relation, _)| store.relations()[relation].rules.mapped) {
            store.list_mapped_sources(relation, sources);
        }
    }
}

fn is_link(id: Id) -> bool {
    matches!(id.0, Form::Pair(..) | Form::AnyTarget(_))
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

        if self.ids.by_sources {
            let mut sources = core::mem::take(&mut self.ids.sources);
            self.ids.list_sources(store, &mut sources);
            for &source in &sources {
                if let Some(at) = store.entities().locate_ordinary(source)
                    && self.ids.resolved.iter().all(|&(id, with)| store.has_id(source, id) == with)
                    && let Some(slot) = self.slot_of.get(at.table).or_else(|| self.examine(store, at.table))
                {
                    push(&mut self.list, &self.slots[slot.index()..][..stride], at.row.index()..at.row.index() + 1);
                }
            }
            self.ids.sources = sources;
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

    /// Gives a query that goes by sources the entry that a lookup of this entity needs, outside a run.
    #[inline(never)]
    pub(super) fn meet(&mut self, store: &Store, entity: Entity) {
        if let Some(at) = store.entities().locate_ordinary(entity)
            && self.ids.by_sources
            && self.slot_of.get(at.table).is_none()
            && self.ids.passes(store, entity)
        {
            self.ids.resolve(store);
            self.examine(store, at.table);
        }
    }
}
