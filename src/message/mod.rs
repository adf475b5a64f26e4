//! Messages: a queue for each type, read through subscriptions.

mod channel;
mod channels;
mod cursor;
#[cfg(all(test, transecs_loom))]
mod model;
mod queue;
pub(crate) mod slack;
mod subscription;

pub(crate) use channel::{Channel, SavedChannel};
pub(crate) use channels::{Channels, HasChannels, SavedChannels};
pub(crate) use subscription::LazySubscription;
pub use subscription::{MessageReader, MessageWriter, Subscription, Unread};
