//! Relations. A link never appears in a table's signature, so it fragments nothing.
//!
//! A relation has two private maybe components, one for sources and one for targets. An entity's value in each is a
//! `List`: the head of a ring of its links on that side, in link order. The bit is set exactly while the ring is not
//! empty. The rings' nodes and the links' values are arrays in the relation's record, indexed by `LinkId`.

mod check;
pub(crate) mod connect;
pub(crate) mod id;
pub(crate) mod payload;
#[cfg(feature = "serde")]
mod rebuild;
pub(crate) mod relation;
pub(crate) mod ring;
pub(crate) mod walk;

use crate::store::Store;
use relation::Relations;

/// All that a world holds and a query can see.
pub struct Contents {
    pub(crate) store: Store,
    pub(crate) relations: Relations,
}

impl Contents {
    pub(crate) fn new() -> Contents {
        Contents { store: Store::new(), relations: Relations::default() }
    }
}
