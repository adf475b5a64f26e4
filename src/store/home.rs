//! Spawns one entity from a typed bundle.
//!
//! Each bundle caches its *home*: the table that it spawns into, and the addresses of its columns there. A home is used
//! only if the table has not been relocated since, and is reset when the epoch ends.

#![allow(unsafe_code)]

use super::Store;
use super::bundles::BundleInfo;
use super::insert::{Bundled, Writer};
use super::tables::entity_column;
use crate::base::error::{Result, ensure};
use crate::base::handle::Entity;
use crate::base::ids::{BundleId, DenseId, Row, TableId};
use crate::column::columns::Head;
use crate::component::bundle::{Sink, StackBox, Unpacked};
use crate::component::{mode::has_ticks, traits::Component};
use crate::entity::{Entities, Location};
use alloc::boxed::Box;
use core::ptr::NonNull;

/// The table that a bundle spawns into, with cached facts about it.
#[derive(Default)]
pub(super) struct Home {
    /// The value of `Tables::relocations` when this was last filled in, or 0 if it never was.
    valid_at: u64,
    table: TableId,
    /// The table's capacity. It is 0 if the bundle is not plain, which sends every spawn down the slow path.
    room: u32,
    /// The column address for each of the bundle's own components. Only those of ordinary components are used.
    pub(super) heads: Box<[Option<Head>]>,
}

impl Home {
    pub(super) fn new(components: usize) -> Home {
        Home { heads: core::iter::repeat_n(None, components).collect(), ..Home::default() }
    }

    /// Marks the home as out of date, because the epoch is ending.
    pub(super) fn forget(&mut self) {
        (self.valid_at, self.table, self.room) = Default::default();
    }
}

/// A `Writer` for a new row. Ordinary, untracked values are written straight through cached column addresses.
pub(super) struct SpawnWriter<'s> {
    pub(super) writer: Writer<'s>,
    /// The column addresses of the bundle's remaining components. Once they run out, values go through `writer`.
    pub(super) heads: &'s [Option<Head>],
}

impl Sink for SpawnWriter<'_> {
    #[inline(always)]
    unsafe fn put<T: Component>(&mut self, value: NonNull<T>) -> bool {
        let head = self.heads.split_off_first().filter(|_| !T::MAYBE && !has_ticks::<T>());
        // SAFETY: the caller passes the bundle's next type as `T`, so `head` is the column of `T`. The row is new, so
        // its cell holds no value.
        unsafe {
            let Some(head) = head else { return self.writer.put(value) };
            debug_assert!(head.is_some());
            head.unwrap_unchecked().0.cast::<T>().add(self.writer.at.row.index()).copy_from_nonoverlapping(value, 1);
            self.writer.components.next().unwrap_unchecked();
        }
        false
    }
}

impl<B: Unpacked> Bundled<'_, B> {
    /// Spawns an entity. The bundle is passed to no out-of-line call, so its values can go from registers to their
    /// cells.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn spawn(&mut self, bundle: StackBox<'_, B>) -> Entity {
        let id = self.id();
        // SAFETY: `id` is this store's id for `B`, and the row gets the values of `B` at once. `begin_spawn` leaves the
        // home up to date, with a head for each type. Adding a maybe column moves no ordinary column.
        unsafe {
            let (entity, row) = self.store.begin_spawn(id);
            let Store { edges, records, tables, clock, .. } = &mut *self.store;
            let info = edges.bundles.get_unchecked(id.index());
            core::hint::assert_unchecked(info.home.heads.len() == B::COUNT);
            let (at, components) = (Location { table: info.home.table, row }, info.components.iter());
            let writer = Writer { records, tables, now: clock.now_mut(), components, at, from: None };
            bundle.put(&mut SpawnWriter { writer, heads: &info.home.heads });
            entity
        }
    }
}

