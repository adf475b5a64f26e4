//! Reports changes to the indexes, and to the logs behind `Removed` and `Relinked`. See `design/journal.md`.
//!
//! Inside a commit, the store reports to a component's record each entity that loses or is given a value, and to a
//! relation's record each link that is made or broken. It does so only if the record is *watched*: it has an index, or
//! a log that has had a reader. Reporting runs no user code. Values on entities that stand for types are not reported.

mod buckets;
pub(crate) mod index;
pub(crate) mod members;

use super::Store;
use super::record::{Record, Role, Side};
use super::relations::side_type;
use super::tables::Flags;
use crate::base::error::{Result, ensure};
use crate::base::handle::Entity;
use crate::base::ids::{BundleId, ColumnId, ComponentId, TableId};
use crate::base::word::{WORD, bit};
use crate::component::descriptor::Descriptor;
use crate::component::traits::{Component, Relation};
use crate::message::Channel;
use alloc::boxed::Box;
use core::any::TypeId;
use index::Index;

/// The log and the index that receive one record's changes.
#[derive(Default)]
pub(super) struct Watch {
    /// The entities that have lost the component. For a relation's source side, the source of each link that has
    /// changed.
    log: Option<Channel<Entity>>,
    index: Option<Box<Index>>,
}

impl Watch {
    /// The watch that a new record starts with: an index if the component is indexed, and otherwise none.
    pub(super) fn of(descriptor: &Descriptor) -> Option<Box<Watch>> {
        let index = (descriptor.new_index?)().downcast().ok()?;
        Some(Box::new(Watch { log: None, index: Some(index) }))
    }

    pub(super) fn bytes(&self) -> usize {
        let log = self.log.as_ref().map_or(0, |log| log.bytes() - size_of_val(log));
        size_of::<Watch>() + log + self.index.as_ref().map_or(0, |index| index.bytes())
    }
}

impl Record {
    #[inline]
    pub(crate) fn is_indexed(&self) -> bool {
        self.index().is_some()
    }

    #[inline]
    fn index(&self) -> Option<&Index> {
        self.watch.as_ref()?.index.as_deref()
    }

    #[inline]
    fn log(&self) -> Option<&Channel<Entity>> {
        self.watch.as_ref()?.log.as_ref()
    }

    #[inline]
    fn index_mut(&mut self) -> Option<&mut Index> {
        self.watch.as_mut()?.index.as_deref_mut()
    }

    /// Reports that an entity loses its value, or that one of its outgoing links is made, overwritten or broken.
    #[inline(always)]
    pub(super) fn report(&mut self, entity: Entity) {
        if self.watched {
            core::hint::cold_path();
            self.report_to_watch(entity);
        }
    }

    #[inline(never)]
    fn report_to_watch(&mut self, entity: Entity) {
        let counts = !entity.is_type() || matches!(self.role, Role::Links(..));
        if let Some(watch) = self.watch.as_mut().filter(|_| counts) {
            watch.index.iter_mut().for_each(|index| index.remove(entity));
            watch.log.iter_mut().for_each(|log| log.send_if_subscribed(entity));
        }
    }

    /// Calls `report` for each entity that has a value in a column, from the last row up. `rows` is the table's
    /// entities.
    pub(super) fn report_column(&mut self, column: ColumnId, rows: &[Entity]) {
        if self.watched {
            self.for_each_holder(column, rows, Record::report);
        }
    }

    /// Removes from the index each entity that has a value in a column, without logging it.
    pub(super) fn unindex_column(&mut self, column: ColumnId, rows: &[Entity]) {
        if self.is_indexed() {
            self.for_each_holder(column, rows, |record, entity| {
                _ = record.index_mut().map(|index| index.remove(entity))
            });
        }
    }

    /// Calls `report_write` for each entity that has a value in a column.
    #[inline]
    pub(super) fn reindex_column(&mut self, column: ColumnId, rows: &[Entity]) {
        if self.is_indexed() {
            self.for_each_holder(column, rows, Record::report_to_index);
        }
    }

    fn for_each_holder(&mut self, column: ColumnId, rows: &[Entity], visit: impl Fn(&mut Record, Entity)) {
        for (row, &entity) in rows.iter().enumerate().rev() {
            if self.presence.get(column.index()).is_none_or(|presence| presence.words()[row / WORD] & bit(row) != 0) {
                visit(self, entity);
            }
        }
    }

    /// Reports that an entity is, or may be, given a value. `Store::update_indexes` should follow the change.
    #[inline(always)]
    pub(super) fn report_write(&mut self, entity: Entity) {
        if self.watched {
            self.report_to_index(entity);
        }
    }

    #[inline]
    fn report_to_index(&mut self, entity: Entity) {
        if let Some(index) = self.index_mut().filter(|_| !entity.is_type()) {
            index.mark_pending(entity);
        }
    }
}

impl Store {
    /// Calls `report` for each component that an entity loses by moving between two tables. Maybe components are not
    /// covered.
    #[inline(never)]
    pub(super) fn report_move(&mut self, entity: Entity, from: TableId, to: TableId) {
        for &component in self.tables.signature(from) {
            let record = &mut self.records[component];
            if record.watched && record.column(to).is_none() {
                record.report(entity);
            }
        }
    }

