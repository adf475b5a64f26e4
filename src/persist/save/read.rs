//! Parses a save into buffers, whatever the order of its fields. This checks only the shape; `build` checks that the
//! contents are consistent.
//!
//! No count in the input is trusted. Memory grows only as items are read, and every item takes some input even if its
//! value takes none: a cell has a length, and a link has an end.
//!
//! A format's error type can carry only text, so our own errors are kept in `Parser::error`. An unknown field or name
//! does not stop the parse, because the `version` field may come later and show that the real cause is a newer version.

use super::buffered::LoadScope;
use super::format::{
    IdRun, MAX_RUN, Name, OPTIONAL_FIELDS, SAVE_FIELDS, SAVE_FIELDS_1, Section, TABLE_FIELDS, TABLE_FIELDS_1, VERSION,
    damaged, from_run,
};
use super::parsed::{Column, ParsedSave, Table};
use super::registry::{ReadRule, Registry};
use super::relay::{Failure, RelayState};
use super::ron;
use crate::base::error::{Error, Result, error};
use alloc::{borrow::Cow, boxed::Box, format, string::String, vec::Vec};
use core::fmt;
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

const NOT_A_SAVE: &str = "the input is not a save, or in another format";

/// In a format without field names, whether the first number could be a version. Any other number is more likely the
/// start of a text file, or of another binary format.
fn is_like_version(number: u64) -> bool {
    u8::try_from(number).is_ok_and(|byte| (1..b' ').contains(&byte) && !byte.is_ascii_whitespace())
}

pub(super) fn read<'de, D: Deserializer<'de>>(registry: &Registry, deserializer: D) -> Result<ParsedSave> {
    let _scope = LoadScope::begin(!deserializer.is_human_readable());
    let (saved, state) = (ParsedSave::default(), RelayState::default());
    let (version, table, column, error, ron) = Default::default();
    let mut parser = Parser { registry, saved, version, table, column, error, is_save: false, ron };
    let outcome = if ron::is_format_of::<D::Error>() {
        parser.ron = Some(&state);
        ron::read_as_buffer(&state, deserializer, PartSeed(&mut parser, Part::Save))
    } else {
        PartSeed(&mut parser, Part::Save).deserialize(state.relay(deserializer))
    };
    parser.finish(outcome)
}

struct Parser<'r> {
    registry: &'r Registry,
    saved: ParsedSave,
    version: Option<u64>,
    /// The table and the column that are being read.
    table: Option<Table>,
    column: Option<Column>,
    /// The first error that was found. A bad version replaces it, since that explains the others.
    error: Option<Error>,
    /// Whether the input is recognisably a save: its version, another whole field, or the start of a table has been
    /// read.
    is_save: bool,
    /// `Some` in RON until the first map key has been read. If the file has struct names, that key is `Save`.
    ron: Option<&'r RelayState>,
}

