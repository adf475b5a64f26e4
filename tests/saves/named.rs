//! Values by their registered names.

use crate::game::*;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::sync::{Arc, Mutex};
use transecs::{Disabled, ErrorKind, Id, KeyOptions, Registry, Result, prelude::*};

fn get(registry: &Registry, world: &World, e: Entity, name: &str) -> Result<Value> {
    registry.get(world, e, name).map(|value| serde_json::to_value(value).unwrap())
}

#[test]
fn every_listed_name_can_be_read_written_and_removed() {
    let (mut world, registry) = (World::new(), registry());
    let (mana, unnamed) = (world.define::<i64>("mana"), world.define::<u8>("mana"));
    let e = world.spawn((Position(1, 2), Label("x".into()), Player, Sprite(0), Disabled));
    let other = world.spawn(());
    world.set_key(e, mana, 4).unwrap();
    world.set_key(other, unnamed, 4).unwrap();
    world.relate(e, Likes(1), other).unwrap();
    assert_eq!(registry.names_of(&world, e).unwrap(), ["label", "mana", "player", "position", "transecs:disabled"]);
    assert!(registry.names_of(&world, other).unwrap().is_empty());

    for name in registry.names_of(&world, e).unwrap() {
        let value = get(&registry, &world, e, name).unwrap();
        registry.set(&mut world, other, name, value).unwrap();
        registry.remove(&mut world, e, name).and_then(|()| registry.remove(&mut world, e, name)).unwrap();
    }
    assert_eq!(
        world.fetch::<(&Position, &Label, &Disabled)>(other).unwrap(),
        (&Position(1, 2), &Label("x".into()), &Disabled)
    );
    assert_eq!((world.get_key(other, mana).unwrap(), world.ids(e).unwrap().len()), (&4, 2));
    world.check().unwrap();
}

#[test]
fn set_is_an_insert() {
    #[derive(Component, Clone, Serialize, Deserialize, PartialEq, Eq, Hash)]
    #[component(indexed, tracked, requires(Fuel))]
    struct Team(u8);
    #[derive(Component, Default)]
    struct Fuel(u8);

    let (mut world, registry) = (World::new(), Registry::new().component::<Team>("team"));
    let (e, log) = (world.spawn(()), Arc::new(Mutex::new(Vec::new())));
    let hook = |moment| {
        let log = log.clone();
        move |world: &mut World, e| log.lock().unwrap().push((moment, world.get::<Team>(e).unwrap().0))
    };
    world.on_add::<Team>(hook("add"));
    world.on_replace::<Team>(hook("replace"));
    world.on_set::<Team>(hook("set"));
    world.on_remove::<Team>(hook("remove"));
    let mut changed = Query::<Entity, Changed<Team>>::new();
    for team in [1, 2] {
        registry.set(&mut world, e, "team", json!(team)).unwrap();
        assert!(world.find(&Team(team)).eq([e]) && changed.iter(&world).eq([e]));
    }
    assert_eq!((world.get::<Fuel>(e).unwrap().0, world.find(&Team(1)).count()), (0, 0));
    registry.remove(&mut world, e, "team").unwrap();
    assert_eq!(*log.lock().unwrap(), [("add", 1), ("set", 1), ("replace", 1), ("set", 2), ("remove", 2)]);
}

#[test]
fn set_brings_the_requirements_of_a_value_that_is_being_removed_as_insert_does() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[component(requires(Fuel))]
    struct Engine(u8);
    #[derive(Component, Default)]
    struct Fuel;

    for by_name in [false, true] {
        let (mut world, registry) = (World::new(), Registry::new().component::<Engine>("engine"));
        let e = world.spawn(Engine(1));
        world.remove::<Fuel>(e).unwrap();
        world.on_remove::<Engine>(move |world, e| {
            if by_name { registry.set(world, e, "engine", json!(2)) } else { world.insert(e, Engine(2)) }.unwrap();
        });
        world.remove::<Engine>(e).unwrap();
        assert_eq!((world.has::<Engine>(e), world.has::<Fuel>(e)), (false, true), "by name: {by_name}");
    }
}

#[test]
fn set_defines_a_key_with_its_options_and_reads_binary_formats() {
    let options = KeyOptions::new().maybe();
    let (mut world, registry) = (World::new(), Registry::new().keyed_with::<Entity>("owner", options));
    let e = world.spawn(());
    let bytes = postcard::to_allocvec(&e).unwrap();
    registry.set(&mut world, e, "owner", &mut postcard::Deserializer::from_bytes(&bytes)).unwrap();
    let owner = world.define_with::<Entity>("owner", options).unwrap();
    assert_eq!(world.get_key(e, owner).unwrap(), &e);
    assert_eq!(postcard::to_allocvec(&registry.get(&world, e, "owner").unwrap()).unwrap(), bytes);
}

