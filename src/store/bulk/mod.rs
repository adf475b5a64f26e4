//! Changes to all the rows of a table at once, a column at a time. See `design/batches.md`.
//!
//! Each is one commit: clones are made before it, and values are dropped after it. Rows keep their order, so no result
//! depends on a capacity, or on which vacant maybe columns a table has.

mod insert;
mod remove;
mod transfer;
