//! How far a query or a resource parameter has read, kept so that a checkpoint can hold it too.
//!
//! A reader that rewinds keeps its place in a cell that it shares with the world. It writes that while it borrows the
//! world, and a rewind while it has the world alone, so the cell needs no ordering.

use super::sync::{Ordering::Relaxed, UnmodelledU64, unique};
use super::tick::{Run, Seen, Tick};
use super::vec_bytes;
use alloc::{sync::Arc, vec::Vec};

/// Tells one rewinding reader from every other. Later ones on a world are greater.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct ReaderId(u64);

struct Shared {
    id: ReaderId,
    until: UnmodelledU64,
    own: UnmodelledU64,
}

impl Shared {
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
    /// The store that it is about.
    store: u64,
    /// It means nothing if there is a shared cell.
    seen: Seen,
    shared: Option<Arc<Shared>>,
}

impl Reader {
    /// Starts afresh unless it is about this store, and says whether it was.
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
        self.shared.as_deref().map_or(self.seen, Shared::get)
    }

    /// Starts a run. `start` is given what has been seen, and brings it up to date.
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

/// The readers that rewind with a world, by ascending id. Those that have been dropped go at the next chance.
#[derive(Default)]
pub(crate) struct Readers(Vec<Arc<Shared>>);

/// Their places at one moment.
#[derive(Clone, Default)]
pub(crate) struct SavedReaders(Vec<(ReaderId, Seen)>);

impl Readers {
    /// Requires a reader that is bound to this world.
    pub(crate) fn register(&mut self, reader: &mut Reader) {
        if reader.shared.is_none() {
            if self.0.len() == self.0.capacity() {
                // The room that is left pays for the next search.
                self.forget_dropped();
                self.0.reserve(self.0.len());
            }
            let shared = Shared { id: ReaderId(unique()), until: 0.into(), own: 0.into() };
            shared.set(reader.seen);
            reader.shared = Some(self.0.push_mut(Arc::new(shared)).clone());
        }
    }

    fn forget_dropped(&mut self) {
        self.0.retain(|shared| Arc::strong_count(shared) > 1);
    }

    pub(crate) fn save(&mut self, saved: &mut SavedReaders) {
        self.forget_dropped();
        saved.0.clear();
        saved.0.extend(self.0.iter().map(|shared| (shared.id, shared.get())));
    }

    /// Those that have joined since have seen nothing.
    pub(crate) fn rewind(&self, saved: &SavedReaders) {
        for shared in &self.0 {
            let position = saved.0.binary_search_by_key(&shared.id, |place| place.0);
            shared.set(position.map_or(Seen::default(), |position| saved.0[position].1));
        }
    }

    pub(crate) fn compact(&mut self) {
        self.forget_dropped();
        self.0.shrink_to_fit();
    }

    pub(crate) fn bytes(&self) -> usize {
        vec_bytes(&self.0) + self.0.len() * size_of::<([usize; 2], Shared)>()
    }
}
