//! The bookkeeping of callbacks: who is registered, and which operations are waiting on them.
//!
//! Nothing here calls one. The registries are generic over what callbacks are given, which is the `World`.

pub(crate) mod hooks;
pub(crate) mod ids;
pub(crate) mod in_progress;
pub(crate) mod lists;
pub(crate) mod observers;
