//! Panics that a test expects. A planned one has its own payload, so it is never mistaken for a failed assertion.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// The payload of [`planned_panic`].
pub struct Planned;

/// Panics as a user's code might, and prints nothing.
pub fn planned_panic() -> ! {
    resume_unwind(Box::new(Planned))
}

/// Whether `work` ends without a [`planned_panic`]. Any other panic passes through.
#[must_use]
pub fn survives(work: impl FnOnce()) -> bool {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(()) => true,
        Err(payload) if payload.is::<Planned>() => false,
        Err(payload) => resume_unwind(payload),
    }
}

/// The message with which `work` panics.
#[track_caller]
pub fn panic_message<R>(work: impl FnOnce() -> R) -> String {
    let Err(payload) = catch_unwind(AssertUnwindSafe(|| drop(work()))) else { panic!("expected a panic") };
    match payload.downcast::<String>() {
        Ok(message) => *message,
        Err(payload) => payload.downcast_ref::<&str>().expect("the panic has no message").to_string(),
    }
}
