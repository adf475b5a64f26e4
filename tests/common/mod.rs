//! What several test binaries share. Each says `#[path = "../common/mod.rs"] mod common;`, or `mod common;` if it is
//! a single file, and thereby gets the counting allocator too.
//!
//! Nothing here is shared between tests, so they can run on any number of threads.

// Each binary uses a different part.
#![allow(dead_code, unused_imports)]

mod allocator;
mod drops;
mod panics;
mod random;

pub use allocator::{Heap, allocations, heap};
pub use drops::{Drops, Token};
pub use panics::{Planned, panic_message, planned_panic, survives};
pub use random::Random;
