//! A world's channels, found by the type of their messages.
//!
//! The pointer that `by_type` holds for `M` points to a `Channel<M>` that `list` owns. Each channel has its own
//! `UnsafeCell`, so that systems can write to different channels at the same time.

#![allow(unsafe_code)]

use super::channel::{Channel, SavedChannel};
use super::subscription::MessageWriter;
use crate::base::{type_map::TypeMap, vec_bytes};
use alloc::{boxed::Box, rc::Rc, vec::Vec};
use core::any::{Any, TypeId};
use core::{cell::UnsafeCell, ptr::NonNull};

/// A `Channel` with its message type erased.
trait AnyChannel: Send + Sync {
    fn discard_unread(&mut self);
    fn compact(&mut self);
    fn bytes(&self) -> usize;
    fn save(&mut self, saved: &mut Box<dyn AnySaved>);
    /// `saved` is `None`, here and in `rewind`, if the channel was created after the checkpoint.
    fn prepare_rewind(&mut self, saved: Option<&dyn AnySaved>);
    fn rewind(&mut self, saved: Option<&dyn AnySaved>);
    fn drop_spare(&mut self, rewound: bool);
}

trait AnySaved: Any + Send + Sync {
    fn boxed_clone(&self) -> Box<dyn AnySaved>;
}

impl<M: Send + Sync + 'static> AnySaved for SavedChannel<M> {
    fn boxed_clone(&self) -> Box<dyn AnySaved> {
        Box::new(self.clone())
    }
}

/// What a checkpoint holds of a world's channels, in the order of `Channels::list`.
#[derive(Default)]
pub(crate) struct SavedChannels(Vec<Box<dyn AnySaved>>);

impl Clone for SavedChannels {
    fn clone(&self) -> SavedChannels {
        SavedChannels(self.0.iter().map(|saved| saved.boxed_clone()).collect())
    }
}

fn typed<M: 'static>(saved: Option<&dyn AnySaved>) -> Option<&SavedChannel<M>> {
    Some((saved? as &dyn Any).downcast_ref().expect("a world keeps its channels, in order"))
}

impl<M: Send + Sync + 'static> AnyChannel for Channel<M> {
    fn save(&mut self, saved: &mut Box<dyn AnySaved>) {
        if !(&**saved as &dyn Any).is::<SavedChannel<M>>() {
            *saved = Box::new(SavedChannel::<M>::default());
        }
        Channel::save(self, (&mut **saved as &mut dyn Any).downcast_mut().expect("it has just been checked"), false);
    }

    fn prepare_rewind(&mut self, saved: Option<&dyn AnySaved>) {
        typed(saved).inspect(|saved| Channel::prepare_rewind(self, saved));
    }

    fn rewind(&mut self, saved: Option<&dyn AnySaved>) {
        Channel::rewind(self, typed(saved).unwrap_or(&SavedChannel::default()));
    }

    fn drop_spare(&mut self, rewound: bool) {
        Channel::drop_spare(self, rewound);
    }

    fn discard_unread(&mut self) {
        Channel::discard_unread(self);
    }

    fn compact(&mut self) {
        Channel::compact(self);
    }

    fn bytes(&self) -> usize {
        Channel::bytes(self)
    }
}

#[derive(Default)]
pub(crate) struct Channels {
    by_type: TypeMap<Option<NonNull<()>>>,
    /// The `Rc`s are never cloned. A `Box` would assert unique access, which the pointers in `by_type` would violate.
    list: Vec<Rc<UnsafeCell<dyn AnyChannel>>>,
}

// SAFETY: channels are `Send`, and every `Rc` and raw pointer to one is in this struct, so they all move together.
unsafe impl Send for Channels {}
// SAFETY: channels are `Send + Sync`. Only `MessageWriter::new` writes to one through `&Channels`, and its caller rules
// out other users of that channel.
unsafe impl Sync for Channels {}

