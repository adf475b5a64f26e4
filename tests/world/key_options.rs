//! Keys that are `maybe`: what their lack of tables changes.

use crate::support::*;
use std::sync::Arc;

const MAYBE: KeyOptions = KeyOptions::new().maybe();

#[test]
fn a_maybe_key_makes_no_table() {
    let mut world = World::new();
    let (key, e) = (world.define_with::<u32>("key", MAYBE).unwrap(), world.spawn(Plain(0)));
    let tables = world.stats().tables();
    world.set_key(e, key, 1).unwrap();
    assert_eq!((world.stats().tables(), world.get_key(e, key).unwrap()), (tables, &1));
    world.remove_id(e, key).unwrap();
    assert!(!world.has_id(e, key));
}

#[test]
fn define_finds_a_key_whatever_its_options_and_define_with_only_by_the_same() {
    let mut world = World::new();
    let key = world.define_with::<u32>("key", MAYBE).unwrap();
    assert_eq!([world.define("key"), world.define_with("key", MAYBE).unwrap()], [key; 2]);
    assert_fails(world.define_with::<u32>("key", MAYBE.tracked()), ErrorKind::InvalidId, &[&"key", &"tracked"]);
    assert_fails(world.define_with::<u8>("key", MAYBE), ErrorKind::InvalidId, &[&"key", &"u32", &"u8"]);
    assert_eq!(world.len(), 1);
}

#[test]
fn despawning_a_maybe_key_drops_each_value_once_even_after_a_panic() {
    fn check<const PADDING: usize>() {
        let (mut world, mut drops) = (World::new(), Drops::default());
        let key = world.define_with::<(Arc<Token>, [u8; PADDING])>("key", MAYBE).unwrap();
        let holders = [world.spawn(()), world.spawn(Plain(0)), world.spawn(Disabled), world.component::<Plain>()];
        for (nth, e) in holders.into_iter().chain([key.entity()]).enumerate() {
            world
                .set_key(e, key, (Arc::new(if nth == 1 { drops.bomb() } else { drops.token() }), [0; PADDING]))
                .unwrap();
        }
        assert!(!survives(|| world.despawn(key.entity()).unwrap()));
        world.check().unwrap();
        world.despawn(key.entity()).unwrap();
        drops.assert_each_once();
        world.check().unwrap();
        assert_eq!(world.ids(holders[0]).unwrap().len(), 0);
    }
    check::<0>();
    check::<100>();
}

#[test]
fn typed_queries_filter_by_a_maybe_key_that_is_defined_again() {
    let mut world = World::new();
    let (key, all @ [first, second]) =
        (world.define_with::<u8>("key", MAYBE).unwrap(), [0, 1].map(|n| world.spawn(Plain(n))));
    let (mut with, mut without) =
        (Query::<Entity>::new().with_id(key), Query::<Entity, With<Plain>>::new().without_id(key));
    world.set_key(first, key, 1).unwrap();
    let snapshot = world.snapshot().unwrap();
    for _ in 0..2 {
        assert_eq!([list(with.iter(&world)), list(without.iter(&world))], [[first], [second]]);
        assert_eq!(all.map(|e| with.view(&world).get(e).is_ok()), [true, false]);
        world.despawn(key.entity()).unwrap();
        assert_eq!((with.iter(&world).count(), list(without.iter(&world))), (0, all.into()));
        world.restore(&snapshot).unwrap();
    }
}

#[test]
fn a_restore_gives_a_key_the_options_that_it_had() {
    let mut world = World::new();
    let (e, empty) = (world.spawn(()), world.snapshot().unwrap());
    let states = [KeyOptions::new(), MAYBE, MAYBE.tracked()].map(|options| {
        world.restore(&empty).unwrap();
        let key = world.define_with::<[u64; 9]>("key", options).unwrap();
        world.set_key(e, key, [7; 9]).unwrap();
        (options, world.snapshot().unwrap())
    });
    for (options, snapshot) in &states {
        world.restore(snapshot).unwrap();
        let key = world.define_with::<[u64; 9]>("key", *options).unwrap();
        assert_eq!(world.get_key(e, key).unwrap(), &[7; 9]);
        world.check().unwrap();
    }
}

#[test]
fn keys_that_come_and_go_leave_no_memory_behind() {
    let mut world = World::new();
    let entities = list(world.spawn_batch((0..100).map(Plain)));
    let cycle = |world: &mut World, times: u32| {
        for n in 0..times {
            let key = world.define_with::<u64>(&format!("key {n}"), MAYBE.tracked()).unwrap();
            world.on_add_id(key, |_, _| ()).unwrap();
            entities.iter().for_each(|&e| world.set_key(e, key, 1).unwrap());
            world.despawn(key.entity()).unwrap();
        }
        world.stats().bytes()
    };
    let early = cycle(&mut world, scaled(300));
    assert!(cycle(&mut world, scaled(3000)) <= early + early / 4);
}
