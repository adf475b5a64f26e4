//! The public methods that save and load a world. A load touches the world only after the new store is complete.

use super::{build::build, parsed::ParsedSave, read::read, registry::Registry, seed::Loaded, write::Save};
use crate::base::commit::Commit;
use crate::base::error::Result;
use crate::base::ids::ComponentId;
use crate::store::erased::Owner;
use crate::world::World;
use alloc::vec::Vec;
use serde::Deserializer;

/// # Saves
impl World {
    /// Prepares the world's entities, components, links and resources for saving. Pass the result to a serde format.
    ///
    /// The same world always gives the same bytes. Transient components are left out, and ids that were reserved before
    /// this call are saved as empty entities. Serializing fails if the world stores any other type that the registry
    /// neither names nor skips; see [`Save::check`]. It takes time linear in the size of the world.
    ///
    /// ```
    /// use serde::{Deserialize, Serialize};
    /// use transecs::{Registry, prelude::*};
    ///
    /// #[derive(Component, Serialize, Deserialize)]
    /// struct Health(u32);
    ///
    /// let registry = Registry::new().component::<Health>("health");
    /// let mut world = World::new();
    /// let hero = world.spawn(Health(10));
    /// let json = serde_json::to_string(&world.save(&registry))?;
    ///
    /// let mut later = World::new();
    /// later.load(&registry, &mut serde_json::Deserializer::from_str(&json))?;
    /// assert_eq!(later.get::<Health>(hero)?.0, 10);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn save<'a>(&'a self, registry: &'a Registry) -> Save<'a> {
        Save::new(&self.store, registry)
    }

    /// Replaces the world's contents with those of a save. [`save`](World::save) has an example.
    ///
    /// Afterwards, the same calls give the same ids and the same iteration order as on the world that was saved.
    ///
    /// - No hook runs, and every tracked component counts as added and changed.
    /// - Hooks, queries, subscriptions and transient resources stay.
    /// - Transient components and unread messages are discarded, and so are the observers of entities that are not in
    ///   the save.
    ///
    /// So logic that depends on `Added`, `Changed`, `Removed` or messages can play the next frame differently here than
    /// in the world that was saved. Worlds that must stay in step must all load the save, each into a new world with a
    /// new schedule.
    ///
    /// It does not check whether anything follows the save in the input. To check that before the world is replaced,
    /// load in two steps with [`Registry::seed`].
    ///
    /// It takes time linear in the size of the save. The old and the new contents are briefly in memory together.
    ///
    /// # Errors
    /// The world is unchanged after an error.
    /// - [`InvalidSave`](crate::ErrorKind::InvalidSave) if the input is not a save in the deserializer's format, is
    ///   damaged, or has a newer version.
    /// - [`Unregistered`](crate::ErrorKind::Unregistered) if the save has a name that the registry does not know.
    /// - [`InProgress`](crate::ErrorKind::InProgress) inside a hook or an observer.
    pub fn load<'de>(&mut self, registry: &Registry, deserializer: impl Deserializer<'de>) -> Result<()> {
        self.expect_replaceable("load")?;
        self.replace_contents(registry, read(registry, deserializer)?)
    }

    /// Like [`load`](World::load), for a save that has already been read. [`Registry::seed`] reads one, and has an
    /// example.
    ///
    /// # Errors
    /// The world is unchanged after an error.
    /// - [`InvalidSave`](crate::ErrorKind::InvalidSave) if the save's ids, columns or links are inconsistent.
    /// - [`Unregistered`](crate::ErrorKind::Unregistered) if the save has an unknown name that reading did not check,
    ///   such as that of a key without values.
    /// - [`InProgress`](crate::ErrorKind::InProgress) inside a hook or an observer.
    pub fn load_from(&mut self, loaded: Loaded) -> Result<()> {
        self.expect_replaceable("load_from")?;
        self.replace_contents(&loaded.registry, loaded.saved)
    }

    /// Builds a store from the save, moves the transient resources into it, and swaps it for the world's.
    fn replace_contents(&mut self, registry: &Registry, saved: ParsedSave) -> Result<()> {
        let mut new = build(registry, saved, self.store.emptied())?;
        let store = &mut self.store;
        let records = store.records().all.iter().enumerate();
        let transient = records.filter_map(|(index, record)| {
            Some((record.entity.filter(|&entity| record.is_transient_on(entity))?, ComponentId::new(index)))
        });
        let transient: Vec<_> = transient.collect();
        // The save may date from when these resources were not transient. The world's values win.
        for &(entity, component) in &transient {
            let bundle = new.single_bundle(component);
            new.remove(entity, bundle);
        }

        let commit = Commit::begin();
        new.staging(|new, staged| {
            for (entity, component) in transient {
                store.extract(staged, entity, |other, _| other == component);
                new.commit(staged, staged.len(), Owner::Living(entity));
            }
        });
        new.take_logs(store);
        let old = core::mem::replace(&mut self.store, new);
        self.contents_replaced(None, commit);
        drop(old);
        self.store.update_indexes();
        Ok(())
    }
}
