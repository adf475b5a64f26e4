//! A world's channels, found by the type of their messages.
//!
//! The pointer that `by_type` gives for `M` is to a `Channel<M>` that `list` owns. Each is in a cell of its own, so that
//! systems can write to different ones at once.

#![allow(unsafe_code)]

use super::{channel::Channel, subscription::MessageWriter};
use crate::base::{type_map::TypeMap, vec_bytes};
use alloc::{rc::Rc, vec::Vec};
use core::{any::TypeId, cell::UnsafeCell, ptr::NonNull};

trait AnyChannel: Send + Sync {
    fn discard_unread(&mut self);
    fn compact(&mut self);
    fn bytes(&self) -> usize;
}

impl<M: Send + Sync> AnyChannel for Channel<M> {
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
