//! The traits that a Rust type implements to be stored in a world, and the type-erased descriptor that the storage
//! works with.

pub(crate) mod bundle;
pub(crate) mod cloning;
pub(crate) mod descriptor;
pub(crate) mod indexed;
pub(crate) mod mapping;
pub(crate) mod mode;
pub(crate) mod options;
pub(crate) mod tracked;
pub(crate) mod traits;
