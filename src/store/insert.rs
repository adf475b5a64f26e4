//! Writes typed values into rows: inserting a bundle, and the writers that spawning shares.
//!
//! Every change goes in the same order: make the required defaults, move or add the row, write the values, and only
//! then drop the overwritten ones. Each change advances the clock once, before it writes.
//!
//! The entry points are not inlined in a debug build, where they would enlarge the stack frames that nested hooks pile
//! up.

#![allow(unsafe_code)]

use super::Store;
use super::record::Record;
use super::records::Records;
use super::tables::Tables;
use crate::base::ids::{BundleId, ColumnId, ComponentId, Row, TableId};
use crate::base::{handle::Entity, tick::Tick};
use crate::component::bundle::{Sink, StackBox, Unpacked};
use crate::component::{descriptor::Storage, mode::has_ticks, traits::Component};
use crate::entity::{Entities, Location};
use core::ptr::{self, NonNull};
use core::{marker::PhantomData, mem};

/// One cell, about to be written.
struct Cell<'s> {
    record: &'s mut Record,
    now: Tick,
    place: (ColumnId, Row),
    /// Whether the entity had the column before this change.
    existed: bool,
}

impl Sink for Cell<'_> {
    #[inline(always)]
    unsafe fn put<T: Component>(&mut self, value: NonNull<T>) -> bool {
        debug_assert!(self.record.descriptor.stores::<T>());
        let storage = Storage::of::<T>();
        // SAFETY: the caller passes the type that the cell was made for. A `Cell` is only made for an existing row and
        // column, and `occupy` says whether it holds a value.
        unsafe {
            let displaced = self.record.occupy(self.place, self.existed, storage, self.now) && mem::needs_drop::<T>();
            let cell = self.record.typed_cell::<T>(self.place.0, self.place.1, storage.pooled);
            if displaced {
                ptr::swap_nonoverlapping(cell.as_ptr(), value.as_ptr(), 1);
            } else {
                cell.copy_from_nonoverlapping(value, 1);
            }
            displaced
        }
    }
}

/// The cell for `B`, a single component, in a row that does not have to move.
pub(crate) struct InPlace<'s, B>(Cell<'s>, PhantomData<fn(B) -> B>);

impl<B: Unpacked> InPlace<'_, B> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn put(mut self, bundle: StackBox<'_, B>) {
        // SAFETY: `in_place` made the cell for the only type in `B`.
        unsafe { bundle.put(&mut self.0) };
    }
}

/// Writes a bundle's values into a row that has all the bundle's ordinary columns. Adds maybe columns as needed.
pub(super) struct Writer<'s> {
    pub(super) records: &'s mut Records,
    pub(super) tables: &'s mut Tables,
    pub(super) now: Tick,
    pub(super) components: core::slice::Iter<'s, ComponentId>,
    pub(super) at: Location,
    /// The table that the entity was in before, if it existed.
    pub(super) from: Option<TableId>,
}

impl Writer<'_> {
    /// The cell for the bundle's next component.
    ///
    /// # Safety
    /// The bundle must have another component, and `maybe` must say whether that component is maybe.
    #[inline(always)]
    unsafe fn next(&mut self, maybe: bool) -> Cell<'_> {
        debug_assert!(self.components.len() > 0);
        // SAFETY: a bundle holds this store's ids, and the caller of `Store::writer` guaranteed the ordinary columns.
        unsafe {
            let (component, table) = (*self.components.next().unwrap_unchecked(), self.at.table);
            let record = self.records.get_mut(component);
            let column =
                if maybe { self.tables.maybe_column(table, component, record) } else { record.column_in(table) };
            let existed = !maybe && self.from.is_some_and(|from| record.column(from).is_some());
            Cell { place: (column, self.at.row), existed, record, now: self.now }
        }
    }
}