    /// Calls `report_write` for each of a bundle's own components.
    #[inline(never)]
    pub(super) fn report_bundle(&mut self, entity: Entity, bundle: BundleId) {
        for &component in &self.edges.bundles[bundle.index()].components {
            self.records[component].report_write(entity);
        }
    }

    /// Inserts the values that have been written since the last call into their indexes. This runs `Hash`, `Eq` and
    /// `Clone`, so it must not be called inside a commit. Omitting it makes `find` slower, but not wrong.
    #[inline(always)]
    pub(crate) fn update_indexes(&mut self) {
        if !self.indexed.is_empty() {
            self.update_each_index();
        }
    }

    fn update_each_index(&mut self) {
        /// Holds an index outside its record, so that it can read the store, and puts it back even after a panic.
        struct PutBack<'s>(&'s mut Store, ComponentId, Option<Box<Index>>);
        impl Drop for PutBack<'_> {
            #[inline]
            fn drop(&mut self) {
                self.0.records[self.1].watch.iter_mut().for_each(|watch| watch.index = self.2.take());
            }
        }
        for position in 0..self.indexed.len() {
            let component = self.indexed[position];
            let watch = self.records[component].watch.as_mut();
            if let Some(index) = watch.and_then(|watch| watch.index.take_if(|index| !index.is_up_to_date())) {
                let PutBack(store, _, index) = &mut PutBack(self, component, Some(index));
                index.iter_mut().for_each(|index| index.insert_pending(store));
            }
        }
    }

    /// The log of the entities that have lost `T`, if there is one.
    #[inline]
    pub(crate) fn removals<T: Component>(&self) -> Option<&Channel<Entity>> {
        self.records.of(TypeId::of::<T>()).log()
    }

    /// The log of the sources whose links of `R` have changed, if there is one.
    #[inline]
    pub(crate) fn relinks<R: Relation>(&self) -> Option<&Channel<Entity>> {
        self.records.of(side_type::<R>(Side::Out)).log()
    }

    /// `removals`, but creates the log if there is none.
    pub(crate) fn removals_mut<T: Component>(&mut self) -> &mut Channel<Entity> {
        let component = self.register::<T>();
        self.log_mut(component)
    }

    /// `relinks`, but creates the log if there is none.
    pub(crate) fn relinks_mut<R: Relation>(&mut self) -> &mut Channel<Entity> {
        let relation = self.register_relation::<R>();
        self.log_mut(self.relations[relation].column(Side::Out))
    }

    fn log_mut(&mut self, component: ComponentId) -> &mut Channel<Entity> {
        self.records[component].watch.get_or_insert_default().log.get_or_insert_with(Channel::new).keep();
        self.update_watched(component);
        self.records[component].watch.as_mut().and_then(|watch| watch.log.as_mut()).expect("it has just been made")
    }

    /// Frees a record's watch if it has neither a log nor an index, and updates the flags of the record and its tables.
    fn update_watched(&mut self, component: ComponentId) {
        let record = &mut self.records[component];
        record.watch.take_if(|watch| watch.log.is_none() && watch.index.is_none());
        let was_watched = record.watched;
        record.refresh_flags();
        if record.watched != was_watched {
            for &table in self.records[component].in_order() {
                let watched = self.tables.signature(table).iter().any(|&other| self.records[other].watched);
                self.tables.list[table.index()].flags.set(Flags::WATCHED, watched);
            }
        }
    }

    /// Each log, with its record's position, which identifies the log in a checkpoint.
    pub(crate) fn logs(&mut self) -> impl Iterator<Item = (usize, &mut Channel<Entity>)> {
        let records = self.records.all.iter_mut().enumerate();
        records.filter_map(|(position, record)| Some((position, record.watch.as_mut()?.log.as_mut()?)))
    }

    /// Takes over the logs, with their readers, from the store that this one was made from by `emptied`.
    #[cfg(feature = "serde")]
    pub(crate) fn take_logs(&mut self, old: &mut Store) {
        for component in (0..old.records.all.len()).map(ComponentId::new) {
            if let Some(log) = old.records[component].watch.as_mut().and_then(|watch| watch.log.take()) {
                self.records[component].watch.get_or_insert_default().log = Some(log);
                self.update_watched(component);
            }
        }
    }

    /// Frees spare memory, and the logs that have no reader left.
    pub(super) fn compact_journal(&mut self) {
        for component in (0..self.records.all.len()).map(ComponentId::new) {
            if let Some(watch) = &mut self.records[component].watch {
                watch.log.take_if(|log| !log.has_subscribers());
                watch.log.iter_mut().for_each(Channel::compact);
                watch.index.iter_mut().for_each(|index| index.shrink_to_fit());
                self.update_watched(component);
            }
        }
    }

    pub(super) fn check_watch(&self, component: ComponentId) -> Result<()> {
        let record = &self.records[component];
        let watched = record.watch.is_some();
        let expected = (watched, watched || record.hooked || record.versioned);
        ensure!((record.watched, record.monitored) == expected, "`{record}` is wrong about being watched");
        ensure!(record.is_indexed() == self.indexed.contains(&component), "the index of `{record}` is not listed");
        record.index().map_or(Ok(()), |index| index.check(self, component))
    }
}