impl Store {
    /// Adds an entity to the bundle's home table, with everything in its row but the bundle's own values. The home is
    /// up to date afterwards.
    ///
    /// # Safety
    /// The bundle must be this store's, and the caller must write those values before any user code runs.
    #[inline(never)]
    unsafe fn begin_spawn(&mut self, bundle: BundleId) -> (Entity, Row) {
        debug_assert!(!self.entities.has_reserved());
        self.clock.advance(1);
        // SAFETY: a home names a table of this epoch. If it is up to date, `room` is at most that table's capacity.
        unsafe {
            let &Home { valid_at, table, room, .. } = &self.edges.bundles.get_unchecked(bundle.index()).home;
            let (shape, len) = self.tables.get(table);
            if valid_at < shape.relocated_at || len >= room {
                return self.begin_spawn_slow(bundle);
            }
            let row = Row::from_raw(len);
            let entity = self.entities.allocate(Location { table, row });
            self.tables.entities.cell(entity_column(table), row).write(entity);
            self.tables.set_len(table, len + 1);
            (entity, row)
        }
    }

    /// `begin_spawn` for a home that is out of date or full, or a bundle that is not plain.
    ///
    /// # Safety
    /// As for `begin_spawn`.
    #[cold]
    #[inline(never)]
    unsafe fn begin_spawn_slow(&mut self, bundle: BundleId) -> (Entity, Row) {
        let requires_nothing = self.bundle(bundle).required.is_empty();
        // SAFETY: passed on from the caller.
        let (entity, Location { table, row }) = unsafe {
            if requires_nothing {
                let table = self.insert_edge(TableId::EMPTY, bundle).1.to;
                self.push_row(table, Entities::allocate)
            } else {
                let (entity, _, at) = self.begin_with_required(None, bundle);
                (entity, at)
            }
        };
        self.report_bundle(entity, bundle);
        let info = &mut self.edges.bundles[bundle.index()];
        for (head, &component) in info.home.heads.iter_mut().zip(&info.components) {
            *head = self.records[component].head_by_id(table);
        }
        (info.home.valid_at, info.home.table) = (self.tables.relocations(), table);
        info.home.room = if info.is_plain { self.tables.list[table.index()].capacity } else { 0 };
        (entity, row)
    }

    /// Checks that an up-to-date home has the right table, capacity and column addresses.
    pub(super) fn check_home(&self, bundle: &BundleInfo) -> Result<()> {
        let Home { valid_at, table, room, ref heads } = bundle.home;
        ensure!(heads.len() == bundle.components.len(), "a home miscounts its bundle's components");
        let is_of_this_epoch = table.index() < self.tables.count() && valid_at <= self.tables.relocations();
        ensure!(is_of_this_epoch, "the home in {table:?} is from another epoch");
        if valid_at < self.tables.relocated_at(table) {
            return Ok(());
        }
        let is_ordinary = |&component: &_| !self.records[component].descriptor.storage.maybe;
        let signature = self.signature_after(TableId::EMPTY, bundle, true);
        ensure!(self.tables.find(&signature) == Some(table), "{table:?} is the home of another table's bundle");
        let expected = if bundle.is_plain { self.tables.shape(table).capacity } else { 0 };
        ensure!(room as usize == expected, "the home in {table:?} is wrong about its room");
        for (component, &head) in bundle.components.iter().zip(heads).filter(|(component, _)| is_ordinary(component)) {
            let record = &self.records[*component];
            ensure!(head == record.head_by_id(table), "the home in {table:?} has a stale address of `{record}`");
        }
        Ok(())
    }
}

#[cfg(all(test, not(transecs_loom)))]
mod tests {
    use super::*;
    use crate::component::mode::ReadWrite;
    use core::mem::MaybeUninit;

    struct Value(#[allow(dead_code)] u32);

    impl Component for Value {
        type Mode = ReadWrite;
    }

    #[test]
    fn check_finds_a_home_that_is_wrong() {
        let faults: [(fn(&mut Home), &str); 6] = [
            (|home| home.heads[0] = Some(Head(NonNull::dangling())), "stale address"),
            (|home| home.heads = Box::default(), "miscounts"),
            (|home| home.room += 1, "its room"),
            (|home| home.table = TableId::EMPTY, "another table's"),
            (|home| home.table = TableId::new(99), "another epoch"),
            (|home| home.valid_at = u64::MAX, "another epoch"),
        ];
        for (spoil, complaint) in faults {
            let mut store = Store::new();
            let mut bundled = store.bundled("Value");
            bundled.spawn(StackBox::new(&mut MaybeUninit::uninit(), Value(0)));
            let bundle = bundled.id();
            store.check().unwrap();
            spoil(&mut store.edges.bundles[bundle.index()].home);
            let error = alloc::format!("{}", store.check().unwrap_err());
            assert!(error.contains(complaint), "{error}");
        }
    }
}
