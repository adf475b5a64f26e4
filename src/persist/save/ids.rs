//! The state of the entity allocator as a save records it: the ids that are reserved, reusable, retired or vacant.
//!
//! Together with the living entities, these account for every slot exactly once.

use super::format::{IdRun, to_runs};
use crate::base::handle::Entity;
use crate::store::Store;
use alloc::vec::Vec;

/// Each field except `reserved` is written as the save's field of the same name.
pub(super) struct IdState {
    pub(super) reserved: Vec<Entity>,
    pub(super) fresh: u32,
    pub(super) reusable: Vec<IdRun>,
    pub(super) retired: Vec<u32>,
    pub(super) external: u32,
    pub(super) vacant: Vec<(u32, u32)>,
}

impl IdState {
    /// `reserved` is the number of ids to treat as reserved. Other threads may have reserved more since it was read.
    pub(super) fn new(store: &Store, reserved: usize) -> IdState {
        let (entities, reserved) = (store.entities(), reserved as u64);
        let upcoming = |skipped| entities.upcoming(skipped);
        // In most worlds every slot is alive or free, so there is no need to scan them.
        let slots = if entities.slots.len() > entities.alive + entities.free.len() { &entities.slots[..] } else { &[] };
        let unused = slots.iter().enumerate().filter(|(_, slot)| slot.generation == 0);
        let (vacant, retired): (Vec<_>, _) =
            unused.map(|(index, _)| index as u32).partition(|&index| index < entities.external);
        let vacant = to_runs(vacant.into_iter().map(|index| Entity::new(index, 1)));
        IdState {
            reserved: (0..reserved).map(upcoming).collect(),
            fresh: entities.fresh,
            reusable: to_runs((reserved..entities.free.len() as u64).map(upcoming)),
            retired,
            external: entities.external,
            vacant: vacant.into_iter().map(|(first, count)| (first.index(), count.unsigned_abs())).collect(),
        }
    }
}
