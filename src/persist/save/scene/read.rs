//! Parses a scene, whatever the order of its fields.
//!
//! A human-readable format is self-describing, so this accepts either a struct or a map for each part, and a null for
//! an empty one. No count in the input is trusted. An unknown field or name does not stop the parse, because the
//! `version` field may come later and show that the real cause is a newer version.

use super::labels::{LabelSet, Position};
use super::{Column, ENTITY_FIELDS, Link, SCENE_FIELDS, Scene, VERSION, Value};
use crate::base::error::{Error, Result, error};
use crate::persist::save::codec::{Codec, Kind};
use crate::persist::save::format::{AN_ENTITY, Name, Section};
use crate::persist::save::relay::{Failure, RelayState};
use crate::persist::save::{buffered::LoadScope, bytes::ByteDefinition, nearest::suggestion, registry::Registry, ron};
use alloc::{boxed::Box, collections::BTreeMap, format, string::String, string::ToString, sync::Arc, vec::Vec};
use core::fmt;
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

pub(super) fn read<'de, D: Deserializer<'de>>(registry: &Registry, deserializer: D) -> Result<Scene> {
    let (_scope, state) = (LoadScope::begin(!deserializer.is_human_readable()), RelayState::default());
    let mut parser = Parser::new(registry, ron::is_format_of::<D::Error>());
    let outcome = PartSeed(&mut parser, Part::Scene).deserialize(state.relay(deserializer));
    parser.finish(outcome)
}

struct Parser<'r> {
    registry: &'r Registry,
    labels: LabelSet,
    columns: Vec<Column>,
    values: Vec<(Position, Value)>,
    links: Vec<Link<Box<str>>>,
    definitions: Vec<(Box<str>, ByteDefinition)>,
    /// By section and name: the column's index, and the last entity that had a value in it, to detect a repeated name.
    columns_by_name: BTreeMap<Section, BTreeMap<Box<str>, (usize, Position)>>,
    place: Place,
    /// The first error that was found. A bad version replaces it, since that explains the others.
    error: Option<Error>,
    /// RON reads any bare word as the unit. So in RON, the unit is not accepted for an empty map or list: it may be a
    /// mistake.
    is_ron: bool,
}

/// Where the parser is, for error messages.
#[derive(Default)]
struct Place {
    entity: Option<Position>,
    /// The innermost field or name.
    name: Option<Box<str>>,
}

