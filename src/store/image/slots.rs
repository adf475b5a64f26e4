//! Copies the entities' slots between a store and an image, and only those that may differ where they are few.
//!
//! Within an epoch, a slot changes only if its entity enters or leaves a row, or moves to another. So two slots differ
//! only if one of them is free, or is named by a table whose rows differ.
//!
//! If no table's rows differ, neither do the free slots, unless `compact` has rearranged those or a sweep has dropped
//! the table that would tell. Both start a new *lineage*, which unlike the epoch goes back with a rewind.

use super::Image;
use crate::base::copy_into;
use crate::entity::Slot;
use crate::store::Store;
use alloc::vec::Vec;

/// To copy one listed slot takes about as long as to copy so many in a row.
const COST_OF_LISTING: usize = 8;

/// Which slots may differ.
#[derive(Clone, Copy, Default)]
pub(super) enum Differing {
    /// None, nor does the free list.
    Nothing,
    Listed,
    #[default]
    All,
}

impl Image {
    /// Requires that a store's versions have just been renewed, if the image is exact.
    pub(super) fn compare_slots(&self, store: &Store, list: &mut Vec<u32>) -> Differing {
        list.clear();
        if self.taken.is_none() || self.edition.epoch != store.epoch {
            return Differing::All;
        }
        let (most, mut hint, mut is_alike) = (self.slots.len() / COST_OF_LISTING, 0, true);
        for table in store.tables.ids() {
            let saved = self.rows.find(table, hint);
            hint = saved.map_or(hint, |position| position + 1);
            let is_ordinary = store.tables.is_ordinary(table);
            let version = store.tables.rows_version(table);
            if saved.map_or(!is_ordinary, |position| is_ordinary && self.rows.spans()[position].version.is(version)) {
                continue;
            }
            is_alike = false;
            let then = saved.map_or(&[][..], |position| self.entities(position));
            let now = store.tables.rows(table);
            if list.len() + then.len() + now.len() > most {
                return Differing::All;
            }
            list.extend(then.iter().chain(now).map(|entity| entity.index()));
        }
        if is_alike && self.lineage == store.lineage {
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
    /// Makes one side's slots and free list those of the other. `list` is what `compare_slots` has left.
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
