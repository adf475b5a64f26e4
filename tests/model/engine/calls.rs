//! The calls that a script or a hook can make, and how each is made on a world.

use super::arrivals::Group;
use super::keys::{AnyKey, Name};
use super::model::{Kind, Rel, RuntimeId, Stock, with_required};
use super::tables::{Shape, SpawnLinked, Types};
use std::collections::BTreeMap;
use std::ops::Range;
use transecs::{Entity, EntityBuilder, Id, Result, World};

/// Each `u32` is the number for the values that the call stores.
#[derive(Clone, Debug)]
pub enum Call {
    Spawn(&'static Shape, u32),
    SpawnAt(Entity, &'static Shape, u32),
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
    TakeEntity(Entity),
    Clear,
    Compact,
    AddId(Entity, RuntimeId),
    RemoveId(Entity, RuntimeId),
    Define(Name),
    SetKey(Entity, AnyKey, u32),
    // Through the registry, which defines the key if need be.
    SetNamed(Entity, Name, u32),
    // Through the registry, if that has the key.
    RemoveKey(Entity, AnyKey),
    WriteKey(Entity, AnyKey, u32),
    WriteKeys(AnyKey, u32),
    Relate(Entity, Rel, Entity, u32),
    Unrelate(Entity, Rel, Entity),
    UnrelateAll(Entity, Rel),
    Reorder { source: Entity, rel: Rel, target: Entity, index: usize },
    Sort(Entity, Rel),
    CloneEntity(Entity),
    CloneTree(Entity),
    Instantiate { template: Entity, overrides: &'static Shape, number: u32, reserved: Option<Entity> },
    // An `append` or a `spawn_scene`, which `Shared::arrive` performs.
    Arrive(Group),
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
    Values(BTreeMap<Kind, u32>),
    Key(AnyKey),
}

impl Call {
    /// The entity that a `Spawner` has given out for the root of an instance.
    pub fn reserved(&self) -> Option<Entity> {
        if let Call::Instantiate { reserved, .. } = *self { reserved } else { None }
    }

    pub fn perform(&self, world: &mut World, types: &Types) -> Result<Reply> {
        match *self {
            Call::Spawn(shape, number) => return Ok(Reply::Entities(vec![(shape.spawn)(world, number)])),
            Call::SpawnLinked(_, number, linked, target) => {
                return Ok(Reply::Entities(vec![(linked.now)(world, number, target)?]));
            }
            Call::Batch(shape, ref numbers) => return Ok(Reply::Entities((shape.batch)(world, numbers.clone()))),
            Call::Reserve => return Ok(Reply::Entities(vec![world.reserve(), world.reserve()])),
            Call::Take(entity, kind) => return (types.kind(kind).take)(world, entity).map(Reply::Number),
            Call::Define(name) => return name.define(world, types.maybe).map(Reply::Key),
            Call::CloneEntity(entity) => return Ok(Reply::Entities(vec![world.clone_entity(entity)?])),
            Call::CloneTree(root) => return Ok(Reply::Entities(vec![world.clone_tree(root)?])),
            Call::Instantiate { template, overrides, number, .. } => {
                return Ok(Reply::Entities(vec![(overrides.instantiate)(world, template, number)?]));
            }
            Call::TakeEntity(entity) => return Ok(Reply::Values(unpack(world.take_entity(entity)?, types))),
            Call::Arrive(_) => unreachable!("no bytes choose it"),
            Call::SpawnAt(entity, shape, number) => (shape.spawn_at)(world, entity, number)?,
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
            Call::SetKey(entity, key, number) => key.set(world, entity, number)?,
            #[cfg(feature = "serde")]
            Call::SetNamed(entity, name, number) => {
                super::saves::set_key(&types.registry, world, entity, name, number)?
            }
            #[cfg(not(feature = "serde"))]
            Call::SetNamed(..) => unreachable!("no bytes choose it"),
            #[cfg(feature = "serde")]
            Call::RemoveKey(entity, key) if !key.name.is_bytes() && world.contains(key.entity()) => {
                types.registry.remove(world, entity, key.name.text())?;
            }
            Call::RemoveKey(entity, key) => world.remove_id(entity, key.id())?,
            Call::WriteKey(entity, key, number) => key.write(world, entity, number)?,
            Call::WriteKeys(key, number) => key.write_all(world, number),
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

/// What a builder holds, which is also what it gives to a world that has met none of its types.
fn unpack(mut builder: EntityBuilder, types: &Types) -> BTreeMap<Kind, u32> {
    let read = |get: &dyn Fn(Kind) -> Option<u32>| -> BTreeMap<Kind, u32> {
        Kind::ALL.into_iter().filter_map(|kind| Some((kind, get(kind)?))).collect()
    };
    let values = read(&|kind| (types.kind(kind).built)(&builder));
    assert_eq!(builder.len(), values.len());
    let (mut world, mut expected) = (World::new(), values.clone());
    let entity = world.spawn_built(&mut builder);
    with_required(&mut expected);
    assert_eq!(read(&|kind| (types.kind(kind).get)(&world, entity).ok()), expected, "what the builder has spawned");
    // Now, since a panic while it is dropped on return would leak the result.
    drop(world);
    values
}
