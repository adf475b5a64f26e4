//! Snapshots, checkpoints, saves and scenes.

mod checkpoint;
mod replace;
#[cfg(feature = "serde")]
mod save;
mod snapshot;

pub use checkpoint::Checkpoint;
#[cfg(feature = "serde")]
pub use save::*;
pub use snapshot::Snapshot;
