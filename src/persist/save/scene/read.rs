//! Parses a scene, whatever the order of its fields.
//!
//! A format for people says itself what comes next, so a part may be a struct or a map, and an empty one a null. No
//! count in the input is believed. An unknown field or name does not stop the reading, because a newer version, which
//! would explain it, may be yet to come.

use super::labels::{LabelSet, Position};
use super::{Column, ENTITY_FIELDS, Link, SCENE_FIELDS, Scene, VERSION, Value};
use crate::base::error::{Error, Result, error};
use crate::persist::save::codec::{Codec, Kind};
use crate::persist::save::format::{AN_ENTITY, Name, Section};
use crate::persist::save::{
    buffered::Loading, bytes::ByteDefinition, nearest::suggestion, registry::Registry, relay::Log, ron,
};
use alloc::{boxed::Box, collections::BTreeMap, format, string::String, string::ToString, sync::Arc, vec::Vec};
use core::fmt;
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

pub(super) fn read<'de, D: Deserializer<'de>>(registry: &Registry, deserializer: D) -> Result<Scene> {
    let (_loading, log) = (Loading::begin(!deserializer.is_human_readable()), Log::default());
    let (labels, columns, values, links, definitions, held, place, problem) = Default::default();
    let mut reader = Reader {
        registry,
        labels,
        columns,
        values,
        links,
        definitions,
        held,
        place,
        problem,
        is_ron: ron::is_format_of::<D::Error>(),
    };
    let outcome = At(&mut reader, Part::Scene).deserialize(log.relay(deserializer));
    match (reader.problem.take(), outcome) {
        (Some(problem), _) => Err(problem),
        (None, Err(cause)) => Err(reader.unreadable(cause.to_string().trim_end())),
        (None, Ok(())) => {
            let Reader { labels, columns, values, links, definitions, .. } = reader;
            let mut scene = Scene { labels: Arc::new(labels), columns, values, links: Vec::new() };
            scene.define_bytes(&definitions)?;
            scene.link(&links).map(|()| scene)
        }
    }
}

struct Reader<'r> {
    registry: &'r Registry,
    labels: LabelSet,
    columns: Vec<Column>,
    values: Vec<(Position, Value)>,
    links: Vec<Link<Box<str>>>,
    definitions: Vec<(Box<str>, ByteDefinition)>,
    /// By section and name: each column, and the last entity that has had it.
    held: BTreeMap<Section, BTreeMap<Box<str>, (usize, Position)>>,
    place: Place,
    /// The first thing that was wrong, unless it is the version.
    problem: Option<Error>,
    /// RON takes any bare word for the unit, so there that cannot stand for an empty map or list.
    is_ron: bool,
}

/// What is being read.
#[derive(Default)]
struct Place {
    entity: Option<Position>,
    /// The innermost field or name.
    name: Option<Box<str>>,
}

