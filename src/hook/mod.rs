//! Bookkeeping for hooks and observers: which are registered, and which operations are waiting for one to return.
//!
//! Nothing here calls a callback. The type parameter `C` is what callbacks are given. It is always `World`, which this
//! folder cannot name because it is a later layer.

pub(crate) mod hooks;
pub(crate) mod ids;
pub(crate) mod in_progress;
pub(crate) mod lists;
pub(crate) mod observers;
