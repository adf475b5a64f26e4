//! Decides what a save holds, and in which order, before any of it is written.
//!
//! Every list is in the world's visible order or sorted by name, never in the order of component ids.

use super::fate::{Column, Fate, Fates, unregistered};
use super::{bytes::ByteDefinition, format::Name, registry::Registry};
use crate::base::{error::Result, handle::Entity, ids::ComponentId};
use crate::store::tables::Flags;
use crate::store::{Store, record::Role};
use alloc::collections::BTreeMap;
use alloc::vec::Vec;

/// A table with maybe values or links is written in parts of so many rows, each with only the columns that it has a
/// value in. So a rare value does not cost a cell in every row.
const PART: usize = 128;

struct Table<'a> {
    rows: &'a [Entity],
    columns: Vec<ComponentId>,
}

/// One table of a save.
#[derive(Clone, Copy)]
pub(super) struct Part<'p> {
    /// Consecutive rows of one of the world's tables, or else reserved ids, which have no columns.
    pub(super) rows: &'p [Entity],
    /// Sorted by section and name.
    pub(super) columns: &'p [ComponentId],
}

pub(super) struct Plan<'a> {
    pub(super) store: &'a Store,
    registry: &'a Registry,
    /// By component id.
    columns: Vec<Fate<Column<'a>>>,
    pub(super) keys: BTreeMap<&'a str, Entity>,
    /// The run-time components that are left out, sorted.
    pub(super) unsaved_keys: Vec<(&'a str, Entity)>,
    pub(super) bytes: BTreeMap<&'a str, (Entity, ByteDefinition)>,
    pub(super) requires: BTreeMap<&'a str, Vec<&'a str>>,
    /// The entities of types come last, with one table each.
    tables: Vec<Table<'a>>,
    /// How many of the first are parts of the table without ordinary components.
    bare_tables: usize,
}

