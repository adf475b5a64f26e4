//! Copying entities: one entity, a tree, or a template with its dependants.
//!
//! Every value is cloned and mapped before the world is changed, and every copy is complete before any hook runs.

use super::World;
use crate::base::error::{Error, Result, error};
use crate::base::handle::Entity;
use crate::base::ids::{ComponentId, RelationId};
use crate::base::vec_bytes;
use crate::component::bundle::{Bundle, StackBox};
use crate::entity::map::EntityMap;
use crate::hook::hooks::Moment;
use crate::links::family::Family;
use crate::store::record::{Record, Role, Side};
use crate::store::{Store, erased::Owner, staged::Staged, staged_entities::StagedEntities};
use alloc::vec::Vec;
use core::{any::type_name_of_val, mem::MaybeUninit};

/// Which entities are copied. The first of them is the root.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    /// One entity. Its links and handles are not mapped, even if they lead to the entity itself.
    Entity,
    /// An entity and its descendants.
    Tree,
    /// An entity and its dependants. `Disabled` and the root's own `despawn_sources` links are left out.
    Template,
}

/// The working lists of a copy. The world keeps them between calls, to reuse their memory.
#[derive(Default)]
pub(super) struct Copier {
    originals: Family,
    /// Maps each original to its copy, for links and marked handles. Empty for `Scope::Entity`.
    map: EntityMap,
    copies: Vec<Entity>,
    staged_entities: StagedEntities,
    /// Indexed by `Side`: the position of an original in `originals`, with each relation in which it has links.
    sides: [Vec<(usize, RelationId)>; 2],
    sources: Vec<Entity>,
}

/// # Copies and templates
impl World {
    /// Spawns a copy of an entity, with its components, run-time ids and outgoing links. So the copy has the same
    /// parent, and no children. Transient components are left out, but one that a copied component requires gets its
    /// default.
    ///
    /// Once the copy is complete, its `on_add` and `on_relate` hooks run in the order in which they were registered,
    /// and then its `on_set` hooks. If a `Clone` panics, the world is unchanged.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component, Clone)] struct Health(u32);
    /// # let mut world = World::new();
    /// let orc = world.spawn(Health(10));
    /// let twin = world.clone_entity(orc)?;
    /// assert_eq!((world.get::<Health>(twin)?.0, world.len()), (10, 2));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// The world is unchanged after any of these:
    /// - [`DeadEntity`](crate::ErrorKind::DeadEntity) if the entity is dead.
    /// - [`InvalidId`](crate::ErrorKind::InvalidId) if it stands for a Rust type.
    /// - [`NotClone`](crate::ErrorKind::NotClone) if one of its components or link values is not `Clone`.
    /// - [`InProgress`](crate::ErrorKind::InProgress) if one of its targets is being despawned, or one of its ids that
    ///   has hooks is.
    pub fn clone_entity(&mut self, entity: Entity) -> Result<Entity> {
        self.begin_on_ordinary(entity, "cloned")?;
        self.staging(|world, staged| world.copy(entity, Scope::Entity, staged, None))
    }

    /// Like [`clone_entity`](World::clone_entity), for an entity and all its descendants. Returns the copy of the root.
    ///
    /// Links inside the tree lead to the copies, in the same order, and so do [marked handles](crate::MapEntities).
    /// Hooks run once the whole tree exists, for one copy after another, with each parent before its children.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// let mut world = World::new();
    /// let ship = world.spawn(());
    /// let turret = world.spawn_child(ship, ())?;
    ///
    /// let copy = world.clone_tree(ship)?;
    /// assert_eq!(world.children(copy).len(), 1);
    /// assert!(world.children(ship).eq([turret]));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`DeadEntity`](crate::ErrorKind::DeadEntity), [`InvalidId`](crate::ErrorKind::InvalidId),
    /// [`NotClone`](crate::ErrorKind::NotClone) or [`InProgress`](crate::ErrorKind::InProgress), as for `clone_entity`.
    /// The last two apply to every entity of the tree.
    pub fn clone_tree(&mut self, root: Entity) -> Result<Entity> {
        self.begin_on_ordinary(root, "cloned")?;
        self.staging(|world, staged| world.copy(root, Scope::Tree, staged, None))
    }

