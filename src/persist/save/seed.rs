//! Loading in two steps: reading the save, which needs no world, and then replacing a world's contents.

use super::{parsed::ParsedSave, read::read, registry::Registry};
use serde::de::{self, DeserializeSeed, Deserializer};

/// A `DeserializeSeed` that reads a save. See [`Registry::seed`].
#[derive(Clone, Copy, Debug)]
pub struct SaveSeed<'r>(&'r Registry);

/// A save that has been read, ready for [`World::load_from`](crate::World::load_from). It can be sent to another
/// thread.
#[must_use = "nothing is loaded until this is given to `World::load_from`"]
pub struct Loaded {
    pub(super) registry: Registry,
    pub(super) saved: ParsedSave,
}

/// # Loading in two steps
impl Registry {
    /// Makes a `DeserializeSeed` that reads a save without applying it to a world.
    ///
    /// Use it to check the rest of the input first, to read on another thread, or when the save is one field of a
    /// larger file. [`World::load_from`](crate::World::load_from) then applies the save.
    ///
    /// ```
    /// use serde::de::DeserializeSeed;
    /// use transecs::{Registry, prelude::*};
    ///
    /// let (registry, mut world) = (Registry::new(), World::new());
    /// let hero = world.spawn(());
    /// let json = serde_json::to_string(&world.save(&registry))?;
    /// world.despawn(hero)?;
    ///
    /// let mut input = serde_json::Deserializer::from_str(&json);
    /// let loaded = registry.seed().deserialize(&mut input)?;
    /// input.end()?;
    /// world.load_from(loaded)?;
    /// assert!(world.contains(hero));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// The seed fails with the format's own error type, which carries the message that
    /// [`World::load`](crate::World::load) would give. postcard discards that message.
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
