//! Decides when a reusable buffer frees the memory left over from a spike.
//!
//! A *round* is one cycle of filling and emptying the buffer. The buffer shrinks after several rounds in a row that
//! left it nearly unused. If the load then returns, the buffer waits twice that gap before it shrinks again, so a
//! periodic load soon stops allocating.

/// A buffer of up to this many bytes never shrinks.
const SMALL: usize = 64 << 10;
/// A round is *quiet* if it uses less than `1 / QUIET_RATIO` of a buffer that is larger than `SMALL`.
const QUIET_RATIO: usize = 8;
/// A buffer shrinks after this many quiet rounds in a row, or after twice `period` if that is more.
const QUIET_ROUNDS: u32 = 8;
/// If the load stays away for more rounds than this, its period is forgotten.
const LONGEST_PERIOD: u32 = 1024;

#[derive(Default)]
pub(crate) struct ShrinkPolicy {
    /// How many rounds in a row have been quiet, and the most bytes that one of them used.
    quiet: (u32, usize),
    /// The number of rounds between the last two spikes, or 0 if it is unknown.
    period: u32,
    /// The buffer's size before it last shrank, and how many rounds ago that size was last needed.
    shrunk_from: Option<(usize, u32)>,
    is_active: bool,
}

impl ShrinkPolicy {
    /// Whether `end_round` must be called even for a round that used nothing.
    #[inline(always)]
    pub(crate) fn is_active(&self) -> bool {
        self.is_active
    }

    /// Records a round that used `used` bytes of a buffer of `size` bytes. If the buffer should shrink now, returns the
    /// new size.
    #[inline]
    pub(crate) fn end_round(&mut self, used: usize, size: usize) -> Option<usize> {
        self.is_active = size > SMALL || self.shrunk_from.is_some();
        if self.is_active { self.count(used, size) } else { None }
    }

    fn count(&mut self, used: usize, size: usize) -> Option<usize> {
        match self.shrunk_from.take() {
            Some((_, rounds)) if rounds > LONGEST_PERIOD => self.period = 0,
            Some((old_size, rounds)) if used >= old_size / QUIET_RATIO => self.period = rounds,
            other => self.shrunk_from = other.map(|(old_size, rounds)| (old_size, rounds + 1)),
        }
        let is_quiet = size > SMALL && used < size / QUIET_RATIO;
        self.quiet = if is_quiet { (self.quiet.0 + 1, self.quiet.1.max(used)) } else { (0, 0) };
        if self.quiet.0 < QUIET_ROUNDS.max(2 * self.period) {
            return None;
        }
        let (rounds, most) = core::mem::take(&mut self.quiet);
        self.shrunk_from = Some((size, rounds));
        Some(2 * most)
    }
}
