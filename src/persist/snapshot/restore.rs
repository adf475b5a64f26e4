//! Puts a snapshot's contents into a world.
//!
//! Values are cloned before the world is touched, and the old ones wait in the spare memory, to be dropped once it is
//! whole again. In between, bytes move and no user code runs. The exception is plain data that is not `Copy`: it is cloned
//! last, straight into its columns, since a second copy would take as long as the first.

#![allow(unsafe_code)]

use super::capture::held_by;
use super::pile::Pile;
use super::reshape::reseat;
use super::{Snapshot, spare::Spare};
use super::{copy_into, for_each_run, is_transient, ordinary_columns};
use crate::base::commit::Commit;
use crate::base::ids::{ColumnId, ComponentId, Row};
use crate::base::word::{WORD, Word};
use crate::base::{handle::Entity, tick::Tick};
use crate::column::ticks::Ticks;
use crate::component::descriptor::Descriptor;
use crate::entity::{Location, type_entity};
use crate::links::payload::{self, Payload, Values};
use crate::links::{Contents, relation::Bare};
use crate::store::Store;
use crate::store::record::Record;
use crate::store::tables::{Tables, entity_column};
use crate::world::World;
use alloc::{boxed::Box, vec::Vec};
use core::{any::Any, mem::MaybeUninit, ptr::NonNull};

/// Whether the links are those of an entity that serves as a relation. Copying them runs no user code.
fn is_bare(payload: &dyn Payload) -> bool {
    (payload as &dyn Any).is::<Values<Bare>>()
}

/// Whether a type's columns are left vacant for `clone_in_place`.
fn is_cloned_in_place(descriptor: &Descriptor) -> bool {
    !descriptor.bitwise && descriptor.drop.is_none() && descriptor.layout.size() > 0
}

/// A world in which cells that need no dropping may still be vacant. Dropping this destroys every entity, without hooks,
/// which moves the bytes of such cells but never takes them for values.
struct Unfinished<'w>(&'w mut World, u64);

impl Drop for Unfinished<'_> {
    fn drop(&mut self) {
        self.0.contents_replaced(Some(self.1), Commit::begin());
        let tables = &self.0.contents.store.tables;
        let entities: Vec<_> = tables.ordinary().flat_map(|table| tables.rows(table)).copied().collect();
        entities.into_iter().for_each(|entity| self.0.destroy(entity));
    }
}

impl Snapshot {
    /// The snapshot is complete, and of this world.
    pub(super) fn restore(&self, world: &mut World) {
        // After a panic, the values that are left in it are dropped with it.
        let mut spare: Box<Spare> = world.spare.take().and_then(|spare| spare.downcast().ok()).unwrap_or_default();
        let contents = &mut world.contents;
        self.clone_values(contents, &mut spare);

        let commit = Commit::begin();
        evict(contents, &mut spare);
        self.reshape(contents, &mut spare);
        let store = &mut contents.store;
        store.clock.0 += 1;
        self.restore_tables(store);
        self.restore_types(store, &mut spare);
        self.restore_columns(store, &spare);
        spare.incoming.iter_mut().for_each(Pile::forget);
        self.restore_links(contents);
        commit.end();

        let unfinished = Unfinished(world, self.timeline);
        self.clone_in_place(&mut unfinished.0.contents.store, &spare.ids);
        core::mem::forget(unfinished);

        world.contents_replaced(Some(self.timeline), Commit::begin());
        spare.clear();
        world.spare = Some(spare);
    }

    fn clone_values(&self, contents: &Contents, spare: &mut Spare) {
        for (position, saved) in self.values.iter().enumerate().filter(|(_, saved)| !saved.descriptor().bitwise) {
            let count =
                if is_cloned_in_place(saved.descriptor()) { self.components[position].held } else { saved.len() };
            Pile::at(&mut spare.incoming, position, saved.descriptor()).push_from(saved, count);
        }
        for (position, record) in contents.relations.records.iter().enumerate() {
            match spare.payloads.get_mut(position) {
                Some(spare) => payload::fit(spare, &*record.payload),
                None => spare.payloads.push(record.payload.empty()),
            }
        }
        for saved in self.relations.iter().filter(|saved| !is_bare(&*saved.payload)) {
            let relation = contents.relations.by_entity[&saved.entity.expect("a Rust type has an entity")];
            saved.payload.clone_to(&mut *spare.payloads[relation.index()]);
        }
    }

