//! Puts values into rows: spawning and inserting.
//!
//! The order is always the same. Required defaults are made, the row is moved or added, the values are written, and only
//! then are displaced values dropped. Each change advances the clock once, before it writes.

#![allow(unsafe_code)]

use super::Store;
use super::record::Record;
use super::registry::Registry;
use super::staged::Staged;
use crate::base::ids::{BundleId, ColumnId, ComponentId, Row, TableId};
use crate::base::{handle::Entity, tick::Tick};
use crate::component::bundle::{Parcel, Sink, Unpacked};
use crate::component::{mode::has_ticks, traits::Component};
use crate::entity::{Entities, Location};
use core::ptr::{self, NonNull};
use core::{any::TypeId, marker::PhantomData, mem};

/// One cell, about to be written.
pub(crate) struct Cell<'s> {
    record: &'s mut Record,
    now: Tick,
    place: (ColumnId, Row),
    /// Whether the entity had the column before this change.
    existed: bool,
}

impl Cell<'_> {
    /// Takes over the value. Returns true if it has left the old one in its place, for the caller to drop.
    ///
    /// # Safety
    /// `V` must be the record's type, and `traits` say whether it is maybe and whether tracked.
    #[inline(always)]
    unsafe fn write<V: 'static>(&mut self, value: NonNull<V>, traits: (bool, bool)) -> bool {
        debug_assert_eq!(self.record.descriptor.value_type, TypeId::of::<V>());
        // SAFETY: a `Cell` is made only for a row of a column, and `occupy` says whether that holds a value.
        unsafe {
            let cell = self.record.values.cell::<V>(self.place.0, self.place.1);
            let displaced = self.record.occupy(self.place, self.existed, traits, self.now) && mem::needs_drop::<V>();
            if displaced {
                ptr::swap_nonoverlapping(cell.as_ptr(), value.as_ptr(), 1);
            } else {
                cell.copy_from_nonoverlapping(value, 1);
            }
            displaced
        }
    }
}

impl Sink for Cell<'_> {
    #[inline(always)]
    unsafe fn put<T: Component>(&mut self, value: NonNull<T>) -> bool {
        // SAFETY: the caller gives the type that the cell was made for.
        unsafe { self.write(value, (T::MAYBE, has_ticks::<T>())) }
    }
}

/// The cell of the one component that `B` is, in a row that need not move.
pub(crate) struct InPlace<'s, B>(Cell<'s>, PhantomData<fn(B) -> B>);

impl<B: Unpacked> InPlace<'_, B> {
    #[inline(always)]
    pub(crate) fn put(mut self, bundle: Parcel<'_, B>) {
        // SAFETY: the cell is of `B`'s only type.
        unsafe { bundle.put(&mut self.0) };
    }
}

/// The cells of a bundle, in a row that has all its columns.
pub(super) struct Writer<'s> {
    registry: &'s mut Registry,
    now: Tick,
    pub(super) components: core::slice::Iter<'s, ComponentId>,
    at: Location,
    /// The table that the entity was in before, if it existed.
    from: Option<TableId>,
}

impl Writer<'_> {
    /// # Safety
    /// The bundle has another component.
    #[inline(always)]
    unsafe fn next(&mut self) -> Cell<'_> {
        debug_assert!(self.components.len() > 0);
        // SAFETY: a bundle holds this registry's ids, and the row's table has each of them.
        unsafe {
            let record = self.registry.get_mut(*self.components.next().unwrap_unchecked());
            let existed = self.from.is_some_and(|from| record.column(from).is_some());
            Cell { place: (record.column_in(self.at.table), self.at.row), existed, record, now: self.now }
        }
    }
}

impl Sink for Writer<'_> {
    #[inline(always)]
    unsafe fn put<T: Component>(&mut self, value: NonNull<T>) -> bool {
        // SAFETY: the caller gives the bundle's next type.
        unsafe { self.next().put(value) }
    }
}

