//! Moves all the ordinary entities of another store into this one. See `design/copies.md`.
//!
//! The rows of a table stay together, so its values move a column at a time. New ids are given out in the order of the
//! old slots, so they do not depend on the tables. No user code runs between the first value moving and the other store
//! being empty.

#![allow(unsafe_code)]

use super::Store;
use super::record::{Record, Role};
use super::tables::entity_column;
use crate::base::commit::Commit;
use crate::base::handle::Entity;
use crate::base::ids::{ColumnId, ComponentId, Row, TableId};
use crate::base::word::for_each_run;
use crate::entity::{Location, map::EntityMap, type_entity};
use alloc::{vec, vec::Vec};

/// Where the rows of one of the other store's tables go: rows `start..start + len` of `to`.
#[derive(Clone, Copy)]
struct Block {
    from: TableId,
    to: TableId,
    start: usize,
    len: usize,
}

/// Maps the other store's entities and components to this store's.
pub(super) struct Translation {
    pub(super) map: EntityMap,
    /// This store's entity for each of the other store's type entities, in order.
    pub(super) types: Vec<Entity>,
    /// Indexed by the other store's component id. `UNKNOWN` for a run-time id that has no record here yet.
    components: Vec<ComponentId>,
}

impl Translation {
    /// Translates an ordinary entity or a type entity. `old` must be alive.
    pub(super) fn entity(&self, old: Entity) -> Entity {
        match old.index().checked_sub(Entity::FIRST_TYPE) {
            Some(position) => self.types[position as usize],
            None => self.map.get(old).expect("every living entity is mapped"),
        }
    }

    fn signature(&self, other: &Store, table: TableId) -> impl Iterator<Item = ComponentId> {
        other.tables.signature(table).iter().map(|component| self.components[component.index()])
    }
}

impl Store {
    /// Moves the entities of `other` here, and returns their new ids.
    ///
    /// A key that both stores define must have the same layout and options in both. The caller must call
    /// `update_indexes` afterwards.
    ///
    /// A panic before the move leaves every ordinary entity where it was. A panic in a `map_entities` leaves them all
    /// moved.
    pub(crate) fn append(&mut self, other: &mut Store) -> EntityMap {
        self.spawn_reserved();
        other.spawn_reserved();
        other.detach_types();
        let mut translation = self.match_ids(other);
        self.make_room_for(other, &translation);
        // A matched key's entity does not move. Drop its transient values before the commit, since `Drop` may panic.
        translation.map.matched.iter().for_each(|&(key, _)| other.retain(key, |_, _| false));

        let commit = Commit::begin();
        // This frees only the matched keys' entities. Their records stay until the columns have moved.
        translation.map.matched.iter().for_each(|&(key, _)| other.destroy(key));
        self.assign_ids(other, &mut translation);
        let tables = Vec::from_iter(other.tables.ordinary().filter(|&table| other.tables.len(table) > 0));
        let mut destinations = Vec::new();
        self.destinations(tables.len(), &mut destinations, |_, position, signature| {
            signature.extend(translation.signature(other, tables[position]));
        });
        self.clock.advance(1);
        // SAFETY: each destination has the components of its source table, and their records here have the same
        // descriptors. The next calls give every row its entity and its links, and make the other store forget what has
        // moved.
        let blocks = unsafe {
            let pairs = tables.into_iter().zip(destinations);
            let blocks = Vec::from_iter(pairs.map(|(from, to)| self.take_columns(other, &translation, from, to)));
            self.take_entities(other, &translation.map, &blocks);
            self.take_links(other, &translation);
            other.forget_entities(&translation.map, &blocks);
            blocks
        };
        self.visit_values(&blocks, |record| record.is_indexed(), |record, entity, _| record.report_write(entity));
        commit.end();

        let map = &mut |old| translation.map.get(old).unwrap_or(old.never_alive());
        self.visit_values(
            &blocks,
            |record| record.descriptor.map.is_some(),
            // SAFETY: the cell holds a value of the record's type, and the store is borrowed mutably.
            |record, _, (column, row)| unsafe {
                record.descriptor.map.unwrap_unchecked()(record.cell(column, row), map)
            },
        );
        self.map_link_values(&translation.map, map);
        translation.map
    }

    /// Removes from the type entities everything that refers to an ordinary entity: tags, keys and links.
    fn detach_types(&mut self) {
        for entity in (0..self.entities.types.len()).map(type_entity) {
            let is_type = |record: &Record| record.entity.is_none_or(Entity::is_type);
            if !self.components(entity).all(|component| is_type(&self.records[component])) {
                self.retain(entity, |_, record| is_type(record));
            }
            self.unlink_from_ordinary(entity);
        }
    }