    /// Restores the entities and the rows. Their cells are vacant.
    fn restore_tables(&self, store: &mut Store) {
        let entities = &mut store.entities;
        entities.take_reserved();
        copy_into(&mut entities.slots, &self.slots);
        copy_into(&mut entities.free, &self.free);
        entities.alive = self.alive;
        (0..self.reserved).for_each(|_| _ = entities.reserve());

        let (mut tables, mut rest) = (store.tables.ids(), &self.rows[..]);
        for (&(saved_id, _), &len) in self.tables.iter().zip(&self.lens) {
            let table = tables.find(|&table| store.tables.is_ordinary(table)).expect("the tables are the same");
            let rows = rest.split_off(..len as usize).expect("the rows are those of the tables");
            let capacity = store.tables.shape(table).capacity;
            if rows.len() > capacity {
                // Not by doubling, which could outgrow the address space where these rows have fitted.
                store.set_capacity(table, rows.len());
            } else if rows.len() < capacity {
                store.tables.unpack(table);
            }
            store.tables.lens[table.index()] = len;
            // SAFETY: the table's list of entities has room for these rows.
            unsafe {
                let list = store.tables.entities.head(entity_column(table));
                list.as_ptr().cast::<Entity>().copy_from_nonoverlapping(rows.as_ptr(), rows.len());
            }
            if table != saved_id {
                for (row, &entity) in rows.iter().enumerate() {
                    store.entities.place(entity, Location { table, row: Row::new(row) });
                }
            }
        }
    }

    fn restore_types(&self, store: &mut Store, spare: &mut Spare) {
        let mut rest = &self.held[..];
        for entity in (0..store.entities.types.len()).map(type_entity) {
            let held;
            (held, rest) = rest.split_at(rest.iter().take_while(|held| held.entity == entity).count());
            let components = held.iter().map(|held| spare.ids[held.component.index()]);
            spare.signature.clear();
            spare.signature.extend(components.filter(|&component| !is_transient(&store.registry[component], entity)));
            // SAFETY: `evict` has taken the entity's values, and the loop below fills each of these cells.
            let at = unsafe { reseat(store, entity, &mut spare.signature) };

            for held in held {
                let (saved, component) = (held.component.index(), spare.ids[held.component.index()]);
                let record = &mut store.registry[component];
                let Descriptor { bitwise, maybe, tracked, layout, .. } = record.descriptor;
                let value = if bitwise { &self.values } else { &spare.incoming }[saved].values(held.position, 1);
                // SAFETY: the value is of the record's type, and is bitwise or a clone that `restore` then forgets. The
                // row has a vacant cell for it, unless the resource has become transient since the snapshot.
                unsafe {
                    if !is_transient(record, entity) {
                        let column = record.column_in(at.table);
                        if maybe {
                            // The evicted value's bit would make this an overwrite, which does not count as added.
                            record.set_bit(column, at.row, false);
                        }
                        record.occupy((column, at.row), false, (maybe, tracked), store.clock);
                        record.values.erased_cell(column, at.row).copy_from_nonoverlapping(value, layout.size());
                    } else if record.descriptor.drop.is_some() {
                        spare.outgoing[component.index()].push_bytes(value, 1);
                    }
                }
            }
        }
    }

    fn restore_columns(&self, store: &mut Store, spare: &Spare) {
        let mut words = &self.presence[..];
        for (position, (saved, &component)) in self.values.iter().zip(&spare.ids).enumerate() {
            let (record, tables) = (&mut store.registry[component], &store.tables);
            if record.descriptor.maybe {
                restore_presence(record, tables, &mut words);
            }
            let size = record.descriptor.layout.size();
            if size > 0 && !is_cloned_in_place(&record.descriptor) {
                let pile = if record.descriptor.bitwise { saved } else { &spare.incoming[position] };
                // SAFETY: the contract of `deal`. The values are bitwise, or clones that `restore` then forgets.
                deal(record, tables, pile, self.components[position].held, |from, to, count| unsafe {
                    to.copy_from_nonoverlapping(from, count * size);
                });
            }
            for ticks in record.ticks.iter_mut().flat_map(|tracking| tracking.both()) {
                for (column, table) in ordinary_columns(&record.tables, tables) {
                    // SAFETY: the ticks have the shape of the values.
                    unsafe { set_ticks(ticks, column, tables.len(table), store.clock) };
                }
            }
        }
    }

    /// Fills the cells that `restore_columns` has left vacant. If a `Clone` panics, some still are, but none needs dropping.
    fn clone_in_place(&self, store: &mut Store, ids: &[ComponentId]) {
        for ((saved, pile), &component) in self.components.iter().zip(&self.values).zip(ids) {
            let record = &mut store.registry[component];
            if let Some(clone) = record.descriptor.clone.filter(|_| is_cloned_in_place(&record.descriptor)) {
                // SAFETY: the contract of `deal`, and the pile of a type that is not bitwise has no vacant cell.
                deal(record, &store.tables, pile, saved.held, |from, to, count| unsafe { clone(from, to, count) });
            }
        }
    }

