//! A save's size follows what is alive, and a world that comes back reuses and sweeps as the original does.

use crate::battle::{self, Battle};
use crate::game::*;
use serde::{Deserialize, Serialize};
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};
use transecs::{Id, prelude::*};

fn units(world: &mut World, count: usize) -> Vec<Entity> {
    world.spawn_batch(vec![Health(0); count]).collect()
}

#[test]
#[cfg_attr(miri, ignore)]
fn a_save_does_not_grow_with_the_entities_that_once_were() {
    let after_spike = |count| {
        let mut world = World::new();
        units(&mut world, 100);
        units(&mut world, count).into_iter().for_each(|e| world.despawn(e).unwrap());
        world.compact();
        json(&world)
    };
    assert_eq!(after_spike(50_000), after_spike(1));
}

#[test]
#[cfg_attr(miri, ignore)]
fn free_slots_below_a_survivor_are_saved_as_runs() {
    let mut world = World::new();
    let all = units(&mut world, 10_001);
    // In no order, and with differing generations.
    (0..10_000).for_each(|nth| world.despawn(all[nth * 7 % 10_000]).unwrap());
    units(&mut world, 100).into_iter().for_each(|e| world.despawn(e).unwrap());
    world.compact();
    assert_says(json(&world), &[r#""reusable":[["0v5",4096],["4096v5",4096],["8192v5",1808]]"#]);
    for format in FORMATS {
        let expected = (0..10_000).map(|index| id(index, 5)).chain([id(10_001, 1)]);
        assert!(units(&mut format.reload(&world), 10_001).into_iter().eq(expected));
    }
}

#[test]
fn a_skipped_key_leaves_no_entity_behind_in_each_load() {
    let (mut world, registry) = (World::new(), registry().skip::<u32>());
    let (first, holder) = (world.define::<u32>("scratch").entity(), world.spawn(()));
    for format in FORMATS.repeat(5) {
        let key = world.define::<u32>("scratch");
        assert_eq!((key.entity(), world.len(), world.iter_key(key).count()), (first, 2, 0));
        world.set_key(holder, key, 5).unwrap();
        let saved = format.save(&world, &registry);
        format.load(&mut world, &registry, &saved).unwrap();
    }
}

#[test]
#[cfg_attr(miri, ignore)]
fn many_run_time_relations_on_a_large_table_make_a_small_save() {
    let mut world = World::new();
    let (relations, all) = (Vec::from_iter(world.spawn_batch([(); 200])), units(&mut world, 20_000));
    let without = Format::Postcard.save(&world, &registry()).len();
    let links =
        || relations.iter().zip(all.chunks(100)).map(|(&relation, ends)| (ends[0], Id::pair(relation, ends[1])));
    links().for_each(|(source, pair)| world.add_id(source, pair).unwrap());
    let saved = Format::Postcard.save(&world, &registry());
    // Each end of a link has a cell in the 128 rows about it, not in all 20,000.
    assert!(saved.len() < without + 200 * 2 * 160, "{} bytes, and {without} without the links", saved.len());

    let mut loaded = World::new();
    loaded.load(&registry(), &mut postcard::Deserializer::from_bytes(&saved)).unwrap();
    assert!(links().all(|(source, pair)| loaded.each(pair).eq([source])));
    assert_eq!((order(&loaded), loaded.stats().tables(), loaded.stats().links()), (order(&world), 2, 200));
}

#[test]
#[cfg_attr(miri, ignore)]
fn restored_and_loaded_worlds_sweep_when_the_original_does() {
    let registry = battle::registry();
    let mut worlds = [World::new(), World::new(), World::new()];
    let mut battles = worlds.each_mut().map(Battle::<false>::new);
    let (mut sweeps, mut tables) = (0, 0);
    for frame in 1..=2000 {
        battles.iter_mut().zip(&mut worlds).for_each(|(battle, world)| battle.frame(world));
        let [original, restored, loaded] = &mut worlds;
        if frame % 170 == 0 {
            // Some of these detours end before the next sweep, and some after it.
            let (snapshot, mut detour) = (restored.snapshot().unwrap(), battles[1].clone());
            (0..frame % 200).for_each(|_| detour.frame(restored));
            restored.restore(&snapshot).unwrap();
            *loaded = FORMATS[frame / 170 % 2].carry(loaded, &registry, &registry);
        }
        // A table that is made again after a sweep comes last, so the order shows a sweep that is a frame late.
        let expected = order(original);
        assert!(order(restored) == expected && order(loaded) == expected, "frame {frame}");
        if frame % 10 == 0 {
            let now = original.stats().tables();
            assert_eq!([restored.stats().tables(), loaded.stats().tables()], [now; 2], "frame {frame}");
            sweeps += usize::from(now < std::mem::replace(&mut tables, now));
        }
    }
    assert!(sweeps >= 5, "only {sweeps} sweeps");
}

#[test]
fn dead_handles_stay_dead_after_their_slots_are_given_up() {
    let mut world = World::new();
    let (survivor, mut dead) = (world.spawn(()), Vec::new());
    // The slots get different generations, and the second `compact` gives up only the youngest.
    for (counts, generation) in [(&[6, 3, 1, 1][..], 9), (&[1], 11)] {
        for &count in counts {
            let spawned = units(&mut world, count);
            spawned.iter().rev().for_each(|&e| world.despawn(e).unwrap());
            dead.extend(spawned);
        }
        world.compact();
        let snapshot = world.snapshot().unwrap();
        let refill = |world: &mut World| {
            assert!(dead.iter().all(|&e| !world.contains(e)));
            let mut new = vec![world.reserve(), world.spawn(())];
            new.extend(units(world, 6));
            assert_eq!(new, Vec::from_iter((1..9).map(|index| id(index, generation))));
            assert!(world.contains(survivor) && dead.iter().all(|&e| !world.contains(e)));
            new
        };
        FORMATS.into_iter().for_each(|format| _ = refill(&mut format.reload(&world)));
        for _ in 0..2 {
            refill(&mut world).into_iter().for_each(|e| world.despawn(e).unwrap());
            world.compact();
            world.restore(&snapshot).unwrap();
        }
    }
}

#[test]
fn pooled_values_are_saved_and_those_that_a_load_replaces_or_refuses_are_dropped_once() {
    static LIVING: AtomicIsize = AtomicIsize::new(0);

    #[derive(Component, Serialize, Deserialize)]
    #[component(maybe)]
    #[serde(from = "[u32; 20]")]
    struct Large([u32; 20]);

    impl From<[u32; 20]> for Large {
        fn from(numbers: [u32; 20]) -> Large {
            LIVING.fetch_add(1, Relaxed);
            Large(numbers)
        }
    }

    impl Drop for Large {
        fn drop(&mut self) {
            LIVING.fetch_sub(1, Relaxed);
        }
    }

    let (mut world, registry) = (World::new(), registry().component::<Large>("large"));
    let held = Vec::from_iter(units(&mut world, 300).into_iter().step_by(30).map(|e| (e, [e.index(); 20])));
    held.iter().rev().for_each(|&(e, numbers)| world.insert(e, Large::from(numbers)).unwrap());
    world.insert_resource(Large::from([7; 20]));
    for format in FORMATS {
        let saved = format.save(&world, &registry);
        format.load(&mut world, &registry, &saved).unwrap();
        format.refuse(&registry, &saved[..saved.len() - 1]);
        assert_eq!(Vec::from_iter(world.iter::<(Entity, &Large)>().map(|(e, large)| (e, large.0))), held);
        assert_eq!((world.resource::<Large>().unwrap().0, LIVING.load(Relaxed)), ([7; 20], 11));
    }
    drop(world);
    assert_eq!(LIVING.load(Relaxed), 0);
}