impl<'a> Plan<'a> {
    pub(super) fn new(store: &'a Store, registry: &'a Registry) -> Result<Plan<'a>> {
        let (columns, keys, unsaved_keys, bytes, requires, tables) = Default::default();
        let mut plan = Plan { store, registry, columns, keys, unsaved_keys, bytes, requires, tables, bare_tables: 0 };
        for (index, record) in store.records().all.iter().enumerate() {
            let fate = plan.fates().of_column(ComponentId::new(index));
            match (&record.role, record.entity, &fate) {
                (Role::Key(key), Some(entity), _) if record.descriptor.is_bytes() => {
                    plan.bytes.insert(&key.name, (entity, ByteDefinition::of(&record.descriptor)));
                }
                (Role::Key(key), Some(entity), Fate::Saved(_)) => _ = plan.keys.insert(&key.name, entity),
                (Role::Key(key), Some(entity), Fate::Skipped) => plan.unsaved_keys.push((&key.name, entity)),
                (Role::Key { .. }, _, Fate::Unregistered) => return Err(unregistered(record)),
                _ => {}
            }
            plan.columns.push(fate);
        }
        plan.unsaved_keys.sort_unstable();
        plan.list_tables()?;
        plan.list_type_entities()?;
        plan.list_requirements();
        Ok(plan)
    }

    fn fates(&self) -> Fates<'a> {
        Fates { store: self.store, registry: self.registry }
    }

    /// A column of one of `tables`.
    pub(super) fn column(&self, component: ComponentId) -> &Column<'a> {
        match &self.columns[component.index()] {
            Fate::Saved(column) => column,
            _ => unreachable!("only saved columns are listed"),
        }
    }

    /// `None` if the entity stands for a type that is left out.
    #[inline(always)]
    pub(super) fn name(&self, entity: Entity) -> Option<Name<&'a str>> {
        if entity.is_type() { self.type_name(entity).map(Name::Type) } else { Some(Name::Entity(entity)) }
    }

    #[cold]
    fn type_name(&self, entity: Entity) -> Option<&'a str> {
        if let Fate::Saved((Name::Type(name), _)) = self.fates().of_entity(entity) { Some(name) } else { None }
    }

    /// The name of a row of one of the tables.
    #[inline(always)]
    pub(super) fn row(&self, entity: Entity) -> Name<&'a str> {
        self.name(entity).expect("only saved entities are listed")
    }

    /// All the tables of the save. The reserved ids follow the rows of the table without components.
    pub(super) fn tables<'p>(&'p self, reserved: &'p [Entity]) -> impl Iterator<Item = Part<'p>> + Clone {
        let part = |table: &'p Table<'p>| Part { rows: table.rows, columns: &table.columns };
        let reserved = (!reserved.is_empty()).then_some(Part { rows: reserved, columns: &[] });
        let (bare, others) = self.tables.split_at(self.bare_tables);
        bare.iter().map(part).chain(reserved).chain(others.iter().map(part))
    }

    /// The saved columns of some rows, in order, given those that the rows have in their table. Fails if one of them holds
    /// a value of an unregistered type.
    fn saved_columns(
        &self,
        rows: &[Entity],
        components: impl Iterator<Item = ComponentId>,
    ) -> Result<Vec<ComponentId>> {
        let (store, mut saved) = (self.store, Vec::new());
        let mapped = if store.has_mapped_links() { rows } else { &[] };
        let mapped = mapped.iter().flat_map(|&entity| store.mapped_sides(entity));
        for component in components.chain(mapped.map(|(relation, side)| store.relations()[relation].column(side))) {
            match self.columns[component.index()] {
                Fate::Saved(_) => saved.push(component),
                Fate::Unregistered if !rows.is_empty() => {
                    let record = &store.records()[component];
                    // A component's entity that serves as a relation lacks a name for the same reason as its type.
                    let own = record.entity.and_then(|entity| store.records().by_entity.get(&entity));
                    return Err(unregistered(own.map_or(record, |&own| &store.records()[own])));
                }
                _ => {}
            }
        }
        saved.sort_unstable_by_key(|&component| (self.column(component).section, self.column(component).name));
        saved.dedup();
        Ok(saved)
    }

    fn list_tables(&mut self) -> Result<()> {
        let tables = self.store.tables();
        for table in tables.ordinary() {
            let (rows, signature) = (tables.rows(table), tables.signature(table));
            let columns = self.saved_columns(rows, tables.components_among(table, 0..rows.len()))?;
            // Only what is saved decides this, so that a transient value leaves no trace.
            let is_dense = columns.iter().all(|component| signature.binary_search(component).is_ok());
            if !is_dense && rows.len() > PART {
                for (start, rows) in (0..).step_by(PART).zip(rows.chunks(PART)) {
                    let columns =
                        self.saved_columns(rows, tables.components_among(table, start..start + rows.len()))?;
                    self.tables.push(Table { rows, columns });
                }
            } else if !rows.is_empty() || columns.len() == signature.len() {
                // Without one of its columns, an empty table would hold the place of another.
                self.tables.push(Table { rows, columns });
            }
            if signature.is_empty() {
                self.bare_tables = self.tables.len();
            }
        }
        Ok(())
    }

    /// Nothing shows which tables these entities are in, so only what they hold is saved.
    fn list_type_entities(&mut self) -> Result<()> {
        let (store, mut named) = (&self.store, BTreeMap::new());
        for table in store.tables().ids().filter(|&table| store.tables().flags(table).any(Flags::TYPES)) {
            for rows in store.tables().rows(table).chunks(1) {
                let (entity, fate) = (rows[0], self.fates().of_entity(rows[0]));
                if matches!(fate, Fate::Skipped) {
                    continue;
                }
                let own = store.records().by_entity[&entity];
                let held =
                    store.components(entity).filter(|&component| !store.records()[component].is_transient_on(entity));
                let columns = self.saved_columns(rows, held)?;
                match fate {
                    _ if columns.is_empty() => {}
                    Fate::Saved((name, _)) => _ = named.insert(name, Table { rows, columns }),
                    _ => return Err(unregistered(&store.records()[own])),
                }
            }
        }
        self.tables.extend(named.into_values());
        Ok(())
    }

    /// Lists what the saved components require, so that a load can tell a new requirement from one that was removed.
    fn list_requirements(&mut self) {
        for &component in self.tables.iter().flat_map(|table| &table.columns) {
            let record = &self.store.records()[component];
            if record.has_requirements
                && let Name::Type(name) = self.column(component).name
            {
                self.requires.entry(name).or_insert_with(|| {
                    let requirements = record.descriptor.requirements();
                    let required = requirements.iter().map(|required| required.descriptor());
                    let types = required.filter(|required| !required.transient).map(|required| required.value_type);
                    let saved = types.filter(|&stored| !self.registry.skips(stored));
                    let mut names: Vec<_> = saved.filter_map(|stored| self.registry.name_of_type(stored)).collect();
                    names.sort_unstable();
                    names
                });
            }
        }
    }
}