    /// Registers the other store's types here, and matches up the keys that both stores define.
    fn match_ids(&mut self, other: &Store) -> Translation {
        let (mut types, mut map) = (Vec::with_capacity(other.entities.types.len()), EntityMap::default());
        let mut components = vec![ComponentId::UNKNOWN; other.records.all.len()];
        for theirs in (0..other.entities.types.len()).map(|position| other.records.by_entity[&type_entity(position)]) {
            let ours = match other.records[theirs].role {
                Role::Links(relation, side) => {
                    let relation = (other.relations[relation].rules.register)(self);
                    self.relations[relation].column(side)
                }
                _ => self.register_type(other.records[theirs].descriptor),
            };
            components[theirs.index()] = ours;
            types.push(self.records[ours].entity.expect("every Rust type has an entity"));
        }
        for (record, component) in other.records.all.iter().zip(&mut components) {
            let (Some(name), Some(entity)) = (record.role.name(), record.entity) else { continue };
            let found = self.key_named(name, record.descriptor.value_type).or_else(|| {
                let kept = self.reclaim(name)?;
                Some(self.define(kept, name, record.descriptor, Some(self.id)))
            });
            if let Some(key) = found {
                *component = self.records.by_entity[&key.entity];
                map.matched.extend(other.is_bare(entity).then_some((entity, key.entity)));
            }
        }
        EntityMap::sort(&mut map.matched);
        Translation { map, types, components }
    }

    /// Whether an entity has no components and no links, and is not used as a relation. Transient components are
    /// ignored, since they must not affect which ids are given out.
    fn is_bare(&self, entity: Entity) -> bool {
        self.components(entity).all(|component| self.records[component].descriptor.transient)
            && self.mapped_sides(entity).next().is_none()
            && !self.relations.by_entity.contains_key(&entity)
    }

    /// Reserves slots and rows, so that a failure to grow panics before anything has moved. Empty destinations are
    /// skipped, because they need no more room than the source table already has.
    fn make_room_for(&mut self, other: &Store, translation: &Translation) {
        assert!(other.entities.alive <= self.entities.available(), "a world holds at most 2^31 entities");
        self.entities.make_room(other.entities.alive);
        let mut signature = Vec::new();
        for from in other.tables.ordinary().filter(|&table| other.tables.len(table) > 0) {
            signature.clear();
            signature.extend(translation.signature(other, from));
            signature.sort_unstable();
            if let Some(to) = self.tables.find(&signature).filter(|&to| self.tables.len(to) > 0) {
                self.make_room(to, other.tables.len(from));
            }
        }
    }

    /// Maps each of the other store's entities to an upcoming id, and makes records for those that are tags or keys.
    fn assign_ids(&mut self, other: &Store, translation: &mut Translation) {
        let pairs = &mut translation.map.pairs;
        pairs.reserve_exact(other.entities.alive);
        pairs.extend(other.entities.living().zip(0..).map(|(old, skipped)| (old, self.entities.upcoming(skipped))));
        for (record, component) in other.records.all.iter().zip(&mut translation.components) {
            let new = record.entity.and_then(|old| translation.map.get(old));
            let Some(new) = new.filter(|_| *component == ComponentId::UNKNOWN && record.is_nameable()) else {
                continue;
            };
            if let Some(name) = record.role.name() {
                self.define(new, name, record.descriptor, Some(self.id));
            }
            *component = self.component_for(new);
        }
    }

    /// Moves the values of the other store's table `from` into new rows of `to`. Link lists are not moved.
    ///
    /// # Safety
    /// The signature of `to` must be the translated signature of `from`. The caller must hold a `Commit`, give the new
    /// rows their entities, and empty `from`.
    unsafe fn take_columns(
        &mut self,
        other: &mut Store,
        translation: &Translation,
        from: TableId,
        to: TableId,
    ) -> Block {
        let block = Block { from, to, start: self.tables.len(to), len: other.tables.len(from) };
        let trades = self.prepare_to_receive(to, other.tables.shape(from));
        for component in Vec::from_iter(other.tables.components_among(from, 0..block.len)) {
            let (id, theirs) = (translation.components[component.index()], &mut other.records[component]);
            if theirs.is_nameable() {
                let ours = &mut self.records[id];
                assert!(ours.descriptor.is_stored_like(&theirs.descriptor));
                // SAFETY: the assertion shows that both records store the same type. Both tables have a column, and
                // `prepare_to_receive` made room in ours.
                unsafe {
                    let columns = (self.tables.maybe_column(to, id, ours), theirs.column_in(from));
                    theirs.report_column(columns.1, other.tables.rows(from));
                    ours.take_column(theirs, columns, block, trades);
                    let rows = block.start..block.start + block.len;
                    for ticks in ours.each_ticks_mut() {
                        ticks.fill(columns.0, rows.clone(), self.clock.now());
                    }
                }
            }
        }
        if trades {
            self.tables.note_relocation(to);
            other.tables.note_relocation(from);
        }
        // SAFETY: the rows have their values, and the caller gives them their entities.
        unsafe { self.tables.set_len(to, (block.start + block.len) as u32) };
        block
    }

