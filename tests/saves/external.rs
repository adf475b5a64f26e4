//! External ids in saves.

use crate::common::heap;
use crate::game::*;
use serde_json::{Value, json};
use transecs::prelude::*;

fn client(external: u32) -> World {
    let mut world = World::with_external_ids(external);
    [id(2, 7), id(3, 1), id(5, 3)].into_iter().for_each(|entity| world.spawn_at(entity, Health(1)).unwrap());
    let own = world.spawn(());
    [own, id(3, 1)].into_iter().for_each(|entity| world.despawn(entity).unwrap());
    world
}

#[test]
fn a_load_brings_the_external_ids_of_the_save() {
    for format in FORMATS {
        let mut world = format.reload(&client(8));
        world.spawn_at(id(3, 1), ()).unwrap();
        assert!(world.spawn_at(id(2, 9), ()).is_err() && world.spawn_at(id(8, 9), ()).is_err());
        world.despawn(id(5, 3)).unwrap();
        assert_eq!([world.spawn(()), world.spawn(())], [id(8, 3), id(9, 1)]);

        format.load(&mut world, &registry(), &format.save(&World::new(), &registry())).unwrap();
        assert!(world.spawn_at(id(0, 1), ()).is_err() && world.spawn(()) == id(0, 1));
    }
}

#[test]
#[cfg_attr(miri, ignore)]
fn vacant_ids_are_saved_as_runs() {
    let save: Value = serde_json::from_str(&json(&client(5000))).unwrap();
    assert_eq!((&save["external"], &save["retired"]), (&json!(5000), &json!([])));
    assert_eq!(save["vacant"], json!([[0, 2], [3, 2], [6, 4096], [4102, 898]]));
}

#[test]
fn external_ids_that_contradict_the_rest_are_refused() {
    let damages = [
        ("external", json!(2_000_000_000), "2000000000 external ids"),
        ("external", json!(9), "index 8 is external"),
        ("external", json!(7), "index 7 is listed as vacant"),
        ("vacant", json!([[0, 3], [3, 2], [6, 2]]), "the vacant index 2"),
        ("vacant", json!([[0, 2_000_000_000]]), "count 2000000000"),
        ("vacant", json!([[u32::MAX, 2]]), "count 2"),
        ("vacant", json!([[0, 0]]), "count 0"),
    ];
    for (field, value, complaint) in damages {
        let mut save: Value = serde_json::from_str(&json(&client(8))).unwrap();
        save[field] = value;
        let (error, used) = heap(|| Format::Json.refuse(&registry(), save.to_string().as_bytes()));
        assert_says(error, &[complaint]);
        assert!(used.peak < 200_000, "the refusal took {} bytes", used.peak);
    }
}
