//! Stores relations and their links. A link never appears in a table's signature, so links do not fragment tables.
//!
//! A relation has two private components, one for each `Side`. For the relation of a Rust type they are maybe
//! components: an entity's bit is set exactly while it has links on that side, and its cell then holds the `List` of
//! them. Both ends of a link list it once. The links' values are in a pool. For an entity that serves as a relation,
//! see `mapped`.

#![allow(unsafe_code)]

mod append;
mod check;
mod connect;
mod cycles;
pub(crate) mod find;
pub(crate) mod iter;
pub(crate) mod lists;
mod long;
mod mapped;
#[cfg(feature = "serde")]
mod rows;
pub(crate) mod values;

use super::Store;
use super::compact::trim_free_tail;
use super::record::{Record, Role, Side};
use crate::base::commit::Commit;
use crate::base::hash::{Map, copy_map};
use crate::base::ids::{ComponentId, RelationId};
use crate::base::{handle::Entity, vec_bytes, version::VersionCell};
use crate::column::pool::Pool;
use crate::component::{cloning::Cloning, descriptor::Descriptor, traits::Relation};
use alloc::vec::Vec;
use core::any::{TypeId, type_name};
use core::marker::PhantomData;
use core::ops::{Index, IndexMut};
use lists::{List, Lists};

/// The `TypeId` under which the record of one side of the relation `R` is registered.
#[inline(always)]
pub(crate) const fn side_type<R: 'static>(side: Side) -> TypeId {
    struct Out<R>(PhantomData<R>);
    struct In<R>(PhantomData<R>);
    match side {
        Side::Out => TypeId::of::<Out<R>>(),
        Side::In => TypeId::of::<In<R>>(),
    }
}

/// The value type of every mapped relation, whose links carry no data.
#[derive(Clone, Copy)]
pub(crate) struct Bare;

impl Relation for Bare {
    const CLONE: Cloning<Self> = Cloning::BY_COPY;
    const UNIT: Option<fn() -> Self> = Some(|| Bare);
}

/// Who links to whom in one relation, except for the list headers that its columns hold. It is plain data.
pub(super) struct Topology {
    /// Indexed by `Side`.
    lists: [Lists; 2],
    /// The list headers of a mapped relation, by `Side` and then by owner.
    heads: [Map<Entity, List>; 2],
    len: usize,
    /// The version of the lists, and also of the links' values. `copy_from` does not copy it.
    pub(super) version: VersionCell,
}

impl Topology {
    fn new(valued: bool) -> Topology {
        let lists = [Lists::new(valued, true), Lists::new(false, false)];
        Topology { lists, heads: Default::default(), len: 0, version: VersionCell::default() }
    }

    fn bytes(&self) -> usize {
        self.lists.iter().map(Lists::bytes).chain(self.heads.iter().map(Map::allocation_size)).sum()
    }

    /// Overwrites this with a copy of `other`, reusing its allocations.
    ///
    /// # Safety
    /// If this topology is part of a store, the caller must make the relation's columns and pool agree with it.
    pub(super) unsafe fn copy_from(&mut self, other: &Topology) {
        self.lists.iter_mut().zip(&other.lists).for_each(|(to, from)| to.copy_from(from));
        self.heads.iter_mut().zip(&other.heads).for_each(|(to, from)| copy_map(to, from));
        self.len = other.len;
    }

    /// Forgets every link, and keeps the memory.
    ///
    /// # Safety
    /// As for `copy_from`.
    pub(super) unsafe fn clear(&mut self) {
        // SAFETY: the caller makes the columns and the pool agree.
        unsafe { self.copy_from(&Topology::new(self.lists[0].valued)) };
    }
}

impl Default for Topology {
    fn default() -> Topology {
        Topology::new(false)
    }
}

/// The options of a relation, taken from its type.
#[derive(Clone, Copy)]
pub(crate) struct Rules {
    /// The `side_type` of its source side.
    #[cfg_attr(not(feature = "serde"), expect(dead_code, reason = "only saves read it"))]
    pub(crate) type_id: TypeId,
    pub(crate) exclusive: bool,
    pub(crate) acyclic: bool,
    pub(crate) despawn_sources: bool,
    /// Whether it is an entity that serves as a relation, whose lists are in maps and not in columns.
    pub(crate) mapped: bool,
    /// Finds or registers the same relation in another store. It must not be called for a mapped relation.
    pub(super) register: fn(&mut Store) -> RelationId,
}

