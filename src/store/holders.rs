//! Iterates over the *holders* of a component that is chosen at run time: the ordinary entities that have it.
//!
//! They come in table order, each once, and disabled entities are included.

#![allow(unsafe_code)]

use super::Store;
use super::candidates::Candidates;
use super::record::Record;
use super::tables::Flags;
use crate::base::ids::{ColumnId, ComponentId, Row};
use crate::base::word::find;
use crate::base::{handle::Entity, tick::Tick};
use core::{iter::FusedIterator, marker::PhantomData};

#[derive(Clone)]
pub(crate) struct Holders<'w> {
    record: &'w Record,
    /// The tables after the current one. `column`, `entities` and `row` are the position in the current table.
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

/// An iterator over the entities that have a run-time component, with their values. See
/// [`World::iter_key`](crate::World::iter_key).
pub struct KeyIter<'w, V>(Holders<'w>, PhantomData<&'w V>);

/// Like [`KeyIter`], but the values can be written. If the key is tracked, each value that is yielded counts as
/// changed.
pub struct KeyIterMut<'w, V>(Holders<'w>, Tick, PhantomData<&'w mut V>);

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
        // SAFETY: as for `KeyIter`. Also, `values_mut` borrowed the store mutably and advanced the clock to this tick,
        // and no cell is yielded twice.
        unsafe {
            if self.0.record.notices_writes() {
                self.0.record.mark_written(column, row.index()..row.index() + 1, self.1);
            }
            Some((entity, self.0.record.cell(column, row).cast().as_mut()))
        }
    }
}

impl<V> FusedIterator for KeyIter<'_, V> {}
impl<V> FusedIterator for KeyIterMut<'_, V> {}

impl Store {
    pub(crate) fn holders(&self, component: ComponentId) -> Holders<'_> {
        let (record, mut rest) = (&self.records[component], self.candidates(Flags::hidden(true)));
        // SAFETY: the record and the candidates both come from this store.
        unsafe { rest.require(record) };
        Holders { record, rest, column: ColumnId::default(), entities: &[], row: 0 }
    }

    /// The ordinary holders, followed by the type entities that have the component.
    pub(crate) fn all_holders(&self, component: ComponentId) -> impl Iterator<Item = Entity> {
        let tables = self.records[component].in_order().iter();
        let types = tables.filter(|&&table| self.tables.flags(table).any(Flags::TYPES));
        let types =
            types.flat_map(|&table| self.tables.rows(table)).filter(move |&&entity| self.has(entity, component));
        self.holders(component).map(|(entity, ..)| entity).chain(types.copied())
    }

    fn typed_holders<V: 'static>(&self, component: ComponentId) -> Holders<'_> {
        let record = &self.records[component];
        assert!(record.tables.is_empty() || (record.descriptor.stores::<V>() && record.is_nameable()));
        self.holders(component)
    }

    pub(crate) fn values<V: 'static>(&self, component: ComponentId) -> KeyIter<'_, V> {
        KeyIter(self.typed_holders::<V>(component), PhantomData)
    }

    pub(crate) fn values_mut<V: 'static>(&mut self, component: ComponentId) -> KeyIterMut<'_, V> {
        self.clock.advance(1);
        KeyIterMut(self.typed_holders::<V>(component), self.clock.now(), PhantomData)
    }
}

crate::base::opaque_debug!([V] KeyIter<'_, V>);
crate::base::opaque_debug!([V] KeyIterMut<'_, V>);
