//! Copies a store into an image. `Image::store` is set last, so a panic cannot leave a partial image that could be
//! restored.

use super::{ColumnOf, Image, SavedComponent, SavedRelation, TableListState, TypeValue, split_off_component};
use crate::base::ids::{ComponentId, TableId};
use crate::base::{copy_bits, handle::Entity, tick::Tick, version::Version};
use crate::column::{raw::RawColumn, saved::SavedColumns, saved::Update};
use crate::component::descriptor::Descriptor;
use crate::store::Store;
use crate::store::record::{Record, Role, Side};
use alloc::vec::Vec;

/// An exact image frees its memory if the store has been compacted, and the image has room for more than
/// `MAX_OVERSIZE * (slots + SMALL)` slots.
const MAX_OVERSIZE: usize = 4;
const SMALL: usize = 256;

impl Image {
    /// Copies the whole store, for a snapshot. Panics if one of the values cannot be cloned.
    pub(crate) fn capture(&mut self, store: &Store) {
        self.store = None;
        self.fill(store, None);
    }

    /// Makes this an exact image of the store, for a checkpoint. If it is one already, only what differs is copied.
    pub(crate) fn capture_exact(&mut self, store: &mut Store) {
        let slots = store.entities.slots.len();
        if self.table_list.epoch != store.epoch && self.slots.capacity() > MAX_OVERSIZE * (slots + SMALL) {
            drop(core::mem::take(self));
        }
        store.renew_versions();
        self.fill(store, Some(store.clock.now()));
    }

    fn fill(&mut self, store: &Store, taken_at: Option<Tick>) {
        if self.store.take() != Some(store.id) || self.taken_at.is_none() {
            self.clear();
        }
        self.capture_entities(store);
        self.capture_tables(store, taken_at.is_some());
        self.capture_components(store, taken_at.is_some());
        self.capture_links(store, taken_at.is_some());
        (self.store, self.taken_at) = (Some(store.id), taken_at);
    }

    /// Drops every value, and keeps the memory.
    fn clear(&mut self) {
        self.taken_at = None;
        self.rows.clear();
        for saved in &mut self.components {
            saved.version = Version::NONE;
            saved.values.clear();
        }
        self.relations.iter_mut().chain([&mut self.memberships]).for_each(|saved| saved.version = Version::NONE);
    }

    fn capture_entities(&mut self, store: &Store) {
        let (entities, mut list) = (&store.entities, core::mem::take(&mut self.changed_slots));
        let differing = self.compare_slots(store, &mut list);
        differing.copy(&list, (&mut self.slots, &mut self.free), (&entities.slots, &entities.free));
        self.changed_slots = list;
        (self.alive, self.fresh, self.reserved) = (entities.alive, entities.fresh, entities.reserved());
        (self.external, self.lineage) = (entities.external, store.lineage);
        copy_bits(&mut self.needs_cleanup, &store.records.needs_cleanup);
    }

    fn capture_tables(&mut self, store: &Store, exact: bool) {
        let tables = &store.tables;
        if self.table_list != TableListState::of(store) {
            if self.taken_at.is_some() {
                self.renumber_tables(store);
            }
            self.table_list = TableListState::default();
            self.signatures.clear();
            self.ends.clear();
            for table in tables.ids() {
                self.signatures.extend_from_slice(tables.signature(table));
                self.ends.push(self.signatures.len());
            }
            self.table_list = TableListState::of(store);
        }
        let descriptor = &Descriptor::of_plain::<Entity>();
        let mut update = self.rows.update(Tick::default());
        for table in tables.ordinary() {
            let (head, len) = (tables.entities.heads()[table.index()], tables.len(table));
            let column = RawColumn { descriptor, len, head, pool: None, bits: None, ticks: None, blocks: &[] };
            // SAFETY: the column is the table's `len` entities, which change only under `&mut Store`.
            unsafe { update.put(table, if exact { tables.rows_version(table) } else { Version::NONE }, column) };
        }
        update.finish();
    }

