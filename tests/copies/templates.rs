//! `instantiate`, at once and through commands.

use crate::common::{allocations, heap};
use crate::*;
use transecs::{Disabled, Id};

/// A disabled knight below a folder, with a horse as its child, and a bag with a sword that it carries and wields.
fn knight(world: &mut World) -> Entity {
    let folder = world.spawn(Disabled);
    let knight = world.spawn_child(folder, (Health(10), Disabled)).unwrap();
    let horse = world.spawn_child(knight, (name("horse"), Disabled)).unwrap();
    let bag = world.spawn_linked((name("bag"), Disabled), CarriedBy, knight).unwrap();
    let sword = world.spawn_child(bag, (name("sword"), Owner(knight), Disabled)).unwrap();
    world.insert(knight, Wields(sword)).unwrap();
    world.relate(horse, Guards(sword), knight).unwrap();
    knight
}

#[test]
fn a_copy_has_all_that_goes_with_the_template_and_nothing_is_disabled() {
    let mut world = World::new();
    let template = knight(&mut world);
    let copy = world.instantiate(template, ()).unwrap();
    world.check().unwrap();

    let (horse, bag) = (world.children(copy).next().unwrap(), world.sources::<CarriedBy>(copy).next().unwrap());
    let sword = world.children(bag).next().unwrap();
    assert_eq!((world.len(), world.iter::<Entity>().count(), world.parent(copy)), (9, 4, None));
    assert_eq!([horse, bag, sword].map(|e| &*world.get::<Name>(e).unwrap().0), ["horse", "bag", "sword"]);
    assert_eq!(world.get::<Wields>(copy).unwrap().0, sword);
    assert_eq!(world.link::<Guards>(horse, copy).unwrap().0, sword);
    assert!(world.find(&Owner(copy)).eq([sword]));

    world.despawn(copy).unwrap();
    assert_eq!(world.len(), 5);
}

#[test]
fn overrides_replace_the_roots_values_and_are_not_mapped() {
    let mut world = World::new();
    let template = knight(&mut world);
    world.insert(template, Socket(1)).unwrap();
    let copy = world.instantiate(template, (Socket(2), Wields(template), Alive, Disabled)).unwrap();
    let values = world.fetch::<(&Socket, &Wields, &Health, &Disabled)>(copy).unwrap();
    assert_eq!(values, (&Socket(2), &Wields(template), &Health(10), &Disabled));
    assert_eq!(world.iter::<Entity>().count(), 3);
}

#[test]
fn only_overrides_bring_the_defaults_that_they_require() {
    let mut world = World::new();
    let [plain, undead] = [world.spawn(()), world.spawn(Alive)];
    world.remove::<Health>(undead).unwrap();
    let copies = [world.instantiate(plain, Alive).unwrap(), world.instantiate(undead, ()).unwrap()];
    assert_eq!(copies.map(|copy| world.get::<Health>(copy).ok()), [Some(&Health(0)), None]);
}

#[test]
fn links_keep_their_order_and_those_that_lead_outside_their_targets() {
    let mut world = World::new();
    let [king, team, follows, root] = empties(&mut world);
    let [a, b, c] = ["a", "b", "c"].map(|text| world.spawn_child(root, name(text)).unwrap());
    for (source, target) in [(c, a), (b, king), (b, a), (b, root)] {
        world.relate(source, likes("x"), target).unwrap();
    }
    world.add_id(a, team).unwrap();
    world.add_id(a, Id::pair(follows, c)).unwrap();

    let copy = world.instantiate(root, ()).unwrap();
    let [a2, b2, c2] = Vec::from_iter(world.children(copy))[..] else { panic!("three children") };
    assert!(world.sources::<Likes>(a2).eq([c2, b2]));
    assert!(world.targets::<Likes>(b2).eq([king, a2, copy]));
    assert!(world.sources::<Likes>(king).eq([b, b2]));
    assert!(world.has_id(a2, team) && world.has_id(a2, Id::pair(follows, c2)));
}

