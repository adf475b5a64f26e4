//! Byte components, the options of keys and the hooks of ids, across a save.

use crate::common::heap;
use crate::game::*;
use crate::samples::{JSON_2, sample_registry};
use std::alloc::Layout;
use std::sync::{Arc, Mutex};
use transecs::{DynamicQuery, ErrorKind, KeyOptions, Registry, prelude::*};

const BOTH: KeyOptions = KeyOptions::new().maybe().tracked();

#[test]
fn byte_components_are_saved_with_their_definitions_and_without_the_registry() {
    for (format, options) in FORMATS.into_iter().flat_map(|format| [(format, KeyOptions::new()), (format, BOTH)]) {
        let mut world = World::new();
        // These names are also a registered key's and a component's, and one looks like an id.
        let layouts =
            [("mana", Layout::new::<u8>()), ("position", Layout::new::<[u64; 9]>()), ("1v1", Layout::new::<u16>())];
        let keys = layouts.map(|(name, layout)| world.define_bytes_with(name, layout, options).unwrap());
        let (mana, entities) = (world.define::<i64>("mana"), Vec::from_iter(world.spawn_batch((0..300).map(Health))));
        let holds = |n: usize, nth: usize| nth < 2 && n.is_multiple_of(nth + 2);
        for (n, &e) in entities.iter().enumerate() {
            world.set_key(e, mana, -1).unwrap();
            for (_, &key) in keys.iter().enumerate().filter(|&(nth, _)| holds(n, nth)) {
                world.set_bytes(e, key, &vec![n as u8; key.layout().size()]).unwrap();
            }
        }
        let mut loaded = format.reload(&world);
        assert_eq!(
            (json(&loaded), loaded.checksum(&registry()).unwrap()),
            (json(&world), world.checksum(&registry()).unwrap())
        );
        for (nth, ((name, layout), key)) in layouts.into_iter().zip(keys).enumerate() {
            assert_eq!(loaded.define_bytes_with(name, layout, options).unwrap(), key);
            for (n, &e) in entities.iter().enumerate() {
                let expected = holds(n, nth).then(|| vec![n as u8; layout.size()]);
                assert_eq!(loaded.get_bytes(e, key).ok(), expected.as_deref());
            }
        }
    }
}

#[test]
fn bytes_and_their_definitions_count_in_sums_and_differences() {
    let world = |value: u8, align| {
        let mut world = World::new();
        let (key, e) =
            (world.define_bytes("blob", Layout::from_size_align(2, align).unwrap()).unwrap(), world.spawn(()));
        world.set_bytes(e, key, &[1, value]).map(|()| world).unwrap()
    };
    for (other, says) in [(world(3, 1), "[1, 2] here, [1, 3] in"), (world(2, 2), "aligned to 2")] {
        assert_ne!(world(2, 1).checksum(&registry()).unwrap(), other.checksum(&registry()).unwrap());
        let [found] = &world(2, 1).diff(&other, &registry()).unwrap()[..] else { panic!("one difference") };
        assert_says(found, &["`blob`", says]);
    }
}

