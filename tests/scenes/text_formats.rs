//! Scenes in RON and TOML.

use crate::samples::assert_is_the_sample;
use crate::*;
use serde::{Deserialize, Serialize};
use transecs::Registry;

const RON: &str = include_str!("v1.ron");
const TOML: &str = include_str!("v1.toml");

fn read_ron(registry: &Registry, text: &str) -> Result<Scene> {
    Scene::read(registry, &mut ron::Deserializer::from_str(text).unwrap())
}

fn read_toml(registry: &Registry, text: &str) -> Result<Scene> {
    Scene::read(registry, toml::Deserializer::parse(text).unwrap())
}

#[test]
fn the_samples_are_read() {
    for newline in ["\n", "  \r\n"] {
        assert_is_the_sample(&read_ron(&registry(), &RON.replace('\n', newline)).unwrap());
        assert_is_the_sample(&read_toml(&registry(), &TOML.replace('\n', newline)).unwrap());
    }
}

#[test]
fn ron_can_have_structs_with_or_without_names_or_maps() {
    let expected =
        meaning(&read(r#"{"entities": {"a": {"components": {"health": 1, "hero": {}}}, "b": {}}}"#).unwrap());
    for text in [
        r#"Scene(entities: {"a": Entity(components: {"health": Health(1), "hero": Hero}), "b": Entity()})"#,
        r#"{"entities": {"a": {"components": {"health": (1), "hero": {}}}, "b": {}}}"#,
        "#![enable(unwrap_newtypes)] (entities: (a: (components: (health: 1, hero: ())), b: ()))",
    ] {
        assert_eq!(meaning(&read_ron(&registry(), text).unwrap()), expected, "{text}");
    }
}

#[test]
fn what_a_world_writes_is_read_back() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[serde(tag = "kind")]
    enum Shape {
        Circle { mood: Mood },
    }

    let ((mut world, roots), registry) = (writing::sample_world(), registry().component::<Shape>("shape"));
    world.insert(roots[0], Shape::Circle { mood: Mood::Calm }).unwrap();
    let view = world.scene(&registry, roots);
    let meaning = |scene: Result<Scene>| serde_json::to_string(&spawned(&scene.unwrap()).0.save(&registry)).unwrap();
    let json = serde_json::to_string(&view).unwrap();
    let expected = meaning(Scene::read(&registry, &mut serde_json::Deserializer::from_str(&json)));
    for text in [ron::to_string(&view).unwrap(), ron::ser::to_string_pretty(&view, Default::default()).unwrap()] {
        assert_eq!(meaning(read_ron(&registry, &text)), expected, "{text}");
    }
    for text in [toml::to_string(&view).unwrap(), toml::to_string_pretty(&view).unwrap()] {
        assert_eq!(meaning(read_toml(&registry, &text)), expected, "{text}");
    }
}

#[test]
fn a_value_that_toml_cannot_hold_is_not_left_out_in_silence() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    struct Target(Option<Entity>);

    let (mut world, registry) = (World::new(), registry().component::<Target>("target"));
    let idle = world.spawn((Health(1), Target(None)));
    assert_says(toml::to_string(&world.scene(&registry, [idle])).unwrap_err(), &["0v1", "`target`", "None"]);
}

#[test]
fn a_wrong_value_is_named() {
    let error = read_ron(&registry(), &RON.replace("(10)", "(\"ten\")")).unwrap_err();
    assert_says(error, &["`knight`", "`health`", "integer"]);
    let error = read_ron(&registry(), &RON.replace("[\"knight\"]", "[knight]")).unwrap_err();
    assert_says(error, &["`剣`", "`transecs:child_of`", "must be a string"]);
    let error = read_ron(&registry(), &RON.replace("[\"knight\"]", "knight")).unwrap_err();
    assert_says(error, &["`剣`", "`transecs:child_of`", "bare word", "list of labels"]);
    let error = read_toml(&registry(), &TOML.replace("= 10", "= \"ten\"")).unwrap_err();
    assert_says(error, &["`knight`", "`health`", "ten", "u32"]);
    let error = read_toml(&registry(), &TOML.replace("\"Calm\"", "\"calm\"")).unwrap_err();
    assert_says(error, &["`7v1`", "`mood`", "`calm`", "`Calm`"]);
}

#[test]
fn bytes_are_read_back() {
    let ((world, lamp), registry) = (bytes::tinted(), registry());
    let (view, tracked) = (world.scene(&registry, [lamp]), transecs::KeyOptions::new().tracked());
    bytes::assert_is_tinted(&read_ron(&registry, &ron::to_string(&view).unwrap()).unwrap(), tracked);
    bytes::assert_is_tinted(&read_toml(&registry, &toml::to_string(&view).unwrap()).unwrap(), tracked);
    let typed =
        r#"(bytes: {"tint": (size: 2, align: 2, tracked: true)}, entities: {"a": (bytes: {"tint": [255, 0]})})"#;
    bytes::assert_is_tinted(&read_ron(&registry, typed).unwrap(), tracked);
}
