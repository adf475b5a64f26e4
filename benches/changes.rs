//! Change detection: what a tracked write costs, and what it costs to find the rows that changed.

mod common;

use common::*;
use criterion::Criterion;
use transecs::prelude::*;

#[derive(Component, Clone, Copy)]
#[component(tracked)]
struct Health(u64);

fn main() {
    run(&[write, find, carry]);
}

fn write(criterion: &mut Criterion) {
    let mut group = group(criterion, "write", ENTITIES);
    let (mut world, entities) = spread(1, (Health(0), Value::<0>(0)));
    let (mut untracked, mut tracked) = (Query::<&mut Value<0>>::new(), Query::<&mut Health>::new());
    group.bench_function("for_each/untracked", |b| b.iter(|| untracked.iter_mut(&mut world).for_each(|v| v.0 += 1)));
    group.bench_function("for_each/tracked", |b| b.iter(|| tracked.iter_mut(&mut world).for_each(|mut h| h.0 += 1)));
    group.bench_function("chunks/tracked", |b| {
        b.iter(|| {
            tracked.view_mut(&mut world).chunks_mut().for_each(|chunk| chunk.iter_mut().for_each(|h| h.0 += 1));
        });
    });
    group.bench_function("get_mut/untracked", |b| {
        b.iter(|| entities.iter().for_each(|&e| world.get_mut::<Value<0>>(e).unwrap().0 += 1));
    });
    group.bench_function("get_mut/tracked", |b| {
        b.iter(|| entities.iter().for_each(|&e| world.get_mut::<Health>(e).unwrap().0 += 1));
    });
}

/// One run of a `Changed` query after a random share of the rows was written. The throughput counts all rows.
fn find(criterion: &mut Criterion) {
    for tables in [1, 4096] {
        let mut group = group(criterion, &format!("changed/{tables}_tables"), ENTITIES);
        let (mut world, entities) = spread(tables, Health(0));
        let mut changed = Query::<&Health, Changed<Health>>::new();
        let found = |changed: &mut Query<&Health, Changed<Health>>, world: &World| {
            let (count, sum) = changed.iter(world).fold((0, 0), |(count, sum), health| (count + 1, sum ^ health.0));
            std::hint::black_box(sum);
            count
        };
        assert_eq!(found(&mut changed, &world), ENTITIES);

        // This is quicker than reading the clock, and needs no preparation.
        group.bench_function("0_percent", |b| b.iter(|| assert_eq!(found(&mut changed, &world), 0)));
        for percent in [0.1, 10.0, 100.0] {
            let written = sample(&entities, percent / 100.0);
            after(
                &mut group,
                &format!("{percent}_percent"),
                (&mut world, &mut changed),
                |(world, _)| written.iter().for_each(|&e| world.get_mut::<Health>(e).unwrap().0 += 1),
                |(world, changed)| assert_eq!(found(changed, world), written.len()),
            );
        }
    }
}

/// Two moves of each entity, which carry its ticks along with its value.
fn carry(criterion: &mut Criterion) {
    let mut group = group(criterion, "carry", 2 * ENTITIES);
    for (name, (mut world, entities)) in [("untracked", spread(1, Value::<0>(0))), ("tracked", spread(1, Health(0)))] {
        group.bench_function(name, |b| {
            b.iter(|| {
                entities.iter().for_each(|&e| world.insert(e, Position::default()).unwrap());
                entities.iter().for_each(|&e| world.remove::<Position>(e).unwrap());
            });
        });
    }
}
