//! Commands: changes that are queued now and applied later.

mod arena;
mod buffer;
mod claims;
mod spawner;

pub use buffer::{Applied, Commands};
pub use spawner::Spawner;
