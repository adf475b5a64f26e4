//! Checksums: what they cover, and that they agree with saves and with `diff`.

use crate::common::Random;
use crate::game::*;
use crate::{samples::sample_registry, twins::step};
use serde::{Deserialize, Serialize, Serializer, de::DeserializeOwned};
use std::collections::{BTreeMap, BTreeSet};
use transecs::{ErrorKind, Registry, prelude::*};

#[derive(Component, Serialize, Deserialize)]
struct Holds<T>(T);

fn holding<T: Serialize + DeserializeOwned + Send + Sync + 'static>(value: T) -> (World, Registry) {
    let mut world = World::new();
    world.spawn(Holds(value));
    (world, Registry::new().component::<Holds<T>>("held"))
}

/// Each value has a sum of its own, and `diff` shows it as the text beside it.
#[track_caller]
fn assert_told_apart<T: Serialize + DeserializeOwned + Send + Sync + 'static>(values: Vec<(T, &str)>) {
    let worlds = Vec::from_iter(values.into_iter().map(|(value, text)| (holding(value), text)));
    let sums = BTreeSet::from_iter(worlds.iter().map(|((world, registry), _)| world.checksum(registry).unwrap()));
    assert_eq!(sums.len(), worlds.len());
    for [((ours, registry), here), ((theirs, _), there)] in worlds.array_windows() {
        let found = Vec::from_iter(ours.diff(theirs, registry).unwrap().iter().map(ToString::to_string));
        assert_eq!(found, [format!("`held` of entity 0v1: {here} here, {there} in the other world")]);
        assert!(ours.diff(ours, registry).unwrap().is_empty());
    }
}

