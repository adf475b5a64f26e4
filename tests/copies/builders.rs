//! `EntityBuilder`, and `take_entity`.

use crate::common::{Drops, Token, allocations};
use crate::*;
use transecs::EntityBuilder;

#[derive(Component)]
struct Counted(#[allow(dead_code)] Token);

#[test]
fn a_later_value_replaces_an_earlier_one_and_each_is_dropped_once() {
    let (mut builder, mut drops) = (EntityBuilder::new(), Drops::default());
    builder.add((Counted(drops.token()), Health(1))).add((Health(2), Counted(drops.token()), Health(3)));
    builder.get_mut::<Health>().unwrap().0 += 1;
    assert_eq!((builder.get(), builder.len(), builder.has::<Name>()), (Some(&Health(4)), 2, false));
    assert_eq!(drops.counts(), [1, 0]);
    builder.clear();
    assert!(builder.is_empty() && builder.get::<Health>().is_none());
    builder.add(Counted(drops.token()));
    std::thread::scope(|scope| drop(scope.spawn(|| assert!(builder.has::<Counted>()))));
    drop(builder);
    drops.assert_each_once();
}

#[test]
fn a_built_entity_is_the_same_as_a_spawned_one() {
    #[derive(Component)]
    #[repr(align(256))]
    struct Aligned(u8);

    let (mut world, mut builder, log) = (World::new(), EntityBuilder::new(), Log::default());
    world.on_set::<Name>(log.hook("set"));
    world.on_add::<Health>(log.hook("add"));
    let typed = world.spawn((Alive, name("a"), Plan([1; 32]), Aligned(1), Owner(id(9, 1))));
    let tables = world.stats().tables();
    builder.add((name("b"), Plan([2; 32]))).add((Aligned(2), Alive, Owner(id(9, 1))));
    assert!(std::ptr::from_ref(builder.get::<Aligned>().unwrap()).is_aligned());

    let built = world.spawn_built(&mut builder);
    world.check().unwrap();
    assert!(builder.is_empty() && world.stats().tables() == tables && world.get::<Aligned>(built).unwrap().0 == 2);
    assert_eq!(world.fetch::<(&Health, &Plan)>(built).unwrap(), (&Health(0), &Plan([2; 32])));
    assert_eq!(log.take(), [("add", typed), ("set", typed), ("add", built), ("set", built)]);
    assert!(world.find(&Owner(id(9, 1))).eq([typed, built]));
}

#[test]
fn inserting_overwrites_with_hooks_and_keeps_what_is_required() {
    let (mut world, log) = (World::new(), Log::default());
    let e = world.spawn((name("old"), Health(7)));
    world.on_replace::<Name>(|world, e| assert_eq!(world.get::<Name>(e).unwrap().0, "old"));
    world.on_replace::<Name>(log.hook("replace"));
    world.on_add::<Name>(log.hook("add name"));
    world.on_add::<Alive>(log.hook("add"));
    world.insert_built(e, EntityBuilder::new().add((name("new"), Alive))).unwrap();
    assert_eq!(world.fetch::<(&Name, &Health)>(e).unwrap(), (&name("new"), &Health(7)));
    assert_eq!(log.take(), [("replace", e), ("add", e)]);
}

#[test]
fn a_builder_that_is_refused_keeps_its_components() {
    let (mut world, mut builder) = (World::new(), EntityBuilder::new());
    assert_refused(world.insert_built(id(3, 1), builder.add(Health(1))), ErrorKind::DeadEntity, &["3v1"]);
    assert_eq!(builder.get(), Some(&Health(1)));
}

#[test]
fn a_value_that_a_remove_hook_has_heard_of_is_not_overwritten() {
    let mut world = World::new();
    world.on_remove::<Name>(|world, e| {
        world.insert_built(e, EntityBuilder::new().add((name("new"), Health(1)))).unwrap();
        assert_eq!(world.get::<Name>(e).unwrap().0, "old");
    });
    let e = world.spawn(name("old"));
    world.remove::<Name>(e).unwrap();
    assert!(world.has::<Health>(e) && !world.has::<Name>(e));
}

#[test]
fn a_warm_builder_allocates_nothing() {
    let (mut world, mut builder) = (World::new(), EntityBuilder::new());
    let mut cycle = || {
        let e = world.spawn_built(builder.add(Alive).add(Stunned(1)));
        world.despawn(e).unwrap();
    };
    cycle();
    assert_eq!(allocations(|| (0..100).for_each(|_| cycle())), 0);
}

#[test]
fn taking_an_entity_despawns_it_and_yields_its_rust_components() {
    let (mut world, mut drops, log) = (World::new(), Drops::default(), Log::default());
    let (mana, team) = (world.define::<u32>("mana"), world.spawn(()));
    let hero = world.spawn_child(team, (Health(3), Plan([4; 32]), Counted(drops.token()))).unwrap();
    let squire = world.spawn_child(hero, Health(1)).unwrap();
    world.set_key(hero, mana, 9).unwrap();
    world.add_id(hero, team).unwrap();
    world.on_remove::<Health>(log.hook("remove"));

    let mut builder = world.take_entity(hero).unwrap();
    world.check().unwrap();
    assert_eq!((log.take(), world.len()), (vec![("remove", squire), ("remove", hero)], 2));
    assert_eq!((builder.len(), builder.get(), drops.counts()), (3, Some(&Plan([4; 32])), vec![0]));

    let mut added = Query::<&Health, Added<Health>>::new();
    assert_eq!(added.iter(&world).count(), 0);
    world.spawn_built(&mut builder);
    assert!(added.iter(&world).eq([&Health(3)]));
    drop(world);
    drops.assert_each_once();
}

#[test]
fn what_is_dead_a_type_or_on_its_way_out_cannot_be_taken() {
    let (mut world, log) = (World::new(), Log::default());
    let of_type = world.component::<Name>();
    assert_refused(world.take_entity(id(1, 1)), ErrorKind::DeadEntity, &["1v1"]);
    assert_refused(world.take_entity(of_type), ErrorKind::InvalidId, &["Name"]);
    world
        .on_remove::<Health>(|world, e| assert_refused(world.take_entity(e), ErrorKind::InProgress, &[&e.to_string()]));
    world.on_remove::<Health>(log.hook("asked"));
    let [a, b] = [1, 2].map(|n| world.spawn(Health(n)));
    world.despawn(a).unwrap();
    world.remove::<Health>(b).unwrap();
    assert_eq!(log.take(), [("asked", a), ("asked", b)]);
}

#[test]
fn a_value_that_is_not_overwritten_still_brings_what_it_requires() {
    let mut world = World::new();
    world.on_remove::<Alive>(|world, e| world.insert_built(e, EntityBuilder::new().add(Alive)).unwrap());
    let e = world.spawn(Alive);
    world.remove::<Health>(e).unwrap();
    world.remove::<Alive>(e).unwrap();
    assert!(world.has::<Health>(e) && !world.has::<Alive>(e));
}
