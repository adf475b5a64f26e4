//! Snapshots, cloning and saves.

mod clone;
mod replace;
#[cfg(feature = "serde")]
mod save;
mod snapshot;

#[cfg(feature = "serde")]
pub use save::*;
pub use snapshot::Snapshot;

use crate::base::error::{Error, error};
use crate::base::handle::Entity;
use crate::store::record::{Record, Role};

/// The error for an entity's value or link that would have to be cloned, and cannot be.
fn not_clone(entity: Entity, record: &Record) -> Error {
    let derive = if let Role::Links(..) = record.role { "relation" } else { "component" };
    error!(
        NotClone,
        "entity {entity} has `{record}`, which is not `Clone`; derive that, and add `#[{derive}(clone)]` if it is generic"
    )
}
