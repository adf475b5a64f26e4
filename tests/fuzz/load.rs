//! Any bytes, as JSON and as postcard, are either refused with the world unchanged, or load as a valid world.

#![no_main]

#[allow(dead_code)]
#[path = "../saves/game.rs"]
mod game;
#[allow(dead_code)]
#[path = "../saves/samples.rs"]
mod samples;

use game::{FORMATS, Format, Health, Label, Position, shuffled_world};
use std::sync::LazyLock;
use transecs::{Disabled, Registry, prelude::*};

static REGISTRY: LazyLock<Registry> = LazyLock::new(samples::sample_registry);

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| FORMATS.into_iter().for_each(|format| load(format, bytes)));

/// `Format::load` runs `World::check`, whatever the outcome.
fn load(format: Format, bytes: &[u8]) {
    let mut world = World::new();
    let [parent, child] = [1, 2].map(|number| world.spawn((Health(number), Label("kept".into()))));
    world.relate(child, ChildOf, parent).unwrap();
    let state = |world: &World| (Format::Postcard.save(world, &REGISTRY), world.stats(), world.restores());
    let before = state(&world);
    if format.load(&mut world, &REGISTRY, bytes).is_err() {
        return assert_eq!(state(&world), before, "a refused load changed the world");
    }

    let second = format.save(&world, &REGISTRY);
    let mut copy = shuffled_world();
    format.load(&mut copy, &REGISTRY, &second).unwrap();
    assert_eq!(format.save(&copy, &REGISTRY), second, "the third save differs from the second");

    [&mut world, &mut copy].into_iter().for_each(play);
    assert_eq!(format.save(&copy, &REGISTRY), format.save(&world, &REGISTRY), "the same calls led apart");
}

/// Walks the links and the free list that were loaded, and moves or frees every row.
fn play(world: &mut World) {
    let entities: Vec<Entity> = world.iter::<(Entity, Has<Disabled>)>().map(|item| item.0).collect();
    for (nth, &entity) in entities.iter().enumerate() {
        // One that is not `Clone` is refused, and one that went with its parent is dead.
        _ = match nth % 3 {
            0 => world.clone_tree(entity).map(drop),
            1 => world.insert(entity, (Position(1, 2), Label("new".into()))),
            _ => world.despawn(entity),
        };
    }
    world.spawn_batch([1, 2, 3].map(Health));
    world.check().unwrap();
    entities.into_iter().for_each(|entity| _ = world.despawn(entity));
    world.compact();
    world.check().unwrap();
}