impl Reader<'_> {
    fn entity(&self) -> Position {
        self.place.entity.expect("components, keys and links are read only inside an entity")
    }

    /// The scene, or the entity that is being read.
    fn owner(&self) -> String {
        let entity = self.place.entity.map(|entity| format!("the scene's entity `{}`", &self.labels[entity]));
        entity.unwrap_or_else(|| "the scene".into())
    }

    fn subject(&self) -> String {
        self.place.name.as_ref().map_or_else(|| self.owner(), |name| format!("`{name}` in {}", self.owner()))
    }

    fn unreadable(&self, cause: &str) -> Error {
        let hint = if cause.contains(AN_ENTITY) { "; a handle finds only a label of that form" } else { "" };
        error!(InvalidSave, "{} cannot be read: {cause}{hint}", self.subject())
    }

    /// Only the first problem is put into words, since a suggestion takes time.
    fn note(&mut self, problem: impl FnOnce(&Self) -> Error) {
        if self.problem.is_none() {
            self.problem = Some(problem(self));
        }
    }

    fn check_version<E: de::Error>(&mut self, version: u64) -> Result<(), E> {
        self.problem = Some(match version {
            1..=VERSION => return Ok(()),
            0 => error!(InvalidSave, "the scene has version 0, but the first version is 1"),
            _ => error!(
                InvalidSave,
                "the scene has version {version} of the format, which is newer than version {VERSION} that this \
                 program reads; read it with a newer program, or with `World::load` if it is a save"
            ),
        });
        Err(E::custom("unknown version"))
    }

    /// The part that a field of the scene or of an entity is, unless it is to be passed over.
    fn open_field(&mut self, of: Part, name: &str, seen: &mut Vec<Part>) -> Option<Part> {
        let of_scene = SCENE_FIELDS
            .into_iter()
            .zip([Part::Version, Part::Definitions, Part::Entities])
            .filter(|_| of == Part::Scene);
        let of_entity = ENTITY_FIELDS.map(|(field, section)| (field, Part::Section(section)));
        let fields = of_scene.chain(of_entity.into_iter().filter(|_| of == Part::Entity));
        let Some((_, part)) = fields.clone().find(|field| field.0 == name) else {
            self.note(|reader| {
                let hint = match reader.home_of(name).filter(|_| of == Part::Entity) {
                    Some(field) => format!("; move it into `{field}`"),
                    None => {
                        format!("; its fields can be `{}`", Vec::from_iter(fields.map(|field| field.0)).join("`, `"))
                    }
                };
                error!(InvalidSave, "{} has the unknown field `{name}`{hint}", reader.owner())
            });
            return None;
        };
        if seen.contains(&part) {
            self.note(|reader| error!(InvalidSave, "{} has the field `{name}` twice", reader.owner()));
            return None;
        }
        seen.push(part);
        Some(part)
    }

    fn open_entity(&mut self, label: &str) {
        self.place = Place { entity: Some(Position(self.labels.len())), name: None };
        if !self.labels.push(label) {
            self.note(|_| error!(InvalidSave, "the scene has two entities with the label `{label}`"));
        }
    }

    /// The names that the registry has for a section.
    fn names_in(&self, section: Section) -> impl Iterator<Item = &str> {
        let all = if section == Section::Keys { &self.registry.keys } else { &self.registry.types };
        all.iter()
            .filter(move |(_, codec)| section != Section::Bytes && is_for(codec, section))
            .map(|(name, _)| &**name)
    }

    /// The field of an entity that a registered name belongs in.
    fn home_of(&self, name: &str) -> Option<&'static str> {
        let mut fields = ENTITY_FIELDS.into_iter();
        fields.find(|&(_, section)| self.names_in(section).any(|known| known == name)).map(|(field, _)| field)
    }

    /// The column of a name that the present entity has, unless that is to be passed over.
    fn open_column(&mut self, section: Section, name: &str) -> Option<usize> {
        let entity = self.entity();
        if let Some(&mut (column, ref mut last)) = self.held.entry(section).or_default().get_mut(name) {
            if core::mem::replace(last, entity) == entity {
                self.note(|reader| error!(InvalidSave, "{} has `{name}` twice", reader.owner()));
            }
            return Some(column);
        }
        let reading = match section {
            Section::Keys | Section::Bytes => self.registry.column_named(section, &Name::Type(name.into())),
            _ => self.registry.type_named(name),
        };
        let Some(reading) = reading.ok().filter(|reading| !reading.kept || is_for(&reading.codec, section)) else {
            self.note(|reader| reader.unknown(section, name));
            return None;
        };
        let codec = (reading.kept && !reading.codec.values.transient).then_some(reading.codec)?;
        if !codec.values.can_clone() {
            self.note(|reader| {
                let (owner, rust) = (reader.owner(), codec.values.name);
                error!(NotClone, "{owner} has `{name}`, but `{rust}` is not `Clone`, as all that a scene holds must be")
            });
        }
        self.columns.push(Column { section, name: name.into(), codec, values: (codec.buffer)() });
        self.held.entry(section).or_default().insert(name.into(), (self.columns.len() - 1, entity));
        Some(self.columns.len() - 1)
    }

    fn unknown(&self, section: Section, name: &str) -> Error {
        let what = match section {
            Section::Components => "component",
            Section::Keys | Section::Bytes => "key",
            Section::Targets | Section::Sources => "relation",
        };
        let hint = self.home_of(name).map(|field| format!("; move it into `{field}`"));
        let hint = hint.unwrap_or_else(|| suggestion(name, self.names_in(section)));
        error!(Unregistered, "{} has `{name}`, which is no {what} in the registry{hint}", self.owner())
    }

    fn has_data(&self, column: usize) -> bool {
        self.columns[column].codec.values.unit.is_none()
    }

    /// The value that a column has just been given.
    fn last_value(&self, column: usize) -> Value {
        Value { column, row: self.columns[column].values.len().checked_sub(1) }
    }

    fn add_link(&mut self, column: usize, target: Box<str>) {
        self.links.push(Link { source: self.entity(), target, value: self.last_value(column) });
    }
}

fn is_for(codec: &Codec, section: Section) -> bool {
    matches!(codec.kind, Kind::Link { .. }) == (section == Section::Targets)
}

/// What comes next in the input. Where it has a number, that is its column.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Scene,
    Version,
    /// Those of the byte components.
    Definitions,
    Entities,
    Entity,
    Section(Section),
    Links(usize),
    Value(usize),
    /// In place of the value of a type without data.
    Nothing,
}

/// Reads one part into the reader.
struct At<'a, 'r>(&'a mut Reader<'r>, Part);

