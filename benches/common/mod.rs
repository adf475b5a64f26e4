//! What the benchmarks share: criterion's settings, components, and worlds of a given shape.
//!
//! `cargo bench --bench NAME [FILTER]` runs one file. Samples are short, so compare only figures from a quiet machine;
//! `-- --measurement-time 5` takes longer ones.

// Each benchmark uses a different part.
#![allow(dead_code)]

use criterion::{BenchmarkGroup, Criterion, SamplingMode, Throughput, measurement::WallTime};
use std::time::{Duration, Instant};
use transecs::prelude::*;

pub type Group<'a> = BenchmarkGroup<'a, WallTime>;

/// The entities in most worlds here: few enough to stay in the cache, so that the layout's own cost shows.
pub const ENTITIES: usize = 16_384;

/// Runs each suite, with the command line's filter and options.
pub fn run(suites: &[fn(&mut Criterion)]) {
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(150))
        .measurement_time(Duration::from_millis(500))
        .sample_size(15)
        .nresamples(5_000)
        .configure_from_args();
    suites.iter().for_each(|suite| suite(&mut criterion));
    criterion.final_summary();
}

/// A group in which one iteration handles `items`.
pub fn group<'a>(criterion: &'a mut Criterion, name: &str, items: usize) -> Group<'a> {
    let mut group = criterion.benchmark_group(name);
    group.throughput(Throughput::Elements(items as u64)).sampling_mode(SamplingMode::Flat);
    group
}

/// Times `work`, with an untimed `prepare` before each call. Both use the same state, so memory stays warm.
pub fn after<S>(group: &mut Group, name: &str, mut state: S, prepare: impl Fn(&mut S), work: impl Fn(&mut S)) {
    group.bench_function(name, |bencher| {
        bencher.iter_custom(|iterations| {
            let sample = |_| {
                prepare(&mut state);
                let start = Instant::now();
                work(std::hint::black_box(&mut state));
                start.elapsed()
            };
            (0..iterations).map(sample).sum()
        });
    });
}

#[derive(Component, Clone, Copy, Default)]
pub struct Position(pub [f32; 3]);

#[derive(Component, Clone, Copy)]
pub struct Velocity(pub [f32; 3]);

impl Position {
    #[inline(always)]
    pub fn advance(&mut self, velocity: &Velocity) {
        self.0 = std::array::from_fn(|axis| self.0[axis] + velocity.0[axis]);
    }
}

pub fn body() -> (Position, Velocity) {
    (Position::default(), Velocity([1.0, 2.0, 3.0]))
}

/// As many different components of 8 bytes as a benchmark needs.
#[derive(Component, Clone, Copy, Default)]
pub struct Value<const N: usize, const SET: usize = 0>(pub u64);

/// A bundle of eight components, different for each `SET`.
pub type Eight<const SET: usize = 0> = (
    Value<0, SET>,
    Value<1, SET>,
    Value<2, SET>,
    Value<3, SET>,
    Value<4, SET>,
    Value<5, SET>,
    Value<6, SET>,
    Value<7, SET>,
);

/// A world whose [`ENTITIES`] are dealt evenly to `tables` tables, told apart by a run-time tag. It is not compacted.
pub fn spread(tables: usize, bundle: impl Bundle + Copy) -> (World, Vec<Entity>) {
    let mut world = World::new();
    let tags = spawn_many(&mut world, tables, ());
    let spawn = |&tag| {
        let entity = world.spawn(bundle);
        world.add_id(entity, tag).unwrap();
        entity
    };
    let entities = tags.iter().cycle().take(ENTITIES).map(spawn).collect();
    (world, entities)
}

pub fn spawn_many(world: &mut World, count: usize, bundle: impl Bundle + Copy) -> Vec<Entity> {
    world.spawn_batch((0..count).map(|_| bundle)).collect()
}

/// Random numbers, which are the same in every run.
#[derive(Default)]
pub struct Rng(u64);

impl Rng {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % limit
    }
}

/// The items in a random order, which is the same in every run.
pub fn shuffled<T: Clone>(items: &[T]) -> Vec<T> {
    let (mut items, mut rng) = (items.to_vec(), Rng::default());
    for last in (1..items.len()).rev() {
        items.swap(last, rng.below(last + 1));
    }
    items
}

/// A random share of the entities, in their first order.
pub fn sample(entities: &[Entity], share: f64) -> Vec<Entity> {
    let mut places = shuffled(&Vec::from_iter(0..entities.len()));
    places.truncate((entities.len() as f64 * share) as usize);
    places.sort_unstable();
    places.into_iter().map(|place| entities[place]).collect()
}
