//! The names under which types are saved.
//!
//! A name has one type, and a component or relation has one name. The order of the calls makes no difference.

use super::codec::{Codec, Kind, new_buffer};
use super::format::{Name, Section, damaged, has_form_of_id};
use crate::base::error::{Result, error};
use crate::base::hash::{Map, Set};
use crate::component::traits::{ChildOf, Component, Disabled, Relation};
use crate::component::{descriptor::Descriptor, options::KeyOptions};
use crate::store::record::Side;
use crate::store::relations::{Bare, side_type};
use alloc::boxed::Box;
use alloc::collections::{BTreeMap, BTreeSet};
use core::{any::TypeId, fmt};
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};

/// Starts the names of the built-in types, present and future.
const BUILT_IN: &str = "transecs:";

/// Says which types a save or a [`Scene`](crate::Scene) holds, and under which names. See
/// [`World::save`](crate::World::save). An editor can [`get`](Registry::get) and [`set`](Registry::set) values by those
/// names.
///
/// The names are all that a save knows of your types, so a type can be renamed or moved as long as its name here stays.
/// [`Disabled`] and [`ChildOf`] are known from the start. A registry belongs to no world.
///
/// ```
/// # use serde::{Deserialize, Serialize};
/// # use transecs::{Registry, prelude::*};
/// # #[derive(Component, Serialize, Deserialize)] struct Position(f32, f32);
/// # #[derive(Relation, Serialize, Deserialize)] struct Likes(f32);
/// # #[derive(Component)] struct Sprite;
/// let registry = Registry::new()
///     .component::<Position>("position")
///     .relation::<Likes>("likes")
///     .keyed::<f64>("mana")
///     .skip::<Sprite>()
///     .dropped("hunger");
/// ```
#[derive(Clone)]
pub struct Registry {
    /// Components and relations.
    pub(super) types: BTreeMap<Box<str>, Codec>,
    /// The inverse of `types`, by `Codec::stored`.
    names: Map<TypeId, Box<str>>,
    pub(super) keys: BTreeMap<Box<str>, Codec>,
    skipped: Set<TypeId>,
    dropped: BTreeSet<Box<str>>,
}

/// How to read a column of a save, and whether to keep what was read.
pub(super) struct Reading {
    pub(super) codec: Codec,
    pub(super) kept: bool,
}

impl Registry {
    /// A registry of the built-in types.
    pub fn new() -> Registry {
        let (types, names, keys, skipped, dropped) = Default::default();
        Registry { types, names, keys, skipped, dropped }
            .with_type("transecs:disabled", Codec::of_value::<Disabled>(Descriptor::of::<Disabled>()))
            .with_type("transecs:child_of", Codec::of_link::<ChildOf>())
    }

    /// Saves the component, or resource, `T` under a name. If `T` is transient, its values are left out all the same,
    /// and the name only lets a load pass over those of an old save.
    ///
    /// # Panics
    /// If `T` has another name, or another component or relation has this one. Also if the name starts with
    /// `transecs:`, or has the form of an entity, such as `12v3`.
    #[must_use]
    #[track_caller]
    pub fn component<T: Component + Serialize + DeserializeOwned>(self, name: &str) -> Registry {
        self.with_type(free_to_use(name), Codec::of_value::<T>(Descriptor::of::<T>()))
    }

    /// Saves the links of `R` under a name.
    ///
    /// # Panics
    /// As [`component`](Registry::component) does.
    #[must_use]
    #[track_caller]
    pub fn relation<R: Relation + Serialize + DeserializeOwned>(self, name: &str) -> Registry {
        self.with_type(free_to_use(name), Codec::of_link::<R>())
    }

