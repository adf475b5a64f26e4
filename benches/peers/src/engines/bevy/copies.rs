//! Linked cloning of a disabled template.

use super::*;
use crate::workloads::copies::*;
use bevy_ecs::entity::{EntityCloner, EntityHashMap};
use bevy_ecs::entity_disabling::Disabled;

#[derive(Component, Clone)]
struct Place(V3);

#[derive(Component, Clone)]
struct Speed(V3);

#[derive(Component, Clone)]
struct Facing(V3);

#[derive(Component, Clone)]
struct Health(f32);

#[derive(Component, Clone)]
struct Aim(#[entities] Entity);

fn template(w: &mut World) -> Entity {
    let mut members = vec![];
    for (m, parent) in MEMBERS.into_iter().enumerate() {
        let common = (Place(pos(m)), Health(scalar(m, 0)), Disabled);
        members.push(match parent {
            None => w.spawn((common, Speed(vel(m)))).id(),
            Some(parent) => w.spawn((common, Facing(vel(m)), ChildOf(members[parent]))).id(),
        });
    }
    w.entity_mut(members[AIMER]).insert(Aim(members[AIMED_AT]));
    members[0]
}

fn instances_digest(w: &mut World, roots: &[Entity]) -> u64 {
    let place = |e| w.get::<Place>(e).unwrap().0.digest();
    let children = |e| w.get::<Children>(e).map_or(vec![], |children| children.to_vec());
    let instance = |&root: &Entity| {
        let is_own = |&target: &Entity| w.get::<ChildOf>(target).map(ChildOf::parent) == Some(root);
        let aim = |e| w.get::<Aim>(e).map(|aim| aim.0).filter(is_own);
        tree_digest(root, &children, &|e| place(e) + aim(e).map_or(0, place))
    };
    roots.iter().map(instance).sum::<u64>()
        + sum(w, |c: &Health| bits(c.0))
        + sum(w, |c: &Speed| c.0.digest())
        + sum(w, |c: &Facing| c.0.digest())
}

fn opt_out(w: &mut World) -> EntityCloner {
    let mut builder = EntityCloner::build_opt_out(w);
    builder.linked_cloning(true).deny::<Disabled>();
    builder.finish()
}

fn opt_in(w: &mut World) -> EntityCloner {
    let mut builder = EntityCloner::build_opt_in(w);
    builder.linked_cloning(true).allow::<(Place, Speed, Facing, Health, Aim, ChildOf, Children)>();
    builder.finish()
}

fn instantiate(
    t: &mut Timer,
    cloner: fn(&mut World) -> EntityCloner,
    mut clone: impl FnMut(&mut EntityCloner, &mut World, Entity) -> Entity,
) -> u64 {
    let (w, mut roots) = (&mut World::new(), Vec::with_capacity(SMALL));
    let (template, mut cloner) = (template(w), cloner(w));
    t.time(|| roots.extend((0..SMALL).map(|_| clone(&mut cloner, w, template))));
    instances_digest(w, &roots)
}

/// `spawn_clone` allocates a map for each call. This keeps one.
fn with_kept_map(t: &mut Timer, cloner: fn(&mut World) -> EntityCloner) -> u64 {
    let mut map = EntityHashMap::<Entity>::new();
    instantiate(t, cloner, |cloner, w, template| {
        map.clear();
        map.insert(template, w.entity_allocator().alloc());
        cloner.clone_entity_mapped(w, template, &mut map)
    })
}

pub fn register(r: &mut Registry) {
    r.add("instantiate", "spawn_clone", |t| instantiate(t, opt_out, EntityCloner::spawn_clone));
    r.add("instantiate", "kept_map", |t| with_kept_map(t, opt_out));
    r.add("instantiate", "kept_map_opt_in", |t| with_kept_map(t, opt_in));
}