#[test]
fn an_entity_that_is_reached_twice_or_in_a_loop_is_copied_once() {
    let mut world = World::new();
    let root = world.spawn(());
    let item = world.spawn_child(root, ()).unwrap();
    world.relate(item, CarriedBy, root).unwrap();
    world.relate(root, CarriedBy, item).unwrap();

    let copy = world.instantiate(root, ()).unwrap();
    assert_eq!((world.len(), world.targets::<CarriedBy>(copy).len()), (4, 0));
    assert!(world.sources::<CarriedBy>(copy).eq(world.children(copy)));
}

#[test]
fn hooks_find_the_whole_copy_and_run_from_the_root_down() {
    let (mut world, log) = (World::new(), Log::default());
    let template = knight(&mut world);
    world.on_set::<Health>(log.hook("set"));
    world.on_add::<Name>(log.hook("name"));
    world.on_replace::<Health>(log.hook("replace"));
    world.on_add::<Health>(|world, knight| {
        assert_eq!(world.get::<Health>(knight).unwrap().0, 25);
        assert_eq!(world.get::<Name>(world.get::<Wields>(knight).unwrap().0).unwrap().0, "sword");
    });
    world.instantiate(template, Health(25)).unwrap();
    assert_eq!(log.take(), [("set", id(5, 1)), ("name", id(6, 1)), ("name", id(7, 1)), ("name", id(8, 1))]);
}

#[test]
fn a_refused_template_uses_up_no_id() {
    let mut world = World::new();
    let (template, dead, of_type) = (knight(&mut world), id(90, 1), world.component::<Health>());
    let plugged = world.spawn_child(template, Socket(1)).unwrap();
    let before = world.stats().tables();
    assert_refused(world.instantiate(template, name("x")), ErrorKind::NotClone, &[&plugged.to_string(), "Socket"]);
    assert_refused(world.instantiate(dead, ()), ErrorKind::DeadEntity, &["90v1"]);
    assert_refused(world.instantiate(of_type, ()), ErrorKind::InvalidId, &["Health"]);
    assert_eq!((world.stats().tables(), world.spawn(())), (before, id(6, 1)));
}

#[test]
fn a_deep_template_takes_no_stack() {
    let mut world = World::new();
    let (root, depth) = (world.spawn(()), if cfg!(miri) { 50 } else { 50_000 });
    (0..depth).fold(root, |parent, _| world.spawn_child(parent, ()).unwrap());
    let copy = world.instantiate(root, ()).unwrap();
    assert_eq!(world.descendants(copy).count(), depth);
}

#[test]
fn a_warm_instantiate_allocates_nothing() {
    let mut world = World::new();
    let root = world.spawn(Health(1));
    let children = [(); 4].map(|()| world.spawn_child(root, Stunned(2)).unwrap());
    world.insert(root, Wields(children[2])).unwrap();
    let large = world.spawn(());
    (0..200).for_each(|_| _ = world.spawn_child(large, ()).unwrap());
    let cycle = |world: &mut World| {
        for template in [root, large] {
            let copy = world.instantiate(template, Health(2)).unwrap();
            world.despawn(copy).unwrap();
        }
    };
    (0..3).for_each(|_| cycle(&mut world));
    assert_eq!(allocations(|| cycle(&mut world)), 0);
}

#[test]
fn a_spawner_gives_the_entity_that_becomes_the_root() {
    let (mut world, mut commands) = (World::new(), Commands::new());
    let template = knight(&mut world);
    commands.instantiate(template, Health(1));
    let copy = world.split((&mut commands,)).unwrap().0.instantiate(template, Health(2));
    assert_eq!(commands.apply(&mut world).unwrap().skipped(), 0);
    world.check().unwrap();

    assert_eq!((world.len(), world.get::<Health>(copy).unwrap().0), (13, 2));
    assert!(world.find(&Owner(copy)).eq([world.get::<Wields>(copy).unwrap().0]));
}

