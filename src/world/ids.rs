//! Components, tags and links that are named at run time, by an `Id`. They run the same hooks as the typed calls.

use super::World;
use super::remove_hooks::{Removal, Removing};
use crate::base::error::{Result, error};
use crate::base::handle::Entity;
use crate::component::traits::Component;
use crate::links::id::{Each, Form, Id, Ids};
use crate::store::{record::Role, record::Side, relations::iter::Linked};
use alloc::string::String;

/// # Run-time ids
///
/// An [`Id`] names something that an entity can have, without a Rust type: any entity can serve as a *tag*, or as the
/// relation in a [pair](Id::pair). These are for scripts, editors and data files.
impl World {
    /// The entity that stands for the type `T`, for use as an [`Id`].
    ///
    /// It can hold components, but cannot be despawned, and queries, `len` and `clear` do not see it. Its id depends on
    /// the order in which the world first met its types.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # #[derive(Component, Clone)] struct Health(u32);
    /// # let mut world = World::new();
    /// let orc = world.spawn(Health(10));
    /// let health = world.component::<Health>();
    /// assert!(world.has_id(orc, health));
    /// ```
    pub fn component<T: Component>(&mut self) -> Entity {
        let component = self.store.register::<T>();
        self.store.records()[component].entity.expect("every Rust type has an entity")
    }

    /// Gives an entity a tag, or a link without data. It does nothing if the entity already has it.
    ///
    /// Any entity can be a tag or a relation. A Rust type is accepted only if it is a struct without fields, because
    /// this call cannot make up a value.
    ///
    /// ```
    /// # use transecs::{prelude::*, Id};
    /// let mut world = World::new();
    /// let [red_team, guards, soldier, gate] = [(); 4].map(|()| world.spawn(()));
    /// world.add_id(soldier, red_team)?;
    /// world.add_id(soldier, Id::pair(guards, gate))?;
    /// assert!(world.each(Id::any_target(guards)).eq([soldier]));
    ///
    /// world.despawn(red_team)?;
    /// assert!(!world.has_id(soldier, red_team));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// - [`DeadEntity`](crate::ErrorKind::DeadEntity) if the entity is dead, or an entity in the id is.
    /// - [`InvalidId`](crate::ErrorKind::InvalidId) if the id is a wildcard or a key, or is a type that needs a value
    ///   or a target.
    /// - [`InProgress`](crate::ErrorKind::InProgress) if the entity, a pair's target or a tag with hooks is being
    ///   despawned.
    /// - [`Cycle`](crate::ErrorKind::Cycle) if the pair would form a cycle in an acyclic relation.
    pub fn add_id(&mut self, entity: Entity, id: impl Into<Id>) -> Result<()> {
        self.prepare_change();
        let id = id.into();
        match id.0 {
            Form::Plain(tag) => self.add_tag(entity, tag),
            Form::Key(key) => self.expect_own(entity, id).and_then(|()| self.add_tag(entity, key.entity)),
            Form::Pair(relation, target) => self.add_pair(entity, relation, target),
            Form::AnyTarget(_) => {
                Err(error!(InvalidId, "entity {entity} cannot be given {id:?}; name a target with `Id::pair`"))
            }
        }
    }

    /// Fails for a key whose entity is alive here, but does not stand for the key's component.
    fn expect_own(&self, entity: Entity, id: Id) -> Result<()> {
        match id.0 {
            Form::Key(key) if self.contains(key.entity) && self.store.records().keyed(key).is_none() => Err(error!(
                InvalidId,
                "the key {id:?}, used on entity {entity}, names no component here; \
                 find it again with `World::key` or `World::byte_key`"
            )),
            _ => Ok(()),
        }
    }

    fn add_tag(&mut self, entity: Entity, tag: Entity) -> Result<()> {
        let alive = self.expect_alive(entity).and_then(|()| self.expect_alive(tag));
        alive.map_err(|dead| {
            dead.within(format_args!("entity {entity} cannot be given `{}`", self.store.label(tag.into())))
        })?;
        self.expect_not_despawning(entity, tag)?;
        let component = self.store.component_for(tag);
        let record = &self.store.records()[component];
        if record.descriptor.unit.is_none() {
            let remedy = match record.role {
                Role::Links(..) => "a target; use `Id::pair`",
                Role::Key(_) if record.descriptor.is_bytes() => "a value; use `set_bytes`",
                Role::Key(_) => "a value; use `set_key`",
                _ => "a value; use `insert`",
            };
            return Err(error!(InvalidId, "entity {entity} cannot be given `{record}` without {remedy}"));
        }
        self.expect_neither_despawning(entity, component)?;
        if !self.store.has(entity, component) {
            self.insert_staged(entity, |store, staged| store.stage_unit(staged, component));
        }
        Ok(())
    }

    fn add_pair(&mut self, source: Entity, relation: Entity, target: Entity) -> Result<()> {
        let alive = self.expect_alive(relation);
        alive
            .map_err(|dead| dead.within(format_args!("entity {source} cannot be linked by the relation {relation}")))?;
        let relation = self.store.relation_for(relation);
        if self.store.relations()[relation].pool().descriptor().unit.is_none() {
            let name = self.store.source_record(relation);
            return Err(error!(
                InvalidId,
                "entity {source} cannot be linked by `{name}` without a value; use `relate`"
            ));
        }
        self.relate_with(relation, source, target, |store| {
            !store.is_linked(relation, source, target)
                && store.staging(|store, staged| {
                    store.stage_unit(staged, store.relations()[relation].column(Side::Out));
                    store.commit_link(staged, relation, source, target)
                })
        })
    }

