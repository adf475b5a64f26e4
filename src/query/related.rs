//! The query terms of relations. Each is a leaf on one of the relation's two maybe components.
//!
//! A link has one source, so the values of a source's links count as part of its row: they are read and written under
//! the key of the source side.

#![allow(unsafe_code)]

use super::data::{QueryData, RawItem, RawRead, leaf_data};
use super::leaf::{Keyed, Leaf, LeafCursor, how, read_only};
use super::terms::{Fetch, ReadOnlyFetch};
use crate::base::{handle::Entity, tick::Run};
use crate::component::traits::Relation;
use crate::links::Contents;
use crate::links::payload::{Links, LinksMut, Payload, Values};
use crate::links::relation::side_key;
use crate::links::ring::{Linked, List, Node, Ring};
use crate::store::record::{Record, Role, Side};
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

/// The nodes of one side of a relation, and its `Values`. Dangling if the relation is not registered.
#[derive(Clone, Copy)]
pub struct Arrays {
    nodes: *const [Node],
    values: *const (),
}

macro_rules! side {
    ($($term:ident $side:ident)*) => {$(
        // SAFETY: both sides of a relation are registered as untracked maybe components, under these keys.
        unsafe impl<R: Relation> Keyed for $term<R> {
            const KEY: TypeId = side_key::<R>(Side::$side);
            const MAYBE: bool = true;

            type Extra = Arrays;

            #[inline(always)]
            unsafe fn extra(contents: &Contents, record: &Record) -> Arrays {
                arrays(contents, record)
            }
        }
    )*};
}
side!(Targets Out Sources In);

#[inline(always)]
fn arrays(contents: &Contents, record: &Record) -> Arrays {
    let Role::Links(relation, side) = record.role else { return Arrays { nodes: &[], values: ptr::null() } };
    let relation = &contents.relations[relation];
    Arrays { nodes: &*relation.rings[side as usize].0, values: ptr::from_ref::<dyn Payload>(&*relation.payload).cast() }
}

impl LeafCursor<Arrays> {
    /// # Safety
    /// The row holds a list, and the store is borrowed for `'w`.
    #[inline(always)]
    unsafe fn ring<'w>(&self, row: usize) -> Ring<'w> {
        // SAFETY: a relation's columns hold lists, and its nodes change only under `&mut`.
        unsafe { Ring::new(&*self.extra.nodes, Some(self.cell::<List>(row).as_ref())) }
    }

    /// # Safety
    /// The cursor is on a column of `R`, and the store is borrowed for `'w`.
    #[inline(always)]
    unsafe fn payload<'w, R>(&self) -> &'w Values<R> {
        // SAFETY: the relation that is registered under `R`'s keys has a `Values<R>`.
        unsafe { &*self.extra.values.cast() }
    }
}

read_only!([R: Relation] Leaf<Targets<R>, { how::FOLLOWS }>: Entity, |cursor, row, _| {
    cursor.cell::<List>(row).as_ref().first_other
});
read_only!([R: Relation] Leaf<Sources<R>, { how::FOLLOWS }>: Linked<'w>, |cursor, row, _| Linked(cursor.ring(row)));
read_only!([R: Relation] Leaf<Targets<R>, { how::READS }>: Links<'w, R>, |cursor, row, _| {
    Links(cursor.ring(row), cursor.payload())
});

// SAFETY: an item writes only the values of its own row's links.
unsafe impl<R: Relation> Fetch for Leaf<Targets<R>, { how::WRITES }> {
    type Item<'w> = LinksMut<'w, R>;
    type Read<'w> = Links<'w, R>;

    #[inline(always)]
    unsafe fn item<'w>(cursor: &Self::Cursor, row: usize, _: Run) -> Self::Item<'w> {
        // SAFETY: the row holds a list, and the caller may write its links' values.
        unsafe { LinksMut::new(cursor.ring(row), cursor.payload()) }
    }

    #[inline(always)]
    unsafe fn read<'w>(cursor: &Self::Cursor, row: usize, _: Run) -> Self::Read<'w> {
        // SAFETY: the row holds a list, and the caller may read its links' values.
        unsafe { Links(cursor.ring(row), cursor.payload()) }
    }
}

leaf_data! {
    [R: Relation] FirstTarget<R> = Leaf<Targets<R>, { how::FOLLOWS }>: Entity, Entity;
    [R: Relation] Sources<R> = Leaf<Sources<R>, { how::FOLLOWS }>: Linked<'w>, Linked<'w>;
    [R: Relation] Targets<R> = Leaf<Targets<R>, { how::READS }>: Links<'w, R>, Links<'w, R>;
    [R: Relation] TargetsMut<R> = Leaf<Targets<R>, { how::WRITES }>: LinksMut<'w, R>, Links<'w, R>;
}