#[test]
fn a_command_whose_template_is_dead_or_refused_leaves_no_entity() {
    let (mut world, mut commands) = (World::new(), Commands::new());
    let (dead, plugged) = (world.spawn(()), world.spawn(Socket(1)));
    world.despawn(dead).unwrap();
    commands.instantiate(dead, ());
    world.split((&mut commands,)).unwrap().0.instantiate(dead, ());
    assert_eq!((commands.apply(&mut world).unwrap().skipped(), world.len()), (2, 1));

    world.split((&mut commands,)).unwrap().0.instantiate(plugged, ());
    assert_refused(commands.apply(&mut world), ErrorKind::NotClone, &["Socket"]);
    assert_eq!(world.len(), 1);
}

#[test]
fn a_reserved_root_keeps_what_it_was_given_unless_that_is_overridden() {
    let (mut world, mut commands, log) = (World::new(), Commands::new(), Log::default());
    let template = world.spawn((Health(1), name("template"), Stunned(1), Socket(1)));
    let copy = world.split((&mut commands,)).unwrap().0.instantiate(template, (Health(3), Socket(2)));
    world.insert(copy, (Health(2), name("own"))).unwrap();
    world.on_add::<Name>(log.hook("name"));
    world.on_add::<Stunned>(log.hook("stunned"));
    world.on_replace::<Health>(log.hook("replace"));
    world.on_set::<Health>(log.hook("set"));
    world.on_set::<Name>(log.hook("set name"));
    world.on_add::<Stunned>(|world, copy| assert_eq!(world.get::<Health>(copy).unwrap().0, 3));

    commands.apply(&mut world).unwrap();
    assert_eq!(world.fetch::<(&Health, &Name, &Stunned)>(copy).unwrap(), (&Health(3), &name("own"), &Stunned(1)));
    assert_eq!(log.take(), [("replace", copy), ("stunned", copy), ("set", copy)]);
}

#[test]
fn a_reserved_root_cannot_close_a_loop() {
    #[derive(Relation, Clone)]
    #[relation(acyclic)]
    struct Obeys;

    let (mut world, mut commands) = (World::new(), Commands::new());
    let king = world.spawn(());
    let template = world.spawn_linked((), Obeys, king).unwrap();
    let copy = world.split((&mut commands,)).unwrap().0.instantiate(template, ());
    world.relate(king, Obeys, copy).unwrap();
    assert_refused(commands.apply(&mut world), ErrorKind::Cycle, &["Obeys"]);
    assert!(!world.contains(copy));
    world.check().unwrap();
}

#[test]
fn sources_keep_their_order_where_the_root_was_one_of_them() {
    let mut world = World::new();
    let template = world.spawn(());
    let bag = world.spawn_child(template, ()).unwrap();
    world.spawn_linked(Health(1), CarriedBy, bag).unwrap();
    world.relate(template, CarriedBy, bag).unwrap();
    world.spawn_linked(Health(2), CarriedBy, bag).unwrap();

    let copy = world.instantiate(template, ()).unwrap();
    let carried = world.sources::<CarriedBy>(world.children(copy).next().unwrap());
    assert!(carried.map(|item| world.get::<Health>(item).unwrap().0).eq([1, 2]));
}

#[test]
#[cfg_attr(miri, ignore)]
fn stats_count_what_a_large_copy_keeps_for_the_next() {
    let mut world = World::new();
    let template = world.spawn(Health(0));
    (0..2000).for_each(|n| _ = world.spawn_child(template, Health(n)).unwrap());
    let before = world.stats().bytes();
    let (_, grown) = heap(|| world.instantiate(template, ()).unwrap());
    let (told, real) = (world.stats().bytes() - before, grown.bytes as usize);
    assert!(told.abs_diff(real) < 1000, "stats say {told} bytes, the allocator {real}");
}
