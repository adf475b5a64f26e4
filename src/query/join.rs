//! `Via` and `Up`: terms that read the row at the other end of a link. See `design/joins.md`.
//!
//! A join consists of a leaf on the relation's source side, and a second tree of terms for the *far end* of the link.
//! For each row, it enters the target's table as `World::fetch` would. Nothing that it reads there can change while the
//! view exists, so following a link again always finds the same row.

#![allow(unsafe_code)]

use super::ancestors::AncestorCache;
use super::data::{QueryData, RawItem, RawRead, ReadOnlyQueryData};
use super::entities::{EntityCursor, EntityList};
use super::filters::QueryFilter;
use super::leaf::{Leaf, how};
use super::related::Targets;
use super::term::{Source, Term};
use super::terms::{Direct, Fetch, Lookup, ReadOnlyFetch, Terms};
use crate::base::handle::Entity;
use crate::base::refusal::{Refusal, Wording};
use crate::base::tick::{Run, Seen};
use crate::base::word::{WORD, Word, retain};
use crate::component::traits::Relation;
use crate::entity::Slot;
use crate::store::{Store, record::Side, relations::side_type};
use core::{marker::PhantomData, slice};

/// A query term that yields `D` of the entity's first target in `R`, and matches if that target matches `D` and `F`.
///
/// ```
/// # use transecs::{Via, prelude::*};
/// # #[derive(Component)] struct Item(&'static str);
/// # #[derive(Component)] struct Faction(&'static str);
/// #[derive(Relation)]
/// struct HeldBy;
/// #[derive(Relation)]
/// struct MemberOf;
///
/// let mut world = World::new();
/// let guild = world.spawn(Faction("guild"));
/// let smith = world.spawn_linked((), MemberOf, guild)?;
/// world.spawn_linked(Item("hammer"), HeldBy, smith)?;
/// world.spawn(Item("pebble"));
///
/// let mut owned = Query::<(&Item, Via<HeldBy, Via<MemberOf, &Faction>>)>::new();
/// assert!(owned.iter(&world).map(|(item, faction)| (item.0, faction.0)).eq([("hammer", "guild")]));
/// # Ok::<(), transecs::Error>(())
/// ```
///
/// `D` must be read-only. The target may be disabled, but an entity that stands for a type never matches. `Added` and
/// `Changed` in `F` refer to the runs of the whole query. `D` and `F` apply only to the target: naming `Disabled` in
/// them, for example, does not make the query match disabled entities.
///
/// The target can be any entity, so a `Via` conflicts with every writer of the components that it reads, regardless of
/// `With` and `Without` filters. To write a component at one end of a link and read it at the other, use
/// [`View::for_each_link_mut`](crate::View::for_each_link_mut). To pass values such as transforms down a hierarchy, use
/// [`View::cascade`](crate::View::cascade).
pub struct Via<R, D, F = ()>(PhantomData<fn() -> (R, D, F)>);

/// A query term that yields `D` of the entity's nearest ancestor in `R` that matches `D` and `F`, and matches if there
/// is one. `R` must be exclusive and acyclic, like [`ChildOf`](crate::ChildOf). The rules are those of [`Via`].
///
/// ```
/// # use transecs::{Up, prelude::*};
/// # #[derive(Component)] struct Sprite(u32);
/// # #[derive(Component)] struct Tint(u32);
/// let mut world = World::new();
/// let ship = world.spawn(Tint(0xff0000));
/// let turret = world.spawn_child(ship, ())?;
/// let barrel = world.spawn_child(turret, Sprite(0))?;
///
/// for (sprite, tint) in world.iter_mut::<(&mut Sprite, Option<Up<ChildOf, &Tint>>)>() {
///     sprite.0 = tint.map_or(0xffffff, |tint| tint.0);
/// }
/// assert_eq!(world.get::<Sprite>(barrel)?.0, 0xff0000);
/// # Ok::<(), transecs::Error>(())
/// ```
///
/// ```compile_fail,E0080
/// # use transecs::{Up, prelude::*};
/// #[derive(Relation)]
/// #[relation(exclusive)]
/// struct Follows; // It may have loops.
///
/// World::new().iter::<Up<Follows, Entity>>().count();
/// ```
///
/// Each run caches the ancestors that it finds, so the depth of the hierarchy adds nothing to the average cost per
/// entity. The cache takes 8 bytes for each entity in the world. A [`Query`](crate::Query) keeps that memory, whereas
/// `World::iter` allocates it on each call.
pub struct Up<R, D, F = ()>(PhantomData<fn() -> (R, D, F)>);

