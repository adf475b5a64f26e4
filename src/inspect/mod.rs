//! Shows people what a world holds: the whole transposed table, or one entity.
//!
//! Nothing that is shown depends on the order in which types were registered: components are sorted by name, and the
//! entities that stand for types, with their tables, are named or left out.

mod entity;
mod grid;
mod layout;
mod names;
mod svg;
mod text;

pub use entity::Inspection;
pub use layout::Layout;
