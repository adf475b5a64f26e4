//! Starts a second set of contents beside the one in use, for a load to fill.

use super::Contents;
use super::relation::{Bare, RelationRecord, Relations};
use crate::base::ids::{ComponentId, RelationId};

impl Contents {
    /// Contents that can take the place of these: every Rust type keeps its ids, and nothing is stored.
    pub(crate) fn emptied(&self) -> Contents {
        let mut relations = Relations::default();
        for (index, old) in self.relations.records.iter().enumerate() {
            let relation = RelationId::new(index);
            if let Some(entity) = self.face(relation).entity.filter(|entity| entity.is_type()) {
                let RelationRecord { columns, exclusive, acyclic, despawn_sources, link_unit, .. } = *old;
                let (payload, unlinked) = (old.payload.empty(), RelationRecord::new::<Bare>(columns));
                relations.records.push(RelationRecord {
                    payload,
                    exclusive,
                    acyclic,
                    despawn_sources,
                    link_unit,
                    ..unlinked
                });
                relations.by_entity.insert(entity, relation);
            } else {
                relations.records.push(RelationRecord::new::<Bare>([ComponentId::UNKNOWN; 2]));
                relations.free.push(relation);
            }
        }
        Contents { store: self.store.emptied(), relations }
    }
}
