//! The queue of one type of message.
//!
//! Messages are numbered as they are sent, and the queue holds those from `first` on. A cursor that is behind `first`
//! stands at `first`. Counts are brought up to date before any message is dropped, so a `Drop` may panic.

mod rewind;

pub(crate) use rewind::SavedChannel;

use super::cursor::{Bell, Cursor};
use super::queue::Queue;
use crate::base::vec_bytes;
use alloc::{boxed::Box, sync::Arc, vec::Vec};
use rewind::Kept;

const DEFAULT_LIMIT: usize = 1 << 20;

pub(crate) struct Channel<M> {
    queue: Queue<M>,
    first: u64,
    limit: usize,
    /// While the queue's end is below this, a send is only a push. It is 0 when that has to be worked out again.
    gate: usize,
    /// Closed ones stay until the next sweep.
    cursors: Vec<Arc<Cursor>>,
    /// So many of the first cursors are known to be closed, or to have passed the oldest message.
    passed: usize,
    bell: Arc<Bell>,
    /// How many messages, just before `first`, were lost while there was no subscription to tell.
    unheard: u64,
    /// Whether the cursors that have lapsed, if any, keep the messages for the first reader to come.
    lapsed_hold: bool,
    /// Set if checkpoints hold the unread messages.
    kept: Option<Box<Kept<M>>>,
}

impl<M> Channel<M> {
    pub(crate) fn new() -> Channel<M> {
        let (queue, cursors, bell) = (Queue::new(), Vec::new(), Arc::default());
        Channel {
            queue,
            first: 0,
            limit: DEFAULT_LIMIT,
            gate: 0,
            cursors,
            passed: 0,
            bell,
            unheard: 0,
            lapsed_hold: false,
            kept: None,
        }
    }

    /// Readies the channel for sends: the first will drop what has been read by now.
    #[inline(always)]
    pub(crate) fn for_sending(&mut self) -> &mut Self {
        if self.bell.is_ringing() {
            core::hint::cold_path();
            self.gate = 0;
        }
        self
    }

    #[inline(always)]
    pub(crate) fn send(&mut self, message: M) {
        if self.queue.end() < self.gate || self.make_room() {
            self.queue.push(message);
        }
    }

    /// `send`, for a channel that keeps nothing while it has no subscription.
    #[inline]
    pub(crate) fn send_if_heard(&mut self, message: M) {
        if self.for_sending().queue.end() < self.gate || (self.is_heard() && self.make_room()) {
            self.queue.push(message);
        }
    }

    /// Whether a subscription is open. If not, this drops every message.
    pub(crate) fn is_heard(&mut self) -> bool {
        self.release();
        if self.cursors.is_empty() && self.queue.bytes() > 0 {
            self.discard_unread();
            self.queue.shrink_to(0);
        }
        !self.cursors.is_empty()
    }

    /// Makes room for one message. If the limit is 0, counts it as lost and returns false.
    #[cold]
    #[inline(never)]
    fn make_room(&mut self) -> bool {
        self.release();
        self.lose((self.queue.len() + 1).saturating_sub(self.limit));
        self.gate = self.queue.end().saturating_add(self.limit - self.queue.len());
        self.limit > 0
    }

    pub(crate) fn set_limit(&mut self, limit: usize) {
        self.release();
        (self.limit, self.gate) = (limit, 0);
        self.lose(self.queue.len().saturating_sub(limit));
    }

    pub(super) fn open(&mut self) -> Arc<Cursor> {
        self.release();
        if self.cursors.len() == self.cursors.capacity() {
            // The room that is left pays for the next sweep.
            self.sweep();
            self.cursors.reserve(self.cursors.len());
        }
        self.relieve_lapsed();
        let cursor = Arc::new(Cursor::new(self.first, self.unheard, self.bell.clone()));
        self.cursors.push(cursor.clone());
        cursor
    }

    /// `open`, for a cursor that starts after the messages that are there.
    pub(super) fn open_at_end(&mut self) -> Arc<Cursor> {
        self.is_heard();
        let cursor = self.open();
        cursor.move_to(self.first + self.queue.len() as u64);
        cursor
    }

    /// Drops the messages that every open cursor has passed. While one is at the oldest, it looks no further than that.
    fn release(&mut self) {
        if !self.bell.is_ringing() {
            return;
        }
        self.bell.answer();
        let holds_oldest = |cursor: &Arc<Cursor>| cursor.closed_at().is_none() && cursor.position() <= self.first;
        match self.cursors[self.passed..].iter().position(holds_oldest) {
            Some(passed) => self.passed += passed,
            None => self.sweep(),
        }
    }

    /// Forgets closed cursors, and drops the messages that every open one has passed.
    fn sweep(&mut self) {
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
        // What the last subscription left unread waits for the next.
        let read = slowest.unwrap_or(last_closed.1).saturating_sub(self.first).min(self.queue.len() as u64);
        if read > 0 {
            self.unheard = 0;
            self.advance(read as usize);
        }
    }

    /// Gives up the oldest `count` messages, and tells those who have not read them.
    fn lose(&mut self, count: usize) {
        if count > 0 {
            self.cursors.iter().for_each(|cursor| cursor.miss(self.first, self.first + count as u64));
            let is_unheard = self.cursors.iter().all(|cursor| cursor.has_lapsed());
            self.unheard = if is_unheard { self.unheard + count as u64 } else { 0 };
            self.advance(count);
        }
    }

    pub(crate) fn discard_unread(&mut self) {
        self.unheard = 0;
        self.advance(self.queue.len());
    }

    fn advance(&mut self, count: usize) {
        self.first += count as u64;
        (self.gate, self.passed) = (0, 0);
        self.queue.end_round(count);
    }

    pub(crate) fn compact(&mut self) {
        self.release();
        self.sweep();
        self.cursors.shrink_to_fit();
        self.gate = 0;
        self.queue.shrink_to(0);
        self.kept.iter_mut().for_each(|kept| kept.spare.shrink_to(0));
    }

    pub(crate) fn bytes(&self) -> usize {
        // Each cursor lies behind the two counts of its `Arc`.
        let cursors = vec_bytes(&self.cursors) + self.cursors.len() * size_of::<([usize; 2], Cursor)>();
        let kept = self.kept.as_ref().map_or(0, |kept| size_of::<Kept<M>>() + kept.spare.bytes());
        size_of::<Self>() + self.queue.bytes() + cursors + kept
    }

    /// Whether this channel opened the cursor.
    #[inline]
    pub(super) fn opened(&self, cursor: &Cursor) -> bool {
        Arc::ptr_eq(&self.bell, &cursor.bell)
    }

    /// The number of the first message that one of this channel's cursors has yet to read, and those messages.
    #[inline]
    pub(super) fn unread(&self, cursor: &Cursor) -> (u64, &[M]) {
        let position = cursor.position().max(self.first);
        let read = usize::try_from(position - self.first).unwrap_or(usize::MAX);
        (position, self.queue.as_slice().get(read..).unwrap_or_default())
    }
}
