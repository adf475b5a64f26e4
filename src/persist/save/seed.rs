//! A load in two steps: reading, which needs no world, and replacing a world's contents.

use super::{read::read, registry::Registry, saved::Saved};
use serde::de::{self, DeserializeSeed, Deserializer};

/// Reads a save, as a `DeserializeSeed`. See [`Registry::seed`].
#[derive(Clone, Copy, Debug)]
pub struct SaveSeed<'r>(&'r Registry);

/// A save that has been read, for [`World::load_from`](crate::World::load_from). It can be sent to another thread.
#[must_use = "nothing is loaded until this is given to `World::load_from`"]
pub struct Loaded {
    pub(super) registry: Registry,
    pub(super) saved: Saved,
}

impl Registry {
    /// Reads a save without applying it: to look at the rest of the input first, to read on another thread, or because
    /// the save is one field of a larger file.
    ///
    /// ```
    /// use serde::de::DeserializeSeed;
    /// use transecs::{Registry, prelude::*};
    ///
    /// let (registry, mut world) = (Registry::new(), World::new());
    /// let json = serde_json::to_string(&world.save(&registry))?;
    ///
    /// let mut input = serde_json::Deserializer::from_str(&json);
    /// let loaded = registry.seed().deserialize(&mut input)?;
    /// input.end()?;
    /// world.load_from(loaded)?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// Its errors are the format's, with the messages of [`World::load`](crate::World::load). postcard discards those.
    pub fn seed(&self) -> SaveSeed<'_> {
        SaveSeed(self)
    }
}

impl<'de> DeserializeSeed<'de> for SaveSeed<'_> {
    type Value = Loaded;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Loaded, D::Error> {
        let saved = read(self.0, deserializer).map_err(de::Error::custom)?;
        Ok(Loaded { registry: self.0.clone(), saved })
    }
}

crate::base::opaque_debug!([] Loaded);
