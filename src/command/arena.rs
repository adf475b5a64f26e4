//! A queue of closures of any types, in one bump arena.
//!
//! Each record is a header and a closure. A record that is on the list owns its closure, and is taken off the list
//! before that is run, dropped or moved, so a panic drops nothing twice. The arena is reset only when the list is empty.

#![allow(unsafe_code)]

use super::claims::Gate;
use crate::base::commit::bump;
use crate::{base::error::Error, base::handle::Entity, message::slack::Slack, world::World};
use alloc::boxed::Box;
use bumpalo::Bump;
use core::{alloc::Layout, mem, ptr::NonNull};

/// What came of a command. It fits in two registers.
pub(super) enum Outcome {
    Done,
    Skipped,
    Failed(Box<Error>),
}

struct Header {
    next: Option<NonNull<Header>>,
    kind: &'static Kind,
}

/// `named` are the entities that the closure is given. They are outside it so that a run can look ahead at the first.
#[repr(C)]
struct Record<const N: usize, F> {
    header: Header,
    named: [Entity; N],
    command: F,
}

/// What is known of a record's type. Both functions take a record of that type, and use up its closure.
struct Kind {
    run: unsafe fn(NonNull<Header>, &mut World, &mut Gate) -> Outcome,
    drop: unsafe fn(NonNull<Header>),
    layout: Layout,
    reach: Reach,
}

/// How much of the first entity that it names a command is sure to touch.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Reach {
    Nothing,
    Slot,
    Row,
}

/// An entity's row is fetched so many commands before its turn, and its slot twice as many.
const LEAD: usize = 8;

impl<const N: usize, F: FnOnce(&mut World, &mut Gate, [Entity; N]) -> Outcome> Record<N, F> {
    const fn kind(whole_row: bool) -> Kind {
        Kind {
            run: |record, world, gate| {
                let record = record.cast::<Self>().as_ptr();
                // SAFETY: the caller gives up a record of this type.
                let (named, command) = unsafe { ((*record).named, (&raw const (*record).command).read()) };
                command(world, gate, named)
            },
            // SAFETY: as above.
            drop: |record| unsafe { record.cast::<Self>().drop_in_place() },
            layout: Layout::new::<Self>(),
            reach: match (N, whole_row) {
                (0, _) => Reach::Nothing,
                (_, false) => Reach::Slot,
                (_, true) => Reach::Row,
            },
        }
    }
}

/// Moves a cursor on by one record, and gives the first entity of the one that it passes, if that reaches so far.
///
/// # Safety
/// The cursor must be at a record on a list, or at none.
#[inline(always)]
unsafe fn pass(cursor: &mut Option<NonNull<Header>>, reach: Reach) -> Option<Entity> {
    debug_assert!(reach > Reach::Nothing);
    let record = (*cursor)?;
    // SAFETY: the record is whole. One that reaches anything has an entity where a `Record<1, ()>` has.
    unsafe {
        let Header { next, kind } = record.read();
        *cursor = next;
        (kind.reach >= reach).then(|| record.cast::<Record<1, ()>>().as_ref().named[0])
    }
}

#[derive(Default)]
pub(super) struct Arena {
    bump: Bump,
    head: Option<NonNull<Header>>,
    /// The last record. Once the list is emptied this is stale, until `recycle`, and nothing is pushed in between.
    tail: Option<NonNull<Header>>,
    len: usize,
    slack: Slack,
}

// SAFETY: the pointers lead into the arena's own chunks, and `push` takes only closures that are `Send`.
unsafe impl Send for Arena {}
// SAFETY: `&Arena` gives nothing but counts.
unsafe impl Sync for Arena {}

impl Arena {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// The most commands that it could hold without growing.
    #[inline]
    pub(super) fn room(&self) -> usize {
        self.bump.allocated_bytes() / size_of::<Header>()
    }

    /// Whether a round without commands still has to end with `clear`, for the arena to shrink.
    #[inline(always)]
    pub(super) fn counts_empty_rounds(&self) -> bool {
        self.slack.is_watching()
    }

