//! Applies the ids that can differ between the rows of a table: those of maybe components, and links.
//!
//! When a run begins, the rows that pass are listed as entries. So the loops that walk entries have no code for ids.

#![allow(unsafe_code)]

use super::cache::{Cache, TABLE, push_part};
use super::matcher::{Matcher, Route};
use super::term::{Key, Need};
use crate::base::handle::Entity;
use crate::base::ids::{DenseId, TableId};
use crate::base::word::{Selection, WORD, Word, for_each_stretch, retain};
use crate::store::{Store, record::Side};
use alloc::vec::Vec;

#[derive(Default)]
pub(super) struct Picks {
    /// One for each run of rows that passed when this run began.
    pub(super) entries: Vec<u32>,
    /// Memory for a list of sources.
    sources: Vec<Entity>,
}

impl Matcher {
    /// The position of the first id that turns an entity away. It resolves the ids anew, since a get is not a run.
    pub(super) fn refusing_id(&self, store: &Store, entity: Entity) -> Option<usize> {
        self.terms().iter().position(|term| match term.key {
            Key::Id(id) => store.has_id(entity, store.resolve(id)) != (term.need == Need::Present),
            Key::Type(_) => false,
        })
    }

    /// Those of `rows` that pass, in a matching table.
    fn select(&self, store: &Store, table: TableId, word: usize, rows: Word) -> Word {
        self.ids().fold(rows, |rows, (id, with)| {
            let (record, mapped) = (&store.records()[id.component], store.is_mapped(id));
            let mut holders = match record.column(table) {
                Some(column) => record.presence.get(column.index()).map_or(rows, |bits| rows & bits.words()[word]),
                None if mapped => rows,
                None => 0,
            };
            if mapped || matches!(id.link, Some((_, Some(_)))) {
                holders =
                    retain(holders, |position| store.has_id(store.tables().rows(table)[word * WORD + position], id));
            }
            if with { holders } else { rows & !holders }
        })
    }

    /// Fills `sources` from the shortest list that a required pair has, or else from a required mapped relation.
    fn list_sources(&self, store: &Store, sources: &mut Vec<Entity>) {
        let links = self.ids().filter_map(|(id, with)| id.link.filter(|_| with));
        let pairs = links.clone().filter_map(|(relation, target)| Some(store.linked(relation, Side::In, target?)));
        sources.clear();
        if let Some(shortest) = pairs.min_by_key(ExactSizeIterator::len) {
            sources.extend(shortest);
        } else if let Some((relation, _)) = { links }.find(|&(relation, _)| store.relations()[relation].rules.mapped) {
            store.list_mapped_sources(relation, sources);
        }
    }
}

impl Cache {
    /// Lists the rows that the ids pass. With a pair among them, that costs only what links to its target.
    ///
    /// # Safety
    /// The cache is current.
    pub(super) unsafe fn pick(&mut self, store: &Store) {
        self.matcher.resolve_ids(store);
        self.picks.entries.clear();
        let (stride, tables) = (self.stride(), store.tables());

        if self.matcher.route == Route::Sources {
            let mut sources = core::mem::take(&mut self.picks.sources);
            self.matcher.list_sources(store, &mut sources);
            for &source in &sources {
                if let Some(at) = store.entities().locate_ordinary(source)
                    && self.matcher.ids().all(|(id, with)| store.has_id(source, id) == with)
                    // SAFETY: a current cache has its terms resolved.
                    && let Some(slot) = self.entry_of.get(at.table).or_else(|| unsafe { self.examine(store, at.table) })
                {
                    let (row, entry) = (at.row.index(), &self.slots[slot.index()..][..stride]);
                    push_part(&mut self.picks.entries, entry, row..row + 1, tables.len(at.table));
                }
            }
            self.picks.sources = sources;
            return;
        }
        for slot in self.slots.chunks_exact(stride) {
            let table = TableId::from_raw(slot[TABLE]);
            let (len, entries) = (tables.len(table), &mut self.picks.entries);
            let select = |word, rows| Selection { rows: self.matcher.select(store, table, word, rows), breaks: 0 };
            for_each_stretch(0..len, select, |rows| push_part(entries, slot, rows, len));
        }
    }

    /// Gives a query that goes by sources the entry that a lookup of this entity needs, outside a run.
    ///
    /// # Safety
    /// The cache is current.
    #[inline(never)]
    pub(super) unsafe fn meet(&mut self, store: &Store, entity: Entity) {
        if let Some(at) = store.entities().locate_ordinary(entity)
            && self.entry_of.get(at.table).is_none()
            && self.matcher.refusing_id(store, entity).is_none()
        {
            self.matcher.resolve_ids(store);
            // SAFETY: a current cache has its terms resolved.
            unsafe { self.examine(store, at.table) };
        }
    }
}
