//! Puts an image's contents into a store.
//!
//! Values are cloned before the store is touched, and the old ones wait in the spare memory, to be dropped once it is
//! whole again. In between, bytes move and no user code runs. The exception is plain data that is not `Copy`: it is cloned
//! last, straight into its columns, since a second copy would take as long as the first.

#![allow(unsafe_code)]

use super::{Image, spare::Spare};
use crate::base::commit::Commit;
use crate::base::ids::{ColumnId, ComponentId, Row};
use crate::base::word::{WORD, for_each_run};
use crate::base::{copy_into, handle::Entity};
use crate::column::{pile::Pile, pool::Pool};
use crate::component::descriptor::Descriptor;
use crate::entity::{Location, type_entity};
use crate::store::Store;
use crate::store::erased::Owner;
use crate::store::record::Record;
use crate::store::relations::Bare;
use crate::store::tables::{Tables, entity_column};
use alloc::vec::Vec;
use core::ptr::NonNull;

/// Whether a type's columns are left vacant for `clone_in_place`.
fn is_cloned_in_place(descriptor: &Descriptor) -> bool {
    !descriptor.bitwise && descriptor.drop.is_none() && descriptor.layout.size() > 0
}

/// A store in which cells that need no dropping may still be vacant. Dropping this destroys every entity, which moves the
/// bytes of such cells but never takes them for values.
struct Unfinished<'s>(&'s mut Store);

impl Drop for Unfinished<'_> {
    fn drop(&mut self) {
        self.0.flush();
        let tables = &self.0.tables;
        for entity in Vec::from_iter(tables.ordinary().flat_map(|table| tables.rows(table)).copied()) {
            self.0.retire(entity);
            self.0.destroy(entity);
        }
    }
}

impl Store {
    /// Panics unless the image is complete, and of this store. `replaced` is set once the old contents have gone, for a
    /// caller that a value's `Clone` or `Drop` unwinds through.
    pub(crate) fn restore(&mut self, image: &Image, replaced: &mut bool) {
        assert_eq!(image.store, Some(self.id));
        // After a panic, the values that are left in it are dropped with it.
        let mut spare = self.spare.take().unwrap_or_default();
        image.clone_values(self, &mut spare);

        let commit = Commit::begin();
        // SAFETY: the image is of this store, and each step leaves what the next requires. If the last panics, the guard
        // takes away every row that may have a vacant cell.
        unsafe {
            evict(self, &mut spare);
            image.reshape(self, &mut spare);
            self.clock.advance(1);
            image.restore_tables(self, &mut spare);
            image.restore_presence(self, &spare);
            image.restore_columns(self, &spare);
            image.restore_types(self, &mut spare);
            spare.incoming.iter_mut().for_each(Pile::forget);
            for saved in &image.relations {
                let Some(relation) = saved.entity.map(|entity| self.relations.by_entity[&entity]) else { continue };
                self.relations[relation].topology.copy_from(&saved.topology);
            }
            self.relations.memberships.copy_from(&image.memberships);
            commit.end();
            *replaced = true;

            let unfinished = Unfinished(self);
            image.clone_in_place(unfinished.0, &spare.ids);
            core::mem::forget(unfinished);
        }
        spare.clear();
        self.spare = Some(spare);
    }
}

impl Image {
    fn clone_values(&self, store: &Store, spare: &mut Spare) {
        for (position, saved) in self.values.iter().enumerate().filter(|(_, saved)| !saved.descriptor().bitwise) {
            let count =
                if is_cloned_in_place(saved.descriptor()) { self.components[position].held } else { saved.len() };
            Pile::at(&mut spare.incoming, position, saved.descriptor()).push_from(saved, count);
        }
        spare.pools.truncate(store.relations.records.len());
        for (position, record) in store.relations.records.iter().enumerate() {
            let empty = Pool::new(record.pool.descriptor());
            match spare.pools.get_mut(position) {
                Some(pool) => pool.clone_from(&empty),
                None => spare.pools.push(empty),
            }
        }
        // Only a Rust type has link values, and a store keeps the relation of each that it has met.
        for saved in self.relations.iter().filter(|saved| !saved.pool.descriptor().stores::<Bare>()) {
            let relation = store.relations.by_entity[&saved.entity.expect("a Rust type has an entity")];
            let pool = &mut spare.pools[relation.index()];
            assert!(pool.descriptor().identity() == saved.pool.descriptor().identity());
            pool.clone_from(&saved.pool);
        }
    }

