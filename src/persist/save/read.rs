//! Parses a save into buffers, whatever the order of its fields. It checks the shape, and `build` the meaning.
//!
//! No count in the input is believed. Memory grows only as items arrive, and each item takes up input even if its value
//! does not: a cell has a length, and a link has an end.
//!
//! Some formats lose the message of an error, so ours wait in `Reader::problem`. An unknown field or name does not stop
//! the reading, because a newer version, which would explain it, may be yet to come.

use super::codec::Buffer;
use super::format::{Name, SAVE_FIELDS, Section, TABLE_FIELDS, VERSION, damaged};
use super::registry::{Reading, Registry};
use crate::base::error::{Error, Result, error};
use crate::base::handle::Entity;
use alloc::{boxed::Box, format, string::String, vec::Vec};
use core::fmt;
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

#[derive(Default)]
pub(super) struct Saved {
    pub(super) free: Vec<Entity>,
    pub(super) retired: Vec<u32>,
    pub(super) keys: Vec<(Box<str>, Entity)>,
    pub(super) requires: Vec<(Box<str>, Vec<Box<str>>)>,
    pub(super) tables: Vec<Table>,
}

#[derive(Default)]
pub(super) struct Table {
    pub(super) entities: Vec<Name>,
    pub(super) columns: Vec<Column>,
}

pub(super) struct Column {
    pub(super) section: Section,
    pub(super) name: Name,
    /// How many values or links each cell has.
    pub(super) lens: Vec<u32>,
    /// The other end of each link, cell after cell.
    pub(super) ends: Vec<Name>,
    /// Made by the codec that the registry has for the section and the name.
    pub(super) values: Box<dyn Buffer>,
}

pub(super) fn read<'de>(registry: &Registry, deserializer: impl Deserializer<'de>) -> Result<Saved> {
    let mut reader = Reader { registry, saved: Saved::default(), table: None, column: None, problem: None };
    let outcome = At(&mut reader, Part::Save).deserialize(deserializer);
    match (reader.problem.take(), outcome) {
        (Some(problem), _) => Err(problem),
        (None, Err(cause)) => Err(reader.unreadable(&cause)),
        (None, Ok(())) => Ok(reader.saved),
    }
}

struct Reader<'r> {
    registry: &'r Registry,
    saved: Saved,
    /// The table and the column that are being read.
    table: Option<Table>,
    column: Option<Column>,
    /// The first thing that was wrong, unless it is the version.
    problem: Option<Error>,
}

impl Reader<'_> {
    fn table(&mut self) -> &mut Table {
        self.table.get_or_insert_default()
    }

    fn column(&mut self) -> &mut Column {
        self.column.as_mut().expect("a cell is read only inside a column")
    }

    fn note(&mut self, problem: Error) {
        self.problem.get_or_insert(problem);
    }

    fn stop<E: de::Error>(&mut self, problem: Error) -> E {
        E::custom(self.problem.get_or_insert(problem))
    }

    fn place(&self) -> String {
        let table = self.saved.tables.len();
        match (&self.table, &self.column) {
            (_, Some(column)) => format!(" in row {} of `{}` in table {table}", column.lens.len(), column.name),
            (Some(_), None) => format!(" in table {table}"),
            (None, None) => String::new(),
        }
    }

    fn unreadable(&self, cause: &dyn fmt::Display) -> Error {
        error!(InvalidSave, "the save is truncated or damaged{}: {cause}", self.place())
    }

    fn check_version<E: de::Error>(&mut self, version: u64) -> Result<(), E> {
        self.problem = Some(match version {
            VERSION => return Ok(()),
            0 => damaged!("there is no version 0"),
            _ => error!(
                InvalidSave,
                "the save has version {version} of the format, which is newer than version {VERSION} that this \
                 program reads; load it with a newer program"
            ),
        });
        Err(E::custom("unknown version"))
    }

    fn open_column<E: de::Error>(&mut self, section: Section, text: Box<str>) -> Result<(), E> {
        let name = match section {
            Section::Keys => Name::Type(text),
            _ => Name::parse(&text).ok_or_else(|| self.stop(damaged!("no entity has the id {text}")))?,
        };
        let reading = self.registry.column_named(section, &name).unwrap_or_else(|problem| {
            self.note(problem);
            Reading::ignoring()
        });
        let values = (reading.codec.buffer)();
        self.column = Some(Column { section, name, lens: Vec::new(), ends: Vec::new(), values });
        Ok(())
    }

    fn read_value<'de, D: Deserializer<'de>>(&mut self, deserializer: D) -> Result<(), D::Error> {
        let outcome = self.column().values.read_one(&mut <dyn erased_serde::Deserializer>::erase(deserializer));
        outcome.map_err(|cause| {
            let mut problem = self.unreadable(&cause);
            if self.column.as_ref().is_some_and(|column| column.values.ignores()) {
                problem = problem.within(format_args!(
                    "a dropped value cannot be passed over; if the format does not describe itself, \
                     register the old type under its name and `skip` it"
                ));
            }
            self.stop(problem)
        })
    }
}

