//! A relation's record, and the register of them.

use super::Contents;
use super::payload::{Payload, Values};
use super::ring::{List, Rings};
use crate::base::commit::Commit;
use crate::base::ids::{ComponentId, LinkId, RelationId};
use crate::base::{handle::Entity, hash::Map, vec_bytes};
use crate::component::{cloning::Cloning, descriptor::Descriptor, traits::Relation};
use crate::store::compact::trim_free_tail;
use crate::store::record::{Record, Role, Side};
use alloc::{boxed::Box, vec::Vec};
use core::any::{Any, TypeId, type_name};
use core::marker::PhantomData;
use core::ops::{Index, IndexMut};

/// A source with more targets than this has its links in `RelationRecord::index`.
pub(super) const SCANNED: u32 = 8;

/// The key under which one side of `R` is registered.
#[inline(always)]
pub(crate) const fn side_key<R: Relation>(side: Side) -> TypeId {
    struct Out<R>(PhantomData<R>);
    struct In<R>(PhantomData<R>);
    match side {
        Side::Out => TypeId::of::<Out<R>>(),
        Side::In => TypeId::of::<In<R>>(),
    }
}

/// The type of the links of an entity that serves as a relation.
#[derive(Clone, Copy)]
pub(crate) struct Bare;

impl Relation for Bare {
    const CLONE: Cloning<Self> = Cloning::BY_COPY;
    const UNIT: Option<fn() -> Self> = Some(|| Bare);
}

/// Links a source to a target with a value made from nothing, and says whether the link is new.
type LinkUnit = fn(&mut Contents, RelationId, Entity, Entity) -> bool;

pub(crate) struct RelationRecord {
    /// The two components, and the two sets of rings, by `Side`.
    pub(crate) columns: [ComponentId; 2],
    pub(crate) rings: [Rings; 2],
    pub(crate) free: Vec<LinkId>,
    pub(crate) index: Map<(Entity, Entity), LinkId>,
    pub(crate) payload: Box<dyn Payload>,
    pub(crate) exclusive: bool,
    pub(crate) acyclic: bool,
    pub(crate) despawn_sources: bool,
    pub(crate) link_unit: Option<LinkUnit>,
}

impl RelationRecord {
    pub(super) fn new<R: Relation>(columns: [ComponentId; 2]) -> RelationRecord {
        let link_unit: LinkUnit = |contents, relation, source, target| {
            R::UNIT.is_some_and(|make| contents.put_link(relation, source, make(), target))
        };
        RelationRecord {
            columns,
            rings: Default::default(),
            free: Vec::new(),
            index: Map::default(),
            payload: Box::new(Values::<R>::new()),
            exclusive: R::EXCLUSIVE,
            acyclic: R::ACYCLIC,
            despawn_sources: R::DESPAWN_SOURCES,
            link_unit: (R::UNIT.is_some() && size_of::<R>() == 0).then_some(link_unit),
        }
    }

    #[inline(always)]
    pub(crate) fn column(&self, side: Side) -> ComponentId {
        self.columns[side as usize]
    }

    /// How many links there are.
    pub(crate) fn len(&self) -> usize {
        self.rings[0].0.len() - self.free.len()
    }

    #[inline]
    pub(crate) fn values<R: Relation>(&self) -> &Values<R> {
        (&*self.payload as &dyn Any).downcast_ref().expect("the relation was found by its type")
    }

    #[inline]
    pub(crate) fn values_mut<R: Relation>(&mut self) -> &mut Values<R> {
        (&mut *self.payload as &mut dyn Any).downcast_mut().expect("the relation was found by its type")
    }
}

#[derive(Default)]
pub(crate) struct Relations {
    /// A free record has no links, and `UNKNOWN` for both columns.
    pub(crate) records: Vec<RelationRecord>,
    pub(crate) by_entity: Map<Entity, RelationId>,
    pub(crate) free: Vec<RelationId>,
}

impl Relations {
    pub(crate) fn compact(&mut self) {
        trim_free_tail(&mut self.records, &mut self.free, RelationId::index);
        for record in &mut self.records {
            if record.len() == 0 {
                (record.rings, record.free) = Default::default();
                record.payload.reset();
            }
            record.rings.iter_mut().for_each(|rings| rings.0.shrink_to_fit());
            record.index.shrink_to_fit();
        }
        self.by_entity.shrink_to_fit();
    }