#[test]
fn the_bounds_of_lists_strings_and_options_count() {
    assert_told_apart(vec![((vec![1_u8], vec![]), "([1], [])"), ((vec![], vec![1_u8]), "([], [1])")]);
    assert_told_apart(vec![(vec![(); 1], "[()]"), (vec![(); 2], "[(), ()]")]);
    assert_told_apart(vec![
        (["aé", ""].map(String::from), r#"("aé", "")"#),
        (["a", "é"].map(String::from), r#"("a", "é")"#),
    ]);
    assert_told_apart(vec![(None, "None"), (Some(None), "Some(None)"), (Some(Some(())), "Some(Some(()))")]);
    assert_told_apart(vec![(BTreeMap::from([('a', true)]), "{'a': true}"), (BTreeMap::new(), "{}")]);
    assert_told_apart(vec![(u128::MAX, &u128::MAX.to_string()), (u64::MAX.into(), &u64::MAX.to_string())]);
    assert_told_apart(vec![(id(1, 3), r#""1v3""#), (id(3, 1), r#""3v1""#)]);
    assert_told_apart(vec![(c"a".to_owned(), "[97]"), (c"".to_owned(), "[]")]);
}

#[test]
fn variants_and_the_names_of_fields_count() {
    #[derive(Serialize, Deserialize)]
    enum Order {
        Idle,
        Flee,
        Wait(i8),
        Walk(i16, i64),
        Guard { post: u16 },
    }
    use Order::*;
    let guard = (Guard { post: 1 }, "Guard{post: 1}");
    assert_told_apart(vec![(Idle, "Idle"), (Flee, "Flee"), (Wait(-1), "Wait(-1)"), (Walk(1, 2), "Walk(1, 2)"), guard]);

    #[derive(Serialize, Deserialize)]
    #[serde(untagged)]
    enum Amount {
        Whole(u32),
        Part(f32),
        Gold { gold: u8 },
        Wood { wood: u8 },
    }
    use Amount::*;
    let numbers = [(Whole(1_f32.to_bits()), "1065353216"), (Part(1.0), "1.0")];
    assert_told_apart(
        numbers.into_iter().chain([(Gold { gold: 1 }, "{gold: 1}"), (Wood { wood: 1 }, "{wood: 1}")]).collect(),
    );
}

#[test]
fn the_end_of_a_value_counts_whatever_its_size() {
    // Around the size at which the buffer first grows, and far past it.
    let lens = (16_000..16_400).step_by(if cfg!(miri) { 200 } else { 1 }).chain([100_000]);
    for len in lens {
        let [(ours, registry), (theirs, _)] = [1_u8, 2].map(|last| holding(("x".repeat(len), last)));
        assert_ne!(ours.checksum(&registry).unwrap(), theirs.checksum(&registry).unwrap(), "{len} bytes");
    }
}

#[test]
fn floats_count_by_their_bits() {
    let nans = [(f32::from_bits(0x7fc0_0000), "NaN(0x7fc00000)"), (f32::from_bits(0xffc0_0000), "NaN(0xffc00000)")];
    assert_told_apart([(0.0, "0.0"), (-0.0, "-0.0")].into_iter().chain(nans).collect());
    assert_told_apart(vec![(1.0, "1.0"), (1_f64.next_up(), "1.0000000000000002")]);
}

/// The numbers may change in any release, but never with the platform. The i686 step of `.ci/deep` runs this too.
#[test]
fn sums_are_the_same_on_every_platform() {
    let mut sample = World::new();
    Format::Json.load(&mut sample, &sample_registry(), include_bytes!("v2.json")).unwrap();

    let (mut world, _) = holding((7_usize, -7_isize, 0.1_f32, 0.1_f64, 1_u128 << 100, 'é', vec![Some(true), None]));
    let registry = registry().component::<Holds<(usize, isize, f32, f64, u128, char, Vec<Option<bool>>)>>("held");
    // Enough for several words of presence bits, and several blocks of the hash.
    let entities: Vec<_> = world.spawn_batch((0..700).map(|n| Position(n, -n))).collect();
    for n in (3..700).step_by(3) {
        world.insert(entities[n], Label(n.to_string())).unwrap();
        world.relate(entities[n], Likes(n as i32), entities[n / 50]).unwrap();
    }
    let sums = [sample.checksum(&sample_registry()).unwrap(), world.checksum(&registry).unwrap()];
    assert_eq!(sums, [6752574921027034974, 546002500048562293]);
}

#[test]
fn every_row_of_a_large_table_counts() {
    #[derive(Component, Serialize, Deserialize)]
    #[component(maybe)]
    struct Pooled([u128; 5]);

    let (mut world, registry) = (World::new(), registry().component::<Pooled>("pooled"));
    let plain: Vec<_> = world.spawn_batch((0..300).map(|_| Position(0, 0))).collect();
    let sparse: Vec<_> = world.spawn_batch((0..300).map(|_| Player)).collect();
    let mut sums = BTreeSet::from([world.checksum(&registry).unwrap()]);
    for (n, (plain, sparse)) in plain.into_iter().zip(sparse).enumerate().step_by(if cfg!(miri) { 128 } else { 1 }) {
        world.get_mut::<Position>(plain).unwrap().1 = 1;
        assert!(sums.insert(world.checksum(&registry).unwrap()), "row {n}");
        for value in [0, 1] {
            world.insert(sparse, Pooled([value; 5])).unwrap();
            assert!(sums.insert(world.checksum(&registry).unwrap()), "row {n}");
        }
        world.remove::<Pooled>(sparse).unwrap();
    }
}

#[test]
fn equal_saves_equal_sums_and_an_empty_diff_go_together() {
    let (seeds, steps) = if cfg!(miri) { (1, 10) } else { (9, 120) };
    let (ours, theirs, mut outcomes) = (registry(), shuffled_registry(), [0; 2]);
    for seed in 0..seeds {
        let start = || if seed % 3 == 0 { World::with_external_ids(5) } else { World::new() };
        let (mut world, mut random) = (start(), Random(seed));
        let mut known = vec![world.spawn(())];
        for count in 0..steps {
            known.extend(step(&mut world, &mut random, &known));
            // Two worlds that met their types in different orders, each a step or two from this one.
            let mut twins = [world.try_clone().unwrap(), Format::Postcard.reload(&world)];
            for twin in &mut twins {
                (0..random.below(3)).for_each(|_| _ = step(twin, &mut random, &known));
            }
            let [a, b] = &twins;
            let is_equal = Format::Postcard.save(a, &ours) == Format::Postcard.save(b, &theirs);
            let found = a.diff(b, &ours).unwrap();
            assert_eq!(found.is_empty(), is_equal, "seed {seed}, step {count}: {found:?}");
            assert_eq!(b.diff(a, &theirs).unwrap().len(), found.len(), "seed {seed}, step {count}");
            let sums = [a.checksum(&ours).unwrap(), b.checksum(&theirs).unwrap()];
            assert_eq!(sums[0] == sums[1], is_equal, "seed {seed}, step {count}");
            outcomes[usize::from(is_equal)] += 1;
        }
    }
    assert!(cfg!(miri) || outcomes.iter().all(|&count| count > 100), "{outcomes:?}");
}

#[test]
fn an_unregistered_type_is_an_error() {
    let (empty, mut world) = (World::new(), World::new());
    world.spawn(Sprite(1));
    let registry = registry();
    let errors =
        [world.checksum(&registry).err(), world.diff(&empty, &registry).err(), empty.diff(&world, &registry).err()];
    for (error, start) in errors.into_iter().zip(["the world", "the world", "in the other world"]) {
        let error = error.unwrap();
        assert_eq!(error.kind(), ErrorKind::Unregistered);
        assert!(error.to_string().starts_with(start) && error.to_string().contains("Sprite"), "{error}");
    }
}

#[test]
fn a_value_that_cannot_be_serialized_is_an_error_that_names_it() {
    #[derive(Component, Relation, Deserialize)]
    struct Secret(bool);

    impl Serialize for Secret {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            if self.0 { Err(serde::ser::Error::custom("it is locked")) } else { serializer.serialize_unit() }
        }
    }

    let (empty, mut valued, mut linked) = (World::new(), World::new(), World::new());
    valued.spawn_batch([Secret(false), Secret(true)]);
    let [target, source] = [(); 2].map(|()| linked.spawn(()));
    linked.relate(source, Secret(true), target).unwrap();
    let registries = [Registry::new().component::<Secret>("secret"), Registry::new().relation::<Secret>("secret")];
    for (world, registry) in [valued, linked].iter().zip(&registries) {
        let message = "the `secret` of entity 1v1 cannot be serialized: it is locked";
        assert_eq!(world.checksum(registry).unwrap_err().to_string(), message);
        assert_eq!(world.diff(&empty, registry).unwrap_err().to_string(), message);
        assert_says(empty.diff(world, registry).unwrap_err(), &["in the other world", message]);
    }
}
