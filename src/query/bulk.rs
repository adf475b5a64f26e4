//! Lists what a query matches, so that the world can then change it.
//!
//! The list names entities, never tables, since a change can renumber those.

#![allow(unsafe_code)]

use super::cache::{EXCESS, START, TABLE};
use super::pieces::enter_entry;
use super::terms::Terms;
use super::view::{View, Whole};
use super::{data::QueryData, filters::QueryFilter};
use crate::base::ids::{DenseId, TableId};
use crate::base::word::{WORD, find, pop, span};
use crate::base::{handle::Entity, vec_bytes};
use crate::store::Store;
use alloc::vec::Vec;

/// A table in which every row matched. Rows that it has gained since come after those.
#[derive(Clone, Copy)]
pub(crate) struct Block {
    first: Entity,
    pub(crate) len: usize,
}

impl Block {
    /// Panics if the first entity has died.
    pub(crate) fn table(self, store: &Store) -> TableId {
        store.entities().locate(self.first).expect("a block is used before its rows change").table
    }
}

/// The entities that matched in one run, each once. How they are divided depends only on the rows of the tables.
#[derive(Default)]
pub(crate) struct Matches {
    pub(crate) blocks: Vec<Block>,
    /// Those of the other tables.
    pub(crate) loose: Vec<Entity>,
}

impl Matches {
    pub(crate) fn len(&self) -> usize {
        self.loose.len() + self.blocks.iter().map(|block| block.len).sum::<usize>()
    }

    /// Makes loose entities of the blocks that `keep` rejects.
    pub(crate) fn keep_blocks(&mut self, store: &Store, keep: impl Fn(Block, TableId) -> bool) {
        self.blocks.retain(|&block| {
            let table = block.table(store);
            let kept = keep(block, table);
            if !kept {
                self.loose.extend_from_slice(&store.tables().rows(table)[..block.len]);
            }
            kept
        });
    }

    pub(crate) fn bytes(&self) -> usize {
        vec_bytes(&self.blocks) + vec_bytes(&self.loose)
    }
}

impl<D: QueryData, F: QueryFilter> View<'_, D, F> {
    /// Replaces `matches` with this view's.
    pub(crate) fn list_matches(&self, matches: &mut Matches) {
        matches.blocks.clear();
        matches.loose.clear();
        for entry in self.cache.unmerged_entries().chunks_exact(self.cache.stride()) {
            let table = TableId::from_raw(entry[TABLE]);
            let rows = self.store.tables().rows(table);
            let (start, end) = (entry[START] as usize, (rows.len() as u32).wrapping_add(entry[EXCESS]) as usize);
            if start == end {
                continue;
            }
            // SAFETY: the entry is from this view's cache, and only rows of it are selected. Nobody writes their ticks while
            // the view is borrowed.
            let select = unsafe {
                let (cursor, seen) = (enter_entry::<Whole<D, F>>(&self.base, table, entry.as_ptr()), self.run.seen);
                if Whole::<D, F>::table_quiet(&cursor, seen) {
                    continue;
                }
                move |word, rows| Whole::<D, F>::select(&cursor, word, rows, seen)
            };
            let all_pass = || Whole::<D, F>::DENSE || find(start, end, |word, rows| rows & !select(word, rows)) == end;
            if end - start == rows.len() && all_pass() {
                matches.blocks.push(Block { first: rows[0], len: rows.len() });
                continue;
            }
            for word in start / WORD..end.div_ceil(WORD) {
                let mut bits = select(word, span(start.max(word * WORD), end));
                while bits != 0 {
                    matches.loose.push(rows[word * WORD + pop(&mut bits)]);
                }
            }
        }
    }
}
