//! A channel's part in a checkpoint: where the cursors that rewind stand, and clones of the messages if they are kept.
//!
//! Numbers only go forward. A rewind sends the old messages again under new ones, and puts each cursor among or after
//! them. It takes three steps, so that `Clone` runs before anything has changed, and `Drop` after everything has.

use super::Channel;
use crate::message::cursor::Cursor;
use crate::message::queue::Queue;
use alloc::{boxed::Box, vec::Vec};

pub(super) struct Kept<M> {
    clone: fn(&M) -> M,
    /// The messages that a rewind is about to put in, or has just taken out.
    pub(super) spare: Queue<M>,
}

#[derive(Clone, Copy)]
struct Place {
    /// What `Cursor::registered` says.
    cursor: u64,
    /// How many of the saved messages it has read.
    read: usize,
    missed: u64,
}

pub(crate) struct SavedChannel<M> {
    /// By ascending cursor.
    places: Vec<Place>,
    unheard: u64,
    messages: Vec<M>,
    /// There is one if there are messages.
    clone: Option<fn(&M) -> M>,
}

impl<M> Default for SavedChannel<M> {
    fn default() -> Self {
        SavedChannel { places: Vec::new(), unheard: 0, messages: Vec::new(), clone: None }
    }
}

impl<M> SavedChannel<M> {
    fn clones(&self) -> impl Iterator<Item = M> {
        self.clone.into_iter().flat_map(|clone| self.messages.iter().map(clone))
    }
}

impl<M> Clone for SavedChannel<M> {
    fn clone(&self) -> Self {
        SavedChannel { places: self.places.clone(), messages: self.clones().collect(), ..*self }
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

    /// Saves the messages from the slowest cursor that rewinds. If there is none, it saves all that a new subscription
    /// would read: those that are there, or with `from_now` none.
    pub(crate) fn save(&mut self, saved: &mut SavedChannel<M>, from_now: bool) {
        self.release();
        let offset = |cursor: &Cursor| cursor.position().saturating_sub(self.first) as usize;
        let cursors = self.cursors.iter().filter(|cursor| cursor.is_rewinding());
        let slowest = cursors.clone().map(|cursor| offset(cursor)).min().or((!from_now).then_some(0));
        let start = slowest.filter(|_| self.kept.is_some()).unwrap_or(self.queue.len());

        saved.places.clear();
        saved.places.extend(cursors.map(|cursor| Place {
            cursor: cursor.registered(),
            read: offset(cursor).saturating_sub(start),
            missed: cursor.missed(),
        }));
        saved.places.sort_unstable_by_key(|place| place.cursor);
        saved.clone = self.kept.as_ref().map(|kept| kept.clone);
        saved.unheard = if self.kept.is_some() { self.unheard } else { 0 };
        saved.messages.clear();
        if let Some(clone) = saved.clone {
            saved.messages.extend(self.queue.as_slice()[start..].iter().map(clone));
        }
    }

    /// Clones the messages for `rewind`. `drop_spare` must follow, even if this panics.
    pub(crate) fn prepare_rewind(&mut self, saved: &SavedChannel<M>) {
        if let Some(clone) = saved.clone {
            let kept = self.kept.get_or_insert_with(|| Box::new(Kept { clone, spare: Queue::new() }));
            saved.clones().for_each(|message| kept.spare.push(message));
        }
    }

    /// Puts the cursors where they were, and those that do not rewind at the end. No user code runs.
    pub(crate) fn rewind(&mut self, saved: &SavedChannel<M>) {
        let first = self.first + self.queue.len() as u64;
        let mut end = first;
        if let Some(kept) = &mut self.kept {
            core::mem::swap(&mut self.queue, &mut kept.spare);
            (self.first, end) = (first, first + self.queue.len() as u64);
        }
        (self.gate, self.passed, self.unheard) = (0, 0, saved.unheard);

        self.cursors.retain(|cursor| cursor.closed_at().is_none());
        for cursor in &self.cursors {
            match saved.places.binary_search_by_key(&cursor.registered(), |place| place.cursor) {
                Ok(found) => cursor.go_back(first + saved.places[found].read as u64, saved.places[found].missed),
                Err(_) if cursor.registered() != 0 => cursor.start_again(first, saved.unheard),
                Err(_) => cursor.move_to(end),
            }
        }
        self.lapsed_hold = true;
        if self.cursors.iter().any(|cursor| cursor.is_rewinding()) {
            self.relieve_lapsed();
        }
    }

    /// Cursors that have lapsed hold the messages only until another reader does.
    pub(super) fn relieve_lapsed(&mut self) {
        if core::mem::take(&mut self.lapsed_hold) {
            self.cursors.iter().filter(|cursor| cursor.has_lapsed()).for_each(|cursor| cursor.move_to(u64::MAX));
        }
    }

    /// Starts a cursor of this channel that has lapsed where `open` would, or with `from_now` where `open_at_end`
    /// would.
    #[cold]
    pub(in crate::message) fn reopen(&mut self, cursor: &Cursor, from_now: bool) {
        self.release();
        self.relieve_lapsed();
        let (skipped, missed) = if from_now { (self.queue.len() as u64, 0) } else { (0, self.unheard) };
        cursor.go_back(self.first + skipped, missed);
        self.passed = 0;
        self.bell.ring();
    }

    /// Drops the messages that `prepare_rewind` has cloned in vain, or that `rewind` has replaced.
    pub(crate) fn drop_spare(&mut self, rewound: bool) {
        match &mut self.kept {
            Some(kept) => kept.spare.drop_oldest(usize::MAX),
            None if rewound => self.discard_unread(),
            None => {}
        }
    }
}
