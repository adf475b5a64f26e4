//! The first step of a restore: finds what differs between a store and an image, and clones the values that will be
//! needed. It does not modify the store, so a panic in a `Clone` changes nothing.

use super::scratch::{Patch, SavedRange, Scratch};
use super::{ColumnOf, Image, TableListState, TypeValue, split_off_component};
use crate::base::ids::{ComponentId, RelationId};
use crate::column::{erased_vec::ErasedVec, pool::Pool, saved::Span};
use crate::component::descriptor::Descriptor;
use crate::entity::type_entity;
use crate::store::Store;
use crate::store::relations::Bare;
use core::{mem, ops::Range};

/// Whether a type's columns are left vacant until the last step of a restore, and then cloned into directly. That is so
/// for types that are not `Copy` but need no dropping.
pub(super) fn is_cloned_in_place(descriptor: &Descriptor) -> bool {
    !descriptor.bitwise && descriptor.drop.is_none() && descriptor.layout.size() > 0
}

impl Image {
    /// Writes the plan into `scratch`. If the image is exact, the store's versions must just have been renewed.
    pub(super) fn plan(&self, store: &Store, scratch: &mut Scratch) {
        scratch.slots = self.compare_slots(store, &mut scratch.changed_slots);
        self.match_ids(store, scratch);
        self.plan_tables(store, scratch);

        scratch.patches.clear();
        scratch.evictions.clear();
        scratch.type_removals.clear();
        scratch.fills.clear();
        let mut type_values = mem::take(&mut scratch.type_values);
        store.list_type_values(&mut type_values);
        let mut rest = &type_values[..];
        for component in (0..store.records.all.len()).map(ComponentId::new) {
            self.plan_component(store, scratch, component, split_off_component(&mut rest, component));
        }
        scratch.type_values = type_values;
        for (position, saved) in self.components.iter().enumerate() {
            if scratch.ids[position] == ComponentId::UNKNOWN {
                self.plan_fill(scratch, position, 0..saved.values.spans().len());
            }
        }
        self.plan_links(store, scratch);
    }

    fn plan_tables(&self, store: &Store, scratch: &mut Scratch) {
        self.match_tables(store, scratch);
        scratch.stays.clear();
        scratch.stays.resize(store.tables.count(), false);
        scratch.refilled.clear();
        for (position, (span, &table)) in self.rows.spans().iter().zip(&scratch.tables).enumerate() {
            match table.filter(|&table| span.version.is(store.tables.rows_version(table))) {
                Some(table) => scratch.stays[table.index()] = true,
                None => scratch.refilled.push(position),
            }
        }
    }

    /// Fills `scratch.tables` and `scratch.by_old_id`. Requires that `match_ids` has run.
    pub(super) fn match_tables(&self, store: &Store, scratch: &mut Scratch) {
        scratch.tables.clear();
        scratch.by_old_id.clear();
        scratch.by_old_id.resize(self.ends.len(), None);
        let has_same_ids = self.table_list == TableListState::of(store);
        for old in self.rows.spans().iter().map(|span| span.key()) {
            let table =
                if has_same_ids { Some(old) } else { store.tables.find(self.translated_signature(old, scratch)) };
            scratch.tables.push(table);
            scratch.by_old_id[old.index()] = table;
        }
    }

    fn plan_component(&self, store: &Store, scratch: &mut Scratch, component: ComponentId, type_values: &[TypeValue]) {
        let record = &store.records[component];
        let position = scratch.positions[component.index()].filter(|_| !record.descriptor.transient);
        let since = self.taken_at.unwrap_or_default();
        if position.is_some_and(|position| self.components[position].version.is(record.version.get()))
            && record.is_unchanged_since(since)
        {
            debug_assert!(position.is_some_and(|position| self.has_rows_only_where_they_stay(position, scratch)));
            return;
        }
        scratch.kept.clear();
        scratch.kept.resize(record.values.len(), false);
        if let Some(position) = position {
            self.plan_spans(store, scratch, (component, position), type_values);
        }
        // Otherwise the column has nothing but plain values, and is simply overwritten.
        let needs_evicting =
            record.versioned || record.watched || record.descriptor.storage.maybe || record.descriptor.drop.is_some();
        for (column, table) in record.columns_to_save(store).take_while(|_| needs_evicting) {
            if !(scratch.kept[column.index()] || (record.descriptor.transient && scratch.stays[table.index()])) {
                scratch.evictions.push((component, column, table));
            }
        }
        for value in type_values {
            if position
                .and_then(|position| self.components[position].values.find(ColumnOf::Type(value.holder), 0))
                .is_none()
            {
                scratch.type_removals.push((type_entity(value.holder as usize), component));
            }
        }
    }

    fn has_rows_only_where_they_stay(&self, component: usize, scratch: &Scratch) -> bool {
        self.components[component].values.spans().iter().all(|span| match span.key() {
            ColumnOf::Table(old) if span.len() > 0 => {
                scratch.by_old_id[old.index()].is_some_and(|table| scratch.stays[table.index()])
            }
            _ => true,
        })
    }