/// A `Writer` that turns down the values of some components.
struct Sparing<'s>(Writer<'s>, &'s [ComponentId]);

impl Sink for Sparing<'_> {
    unsafe fn put<T: Component>(&mut self, value: NonNull<T>) -> bool {
        let spared = self.0.components.as_slice().first().is_some_and(|component| self.1.contains(component));
        // SAFETY: the caller gives the bundle's next type.
        let mut cell = unsafe { self.0.next() };
        // SAFETY: as above.
        spared || unsafe { cell.put(value) }
    }
}

/// A store, and the id that `B` has in it.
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

    /// The table that spawning puts entities in.
    #[inline(always)]
    pub(crate) fn home(&mut self) -> TableId {
        self.store.insert_edge(TableId::EMPTY, self.id).to
    }

    #[inline]
    pub(crate) fn spawn(&mut self, bundle: Parcel<'_, B>) -> Entity {
        let (entity, at) = self.store.open_new(self.id);
        // SAFETY: the row is new, and has the columns of `B`.
        unsafe { bundle.put(&mut self.store.writer(self.id, at, None)) };
        entity
    }

    /// Returns false, and drops the bundle, if the entity is dead.
    #[inline(always)]
    pub(crate) fn insert(&mut self, entity: Entity, bundle: Parcel<'_, B>) -> bool {
        let Some((from, at)) = self.store.open(entity, self.id) else { return false };
        // SAFETY: the row has the columns of `B`, and came from `from`.
        unsafe { bundle.put(&mut self.store.writer(self.id, at, Some(from))) };
        true
    }

    /// `insert`, except that the entity keeps its values of `spared`. Panics unless it has those.
    pub(crate) fn insert_sparing(&mut self, entity: Entity, bundle: Parcel<'_, B>, spared: &[ComponentId]) {
        assert!(spared.iter().all(|&component| self.store.has(entity, component)));
        let Some((from, at)) = self.store.open(entity, self.id) else { return };
        // SAFETY: the row has the columns of `B`, and came from `from`. The cells that are passed over hold values.
        unsafe { bundle.put(&mut Sparing(self.store.writer(self.id, at, Some(from)), spared)) };
    }
}

impl Store {
    /// `name` is what the user calls the bundle.
    #[inline]
    pub(crate) fn bundled<B: Unpacked>(&mut self, name: &'static str) -> Bundled<'_, B> {
        Bundled { id: self.bundle_id(PhantomData::<B>, name), store: self, bundle: PhantomData }
    }

    /// The quick way to insert `B`, if it is one component, the entity has its column, and nothing else need happen.
    #[inline(always)]
    pub(crate) fn in_place<B: Unpacked>(&mut self, entity: Entity) -> Option<InPlace<'_, B>> {
        let record = self.registry.of_mut(B::SOLE?.0);
        let at = self.entities.locate_ordinary(entity)?;

        let column = record.column(at.table).filter(|_| !record.guarded)?;
        self.clock.0 += u64::from(B::has_ticks());
        Some(InPlace(Cell { record, now: self.clock, place: (column, at.row), existed: true }, PhantomData))
    }

