//! `Registry`: the names under which types are saved.
//!
//! Components and relations share one set of names, in which each name has one type and each type one name. Keys have a
//! set of their own. The order in which names are added makes no difference.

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

/// The prefix that is reserved for the names of built-in types.
const BUILT_IN: &str = "transecs:";

/// The types that a [save](crate::World::save) or a [`Scene`](crate::Scene) can hold, each under a name. An editor can
/// also [`get`](Registry::get) and [`set`](Registry::set) values by those names.
///
/// A save knows your types only by these names, so you can rename or move a type as long as its name here stays the
/// same. [`Disabled`] and [`ChildOf`] are always registered. One registry can serve any number of worlds.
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
///
/// let mut world = World::new();
/// world.spawn((Position(0.0, 0.0), Sprite));
/// assert!(world.save(&registry).check().is_ok());
/// assert!(world.save(&Registry::new()).check().is_err());
/// ```
#[derive(Clone)]
pub struct Registry {
    /// Components and relations.
    pub(super) types: BTreeMap<Box<str>, Codec>,
    /// The inverse of `types`: the name for each `Codec::type_id`.
    names: Map<TypeId, Box<str>>,
    pub(super) keys: BTreeMap<Box<str>, Codec>,
    skipped: Set<TypeId>,
    dropped: BTreeSet<Box<str>>,
}

/// How to read the values under a name, and whether to keep them or throw them away.
pub(super) struct ReadRule {
    pub(super) codec: Codec,
    pub(super) kept: bool,
}

/// # Registering types
impl Registry {
    /// Makes a registry that has only the built-in types.
    pub fn new() -> Registry {
        let (types, names, keys, skipped, dropped) = Default::default();
        Registry { types, names, keys, skipped, dropped }
            .with_type("transecs:disabled", Codec::of_value::<Disabled>(Descriptor::of::<Disabled>()))
            .with_type("transecs:child_of", Codec::of_link::<ChildOf>())
    }

    /// Registers the component or resource `T` under a name.
    ///
    /// If `T` is transient, saves still leave its values out. The name then only lets a load discard the values in an
    /// old save.
    ///
    /// # Panics
    /// If `T` already has another name, or another component or relation has this name. Also if the name starts with
    /// `transecs:`, or looks like an entity, such as `12v3`.
    #[must_use]
    #[track_caller]
    pub fn component<T: Component + Serialize + DeserializeOwned>(self, name: &str) -> Registry {
        self.with_type(checked_name(name), Codec::of_value::<T>(Descriptor::of::<T>()))
    }

    /// Registers the relation `R` under a name, so that its links are saved.
    ///
    /// # Panics
    /// In the same cases as [`component`](Registry::component).
    #[must_use]
    #[track_caller]
    pub fn relation<R: Relation + Serialize + DeserializeOwned>(self, name: &str) -> Registry {
        self.with_type(checked_name(name), Codec::of_link::<R>())
    }

