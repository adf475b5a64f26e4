//! All the ticks of one tracked component: when each value was added, changed, and last restored by a rewind.
//!
//! A rewind restores a value's old added and changed ticks, which is what readers that rewind must see. All other
//! readers must see the value as new, so it also gets a third tick, *rewound*. That tick is in the `History` of the
//! column's changed ticks, and raises the summaries of both kinds.

#![allow(unsafe_code)]

use super::ticks::Ticks;
use crate::base::history::History;
use crate::base::ids::{ColumnId, Row};
use crate::base::tick::Tick;
use core::ops::Range;

pub(crate) struct Tracking {
    pub(crate) added: Ticks,
    pub(crate) changed: Ticks,
    /// False if no column has a `History`.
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

    /// The tick at which a rewind last altered the row, or the default tick if none has.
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
    /// Both cells must exist, and the ticks at `from` must be initialised.
    #[inline(always)]
    pub(crate) unsafe fn copy(&mut self, from: (ColumnId, Row), to: (ColumnId, Row)) {
        // SAFETY: the caller guarantees both cells, and the two kinds of tick have the same columns.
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
        // SAFETY: the caller guarantees both ranges, and the two kinds of tick have the same columns.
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

    /// Gives every column a `History`, so that writes through `bypass` are recorded.
    pub(crate) fn keep_histories(&mut self) {
        self.has_histories = true;
        self.changed.columns.iter_mut().for_each(|column| _ = column.history.get_or_insert_default());
    }

    /// The columns that have been written through `bypass` since the last call.
    pub(crate) fn take_bypassed(&mut self) -> impl Iterator<Item = ColumnId> {
        let histories = self.changed.columns.iter_mut().map(|column| column.history.as_mut());
        let is_bypassed = histories.map(|history| history.is_some_and(|history| history.take_bypassed()));
        is_bypassed.enumerate().filter(|&(_, is_bypassed)| is_bypassed).map(|(column, _)| ColumnId::new(column))
    }
}