impl Sink for Writer<'_> {
    #[inline(always)]
    unsafe fn put<T: Component>(&mut self, value: NonNull<T>) -> bool {
        // SAFETY: the caller gives the bundle's next type. If that is ordinary, the row has a cell for it.
        unsafe {
            if T::MAYBE || has_ticks::<T>() || (mem::needs_drop::<T>() && self.from.is_some()) {
                return self.next(T::MAYBE).put(value);
            }
            // There is no bit or tick to set, and nothing to displace.
            debug_assert!(self.components.len() > 0);
            let record = self.records.get(*self.components.next().unwrap_unchecked());
            debug_assert!(record.descriptor.stores::<T>() && record.head(self.at.table).is_some());
            let head = record.head(self.at.table).unwrap_unchecked().0;
            head.cast::<T>().add(self.at.row.index()).copy_from_nonoverlapping(value, 1);
        }
        false
    }
}

/// A `Writer` that skips the listed components, and leaves their new values for the caller to drop.
struct SkippingWriter<'s>(Writer<'s>, &'s [ComponentId]);

impl Sink for SkippingWriter<'_> {
    unsafe fn put<T: Component>(&mut self, value: NonNull<T>) -> bool {
        let skipped = self.0.components.as_slice().first().is_some_and(|component| self.1.contains(component));
        // SAFETY: the caller gives the bundle's next type.
        let mut cell = unsafe { self.0.next(T::MAYBE) };
        // SAFETY: as above.
        skipped || unsafe { cell.put(value) }
    }
}

/// A store, together with its id for the bundle `B`.
pub(crate) struct Bundled<'s, B> {
    pub(super) store: &'s mut Store,
    id: BundleId,
    bundle: PhantomData<fn(B) -> B>,
}

impl<B: Unpacked> Bundled<'_, B> {
    #[inline(always)]
    pub(crate) fn id(&self) -> BundleId {
        self.id
    }

    #[inline(always)]
    pub(crate) fn is_hooked(&self) -> bool {
        self.store.edges.bundles[self.id.index()].hooked
    }

    /// Finds or makes the table that `B` spawns into.
    #[inline(always)]
    pub(crate) fn home(&mut self) -> TableId {
        self.store.insert_edge(TableId::EMPTY, self.id).1.to
    }

    /// Inserts the bundle. If the entity is dead, drops the bundle and returns false.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn insert(&mut self, entity: Entity, bundle: StackBox<'_, B>) -> bool {
        let Some(at) = self.store.entities.locate(entity) else { return false };
        // SAFETY: `at` is the entity's location, and the row gets the values of `B` at once.
        unsafe {
            let (from, at) = self.store.begin_insert(entity, at, self.id);
            bundle.put(&mut self.store.writer(self.id, at, Some(from)));
        }
        true
    }

    /// Like `insert`, but the entity keeps its current values of `skipped`. Panics unless it has all of those.
    pub(crate) fn insert_except(&mut self, entity: Entity, bundle: StackBox<'_, B>, skipped: &[ComponentId]) {
        assert!(skipped.iter().all(|&component| self.store.has(entity, component)));
        let Some(at) = self.store.entities.locate(entity) else { return };
        // SAFETY: as in `insert`. The assertion shows that the skipped cells already hold values.
        unsafe {
            let (from, at) = self.store.begin_insert(entity, at, self.id);
            bundle.put(&mut SkippingWriter(self.store.writer(self.id, at, Some(from)), skipped));
        }
    }
}

impl Store {
    /// Finds or registers the bundle `B`. `name` is its name, for messages.
    #[inline]
    pub(crate) fn bundled<B: Unpacked>(&mut self, name: &'static str) -> Bundled<'_, B> {
        Bundled { id: self.bundle_id(PhantomData::<B>, name), store: self, bundle: PhantomData }
    }

    /// Whether the entity lacks `B`. `None` unless `B` is a single component and the entity is alive and ordinary.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn lacks_sole<B: Unpacked>(&self, entity: Entity) -> Option<bool> {
        let (sole, at) = (B::SOLE?, self.entities.locate_ordinary(entity)?);
        // SAFETY: `at` is a living entity's location, and a record that has columns under this type id is the record of
        // `B`.
        Some(unsafe { self.records.of(sole.type_id).find(at, sole.maybe) }.is_none())
    }

