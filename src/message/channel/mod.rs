//! The queue of one message type, and the cursors of its subscriptions.
//!
//! Messages are numbered as they are sent, and the queue holds those from `first` on. A cursor that is behind `first`
//! is treated as being at `first`. All counts are updated before any message is dropped, so the channel stays valid if
//! a message's `Drop` panics.

mod rewind;

pub(crate) use rewind::SavedChannel;

use super::cursor::{Cursor, DirtyFlag};
use super::queue::Queue;
use crate::base::vec_bytes;
use alloc::{boxed::Box, sync::Arc, vec::Vec};
use rewind::Kept;

const DEFAULT_LIMIT: usize = 1 << 20;

pub(crate) struct Channel<M> {
    queue: Queue<M>,
    /// The number of the oldest message in the queue.
    first: u64,
    /// The backlog limit: the most messages that the queue may hold.
    limit: usize,
    /// While `queue.end()` is below this, a send is only a push. Setting it to 0 forces the next send to recompute it.
    fast_end: usize,
    /// The cursors of the subscriptions. Closed cursors stay until the next `prune`.
    cursors: Vec<Arc<Cursor>>,
    /// `cursors[..passed]` are known to be closed, or to be past the oldest message.
    passed: usize,
    dirty: Arc<DirtyFlag>,
    /// How many messages just before `first` were lost while there was no subscription. New cursors count them as
    /// missed.
    unreported: u64,
    /// Whether suspended cursors are retaining the queued messages for the next reader that subscribes.
    suspended_retain: bool,
    /// `Some` if checkpoints include the unread messages.
    kept: Option<Box<Kept<M>>>,
}

impl<M> Channel<M> {
    pub(crate) fn new() -> Channel<M> {
        let (queue, cursors, dirty) = (Queue::new(), Vec::new(), Arc::default());
        Channel {
            queue,
            first: 0,
            limit: DEFAULT_LIMIT,
            fast_end: 0,
            cursors,
            passed: 0,
            dirty,
            unreported: 0,
            suspended_retain: false,
            kept: None,
        }
    }

    /// Prepares for a series of sends. If any cursor has moved, the first send will drop what everyone has read.
    #[inline(always)]
    pub(crate) fn for_sending(&mut self) -> &mut Self {
        if self.dirty.is_set() {
            core::hint::cold_path();
            self.fast_end = 0;
        }
        self
    }

    #[inline(always)]
    pub(crate) fn send(&mut self, message: M) {
        if self.queue.end() < self.fast_end || self.make_room() {
            self.queue.push(message);
        }
    }

    /// Like `send`, but discards the message if there is no subscription. The store's logs use this.
    #[inline]
    pub(crate) fn send_if_subscribed(&mut self, message: M) {
        if self.for_sending().queue.end() < self.fast_end || (self.has_subscribers() && self.make_room()) {
            self.queue.push(message);
        }
    }

    /// Whether any subscription is open. If none is, this drops every message and frees the queue.
    pub(crate) fn has_subscribers(&mut self) -> bool {
        self.drop_read();
        if self.cursors.is_empty() && self.queue.bytes() > 0 {
            self.discard_unread();
            self.queue.shrink_to(0);
        }
        !self.cursors.is_empty()
    }

    /// Makes room for one message. If the limit is 0, counts the message as lost and returns false.
    #[cold]
    #[inline(never)]
    fn make_room(&mut self) -> bool {
        self.drop_read();
        self.drop_overflow((self.queue.len() + 1).saturating_sub(self.limit));
        self.fast_end = self.queue.end().saturating_add(self.limit - self.queue.len());
        self.limit > 0
    }

    pub(crate) fn set_limit(&mut self, limit: usize) {
        self.drop_read();
        (self.limit, self.fast_end) = (limit, 0);
        self.drop_overflow(self.queue.len().saturating_sub(limit));
    }

