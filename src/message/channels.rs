//! A world's channels, found by the type of their messages.
//!
//! The pointer that `by_type` gives for `M` is to a `Channel<M>` that `list` owns. Each is in a cell of its own, so that
//! systems can write to different ones at once.

#![allow(unsafe_code)]

use super::channel::{Channel, SavedChannel};
use super::subscription::MessageWriter;
use crate::base::{type_map::TypeMap, vec_bytes};
use alloc::{boxed::Box, rc::Rc, vec::Vec};
use core::any::{Any, TypeId};
use core::{cell::UnsafeCell, ptr::NonNull};

trait AnyChannel: Send + Sync {
    fn discard_unread(&mut self);
    fn compact(&mut self);
    fn bytes(&self) -> usize;
    fn save(&mut self, saved: &mut Box<dyn AnySaved>);
    /// `None` for a channel that is newer than the checkpoint.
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

/// What a checkpoint holds of a world's channels, in their order.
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
    /// Never cloned. A `Box` would claim to be the only pointer to its channel.
    list: Vec<Rc<UnsafeCell<dyn AnyChannel>>>,
}

// SAFETY: channels are `Send`, and every pointer to one, counted or not, is in this struct.
unsafe impl Send for Channels {}
// SAFETY: channels are `Send + Sync`, and only `MessageWriter::new` writes through `&`. Its caller rules out
// other users.
unsafe impl Sync for Channels {}

impl Channels {
    #[inline(always)]
    fn find<M: 'static>(&self) -> Option<*mut Channel<M>> {
        self.by_type.get(TypeId::of::<M>()).map(|channel| channel.cast().as_ptr())
    }

    #[inline]
    pub(crate) fn get<M: 'static>(&self) -> Option<&Channel<M>> {
        // SAFETY: the entry is a `Channel<M>`, and whoever makes a `MessageWriter` keeps this call away meanwhile.
        self.find().map(|channel| unsafe { &*channel })
    }

    /// The channel of `M`, which is made if there is none.
    #[inline(always)]
    pub(crate) fn get_mut<M: Send + Sync + 'static>(&mut self) -> &mut Channel<M> {
        let channel = self.find().unwrap_or_else(|| self.add());
        // SAFETY: the entry is a `Channel<M>`, and `self` is borrowed mutably.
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

    /// The first step of a rewind, which clones. `drop_spare` must follow, even if this panics.
    pub(crate) fn prepare_rewind(&mut self, saved: &SavedChannels) {
        self.each_with(saved).for_each(|(channel, saved)| channel.prepare_rewind(saved));
    }

    /// The second step, in which no user code runs.
    pub(crate) fn rewind(&mut self, saved: &SavedChannels) {
        self.each_with(saved).for_each(|(channel, saved)| channel.rewind(saved));
    }

    /// The last step, which goes on if a message's `Drop` panics.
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
        // SAFETY: whoever makes a `MessageWriter` keeps this call away meanwhile.
        let channels = self.list.iter().map(|channel| unsafe { &*channel.get() }.bytes());
        channels.sum::<usize>() + self.by_type.bytes() + vec_bytes(&self.list)
    }
}

/// The world, which this folder cannot name.
pub(crate) trait HasChannels {
    fn channels(&self) -> &Channels;
}

impl<'a, M: Send + Sync + 'static> MessageWriter<'a, M> {
    /// Panics unless `prepare` has been called on this world.
    ///
    /// # Safety
    /// Nothing else reads or writes the world's channel of `M` while the writer lives.
    #[inline]
    pub(crate) unsafe fn new(world: &'a impl HasChannels) -> Self {
        let channel = world.channels().find().expect("a writer is prepared before it is made");
        // SAFETY: the entry is a `Channel<M>` in a cell, and the caller has it alone.
        MessageWriter { channel: unsafe { &mut *channel }.for_sending() }
    }
}