    /// Spawns a copy of a template, and returns the copy of its root. A template is any entity together with everything
    /// that would be despawned with it.
    ///
    /// - No copy has [`Disabled`](crate::Disabled), so the template itself can be hidden from queries.
    /// - Links and [marked handles](crate::MapEntities) inside the template lead to the copies. Others are copied
    ///   unchanged.
    /// - The root's own links in `despawn_sources` relations, such as the link to its parent, are not copied.
    /// - The root gets `overrides` in place of the template's values. Handles in them are not mapped.
    ///
    /// [`Disabled`](crate::Disabled) hides a template only from queries. Its own components still run hooks, and
    /// [`find`](World::find) still returns it.
    ///
    /// Hooks run once every copy is complete, for one copy after another, with each before its dependants. If a `Clone`
    /// or a `map_entities` panics, the world is unchanged.
    ///
    /// ```
    /// # use transecs::{Disabled, prelude::*};
    /// # #[derive(Component, Clone)] struct Health(u32);
    /// #[derive(Component, Clone)]
    /// struct Wields(#[component(entities)] Entity);
    ///
    /// let mut world = World::new();
    /// let template = world.spawn(Health(10));
    /// let sword = world.spawn_child(template, ())?;
    /// world.insert(template, Wields(sword))?;
    /// world.disable_tree(template)?;
    ///
    /// let knight = world.instantiate(template, Health(25))?;
    /// assert_eq!(world.parent(world.get::<Wields>(knight)?.0), Some(knight));
    /// assert!(world.iter::<&Health>().map(|health| health.0).eq([25]));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`DeadEntity`](crate::ErrorKind::DeadEntity), [`InvalidId`](crate::ErrorKind::InvalidId),
    /// [`NotClone`](crate::ErrorKind::NotClone) or [`InProgress`](crate::ErrorKind::InProgress), as for
    /// [`clone_entity`](World::clone_entity). The last two apply to every entity of the template.
    ///
    /// # Panics
    /// If the bundle names a type twice.
    pub fn instantiate(&mut self, template: Entity, overrides: impl Bundle) -> Result<Entity> {
        self.with_overrides(overrides, |world, staged| {
            world.begin_on_ordinary(template, "instantiated")?;
            world.copy(template, Scope::Template, staged, None)
        })
    }

    /// Like `instantiate`, with a root that a `Spawner` reserved. If the copy fails, the root is despawned.
    pub(crate) fn instantiate_into(&mut self, root: Entity, template: Entity, overrides: impl Bundle) -> Result<()> {
        let name = type_name_of_val(&overrides);
        self.with_overrides(overrides, |world, staged| {
            world.begin_insert(root, name)?;
            // The root may have been given values since it was reserved.
            if world.before_overwrite(root, staged).is_none() {
                return Ok(());
            }
            let checked = world.begin_on_ordinary(template, "instantiated");
            let copied = checked.and_then(|()| world.copy(template, Scope::Template, staged, Some(root)));
            copied.map(drop).inspect_err(|_| _ = world.despawn(root))
        })
    }

    #[inline]
    fn with_overrides<R>(&mut self, overrides: impl Bundle, work: impl FnOnce(&mut World, &mut Staged) -> R) -> R {
        let (name, mut storage) = (type_name_of_val(&overrides), MaybeUninit::uninit());
        let overrides = StackBox::new(&mut storage, overrides.__unpack());
        self.staging(|world, staged| {
            world.store.stage_bundle(staged, overrides, name);
            work(world, staged)
        })
    }

    /// Makes the copies, and returns the root's. `staged` must hold the root's overrides.
    ///
    /// If `reserved` is given, that entity becomes the root's copy. It keeps the values that it already has, unless
    /// they are overridden.
    fn copy(&mut self, root: Entity, scope: Scope, staged: &mut Staged, reserved: Option<Entity>) -> Result<Entity> {
        let mut copier = self.copier.take().unwrap_or_default();
        copier.list(self, root, scope, reserved);
        copier.stage_rows(&mut self.store, scope, staged, reserved)?;
        if self.in_progress.depth > 0 {
            let checked = staged.components().try_for_each(|component| self.expect_id_not_despawning(component));
            checked.map_err(|why| why.within(format_args!("entity {root} cannot be copied")))?;
        }
        copier.stage_links(self, scope, staged, reserved)?;

        // The calls for what a reserved root already has. They are left out below, except `on_set` for an override.
        let mut existing = self.list_new_entity_hooks(reserved.into_iter());
        if let Some(entity) = reserved {
            let count = copier.staged_entities.rows.remove(0);
            existing.retain(|call| call.moment != Moment::Set || !staged.has(0..count, call.subject.component));
            copier.staged_entities.rows.iter_mut().for_each(|end| *end -= count);
            self.store.commit(staged, count, Owner::Living(entity));
        }
        self.store.commit_all(staged, &mut copier.staged_entities);
        copier.order_sources(&mut self.store);

        let (copy, mut calls) = (copier.copies[0], self.list_new_entity_hooks(copier.copies.iter().copied()));
        calls.retain(|call| existing.iter().all(|old| (old.subject, old.moment) != (call.subject, call.moment)));
        self.hooks.recycle(existing);
        self.copier = Some(copier);
        self.run_sorted_after_hooks(calls, self.in_progress.changes);
        Ok(copy)
    }
}

