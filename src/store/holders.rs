//! Walks the ordinary entities that hold one component, chosen at run time.

#![allow(unsafe_code)]

use super::Store;
use super::candidates::Candidates;
use super::record::Record;
use super::tables::Flags;
use crate::base::handle::Entity;
use crate::base::ids::{ColumnId, ComponentId, Row};
use crate::base::word::find;
use core::{iter::FusedIterator, marker::PhantomData};

#[derive(Clone)]
pub(crate) struct Holders<'w> {
    record: &'w Record,
    /// The tables that are still to come, and the column that is being walked.
    rest: Candidates<'w>,
    column: ColumnId,
    entities: &'w [Entity],
    row: usize,
}

impl Iterator for Holders<'_> {
    type Item = (Entity, ColumnId, Row);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if self.row < self.entities.len() {
                let column = self.column;
                let row = self.record.presence.get(column.index()).map_or(self.row, |presence| {
                    find(self.row, self.entities.len(), |word, rows| rows & presence.words()[word])
                });
                self.row = row + 1;
                if let Some(&entity) = self.entities.get(row) {
                    return Some((entity, column, Row::new(row)));
                }
            }
            let table = self.rest.next()?;
            self.entities = self.rest.tables().rows(table);
            (self.column, self.row) = (self.record.column(table)?, 0);
        }
    }
}

/// The entities that have a run-time component, with their values. See [`World::iter_key`](crate::World::iter_key).
pub struct KeyIter<'w, V>(Holders<'w>, PhantomData<&'w V>);

/// [`KeyIter`], with values that can be written.
pub struct KeyIterMut<'w, V>(Holders<'w>, PhantomData<&'w mut V>);

impl<'w, V> Iterator for KeyIter<'w, V> {
    type Item = (Entity, &'w V);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let (entity, column, row) = self.0.next()?;
        // SAFETY: the cell holds a value, `typed_holders` has checked its type, and the store is borrowed for `'w`.
        Some((entity, unsafe { self.0.record.cell(column, row).cast().as_ref() }))
    }
}

impl<'w, V> Iterator for KeyIterMut<'w, V> {
    type Item = (Entity, &'w mut V);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let (entity, column, row) = self.0.next()?;
        self.0.record.invalidate(column);
        // SAFETY: as for `KeyIter`, but the store is borrowed mutably, and no cell comes twice.
        Some((entity, unsafe { self.0.record.cell(column, row).cast().as_mut() }))
    }
}

impl<V> FusedIterator for KeyIter<'_, V> {}
impl<V> FusedIterator for KeyIterMut<'_, V> {}

impl Store {
    pub(crate) fn holders(&self, component: ComponentId) -> Holders<'_> {
        let (record, mut rest) = (&self.registry[component], self.candidates(Flags::hidden(true)));
        // SAFETY: both are this store's.
        unsafe { rest.require(record) };
        Holders { record, rest, column: ColumnId::default(), entities: &[], row: 0 }
    }

    /// Every holder, in table order, those that stand for types included.
    pub(crate) fn all_holders(&self, component: ComponentId) -> impl Iterator<Item = Entity> {
        let tables = self.registry[component].in_order().iter();
        let types = tables.filter(|&&table| self.tables.flags(table).any(Flags::TYPES));
        let types =
            types.flat_map(|&table| self.tables.rows(table)).filter(move |&&entity| self.has(entity, component));
        self.holders(component).map(|(entity, ..)| entity).chain(types.copied())
    }

    fn typed_holders<V: 'static>(&self, component: ComponentId) -> Holders<'_> {
        let record = &self.registry[component];
        assert!(record.tables.is_empty() || (record.descriptor.stores::<V>() && record.is_nameable()));
        self.holders(component)
    }

    pub(crate) fn values<V: 'static>(&self, component: ComponentId) -> KeyIter<'_, V> {
        KeyIter(self.typed_holders::<V>(component), PhantomData)
    }

    /// Where each of some consecutive rows of one table has its value of a component, if it has one.
    #[cfg(feature = "serde")]
    #[inline(always)]
    pub(super) fn places_of_rows<'w>(
        &'w self,
        record: &'w Record,
        rows: &[Entity],
    ) -> impl Iterator<Item = Option<(ColumnId, Row)>> + use<'w> {
        use crate::base::{ids::DenseId, word::WORD};

        let (mut column, mut range) = (None, 0..rows.len());
        if let Some(at) = rows.first().and_then(|&first| self.entities.locate(first)) {
            (column, range) = (record.column(at.table), at.row.index()..at.row.index() + rows.len());
            assert!(range.end <= self.tables.len(at.table));
        }
        let words = column.and_then(|column| record.presence.get(column.index())).map(|presence| presence.words());
        let is_present = move |row: usize| words.is_none_or(|words| words[row / WORD] >> (row % WORD) & 1 == 1);
        range.map(move |row| Some((column.filter(|_| is_present(row))?, Row::from_raw(row as u32))))
    }

    /// The value of each of some consecutive rows of one table. Panics unless the component's values are `V`s.
    #[cfg(feature = "serde")]
    #[inline(always)]
    pub(crate) fn values_of_rows<'w, V: 'static>(
        &'w self,
        component: ComponentId,
        rows: &[Entity],
    ) -> impl Iterator<Item = Option<&'w V>> + use<'w, V> {
        let record = &self.registry[component];
        assert!(record.descriptor.stores::<V>() && record.is_nameable());
        let pooled = record.pool.is_some();
        // SAFETY: `places_of_rows` gives only cells that hold a value, the type is checked above, and nobody writes
        // them while the store is borrowed like this.
        let value = move |(column, row)| unsafe { record.typed_cell::<V>(column, row, pooled).as_ref() };
        self.places_of_rows(record, rows).map(move |place| place.map(value))
    }

    pub(crate) fn values_mut<V: 'static>(&mut self, component: ComponentId) -> KeyIterMut<'_, V> {
        KeyIterMut(self.typed_holders::<V>(component), PhantomData)
    }
}

crate::base::opaque_debug!([V] KeyIter<'_, V>);
crate::base::opaque_debug!([V] KeyIterMut<'_, V>);
