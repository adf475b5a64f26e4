//! Queries. This folder sees a world's `Store`, never the `World`.
//!
//! How a query gets from its type to its rows:
//!
//! 1. The type becomes a tree of `Terms`. Each *leaf* of the tree names one component, and the tree describes itself as
//!    a flat list of `Term`s.
//! 2. From that list, `Access` works out what the query borrows, and the `Matcher` which tables it matches.
//! 3. The `Cache` lists the matching tables, with one column id for each leaf.
//! 4. A `View` looks up each leaf's record once. To iterate, a `Walk` turns the cache's list into ranges of rows for
//!    the inner loop. To look up one entity, the view reads `Addresses`, which holds the same columns as pointers.
//!
//! A `DynamicQuery` builds its list of terms at run time, and uses the same matcher and cache.

// First, so that the reference lists the everyday methods of `View` before those in other modules.
pub(crate) mod view;

pub(crate) mod access;
mod addresses;
mod ancestors;
pub(crate) mod bulk;
pub(crate) mod cache;
mod cascade;
pub(crate) mod chunks;
pub(crate) mod combinators;
pub(crate) mod data;
pub(crate) mod dynamic;
mod entities;
mod fetch;
pub(crate) mod filters;
pub(crate) mod handle;
mod isa;
pub(crate) mod iter;
pub(crate) mod join;
mod late;
pub(crate) mod leaf;
mod lookup;
pub(crate) mod many;
mod matcher;
mod miss;
#[cfg(feature = "parallel")]
pub(crate) mod par;
mod picks;
pub(crate) mod pieces;
pub(crate) mod related;
mod scratch;
pub(crate) mod sorted;
pub(crate) mod term;
pub(crate) mod terms;
mod uncached;
pub(crate) mod walk;