impl<'de> DeserializeSeed<'de> for At<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        match self.1 {
            Part::Version => self.0.check_version(u64::deserialize(input)?),
            Part::Value(column) if self.0.has_data(column) => {
                let input = &mut <dyn erased_serde::Deserializer>::erase(input);
                self.0.columns[column].values.read_one(input).map_err(de::Error::custom)
            }
            Part::Value(_) => At(self.0, Part::Nothing).deserialize(input),
            _ if input.is_human_readable() => input.deserialize_any(self),
            Part::Links(column) if !self.0.has_data(column) => input.deserialize_seq(self),
            _ => input.deserialize_map(self),
        }
    }
}

impl<'de> Visitor<'de> for At<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.1 {
            Part::Scene => "a scene, which has the field `entities`",
            Part::Entities => "a map from labels to entities",
            Part::Definitions => "a map from the names of byte components to their `size` and `align`",
            Part::Entity => "an entity, which can have the fields `components`, `keys`, `bytes` and `links`",
            Part::Section(Section::Targets) => "a map from the names of relations to their links",
            Part::Section(_) => "a map from names to values",
            Part::Links(column) if self.0.has_data(column) => "a map from each target's label to the link's value",
            Part::Links(_) => "a list of labels, such as `[\"knight\"]`",
            Part::Version | Part::Value(_) | Part::Nothing => "`{}`, since the type has no data",
        })
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        match self.1 {
            Part::Scene => Err(E::missing_field(SCENE_FIELDS[2])),
            Part::Definitions | Part::Entities | Part::Section(_) | Part::Links(_) if self.0.is_ron => {
                Err(E::invalid_type(de::Unexpected::Other("a bare word, or `()`"), &self))
            }
            _ => Ok(()),
        }
    }

    fn visit_none<E: de::Error>(self) -> Result<(), E> {
        self.visit_unit()
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        match self.1 {
            Part::Links(column) if !self.0.has_data(column) => {
                while let Some(target) = items.next_element_seed(Text)? {
                    self.0.add_link(column, target);
                }
                Ok(())
            }
            part if part != Part::Scene && items.next_element::<IgnoredAny>()?.is_none() => Ok(()),
            _ => Err(de::Error::invalid_type(de::Unexpected::Seq, &self)),
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let (At(reader, part), mut seen) = (self, Vec::new());
        while let Some(key) = entries.next_key_seed(Text)? {
            let inner = match part {
                Part::Scene | Part::Entity => reader.open_field(part, &key, &mut seen),
                Part::Entities => {
                    reader.open_entity(&key);
                    entries.next_value_seed(At(reader, Part::Entity))?;
                    reader.place.entity = None;
                    continue;
                }
                Part::Definitions => {
                    let outer = reader.place.name.replace(key.clone());
                    reader.definitions.push((key, entries.next_value()?));
                    reader.place.name = outer;
                    continue;
                }
                Part::Section(Section::Targets) => reader.open_column(Section::Targets, &key).map(Part::Links),
                Part::Section(section) => reader.open_column(section, &key).map(Part::Value),
                Part::Links(column) => {
                    entries.next_value_seed(At(reader, Part::Value(column)))?;
                    reader.add_link(column, key);
                    continue;
                }
                Part::Version | Part::Value(_) | Part::Nothing => {
                    return Err(de::Error::custom(format_args!("the type has no data, and so no field `{key}`")));
                }
            };
            let outer = reader.place.name.replace(key);
            match inner {
                Some(inner) => entries.next_value_seed(At(reader, inner))?,
                None => _ = entries.next_value::<IgnoredAny>()?,
            }
            reader.place.name = outer;
            if let Some(Part::Value(column)) = inner {
                reader.values.push((reader.entity(), reader.last_value(column)));
            }
        }
        if part == Part::Scene && !seen.contains(&Part::Entities) {
            reader.note(|_| error!(InvalidSave, "the scene lacks the field `entities`"));
        }
        Ok(())
    }
}

/// Reads a label, a name or a field. RON spells a field without quotes.
struct Text;

impl<'de> DeserializeSeed<'de> for Text {
    type Value = Box<str>;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Box<str>, D::Error> {
        if input.is_human_readable() { input.deserialize_any(self) } else { input.deserialize_str(self) }
    }
}

impl Visitor<'_> for Text {
    type Value = Box<str>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a label or a name, in quotes")
    }

    fn visit_str<E>(self, text: &str) -> Result<Box<str>, E> {
        Ok(text.into())
    }

    /// What RON makes of a bare word in a map or a list.
    fn visit_unit<E: de::Error>(self) -> Result<Box<str>, E> {
        Err(E::custom("a label or a name must be a string, in quotes"))
    }
}
