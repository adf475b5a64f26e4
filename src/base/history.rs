//! The extra state that a tracked column keeps once its world has had a checkpoint.

use super::sync::{Ordering::Relaxed, UnmodelledU64};
use super::tick::{Seen, Tick};
use super::vec_bytes;
use alloc::vec::Vec;
use core::ops::Range;

#[derive(Default)]
pub struct History {
    /// For each row, the tick at which a rewind last altered its value. Rows past the end have the default tick. A
    /// newly added value inherits its cell's old tick, which is harmless because that is no later than its added tick.
    rewound: Vec<Tick>,
    /// Nonzero if a value has been lent through `bypass`. It is read only after those borrows have ended.
    bypassed: UnmodelledU64,
}

impl History {
    #[inline]
    pub(crate) fn rewound(&self, row: usize) -> Tick {
        self.rewound.get(row).copied().unwrap_or_default()
    }

    /// Whether a rewind makes a row count as added and changed for a reader. That is never so for a reader that rewinds
    /// with the world.
    #[inline]
    pub(crate) fn is_rewound_since(history: Option<&History>, row: usize, seen: Seen) -> bool {
        history.is_some_and(|history| !seen.rewinds() && history.rewound(row) > seen.until)
    }

    #[inline]
    pub(crate) fn set_rewound(&mut self, rows: Range<usize>, tick: Tick) {
        if self.rewound.len() < rows.end {
            self.rewound.resize(rows.end, Tick::default());
        }
        self.rewound[rows].fill(tick);
    }

    /// Records a write through `bypass`. It stores only the first time, so that threads do not contend for the cache
    /// line.
    #[inline]
    pub(crate) fn note_bypass(&self) {
        if self.bypassed.load(Relaxed) == 0 {
            self.bypassed.store(1, Relaxed);
        }
    }

    pub(crate) fn take_bypassed(&mut self) -> bool {
        core::mem::take(self.bypassed.get_mut()) != 0
    }

    pub(crate) fn shrink_to(&mut self, rows: usize) {
        self.rewound.truncate(rows);
        self.rewound.shrink_to_fit();
    }

    pub(crate) fn bytes(&self) -> usize {
        size_of::<History>() + vec_bytes(&self.rewound)
    }
}
