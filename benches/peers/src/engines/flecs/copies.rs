//! Prefabs. No component is marked as inheritable, so each instance gets values of its own.
//!
//! flecs maps no handle inside a value, so an `Aim` goes on leading to the prefab's member. Its nearest thing is a
//! slot, by which an instance's root leads to its own copy of a member.

use super::*;
use crate::workloads::copies::*;

components! {
    V3: Place Speed Facing;
    f32: Health;
    Entity: Aim;
}

fn prefab(w: &World) -> Vec<Entity> {
    let mut members: Vec<Entity> = vec![];
    for (m, parent) in MEMBERS.into_iter().enumerate() {
        let e = w.prefab().set(Place(pos(m))).set(Health(scalar(m, 0)));
        members.push(match parent {
            None => e.set(Speed(vel(m))).id(),
            Some(parent) => e.set(Facing(vel(m))).child_of(members[parent]).id(),
        });
    }
    w.entity_from_id(members[AIMER]).set(Aim(members[AIMED_AT]));
    members
}

/// `resolve` is given an instance's root, and what its `Aim` holds.
fn instances_digest(w: &World, roots: &[Entity], resolve: impl Fn(EntityView, Entity) -> Option<Entity>) -> u64 {
    let place = |e: Entity| w.entity_from_id(e).get::<&Place>(|c| c.0.digest());
    let children = |e: Entity| {
        let mut children = vec![];
        w.entity_from_id(e).each_child(|child| children.push(child.id()));
        children
    };
    let instance = |&root: &Entity| {
        let aim = |e: Entity| resolve(w.entity_from_id(root), w.entity_from_id(e).try_get::<&Aim>(|aim| aim.0)?);
        tree_digest(root, &children, &|e| place(e) + aim(e).map_or(0, place))
    };
    roots.iter().map(instance).sum::<u64>()
        + sum!(w, c: Health => bits(c.0))
        + sum!(w, c: Speed => c.0.digest())
        + sum!(w, c: Facing => c.0.digest())
}

fn one_by_one(t: &mut Timer, w: &World, prefab: Entity) -> Vec<Entity> {
    let mut roots = Vec::with_capacity(SMALL);
    t.time(|| roots.extend((0..SMALL).map(|_| w.entity().is_a(prefab).id())));
    roots
}

pub fn register(r: &mut Registry) {
    r.add("instantiate", "is_a", |t| {
        let w = World::new();
        let roots = one_by_one(t, &w, prefab(&w)[0]);
        instances_digest(&w, &roots, |_, member| Some(member))
    });
    r.add("instantiate", "is_a_bulk", |t| {
        let (w, mut roots) = (World::new(), vec![]);
        let prefab = prefab(&w)[0];
        t.time(|| roots = w.entity_bulk(SMALL as u32).add_id((flecs::IsA::ID, prefab)).build());
        instances_digest(&w, &roots, |_, member| Some(member))
    });
    r.add("instantiate", "is_a_slot", |t| {
        let w = World::new();
        let members = prefab(&w);
        w.entity_from_id(members[AIMED_AT]).slot_of(members[0]);
        let roots = one_by_one(t, &w, members[0]);
        instances_digest(&w, &roots, |root, slot| {
            root.target(slot, 0).filter(|own| own.parent().is_some_and(|p| p.id() == root.id())).map(|own| own.id())
        })
    });
}
