//! System parameters, functions that take them, and `World::split`: the ways to borrow several parts of a world at
//! once.
//!
//! Each parameter (`param`) declares what it reads and writes (`uses`). Parameters are fetched together, for a
//! `function` or a `split`, only after those declarations have been checked not to overlap.

mod basic;
mod changes;
pub(crate) mod function;
mod lookup;
#[cfg(feature = "std")]
mod non_send;
pub(crate) mod param;
mod resource;
mod set;
mod split;
pub(crate) mod uses;

pub use basic::Local;
pub use changes::{Relinked, Removed, UnreadEntities};
pub use function::{Condition, SystemOnce};
pub use lookup::{Graph, Index};
#[cfg(feature = "std")]
pub use non_send::{NonSend, NonSendMut};
pub use param::{ReadOnlySystemParam, SystemParam};
pub use resource::{Res, ResMut};
pub use set::ParamSet;
pub use split::{Param, Parts};
