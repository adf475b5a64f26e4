//! Commands: changes to a world that are queued now and applied later, in the same order.
//!
//! `buffer` has the public methods, and `push` wraps each call in a closure for the `arena`. `claims` records which
//! world and timeline a `spawner` queued them for.

mod arena;
mod buffer;
mod claims;
mod push;
mod spawner;

pub use buffer::{Applied, Commands};
pub use spawner::Spawner;
