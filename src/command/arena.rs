//! A queue of closures of any types, stored as a linked list in one bump arena.
//!
//! A command on the list owns its closure. It is taken off the list before the closure is run, dropped or moved, so a
//! panic drops nothing twice. The arena is reset only when the list is empty.

#![allow(unsafe_code)]

use super::claims::IdCheck;
use crate::base::commit::bump;
use crate::{base::error::Error, base::handle::Entity, message::shrink::ShrinkPolicy, world::World};
use alloc::boxed::Box;
use bumpalo::Bump;
use core::{alloc::Layout, mem, ptr::NonNull};

/// The result of running a command. The error is boxed so that the value fits in two registers.
pub(super) enum Outcome {
    Done,
    Skipped,
    Failed(Box<Error>),
}

struct Header {
    next: Option<NonNull<Header>>,
    vtable: &'static VTable,
}

/// One command in the arena. `named` holds the entities that are passed to the closure. They are stored outside the
/// closure so that `Arena::run` can prefetch the first of them.
#[repr(C)]
struct Queued<const N: usize, F> {
    header: Header,
    named: [Entity; N],
    command: F,
}

/// The type-erased operations of one `Queued` type. `run` and `drop` must be given a command of that type that is off
/// the list, and they consume its closure.
struct VTable {
    run: unsafe fn(NonNull<Header>, &mut World, &mut IdCheck) -> Outcome,
    drop: unsafe fn(NonNull<Header>),
    layout: Layout,
    prefetch: Prefetch,
}

/// How much of its first entity a command is sure to touch, and so how much is worth prefetching.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Prefetch {
    Nothing,
    Slot,
    Row,
}

/// An entity's row is prefetched this many commands ahead, and its slot twice as far ahead.
const LOOKAHEAD: usize = 8;

impl<const N: usize, F: FnOnce(&mut World, &mut IdCheck, [Entity; N]) -> Outcome> Queued<N, F> {
    const fn vtable(whole_row: bool) -> VTable {
        VTable {
            run: |queued, world, ids| {
                let queued = queued.cast::<Self>().as_ptr();
                // SAFETY: the caller passes a command of this type, and never uses it again.
                let (named, command) = unsafe { ((*queued).named, (&raw const (*queued).command).read()) };
                command(world, ids, named)
            },
            // SAFETY: the caller passes a command of this type, and never uses it again.
            drop: |queued| unsafe { queued.cast::<Self>().drop_in_place() },
            layout: Layout::new::<Self>(),
            prefetch: match (N, whole_row) {
                (0, _) => Prefetch::Nothing,
                (_, false) => Prefetch::Slot,
                (_, true) => Prefetch::Row,
            },
        }
    }
}

/// Advances a cursor past one command. Returns that command's first entity, if the command wants at least the given
/// level of prefetching.
///
/// # Safety
/// The cursor must be `None`, or point to a command that is still on the list.
#[inline(always)]
unsafe fn advance(cursor: &mut Option<NonNull<Header>>, prefetch: Prefetch) -> Option<Entity> {
    debug_assert!(prefetch > Prefetch::Nothing);
    let queued = (*cursor)?;
    // SAFETY: the caller guarantees that the command is on the list, so it is initialised. If it wants a prefetch it
    // names an entity, which `repr(C)` puts at the same offset as in a `Queued<1, ()>`.
    unsafe {
        let Header { next, vtable } = queued.read();
        *cursor = next;
        (vtable.prefetch >= prefetch).then(|| queued.cast::<Queued<1, ()>>().as_ref().named[0])
    }
}

#[derive(Default)]
pub(super) struct Arena {
    bump: Bump,
    head: Option<NonNull<Header>>,
    /// The last command. It is stale from when the list is emptied until `recycle`; nothing is pushed in between.
    tail: Option<NonNull<Header>>,
    len: usize,
    shrink: ShrinkPolicy,
}

// SAFETY: the pointers lead into the arena's own chunks, and `push` takes only closures that are `Send`.
unsafe impl Send for Arena {}
// SAFETY: methods that take `&self` read only counts, and never a closure.
unsafe impl Sync for Arena {}

impl Arena {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// An upper bound on the number of commands that fit without allocating.
    #[inline]
    pub(super) fn capacity(&self) -> usize {
        self.bump.allocated_bytes() / size_of::<Header>()
    }

    /// Whether `clear` must be called even after a round with no commands, so that the arena can shrink.
    #[inline(always)]
    pub(super) fn counts_empty_rounds(&self) -> bool {
        self.shrink.is_active()
    }

    /// Adds a command at the end. `ROW` says that it touches every component of its first entity.
    #[inline(always)]
    pub(super) fn push<const ROW: bool, const N: usize, F>(&mut self, named: [Entity; N], command: F)
    where
        F: FnOnce(&mut World, &mut IdCheck, [Entity; N]) -> Outcome + Send + 'static,
    {
        let queued = bump(&self.bump, Layout::new::<Queued<N, F>>()).cast::<Queued<N, F>>();
        let vtable = const { &Queued::<N, F>::vtable(ROW) };
        // SAFETY: the memory was just allocated from this arena, with the layout of `Queued`, whose first field is the
        // header.
        unsafe {
            queued.write(Queued { header: Header { next: None, vtable }, named, command });
            self.link(queued.cast());
        }
    }

