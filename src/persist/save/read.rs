//! Parses a save into buffers, whatever the order of its fields. It checks the shape, and `build` the meaning.
//!
//! No count in the input is believed. Memory grows only as items arrive, and each item takes up input even if its value
//! does not: a cell has a length, and a link has an end.
//!
//! A format's errors are only text, so ours wait in `Reader::problem`. An unknown field or name does not stop the
//! reading, because a newer version, which would explain it, may be yet to come.

use super::buffered::Loading;
use super::format::{
    IdRun, LONGEST_RUN, Name, OPTIONAL_FIELDS, SAVE_FIELDS, SAVE_FIELDS_1, Section, TABLE_FIELDS, TABLE_FIELDS_1,
    VERSION, damaged, from_run,
};
use super::registry::{Reading, Registry};
use super::relay::Log;
use super::ron;
use super::saved::{Column, Saved, Table};
use crate::base::error::{Error, Result, error};
use alloc::{borrow::Cow, boxed::Box, format, string::String, vec::Vec};
use core::fmt;
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

const NOT_A_SAVE: &str = "the input is not a save, or in another format";

/// Whether a number that has no name may be a version, and not the first bytes of text or of another binary format.
fn is_like_version(number: u64) -> bool {
    u8::try_from(number).is_ok_and(|byte| (1..b' ').contains(&byte) && !byte.is_ascii_whitespace())
}

pub(super) fn read<'de, D: Deserializer<'de>>(registry: &Registry, deserializer: D) -> Result<Saved> {
    let _loading = Loading::begin(!deserializer.is_human_readable());
    let (saved, log) = (Saved::default(), Log::default());
    let (version, table, column, problem, ron) = Default::default();
    let mut reader = Reader { registry, saved, version, table, column, problem, is_save: false, ron };
    let outcome = if ron::is_format_of::<D::Error>() {
        reader.ron = Some(&log);
        ron::read_as_buffer(&log, deserializer, At(&mut reader, Part::Save))
    } else {
        At(&mut reader, Part::Save).deserialize(log.relay(deserializer))
    };
    match (reader.problem.take(), outcome) {
        (_, Err(cause)) if !reader.is_save => Err(error!(InvalidSave, "{NOT_A_SAVE}, or truncated: {cause}")),
        (_, Ok(())) if !reader.is_save => Err(error!(InvalidSave, "{NOT_A_SAVE}: it has no field `version`")),
        (Some(problem), _) => Err(problem),
        (None, Err(cause)) => Err(reader.unreadable(&cause)),
        (None, Ok(())) => Ok(reader.saved),
    }
}

struct Reader<'r> {
    registry: &'r Registry,
    saved: Saved,
    version: Option<u64>,
    /// The table and the column that are being read.
    table: Option<Table>,
    column: Option<Column>,
    /// The first thing that was wrong, unless it is the version.
    problem: Option<Error>,
    /// Whether the input has shown itself to be a save, by its version, another whole field or the start of a table.
    is_save: bool,
    /// Set until the first key of a save in RON. If structs are written with their names, that key is `Save`.
    ron: Option<&'r Log>,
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

    fn check_version<E: de::Error>(&mut self, version: u64, is_named: bool) -> Result<(), E> {
        self.is_save = true;
        self.problem = Some(match version {
            _ if !is_named && !is_like_version(version) => {
                error!(InvalidSave, "{NOT_A_SAVE}: it would have version {version}")
            }
            1..=VERSION => {
                self.version = Some(version);
                return Ok(());
            }
            0 => damaged!("there is no version 0"),
            _ => error!(
                InvalidSave,
                "the save has version {version} of the format, which is newer than version {VERSION} that this \
                 program reads; load it with a newer program"
            ),
        });
        Err(E::custom("unknown version"))
    }

    /// The fields of a save or of a table, in order. Until the version is known, they are those of the latest.
    fn fields(&self, of: Part) -> &'static [&'static str] {
        match (of, self.version) {
            (Part::Save, Some(1)) => SAVE_FIELDS_1,
            (Part::Save, _) => SAVE_FIELDS,
            (_, Some(1)) => TABLE_FIELDS_1,
            _ => TABLE_FIELDS,
        }
    }

    fn set_reusable(&mut self, runs: Vec<IdRun>) {
        for run @ (first, count) in runs {
            match from_run(run) {
                Some(ids) => self.saved.free.extend(ids),
                None => self.note(damaged!("a run of reusable ids cannot begin at {first} and count {count}")),
            }
        }
    }

    fn set_vacant(&mut self, runs: Vec<(u32, u32)>) {
        for (first, count) in runs {
            match first.checked_add(count).filter(|_| (1..=LONGEST_RUN).contains(&count)) {
                Some(end) => self.saved.vacant.extend(first..end),
                None => self.note(damaged!("a run of vacant indexes cannot begin at {first} and count {count}")),
            }
        }
    }

    /// Checks the names among the rows at once, since a mistyped id reads as one, and would leave a gap in the ids.
    fn set_entities(&mut self, entities: Vec<Name>) {
        if let Some(Name::Type(name)) = entities.iter().find(|name| matches!(name, Name::Type(_))) {
            if entities.len() > 1 {
                self.note(damaged!("`{name}` is not an entity's id, or is a type that shares its table"));
            } else if let Err(problem) = self.registry.type_named(name) {
                self.note(problem);
            }
        }
        self.table().entities = entities;
    }

    fn open_column<E: de::Error>(&mut self, section: Section, text: Box<str>) -> Result<(), E> {
        let name = match section {
            Section::Keys | Section::Bytes => Name::Type(text),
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
            if !self.column().values.ignores() {
                return de::Error::custom(cause);
            }
            let problem = self.unreadable(&cause).within(format_args!(
                "a dropped value cannot be passed over; if the format does not describe itself, \
                 register the old type under its name and `skip` it"
            ));
            self.stop(problem)
        })
    }
}

