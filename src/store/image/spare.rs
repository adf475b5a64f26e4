//! The memory that a store keeps between restores, so that a warm one allocates nothing. It holds no values then.

use crate::base::ids::{ComponentId, TableId};
use crate::base::vec_bytes;
use crate::column::{pile::Pile, pool::Pool};
use crate::store::staged::Staged;
use alloc::vec::Vec;

#[derive(Default)]
pub(in crate::store) struct Spare {
    /// The clones that are made before the store is touched, by the image's component ids.
    pub(super) incoming: Vec<Pile>,
    /// The old values of ordinary entities that need dropping, by the ids that the store had.
    pub(super) outgoing: Vec<Pile>,
    /// The old values of the entities that stand for types.
    pub(super) evicted: Staged,
    /// By the store's relation ids: clones of the image's link values, and after the swap the old ones.
    pub(super) pools: Vec<Pool>,
    /// The store's id for each of the image's components, or `UNKNOWN`, and for each of its tables.
    pub(super) ids: Vec<ComponentId>,
    pub(super) tables: Vec<TableId>,
    pub(super) signature: Vec<ComponentId>,
}

impl Spare {
    /// Drops every value. If one of them panics, the caller drops this, and with it the rest.
    pub(super) fn clear(&mut self) {
        self.incoming.iter_mut().chain(&mut self.outgoing).for_each(Pile::clear);
        self.evicted.clear();
        self.pools.iter_mut().for_each(Pool::clear);
    }

    pub(in crate::store) fn bytes(&self) -> usize {
        let piles: usize = self.incoming.iter().chain(&self.outgoing).map(Pile::bytes).sum();
        (size_of::<Spare>() + piles + vec_bytes(&self.incoming) + vec_bytes(&self.outgoing) + self.evicted.bytes())
            + (self.pools.iter().map(Pool::bytes).sum::<usize>() + vec_bytes(&self.pools))
            + (vec_bytes(&self.ids) + vec_bytes(&self.tables) + vec_bytes(&self.signature))
    }
}
