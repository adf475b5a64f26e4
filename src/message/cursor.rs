//! What a subscription shares with its channel.
//!
//! Each field has one writer, but for a rewind, which has the world alone. Reading borrows the world, which orders it
//! against sending, so positions need no ordering of their own. Only closing can happen during a send, and the bell
//! orders that.

use crate::base::sync::{AtomicU64, Ordering, unique};
use alloc::sync::Arc;

/// Tells a channel that a cursor has moved or closed, so that a send need not look at the cursors otherwise.
#[derive(Default)]
pub(super) struct Bell(AtomicU64);

impl Bell {
    #[inline]
    pub(super) fn ring(&self) {
        // Not a store, which would hide an earlier ringer's writes from whoever answers.
        self.0.swap(1, Ordering::Release);
    }

    #[inline(always)]
    pub(super) fn is_ringing(&self) -> bool {
        self.0.load(Ordering::Relaxed) != 0
    }

    /// Silences the bell. The caller then sees what was done before each ring that this silenced.
    pub(super) fn answer(&self) {
        self.0.swap(0, Ordering::Acquire);
    }
}

pub(super) struct Cursor {
    /// The number of the next message to read, unless that has gone. It is past the end if the cursor has lapsed and
    /// holds nothing. The subscription writes it.
    position: AtomicU64,
    /// The channel writes it.
    missed: AtomicU64,
    /// 0 while the subscription lives, and then a number that is larger the later it was dropped.
    closed: AtomicU64,
    /// 0 unless it rewinds, and then a number that no other cursor has.
    registered: AtomicU64,
    /// `STARTS_AGAIN`, `LAPSES` or `LAPSED`.
    fate: AtomicU64,
    pub(super) bell: Arc<Bell>,
}

/// What a rewind to before it joined does to a cursor: it starts again as a new one would; or it lapses, and starts
/// again at its next use.
const STARTS_AGAIN: u64 = 0;
const LAPSES: u64 = 1;
const LAPSED: u64 = 2;

impl Cursor {
    pub(super) fn new(position: u64, missed: u64, bell: Arc<Bell>) -> Cursor {
        let [position, missed, closed, registered, fate] = [position, missed, 0, 0, STARTS_AGAIN].map(AtomicU64::new);
        Cursor { position, missed, closed, registered, fate, bell }
    }

    #[inline]
    pub(super) fn position(&self) -> u64 {
        self.position.load(Ordering::Relaxed)
    }

    #[inline(always)]
    pub(super) fn move_to(&self, position: u64) {
        self.position.store(position, Ordering::Relaxed);
    }

    #[inline]
    pub(super) fn missed(&self) -> u64 {
        self.missed.load(Ordering::Relaxed)
    }

    /// Counts those of the messages `from..to` that are still unread as missed.
    pub(super) fn miss(&self, from: u64, to: u64) {
        self.missed.store(self.missed() + to.saturating_sub(self.position().max(from)), Ordering::Relaxed);
    }

    pub(super) fn register(&self, lapses: bool) {
        if self.registered() == 0 {
            self.registered.store(unique(), Ordering::Relaxed);
            self.fate.store(if lapses { LAPSES } else { STARTS_AGAIN }, Ordering::Relaxed);
        }
    }

    pub(super) fn registered(&self) -> u64 {
        self.registered.load(Ordering::Relaxed)
    }

    #[inline]
    pub(super) fn has_lapsed(&self) -> bool {
        self.fate.load(Ordering::Relaxed) == LAPSED
    }

    /// Whether a checkpoint holds its place.
    pub(super) fn is_rewinding(&self) -> bool {
        self.registered() != 0 && !self.has_lapsed() && self.closed_at().is_none()
    }

    /// For a rewind to a checkpoint that holds its place. It no longer has lapsed.
    pub(super) fn go_back(&self, position: u64, missed: u64) {
        self.move_to(position);
        self.missed.store(missed, Ordering::Relaxed);
        if self.has_lapsed() {
            self.fate.store(LAPSES, Ordering::Relaxed);
        }
    }

    /// For a rewind to one that does not.
    pub(super) fn start_again(&self, position: u64, missed: u64) {
        self.go_back(position, missed);
        if self.fate.load(Ordering::Relaxed) == LAPSES {
            self.fate.store(LAPSED, Ordering::Relaxed);
        }
    }

    pub(super) fn close(&self) {
        self.closed.store(unique(), Ordering::Relaxed);
        self.bell.ring();
    }

    pub(super) fn closed_at(&self) -> Option<u64> {
        Some(self.closed.load(Ordering::Relaxed)).filter(|&when| when != 0)
    }
}
