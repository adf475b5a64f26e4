//! Direct access to the cell of a maybe component whose values are plain data, which is how links keep their lists.

#![allow(unsafe_code)]

use super::Store;
use super::record::Record;
use crate::base::handle::Entity;
use crate::base::ids::{ColumnId, ComponentId, Row};
use crate::base::word::{Word, bit};
use core::{any::TypeId, mem::MaybeUninit};

/// A cell, which holds a value while its bit is set.
pub(crate) struct MaybeCell<'s, V> {
    value: &'s mut MaybeUninit<V>,
    word: &'s mut Word,
    bit: Word,
}

impl<V: Copy> MaybeCell<'_, V> {
    #[inline(always)]
    pub(crate) fn get(&mut self) -> Option<&mut V> {
        // SAFETY: the bit is set.
        (*self.word & self.bit != 0).then(|| unsafe { self.value.assume_init_mut() })
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, value: V) {
        self.value.write(value);
        *self.word |= self.bit;
    }

    #[inline(always)]
    pub(crate) fn clear(&mut self) {
        *self.word &= !self.bit;
    }
}

impl Record {
    /// Panics unless this is an untracked maybe component that stores a `V`.
    #[inline(always)]
    fn expect_maybe<V: 'static>(&self) {
        assert!((self.descriptor.value_type == TypeId::of::<V>()) & self.descriptor.maybe & !self.descriptor.tracked);
    }
}

impl Store {
    #[inline(always)]
    fn maybe_place<V: 'static>(&self, entity: Entity, component: ComponentId) -> Option<(ColumnId, Row)> {
        let (record, at) = (&self.registry[component], self.entities.locate(entity)?);
        let column = record.column(at.table)?;
        record.expect_maybe::<V>();
        Some((column, at.row))
    }

    /// # Safety
    /// The place is a living entity's row in a column of the component, which `expect_maybe::<V>` accepts.
    #[inline(always)]
    unsafe fn cell_at<V>(&mut self, component: ComponentId, (column, row): (ColumnId, Row)) -> MaybeCell<'_, V> {
        // SAFETY: it is a living entity's row in a maybe column of `V`s, and the store is borrowed mutably.
        unsafe {
            let record = self.registry.get_mut(component);
            let value = record.values.cell::<MaybeUninit<V>>(column, row).as_mut();
            MaybeCell {
                value,
                word: record.presence.get_unchecked_mut(column.index()).word_mut(row),
                bit: bit(row.index()),
            }
        }
    }

    #[inline(always)]
    pub(crate) fn maybe_value<V: 'static>(&self, entity: Entity, component: ComponentId) -> Option<&V> {
        let (column, row) = self.maybe_place::<V>(entity, component)?;
        let record = &self.registry[component];
        // SAFETY: it is a living entity's row in a maybe column of `V`s, and is read only if its bit is set.
        unsafe { record.bits(column).get(row).then(|| record.values.cell(column, row).as_ref()) }
    }

    /// The entity's cell, if it is alive and its table has the column.
    #[inline(always)]
    pub(crate) fn maybe_cell<V: Copy + 'static>(
        &mut self,
        entity: Entity,
        component: ComponentId,
    ) -> Option<MaybeCell<'_, V>> {
        let place = self.maybe_place::<V>(entity, component)?;
        // SAFETY: it has just been found.
        Some(unsafe { self.cell_at(component, place) })
    }

    /// A living entity's cell. It moves to a table that has the column if need be.
    #[inline(always)]
    pub(crate) fn ensure_maybe_cell<V: Copy + 'static>(
        &mut self,
        entity: Entity,
        component: ComponentId,
    ) -> MaybeCell<'_, V> {
        let place = self.maybe_place::<V>(entity, component).unwrap_or_else(|| {
            // A maybe column may stay vacant, so the row is whole.
            self.registry[component].expect_maybe::<V>();
            let bundle = self.solo(component);
            let (_, at) = self.open(entity, bundle).expect("the caller has checked that the entity is alive");
            (self.registry[component].column(at.table).expect("it has just been added"), at.row)
        });
        // SAFETY: it has just been found.
        unsafe { self.cell_at(component, place) }
    }
}
