//! Works out what differs between a store and an image, and clones the values that are to come. It leaves the store as
//! it is, so a panic in a `Clone` changes nothing.

use super::spare::{Patch, Source, Spare};
use super::{Edition, Held, Image, Place, split_off_held};
use crate::base::ids::{ComponentId, RelationId};
use crate::column::{pile::Pile, pool::Pool, shelf::Span};
use crate::component::descriptor::Descriptor;
use crate::entity::type_entity;
use crate::store::Store;
use crate::store::relations::Bare;
use core::{mem, ops::Range};

/// Whether a type's columns are left vacant until the rest is done, and then cloned straight into.
pub(super) fn is_cloned_in_place(descriptor: &Descriptor) -> bool {
    !descriptor.bitwise && descriptor.drop.is_none() && descriptor.layout.size() > 0
}

impl Image {
    /// Requires that the store's versions have just been renewed, if the image is exact.
    pub(super) fn plan(&self, store: &Store, spare: &mut Spare) {
        spare.slots = self.compare_slots(store, &mut spare.changed_slots);
        self.match_ids(store, spare);
        self.plan_tables(store, spare);

        spare.patches.clear();
        spare.evictions.clear();
        spare.departures.clear();
        spare.fills.clear();
        let mut held = mem::take(&mut spare.held);
        store.list_held(&mut held);
        let mut rest = &held[..];
        for component in (0..store.records.all.len()).map(ComponentId::new) {
            self.plan_component(store, spare, component, split_off_held(&mut rest, component));
        }
        spare.held = held;
        for (position, saved) in self.components.iter().enumerate() {
            if spare.ids[position] == ComponentId::UNKNOWN {
                self.plan_fill(spare, position, 0..saved.values.spans().len());
            }
        }
        self.plan_links(store, spare);
    }

    fn plan_tables(&self, store: &Store, spare: &mut Spare) {
        self.match_tables(store, spare);
        spare.stays.clear();
        spare.stays.resize(store.tables.count(), false);
        spare.refilled.clear();
        for (position, (span, &table)) in self.rows.spans().iter().zip(&spare.tables).enumerate() {
            match table.filter(|&table| span.version.is(store.tables.rows_version(table))) {
                Some(table) => spare.stays[table.index()] = true,
                None => spare.refilled.push(position),
            }
        }
    }

    /// Fills `spare.tables` and `spare.by_old_id`. Requires `spare.ids`.
    pub(super) fn match_tables(&self, store: &Store, spare: &mut Spare) {
        spare.tables.clear();
        spare.by_old_id.clear();
        spare.by_old_id.resize(self.ends.len(), None);
        let has_same_ids = self.edition == Edition::of(store);
        for old in self.rows.spans().iter().map(|span| span.key()) {
            let table = if has_same_ids { Some(old) } else { store.tables.find(self.translated_signature(old, spare)) };
            spare.tables.push(table);
            spare.by_old_id[old.index()] = table;
        }
    }

    fn plan_component(&self, store: &Store, spare: &mut Spare, component: ComponentId, held: &[Held]) {
        let record = &store.records[component];
        let position = spare.positions[component.index()].filter(|_| !record.descriptor.transient);
        let since = self.taken.unwrap_or_default();
        if position.is_some_and(|position| self.components[position].version.is(record.version.get()))
            && record.is_quiet_since(since)
        {
            debug_assert!(position.is_some_and(|position| self.has_rows_only_where_they_stay(position, spare)));
            return;
        }
        spare.kept.clear();
        spare.kept.resize(record.values.len(), false);
        if let Some(position) = position {
            self.plan_spans(store, spare, (component, position), held);
        }
        // A column that has nothing but plain values is simply overwritten.
        let needs_evicting =
            record.versioned || record.watched || record.descriptor.storage.maybe || record.descriptor.drop.is_some();
        for (column, table) in record.imaged_columns(store).take_while(|_| needs_evicting) {
            if !(spare.kept[column.index()] || (record.descriptor.transient && spare.stays[table.index()])) {
                spare.evictions.push((component, column, table));
            }
        }
        for held in held {
            if position
                .and_then(|position| self.components[position].values.find(Place::Type(held.holder), 0))
                .is_none()
            {
                spare.departures.push((type_entity(held.holder as usize), component));
            }
        }
    }

    fn has_rows_only_where_they_stay(&self, component: usize, spare: &Spare) -> bool {
        self.components[component].values.spans().iter().all(|span| match span.key() {
            Place::Table(old) if span.len() > 0 => {
                spare.by_old_id[old.index()].is_some_and(|table| spare.stays[table.index()])
            }
            _ => true,
        })
    }

