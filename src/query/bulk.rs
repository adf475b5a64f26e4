//! Lists a query's matches for `despawn_all`, `insert_all` and `remove_all`, which then change them.
//!
//! The list identifies tables by an entity in them, never by id, since the changes can renumber tables.

#![allow(unsafe_code)]

use super::cache::{TABLE, entry_rows};
use super::pieces::enter_entry;
use super::terms::Terms;
use super::view::{AllTerms, View};
use super::{data::QueryData, filters::QueryFilter};
use crate::base::ids::{DenseId, TableId};
use crate::base::word::{WORD, find, pop, span};
use crate::base::{handle::Entity, vec_bytes};
use crate::store::Store;
use alloc::vec::Vec;
use core::ops::Range;

/// A table in which every row matched. These are its first `len` rows, since any that it has gained come after them.
#[derive(Clone, Copy)]
pub(crate) struct Block {
    first: Entity,
    pub(crate) len: usize,
}

impl Block {
    /// The block's table. Panics if the block's first entity has been despawned.
    pub(crate) fn table(self, store: &Store) -> TableId {
        store.entities().locate(self.first).expect("a block is used before its rows change").table
    }
}

/// The entities that matched in one run, each once. How they are divided between `blocks` and `loose` depends only on
/// the tables' rows, not on the state of the cache, so it is deterministic.
#[derive(Default)]
pub(crate) struct Matches {
    pub(crate) blocks: Vec<Block>,
    /// The matching entities that are not in a block.
    pub(crate) loose: Vec<Entity>,
}

impl Matches {
    pub(crate) fn len(&self) -> usize {
        self.loose.len() + self.blocks.iter().map(|block| block.len).sum::<usize>()
    }

    /// Removes the blocks that `keep` rejects, and adds their entities to `loose`.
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
    /// Replaces the contents of `matches` with this view's matches.
    pub(crate) fn list_matches(&self, matches: &mut Matches) {
        matches.blocks.clear();
        matches.loose.clear();
        for entry in self.cache.unmerged_entries().chunks_exact(self.cache.stride()) {
            let table = TableId::from_raw(entry[TABLE]);
            let rows = self.store.tables().rows(table);
            let Range { start, end } = entry_rows(entry, rows.len());
            if start == end {
                continue;
            }
            // SAFETY: the entry is from this view's cache, and only its rows are selected. Nothing writes their ticks
            // while the view is borrowed.
            let select = unsafe {
                let (cursor, seen) = (enter_entry::<AllTerms<D, F>>(&self.base, table, entry.as_ptr()), self.run.seen);
                if AllTerms::<D, F>::table_unchanged(&cursor, seen) {
                    continue;
                }
                move |word, rows| AllTerms::<D, F>::select(&cursor, word, rows, seen)
            };
            let all_pass =
                || AllTerms::<D, F>::DENSE || find(start, end, |word, rows| rows & !select(word, rows)) == end;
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