/// What comes next in the input.
#[derive(Clone, Copy)]
enum Part {
    Save,
    Version,
    Free,
    Retired,
    Keys,
    Requires,
    Tables,
    Table,
    Entities,
    Columns(Section),
    Column,
    Cell,
    Link,
    Value,
}

impl Part {
    /// The name and the part of each field of a save, or of a table.
    fn fields(self) -> (&'static [&'static str], &'static [Part]) {
        use {Part::*, Section::*};
        match self {
            Save => (SAVE_FIELDS, &[Version, Free, Retired, Part::Keys, Requires, Tables]),
            _ => (
                TABLE_FIELDS,
                &[Entities, Columns(Components), Columns(Section::Keys), Columns(Targets), Columns(Sources)],
            ),
        }
    }
}

/// Reads one part into the reader.
struct At<'a, 'r>(&'a mut Reader<'r>, Part);

impl<'de> DeserializeSeed<'de> for At<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        let At(reader, part) = self;
        match part {
            Part::Save => input.deserialize_struct("Save", SAVE_FIELDS, At(reader, part))?,
            Part::Version => reader.check_version(u64::deserialize(input)?)?,
            Part::Free => reader.saved.free = Vec::deserialize(input)?,
            Part::Retired => reader.saved.retired = Vec::deserialize(input)?,
            Part::Keys | Part::Requires | Part::Columns(_) => input.deserialize_map(At(reader, part))?,
            Part::Tables | Part::Column | Part::Cell => input.deserialize_seq(At(reader, part))?,
            Part::Table => {
                reader.table = Some(Table::default());
                input.deserialize_struct("Table", TABLE_FIELDS, At(reader, part))?;
                reader.saved.tables.extend(reader.table.take());
            }
            Part::Entities => reader.table().entities = Vec::deserialize(input)?,
            Part::Link => input.deserialize_tuple(2, At(reader, part))?,
            Part::Value => reader.read_value(input)?,
        }
        Ok(())
    }
}

