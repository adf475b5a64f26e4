//! A table's maybe columns, seen by row: which of them each row holds.
//!
//! They come in groups of 32, with one mask for each row. So a move or a despawn visits only the columns that its rows
//! hold, however many the table has.

#![allow(unsafe_code)]

use super::record::{Record, Role};
use crate::base::{ids::ComponentId, ids::Row, vec_bytes};
use crate::column::presence::Mask;
use alloc::{vec, vec::Vec};
use core::{ops::Range, ptr::NonNull};

pub(super) struct Group {
    /// One for each row of the table's capacity. Each member's `Presence` points here.
    pub(super) masks: Vec<Mask>,
    /// The lanes that have a column.
    pub(super) used: Mask,
    /// Those whose columns hold lists of links.
    pub(super) links: Mask,
    /// Those whose values cannot just go with their entity: see `Record::entangles`.
    pub(super) entangling: Mask,
    members: [ComponentId; Mask::BITS as usize],
}

impl Group {
    pub(super) fn new(capacity: usize) -> Group {
        Group { masks: vec![0; capacity], used: 0, links: 0, entangling: 0, members: Default::default() }
    }

    /// Gives a free lane to a record's column, and returns its bit. Panics if there is none.
    pub(super) fn add_member(&mut self, component: ComponentId, record: &Record) -> Mask {
        let position = self.used.trailing_ones();
        self.members[position as usize] = component;
        let lane = 1 << position;
        self.used |= lane;
        self.describe(lane, record);
        lane
    }

    /// Brings the summaries up to date with a lane's record.
    pub(super) fn describe(&mut self, lane: Mask, record: &Record) {
        let with = |summary: Mask, on: bool| if on { summary | lane } else { summary & !lane };
        self.links = with(self.links, matches!(record.role, Role::Links(..)));
        self.entangling = with(self.entangling, record.entangles());
    }

    /// Frees a lane.
    ///
    /// # Safety
    /// No row holds the lane, and the caller removes its column.
    pub(super) unsafe fn leave(&mut self, lane: Mask) {
        self.used &= !lane;
        self.links &= !lane;
        self.entangling &= !lane;
    }

    /// The component of the lowest of some lanes.
    #[inline(always)]
    pub(super) fn member(&self, lanes: Mask) -> ComponentId {
        self.members[(lanes.trailing_zeros() % Mask::BITS) as usize]
    }

    #[inline]
    pub(super) fn members(&self, lanes: Mask) -> impl Iterator<Item = ComponentId> + Clone {
        each_lane(lanes).map(|lane| self.member(lane))
    }

    /// The lanes that any of some rows holds.
    #[inline]
    pub(super) fn held_among(&self, rows: Range<usize>) -> Mask {
        self.masks[rows].iter().fold(0, |held, mask| held | mask)
    }

    pub(super) fn has(&self, lane: Mask, component: ComponentId) -> bool {
        self.used & lane != 0 && self.member(lane) == component
    }

    /// Keeps the masks below `capacity`.
    ///
    /// # Safety
    /// The table gets this capacity too, and the caller attaches each member's presence anew.
    pub(super) unsafe fn resize(&mut self, capacity: usize) {
        self.masks.reserve_exact(capacity.saturating_sub(self.masks.len()));
        self.masks.resize(capacity, 0);
        self.masks.shrink_to_fit();
    }

    /// It stays good until the next `resize`, since it does not come from a reference.
    pub(super) fn first_mask(&mut self) -> NonNull<Mask> {
        NonNull::new(self.masks.as_mut_ptr()).expect("a vector's pointer is not null")
    }

    pub(super) fn bytes(&self) -> usize {
        size_of::<Group>() + vec_bytes(&self.masks)
    }
}

/// The maybe components that one row holds, or only its lists of links.
#[derive(Clone, Default)]
pub(super) struct HeldBy<'s> {
    /// The group that is being walked, and those after it.
    groups: &'s [Group],
    /// The lanes of the first that are still to come.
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

/// Each set bit, alone, from the lowest up.
#[inline(always)]
pub(super) fn each_lane(mut lanes: Mask) -> impl Iterator<Item = Mask> + Clone {
    core::iter::from_fn(move || {
        let rest = lanes & lanes.checked_sub(1)?;
        Some(core::mem::replace(&mut lanes, rest) ^ rest)
    })
}
