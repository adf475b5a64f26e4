//! Looking entities up in a random order: one-off, cached, and in plain vectors.
//!
//! `vec` pays for the data alone, `view` adds the entity's record and one index for all terms, and `one_off` finds each
//! component's record and indexes it by table. `query` is `view` with the cache validated on every call.

mod common;

use common::*;
use criterion::Criterion;
use std::hint::black_box;
use transecs::{ReadOnlyQueryData, prelude::*};

type Six<'a> = (&'a Value<0>, &'a Value<1>, &'a Value<2>, &'a Value<3>, &'a Value<4>, &'a Value<5>);

fn main() {
    run(&[narrow, wide]);
}

fn narrow(criterion: &mut Criterion) {
    vectors::<1>(criterion, "get");
    lookups::<&Value<0>>(criterion, "get", |world, e| world.get::<Value<0>>(e).unwrap().0, |value| value.0);
}

fn wide(criterion: &mut Criterion) {
    let total = |(a, b, c, d, e, f): Six| a.0 + b.0 + c.0 + d.0 + e.0 + f.0;
    vectors::<6>(criterion, "get_wide");
    lookups::<Six>(criterion, "get_wide", |world, e| total(world.fetch::<Six>(e).unwrap()), total);
}

fn vectors<const WIDTH: usize>(criterion: &mut Criterion, name: &str) {
    let columns: [Vec<u64>; WIDTH] = std::array::from_fn(|_| vec![1; ENTITIES]);
    let rows = shuffled(&Vec::from_iter(0..ENTITIES));
    group(criterion, name, ENTITIES).bench_function("vec", |b| {
        b.iter(|| sum(&rows, |row| columns.iter().map(|column| column[row]).sum()));
    });
}

fn lookups<D: ReadOnlyQueryData>(
    criterion: &mut Criterion,
    name: &str,
    one_off: impl Fn(&World, Entity) -> u64,
    read: impl Fn(D::Read<'_>) -> u64,
) {
    for tables in [1, 4096] {
        let mut group = group(criterion, &format!("{name}/{tables}_tables"), ENTITIES);
        let (world, entities) = spread(tables, <Eight>::default());
        let entities = shuffled(&entities);
        let mut query = Query::<D>::new();
        // Hiding the world keeps the compiler from finding the component once for the whole loop.
        group.bench_function("one_off", |b| b.iter(|| sum(&entities, |e| one_off(black_box(&world), e))));
        group.bench_function("query", |b| b.iter(|| sum(&entities, |e| read(query.get(&world, e).unwrap()))));
        let view = query.view(&world);
        group.bench_function("view", |b| b.iter(|| sum(&entities, |e| read(view.get(e).unwrap()))));
    }
}

#[inline(always)]
fn sum<K: Copy>(keys: &[K], lookup: impl FnMut(K) -> u64) -> u64 {
    black_box(keys).iter().copied().map(lookup).sum()
}
