//! Components, tags and links that are named at run time, by an `Id`.

use super::World;
use super::farewell::Leaving;
use crate::base::error::{Result, error};
use crate::base::handle::Entity;
use crate::component::traits::Component;
use crate::links::id::{Each, Form, Id};
use crate::store::{erased::Owner, record::Role, record::Side};

impl World {
    /// The entity that stands for `T`.
    ///
    /// It can hold components, but cannot be despawned, and no query, `len` or `clear` sees it. Its id depends on the
    /// order in which the world met its types.
    pub fn component<T: Component>(&mut self) -> Entity {
        let component = self.store.register::<T>();
        self.store.registry()[component].entity.expect("every Rust type has an entity")
    }

    /// Gives an entity a tag, or a link without data. It is no error if it has that already.
    ///
    /// Any entity can be a tag or a relation. Of Rust types only unit structs are accepted, since this cannot make up a
    /// value.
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
    pub fn add_id(&mut self, entity: Entity, id: impl Into<Id>) -> Result<()> {
        self.flush();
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

    /// Fails for a key whose entity is alive here, and is not its component's.
    fn expect_own(&self, entity: Entity, id: Id) -> Result<()> {
        match id.0 {
            Form::Key(key) if self.contains(key.entity) && self.store.registry().keyed(key).is_none() => Err(error!(
                InvalidId,
                "the key {id:?}, used on entity {entity}, names no component here; find it again with `World::key`"
            )),
            _ => Ok(()),
        }
    }

    fn add_tag(&mut self, entity: Entity, tag: Entity) -> Result<()> {
        let alive = self.expect_alive(entity).and_then(|()| self.expect_alive(tag));
        alive.map_err(|dead| dead.within(format_args!("entity {entity} cannot be given the id {tag}")))?;
        self.expect_staying(entity, tag)?;
        let component = self.store.component_for(tag);
        let record = &self.store.registry()[component];
        if record.descriptor.unit.is_none() {
            let remedy = match record.role {
                Role::Links(..) => "a target; use `Id::pair`",
                Role::Key { .. } => "a value; use `set_key`",
                _ => "a value; use `insert`",
            };
            return Err(error!(InvalidId, "entity {entity} cannot be given `{record}` without {remedy}"));
        }
        if !self.store.has(entity, component) {
            self.staging(|world, staged| {
                world.store.stage_unit(staged, component);
                world.commit_row(staged, Owner::Living(entity));
            });
        }
        Ok(())
    }

    fn add_pair(&mut self, source: Entity, relation: Entity, target: Entity) -> Result<()> {
        let alive = self.expect_alive(relation);
        alive
            .map_err(|dead| dead.within(format_args!("entity {source} cannot be linked by the relation {relation}")))?;
        let relation = self.store.relation_for(relation);
        if self.store.relations()[relation].pool().descriptor().unit.is_none() {
            let name = self.store.face(relation);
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

    /// Takes an id off an entity; with [`Id::any_target`], all its links of that relation. It is no error if it lacks
    /// the id.
    pub fn remove_id(&mut self, entity: Entity, id: impl Into<Id>) -> Result<()> {
        self.remove_any(entity, id.into())
    }

    fn remove_any(&mut self, entity: Entity, id: Id) -> Result<()> {
        self.flush();
        self.expect_alive(entity)?;
        self.expect_own(entity, id)?;
        let id = self.store.resolve(id);
        if !self.store.has_id(entity, id) {
            return Ok(());
        }
        match id.link {
            Some((relation, Some(target))) => self.remove_link(relation, entity, target),
            Some((relation, None)) => self.scoped(|world, outer| {
                world.farewell(entity, Leaving::Links(relation), outer);
                world.unlink_all(relation, entity, outer);
            }),
            None => {
                let bundle = self.store.solo(id.component);
                self.remove_bundle(entity, bundle);
            }
        }
        Ok(())
    }

    /// Whether the entity is alive and has the id.
    pub fn has_id(&self, entity: Entity, id: impl Into<Id>) -> bool {
        self.store.has_id(entity, self.store.resolve(id.into()))
    }

    /// Every entity that has the id, once, disabled ones included. Entities that stand for types are left out.
    pub fn each(&self, id: impl Into<Id>) -> Each<'_> {
        self.store.each(self.store.resolve(id.into()))
    }
}
