//! Decides what a save holds, and in which order, before any of it is written.
//!
//! Every list is in the world's visible order or sorted by name, never in the order of component ids.

use super::codec::{Codec, Kind};
use super::format::{Name, Section};
use super::registry::{Registry, bare_codec, tag_codec};
use crate::base::error::{Error, Result, error};
use crate::base::handle::Entity;
use crate::base::ids::ComponentId;
use crate::store::Store;
use crate::store::keys::Unsaved;
use crate::store::record::{Record, Role, Side};
use crate::store::tables::Flags;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;

/// A table with maybe values or links is written in parts of so many rows, each with only the columns that it has a
/// value in. So a rare value does not cost a cell in every row.
const PART: usize = 128;

/// What becomes of a component, or of an entity that stands for one.
#[derive(Clone, Copy)]
enum Fate<T> {
    Saved(T),
    Skipped,
    Unregistered,
}

impl<T> Fate<T> {
    fn map<U>(self, change: impl FnOnce(T) -> U) -> Fate<U> {
        match self {
            Fate::Saved(saved) => Fate::Saved(change(saved)),
            Fate::Skipped => Fate::Skipped,
            Fate::Unregistered => Fate::Unregistered,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Column<'a> {
    pub(super) section: Section,
    pub(super) name: Name<&'a str>,
    pub(super) component: ComponentId,
    pub(super) kind: Kind,
}

pub(super) struct Table<'a> {
    pub(super) rows: &'a [Entity],
    /// Sorted by section and name.
    pub(super) columns: Vec<ComponentId>,
}

pub(super) struct Plan<'a> {
    pub(super) store: &'a Store,
    registry: &'a Registry,
    /// By component id.
    columns: Vec<Fate<Column<'a>>>,
    pub(super) keys: BTreeMap<&'a str, Entity>,
    /// The run-time components that are left out, sorted.
    pub(super) unsaved_keys: Vec<(&'a str, Entity)>,
    pub(super) requires: BTreeMap<&'a str, Vec<&'a str>>,
    /// The entities of types come last, with one table each.
    pub(super) tables: Vec<Table<'a>>,
    /// How many of the first are parts of the table without ordinary components.
    pub(super) bare_tables: usize,
}

impl<'a> Plan<'a> {
    pub(super) fn new(store: &'a Store, registry: &'a Registry) -> Result<Plan<'a>> {
        let (columns, keys, unsaved_keys, requires, tables) = Default::default();
        let mut plan = Plan { store, registry, columns, keys, unsaved_keys, requires, tables, bare_tables: 0 };
        for (index, record) in store.registry().records.iter().enumerate() {
            let fate = plan.fate_of_column(ComponentId::new(index), record);
            match (&record.role, record.entity, &fate) {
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

    /// A column of one of `tables`.
    pub(super) fn column(&self, component: ComponentId) -> &Column<'a> {
        match &self.columns[component.index()] {
            Fate::Saved(column) => column,
            _ => unreachable!("only saved columns are listed"),
        }
    }

    /// `None` if the entity stands for a type that is left out.
    pub(super) fn name(&self, entity: Entity) -> Option<Name<&'a str>> {
        if let Fate::Saved((name, _)) = self.fate_of_entity(entity) { Some(name) } else { None }
    }

    /// With the codec of the type that the entity stands for, if any.
    fn fate_of_entity(&self, entity: Entity) -> Fate<(Name<&'a str>, Option<&'a Codec>)> {
        if !entity.is_type() {
            return Fate::Saved((Name::Entity(entity), None));
        }
        let records = self.store.registry();
        let record = &records[records.by_entity[&entity]];
        let stored = match record.role {
            Role::Links(relation, Side::Out) => self.store.relations()[relation].rules.key,
            _ => record.descriptor.value_type,
        };
        match self.registry.name_of(stored) {
            _ if self.registry.skips(stored) => Fate::Skipped,
            Some(name) => Fate::Saved((Name::Type(name), self.registry.types.get(name))),
            None => Fate::Unregistered,
        }
    }

