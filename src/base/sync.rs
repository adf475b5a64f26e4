//! All of the crate's atomics come from here, so that the loom models run on the real code.
//!
//! `AtomicU64` is loom's under `--cfg transecs_loom`. `UnmodelledU64` is always a real atomic.

#[cfg(not(transecs_loom))]
pub(crate) use UnmodelledU64 as AtomicU64;
#[cfg(target_has_atomic = "64")]
pub(crate) use core::sync::atomic::AtomicU64 as UnmodelledU64;
pub(crate) use core::sync::atomic::Ordering;
#[cfg(transecs_loom)]
pub(crate) use loom::sync::atomic::AtomicU64;
#[cfg(not(target_has_atomic = "64"))]
pub(crate) use portable_atomic::AtomicU64 as UnmodelledU64;

/// A number that no other call in this process returns. Later calls on one thread return larger ones, and none is 0.
pub(crate) fn unique() -> u64 {
    // Not a loom atomic, because a static outlives each run of a model.
    static NEXT: UnmodelledU64 = UnmodelledU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}
