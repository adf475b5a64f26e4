//! Several borrowers of one world at once: system parameters, functions of them, and `split`.
//!
//! Each borrower is a `param` that declares what it `uses`. A `function` takes several, and so does `split`.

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
