//! Builds a new store from a parsed save, and checks that the save is consistent.
//!
//! Nothing here touches the world in use, so an error or a panic only drops the new store. The work is linear in the
//! size of the input, because each column has a cell in the input for every row of its table.

use super::bytes::{ByteDefinition, ByteValue};
use super::codec::{Buffer, Codec, Kind, PutValue};
use super::format::{Name, Section, damaged};
use super::parsed::{Column, ParsedSave, Table};
use super::registry::{ReadRule, Registry};
use super::relink::LinkColumn;
use crate::base::error::Result;
use crate::base::ids::ComponentId;
use crate::base::{handle::Entity, hash::Set};
use crate::component::descriptor::Descriptor;
use crate::store::Store;
use crate::store::record::{Role, Side};
use crate::store::{erased::Owner, keys::Unsaved};
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::{boxed::Box, vec, vec::Vec};

pub(super) struct Builder<'r> {
    registry: &'r Registry,
    pub(super) store: Store,
    /// For each slot, the generation of the entity that lives there, or `UNCLAIMED` or `VACANT`.
    generations: Vec<u32>,
    /// The entities of types that have already appeared as a row, to detect duplicates.
    placed_types: Set<Entity>,
}

/// Markers for a slot that the save has not listed so far, and for one that it lists without a living entity. They
/// cannot clash with a generation, which is odd.
const UNCLAIMED: u32 = 0;
const VACANT: u32 = 2;

/// A column of a component, a key or a tag. Unlike links, its values are stored as its rows are added.
struct ValueColumn {
    component: ComponentId,
    lens: Vec<u32>,
    values: Box<dyn Buffer>,
    put: PutValue,
}

/// Fills `store`, which must be empty, with the contents of the save.
pub(super) fn build(registry: &Registry, saved: ParsedSave, store: Store) -> Result<Store> {
    let mut builder = Builder { registry, store, generations: Vec::new(), placed_types: Set::default() };
    builder.claim_slots(&saved)?;
    saved.keys.iter().try_for_each(|(name, entity)| builder.define_key(name, *entity))?;
    saved.unsaved_keys.iter().try_for_each(|(name, entity)| builder.define_unsaved_key(name, *entity))?;
    saved.bytes.iter().try_for_each(|(name, (entity, definition))| builder.define_bytes(name, *entity, *definition))?;
    let tables: Result<Vec<_>> = saved.tables.into_iter().map(|table| builder.add_table(table)).collect();
    builder.relink(tables?)?;
    builder.add_new_requirements(&saved.requires)?;
    Ok(builder.store)
}

