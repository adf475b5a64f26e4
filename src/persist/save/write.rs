//! Writes a save, straight from the world's columns.
//!
//! Every list and map gives its length up front, which formats such as postcard need.

use super::codec::Kind;
use super::format::{Name, SAVE_FIELDS, Section, TABLE_FIELDS, VERSION};
use super::registry::Registry;
use super::{classify::Column, ids::IdState, plan::Plan, plan::SavedTable};
use crate::base::{error::Result, handle::Entity};
use crate::store::Store;
use crate::store::record::Role;
use core::fmt;
use serde::ser::{self, Serialize, SerializeMap, SerializeSeq, SerializeStruct, Serializer};

/// A world that is ready to be serialized as a save. [`World::save`](crate::World::save) makes one.
#[derive(Clone, Copy)]
#[must_use = "nothing is saved until this is serialized"]
pub struct Save<'a> {
    store: &'a Store,
    registry: &'a Registry,
    /// The number of reserved ids. It is read only once, because other threads can go on reserving.
    reserved: usize,
}

impl<'a> Save<'a> {
    pub(super) fn new(store: &'a Store, registry: &'a Registry) -> Save<'a> {
        Save { store, registry, reserved: store.entities().reserved() }
    }

    /// Checks that the world can be saved with this registry, without serializing anything.
    ///
    /// Serializing makes the same check before it writes, but some formats, such as postcard, discard the error's
    /// message. [`Registry`] has an example.
    ///
    /// # Errors
    /// [`Unregistered`](crate::ErrorKind::Unregistered), with the type's name, if the world stores a type that the
    /// registry neither names nor skips.
    pub fn check(&self) -> Result<()> {
        Plan::new(self.store, self.registry).map(drop)
    }
}

impl fmt::Debug for Save<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Save").field("registry", self.registry).finish_non_exhaustive()
    }
}

impl Serialize for Save<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let plan = &Plan::new(self.store, self.registry).map_err(ser::Error::custom)?;
        let ids = IdState::new(self.store, self.reserved);
        let written = plan.tables(&ids.reserved).map(|table| TableFields { plan, table });

        let mut save = serializer.serialize_struct("Save", SAVE_FIELDS.len())?;
        write_head(plan, &ids, &mut save)?;
        save.serialize_field(SAVE_FIELDS[SAVE_FIELDS.len() - 1], &List(written))?;
        save.end()
    }
}

/// Writes every field of a save except the last one, `tables`.
pub(super) fn write_head<S: SerializeStruct>(plan: &Plan<'_>, ids: &IdState, save: &mut S) -> Result<(), S::Error> {
    let [version, fresh, reusable, retired, external, vacant, keys, unsaved_keys, bytes, requires, _] = *SAVE_FIELDS;
    save.serialize_field(version, &VERSION)?;
    save.serialize_field(fresh, &ids.fresh)?;
    save.serialize_field(reusable, &ids.reusable)?;
    save.serialize_field(retired, &ids.retired)?;
    save.serialize_field(external, &ids.external)?;
    save.serialize_field(vacant, &ids.vacant)?;
    save.serialize_field(keys, &plan.keys)?;
    save.serialize_field(unsaved_keys, &plan.unsaved_keys)?;
    save.serialize_field(bytes, &plan.bytes)?;
    save.serialize_field(requires, &plan.requires)
}

#[derive(Clone)]
struct TableFields<'p> {
    plan: &'p Plan<'p>,
    table: SavedTable<'p>,
}

impl Serialize for TableFields<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let TableFields { plan, table } = *self;
        let entities = table.rows.iter().map(|&entity| plan.row(entity));

        let mut fields = serializer.serialize_struct("Table", TABLE_FIELDS.len())?;
        fields.serialize_field(TABLE_FIELDS[0], &List(entities))?;
        let sections = [Section::Components, Section::Keys, Section::Bytes, Section::Targets, Section::Sources];
        for (&field, section) in TABLE_FIELDS[1..].iter().zip(sections) {
            fields.serialize_field(field, &Columns { plan, table, section })?;
        }
        fields.end()
    }
}

/// The columns in one section of a table, written as a map.
struct Columns<'p> {
    plan: &'p Plan<'p>,
    table: SavedTable<'p>,
    section: Section,
}

impl Serialize for Columns<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Columns { plan, table, section } = *self;
        let columns = table.columns.iter().map(|&component| plan.column(component));
        let columns = columns.filter(|column| column.section == section);
        let mut map = serializer.serialize_map(Some(columns.clone().count()))?;
        for column in columns {
            let cells = table.rows.iter().map(|&entity| Cell { plan, column, entity });
            map.serialize_entry(&Text(column.name), &List(cells))?;
        }
        map.end()
    }
}

/// What one entity has in one column.
struct Cell<'p> {
    plan: &'p Plan<'p>,
    column: &'p Column<'p>,
    entity: Entity,
}

impl Serialize for Cell<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Cell { plan, column, entity } = *self;
        let store = plan.store;
        match (column.kind, &store.records()[column.component].role) {
            (Kind::Link { get, .. }, &Role::Links(relation, side)) => {
                let links = store.linked(relation, side, entity).filter_map(|other| Some((plan.name(other)?, other)));
                if column.section == Section::Sources {
                    return List(links.map(|(source, _)| source)).serialize(serializer);
                }
                List(links.map(|(name, target)| (name, get(store, relation, entity, target)))).serialize(serializer)
            }
            (Kind::Value { get, .. }, _) => {
                List(get(store, entity, column.component).into_iter()).serialize(serializer)
            }
            _ => unreachable!("the plan gives a relation's codec only to a relation's columns"),
        }
    }
}

/// Writes an iterator as a sequence of known length, by counting a clone of it first.
struct List<I>(I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for List<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut list = serializer.serialize_seq(Some(self.0.clone().count()))?;
        self.0.clone().try_for_each(|item| list.serialize_element(&item))?;
        list.end()
    }
}

/// Writes a name as a string even in a binary format, because some formats allow only strings as map keys.
pub(super) struct Text<'a>(pub(super) Name<&'a str>);

impl Serialize for Text<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}