    /// Restores the entities and the rows, and leaves the store's id of each table in `spare.tables`.
    ///
    /// # Safety
    /// `reshape` has just run. The caller fills the cells.
    unsafe fn restore_tables(&self, store: &mut Store, spare: &mut Spare) {
        let entities = &mut store.entities;
        entities.take_reserved();
        copy_into(&mut entities.slots, &self.slots);
        copy_into(&mut entities.free, &self.free);
        (entities.alive, entities.fresh, entities.external) = (self.alive, self.fresh, self.external);
        (0..self.reserved).for_each(|_| _ = entities.reserve());

        spare.tables.clear();
        spare.tables.extend(store.tables.ordinary());
        let mut rest = &self.rows[..];
        for ((&(saved_id, _), &len), &table) in self.tables.iter().zip(&self.lens).zip(&spare.tables) {
            let rows = rest.split_off(..len as usize).expect("the rows are those of the tables");
            let capacity = store.tables.shape(table).capacity;
            if rows.len() > capacity {
                // Not by doubling, which could outgrow the address space where these rows have fitted.
                store.shed_vacant(table);
                store.set_capacity(table, rows.len());
            } else if rows.len() < capacity {
                store.tables.unpack(table);
            }
            // SAFETY: the table's list of entities has room for these rows, and the caller fills their cells.
            unsafe {
                store.tables.set_len(table, len);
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

    /// Gives the rows their maybe columns, bits and handles.
    ///
    /// # Safety
    /// `restore_tables` has just run. The caller fills the cells.
    unsafe fn restore_presence(&self, store: &mut Store, spare: &Spare) {
        let mut words = &self.presence[..];
        for &(saved, position) in &self.maybes {
            let (component, table, len) =
                (spare.ids[saved.index()], spare.tables[position], self.lens[position] as usize);
            let bits = words.split_off(..len.div_ceil(WORD)).expect("each column has its words");
            let record = &mut store.registry[component];
            // SAFETY: the column is vacant since `evict`, and the bits are those of a table of this length.
            unsafe {
                let column = store.tables.maybe_column(table, component, record);
                record.presence[column.index()].add(bits, len, Row::default());
                if record.pool.is_some() {
                    for_each_run(bits, len, |first, count| {
                        (first..first + count).for_each(|row| record.give_handle(column, Row::new(row)));
                    });
                }
            }
        }
    }

    /// # Safety
    /// `restore_presence` has just run. The caller forgets the values of `spare.incoming`.
    unsafe fn restore_columns(&self, store: &mut Store, spare: &Spare) {
        for (position, (saved, &component)) in self.values.iter().zip(&spare.ids).enumerate() {
            let (record, tables) = (&mut store.registry[component], &store.tables);
            let size = record.descriptor.layout.size();
            if size > 0 && !is_cloned_in_place(&record.descriptor) {
                let pile = if record.descriptor.bitwise { saved } else { &spare.incoming[position] };
                // SAFETY: the contract of `deal`. The values are bitwise, or clones that the caller then forgets.
                unsafe {
                    let held = self.components[position].held;
                    deal(record, tables, pile, held, |from, to, count| to.copy_from_nonoverlapping(from, count * size));
                }
            }
            if let Some(mut tracking) = record.ticks.take() {
                for (column, table) in record.imaged_columns(tables) {
                    // SAFETY: the ticks have the shape of the values.
                    tracking
                        .both()
                        .into_iter()
                        .for_each(|ticks| unsafe { ticks.fill(column, 0..tables.len(table), store.clock.now()) });
                }
                record.ticks = Some(tracking);
            }
        }
    }

    /// # Safety
    /// `reshape` has run. The caller forgets the values of `spare.incoming`, and restores the relations.
    unsafe fn restore_types(&self, store: &mut Store, spare: &mut Spare) {
        store.staging(|store, staged| {
            for row in self.held.chunk_by(|a, b| a.entity == b.entity) {
                for held in row {
                    let (saved, component) = (held.component.index(), spare.ids[held.component.index()]);
                    let (record, descriptor) = (&store.registry[component], &store.registry[component].descriptor);
                    let value =
                        if descriptor.bitwise { &self.values } else { &spare.incoming }[saved].values(held.position, 1);
                    // A resource that has become transient since stays as it is.
                    let queue = if record.is_transient_on(held.entity) { &mut spare.evicted } else { &mut *staged };
                    // SAFETY: the value is of the record's type, and is bitwise or a clone that the caller then forgets.
                    unsafe { queue.push_bytes(component, descriptor, value) };
                }
                // SAFETY: as above, and the lists are those of the relations to come. Since `evict` the entity holds none
                // of these, so nothing is doomed.
                unsafe { store.commit_unchecked(staged, staged.len(), Owner::Living(row[0].entity)) };
            }
        });
    }

    /// Fills the cells that `restore_columns` has left vacant. If a `Clone` panics, some still are, but none needs dropping.
    ///
    /// # Safety
    /// Those cells are vacant, and `ids` are the store's for the image's components.
    unsafe fn clone_in_place(&self, store: &mut Store, ids: &[ComponentId]) {
        for ((saved, pile), &component) in self.components.iter().zip(&self.values).zip(ids) {
            let record = &store.registry[component];
            if let Some(clone) = record.descriptor.clone.filter(|_| is_cloned_in_place(&record.descriptor)) {
                // SAFETY: the contract of `deal`, and the pile of a type that is not bitwise has no vacant cell.
                unsafe { deal(record, &store.tables, pile, saved.held, |from, to, count| clone(from, to, count)) };
            }
        }
    }
}

/// Moves the values that need dropping to the spare memory. That leaves the ordinary tables without rows, the entities of
/// types with nothing but transient resources, and the relations without links, but with the image's values.
///
/// # Safety
/// `clone_values` has just run. The caller restores the entities and the links before any user code runs.
unsafe fn evict(store: &mut Store, spare: &mut Spare) {
    for entity in (0..store.entities.types.len()).map(type_entity) {
        let at = store.entities.locate(entity).expect("a type's entity never dies");
        if store.tables.components(at).nth(1).is_some() {
            while let Some((relation, side)) = { store.typed_sides(entity).next() } {
                // SAFETY: it is the entity's row, and all links go below. A list needs no dropping.
                unsafe { store.doom_maybe(store.relations[relation].column(side), entity, at) };
            }
            store.extract(&mut spare.evicted, entity, |_, record| !record.is_transient_on(entity));
        }
    }
    for (position, record) in store.registry.records.iter_mut().enumerate() {
        if record.descriptor.drop.is_some() {
            let outgoing = Pile::at(&mut spare.outgoing, position, &record.descriptor);
            for (column, table) in record.imaged_columns(&store.tables) {
                // SAFETY: a run holds values, which the column gives up below.
                record.for_each_run(column, store.tables.len(table), |first, count| unsafe {
                    outgoing.push_bytes(record.cell(column, Row::new(first)), count);
                });
            }
        }
        let Record { presence, tables, values, pool, .. } = record;
        for (column, (presence, &table)) in presence.iter_mut().zip(&*tables).enumerate() {
            if !store.tables.is_ordinary(table) {
                continue;
            }
            if let Some(pool) = pool {
                for_each_run(presence.words(), store.tables.len(table), |first, count| {
                    for row in (first..first + count).map(Row::new) {
                        // SAFETY: the row has a handle, whose value has been moved out or needs no dropping.
                        unsafe { pool.release(values.cell(ColumnId::new(column), row).read()) };
                    }
                });
            }
            // SAFETY: the masks are cleared below.
            unsafe { presence.clear_bits() };
        }
    }
    // A packed table stays so for now: `restore_tables` unpacks it unless it becomes full again.
    for table in store.tables.ids() {
        if store.tables.is_ordinary(table) {
            let len = store.tables.len(table);
            store.tables.list[table.index()].groups.iter_mut().for_each(|group| group.masks[..len].fill(0));
            // SAFETY: the table exists.
            unsafe { store.tables.set_len(table, 0) };
        }
    }
    for (record, pool) in store.relations.records.iter_mut().zip(&mut spare.pools) {
        core::mem::swap(&mut record.pool, pool);
        // SAFETY: no cell holds a list now, and the caller restores the links that the new pool has values for.
        unsafe { record.topology.clear() };
    }
    // SAFETY: it has neither columns nor a pool.
    unsafe { store.relations.memberships.clear() };
}

/// Deals a pile, from `first` on, to the runs of a record's columns: the reverse of `capture_columns`.
///
/// `fill` is given so many cells of the pile, and as many of the same type in a column, for it to write.
///
/// # Safety
/// The record is of these tables' store, and each row whose bit is set has a handle if the record has a pool.
unsafe fn deal(
    record: &Record,
    tables: &Tables,
    pile: &Pile,
    first: usize,
    fill: impl Fn(NonNull<u8>, NonNull<u8>, usize),
) {
    assert!(record.descriptor.identity() == pile.descriptor().identity());
    let mut next = first;
    for (column, table) in record.imaged_columns(tables) {
        record.for_each_copied_run(column, tables.len(table), |row, count| {
            // SAFETY: a run is within its column, and each row of it has a handle if the record has a pool.
            fill(pile.values(next, count), unsafe { record.cell(column, Row::new(row)) }, count);
            next += count;
        });
    }
    assert_eq!(next, pile.len(), "the columns have the lengths and the bits that they had");
}