#[test]
fn a_save_whose_bytes_do_not_fit_is_refused_by_name() {
    let definition = r#""tint": ["17v1", {"size": 4, "align": 2, "maybe": true, "tracked": false}]"#;
    let twice = format!("{definition}, {definition}");
    for (old, new, says) in [
        ("[255, 0, 7, 128]", "[255, 0, 7]", "has 3 bytes"),
        ("[255, 0, 7, 128]", "[255, 0, 7, 128, 1]", "has 5 bytes"),
        ("[255, 0, 7, 128]", "[256, 0, 7, 128]", "256"),
        (r#""size": 4"#, r#""size": 65536"#, "has 4 bytes"),
        (r#""size": 4"#, r#""size": 0"#, "size 0"),
        (r#""size": 4"#, r#""size": 18446744073709551614"#, "at most 65536"),
        (r#""align": 2"#, r#""align": 0"#, "power of two"),
        (r#""align": 2"#, r#""align": 8"#, "multiple"),
        (r#""tint": ["17v1""#, r#""tint": ["7v1""#, "twice"),
        (r#""tint": ["17v1""#, r#""tint": ["9v3""#, "dead"),
        (definition, &twice, "twice"),
        (definition, "", "no entity"),
    ] {
        assert!(JSON_2.contains(old), "the sample has no {old}");
        let (error, used) = heap(|| Format::Json.refuse(&sample_registry(), JSON_2.replace(old, new).as_bytes()));
        assert_eq!(error.kind(), ErrorKind::InvalidSave);
        assert_says(error, &["`tint`", says]);
        assert!(used.peak < 200_000, "the refusal took {} bytes", used.peak);
    }
}

#[test]
fn a_loaded_key_has_the_options_of_the_registry() {
    let mut world = World::new();
    let (heat, e) = (world.define::<f32>("heat"), world.spawn(()));
    world.set_key(e, heat, 1.5).unwrap();
    for format in FORMATS {
        let registries = [Registry::new().keyed::<f32>("heat"), Registry::new().keyed_with::<f32>("heat", BOTH)];
        let mut loaded = format.carry(&world, &registries[0], &registries[1]);
        assert_eq!(loaded.define_with::<f32>("heat", BOTH).unwrap(), heat);
        let mut values = Vec::<f32>::new();
        let mut query = DynamicQuery::new().read(heat).changed(heat);
        query.for_each_chunk(&mut loaded, |chunk| chunk.read::<f32>(0).map(|found| values.extend(found))).unwrap();
        assert_eq!(values, [1.5]);
    }
}

#[test]
#[should_panic(expected = "the key `heat` is registered with no options")]
fn a_key_is_registered_with_one_set_of_options() {
    _ = Registry::new().keyed::<f32>("heat").keyed_with::<f32>("heat", BOTH);
}

#[test]
fn the_hooks_of_ids_that_are_in_the_save_stay_through_a_load() {
    let mut world = World::new();
    let (tag, mana, scratch) = (world.spawn(()), world.define::<i64>("mana"), world.define::<u8>("scratch"));
    let (e, registry) = (world.spawn(()), registry().skip::<u8>());
    world.set_key(e, mana, 1).unwrap();
    let (save, log) = (Format::Json.save(&world, &registry), Arc::new(Mutex::new(Vec::new())));
    for (name, id) in [("tag", tag), ("mana", mana.entity()), ("scratch", scratch.entity())] {
        let log = log.clone();
        world.on_remove_id(id, move |_, _| log.lock().unwrap().push(name)).unwrap();
    }
    Format::Json.load(&mut world, &registry, &save).unwrap();
    assert_says(world.on_add_id(scratch.entity(), |_, _| ()).unwrap_err(), &["`scratch`", "define"]);

    let scratch = world.define::<u8>("scratch");
    world.set_key(e, scratch, 1).unwrap();
    world.add_id(e, tag).unwrap();
    world.despawn(e).unwrap();
    assert_eq!(*log.lock().unwrap(), ["tag", "mana"]);
}

#[test]
fn a_keys_hooks_follow_its_name_to_the_entity_that_it_has_in_the_save() {
    let (mut saved, mut world) = (World::new(), World::new());
    let (e, theirs) = (saved.spawn(()), saved.define::<i64>("mana"));
    let ours = world.define::<i64>("mana");
    world.on_add_id(ours, |world, e| world.insert(e, Player).unwrap()).unwrap();
    Format::Json.load(&mut world, &registry(), json(&saved).as_bytes()).unwrap();

    // The key's old entity is now an ordinary one.
    world.add_id(theirs.entity(), e).unwrap();
    world.set_key(e, world.key::<i64>("mana").unwrap(), 1).unwrap();
    assert_eq!(ours.entity(), e);
    assert!(Query::<Entity, With<Player>>::new().iter(&world).eq([e]));
}
