//! All the ticks of one tracked component: when each value was added, written, and last put back by a rewind.
//!
//! A rewind gives a value its old added and changed ticks, which is what readers that rewind must see. The third tick
//! is for all other readers. It is in the `History` of a column's changed ticks, and raises the summaries of both
//! kinds.

#![allow(unsafe_code)]

use super::ticks::Ticks;
use crate::base::history::History;
use crate::base::ids::{ColumnId, Row};
use crate::base::tick::Tick;
use core::ops::Range;

pub(crate) struct Tracking {
    pub(crate) added: Ticks,
    pub(crate) changed: Ticks,
    /// Whether a column may have one.
    has_histories: bool,
}

impl Tracking {
    pub(crate) fn new() -> Tracking {
        Tracking { added: Ticks::new(), changed: Ticks::new(), has_histories: false }
    }

    #[inline(always)]
    pub(crate) fn both(&mut self) -> [&mut Ticks; 2] {
        [&mut self.added, &mut self.changed]
    }

    #[inline(always)]
    pub(crate) fn history(&self, column: ColumnId) -> Option<&History> {
        self.changed.columns[column.index()].history.as_deref()
    }

    /// The default tick if no rewind has altered the row.
    pub(crate) fn rewound(&self, column: ColumnId, row: usize) -> Tick {
        self.history(column).map_or(Tick::default(), |history| history.rewound(row))
    }

    #[inline]
    pub(crate) fn set_rewound(&mut self, column: ColumnId, rows: Range<usize>, tick: Tick) {
        self.has_histories = true;
        self.changed.columns[column.index()].history.get_or_insert_default().set_rewound(rows.clone(), tick);
        self.both().into_iter().for_each(|ticks| ticks.raise_rows(column, rows.clone(), tick));
    }

    /// Copies the ticks of one value.
    ///
    /// # Safety
    /// Both cells must exist, and the first must have held a value until now.
    #[inline(always)]
    pub(crate) unsafe fn copy(&mut self, from: (ColumnId, Row), to: (ColumnId, Row)) {
        // SAFETY: passed on from the caller.
        unsafe {
            self.added.copy(from, to);
            self.changed.copy(from, to);
        }
        if self.has_histories {
            self.copy_rewound(from, to, 1);
        }
    }

    /// # Safety
    /// As for `Columns::copy_rows`.
    pub(crate) unsafe fn copy_rows(&mut self, from: ColumnId, len: usize, to: (ColumnId, Row)) {
        // SAFETY: passed on from the caller.
        self.both().into_iter().for_each(|ticks| unsafe { ticks.copy_rows(from, len, to) });
        if self.has_histories {
            self.copy_rewound((from, Row::default()), to, len);
        }
    }

    #[cold]
    #[inline(never)]
    fn copy_rewound(&mut self, from: (ColumnId, Row), to: (ColumnId, Row), count: usize) {
        for offset in 0..count {
            let (tick, row) = (self.rewound(from.0, from.1.index() + offset), to.1.index() + offset);
            if tick.max(self.rewound(to.0, row)) > Tick::default() {
                self.set_rewound(to.0, row..row + 1, tick);
            }
        }
    }

    /// Gives each column a history, so that it notices `bypass`.
    pub(crate) fn keep_histories(&mut self) {
        self.has_histories = true;
        self.changed.columns.iter_mut().for_each(|column| _ = column.history.get_or_insert_default());
    }

    /// The columns that have been written through `bypass` since this was last asked.
    pub(crate) fn take_bypassed(&mut self) -> impl Iterator<Item = ColumnId> {
        let histories = self.changed.columns.iter_mut().map(|column| column.history.as_mut());
        let is_bypassed = histories.map(|history| history.is_some_and(|history| history.take_bypassed()));
        is_bypassed.enumerate().filter(|&(_, is_bypassed)| is_bypassed).map(|(column, _)| ColumnId::new(column))
    }
}
