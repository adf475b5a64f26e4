//! What a save holds, and what it refuses to.

use crate::common::panic_message;
use crate::game::*;
use std::collections::BTreeMap;
use transecs::{ErrorKind, Id, Registry, prelude::*};

#[derive(Relation)]
struct Draws;

#[test]
fn an_entity_is_text_in_json_and_a_pair_in_postcard() {
    let last = id(u32::MAX, u32::MAX);
    assert_eq!(serde_json::to_string(&[id(12, 3), last]).unwrap(), r#"["12v3","4294967295v4294967295"]"#);
    assert_eq!(postcard::to_allocvec(&id(12, 3)).unwrap(), [3, 12]);
    let map = BTreeMap::from([(id(0, 1), Some(last)), (last, None)]);
    assert_eq!(serde_json::from_str::<BTreeMap<_, _>>(&serde_json::to_string(&map).unwrap()).unwrap(), map);
    assert_eq!(postcard::from_bytes::<BTreeMap<_, _>>(&postcard::to_allocvec(&map).unwrap()).unwrap(), map);
    for bad in ["\"1v2\"", "\"1v0\"", "\"v1\"", "\"+1v1\"", "\"4294967296v1\"", "\"hero\"", "4294967297"] {
        assert_says(serde_json::from_str::<Entity>(bad).unwrap_err(), &["12v3"]);
    }
    assert!(postcard::from_bytes::<Entity>(&[2, 1]).is_err() && postcard::from_bytes::<Entity>(&[0, 0]).is_err());
}

#[test]
fn stored_handles_stay_alive_or_dead() {
    let mut world = World::new();
    let [replaced, dead] = [1, 2].map(|health| world.spawn(Health(health)));
    world.despawn(replaced).unwrap();
    let recycled = world.spawn(Health(3));
    assert_eq!(recycled.index(), replaced.index());
    let hunters = [replaced, dead, recycled].map(|prey| world.spawn(Hunts { prey }));
    world.despawn(dead).unwrap();
    for format in FORMATS {
        let mut world = format.reload(&world);
        (0..4).for_each(|_| _ = world.spawn(Health(0)));
        let found = hunters.map(|hunter| world.get::<Health>(world.get::<Hunts>(hunter).unwrap().prey).ok());
        assert_eq!(found, [None, None, Some(&Health(3))]);
    }
}

#[test]
fn reserved_ids_are_saved_as_empty_entities() {
    let mut world = World::new();
    let [_, gone] = [(); 2].map(|()| world.spawn(()));
    world.despawn(gone).unwrap();
    let reserved = [world.reserve(), world.reserve()];
    let loaded = FORMATS.map(|format| format.reload(&world));
    let next = world.spawn(());
    for mut loaded in loaded {
        assert!(reserved.iter().all(|&entity| loaded.contains(entity)));
        assert_eq!(loaded.spawn(()), next);
        assert_eq!(order(&loaded), order(&world));
    }
}

#[test]
fn a_key_from_before_the_save_works_in_any_world_that_loads_it() {
    let mut world = World::new();
    let (mana, wizard) = (world.define::<i64>("mana"), world.spawn(()));
    assert_eq!(Format::Json.reload(&world).key::<i64>("mana").unwrap(), mana);
    world.set_key(wizard, mana, 5).unwrap();
    for format in FORMATS {
        let mut loaded = format.reload(&world);
        assert_eq!(loaded.get_key(wizard, mana).unwrap(), &5);
        assert_eq!(loaded.define::<i64>("mana"), mana);
        loaded.despawn(mana.entity()).unwrap();
        assert!(!loaded.has_id(wizard, mana) && loaded.key::<i64>("mana").is_err());
    }
}

#[test]
fn a_key_can_have_any_name() {
    let registry = registry().keyed::<u8>("position").keyed::<u8>("1v2").keyed::<u8>("");
    let mut world = World::new();
    let entity = world.spawn(Position(0, 0));
    let keys = ["position", "1v2", ""].map(|name| world.define::<u8>(name));
    (0..).zip(keys).for_each(|(value, key)| world.set_key(entity, key, value).unwrap());
    for format in FORMATS {
        let loaded = format.carry(&world, &registry, &registry);
        assert_eq!(keys.map(|key| *loaded.get_key(entity, key).unwrap()), [0, 1, 2]);
    }
}

#[test]
fn the_entities_of_types_are_found_again_by_name() {
    let mut world = World::new();
    let (position, likes, entity) = (world.component::<Position>(), world.relation::<Likes>(), world.spawn(()));
    world.insert(likes, Label("a relation".into())).unwrap();
    world.relate(position, Likes(1), likes).unwrap();
    world.relate(entity, ChildOf, position).unwrap();
    world.add_id(entity, Id::pair(position, likes)).unwrap();
    world.add_id(position, entity).unwrap();
    for format in FORMATS {
        let mut loaded = format.reload(&world);
        assert_ne!(loaded.component::<Position>(), position);
        let (position, likes) = (loaded.component::<Position>(), loaded.relation::<Likes>());
        assert_eq!(loaded.get::<Label>(likes).unwrap().0, "a relation");
        assert_eq!(loaded.link::<Likes>(position, likes).unwrap(), &Likes(1));
        assert_eq!(loaded.parent(entity), Some(position));
        assert!(loaded.has_id(entity, Id::pair(position, likes)) && loaded.has_id(position, entity));
    }
}

#[test]
fn a_stored_type_that_is_not_registered_is_named() {
    let cases: [(&str, fn(&mut World, Entity)); 7] = [
        ("Sprite", |world, entity| world.insert(entity, Sprite(0)).unwrap()),
        ("Sprite", |world, _| world.insert_resource(Sprite(0))),
        ("Draws", |world, entity| world.relate(entity, Draws, entity).unwrap()),
        ("luck", |world, _| _ = world.define::<i64>("luck")),
        ("keyed::<u8>", |world, _| _ = world.define::<u8>("mana")),
        ("Sprite", |world, entity| {
            let sprite = world.component::<Sprite>();
            world.relate(entity, Likes(0), sprite).unwrap();
        }),
        ("Sprite", |world, entity| {
            let sprite = world.component::<Sprite>();
            world.add_id(entity, Id::pair(sprite, entity)).unwrap();
        }),
    ];
    let skipping = registry().skip::<Sprite>().skip::<Draws>().skip::<i64>().skip::<u8>();
    for (name, store) in cases {
        let mut world = World::new();
        let entity = world.spawn(Position(1, 1));
        store(&mut world, entity);
        let error = world.save(&registry()).check().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unregistered);
        assert_says(error, &[name, "skip"]);
        assert_says(serde_json::to_string(&world.save(&registry())).unwrap_err(), &[name]);
        for format in FORMATS {
            let loaded = format.carry(&world, &skipping, &registry());
            assert!(loaded.iter::<(Entity, &Position)>().eq([(entity, &Position(1, 1))]));
            assert_eq!((loaded.len(), loaded.stats().links()), (world.len(), 0));
            assert!(!loaded.has::<Sprite>(entity) && !loaded.has_resource::<Sprite>());
        }
    }
}

