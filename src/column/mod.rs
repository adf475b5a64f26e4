//! The memory of values, presence bits and ticks. Nothing here knows about tables or entities.

pub(crate) mod buffer;
pub(crate) mod bytes;
pub(crate) mod columns;
pub(crate) mod erased_vec;
pub(crate) mod large;
pub(crate) mod pool;
pub(crate) mod presence;
pub(crate) mod raw;
pub(crate) mod saved;
pub(crate) mod slab;
pub(crate) mod ticks;
pub(crate) mod tracking;