impl<'de> Visitor<'de> for At<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.1 {
            Part::Save => "a save",
            Part::Tables => "a list of tables",
            Part::Table => "a table",
            Part::Column => "a list of cells",
            Part::Cell => "a cell, which is a list",
            Part::Link => "a target and a value",
            _ => "a map",
        })
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let At(reader, part) = self;
        let short = |reader, len| de::Error::invalid_length(len, &At(reader, part));
        match part {
            Part::Save | Part::Table => {
                for (position, &field) in part.fields().1.iter().enumerate() {
                    if items.next_element_seed(At(reader, field))?.is_none() {
                        return Err(short(reader, position));
                    }
                }
            }
            Part::Tables => while items.next_element_seed(At(reader, Part::Table))?.is_some() {},
            Part::Column => while items.next_element_seed(At(reader, Part::Cell))?.is_some() {},
            Part::Cell => read_cell(reader, items)?,
            Part::Link => {
                let Some(target) = items.next_element()? else { return Err(short(reader, 0)) };
                reader.column().ends.push(target);
                items.next_element_seed(At(reader, Part::Value))?.ok_or_else(|| short(reader, 1))?;
            }
            _ => return Err(de::Error::invalid_type(de::Unexpected::Seq, &At(reader, part))),
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let At(reader, part) = self;
        match part {
            Part::Save | Part::Table => read_fields(reader, part, entries)?,
            Part::Keys => {
                while let Some(entry) = entries.next_entry()? {
                    reader.saved.keys.push(entry);
                }
            }
            Part::Requires => {
                while let Some(entry) = entries.next_entry()? {
                    reader.saved.requires.push(entry);
                }
            }
            Part::Columns(section) => {
                while let Some(name) = entries.next_key()? {
                    reader.open_column(section, name)?;
                    entries.next_value_seed(At(reader, Part::Column))?;
                    let column = reader.column.take();
                    reader.table().columns.extend(column);
                }
            }
            _ => return Err(de::Error::invalid_type(de::Unexpected::Map, &At(reader, part))),
        }
        Ok(())
    }
}

fn read_cell<'de, A: SeqAccess<'de>>(reader: &mut Reader<'_>, mut items: A) -> Result<(), A::Error> {
    let (section, mut len) = (reader.column().section, 0_u32);
    let most = if matches!(section, Section::Targets | Section::Sources) { u32::MAX } else { 1 };
    while match section {
        Section::Targets => items.next_element_seed(At(reader, Part::Link))?,
        Section::Sources => items.next_element()?.map(|source| reader.column().ends.push(source)),
        Section::Components | Section::Keys => items.next_element_seed(At(reader, Part::Value))?,
    }
    .is_some()
    {
        if len == most {
            return Err(reader.stop(damaged!("there are too many values{}", reader.place())));
        }
        len += 1;
    }
    reader.column().lens.push(len);
    Ok(())
}

fn read_fields<'de, A: MapAccess<'de>>(reader: &mut Reader<'_>, part: Part, mut entries: A) -> Result<(), A::Error> {
    let ((names, parts), mut seen) = (part.fields(), 0_u8);
    while let Some(field) = entries.next_key_seed(Field(names))? {
        match field {
            Ok(position) if seen & 1 << position != 0 => return Err(de::Error::duplicate_field(names[position])),
            Ok(position) => {
                seen |= 1 << position;
                entries.next_value_seed(At(reader, parts[position]))?;
            }
            Err(unknown) => {
                reader.note(damaged!("there is an unknown field `{unknown}`{}", reader.place()));
                entries.next_value::<IgnoredAny>()?;
            }
        }
    }
    if let Some(missing) = names.get(seen.trailing_ones() as usize) {
        reader.note(damaged!("the field `{missing}` is missing{}", reader.place()));
    }
    Ok(())
}

/// Reads a key, and gives its position among these names, or else its text.
struct Field(&'static [&'static str]);

impl<'de> DeserializeSeed<'de> for Field {
    type Value = Result<usize, String>;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Self::Value, D::Error> {
        input.deserialize_identifier(self)
    }
}

impl Visitor<'_> for Field {
    type Value = Result<usize, String>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the name of a field")
    }

    fn visit_u64<E>(self, position: u64) -> Result<Self::Value, E> {
        Ok(if position < self.0.len() as u64 { Ok(position as usize) } else { Err(format!("{position}")) })
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(self.0.iter().position(|&name| name == text).ok_or_else(|| text.into()))
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Self::Value, E> {
        self.visit_str(&String::from_utf8_lossy(bytes))
    }
}
