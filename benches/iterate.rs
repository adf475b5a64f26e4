//! Iteration: each way to walk a query, from one large table to thousands of tiny ones, beside plain vectors.

mod common;

use common::*;
use criterion::Criterion;
use std::hint::black_box;
use transecs::prelude::*;

fn main() {
    run(&[narrow, wide, new_query]);
}

/// `position += velocity`.
fn narrow(criterion: &mut Criterion) {
    let (mut positions, velocities): (Vec<_>, Vec<_>) = (0..ENTITIES).map(|_| body()).unzip();
    group(criterion, "iterate", ENTITIES).bench_function("vec", |b| {
        b.iter(|| black_box(&mut positions).iter_mut().zip(&velocities).for_each(|(p, v)| p.advance(v)));
    });

    for tables in [1, 256, 4096] {
        let mut group = group(criterion, &format!("iterate/{tables}_tables"), ENTITIES);
        let (mut world, _) = spread(tables, body());
        let mut movers = Query::<(&mut Position, &Velocity)>::new();
        group.bench_function("for", |b| {
            b.iter(|| {
                for (p, v) in movers.iter_mut(&mut world) {
                    p.advance(v);
                }
            });
        });
        group.bench_function("for_each", |b| b.iter(|| movers.iter_mut(&mut world).for_each(|(p, v)| p.advance(v))));
        group.bench_function("chunks", |b| {
            b.iter(|| {
                for (positions, velocities) in movers.view_mut(&mut world).chunks_mut() {
                    positions.iter_mut().zip(velocities).for_each(|(p, v)| p.advance(v));
                }
            });
        });
        group.bench_function("uncached", |b| {
            b.iter(|| world.iter_mut::<(&mut Position, &Velocity)>().for_each(|(p, v)| p.advance(v)));
        });
        world.compact();
        group.bench_function("compacted", |b| b.iter(|| movers.iter_mut(&mut world).for_each(|(p, v)| p.advance(v))));
    }
}

/// Six terms, so six columns to find in each table.
fn wide(criterion: &mut Criterion) {
    let mut group = group(criterion, "iterate_wide", ENTITIES);
    for tables in [1, 4096] {
        let (mut world, _) = spread(tables, <Eight>::default());
        let mut query = Query::<(&mut Value<0>, &Value<1>, &Value<2>, &Value<3>, &Value<4>, &Value<5>)>::new();
        group.bench_function(format!("{tables}_tables"), |bencher| {
            bencher
                .iter(|| query.iter_mut(&mut world).for_each(|(a, b, c, d, e, f)| a.0 ^= b.0 + c.0 + d.0 + e.0 + f.0));
        });
    }
}

/// Filling a cache, which should cost what the query matches and not what the world holds.
fn new_query(criterion: &mut Criterion) {
    let mut group = group(criterion, "new_query", 1);
    let (mut world, entities) = spread(4096, body());
    world.insert(entities[0], Value::<0>(0)).unwrap();
    group.bench_function("matching_4096_tables", |b| {
        b.iter(|| Query::<(&Position, &Velocity)>::new().view(&world).count());
    });
    group.bench_function("matching_1_of_4096", |b| {
        b.iter(|| Query::<(&Position, &Value<0>)>::new().view(&world).count());
    });
}
