//! Decides what a save holds, and in which order, before any of it is written.
//!
//! Every list is either in the world's iteration order or sorted by name. None is in the order of component ids, which
//! depends on the order of registration.

use super::classify::{Classifier, Column, Inclusion, unregistered};
use super::{bytes::ByteDefinition, format::Name, registry::Registry};
use crate::base::{error::Result, handle::Entity, ids::ComponentId};
use crate::store::tables::Flags;
use crate::store::{Store, record::Role};
use alloc::collections::BTreeMap;
use alloc::vec::Vec;

/// A table with maybe values or links is written in parts of this many rows. Each part has only the columns in which it
/// has a value, so a rare component does not cost a cell in every row of the table.
const ROWS_PER_PART: usize = 128;

struct Table<'a> {
    rows: &'a [Entity],
    columns: Vec<ComponentId>,
}

/// One table of a save, borrowed from the plan. It may be only a part of one of the world's tables.
#[derive(Clone, Copy)]
pub(super) struct SavedTable<'p> {
    /// Consecutive rows of one of the world's tables, or else reserved ids, which have no columns.
    pub(super) rows: &'p [Entity],
    /// Sorted by section and name.
    pub(super) columns: &'p [ComponentId],
}

pub(super) struct Plan<'a> {
    pub(super) store: &'a Store,
    registry: &'a Registry,
    /// Indexed by component id.
    columns: Vec<Inclusion<Column<'a>>>,
    pub(super) keys: BTreeMap<&'a str, Entity>,
    /// The run-time components that are left out, sorted.
    pub(super) unsaved_keys: Vec<(&'a str, Entity)>,
    pub(super) bytes: BTreeMap<&'a str, (Entity, ByteDefinition)>,
    pub(super) requires: BTreeMap<&'a str, Vec<&'a str>>,
    /// The tables to write, in order. The entities of types come last, with one table each.
    tables: Vec<Table<'a>>,
    /// How many entries at the start of `tables` are parts of the world's table without ordinary components.
    bare_tables: usize,
}