    pub(crate) fn bytes(&self) -> usize {
        let each = |record: &RelationRecord| {
            record.rings.iter().map(Rings::bytes).sum::<usize>()
                + (vec_bytes(&record.free) + record.index.allocation_size() + record.payload.bytes())
        };
        let records: usize = self.records.iter().map(each).sum();
        records + vec_bytes(&self.records) + vec_bytes(&self.free) + self.by_entity.allocation_size()
    }
}

impl Index<RelationId> for Relations {
    type Output = RelationRecord;

    #[inline(always)]
    fn index(&self, relation: RelationId) -> &RelationRecord {
        &self.records[relation.index()]
    }
}

impl IndexMut<RelationId> for Relations {
    #[inline(always)]
    fn index_mut(&mut self, relation: RelationId) -> &mut RelationRecord {
        &mut self.records[relation.index()]
    }
}

fn list_descriptor(name: &'static str) -> Descriptor {
    Descriptor { maybe: true, name, ..Descriptor::of_plain::<List>() }
}

impl Contents {
    #[inline(always)]
    pub(crate) fn relation_of<R: Relation>(&self) -> Option<RelationId> {
        match self.store.registry.of(side_key::<R>(Side::Out)).role {
            Role::Links(relation, _) => Some(relation),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn register_relation<R: Relation>(&mut self) -> RelationId {
        self.relation_of::<R>().unwrap_or_else(|| {
            core::hint::cold_path();
            self.add_relation(RelationRecord::new::<R>, |contents, side, role| {
                contents.store.register_under(side_key::<R>(side), list_descriptor(type_name::<R>()), role)
            })
        })
    }

    /// The relation that a living entity stands for. If there is none, it becomes one: many-to-many, without data.
    pub(crate) fn relation_for(&mut self, entity: Entity) -> RelationId {
        self.relations.by_entity.get(&entity).copied().unwrap_or_else(|| {
            self.store.registry.note(entity);
            self.add_relation(RelationRecord::new::<Bare>, |contents, _, role| {
                contents.store.registry.add(Record::new(list_descriptor(""), role, Some(entity)))
            })
        })
    }

    fn add_relation(
        &mut self,
        record: fn([ComponentId; 2]) -> RelationRecord,
        add_column: impl Fn(&mut Contents, Side, Role) -> ComponentId,
    ) -> RelationId {
        let commit = Commit::begin();
        let relation = self.relations.free.pop().unwrap_or(RelationId::new(self.relations.records.len()));
        let record = record([Side::Out, Side::In].map(|side| add_column(self, side, Role::Links(relation, side))));
        match self.relations.records.get_mut(relation.index()) {
            Some(free) => *free = record,
            None => self.relations.records.push(record),
        }
        self.relations.by_entity.insert(self.relation_entity(relation), relation);
        commit.end();
        relation
    }

    /// The record of a relation's source side, which also has its name, its entity and whether it has hooks.
    #[inline]
    pub(crate) fn face(&self, relation: RelationId) -> &Record {
        &self.store.registry[self.relations[relation].column(Side::Out)]
    }

    pub(crate) fn relation_entity(&self, relation: RelationId) -> Entity {
        self.face(relation).entity.expect("a living relation has an entity")
    }

    /// Cleans up after an ordinary entity that has served as a tag, a run-time component or a relation.
    pub(crate) fn retire(&mut self, entity: Entity) {
        if let Some(&component) = self.store.registry.by_entity.get(&entity) {
            self.store.retire(component);
        }
        if let Some(relation) = self.relations.by_entity.remove(&entity) {
            let free = RelationRecord::new::<Bare>([ComponentId::UNKNOWN; 2]);
            let commit = Commit::begin();
            let record = core::mem::replace(&mut self.relations[relation], free);
            self.relations.free.push(relation);
            record.columns.into_iter().for_each(|component| self.store.retire(component));
            commit.end();
        }
        self.store.registry.noted.set(entity.index() as usize, false);
    }
}
