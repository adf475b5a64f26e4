//! What a frame needs around its queries: commands, messages, bubbling, the schedule and threads.

mod common;

use common::*;
use criterion::Criterion;
use std::hint::black_box;
use transecs::{Param, prelude::*};

fn main() {
    run(&[commands, messages, bubbling, small_systems, heavy_work]);
}

/// Queues and applies, in a world that keeps its memory.
fn commands(criterion: &mut Criterion) {
    let mut group = group(criterion, "commands", ENTITIES);
    let state = || (World::new(), Commands::new());
    let clear = |(world, _): &mut (World, Commands)| world.clear();
    after(&mut group, "direct_spawn", state(), clear, |(world, _)| (0..ENTITIES).for_each(|_| _ = world.spawn(body())));
    after(&mut group, "spawn", state(), clear, |(world, commands)| {
        (0..ENTITIES).for_each(|_| commands.spawn(body()));
        commands.apply(world).unwrap();
    });
    after(&mut group, "spawner_spawn_insert", state(), clear, |(world, commands)| {
        let (mut spawner,) = world.split((&mut *commands,)).unwrap();
        for _ in 0..ENTITIES {
            let entity = spawner.spawn(body());
            spawner.insert(entity, Value::<0>(1));
        }
        commands.apply(world).unwrap();
    });
}

/// Sends a batch, and reads it through one subscription.
fn messages(criterion: &mut Criterion) {
    for count in [16, ENTITIES] {
        let mut group = group(criterion, &format!("messages/{count}"), count);
        let (mut world, mut writer) = (World::new(), Param::<MessageWriter<u64>>::new());
        let mut subscription = world.subscribe::<u64>();
        group.bench_function("world", |b| {
            b.iter(|| {
                (0..count as u64).for_each(|message| world.send(message));
                subscription.read(black_box(&world)).sum::<u64>()
            });
        });
        group.bench_function("writer", |b| {
            b.iter(|| {
                let (mut writer,) = world.split((&mut writer,)).unwrap();
                (0..count as u64).for_each(|message| writer.send(message));
                subscription.read(black_box(&world)).sum::<u64>()
            });
        });
    }
}

/// One event goes from a leaf to the root, and is observed at each level.
fn bubbling(criterion: &mut Criterion) {
    const DEPTH: usize = 64;
    let mut group = group(criterion, "bubble", DEPTH);
    for (name, global) in [("global", true), ("per_entity", false)] {
        let mut world = World::new();
        let chain = spawn_many(&mut world, DEPTH, ());
        chain.windows(2).for_each(|pair| world.relate(pair[1], ChildOf, pair[0]).unwrap());
        let count = |_: &mut World, on: &mut On<usize>| *on.event_mut() += 1;
        if global {
            world.observe(count);
        } else {
            chain.iter().for_each(|&entity| _ = world.observe_entity(entity, count).unwrap());
        }
        group.bench_function(name, |b| b.iter(|| world.bubble::<ChildOf, _>(chain[DEPTH - 1], 0_usize).unwrap()));
    }
}

fn pool(threads: usize) -> rayon::ThreadPool {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
}

/// Times `work` from inside the pool, so that no iteration pays to enter it.
fn in_pool(group: &mut Group, name: &str, threads: usize, mut work: impl FnMut() + Send) {
    let pool = pool(threads);
    group.bench_function(name, |bencher| {
        bencher.iter_custom(|iterations| {
            pool.install(|| {
                let start = std::time::Instant::now();
                (0..iterations).for_each(|_| work());
                start.elapsed()
            })
        });
    });
}

fn accumulate<const N: usize>(mut view: View<(&mut Value<N>, &Value<7>)>) {
    for (sums, terms) in view.chunks_mut() {
        sums.iter_mut().zip(terms).for_each(|(sum, term)| sum.0 = sum.0.wrapping_add(term.0));
    }
}

/// What the schedule adds to each system, in a pool of two threads.
fn small_systems(criterion: &mut Criterion) {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    (0..100).for_each(|_| _ = schedule.add(|| {}));
    in_pool(&mut group(criterion, "schedule", 100), "empty_100", 2, || schedule.run(&mut world).unwrap());

    let mut group = group(criterion, "schedule/small_20", 20);
    spawn_many(&mut world, 1000, Eight::<0>::default());
    let mut schedule = Schedule::new();
    (0..5).for_each(|_| _ = schedule.add((accumulate::<0>, accumulate::<1>, accumulate::<2>, accumulate::<3>)));
    in_pool(&mut group, "scheduled", 2, || schedule.run(&mut world).unwrap());

    let mut queries: [_; 5] = std::array::from_fn(|_| (Query::new(), Query::new(), Query::new(), Query::new()));
    in_pool(&mut group, "by_hand", 2, || {
        for queries in &mut queries {
            accumulate::<0>(queries.0.view_mut(&mut world));
            accumulate::<1>(queries.1.view_mut(&mut world));
            accumulate::<2>(queries.2.view_mut(&mut world));
            accumulate::<3>(queries.3.view_mut(&mut world));
        }
    });
}

/// About a microsecond of dependent arithmetic.
fn churn<const N: usize>(value: &mut Value<N>) {
    value.0 =
        (0..600).fold(value.0, |state, round| (state ^ (state >> 29) ^ round).wrapping_mul(0x9E37_79B9_7F4A_7C15));
}

fn heavy<const N: usize>(view: View<&mut Value<N>>) {
    view.into_iter().for_each(churn);
}

/// The same work on one thread and on two: by `par_iter`, and as two systems, alone or with cheap ones between them.
fn heavy_work(criterion: &mut Criterion) {
    const ROWS: usize = 1000;
    let mut world = World::new();
    spawn_many(&mut world, ROWS, Eight::<0>::default());
    for threads in [1, 2] {
        let name = format!("{threads}_threads");
        let mut query = Query::<&mut Value<0>>::new();
        in_pool(&mut group(criterion, "par_iter", ROWS), &name, threads, || {
            query.view_mut(&mut world).par_iter_mut().for_each(churn);
        });

        let pair = (heavy::<0>, heavy::<1>).into_systems();
        let apart = (heavy::<0>, accumulate::<0>, accumulate::<1>, heavy::<1>, accumulate::<1>).into_systems();
        for (shape, systems) in [("heavy_pair", pair), ("heavy_pair_apart", apart)] {
            let mut schedule = Schedule::new();
            schedule.add(systems);
            in_pool(&mut group(criterion, shape, 2 * ROWS), &name, threads, || schedule.run(&mut world).unwrap());
        }
    }
}