    /// Removes an id from an entity. With [`Id::any_target`], it removes all the entity's links of that relation. It
    /// does nothing if the entity lacks the id.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # let mut world = World::new();
    /// let [red_team, soldier] = [(); 2].map(|()| world.spawn(()));
    /// world.add_id(soldier, red_team)?;
    /// world.remove_id(soldier, red_team)?;
    /// assert!(!world.has_id(soldier, red_team));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`DeadEntity`](crate::ErrorKind::DeadEntity) if the entity is dead. [`InvalidId`](crate::ErrorKind::InvalidId)
    /// if the id is a key whose own entity is alive here but stands for something else, as can happen after a load or
    /// with a key of another world.
    pub fn remove_id(&mut self, entity: Entity, id: impl Into<Id>) -> Result<()> {
        self.remove_any(entity, id.into())
    }

    fn remove_any(&mut self, entity: Entity, id: Id) -> Result<()> {
        self.prepare_change();
        let alive = self.expect_alive(entity);
        alive.map_err(|dead| dead.within(format_args!("`{}` cannot be removed", self.store.label(id))))?;
        self.expect_own(entity, id)?;
        let (named, id) = (id.entities()[0], self.store.resolve(id));
        if !self.store.has_id(entity, id) {
            return Ok(());
        }
        match id.link {
            Some((relation, Some(target))) => self.remove_link(relation, entity, target),
            Some((relation, None)) => self.scoped(|world, start| {
                world.run_remove_hooks(entity, Removing::Links(relation), start);
                world.unlink_all(relation, entity, start);
            }),
            None if self.hooks.of_id(named).is_some() => self.remove_hooked_id(entity, named, Removal::Requested),
            None => {
                let bundle = self.store.single_bundle(id.component);
                self.remove_bundle(entity, bundle);
            }
        }
        Ok(())
    }

    /// Whether the entity is alive and has the id. [`add_id`](World::add_id) has an example.
    pub fn has_id(&self, entity: Entity, id: impl Into<Id>) -> bool {
        self.store.has_id(entity, self.store.resolve(id.into()))
    }

    /// Iterates over the entities that have the id, each once. Disabled entities are included, and entities that stand
    /// for types are not.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// # let mut world = World::new();
    /// let [red_team, soldier, _cook] = [(); 3].map(|()| world.spawn(()));
    /// world.add_id(soldier, red_team)?;
    /// assert!(world.each(red_team).eq([soldier]));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    pub fn each(&self, id: impl Into<Id>) -> Each<'_> {
        self.store.each(self.store.resolve(id.into()))
    }

    /// Lists everything that an entity has: its components, tags and keys, and a [pair](Id::pair) for each outgoing
    /// link.
    ///
    /// The order is unspecified. The list is a copy, so you can change the world while you iterate over it.
    ///
    /// ```
    /// # use transecs::prelude::*;
    /// let mut world = World::new();
    /// let ship = world.spawn(());
    /// let turret = world.spawn_child(ship, ())?;
    /// let ammo = world.define::<u32>("ammo");
    /// world.set_key(turret, ammo, 40)?;
    ///
    /// for id in world.ids(turret)? {
    ///     match id.as_pair() {
    ///         Some((relation, target)) => assert_eq!((relation, target), (world.relation::<ChildOf>(), ship)),
    ///         None => assert_eq!(world.name_of(id).unwrap(), "ammo"),
    ///     }
    /// }
    /// # Ok::<(), transecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`DeadEntity`](crate::ErrorKind::DeadEntity) if the entity is dead.
    pub fn ids(&self, entity: Entity) -> Result<Ids> {
        self.expect_alive(entity).map(|()| self.store.ids(entity))
    }

    /// The name of a run-time component, or the [`type_name`](core::any::type_name) of a Rust component or relation. A
    /// pair of a Rust relation reads `(name, 12v3)`. `None` for any other entity, and for an id that is dead or of
    /// another world.
    pub fn name_of(&self, id: impl Into<Id>) -> Option<String> {
        self.store.name_of(id.into())
    }

    /// Like [`targets`](World::targets), for a relation that is named at run time: by any entity, or by
    /// [`relation`](World::relation). It yields nothing if the source or the relation is dead.
    ///
    /// ```
    /// # use transecs::{Id, prelude::*};
    /// let mut world = World::new();
    /// let [guards, soldier, gate] = [(); 3].map(|()| world.spawn(()));
    /// world.add_id(soldier, Id::pair(guards, gate))?;
    /// assert!(world.targets_id(soldier, guards).eq([gate]));
    /// assert!(world.sources_id(gate, guards).eq([soldier]));
    /// # Ok::<(), transecs::Error>(())
    /// ```
    pub fn targets_id(&self, source: Entity, relation: Entity) -> Linked<'_> {
        self.linked_by(relation, Side::Out, source)
    }

    /// Like [`sources`](World::sources), for a relation that is named as in [`targets_id`](World::targets_id).
    pub fn sources_id(&self, target: Entity, relation: Entity) -> Linked<'_> {
        self.linked_by(relation, Side::In, target)
    }

    fn linked_by(&self, relation: Entity, side: Side, entity: Entity) -> Linked<'_> {
        let relation = self.store.relations().by_entity.get(&relation);
        relation.map_or(Linked::none(), |&relation| self.store.linked(relation, side, entity))
    }
}
