//! Memory that a query keeps for its views to work in, so that a warm call allocates nothing.

use super::{cascade::Cascades, sorted::Sorts};
use alloc::boxed::Box;

#[derive(Default)]
pub(super) struct Rooms {
    pub(super) cascades: Cascades,
    pub(super) sorts: Sorts,
}

/// Most queries never need any.
#[derive(Default)]
pub(crate) struct Scratch(Option<Box<Rooms>>);

impl Scratch {
    /// Takes the memory out, so that the view can be used beside it. After a panic it is simply gone.
    #[inline]
    pub(super) fn take(&mut self) -> Box<Rooms> {
        self.0.take().unwrap_or_default()
    }

    #[inline]
    pub(super) fn put_back(&mut self, rooms: Box<Rooms>) {
        self.0 = Some(rooms);
    }

    pub(super) fn rooms(&self) -> Option<&Rooms> {
        self.0.as_deref()
    }

    /// For a new epoch, in which the world may be much smaller.
    pub(super) fn release(&mut self) {
        self.0 = None;
    }
}
