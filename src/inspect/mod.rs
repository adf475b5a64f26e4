//! Debugging views of a world: `Layout` for all its tables and columns, and `Inspection` for one entity.
//!
//! The output never depends on the order in which types were registered. Components are sorted by name. An entity that
//! stands for a type is shown by the type's name, and the tables of such entities are left out.

mod entity;
mod grid;
mod layout;
mod names;
mod svg;
mod text;

pub use entity::Inspection;
pub use layout::Layout;

use crate::base::{error::Result, handle::Entity};
use crate::world::World;
use alloc::{collections::BinaryHeap, vec::Vec};

/// # Inspecting
impl World {
    /// Lists the names of an entity's components, tags and keys, and its links in both directions.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// let mut world = World::new();
    /// let ship = world.spawn(());
    /// let turret = world.spawn_child(ship, ())?;
    /// let ammo = world.define::<u32>("ammo");
    /// world.set_key(turret, ammo, 40)?;
    ///
    /// let inspection = world.inspect(turret)?;
    /// println!("{inspection}");
    /// assert!(inspection.components().eq(["ammo"]));
    /// assert!(inspection.targets().map(|(_relation, target)| target).eq([ship]));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`DeadEntity`](crate::ErrorKind::DeadEntity) if the entity is not alive.
    pub fn inspect(&self, entity: Entity) -> Result<Inspection> {
        self.expect_alive(entity)?;
        Ok(Inspection::new(&self.store, entity))
    }

    /// Shows how the world is stored: which components have a column in which tables, and how many values and bytes
    /// each column has. Empty tables are shown, and resources are not.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// #[derive(Component)]
    /// struct Position(f32, f32);
    ///
    /// let mut world = World::new();
    /// world.spawn(Position(0.0, 0.0));
    /// let layout = world.layout();
    /// println!("{layout}");
    /// assert!(layout.to_svg().contains(">Position<"));
    /// ```
    ///
    /// A column's bytes are its capacity times the size of one cell, including ticks and the presence bit, plus any
    /// values that it keeps in a pool. [`stats`](World::stats) also counts the rest of the world's memory.
    ///
    /// It visits each column and each word of presence bits once, and sorts the components by name.
    pub fn layout(&self) -> Layout {
        Layout::new(&self.store)
    }
}

/// Sorts with a heap, which generates far less code for each `T` than the sorts of a slice. Nothing here is hot.
fn sorted<T: Ord>(items: Vec<T>) -> Vec<T> {
    BinaryHeap::from(items).into_sorted_vec()
}
