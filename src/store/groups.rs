//! Records which of a table's maybe columns each row holds.
//!
//! A table's maybe columns come in *groups* of 32. Each column has a *lane* in its group: one bit of a 32-bit mask. The
//! group keeps a mask for each row, in which a lane is set exactly if the row holds that value. So a move or a despawn
//! visits only the columns that its rows hold, however many the table has.

#![allow(unsafe_code)]

use super::record::{Record, Role};
use crate::base::{ids::ComponentId, ids::Row, vec_bytes};
use crate::column::presence::Mask;
use alloc::{vec, vec::Vec};
use core::{ops::Range, ptr::NonNull};

pub(super) struct Group {
    /// One mask for each row of the table's capacity. Each member's `Presence` points into this vector.
    pub(super) masks: Vec<Mask>,
    /// The lanes that have a column.
    pub(super) used: Mask,
    /// The lanes whose columns hold link lists.
    pub(super) links: Mask,
    /// The lanes for which `Record::has_despawn_work` is true.
    pub(super) despawn_work: Mask,
    members: [ComponentId; Mask::BITS as usize],
}

impl Group {
    pub(super) fn new(capacity: usize) -> Group {
        Group { masks: vec![0; capacity], used: 0, links: 0, despawn_work: 0, members: Default::default() }
    }

    /// Gives a free lane to a component, and returns the lane's bit. Panics if the group is full.
    pub(super) fn add_member(&mut self, component: ComponentId, record: &Record) -> Mask {
        let position = self.used.trailing_ones();
        self.members[position as usize] = component;
        let lane = 1 << position;
        self.used |= lane;
        self.update_summaries(lane, record);
        lane
    }

    /// Updates a lane's bit in `links` and `despawn_work` from its record.
    pub(super) fn update_summaries(&mut self, lane: Mask, record: &Record) {
        let with = |summary: Mask, on: bool| if on { summary | lane } else { summary & !lane };
        self.links = with(self.links, matches!(record.role, Role::Links(..)));
        self.despawn_work = with(self.despawn_work, record.has_despawn_work());
    }

    /// Frees a lane.
    ///
    /// # Safety
    /// No row may hold the lane, and the caller must remove its column.
    pub(super) unsafe fn free_lane(&mut self, lane: Mask) {
        self.used &= !lane;
        self.links &= !lane;
        self.despawn_work &= !lane;
    }

    /// The component in the lowest lane of `lanes`.
    #[inline(always)]
    pub(super) fn member(&self, lanes: Mask) -> ComponentId {
        self.members[(lanes.trailing_zeros() % Mask::BITS) as usize]
    }

    #[inline]
    pub(super) fn members(&self, lanes: Mask) -> impl Iterator<Item = ComponentId> + Clone {
        each_lane(lanes).map(|lane| self.member(lane))
    }

    /// The lanes that at least one of `rows` holds.
    #[inline]
    pub(super) fn held_among(&self, rows: Range<usize>) -> Mask {
        self.masks[rows].iter().fold(0, |held, mask| held | mask)
    }

    pub(super) fn has(&self, lane: Mask, component: ComponentId) -> bool {
        self.used & lane != 0 && self.member(lane) == component
    }

    /// Resizes the masks to `capacity` rows.
    ///
    /// # Safety
    /// The caller must give the table this capacity too, and attach each member's `Presence` again.
    pub(super) unsafe fn resize(&mut self, capacity: usize) {
        self.masks.reserve_exact(capacity.saturating_sub(self.masks.len()));
        self.masks.resize(capacity, 0);
        self.masks.shrink_to_fit();
    }

    /// A pointer to the masks. It does not come from a reference, so it stays valid until the next `resize`.
    pub(super) fn first_mask(&mut self) -> NonNull<Mask> {
        NonNull::new(self.masks.as_mut_ptr()).expect("a vector's pointer is not null")
    }

    pub(super) fn bytes(&self) -> usize {
        size_of::<Group>() + vec_bytes(&self.masks)
    }
}

/// Iterates over the maybe components that one row holds, or with `only_links` over just its link lists.
#[derive(Clone, Default)]
pub(super) struct HeldBy<'s> {
    /// The current group, and those after it.
    groups: &'s [Group],
    /// The lanes of the current group that have not been visited.
    lanes: Mask,
    row: Row,
    only_links: bool,
}

impl<'s> HeldBy<'s> {
    #[inline]
    pub(super) fn new(groups: &'s [Group], row: Row, only_links: bool) -> Self {
        let mut held = HeldBy { groups, lanes: 0, row, only_links };
        held.enter();
        held
    }

    #[inline]
    fn enter(&mut self) {
        let wanted = |group: &Group| if self.only_links { group.links } else { group.used };
        self.lanes = self.groups.first().map_or(0, |group| group.masks[self.row.index()] & wanted(group));
    }
}

impl Iterator for HeldBy<'_> {
    type Item = ComponentId;

    #[inline]
    fn next(&mut self) -> Option<ComponentId> {
        while self.lanes == 0 {
            self.groups.split_off_first()?;
            self.enter();
        }
        let component = self.groups.first()?.member(self.lanes);
        self.lanes &= self.lanes - 1;
        Some(component)
    }
}

/// Yields each set bit of `lanes` as a mask of its own, lowest first.
#[inline(always)]
pub(super) fn each_lane(mut lanes: Mask) -> impl Iterator<Item = Mask> + Clone {
    core::iter::from_fn(move || {
        let rest = lanes & lanes.checked_sub(1)?;
        Some(core::mem::replace(&mut lanes, rest) ^ rest)
    })
}
