//! The query term `Entity`, which reads a table's list of entities. It is not a leaf, so it has no id in a cache.

#![allow(unsafe_code)]

use super::leaf::read_only;
use super::term::Term;
use super::terms::{ChunkFetch, Fetch, Lookup, ReadOnlyFetch, Terms};
use crate::base::{handle::Entity, tick::Run};
use crate::store::Store;
use core::{ptr::NonNull, slice};

/// Matches every row, and gives its entity.
pub struct EntityList;

#[derive(Clone, Copy)]
pub struct EntityCursor(NonNull<Entity>);

impl EntityCursor {
    /// # Safety
    /// The row must exist.
    #[inline(always)]
    pub(super) unsafe fn cell(&self, row: usize) -> NonNull<Entity> {
        // SAFETY: the caller names a row that exists.
        unsafe { self.0.add(row) }
    }
}

// SAFETY: it has no leaf and consumes no id, and no view can change the entity lists that it reads.
unsafe impl Terms for EntityList {
    const LEAVES: usize = 0;
    const ADDRESSES: usize = 0;
    const DENSE: bool = true;
    const ENTITIES: bool = true;

    type Base = *const NonNull<u8>;
    type Cursor = EntityCursor;

    #[inline(always)]
    fn describe(_: bool, _: &mut (impl FnMut(Term) + ?Sized)) {}

    #[inline(always)]
    unsafe fn base(store: &Store, _: impl Lookup) -> Self::Base {
        store.tables().entities.heads().as_ptr()
    }

    #[inline(always)]
    unsafe fn enter(base: &Self::Base, at: impl Lookup) -> Option<EntityCursor> {
        // SAFETY: every table has a list, at its own id.
        Some(EntityCursor(unsafe { *base.add(at.table().index()) }.cast()))
    }
}

read_only!([] EntityList: Entity, |cursor, row, _| cursor.cell(row).read());

// SAFETY: a chunk reaches only what its rows' items would.
unsafe impl ChunkFetch for EntityList {
    type Chunk<'w> = &'w [Entity];
    type ReadChunk<'w> = &'w [Entity];

    #[inline(always)]
    unsafe fn chunk<'w>(cursor: &Self::Cursor, start: usize, len: usize, _: Run) -> Self::Chunk<'w> {
        // SAFETY: the caller's right to write includes the right to read.
        unsafe { Self::read_chunk(cursor, start, len) }
    }

    #[inline(always)]
    unsafe fn read_chunk<'w>(cursor: &Self::Cursor, start: usize, len: usize) -> Self::ReadChunk<'w> {
        // SAFETY: the rows exist, and no view can change the list.
        unsafe { slice::from_raw_parts(cursor.cell(start).as_ptr(), len) }
    }
}
