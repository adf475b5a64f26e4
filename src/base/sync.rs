//! The one door to atomics, so that the loom models run on the real code.

#[cfg(all(not(transecs_loom), target_has_atomic = "64"))]
pub(crate) use core::sync::atomic::AtomicU64;
pub(crate) use core::sync::atomic::Ordering;
#[cfg(transecs_loom)]
pub(crate) use loom::sync::atomic::AtomicU64;
#[cfg(all(not(transecs_loom), not(target_has_atomic = "64")))]
pub(crate) use portable_atomic::AtomicU64;

/// A number that no other call in this process returns. Later calls on one thread return larger ones, and none is 0.
pub(crate) fn unique() -> u64 {
    // Not loom's: a static outlives a model.
    #[cfg(target_has_atomic = "64")]
    use core::sync::atomic::AtomicU64;

    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}
