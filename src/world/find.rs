//! Finding entities by the value of an indexed component. The store keeps the indexes.

use super::World;
use crate::component::indexed::Indexed;
use crate::store::journal::members::Find;

/// # Finding entities by value
impl World {
    /// The entities whose `T` equals `value`, by ascending [index](crate::Entity::index).
    ///
    /// Disabled entities are included, and a resource is not. The result is always up to date, even inside hooks and
    /// after cloning, `restore` or `load`. It costs one hash lookup.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// #[derive(Component, Clone, PartialEq, Eq, Hash)]
    /// #[component(indexed)]
    /// struct Cell(i32, i32);
    ///
    /// let mut world = World::new();
    /// let [wolf, sheep] = [Cell(0, 0), Cell(0, 1)].map(|cell| world.spawn(cell));
    /// world.insert(wolf, Cell(0, 1))?;
    /// assert!(world.find(&Cell(0, 1)).eq([wolf, sheep]));
    /// assert_eq!(world.find(&Cell(0, 0)).len(), 0);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    #[inline(always)]
    pub fn find<T: Indexed>(&self, value: &T) -> Find<'_> {
        self.store.find(value)
    }
}
