//! `v1.json`, `v1.ron` and `v1.toml` hold one scene in version 1 of the format. They must be read for ever: never
//! change them.

use crate::*;
use transecs::Disabled;

pub const JSON: &str = include_str!("v1.json");
const LABELS: [&str; 5] = ["knight", "7v1", "剣", "épée de secours", "camp"];

/// Whatever the order of the file.
#[track_caller]
fn assert_has_the_samples_contents(world: &World, labels: &Labels) -> [Entity; 5] {
    let all @ [knight, target, sword, spare, camp] = LABELS.map(|label| labels.get(label).unwrap());
    assert_eq!((labels.len(), world.len(), world.stats().links()), (5, 12 + 5 + 2, 6));
    let homing = Homing { target: Some(target), speed: 2.0 };
    assert_eq!(
        world.fetch::<(&Health, &Position, &Hero, &Sprite, &Homing)>(knight).unwrap(),
        (&Health(10), &Position(0.0, 4.5), &Hero, &Sprite(0), &homing)
    );
    assert!(world.iter_key(world.key::<i64>("mana").unwrap()).eq([(knight, &40)]));
    assert_eq!(world.get_bytes(knight, world.byte_key("tint").unwrap()).unwrap(), [255, 7]);
    assert_eq!([sword, target].map(|end| world.link::<Likes>(knight, end).unwrap().0), [0.5, -1.0]);
    assert!(world.has::<Disabled>(target) && !world.contains(world.get::<Homing>(target).unwrap().target.unwrap()));
    assert_eq!(
        [target, sword].map(|e| world.get::<Mood>(e).unwrap()),
        [&Mood::Calm, &Mood::Angry { at: "mud".into() }]
    );
    assert_eq!([sword, spare].map(|child| world.parent(child)), [Some(knight); 2]);
    assert!(world.targets::<Follows>(spare).eq([camp, knight]));
    all
}

#[track_caller]
pub fn assert_is_the_sample(scene: &Scene) {
    let (world, labels) = spawned(scene);
    let all @ [knight, target, sword, spare, _] = assert_has_the_samples_contents(&world, &labels);
    assert!(labels.iter().eq(LABELS.into_iter().zip(all)) && all.is_sorted());
    assert!(world.children(knight).eq([sword, spare]) && world.targets::<Likes>(knight).eq([sword, target]));
}

#[test]
fn the_json_sample_is_read() {
    assert_is_the_sample(&read(JSON).unwrap());
    assert_is_the_sample(
        &Scene::read(&registry(), &mut serde_json::Deserializer::from_reader(JSON.as_bytes())).unwrap(),
    );
    assert_is_the_sample(&read(&JSON.replace('\n', "\r\n\t").replace('é', "\\u00e9")).unwrap());
}

#[test]
fn a_tool_that_sorts_keys_changes_only_order() {
    let sorted: serde_json::Value = serde_json::from_str(JSON).unwrap();
    assert!(sorted.to_string().ends_with("\"version\":1}"));
    let (world, labels) = spawned(&Scene::read(&registry(), sorted).unwrap());
    assert_has_the_samples_contents(&world, &labels);
}

#[test]
fn an_empty_part_can_be_left_out_or_written_in_any_way() {
    let expected = meaning(&read(r#"{"version": 1, "entities": {"a": {}}}"#).unwrap());
    let entities = [
        "null",
        r#"{"links": {}, "keys": {}, "components": {}}"#,
        r#"{"components": null, "keys": [], "links": {"likes": {}, "follows": [], "transecs:child_of": null}}"#,
        r#"{"components": {"hunger": {"any": [1]}}, "keys": {"hunger": 2}, "links": {"hunger": ["nobody"]}}"#,
    ];
    for entity in entities {
        assert_eq!(meaning(&read(&format!(r#"{{"entities": {{"a": {entity}}}}}"#)).unwrap()), expected, "{entity}");
    }
    assert!(read(r#"{"entities": {}}"#).unwrap().is_empty());
}

#[test]
fn a_handle_is_mapped_only_by_a_label_with_its_very_spelling() {
    let scene =
        read(r#"{"entities": {"07v1": {}, "8v2": {}, "": {"components": {"homing": {"target": "7v1", "speed": 0}}}}}"#);
    let (world, labels) = spawned(&scene.unwrap());
    assert!(!world.contains(world.get::<Homing>(labels.get("").unwrap()).unwrap().target.unwrap()));
}
