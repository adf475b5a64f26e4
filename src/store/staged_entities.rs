//! Spawns many entities from staged values, with the links among them. Copies and scenes use this.
//!
//! All checks and table growth come first, so either every entity is spawned or none is.

#![allow(unsafe_code)]

use super::Store;
use super::staged::Staged;
use crate::base::commit::Commit;
use crate::base::ids::{RelationId, TableId};
use crate::base::{handle::Entity, vec_bytes};
use crate::entity::Entities;
use alloc::vec::Vec;

/// Describes a `Staged` queue that holds the values of some new entities, followed by the values of their links. The
/// entities will get the store's upcoming ids, in order.
#[derive(Default)]
pub(crate) struct StagedEntities {
    /// For each entity, the position in the queue where its values end.
    pub(crate) rows: Vec<usize>,
    /// The relation, the source and the target of each link. Each link has one value in the queue.
    pub(crate) links: Vec<(RelationId, Entity, Entity)>,
    /// Scratch memory: each entity's table, in entity order and sorted.
    tables: Vec<TableId>,
    sorted: Vec<TableId>,
}

impl StagedEntities {
    pub(crate) fn clear(&mut self) {
        self.rows.clear();
        self.links.clear();
    }

    pub(crate) fn bytes(&self) -> usize {
        vec_bytes(&self.rows) + vec_bytes(&self.links) + vec_bytes(&self.tables) + vec_bytes(&self.sorted)
    }
}

impl Store {
    /// Spawns the entities and makes the links. Required components are not added, and links are not checked for loops.
    ///
    /// Panics, with no entity changed, if an entity's value is not of its component's type, or if a table cannot grow.
    /// Aborts if a link cannot be made.
    pub(crate) fn commit_all(&mut self, staged: &mut Staged, staged_entities: &mut StagedEntities) {
        let StagedEntities { rows, links, tables, sorted } = staged_entities;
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
            // SAFETY: `expect_types` has checked the values, and the table has a column for exactly the ordinary ones.
            unsafe {
                let owner = self.push_row(table, Entities::allocate);
                self.fill(staged, values(row).len(), owner, TableId::EMPTY);
            }
        }
        for &(relation, source, target) in &*links {
            self.commit_link(staged, relation, source, target);
        }
        commit.end();
        self.drop_queue.drop_all();
    }
}
