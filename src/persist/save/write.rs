//! Writes a save, straight from the world's columns.
//!
//! Every list and map says its length first, which formats such as postcard need.

use super::codec::Kind;
use super::format::{Name, SAVE_FIELDS, Section, TABLE_FIELDS, VERSION, to_runs};
use super::registry::Registry;
use super::{fate::Column, plan::Plan, plan::Table};
use crate::base::{error::Result, handle::Entity};
use crate::store::Store;
use crate::store::record::Role;
use alloc::vec::Vec;
use core::{fmt, ops::Range};
use serde::ser::{self, Serialize, SerializeMap, SerializeSeq, SerializeStruct, Serializer};

/// A world and a registry, ready for a serde format. See [`World::save`](crate::World::save).
#[derive(Clone, Copy)]
#[must_use = "nothing is saved until this is serialized"]
pub struct Save<'a> {
    store: &'a Store,
    registry: &'a Registry,
    /// Counted once, since other threads can go on reserving.
    reserved: u64,
}

impl<'a> Save<'a> {
    pub(super) fn new(store: &'a Store, registry: &'a Registry) -> Save<'a> {
        Save { store, registry, reserved: store.entities().reserved() as u64 }
    }

    /// Fails, naming the type, if the world stores one that the registry neither names nor skips.
    ///
    /// Serializing makes the same check before it writes anything, but some formats, such as postcard, lose the message.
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
        let entities = self.store.entities();
        let upcoming = (self.reserved..entities.free.len() as u64).map(|skipped| entities.upcoming(skipped));
        let unused = (0_u32..).zip(&entities.slots).filter(|(_, slot)| slot.generation == 0).map(|(index, _)| index);
        let unclaimed =
            unused.clone().take_while(|&index| index < entities.external).map(|index| Entity::new(index, 1));
        let unclaimed = to_runs(unclaimed).into_iter().map(|(first, count)| (first.index(), count.unsigned_abs()));
        let used_up = unused.filter(|&index| index >= entities.external);
        // The reserved ids follow the rows of the table without components.
        let reserved = Table { rows: &[], columns: Vec::new() };
        let reserved = (self.reserved > 0).then_some(Written { plan, table: &reserved, reserved: 0..self.reserved });
        let written = |table| Written { plan, table, reserved: 0..0 };
        let (bare, others) = plan.tables.split_at(plan.bare_tables);
        let written = bare.iter().map(written).chain(reserved).chain(others.iter().map(written));

        let [version, fresh, reusable, retired, external, vacant, keys, unsaved_keys, requires, tables] = *SAVE_FIELDS;
        let mut save = serializer.serialize_struct("Save", SAVE_FIELDS.len())?;
        save.serialize_field(version, &VERSION)?;
        save.serialize_field(fresh, &entities.fresh)?;
        save.serialize_field(reusable, &to_runs(upcoming))?;
        save.serialize_field(retired, &List(used_up))?;
        save.serialize_field(external, &entities.external)?;
        save.serialize_field(vacant, &List(unclaimed))?;
        save.serialize_field(keys, &plan.keys)?;
        save.serialize_field(unsaved_keys, &plan.unsaved_keys)?;
        save.serialize_field(requires, &plan.requires)?;
        save.serialize_field(tables, &List(written))?;
        save.end()
    }
}

#[derive(Clone)]
struct Written<'p> {
    plan: &'p Plan<'p>,
    table: &'p Table<'p>,
    /// The reserved ids that follow its rows.
    reserved: Range<u64>,
}

impl Serialize for Written<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Written { plan, table, .. } = *self;
        let reserved = self.reserved.clone().map(|skipped| plan.store.entities().upcoming(skipped));
        let entities = table.rows.iter().copied().chain(reserved).filter_map(|entity| plan.name(entity));

        let mut fields = serializer.serialize_struct("Table", TABLE_FIELDS.len())?;
        fields.serialize_field(TABLE_FIELDS[0], &List(entities))?;
        let sections = [Section::Components, Section::Keys, Section::Targets, Section::Sources];
        for (&field, section) in TABLE_FIELDS[1..].iter().zip(sections) {
            fields.serialize_field(field, &Columns { plan, table, section })?;
        }
        fields.end()
    }
}

struct Columns<'p> {
    plan: &'p Plan<'p>,
    table: &'p Table<'p>,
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
        match (column.kind, &store.registry()[column.component].role) {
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

struct List<I>(I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for List<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut list = serializer.serialize_seq(Some(self.0.clone().count()))?;
        self.0.clone().try_for_each(|item| list.serialize_element(&item))?;
        list.end()
    }
}

/// A name as a string in every format, since not all take other keys in a map.
pub(super) struct Text<'a>(pub(super) Name<&'a str>);

impl Serialize for Text<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}
