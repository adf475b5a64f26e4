//! One-off access to one entity's value: component, then `index[table]`, then the column.

#![allow(unsafe_code)]

use super::Store;
use super::record::Record;
use crate::base::handle::Entity;
use crate::base::ids::{ColumnId, ComponentId, Row};
use crate::base::tick::{Run, Seen};
use crate::component::mode::{Mutable, Write, WriteMode};
use crate::component::{tracked::Stamp, traits::Component};
use crate::entity::Location;
use core::{any::TypeId, ptr::NonNull};

impl Store {
    /// Whether a row holds a value of the component.
    ///
    /// # Safety
    /// `at` is a row of this store.
    #[inline]
    pub(crate) unsafe fn holds(&self, at: Location, component: ComponentId) -> bool {
        let record = &self.registry[component];
        // SAFETY: passed on from the caller.
        unsafe { record.find(at, record.descriptor.maybe).is_some() }
    }

    /// The signature of an entity's table, or nothing if the entity is dead.
    #[inline]
    pub(crate) fn signature_of(&self, entity: Entity) -> &[ComponentId] {
        self.entities.locate(entity).map_or(&[], |at| self.tables.signature(at.table))
    }

    #[inline]
    pub(crate) fn has(&self, entity: Entity, component: ComponentId) -> bool {
        // SAFETY: it is a living entity's location.
        self.entities.locate(entity).is_some_and(|at| unsafe { self.holds(at, component) })
    }

    #[inline(always)]
    pub(crate) fn has_type<T: Component>(&self, entity: Entity) -> bool {
        if T::MAYBE {
            return self.find::<T>(entity).is_some();
        }
        let record = self.registry.of(TypeId::of::<T>());
        self.entities.locate(entity).is_some_and(|at| record.index.contains(at.table))
    }

    /// The cell of an entity's value in the record of `T`.
    #[inline(always)]
    pub(crate) fn find<T: Component>(&self, entity: Entity) -> Option<(&Record, ColumnId, Row)> {
        let record = self.registry.of(TypeId::of::<T>());
        let at = self.entities.locate(entity)?;
        // SAFETY: it is a living entity's location, and a record that has columns under this key is `T`'s.
        Some((record, unsafe { record.find(at, T::MAYBE) }?, at.row))
    }

    #[inline(always)]
    pub(crate) fn get<T: Component>(&self, entity: Entity) -> Option<&T> {
        let (record, column, row) = self.find::<T>(entity)?;
        // SAFETY: the cell holds a `T`, and nobody writes it while the store is borrowed like this.
        Some(unsafe { record.values.cell(column, row).as_ref() })
    }

    /// On a miss, says whether the entity is alive.
    #[inline(always)]
    pub(crate) fn get_mut<T: Mutable>(&mut self, entity: Entity) -> Result<Write<'_, T>, bool> {
        let record = self.registry.of_mut(TypeId::of::<T>());
        let at = self.entities.locate(entity).ok_or(false)?;
        // SAFETY: as in `find`. The cell holds a `T`, so it has ticks if `T` is tracked, and the store is borrowed
        // mutably for as long as the result lives.
        unsafe {
            let column = record.find(at, T::MAYBE).ok_or(true)?;
            let (value, clock) = (record.values.cell(column, at.row).as_mut(), &mut self.clock);
            Ok(T::Mode::write(value, move || {
                clock.0 += 1;
                let ticks = record.ticks.as_deref_mut().unwrap_unchecked();
                // The block's summary too, which spares the write its locked instruction.
                ticks.changed.raise(column, at.row, *clock);
                Stamp {
                    added: ticks.added.rows.cell(column, at.row).as_ref(),
                    changed: ticks.changed.rows.cell(column, at.row).as_mut(),
                    block: None,
                    run: Run { seen: Seen::default(), now: *clock },
                }
            }))
        }
    }

    /// An entity's value of an untracked component that stores a `V`, if it has one.
    #[inline(always)]
    fn value_cell<V: 'static>(&self, entity: Entity, component: ComponentId) -> Option<NonNull<V>> {
        let record = &self.registry[component];
        let at = self.entities.locate(entity)?;
        // SAFETY: it is a living entity's location.
        let column = unsafe { record.find(at, record.descriptor.maybe) }?;
        assert!(record.descriptor.value_type == TypeId::of::<V>());
        // SAFETY: `find` has found the cell, and its type is `V`.
        Some(unsafe { record.values.cell(column, at.row) })
    }

    #[inline(always)]
    pub(crate) fn value<V: 'static>(&self, entity: Entity, component: ComponentId) -> Option<&V> {
        // SAFETY: the cell holds a `V`, and nobody writes it while the store is borrowed like this.
        self.value_cell(entity, component).map(|cell| unsafe { cell.as_ref() })
    }

    #[inline(always)]
    pub(crate) fn value_mut<V: 'static>(&mut self, entity: Entity, component: ComponentId) -> Option<&mut V> {
        // SAFETY: the cell holds a `V`, and the store is borrowed mutably.
        self.value_cell(entity, component).map(|mut cell| unsafe { cell.as_mut() })
    }
}