/// What comes next in the input.
#[derive(Clone, Copy)]
enum Part {
    Save,
    /// What follows the name of the save's struct in RON.
    AfterName,
    Version,
    Fresh,
    Free,
    Reusable,
    Retired,
    External,
    Vacant,
    Keys,
    UnsavedKeys,
    Bytes,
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
    /// The field of a save, in any version, or of a table, that has this name.
    fn field(self, name: &str) -> Option<Part> {
        Some(match (self, name) {
            (Part::Save, "version") => Part::Version,
            (Part::Save, "fresh") => Part::Fresh,
            (Part::Save, "free") => Part::Free,
            (Part::Save, "reusable") => Part::Reusable,
            (Part::Save, "retired") => Part::Retired,
            (Part::Save, "external") => Part::External,
            (Part::Save, "vacant") => Part::Vacant,
            (Part::Save, "keys") => Part::Keys,
            (Part::Save, "unsaved_keys") => Part::UnsavedKeys,
            (Part::Save, "bytes") => Part::Bytes,
            (Part::Save, "requires") => Part::Requires,
            (Part::Save, "tables") => Part::Tables,
            (Part::Table, "entities") => Part::Entities,
            (Part::Table, "components") => Part::Columns(Section::Components),
            (Part::Table, "keys") => Part::Columns(Section::Keys),
            (Part::Table, "bytes") => Part::Columns(Section::Bytes),
            (Part::Table, "targets") => Part::Columns(Section::Targets),
            (Part::Table, "sources") => Part::Columns(Section::Sources),
            _ => return None,
        })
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
            Part::AfterName => input.deserialize_any(At(reader, Part::Save))?,
            Part::Version => reader.check_version(u64::deserialize(input)?, true)?,
            Part::Free => reader.saved.free = Vec::deserialize(input)?,
            Part::Fresh => reader.saved.fresh = Some(u32::deserialize(input)?),
            Part::Reusable => reader.set_reusable(Vec::deserialize(input)?),
            Part::UnsavedKeys => reader.saved.unsaved_keys = Vec::deserialize(input)?,
            Part::Retired => reader.saved.retired = Vec::deserialize(input)?,
            Part::External => reader.saved.external = u32::deserialize(input)?,
            Part::Vacant => reader.set_vacant(Vec::deserialize(input)?),
            Part::Keys | Part::Bytes | Part::Requires | Part::Columns(_) => input.deserialize_map(At(reader, part))?,
            Part::Tables | Part::Column | Part::Cell => input.deserialize_seq(At(reader, part))?,
            Part::Table => {
                (reader.table, reader.is_save) = (Some(Table::default()), true);
                input.deserialize_struct("Table", reader.fields(part), At(reader, part))?;
                reader.saved.tables.extend(reader.table.take());
            }
            Part::Entities => reader.set_entities(Vec::deserialize(input)?),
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
            Part::Save => read_unnamed_save(reader, items)?,
            Part::Table => read_unnamed_fields(reader, part, 0, items)?,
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
            Part::Keys => reader.saved.keys = read_entries(entries)?,
            Part::Bytes => reader.saved.bytes = read_entries(entries)?,
            Part::Requires => reader.saved.requires = read_entries(entries)?,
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

/// A map's entries as they come, so that a name which is there twice can be found.
fn read_entries<'de, A: MapAccess<'de>, V: Deserialize<'de>>(mut entries: A) -> Result<Vec<(Box<str>, V)>, A::Error> {
    core::iter::from_fn(|| entries.next_entry().transpose()).collect()
}

fn read_cell<'de, A: SeqAccess<'de>>(reader: &mut Reader<'_>, mut items: A) -> Result<(), A::Error> {
    let (section, mut len) = (reader.column().section, 0_u32);
    let most = if matches!(section, Section::Targets | Section::Sources) { u32::MAX } else { 1 };
    while match section {
        Section::Targets => items.next_element_seed(At(reader, Part::Link))?,
        Section::Sources => items.next_element()?.map(|source| reader.column().ends.push(source)),
        Section::Components | Section::Keys | Section::Bytes => items.next_element_seed(At(reader, Part::Value))?,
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

/// Reads a save whose fields go by position. Only its numbers can tell it from input in another format.
fn read_unnamed_save<'de, A: SeqAccess<'de>>(reader: &mut Reader<'_>, mut items: A) -> Result<(), A::Error> {
    // Unless the format stores the length, this is the one that it was asked for.
    let len = items.size_hint().unwrap_or(SAVE_FIELDS.len());
    let short = |reader, len| de::Error::invalid_length(len, &At(reader, Part::Save));
    let Some(version) = items.next_element()? else { return Err(short(reader, 0)) };
    if (1..=VERSION).contains(&version) && len != SAVE_FIELDS.len() && (version, len) != (1, SAVE_FIELDS_1.len()) {
        return Err(short(reader, len));
    }
    reader.check_version(version, false)?;
    let outcome = read_unnamed_fields(reader, Part::Save, 1, items);
    // No world gives either, but postcard reads them in the zeros of a version that is written in eight bytes.
    if reader.saved.fresh == Some(0) {
        reader.problem = Some(error!(InvalidSave, "{NOT_A_SAVE}: its ids would begin at generation 0"));
    } else if outcome.is_ok() && reader.saved.tables.is_empty() {
        reader.note(error!(InvalidSave, "{NOT_A_SAVE}: it has no table"));
    }
    outcome
}

fn read_unnamed_fields<'de, A: SeqAccess<'de>>(
    reader: &mut Reader<'_>,
    part: Part,
    first: usize,
    mut items: A,
) -> Result<(), A::Error> {
    for (position, field) in reader.fields(part).iter().filter_map(|name| part.field(name)).enumerate().skip(first) {
        if items.next_element_seed(At(reader, field))?.is_none() {
            return Err(de::Error::invalid_length(position, &At(reader, part)));
        }
    }
    Ok(())
}

fn read_fields<'de, A: MapAccess<'de>>(reader: &mut Reader<'_>, part: Part, mut entries: A) -> Result<(), A::Error> {
    let mut seen = Vec::new();
    while let Some(name) = entries.next_key_seed(Field(reader.fields(part)))? {
        if let (Some(log), "Save") = (reader.ron.take(), &*name) {
            log.ron_names_structs.set(true);
            return entries.next_value_seed(At(reader, Part::AfterName));
        }
        match part.field(&name) {
            Some(_) if seen.contains(&name) => return Err(de::Error::custom(format_args!("duplicate field `{name}`"))),
            Some(field) => {
                entries.next_value_seed(At(reader, field))?;
                seen.push(name);
                reader.is_save = true;
            }
            None => {
                // The value comes first, since a name without quotes that is cut short is unknown too.
                entries.next_value::<IgnoredAny>()?;
                reader.note(damaged!("there is an unknown field `{name}`{}", reader.place()));
            }
        }
    }
    let expected = reader.fields(part);
    if let Some(missing) =
        expected.iter().find(|&&name| !seen.contains(&name.into()) && !OPTIONAL_FIELDS.contains(&name))
    {
        reader.note(damaged!("the field `{missing}` is missing{}", reader.place()));
    }
    if let Some(other) = seen.iter().find(|name| !expected.contains(&&***name)) {
        reader.note(damaged!("there is an unknown field `{other}`, which belongs to another version"));
    }
    Ok(())
}

/// Reads the name of a field, which some formats give as a position among these.
struct Field(&'static [&'static str]);

impl<'de> DeserializeSeed<'de> for Field {
    type Value = Cow<'static, str>;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Self::Value, D::Error> {
        input.deserialize_identifier(self)
    }
}

impl Visitor<'_> for Field {
    type Value = Cow<'static, str>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the name of a field")
    }

    fn visit_u64<E>(self, position: u64) -> Result<Self::Value, E> {
        let known = usize::try_from(position).ok().and_then(|position| self.0.get(position));
        Ok(known.map_or_else(|| format!("{position}").into(), |&name| name.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(self.0.iter().find(|&&name| name == text).map_or_else(|| String::from(text).into(), |&name| name.into()))
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Self::Value, E> {
        self.visit_str(&String::from_utf8_lossy(bytes))
    }
}
