//! Moving all of another world's entities into this one. Every check is made before any entity moves.

use super::World;
use crate::base::error::{Result, error};
use crate::entity::map::EntityMap;
use alloc::vec::Vec;

/// # Appending another world
impl World {
    /// Moves every entity of `other` into this world, with its components, tags, keys and links. Returns a map from the
    /// old ids to the new ones. This lets a thread build a level in a world of its own.
    ///
    /// Links keep their order. Links and [marked handles](crate::MapEntities) lead to the new entities, and a marked
    /// handle to anything else becomes one that is never alive. Keys are matched by name and type. Once everything is
    /// in place, this world's hooks run as for [`instantiate`](World::instantiate), and tracked values count as added.
    ///
    /// `other` is left empty, and its handles are dead. It keeps its resources and the hooks of its types, and runs no
    /// hook.
    ///
    /// Nothing is cloned. A large column is handed over whole if its table is empty here. Any other is moved with one
    /// memory copy.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component)] struct Tree;
    /// let loader = std::thread::spawn(|| {
    ///     let mut chunk = World::new();
    ///     let forest = chunk.spawn(());
    ///     chunk.spawn_child(forest, Tree)?;
    ///     Ok::<_, transecs::Error>((chunk, forest))
    /// });
    ///
    /// let mut world = World::new();
    /// let (mut chunk, forest) = loader.join().unwrap()?;
    /// let forest = world.append(&mut chunk)?.get(forest).unwrap();
    /// assert_eq!(world.children(forest).len(), 1);
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// Neither world is changed after any of these:
    /// - [`InvalidId`](crate::ErrorKind::InvalidId) if a key that both worlds have differs in its options or its
    ///   layout.
    /// - [`InProgress`](crate::ErrorKind::InProgress) inside a hook or an observer of `other`, or if a key that both
    ///   worlds have has hooks here and is being despawned.
    ///
    /// # Panics
    /// If a `map_entities` panics. All the entities have been moved by then, but not all handles have been mapped, and
    /// no hook runs. A set or a map that it was rebuilding has lost its other entries.
    pub fn append(&mut self, other: &mut World) -> Result<EntityMap> {
        other.prepare_change();
        if other.in_progress.depth > 0 {
            return Err(error!(
                InProgress,
                "a world cannot be appended inside one of its own hooks or observers; call `append` afterwards"
            ));
        }
        self.check_keys_of(other).map_err(|why| why.within(format_args!("a world cannot be appended")))?;
        self.prepare_change();
        let hooks = other.hooks.take_where(&mut other.store, |_| true);
        let observed = Vec::from_iter(other.observers.entities().filter(|entity| !entity.is_type()));
        let observers = Vec::from_iter(observed.into_iter().map(|entity| other.observers.remove_entity(entity)));
        let map = self.store.append(&mut other.store);
        self.run_new_entity_hooks(map.iter().map(|(_, new)| new));
        drop((hooks, observers));
        Ok(map)
    }

    /// Fails unless, for each key that both worlds have, this world's key can take the other's columns.
    fn check_keys_of(&mut self, other: &World) -> Result<()> {
        self.in_progress.drop_abandoned();
        for record in &other.store.records().all {
            let Some(name) = record.role.name() else { continue };
            self.store.expect_alike(name, &record.descriptor)?;
            self.expect_key_not_despawning(name, record.descriptor.value_type)?;
        }
        Ok(())
    }
}
