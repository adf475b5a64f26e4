//! What a subscription shares with its channel.
//!
//! Each field has one writer. Reading borrows the world, which orders it against sending, so positions need no ordering
//! of their own. Only closing can happen during a send, and the bell orders that.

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
    /// The number of the next message to read, unless that has gone. The subscription writes it.
    position: AtomicU64,
    /// The channel writes it.
    missed: AtomicU64,
    /// 0 while the subscription lives, and then a number that is larger the later it was dropped.
    closed: AtomicU64,
    pub(super) bell: Arc<Bell>,
}

impl Cursor {
    pub(super) fn new(position: u64, missed: u64, bell: Arc<Bell>) -> Cursor {
        Cursor { position: AtomicU64::new(position), missed: AtomicU64::new(missed), closed: AtomicU64::new(0), bell }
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

    pub(super) fn close(&self) {
        self.closed.store(unique(), Ordering::Relaxed);
        self.bell.ring();
    }

    pub(super) fn closed_at(&self) -> Option<u64> {
        Some(self.closed.load(Ordering::Relaxed)).filter(|&when| when != 0)
    }
}