impl Parser<'_> {
    /// Returns the save, or the error that best explains why there is none. `outcome` is the format's result.
    fn finish(mut self, outcome: Result<(), Failure>) -> Result<ParsedSave> {
        match (self.error.take(), outcome) {
            (_, Err(cause)) if !self.is_save => Err(error!(InvalidSave, "{NOT_A_SAVE}, or truncated: {cause}")),
            (_, Ok(())) if !self.is_save => Err(error!(InvalidSave, "{NOT_A_SAVE}: it has no field `version`")),
            (Some(error), _) => Err(error),
            (None, Err(cause)) => Err(self.unreadable(&cause)),
            (None, Ok(())) => Ok(self.saved),
        }
    }

    fn table(&mut self) -> &mut Table {
        self.table.get_or_insert_default()
    }

    fn column(&mut self) -> &mut Column {
        self.column.as_mut().expect("a cell is read only inside a column")
    }

    /// Records an error, unless there is one already, and lets the parse continue.
    fn report(&mut self, error: Error) {
        self.error.get_or_insert(error);
    }

    /// Records an error, unless there is one already, and makes the format's error that ends the parse.
    fn stop<E: de::Error>(&mut self, error: Error) -> E {
        E::custom(self.error.get_or_insert(error))
    }

    /// Where the parser is, as a phrase for an error message.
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

    /// Ends the parse unless the version is supported. `is_named` is whether the format names its fields.
    fn check_version<E: de::Error>(&mut self, version: u64, is_named: bool) -> Result<(), E> {
        self.is_save = true;
        self.error = Some(match version {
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

    /// The fields of a save or of a table, in order. Until the version is known, these are the latest version's.
    fn fields(&self, of: Part) -> &'static [&'static str] {
        match (of, self.version) {
            (Part::Save, Some(1)) => SAVE_FIELDS_1,
            (Part::Save, _) => SAVE_FIELDS,
            (_, Some(1)) => TABLE_FIELDS_1,
            _ => TABLE_FIELDS,
        }
    }

    /// Reports a required field that is not among those `seen`, or one that this version does not have.
    fn check_fields(&mut self, of: Part, seen: &[Cow<'static, str>]) {
        let expected = self.fields(of);
        let is_missing = |name: &&&str| !seen.contains(&(**name).into()) && !OPTIONAL_FIELDS.contains(name);
        if let Some(missing) = expected.iter().find(is_missing) {
            self.report(damaged!("the field `{missing}` is missing{}", self.place()));
        }
        if let Some(other) = seen.iter().find(|name| !expected.contains(&name.as_ref())) {
            self.report(damaged!("there is an unknown field `{other}`, which belongs to another version"));
        }
    }

    fn set_reusable(&mut self, runs: Vec<IdRun>) {
        for run @ (first, count) in runs {
            match from_run(run) {
                Some(ids) => self.saved.free.extend(ids),
                None => self.report(damaged!("a run of reusable ids cannot begin at {first} and count {count}")),
            }
        }
    }

    fn set_vacant(&mut self, runs: Vec<(u32, u32)>) {
        for (first, count) in runs {
            match first.checked_add(count).filter(|_| (1..=MAX_RUN).contains(&count)) {
                Some(end) => self.saved.vacant.extend(first..end),
                None => self.report(damaged!("a run of vacant indexes cannot begin at {first} and count {count}")),
            }
        }
    }

    /// Checks type names among the rows immediately. A mistyped id parses as a type's name, and would otherwise be
    /// reported later as a gap in the ids.
    fn set_entities(&mut self, entities: Vec<Name>) {
        if let Some(Name::Type(name)) = entities.iter().find(|name| matches!(name, Name::Type(_))) {
            if entities.len() > 1 {
                self.report(damaged!("`{name}` is not an entity's id, or is a type that shares its table"));
            } else if let Err(error) = self.registry.type_named(name) {
                self.report(error);
            }
        }
        self.table().entities = entities;
    }

    fn open_column<E: de::Error>(&mut self, section: Section, text: Box<str>) -> Result<(), E> {
        let name = match section {
            Section::Keys | Section::Bytes => Name::Type(text),
            _ => Name::parse(&text).ok_or_else(|| self.stop(damaged!("no entity has the id {text}")))?,
        };
        let rule = self.registry.column_named(section, &name).unwrap_or_else(|error| {
            self.report(error);
            ReadRule::ignoring()
        });
        let values = (rule.codec.new_buffer)();
        self.column = Some(Column { section, name, lens: Vec::new(), ends: Vec::new(), values });
        Ok(())
    }

    fn read_value<'de, D: Deserializer<'de>>(&mut self, deserializer: D) -> Result<(), D::Error> {
        let outcome = self.column().values.read_one(&mut <dyn erased_serde::Deserializer>::erase(deserializer));
        outcome.map_err(|cause| {
            if !self.column().values.ignores() {
                return de::Error::custom(cause);
            }
            let error = self.unreadable(&cause).within(format_args!(
                "a dropped value cannot be passed over; if the format does not describe itself, \
                 register the old type under its name and `skip` it"
            ));
            self.stop(error)
        })
    }
}

/// The part of a save that the parser expects next.
#[derive(Clone, Copy)]
enum Part {
    Save,
    /// The save's fields, after the struct name `Save` in RON.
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
    /// Finds a field by name, in a save of any version or in a table.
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

/// The seed and the visitor that read one part of a save into the parser.
struct PartSeed<'a, 'r>(&'a mut Parser<'r>, Part);

impl<'de> DeserializeSeed<'de> for PartSeed<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        let PartSeed(parser, part) = self;
        match part {
            Part::Save => input.deserialize_struct("Save", SAVE_FIELDS, PartSeed(parser, part))?,
            Part::AfterName => input.deserialize_any(PartSeed(parser, Part::Save))?,
            Part::Version => parser.check_version(u64::deserialize(input)?, true)?,
            Part::Free => parser.saved.free = Vec::deserialize(input)?,
            Part::Fresh => parser.saved.fresh = Some(u32::deserialize(input)?),
            Part::Reusable => parser.set_reusable(Vec::deserialize(input)?),
            Part::UnsavedKeys => parser.saved.unsaved_keys = Vec::deserialize(input)?,
            Part::Retired => parser.saved.retired = Vec::deserialize(input)?,
            Part::External => parser.saved.external = u32::deserialize(input)?,
            Part::Vacant => parser.set_vacant(Vec::deserialize(input)?),
            Part::Keys | Part::Bytes | Part::Requires | Part::Columns(_) => {
                input.deserialize_map(PartSeed(parser, part))?
            }
            Part::Tables | Part::Column | Part::Cell => input.deserialize_seq(PartSeed(parser, part))?,
            Part::Table => {
                (parser.table, parser.is_save) = (Some(Table::default()), true);
                input.deserialize_struct("Table", parser.fields(part), PartSeed(parser, part))?;
                parser.saved.tables.extend(parser.table.take());
            }
            Part::Entities => parser.set_entities(Vec::deserialize(input)?),
            Part::Link => input.deserialize_tuple(2, PartSeed(parser, part))?,
            Part::Value => parser.read_value(input)?,
        }
        Ok(())
    }
}

impl<'de> Visitor<'de> for PartSeed<'_, '_> {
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
        let PartSeed(parser, part) = self;
        let short = |parser, len| de::Error::invalid_length(len, &PartSeed(parser, part));
        match part {
            Part::Save => read_unnamed_save(parser, items)?,
            Part::Table => read_unnamed_fields(parser, part, 0, items)?,
            Part::Tables => while items.next_element_seed(PartSeed(parser, Part::Table))?.is_some() {},
            Part::Column => while items.next_element_seed(PartSeed(parser, Part::Cell))?.is_some() {},
            Part::Cell => read_cell(parser, items)?,
            Part::Link => {
                let Some(target) = items.next_element()? else { return Err(short(parser, 0)) };
                parser.column().ends.push(target);
                items.next_element_seed(PartSeed(parser, Part::Value))?.ok_or_else(|| short(parser, 1))?;
            }
            _ => return Err(de::Error::invalid_type(de::Unexpected::Seq, &PartSeed(parser, part))),
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let PartSeed(parser, part) = self;
        match part {
            Part::Save | Part::Table => read_fields(parser, part, entries)?,
            Part::Keys => parser.saved.keys = read_entries(entries)?,
            Part::Bytes => parser.saved.bytes = read_entries(entries)?,
            Part::Requires => parser.saved.requires = read_entries(entries)?,
            Part::Columns(section) => {
                while let Some(name) = entries.next_key()? {
                    parser.open_column(section, name)?;
                    entries.next_value_seed(PartSeed(parser, Part::Column))?;
                    let column = parser.column.take();
                    parser.table().columns.extend(column);
                }
            }
            _ => return Err(de::Error::invalid_type(de::Unexpected::Map, &PartSeed(parser, part))),
        }
        Ok(())
    }
}

/// Reads a map's entries into a list, so that `build` can detect a repeated name.
fn read_entries<'de, A: MapAccess<'de>, V: Deserialize<'de>>(mut entries: A) -> Result<Vec<(Box<str>, V)>, A::Error> {
    core::iter::from_fn(|| entries.next_entry().transpose()).collect()
}