macro_rules! join_data {
    ($($term:ident $climbs:literal)*) => {$(
        impl<R: Relation, D: ReadOnlyQueryData, F: QueryFilter> QueryData for $term<R, D, F> {
            type Item<'w> = D::Read<'w>;
            type Read<'w> = D::Read<'w>;
            type Fetch = Join<R, D::Fetch, F::Terms, Self, $climbs>;

            #[inline(always)]
            fn item<'w>(raw: RawItem<'w, Self>) -> Self::Item<'w> {
                D::read(raw)
            }

            #[inline(always)]
            fn read<'w>(raw: RawRead<'w, Self>) -> Self::Read<'w> {
                D::read(raw)
            }
        }
    )*};
}
join_data!(Via false Up true);

/// Matches the sources of `R` whose first target, or with `UP` any ancestor, matches `D` and `F`. `Named` is the user's
/// `Via` or `Up` type, for errors.
pub struct Join<R, D, F, Named, const UP: bool>(PhantomData<(R, D, F, Named)>);

type Link<R> = Leaf<Targets<R>, { how::READS_LINKS }>;

/// What a join needs to find the row at the far end of a link.
#[derive(Clone, Copy)]
pub struct FarEnd<B> {
    base: B,
    slots: *const [Slot],
    store: *const Store,
    ancestors: *const AncestorCache,
}

type FarEndOf<D, F> = FarEnd<<(D, F) as Terms>::Base>;

/// Every method requires the store to be still borrowed, and the caller to have the right to read what `D` and `F`
/// declare in any ordinary entity's row.
impl<R: Relation, D: Fetch, F: Terms, Named, const UP: bool> Join<R, D, F, Named, UP> {
    /// The cursor and row of the entity with this index, which must be alive. `None` if it stands for a type, or if its
    /// table cannot match.
    #[inline(always)]
    unsafe fn enter_far(far: &FarEndOf<D, F>, index: u32) -> Option<(<(D, F) as Terms>::Cursor, usize)> {
        // SAFETY: a living entity's slot has its location.
        unsafe {
            let at = (&*far.slots).get(index as usize)?.at;
            Some((<(D, F)>::enter(&far.base, Direct(at.table))?, at.row.index()))
        }
    }

    /// The row of a link's target, which is always alive, if it matches.
    #[inline(always)]
    unsafe fn visit(far: &FarEndOf<D, F>, target: Entity, seen: Seen) -> Option<(D::Cursor, usize)> {
        // SAFETY: passed on from the caller, and the row exists.
        unsafe {
            debug_assert!((*far.store).entities().locate(target).is_some());
            let (cursor, row) = Self::enter_far(far, target.index())?;
            <(D, F)>::accepts(&cursor, row, seen).then_some((cursor.0, row))
        }
    }

    /// True if the relation's targets are all in a few tables, and `enter` accepts each of them. Testing those tables
    /// is then cheaper than following the links of a whole word of rows.
    #[inline(always)]
    unsafe fn every_target_matches(far: &FarEndOf<D, F>) -> bool {
        // SAFETY: passed on from the caller, and the tables are the store's.
        unsafe {
            let store = &*far.store;
            let tables = store.records().of(side_type::<R>(Side::In)).in_order();
            let matches =
                |&table| store.tables().is_ordinary(table) && <(D, F)>::enter(&far.base, Direct(table)).is_some();
            tables.len() <= WORD / 4 && tables.iter().all(matches)
        }
    }

    /// The matching row at the far end, if there is one. The source's row must hold a link.
    #[inline(always)]
    unsafe fn follow(cursor: &<Self as Terms>::Cursor, row: usize, seen: Seen) -> Option<(D::Cursor, usize)> {
        let (link, entities, far) = cursor;
        // SAFETY: passed on from the caller. The ancestor cache was reset for this view, so it holds only entities that
        // match.
        unsafe {
            let target = Link::<R>::read(link, row, Run::default());
            let found = Self::visit(far, target, seen);
            if !UP || found.is_some() {
                return found;
            }
            let parent_of = |entity| (*far.store).side_of::<R>(Side::Out).first(entity);
            let matches = |entity| Self::visit(far, entity, seen).is_some();
            let ancestor = (*far.ancestors).nearest((entities.cell(row).read(), target), parent_of, matches)?;
            let (cursor, row) = Self::enter_far(far, ancestor).unwrap_unchecked();
            debug_assert!(<(D, F)>::accepts(&cursor, row, seen));
            Some((cursor.0, row))
        }
    }
}

// SAFETY: `describe` visits the link's leaf, and then the far end's leaves, which it declares as reading other rows.
// `base` consumes ids in the same order.
unsafe impl<R: Relation, D: Fetch, F: Terms, Named, const UP: bool> Terms for Join<R, D, F, Named, UP> {
    const LEAVES: usize = <(Link<R>, D, F)>::LEAVES;
    const ADDRESSES: usize = <(Link<R>, D, F)>::ADDRESSES;
    const DENSE: bool = false;
    const TICKS: bool = <(D, F)>::TICKS;
    const ENTITIES: bool = UP;
    const UP_TERMS: usize = UP as usize + D::UP_TERMS;

