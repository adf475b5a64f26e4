//! The parts of the save format that writing and reading share: the fields, and how entities and types are spelled.
//!
//! Nothing here may change for a released version of the format. If a later version changes the shape of a field, it
//! must also rename the field. An older program can then skip that field, reach `version` wherever it is in the input,
//! and report that the save is newer.

use super::buffered;
use crate::base::handle::Entity;
use crate::component::traits::{ChildOf, Disabled};
use crate::store::relations::Bare;
use alloc::{boxed::Box, format, vec::Vec};
use core::{any::type_name, fmt};
use serde::de::{self, Deserialize, Deserializer, SeqAccess, Unexpected, Visitor};
use serde::{Serialize, Serializer};

/// The version that is written. All versions from 1 up to this one can be read.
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
/// In a format that names fields, a save may leave these out if it has no external ids or byte components.
pub(super) const OPTIONAL_FIELDS: [&str; 3] = ["external", "vacant", "bytes"];
pub(super) const SAVE_FIELDS_1: &[&str; 6] = &["version", "free", "retired", "keys", "requires", "tables"];
pub(super) const TABLE_FIELDS_1: &[&str; 5] = &["entities", "components", "keys", "targets", "sources"];

/// A run of ids with the same generation and consecutive indexes: the first id, and the count, which is negative if the
/// indexes descend.
pub(super) type IdRun = (Entity, i32);

/// The longest run. The limit keeps the memory that a load uses proportional to the size of its input.
pub(super) const MAX_RUN: u32 = 4096;

/// Compresses a sequence of ids into runs, keeping their order.
pub(super) fn to_runs(ids: impl Iterator<Item = Entity>) -> Vec<IdRun> {
    let mut runs: Vec<IdRun> = Vec::new();
    for id in ids {
        let last =
            runs.last_mut().filter(|run| run.0.generation() == id.generation() && run.1.unsigned_abs() < MAX_RUN);
        match last.map(|(first, count)| (i64::from(id.index()) - i64::from(first.index()), count)) {
            Some((-1, count @ 1)) => *count = -2,
            Some((distance, count)) if distance == i64::from(*count) => *count += count.signum(),
            _ => runs.push((id, 1)),
        }
    }
    runs
}

/// Expands a run. Returns `None` if it is empty or too long, or if an index would be out of range.
pub(super) fn from_run((first, count): IdRun) -> Option<impl Iterator<Item = Entity>> {
    let index = move |offset: u32| first.index().checked_add_signed(offset as i32 * count.signum());
    let len = count.unsigned_abs();
    ((1..=MAX_RUN).contains(&len) && index(len - 1).is_some())
        .then(|| (0..len).filter_map(index).map(move |index| Entity::new(index, first.generation())))
}

/// Which field of a saved table a column is written in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Section {
    Components,
    Keys,
    Bytes,
    Targets,
    Sources,
}

/// Makes an `InvalidSave` error that says that the save is damaged.
macro_rules! damaged {
    ($($message:tt)*) => {
        $crate::base::error::error!(InvalidSave, "the save is damaged: {}", format_args!($($message)*))
    };
}
pub(super) use damaged;

/// The name of the crate that defines `T`. Given a deserializer's error type, this identifies the format.
pub(super) fn crate_of<T>() -> &'static str {
    type_name::<T>().split(':').next().unwrap_or_default()
}

/// How a save refers to an entity. One that stands for a type is written as the type's registered name, because its id
/// depends on the order of registration.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Name<S = Box<str>> {
    Type(S),
    Entity(Entity),
}

impl Name {
    /// Parses an id such as `12v3`, and takes any other text as a type's name. Returns `None` for an impossible id.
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

/// Writes the string `"12v3"` in a human-readable format, where tools might round a number above 2^53. In a binary
/// format, writes the generation and the index as a pair.
impl Serialize for Entity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Name::<&str>::Entity(*self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Entity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Entity, D::Error> {
        let name = if deserializer.is_human_readable() && buffered::is_binary::<D::Error>() {
            // Accept both forms: serde also buffers some values while writing, and that buffer claims to be
            // human-readable too.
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
