//! What a tracked column keeps once its world has had a checkpoint.

use super::sync::{Ordering::Relaxed, UnmodelledU64};
use super::tick::{Seen, Tick};
use super::vec_bytes;
use alloc::vec::Vec;
use core::ops::Range;

#[derive(Default)]
pub struct History {
    /// For each of the first rows, when a rewind last altered its value. A new value keeps what its cell had, which is
    /// no later than its added tick and so changes nothing.
    rewound: Vec<Tick>,
    /// Not 0 if a value has been lent through `bypass`. It is read only once such borrows have ended.
    bypassed: UnmodelledU64,
}

impl History {
    #[inline]
    pub(crate) fn rewound(&self, row: usize) -> Tick {
        self.rewound.get(row).copied().unwrap_or_default()
    }

    /// Whether a row counts as added and changed for a reader, because of a rewind.
    #[inline]
    pub(crate) fn is_news(history: Option<&History>, row: usize, seen: Seen) -> bool {
        history.is_some_and(|history| !seen.rewinds() && history.rewound(row) > seen.until)
    }

    #[inline]
    pub(crate) fn set_rewound(&mut self, rows: Range<usize>, tick: Tick) {
        if self.rewound.len() < rows.end {
            self.rewound.resize(rows.end, Tick::default());
        }
        self.rewound[rows].fill(tick);
    }

    /// It stores only once, so that threads do not fight over the cache line.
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
