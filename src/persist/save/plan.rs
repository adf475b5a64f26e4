//! Decides what a save holds, and in which order, before any of it is written.
//!
//! Every list is in the world's visible order or sorted by name, never in the order of component ids.

use super::codec::{Codec, Kind};
use super::format::{Name, Section};
use super::registry::{Registry, bare_codec, tag_codec};
use crate::base::error::{Error, Result, error};
use crate::base::handle::Entity;
use crate::base::ids::{ComponentId, RelationId};
use crate::links::Contents;
use crate::store::keys::Definition;
use crate::store::record::{Record, Role, Side};
use crate::store::tables::Flags;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::any::{Any, TypeId};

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
    pub(super) contents: &'a Contents,
    registry: &'a Registry,
    /// By component id.
    columns: Vec<Fate<Column<'a>>>,
    pub(super) keys: BTreeMap<&'a str, Entity>,
    pub(super) requires: BTreeMap<&'a str, Vec<&'a str>>,
    /// The table without columns comes first, and the entities of types last, with one table each.
    pub(super) tables: Vec<Table<'a>>,
}

impl<'a> Plan<'a> {
    pub(super) fn new(contents: &'a Contents, registry: &'a Registry) -> Result<Plan<'a>> {
        let (columns, keys, requires, tables) = Default::default();
        let mut plan = Plan { contents, registry, columns, keys, requires, tables };
        for (index, record) in contents.store.registry.records.iter().enumerate() {
            let fate = plan.fate_of_column(ComponentId::new(index), record);
            match (&record.role, record.entity, &fate) {
                (Role::Key(Definition { name, .. }), Some(entity), Fate::Saved(_)) => {
                    _ = plan.keys.insert(name, entity)
                }
                (Role::Key { .. }, _, Fate::Unregistered) => return Err(unregistered(record)),
                _ => {}
            }
            plan.columns.push(fate);
        }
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
        let records = &self.contents.store.registry;
        let record = &records[records.by_entity[&entity]];
        let stored = match record.role {
            Role::Links(relation, Side::Out) => self.payload_type(relation),
            _ => record.descriptor.value_type,
        };
        match self.registry.name_of(stored) {
            _ if self.registry.skips(stored) => Fate::Skipped,
            Some(name) => Fate::Saved((Name::Type(name), self.registry.types.get(name))),
            None => Fate::Unregistered,
        }
    }

    fn payload_type(&self, relation: RelationId) -> TypeId {
        (&*self.contents.relations[relation].payload as &dyn Any).type_id()
    }

    fn fate_of_column(&self, component: ComponentId, record: &'a Record) -> Fate<Column<'a>> {
        let column = |section, name, codec: &Codec| Column { section, name, component, kind: codec.kind };
        match (&record.role, record.entity) {
            (Role::Key(Definition { name, .. }), _) => match self.registry.keys.get(&**name) {
                Some(codec) if codec.stored == record.descriptor.value_type => {
                    Fate::Saved(column(Section::Keys, Name::Type(name), codec))
                }
                _ if self.registry.skips(record.descriptor.value_type) => Fate::Skipped,
                _ => Fate::Unregistered,
            },
            (&Role::Links(relation, side), _) => {
                let section = if side == Side::Out { Section::Targets } else { Section::Sources };
                self.fate_of_entity(self.contents.relation_entity(relation)).map(|(name, codec)| {
                    let own = codec.filter(|codec| matches!(codec.kind, Kind::Link { .. }));
                    column(section, name, own.unwrap_or(&bare_codec()))
                })
            }
            (_, Some(entity)) => (self.fate_of_entity(entity))
                .map(|(name, codec)| column(Section::Components, name, codec.unwrap_or(&tag_codec()))),
            (_, None) => Fate::Skipped,
        }
    }

    /// The saved columns among `components`, in order. Fails if one of `rows` holds a value of an unregistered one.
    fn saved_columns(
        &self,
        rows: &[Entity],
        components: impl Iterator<Item = ComponentId>,
    ) -> Result<Vec<ComponentId>> {
        let (store, mut saved) = (&self.contents.store, Vec::new());
        for component in components {
            match self.columns[component.index()] {
                Fate::Saved(_) => saved.push(component),
                Fate::Unregistered if rows.iter().any(|&entity| store.has(entity, component)) => {
                    let record = &store.registry[component];
                    // A component's entity that serves as a relation lacks a name for the same reason as its type.
                    let own = record.entity.and_then(|entity| store.registry.by_entity.get(&entity));
                    return Err(unregistered(own.map_or(record, |&own| &store.registry[own])));
                }
                _ => {}
            }
        }
        saved.sort_unstable_by_key(|&component| (self.column(component).section, self.column(component).name));
        Ok(saved)
    }

    fn list_tables(&mut self) -> Result<()> {
        let tables = &self.contents.store.tables;
        for table in tables.ordinary() {
            let (rows, signature) = (tables.rows(table), tables.signature(table));
            let columns = self.saved_columns(rows, signature.iter().copied())?;
            // Without one of its columns, an empty table would hold the place of another.
            if !rows.is_empty() || columns.len() == signature.len() {
                self.tables.push(Table { rows, columns });
            }
        }
        Ok(())
    }

    /// Nothing shows which tables these entities are in, so only what they hold is saved.
    fn list_type_entities(&mut self) -> Result<()> {
        let (store, mut named) = (&self.contents.store, BTreeMap::new());
        for table in store.tables.ids().filter(|&table| store.tables.flags(table).any(Flags::TYPES)) {
            for rows in store.tables.rows(table).chunks(1) {
                let (entity, fate) = (rows[0], self.fate_of_entity(rows[0]));
                if matches!(fate, Fate::Skipped) {
                    continue;
                }
                let own = store.registry.by_entity[&entity];
                let held = store.tables.signature(table).iter().copied().filter(|&component| {
                    store.has(entity, component) && !(component == own && store.registry[own].transient)
                });
                let columns = self.saved_columns(rows, held)?;
                match fate {
                    _ if columns.is_empty() => {}
                    Fate::Saved((name, _)) => _ = named.insert(name, Table { rows, columns }),
                    _ => return Err(unregistered(&store.registry[own])),
                }
            }
        }
        self.tables.extend(named.into_values());
        Ok(())
    }

    /// Lists what the saved components require, so that a load can tell a new requirement from one that was removed.
    fn list_requirements(&mut self) {
        for &component in self.tables.iter().flat_map(|table| &table.columns) {
            let record = &self.contents.store.registry[component];
            if record.has_requirements
                && let Name::Type(name) = self.column(component).name
            {
                self.requires.entry(name).or_insert_with(|| {
                    let requirements = record.descriptor.requirements();
                    let types = requirements.iter().map(|(descriptor, _)| descriptor.value_type);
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