impl Builder<'_> {
    /// Creates the entity slots, after checking that the save lists each index exactly once: as living, free, retired
    /// or vacant.
    fn claim_slots(&mut self, saved: &ParsedSave) -> Result<()> {
        let living = saved.tables.iter().flat_map(|table| &table.entities).filter_map(|name| match name {
            Name::Entity(entity) => Some((entity.index(), entity.generation())),
            Name::Type(_) => None,
        });
        let free_or_retired = saved.free.iter().map(|entity| entity.index()).chain(saved.retired.iter().copied());
        let vacant = free_or_retired.clone().chain(saved.vacant.iter().copied());
        let slots = living.chain(vacant.map(|index| (index, VACANT)));
        let count = slots.clone().count().min(Entity::FIRST_TYPE as usize);
        self.generations = vec![UNCLAIMED; count];
        for (index, generation) in slots {
            match self.generations.get_mut(index as usize) {
                Some(slot @ &mut UNCLAIMED) => *slot = generation,
                Some(_) => return Err(damaged!("duplicate id: {} share a slot", saved.ids_in_slot(index))),
                None => return Err(damaged!("it has {}, but lists only {count} ids", saved.ids_in_slot(index))),
            }
        }
        if let Some(entity) = saved.free.iter().find(|entity| entity.generation() == 1) {
            return Err(damaged!("the id {entity} is listed as free, but its slot has never been used"));
        }
        let external = saved.external;
        if external as usize > count {
            return Err(damaged!("it has {external} external ids, but lists only {count} ids"));
        }
        if let Some(index) = { free_or_retired }.find(|&index| index < external) {
            return Err(damaged!("the index {index} is external, but is listed as free or retired"));
        }
        if let Some(index) = saved.vacant.iter().find(|&&index| index >= external) {
            return Err(damaged!("the index {index} is listed as vacant, but is not external"));
        }
        let fresh = saved.fresh.unwrap_or(1);
        if fresh.is_multiple_of(2) {
            return Err(damaged!("`fresh` is {fresh}, but a generation is odd"));
        }
        self.store.lay_out_slots(count, saved.free.iter().copied(), fresh, external);
        Ok(())
    }

    /// Finds the entity with this name. Returns `None` if it stands for a type that is skipped or dropped. `role` says
    /// what the save uses the entity as, for the error if it is dead.
    pub(super) fn resolve(&mut self, name: &Name, role: core::fmt::Arguments<'_>) -> Result<Option<Entity>> {
        match name {
            Name::Entity(entity) if self.generations.get(entity.index() as usize) == Some(&entity.generation()) => {
                Ok(Some(*entity))
            }
            Name::Entity(entity) => Err(match self.generations.get(entity.index() as usize) {
                None | Some(&VACANT) => damaged!("the dead entity {entity} is {role}"),
                Some(living) => {
                    damaged!("the dead entity {entity} is {role}; its slot has {}v{living}", entity.index())
                }
            }),
            Name::Type(name) => {
                let ReadRule { codec, kept } = self.registry.type_named(name)?;
                Ok(kept.then(|| codec.entity(&mut self.store)))
            }
        }
    }

    fn define_key(&mut self, name: &str, entity: Entity) -> Result<()> {
        let rule = self.registry.key_named(name)?;
        self.resolve(&Name::Entity(entity), format_args!("the key `{name}`"))?;
        let records = self.store.records();
        if records.by_name.contains_key(name) || records.by_entity.contains_key(&entity) {
            return Err(damaged!("the key `{name}`, or its entity {entity}, is listed twice"));
        }
        if rule.kept {
            self.store.define(entity, name, rule.codec.descriptor, None);
        }
        Ok(())
    }

    /// Sets aside the entity of a run-time component that the save left out, for the next `define` of that name.
    fn define_unsaved_key(&mut self, name: &str, entity: Entity) -> Result<()> {
        self.resolve(&Name::Entity(entity), format_args!("the unsaved key `{name}`"))?;
        if self.store.records().by_entity.contains_key(&entity) {
            return Err(damaged!("entity {entity} is listed twice among the keys, once as `{name}`"));
        }
        self.store.define(entity, name, Descriptor::of_value::<Unsaved>(), None);
        Ok(())
    }

    fn define_bytes(&mut self, name: &str, entity: Entity, definition: ByteDefinition) -> Result<()> {
        let descriptor = definition.descriptor(name).map_err(|why| damaged!("{why}"))?;
        self.resolve(&Name::Entity(entity), format_args!("the byte component `{name}`"))?;
        let is_taken = self.store.records().by_entity.contains_key(&entity);
        if is_taken || self.store.key_named(name, descriptor.value_type).is_some() {
            return Err(damaged!("the byte component `{name}`, or its entity {entity}, is listed twice"));
        }
        self.store.define(entity, name, descriptor, None);
        Ok(())
    }

    /// Fails unless each value in the column of a byte component has that component's size.
    fn check_byte_sizes(&self, column: &Column, component: ComponentId, rows: &[Entity]) -> Result<()> {
        let (name, size) = (&column.name, self.store.records()[component].descriptor.layout.size());
        let holders = rows.iter().zip(&column.lens).filter(|&(_, &len)| len == 1).map(|(&entity, _)| entity);
        let mut lens = holders.enumerate().map(|(nth, entity)| (entity, ByteValue::at(&*column.values, nth).len()));
        lens.find(|&(_, len)| len != size).map_or(Ok(()), |(entity, len)| {
            Err(damaged!("the `{name}` of entity {entity} has {len} bytes, but the component has {size}"))
        })
    }

    /// Finds or registers the component of a column. The column must be one that is kept, and `codec` must be its
    /// codec.
    fn component_of(&mut self, column: &Column, codec: &Codec) -> Result<ComponentId> {
        let name = &column.name;
        if let (Section::Keys | Section::Bytes, Name::Type(name)) = (column.section, name) {
            let component = self.store.component_named(name, codec.type_id);
            return component.ok_or_else(|| damaged!("the key `{name}` has no entity"));
        }
        let entity = self.resolve(name, format_args!("a tag or a relation"))?.expect("the column is kept");
        if let Kind::Link { .. } = codec.kind {
            let relation = self.store.relation_for(entity);
            let side = if column.section == Section::Targets { Side::Out } else { Side::In };
            return Ok(self.store.relations()[relation].column(side));
        }
        let component = self.store.component_for(entity);
        match self.store.records()[component].role.name() {
            Some(key) => Err(damaged!("entity {entity} is both a tag and the key `{key}`")),
            None => Ok(component),
        }
    }

    /// Finds the entity of each row of a table. Returns `None` for the table of a type that is skipped or dropped.
    fn rows_of(&mut self, names: &[Name]) -> Result<Option<Vec<Entity>>> {
        let mut rows = Vec::with_capacity(names.len());
        for name in names {
            let Some(entity) = self.resolve(name, format_args!("in a table"))? else { return Ok(None) };
            if entity.is_type() && !self.placed_types.insert(entity) {
                return Err(damaged!("duplicate id: the entity of `{name}` is listed twice"));
            }
            rows.push(entity);
        }
        Ok(Some(rows))
    }

    /// Adds a table's rows with their values. Returns the rows, and the link columns that `relink` adds later.
    fn add_table(&mut self, table: Table) -> Result<(Vec<Entity>, Vec<LinkColumn>)> {
        let Some(rows) = self.rows_of(&table.entities)? else { return Ok(Default::default()) };
        let (mut signature, mut values, mut links) = (BTreeSet::new(), Vec::new(), Vec::new());
        for column in table.columns {
            let (name, cells) = (&column.name, column.lens.len());
            if cells != rows.len() {
                return Err(damaged!("a column of `{name}` has {cells} cells for {} entities", rows.len()));
            }
            let ReadRule { codec, kept: true } = self.registry.column_named(column.section, name)? else { continue };
            let component = self.component_of(&column, &codec)?;
            if column.section == Section::Bytes {
                self.check_byte_sizes(&column, component, &rows)?;
            }
            if !signature.insert(component) {
                return Err(damaged!("a table has two columns of `{name}`"));
            }
            match (codec.kind, &self.store.records()[component].role) {
                (Kind::Link { put, .. }, &Role::Links(relation, _)) => links.push(LinkColumn { relation, put, column }),
                (Kind::Value { put, .. }, _) => {
                    values.push(ValueColumn { component, lens: column.lens, values: column.values, put });
                }
                _ => unreachable!("`component_of` gives a relation's column for a relation's codec"),
            }
        }
        self.add_rows(&rows, &mut values);
        Ok((rows, links))
    }

    /// Adds rows to the store. If a component was `maybe` when it was saved and is not now, the rows that lack it go to
    /// a table without it.
    fn add_rows(&mut self, rows: &[Entity], columns: &mut [ValueColumn]) {
        if !rows.first().is_some_and(|entity| entity.is_type()) {
            let is_ordinary = |column: &&ValueColumn| !self.store.records()[column.component].descriptor.storage.maybe;
            let stays = |&row: &usize| columns.iter().filter(is_ordinary).all(|column| column.lens[row] == 1);
            let staying = (0..rows.len()).filter(stays).count();
            self.store.declare_table(columns.iter().map(|column| column.component), staying);
        }
        self.store.staging(|store, staged| {
            for (row, &entity) in rows.iter().enumerate() {
                for column in columns.iter_mut().filter(|column| column.lens[row] == 1) {
                    (column.put)(&mut *column.values, store, staged, column.component);
                }
                let owner = if entity.is_type() { Owner::Living(entity) } else { Owner::Unclaimed(entity) };
                store.commit(staged, staged.len(), owner);
            }
        });
    }

    /// Adds the defaults of required components that the save could not have had: those that are transient or skipped,
    /// and those that have become required since. `saved` lists what each component required when it was saved. An
    /// entity that lacks one of those had it removed on purpose, so it does not get it back.
    fn add_new_requirements(&mut self, saved: &[(Box<str>, Vec<Box<str>>)]) -> Result<()> {
        let (registry, store) = (self.registry, &mut self.store);
        let mut required_then = BTreeMap::new();
        for (name, required) in saved {
            required.iter().chain([name]).try_for_each(|name| registry.type_named(name).map(drop))?;
            if required_then.insert(name, required).is_some() {
                return Err(damaged!("the requirements of `{name}` are listed twice"));
            }
        }
        for (name, codec) in registry.types.iter().filter(|(_, codec)| !registry.skips(codec.type_id)) {
            let component = store.records().id_of(codec.type_id);
            let mut requirements = store.records()[component].descriptor.requirements();
            requirements.retain(|required| {
                let descriptor = required.descriptor();
                let is_new = |new: &str| required_then.get(name).is_none_or(|old| old.iter().all(|old| **old != *new));
                descriptor.transient
                    || registry.skips(descriptor.value_type)
                    || registry.name_of_type(descriptor.value_type).is_some_and(is_new)
            });
            if requirements.is_empty() {
                continue;
            }
            let required =
                requirements.into_iter().map(|required| (store.register_type(*required.descriptor()), required));
            let required = Vec::from_iter(required);
            store.staging(|store, staged| {
                for entity in Vec::from_iter(store.all_holders(component)) {
                    store.stage_defaults(staged, &required, Some(entity));
                    store.commit(staged, staged.len(), Owner::Living(entity));
                }
            });
        }
        Ok(())
    }
}