    /// Adds or overwrites a value of a component that has no Rust type of its own. Panics if the entity is dead, or if
    /// the component does not store a `V`.
    #[inline]
    pub(crate) fn set_value<V: 'static>(&mut self, entity: Entity, component: ComponentId, value: Parcel<'_, V>) {
        let descriptor = &self.registry[component].descriptor;
        assert!(descriptor.value_type == TypeId::of::<V>());
        let traits = (descriptor.maybe, descriptor.tracked);
        let bundle = self.solo(component);
        let (from, at) = self.open(entity, bundle).expect("the caller has checked that the entity is alive");
        let value = value.into_raw();
        // SAFETY: the bundle is this one component, whose type is `V`. The parcel's memory outlives this call.
        unsafe {
            if self.writer(bundle, at, Some(from)).next().write(value, traits) {
                value.drop_in_place();
            }
        }
    }

    /// Gives a living entity a zero-sized component that it lacks. Panics if the component cannot make a value.
    pub(crate) fn add_unit(&mut self, entity: Entity, component: ComponentId) {
        let descriptor = self.registry[component].descriptor;
        descriptor.unit.expect("the caller has checked that this is a unit type")();
        let bundle = self.solo(component);
        let (from, at) = self.open(entity, bundle).expect("the caller has checked that the entity is alive");
        let mut writer = self.writer(bundle, at, Some(from));
        // SAFETY: the bundle is this one component. Its value has no bytes, and `unit` has just made one for the row.
        unsafe {
            let cell = writer.next();
            cell.record.occupy(cell.place, cell.existed, (descriptor.maybe, descriptor.tracked), cell.now);
        }
    }

    #[inline(always)]
    pub(super) fn writer(&mut self, bundle: BundleId, at: Location, from: Option<TableId>) -> Writer<'_> {
        let components = self.edges.bundles[bundle.index()].components.iter();
        Writer { registry: &mut self.registry, now: self.clock, components, at, from }
    }

    /// Adds an entity whose row lacks only the bundle's own values.
    #[inline]
    fn open_new(&mut self, bundle: BundleId) -> (Entity, Location) {
        debug_assert!(!self.entities.has_reserved());
        self.clock.0 += 1;
        if !self.edges.bundles[bundle.index()].required.is_empty() {
            return self.open_with_required(None, bundle);
        }
        let table = self.insert_edge(TableId::EMPTY, bundle).to;
        self.push_row(table, Entities::allocate)
    }

    /// Gives a living entity's row all but the bundle's own values, and returns its old table and its new location.
    #[inline(always)]
    pub(super) fn open(&mut self, entity: Entity, bundle: BundleId) -> Option<(TableId, Location)> {
        let at = self.entities.locate(entity)?;
        Some((at.table, self.open_at(entity, at, bundle)))
    }

    /// The part of `open` that is compiled once. Its arguments and its result fit in registers.
    #[inline(never)]
    fn open_at(&mut self, entity: Entity, at: Location, bundle: BundleId) -> Location {
        self.clock.0 += 1;
        if !self.edges.bundles[bundle.index()].required.is_empty() {
            return self.open_with_required(Some((entity, at)), bundle).1;
        }
        self.widen(entity, at, bundle)
    }

    /// `at` is the entity's location.
    #[inline(always)]
    fn widen(&mut self, entity: Entity, at: Location, bundle: BundleId) -> Location {
        let edge = self.insert_edge(at.table, bundle);
        // SAFETY: the edge starts from the entity's table. It leaves no column behind, so nothing is doomed.
        if edge.to == at.table { at } else { unsafe { self.relocate(entity, at, edge) } }
    }

    #[inline(never)]
    fn open_with_required(&mut self, existing: Option<(Entity, Location)>, bundle: BundleId) -> (Entity, Location) {
        let mut staged: Staged = mem::take(&mut self.staged);
        for &(component, make) in &self.edges.bundles[bundle.index()].required {
            if !existing.is_some_and(|(entity, _)| self.has(entity, component)) {
                // SAFETY: `make` was registered with this component's descriptor.
                unsafe { staged.push(component, &self.registry[component].descriptor, |cell| make(cell)) };
            }
        }
        let (entity, at) = match existing {
            Some((entity, at)) => (entity, self.widen(entity, at, bundle)),
            None => {
                let table = self.insert_edge(TableId::EMPTY, bundle).to;
                self.push_row(table, Entities::allocate)
            }
        };
        // SAFETY: the row has a column for each required component, and those that were staged are the vacant ones.
        unsafe { self.unstage(staged, at) };
        (entity, at)
    }
}
