//! The query terms of relations. Each is a leaf on one of the relation's two maybe components.
//!
//! A link has one source, so the values of a source's links count as part of its row: they are read and written under
//! the key of the source side.

#![allow(unsafe_code)]

use super::data::{QueryData, RawItem, RawRead, leaf_data};
use super::leaf::{Leaf, LeafCursor, NamesRecord, how, read_only};
use super::terms::{Fetch, ReadOnlyFetch};
use crate::base::{handle::Entity, tick::Run, version::VersionCell};
use crate::column::pool::Pool;
use crate::component::traits::Relation;
use crate::store::Store;
use crate::store::record::{Record, Role, Side};
use crate::store::relations::iter::{Ends, Linked};
use crate::store::relations::lists::{List, Lists};
use crate::store::relations::side_type;
use crate::store::relations::values::{Links, LinksMut};
use core::{any::TypeId, marker::PhantomData, ptr};

/// A query term that matches sources of `R`, and yields the first target: for `ChildOf`, the parent.
pub struct FirstTarget<R>(PhantomData<fn() -> R>);

/// A query term that matches sources of `R`, and yields an iterator of `(Entity, &R)`: each target and its link.
pub struct Targets<R>(PhantomData<fn() -> R>);

/// [`Targets`], yielding `(Entity, &mut R)`.
pub struct TargetsMut<R>(PhantomData<fn() -> R>);

/// A query term that matches targets of `R`, and yields an iterator of their sources: for `ChildOf`, the children.
///
/// An entity without sources does not match. `Option<Sources<R>>` matches those too.
pub struct Sources<R>(PhantomData<fn() -> R>);

/// The lists of one side of a relation, and its values. Null if the relation is not registered.
#[derive(Clone, Copy)]
pub struct Arrays {
    lists: *const Lists,
    pool: *const Pool,
    version: *const VersionCell,
}

macro_rules! side {
    ($($term:ident $side:ident)*) => {$(
        // SAFETY: both sides of a relation are registered as untracked maybe components without a pool, under these keys.
        unsafe impl<R: Relation> NamesRecord for $term<R> {
            const TYPE: TypeId = side_type::<R>(Side::$side);
            const MAYBE: bool = true;

            type Extra = Arrays;

            #[inline(always)]
            unsafe fn extra(store: &Store, record: &Record) -> Arrays {
                arrays(store, record)
            }
        }
    )*};
}
side!(Targets Out Sources In);

#[inline(always)]
fn arrays(store: &Store, record: &Record) -> Arrays {
    let Role::Links(relation, side) = record.role else {
        return Arrays { lists: ptr::null(), pool: ptr::null(), version: ptr::null() };
    };
    let relation = &store.relations()[relation];
    Arrays { lists: relation.lists(side), pool: relation.pool(), version: relation.version() }
}

impl LeafCursor<Arrays> {
    /// # Safety
    /// The row holds a list, and the store is borrowed for `'w`.
    #[inline(always)]
    unsafe fn ends<'w>(&self, row: usize) -> Ends<'w> {
        // SAFETY: a relation that has a column is registered, its cells hold lists, and those change only under `&mut`.
        unsafe { (*self.extra.lists).ends(self.cell::<List>(row).as_ref()) }
    }
}

read_only!([R: Relation] Leaf<Targets<R>, { how::FOLLOWS }>: Entity, |cursor, row, _| {
    cursor.cell::<List>(row).as_ref().first.unwrap_unchecked()
});
read_only!([R: Relation] Leaf<Sources<R>, { how::FOLLOWS }>: Linked<'w>, |cursor, row, _| {
    (*cursor.extra.lists).others(cursor.cell::<List>(row).as_ref())
});
read_only!([R: Relation] Leaf<Targets<R>, { how::READS }>: Links<'w, R>, |cursor, row, _| {
    Links::new(cursor.ends(row), &*cursor.extra.pool)
});

// SAFETY: an item writes only the values of its own row's links.
unsafe impl<R: Relation> Fetch for Leaf<Targets<R>, { how::WRITES }> {
    const UNTRACKED: bool = true;

    type Item<'w> = LinksMut<'w, R>;
    type Read<'w> = Links<'w, R>;

    #[inline(always)]
    unsafe fn invalidate(cursor: &Self::Cursor) {
        // SAFETY: a relation that has a column is registered, and the store is still borrowed.
        unsafe { &*cursor.extra.version }.invalidate();
    }

    #[inline(always)]
    unsafe fn item<'w>(cursor: &Self::Cursor, row: usize, _: Run) -> Self::Item<'w> {
        // SAFETY: the row holds a list, and the caller may write its links' values.
        unsafe { LinksMut::new(cursor.ends(row), &*cursor.extra.pool) }
    }

    #[inline(always)]
    unsafe fn read<'w>(cursor: &Self::Cursor, row: usize, _: Run) -> Self::Read<'w> {
        // SAFETY: the row holds a list, and the caller may read its links' values.
        unsafe { Links::new(cursor.ends(row), &*cursor.extra.pool) }
    }
}

leaf_data! {
    [R: Relation] FirstTarget<R> = Leaf<Targets<R>, { how::FOLLOWS }>: Entity, Entity;
    [R: Relation] Sources<R> = Leaf<Sources<R>, { how::FOLLOWS }>: Linked<'w>, Linked<'w>;
    [R: Relation] Targets<R> = Leaf<Targets<R>, { how::READS }>: Links<'w, R>, Links<'w, R>;
    [R: Relation] TargetsMut<R> = Leaf<Targets<R>, { how::WRITES }>: LinksMut<'w, R>, Links<'w, R>;
}
