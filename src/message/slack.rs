//! Decides when a buffer that is filled and emptied in rounds gives back the memory of a spike.
//!
//! It does so after a run of rounds that left it nearly unused. If the load then comes back, the buffer waits twice as
//! long as that took before it tries again, so a periodic load soon allocates nothing.

/// A buffer of up to so many bytes is always kept.
const SMALL: usize = 64 << 10;
/// A round is quiet if it uses less than `1 / SLACK` of a larger one.
const SLACK: usize = 8;
/// So many quiet rounds in a row shrink a buffer, unless its load has come back before.
const QUIET_ROUNDS: u32 = 8;
/// A load that stays away for more rounds than this is not waited for.
const LONGEST_PERIOD: u32 = 1024;

#[derive(Default)]
pub(crate) struct Slack {
    /// How many rounds in a row have been quiet, and the most bytes that one of them used.
    quiet: (u32, usize),
    /// How many rounds the load stayed away before it last came back, or 0.
    period: u32,
    /// The size that was last given up, and how many rounds ago it was last needed.
    given_up: Option<(usize, u32)>,
    is_watching: bool,
}

impl Slack {
    /// Whether a round that uses nothing still has to be counted.
    #[inline(always)]
    pub(crate) fn is_watching(&self) -> bool {
        self.is_watching
    }

    /// Counts a round that used so many bytes of a buffer's `size`. Returns the size to shrink to, if it is time.
    #[inline]
    pub(crate) fn end_round(&mut self, used: usize, size: usize) -> Option<usize> {
        self.is_watching = size > SMALL || self.given_up.is_some();
        if self.is_watching { self.count(used, size) } else { None }
    }

    fn count(&mut self, used: usize, size: usize) -> Option<usize> {
        match self.given_up.take() {
            Some((_, rounds)) if rounds > LONGEST_PERIOD => self.period = 0,
            Some((old_size, rounds)) if used >= old_size / SLACK => self.period = rounds,
            other => self.given_up = other.map(|(old_size, rounds)| (old_size, rounds + 1)),
        }
        let is_quiet = size > SMALL && used < size / SLACK;
        self.quiet = if is_quiet { (self.quiet.0 + 1, self.quiet.1.max(used)) } else { (0, 0) };
        if self.quiet.0 < QUIET_ROUNDS.max(2 * self.period) {
            return None;
        }
        let (rounds, most) = core::mem::take(&mut self.quiet);
        self.given_up = Some((size, rounds));
        Some(2 * most)
    }
}
