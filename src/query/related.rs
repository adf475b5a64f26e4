//! The query terms of relations. A relation keeps its lists of targets and of sources as two maybe components, and each
//! term is a leaf on one of them.
//!
//! A link has exactly one source, so its value counts as part of that source's row. For borrow checking, link values
//! are read and written under the type id of the source side.

#![allow(unsafe_code)]

use super::combinators::Flag;
use super::data::{Has, QueryData, RawItem, RawRead, leaf_data};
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

/// A query term that matches entities with a link of `R`, and yields the first link's target: for `ChildOf`, the
/// parent.
///
/// ```
/// # use transecs::prelude::*;
/// let mut world = World::new();
/// let ship = world.spawn(());
/// let turret = world.spawn_child(ship, ())?;
/// assert!(world.iter::<(Entity, FirstTarget<ChildOf>)>().eq([(turret, ship)]));
/// # Ok::<(), transecs::Error>(())
/// ```
pub struct FirstTarget<R>(PhantomData<fn() -> R>);

/// A query term that matches entities with a link of `R`, and yields [`Links`]: an iterator of `(Entity, &R)` with each
/// target and the link's value.
///
/// ```
/// # use transecs::prelude::*;
/// #[derive(Relation)]
/// struct Owes(u32);
///
/// let mut world = World::new();
/// let [debtor, baker, smith] = [(); 3].map(|()| world.spawn(()));
/// world.relate(debtor, Owes(3), baker)?;
/// world.relate(debtor, Owes(4), smith)?;
///
/// let debts = world.fetch::<Targets<Owes>>(debtor)?;
/// assert!(debts.map(|(creditor, owes)| (creditor, owes.0)).eq([(baker, 3), (smith, 4)]));
/// # Ok::<(), transecs::Error>(())
/// ```
pub struct Targets<R>(PhantomData<fn() -> R>);

/// Like [`Targets`], but yields [`LinksMut`]: an iterator of `(Entity, &mut R)`, which can write the links' values.
pub struct TargetsMut<R>(PhantomData<fn() -> R>);

/// A query term that matches entities that a link of `R` points to, and yields an iterator of those links' sources: for
/// `ChildOf`, the children.
///
/// An entity without sources does not match. Use `Option<Sources<R>>` to match those too.
///
/// ```
/// # use transecs::prelude::*;
/// let mut world = World::new();
/// let ship = world.spawn(());
/// let turret = world.spawn_child(ship, ())?;
/// assert!(world.fetch::<Sources<ChildOf>>(ship)?.eq([turret]));
/// # Ok::<(), transecs::Error>(())
/// ```
pub struct Sources<R>(PhantomData<fn() -> R>);

/// Pointers to the lists of one side of a relation, to the pool of its link values, and to their version. They are null
/// if the relation is not registered.
#[derive(Clone, Copy)]
pub struct Arrays {
    lists: *const Lists,
    pool: *const Pool,
    version: *const VersionCell,
}

macro_rules! side {
    ($($term:ident $side:ident)*) => {$(
        // SAFETY: the store registers both sides of a relation under these type ids, as untracked maybe components
        // without a pool.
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
    /// The row must hold a list, and the store must be borrowed for `'w`.
    #[inline(always)]
    unsafe fn ends<'w>(&self, row: usize) -> Ends<'w> {
        // SAFETY: a relation that has a column is registered, so `lists` is not null. Its cells hold `List`s, which
        // change only under `&mut Store`.
        unsafe { (*self.extra.lists).ends(self.cell::<List>(row).as_ref()) }
    }
}

read_only!([R: Relation] Leaf<Targets<R>, { how::READS_LINKS }>: Entity, |cursor, row, _| {
    cursor.cell::<List>(row).as_ref().first.unwrap_unchecked()
});
read_only!([R: Relation] Leaf<Sources<R>, { how::READS_LINKS }>: Linked<'w>, |cursor, row, _| {
    (*cursor.extra.lists).others(cursor.cell::<List>(row).as_ref())
});
read_only!([R: Relation] Leaf<Targets<R>, { how::READS }>: Links<'w, R>, |cursor, row, _| {
    Links::new(cursor.ends(row), &*cursor.extra.pool)
});

// SAFETY: an item writes only the values of its own row's links.
unsafe impl<R: Relation> Fetch for Leaf<Targets<R>, { how::WRITES }> {
    const WRITES_UNTRACKED: bool = true;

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
    [R: Relation] FirstTarget<R> = Leaf<Targets<R>, { how::READS_LINKS }>: Entity, Entity;
    [R: Relation] Sources<R> = Leaf<Sources<R>, { how::READS_LINKS }>: Linked<'w>, Linked<'w>;
    [R: Relation] Targets<R> = Leaf<Targets<R>, { how::READS }>: Links<'w, R>, Links<'w, R>;
    [R: Relation] TargetsMut<R> = Leaf<Targets<R>, { how::WRITES }>: LinksMut<'w, R>, Links<'w, R>;
    [R: Relation] Has<Targets<R>> = Flag<Targets<R>>: bool, bool;
    [R: Relation] Has<Sources<R>> = Flag<Sources<R>>: bool, bool;
}
