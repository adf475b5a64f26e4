//! What a Rust type must say to be stored: the traits, and their erased form.

pub(crate) mod bundle;
pub(crate) mod cloning;
pub(crate) mod descriptor;
pub(crate) mod indexed;
pub(crate) mod mapping;
pub(crate) mod mode;
pub(crate) mod options;
pub(crate) mod tracked;
pub(crate) mod traits;
