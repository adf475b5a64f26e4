//! The plan of one restore, and the values on their way in and out. A store keeps the memory, so that a warm restore
//! allocates nothing. It holds no values in between.

use super::{Held, slots::Differing};
use crate::base::ids::{ColumnId, ComponentId, RelationId, Row, TableId};
use crate::base::{handle::Entity, tick::Tick, vec_bytes, word::Word};
use crate::column::{pile::Pile, pool::Pool};
use crate::store::staged::Staged;
use alloc::vec::Vec;
use core::ops::Range;

/// Consecutive columns of one of an image's components, and the first of the clones that were made of them, if any
/// were.
pub(super) struct Source {
    /// A position in `Image::components`, and some among that shelf's spans.
    pub(super) component: usize,
    pub(super) spans: Range<usize>,
    /// A position in the component's incoming pile.
    pub(super) clones: usize,
}

/// Some rows of a column that stays, whose values are exchanged for an image's.
pub(super) struct Patch {
    /// One column.
    pub(super) source: Source,
    pub(super) component: ComponentId,
    pub(super) column: ColumnId,
    pub(super) table: TableId,
    /// The row of an entity that stands for a type. It is then the only row of both columns.
    pub(super) held: Option<Row>,
    /// A block, and the rows of it.
    pub(super) rows: (usize, Word),
}

/// A transient value that has been taken out of its row.
#[derive(Clone, Copy)]
pub(super) struct Carried {
    pub(super) component: ComponentId,
    pub(super) entity: Entity,
    /// Its position in the component's carried pile.
    pub(super) position: usize,
    pub(super) ticks: Option<[Tick; 2]>,
}

#[derive(Default)]
pub(in crate::store) struct Spare {
    /// The store's id for each of the image's components, or `UNKNOWN`, and the inverse.
    pub(super) ids: Vec<ComponentId>,
    pub(super) positions: Vec<Option<usize>>,
    /// The store's id for each of the image's tables, by their position in `Image::rows`, and by their old ids.
    pub(super) tables: Vec<Option<TableId>>,
    pub(super) by_old_id: Vec<Option<TableId>>,
    /// By the store's table ids: whether the rows stay.
    pub(super) stays: Vec<bool>,
    /// The positions of the image's tables whose rows come back.
    pub(super) refilled: Vec<usize>,
    pub(super) slots: Differing,
    pub(super) changed_slots: Vec<u32>,

    pub(super) patches: Vec<Patch>,
    /// The columns that are emptied, and the values that are taken off entities that stand for types.
    pub(super) evictions: Vec<(ComponentId, ColumnId, TableId)>,
    pub(super) departures: Vec<(Entity, ComponentId)>,
    /// The image's columns that are copied whole.
    pub(super) fills: Vec<Source>,
    /// The relations of Rust types whose links go.
    pub(super) relinked: Vec<RelationId>,
    /// By the store's relation ids: clones of the image's link values, and after the swap the old ones.
    pub(super) pools: Vec<Pool>,

    /// The clones that are made before the store is touched, by the image's component ids.
    pub(super) incoming: Vec<Pile>,
    /// The old values that need dropping, by the ids that the store had, and those that `departures` names.
    pub(super) outgoing: Vec<Pile>,
    pub(super) departed: Staged,
    /// The transient values of the rows that do not stay, by the store's ids.
    pub(super) transient: Vec<Pile>,
    pub(super) carried: Vec<Carried>,

    pub(super) held: Vec<Held>,
    pub(super) kept: Vec<bool>,
    pub(super) signature: Vec<ComponentId>,
}

impl Spare {
    /// Drops every value. If one of them panics, the caller drops this, and with it the rest.
    pub(super) fn clear(&mut self) {
        self.outgoing.iter_mut().for_each(Pile::clear);
        self.departed.clear();
        self.pools.iter_mut().for_each(Pool::clear);
    }

    pub(in crate::store) fn bytes(&self) -> usize {
        macro_rules! lists {
            ($($list:ident)*) => { 0 $(+ vec_bytes(&self.$list))* };
        }
        let lists = lists!(ids positions tables by_old_id stays refilled changed_slots patches evictions departures)
            + lists!(fills relinked pools incoming outgoing transient carried held kept signature);
        let piles = self.incoming.iter().chain(&self.outgoing).chain(&self.transient).map(Pile::bytes);
        size_of::<Spare>()
            + lists
            + self.departed.bytes()
            + piles.chain(self.pools.iter().map(Pool::bytes)).sum::<usize>()
    }
}