    fn fate_of_column(&self, component: ComponentId, record: &'a Record) -> Fate<Column<'a>> {
        let column = |section, name, codec: &Codec| Column { section, name, component, kind: codec.kind };
        match (&record.role, record.entity) {
            (Role::Key(key), _) => match self.registry.keys.get(&*key.name) {
                Some(codec) if codec.stored == record.descriptor.value_type => {
                    Fate::Saved(column(Section::Keys, Name::Type(&key.name), codec))
                }
                _ if self.registry.skips(record.descriptor.value_type) || record.descriptor.stores::<Unsaved>() => {
                    Fate::Skipped
                }
                _ => Fate::Unregistered,
            },
            (&Role::Links(relation, side), _) => {
                let section = if side == Side::Out { Section::Targets } else { Section::Sources };
                self.fate_of_entity(self.store.relation_entity(relation)).map(|(name, codec)| {
                    let own = codec.filter(|codec| matches!(codec.kind, Kind::Link { .. }));
                    column(section, name, own.unwrap_or(&bare_codec()))
                })
            }
            (_, Some(entity)) => (self.fate_of_entity(entity))
                .map(|(name, codec)| column(Section::Components, name, codec.unwrap_or(&tag_codec()))),
            (_, None) => Fate::Skipped,
        }
    }

    /// The saved columns of some rows, in order, given those that the rows have in their table. Fails if one of them holds
    /// a value of an unregistered type.
    fn saved_columns(
        &self,
        rows: &[Entity],
        components: impl Iterator<Item = ComponentId>,
    ) -> Result<Vec<ComponentId>> {
        let (store, mut saved) = (self.store, Vec::new());
        let mapped = rows.iter().flat_map(|&entity| store.mapped_sides(entity));
        for component in components.chain(mapped.map(|(relation, side)| store.relations()[relation].column(side))) {
            match self.columns[component.index()] {
                Fate::Saved(_) => saved.push(component),
                Fate::Unregistered if !rows.is_empty() => {
                    let record = &store.registry()[component];
                    // A component's entity that serves as a relation lacks a name for the same reason as its type.
                    let own = record.entity.and_then(|entity| store.registry().by_entity.get(&entity));
                    return Err(unregistered(own.map_or(record, |&own| &store.registry()[own])));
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
            let is_dense = tables.components_among(table, 0..rows.len()).count() == signature.len()
                && rows.iter().all(|&entity| self.store.mapped_sides(entity).next().is_none());
            let part = if is_dense { usize::MAX } else { PART };
            for start in (0..rows.len().max(1)).step_by(part) {
                let range = start..rows.len().min(start.saturating_add(part));
                let rows = &rows[range.clone()];
                let columns = self.saved_columns(rows, tables.components_among(table, range))?;
                // Without one of its columns, an empty table would hold the place of another.
                if !rows.is_empty() || columns.len() == signature.len() {
                    self.tables.push(Table { rows, columns });
                }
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
                let (entity, fate) = (rows[0], self.fate_of_entity(rows[0]));
                if matches!(fate, Fate::Skipped) {
                    continue;
                }
                let own = store.registry().by_entity[&entity];
                let held =
                    store.components(entity).filter(|&component| !store.registry()[component].is_transient_on(entity));
                let columns = self.saved_columns(rows, held)?;
                match fate {
                    _ if columns.is_empty() => {}
                    Fate::Saved((name, _)) => _ = named.insert(name, Table { rows, columns }),
                    _ => return Err(unregistered(&store.registry()[own])),
                }
            }
        }
        self.tables.extend(named.into_values());
        Ok(())
    }

    /// Lists what the saved components require, so that a load can tell a new requirement from one that was removed.
    fn list_requirements(&mut self) {
        for &component in self.tables.iter().flat_map(|table| &table.columns) {
            let record = &self.store.registry()[component];
            if record.has_requirements
                && let Name::Type(name) = self.column(component).name
            {
                self.requires.entry(name).or_insert_with(|| {
                    let requirements = record.descriptor.requirements();
                    let types = requirements.iter().map(|required| required.descriptor().value_type);
                    let saved = types.filter(|&stored| !self.registry.skips(stored));
                    let mut names: Vec<_> = saved.filter_map(|stored| self.registry.name_of(stored)).collect();
                    names.sort_unstable();
                    names
                });
            }
        }
    }
}

fn unregistered(record: &Record) -> Error {
    let call = match record.role {
        Role::Key { .. } => {
            let value = record.descriptor.name;
            return error!(
                Unregistered,
                "the world has the run-time component `{record}`, which the registry does not know; \
                 add it with `keyed::<{value}>`, or leave it out with `skip::<{value}>`"
            );
        }
        Role::Links(..) => "relation",
        _ => "component",
    };
    error!(
        Unregistered,
        "the world stores `{record}`, which the registry does not know; \
         name it with `{call}`, or leave it out with `skip`"
    )
}
