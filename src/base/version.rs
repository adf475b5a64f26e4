//! Versions, by which a checkpoint tells what it need not copy.
//!
//! A version names one state of one part of a store, such as a column. A write takes it away, the next checkpoint or
//! rewind gives the part a new one, and a rewind gives back the version along with the contents. None is given twice in
//! a world, so equal versions mean equal contents.

use super::sync::{Ordering::Relaxed, UnmodelledU64};
use super::tick::Clock;

/// The default is no version.
#[derive(Clone, Copy, Default)]
pub(crate) struct Version(u64);

impl Version {
    pub(crate) const NONE: Version = Version(0);

    /// Whether both are the same version. No version is the same as any other.
    #[inline]
    pub(crate) fn is(self, other: Version) -> bool {
        self.0 == other.0 && self.0 != 0
    }
}

/// Holds a part's version. Views on several threads may invalidate it; it is read only once their borrows have ended.
#[derive(Debug, Default)]
pub struct VersionCell(UnmodelledU64);

impl VersionCell {
    #[inline]
    pub(crate) fn get(&self) -> Version {
        Version(self.0.load(Relaxed))
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, version: Version) {
        *self.0.get_mut() = version.0;
    }

    /// Takes the version away. It stores only once, so that threads do not fight over the cache line.
    #[inline(always)]
    pub(crate) fn invalidate(&self) {
        if self.0.load(Relaxed) != 0 {
            self.0.store(0, Relaxed);
        }
    }

    /// Takes a new version from the clock if there is none, and says whether it did.
    #[inline]
    pub(crate) fn renew(&mut self, clock: &mut Clock) -> bool {
        let was_none = *self.0.get_mut() == 0;
        if was_none {
            clock.advance(1);
            self.set(Version(clock.now_mut().0));
        }
        was_none
    }
}