    /// Gives the saved columns the ids that tables with the same signatures have now. Their versions then tell whether
    /// the contents are still the same.
    fn renumber_tables(&mut self, store: &Store) {
        let mut new_ids = Vec::new();
        for table in self.rows.spans().iter().map(|span| span.key()) {
            new_ids.resize(table.index(), None);
            new_ids.push(store.tables.find(self.signature(table)));
        }
        let new_id = |table: TableId| new_ids.get(table.index()).copied().flatten();
        self.rows.rekey(new_id);
        for saved in &mut self.components {
            saved.version = Version::NONE;
            saved
                .values
                .rekey(|of| if let ColumnOf::Table(old) = of { new_id(old).map(ColumnOf::Table) } else { Some(of) });
        }
    }

    fn capture_components(&mut self, store: &Store, exact: bool) {
        let records = &store.records.all;
        self.components.truncate(records.len());
        store.list_type_values(&mut self.type_values);
        let (since, mut rest) = (self.taken_at.unwrap_or_default(), &self.type_values[..]);
        for (position, record) in records.iter().enumerate() {
            let type_values = split_off_component(&mut rest, ComponentId::new(position));
            if position == self.components.len() {
                let values = SavedColumns::new(&record.descriptor, exact);
                self.components.push(SavedComponent {
                    role: Role::Hidden,
                    entity: None,
                    version: Version::NONE,
                    values,
                });
            }
            let saved = &mut self.components[position];
            let version = if exact { record.version.get() } else { Version::NONE };
            if saved.version.is(version) && record.is_unchanged_since(since) {
                continue;
            }
            (saved.role, saved.entity, saved.version) = (record.role.clone(), record.entity, version);
            saved.values.reset_for(&record.descriptor, exact);
            if record.descriptor.transient {
                saved.values.clear();
                continue;
            }
            // SAFETY: `reset_for` has just given `saved.values` the record's type, and `type_values` are this record's.
            unsafe {
                match record.descriptor.storage.is_dense() {
                    true => record.capture::<true>(store, type_values, saved.values.update(since), exact),
                    false => record.capture::<false>(store, type_values, saved.values.update(since), exact),
                }
            }
        }
    }

    fn capture_links(&mut self, store: &Store, exact: bool) {
        self.relations.resize_with(store.relations.records.len(), SavedRelation::default);
        let records = store.relations.records.iter();
        let sources = records
            .map(|record| (store.records[record.column(Side::Out)].entity, &record.topology, Some(&record.pool)));
        let sources = sources.chain([(None, &store.relations.memberships, None)]);
        for (saved, (entity, topology, pool)) in self.relations.iter_mut().chain([&mut self.memberships]).zip(sources) {
            let version = if exact { topology.version.get() } else { Version::NONE };
            saved.entity = entity;
            if !saved.version.is(version) {
                saved.copy_from(topology, pool, version);
            }
        }
    }
}

impl Record {
    /// Saves each of the record's columns, and each of its values on an entity that stands for a type.
    ///
    /// # Safety
    /// The record must belong to `store`, and `type_values` must be its part of `list_type_values`. `update` must be
    /// for the record's type and storage. `DENSE` may be set only if that storage is dense.
    #[inline(never)]
    unsafe fn capture<const DENSE: bool>(
        &self,
        store: &Store,
        type_values: &[TypeValue],
        mut update: Update<'_, ColumnOf>,
        exact: bool,
    ) {
        let version = |column| if exact { self.column_version(column) } else { Version::NONE };
        // SAFETY: each column is the record's, the caller guarantees that the row of each type value holds one, and
        // nothing writes while the store is borrowed.
        unsafe {
            for (column, table) in self.columns_to_save(store) {
                let values = self.raw_column(column, store.tables.len(table)).assume_dense::<DENSE>();
                update.put(ColumnOf::Table(table), version(column), values);
            }
            for value in type_values {
                let column = self.column_in(value.at.table);
                update.put(ColumnOf::Type(value.holder), version(column), self.raw_row(column, value.at.row));
            }
        }
        update.finish();
    }
}
