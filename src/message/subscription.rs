//! The two ends of a channel.
//!
//! A reader's cursor passes each message as it is yielded, so a read that ends early, in any way, leaves the rest.

use super::{channel::Channel, channels::Channels, cursor::Cursor};
use alloc::sync::Arc;
use core::{any::type_name, fmt, iter::FusedIterator, marker::PhantomData, slice};

/// One reader's place among a world's messages of type `M`. See [`World::subscribe`](crate::World::subscribe).
///
/// The world keeps what it has not read, so drop a subscription that is no longer read.
pub struct Subscription<M> {
    cursor: Arc<Cursor>,
    message: PhantomData<fn(M) -> M>,
}

impl<M: Send + Sync + 'static> Subscription<M> {
    pub(crate) fn new(channels: &mut Channels) -> Subscription<M> {
        Subscription { cursor: channels.get_mut::<M>().open(), message: PhantomData }
    }

    /// How many messages, in all, were lost to the [backlog limit](crate::World::set_backlog_limit) before this
    /// subscription read them.
    #[inline]
    pub fn missed(&self) -> u64 {
        self.cursor.missed()
    }

    /// Its channel, unless these are another world's.
    #[inline]
    pub(crate) fn channel<'w>(&self, channels: &'w Channels) -> Option<&'w Channel<M>> {
        channels.get().filter(|channel| self.is_to(channel))
    }

    #[inline]
    pub(crate) fn is_to(&self, channel: &Channel<M>) -> bool {
        channel.opened(&self.cursor)
    }

    /// Makes it rewind. With `lapses`, a rewind to before now leaves it to start again at `LazySubscription::bind`.
    pub(crate) fn register(&self, lapses: bool) {
        self.cursor.register(lapses);
    }

    /// `channel` is its own.
    #[inline]
    pub(crate) fn read_from<'w>(&mut self, channel: &'w Channel<M>) -> Unread<'_, 'w, M> {
        let (position, messages) = channel.unread(&self.cursor);
        if !messages.is_empty() && !self.cursor.bell.is_ringing() {
            self.cursor.bell.ring();
        }
        Unread { messages: messages.iter(), position, cursor: &self.cursor }
    }
}

impl<M> Drop for Subscription<M> {
    fn drop(&mut self) {
        self.cursor.close();
    }
}

impl<M> fmt::Debug for Subscription<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Subscription<{}>", type_name::<M>())
    }
}

/// The state of a parameter that subscribes at its first use on each world.
pub struct LazySubscription<M> {
    subscription: Option<Subscription<M>>,
    /// The world that it rewinds with.
    rewinds_with: Option<u64>,
}

impl<M> Default for LazySubscription<M> {
    fn default() -> Self {
        LazySubscription { subscription: None, rewinds_with: None }
    }
}

impl<M: Send + Sync + 'static> LazySubscription<M> {
    /// Its subscription, if that is to this channel.
    #[inline]
    fn to(&mut self, channel: Option<&Channel<M>>) -> Option<&mut Subscription<M>> {
        self.subscription.as_mut().filter(|subscription| channel.is_some_and(|channel| subscription.is_to(channel)))
    }

    /// Panics unless it is bound to the channel.
    #[inline]
    pub(crate) fn reader<'a>(&'a mut self, channel: Option<&'a Channel<M>>) -> MessageReader<'a, M> {
        let (subscription, channel) = self.to(channel).zip(channel).expect("a reader is bound before it is fetched");
        MessageReader { subscription, channel }
    }

    /// Whether `bind` has nothing to do.
    #[inline]
    pub(crate) fn is_bound(&mut self, channel: Option<&Channel<M>>) -> bool {
        self.to(channel).is_some_and(|subscription| !subscription.cursor.has_lapsed())
    }

    /// Subscribes to a channel of a world: where the slowest reader is, or with `from_now` at the end.
    #[cold]
    pub(crate) fn bind(&mut self, channel: &mut Channel<M>, world: u64, from_now: bool) {
        if let Some(lapsed) = self.to(Some(channel)) {
            return channel.reopen(&lapsed.cursor, from_now);
        }
        let cursor = if from_now { channel.open_at_end() } else { channel.open() };
        if self.rewinds_with == Some(world) {
            cursor.register(true);
        }
        self.subscription = Some(Subscription { cursor, message: PhantomData });
    }

    /// `channel` is the world's, if it has one.
    pub(crate) fn rewind_with(&mut self, channel: Option<&Channel<M>>, world: u64) {
        self.rewinds_with = Some(world);
        self.to(channel).inspect(|subscription| subscription.register(true));
    }
}

/// The messages that a subscription has yet to read, oldest first. Only those that it yields count as read.
#[must_use = "messages count as read only as they are yielded"]
pub struct Unread<'s, 'w, M> {
    messages: slice::Iter<'w, M>,
    position: u64,
    cursor: &'s Cursor,
}

impl<'w, M> Iterator for Unread<'_, 'w, M> {
    type Item = &'w M;

    #[inline]
    fn next(&mut self) -> Option<&'w M> {
        let message = self.messages.next()?;
        self.position += 1;
        self.cursor.move_to(self.position);
        Some(message)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.messages.size_hint()
    }

    #[inline]
    fn fold<B, G: FnMut(B, &'w M) -> B>(self, init: B, mut step: G) -> B {
        /// Moves the cursor once, on return or on unwind, which leaves the loop free to be vectorised.
        struct Progress<'s>(&'s Cursor, u64);
        impl Drop for Progress<'_> {
            #[inline]
            fn drop(&mut self) {
                self.0.move_to(self.1);
            }
        }
        let mut progress = Progress(self.cursor, self.position);
        self.messages.fold(init, |folded, message| {
            progress.1 += 1;
            step(folded, message)
        })
    }
}

impl<M> ExactSizeIterator for Unread<'_, '_, M> {}
impl<M> FusedIterator for Unread<'_, '_, M> {}

impl<M> fmt::Debug for Unread<'_, '_, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Unread").field("len", &self.len()).finish_non_exhaustive()
    }
}

/// A system parameter that reads messages of type `M`, through a [`Subscription`] of its own.
///
/// Readers of one type can run in parallel with each other.
pub struct MessageReader<'a, M> {
    subscription: &'a mut Subscription<M>,
    channel: &'a Channel<M>,
}

impl<'a, M: Send + Sync + 'static> MessageReader<'a, M> {
    /// The messages that this reader has not read yet, oldest first.
    #[inline]
    pub fn read(&mut self) -> Unread<'_, 'a, M> {
        self.subscription.read_from(self.channel)
    }

    /// Passes over the messages that this reader has not read yet, and returns how many they were.
    #[inline]
    pub fn clear(&mut self) -> usize {
        self.read().count()
    }

    /// As [`Subscription::missed`].
    #[inline]
    pub fn missed(&self) -> u64 {
        self.subscription.missed()
    }
}

impl<M> fmt::Debug for MessageReader<'_, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "MessageReader<{}>", type_name::<M>())
    }
}

/// A system parameter that sends messages of type `M`. They can be read at once, by the systems that come after it.
pub struct MessageWriter<'a, M> {
    pub(super) channel: &'a mut Channel<M>,
}

impl<M: Send + Sync + 'static> MessageWriter<'_, M> {
    /// As [`World::send`](crate::World::send).
    #[inline(always)]
    pub fn send(&mut self, message: M) {
        self.channel.send(message);
    }
}

impl<M> fmt::Debug for MessageWriter<'_, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "MessageWriter<{}>", type_name::<M>())
    }
}
