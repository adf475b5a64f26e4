//! Saves a world in a serde format, and loads it again. `docs/saves.md` defines the format.
//!
//! A save names types only by their names in a `Registry`, and holds nothing that depends on the order in which a world
//! met them. A load has three steps: `read` parses the input into buffers, `build` checks those while it makes new
//! contents beside the old, and only then are the two swapped.

mod buffered;
mod build;
mod bytes;
mod codec;
mod fate;
mod format;
mod ids;
mod named;
mod nearest;
mod plan;
mod read;
mod registry;
mod relay;
mod relink;
mod ron;
mod saved;
mod scene;
mod seed;
mod sum;
mod write;

pub use scene::{Labelled, Labels, Scene, SceneView};
pub use seed::{Loaded, SaveSeed};
pub use {named::NamedValue, registry::Registry, sum::Difference, write::Save};

use crate::base::commit::Commit;
use crate::base::error::Result;
use crate::base::ids::ComponentId;
use crate::store::erased::Owner;
use crate::world::World;
use alloc::vec::Vec;
use serde::Deserializer;

impl World {
    /// The world's entities, components, links and resources, to hand to a serde format.
    ///
    /// The same world always gives the same bytes. Ids that were reserved before this call are saved as empty entities.
    /// Transient components are left out. Serializing fails if the world stores another type that the registry neither
    /// names nor skips; see [`Save::check`].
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

    /// Replaces the world's contents with a save's, or changes nothing.
    ///
    /// Afterwards the same calls give the same ids and the same order as on the world that was saved. No hook fires,
    /// and every tracked component counts as added and changed. Hooks, queries, subscriptions and transient resources
    /// stay. Transient components and unread messages go, as do the observers of entities that are not in the save.
    ///
    /// It is an error if the input is not a save in the deserializer's format, if the save is damaged or of a newer
    /// version, if it has a name that the registry does not know, or if a hook is running. Whether anything follows the
    /// save in the input is for the caller to ask the deserializer, by which time the world has been replaced. To ask
    /// first, load in two steps with [`Registry::seed`].
    pub fn load<'de>(&mut self, registry: &Registry, deserializer: impl Deserializer<'de>) -> Result<()> {
        self.expect_replaceable("load")?;
        self.commit(registry, read::read(registry, deserializer)?)
    }

    /// The second step of a [`load`](World::load), after [`Registry::seed`] has read the save.
    ///
    /// # Errors
    /// If the save's ids or links contradict each other, or if a hook is running. The world is unchanged.
    pub fn load_from(&mut self, loaded: Loaded) -> Result<()> {
        self.expect_replaceable("load_from")?;
        self.commit(&loaded.registry, loaded.saved)
    }

    fn commit(&mut self, registry: &Registry, saved: saved::Saved) -> Result<()> {
        let mut new = build::build(registry, saved, self.store.emptied())?;
        let store = &mut self.store;
        let records = store.records().all.iter().enumerate();
        let transient = records.filter_map(|(index, record)| {
            Some((record.entity.filter(|&entity| record.is_transient_on(entity))?, ComponentId::new(index)))
        });
        let transient: Vec<_> = transient.collect();
        // The save may be from when these were ordinary resources.
        for &(entity, component) in &transient {
            let bundle = new.solo(component);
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
        self.store.settle();
        Ok(())
    }
}
