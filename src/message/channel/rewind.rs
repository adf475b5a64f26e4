//! Saves and rewinds a channel for checkpoints: the positions of the cursors that rewind, and clones of the unread
//! messages if their type is kept (`World::keep_messages`).
//!
//! Message numbers never decrease. A rewind queues the saved messages again under new numbers, and moves each cursor to
//! match. It has three steps (`prepare_rewind`, `rewind`, `drop_spare`), so that user `Clone` code runs before anything
//! has changed, and user `Drop` code after everything has.

use super::Channel;
use crate::message::cursor::Cursor;
use crate::message::queue::Queue;
use alloc::{boxed::Box, vec::Vec};

/// The extra state of a channel whose messages are part of checkpoints.
pub(super) struct Kept<M> {
    clone: fn(&M) -> M,
    /// Before a rewind, the clones that it will swap in. After it, the messages that it swapped out.
    pub(super) spare: Queue<M>,
}

#[derive(Clone, Copy)]
struct SavedCursor {
    /// The cursor's `Cursor::registered` number.
    id: u64,
    /// How many of the saved messages the cursor had read.
    read: usize,
    missed: u64,
}

/// Not generic, so that the sort is compiled once and not for each message type.
fn sort_by_id(cursors: &mut [SavedCursor]) {
    cursors.sort_unstable_by_key(|cursor| cursor.id);
}

/// What a checkpoint holds of one channel.
pub(crate) struct SavedChannel<M> {
    /// Sorted by `id`.
    cursors: Vec<SavedCursor>,
    unreported: u64,
    messages: Vec<M>,
    /// Always `Some` if `messages` is not empty.
    clone: Option<fn(&M) -> M>,
}

impl<M> Default for SavedChannel<M> {
    fn default() -> Self {
        SavedChannel { cursors: Vec::new(), unreported: 0, messages: Vec::new(), clone: None }
    }
}

impl<M> SavedChannel<M> {
    fn clones(&self) -> impl Iterator<Item = M> {
        self.clone.into_iter().flat_map(|clone| self.messages.iter().map(clone))
    }
}

impl<M> Clone for SavedChannel<M> {
    fn clone(&self) -> Self {
        SavedChannel { cursors: self.cursors.clone(), messages: self.clones().collect(), ..*self }
    }
}

impl<M> Channel<M> {
    /// Makes unread messages part of every later checkpoint.
    pub(crate) fn keep(&mut self)
    where
        M: Clone,
    {
        self.kept.get_or_insert_with(|| Box::new(Kept { clone: M::clone, spare: Queue::new() }));
    }

    /// Saves the cursors that rewind and, if messages are kept, those that the slowest of these cursors has not read.
    ///
    /// If no cursor rewinds, it saves what a new subscription would read: every queued message, or none if
    /// subscriptions start at the end (`from_now`).
    pub(crate) fn save(&mut self, saved: &mut SavedChannel<M>, from_now: bool) {
        self.drop_read();
        let offset = |cursor: &Cursor| cursor.position().saturating_sub(self.first) as usize;
        let cursors = self.cursors.iter().filter(|cursor| cursor.is_rewinding());
        let slowest = cursors.clone().map(|cursor| offset(cursor)).min().or((!from_now).then_some(0));
        let start = slowest.filter(|_| self.kept.is_some()).unwrap_or(self.queue.len());

        saved.cursors.clear();
        saved.cursors.extend(cursors.map(|cursor| SavedCursor {
            id: cursor.registered(),
            read: offset(cursor).saturating_sub(start),
            missed: cursor.missed(),
        }));
        sort_by_id(&mut saved.cursors);
        saved.clone = self.kept.as_ref().map(|kept| kept.clone);
        saved.unreported = if self.kept.is_some() { self.unreported } else { 0 };
        saved.messages.clear();
        if let Some(clone) = saved.clone {
            saved.messages.extend(self.queue.as_slice()[start..].iter().map(clone));
        }
    }

    /// Clones the saved messages for `rewind`. The caller must call `drop_spare` afterwards, even if this panics.
    pub(crate) fn prepare_rewind(&mut self, saved: &SavedChannel<M>) {
        if let Some(clone) = saved.clone {
            let kept = self.kept.get_or_insert_with(|| Box::new(Kept { clone, spare: Queue::new() }));
            saved.clones().for_each(|message| kept.spare.push(message));
        }
    }

    /// Moves the saved cursors back, restarts other cursors that rewind, and moves the rest to the end. Runs no user
    /// code.
    pub(crate) fn rewind(&mut self, saved: &SavedChannel<M>) {
        let first = self.first + self.queue.len() as u64;
        let mut end = first;
        if let Some(kept) = &mut self.kept {
            core::mem::swap(&mut self.queue, &mut kept.spare);
            (self.first, end) = (first, first + self.queue.len() as u64);
        }
        (self.fast_end, self.passed, self.unreported) = (0, 0, saved.unreported);

        self.cursors.retain(|cursor| cursor.closed_at().is_none());
        for cursor in &self.cursors {
            match saved.cursors.binary_search_by_key(&cursor.registered(), |saved| saved.id) {
                Ok(found) => cursor.restore(first + saved.cursors[found].read as u64, saved.cursors[found].missed),
                Err(_) if cursor.registered() != 0 => cursor.restart(first, saved.unreported),
                Err(_) => cursor.move_to(end),
            }
        }
        self.suspended_retain = true;
        if self.cursors.iter().any(|cursor| cursor.is_rewinding()) {
            self.release_suspended();
        }
    }

    /// Stops suspended cursors from retaining messages. They do so only until another reader holds the messages.
    pub(super) fn release_suspended(&mut self) {
        if core::mem::take(&mut self.suspended_retain) {
            self.cursors.iter().filter(|cursor| cursor.is_suspended()).for_each(|cursor| cursor.move_to(u64::MAX));
        }
    }

    /// Restarts a suspended cursor where `open` would start one, or where `open_at_end` would if `from_now` is set. The
    /// cursor must be this channel's.
    #[cold]
    pub(in crate::message) fn reopen(&mut self, cursor: &Cursor, from_now: bool) {
        self.drop_read();
        self.release_suspended();
        let (skipped, missed) = if from_now { (self.queue.len() as u64, 0) } else { (0, self.unreported) };
        cursor.restore(self.first + skipped, missed);
        self.passed = 0;
        self.dirty.set();
    }

    /// Drops the messages that `rewind` replaced or, if the rewind was abandoned, the clones that `prepare_rewind`
    /// made.
    pub(crate) fn drop_spare(&mut self, rewound: bool) {
        match &mut self.kept {
            Some(kept) => kept.spare.drop_oldest(usize::MAX),
            None if rewound => self.discard_unread(),
            None => {}
        }
    }
}
