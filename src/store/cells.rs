//! Access to one value of one entity, without a query: find the component's record, then its column for the entity's
//! table, then the row's cell.
//!
//! Every path that lends a value mutably records the write, in the ticks of a tracked component or in the version of an
//! untracked column.

#![allow(unsafe_code)]

use super::Store;
use super::{groups::HeldBy, record::Record};
use crate::base::handle::Entity;
use crate::base::history::History;
use crate::base::ids::{ColumnId, ComponentId, Row};
use crate::base::tick::{Run, Seen, Summary, Tick};
use crate::base::word::WORD;
use crate::column::ticks::{Summaries, Ticks};
use crate::component::mode::{Mutable, Write, WriteMode, is_tracked};
use crate::component::{descriptor::is_pooled, tracked::Ref, tracked::Stamp, traits::Component};
use crate::entity::Location;
use core::{any::TypeId, marker::PhantomData, ops::Range, ptr::NonNull};

/// The location of an entity's `T`. It is for a borrower such as `ResMut`, which shares the store but has its own right
/// to that one value.
pub(crate) struct Held<'s, T> {
    record: &'s Record,
    column: ColumnId,
    row: Row,
    value: PhantomData<fn(T) -> T>,
}

impl<'s, T: Component> Held<'s, T> {
    pub(crate) fn is_hooked(&self) -> bool {
        self.record.hooked
    }

    #[inline(always)]
    pub(super) fn cell(&self) -> NonNull<T> {
        // SAFETY: `held` found a `T` there, and the store is still borrowed.
        unsafe { self.record.typed_cell(self.column, self.row, is_pooled::<T>()) }
    }

    /// # Safety
    /// Nothing may write the value for `'s`.
    #[inline(always)]
    pub(crate) unsafe fn read(self, seen: Seen) -> Ref<'s, T> {
        let tracking = self.record.ticks.as_deref().filter(|_| is_tracked::<T>());
        // SAFETY: the cell holds a value, so it has ticks if its record does. The caller rules out writers.
        unsafe {
            let is_rewound = History::is_rewound_since(
                tracking.and_then(|ticks| ticks.history(self.column)),
                self.row.index(),
                seen,
            );
            let is_new = |ticks: &Ticks| is_rewound | seen.is_new(ticks.get(self.column, self.row));
            let (added, changed) =
                tracking.map_or((false, false), |ticks| (is_new(&ticks.added), is_new(&ticks.changed)));
            Ref::new(self.cell().as_ref(), added, changed)
        }
    }

    /// # Safety
    /// Nothing else may use the value for `'s`.
    #[inline(always)]
    pub(crate) unsafe fn write(self, run: Run) -> Write<'s, T>
    where
        T: Mutable,
    {
        let Held { record, column, row, .. } = self;
        let stamp = || {
            let ticks = record.ticks.as_deref().expect("a tracked component has ticks");
            let summaries = &ticks.changed.columns[column.index()];
            ticks.changed.all.raise(run.now);
            summaries.column.raise(run.now);
            // SAFETY: the cell holds a tracked value, so it has ticks, and the caller has exclusive access to them.
            unsafe { record.stamp(column, row, summaries.blocks().get(row.index() / WORD), run) }
        };
        if !is_tracked::<T>() {
            record.invalidate(column);
        }
        // SAFETY: the cell holds a `T`, and the caller has exclusive access to it.
        T::Mode::write(unsafe { self.cell().as_mut() }, stamp)
    }
}

impl Record {
    /// Whether `mark_written` may have anything to do.
    #[inline(always)]
    pub(crate) fn notices_writes(&self) -> bool {
        self.versioned | self.descriptor.storage.tracked
    }

    /// Records a write to some rows, for change detection and checkpoints. It is for callers that lend values without a
    /// `Mut`.
    ///
    /// # Safety
    /// The rows must hold values, and the caller must have exclusive access to them. `now` must be a tick of this store
    /// that no reader has seen.
    pub(crate) unsafe fn mark_written(&self, column: ColumnId, rows: Range<usize>, now: Tick) {
        match self.ticks.as_deref().filter(|_| self.descriptor.is_tracked()) {
            // SAFETY: a row that holds a value has ticks, and exclusive access to the value covers them.
            Some(tracking) => unsafe { tracking.changed.fill_shared(column, rows, now) },
            None => self.invalidate(column),
        }
    }

