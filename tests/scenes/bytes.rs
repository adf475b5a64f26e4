//! Byte components, which a scene defines itself.

use crate::*;
use std::alloc::Layout;
use transecs::{ErrorKind, KeyOptions};

const LAMP: &str =
    r#"{"entities": {"lamp": {"bytes": {"tint": [255, 0]}}}, "bytes": {"tint": {"size": 2, "align": 2}}}"#;

/// A world with one entity that has bytes.
pub fn tinted() -> (World, Entity) {
    let mut world = World::new();
    let tint = world.define_bytes_with("tint", Layout::new::<u16>(), KeyOptions::new().tracked()).unwrap();
    let lamp = world.spawn(());
    world.set_bytes(lamp, tint, &[255, 0]).map(|()| (world, lamp)).unwrap()
}

#[track_caller]
pub fn assert_is_tinted(scene: &Scene, options: KeyOptions) {
    let (mut world, labels) = spawned(scene);
    let tint = world.define_bytes_with("tint", Layout::new::<u16>(), options).unwrap();
    assert_eq!(Vec::from_iter(labels.iter().map(|(_, e)| world.get_bytes(e, tint).unwrap())), [[255, 0]]);
}

#[test]
fn bytes_are_written_and_read_with_their_definition() {
    assert_is_tinted(&read(LAMP).unwrap(), KeyOptions::new());
    let ((world, lamp), registry) = (tinted(), registry());
    let (view, tracked) = (world.scene(&registry, [lamp]), KeyOptions::new().tracked());
    assert_is_tinted(&read(&serde_json::to_string(&view).unwrap()).unwrap(), tracked);
    let binary = postcard::to_allocvec(&view).unwrap();
    assert_is_tinted(&Scene::read(&registry, &mut postcard::Deserializer::from_bytes(&binary)).unwrap(), tracked);
}

#[test]
fn the_worlds_options_win_and_another_layout_is_refused() {
    let (mut world, lamp) = tinted();
    let copy = world.spawn_scene(&read(LAMP).unwrap()).unwrap().get("lamp").unwrap();
    assert!(world.each(world.byte_key("tint").unwrap()).eq([lamp, copy]));

    let other =
        LAMP.replace(r#""align": 2"#, r#""align": 1"#).replace(r#"{"bytes""#, r#"{"keys": {"mana": 1}, "bytes""#);
    assert_says(world.spawn_scene(&read(&other).unwrap()).unwrap_err(), &["`tint`", "aligned to 2", "aligned to 1"]);
    assert_eq!(world.len(), 3);
}

#[test]
fn bytes_that_do_not_fit_are_named() {
    for (old, new, says) in [
        ("[255, 0]", "[255]", "has 1 bytes"),
        ("[255, 0]", "[255, -1]", "-1"),
        (r#"{"tint": [2"#, r#"{"tnit": [2"#, "did you mean"),
        (r#""size": 2"#, r#""size": 3"#, "multiple"),
        (r#""size": 2"#, r#""sise": 2"#, "sise"),
        (r#""align": 2}"#, r#""align": 2}, "tint": {"size": 2, "align": 2}"#, "twice"),
    ] {
        assert!(LAMP.contains(old));
        let error = read(&LAMP.replace(old, new)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidSave);
        assert_says(error, &["`tint`", says]);
    }
}

#[test]
fn a_scene_cannot_give_out_a_key_whose_hooks_are_hearing_of_its_end() {
    let ((mut world, _), scene) = (tinted(), read(LAMP).unwrap());
    let tint = world.byte_key("tint").unwrap();
    let respawn = move |world: &mut World, e| {
        assert_eq!(world.spawn_scene(&scene).unwrap_err().kind(), ErrorKind::InProgress);
        world.despawn(e).unwrap();
    };
    world.on_remove_id(tint, respawn).unwrap();
    world.despawn(tint.entity()).unwrap();
    assert!(world.is_empty());
}
