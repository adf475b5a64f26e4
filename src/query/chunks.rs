//! The iterators over runs of a view's rows, as slices.

#![allow(unsafe_code)]

use super::data::QueryData;
use super::filters::QueryFilter;
use super::iter::Invariant;
use super::pieces::Listed;
use super::terms::ChunkFetch;
use super::view::View;
use super::walk::Walk;
use core::{iter::FusedIterator, marker::PhantomData};

/// Query data that can be given as slices: `Entity`, `&T`, `&mut T`, `Option`, `Has`, and tuples and structs of them.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has a term that cannot be given as a slice",
    note = "chunks take `Entity`, `&T`, `&mut T`, `Option` and `Has`; use `iter` for the others"
)]
pub trait ChunkData: QueryData<Fetch: ChunkFetch> {}

#[diagnostic::do_not_recommend]
impl<D: QueryData<Fetch: ChunkFetch>> ChunkData for D {}

/// A run of rows, read-only: a slice for `Entity`, `&T` and `&mut T`, an `Option` of one, a `bool` for `Has`, and a tuple
/// for a tuple or a derived struct.
pub type Chunk<'w, D> = <<D as QueryData>::Fetch as ChunkFetch>::ReadChunk<'w>;

/// A [`Chunk`] in which `&mut T` gives `&mut [T]`.
pub type ChunkMut<'w, D> = <<D as QueryData>::Fetch as ChunkFetch>::Chunk<'w>;

macro_rules! iterators {
    ($($(#[$doc:meta])* $name:ident, $write:literal, $item:ident, $make:ident($($run:ident)?);)*) => {$(
        $(#[$doc])*
        #[must_use = "iterators do nothing unless they are consumed"]
        pub struct $name<'w, D: QueryData, F: QueryFilter = ()> {
            walk: Walk<D::Fetch, F::Terms, Listed, $write>,
            _marker: (Invariant<D, F>, PhantomData<&'w ()>),
        }

        impl<'w, D: ChunkData, F: QueryFilter> Iterator for $name<'w, D, F> {
            type Item = $item<'w, D>;

            #[inline(always)]
            fn next(&mut self) -> Option<Self::Item> {
                let (cursor, start, len) = self.walk.next_run()?;
                // SAFETY: the rows match, are alike and come once, and the view that has the access is borrowed.
                Some(unsafe { D::Fetch::$make(&cursor, start, len $(, self.walk.$run)?) })
            }

            #[inline(always)]
            fn fold<B, G: FnMut(B, Self::Item) -> B>(self, init: B, mut each: G) -> B {
                self.walk.fold_runs(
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
    /// See [`View::chunks`].
    Chunks, false, Chunk, read_chunk();
    /// See [`View::chunks_mut`].
    ChunksMut, true, ChunkMut, chunk(run);
}

impl<D: ChunkData, F: QueryFilter> View<'_, D, F> {
    /// The matching rows as runs of consecutive ones, in the order of [`iter`](Self::iter). No run is empty.
    ///
    /// Within a run, each `Option` and `Has` is the same for every row. Where runs begin and end is not promised.
    #[inline]
    pub fn chunks(&self) -> Chunks<'_, D, F> {
        // SAFETY: the iterator borrows the view.
        Chunks { walk: unsafe { self.walk() }, _marker: Default::default() }
    }

    /// [`chunks`](Self::chunks), with slices that can be written. A tracked component's whole run counts as changed.
    #[inline]
    pub fn chunks_mut(&mut self) -> ChunksMut<'_, D, F> {
        // SAFETY: the iterator borrows the view mutably.
        ChunksMut { walk: unsafe { self.walk() }, _marker: Default::default() }
    }
}

crate::base::opaque_debug!([D: QueryData, F: QueryFilter] Chunks<'_, D, F>);
crate::base::opaque_debug!([D: QueryData, F: QueryFilter] ChunksMut<'_, D, F>);
