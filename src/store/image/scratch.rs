//! The working memory of a restore: its plan, and the values that are moving in and out.
//!
//! The store keeps it, so that a repeated restore allocates nothing. It holds no values between restores.

use super::{TypeValue, slots::Differing};
use crate::base::ids::{ColumnId, ComponentId, RelationId, Row, TableId};
use crate::base::{handle::Entity, tick::Tick, vec_bytes, word::Word};
use crate::column::{erased_vec::ErasedVec, pool::Pool};
use crate::store::staged::Staged;
use alloc::vec::Vec;
use core::ops::Range;

/// A range of one component's saved columns, and where the plan has put the clones of their values.
pub(super) struct SavedRange {
    /// A position in `Image::components`, and a range of that component's spans.
    pub(super) component: usize,
    pub(super) spans: Range<usize>,
    /// The position of the first clone in the component's `incoming` vector.
    pub(super) clones: usize,
}

/// Some rows of a column that stays, whose values are replaced with the image's.
pub(super) struct Patch {
    /// The saved column. Its range has one span.
    pub(super) source: SavedRange,
    pub(super) component: ComponentId,
    pub(super) column: ColumnId,
    pub(super) table: TableId,
    /// For a value on an entity that stands for a type, its row. Both sides are then treated as columns of one row.
    pub(super) type_row: Option<Row>,
    /// The number of a block of `WORD` rows, and a mask of rows in it.
    pub(super) rows: (usize, Word),
}

/// A transient value that has been taken out of its row for the duration of a restore.
#[derive(Clone, Copy)]
pub(super) struct TransientValue {
    pub(super) component: ComponentId,
    pub(super) entity: Entity,
    /// Its position in the component's `transient` vector.
    pub(super) position: usize,
    pub(super) ticks: Option<[Tick; 2]>,
}

#[derive(Default)]
pub(in crate::store) struct Scratch {
    /// The store's id, or `UNKNOWN`, for each of the image's components; and the inverse of that mapping.
    pub(super) ids: Vec<ComponentId>,
    pub(super) positions: Vec<Option<usize>>,
    /// The store's id for each of the image's tables: by position in `Image::rows`, and by the table's id in the image.
    pub(super) tables: Vec<Option<TableId>>,
    pub(super) by_old_id: Vec<Option<TableId>>,
    /// For each of the store's tables, whether it *stays*: it has the same rows as in the image.
    pub(super) stays: Vec<bool>,
    /// The positions in `Image::rows` of the tables whose rows are restored.
    pub(super) refilled: Vec<usize>,
    pub(super) slots: Differing,
    pub(super) changed_slots: Vec<u32>,

    pub(super) patches: Vec<Patch>,
    /// The columns to empty, and the values to remove from entities that stand for types.
    pub(super) evictions: Vec<(ComponentId, ColumnId, TableId)>,
    pub(super) type_removals: Vec<(Entity, ComponentId)>,
    /// The image's columns that are copied whole.
    pub(super) fills: Vec<SavedRange>,
    /// The relations of Rust types whose links are replaced.
    pub(super) relinked: Vec<RelationId>,
    /// By the store's relation ids: clones of the image's link values. `restore_links` swaps them for the old values.
    pub(super) pools: Vec<Pool>,

    /// The clones that are made before the store is modified, by the image's component ids.
    pub(super) incoming: Vec<ErasedVec>,
    /// The old values that need dropping, by the store's old component ids; and the values of `type_removals`.
    pub(super) outgoing: Vec<ErasedVec>,
    pub(super) removed: Staged,
    /// The transient values of the rows that do not stay, by the store's ids.
    pub(super) transient: Vec<ErasedVec>,
    pub(super) transient_values: Vec<TransientValue>,

    pub(super) type_values: Vec<TypeValue>,
    pub(super) kept: Vec<bool>,
    pub(super) signature: Vec<ComponentId>,
}

impl Scratch {
    /// Drops the old values. If one of them panics, the caller must drop `self`, which drops the rest.
    pub(super) fn clear(&mut self) {
        self.outgoing.iter_mut().for_each(ErasedVec::clear);
        self.removed.clear();
        self.pools.iter_mut().for_each(Pool::clear);
    }

    pub(in crate::store) fn bytes(&self) -> usize {
        macro_rules! lists {
            ($($list:ident)*) => { 0 $(+ vec_bytes(&self.$list))* };
        }
        let lists = lists!(ids positions tables by_old_id stays refilled changed_slots patches evictions type_removals)
            + lists!(fills relinked pools incoming outgoing transient transient_values type_values kept signature);
        let vectors = self.incoming.iter().chain(&self.outgoing).chain(&self.transient).map(ErasedVec::bytes);
        size_of::<Scratch>()
            + lists
            + self.removed.bytes()
            + vectors.chain(self.pools.iter().map(Pool::bytes)).sum::<usize>()
    }
}
