//! Working memory that a query keeps for its views, so that repeated sorts and cascades allocate nothing.

use super::{cascade::CascadeBuffers, sorted::SortBuffers};
use alloc::boxed::Box;

#[derive(Default)]
pub(super) struct Buffers {
    pub(super) cascades: CascadeBuffers,
    pub(super) sorts: SortBuffers,
}

/// The buffers, boxed and made on first use, since most queries never need them.
#[derive(Default)]
pub(crate) struct Scratch(Option<Box<Buffers>>);

impl Scratch {
    /// Takes the buffers out, so that the view can be borrowed while they are in use. If a panic prevents `put_back`,
    /// the next call makes new ones.
    #[inline]
    pub(super) fn take(&mut self) -> Box<Buffers> {
        self.0.take().unwrap_or_default()
    }

    #[inline]
    pub(super) fn put_back(&mut self, buffers: Box<Buffers>) {
        self.0 = Some(buffers);
    }

    pub(super) fn buffers(&self) -> Option<&Buffers> {
        self.0.as_deref()
    }

    /// Frees the buffers. Called when the epoch changes, since the world may then be much smaller.
    pub(super) fn release(&mut self) {
        self.0 = None;
    }
}
