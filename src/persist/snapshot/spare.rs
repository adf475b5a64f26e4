//! The memory that a world keeps between restores, so that a warm one allocates nothing. It holds no values then.

use super::pile::Pile;
use crate::base::ids::ComponentId;
use crate::links::payload::Payload;
use alloc::{boxed::Box, vec::Vec};

#[derive(Default)]
pub(super) struct Spare {
    /// The clones that are made before the world is touched, by the snapshot's component ids.
    pub(super) incoming: Vec<Pile>,
    /// The world's old values that need dropping, by the ids that it had.
    pub(super) outgoing: Vec<Pile>,
    /// By the world's relation ids: clones of the snapshot's link values, and after the swap the old ones.
    pub(super) payloads: Vec<Box<dyn Payload>>,
    /// The world's id for each of the snapshot's components, or `UNKNOWN`.
    pub(super) ids: Vec<ComponentId>,
    pub(super) signature: Vec<ComponentId>,
}

impl Spare {
    /// Drops every value. If one of them panics, the caller drops this, and with it the rest.
    pub(super) fn clear(&mut self) {
        self.incoming.iter_mut().chain(&mut self.outgoing).for_each(Pile::clear);
        self.payloads.iter_mut().for_each(|payload| payload.clear());
    }
}
