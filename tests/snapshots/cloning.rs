//! `clone_entity` and `clone_tree`.

use crate::*;
use std::sync::{Arc, Mutex};
use transecs::{ErrorKind, Id};

#[test]
fn a_copy_has_the_components_ids_and_links_out_of_its_original() {
    let mut world = World::new();
    let [tag, parent, child, friend] = empties(&mut world);
    let (key, original) = (world.define::<String>("key"), world.spawn((name("original"), Health(1), Stunned(2))));
    world.remove::<Stunned>(original).unwrap();
    world.set_key(original, key, "value".into()).unwrap();
    world.add_id(original, tag).unwrap();
    world.add_id(original, Id::pair(tag, friend)).unwrap();
    world.relate(original, ChildOf, parent).unwrap();
    world.relate(child, ChildOf, original).unwrap();
    [friend, original, child].into_iter().for_each(|e| world.relate(original, Likes(e.to_string()), e).unwrap());
    let mut added = Query::<Entity, Added<Health>>::new();
    assert!(added.iter(&world).eq([original]));

    let copy = world.clone_entity(original).unwrap();
    world.check().unwrap();
    assert_eq!(world.fetch::<(&Name, Has<Stunned>)>(copy).unwrap(), (&name("original"), false));
    assert_eq!(world.get_key(copy, key).unwrap(), "value");
    assert!(world.has_id(copy, tag) && world.has_id(copy, Id::pair(tag, friend)));
    assert!(world.children(parent).eq([original, copy]) && world.children(copy).len() == 0);
    assert!(world.targets::<Likes>(copy).eq([friend, original, child]));
    assert_eq!(world.link::<Likes>(copy, child).unwrap().0, child.to_string());
    assert!(added.iter(&world).eq([copy]));
}

#[test]
fn links_inside_a_tree_lead_to_the_copies_in_the_same_order() {
    let mut world = World::new();
    let [outside, root, a, b, leaf] = [0, 1, 2, 3, 4].map(|n| world.spawn(Position(n)));
    for (child, parent) in [(root, outside), (b, root), (a, root), (leaf, b)] {
        world.relate(child, ChildOf, parent).unwrap();
    }
    for (source, target) in [(a, root), (outside, root), (leaf, root), (root, root), (a, outside)] {
        world.relate(source, likes(""), target).unwrap();
    }
    let copy = world.clone_tree(root).unwrap();
    world.check().unwrap();

    let number = |e| world.get::<Position>(e).unwrap().0;
    let copies: Vec<_> = world.descendants(copy).collect();
    assert!(copies.iter().map(|&e| number(e)).eq([3, 4, 2]));
    assert!(world.children(outside).eq([root, copy]) && world.descendants(root).eq([b, leaf, a]));
    assert!(world.sources::<Likes>(copy).eq([copies[2], copies[1], copy]));
    assert!(world.targets::<Likes>(copies[2]).eq([copy, outside]));
    assert_eq!(world.len(), 9);
}

#[test]
fn hooks_run_in_registration_order_once_the_whole_tree_is_there() {
    let mut world = World::new();
    let [root, child] = [(); 2].map(|()| world.spawn((Position(0), name(""))));
    world.relate(child, ChildOf, root).unwrap();
    let log = Arc::new(Mutex::new(Vec::new()));
    let note = |what| {
        let log = log.clone();
        move |world: &mut World, e| log.lock().unwrap().push((what, e, world.stats().links()))
    };
    world.on_set::<Position>(note("set position"));
    world.on_add::<Name>(note("add name"));
    let linked = note("link");
    world.on_relate::<ChildOf>(move |world, source, _| linked(world, source));
    world.on_add::<Position>(note("add position"));
    world.on_replace::<Position>(note("replace"));

    let root = world.clone_tree(root).unwrap();
    let child = world.children(root).next().unwrap();
    let of_root = ["add name", "add position", "set position"].map(|what| (what, root, 2));
    let of_child = ["add name", "link", "add position", "set position"].map(|what| (what, child, 2));
    assert_eq!(*log.lock().unwrap(), [&of_root[..], &of_child].concat());
}

#[test]
fn a_hook_may_despawn_the_copies() {
    let mut world = World::new();
    let (root, child) = (world.spawn(Position(0)), world.spawn(name("")));
    world.relate(child, ChildOf, root).unwrap();
    world.on_add::<Position>(|world, e| world.despawn(e).unwrap());
    world.on_add::<Name>(|_, e| panic!("{e} has gone with its parent"));
    let copy = world.clone_tree(root).unwrap();
    assert_eq!((world.contains(copy), world.len()), (false, 2));
    world.check().unwrap();
}

#[test]
fn what_cannot_be_cloned_is_named_and_nothing_is_spawned() {
    let mut world = World::new();
    let [root, plugged, dead] = [(); 3].map(|()| world.spawn(name("")));
    let (child, of_type) = (world.spawn(Socket(1)), world.component::<Name>());
    world.relate(child, ChildOf, root).unwrap();
    world.relate(plugged, Plugged, root).unwrap();
    world.despawn(dead).unwrap();
    for (result, kind, words) in [
        (world.clone_tree(root), ErrorKind::NotClone, [&child.to_string(), "Socket"]),
        (world.clone_entity(plugged), ErrorKind::NotClone, [&plugged.to_string(), "Plugged"]),
        (world.clone_entity(dead), ErrorKind::DeadEntity, [&dead.to_string(), "not alive"]),
        (world.clone_tree(of_type), ErrorKind::InvalidId, [&of_type.to_string(), "Rust type"]),
    ] {
        let error = result.unwrap_err();
        assert!(error.kind() == kind && words.iter().all(|word| error.to_string().contains(word)), "{error}");
    }
    assert_eq!(world.len(), 3);
    // Links in are not copied, so their type does not matter.
    world.clone_entity(root).unwrap();
    world.check().unwrap();
}

#[test]
fn a_copy_cannot_link_to_an_entity_that_is_being_despawned() {
    let mut world = World::new();
    let (parent, child) = (world.spawn(()), world.spawn(Position(0)));
    world.relate(child, ChildOf, parent).unwrap();
    world.on_remove::<Position>(|world, e| {
        assert_eq!(world.clone_entity(e).unwrap_err().kind(), ErrorKind::InProgress);
        world.insert_resource(name("refused"));
    });
    world.despawn(parent).unwrap();
    assert!(world.is_empty() && world.has_resource::<Name>());
}

#[test]
fn a_deep_tree_does_not_overflow_the_stack() {
    let depth = if cfg!(miri) { 20 } else { 30_000 };
    let mut world = World::new();
    let chain: Vec<_> = world.spawn_batch((0..depth).map(Position)).collect();
    chain.windows(2).for_each(|pair| world.relate(pair[1], ChildOf, pair[0]).unwrap());
    let copy = world.clone_tree(chain[0]).unwrap();
    assert!(world.descendants(copy).map(|e| world.get::<Position>(e).unwrap().0).eq(1..depth));
    assert_eq!(world.len(), 2 * chain.len());
}
