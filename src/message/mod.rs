//! Messages: one `channel` per message type, read through subscriptions.
//!
//! A message is kept until every live subscription has read it, or the backlog limit pushes it out. See
//! `design/messages.md`.

mod channel;
mod channels;
mod cursor;
#[cfg(all(test, transecs_loom))]
mod model;
mod queue;
pub(crate) mod shrink;
mod subscription;

pub(crate) use channel::{Channel, SavedChannel};
pub(crate) use channels::{Channels, HasChannels, SavedChannels};
pub(crate) use subscription::LazySubscription;
pub use subscription::{MessageReader, MessageWriter, Subscription, Unread};
