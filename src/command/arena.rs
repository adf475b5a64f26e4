//! A queue of closures of any types, in one bump arena.
//!
//! Each record is a header and a closure. A record that is on the list owns its closure, and is taken off the list
//! before that is run, dropped or moved, so a panic drops nothing twice. The arena is reset only when the list is empty.

#![allow(unsafe_code)]

use super::claims::Gate;
use crate::base::commit::bump;
use crate::{base::error::Error, message::slack::Slack, world::World};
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

#[repr(C)]
struct Record<F> {
    header: Header,
    command: F,
}

/// What is known of a record's type. Both functions take a record of that type, and use up its closure.
struct Kind {
    run: unsafe fn(NonNull<Header>, &mut World, &mut Gate) -> Outcome,
    drop: unsafe fn(NonNull<Header>),
    layout: Layout,
}

impl<F: FnOnce(&mut World, &mut Gate) -> Outcome> Record<F> {
    const KIND: &'static Kind = &Kind {
        run: |record, world, gate| {
            // SAFETY: the caller gives up a `Record<F>`.
            let command = unsafe { (&raw const (*record.cast::<Self>().as_ptr()).command).read() };
            command(world, gate)
        },
        // SAFETY: as above.
        drop: |record| unsafe { record.cast::<Self>().drop_in_place() },
        layout: Layout::new::<Self>(),
    };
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

    #[inline(always)]
    pub(super) fn push<F: FnOnce(&mut World, &mut Gate) -> Outcome + Send + 'static>(&mut self, command: F) {
        let record = bump(&self.bump, Layout::new::<Record<F>>()).cast::<Record<F>>();
        // SAFETY: the memory is new, from this arena, and has the record's layout, which starts with the header.
        unsafe {
            record.write(Record { header: Header { next: None, kind: Record::<F>::KIND }, command });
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
        while let Some((record, kind)) = rest.0.pop() {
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