    /// Opens a cursor at the oldest message that some subscription has not read.
    pub(super) fn open(&mut self) -> Arc<Cursor> {
        self.drop_read();
        if self.cursors.len() == self.cursors.capacity() {
            // Doubling the capacity after each prune keeps the amortised cost of `open` constant.
            self.prune();
            self.cursors.reserve(self.cursors.len());
        }
        self.release_suspended();
        let cursor = Arc::new(Cursor::new(self.first, self.unreported, self.dirty.clone()));
        self.cursors.push(cursor.clone());
        cursor
    }

    /// Opens a cursor that will read only the messages sent from now on.
    pub(super) fn open_at_end(&mut self) -> Arc<Cursor> {
        self.has_subscribers();
        let cursor = self.open();
        cursor.move_to(self.first + self.queue.len() as u64);
        cursor
    }

    /// If the dirty flag is set, drops the messages that every open cursor has read. The search stops at the first
    /// cursor that is still at the oldest message, and the next search resumes there.
    fn drop_read(&mut self) {
        if !self.dirty.is_set() {
            return;
        }
        self.dirty.clear();
        let holds_oldest = |cursor: &Arc<Cursor>| cursor.closed_at().is_none() && cursor.position() <= self.first;
        match self.cursors[self.passed..].iter().position(holds_oldest) {
            Some(passed) => self.passed += passed,
            None => self.prune(),
        }
    }

    /// Removes closed cursors, and drops the messages that every open cursor has read.
    fn prune(&mut self) {
        self.passed = 0;
        let (mut slowest, mut last_closed) = (None::<u64>, (0, self.first));
        self.cursors.retain(|cursor| {
            let (closed, position) = (cursor.closed_at(), cursor.position());
            match closed {
                Some(when) => last_closed = last_closed.max((when, position)),
                None => slowest = Some(slowest.map_or(position, |slowest| slowest.min(position))),
            }
            closed.is_none()
        });
        // If no cursor is open, keep what the last one to close had not read, for the next subscription.
        let read = slowest.unwrap_or(last_closed.1).saturating_sub(self.first).min(self.queue.len() as u64);
        if read > 0 {
            self.unreported = 0;
            self.advance(read as usize);
        }
    }

    /// Drops the oldest `count` messages, and counts them as missed for each cursor that has not read them.
    fn drop_overflow(&mut self, count: usize) {
        if count > 0 {
            self.cursors.iter().for_each(|cursor| cursor.miss(self.first, self.first + count as u64));
            let is_unreported = self.cursors.iter().all(|cursor| cursor.is_suspended());
            self.unreported = if is_unreported { self.unreported + count as u64 } else { 0 };
            self.advance(count);
        }
    }

    pub(crate) fn discard_unread(&mut self) {
        self.unreported = 0;
        self.advance(self.queue.len());
    }

    fn advance(&mut self, count: usize) {
        self.first += count as u64;
        (self.fast_end, self.passed) = (0, 0);
        self.queue.end_round(count);
    }

    pub(crate) fn compact(&mut self) {
        self.drop_read();
        self.prune();
        self.cursors.shrink_to_fit();
        self.fast_end = 0;
        self.queue.shrink_to(0);
        self.kept.iter_mut().for_each(|kept| kept.spare.shrink_to(0));
    }

    pub(crate) fn bytes(&self) -> usize {
        // Each cursor's allocation also holds the two reference counts of its `Arc`.
        let cursors = vec_bytes(&self.cursors) + self.cursors.len() * size_of::<([usize; 2], Cursor)>();
        let kept = self.kept.as_ref().map_or(0, |kept| size_of::<Kept<M>>() + kept.spare.bytes());
        size_of::<Self>() + self.queue.bytes() + cursors + kept
    }

    /// Whether this channel opened the cursor.
    #[inline]
    pub(super) fn opened(&self, cursor: &Cursor) -> bool {
        Arc::ptr_eq(&self.dirty, &cursor.dirty)
    }

    /// The messages that `cursor` has not read, and the number of the first of them. The cursor must be this channel's.
    #[inline]
    pub(super) fn unread(&self, cursor: &Cursor) -> (u64, &[M]) {
        let position = cursor.position().max(self.first);
        let read = usize::try_from(position - self.first).unwrap_or(usize::MAX);
        (position, self.queue.as_slice().get(read..).unwrap_or_default())
    }
}