    fn restore_links(&self, contents: &mut Contents) {
        for saved in &self.relations {
            let Some(entity) = saved.entity else { continue };
            let relation = contents.relations.by_entity[&entity];
            let record = &mut contents.relations[relation];
            record.rings.iter_mut().zip(&saved.rings).for_each(|(to, from)| copy_into(&mut to.0, from));
            copy_into(&mut record.free, &saved.free);
            record.index.extend(saved.index.iter().copied());
            if is_bare(&*saved.payload) {
                saved.payload.clone_to(&mut *record.payload);
            }
        }
    }
}

/// Moves the values that need dropping to the spare memory, and leaves the ordinary tables without rows and the
/// relations without links. The link values of Rust types trade places with their replacements.
fn evict(contents: &mut Contents, spare: &mut Spare) {
    let store = &contents.store;
    for (position, record) in store.registry.records.iter().enumerate() {
        if record.descriptor.drop.is_some() {
            let outgoing = Pile::at(&mut spare.outgoing, position, &record.descriptor);
            for (column, table) in ordinary_columns(&record.tables, &store.tables) {
                // SAFETY: a run holds values, which the column gives up when its length becomes 0 below.
                for_each_run(record, column, store.tables.len(table), |first, count| unsafe {
                    outgoing.push_bytes(record.values.erased_cell(column, Row::new(first)), count);
                });
            }
        }
    }
    for entity in (0..store.entities.types.len()).map(type_entity) {
        for (component, column, row) in held_by(store, entity) {
            let record = &store.registry[component];
            if record.descriptor.drop.is_some() {
                // SAFETY: the cell holds a value, and `restore_types` overwrites it or leaves it behind undropped.
                unsafe { spare.outgoing[component.index()].push_bytes(record.values.erased_cell(column, row), 1) };
            }
        }
    }
    // A packed table stays so for now: `restore_tables` unpacks it unless it becomes full again.
    let tables = &mut contents.store.tables;
    for table in tables.ids() {
        if tables.is_ordinary(table) {
            tables.lens[table.index()] = 0;
        }
    }
    for (record, payload) in contents.relations.records.iter_mut().zip(&mut spare.payloads) {
        core::mem::swap(&mut record.payload, payload);
        record.rings.iter_mut().for_each(|rings| rings.0.clear());
        record.free.clear();
        record.index.clear();
    }
}

/// Takes the bits of each of a maybe component's columns off the front of `words`.
fn restore_presence(record: &mut Record, tables: &Tables, words: &mut &[Word]) {
    for (column, table) in ordinary_columns(&record.tables, tables) {
        let saved = words.split_off(..tables.len(table).div_ceil(WORD)).expect("the columns are the same");
        let (used, unused) = record.presence[column.index()].words_mut().split_at_mut(saved.len());
        used.copy_from_slice(saved);
        unused.fill(0);
    }
}

/// Deals a pile, from `first` on, to the runs of a record's columns: the reverse of `capture_columns`.
///
/// `fill` is given so many cells of the pile, and as many of the same type in a column, for it to write.
fn deal(
    record: &mut Record,
    tables: &Tables,
    pile: &Pile,
    first: usize,
    fill: impl Fn(NonNull<u8>, NonNull<u8>, usize),
) {
    assert!(record.descriptor.value_type == pile.descriptor().value_type);
    let mut next = first;
    for (column, table) in ordinary_columns(&record.tables, tables) {
        for_each_run(record, column, tables.len(table), |row, count| {
            // SAFETY: a run is within its column.
            fill(pile.values(next, count), unsafe { record.values.erased_cell(column, Row::new(row)) }, count);
            next += count;
        });
    }
    assert_eq!(next, pile.len(), "the columns have the lengths and the bits that they had");
}

/// Gives the first `len` rows of a column one tick.
///
/// # Safety
/// The column exists, and has room for so many rows.
unsafe fn set_ticks(ticks: &mut Ticks, column: ColumnId, len: usize, tick: Tick) {
    // SAFETY: the caller keeps the rows within the column, and the ticks are borrowed mutably.
    let cells = unsafe { NonNull::slice_from_raw_parts(ticks.rows.head(column).cast(), len).as_mut() };
    cells.fill(MaybeUninit::new(tick));
    (0..len).step_by(WORD).for_each(|row| ticks.raise(column, Row::new(row), tick));
}
