//! Records which changes a query or a resource parameter has seen, in a way that a checkpoint can save and restore.
//!
//! A reader that rewinds keeps its `Seen` in a cell that it shares with the world. The reader writes the cell while it
//! borrows the world, and a rewind writes it under `&mut World`, so relaxed atomics are enough.

use super::sync::{Ordering::Relaxed, UnmodelledU64, unique};
use super::tick::{Run, Seen, Tick};
use super::vec_bytes;
use alloc::{sync::Arc, vec::Vec};

/// Identifies a rewinding reader. Within a world, readers that register later have greater ids.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct ReaderId(u64);

/// The `Seen` of a rewinding reader, shared between the reader and its world.
struct SharedSeen {
    id: ReaderId,
    until: UnmodelledU64,
    own: UnmodelledU64,
}

impl SharedSeen {
    #[inline]
    fn get(&self) -> Seen {
        Seen::new(Tick(self.until.load(Relaxed)), Tick(self.own.load(Relaxed))).rewinding()
    }

    #[inline]
    fn set(&self, seen: Seen) {
        self.until.store(seen.until.0, Relaxed);
        self.own.store(seen.own().0, Relaxed);
    }
}

#[derive(Default)]
pub struct Reader {
    /// The id of the store that this reader is bound to.
    store: u64,
    /// Ignored if `shared` is set.
    seen: Seen,
    shared: Option<Arc<SharedSeen>>,
}

impl Reader {
    /// Binds the reader to a store, and returns whether it was bound to it already. If it was not, it is reset.
    #[inline]
    pub(crate) fn bind(&mut self, store: u64) -> bool {
        let was_bound = self.store == store;
        if !was_bound {
            core::hint::cold_path();
            *self = Reader { store, ..Reader::default() };
        }
        was_bound
    }

    #[inline(always)]
    pub(crate) fn seen(&self) -> Seen {
        self.shared.as_deref().map_or(self.seen, SharedSeen::get)
    }

    /// Starts a run. `start` receives what the reader has seen, and must update it.
    #[inline(always)]
    pub(crate) fn run(&mut self, start: impl FnOnce(&mut Seen) -> Run) -> Run {
        let Some(shared) = &self.shared else { return start(&mut self.seen) };
        core::hint::cold_path();
        let mut seen = shared.get();
        let run = start(&mut seen);
        shared.set(seen);
        run
    }
}

/// The readers that rewind with a world, by ascending id. Those that their owners have dropped are removed lazily.
#[derive(Default)]
pub(crate) struct Readers(Vec<Arc<SharedSeen>>);

/// What each rewinding reader had seen at a checkpoint.
#[derive(Clone, Default)]
pub(crate) struct SavedReaders(Vec<(ReaderId, Seen)>);

impl Readers {
    /// Makes a reader rewind with this world. The reader must already be bound to it.
    pub(crate) fn register(&mut self, reader: &mut Reader) {
        if reader.shared.is_none() {
            if self.0.len() == self.0.capacity() {
                // Leaving as much free capacity as there are readers amortises the cost of the scan.
                self.remove_dropped();
                self.0.reserve(self.0.len());
            }
            let shared = SharedSeen { id: ReaderId(unique()), until: 0.into(), own: 0.into() };
            shared.set(reader.seen);
            reader.shared = Some(self.0.push_mut(Arc::new(shared)).clone());
        }
    }

    fn remove_dropped(&mut self) {
        self.0.retain(|shared| Arc::strong_count(shared) > 1);
    }

    pub(crate) fn save(&mut self, saved: &mut SavedReaders) {
        self.remove_dropped();
        saved.0.clear();
        saved.0.extend(self.0.iter().map(|shared| (shared.id, shared.get())));
    }

    /// Restores each reader's `Seen`. A reader that registered after `saved` was filled has then seen nothing.
    pub(crate) fn rewind(&self, saved: &SavedReaders) {
        for shared in &self.0 {
            let position = saved.0.binary_search_by_key(&shared.id, |place| place.0);
            shared.set(position.map_or(Seen::default(), |position| saved.0[position].1));
        }
    }

    pub(crate) fn compact(&mut self) {
        self.remove_dropped();
        self.0.shrink_to_fit();
    }

    pub(crate) fn bytes(&self) -> usize {
        vec_bytes(&self.0) + self.0.len() * size_of::<([usize; 2], SharedSeen)>()
    }
}