pub(crate) struct RelationRecord {
    /// The components of its two sides, indexed by `Side`.
    columns: [ComponentId; 2],
    pub(crate) rules: Rules,
    pub(super) topology: Topology,
    /// The links' values. It stays empty if they are zero-sized and need no dropping.
    pub(super) pool: Pool,
}

impl RelationRecord {
    fn new<R: Relation>(columns: [ComponentId; 2]) -> RelationRecord {
        let rules = Rules {
            type_id: side_type::<R>(Side::Out),
            exclusive: R::EXCLUSIVE,
            acyclic: R::ACYCLIC,
            despawn_sources: R::DESPAWN_SOURCES,
            mapped: TypeId::of::<R>() == TypeId::of::<Bare>(),
            register: Store::register_relation::<R>,
        };
        RelationRecord::without_links(columns, rules, &Descriptor::of_link::<R>())
    }

    fn without_links(columns: [ComponentId; 2], rules: Rules, values: &Descriptor) -> RelationRecord {
        let valued = values.layout.size() > 0 || values.drop.is_some();
        RelationRecord { columns, rules, topology: Topology::new(valued), pool: Pool::new(values) }
    }

    fn free() -> RelationRecord {
        RelationRecord::new::<Bare>([ComponentId::UNKNOWN; 2])
    }

    #[inline(always)]
    pub(crate) fn column(&self, side: Side) -> ComponentId {
        self.columns[side as usize]
    }

    #[inline(always)]
    pub(crate) fn lists(&self, side: Side) -> &Lists {
        &self.topology.lists[side as usize]
    }

    #[inline(always)]
    pub(crate) fn pool(&self) -> &Pool {
        &self.pool
    }

    /// Code that writes a link's value must invalidate this version.
    #[inline(always)]
    pub(crate) fn version(&self) -> &VersionCell {
        &self.topology.version
    }

    /// Whether the links have values in the pool.
    #[inline(always)]
    fn is_valued(&self) -> bool {
        self.lists(Side::Out).valued
    }

    /// How many links there are.
    pub(crate) fn len(&self) -> usize {
        self.topology.len
    }
}

#[derive(Default)]
pub(crate) struct Relations {
    /// A free record has no links, and `UNKNOWN` for both columns.
    pub(crate) records: Vec<RelationRecord>,
    pub(crate) by_entity: Map<Entity, RelationId>,
    free: Vec<RelationId>,
    /// For each entity and side, the mapped relations in which it has links, listed by their entities.
    pub(super) memberships: Topology,
}

impl Relations {
    /// A copy without links, that keeps only the relations whose entities stand for Rust types, under the same ids.
    pub(super) fn emptied(&self) -> Relations {
        let mut new = Relations::default();
        new.by_entity.extend(self.by_entity.iter().filter(|(entity, _)| entity.is_type()));
        let mut kept = alloc::vec![false; self.records.len()];
        new.by_entity.values().for_each(|relation| kept[relation.index()] = true);
        for (relation, old) in (0..).map(RelationId::new).zip(&self.records) {
            if kept[relation.index()] {
                new.records.push(RelationRecord::without_links(old.columns, old.rules, old.pool.descriptor()));
            } else {
                new.records.push(RelationRecord::free());
                new.free.push(relation);
            }
        }
        new
    }

