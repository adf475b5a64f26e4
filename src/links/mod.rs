//! Safe code on top of the store's links: ids that are chosen at run time, and traversals. It only reads the store.

pub(crate) mod family;
pub(crate) mod id;
pub(crate) mod walk;
