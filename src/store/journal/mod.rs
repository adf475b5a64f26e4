//! The one record of what has changed. See `design/journal.md`.
//!
//! A commit tells a component's record of each entity that loses a value or is given one, and a relation's of each link
//! that is made or broken. It does so only if the record is *watched*, by an index or by a log that has had a reader.
//! No user code runs then. The values of entities that stand for types are left out.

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

/// Who hears of one record's changes.
#[derive(Default)]
pub(super) struct Watch {
    /// The entities that have lost the component. For a relation's source side, the source of each link that has
    /// changed.
    log: Option<Channel<Entity>>,
    index: Option<Box<Index>>,
}

impl Watch {
    /// The watch that a new record starts with, if any.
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

    /// An entity loses its value; or one of its links is made, overwritten or broken.
    #[inline(always)]
    pub(super) fn report(&mut self, entity: Entity) {
        if self.watched {
            core::hint::cold_path();
            self.tell_watch(entity);
        }
    }

    #[inline(never)]
    fn tell_watch(&mut self, entity: Entity) {
        let counts = !entity.is_type() || matches!(self.role, Role::Links(..));
        if let Some(watch) = self.watch.as_mut().filter(|_| counts) {
            watch.index.iter_mut().for_each(|index| index.forget(entity));
            watch.log.iter_mut().for_each(|log| log.send_if_heard(entity));
        }
    }

    /// `report`, for each holder in a column, from the last row up. `rows` are its table's.
    pub(super) fn report_column(&mut self, column: ColumnId, rows: &[Entity]) {
        if self.watched {
            self.for_each_holder(column, rows, Record::report);
        }
    }

    /// Takes the holders in a column out of the index, and tells no log.
    pub(super) fn unfile_column(&mut self, column: ColumnId, rows: &[Entity]) {
        if self.is_indexed() {
            self.for_each_holder(column, rows, |record, entity| {
                _ = record.index_mut().map(|index| index.forget(entity))
            });
        }
    }

    /// `report_write`, for each holder in a column.
    #[inline]
    pub(super) fn refile_column(&mut self, column: ColumnId, rows: &[Entity]) {
        if self.is_indexed() {
            self.for_each_holder(column, rows, Record::tell_index);
        }
    }

    fn for_each_holder(&mut self, column: ColumnId, rows: &[Entity], visit: impl Fn(&mut Record, Entity)) {
        for (row, &entity) in rows.iter().enumerate().rev() {
            if self.presence.get(column.index()).is_none_or(|presence| presence.words()[row / WORD] & bit(row) != 0) {
                visit(self, entity);
            }
        }
    }

    /// An entity is given a value, or may be. `Store::settle` should follow the change.
    #[inline(always)]
    pub(super) fn report_write(&mut self, entity: Entity) {
        if self.watched {
            self.tell_index(entity);
        }
    }

    #[inline]
    fn tell_index(&mut self, entity: Entity) {
        if let Some(index) = self.index_mut().filter(|_| !entity.is_type()) {
            index.refile(entity);
        }
    }
}

impl Store {
    /// `report`, for each ordinary value that an entity leaves behind in moving between two tables.
    #[inline(never)]
    pub(super) fn report_move(&mut self, entity: Entity, from: TableId, to: TableId) {
        for &component in self.tables.signature(from) {
            let record = &mut self.records[component];
            if record.watched && record.column(to).is_none() {
                record.report(entity);
            }
        }
    }

    /// `report_write`, for each of a bundle's own components.
    #[inline(never)]
    pub(super) fn report_bundle(&mut self, entity: Entity, bundle: BundleId) {
        for &component in &self.edges.bundles[bundle.index()].components {
            self.records[component].report_write(entity);
        }
    }

    /// Files the values that have been written since the last time. This runs `Hash`, `Eq` and `Clone`, so it must not
    /// be called during a commit. To leave it out costs only time.
    #[inline(always)]
    pub(crate) fn settle(&mut self) {
        if !self.indexed.is_empty() {
            self.settle_each();
        }
    }

    fn settle_each(&mut self) {
        /// An index that has been taken out of its record, so that it can read the store.
        struct Lent<'s>(&'s mut Store, ComponentId, Option<Box<Index>>);
        impl Drop for Lent<'_> {
            #[inline]
            fn drop(&mut self) {
                self.0.records[self.1].watch.iter_mut().for_each(|watch| watch.index = self.2.take());
            }
        }
        for position in 0..self.indexed.len() {
            let component = self.indexed[position];
            let watch = self.records[component].watch.as_mut();
            if let Some(index) = watch.and_then(|watch| watch.index.take_if(|index| !index.is_settled())) {
                let Lent(store, _, index) = &mut Lent(self, component, Some(index));
                index.iter_mut().for_each(|index| index.settle(store));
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

    /// `removals`, which is made if there is none.
    pub(crate) fn removals_mut<T: Component>(&mut self) -> &mut Channel<Entity> {
        let component = self.register::<T>();
        self.log_mut(component)
    }

    /// `relinks`, which is made if there is none.
    pub(crate) fn relinks_mut<R: Relation>(&mut self) -> &mut Channel<Entity> {
        let relation = self.register_relation::<R>();
        self.log_mut(self.relations[relation].column(Side::Out))
    }

    fn log_mut(&mut self, component: ComponentId) -> &mut Channel<Entity> {
        self.records[component].watch.get_or_insert_default().log.get_or_insert_with(Channel::new).keep();
        self.update_watched(component);
        self.records[component].watch.as_mut().and_then(|watch| watch.log.as_mut()).expect("it has just been made")
    }

    /// Frees a watch that has nothing left, and says whether there is one to the record and to the tables that have it.
    fn update_watched(&mut self, component: ComponentId) {
        let record = &mut self.records[component];
        record.watch.take_if(|watch| watch.log.is_none() && watch.index.is_none());
        let was_watched = record.watched;
        record.summarise();
        if record.watched != was_watched {
            for &table in self.records[component].in_order() {
                let watched = self.tables.signature(table).iter().any(|&other| self.records[other].watched);
                self.tables.list[table.index()].flags.set(Flags::WATCHED, watched);
            }
        }
    }

    /// Each log, with a number that stays its own.
    pub(crate) fn logs(&mut self) -> impl Iterator<Item = (usize, &mut Channel<Entity>)> {
        let records = self.records.all.iter_mut().enumerate();
        records.filter_map(|(position, record)| Some((position, record.watch.as_mut()?.log.as_mut()?)))
    }

    /// Takes over the logs of the store that this one was `emptied` from, with their readers.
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
                watch.log.take_if(|log| !log.is_heard());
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
        ensure!((record.watched, record.heeded) == expected, "`{record}` is wrong about being watched");
        ensure!(record.is_indexed() == self.indexed.contains(&component), "the index of `{record}` is not listed");
        record.index().map_or(Ok(()), |index| index.check(self, component))
    }
}