impl Copier {
    /// Lists the originals, and the ids that their copies will have.
    fn list(&mut self, world: &World, root: Entity, scope: Scope, reserved: Option<Entity>) {
        let originals = &mut self.originals;
        match scope {
            Scope::Entity => originals.members.splice(.., [root]).for_each(drop),
            Scope::Tree => originals.gather_tree(&world.store, &[root]),
            Scope::Template => originals.gather(&world.store, &[root]),
        }
        let upcoming = (0..).map(|skipped| world.store.entities().upcoming(skipped));
        self.copies.clear();
        self.copies.extend(reserved.into_iter().chain(upcoming).take(originals.members.len()));
        let pairs = originals.members.iter().copied().zip(self.copies.iter().copied());
        self.map.refill(pairs.filter(|_| scope != Scope::Entity));
        self.staged_entities.clear();
        self.sides.iter_mut().for_each(Vec::clear);
    }

    /// Stages clones of each original's values.
    fn stage_rows(
        &mut self,
        store: &mut Store,
        scope: Scope,
        staged: &mut Staged,
        reserved: Option<Entity>,
    ) -> Result<()> {
        let (map, mut overrides, mut owner) = (&mut |old| self.map.get(old).unwrap_or(old), 0..staged.len(), reserved);
        for (member, &original) in self.originals.members.iter().enumerate() {
            let wanted = |staged: &Staged, component| {
                (scope != Scope::Template || component != ComponentId::DISABLED)
                    && !staged.has(overrides.clone(), component)
                    && !owner.is_some_and(|owner| store.has(owner, component))
            };
            let linked = |relation, side| self.sides[side as usize].push((member, relation));
            let staging = store.stage_clones(staged, original, map, wanted, linked);
            if staging.map_err(|component| not_clone(original, &store.records()[component]))? {
                store.stage_required_transients(staged, self.staged_entities.rows.last().copied().unwrap_or(0), owner);
            }
            store.stage_required(staged, core::mem::take(&mut overrides), owner.take());
            self.staged_entities.rows.push(staged.len());
        }
        Ok(())
    }

    /// Stages clones of the values of each original's outgoing links, and lists the links that the copies will have.
    fn stage_links(
        &mut self,
        world: &World,
        scope: Scope,
        staged: &mut Staged,
        reserved: Option<Entity>,
    ) -> Result<()> {
        let (store, map) = (&world.store, &mut |old| self.map.get(old).unwrap_or(old));
        for &(member, relation) in &self.sides[Side::Out as usize] {
            let (original, source) = (self.originals.members[member], self.copies[member]);
            let (name, rules) = (|| store.source_record(relation), &store.relations()[relation].rules);
            if scope == Scope::Template && rules.despawn_sources && member == 0 {
                continue;
            }
            let accept = |old| {
                let (target, is_outside) = self.map.get(old).map_or((old, true), |copy| (copy, false));
                if is_outside && world.in_progress.is_dying(old) {
                    let name = name();
                    return Err(error!(
                        InProgress,
                        "entity {original} cannot be cloned while {old}, its target in `{name}`, is being despawned"
                    ));
                }
                if let Some(root) = reserved {
                    if is_outside && rules.acyclic && store.closes_cycle(relation, root, old) {
                        let name = name();
                        return Err(error!(
                            Cycle,
                            "entity {original} cannot be copied below {root}, to which {old} leads by `{name}`"
                        ));
                    }
                    let is_taken = rules.exclusive && store.list(relation, Side::Out, source).is_some();
                    if is_taken || store.is_linked(relation, source, target) {
                        return Ok(false);
                    }
                }
                self.staged_entities.links.push((relation, source, target));
                Ok(true)
            };
            if !store.stage_link_clones(staged, (relation, original), map, accept)? {
                return Err(not_clone(original, name()));
            }
        }
        Ok(())
    }

    /// Puts each copy's sources in the same order as its original's.
    fn order_sources(&mut self, store: &mut Store) {
        for &(member, relation) in &self.sides[Side::In as usize] {
            let (sources, copy) =
                (store.linked(relation, Side::In, self.originals.members[member]), self.copies[member]);
            if sources.len() > 1 {
                // An instance's root lacks some of the template's links.
                let is_source = |&source: &_| source != self.copies[0] || store.is_linked(relation, source, copy);
                self.sources.clear();
                self.sources.extend(sources.filter_map(|source| self.map.get(source)).filter(is_source));
                store.arrange(relation, copy, &self.sources);
            }
        }
    }

    pub(super) fn bytes(&self) -> usize {
        (size_of::<Copier>() + self.originals.bytes() + self.map.bytes() + self.staged_entities.bytes())
            + (vec_bytes(&self.copies) + vec_bytes(&self.sources) + self.sides.iter().map(vec_bytes).sum::<usize>())
    }
}

/// The error for a component or a link value that must be cloned, but is not `Clone`.
pub(crate) fn not_clone(entity: Entity, record: &Record) -> Error {
    let derive = if let Role::Links(..) = record.role { "relation" } else { "component" };
    error!(
        NotClone,
        "entity {entity} has `{record}`, which is not `Clone`; \
         derive that, and add `#[{derive}(clone)]` if it is generic"
    )
}