impl Channels {
    #[inline(always)]
    fn find<M: 'static>(&self) -> Option<*mut Channel<M>> {
        self.by_type.get(TypeId::of::<M>()).map(|channel| channel.cast().as_ptr())
    }

    #[inline]
    pub(crate) fn get<M: 'static>(&self) -> Option<&Channel<M>> {
        // SAFETY: `add` stored a pointer to a `Channel<M>`. The caller of `MessageWriter::new` guarantees that no
        // writer of this channel is alive.
        self.find().map(|channel| unsafe { &*channel })
    }

    /// The channel of `M`, which is created if it does not exist.
    #[inline(always)]
    pub(crate) fn get_mut<M: Send + Sync + 'static>(&mut self) -> &mut Channel<M> {
        let channel = self.find().unwrap_or_else(|| self.add());
        // SAFETY: `add` stored a pointer to a `Channel<M>`, and `self` is borrowed mutably.
        unsafe { &mut *channel }
    }

    #[cold]
    fn add<M: Send + Sync + 'static>(&mut self) -> *mut Channel<M> {
        let cell = Rc::new(UnsafeCell::new(Channel::<M>::new()));
        let channel = cell.get();
        self.list.push(cell);
        self.by_type.insert(TypeId::of::<M>(), NonNull::new(channel.cast()));
        channel
    }

    fn each_mut(&mut self) -> impl Iterator<Item = &mut (dyn AnyChannel + 'static)> {
        // SAFETY: `self` is borrowed mutably, so nothing else uses a channel.
        self.list.iter().map(|channel| unsafe { &mut *channel.get() })
    }

    /// Drops every message. None of them counts as missed.
    pub(crate) fn discard_unread(&mut self) {
        self.each_mut().for_each(AnyChannel::discard_unread);
    }

    pub(crate) fn save(&mut self, saved: &mut SavedChannels) {
        saved.0.resize_with(self.list.len(), || Box::new(SavedChannel::<()>::default()));
        self.each_mut().zip(&mut saved.0).for_each(|(channel, saved)| channel.save(saved));
    }

    fn each_with<'a>(
        &'a mut self,
        saved: &'a SavedChannels,
    ) -> impl Iterator<Item = (&'a mut (dyn AnyChannel + 'static), Option<&'a dyn AnySaved>)> {
        self.each_mut().enumerate().map(|(position, channel)| (channel, saved.0.get(position).map(|saved| &**saved)))
    }

    /// The first step of a rewind: clones the saved messages. The caller must call `drop_spare` afterwards, even if
    /// this panics.
    pub(crate) fn prepare_rewind(&mut self, saved: &SavedChannels) {
        self.each_with(saved).for_each(|(channel, saved)| channel.prepare_rewind(saved));
    }

    /// The second step of a rewind: swaps the messages in and moves the cursors. Runs no user code.
    pub(crate) fn rewind(&mut self, saved: &SavedChannels) {
        self.each_with(saved).for_each(|(channel, saved)| channel.rewind(saved));
    }

    /// The last step of a rewind: drops the leftover messages. It continues with the other channels if a `Drop` panics.
    pub(crate) fn drop_spare(&mut self, rewound: bool) {
        struct Rest<'a>(&'a mut Channels, bool);
        impl Drop for Rest<'_> {
            fn drop(&mut self) {
                self.0.drop_spare(self.1);
            }
        }
        let rest = Rest(self, rewound);
        rest.0.each_mut().for_each(|channel| channel.drop_spare(rewound));
        core::mem::forget(rest);
    }

    /// Drops the messages that have been read, and frees spare memory. Channels stay, since writers are bound to them.
    pub(crate) fn compact(&mut self) {
        self.each_mut().for_each(AnyChannel::compact);
    }

    pub(crate) fn bytes(&self) -> usize {
        // SAFETY: the caller of `MessageWriter::new` guarantees that this is not called while a writer is alive.
        let channels = self.list.iter().map(|channel| unsafe { &*channel.get() }.bytes());
        channels.sum::<usize>() + self.by_type.bytes() + vec_bytes(&self.list)
    }
}

/// Implemented by `World`, which this folder may not import.
pub(crate) trait HasChannels {
    fn channels(&self) -> &Channels;
}

impl<'a, M: Send + Sync + 'static> MessageWriter<'a, M> {
    /// Panics if `prepare` has not been called on this world.
    ///
    /// # Safety
    /// Nothing else may read or write the world's channel of `M` while the writer is alive.
    #[inline]
    pub(crate) unsafe fn new(world: &'a impl HasChannels) -> Self {
        let channel = world.channels().find().expect("a writer is prepared before it is made");
        // SAFETY: the pointer is to a `Channel<M>` inside an `UnsafeCell`, and the caller guarantees exclusive access.
        MessageWriter { channel: unsafe { &mut *channel }.for_sending() }
    }
}