    /// # Safety
    /// The component must be tracked, and the row must hold a value to which the caller has exclusive access for `'s`.
    #[inline(always)]
    unsafe fn stamp<'s>(&'s self, column: ColumnId, row: Row, block: Option<&'s Summary>, run: Run) -> Stamp<'s> {
        // SAFETY: passed on from the caller, so the row has ticks.
        unsafe {
            let ticks = self.ticks.as_deref().unwrap_unchecked();
            let head = |ticks: &Ticks| ticks.rows.head(column).cast::<Tick>().as_ptr();
            let summaries = ticks.changed.columns.get_unchecked(column.index());
            Stamp::new((head(&ticks.added), head(&ticks.changed)), summaries, row.index(), block, run)
        }
    }
}

impl<'w> Stamp<'w> {
    /// The stamp of one row, from the heads of its column's added and changed ticks and the summaries of the latter.
    ///
    /// # Safety
    /// `added` and `changed` must be the heads of one column's added and changed ticks. The row must hold a value in
    /// that column, and the caller must have exclusive access to its ticks for `'w`.
    #[inline(always)]
    pub(crate) unsafe fn new(
        (added, changed): (*const Tick, *mut Tick),
        summaries: &'w Summaries,
        row: usize,
        block: Option<&'w Summary>,
        run: Run,
    ) -> Self {
        // SAFETY: a row that holds a value has initialised ticks, and the caller rules out other uses of them.
        let (added, changed) = unsafe { (&*added.add(row), &mut *changed.add(row)) };
        Stamp { added, changed, block, history: summaries.history.as_deref(), row, run }
    }
}

impl Store {
    /// The components that an entity has, including the sides of relations that are stored in columns. Empty if the
    /// entity is dead. Callers must not let the order become visible to users.
    #[inline]
    pub(crate) fn components(&self, entity: Entity) -> impl Iterator<Item = ComponentId> + Clone {
        let signature = self.entities.locate(entity).map_or(&[][..], |at| self.tables.signature(at.table));
        signature.iter().copied().chain(self.maybes(entity, false))
    }

