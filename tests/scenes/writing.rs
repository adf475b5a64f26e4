//! `World::scene`.

use crate::*;
use serde_json::json;
use transecs::{ErrorKind, Id};

/// The sample in a world, with the roots that cover it.
pub fn sample_world() -> (World, Vec<Entity>) {
    let (mut world, labels) = spawned(&read(samples::JSON).unwrap());
    world.insert(labels.get("camp").unwrap(), Homing { target: None, speed: 1.0 }).unwrap();
    (world, labels.iter().map(|(_, entity)| entity).collect())
}

#[test]
fn what_is_written_has_no_empty_part_no_null_and_nothing_from_outside() {
    #[derive(Relation)]
    struct Unregistered;

    let mut world = World::new();
    let [outside, follows] = [(); 2].map(|()| world.spawn(()));
    let ship = world.spawn_child(outside, (Hero, Health(3))).unwrap();
    let turret = world.spawn_child(ship, ()).unwrap();
    world.relate(ship, Likes(1.0), outside).unwrap();
    world.relate(ship, Likes(0.5), turret).unwrap();
    world.relate(turret, Unregistered, outside).unwrap();
    world.add_id(turret, outside).unwrap();
    world.add_id(turret, Id::pair(follows, ship)).unwrap();

    let expected = json!({"version": 1, "entities": {
        "2v1": {"components": {"health": 3, "hero": {}}, "links": {"likes": {"3v1": 0.5}}},
        "3v1": {"links": {"transecs:child_of": ["2v1"]}},
    }});
    assert_eq!(serde_json::to_value(world.scene(&registry(), [ship])).unwrap(), expected);
}

#[test]
fn children_and_targets_keep_their_order_whatever_that_of_the_roots() {
    let mut world = World::new();
    let [c, b, a, parent] = [3, 2, 1, 0].map(|n| world.spawn(Health(n)));
    [a, b, c].into_iter().for_each(|child| world.relate(child, ChildOf, parent).unwrap());
    [b, c, a].into_iter().for_each(|target| world.relate(parent, Follows, target).unwrap());

    let text = serde_json::to_string(&world.scene(&registry(), [c, parent, b, parent])).unwrap();
    let (copy, labels) = spawned(&read(&text).unwrap());
    let (parent, health) = (labels.get(&parent.to_string()).unwrap(), |e| copy.get::<Health>(e).unwrap().0);
    assert!(copy.children(parent).map(health).eq([1, 2, 3]) && labels.len() == 4);
    assert!(copy.targets::<Follows>(parent).map(health).eq([2, 3, 1]));
}

#[test]
fn a_scene_survives_json_and_a_format_that_does_not_describe_itself() {
    let ((world, roots), registry) = (sample_world(), registry());
    let view = world.scene(&registry, roots.iter().copied());
    let from_json = read(&serde_json::to_string_pretty(&view).unwrap()).unwrap();
    let bytes = postcard::to_allocvec(&view).unwrap();
    let from_postcard = Scene::read(&registry, &mut postcard::Deserializer::from_bytes(&bytes)).unwrap();
    assert_eq!(meaning(&from_postcard), meaning(&from_json));

    let (copy, labels) = spawned(&from_json);
    let [knight, target] = [0, 1].map(|nth| labels.get(&roots[nth].to_string()).unwrap());
    assert_eq!((copy.len(), copy.stats().links()), (world.len(), world.stats().links()));
    assert_eq!(copy.get::<Homing>(knight).unwrap().target, Some(target));
    assert_eq!(copy.get_key(knight, copy.key::<i64>("mana").unwrap()).unwrap(), &40);
}

#[test]
fn a_dead_root_or_an_unregistered_type_is_named() {
    #[derive(Component)]
    struct Secret;

    let (mut world, registry) = (World::new(), registry());
    let [fine, dead, secretive] = [world.spawn(()), world.spawn(()), world.spawn(Secret)];
    let of_type = world.component::<Health>();
    world.despawn(dead).unwrap();
    world.scene(&registry, [fine]).check().unwrap();
    for (root, kind) in
        [(dead, ErrorKind::DeadEntity), (secretive, ErrorKind::Unregistered), (of_type, ErrorKind::InvalidId)]
    {
        let view = world.scene(&registry, [fine, root]);
        assert_eq!(view.check().unwrap_err().kind(), kind);
        assert_says(serde_json::to_string(&view).unwrap_err(), &[&root.to_string()]);
    }
}