    /// Registers the run-time component that [`World::define`](crate::World::define) makes with this name and type. A
    /// key may have the same name as a component or a relation.
    ///
    /// # Panics
    /// If a key with this name is already registered with another type, or with options.
    #[must_use]
    #[track_caller]
    pub fn keyed<V: Clone + Send + Sync + Serialize + DeserializeOwned + 'static>(self, name: &str) -> Registry {
        self.keyed_with::<V>(name, KeyOptions::new())
    }

    /// Like [`keyed`](Registry::keyed), for a key that has options.
    ///
    /// A save does not record a key's options. These are the ones that the key gets when a load, a scene or
    /// [`set`](Registry::set) defines it, so pass the same as to [`World::define_with`](crate::World::define_with).
    ///
    /// # Panics
    /// If a key with this name is already registered with another type, or with other options.
    #[must_use]
    #[track_caller]
    pub fn keyed_with<V>(self, name: &str, options: KeyOptions) -> Registry
    where
        V: Clone + Send + Sync + Serialize + DeserializeOwned + 'static,
    {
        self.with_key(name, Codec::of_value::<V>(Descriptor::of_key::<V>(options)))
    }

    /// Leaves a type out of saves. This covers the component or relation `T`, and any run-time component with values of
    /// `T` that is not [`keyed`](Registry::keyed).
    ///
    /// If the component or relation is also registered under a name, a load reads its values and throws them away. Use
    /// that to remove a type from a format that is not self-describing, such as postcard.
    #[must_use]
    pub fn skip<T: 'static>(mut self) -> Registry {
        self.skipped.extend([TypeId::of::<T>(), side_type::<T>(Side::Out)]);
        self
    }

    /// Makes loads ignore what old saves hold under this name, for a component, relation or key that the game no longer
    /// has.
    ///
    /// This works only in a self-describing format, such as JSON, since the values' type is unknown. In other formats,
    /// use [`skip`](Registry::skip).
    #[must_use]
    pub fn dropped(mut self, name: &str) -> Registry {
        self.dropped.insert(name.into());
        self
    }

    #[track_caller]
    fn with_type(mut self, name: &str, codec: Codec) -> Registry {
        let known = self.names.entry(codec.type_id).or_insert_with(|| name.into());
        assert!(
            **known == *name,
            "`{}` is registered as `{known}`, so it cannot be `{name}` too",
            codec.descriptor.name
        );
        claim(&mut self.types, name, codec);
        self
    }

    #[track_caller]
    fn with_key(mut self, name: &str, codec: Codec) -> Registry {
        claim(&mut self.keys, name, codec);
        let [known, wanted] = [self.keys[name], codec].map(|codec| codec.descriptor.options().description());
        assert!(known == wanted, "the key `{name}` is registered with {known}, so it cannot have {wanted} too");
        self
    }

    pub(super) fn skips(&self, type_id: TypeId) -> bool {
        self.skipped.contains(&type_id)
    }

    pub(super) fn name_of_type(&self, type_id: TypeId) -> Option<&str> {
        self.names.get(&type_id).map(|name| &**name)
    }

    /// How to read the component or relation with this name.
    pub(super) fn type_named(&self, name: &str) -> Result<ReadRule> {
        let known = self.types.get(name).map(|&codec| ReadRule { codec, kept: !self.skips(codec.type_id) });
        known.map_or_else(|| self.unknown(name, "`component` or `relation`"), Ok)
    }

    pub(super) fn key_named(&self, name: &str) -> Result<ReadRule> {
        self.keys.get(name).map_or_else(|| self.unknown(name, "`keyed`"), |&codec| Ok(ReadRule { codec, kept: true }))
    }

    /// The rule for a name that is not registered: ignore it if it is `dropped`, and otherwise fail. `calls` lists the
    /// methods that would register it.
    fn unknown(&self, name: &str, calls: &str) -> Result<ReadRule> {
        if self.dropped.contains(name) {
            return Ok(ReadRule::ignoring());
        }
        let is_like_id = name.contains(char::is_numeric) && name.matches(char::is_alphabetic).count() <= 1;
        let hint = if is_like_id { "if it is a mistyped entity, give it the form `12v3`; otherwise " } else { "" };
        Err(error!(
            Unregistered,
            "the save has the unknown name `{name}`; {hint}add it to the registry with {calls}, \
             or call `dropped` with it"
        ))
    }

    /// How to read a column of a save's table.
    pub(super) fn column_named(&self, section: Section, name: &Name) -> Result<ReadRule> {
        let named = match (section, name) {
            (Section::Keys, Name::Type(name)) => return self.key_named(name),
            (Section::Bytes, _) => return Ok(ReadRule { codec: Codec::of_bytes(), kept: true }),
            (_, Name::Type(name)) if !self.types.contains_key(name) => return self.type_named(name),
            (_, Name::Type(name)) => self.type_named(name)?,
            (_, Name::Entity(_)) => ReadRule { codec: tag_codec(), kept: true },
        };
        match (section, named.codec.kind) {
            (Section::Components, Kind::Link { .. }) => {
                Err(damaged!("it has `{name}` as a component, but the registry has it as a relation"))
            }
            (Section::Components, _) if named.codec.descriptor.transient => Ok(ReadRule { kept: false, ..named }),
            (Section::Targets | Section::Sources, Kind::Value { .. }) => Ok(ReadRule { codec: bare_codec(), ..named }),
            _ => Ok(named),
        }
    }
}

impl ReadRule {
    /// Skips values of any type, which only a self-describing format can do.
    pub(super) fn ignoring() -> ReadRule {
        ReadRule { codec: Codec { new_buffer: new_buffer::<IgnoredAny>, ..tag_codec() }, kept: false }
    }
}

/// The codec of an entity that serves as a tag.
pub(super) fn tag_codec() -> Codec {
    Codec::of_value::<()>(Descriptor::of_tag())
}

/// The codec of an entity that serves as a relation.
pub(super) fn bare_codec() -> Codec {
    Codec::of_link::<Bare>()
}

/// Returns the name, or panics if users may not register it.
#[track_caller]
fn checked_name(name: &str) -> &str {
    assert!(!name.starts_with(BUILT_IN), "the name `{name}` starts with `{BUILT_IN}`, which is for built-in types");
    assert!(!has_form_of_id(name), "the name `{name}` has the form of an entity; choose another");
    name
}

/// Adds a name, or panics if another type has it.
#[track_caller]
fn claim(names: &mut BTreeMap<Box<str>, Codec>, name: &str, codec: Codec) {
    let known = names.entry(name.into()).or_insert(codec);
    assert!(
        known.type_id == codec.type_id,
        "the name `{name}` is taken by `{}`, so `{}` needs another",
        known.descriptor.name,
        codec.descriptor.name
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
