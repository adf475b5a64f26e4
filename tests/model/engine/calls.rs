//! The calls that a script or a hook can make, and how each is made on a world.

use super::model::{Kind, Rel, RuntimeId, Stock};
use super::tables::{Shape, SpawnLinked, Types};
use super::values::Payload;
use std::ops::Range;
use transecs::{Entity, Id, Key, Result, World};

pub const KEY_NAMES: [&str; 3] = ["first", "second", "third"];

/// Each `u32` is the number for the values that the call stores.
#[derive(Clone, Debug)]
pub enum Call {
    Spawn(&'static Shape, u32),
    SpawnLinked(&'static Shape, u32, &'static SpawnLinked, Entity),
    Batch(&'static Shape, Range<u32>),
    Reserve,
    Insert(Entity, &'static Shape, u32),
    Remove(Entity, &'static Shape),
    RemoveById(Entity, Kind),
    Take(Entity, Kind),
    Write(Entity, Kind, u32),
    ClearEntity(Entity),
    Despawn(Entity),
    Clear,
    Compact,
    AddId(Entity, RuntimeId),
    RemoveId(Entity, RuntimeId),
    Define(&'static str),
    SetKey(Entity, Key<Payload>, u32),
    Relate(Entity, Rel, Entity, u32),
    Unrelate(Entity, Rel, Entity),
    UnrelateAll(Entity, Rel),
    Reorder { source: Entity, rel: Rel, target: Entity, index: usize },
    Sort(Entity, Rel),
    CloneEntity(Entity),
    CloneTree(Entity),
    InsertResource(Stock, u32),
    WriteResource(Stock, u32),
    TakeResource(Stock),
}

/// What a call returned.
#[derive(Debug)]
pub enum Reply {
    Done,
    Entities(Vec<Entity>),
    Number(u32),
    Key(Key<Payload>),
}

impl Call {
    pub fn perform(&self, world: &mut World, types: &Types) -> Result<Reply> {
        match *self {
            Call::Spawn(shape, number) => return Ok(Reply::Entities(vec![(shape.spawn)(world, number)])),
            Call::SpawnLinked(_, number, linked, target) => {
                return Ok(Reply::Entities(vec![(linked.now)(world, number, target)?]));
            }
            Call::Batch(shape, ref numbers) => return Ok(Reply::Entities((shape.batch)(world, numbers.clone()))),
            Call::Reserve => return Ok(Reply::Entities(vec![world.reserve(), world.reserve()])),
            Call::Take(entity, kind) => return (types.kind(kind).take)(world, entity).map(Reply::Number),
            Call::Define(name) => return Ok(Reply::Key(world.define(name))),
            Call::CloneEntity(entity) => return Ok(Reply::Entities(vec![world.clone_entity(entity)?])),
            Call::CloneTree(root) => return Ok(Reply::Entities(vec![world.clone_tree(root)?])),
            Call::TakeResource(stock) => return (types.stock(stock).take)(world).map(Reply::Number),
            Call::InsertResource(stock, number) => (types.stock(stock).insert)(world, number),
            Call::WriteResource(stock, number) => (types.stock(stock).write)(world, number)?,
            Call::Insert(entity, shape, number) => (shape.insert)(world, entity, number)?,
            Call::Remove(entity, shape) => (shape.remove)(world, entity)?,
            Call::RemoveById(entity, kind) => {
                let id = (types.kind(kind).id)(world);
                world.remove_id(entity, id)?;
            }
            Call::Write(entity, kind, number) => types.kind(kind).write.unwrap()(world, entity, number)?,
            Call::ClearEntity(entity) => world.clear_entity(entity)?,
            Call::Despawn(entity) => world.despawn(entity)?,
            Call::Clear => world.clear(),
            Call::Compact => world.compact(),
            Call::AddId(entity, id) => world.add_id(entity, id)?,
            Call::RemoveId(entity, id) => world.remove_id(entity, id)?,
            Call::SetKey(entity, key, number) => world.set_key(entity, key, Payload::new(number))?,
            Call::Relate(source, rel, target, number) => (types.rel(rel).relate)(world, source, number, target)?,
            Call::Unrelate(source, rel, target) => (types.rel(rel).unrelate)(world, source, target)?,
            Call::UnrelateAll(source, rel) => {
                let relation = (types.rel(rel).id)(world);
                world.remove_id(source, Id::any_target(relation))?;
            }
            Call::Reorder { source, rel, target, index } => (types.rel(rel).reorder)(world, target, source, index)?,
            Call::Sort(target, rel) => (types.rel(rel).sort)(world, target)?,
        }
        Ok(Reply::Done)
    }
}
