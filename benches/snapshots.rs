//! Snapshots and restores beside a `memcpy` of the bytes that the world holds; cloning; and saves.
//!
//! Saves need `--features serde`. They take linear time if their throughput is the same at every size.

mod common;

use common::*;
use criterion::Criterion;
use std::hint::black_box;
use transecs::prelude::*;

const ROWS: usize = 100_000;

/// Makes `$bodies(markers)`: `ROWS` entities with a position, a velocity and a rotation, in the tables of all sets of
/// so many marker types. Every type has the given derives.
macro_rules! bodies {
    ($bodies:ident: $($derive:ident),*; $($marker:ident)*) => {
        #[expect(dead_code, reason = "the values are only copied")]
        fn $bodies(markers: usize) -> (World, Vec<Entity>) {
            bodies!(@each [$($derive),*] Position(f32, f32, f32) Velocity(f32, f32, f32) Rotation([f32; 4]) $($marker())*);
            let mut world = World::new();
            let body = |_| (Position(0.0, 0.0, 0.0), Velocity(1.0, 2.0, 3.0), Rotation([0.5; 4]));
            let entities: Vec<_> = world.spawn_batch((0..ROWS).map(body)).collect();
            let marks = [$((|world, e| world.insert(e, $marker()).unwrap()) as fn(&mut World, Entity)),*];
            for (n, &entity) in entities.iter().enumerate() {
                (0..markers).filter(|bit| n >> bit & 1 == 1).for_each(|bit| marks[bit](&mut world, entity));
            }
            // Spare capacity would count towards the `memcpy`, and flatter the others.
            world.compact();
            (world, entities)
        }
    };
    (@each $derives:tt $($name:ident $fields:tt)*) => { $(bodies!(@one $derives $name $fields);)* };
    (@one [$($derive:ident),*] $name:ident $fields:tt) => {
        #[derive(Component, $($derive),*)]
        struct $name $fields;
    };
}
bodies!(copy_bodies: Clone, Copy; A B C D E F G H I J K L);
bodies!(clone_bodies: Clone; A B C D E F G H I J K L);

fn main() {
    run(&[
        rollback::<true>,
        rollback::<false>,
        cloning,
        #[cfg(feature = "serde")]
        saves,
    ]);
}

fn rollback<const COPY: bool>(criterion: &mut Criterion) {
    for markers in [0, 12] {
        let kind = if COPY { "copy" } else { "clone" };
        let mut group = group(criterion, &format!("rollback/{kind}/{} tables", 1 << markers), ROWS);
        let (mut world, entities) = if COPY { copy_bodies(markers) } else { clone_bodies(markers) };
        let (from, mut to) = (vec![1_u8; world.stats().bytes()], vec![2_u8; world.stats().bytes()]);
        let mut saved = world.snapshot().unwrap();

        group.bench_function("memcpy", |b| b.iter(|| black_box(&mut to).copy_from_slice(black_box(&from))));
        group.bench_function("snapshot_into", |b| b.iter(|| world.snapshot_into(black_box(&mut saved)).unwrap()));
        group.bench_function("restore", |b| b.iter(|| world.restore(black_box(&saved)).unwrap()));
        after(
            &mut group,
            "restore, dropping a table",
            world,
            |world| world.insert(entities[0], Value::<0>(0)).unwrap(),
            |world| world.restore(&saved).unwrap(),
        );
    }
}

fn cloning(criterion: &mut Criterion) {
    const COPIES: usize = 1024;
    let prefab = |nodes| {
        let mut world = World::new();
        let entities = spawn_many(&mut world, nodes, body());
        (1..nodes).for_each(|n| world.relate(entities[n], ChildOf, entities[(n - 1) / 4]).unwrap());
        (world.snapshot().unwrap(), world, entities[0])
    };
    let mut group = group(criterion, "cloning", COPIES);
    for (name, nodes) in [("clone_entity", 1), ("clone_tree of 64", 64)] {
        let (saved, world, root) = prefab(nodes);
        let clone = if nodes == 1 { World::clone_entity } else { World::clone_tree };
        let work = |world: &mut World| (0..COPIES / nodes).for_each(|_| _ = clone(world, root).unwrap());
        after(&mut group, name, world, |world| world.restore(&saved).unwrap(), work);
    }
}

#[cfg(feature = "serde")]
fn saves(criterion: &mut Criterion) {
    #[derive(Component, Clone, serde::Serialize, serde::Deserialize)]
    struct Body([f32; 3], [f32; 3]);

    let registry = transecs::Registry::new().component::<Body>("body");
    for rows in [ROWS / 100, ROWS / 10, ROWS] {
        // The tables, the tags and the links all grow with the world.
        let mut world = World::new();
        let entities: Vec<_> = world.spawn_batch((0..rows).map(|_| Body([0.5; 3], [1.5; 3]))).collect();
        for (n, &entity) in entities.iter().enumerate().skip(1) {
            world.add_id(entity, entities[n / 25]).unwrap();
            world.relate(entity, ChildOf, entities[(n - 1) / 4]).unwrap();
        }
        let binary = |world: &World| postcard::to_allocvec(&world.save(&registry)).unwrap();
        let text = |world: &World| serde_json::to_vec(&world.save(&registry)).unwrap();
        let (bytes, json) = (binary(&world), text(&world));

        let mut group = group(criterion, &format!("saves/{rows} entities"), rows);
        group.bench_function("save postcard", |b| b.iter(|| binary(&world)));
        group.bench_function("save json", |b| b.iter(|| text(&world)));
        group.bench_function("load postcard", |b| {
            b.iter(|| world.load(&registry, &mut postcard::Deserializer::from_bytes(&bytes)).unwrap());
        });
        group.bench_function("load json", |b| {
            b.iter(|| world.load(&registry, &mut serde_json::Deserializer::from_slice(&json)).unwrap());
        });
    }
}