#[test]
fn empty_tables_and_vacant_columns_of_unregistered_types_are_no_error() {
    #[derive(Component)]
    #[component(maybe)]
    struct Flash;

    let mut world = World::new();
    let entities = [0, 1, 2].map(|x| world.spawn(Position(x, 0)));
    world.insert(entities[0], Sprite(0)).unwrap();
    world.remove::<Sprite>(entities[0]).unwrap();
    world.insert(entities[1], Flash).unwrap();
    world.remove::<Flash>(entities[1]).unwrap();
    world.relate(entities[1], Draws, entities[1]).unwrap();
    world.unrelate::<Draws>(entities[1], entities[1]).unwrap();
    world.insert_resource(Flash);
    world.take_resource::<Flash>().unwrap();
    FORMATS.into_iter().for_each(|format| assert_eq!(order(&format.reload(&world)), order(&world)));
}

#[test]
fn a_registry_refuses_names_that_would_be_ambiguous() {
    assert_says(panic_message(|| registry().component::<Health>("hp")), &["Health", "`health`", "`hp`"]);
    assert_says(panic_message(|| registry().keyed::<u8>("mana")), &["`mana`", "i64", "u8"]);
    let taken = || Registry::new().component::<Health>("x").relation::<Likes>("x");
    assert_says(panic_message(taken), &["`x`", "Health", "Likes"]);
    assert_says(panic_message(|| Registry::new().component::<Health>("1v1")), &["`1v1`", "entity"]);
    assert_says(panic_message(|| Registry::new().component::<Health>("transecs:hp")), &["built-in"]);
    assert_eq!(format!("{:?}", registry().component::<Health>("health")), format!("{:?}", registry()));
}

#[test]
fn large_tables_deep_trees_and_many_links_come_back() {
    let mut world = World::new();
    let count = if cfg!(miri) { 140 } else { 4_000 };
    let entities: Vec<_> = world.spawn_batch((0..count).map(|x| (Position(x, 0), Health(1)))).collect();
    for (nth, pair) in entities.windows(2).enumerate() {
        world.relate(pair[1], ChildOf, pair[0]).unwrap();
        world.relate(entities[0], Likes(1), pair[1]).unwrap();
        world.relate(pair[1], Likes(2), entities[0]).unwrap();
        if nth % 3 == 0 {
            world.insert(pair[1], Label(nth.to_string())).unwrap();
        }
    }
    for format in FORMATS {
        let loaded = format.reload(&world);
        assert!(loaded.descendants(entities[0]).eq(entities[1..].iter().copied()));
        assert!(loaded.targets::<Likes>(entities[0]).eq(entities[1..].iter().copied()));
        assert!(loaded.iter::<(&Position, Option<&Label>)>().eq(world.iter::<(&Position, Option<&Label>)>()));
    }
}
