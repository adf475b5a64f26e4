//! `v1.json` and `v1.postcard` hold one world in version 1 of the format, and `v2.*` hold it in version 2, with an
//! unsaved key, a byte component, runs of reusable ids and a `fresh` generation added. They must load for ever: never
//! change those of a released version.

use crate::game::*;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::alloc::Layout;
use transecs::{Disabled, Id, KeyOptions, Registry, prelude::*};

pub const JSON: &str = include_str!("v1.json");
pub const JSON_2: &str = include_str!("v2.json");
pub const SAMPLES: [(Format, &[u8]); 4] = [
    (Format::Json, JSON.as_bytes()),
    (Format::Postcard, include_bytes!("v1.postcard")),
    (Format::Json, JSON_2.as_bytes()),
    (Format::Postcard, include_bytes!("v2.postcard")),
];

#[derive(Component, Serialize, Deserialize, Default)]
struct Armor(u8);

#[derive(Component, Serialize, Deserialize)]
#[component(requires(Armor))]
struct Knight;

pub fn sample_registry() -> Registry {
    registry().component::<Knight>("knight").component::<Armor>("armor")
}

fn loaded(format: Format, bytes: &[u8]) -> World {
    let mut world = World::new();
    format.load(&mut world, &sample_registry(), bytes).unwrap();
    world
}

fn assert_is_the_sample(mut world: World, version: usize) {
    let [hero, first, second, hidden, knight] = [id(0, 1), id(1, 1), id(2, 3), id(3, 1), id(4, u32::MAX)];
    let [team, guards, mana] = [id(5, 1), id(6, 1), id(7, 1)];
    let mut bare = vec![mana, team, guards];
    if version >= 2 {
        assert!(world.key::<u8>("scratch").is_err());
        assert_eq!(world.define::<u8>("scratch").entity(), id(11, 1));
        let tint = world.byte_key("tint").unwrap();
        assert_eq!(
            world.define_bytes_with("tint", Layout::new::<[u16; 2]>(), KeyOptions::new().maybe()).unwrap(),
            tint
        );
        assert!(world.each(tint).eq([second]));
        assert_eq!(world.get_bytes(second, tint).unwrap(), [255, 0, 7, 128]);
        bare.extend([id(11, 1), tint.entity()]);
    }
    assert_eq!(order(&world), [&bare[..], &[second, first, hero, knight]].concat());
    assert_eq!(world.len(), bare.len() + 5);

    assert!(world.iter::<&Position>().eq([&Position(3, -4), &Position(1, 2)]));
    assert!(world.iter::<(Entity, &Label)>().eq([(first, &Label("café".into()))]));
    assert_eq!(world.fetch::<(&Health, &Player)>(hero).unwrap(), (&Health(100), &Player));
    assert_eq!(world.get::<Hunts>(hero).unwrap().prey, id(8, 3));
    assert!(world.has::<Disabled>(hidden));
    assert!(world.has::<Knight>(knight) && !world.has::<Armor>(knight));
    assert!(world.each(team).eq([second, first]));
    let key = world.key::<i64>("mana").unwrap();
    assert_eq!(key.entity(), mana);
    assert!(world.iter_key(key).eq([(hero, &40)]));

    assert!(world.children(hero).eq([second, first]));
    assert!(world.targets::<Likes>(second).eq([hero, hidden]));
    assert!(world.sources::<Likes>(hero).eq([first, second]));
    assert_eq!(world.link::<Likes>(second, hidden).unwrap(), &Likes(-1));
    let score = world.component::<Score>();
    assert!(world.has_id(hero, Id::pair(guards, hidden)) && world.has_id(hero, Id::pair(guards, score)));
    assert_eq!(world.resource::<Score>().unwrap(), &Score(1200));
    assert_eq!(world.get::<Label>(score).unwrap().0, "points");

    // The knight's slot retires, the free ones come next, and the empty table has kept its place.
    world.despawn(knight).unwrap();
    let next = match version {
        1 => vec![id(9, 3), id(8, 5), id(11, 1)],
        _ => vec![id(9, 3), id(8, 5), id(12, 3), id(13, 3), id(14, 3), id(16, 3), id(15, 3), id(18, 7)],
    };
    assert_eq!(Vec::from_iter(next.iter().map(|_| world.spawn(Health(1)))), next);
    assert_eq!(order(&world)[bare.len()..][..next.len()], next);
}

#[test]
fn the_samples_of_every_version_load() {
    for ((format, bytes), version) in SAMPLES.into_iter().zip([1, 1, 2, 2]) {
        let world = loaded(format, bytes);
        assert_is_the_sample(loaded(format, &format.save(&world, &sample_registry())), version);
        assert_is_the_sample(world, version);
    }
}

#[test]
fn the_latest_samples_are_what_a_save_writes() {
    let world = loaded(Format::Json, JSON_2.as_bytes());
    let text = String::from_utf8(Format::Json.save(&world, &sample_registry())).unwrap();
    assert_eq!(text, JSON_2.split_whitespace().collect::<String>());
    assert_eq!(Format::Postcard.save(&world, &sample_registry()), SAMPLES[3].1);
}

/// Prints with the keys of every object in descending order, or in ascending, which puts the version last.
fn print(value: &Value, descending: bool) -> String {
    match value {
        Value::Object(entries) => {
            let mut entries: Vec<_> =
                entries.iter().map(|(key, value)| format!("{key:?} :\t{}", print(value, descending))).collect();
            entries.sort();
            if descending {
                entries.reverse();
            }
            format!("{{\r\n{}}}", entries.join(",\r\n"))
        }
        Value::Array(items) => {
            format!("[ {} ]", items.iter().map(|item| print(item, descending)).collect::<Vec<_>>().join(" , "))
        }
        other => other.to_string().replace('é', "\\u00e9").replace("0v1", "0\\u00761"),
    }
}

#[test]
fn json_that_was_reformatted_or_reordered_loads_the_same() {
    for (text, version) in [(JSON, 1), (JSON_2, 2)] {
        let value: Value = serde_json::from_str(text).unwrap();
        assert!(print(&value, false).ends_with(&format!("\"version\" :\t{version}}}")));
        for descending in [false, true] {
            assert_is_the_sample(loaded(Format::Json, print(&value, descending).as_bytes()), version);
        }
    }
}

#[test]
fn json_loads_from_a_reader_and_from_a_tree() {
    let mut world = World::new();
    world.load(&sample_registry(), &mut serde_json::Deserializer::from_reader(JSON.as_bytes())).unwrap();
    let tree = serde_json::to_value(world.save(&sample_registry())).unwrap();
    let mut copy = World::new();
    copy.load(&sample_registry(), tree).unwrap();
    [world, copy].into_iter().for_each(|world| assert_is_the_sample(world, 1));
}
