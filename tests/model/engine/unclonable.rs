//! A component and a relation that are not `Clone`. Snapshots would refuse them, so they stay for only one operation,
//! and the model never has them. Neither moves a row.

use super::decode::Calls;
use super::driver::Shared;
use super::model::Rel;
use super::values::Payload;
use transecs::{Component, Disabled, Entity, EntityBuilder, ErrorKind, Has, Relation, Targets, World};

#[derive(Component, Relation)]
#[component(maybe)]
struct Unique(Payload);

/// Gives the entity a value, or a link to itself.
pub fn give(world: &mut World, entity: Entity, as_link: bool) {
    let value = Unique(Payload::new(entity.index()));
    match as_link {
        true => world.relate(entity, value, entity).unwrap(),
        false => world.insert_built(entity, EntityBuilder::new().add(value)).unwrap(),
    }
}

/// Takes them all away, and returns who had one.
pub fn strip(world: &mut World) -> Vec<Entity> {
    let values = world.iter::<(Entity, &Unique, Has<Disabled>)>().map(|it| (it.0, it.1.0.number()));
    let links = world.iter::<(Entity, Targets<Unique>, Has<Disabled>)>().map(|it| it.0);
    let holders: Vec<Entity> = values.map(|it| it.0).chain(links).collect();
    for &holder in &holders {
        world.remove::<Unique>(holder).unwrap();
        world.unrelate::<Unique>(holder, holder).unwrap();
    }
    holders
}

impl Shared {
    /// What would have to clone such a value is refused, and leaves the world as it was.
    pub fn refuse_to_clone(&self, world: &mut World, mut calls: Calls) {
        let mut state = self.lock();
        let root = calls.entity(&mut state);
        let (family, tree) = (state.model.family(root, &[Rel::ChildOf, Rel::DiesWith]), state.model.tree(root));
        let Some(&holder) = family.last() else { return };
        state.note(format_args!("copy {root}, while {holder} cannot be cloned"));
        drop(state);
        give(world, holder, calls.below(2) == 0);
        let mut errors = vec![world.try_clone().err(), world.instantiate(root, Disabled).err()];
        errors.push(world.clone_entity(holder).err());
        errors.extend(tree.contains(&holder).then(|| world.clone_tree(root).err()));
        errors.into_iter().for_each(|error| assert_eq!(error.map(|it| it.kind()), Some(ErrorKind::NotClone)));
        assert_eq!(strip(world), [holder]);
    }
}
