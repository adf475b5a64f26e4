//! The state that a subscription shares with its channel: its cursor, and the channel's dirty flag.
//!
//! Each field of a cursor has one writer, except in a rewind, which has exclusive access to the world. Reading messages
//! borrows the world, which already orders it against sending, so positions use relaxed atomics. Only closing a cursor
//! can overlap a send, and the dirty flag orders the two.

use crate::base::sync::{AtomicU64, Ordering, unique};
use alloc::sync::Arc;

/// Set when a cursor has moved or closed. While it is clear, a send does not need to look at the cursors.
#[derive(Default)]
pub(super) struct DirtyFlag(AtomicU64);

impl DirtyFlag {
    #[inline]
    pub(super) fn set(&self) {
        // A swap continues the release sequence of earlier setters. A plain store would end it, and hide their writes
        // from the thread that clears the flag.
        self.0.swap(1, Ordering::Release);
    }

    #[inline(always)]
    pub(super) fn is_set(&self) -> bool {
        self.0.load(Ordering::Relaxed) != 0
    }

    /// Clears the flag. The caller then sees every write that came before any `set` that this cleared.
    pub(super) fn clear(&self) {
        self.0.swap(0, Ordering::Acquire);
    }
}

/// One subscription's position in its channel.
pub(super) struct Cursor {
    /// The number of the next message to read, which may have been dropped already. It is `u64::MAX` for a suspended
    /// cursor that retains no messages. The subscription writes it.
    position: AtomicU64,
    /// How many messages were lost to the backlog limit before this cursor read them. The channel writes it.
    missed: AtomicU64,
    /// 0 while the subscription lives. Afterwards, a number that is larger the later the subscription was dropped.
    closed: AtomicU64,
    /// 0 unless the cursor rewinds with the world. Otherwise a unique number, which identifies it in checkpoints.
    registered: AtomicU64,
    /// What a rewind does if the checkpoint does not hold this cursor: `RESTARTS`, `SUSPENDS` or `SUSPENDED`.
    on_rewind: AtomicU64,
    pub(super) dirty: Arc<DirtyFlag>,
}

/// The cursor restarts at once, where a new one would. This is for a `Subscription`.
const RESTARTS: u64 = 0;
/// The cursor becomes `SUSPENDED`. This is for a system parameter, which subscribes at its first use.
const SUSPENDS: u64 = 1;
/// The cursor acts as if it had not subscribed yet. Its next use restarts it, through `Channel::reopen`.
const SUSPENDED: u64 = 2;

impl Cursor {
    pub(super) fn new(position: u64, missed: u64, dirty: Arc<DirtyFlag>) -> Cursor {
        let [position, missed, closed, registered, on_rewind] = [position, missed, 0, 0, RESTARTS].map(AtomicU64::new);
        Cursor { position, missed, closed, registered, on_rewind, dirty }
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

    /// Counts the messages numbered `from..to` as missed, except those that this cursor has read.
    pub(super) fn miss(&self, from: u64, to: u64) {
        self.missed.store(self.missed() + to.saturating_sub(self.position().max(from)), Ordering::Relaxed);
    }

    /// Makes the cursor rewind with the world, unless it already does. `suspends` chooses `SUSPENDS` over `RESTARTS`.
    pub(super) fn register(&self, suspends: bool) {
        if self.registered() == 0 {
            self.registered.store(unique(), Ordering::Relaxed);
            self.on_rewind.store(if suspends { SUSPENDS } else { RESTARTS }, Ordering::Relaxed);
        }
    }

    pub(super) fn registered(&self) -> u64 {
        self.registered.load(Ordering::Relaxed)
    }

    #[inline]
    pub(super) fn is_suspended(&self) -> bool {
        self.on_rewind.load(Ordering::Relaxed) == SUSPENDED
    }

    /// Whether a checkpoint taken now would save this cursor.
    pub(super) fn is_rewinding(&self) -> bool {
        self.registered() != 0 && !self.is_suspended() && self.closed_at().is_none()
    }

    /// Sets the position and the missed count, and ends a suspension.
    pub(super) fn restore(&self, position: u64, missed: u64) {
        self.move_to(position);
        self.missed.store(missed, Ordering::Relaxed);
        if self.is_suspended() {
            self.on_rewind.store(SUSPENDS, Ordering::Relaxed);
        }
    }

    /// Like `restore`, for a rewind to a checkpoint that does not hold this cursor. A `SUSPENDS` cursor is suspended.
    pub(super) fn restart(&self, position: u64, missed: u64) {
        self.restore(position, missed);
        if self.on_rewind.load(Ordering::Relaxed) == SUSPENDS {
            self.on_rewind.store(SUSPENDED, Ordering::Relaxed);
        }
    }

    pub(super) fn close(&self) {
        self.closed.store(unique(), Ordering::Relaxed);
        self.dirty.set();
    }

    pub(super) fn closed_at(&self) -> Option<u64> {
        Some(self.closed.load(Ordering::Relaxed)).filter(|&when| when != 0)
    }
}
