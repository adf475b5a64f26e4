//! Commits many erased rows, and the links among them, as one change: copies, and the entities of a scene.

#![allow(unsafe_code)]

use super::Store;
use super::staged::Staged;
use crate::base::commit::Commit;
use crate::base::ids::{RelationId, TableId};
use crate::base::{handle::Entity, vec_bytes};
use crate::entity::Entities;
use alloc::vec::Vec;

/// What a queue's values are for: first the rows, and then the links. The rows will get the upcoming ids, in order.
#[derive(Default)]
pub(crate) struct Newcomers {
    /// Where in the queue each row's values end.
    pub(crate) rows: Vec<usize>,
    /// The relation, the source and the target of each link, which has one value.
    pub(crate) links: Vec<(RelationId, Entity, Entity)>,
    /// Memory that is kept between calls.
    tables: Vec<TableId>,
    sorted: Vec<TableId>,
}

impl Newcomers {
    pub(crate) fn clear(&mut self) {
        self.rows.clear();
        self.links.clear();
    }

    pub(crate) fn bytes(&self) -> usize {
        vec_bytes(&self.rows) + vec_bytes(&self.links) + vec_bytes(&self.tables) + vec_bytes(&self.sorted)
    }
}

impl Store {
    /// Spawns the rows and makes the links. Nothing that the values require is added, and no link is checked for a
    /// loop.
    ///
    /// Panics, with no entity changed, if a row's value is not of its component's type or a table cannot grow. Aborts
    /// if a link cannot be made.
    pub(crate) fn commit_all(&mut self, staged: &mut Staged, newcomers: &mut Newcomers) {
        let Newcomers { rows, links, tables, sorted } = newcomers;
        let values = |row: usize| row.checked_sub(1).map_or(0, |previous| rows[previous])..rows[row];
        self.expect_types(staged, rows.last().copied().unwrap_or(0));
        self.destinations(rows.len(), tables, |store, row, signature| {
            let components = staged.values()[values(row)].iter().map(|value| value.component);
            signature.extend(components.filter(|&component| !store.records[component].descriptor.storage.maybe));
        });
        sorted.clone_from(tables);
        sorted.sort_unstable();
        sorted.chunk_by(PartialEq::eq).for_each(|same| self.make_room(same[0], same.len()));
        self.entities.make_room(rows.len());

        let commit = Commit::begin();
        self.clock.advance(1);
        for (row, &table) in tables.iter().enumerate() {
            // SAFETY: the values have been checked, and the table has a column for exactly those that are ordinary.
            unsafe {
                let owner = self.push_row(table, Entities::allocate);
                self.fill(staged, values(row).len(), owner, TableId::EMPTY);
            }
        }
        for &(relation, source, target) in &*links {
            self.commit_link(staged, relation, source, target);
        }
        commit.end();
        self.doomed.drop_all();
    }
}