fn read_cell<'de, A: SeqAccess<'de>>(parser: &mut Parser<'_>, mut items: A) -> Result<(), A::Error> {
    let (section, mut len) = (parser.column().section, 0_u32);
    let most = if matches!(section, Section::Targets | Section::Sources) { u32::MAX } else { 1 };
    while match section {
        Section::Targets => items.next_element_seed(PartSeed(parser, Part::Link))?,
        Section::Sources => items.next_element()?.map(|source| parser.column().ends.push(source)),
        Section::Components | Section::Keys | Section::Bytes => {
            items.next_element_seed(PartSeed(parser, Part::Value))?
        }
    }
    .is_some()
    {
        if len == most {
            return Err(parser.stop(damaged!("there are too many values{}", parser.place())));
        }
        len += 1;
    }
    parser.column().lens.push(len);
    Ok(())
}

/// Reads a save in a format that identifies fields by position. Only the numbers in it can show that the input is not a
/// save, or is in another format.
fn read_unnamed_save<'de, A: SeqAccess<'de>>(parser: &mut Parser<'_>, mut items: A) -> Result<(), A::Error> {
    // A format that does not store the length reports the one that it was asked for.
    let len = items.size_hint().unwrap_or(SAVE_FIELDS.len());
    let short = |parser, len| de::Error::invalid_length(len, &PartSeed(parser, Part::Save));
    let Some(version) = items.next_element()? else { return Err(short(parser, 0)) };
    if (1..=VERSION).contains(&version) && len != SAVE_FIELDS.len() && (version, len) != (1, SAVE_FIELDS_1.len()) {
        return Err(short(parser, len));
    }
    parser.check_version(version, false)?;
    let outcome = read_unnamed_fields(parser, Part::Save, 1, items);
    // No real save has generation 0 or no tables. postcard finds them when it reads a bincode save, whose version is
    // padded with zeros to eight bytes.
    if parser.saved.fresh == Some(0) {
        parser.error = Some(error!(InvalidSave, "{NOT_A_SAVE}: its ids would begin at generation 0"));
    } else if outcome.is_ok() && parser.saved.tables.is_empty() {
        parser.report(error!(InvalidSave, "{NOT_A_SAVE}: it has no table"));
    }
    outcome
}

