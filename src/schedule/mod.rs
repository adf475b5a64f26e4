//! The `Schedule`: orders systems, and runs those that do not conflict in parallel. The result is always that of
//! running them one by one in that order.
//!
//! Each function that is added (`group`) becomes a `node`. The ordering constraints form a `graph`, which `order` sorts
//! and `outline` completes with the conditions and flushes of sets. The result is cut into `stage`s. For each stage,
//! `waits` finds which systems must wait for which, and the `executor` runs them. See `design/scheduling.md`.

#[cfg(feature = "parallel")]
mod executor;
mod explain;
mod graph;
mod group;
mod handle;
mod label;
mod node;
mod order;
mod outline;
mod report;
mod stage;
#[cfg(feature = "parallel")]
mod waits;

pub use group::{IntoSystems, Schedulable, Systems};
pub use handle::Schedule;
pub use label::SystemSet;
pub use report::RunReport;