impl<'a> Plan<'a> {
    pub(super) fn new(store: &'a Store, registry: &'a Registry) -> Result<Plan<'a>> {
        let (columns, keys, unsaved_keys, bytes, requires, tables) = Default::default();
        let mut plan = Plan { store, registry, columns, keys, unsaved_keys, bytes, requires, tables, bare_tables: 0 };
        for (index, record) in store.records().all.iter().enumerate() {
            let inclusion = plan.classifier().of_column(ComponentId::new(index));
            match (&record.role, record.entity, &inclusion) {
                (Role::Key(key), Some(entity), _) if record.descriptor.is_bytes() => {
                    plan.bytes.insert(&key.name, (entity, ByteDefinition::of(&record.descriptor)));
                }
                (Role::Key(key), Some(entity), Inclusion::Saved(_)) => _ = plan.keys.insert(&key.name, entity),
                (Role::Key(key), Some(entity), Inclusion::Skipped) => plan.unsaved_keys.push((&key.name, entity)),
                (Role::Key { .. }, _, Inclusion::Unregistered) => return Err(unregistered(record)),
                _ => {}
            }
            plan.columns.push(inclusion);
        }
        plan.unsaved_keys.sort_unstable();
        plan.list_tables()?;
        plan.list_type_entities()?;
        plan.list_requirements();
        Ok(plan)
    }

    fn classifier(&self) -> Classifier<'a> {
        Classifier { store: self.store, registry: self.registry }
    }

    /// The column of a component, which must be listed in one of the plan's tables.
    pub(super) fn column(&self, component: ComponentId) -> &Column<'a> {
        match &self.columns[component.index()] {
            Inclusion::Saved(column) => column,
            _ => unreachable!("only saved columns are listed"),
        }
    }

    /// The name under which an entity is saved, or `None` if it stands for a type that is left out.
    #[inline(always)]
    pub(super) fn name(&self, entity: Entity) -> Option<Name<&'a str>> {
        if entity.is_type() { self.type_name(entity).map(Name::Type) } else { Some(Name::Entity(entity)) }
    }

    #[cold]
    fn type_name(&self, entity: Entity) -> Option<&'a str> {
        if let Inclusion::Saved((Name::Type(name), _)) = self.classifier().of_entity(entity) {
            Some(name)
        } else {
            None
        }
    }

    /// The name of an entity, which must be a row of one of the plan's tables.
    #[inline(always)]
    pub(super) fn row(&self, entity: Entity) -> Name<&'a str> {
        self.name(entity).expect("only saved entities are listed")
    }

    /// All the tables of the save, in order. The reserved ids come after the rows of the table without components,
    /// which is where they will be once they are spawned.
    pub(super) fn tables<'p>(&'p self, reserved: &'p [Entity]) -> impl Iterator<Item = SavedTable<'p>> + Clone {
        let part = |table: &'p Table<'p>| SavedTable { rows: table.rows, columns: &table.columns };
        let reserved = (!reserved.is_empty()).then_some(SavedTable { rows: reserved, columns: &[] });
        let (bare, others) = self.tables.split_at(self.bare_tables);
        bare.iter().map(part).chain(reserved).chain(others.iter().map(part))
    }

    /// Lists the columns to save for `rows`, sorted. `components` must be what those rows have in their table; links
    /// that are stored outside tables are added here. Fails if a row holds a value of an unregistered type.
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
                Inclusion::Saved(_) => saved.push(component),
                Inclusion::Unregistered if !rows.is_empty() => {
                    let record = &store.records()[component];
                    // If a component's entity serves as a relation, it is that component which needs a name.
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
            // Only saved columns decide whether the table is split, so transient values do not change the save.
            let is_dense = columns.iter().all(|component| signature.binary_search(component).is_ok());
            if !is_dense && rows.len() > ROWS_PER_PART {
                for (start, rows) in (0..).step_by(ROWS_PER_PART).zip(rows.chunks(ROWS_PER_PART)) {
                    let columns =
                        self.saved_columns(rows, tables.components_among(table, start..start + rows.len()))?;
                    self.tables.push(Table { rows, columns });
                }
            } else if !rows.is_empty() || columns.len() == signature.len() {
                // An empty table with a skipped column is left out: loaded without that column, it would take another
                // table's place in the order.
                self.tables.push(Table { rows, columns });
            }
            if signature.is_empty() {
                self.bare_tables = self.tables.len();
            }
        }
        Ok(())
    }

    /// Lists the entities of types that hold something to save, sorted by name. Queries never see the tables of these
    /// entities, so their order need not be kept.
    fn list_type_entities(&mut self) -> Result<()> {
        let (store, mut named) = (&self.store, BTreeMap::new());
        for table in store.tables().ids().filter(|&table| store.tables().flags(table).any(Flags::TYPES)) {
            for rows in store.tables().rows(table).chunks(1) {
                let (entity, inclusion) = (rows[0], self.classifier().of_entity(rows[0]));
                if matches!(inclusion, Inclusion::Skipped) {
                    continue;
                }
                let own = store.records().by_entity[&entity];
                let held =
                    store.components(entity).filter(|&component| !store.records()[component].is_transient_on(entity));
                let columns = self.saved_columns(rows, held)?;
                match inclusion {
                    _ if columns.is_empty() => {}
                    Inclusion::Saved((name, _)) => _ = named.insert(name, Table { rows, columns }),
                    _ => return Err(unregistered(&store.records()[own])),
                }
            }
        }
        self.tables.extend(named.into_values());
        Ok(())
    }

    /// Lists what each saved component requires. A load uses that to tell a requirement that is new from a required
    /// component that was removed from an entity.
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
                    let saved = types.filter(|&type_id| !self.registry.skips(type_id));
                    let mut names: Vec<_> = saved.filter_map(|type_id| self.registry.name_of_type(type_id)).collect();
                    names.sort_unstable();
                    names
                });
            }
        }
    }
}