/// Reads the fields of a save or of a table by position, starting with field number `first`.
fn read_unnamed_fields<'de, A: SeqAccess<'de>>(
    parser: &mut Parser<'_>,
    part: Part,
    first: usize,
    mut items: A,
) -> Result<(), A::Error> {
    for (position, field) in parser.fields(part).iter().filter_map(|name| part.field(name)).enumerate().skip(first) {
        if items.next_element_seed(PartSeed(parser, field))?.is_none() {
            return Err(de::Error::invalid_length(position, &PartSeed(parser, part)));
        }
    }
    Ok(())
}

/// Reads the fields of a save or of a table by name, in any order.
fn read_fields<'de, A: MapAccess<'de>>(parser: &mut Parser<'_>, part: Part, mut entries: A) -> Result<(), A::Error> {
    let mut seen = Vec::new();
    while let Some(name) = entries.next_key_seed(Field(parser.fields(part)))? {
        if let (Some(state), "Save") = (parser.ron.take(), &*name) {
            state.ron_names_structs.set(true);
            return entries.next_value_seed(PartSeed(parser, Part::AfterName));
        }
        match part.field(&name) {
            Some(_) if seen.contains(&name) => return Err(de::Error::custom(format_args!("duplicate field `{name}`"))),
            Some(field) => {
                entries.next_value_seed(PartSeed(parser, field))?;
                seen.push(name);
                parser.is_save = true;
            }
            None => {
                // Read the value before reporting the name. Truncated input can end inside an unquoted name, and should
                // be reported as truncated.
                entries.next_value::<IgnoredAny>()?;
                parser.report(damaged!("there is an unknown field `{name}`{}", parser.place()));
            }
        }
    }
    parser.check_fields(part, &seen);
    Ok(())
}

/// Reads the name of a field. Some formats give the field's position instead, which is looked up in this list.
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
