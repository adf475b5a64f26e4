//! What writing and reading agree on: the fields of a save, and how entities and types are spelled in it.
//!
//! Nothing here may change for a released version. A later one that changes the shape of a field gives it a new name, so
//! that an earlier one can pass over it and find the version wherever that stands.

use super::buffered;
use crate::base::handle::Entity;
use crate::component::traits::{ChildOf, Disabled};
use crate::store::relations::Bare;
use alloc::{boxed::Box, format, vec::Vec};
use core::{any::type_name, fmt};
use serde::de::{self, Deserialize, Deserializer, SeqAccess, Unexpected, Visitor};
use serde::{Serialize, Serializer};

/// The version that is written. Every one from 1 up is read.
pub(super) const VERSION: u64 = 2;
pub(super) const SAVE_FIELDS: &[&str; 11] = &[
    "version",
    "fresh",
    "reusable",
    "retired",
    "external",
    "vacant",
    "keys",
    "unsaved_keys",
    "bytes",
    "requires",
    "tables",
];
pub(super) const TABLE_FIELDS: &[&str; 6] = &["entities", "components", "keys", "bytes", "targets", "sources"];
/// Where fields have names, these may be missing from the save of a world without external ids or byte components.
pub(super) const OPTIONAL_FIELDS: [&str; 3] = ["external", "vacant", "bytes"];
pub(super) const SAVE_FIELDS_1: &[&str; 6] = &["version", "free", "retired", "keys", "requires", "tables"];
pub(super) const TABLE_FIELDS_1: &[&str; 5] = &["entities", "components", "keys", "targets", "sources"];

/// Ids of one generation and adjacent slots: the first, and how many there are, negated if they go down.
pub(super) type IdRun = (Entity, i32);

/// No run is longer, so that the memory of a load stays in proportion to its input.
pub(super) const LONGEST_RUN: u32 = 4096;

pub(super) fn to_runs(ids: impl Iterator<Item = Entity>) -> Vec<IdRun> {
    let mut runs: Vec<IdRun> = Vec::new();
    for id in ids {
        let last =
            runs.last_mut().filter(|run| run.0.generation() == id.generation() && run.1.unsigned_abs() < LONGEST_RUN);
        match last.map(|(first, count)| (i64::from(id.index()) - i64::from(first.index()), count)) {
            Some((-1, count @ 1)) => *count = -2,
            Some((distance, count)) if distance == i64::from(*count) => *count += count.signum(),
            _ => runs.push((id, 1)),
        }
    }
    runs
}

/// `None` if the run is empty or too long, or leaves the range of slots.
pub(super) fn from_run((first, count): IdRun) -> Option<impl Iterator<Item = Entity>> {
    let index = move |offset: u32| first.index().checked_add_signed(offset as i32 * count.signum());
    let len = count.unsigned_abs();
    ((1..=LONGEST_RUN).contains(&len) && index(len - 1).is_some())
        .then(|| (0..len).filter_map(index).map(move |index| Entity::new(index, first.generation())))
}

/// The field of a table that a column is in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Section {
    Components,
    Keys,
    Bytes,
    Targets,
    Sources,
}

/// An `InvalidSave` error.
macro_rules! damaged {
    ($($message:tt)*) => {
        $crate::base::error::error!(InvalidSave, "the save is damaged: {}", format_args!($($message)*))
    };
}
pub(super) use damaged;

/// The crate that defines `T`. For the error of a deserializer, that tells the format.
pub(super) fn crate_of<T>() -> &'static str {
    type_name::<T>().split(':').next().unwrap_or_default()
}

/// An entity as a save names it. One that stands for a type goes by the type's name, since its id is not stable.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Name<S = Box<str>> {
    Type(S),
    Entity(Entity),
}

impl Name {
    /// `None` if the text has the form of an id, but no entity has that id.
    pub(super) fn parse(text: &str) -> Option<Name> {
        if has_form_of_id(text) { parse_id(text).map(Name::Entity) } else { Some(Name::Type(text.into())) }
    }
}

impl<S: fmt::Display> fmt::Display for Name<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Name::Type(name) => name.fmt(f),
            Name::Entity(entity) => write!(f, "{}v{}", entity.index(), entity.generation()),
        }
    }
}

pub(super) fn has_form_of_id(text: &str) -> bool {
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    text.split_once('v').is_some_and(|(index, generation)| is_number(index) && is_number(generation))
}

fn parse_id(text: &str) -> Option<Entity> {
    let (index, generation) = text.split_once('v')?;
    entity_of(index.parse().ok()?, generation.parse().ok()?)
}

fn entity_of(index: u32, generation: u32) -> Option<Entity> {
    (generation % 2 == 1).then(|| Entity::new(index, generation))
}

impl Serialize for Name<&str> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            _ if serializer.is_human_readable() => serializer.collect_str(self),
            Name::Type(name) => (0_u32, name).serialize(serializer),
            Name::Entity(entity) => (entity.generation(), entity.index()).serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Name, D::Error> {
        if deserializer.is_human_readable() {
            deserializer.deserialize_str(NameVisitor)
        } else {
            deserializer.deserialize_tuple(2, NameVisitor)
        }
    }
}

pub(super) const AN_ENTITY: &str = "an entity such as `12v3`, with an odd generation";

struct NameVisitor;

impl<'de> Visitor<'de> for NameVisitor {
    type Value = Name;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(AN_ENTITY)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Name, E> {
        Name::parse(text).ok_or_else(|| E::invalid_value(Unexpected::Str(text), &self))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut parts: A) -> Result<Name, A::Error> {
        let short = |len| de::Error::invalid_length(len, &NameVisitor);
        let generation: u32 = parts.next_element()?.ok_or_else(|| short(0))?;
        if generation == 0 {
            return Ok(Name::Type(parts.next_element()?.ok_or_else(|| short(1))?));
        }
        let index = parts.next_element()?.ok_or_else(|| short(1))?;
        let invalid = || de::Error::invalid_value(Unexpected::Other(&format!("`{index}v{generation}`")), &self);
        entity_of(index, generation).map(Name::Entity).ok_or_else(invalid)
    }
}

/// The string `"12v3"` in formats for people, where tools would round a number past 2^53, and otherwise the pair of
/// the generation and the index.
impl Serialize for Entity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Name::<&str>::Entity(*self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Entity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Entity, D::Error> {
        let name = if deserializer.is_human_readable() && buffered::is_binary::<D::Error>() {
            // Either form, since serde has a buffer for writing too, which also claims to be for people.
            deserializer.deserialize_any(NameVisitor)?
        } else {
            Name::deserialize(deserializer)?
        };
        match name {
            Name::Entity(entity) => Ok(entity),
            Name::Type(text) => Err(de::Error::invalid_value(Unexpected::Str(&text), &NameVisitor)),
        }
    }
}

macro_rules! as_unit {
    ($($type:ident)*) => {$(
        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_unit()
            }
        }

        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<$type, D::Error> {
                <()>::deserialize(deserializer).map(|()| $type)
            }
        }
    )*};
}
as_unit!(Bare ChildOf Disabled);