#[test]
fn a_component_wins_a_name_that_it_shares_with_a_key_and_a_relation_does_not() {
    let (mut world, registry) = (World::new(), registry().keyed::<u8>("health").keyed::<u8>("likes"));
    let e = world.spawn(());
    for name in ["health", "likes"] {
        let key = world.define::<u8>(name);
        world.set_key(e, key, 1).unwrap();
    }
    assert_eq!(registry.names_of(&world, e).unwrap(), ["likes"]);
    assert_eq!(get(&registry, &world, e, "health").unwrap_err().kind(), ErrorKind::MissingComponent);
    registry.set(&mut world, e, "health", json!(7)).unwrap();
    assert_eq!(registry.names_of(&world, e).unwrap(), ["health", "likes"]);
    assert_eq!(["health", "likes"].map(|name| get(&registry, &world, e, name).unwrap()), [7, 1]);
    assert_eq!(world.get::<Health>(e).unwrap(), &Health(7));
}

#[test]
fn bad_input_is_named_and_changes_nothing() {
    use ErrorKind::*;
    let (mut world, registry) = (World::new(), registry());
    let (e, gone) = (world.spawn(Health(3)), world.spawn(()));
    world.despawn(gone).unwrap();
    let before = json(&world);
    let expect = |outcome: Result<()>, kind, parts: &[&str]| {
        let error = outcome.unwrap_err();
        assert_eq!(error.kind(), kind, "{error}");
        assert_says(error, parts);
    };
    for (who, name, kind, says) in [
        (e, "helth", Unregistered, "did you mean `health`"),
        (e, "likes", InvalidId, "relation"),
        (gone, "health", DeadEntity, "1v1"),
        (gone, "mana", DeadEntity, "1v1"),
    ] {
        expect(get(&registry, &world, who, name).map(drop), kind, &[name, says]);
        expect(registry.set(&mut world, who, name, json!(1)), kind, &[name, says]);
        expect(registry.remove(&mut world, who, name), kind, &[name, says]);
    }
    for name in ["position", "mana"] {
        expect(get(&registry, &world, e, name).map(drop), MissingComponent, &[name, "0v1"]);
        registry.remove(&mut world, e, name).unwrap();
    }
    expect(registry.set(&mut world, e, "health", json!(-1)), InvalidValue, &["`health`", "0v1", "-1", "u32"]);
    expect(registry.set(&mut world, e, "mana", json!("lots")), InvalidValue, &["`mana`", "lots"]);
    expect(registry.names_of(&world, gone).map(drop), DeadEntity, &["1v1"]);
    assert_eq!(json(&world), before);
}

#[test]
fn a_name_gives_the_id_of_a_component_a_key_or_a_relation() {
    let (mut world, registry) = (World::new(), registry());
    let found = ["health", "mana", "likes"].map(|name| registry.id(&mut world, name).unwrap());
    let mana = world.key::<i64>("mana").unwrap();
    assert_eq!(found, [world.component::<Health>().into(), mana.into(), world.relation::<Likes>().into()]);
    assert_eq!(found.map(|id| registry.name_of(&world, id)), ["health", "mana", "likes"].map(Some));
    let unnamed = [world.component::<Sprite>(), world.spawn(()), world.define::<u8>("mana").entity()];
    assert_eq!(unnamed.map(|id| registry.name_of(&world, id)), [None; 3]);
    assert_eq!(registry.name_of(&world, Id::any_target(found[2].entity().unwrap())), None);
    assert_says(registry.id(&mut world, "manna").unwrap_err(), &["`manna`", "`mana`"]);
    world.define_bytes("blob", std::alloc::Layout::new::<u8>()).unwrap();
    assert_says(registry.id(&mut world, "blob").unwrap_err(), &["`blob`", "byte_key"]);
}

#[test]
fn resources_are_reached_through_the_entities_of_their_names() {
    let (mut world, registry) =
        (World::new(), Registry::new().component::<Score>("score").keyed::<u8>("score").keyed::<u8>("a"));
    assert_eq!(registry.names(), ["a", "score", "transecs:disabled"]);
    world.insert_resource(Score(1));
    let holder = registry.id(&mut world, "score").unwrap().entity().unwrap();
    assert_eq!(get(&registry, &world, holder, "score").unwrap(), 1);
    let value = registry.read("score", json!(2)).unwrap();
    assert_eq!(world.resource::<Score>().unwrap(), &Score(1));
    value.insert(&mut world, holder).unwrap();
    assert_eq!(world.resource::<Score>().unwrap(), &Score(2));
}
