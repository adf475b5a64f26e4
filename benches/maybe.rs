//! Maybe components against ordinary ones: where the presence bit wins, and where it is the wrong choice.

mod common;

use common::*;
use criterion::Criterion;
use transecs::prelude::*;

/// The same data, declared either way.
trait Effect: Component + Copy {
    const NAME: &str;
    const VALUE: Self;
    fn strength(&self) -> f32;
}

#[derive(Component, Clone, Copy)]
struct Ordinary<const FLOATS: usize>([f32; FLOATS]);

#[derive(Component, Clone, Copy)]
#[component(maybe)]
struct Maybe<const FLOATS: usize>([f32; FLOATS]);

macro_rules! effects {
    ($($kind:ident $name:literal),*) => {$(
        impl<const FLOATS: usize> Effect for $kind<FLOATS> {
            const NAME: &str = $name;
            const VALUE: Self = $kind([1.0; FLOATS]);
            fn strength(&self) -> f32 {
                self.0[0]
            }
        }
    )*};
}
effects!(Ordinary "ordinary", Maybe "maybe");

fn main() {
    run(&[
        toggle::<Ordinary<1>>,
        toggle::<Maybe<1>>,
        insert_once::<Ordinary<1>>,
        insert_once::<Maybe<1>>,
        iterate::<Ordinary<1>>,
        iterate::<Maybe<1>>,
        large::<Ordinary<256>>,
        large::<Maybe<256>>,
        rare::<Ordinary<4>>,
        rare::<Maybe<4>>,
    ]);
}

/// One table of entities with four components.
fn crowd() -> (World, Vec<Entity>) {
    spread(1, (body(), Value::<0>(0), Value::<1>(0)))
}

fn give<E: Effect>(world: &mut World, entities: &[Entity]) {
    entities.iter().for_each(|&e| world.insert(e, E::VALUE).unwrap());
}

fn toggle<E: Effect>(criterion: &mut Criterion) {
    let (mut world, entities) = crowd();
    group(criterion, "toggle", 2 * ENTITIES).bench_function(E::NAME, |b| {
        b.iter(|| {
            give::<E>(&mut world, &entities);
            entities.iter().for_each(|&e| world.remove::<E>(e).unwrap());
        });
    });
}

/// The first insert moves the row for either kind.
fn insert_once<E: Effect>(criterion: &mut Criterion) {
    let mut group = group(criterion, "insert_once", ENTITIES);
    after(&mut group, E::NAME, crowd(), |state| *state = crowd(), |(world, entities)| give::<E>(world, entities));
}

fn iterate<E: Effect>(criterion: &mut Criterion) {
    for percent in [1, 50, 100] {
        held_by::<E>(criterion, &format!("iterate_{percent}_percent"), f64::from(percent) / 100.0);
    }
}

/// A kibibyte that every entity has had, and one in a hundred has now: a maybe column keeps room for all.
fn large<E: Effect>(criterion: &mut Criterion) {
    held_by::<E>(criterion, "large", 0.01);
}

/// Sixteen bytes that every entity has had, and one in a thousand has now.
fn rare<E: Effect>(criterion: &mut Criterion) {
    held_by::<E>(criterion, "rare", 0.001);
}

/// Walks the holders of a component that all entities once had, and prints the memory that it takes.
fn held_by<E: Effect>(criterion: &mut Criterion, name: &str, share: f64) {
    let (mut world, entities) = crowd();
    world.compact();
    let without = world.stats().bytes();
    for &e in &entities {
        world.insert(e, E::VALUE).unwrap();
        world.remove::<E>(e).unwrap();
    }
    let holders = sample(&entities, share);
    give::<E>(&mut world, &holders);
    world.compact();
    let bytes = world.stats().bytes().saturating_sub(without);

    let mut query = Query::<(&mut Position, &E)>::new();
    assert_eq!(query.iter(&world).count(), holders.len());
    let mut ran = false;
    group(criterion, name, holders.len()).bench_function(E::NAME, |b| {
        ran = true;
        b.iter(|| query.iter_mut(&mut world).for_each(|(position, effect)| position.0[0] += effect.strength()));
    });
    if ran {
        let (holders, size) = (holders.len(), size_of::<E>());
        println!("{name}/{}: {bytes} bytes after `compact`, for {holders} values of {size} bytes\n", E::NAME);
    }
}
