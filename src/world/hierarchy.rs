//! Changes to an entity and all that is below it.

use super::World;
use crate::base::{error::Result, handle::Entity};
use crate::component::bundle::Bundle;
use crate::component::traits::{ChildOf, Disabled};
use crate::links::walk::{Ancestors, Descendants};
use crate::store::relations::iter::Linked;
use alloc::vec::Vec;
use core::any::type_name;

impl World {
    /// [`spawn_linked`](World::spawn_linked) with [`ChildOf`]: the entity becomes the parent's last child.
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
    /// If the parent is dead, or is being despawned. Nothing is spawned then.
    ///
    /// # Panics
    /// As [`spawn`](World::spawn) does.
    #[inline]
    pub fn spawn_child(&mut self, parent: Entity, bundle: impl Bundle) -> Result<Entity> {
        self.spawn_linked(bundle, ChildOf, parent)
    }

    /// An entity's target in [`ChildOf`].
    #[inline]
    pub fn parent(&self, entity: Entity) -> Option<Entity> {
        self.target::<ChildOf>(entity)
    }

    /// An entity's sources in [`ChildOf`], in order.
    #[inline]
    pub fn children(&self, entity: Entity) -> Linked<'_> {
        self.sources::<ChildOf>(entity)
    }

    /// An entity's parent, then that one's, up to the root.
    pub fn ancestors(&self, entity: Entity) -> Ancestors<'_> {
        Ancestors::new(&self.store, entity)
    }

    /// Everything below an entity, depth first, each before its children. It allocates nothing.
    pub fn descendants(&self, entity: Entity) -> Descendants<'_> {
        Descendants::new(&self.store, entity)
    }

    /// Gives [`Disabled`] to an entity and to those of its [descendants](World::descendants) that lack it, from the top
    /// down. A child that is added later is not disabled.
    ///
    /// It acts on the tree as it is when the call begins. An entity that a hook despawns meanwhile is passed over.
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
    /// If the root is dead, or is being despawned. Nothing is changed then.
    pub fn disable_tree(&mut self, root: Entity) -> Result<()> {
        let tree = self.list_tree(root)?;
        self.expect_staying(root, type_name::<Disabled>())?;
        for entity in tree {
            if !self.has::<Disabled>(entity) {
                _ = self.insert(entity, Disabled);
            }
        }
        Ok(())
    }

    /// Takes [`Disabled`] off an entity and all its descendants, from the top down, however they came by it. See
    /// [`disable_tree`](World::disable_tree).
    ///
    /// # Errors
    /// If the root is dead.
    pub fn enable_tree(&mut self, root: Entity) -> Result<()> {
        self.list_tree(root)?.into_iter().for_each(|entity| _ = self.remove::<Disabled>(entity));
        Ok(())
    }

    fn list_tree(&mut self, root: Entity) -> Result<Vec<Entity>> {
        self.begin_change(root, type_name::<Disabled>())?;
        Ok([root].into_iter().chain(self.descendants(root)).collect())
    }
}
