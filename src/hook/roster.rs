//! A list of callbacks in the order in which they were registered, which is that of their ids.
//!
//! A callback that is removed leaves a gap, and the gaps are closed once they outnumber the callbacks. So a removal
//! pays for at most one move, and a list without callbacks has no entries. Whoever walks the list keeps an id, and a
//! position as a hint: that is right unless gaps have been closed since.

use super::lists::HookId;
use crate::base::vec_bytes;
use alloc::{sync::Arc, vec::Vec};

struct Entry<F: ?Sized> {
    id: HookId,
    /// `None` in a gap. Shared, so that it outlives being unhooked, or its world being dropped, while it runs.
    callback: Option<Arc<F>>,
    /// A second handle to lend to a call, which spares it two locked instructions.
    spare: Option<Arc<F>>,
}

pub(crate) struct Roster<F: ?Sized> {
    entries: Vec<Entry<F>>,
    gaps: usize,
}

impl<F: ?Sized> Default for Roster<F> {
    fn default() -> Self {
        Roster { entries: Vec::new(), gaps: 0 }
    }
}

impl<F: ?Sized> Roster<F> {
    #[inline(always)]
    pub(super) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// How many entries it has, gaps included.
    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    /// The id of the only callback, or `Some(None)` if there is none. `None` if there may be several.
    #[inline(always)]
    pub(super) fn lone(&self) -> Option<Option<HookId>> {
        (self.entries.len() <= 1).then(|| self.entries.first().map(|entry| entry.id))
    }

    /// Requires an id that is not in use.
    pub(super) fn insert(&mut self, id: HookId, callback: Arc<F>) {
        // Most lists stay at one entry.
        self.entries.reserve_exact(usize::from(self.is_empty()));
        let entry = Entry { id, callback: Some(callback), spare: None };
        match self.entries.binary_search_by_key(&id, |entry| entry.id) {
            Ok(gap) => (self.entries[gap], self.gaps) = (entry, self.gaps - 1),
            Err(position) => self.entries.insert(position, entry),
        }
    }

    pub(super) fn callbacks(&self) -> impl Iterator<Item = (HookId, &Arc<F>)> {
        self.entries.iter().filter_map(|entry| Some((entry.id, entry.callback.as_ref()?)))
    }

    /// Takes a callback out, for the caller to drop.
    pub(super) fn remove(&mut self, id: HookId) -> Option<Arc<F>> {
        let entry = self.search(id)?;
        let callback = entry.callback.take()?;
        entry.spare = None;
        self.gaps += 1;
        if self.gaps > self.entries.len() / 2 {
            self.close_gaps();
        }
        Some(callback)
    }

    fn close_gaps(&mut self) {
        self.entries.retain(|entry| entry.callback.is_some());
        self.gaps = 0;
    }

    /// The position and the id of each callback.
    #[inline(always)]
    pub(super) fn ids(&self) -> impl Iterator<Item = (usize, HookId)> {
        let entries = self.entries.iter().enumerate();
        entries.filter(|(_, entry)| entry.callback.is_some()).map(|(position, entry)| (position, entry.id))
    }

    /// The id of the first entry that is later than `after`, which may be a gap. `position` is a hint, and is set to
    /// where that entry is or would be.
    #[inline(always)]
    pub(super) fn next(&self, after: HookId, position: &mut usize) -> Option<HookId> {
        let is_passed = |entry: &Entry<F>| entry.id <= after;
        let is_right = self
            .entries
            .split_at_checked(*position)
            .is_some_and(|(passed, rest)| passed.last().is_none_or(is_passed) && !rest.first().is_some_and(is_passed));
        if !is_right {
            core::hint::cold_path();
            *position = self.entries.partition_point(is_passed);
        }
        self.entries.get(*position).map(|entry| entry.id)
    }

    #[inline(always)]
    fn find(&mut self, id: HookId, hint: usize) -> Option<&mut Entry<F>> {
        if self.entries.get(hint).is_some_and(|entry| entry.id == id) {
            return self.entries.get_mut(hint);
        }
        self.search(id)
    }

    #[cold]
    fn search(&mut self, id: HookId) -> Option<&mut Entry<F>> {
        let position = self.entries.binary_search_by_key(&id, |entry| entry.id).ok()?;
        self.entries.get_mut(position)
    }

    /// A handle to a callback, unless it has been removed.
    #[inline(always)]
    pub(super) fn lend(&mut self, id: HookId, hint: usize) -> Option<Arc<F>> {
        let entry = self.find(id, hint)?;
        entry.spare.take().or_else(|| entry.callback.clone())
    }

    /// Keeps a handle for the next call, or drops it if the callback has been removed.
    #[inline(always)]
    pub(super) fn take_back(&mut self, id: HookId, hint: usize, callback: Arc<F>) {
        if let Some(entry) = self.find(id, hint).filter(|entry| entry.callback.is_some()) {
            entry.spare = Some(callback);
        }
    }

    pub(super) fn compact(&mut self) {
        self.close_gaps();
        self.entries.shrink_to_fit();
    }

    /// Includes each callback's own allocation: two counts, and what it captures.
    pub(super) fn bytes(&self) -> usize {
        let callbacks = self.entries.iter().filter_map(|entry| entry.callback.as_deref());
        let each = |callback: &F| size_of::<[usize; 2]>() + size_of_val(callback);
        vec_bytes(&self.entries) + callbacks.map(each).sum::<usize>()
    }
}
