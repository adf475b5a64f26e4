//! Applies the id filters (`with_id`, `without_id`) that can differ between the rows of a table: those of maybe
//! components and of links.
//!
//! When a run begins, the rows that pass are listed as cache entries. So the loops that walk entries need no code for
//! id filters.

#![allow(unsafe_code)]

use super::cache::{Cache, TABLE, push_part};
use super::matcher::{Matcher, Strategy};
use super::term::{Need, Subject};
use crate::base::handle::Entity;
use crate::base::ids::{DenseId, TableId};
use crate::base::word::{Selection, WORD, Word, for_each_stretch, retain};
use crate::store::{Store, record::Side};
use alloc::vec::Vec;

#[derive(Default)]
pub(super) struct Picks {
    /// One entry for each range of consecutive rows that passed when the current run began.
    pub(super) entries: Vec<u32>,
    /// A buffer for the sources that `Strategy::Sources` goes through.
    sources: Vec<Entity>,
}

impl Matcher {
    /// The position of the first id filter that rejects an entity. It resolves the ids itself, since a lookup can come
    /// outside a run, when `self.ids` may be stale.
    pub(super) fn refusing_id(&self, store: &Store, entity: Entity) -> Option<usize> {
        self.terms().iter().position(|term| match term.subject {
            Subject::Id(id) => store.has_id(entity, store.resolve(id)) != (term.need == Need::Present),
            Subject::Type(_) => false,
        })
    }

    /// Narrows `rows`, in one word of a matching table, to those that pass every id filter.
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

    /// Fills `sources` with the sources of the required pair that has the fewest. If no pair is required, it lists all
    /// sources of a required mapped relation.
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
    /// Lists the rows that pass the id filters. If a pair is required, it visits only the entities that link to its
    /// target.
    ///
    /// # Safety
    /// The cache must be current.
    pub(super) unsafe fn pick(&mut self, store: &Store) {
        self.matcher.resolve_ids(store);
        self.picks.entries.clear();
        let (stride, tables) = (self.stride(), store.tables());

        if self.matcher.strategy == Strategy::Sources {
            let mut sources = core::mem::take(&mut self.picks.sources);
            self.matcher.list_sources(store, &mut sources);
            for &source in &sources {
                if let Some(at) = store.entities().locate_ordinary(source)
                    && self.matcher.ids().all(|(id, with)| store.has_id(source, id) == with)
                    // SAFETY: a current cache has its terms resolved.
                    && let Some(id) = self.entry_of.get(at.table).or_else(|| unsafe { self.examine(store, at.table) })
                {
                    let (row, entry) = (at.row.index(), &self.table_entries[id.index()..][..stride]);
                    push_part(&mut self.picks.entries, entry, row..row + 1, tables.len(at.table));
                }
            }
            self.picks.sources = sources;
            return;
        }
        for entry in self.table_entries.chunks_exact(stride) {
            let table = TableId::from_raw(entry[TABLE]);
            let (len, entries) = (tables.len(table), &mut self.picks.entries);
            let select = |word, rows| Selection { rows: self.matcher.select(store, table, word, rows), breaks: 0 };
            for_each_stretch(0..len, select, |rows| push_part(entries, entry, rows, len));
        }
    }

    /// Under `Strategy::Sources`, makes sure that the entity's table has an entry if the entity matches. A lookup
    /// outside a run needs this, because only runs add entries otherwise.
    ///
    /// # Safety
    /// The cache must be current.
    #[inline(never)]
    pub(super) unsafe fn ensure_entry(&mut self, store: &Store, entity: Entity) {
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
