//! Queries. This folder sees a world's `Store`, never the `World`.
//!
//! A query's type becomes a tree of `Terms`, which describes itself as a list of `Term`s. From that list `Access` says
//! what it borrows, and the `Matcher` which tables it matches. Its `Cache` lists those, with one column id for each
//! leaf. A `View` resolves each leaf's record once, and a `Walk` turns the list into runs of rows for the inner loop. A
//! lookup reads `Addresses`, the same ids resolved. A `DynamicQuery` is given its list, and shares the matcher and the
//! cache.

pub(crate) mod access;
mod addresses;
pub(crate) mod bulk;
pub(crate) mod cache;
mod cascade;
pub(crate) mod chunks;
pub(crate) mod combinators;
pub(crate) mod data;
pub(crate) mod dynamic;
mod entities;
pub(crate) mod filters;
pub(crate) mod handle;
mod isa;
pub(crate) mod iter;
pub(crate) mod join;
mod late;
pub(crate) mod leaf;
mod many;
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
mod trail;
mod uncached;
pub(crate) mod view;
pub(crate) mod walk;
