//! Shorthands for the `ChildOf` hierarchy, and changes to an entity and all its descendants.
//!
//! Such a change lists the tree before it starts, so hooks cannot alter which entities it visits.

use super::World;
use crate::base::{error::Result, handle::Entity};
use crate::component::bundle::Bundle;
use crate::component::traits::{ChildOf, Disabled};
use crate::links::walk::{Ancestors, Descendants};
use crate::store::relations::iter::Linked;
use alloc::vec::Vec;
use core::any::type_name;

/// # Hierarchies
///
/// These work on the built-in relation [`ChildOf`], in which a child is the source and its parent the target.
/// Despawning a parent despawns its children. To give an entity a new parent, call `world.relate(child, ChildOf,
/// parent)`.
impl World {
    /// Spawns an entity as the last child of `parent`. It is [`spawn_linked`](World::spawn_linked) with [`ChildOf`].
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component)] struct Turret;
    /// let mut world = World::new();
    /// let ship = world.spawn(());
    /// let turret = world.spawn_child(ship, Turret)?;
    /// assert_eq!(world.parent(turret), Some(ship));
    ///
    /// world.despawn(ship)?;
    /// assert!(world.spawn_child(ship, Turret).is_err() && world.is_empty());
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`DeadEntity`](crate::ErrorKind::DeadEntity) if the parent is dead, and
    /// [`InProgress`](crate::ErrorKind::InProgress) if it is being despawned. Nothing is spawned then.
    ///
    /// # Panics
    /// As [`spawn`](World::spawn) does.
    #[inline]
    pub fn spawn_child(&mut self, parent: Entity, bundle: impl Bundle) -> Result<Entity> {
        self.spawn_linked(bundle, ChildOf, parent)
    }

    /// The entity's parent. `None` if it has none, or is dead.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # let mut world = World::new();
    /// let ship = world.spawn(());
    /// let turret = world.spawn_child(ship, ())?;
    /// assert_eq!((world.parent(turret), world.parent(ship)), (Some(ship), None));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    #[inline]
    pub fn parent(&self, entity: Entity) -> Option<Entity> {
        self.target::<ChildOf>(entity)
    }

    /// The entity's children, in the order in which they were added, unless they have been
    /// [reordered](World::reorder_source).
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # let mut world = World::new();
    /// let ship = world.spawn(());
    /// let (bow, stern) = (world.spawn_child(ship, ())?, world.spawn_child(ship, ())?);
    /// assert!(world.children(ship).eq([bow, stern]));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    #[inline]
    pub fn children(&self, entity: Entity) -> Linked<'_> {
        self.sources::<ChildOf>(entity)
    }

    /// The entity's parent, then its grandparent, and so on up to the root.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # let mut world = World::new();
    /// let ship = world.spawn(());
    /// let turret = world.spawn_child(ship, ())?;
    /// let barrel = world.spawn_child(turret, ())?;
    /// assert!(world.ancestors(barrel).eq([turret, ship]));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    pub fn ancestors(&self, entity: Entity) -> Ancestors<'_> {
        Ancestors::new(&self.store, entity)
    }

    /// Every entity below this one, depth first, with each parent before its children. It allocates nothing.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # let mut world = World::new();
    /// let ship = world.spawn(());
    /// let (turret, engine) = (world.spawn_child(ship, ())?, world.spawn_child(ship, ())?);
    /// let barrel = world.spawn_child(turret, ())?;
    /// assert!(world.descendants(ship).eq([turret, barrel, engine]));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    pub fn descendants(&self, entity: Entity) -> Descendants<'_> {
        Descendants::new(&self.store, entity)
    }

    /// Hides an entity and its [descendants](World::descendants) from queries, by inserting [`Disabled`] on those that
    /// lack it, from the top down.
    ///
    /// It acts on the tree as it is when the call begins, so a child that is added later is not disabled. An entity
    /// that a hook despawns meanwhile is skipped.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// let mut world = World::new();
    /// let menu = world.spawn(());
    /// world.spawn_child(menu, ())?;
    ///
    /// world.disable_tree(menu)?;
    /// assert_eq!(world.iter::<Entity>().count(), 0);
    /// world.enable_tree(menu)?;
    /// assert_eq!(world.iter::<Entity>().count(), 2);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`DeadEntity`](crate::ErrorKind::DeadEntity) if the root is dead, and
    /// [`InProgress`](crate::ErrorKind::InProgress) if it is being despawned. Nothing is changed then.
    pub fn disable_tree(&mut self, root: Entity) -> Result<()> {
        let tree = self.list_tree(root)?;
        self.expect_not_despawning(root, type_name::<Disabled>())?;
        for entity in tree {
            if !self.has::<Disabled>(entity) {
                _ = self.insert(entity, Disabled);
            }
        }
        Ok(())
    }

    /// Removes [`Disabled`] from an entity and all its descendants, from the top down. That includes any that were
    /// disabled individually. [`disable_tree`](World::disable_tree) has an example.
    ///
    /// # Errors
    /// [`DeadEntity`](crate::ErrorKind::DeadEntity) if the root is dead.
    pub fn enable_tree(&mut self, root: Entity) -> Result<()> {
        self.list_tree(root)?.into_iter().for_each(|entity| _ = self.remove::<Disabled>(entity));
        Ok(())
    }

    fn list_tree(&mut self, root: Entity) -> Result<Vec<Entity>> {
        self.begin_change(root, type_name::<Disabled>())?;
        Ok([root].into_iter().chain(self.descendants(root)).collect())
    }
}