    /// Decides for each of the image's columns of a component whether it is patched in or copied whole.
    fn plan_spans(&self, store: &Store, spare: &mut Spare, (component, position): (ComponentId, usize), held: &[Held]) {
        let (record, shelf) = (&store.records[component], &self.components[position].values);
        // Where no table stays, as for a snapshot, only the values on entities that stand for types need a look.
        let none_stays = spare.refilled.len() == spare.tables.len();
        let mut filled = 0..shelf.spans().partition_point(|span| none_stays && matches!(span.key(), Place::Table(_)));
        for (span, saved) in shelf.spans().iter().enumerate().skip(filled.end) {
            let found = match saved.key() {
                Place::Table(old) => (spare.by_old_id.get(old.index()).copied().flatten())
                    .filter(|table| spare.stays[table.index()])
                    .and_then(|table| Some((record.column(table)?, table, None)))
                    .filter(|&(column, ..)| saved.version.is(record.column_version(column))),
                // A resource that has become transient since stays as it is.
                Place::Type(holder) if record.is_transient_on(type_entity(holder as usize)) => {
                    self.plan_fill(spare, position, mem::replace(&mut filled, span + 1..span + 1));
                    continue;
                }
                Place::Type(holder) => (held.binary_search_by_key(&holder, |held| held.holder).ok())
                    .and_then(|found| Some((record.column(held[found].at.table)?, held[found].at)))
                    .map(|(column, at)| (column, at.table, Some(at.row))),
            };
            let Some((column, table, held)) = found else {
                filled.end += 1;
                continue;
            };
            self.plan_fill(spare, position, mem::replace(&mut filled, span + 1..span + 1));
            spare.kept[column.index()] = true;
            let from = shelf.column(span);
            let mut patch = |rows| {
                let mut source = Source { component: position, spans: span..span + 1, clones: 0 };
                if !from.descriptor.bitwise {
                    let pile = Pile::at(&mut spare.incoming, position, from.descriptor);
                    source.clones = pile.len();
                    // SAFETY: the rows hold values, of the pile's type.
                    from.for_each_run_among(rows, |row, count| unsafe { pile.push_clones(from.value(row), count) });
                }
                spare.patches.push(Patch { source, component, column, table, held, rows });
            };
            if !saved.version.is(record.column_version(column)) {
                patch((0, 1));
            } else if let Some(since) = self.taken.filter(|_| record.ticks.is_some()) {
                // SAFETY: the column is the table's, a held value is in its row, and the store is borrowed.
                unsafe { record.raw_part(column, store.tables.len(table), held).rows_unlike(from, since) }
                    .for_each(patch);
            }
        }
        self.plan_fill(spare, position, filled);
    }

    /// Has some of a component's columns copied whole.
    #[inline]
    fn plan_fill(&self, spare: &mut Spare, component: usize, spans: Range<usize>) {
        if spans.is_empty() {
            return;
        }
        let (shelf, mut clones) = (&self.components[component].values, 0);
        if !shelf.descriptor().bitwise {
            let pile = Pile::at(&mut spare.incoming, component, shelf.descriptor());
            clones = pile.len();
            let is_later =
                |span: &Span<Place>| matches!(span.key(), Place::Table(_)) && is_cloned_in_place(shelf.descriptor());
            for span in spans.start + shelf.spans()[spans.clone()].partition_point(is_later)..spans.end {
                let from = shelf.column(span);
                // SAFETY: a run holds values, of the pile's type.
                from.for_each_run(|row, count| unsafe { pile.push_clones(from.value(row), count) });
            }
        }
        spare.fills.push(Source { component, spans, clones });
    }

    /// Lists the relations that stay but whose links do not, and clones the image's values for them. Only a Rust type
    /// has link values, and a store keeps the relation of each that it has met.
    fn plan_links(&self, store: &Store, spare: &mut Spare) {
        spare.relinked.clear();
        for (position, record) in store.relations.records.iter().enumerate() {
            let relation = RelationId::new(position);
            let Some(entity) = store.source_record(relation).entity.filter(|entity| entity.is_type()) else { continue };
            let saved = self.relations.get(position).filter(|saved| saved.entity == Some(entity));
            let saved = saved.or_else(|| self.relations.iter().find(|saved| saved.entity == Some(entity)));
            if saved.map_or(record.len() == 0, |saved| saved.version.is(record.version().get())) {
                continue;
            }
            spare.pools.resize_with(spare.pools.len().max(position + 1), || Pool::new(record.pool.descriptor()));
            let empty = Pool::new(record.pool.descriptor());
            let values = saved.map(|saved| &saved.pool).filter(|pool| !pool.descriptor().stores::<Bare>());
            assert!(values.is_none_or(|pool| pool.descriptor().identity() == empty.descriptor().identity()));
            spare.pools[position].clone_from(values.unwrap_or(&empty));
            spare.relinked.push(relation);
        }
    }
}
