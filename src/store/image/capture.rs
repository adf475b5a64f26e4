//! Fills an image. It names its store only once it is complete, so a panic cannot leave half of one to restore.

use super::{Edition, Held, Image, Place, SavedComponent, SavedRelation, split_off_held};
use crate::base::ids::{ComponentId, TableId};
use crate::base::{copy_bits, handle::Entity, tick::Tick, version::Version};
use crate::column::{raw::RawColumn, shelf::Shelf, shelf::Update};
use crate::component::descriptor::Descriptor;
use crate::store::Store;
use crate::store::record::{Record, Role, Side};
use alloc::vec::Vec;

/// An exact image gives back its memory if it has room for so many times the slots that `compact` has left, and for so
/// many more.
const MOST_OVERSIZED: usize = 4;
const SMALL: usize = 256;

impl Image {
    /// Copies everything. Panics if a value that it would hold cannot be cloned.
    pub(crate) fn capture(&mut self, store: &Store) {
        self.store = None;
        self.fill(store, None);
    }

    /// `capture`, for an exact image. If this is one of the store already, it copies only what differs.
    pub(crate) fn capture_exact(&mut self, store: &mut Store) {
        let slots = store.entities.slots.len();
        if self.edition.epoch != store.epoch && self.slots.capacity() > MOST_OVERSIZED * (slots + SMALL) {
            drop(core::mem::take(self));
        }
        store.renew_versions();
        self.fill(store, Some(store.clock.now()));
    }

    fn fill(&mut self, store: &Store, taken: Option<Tick>) {
        if self.store.take() != Some(store.id) || self.taken.is_none() {
            self.forget();
        }
        self.capture_entities(store);
        self.capture_tables(store, taken.is_some());
        self.capture_components(store, taken.is_some());
        self.capture_links(store, taken.is_some());
        (self.store, self.taken) = (Some(store.id), taken);
    }

    /// Drops every value, and keeps the memory.
    fn forget(&mut self) {
        self.taken = None;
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
        if self.edition != Edition::of(store) {
            if self.taken.is_some() {
                self.follow_tables(store);
            }
            self.edition = Edition::default();
            self.signatures.clear();
            self.ends.clear();
            for table in tables.ids() {
                self.signatures.extend_from_slice(tables.signature(table));
                self.ends.push(self.signatures.len());
            }
            self.edition = Edition::of(store);
        }
        let descriptor = &Descriptor::of_plain::<Entity>();
        let mut update = self.rows.update(Tick::default());
        for table in tables.ordinary() {
            let (head, len) = (tables.entities.heads()[table.index()], tables.len(table));
            let column = RawColumn { descriptor, len, head, pool: None, bits: None, ticks: None, blocks: &[] };
            // SAFETY: it is the table's list of entities, which changes only under `&mut`.
            unsafe { update.put(table, if exact { tables.rows_version(table) } else { Version::NONE }, column) };
        }
        update.finish();
    }

    /// Gives the columns the ids that their tables have now. Versions say whether they are the same tables.
    fn follow_tables(&mut self, store: &Store) {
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
                .rekey(|place| if let Place::Table(old) = place { new_id(old).map(Place::Table) } else { Some(place) });
        }
    }

    fn capture_components(&mut self, store: &Store, exact: bool) {
        let records = &store.records.all;
        self.components.truncate(records.len());
        store.list_held(&mut self.held);
        let (since, mut rest) = (self.taken.unwrap_or_default(), &self.held[..]);
        for (position, record) in records.iter().enumerate() {
            let held = split_off_held(&mut rest, ComponentId::new(position));
            if position == self.components.len() {
                let values = Shelf::new(&record.descriptor, exact);
                self.components.push(SavedComponent {
                    role: Role::Hidden,
                    entity: None,
                    version: Version::NONE,
                    values,
                });
            }
            let saved = &mut self.components[position];
            let version = if exact { record.version.get() } else { Version::NONE };
            if saved.version.is(version) && record.is_quiet_since(since) {
                continue;
            }
            (saved.role, saved.entity, saved.version) = (record.role.clone(), record.entity, version);
            saved.values.dedicate(&record.descriptor, exact);
            if record.descriptor.transient {
                saved.values.clear();
                continue;
            }
            // SAFETY: the shelf has just been given the record's type, and the held values are the record's.
            unsafe {
                match record.descriptor.storage.is_dense() {
                    true => record.capture::<true>(store, held, saved.values.update(since), exact),
                    false => record.capture::<false>(store, held, saved.values.update(since), exact),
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
    /// # Safety
    /// The record must be the store's, and `held` its values on entities that stand for types. The shelf must be for
    /// its type and storage.
    #[inline(never)]
    unsafe fn capture<const DENSE: bool>(
        &self,
        store: &Store,
        held: &[Held],
        mut update: Update<'_, Place>,
        exact: bool,
    ) {
        let version = |column| if exact { self.column_version(column) } else { Version::NONE };
        // SAFETY: each column is the record's, each held value is in its row, and nobody writes while the store is
        // borrowed like this.
        unsafe {
            for (column, table) in self.imaged_columns(store) {
                let values = self.raw_column(column, store.tables.len(table)).narrowed::<DENSE>();
                update.put(Place::Table(table), version(column), values);
            }
            for held in held {
                let column = self.column_in(held.at.table);
                update.put(Place::Type(held.holder), version(column), self.raw_row(column, held.at.row));
            }
        }
        update.finish();
    }
}