impl Parser<'_> {
    fn new(registry: &Registry, is_ron: bool) -> Parser<'_> {
        let (labels, columns, values, links, definitions, columns_by_name, place, error) = Default::default();
        Parser { registry, labels, columns, values, links, definitions, columns_by_name, place, error, is_ron }
    }

    /// Runs the checks that need the whole scene, unless the parse has failed. `outcome` is the format's result.
    fn finish(mut self, outcome: Result<(), Failure>) -> Result<Scene> {
        if let Some(error) = self.error.take() {
            return Err(error);
        }
        outcome.map_err(|cause| self.unreadable(cause.to_string().trim_end()))?;
        let Parser { labels, columns, values, links, definitions, .. } = self;
        let mut scene = Scene { labels: Arc::new(labels), columns, values, links: Vec::new() };
        scene.define_bytes(&definitions)?;
        scene.link(&links).map(|()| scene)
    }

    fn entity(&self) -> Position {
        self.place.entity.expect("components, keys and links are read only inside an entity")
    }

    /// Describes the entity that is being read, or the scene if there is none.
    fn owner(&self) -> String {
        let entity = self.place.entity.map(|entity| format!("the scene's entity `{}`", &self.labels[entity]));
        entity.unwrap_or_else(|| "the scene".into())
    }

    fn subject(&self) -> String {
        self.place.name.as_ref().map_or_else(|| self.owner(), |name| format!("`{name}` in {}", self.owner()))
    }

    fn unreadable(&self, cause: &str) -> Error {
        let hint = if cause.contains(AN_ENTITY) {
            "; give the entity that you mean a label of that form, such as `1v1`, and write that label here"
        } else {
            ""
        };
        error!(InvalidSave, "{} cannot be read: {cause}{hint}", self.subject())
    }

    /// Records an error, unless there is one already. It takes a closure because finding a suggestion is slow.
    fn report(&mut self, error: impl FnOnce(&Self) -> Error) {
        if self.error.is_none() {
            self.error = Some(error(self));
        }
    }

    fn check_version<E: de::Error>(&mut self, version: u64) -> Result<(), E> {
        self.error = Some(match version {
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

    /// Finds the part for a field of the scene or of an entity. If the field is unknown or repeated, this records an
    /// error and returns `None`, and the caller skips its value.
    fn open_field(&mut self, of: Part, name: &str, seen: &mut Vec<Part>) -> Option<Part> {
        let [version, bytes, entities] = SCENE_FIELDS;
        let fields: &[_] = match of {
            Part::Scene => &[(version, Part::Version), (bytes, Part::Definitions), (entities, Part::Entities)],
            _ => &ENTITY_FIELDS.map(|(field, section)| (field, Part::Section(section))),
        };
        let Some(&(_, part)) = fields.iter().find(|field| field.0 == name) else {
            let names = Vec::from_iter(fields.iter().map(|field| field.0));
            self.report(|parser| {
                let hint = match parser.field_of(name).filter(|_| of == Part::Entity) {
                    Some(field) => format!("; move it into `{field}`"),
                    None => format!("; its fields can be `{}`", names.join("`, `")),
                };
                error!(InvalidSave, "{} has the unknown field `{name}`{hint}", parser.owner())
            });
            return None;
        };
        if seen.contains(&part) {
            self.report(|parser| error!(InvalidSave, "{} has the field `{name}` twice", parser.owner()));
            return None;
        }
        seen.push(part);
        Some(part)
    }

    fn open_entity(&mut self, label: &str) {
        self.place = Place { entity: Some(Position(self.labels.len())), name: None };
        if !self.labels.push(label) {
            self.report(|_| error!(InvalidSave, "the scene has two entities with the label `{label}`"));
        }
    }

    /// The names that the registry has for a section.
    fn names_in(&self, section: Section) -> impl Iterator<Item = &str> {
        let all = if section == Section::Keys { &self.registry.keys } else { &self.registry.types };
        all.iter()
            .filter(move |(_, codec)| section != Section::Bytes && is_for(codec, section))
            .map(|(name, _)| &**name)
    }

    /// The field of an entity in which a registered name belongs, to suggest when it is found elsewhere.
    fn field_of(&self, name: &str) -> Option<&'static str> {
        let mut fields = ENTITY_FIELDS.into_iter();
        fields.find(|&(_, section)| self.names_in(section).any(|known| known == name)).map(|(field, _)| field)
    }

    /// Finds or adds the column for a name in the current entity. Returns `None` if the value is to be skipped, because
    /// the name is unknown, dropped, skipped or transient.
    fn open_column(&mut self, section: Section, name: &str) -> Option<usize> {
        let entity = self.entity();
        if let Some(&mut (column, ref mut last)) = self.columns_by_name.entry(section).or_default().get_mut(name) {
            if core::mem::replace(last, entity) == entity {
                self.report(|parser| error!(InvalidSave, "{} has `{name}` twice", parser.owner()));
            }
            return Some(column);
        }
        let rule = match section {
            Section::Keys | Section::Bytes => self.registry.column_named(section, &Name::Type(name.into())),
            _ => self.registry.type_named(name),
        };
        let Some(rule) = rule.ok().filter(|rule| !rule.kept || is_for(&rule.codec, section)) else {
            self.report(|parser| parser.unknown(section, name));
            return None;
        };
        let codec = (rule.kept && !rule.codec.descriptor.transient).then_some(rule.codec)?;
        if !codec.descriptor.can_clone() {
            self.report(|parser| {
                let (owner, rust) = (parser.owner(), codec.descriptor.name);
                error!(NotClone, "{owner} has `{name}`, but `{rust}` is not `Clone`, as all that a scene holds must be")
            });
        }
        self.columns.push(Column { section, name: name.into(), codec, values: (codec.new_buffer)() });
        self.columns_by_name.entry(section).or_default().insert(name.into(), (self.columns.len() - 1, entity));
        Some(self.columns.len() - 1)
    }

    fn unknown(&self, section: Section, name: &str) -> Error {
        let what = match section {
            Section::Components => "component",
            Section::Keys | Section::Bytes => "key",
            Section::Targets | Section::Sources => "relation",
        };
        let hint = self.field_of(name).map(|field| format!("; move it into `{field}`"));
        let hint = hint.unwrap_or_else(|| suggestion(name, self.names_in(section)));
        error!(Unregistered, "{} has `{name}`, which is no {what} in the registry{hint}", self.owner())
    }

    fn has_data(&self, column: usize) -> bool {
        self.columns[column].codec.descriptor.unit.is_none()
    }

    /// The value that was last read into a column.
    fn last_value(&self, column: usize) -> Value {
        Value { column, row: self.columns[column].values.len().checked_sub(1) }
    }

    fn add_link(&mut self, column: usize, target: Box<str>) {
        self.links.push(Link { source: self.entity(), target, value: self.last_value(column) });
    }
}

/// Whether a codec's type belongs in a section: a relation in `links`, and any other type elsewhere.
fn is_for(codec: &Codec, section: Section) -> bool {
    matches!(codec.kind, Kind::Link { .. }) == (section == Section::Targets)
}

/// The part of a scene that the parser expects next. A `usize` is the index of a column.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Scene,
    Version,
    /// The definitions of the byte components.
    Definitions,
    Entities,
    Entity,
    Section(Section),
    Links(usize),
    Value(usize),
    /// The empty value of a type without data.
    Nothing,
}