    /// Brings the new entities to life, in the rows that already hold their values.
    ///
    /// # Safety
    /// `blocks` must come from `take_columns`, one for each table of `other` that has ordinary entities. `map` must
    /// pair all those entities with this store's upcoming ids.
    unsafe fn take_entities(&mut self, other: &Store, map: &EntityMap, blocks: &[Block]) {
        let mut starts = vec![Location::default(); other.tables.count()];
        for block in blocks {
            starts[block.from.index()] = Location { table: block.to, row: Row::new(block.start) };
        }
        let lists = &self.tables.entities;
        let place = |position: usize| {
            let old = other.entities.slots[map.pairs[position].0.index() as usize].at;
            let Location { table, row: start } = starts[old.table.index()];
            let row = Row::new(start.index() + old.row.index());
            // SAFETY: the row is within its block, for which `take_columns` made room.
            unsafe { lists.cell(entity_column(table), row).write(map.pairs[position].1) };
            Location { table, row }
        };
        self.entities.allocate_many(map.len(), place, |position, new| debug_assert_eq!(new, map.pairs[position].1));
    }

    /// Frees every ordinary entity without dropping any value.
    ///
    /// # Safety
    /// Another store must have taken ownership of the values in the blocks' rows, and of their links' values. `map`
    /// must contain all those entities.
    unsafe fn forget_entities(&mut self, map: &EntityMap, blocks: &[Block]) {
        for &Block { from: table, len, .. } in blocks {
            // SAFETY: the table's rows still list their entities, only their link lists are read, and the queued drops
            // are forgotten below.
            unsafe { self.unlink_table(table, len) };
        }
        self.drop_queue.forget_all();
        for block in blocks {
            self.tables.mark_modified(block.from);
            // SAFETY: the table exists, and `take_column` and `unlink_table` have cleared its presence bits.
            unsafe { self.tables.set_len(block.from, 0) };
        }
        if self.records.needs_cleanup.any() {
            for &(old, _) in map.pairs.iter().chain(&map.matched) {
                if self.records.needs_cleanup(old) {
                    self.clean_up(old);
                }
            }
        }
        self.entities.release_many(map.pairs.iter().map(|pair| pair.0));
    }

    /// Visits each value in `blocks` whose record `wanted` accepts.
    fn visit_values(
        &mut self,
        blocks: &[Block],
        wanted: fn(&Record) -> bool,
        mut visit: impl FnMut(&mut Record, Entity, (ColumnId, Row)),
    ) {
        for &Block { to: table, start, len, .. } in blocks {
            for component in self.tables.columns(table) {
                let record = &mut self.records[component];
                if !wanted(record) {
                    continue;
                }
                for (row, &entity) in (start..start + len).map(Row::new).zip(&self.tables.rows(table)[start..]) {
                    // SAFETY: a block's rows are rows of its table in this store.
                    let column = unsafe { record.find(Location { table, row }, record.descriptor.storage.maybe) };
                    column.inspect(|&column| visit(record, entity, (column, row)));
                }
            }
        }
    }
}

impl Record {
    /// Moves the values and presence bits of a column of `other`, a record of another store, into a column of this
    /// record.
    ///
    /// # Safety
    /// Both records must have the same type and storage, and the columns must be those of the block's tables. `trades`
    /// must be what `prepare_to_receive` returned for those tables. The caller must empty the source table.
    unsafe fn take_column(&mut self, other: &mut Record, (to, from): (ColumnId, ColumnId), block: Block, trades: bool) {
        let start = Row::new(block.start);
        // SAFETY: `prepare_to_receive` made room in our column. A pooled row has a handle exactly if its bit is set,
        // and the loop replaces each handle once.
        unsafe {
            if trades {
                self.values.trade_with(to, &mut other.values, from);
                self.refresh_head(block.to);
                other.refresh_head(block.from);
            } else {
                let bytes = block.len * self.values.cell_size();
                self.values.erased_cell(to, start).copy_from_nonoverlapping(other.values.head(from), bytes);
            }
            let Some(bits) = other.presence.get_mut(from.index()) else { return };
            if let (Some(ours), Some(theirs)) = (&mut self.pool, &mut other.pool) {
                for_each_run(bits.words(), block.len, |first, count| {
                    for row in (block.start + first..block.start + first + count).map(Row::new) {
                        let handle = self.values.cell(to, row);
                        handle.write(ours.take_from(theirs, handle.read()));
                    }
                });
            }
            self.presence[to.index()].add(bits.words(), block.len, start);
            bits.clear(block.len);
        }
    }
}
