//! Sending and subscribing to messages.

use super::World;
use crate::message::{Channel, Channels, HasChannels, MessageReader, MessageWriter, Subscription, Unread};
use core::any::type_name;

/// A message is kept until every live subscription has read it or, while there is none, for the first. It is dropped by
/// the next `send` or `subscribe` of its type after that, or by `compact`; there is no call to make each frame.
impl World {
    /// Adds a message to the queue of its type.
    ///
    /// # Learning of removals
    /// [`Removed<T>`](crate::Removed) lists the entities that have lost a component. To learn what its value was, send
    /// a message from an [`on_remove`](World::on_remove) hook, which runs for a despawn too and can still read it.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// #[derive(Component)]
    /// struct Collider(u32);
    /// struct ColliderRemoved(u32);
    ///
    /// let mut world = World::new();
    /// world.on_remove::<Collider>(|world, e| {
    ///     let handle = world.get::<Collider>(e).unwrap().0;
    ///     world.send(ColliderRemoved(handle));
    /// });
    /// let mut removals = world.subscribe::<ColliderRemoved>();
    ///
    /// let [wall, door] = [7, 8].map(|handle| world.spawn(Collider(handle)));
    /// world.remove::<Collider>(door)?;
    /// world.despawn(wall)?;
    /// assert!(removals.read(&world).map(|removed| removed.0).eq([8, 7]));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    #[inline(always)]
    pub fn send<M: Send + Sync + 'static>(&mut self, message: M) {
        self.channels.get_mut().for_sending().send(message);
    }

    /// A new reader of the messages of type `M`. It starts where the slowest one is.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// struct Hit(u32);
    ///
    /// let mut world = World::new();
    /// world.send(Hit(3));
    /// let mut hits = world.subscribe::<Hit>();
    /// world.send(Hit(4));
    /// assert_eq!(hits.read(&world).map(|hit| hit.0).sum::<u32>(), 7);
    /// assert_eq!(hits.read(&world).len(), 0);
    /// ```
    pub fn subscribe<M: Send + Sync + 'static>(&mut self) -> Subscription<M> {
        Subscription::new(&mut self.channels)
    }

    /// Sets how many unread messages of type `M` are kept: 2^20 by default.
    ///
    /// Past that the oldest are lost, at once if there are too many now, and [`Subscription::missed`] counts them.
    pub fn set_backlog_limit<M: Send + Sync + 'static>(&mut self, limit: usize) {
        self.channels.get_mut::<M>().set_limit(limit);
    }
}

impl<M: Send + Sync + 'static> Subscription<M> {
    /// The messages that it has not read yet, oldest first.
    ///
    /// # Panics
    /// If it [belongs to](Subscription::belongs_to) another world. Its place there is kept.
    #[inline]
    #[track_caller]
    pub fn read<'w>(&mut self, world: &'w World) -> Unread<'_, 'w, M> {
        self.read_from(self.expect_channel(world))
    }

    /// Whether this world made it.
    #[inline]
    pub fn belongs_to(&self, world: &World) -> bool {
        self.channel(&world.channels).is_some()
    }

    #[inline]
    #[track_caller]
    fn expect_channel<'w>(&self, world: &'w World) -> &'w Channel<M> {
        let Some(channel) = self.channel(&world.channels) else { foreign(type_name::<M>()) };
        channel
    }
}

impl<'a, M: Send + Sync + 'static> MessageReader<'a, M> {
    /// Panics unless the subscription belongs to the world.
    #[inline]
    #[track_caller]
    pub(crate) fn new(world: &'a World, subscription: &'a mut Subscription<M>) -> Self {
        MessageReader { channel: subscription.expect_channel(world), subscription }
    }
}

#[cold]
#[track_caller]
fn foreign(name: &str) -> ! {
    panic!("this subscription to `{name}` belongs to another world; call `subscribe` on the world that is to be read")
}

impl<M: Send + Sync + 'static> MessageWriter<'_, M> {
    /// Makes the channel that `new` needs.
    #[inline]
    pub(crate) fn prepare(world: &mut World) {
        world.channels.get_mut::<M>();
    }
}

impl HasChannels for World {
    #[inline]
    fn channels(&self) -> &Channels {
        &self.channels
    }
}
