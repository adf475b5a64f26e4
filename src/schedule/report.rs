//! What a run of a schedule leaves to tell.

use crate::base::error::{Error, Result};
use alloc::vec::Vec;

/// All that went wrong in one [run](crate::Schedule::run_report) of a schedule. If nothing did, it holds no memory.
#[derive(Debug, Default)]
#[must_use = "a failure of a system shows nowhere else"]
pub struct RunReport {
    pub(super) errors: Vec<Error>,
    pub(super) skipped: usize,
}

impl RunReport {
    /// Every failure of a system, a condition or a command, in the order of a run on one thread. Each names its system
    /// or set.
    pub fn errors(&self) -> &[Error] {
        &self.errors
    }

    /// How many commands did nothing because they named a dead entity, as [`Applied`](crate::Applied) counts them.
    pub fn skipped(&self) -> usize {
        self.skipped
    }

    #[inline]
    pub(super) fn into_first(self) -> Result<()> {
        self.errors.into_iter().next().map_or(Ok(()), Err)
    }
}
