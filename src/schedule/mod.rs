//! The `Schedule`: puts systems in order, and runs those that do not conflict side by side.
//!
//! A `group` of functions becomes `node`s. What they ask of their order is a `graph`, which `order` sorts. That is cut
//! into `stage`s, each of which works out its `waits` and hands them to the `executor`. `design/scheduling.md` has more.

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