    pub(super) fn bytes(&self) -> usize {
        let each = |record: &RelationRecord| record.topology.bytes() + record.pool.bytes();
        let records = self.records.iter().map(each).sum::<usize>() + self.memberships.bytes();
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

impl Store {
    #[inline(always)]
    pub(crate) fn relation_of<R: Relation>(&self) -> Option<RelationId> {
        match self.records.of(side_type::<R>(Side::Out)).role {
            Role::Links(relation, _) => Some(relation),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn register_relation<R: Relation>(&mut self) -> RelationId {
        self.relation_of::<R>().unwrap_or_else(|| {
            core::hint::cold_path();
            assert!(TypeId::of::<R>() != TypeId::of::<Bare>());
            self.add_relation(RelationRecord::new::<R>, |store, side, role| {
                // SAFETY: code that looks up a `side_type` expects lists, of a relation whose pool holds `R`s. Both are
                // so here.
                unsafe {
                    store.register_under(side_type::<R>(side), Descriptor::of_private::<List>(type_name::<R>()), role)
                }
            })
        })
    }

    /// The relation that `entity`, which must be alive, stands for. If there is none, the entity becomes a mapped
    /// relation: many-to-many, and without data.
    pub(crate) fn relation_for(&mut self, entity: Entity) -> RelationId {
        self.relations.by_entity.get(&entity).copied().unwrap_or_else(|| {
            self.records.mark_for_cleanup(entity);
            self.add_relation(RelationRecord::new::<Bare>, |store, _, role| {
                store.records.add(Record::new(Descriptor::of_private::<()>(""), role, Some(entity)))
            })
        })
    }

    fn add_relation(
        &mut self,
        record: fn([ComponentId; 2]) -> RelationRecord,
        add_column: impl Fn(&mut Store, Side, Role) -> ComponentId,
    ) -> RelationId {
        let commit = Commit::begin();
        let relation = self.relations.free.pop().unwrap_or(RelationId::new(self.relations.records.len()));
        let record = record([Side::Out, Side::In].map(|side| add_column(self, side, Role::Links(relation, side))));
        self.records[record.column(Side::In)].despawns_sources = record.rules.despawn_sources;
        match self.relations.records.get_mut(relation.index()) {
            Some(free) => *free = record,
            None => self.relations.records.push(record),
        }
        self.relations.by_entity.insert(self.relation_entity(relation), relation);
        commit.end();
        relation
    }

    /// The record of a relation's source side. It also holds the relation's name, its entity and its hook flag.
    #[inline]
    pub(crate) fn source_record(&self, relation: RelationId) -> &Record {
        &self.records[self.relations[relation].column(Side::Out)]
    }

    pub(crate) fn relation_entity(&self, relation: RelationId) -> Entity {
        self.source_record(relation).entity.expect("a living relation has an entity")
    }

    /// Rebuilds every relation's lists and pool in row order, to free the memory that broken links have left unused.
    pub(super) fn compact_links(&mut self) {
        trim_free_tail(&mut self.relations.records, &mut self.relations.free, RelationId::index);
        self.relations.by_entity.shrink_to_fit();
        self.relations.memberships.compact_mapped();
        for relation in (0..self.relations.records.len()).map(RelationId::new) {
            let record = &mut self.relations[relation];
            if record.rules.mapped {
                record.topology.compact_mapped();
                continue;
            }
            record.version().invalidate();
            let (valued, empty) = (record.is_valued(), Pool::new(record.pool.descriptor()));
            let mut old_pool = core::mem::replace(&mut record.pool, empty);
            record.pool.make_room(old_pool.count());
            for (side, new) in [Side::Out, Side::In].into_iter().zip(Topology::new(valued).lists) {
                let old = core::mem::replace(&mut self.relations[relation].topology.lists[side as usize], new);
                for owner in Vec::from_iter(self.all_holders(self.relations[relation].column(side))) {
                    let at = self.entities.locate(owner).expect("a holder is alive");
                    self.records[self.relations[relation].column(side)].invalidate_in(at.table);
                    let mut linker = self.linker(relation);
                    // SAFETY: `at` is the owner's location, and the list is refilled with the same links.
                    let list = unsafe { linker.list_or_empty(side, at).list.as_mut() };
                    let (head, lists) = (*list, &mut linker.relation.topology.lists[side as usize]);
                    *list = lists.with_capacity(old.others(&head).len(), false, false);
                    for (handle, other) in old.ends(&head) {
                        // SAFETY: the source side lists each handle of the old pool exactly once.
                        let moved =
                            lists.valued.then(|| unsafe { linker.relation.pool.take_from(&mut old_pool, handle) });
                        lists.push(owner, list, other, moved.unwrap_or_default());
                    }
                }
            }
            self.relations[relation].topology.lists.iter_mut().for_each(Lists::shrink_to_fit);
        }
    }
}