    /// # Safety
    /// `queued` must point to an initialised command in this arena that is on no list, and whose `next` is `None`.
    #[inline(always)]
    unsafe fn link(&mut self, queued: NonNull<Header>) {
        match self.tail.replace(queued) {
            // SAFETY: the tail is on the list, and the arena is not reset until the list is empty.
            Some(tail) => unsafe { (*tail.as_ptr()).next = Some(queued) },
            None => self.head = Some(queued),
        }
        self.len += 1;
    }

    /// Takes the first command off the list. The caller then owns its closure, whose memory is valid until `recycle`.
    #[inline(always)]
    fn pop(&mut self) -> Option<(NonNull<Header>, &'static VTable)> {
        let queued = self.head?;
        // SAFETY: the head is on the list, and the arena is not reset until the list is empty.
        let Header { next, vtable } = unsafe { queued.read() };
        self.head = next;
        self.len -= 1;
        Some((queued, vtable))
    }

    /// Runs every command in order, and passes each outcome to `each`. If a command panics, the rest are dropped.
    #[inline]
    pub(super) fn run(&mut self, world: &mut World, ids: &mut IdCheck, mut each: impl FnMut(Outcome)) {
        let rest = ClearOnDrop(self);
        let mut cursors = [rest.0.head; 2];
        for turn in 0..2 * LOOKAHEAD {
            // SAFETY: the cursors started at the head, and no command has been taken off the list yet.
            unsafe { look_ahead(&mut cursors, world, turn >= LOOKAHEAD) };
        }
        while let Some((queued, vtable)) = rest.0.pop() {
            // SAFETY: both cursors are ahead of the command that was just taken off the list, or are `None`.
            unsafe { look_ahead(&mut cursors, world, true) };
            // SAFETY: `pop` has taken the command off the list, and returned the vtable of its type.
            each(unsafe { (vtable.run)(queued, world, ids) });
            ids.position += 1;
        }
    }

    /// Moves all of `other`'s commands to the end of this arena. Both arenas keep their memory.
    pub(super) fn append(&mut self, other: &mut Arena) {
        let other = ClearOnDrop(other);
        while let Some((queued, vtable)) = other.0.pop() {
            let copy = bump(&self.bump, vtable.layout);
            // SAFETY: `pop` has taken the command off `other`'s list, so the copy owns the closure. The new memory is
            // from this arena, and has the command's layout.
            unsafe {
                copy.copy_from_nonoverlapping(queued.cast(), vtable.layout.size());
                (*copy.cast::<Header>().as_ptr()).next = None;
                self.link(copy.cast());
            }
        }
    }

    /// Drops every command, even if dropping one panics.
    pub(super) fn clear(&mut self) {
        self.drop_commands();
        self.recycle();
    }

    #[inline]
    fn drop_commands(&mut self) {
        while let Some((queued, vtable)) = self.pop() {
            let rest = ClearOnDrop(self);
            // SAFETY: `pop` has taken the command off the list, and returned the vtable of its type.
            unsafe { (vtable.drop)(queued) };
            mem::forget(rest);
        }
    }

    /// Resets the empty arena, which ends a round. Unless it is time to shrink, this leaves one chunk that is large
    /// enough for the same round again.
    fn recycle(&mut self) {
        debug_assert!(self.head.is_none() && self.len == 0);
        let size = self.bump.allocated_bytes();
        let used = size - self.bump.chunk_capacity();
        self.tail = None;
        self.bump.reset();
        if let Some(size) = self.shrink.end_round(used, size).or((self.bump.chunk_capacity() < used).then_some(size)) {
            self.bump = Bump::try_with_capacity(size).unwrap_or_default();
        }
    }
}

/// Advances `far` and prefetches its entity's slot. If `both` is set, also advances `near` and prefetches its entity's
/// row.
///
/// # Safety
/// Each cursor must be `None`, or point to a command that is still on the list.
#[inline(always)]
unsafe fn look_ahead([far, near]: &mut [Option<NonNull<Header>>; 2], world: &World, both: bool) {
    // SAFETY: the caller guarantees what `advance` requires of both cursors.
    unsafe {
        advance(far, Prefetch::Slot).inspect(|&entity| world.store.prefetch_slot(entity));
        if both && let Some(entity) = advance(near, Prefetch::Row) {
            world.store.prefetch_row(entity);
        }
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        self.drop_commands();
    }
}

/// Clears an arena, on return or on unwind.
struct ClearOnDrop<'a>(&'a mut Arena);

impl Drop for ClearOnDrop<'_> {
    fn drop(&mut self) {
        self.0.clear();
    }
}
