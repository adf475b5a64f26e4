//! Runs an inner loop with AVX2 if the processor has it.
//!
//! Games ship for baseline x86-64, so the loop is compiled twice, and one copy is chosen at run time. Both give the
//! same results, because Rust neither fuses nor reorders floating-point operations.

#![allow(unsafe_code)]

/// Calls `body`, which must be `#[inline(always)]` to be compiled into each copy.
#[inline(always)]
pub(super) fn widest<R>(body: impl FnOnce() -> R) -> R {
    #[cfg(all(feature = "std", target_arch = "x86_64", not(target_feature = "avx2")))]
    {
        #[target_feature(enable = "avx2,bmi1,popcnt")]
        fn wide<R>(body: impl FnOnce() -> R) -> R {
            body()
        }

        #[inline(never)]
        fn narrow<R>(body: impl FnOnce() -> R) -> R {
            body()
        }

        use std::arch::is_x86_feature_detected as has;
        // SAFETY: the processor has all three features.
        if has!("avx2") && has!("bmi1") && has!("popcnt") { unsafe { wide(body) } } else { narrow(body) }
    }
    #[cfg(not(all(feature = "std", target_arch = "x86_64", not(target_feature = "avx2"))))]
    body()
}
