//! `spawn_scene`.

use crate::common::{planned_panic, survives};
use crate::*;
use serde::{Deserialize, Serialize};
use std::sync::{Arc, Mutex};

#[test]
fn a_scene_is_spawned_any_number_of_times_in_any_world() {
    let scene = Arc::new(read(samples::JSON).unwrap());
    let shared = scene.clone();
    let (mut world, first) = if cfg!(target_family = "wasm") {
        spawned(&shared)
    } else {
        std::thread::spawn(move || spawned(&shared)).join().unwrap()
    };
    let second = world.spawn_scene(&scene).unwrap();
    world.check().unwrap();
    assert_eq!((world.len(), second.get("nobody")), (12 + 2 + 2 * 5, None));
    for labels in [first, second] {
        assert_eq!(world.get::<Homing>(labels.get("knight").unwrap()).unwrap().target, labels.get("7v1"));
    }
}

#[test]
fn hooks_find_the_whole_scene_and_run_in_its_order() {
    let (mut world, heard) = (World::new(), Arc::new(Mutex::new(Vec::new())));
    let (moods, sprites) = (heard.clone(), heard.clone());
    world.on_add::<Mood>(move |_, e| moods.lock().unwrap().push(e));
    world.on_add::<Sprite>(move |world, knight| {
        assert_eq!((world.children(knight).len(), world.targets::<Likes>(knight).len()), (2, 2));
        sprites.lock().unwrap().push(knight);
    });
    let mut added = Query::<&Health, Added<Health>>::new();
    assert_eq!(added.iter(&world).count(), 0);
    let labels = world.spawn_scene(&read(samples::JSON).unwrap()).unwrap();
    assert_eq!(*heard.lock().unwrap(), ["knight", "7v1", "剣"].map(|label| labels.get(label).unwrap()));
    assert_eq!(added.iter(&world).count(), 1);
}

#[test]
fn a_panic_in_clone_spawns_nothing() {
    #[derive(Component, Serialize, Deserialize)]
    struct Fragile(String);

    impl Clone for Fragile {
        fn clone(&self) -> Fragile {
            if self.0 == "panic" { planned_panic() } else { Fragile(self.0.clone()) }
        }
    }
    let text = r#"{"entities": {"a": {"components": {"fragile": "fine"}}, "b": {"components": {"fragile": "panic"}}}}"#;
    let registry = registry().component::<Fragile>("fragile");
    let (scene, mut world) =
        (Scene::read(&registry, &mut serde_json::Deserializer::from_str(text)).unwrap(), World::new());
    assert!(!survives(|| drop(world.spawn_scene(&scene))));
    world.check().unwrap();
    assert_eq!((world.len(), world.spawn(()).index()), (0, 0));
}
