//! Copies of a world's contents: snapshots and checkpoints in memory, and saves, scenes and checksums through serde.

// In the order in which rustdoc should list their `impl World` blocks.
mod snapshot;

mod checkpoint;

#[cfg(feature = "serde")]
mod save;

mod replace;

pub use checkpoint::Checkpoint;
#[cfg(feature = "serde")]
pub use save::*;
pub use snapshot::Snapshot;
