//! Moves links along with their entities, when another store is appended to this one. Link order is kept on both sides.

use super::connect::Connected;
use crate::base::{handle::Entity, ids::RelationId};
use crate::entity::{map::EntityMap, type_entity};
use crate::store::{Store, append::Translation, record::Side};
use alloc::vec::Vec;

impl Store {
    /// Visits the relations in which an entity has links on the `wanted` side. The order depends on registration, so it
    /// must not affect anything that users can see.
    #[inline(always)]
    fn for_each_relation(&self, entity: Entity, wanted: Side, mut visit: impl FnMut(RelationId)) {
        let mut visit = |(relation, side)| {
            if side == wanted {
                visit(relation);
            }
        };
        self.typed_sides(entity).for_each(&mut visit);
        if self.relations.memberships.has_mapped_lists() {
            self.mapped_sides(entity).for_each(visit);
        }
    }

    /// Breaks each outgoing link of `source` whose target or relation is an ordinary entity, and not a type's.
    pub(in crate::store) fn unlink_from_ordinary(&mut self, source: Entity) {
        let mut relations = Vec::new();
        self.for_each_relation(source, Side::Out, |relation| relations.push(relation));
        for relation in relations {
            for target in Vec::from_iter(self.linked(relation, Side::Out, source)) {
                if !target.is_type() || !self.relation_entity(relation).is_type() {
                    self.unlink(relation, source, target);
                }
            }
        }
    }

    /// Recreates the links of the old entities between the new ones, in the same order on both sides. The links' values
    /// are moved by copying their bytes.
    ///
    /// # Safety
    /// The new entities must be alive, and have no links. The caller must hold a `Commit`, and must then make `other`
    /// forget the values without dropping them.
    pub(in crate::store) unsafe fn take_links(&mut self, other: &Store, translation: &Translation) {
        if other.relations.records.iter().all(|record| record.len() == 0) {
            return;
        }
        let relations = Vec::from_iter(other.relations.records.iter().enumerate().map(|(position, record)| {
            let entity = (record.len() > 0).then(|| other.relation_entity(RelationId::new(position)))?;
            Some(self.relation_for(translation.entity(entity)))
        }));
        let translate = |theirs: RelationId| relations[theirs.index()].expect("the relation has links");
        for (old, source) in &translation.map {
            other.for_each_relation(old, Side::Out, |theirs| {
                let (ours, record) = (translate(theirs), &other.relations[theirs]);
                assert!(self.relations[ours].pool.descriptor().identity() == record.pool.descriptor().identity());
                let list = other.list(theirs, Side::Out, old).expect("it has links on that side");
                for (value, target) in record.lists(Side::Out).ends(list) {
                    // SAFETY: the new source had no links, so the cell is vacant, and it is written at once. The
                    // assertion above checked that both pools have one type.
                    unsafe {
                        let connected = self.connect(ours, source, translation.entity(target), false);
                        let Connected { handle, .. } = connected.expect("both ends are alive");
                        let size = record.pool.descriptor().layout.size();
                        self.relations[ours].pool.cell(handle).copy_from_nonoverlapping(record.pool.cell(value), size);
                    }
                }
            });
        }
        let types = (0..).map(type_entity).zip(translation.types.iter().copied());
        let mut sources = Vec::new();
        for (old, target) in translation.map.iter().chain(types) {
            other.for_each_relation(old, Side::In, |theirs| {
                let moved = other.linked(theirs, Side::In, old).filter(|source| !source.is_type());
                sources.clear();
                sources.extend(moved.map(|source| translation.entity(source)));
                self.arrange(translate(theirs), target, &sources);
            });
        }
    }

    /// Applies `map` to the entity handles stored in the values of the new entities' outgoing links.
    pub(in crate::store) fn map_link_values(&mut self, moved: &EntityMap, map: &mut dyn FnMut(Entity) -> Entity) {
        for (position, record) in self.relations.records.iter().enumerate() {
            let Some(map_handles) = record.pool.descriptor().map else { continue };
            let lists = moved.iter().filter_map(|(_, source)| self.list(RelationId::new(position), Side::Out, source));
            for (handle, _) in lists.flat_map(|list| record.lists(Side::Out).ends(list)) {
                // SAFETY: a living link has a value at its handle, and the store is borrowed mutably.
                unsafe { map_handles(record.pool.cell(handle), map) };
            }
        }
    }
}
