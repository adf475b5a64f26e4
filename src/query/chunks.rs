//! The iterators over *chunks*: ranges of a view's consecutive rows, as slices.

#![allow(unsafe_code)]

use super::data::QueryData;
use super::filters::QueryFilter;
use super::iter::Invariant;
use super::pieces::CachedPieces;
use super::terms::ChunkFetch;
use super::view::View;
use super::walk::Walk;
use core::{iter::FusedIterator, marker::PhantomData};

/// Query data that [`View::chunks`] can yield as slices: `Entity`, `&T`, `&mut T`, `Has<T>`, and any `Option`, tuple or
/// derived struct of those.
///
/// It is implemented automatically for exactly those types, which is what the private bound `ChunkFetch` checks. In
/// generic code, write only `D: ChunkData`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has a term that cannot be given as a slice",
    note = "chunks take `Entity`, `&T`, `&mut T`, `Option` and `Has`; use `iter` for the others"
)]
pub trait ChunkData: QueryData<Fetch: ChunkFetch> {}

#[diagnostic::do_not_recommend]
impl<D: QueryData<Fetch: ChunkFetch>> ChunkData for D {}

/// What [`View::chunks`] yields for the query data `D`. The private traits in the definition work out this table:
///
/// | `D` | `Chunk<D>` |
/// |---|---|
/// | `Entity` | `&[Entity]` |
/// | `&T`, `&mut T` | `&[T]` |
/// | `Has<T>` | `bool` |
/// | `Option<D>` | `Option<Chunk<D>>` |
/// | a tuple, or a derived struct | a tuple of the parts' chunks |
pub type Chunk<'w, D> = <<D as QueryData>::Fetch as ChunkFetch>::ReadChunk<'w>;

/// What [`View::chunks_mut`] yields for the query data `D`: the same as [`Chunk`], except that `&mut T` gives `&mut
/// [T]`.
pub type ChunkMut<'w, D> = <<D as QueryData>::Fetch as ChunkFetch>::Chunk<'w>;

macro_rules! iterators {
    ($($(#[$doc:meta])* $name:ident, $write:literal, $item:ident, $make:ident($($run:ident)?);)*) => {$(
        $(#[$doc])*
        #[must_use = "iterators do nothing unless they are consumed"]
        pub struct $name<'w, D: QueryData, F: QueryFilter = ()> {
            walk: Walk<D::Fetch, F::Terms, CachedPieces, $write>,
            _marker: (Invariant<D, F>, PhantomData<&'w ()>),
        }

        impl<'w, D: ChunkData, F: QueryFilter> Iterator for $name<'w, D, F> {
            type Item = $item<'w, D>;

            #[inline(always)]
            fn next(&mut self) -> Option<Self::Item> {
                let (cursor, start, len) = self.walk.next_chunk()?;
                // SAFETY: the walk yields rows that match and are alike, each once, and the iterator borrows the view
                // that has access to them.
                Some(unsafe { D::Fetch::$make(&cursor, start, len $(, self.walk.$run)?) })
            }

            #[inline(always)]
            fn fold<B, G: FnMut(B, Self::Item) -> B>(self, init: B, mut each: G) -> B {
                self.walk.fold_chunks(
                    init,
                    #[inline(always)]
                    move |value, cursor, start, len, _run| {
                        $(let $run = _run;)?
                        // SAFETY: as in `next`.
                        each(value, unsafe { D::Fetch::$make(cursor, start, len $(, $run)?) })
                    },
                )
            }
        }

        impl<D: ChunkData, F: QueryFilter> FusedIterator for $name<'_, D, F> {}
    )*};
}

iterators! {
    /// The iterator of [`View::chunks`], which yields a [`Chunk`] for each range of rows.
    Chunks, false, Chunk, read_chunk();
    /// The iterator of [`View::chunks_mut`], which yields a [`ChunkMut`] for each range of rows.
    ChunksMut, true, ChunkMut, chunk(run);
}

impl<D: ChunkData, F: QueryFilter> View<'_, D, F> {
    /// Iterates over the matching entities in [chunks](Chunk): a slice for each term, all of the same length. Entities
    /// come in the order of [`iter`](Self::iter), and no chunk is empty.
    ///
    /// Within a chunk, each `Option` and `Has` is the same for every entity. Where one chunk ends and the next begins
    /// is unspecified.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component, Clone, Copy, Debug, PartialEq)] struct Vertex(f32);
    /// # let mut world = World::new();
    /// world.spawn_batch([Vertex(1.0), Vertex(2.0)]);
    ///
    /// let mut buffer = Vec::new();
    /// for vertices in Query::<&Vertex>::new().view(&world).chunks() {
    ///     buffer.extend_from_slice(vertices);
    /// }
    /// assert_eq!(buffer, [Vertex(1.0), Vertex(2.0)]);
    /// ```
    #[inline]
    pub fn chunks(&self) -> Chunks<'_, D, F> {
        // SAFETY: the iterator borrows the view.
        Chunks { walk: unsafe { self.walk() }, _marker: Default::default() }
    }

    /// Like [`chunks`](Self::chunks), but a `&mut T` term yields `&mut [T]`. If `T` is tracked, every value in the
    /// slice counts as changed.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component)] struct Position(f32);
    /// # #[derive(Component)] struct Velocity(f32);
    /// # let mut world = World::new();
    /// let ship = world.spawn((Position(0.0), Velocity(2.0)));
    ///
    /// let mut movers = Query::<(&mut Position, &Velocity)>::new();
    /// for (positions, velocities) in movers.view_mut(&mut world).chunks_mut() {
    ///     positions.iter_mut().zip(velocities).for_each(|(position, velocity)| position.0 += velocity.0);
    /// }
    /// assert_eq!(world.get::<Position>(ship)?.0, 2.0);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    #[inline]
    pub fn chunks_mut(&mut self) -> ChunksMut<'_, D, F> {
        // SAFETY: the iterator borrows the view mutably.
        ChunksMut { walk: unsafe { self.walk() }, _marker: Default::default() }
    }
}

crate::base::opaque_debug!([D: QueryData, F: QueryFilter] Chunks<'_, D, F>);
crate::base::opaque_debug!([D: QueryData, F: QueryFilter] ChunksMut<'_, D, F>);
