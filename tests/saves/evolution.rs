//! A game that has changed since it wrote a save.

use crate::game::*;
use serde::{Deserialize, Serialize};
use transecs::{Id, Registry, prelude::*};

#[derive(Component, Serialize, Deserialize, Default, Debug, PartialEq)]
struct Mass(u8);

#[derive(Component, Serialize, Deserialize, Default, Debug, PartialEq)]
struct Drag(u8);

#[derive(Component, Default)]
struct Cache;

#[derive(Component, Serialize, Deserialize)]
#[component(requires(Mass))]
struct Body;

#[test]
fn a_maybe_component_can_become_ordinary_and_back() {
    #[derive(Component, Serialize, Deserialize)]
    #[component(tracked)]
    struct Name(String);

    let changed = Registry::new().component::<Name>("label").component::<Position>("position");
    let mut world = World::new();
    let entities = [0, 1, 2, 3].map(|x| world.spawn((Position(x, 0), Label(x.to_string()))));
    world.remove::<Label>(entities[0]).unwrap();
    world.remove::<Label>(entities[2]).unwrap();
    for format in FORMATS {
        let newer = format.carry(&world, &registry(), &changed);
        let names = entities.map(|entity| newer.get::<Name>(entity).ok().map(|name| &*name.0));
        assert_eq!(names, [None, Some("1"), None, Some("3")]);
        let back = format.carry(&newer, &changed, &registry());
        for entity in entities {
            type Row<'w> = (&'w Position, Option<&'w Label>);
            assert_eq!(back.fetch::<Row>(entity).unwrap(), world.fetch::<Row>(entity).unwrap());
        }
    }
}

#[test]
fn a_new_requirement_is_met_but_a_removed_one_stays_removed() {
    #[derive(Component, Serialize, Deserialize)]
    #[component(requires(Mass, Drag))]
    struct NewBody;

    let old = Registry::new().component::<Mass>("mass").component::<Drag>("drag");
    let (old, new) = (old.clone().component::<Body>("body"), old.component::<NewBody>("body"));
    let mut world = World::new();
    let [plain, light, slow] = [(); 3].map(|()| world.spawn((Body, Mass(4))));
    world.remove::<Mass>(light).unwrap();
    world.insert(slow, Drag(9)).unwrap();
    for format in FORMATS {
        let loaded = format.carry(&world, &old, &new);
        let rows = [plain, light, slow].map(|entity| loaded.fetch::<(Option<&Mass>, &Drag)>(entity).unwrap());
        assert_eq!(rows, [(Some(&Mass(4)), &Drag(0)), (None, &Drag(0)), (Some(&Mass(4)), &Drag(9))]);
    }
}

#[test]
fn a_required_type_that_is_skipped_comes_back_as_its_default() {
    #[derive(Component, Serialize, Deserialize)]
    #[component(requires(Cache))]
    struct Mesh;

    let registry = Registry::new().component::<Mesh>("mesh").skip::<Cache>();
    let mut world = World::new();
    let [mesh, other] = [world.spawn(Mesh), world.spawn(Cache)];
    for format in FORMATS {
        let loaded = format.carry(&world, &registry, &registry);
        assert!(loaded.has::<Cache>(mesh) && !loaded.has::<Cache>(other));
    }
}

#[test]
fn a_type_that_was_added_changes_neither_saving_nor_loading() {
    let mut world = World::new();
    world.spawn(Position(1, 2));
    let grown = registry().component::<Body>("body").component::<Mass>("mass").keyed::<u8>("luck");
    for format in FORMATS {
        assert_eq!(format.save(&format.carry(&world, &registry(), &grown), &grown), format.save(&world, &registry()));
    }
}

/// Uses `Label` and `Likes` in every way, and `Position` and `ChildOf` beside them.
fn old_world() -> (World, [Entity; 2]) {
    let mut world = World::new();
    let [parent, child] = [world.spawn(Position(0, 0)), world.spawn((Position(1, 1), Label("old".into())))];
    let (label, stray) = (world.component::<Label>(), world.spawn(()));
    world.insert_resource(Label("resource".into()));
    world.relate(child, Likes(3), parent).unwrap();
    world.relate(child, ChildOf, parent).unwrap();
    world.relate(label, ChildOf, parent).unwrap();
    world.relate(stray, ChildOf, label).unwrap();
    world.add_id(parent, Id::pair(label, child)).unwrap();
    (world, [parent, child])
}

fn assert_only_positions_and_a_child(world: &World, [parent, child]: [Entity; 2]) {
    assert_eq!(world.get::<Position>(child).unwrap(), &Position(1, 1));
    assert!(world.children(parent).eq([child]));
    assert_eq!(world.stats().links(), 1);
    assert!(!world.has::<Label>(child) && !world.has_resource::<Label>());
}

#[test]
fn json_passes_over_dropped_names() {
    let (mut world, entities) = old_world();
    let mana = world.define::<i64>("mana");
    world.set_key(entities[0], mana, 1).unwrap();
    let new = Registry::new().component::<Position>("position").dropped("label").dropped("likes").dropped("mana");
    let loaded = Format::Json.carry(&world, &registry(), &new);
    assert_only_positions_and_a_child(&loaded, entities);
    assert!(loaded.contains(mana.entity()) && loaded.key::<i64>("mana").is_err());

    let error = Format::Postcard.refuse(&new, &Format::Postcard.save(&world, &registry()));
    assert_says(error, &["dropped", "does not describe itself", "`skip`"]);
}

#[test]
fn any_format_passes_over_a_type_that_is_named_and_skipped() {
    let (world, entities) = old_world();
    let new = registry().skip::<Label>().skip::<Likes>();
    for format in FORMATS {
        assert_only_positions_and_a_child(&format.carry(&world, &registry(), &new), entities);
        assert_only_positions_and_a_child(&format.carry(&world, &new, &registry()), entities);
    }
}
