//! The clock of change detection.
//!
//! Ticks have 63 bits, so they never wrap: at a tick a nanosecond the clock lasts 292 years.

use super::sync::{AtomicU64, Ordering::Relaxed, UnmodelledU64};

/// A moment in one world's history. Take one with [`World::tick`](crate::World::tick), and pass it to
/// [`Query::view_since`](crate::Query::view_since) to find what has been added or changed since.
///
/// Later ticks compare greater. `Tick::default()` is earlier than every write.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Tick(pub(crate) u64);

/// A world's latest tick. It is atomic only for `advance_shared`.
#[derive(Default)]
pub(crate) struct Clock(UnmodelledU64);

impl Clock {
    #[inline(always)]
    pub(crate) fn now(&self) -> Tick {
        Tick(self.0.load(Relaxed))
    }

    /// `now` as a non-atomic load, which the compiler can remove if the result is unused.
    #[inline(always)]
    pub(crate) fn now_mut(&mut self) -> Tick {
        Tick(*self.0.get_mut())
    }

    #[inline(always)]
    pub(crate) fn advance(&mut self, ticks: u64) {
        *self.0.get_mut() += ticks;
    }

    /// Advances past `runs` ticks, and leases them.
    #[inline(always)]
    pub(crate) fn lease(&mut self, runs: u64) -> Lease {
        let mut before = self.now_mut();
        self.advance(runs);
        Lease::new(&mut before, runs)
    }

    /// Advances the clock by `ticks` through a shared reference, and returns the tick before that. A system that takes
    /// `&World` needs this before it writes, because a kept query may have read the clock through that reference.
    pub(crate) fn advance_shared(&self, ticks: u64) -> Tick {
        Tick(self.0.fetch_add(ticks, Relaxed))
    }
}

/// The writes that a reader has seen: all up to the tick `until`, and its own, which carry the tick `own`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Seen {
    pub(crate) until: Tick,
    /// The highest bit, which no tick reaches, is the `REWINDS` flag. Packing it keeps the struct in two registers.
    own: u64,
}

impl Seen {
    const REWINDS: u64 = 1 << 63;

    #[inline]
    pub(crate) fn new(until: Tick, own: Tick) -> Seen {
        Seen { until, own: own.0 }
    }

    #[inline]
    pub(crate) fn until(until: Tick) -> Seen {
        Seen::new(until, Tick(0))
    }

    /// Marks the reader as one that rewinds with the world. Values that a rewind restores are not changes to it.
    #[inline]
    pub(crate) fn rewinding(self) -> Seen {
        Seen { own: self.own | Seen::REWINDS, ..self }
    }

    #[inline(always)]
    pub(crate) fn rewinds(self) -> bool {
        self.own & Seen::REWINDS != 0
    }

    #[inline(always)]
    pub(crate) fn own(self) -> Tick {
        Tick(self.own & !Seen::REWINDS)
    }

    /// Whether the reader has not yet seen a write at `tick`.
    #[inline(always)]
    pub(crate) fn is_new(self, tick: Tick) -> bool {
        (tick > self.until) & (tick != self.own())
    }
}

/// One run of a query or a parameter: what it had seen beforehand, and the tick that its writes carry.
#[derive(Clone, Copy, Debug, Default)]
pub struct Run {
    pub(crate) seen: Seen,
    pub(crate) now: Tick,
}

/// A source of ticks for the runs of a system's parameters.
pub trait Runs {
    /// Starts the next run of a reader that has seen `seen`, and updates `seen` to include that run.
    fn start(&mut self, seen: &mut Seen) -> Run;
}

/// A range of ticks reserved for runs that are active at the same time, one tick each. Every run sees the others'
/// writes as new on its next run.
#[derive(Clone, Copy, Debug)]
pub struct Lease {
    before: Tick,
    given: Tick,
    last: Tick,
}

impl Lease {
    /// Advances `clock` past `runs` ticks, and leases them.
    #[inline]
    pub(crate) fn new(clock: &mut Tick, runs: u64) -> Lease {
        let before = *clock;
        clock.0 += runs;
        Lease { before, given: before, last: *clock }
    }
}

impl Runs for Lease {
    #[inline]
    fn start(&mut self, seen: &mut Seen) -> Run {
        debug_assert!(self.given < self.last, "more runs than were leased");
        let first = self.given == self.before;
        self.given.0 += 1;
        let now = self.given;
        let next = if first { Seen::until(now) } else { Seen::new(self.before, now) };
        Run { seen: core::mem::replace(seen, next), now }
    }
}

/// An upper bound on a set of ticks, such as those of a column. A reader skips the set if the bound is old.
///
/// It only increases, since views on two threads may share one. Relaxed ordering is enough: whatever hands a borrow of
/// the rows from their writer to a reader also orders the two.
#[derive(Debug)]
pub struct Summary(AtomicU64);

impl Summary {
    #[inline]
    pub(crate) fn new(tick: Tick) -> Summary {
        Summary(AtomicU64::new(tick.0))
    }

    #[inline(always)]
    pub(crate) fn get(&self) -> Tick {
        Tick(self.0.load(Relaxed))
    }

    #[inline(always)]
    pub(crate) fn raise(&self, tick: Tick) {
        if self.get() < tick {
            core::hint::cold_path();
            self.0.fetch_max(tick.0, Relaxed);
        }
    }

    /// `raise`, without the cost of an atomic read-modify-write.
    #[inline(always)]
    pub(crate) fn raise_mut(&mut self, tick: Tick) {
        self.0.store(self.get().max(tick).0, Relaxed);
    }
}

impl Default for Summary {
    fn default() -> Summary {
        Summary::new(Tick(0))
    }
}

#[cfg(all(test, transecs_loom))]
mod model;
