//! Changes all the rows of a table at once, a column at a time. See `design/batches.md`.
//!
//! Each change is one commit: clones are made before it, and values are dropped after it. Rows keep their order, so the
//! result does not depend on any table's capacity, or on which vacant maybe columns it has.

mod insert;
mod remove;
mod transfer;
