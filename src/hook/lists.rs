//! The lists of callbacks that hooks and observers share.
//!
//! `Callbacks` stores callbacks in lists, and finds any of them by its `HookId`. Hooks and observers differ only in how
//! they find a list, which is what `ListIndex` abstracts.
//!
//! A list is sorted by id, which is the order of registration. Removing a callback leaves a gap, and the gaps are
//! closed once they outnumber the callbacks. So a removal costs at most one move, amortised, and a list without
//! callbacks has no entries. Code that walks a list keeps an id, and a position as a hint, which is right unless gaps
//! have been closed since.

use crate::base::{hash::Map, sync::unique, vec_bytes};
use alloc::{sync::Arc, vec::Vec};

/// Identifies a hook or an observer, for [`World::unhook`](crate::World::unhook).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct HookId(u64);

impl HookId {
    /// Sorts before every real id.
    pub(crate) const NONE: HookId = HookId(0);

    /// An id that is greater than all earlier ones, and unique across worlds.
    pub(crate) fn new() -> HookId {
        HookId(unique())
    }
}

/// Owns callback lists, and finds one by its address.
pub(super) trait ListIndex {
    /// What a list is for, such as a component and a moment.
    type Address: Copy;
    type Callback: ?Sized;

    fn get_mut(&mut self, at: Self::Address) -> Option<&mut CallbackList<Self::Callback>>;

    fn get_or_create(&mut self, at: Self::Address) -> &mut CallbackList<Self::Callback>;

    fn compact(&mut self);

    fn bytes(&self) -> usize;
}

/// A set of callback lists, and the address of the list that each callback is in.
pub(super) struct Callbacks<L: ListIndex> {
    /// May be read freely. Whoever takes a list with callbacks out of it must pass that list to `forget`.
    pub(super) lists: L,
    addresses: Map<HookId, L::Address>,
}

impl<L: ListIndex> Callbacks<L> {
    pub(super) fn new(lists: L) -> Self {
        Callbacks { lists, addresses: Map::default() }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.addresses.is_empty()
    }

    pub(super) fn addresses(&self) -> &Map<HookId, L::Address> {
        &self.addresses
    }

    /// Adds a callback. `id` must not be in use.
    pub(super) fn insert(&mut self, id: HookId, at: L::Address, callback: Arc<L::Callback>) {
        self.lists.get_or_create(at).insert(id, callback);
        self.addresses.insert(id, at);
    }

    /// Takes a callback out, and returns it with its address. The caller drops it, since that runs user code.
    pub(super) fn remove(&mut self, id: HookId) -> Option<(L::Address, Arc<L::Callback>)> {
        let at = self.addresses.remove(&id)?;
        Some((at, self.lists.get_mut(at)?.remove(id)?))
    }

    /// Forgets the addresses of the callbacks in a list that has been taken out of `lists`.
    pub(super) fn forget(&mut self, list: &CallbackList<L::Callback>) {
        list.ids().for_each(|(_, id)| _ = self.addresses.remove(&id));
    }

    /// A handle through which to call a callback, unless it has been removed. `hint` is its likely position.
    #[inline(always)]
    pub(super) fn lend(&mut self, at: L::Address, id: HookId, hint: usize) -> Option<Arc<L::Callback>> {
        self.lists.get_mut(at)?.lend(id, hint)
    }

    /// Keeps a lent handle for the next call, or drops it if the callback has been removed meanwhile.
    #[inline(always)]
    pub(super) fn take_back(&mut self, at: L::Address, id: HookId, hint: usize, callback: Arc<L::Callback>) {
        if let Some(entry) = self.lists.get_mut(at).and_then(|list| list.find(id, hint))
            && entry.callback.is_some()
        {
            entry.spare = Some(callback);
        }
    }

    pub(super) fn compact(&mut self) {
        self.lists.compact();
        self.addresses.shrink_to_fit();
    }

    pub(super) fn bytes(&self) -> usize {
        self.lists.bytes() + self.addresses.allocation_size()
    }
}

/// A callback held outside the lists, such as in a checkpoint. `owner` says where it belongs.
pub(crate) struct SavedCallback<O, F: ?Sized> {
    pub(super) id: HookId,
    pub(super) owner: O,
    pub(super) callback: Arc<F>,
}

impl<O: Clone, F: ?Sized> Clone for SavedCallback<O, F> {
    fn clone(&self) -> Self {
        SavedCallback { id: self.id, owner: self.owner.clone(), callback: self.callback.clone() }
    }
}

/// Whether `saved`, which must be sorted by id, has a callback.
pub(super) fn is_saved<O, F: ?Sized>(saved: &[SavedCallback<O, F>], id: HookId) -> bool {
    saved.binary_search_by_key(&id, |saved| saved.id).is_ok()
}

struct Entry<F: ?Sized> {
    id: HookId,
    /// `None` in a gap. It is shared, so that a running callback survives being unhooked or its world being dropped.
    callback: Option<Arc<F>>,
    /// A second handle, which is lent to each call. That saves the two atomic operations of a clone and a drop.
    spare: Option<Arc<F>>,
}

/// Callbacks by ascending id, with gaps.
pub(crate) struct CallbackList<F: ?Sized> {
    entries: Vec<Entry<F>>,
    gaps: usize,
}

impl<F: ?Sized> Default for CallbackList<F> {
    fn default() -> Self {
        CallbackList { entries: Vec::new(), gaps: 0 }
    }
}

impl<F: ?Sized> CallbackList<F> {
    #[inline(always)]
    pub(super) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The number of entries, including gaps.
    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    /// The id of the only callback, or `Some(None)` if there is none. `None` if there may be several.
    #[inline(always)]
    pub(super) fn single(&self) -> Option<Option<HookId>> {
        (self.entries.len() <= 1).then(|| self.entries.first().map(|entry| entry.id))
    }

    /// `id` must not be in use. It may be that of a gap, when a rewind brings a callback back.
    fn insert(&mut self, id: HookId, callback: Arc<F>) {
        // Most lists stay at one entry.
        self.entries.reserve_exact(usize::from(self.is_empty()));
        let entry = Entry { id, callback: Some(callback), spare: None };
        match self.entries.binary_search_by_key(&id, |entry| entry.id) {
            Ok(gap) => (self.entries[gap], self.gaps) = (entry, self.gaps - 1),
            Err(position) => self.entries.insert(position, entry),
        }
    }

    /// Appends a shared handle to each callback to `saved`.
    pub(super) fn save<O>(&self, saved: &mut Vec<SavedCallback<O, F>>, owner: impl Fn(HookId) -> O) {
        for entry in &self.entries {
            if let Some(callback) = entry.callback.clone() {
                saved.push(SavedCallback { id: entry.id, owner: owner(entry.id), callback });
            }
        }
    }

    fn remove(&mut self, id: HookId) -> Option<Arc<F>> {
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

    /// The id of the first entry after `after`. That entry may be a gap. `position` is a hint, and is set to where the
    /// entry is or would be.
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
