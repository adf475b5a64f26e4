//! The reading and writing ends of a channel.
//!
//! A cursor moves past a message only when that message is yielded. So a read that ends early, even by a panic or
//! `mem::forget`, leaves the remaining messages unread.

use super::{channel::Channel, channels::Channels, cursor::Cursor};
use alloc::sync::Arc;
use core::{any::type_name, fmt, iter::FusedIterator, marker::PhantomData, slice};

/// One reader's position in a world's messages of type `M`. See [`World::subscribe`](crate::World::subscribe).
///
/// The world keeps every message that a subscription has not read, so drop a subscription that you no longer read.
pub struct Subscription<M> {
    cursor: Arc<Cursor>,
    message: PhantomData<fn(M) -> M>,
}

impl<M: Send + Sync + 'static> Subscription<M> {
    pub(crate) fn new(channels: &mut Channels) -> Subscription<M> {
        Subscription { cursor: channels.get_mut::<M>().open(), message: PhantomData }
    }

    /// The total number of messages that were lost to the [backlog limit](crate::World::set_backlog_limit) before this
    /// subscription read them.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// let mut world = World::new();
    /// let mut numbers = world.subscribe::<u32>();
    /// world.set_backlog_limit::<u32>(2);
    /// (1..=5u32).for_each(|number| world.send(number));
    /// assert_eq!(numbers.missed(), 3);
    /// assert!(numbers.read(&world).eq(&[4, 5]));
    /// ```
    #[inline]
    pub fn missed(&self) -> u64 {
        self.cursor.missed()
    }

    /// The subscription's channel, or `None` if `channels` belongs to another world.
    #[inline]
    pub(crate) fn channel<'w>(&self, channels: &'w Channels) -> Option<&'w Channel<M>> {
        channels.get().filter(|channel| self.is_subscribed_to(channel))
    }

    #[inline]
    pub(crate) fn is_subscribed_to(&self, channel: &Channel<M>) -> bool {
        channel.opened(&self.cursor)
    }

    /// Makes the subscription rewind with the world. If `suspends` is set, a rewind to before this call suspends it
    /// until the next `LazySubscription::bind`, instead of restarting it at once.
    pub(crate) fn register(&self, suspends: bool) {
        self.cursor.register(suspends);
    }

    /// The unread messages. `channel` must be the one that opened this subscription.
    #[inline]
    pub(crate) fn read_from<'w>(&mut self, channel: &'w Channel<M>) -> Unread<'_, 'w, M> {
        let (position, messages) = channel.unread(&self.cursor);
        if !messages.is_empty() && !self.cursor.dirty.is_set() {
            self.cursor.dirty.set();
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
    /// The id of the world that it rewinds with, if any.
    rewinds_with: Option<u64>,
}

impl<M> Default for LazySubscription<M> {
    fn default() -> Self {
        LazySubscription { subscription: None, rewinds_with: None }
    }
}

impl<M: Send + Sync + 'static> LazySubscription<M> {
    /// The subscription, if there is one and it is to `channel`.
    #[inline]
    fn subscription_to(&mut self, channel: Option<&Channel<M>>) -> Option<&mut Subscription<M>> {
        self.subscription
            .as_mut()
            .filter(|subscription| channel.is_some_and(|channel| subscription.is_subscribed_to(channel)))
    }

    /// Panics if `bind` has not been called with this channel.
    #[inline]
    pub(crate) fn reader<'a>(&'a mut self, channel: Option<&'a Channel<M>>) -> MessageReader<'a, M> {
        let (subscription, channel) =
            self.subscription_to(channel).zip(channel).expect("a reader is bound before it is fetched");
        MessageReader { subscription, channel }
    }

    /// Whether `bind` has nothing to do.
    #[inline]
    pub(crate) fn is_bound(&mut self, channel: Option<&Channel<M>>) -> bool {
        self.subscription_to(channel).is_some_and(|subscription| !subscription.cursor.is_suspended())
    }

    /// Subscribes to a channel of the world with id `world`, or restarts a suspended subscription. It starts where the
    /// slowest reader is, or at the end if `from_now` is set.
    #[cold]
    pub(crate) fn bind(&mut self, channel: &mut Channel<M>, world: u64, from_now: bool) {
        if let Some(suspended) = self.subscription_to(Some(channel)) {
            return channel.reopen(&suspended.cursor, from_now);
        }
        let cursor = if from_now { channel.open_at_end() } else { channel.open() };
        if self.rewinds_with == Some(world) {
            cursor.register(true);
        }
        self.subscription = Some(Subscription { cursor, message: PhantomData });
    }

    /// Makes the present and future subscriptions to this world rewind with it. `channel` must be the world's channel
    /// of `M`, if that exists.
    pub(crate) fn rewind_with(&mut self, channel: Option<&Channel<M>>, world: u64) {
        self.rewinds_with = Some(world);
        self.subscription_to(channel).inspect(|subscription| subscription.register(true));
    }
}

/// An iterator over the messages that a subscription has not read yet, oldest first. A message counts as read only once
/// it has been yielded.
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
        /// Stores the cursor's position once, on return or on unwind, so that the loop can be vectorised.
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
/// Readers of the same type can run in parallel. A reader subscribes on its schedule's first run, or at
/// [`bind`](crate::Schedule::bind).
pub struct MessageReader<'a, M> {
    subscription: &'a mut Subscription<M>,
    channel: &'a Channel<M>,
}

impl<'a, M: Send + Sync + 'static> MessageReader<'a, M> {
    /// The messages that this reader has not read yet, oldest first.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// struct Hit(u32);
    ///
    /// let mut world = World::new();
    /// world.send(Hit(3));
    /// world.send(Hit(4));
    /// let damage = world.run(|mut hits: MessageReader<Hit>| hits.read().map(|hit| hit.0).sum::<u32>())?;
    /// assert_eq!(damage, 7);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    #[inline]
    pub fn read(&mut self) -> Unread<'_, 'a, M> {
        self.subscription.read_from(self.channel)
    }

    /// Marks every unread message as read by this reader, and returns how many there were.
    #[inline]
    pub fn clear(&mut self) -> usize {
        self.read().count()
    }

    /// The total number of messages that this reader has lost to the backlog limit. See [`Subscription::missed`].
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

/// A system parameter that sends messages of type `M`. Later systems can read them in the same run, without a flush.
pub struct MessageWriter<'a, M> {
    pub(super) channel: &'a mut Channel<M>,
}

impl<M: Send + Sync + 'static> MessageWriter<'_, M> {
    /// Adds a message to the queue of its type, like [`World::send`](crate::World::send).
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// struct Hit(u32);
    ///
    /// let mut world = World::new();
    /// let mut log = world.subscribe::<Hit>();
    /// world.run(|mut hits: MessageWriter<Hit>| hits.send(Hit(3)))?;
    /// assert!(log.read(&world).map(|hit| hit.0).eq([3]));
    /// # Ok::<(), transecs::Error>(())
    /// ```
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