    /// `ROW` says that the command touches every value of the first entity.
    #[inline(always)]
    pub(super) fn push<const ROW: bool, const N: usize, F>(&mut self, named: [Entity; N], command: F)
    where
        F: FnOnce(&mut World, &mut Gate, [Entity; N]) -> Outcome + Send + 'static,
    {
        let record = bump(&self.bump, Layout::new::<Record<N, F>>()).cast::<Record<N, F>>();
        let kind = const { &Record::<N, F>::kind(ROW) };
        // SAFETY: the memory is new, from this arena, and has the record's layout, which starts with the header.
        unsafe {
            record.write(Record { header: Header { next: None, kind }, named, command });
            self.link(record.cast());
        }
    }

    /// # Safety
    /// `record` is a whole record in this arena, on no list, and has no `next`.
    #[inline(always)]
    unsafe fn link(&mut self, record: NonNull<Header>) {
        match self.tail.replace(record) {
            // SAFETY: the tail is on the list, so its memory is still the arena's.
            Some(tail) => unsafe { (*tail.as_ptr()).next = Some(record) },
            None => self.head = Some(record),
        }
        self.len += 1;
    }

    /// Takes the first record off the list. The caller owns its closure, which stays in place until `recycle`.
    #[inline(always)]
    fn pop(&mut self) -> Option<(NonNull<Header>, &'static Kind)> {
        let record = self.head?;
        // SAFETY: the head is on the list, so its memory is still the arena's.
        let Header { next, kind } = unsafe { record.read() };
        self.head = next;
        self.len -= 1;
        Some((record, kind))
    }

    /// Runs every command in order. If one panics, drops the rest.
    #[inline]
    pub(super) fn run(&mut self, world: &mut World, gate: &mut Gate, mut each: impl FnMut(Outcome)) {
        let rest = Clearing(self);
        let mut cursors = [rest.0.head; 2];
        for turn in 0..2 * LEAD {
            // SAFETY: nothing has left the list.
            unsafe { look_ahead(&mut cursors, world, turn >= LEAD) };
        }
        while let Some((record, kind)) = rest.0.pop() {
            // SAFETY: the cursors are past the record that was taken, or past the last.
            unsafe { look_ahead(&mut cursors, world, true) };
            // SAFETY: `pop` has given up the record, and `kind` is its own.
            each(unsafe { (kind.run)(record, world, gate) });
            gate.position += 1;
        }
    }

    /// Moves all of `other`'s commands to the end. Both keep their memory.
    pub(super) fn append(&mut self, other: &mut Arena) {
        let other = Clearing(other);
        while let Some((record, kind)) = other.0.pop() {
            let copy = bump(&self.bump, kind.layout);
            // SAFETY: `pop` has given up the record, and the new memory has its layout.
            unsafe {
                copy.copy_from_nonoverlapping(record.cast(), kind.layout.size());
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
        while let Some((record, kind)) = self.pop() {
            let rest = Clearing(self);
            // SAFETY: `pop` has given up the record, and `kind` is its own.
            unsafe { (kind.drop)(record) };
            mem::forget(rest);
        }
    }

    /// Ends a round, and leaves one chunk that would hold the same round again.
    fn recycle(&mut self) {
        debug_assert!(self.head.is_none() && self.len == 0);
        let size = self.bump.allocated_bytes();
        let used = size - self.bump.chunk_capacity();
        self.tail = None;
        self.bump.reset();
        if let Some(size) = self.slack.end_round(used, size).or((self.bump.chunk_capacity() < used).then_some(size)) {
            self.bump = Bump::try_with_capacity(size).unwrap_or_default();
        }
    }
}

/// Starts to fetch a slot for the first cursor, and with `both` a row for the second.
///
/// # Safety
/// As for `pass`.
#[inline(always)]
unsafe fn look_ahead([far, near]: &mut [Option<NonNull<Header>>; 2], world: &World, both: bool) {
    // SAFETY: passed on from the caller.
    unsafe {
        pass(far, Reach::Slot).inspect(|&entity| world.store.prefetch_slot(entity));
        if both && let Some(entity) = pass(near, Reach::Row) {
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
struct Clearing<'a>(&'a mut Arena);

impl Drop for Clearing<'_> {
    fn drop(&mut self) {
        self.0.clear();
    }
}
