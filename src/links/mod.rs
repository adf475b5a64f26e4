//! What is built on the store's links, in safe code: ids that are chosen at run time, and walks.

pub(crate) mod family;
pub(crate) mod id;
pub(crate) mod walk;
