//! Transient components in saves, checksums, loads and scenes.

use crate::common::Random;
use crate::game::*;
use crate::twins::step;
use serde::{Deserialize, Serialize};
use transecs::{Registry, Scene, prelude::*};

/// Neither `Clone` nor serializable.
#[derive(Component, Debug, PartialEq)]
#[component(transient)]
struct Texture(u8);

#[derive(Component, Serialize, Deserialize, Default, Debug, PartialEq)]
#[component(transient)]
struct Glow(u8);

#[derive(Component, Serialize, Deserialize, Clone)]
#[component(requires(Glow))]
struct Lamp;

fn named() -> Registry {
    registry().component::<Lamp>("lamp").component::<Glow>("glow")
}

fn unnamed() -> Registry {
    registry().component::<Lamp>("lamp")
}

#[test]
fn a_save_is_the_same_with_transient_values_as_without() {
    let [plain, mut dressed] = [(); 2].map(|()| {
        let mut world = World::new();
        // More than one part of a table with maybe values has.
        world.spawn_batch((0..300).map(|n| Position(n, 0)));
        world.insert_resource(Score(1));
        world.spawn(Lamp);
        world
    });
    let (score, texture) = (dressed.component::<Score>(), dressed.component::<Texture>());
    for holder in [id(0, 1), id(299, 1), score, texture, dressed.component::<Sprite>()] {
        dressed.insert(holder, (Texture(1), Glow(2))).unwrap();
    }
    dressed.remove::<Glow>(id(300, 1)).unwrap();
    for registry in [named(), unnamed()] {
        FORMATS.iter().for_each(|format| assert_eq!(format.save(&dressed, &registry), format.save(&plain, &unnamed())));
        assert_eq!(dressed.checksum(&registry).unwrap(), plain.checksum(&unnamed()).unwrap());
        assert!(dressed.diff(&plain, &registry).unwrap().is_empty());
    }
}

#[test]
fn a_world_with_transient_values_and_their_hooks_stays_in_step_with_one_without() {
    let (seeds, steps) = if cfg!(miri) { (1, 40) } else { (12, 400) };
    for seed in 0..seeds {
        let (mut server, mut client, mut random) = (World::new(), World::new(), Random(seed));
        client.on_add::<Position>(|world, entity| _ = world.insert(entity, Texture(0)));
        server.on_add::<Position>(|_, _| ());
        client.on_remove::<Texture>(|_, _| ());
        let mut known = vec![server.spawn(())];
        client.spawn(Texture(0));
        for count in 0..steps {
            let outcome = step(&mut client, &mut random.clone(), &known);
            assert_eq!(outcome, step(&mut server, &mut random, &known), "seed {seed}, step {count}");
            known.extend(outcome);
            let (entity, choice) = (known[known.len() - 1 - random.below(known.len().min(8))], random.below(40));
            for world in [&mut server, &mut client] {
                match choice {
                    0 => _ = Query::<(), With<Health>>::new().despawn_all(world),
                    1 => _ = Query::<(), With<Label>>::new().despawn_all(world),
                    2..6 => _ = world.clone_tree(entity),
                    // An insert would bring reserved ids to life in only one of the worlds.
                    _ => _ = world.remove::<Sprite>(entity),
                }
            }
            _ = if choice % 4 == 0 { client.remove::<Texture>(entity) } else { client.insert(entity, Texture(1)) };
            assert_eq!(client.checksum(&registry()).unwrap(), server.checksum(&registry()).unwrap(), "{seed} {count}");
        }
    }
}

#[test]
fn a_load_keeps_a_transient_resource_and_gives_defaults_only_where_they_are_required() {
    for (format, registry) in FORMATS.into_iter().zip([named(), unnamed()]) {
        let mut world = World::new();
        let (lamp, rock) = (world.spawn((Lamp, Glow(5))), world.spawn((Glow(5), Texture(5))));
        world.insert_resource(Texture(1));
        let saved = format.save(&world, &registry);
        world.resource_mut::<Texture>().unwrap().0 = 2;

        format.load(&mut world, &registry, &saved).unwrap();
        assert_eq!(world.resource::<Texture>().unwrap(), &Texture(2));
        assert_eq!(world.get::<Glow>(lamp).unwrap(), &Glow(0));
        assert!(world.contains(rock) && !world.has::<Glow>(rock) && !world.has::<Texture>(rock));
    }
}

#[test]
fn a_save_from_before_a_component_was_transient_loads_without_it() {
    #[derive(Component, Serialize, Deserialize, Default)]
    struct OldGlow(u8);

    #[derive(Component, Serialize, Deserialize)]
    #[component(requires(OldGlow))]
    struct OldLamp;

    let mut old = World::new();
    let (lamp, rock) = (old.spawn((OldLamp, OldGlow(5))), old.spawn((Position(1, 2), OldGlow(5))));
    old.insert_resource(OldGlow(5));
    let kind = old.component::<OldGlow>();
    old.relate(rock, Likes(3), kind).unwrap();
    for format in FORMATS {
        let mut new =
            format.carry(&old, &registry().component::<OldGlow>("glow").component::<OldLamp>("lamp"), &named());
        assert_eq!((new.get::<Glow>(lamp).unwrap(), new.get::<Position>(rock).unwrap()), (&Glow(0), &Position(1, 2)));
        assert!(!new.has::<Glow>(rock) && !new.has_resource::<Glow>());
        let kind = new.component::<Glow>();
        assert_eq!(new.link::<Likes>(rock, kind).unwrap(), &Likes(3));
    }
}

#[test]
fn scenes_are_written_and_spawned_without_transient_values() {
    let mut world = World::new();
    let lamp = world.spawn((Lamp, Glow(5), Texture(5)));
    for registry in [named(), unnamed()] {
        let text = serde_json::to_string(&world.scene(&registry, [lamp])).unwrap();
        assert_eq!(text, r#"{"version":1,"entities":{"0v1":{"components":{"lamp":{}}}}}"#);
    }

    let text =
        r#"{"entities": {"lamp": {"components": {"lamp": {}, "glow": 5}}, "rock": {"components": {"glow": 5}}}}"#;
    let scene = Scene::read(&named(), &mut serde_json::Deserializer::from_str(text)).unwrap();
    let labels = world.spawn_scene(&scene).unwrap();
    assert_eq!(world.get::<Glow>(labels.get("lamp").unwrap()).unwrap(), &Glow(0));
    assert!(!world.has::<Glow>(labels.get("rock").unwrap()));
}