    /// The maybe components that an entity has, or with `only_links` just the sides of relations among them.
    #[inline]
    pub(super) fn maybes(&self, entity: Entity, only_links: bool) -> HeldBy<'_> {
        let held = |at: Location| HeldBy::new(self.tables.groups(at.table), at.row, only_links);
        self.entities.locate(entity).map(held).unwrap_or_default()
    }

    /// The column and row of an entity's value, if the entity is alive and has one.
    #[inline]
    fn place(&self, entity: Entity, record: &Record) -> Option<(ColumnId, Row)> {
        let at = self.entities.locate(entity)?;
        // SAFETY: `at` is a living entity's location.
        Some((unsafe { record.find(at, record.descriptor.storage.maybe) }?, at.row))
    }

    #[inline]
    pub(crate) fn has(&self, entity: Entity, component: ComponentId) -> bool {
        self.place(entity, &self.records[component]).is_some()
    }

    /// Where an entity's value is, if it has one.
    #[inline(always)]
    pub(super) fn cell(&self, entity: Entity, component: ComponentId) -> Option<NonNull<u8>> {
        let record = &self.records[component];
        // SAFETY: the row holds a value.
        self.place(entity, record).map(|(column, row)| unsafe { record.cell(column, row) })
    }

    #[inline(always)]
    pub(crate) fn has_type<T: Component>(&self, entity: Entity) -> bool {
        if T::MAYBE {
            return self.held::<T>(entity).is_some();
        }
        let record = self.records.of(TypeId::of::<T>());
        self.entities.locate(entity).is_some_and(|at| record.index.contains(at.table))
    }

    #[inline(always)]
    pub(crate) fn held<T: Component>(&self, entity: Entity) -> Option<Held<'_, T>> {
        let record = self.records.of(TypeId::of::<T>());
        let at = self.entities.locate(entity)?;
        // SAFETY: `at` is a living entity's location. If the record for `T`'s type id has columns, it is `T`'s own, so
        // it is maybe exactly if `T` is.
        Some(Held { record, column: unsafe { record.find(at, T::MAYBE) }?, row: at.row, value: PhantomData })
    }

    #[inline(always)]
    pub(crate) fn get<T: Component>(&self, entity: Entity) -> Option<&T> {
        if !T::MAYBE {
            let record = self.records.of(TypeId::of::<T>());
            let at = self.entities.locate(entity)?;
            // SAFETY: each row of an ordinary column holds a `T`, which nothing writes while the store is shared.
            return Some(unsafe { record.head(at.table)?.0.cast().add(at.row.index()).as_ref() });
        }
        // SAFETY: the cell holds a `T`, and nothing writes it while the store is shared.
        self.held::<T>(entity).map(|held| unsafe { held.cell().as_ref() })
    }

    /// An entity's `T`, for writing. On a miss, the error is whether the entity is alive.
    #[inline(always)]
    pub(crate) fn get_mut<T: Mutable>(&mut self, entity: Entity) -> Result<Write<'_, T>, bool> {
        let record = self.records.of_mut(TypeId::of::<T>());
        let at = self.entities.locate(entity).ok_or(false)?;
        // SAFETY: as in `held`. The cell holds a `T`, so it has ticks if `T` is tracked, and the store is borrowed
        // mutably for as long as the result lives.
        unsafe {
            if !T::MAYBE && !is_tracked::<T>() {
                let value = record.head_to_write(at.table).ok_or(true)?.0.cast().add(at.row.index()).as_mut();
                return Ok(T::Mode::write(value, || unreachable!("only a tracked mode asks for a stamp")));
            }
            let column = record.find(at, T::MAYBE).ok_or(true)?;
            if !is_tracked::<T>() {
                record.invalidate(column);
            }
            let (value, clock) = (record.typed_cell(column, at.row, is_pooled::<T>()).as_mut(), &mut self.clock);
            Ok(T::Mode::write(value, move || {
                clock.advance(1);
                let now = clock.now_mut();
                // This raises the block's summary too, with a plain store, so that the write needs no atomic operation.
                record.ticks.as_deref_mut().unwrap_unchecked().changed.raise(column, at.row, now);
                record.stamp(column, at.row, None, Run { seen: Seen::default(), now })
            }))
        }
    }

    /// The address of an entity's value of a component, if it has one. Panics if the value is not a `V`, or is a list
    /// of links.
    #[inline(always)]
    fn value_cell<V: 'static>(&self, entity: Entity, component: ComponentId) -> Option<NonNull<V>> {
        let (cell, record) = (self.cell(entity, component)?, &self.records[component]);
        assert!(record.descriptor.stores::<V>() && record.is_nameable());
        Some(cell.cast())
    }

    #[inline(always)]
    pub(crate) fn value<V: 'static>(&self, entity: Entity, component: ComponentId) -> Option<&V> {
        // SAFETY: the cell holds a `V`, and nothing writes it while the store is shared.
        self.value_cell(entity, component).map(|cell| unsafe { cell.as_ref() })
    }

    /// Like `value`, but for writing. The value is marked as changed at once.
    #[inline(always)]
    pub(crate) fn value_mut<V: 'static>(&mut self, entity: Entity, component: ComponentId) -> Option<&mut V> {
        let mut cell = self.value_cell(entity, component)?;
        self.mark_written(entity, component);
        // SAFETY: the cell holds a `V`, and the store is borrowed mutably.
        Some(unsafe { cell.as_mut() })
    }

    /// An entity's value of a byte component, if it has one. Panics if the component is of another kind.
    #[inline(always)]
    fn bytes_cell(&self, entity: Entity, component: ComponentId) -> Option<NonNull<[u8]>> {
        let (cell, descriptor) = (self.cell(entity, component)?, &self.records[component].descriptor);
        assert!(descriptor.is_bytes());
        Some(NonNull::slice_from_raw_parts(cell, descriptor.layout.size()))
    }

    #[inline]
    pub(crate) fn value_bytes(&self, entity: Entity, component: ComponentId) -> Option<&[u8]> {
        // SAFETY: every byte of a byte component is initialised, and nothing writes it while the store is shared.
        self.bytes_cell(entity, component).map(|cell| unsafe { cell.as_ref() })
    }

    /// Like `value_bytes`, but for writing. The value is marked as changed at once.
    #[inline]
    pub(crate) fn value_bytes_mut(&mut self, entity: Entity, component: ComponentId) -> Option<&mut [u8]> {
        let mut cell = self.bytes_cell(entity, component)?;
        self.mark_written(entity, component);
        // SAFETY: every byte of a byte component is initialised, every bit pattern is valid, and the store is borrowed
        // mutably.
        Some(unsafe { cell.as_mut() })
    }

    #[inline(always)]
    fn mark_written(&mut self, entity: Entity, component: ComponentId) {
        let record = &self.records[component];
        if record.notices_writes()
            && let Some((column, row)) = self.place(entity, record)
        {
            self.clock.advance(1);
            // SAFETY: the row holds a value, and the store is borrowed mutably.
            unsafe { record.mark_written(column, row.index()..row.index() + 1, self.clock.now()) };
        }
    }
}