    /// Decides, for each saved column of a component, whether to patch some rows or to copy it whole.
    fn plan_spans(
        &self,
        store: &Store,
        scratch: &mut Scratch,
        (component, position): (ComponentId, usize),
        type_values: &[TypeValue],
    ) {
        let (record, columns) = (&store.records[component], &self.components[position].values);
        // If no table stays, as with a snapshot, every table's column is copied whole. Only the values on entities that
        // stand for types need examining.
        let none_stays = scratch.refilled.len() == scratch.tables.len();
        let mut filled =
            0..columns.spans().partition_point(|span| none_stays && matches!(span.key(), ColumnOf::Table(_)));
        for (span, saved) in columns.spans().iter().enumerate().skip(filled.end) {
            let found = match saved.key() {
                ColumnOf::Table(old) => (scratch.by_old_id.get(old.index()).copied().flatten())
                    .filter(|table| scratch.stays[table.index()])
                    .and_then(|table| Some((record.column(table)?, table, None)))
                    .filter(|&(column, ..)| saved.version.is(record.column_version(column))),
                // A resource that has been made transient since the capture is left alone.
                ColumnOf::Type(holder) if record.is_transient_on(type_entity(holder as usize)) => {
                    self.plan_fill(scratch, position, mem::replace(&mut filled, span + 1..span + 1));
                    continue;
                }
                ColumnOf::Type(holder) => (type_values.binary_search_by_key(&holder, |value| value.holder).ok())
                    .and_then(|found| Some((record.column(type_values[found].at.table)?, type_values[found].at)))
                    .map(|(column, at)| (column, at.table, Some(at.row))),
            };
            let Some((column, table, type_row)) = found else {
                filled.end += 1;
                continue;
            };
            self.plan_fill(scratch, position, mem::replace(&mut filled, span + 1..span + 1));
            scratch.kept[column.index()] = true;
            let from = columns.column(span);
            let mut patch = |rows| {
                let mut source = SavedRange { component: position, spans: span..span + 1, clones: 0 };
                if !from.descriptor.bitwise {
                    let values = ErasedVec::at(&mut scratch.incoming, position, from.descriptor);
                    source.clones = values.len();
                    // SAFETY: these rows of the saved column hold values, and the vector was just set up for their
                    // type.
                    from.for_each_run_among(rows, |row, count| unsafe { values.push_clones(from.value(row), count) });
                }
                scratch.patches.push(Patch { source, component, column, table, type_row, rows });
            };
            if !saved.version.is(record.column_version(column)) {
                patch((0, 1));
            } else if let Some(since) = self.taken_at.filter(|_| record.ticks.is_some()) {
                // SAFETY: the column is the table's, a type value's row holds it, and the borrowed store cannot be
                // written.
                unsafe { record.raw_part(column, store.tables.len(table), type_row).differing_rows(from, since) }
                    .for_each(patch);
            }
        }
        self.plan_fill(scratch, position, filled);
    }

    /// Plans to copy some of a component's saved columns whole, and makes the clones that this needs beforehand.
    #[inline]
    fn plan_fill(&self, scratch: &mut Scratch, component: usize, spans: Range<usize>) {
        if spans.is_empty() {
            return;
        }
        let (columns, mut clones) = (&self.components[component].values, 0);
        if !columns.descriptor().bitwise {
            let values = ErasedVec::at(&mut scratch.incoming, component, columns.descriptor());
            clones = values.len();
            let is_later = |span: &Span<ColumnOf>| {
                matches!(span.key(), ColumnOf::Table(_)) && is_cloned_in_place(columns.descriptor())
            };
            for span in spans.start + columns.spans()[spans.clone()].partition_point(is_later)..spans.end {
                let from = columns.column(span);
                // SAFETY: a run of the saved column holds values, and the vector was just set up for their type.
                from.for_each_run(|row, count| unsafe { values.push_clones(from.value(row), count) });
            }
        }
        scratch.fills.push(SavedRange { component, spans, clones });
    }

    /// Lists the relations of Rust types whose links differ from the image's, and clones the image's values for them.
    /// Other relations have no values to clone, and a store never loses the relation of a Rust type.
    fn plan_links(&self, store: &Store, scratch: &mut Scratch) {
        scratch.relinked.clear();
        for (position, record) in store.relations.records.iter().enumerate() {
            let relation = RelationId::new(position);
            let Some(entity) = store.source_record(relation).entity.filter(|entity| entity.is_type()) else { continue };
            let saved = self.relations.get(position).filter(|saved| saved.entity == Some(entity));
            let saved = saved.or_else(|| self.relations.iter().find(|saved| saved.entity == Some(entity)));
            if saved.map_or(record.len() == 0, |saved| saved.version.is(record.version().get())) {
                continue;
            }
            scratch.pools.resize_with(scratch.pools.len().max(position + 1), || Pool::new(record.pool.descriptor()));
            let empty = Pool::new(record.pool.descriptor());
            let values = saved.map(|saved| &saved.pool).filter(|pool| !pool.descriptor().stores::<Bare>());
            assert!(values.is_none_or(|pool| pool.descriptor().identity() == empty.descriptor().identity()));
            scratch.pools[position].clone_from(values.unwrap_or(&empty));
            scratch.relinked.push(relation);
        }
    }
}
