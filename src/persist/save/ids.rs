//! What a save holds of the ids that have no row: those that are reserved, those to come, and those that are used up.

use super::format::{IdRun, to_runs};
use crate::base::handle::Entity;
use crate::store::Store;
use alloc::vec::Vec;

/// But for `reserved`, these are the fields of a save that have their names.
pub(super) struct Ids {
    pub(super) reserved: Vec<Entity>,
    pub(super) fresh: u32,
    pub(super) reusable: Vec<IdRun>,
    pub(super) retired: Vec<u32>,
    pub(super) external: u32,
    pub(super) vacant: Vec<(u32, u32)>,
}

impl Ids {
    /// `reserved` is how many ids count as reserved. Other threads may have reserved more since.
    pub(super) fn new(store: &Store, reserved: usize) -> Ids {
        let (entities, reserved) = (store.entities(), reserved as u64);
        let upcoming = |skipped| entities.upcoming(skipped);
        // Most worlds have no slot that is neither alive nor free.
        let slots = if entities.slots.len() > entities.alive + entities.free.len() { &entities.slots[..] } else { &[] };
        let unused = slots.iter().enumerate().filter(|(_, slot)| slot.generation == 0);
        let (vacant, retired): (Vec<_>, _) =
            unused.map(|(index, _)| index as u32).partition(|&index| index < entities.external);
        let vacant = to_runs(vacant.into_iter().map(|index| Entity::new(index, 1)));
        Ids {
            reserved: (0..reserved).map(upcoming).collect(),
            fresh: entities.fresh,
            reusable: to_runs((reserved..entities.free.len() as u64).map(upcoming)),
            retired,
            external: entities.external,
            vacant: vacant.into_iter().map(|(first, count)| (first.index(), count.unsigned_abs())).collect(),
        }
    }
}