    /// Saves the run-time component that [`World::define`](crate::World::define) makes with this name and type.
    ///
    /// # Panics
    /// If the name is keyed with another type, or with options. It may be that of a component or a relation.
    #[must_use]
    #[track_caller]
    pub fn keyed<V: Clone + Send + Sync + Serialize + DeserializeOwned + 'static>(self, name: &str) -> Registry {
        self.keyed_with::<V>(name, KeyOptions::new())
    }

    /// [`keyed`](Registry::keyed), with the options that the key gets when a load, a scene or [`set`](Registry::set)
    /// defines it. A save does not hold those, so give the ones of [`World::define_with`](crate::World::define_with).
    ///
    /// # Panics
    /// If the name is keyed with another type, or with other options.
    #[must_use]
    #[track_caller]
    pub fn keyed_with<V>(mut self, name: &str, options: KeyOptions) -> Registry
    where
        V: Clone + Send + Sync + Serialize + DeserializeOwned + 'static,
    {
        claim(&mut self.keys, name, Codec::of_value::<V>(Descriptor::of_key::<V>(options)));
        let [known, wanted] = [self.keys[name].values.options(), options].map(KeyOptions::words);
        assert!(known == wanted, "the key `{name}` is registered with {known}, so it cannot have {wanted} too");
        self
    }

    /// Leaves a type out of saves: the component or relation `T`, and the run-time components with values of `T`
    /// that are not [`keyed`](Registry::keyed).
    ///
    /// If a component or relation has a name too, a load reads its values and throws them away. That is the way to drop
    /// a type in a format that does not describe itself, such as postcard.
    #[must_use]
    pub fn skip<T: 'static>(mut self) -> Registry {
        self.skipped.extend([TypeId::of::<T>(), side_type::<T>(Side::Out)]);
        self
    }

    /// Says that the game no longer has the component, relation or key that old saves hold under this name, so that a
    /// load passes over it. Only a format that describes itself, such as JSON, can pass over a value of unknown type.
    #[must_use]
    pub fn dropped(mut self, name: &str) -> Registry {
        self.dropped.insert(name.into());
        self
    }

    #[track_caller]
    fn with_type(mut self, name: &str, codec: Codec) -> Registry {
        let known = self.names.entry(codec.stored).or_insert_with(|| name.into());
        assert!(**known == *name, "`{}` is registered as `{known}`, so it cannot be `{name}` too", codec.values.name);
        claim(&mut self.types, name, codec);
        self
    }

    pub(super) fn skips(&self, stored: TypeId) -> bool {
        self.skipped.contains(&stored)
    }

    pub(super) fn name_of_type(&self, stored: TypeId) -> Option<&str> {
        self.names.get(&stored).map(|name| &**name)
    }

    /// How to read the component or relation with this name.
    pub(super) fn type_named(&self, name: &str) -> Result<Reading> {
        let known = self.types.get(name).map(|&codec| Reading { codec, kept: !self.skips(codec.stored) });
        known.map_or_else(|| self.unknown(name, "`component` or `relation`"), Ok)
    }

    pub(super) fn key_named(&self, name: &str) -> Result<Reading> {
        self.keys.get(name).map_or_else(|| self.unknown(name, "`keyed`"), |&codec| Ok(Reading { codec, kept: true }))
    }

    fn unknown(&self, name: &str, calls: &str) -> Result<Reading> {
        if self.dropped.contains(name) {
            return Ok(Reading::ignoring());
        }
        let is_like_id = name.contains(char::is_numeric) && name.matches(char::is_alphabetic).count() <= 1;
        let hint = if is_like_id { "if it is a mistyped entity, give it the form `12v3`; otherwise " } else { "" };
        Err(error!(
            Unregistered,
            "the save has the unknown name `{name}`; {hint}add it to the registry with {calls}, \
             or call `dropped` with it"
        ))
    }

    pub(super) fn column_named(&self, section: Section, name: &Name) -> Result<Reading> {
        let named = match (section, name) {
            (Section::Keys, Name::Type(name)) => return self.key_named(name),
            (Section::Bytes, _) => return Ok(Reading { codec: Codec::of_bytes(), kept: true }),
            (_, Name::Type(name)) if !self.types.contains_key(name) => return self.type_named(name),
            (_, Name::Type(name)) => self.type_named(name)?,
            (_, Name::Entity(_)) => Reading { codec: tag_codec(), kept: true },
        };
        match (section, named.codec.kind) {
            (Section::Components, Kind::Link { .. }) => {
                Err(damaged!("it has `{name}` as a component, but the registry has it as a relation"))
            }
            (Section::Components, _) if named.codec.values.transient => Ok(Reading { kept: false, ..named }),
            (Section::Targets | Section::Sources, Kind::Value { .. }) => Ok(Reading { codec: bare_codec(), ..named }),
            _ => Ok(named),
        }
    }
}

impl Reading {
    /// Passes over values of any type, if the format can.
    pub(super) fn ignoring() -> Reading {
        Reading { codec: Codec { buffer: new_buffer::<IgnoredAny>, ..tag_codec() }, kept: false }
    }
}

/// For an entity that serves as a tag.
pub(super) fn tag_codec() -> Codec {
    Codec::of_value::<()>(Descriptor::of_tag())
}

/// For an entity that serves as a relation.
pub(super) fn bare_codec() -> Codec {
    Codec::of_link::<Bare>()
}

#[track_caller]
fn free_to_use(name: &str) -> &str {
    assert!(!name.starts_with(BUILT_IN), "the name `{name}` starts with `{BUILT_IN}`, which is for built-in types");
    assert!(!has_form_of_id(name), "the name `{name}` has the form of an entity; choose another");
    name
}

#[track_caller]
fn claim(names: &mut BTreeMap<Box<str>, Codec>, name: &str, codec: Codec) {
    let known = names.entry(name.into()).or_insert(codec);
    assert!(
        known.stored == codec.stored,
        "the name `{name}` is taken by `{}`, so `{}` needs another",
        known.values.name,
        codec.values.name
    );
}

impl Default for Registry {
    fn default() -> Registry {
        Registry::new()
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut registry = f.debug_struct("Registry");
        registry.field("types", &self.types.keys()).field("keys", &self.keys.keys()).finish_non_exhaustive()
    }
}
