//! `RunReport`: the errors and the count of skipped commands from one run of a schedule, in an order that does not
//! depend on threads.

use crate::base::error::{Error, Result};
use alloc::vec::Vec;

/// Everything that went wrong in one [run](crate::Schedule::run_report) of a schedule. A report with no errors does not
/// allocate.
#[derive(Debug, Default)]
#[must_use = "a failure of a system shows nowhere else"]
pub struct RunReport {
    pub(super) errors: Vec<Error>,
    pub(super) skipped: usize,
}

impl RunReport {
    /// Every failure of a system, a condition or a command, in the order in which a run on one thread would meet them.
    /// Each error names its system or set.
    pub fn errors(&self) -> &[Error] {
        &self.errors
    }

    /// How many commands were skipped because they named a dead entity. See
    /// [`Applied::skipped`](crate::Applied::skipped).
    pub fn skipped(&self) -> usize {
        self.skipped
    }

    #[inline]
    pub(super) fn into_first(self) -> Result<()> {
        self.errors.into_iter().next().map_or(Ok(()), Err)
    }
}
