//! The clock of change detection.
//!
//! Ticks have 63 bits, so they never wrap: at a tick a nanosecond the clock lasts 292 years.

use super::sync::{AtomicU64, Ordering::Relaxed, UnmodelledU64};

/// A moment in one world's history. See [`World::tick`](crate::World::tick).
///
/// Every write happens after the default one.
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

    /// `now` as a plain load, which the compiler drops if nothing uses it.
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

    /// Advances past `ticks`, and returns the tick before them. It is for a system that has lent out `&World`, where a
    /// kept query may have noted the clock, and that then writes.
    pub(crate) fn advance_shared(&self, ticks: u64) -> Tick {
        Tick(self.0.fetch_add(ticks, Relaxed))
    }
}

/// What a reader has seen: everything up to `until`, and what it wrote itself at `own`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Seen {
    pub(crate) until: Tick,
    /// With `REWINDS` in its highest bit, which no tick reaches, so that the whole stays in two registers.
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

    /// The same, for a reader that goes back with the world, so that what a rewind puts back is no news to it.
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

    /// Whether a write at `tick` is news to this reader.
    #[inline(always)]
    pub(crate) fn is_new(self, tick: Tick) -> bool {
        (tick > self.until) & (tick != self.own())
    }
}

/// One run of a reader and writer: what it had seen before, and the tick that its writes carry.
#[derive(Clone, Copy, Debug, Default)]
pub struct Run {
    pub(crate) seen: Seen,
    pub(crate) now: Tick,
}

/// Where the runs of a system's parameters come from.
pub trait Runs {
    /// Starts the next run, for a handle that has `seen` so much, and brings `seen` up to date.
    fn start(&mut self, seen: &mut Seen) -> Run;
}

/// Consecutive ticks for runs that are at work together. Each counts what the others write as later than itself.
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

/// A tick that is at least as late as every tick that it stands for.
///
/// It only moves forward, since views on two threads may share one. No ordering is needed: a reader of the rows
/// behind it is already ordered after their writer by whatever handed the borrow over.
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

    /// `raise` without the locked instruction.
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