    /// The fast path of an insert: the cell for `B`, if `B` is a single component and the entity's table has its
    /// column.
    ///
    /// A component with hooks, requirements or an index is refused, unless `prepared` is set. That flag means that the
    /// caller has handled the hooks and requirements, and will call `update_indexes` afterwards.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn in_place<B: Unpacked>(&mut self, entity: Entity, prepared: bool) -> Option<InPlace<'_, B>> {
        let record = self.records.of_mut(B::SOLE?.type_id);
        let at = self.entities.locate_ordinary(entity)?;

        let column = record.column(at.table)?;
        if prepared || record.slow_write {
            if !prepared && record.has_insert_work() {
                return None;
            }
            record.invalidate_for_insert(at.table);
        }
        if prepared && B::SOLE?.indexed {
            record.report_write(entity);
        }
        self.clock.advance(u64::from(B::has_ticks()));
        Some(InPlace(Cell { record, now: self.clock.now_mut(), place: (column, at.row), existed: true }, PhantomData))
    }

    /// A writer for the bundle's values. `from` is the entity's previous table, or `None` for a new entity.
    ///
    /// # Safety
    /// `at` must be a row with the bundle's ordinary columns. It must hold values in those that `from` has too.
    #[inline(always)]
    pub(super) unsafe fn writer(&mut self, bundle: BundleId, at: Location, from: Option<TableId>) -> Writer<'_> {
        let components = self.edges.bundles[bundle.index()].components.iter();
        Writer { records: &mut self.records, tables: &mut self.tables, now: self.clock.now_mut(), components, at, from }
    }

    /// Does all of an insert but writing the bundle's own values, and returns the entity's old table and new location.
    /// This is the non-generic part, so it is compiled only once.
    ///
    /// # Safety
    /// `at` must be the entity's location, and the caller must write those values before any user code runs.
    #[inline(never)]
    unsafe fn begin_insert(&mut self, entity: Entity, at: Location, bundle: BundleId) -> (TableId, Location) {
        self.clock.advance(1);
        // SAFETY: the edge starts from the entity's table. It removes no column, so no drop is queued.
        unsafe {
            if !self.bundle(bundle).is_plain {
                self.report_bundle(entity, bundle);
                if !self.bundle(bundle).required.is_empty() {
                    let (_, from, at) = self.begin_with_required(Some((entity, at)), bundle);
                    return (from, at);
                }
            }
            let (from, edge) = self.insert_edge(at.table, bundle);
            if edge.to == from && self.is_versioned() {
                self.invalidate_bundle(bundle, from);
            }
            (from, self.move_row_inline(entity, Location { table: from, ..at }, edge))
        }
    }

    /// The part of `begin_insert` and `begin_spawn` for a bundle that requires other components. Returns the entity,
    /// its old table and its new location.
    ///
    /// # Safety
    /// As for `begin_insert`, or as for `begin_spawn` if `old` is `None`.
    #[inline(never)]
    pub(super) unsafe fn begin_with_required(
        &mut self,
        old: Option<(Entity, Location)>,
        bundle: BundleId,
    ) -> (Entity, TableId, Location) {
        self.staging(|store, staged| {
            store.stage_defaults(staged, &store.bundle(bundle).required, old.map(|(entity, _)| entity));
            let (from, edge) = store.insert_edge(old.map_or(TableId::EMPTY, |(_, at)| at.table), bundle);
            if edge.to == from && store.is_versioned() {
                store.invalidate_bundle(bundle, from);
                store.invalidate_staged(staged, staged.len(), from);
            }
            // SAFETY: the edge gives the row a column for each required component, and a default was staged for exactly
            // those that the entity lacked.
            unsafe {
                let (entity, at) = match old {
                    Some((entity, at)) => (entity, store.move_row(entity, Location { table: from, ..at }, edge)),
                    None => store.push_row(edge.to, Entities::allocate),
                };
                store.fill(staged, staged.len(), (entity, at), from);
                (entity, from, at)
            }
        })
    }
}
