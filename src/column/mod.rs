//! The memory of columns: values, presence bits and ticks. Nothing here knows of tables or entities.

pub(crate) mod bytes;
pub(crate) mod columns;
pub(crate) mod presence;
pub(crate) mod slab;
pub(crate) mod ticks;