    type Base = (<Link<R> as Terms>::Base, <EntityList as Terms>::Base, FarEndOf<D, F>);
    type Cursor = (<Link<R> as Terms>::Cursor, EntityCursor, FarEndOf<D, F>);

    #[inline(always)]
    fn describe(required: bool, each: &mut (impl FnMut(Term) + ?Sized)) {
        let (source, wording) = if UP { (Source::Ancestor, Wording::Up) } else { (Source::Target, Wording::Via) };
        let refusal = Refusal::of::<Named>(wording);
        Link::<R>::describe(required, &mut |term| each(Term { refusal, ..term }));
        <(D, F)>::describe(false, &mut |term| each(Term { source, refusal, ..term }));
    }

    #[inline(always)]
    unsafe fn base(store: &Store, at: impl Lookup) -> Self::Base {
        const { assert!(!UP || (R::EXCLUSIVE && R::ACYCLIC), "`Up` needs a `#[relation(exclusive, acyclic)]`") };
        // SAFETY: passed on.
        let (link, entities, base) = unsafe { <(Link<R>, EntityList, (D, F))>::base(store, at) };
        (
            link,
            entities,
            FarEnd { base, slots: &raw const *store.entities().slots, store, ancestors: AncestorCache::NONE },
        )
    }

    #[inline(always)]
    fn attach((_, _, far): &mut Self::Base, caches: &mut slice::Iter<'_, AncestorCache>) {
        if UP && let Some(ancestors) = caches.next() {
            far.ancestors = ancestors;
        }
        D::attach(&mut far.base.0, caches);
    }

    #[inline(always)]
    unsafe fn enter(&(link, entities, far): &Self::Base, at: impl Lookup) -> Option<Self::Cursor> {
        // SAFETY: passed on. The entry also has column ids for the far end's leaves, which are not used.
        let (link, entities) = unsafe { <(Link<R>, EntityList)>::enter(&(link, entities), at) }?;
        Some((link, entities, far))
    }

    #[inline(always)]
    unsafe fn present(cursor: &Self::Cursor, word: usize, seen: Seen) -> Word {
        // SAFETY: passed on.
        unsafe { Link::<R>::present(&cursor.0, word, seen) }
    }

    #[inline(always)]
    unsafe fn refine(cursor: &Self::Cursor, word: usize, rows: Word, seen: Seen) -> Word {
        // SAFETY: the store is still borrowed.
        if <(D, F)>::DENSE && rows == Word::MAX && unsafe { Self::every_target_matches(&cursor.2) } {
            return rows;
        }
        retain(
            rows,
            #[inline(always)]
            // SAFETY: the rows are present, so they hold links.
            |position| unsafe { Self::follow(cursor, word * WORD + position, seen) }.is_some(),
        )
    }

    #[inline(always)]
    unsafe fn all_unchanged(base: &Self::Base, seen: Seen) -> bool {
        // SAFETY: passed on.
        unsafe { <(D, F)>::all_unchanged(&base.2.base, seen) }
    }
}

// SAFETY: an item only reads, and only what `describe` declares as read in other rows.
unsafe impl<R: Relation, D: Fetch, F: Terms, Named, const UP: bool> Fetch for Join<R, D, F, Named, UP> {
    type Item<'w> = D::Read<'w>;
    type Read<'w> = D::Read<'w>;

    #[inline(always)]
    unsafe fn item<'w>(cursor: &Self::Cursor, row: usize, run: Run) -> Self::Item<'w> {
        // SAFETY: the caller's right to write includes the right to read.
        unsafe { Self::read(cursor, row, run) }
    }

    #[inline(always)]
    unsafe fn read<'w>(cursor: &Self::Cursor, row: usize, run: Run) -> Self::Read<'w> {
        // SAFETY: the caller guarantees that the row has matched under `run.seen`. Nothing can write what a join reads,
        // so the far end still matches.
        unsafe {
            let found = match UP.then(|| (*cursor.2.ancestors).get(cursor.1.cell(row).read())).flatten() {
                Some(ancestor) => {
                    Self::enter_far(&cursor.2, ancestor.unwrap_unchecked()).map(|(far, row)| (far.0, row))
                }
                _ => Self::follow(cursor, row, run.seen),
            };
            debug_assert!(found.is_some());
            let (far, row) = found.unwrap_unchecked();
            D::read(&far, row, run)
        }
    }
}

// SAFETY: neither the link's leaf nor `D` writes.
unsafe impl<R: Relation, D: ReadOnlyFetch, F: Terms, N, const UP: bool> ReadOnlyFetch for Join<R, D, F, N, UP> {}
