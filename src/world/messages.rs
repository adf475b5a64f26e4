//! The methods for messages that take a world. The queues themselves are in the `message` folder.

use super::World;
use crate::message::{Channel, Channels, HasChannels, MessageWriter, Subscription, Unread};
use core::any::type_name;

/// # Messages
///
/// A message is a value that waits in a queue until its readers get to it. It is kept until every live subscription has
/// read it; while there is no subscription, it is kept for the first one. After that, the next `send` or `subscribe` of
/// its type drops it, as does `compact`. There is no call to make each frame.
impl World {
    /// Adds a message to the queue of its type.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # let mut world = World::new();
    /// struct Hit(u32);
    ///
    /// let mut hits = world.subscribe::<Hit>();
    /// world.send(Hit(3));
    /// assert!(hits.read(&world).map(|hit| hit.0).eq([3]));
    /// ```
    ///
    /// # Learning of removals
    /// [`Removed<T>`](crate::Removed) lists the entities that have lost a component, but not the lost values. To get
    /// those, send a message from an [`on_remove`](World::on_remove) hook. It also runs for a despawn, and can still
    /// read the value.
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

    /// Creates a reader of the messages of type `M`. It starts at the position of the slowest existing reader.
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

    /// Makes the unread messages of type `M` part of every later [checkpoint](World::checkpoint_into).
    ///
    /// A [`rewind`](World::rewind) brings them back for the readers that [rewind with the
    /// world](Subscription::rewind_with). It discards the unread messages of types that are not kept.
    ///
    /// ```
    /// # use transecs::{Checkpoint, prelude::*};
    /// #[derive(Clone)]
    /// struct Hit(u32);
    ///
    /// let mut world = World::new();
    /// world.keep_messages::<Hit>();
    /// let mut hits = world.subscribe::<Hit>();
    /// hits.rewind_with(&mut world);
    ///
    /// world.send(Hit(3));
    /// let mut frame = Checkpoint::default();
    /// world.checkpoint_into(&mut frame)?;
    /// for _replay in 0..2 {
    ///     assert!(hits.read(&world).map(|hit| hit.0).eq([3]));
    ///     world.rewind(&frame)?;
    /// }
    /// # Ok::<(), transecs::Error>(())
    /// ```
    pub fn keep_messages<M: Clone + Send + Sync + 'static>(&mut self) {
        self.channels.get_mut::<M>().keep();
    }

    /// Sets how many unread messages of type `M` are kept. The default is 2^20.
    ///
    /// Beyond the limit the oldest messages are lost, and [`Subscription::missed`] counts them. If there are already
    /// too many, they are lost at once.
    pub fn set_backlog_limit<M: Send + Sync + 'static>(&mut self, limit: usize) {
        self.channels.get_mut::<M>().set_limit(limit);
    }
}

impl<M: Send + Sync + 'static> Subscription<M> {
    /// Returns the messages that this subscription has not read yet, oldest first. [`subscribe`](World::subscribe) has
    /// an example.
    ///
    /// # Panics
    /// If the subscription [belongs to](Subscription::belongs_to) another world. Its position in that world is
    /// unchanged.
    #[inline]
    #[track_caller]
    pub fn read<'w>(&mut self, world: &'w World) -> Unread<'_, 'w, M> {
        self.read_from(self.expect_channel(world))
    }

    /// Makes the subscription go back with the world: its position and its count of missed messages become part of the
    /// world's [checkpoints](World::checkpoint_into). The messages themselves come back only if they are
    /// [kept](World::keep_messages).
    ///
    /// The call itself does not move the subscription. A [`rewind`](World::rewind) to before this call puts it where a
    /// new subscription would start.
    ///
    /// # Panics
    /// If the subscription [belongs to](Subscription::belongs_to) another world.
    #[track_caller]
    pub fn rewind_with(&mut self, world: &mut World) {
        self.expect_channel(world);
        self.register(false);
    }

    /// Whether the subscription was created by this world.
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

#[cold]
#[track_caller]
fn foreign(name: &str) -> ! {
    panic!("this subscription to `{name}` belongs to another world; call `subscribe` on the world that is to be read")
}

impl<M: Send + Sync + 'static> MessageWriter<'_, M> {
    /// Creates the channel, which `new` requires to exist.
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