/// The seed and the visitor that read one part of a scene into the parser.
struct PartSeed<'a, 'r>(&'a mut Parser<'r>, Part);

impl<'de> DeserializeSeed<'de> for PartSeed<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        match self.1 {
            Part::Version => self.0.check_version(u64::deserialize(input)?),
            Part::Value(column) if self.0.has_data(column) => {
                let input = &mut <dyn erased_serde::Deserializer>::erase(input);
                self.0.columns[column].values.read_one(input).map_err(de::Error::custom)
            }
            Part::Value(_) => PartSeed(self.0, Part::Nothing).deserialize(input),
            _ if input.is_human_readable() => input.deserialize_any(self),
            Part::Links(column) if !self.0.has_data(column) => input.deserialize_seq(self),
            _ => input.deserialize_map(self),
        }
    }
}

impl<'de> Visitor<'de> for PartSeed<'_, '_> {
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
        let (PartSeed(parser, part), mut seen) = (self, Vec::new());
        while let Some(key) = entries.next_key_seed(Text)? {
            let inner = match part {
                Part::Scene | Part::Entity => parser.open_field(part, &key, &mut seen),
                Part::Entities => {
                    parser.open_entity(&key);
                    entries.next_value_seed(PartSeed(parser, Part::Entity))?;
                    parser.place.entity = None;
                    continue;
                }
                Part::Definitions => {
                    let outer = parser.place.name.replace(key.clone());
                    parser.definitions.push((key, entries.next_value()?));
                    parser.place.name = outer;
                    continue;
                }
                Part::Section(Section::Targets) => parser.open_column(Section::Targets, &key).map(Part::Links),
                Part::Section(section) => parser.open_column(section, &key).map(Part::Value),
                Part::Links(column) => {
                    entries.next_value_seed(PartSeed(parser, Part::Value(column)))?;
                    parser.add_link(column, key);
                    continue;
                }
                Part::Version | Part::Value(_) | Part::Nothing => {
                    return Err(de::Error::custom(format_args!("the type has no data, and so no field `{key}`")));
                }
            };
            let outer = parser.place.name.replace(key);
            match inner {
                Some(inner) => entries.next_value_seed(PartSeed(parser, inner))?,
                None => _ = entries.next_value::<IgnoredAny>()?,
            }
            parser.place.name = outer;
            if let Some(Part::Value(column)) = inner {
                parser.values.push((parser.entity(), parser.last_value(column)));
            }
        }
        if part == Part::Scene && !seen.contains(&Part::Entities) {
            parser.report(|_| error!(InvalidSave, "the scene lacks the field `entities`"));
        }
        Ok(())
    }
}

/// Reads a label, a name or a field. It uses `deserialize_any` where it can, because RON writes a field without quotes.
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

    /// RON reads an unquoted word in a map or a list as the unit.
    fn visit_unit<E: de::Error>(self) -> Result<Box<str>, E> {
        Err(E::custom("a label or a name must be a string, in quotes"))
    }
}
