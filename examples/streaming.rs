//! An endless road in constant memory: a thread builds each chunk in a world of its own, and the main thread `append`s
//! those ahead of the player and despawns those behind.
//!
//! ```sh
//! cargo run --example streaming
//! ```

use std::collections::{HashSet, VecDeque};
use std::{sync::mpsc, thread};
use transecs::{Result, prelude::*};

const CHUNKS: u32 = 300;
/// The player's chunk, and two on each side of it.
const LOADED: usize = 5;
/// By this chunk the world has been as full as it gets, and has all the memory that it needs.
const WARM: u32 = 20;

/// The root of all that is in a chunk, which is therefore despawned with it.
#[derive(Component)]
struct Chunk(u32);

/// A child of its chunk.
#[derive(Component)]
struct House;

/// A child of its house. The handle is marked, so `append` makes it lead to the neighbour's new id.
#[derive(Component)]
struct Villager {
    #[component(entities)]
    visits: Entity,
}

/// A resource that hooks keep: the villagers who are loaded, as a physics engine would have their bodies.
#[derive(Component, Default)]
struct Bodies(HashSet<Entity>);

/// Returns a world that has only this chunk, and the chunk's root in that world.
fn build(number: u32) -> Result<(World, Entity)> {
    let mut world = World::new();
    let root = world.spawn(Chunk(number));
    let houses = (0..4 + number % 7).map(|_| world.spawn_child(root, House)).collect::<Result<Vec<_>>>()?;
    for (place, &home) in houses.iter().enumerate() {
        for step in 1..=3 {
            world.spawn_child(home, Villager { visits: houses[(place + step) % houses.len()] })?;
        }
    }
    Ok((world, root))
}

/// Checks that each villager of a chunk has a body, and visits another house of the same chunk.
fn walk_through(world: &World, chunk: Entity) -> Result<()> {
    for home in world.children(chunk) {
        for villager in world.children(home) {
            let visits = world.get::<Villager>(villager)?.visits;
            assert!(visits != home && world.parent(visits) == Some(chunk), "a handle was not mapped");
            assert!(world.resource::<Bodies>()?.0.contains(&villager), "a hook did not run");
        }
    }
    Ok(())
}

fn main() -> Result<()> {
    // The channel is short, so the loader stays only a little ahead. It stops early if the main thread does.
    let (sender, built) = mpsc::sync_channel(2);
    let loader = thread::spawn(move || (0..CHUNKS).try_for_each(|number| sender.send(build(number)).ok()));

    // The loader's worlds need no hooks: this world's run for whatever is appended.
    let mut world = World::new();
    world.insert_resource(Bodies::default());
    world.on_add::<Villager>(|world, villager| assert!(bodies(world).insert(villager)));
    world.on_remove::<Villager>(|world, villager| assert!(bodies(world).remove(&villager)));

    let mut road = VecDeque::new();
    let (mut appended, mut warm_bytes) = (0, 0);
    // Each turn takes the player one chunk further. A game would call `try_recv` in each frame, and not wait.
    for next in built {
        let (mut chunk, root) = next?;
        let moved = world.append(&mut chunk)?;
        let ahead = moved.get(root).expect("every entity has moved");
        road.push_back(ahead);
        appended += moved.len();
        for behind in road.drain(..road.len().saturating_sub(LOADED)) {
            world.despawn(behind)?;
        }
        walk_through(&world, road[road.len() / 2])?;
        assert_eq!(world.resource::<Bodies>()?.0.len(), world.iter::<&Villager>().count());

        let (number, bytes) = (world.get::<Chunk>(ahead)?.0, world.stats().bytes());
        if number <= WARM {
            warm_bytes = bytes;
        }
        assert_eq!(bytes, warm_bytes, "the world's memory has changed at chunk {number}");
        if number == WARM || number % 100 == 99 {
            println!("chunk {number:3}: {appended:5} entities so far, {:3} loaded, {bytes} bytes", world.len());
        }
    }
    loader.join().expect("the loader has not panicked");
    assert_eq!(world.iter::<&Chunk>().count(), LOADED);
    println!("memory is flat: {warm_bytes} bytes at every chunk from {WARM} on");
    world.check()
}

fn bodies(world: &mut World) -> &mut HashSet<Entity> {
    &mut world.resource_mut::<Bodies>().expect("it is inserted before the hooks").0
}
