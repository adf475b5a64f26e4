//! Snapshots, saves and scenes.

mod replace;
#[cfg(feature = "serde")]
mod save;
mod snapshot;

#[cfg(feature = "serde")]
pub use save::*;
pub use snapshot::Snapshot;
