//! Several borrowers of one world at once: `split`, systems and the schedule.
//!
//! Each borrower is a `param` that declares its accesses. A `function` of parameters becomes a `node`, `order` sorts
//! the nodes, a `stage` finds which of them conflict, and the `executor` runs those that do not side by side.

mod changes;
#[cfg(feature = "parallel")]
mod executor;
mod function;
mod lookup;
mod node;
mod order;
mod param;
mod resource;
mod schedule;
mod split;
mod stage;

pub use changes::{Relinked, Removed, UnreadEntities};
pub use function::{Condition, SystemOnce};
pub use lookup::{Graph, Index};
pub use node::{IntoSystems, Systems};
pub use param::{Local, ReadOnlySystemParam, SystemParam};
pub use resource::{Res, ResMut};
pub use schedule::Schedule;
pub use split::{Param, Parts};
