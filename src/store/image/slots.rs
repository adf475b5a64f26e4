//! Copies entity slots between a store and an image. If few can differ, it copies only those.
//!
//! Within an epoch, a slot changes only when its entity enters, leaves or changes a row. So a slot can differ only if
//! it is free on one side, or belongs to an entity of a table whose rows differ.
//!
//! If no table's rows differ, neither do the free slots, unless `compact` has rearranged them, or a sweep has dropped
//! the table that would show the difference. Both of those start a new *lineage*: a number like the epoch, except that
//! a restore brings back its old value.

use super::Image;
use crate::base::copy_into;
use crate::entity::Slot;
use crate::store::Store;
use alloc::vec::Vec;

/// Copying one listed slot takes about as long as copying this many consecutive ones.
const COST_OF_LISTING: usize = 8;

/// Which slots may differ.
#[derive(Clone, Copy, Default)]
pub(super) enum Differing {
    /// No slot differs, and nor does the free list.
    Nothing,
    Listed,
    #[default]
    All,
}

impl Image {
    /// Finds which slots may differ, and for `Listed` puts their indexes in `list`. If the image is exact, the store's
    /// versions must just have been renewed.
    pub(super) fn compare_slots(&self, store: &Store, list: &mut Vec<u32>) -> Differing {
        list.clear();
        if self.taken_at.is_none() || self.table_list.epoch != store.epoch {
            return Differing::All;
        }
        let (most, mut hint, mut rows_are_equal) = (self.slots.len() / COST_OF_LISTING, 0, true);
        for table in store.tables.ids() {
            let saved = self.rows.find(table, hint);
            hint = saved.map_or(hint, |position| position + 1);
            let is_ordinary = store.tables.is_ordinary(table);
            let version = store.tables.rows_version(table);
            if saved.map_or(!is_ordinary, |position| is_ordinary && self.rows.spans()[position].version.is(version)) {
                continue;
            }
            rows_are_equal = false;
            let then = saved.map_or(&[][..], |position| self.entities(position));
            let now = store.tables.rows(table);
            if list.len() + then.len() + now.len() > most {
                return Differing::All;
            }
            list.extend(then.iter().chain(now).map(|entity| entity.index()));
        }
        if rows_are_equal && self.lineage == store.lineage {
            return Differing::Nothing;
        }
        if list.len() + self.free.len() + store.entities.free.len() > most {
            return Differing::All;
        }
        list.extend(self.free.iter().chain(&store.entities.free));
        Differing::Listed
    }
}

impl Differing {
    /// Copies the slots that may differ, and the free list, from `from`. `list` must be the one that `compare_slots`
    /// filled.
    pub(super) fn copy(self, list: &[u32], (slots, free): (&mut Vec<Slot>, &mut Vec<u32>), from: (&[Slot], &[u32])) {
        match self {
            Differing::Nothing => return,
            Differing::Listed => {
                slots.resize(from.0.len(), Slot::default());
                for index in list.iter().map(|&index| index as usize).filter(|&index| index < from.0.len()) {
                    slots[index] = from.0[index];
                }
            }
            Differing::All => copy_into(slots, from.0),
        }
        copy_into(free, from.1);
    }
}
